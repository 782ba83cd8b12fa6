"""The classifiers of Levin et al. (2003, §8): on words, on parse labels, and on both."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import define, evolve, frozen

from cuelearn._arrays import Ints
from cuelearn.data import Dataset, TextColumn, encode
from cuelearn.discourse.dialogue._corpora import JOINER, Example
from cuelearn.discourse.dialogue._datasets import labelled
from cuelearn.discourse.dialogue._learned_parser import learn_parser
from cuelearn.discourse.dialogue._stages import Parser, parsed
from cuelearn.discourse.dialogue._utterances import Span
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
