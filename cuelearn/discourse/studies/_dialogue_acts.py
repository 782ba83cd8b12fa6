"""Levin et al. (2003): the coverage of the labels (§4), and the three stages (§5 and §8)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import accumulate
from typing import Any, TypeAlias

from attrs import define, evolve, frozen

from cuelearn._arrays import Ints
from cuelearn._settings import seed_of
from cuelearn.data import Dataset, TextColumn, encode, make_folds
from cuelearn.discourse._passages import Span
from cuelearn.discourse.dialogue._analyzer import Parser, parsed
from cuelearn.discourse.dialogue._corpora import JOINER, Example, labelled, read_dialogues
from cuelearn.discourse.dialogue._learned_parser import learn_parser
from cuelearn.discourse.dialogue._segmenter import Segmenter, learn_segmenter
from cuelearn.discourse.studies._protocol import Method, Part, Section, Summary, census
from cuelearn.evaluation import Block, Grid, Tabular, amount, compare, label_coverage, percent
from cuelearn.learners import (
    BayesClassifier,
    BestWords,
    C45Classifier,
    ChainedClassifier,
    Learned,
    MemoryClassifier,
    NetworkClassifier,
    PipelineClassifier,
    RuleClassifier,
    StackedClassifier,
    Step,
    applied,
)
from cuelearn.models import WordPresence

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


Learners: TypeAlias = dict[str, Any]


def word_learners(target: str, seed: int) -> Learners:
    """Return the learners that read only the feature ``text``. Bayes is the paper's Table 9."""
    learners = {
        "memory, 250 words": _on_best_words(MemoryClassifier()),
        "tree, 250 words": _on_best_words(C45Classifier()),
        "network": NetworkClassifier(random_state=seed),
        "Bayes": BayesClassifier(),
    }
    own: dict[str, Learners] = {
        "speech_act": {
            "memory, 250 words, k = 3": _on_best_words(MemoryClassifier(k=3)),
            "Bayes, then memory": StackedClassifier(random_state=seed),
        },
        "domain_action": {"speech act, then concepts": ChainedClassifier()},
    }
    return learners | own.get(target, {})


@frozen(eq=False)
class Parses:
    """Every turn as parsed in each fold, by a parser that saw only that fold's training turns.

    The many learners of a fold share its parser, which would be too slow to fit for each.
    """

    examples: Sequence[Example]
    by_training: Mapping[frozenset[str], list[list[Span]]]
    """The spans of each turn, under the dialogues that the parser was trained on."""
    held_out: list[tuple[Example, list[Span]]]
    parsers: list[Parser]

    @classmethod
    def of(
        cls, examples: Sequence[Example], folds: Iterable[tuple[Ints, Ints]], seed: int
    ) -> Parses:
        by_training, held_out, parsers = {}, [], list[Parser]()
        for train, test in folds:
            known = [examples[row] for row in train]
            parsers.append(learn_parser(known, seed))
            spans = parsed(parsers[-1], [each.utterance for each in examples])
            by_training[frozenset(each.document for each in known)] = spans
            held_out += [(examples[row], spans[row]) for row in test]
        return cls(examples, by_training, held_out, parsers)

    def dataset(self, target: str) -> Dataset:
        """Return the text, each fold's parse labels and, for concepts, the true speech act."""
        texts: dict[str, Any] = {"text": [each.utterance.text for each in self.examples]}
        for fold, parses in enumerate(self.by_training.values()):
            texts[f"parse {fold}"] = [sorted({span.name for span in own}) for own in parses]
        data = labelled(texts, self.examples, target)
        if target != "concepts":
            return data
        acts = encode("act", [each.speech_act for each in self.examples], "nominal")
        return evolve(data, columns=(*data.encoded, acts))

    def learners(self, target: str, seed: int) -> Learners:
        """Return the learners for :meth:`dataset`, set as in the paper, and last our own best."""
        act = ("act",) if target == "concepts" else ()
        folds = {dialogues: fold for fold, dialogues in enumerate(self.by_training)}

        def on(final: Any, *also: str, binary: bool = True) -> PipelineClassifier:
            step = _OwnParse(folds=folds, also=also, binary=binary)
            return PipelineClassifier(steps=[step], final=final)

        def stacked(split_labels: str | None = None) -> StackedClassifier:
            return StackedClassifier(
                first=_on_kind("text", BayesClassifier()),
                final=MemoryClassifier(k=11, voting="inverse_linear"),
                split_labels=split_labels,
                random_state=seed,
            )

        hidden, k = (15 if target == "speech_act" else 50), (1 if target == "domain_action" else 3)
        memory, network = MemoryClassifier(), NetworkClassifier(random_state=seed)
        learners = {
            "memory, parse": on(memory, *act),
            "tree, parse": on(C45Classifier(min_cases=1), *act),
            "network, parse": on(NetworkClassifier(hidden=hidden, random_state=seed), *act),
            "Bayes, parse": on(BayesClassifier(ngrams=1), binary=False),
            "memory, parse + 250 words": on(_on_best_words(MemoryClassifier(k=k)), "text", *act),
        }
        if target == "domain_action":
            mixed = ChainedClassifier(first=stacked(), second=_on_kind("nominal", memory))
            learners["memory twice, parse"] = on(ChainedClassifier(first=memory, second=memory))
            learners["memory twice, parse + Bayes"] = on(mixed, "text")
            chained = ChainedClassifier(first=network, second=network)
            return learners | {"network twice, parse + words": on(chained, "text", binary=False)}
        learners["memory, parse + Bayes"] = on(stacked(JOINER if act else None), "text", *act)
        return learners | {"network, parse + words": on(network, "text", *act, binary=False)}


@define(slots=False, eq=False, kw_only=True, repr=False)
class _OwnParse(Step):
    """Keep the parse labels of the fold that is being trained, and ``also`` these features."""

    folds: Mapping[frozenset[str], int]
    also: tuple[str, ...]
    binary: bool
    """Whether each label becomes a yes-or-no feature, or the labels stay a text."""

    def learn(self, data: Dataset) -> Learned:
        assert data.groups is not None
        dialogues = frozenset(data.groups.tolist())
        # Before an experiment, settings are checked on all the dialogues. Any parse serves for it.
        is_whole = all(own < dialogues for own in self.folds)
        labels = data.column(f"parse {0 if is_whole else self.folds[dialogues]}")
        assert isinstance(labels, TextColumn)
        name = labels.feature.name
        data = data.select([name, *self.also])
        return (
            applied([WordPresence(name, labels.words)], data, [name]) if self.binary else ((), data)
        )


@define(slots=False, eq=False, kw_only=True, repr=False)
class _OfKind(Step):
    kind: str

    def learn(self, data: Dataset) -> Learned:
        return (), data.select(each.name for each in data.schema.features if each.kind == self.kind)


def _on_kind(kind: str, learner: Any) -> PipelineClassifier:
    return PipelineClassifier(steps=[_OfKind(kind=kind)], final=learner)


def _on_best_words(learner: Any) -> PipelineClassifier:
    return PipelineClassifier(steps=[BestWords()], final=learner)


def matches(true: Set[Any], found: Set[Any]) -> Counter[str]:
    return Counter(true=len(true), found=len(found), right=len(true & found))


def span_matches(pairs: Iterable[tuple[Example, Sequence[Span]]]) -> dict[str, Counter[str]]:
    """Count the arguments that a parser has found exactly, without and with their names."""
    spans: Counter[str] = Counter()
    named: Counter[str] = Counter()
    for example, found in pairs:
        spans += matches(*({(s.first, s.stop) for s in own} for own in (example.arguments, found)))
        named += matches(set(example.arguments), set(found))
    return {"spans": spans, "spans with names": named}


def boundary_matches(segmenter: Segmenter, turns: Sequence[Sequence[Example]]) -> Counter[str]:
    """Count the boundaries inside turns. Those at the edges of a turn are given."""
    words = [[word for unit in turn for word in unit.utterance.words] for turn in turns]
    counts: Counter[str] = Counter()
    for turn, found in zip(turns, segmenter.boundaries(words), strict=True):
        true = accumulate(len(unit.utterance.words) for unit in turn[:-1])
        counts += matches(set(true), set(found))
    return counts


@frozen(eq=False, repr=False)
class Detection(Tabular):
    """Precision, recall and F1, pooled over all held-out turns."""

    counts: Mapping[str, Counter[str]]

    def to_records(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "true": n["true"],
                "precision": n["right"] / max(n["found"], 1),
                "recall": n["right"] / max(n["true"], 1),
                "f1": 2 * n["right"] / max(n["true"] + n["found"], 1),
            }
            for name, n in self.counts.items()
        ]

    def _blocks(self) -> list[Block]:
        rows = [
            [r["name"], amount(r["true"]), *(percent(r[k]) for k in ("precision", "recall", "f1"))]
            for r in self.to_records()
        ]
        return [Grid(["", "true", "precision", "recall", "F1"], rows)]


@frozen(eq=False, repr=False)
class Overlap(Tabular):
    """The paper's Table 3: each domain's actions, and how many of them another domain has too."""

    actions: Mapping[str, Counter[tuple[str, str]]]

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Overlap:
        actions: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for example in examples:
            if len(example.domains) == 1:  # a turn about two would overlap with itself
                actions[example.domains[0]][example.domain_action] += 1
        return cls(dict(sorted(actions.items())))

    def to_records(self) -> list[dict[str, Any]]:
        n_domains = Counter(action for own in self.actions.values() for action in own)
        records = []
        for domain, own in self.actions.items():
            shared = [count for action, count in own.items() if n_domains[action] > 1]
            records.append(
                {"domain": domain, "types": len(own), "type_overlap": len(shared)}
                | {"turns": own.total(), "token_overlap": sum(shared) / own.total()}
            )
        return records

    def _blocks(self) -> list[Block]:
        header = ["domain", "domain actions", "also elsewhere", "turns", "with such an action"]
        rows = [
            [domain, *map(amount, counts), percent(share)]
            for domain, *counts, share in (record.values() for record in self.to_records())
        ]
        return [Grid(header, rows), "Turns that touch two domains are left out."]
