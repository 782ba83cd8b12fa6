"""Levin et al.'s (2003) comparison of learners, on Schema-Guided Dialogue."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import cuelearn as cl
from benchmarks.measuring import cpu_seconds
from benchmarks.report import Table, duration
from cuelearn import discourse

FOLDS = 10

_WORDS = [cl.BestWords(k=250)]
_NETWORK = cl.NetworkClassifier()
_LEARNERS: dict[str, cl.Learner[cl.Model]] = {
    "Majority": cl.MajorityClassifier(),
    "C4.5 on the 250 best words": cl.PipelineClassifier(steps=_WORDS, final=cl.C45Classifier()),
    "Memory on the 250 best words": cl.PipelineClassifier(
        steps=_WORDS, final=cl.MemoryClassifier()
    ),
    "Bayes": cl.BayesClassifier(),
    "Stacked: Bayes, then memory": cl.StackedClassifier(),
    "Network": _NETWORK,
    "Chained: Bayes twice": cl.ChainedClassifier(),
    "Chained: network twice": cl.ChainedClassifier(first=_NETWORK, second=_NETWORK),
}


def tables(shared: Path) -> Iterator[Table]:
    yield accuracy_table(shared)


def accuracy_table(shared: Path) -> Table:
    """Return each learner's pooled accuracy on each target, and its time for one fold."""
    acts, actions = (
        discourse.dialogue_act_dataset(shared / "data" / "sgd", target=target)
        for target in ("speech_act", "domain_action")
    )
    rows = [["Learner", "Speech act, %", "Time", "Domain action, %", "Time"]]
    for name, learner in _LEARNERS.items():
        ours = partial(accuracy, learner)
        needs_pairs = isinstance(learner, cl.ChainedClassifier)
        rows.append(
            [name, *(["", ""] if needs_pairs else _cells(ours, acts)), *_cells(ours, actions)]
        )
    peer = [*_cells(_svm_accuracy, acts), *_cells(_svm_accuracy, actions)]
    return [*rows, ["scikit-learn's `LinearSVC(C=0.1)`", *peer]]


def fold_numbers(data: cl.Dataset) -> NDArray[np.intp]:
    """Deal the dialogues, sorted by name, into the folds in turn."""
    return np.unique(data.groups, return_inverse=True)[1] % FOLDS


def accuracy(learner: cl.Learner[cl.Model], data: cl.Dataset) -> float:
    return 1 - cl.cross_validate(learner, data, folds=fold_numbers(data)).pooled_error


def _svm_accuracy(data: cl.Dataset) -> float:
    """Score a linear SVM on the presence of the words and bigrams that two training turns have."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts = np.array([" ".join(record["text"]) for record in data.records()], dtype=object)
    labels, folds = np.array(list(map(str, data.labels))), fold_numbers(data)
    ngrams = CountVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, binary=True)
    svm = make_pipeline(ngrams, LinearSVC(C=0.1, random_state=0))
    correct = 0
    for test in (folds == fold for fold in range(FOLDS)):
        correct += (svm.fit(texts[~test], labels[~test]).predict(texts[test]) == labels[test]).sum()
    return correct / len(data)


def _cells(measure: Callable[[cl.Dataset], float], data: cl.Dataset) -> list[str]:
    found: list[float] = []
    seconds = cpu_seconds(lambda: found.append(measure(data)))
    return [f"{100 * found[0]:.1f}", duration(seconds / FOLDS)]
