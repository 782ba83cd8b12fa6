"""Levin et al. (2003): the coverage of the labels (§4), and the three stages (§5 and §8)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from cuelearn._settings import seed_of
from cuelearn.data import Dataset, make_folds
from cuelearn.discourse.dialogue._corpora import Example, read_dialogues
from cuelearn.discourse.dialogue._datasets import labelled
from cuelearn.discourse.dialogue._experiments import Learners, Parses, word_learners
from cuelearn.discourse.dialogue._scores import Detection, Overlap, boundary_matches, span_matches
from cuelearn.discourse.dialogue._segmenter import learn_segmenter
from cuelearn.discourse.studies._protocol import Method, Part, Section, Summary, census
from cuelearn.evaluation import compare, label_coverage
from cuelearn.learners import MemoryClassifier, NetworkClassifier, RuleClassifier

_TASKS = {
    "speech_act": ("Speech acts", "The paper's Tables 7 and 10."),
    "concepts": ("Concept sequences", "The paper's Table 8. All but Bayes also get the true act."),
    "domain_action": ("Domain actions", "The paper's Tables 6, 11 and 12."),
}
_APART = (
    "No corpus here has both units and arguments. The parser and the classifiers are tested on "
    "whole turns of Schema-Guided Dialogue, and the segmenter on Switchboard, if that is given."
)
_SEGMENTER_FOLDS = 5


def sections(source: Any, method: Method, summary: Summary) -> Iterator[Section]:
    corpus, seed = read_dialogues(source), seed_of(method.random_state)
    examples, noun = corpus.examples, "turn" if corpus.typed else "unit"
    texts = {"text": [example.utterance.text for example in examples]}
    targets = list(_TASKS) if corpus.typed else ["speech_act"]  # Switchboard has no concepts
    sets = {target: labelled(texts, examples, target) for target in targets}

    def compared(task: str, learners: Learners, data: Dataset) -> list[Part]:
        comparison = compare(learners, data, significance="paired_t", **method.on(data))
        summary.add(task, {"majority": comparison.baseline})
        summary.add(task, {learner: comparison[learner] for learner in comparison.learners})
        return [comparison, comparison.pairwise()]

    acts, parses = sets["speech_act"], None
    folds = make_folds(acts, method.on(acts)["folds"])
    if any(example.arguments for example in examples):
        parses = Parses.of(examples, folds, seed)
        yield "The learned parser", [_APART, Detection(span_matches(parses.held_out))]
    else:
        yield "The learned parser", ["The corpus marks no arguments, so there is none to test."]
    for target, data in sets.items():
        task, note = _TASKS[target]
        yield task, [census(data, noun), *compared(task, word_learners(target, seed), data)]
        if parses is not None:
            results = compared(task, parses.learners(target, seed), parses.dataset(target))
            yield f"{task}, with the parse", [f"{note} Each fold has its own parser.", *results]
    if corpus.spoken:
        yield "The segmenter", [_segmenters(corpus.spoken, seed)]
    if len((overlap := Overlap.of(examples)).actions) > 1:
        yield "The overlap between domains", ["The paper's Table 3.", overlap]
    if corpus.typed:
        coverage = label_coverage(sets["domain_action"], random_state=seed)
        yield "The coverage of domain actions", [coverage]
    yield "Rules for speech acts", [RuleClassifier(random_state=seed).fit(acts).model_]


def _segmenters(turns: Sequence[Sequence[Example]], seed: int) -> Part:
    """Return how well the boundaries inside turns are found. Call i is tested in fold i mod 5."""
    calls = sorted({turn[0].document for turn in turns})
    if len({turn[0].document for turn in turns if len(turn) > 1}) < 2:
        return "Testing a segmenter needs two calls that have a turn of several units."
    learners = {
        "memory, k = 3": MemoryClassifier(k=3),
        "network": NetworkClassifier(random_state=seed),
    }
    counts: dict[str, Counter[str]] = {name: Counter() for name in learners}
    for fold in range(min(_SEGMENTER_FOLDS, len(calls))):
        tested = set(calls[fold::_SEGMENTER_FOLDS])
        train = [turn for turn in turns if turn[0].document not in tested]
        test = [turn for turn in turns if turn[0].document in tested]
        for name, learner in learners.items():
            counts[name] += boundary_matches(learn_segmenter(train, learner), test)
    return Detection(counts)
