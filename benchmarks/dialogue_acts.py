"""Levin et al.'s (2003) three stages, with every fifth dialogue or call as the test set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import cuelearn as cl
from benchmarks.report import Table
from cuelearn import discourse
from cuelearn.discourse.dialogue._analyzer import parsed
from cuelearn.discourse.dialogue._corpora import Example, read_dialogues
from cuelearn.discourse.studies._dialogue_acts import (
    AS_ANALYZER,
    Parses,
    boundary_matches,
    detection,
    span_matches,
    word_learners,
)

_TARGETS = ("speech_act", "concepts", "domain_action")
_PAPER = {  # its Tables 5 to 12, for English
    "majority": (41.4, 38.9, 19.2),
    "Bayes": (79.0, 56.9, 48.6),
    "memory, parse": (69.8, 69.6, 49.7),
    "c45, parse": (70.4, 68.5, 48.9),
    "network, parse": (71.5, 71.4, 49.4),
    "Bayes, parse": (51.4, 51.6, 39.7),
    "memory, parse + 250 words": (78.6, None, 56.5),
    "memory, parse + Bayes": (81.3, None, None),
    "memory twice, parse": (None, None, 49.6),
    "memory twice, parse + Bayes": (None, None, 57.7),
}
_SVM = "scikit-learn's `LinearSVC(C=0.1)`"


def tables(shared: Path) -> Iterator[Table]:
    corpus = read_dialogues([shared / "data" / "sgd", shared / "data" / "switchboard"])
    tested = every_fifth(corpus.typed)
    split = np.flatnonzero(~tested), np.flatnonzero(tested)
    parses = Parses.of(corpus.typed, [split], seed=0)
    yield [
        ["Stage", "Precision, %", "Recall, %", "F1, %"],
        *_parser_rows(parses),
        *_segmenter_rows(corpus.spoken),
    ]
    yield _accuracy_table(shared, parses, split)


def every_fifth(examples: Sequence[Example]) -> np.ndarray:
    return np.unique([each.document for each in examples], return_inverse=True)[1] % 5 == 0


def _parser_rows(parses: Parses) -> Iterator[list[str]]:
    (fold,) = parses.folds
    typed = [(parses.examples[row], fold.spans[row]) for row in fold.test]
    spoken = [turn.as_spoken() for turn, _ in typed]
    heard = zip(spoken, parsed(fold.parser, [turn.utterance for turn in spoken]), strict=True)
    for form, found in (("as typed", typed), ("as spoken", heard)):
        yield from _detection_rows(
            {f"Parser, {form}: {name}": n for name, n in span_matches(found).items()}
        )


def _segmenter_rows(turns: list[list[Example]]) -> Iterator[list[str]]:
    calls = sorted({turn[0].document for turn in turns})
    memories = cl.MemoryClassifier(k=3), cl.MemoryClassifier(k=25)
    for learner in (cl.TreeClassifier(), cl.C45Classifier(), *memories, cl.NetworkClassifier()):
        counts = boundary_matches(learner, turns, [calls[::5]])
        yield from _detection_rows({f"Segmenter: `{learner!r}`": counts})


def _detection_rows(counts: dict[str, Counter[str]]) -> Iterator[list[str]]:
    for record in detection(counts).to_records():
        rates = (f"{100 * record[rate]:.1f}" for rate in ("precision", "recall", "f1"))
        yield [record["name"], *rates]


def _accuracy_table(shared: Path, parses: Parses, split: tuple[np.ndarray, np.ndarray]) -> Table:
    """Return each learner's accuracy on each target, beside the paper's on its own corpus."""
    found: dict[str, dict[str, float]] = {}
    for target in _TARGETS:
        words = discourse.dialogue_act_dataset(shared / "data" / "sgd", target=target)
        for data, learners in (
            (words, {"majority": cl.MajorityClassifier(), **word_learners(target, seed=0)}),
            (parses.dataset(target), parses.learners(target, seed=0)),
        ):
            for name, learner in learners.items():
                estimate = cl.cross_validate(learner, data, folds=[split])
                found.setdefault(name, {})[target] = 100 * (1 - estimate.error)
                if name == AS_ANALYZER:
                    (record,) = parses.licensing(estimate).to_records()
                    found[f"{name}, licensed"] = {target: 100 * record["after"]}
        if target != "concepts":
            found.setdefault(_SVM, {})[target] = 100 * _svm_accuracy(words, *split)
    rows = [
        ["Learner", "Speech act, %", "Paper", "Concepts, %", "Paper", "Domain action, %", "Paper"]
    ]
    for name in sorted(found, key=lambda name: (name == _SVM, "parse" in name, "+" in name)):
        pairs = zip(map(found[name].get, _TARGETS), _PAPER.get(name, [None] * 3), strict=True)
        rows.append([name, *("" if n is None else f"{n:.1f}" for pair in pairs for n in pair)])
    return rows


def _svm_accuracy(data: cl.Dataset, train: np.ndarray, test: np.ndarray) -> float:
    """Score a linear SVM on the presence of the words and bigrams that two training turns have."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts = np.array([" ".join(record["text"]) for record in data.records()], dtype=object)
    labels = np.array(list(map(str, data.labels)))
    ngrams = CountVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, binary=True)
    svm = make_pipeline(ngrams, LinearSVC(C=0.1, random_state=0))
    return svm.fit(texts[train], labels[train]).score(texts[test], labels[test])
