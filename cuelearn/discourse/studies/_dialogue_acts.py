"""Levin et al. (2003): the coverage of the labels (§4), and the three stages (§5 and §8)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from itertools import accumulate
from typing import Any, TypeAlias

from attrs import define, frozen

from cuelearn import export
from cuelearn._arrays import Ints
from cuelearn.data import Dataset, TextColumn, make_folds
from cuelearn.discourse._passages import Span
from cuelearn.discourse.dialogue._analyzer import Licenses, parsed
from cuelearn.discourse.dialogue._corpora import JOINER, Example, labelled, read_dialogues
from cuelearn.discourse.dialogue._learned_parser import LearnedParser, learn_parser
from cuelearn.discourse.dialogue._segmenter import learn_segmenter
from cuelearn.discourse.studies._protocol import Procedure, Section, accuracy, described, table
from cuelearn.evaluation import Estimate, Table, label_coverage
from cuelearn.learners import (
    BayesClassifier,
    BestWords,
    C45Classifier,
    ChainedClassifier,
    Learned,
    MemoryClassifier,
    NetworkClassifier,
    PipelineClassifier,
    StackedClassifier,
    Step,
    applied,
)
from cuelearn.models import WordPresence

Learners: TypeAlias = dict[str, Any]
Turns: TypeAlias = Sequence[Sequence[Example]]

AS_ANALYZER = "network twice, parse + words"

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


def sections(source: Any, run: Procedure) -> Iterator[Section]:
    run.allow("this study of a corpus")
    corpus, seed = read_dialogues(source), run.random_state
    examples, noun = corpus.examples, "turn" if corpus.typed else "unit"
    texts = {"text": [example.utterance.text for example in examples]}
    targets = list(_TASKS) if corpus.typed else ["speech_act"]  # Switchboard has no concepts
    sets = {target: labelled(texts, examples, target) for target in targets}

    def compared(task: str, learners: Learners, data: Dataset) -> list[Any]:
        comparison = run.compare(learners, data, significance="paired_t")
        run.summary[task, "majority"] = comparison.baseline
        run.summarize(task, comparison)
        return [comparison, comparison.pairwise()]

    acts, parses = sets["speech_act"], None
    if any(example.arguments for example in examples):
        parses = Parses.of(examples, make_folds(acts, run.resampling(acts)["folds"]), seed)
        held_out = ((examples[row], f.spans[row]) for f in parses.folds for row in f.test)
        yield "The learned parser", [_APART, detection(span_matches(held_out))]
    else:
        yield "The learned parser", ["The corpus marks no arguments, so there is none to test."]
    for target, data in sets.items():
        task, note = _TASKS[target]
        yield task, [described(data, noun), *compared(task, word_learners(target, seed), data)]
        if parses is not None:
            results = compared(task, parses.learners(target, seed), parses.dataset(target))
            yield f"{task}, with the parse", [f"{note} Each fold has its own parser.", *results]
    if parses is not None:
        yield "Licensing the arguments", [parses.licensing(run.summary[task, AS_ANALYZER])]
    if corpus.spoken:
        yield "The segmenter", [_segmenters(corpus.spoken, seed)]
    if len(records := _overlap(examples)) > 1:
        note = "The paper's Table 3. Turns that touch two domains are left out."
        yield "The overlap between domains", [table(records, "token_overlap", note)]
    if corpus.typed:
        coverage = label_coverage(sets["domain_action"], random_state=seed)
        yield "The coverage of domain actions", [coverage, partial(export.plot_coverage, coverage)]
    yield "Rules for speech acts", [run.learners("rules")["rules"].fit(acts).model_]


def word_learners(target: str, seed: int) -> Learners:
    """Return the learners that read only the feature ``text``. Bayes is the paper's Table 9."""
    learners = {
        "memory, 250 words": _after(BestWords(), MemoryClassifier()),
        "c45, 250 words": _after(BestWords(), C45Classifier()),
        "network": NetworkClassifier(random_state=seed),
        "Bayes": BayesClassifier(),
    }
    if target == "speech_act":
        learners["memory, 250 words, k = 3"] = _after(BestWords(), MemoryClassifier(k=3))
        learners["Bayes, then memory"] = StackedClassifier(random_state=seed)
    elif target == "domain_action":
        learners["speech act, then concepts"] = ChainedClassifier()
    return learners


@frozen(eq=False)
class _Fold:
    train: Ints
    test: Ints
    parser: LearnedParser | None
    spans: list[list[Span]]
    """Of every turn, from that parser, which saw only the training turns."""


@frozen(eq=False)
class Parses:
    """The many learners of a fold share its parser, which would be too slow to fit for each."""

    examples: Sequence[Example]
    folds: list[_Fold]

    @classmethod
    def of(
        cls, examples: Sequence[Example], splits: Iterable[tuple[Ints, Ints]], seed: int
    ) -> Parses:
        folds = []
        for train, test in splits:
            parser = learn_parser([examples[row] for row in train], seed)
            folds.append(
                _Fold(train, test, parser, parsed(parser, [e.utterance for e in examples]))
            )
        return cls(examples, folds)

    def dataset(self, target: str) -> Dataset:
        """Return the text, each fold's parse labels and, for concepts, the true speech act."""
        texts: dict[str, Any] = {"text": [each.utterance.text for each in self.examples]}
        for number, fold in enumerate(self.folds):
            texts[f"parse {number}"] = [sorted({span.name for span in own}) for own in fold.spans]
        acts = {"act": [each.speech_act for each in self.examples]} if target == "concepts" else {}
        return labelled(texts, self.examples, target, **acts)

    def learners(self, target: str, seed: int) -> Learners:
        """Return the learners for :meth:`dataset`, set as in the paper, and last our own best."""
        act = ("act",) if target == "concepts" else ()
        folds = [frozenset(self.examples[row].document for row in f.train) for f in self.folds]

        def on(final: Any, *also: str, binary: bool = True) -> PipelineClassifier:
            return _after(_OwnParse(folds=folds, also=also, binary=binary), final)

        stacked = partial(
            StackedClassifier,
            first=_after(_OfKind(kind="text"), BayesClassifier()),
            final=MemoryClassifier(k=11, voting="inverse_linear"),
            random_state=seed,
        )
        hidden, k = (15 if target == "speech_act" else 50), (1 if target == "domain_action" else 3)
        memory, network = MemoryClassifier(), NetworkClassifier(random_state=seed)
        learners = {
            "memory, parse": on(memory, *act),
            "c45, parse": on(C45Classifier(min_cases=1), *act),
            "network, parse": on(NetworkClassifier(hidden=hidden, random_state=seed), *act),
            "Bayes, parse": on(BayesClassifier(ngrams=1), binary=False),
            "memory, parse + 250 words": on(
                _after(BestWords(), MemoryClassifier(k=k)), "text", *act
            ),
        }
        if target == "domain_action":
            mixed = ChainedClassifier(
                first=stacked(), second=_after(_OfKind(kind="nominal"), memory)
            )
            learners["memory twice, parse"] = on(ChainedClassifier(first=memory, second=memory))
            learners["memory twice, parse + Bayes"] = on(mixed, "text")
            chained = ChainedClassifier(first=network, second=network)
            return learners | {AS_ANALYZER: on(chained, "text", binary=False)}
        by_concept = stacked(split_labels=JOINER if act else None)
        learners["memory, parse + Bayes"] = on(by_concept, "text", *act)
        return learners | {"network, parse + words": on(network, "text", *act, binary=False)}

    def licensing(self, estimate: Estimate) -> Table:
        """Score domain actions again, as the analyzer checks them against their arguments."""
        actions = [example.domain_action for example in self.examples]
        predictions, probabilities = estimate.predictions, estimate.probabilities
        counts: Counter[str] = Counter()
        for fold in self.folds:
            licenses = Licenses.of((actions[row], fold.spans[row]) for row in fold.train)
            for row in fold.test:
                shares = dict(zip(estimate.classes, probabilities[row].tolist(), strict=True))
                action = licenses.choose(predictions[row], shares, fold.spans[row])
                counts.update(all=1, new=action != predictions[row], right=action == actions[row])
        record = {"learner": AS_ANALYZER, "before": accuracy(estimate), "rejected": counts["new"]}
        note = (
            "Accuracy before and after rejecting actions that do not license the parsed arguments."
        )
        return table([record | {"after": counts["right"] / counts["all"]}], "before after", note)


@define(slots=False, eq=False, kw_only=True, repr=False)
class _OwnParse(Step):
    """Keep the parse labels of the fold that is being trained, and ``also`` these features."""

    folds: list[frozenset[str]]
    """The training dialogues of each."""
    also: tuple[str, ...]
    binary: bool
    """Whether each label becomes a yes-or-no feature, or the labels stay a text."""

    def learn(self, data: Dataset) -> Learned:
        assert data.groups is not None
        dialogues = frozenset(data.groups.tolist())
        # Before an experiment, settings are checked on all the dialogues. Any parse serves for it.
        is_whole = all(own < dialogues for own in self.folds)
        labels = data.column(name := f"parse {0 if is_whole else self.folds.index(dialogues)}")
        assert isinstance(labels, TextColumn)
        data = data.select([name, *self.also])
        if not self.binary:
            return (), data
        return applied([WordPresence(name, labels.words)], data, [name])


@define(slots=False, eq=False, kw_only=True, repr=False)
class _OfKind(Step):
    kind: str

    def learn(self, data: Dataset) -> Learned:
        return (), data.select(each.name for each in data.schema.features if each.kind == self.kind)


def _after(step: Step, learner: Any) -> PipelineClassifier:
    return PipelineClassifier(steps=[step], final=learner)


def _segmenters(turns: Turns, seed: int) -> Table | str:
    """Return how well the boundaries inside turns are found. Call i is tested in fold i mod 5."""
    if len({turn[0].document for turn in turns if len(turn) > 1}) < 2:
        return "Testing a segmenter needs two calls that have a turn of several units."
    calls = sorted({turn[0].document for turn in turns})
    folds = [calls[n::_SEGMENTER_FOLDS] for n in range(min(_SEGMENTER_FOLDS, len(calls)))]
    memory, network = MemoryClassifier(k=3), NetworkClassifier(random_state=seed)
    learners = {"memory, k = 3": memory, "network": network}
    return detection({name: boundary_matches(x, turns, folds) for name, x in learners.items()})


def boundary_matches(learner: Any, turns: Turns, folds: Iterable[list[str]]) -> Counter[str]:
    """Count the boundaries inside the turns of each fold's calls, after training on the rest."""
    counts: Counter[str] = Counter()
    for calls in folds:
        segmenter = learn_segmenter([t for t in turns if t[0].document not in calls], learner)
        test = [[unit.utterance.words for unit in t] for t in turns if t[0].document in calls]
        uncut = [[word for unit in turn for word in unit] for turn in test]
        for turn, found in zip(test, segmenter.boundaries(uncut), strict=True):
            counts += _matches(set(accumulate(map(len, turn[:-1]))), set(found))
    return counts


def span_matches(pairs: Iterable[tuple[Example, Sequence[Span]]]) -> dict[str, Counter[str]]:
    """Count the arguments that a parser has found exactly, without and with their names."""
    spans: Counter[str] = Counter()
    named: Counter[str] = Counter()
    for example, found in pairs:
        spans += _matches(*({(s.first, s.stop) for s in own} for own in (example.arguments, found)))
        named += _matches(set(example.arguments), set(found))
    return {"spans": spans, "spans with names": named}


def _matches(true: Set[Any], found: Set[Any]) -> Counter[str]:
    return Counter(true=len(true), found=len(found), right=len(true & found))


def detection(counts: Mapping[str, Counter[str]]) -> Table:
    """Return precision, recall and F1, pooled over all held-out turns."""
    records = [
        {"name": name, "true": n["true"], "precision": n["right"] / max(n["found"], 1)}
        | {"recall": n["right"] / max(n["true"], 1)}
        | {"f1": 2 * n["right"] / max(n["true"] + n["found"], 1)}
        for name, n in counts.items()
    ]
    return table(records, "precision recall f1")


def _overlap(examples: Iterable[Example]) -> list[dict[str, Any]]:
    """Count each domain's actions, and how many of them another domain has too."""
    actions: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for example in examples:
        if len(example.domains) == 1:  # a turn about two would overlap with itself
            actions[example.domains[0]][example.domain_action] += 1
    n_domains = Counter(action for own in actions.values() for action in own)
    records = []
    for domain, own in sorted(actions.items()):
        shared = [count for action, count in own.items() if n_domains[action] > 1]
        records.append(
            {"domain": domain, "types": len(own), "type_overlap": len(shared)}
            | {"turns": own.total(), "token_overlap": sum(shared) / own.total()}
        )
    return records
