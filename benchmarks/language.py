"""Accuracy, size, log loss and speed on the language suite, and what is found in noise."""

from __future__ import annotations

import statistics
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import cuelearn as cl
from benchmarks import language_suite, peers, workloads
from benchmarks.language_suite import Rows
from benchmarks.measuring import cpu_seconds, peak_bytes, race
from benchmarks.report import ABSENT, Table, duration, figure, megabytes, ratio

_LEAST_PROBABILITY = 0.001  # log loss clips here, or one sure mistake would make it infinite
_LARGE_TABLE = 50_000  # rows, above which a forest has 30 trees and not 100
_SHUFFLES, _SHUFFLED_ROWS = 10, 2000
_RACED = ("prominence", "letter-to-sound")

_LEARNERS: dict[str, Any] = {
    "`TreeClassifier()`": cl.TreeClassifier(),
    "`TreeClassifier(max_leaves=16)`": cl.TreeClassifier(max_leaves=16),
    "`RuleClassifier()`": cl.RuleClassifier(),
    "`C45Classifier()`": cl.C45Classifier(),
}
_PEERS = (
    "scikit-learn tree",
    "scikit-learn tree, 16 leaves",
    "Random forest",
    "Logistic regression",
)


class Fit(NamedTuple):
    """A model's answers for the test rows of one split."""

    classes: Sequence[str]
    probabilities: NDArray[np.float64]
    predicted: NDArray[Any]
    size: int


class Score(NamedTuple):
    accuracy: float
    size: float
    log_loss: float


Fitter: TypeAlias = Callable[[language_suite.Table, Rows, Rows], Fit]


def tables(shared: Path) -> Iterator[Table]:
    suite = list(language_suite.tables(shared / "data" / "language"))
    fitters: dict[str, Fitter] = {name: partial(ours, one) for name, one in _LEARNERS.items()}
    if peers.is_installed("sklearn"):
        fitters |= {name: partial(_scikit_learn, name) for name in _PEERS}
    scores = {name: [score(fitter, table) for table in suite] for name, fitter in fitters.items()}

    rows = [["Learner", "Accuracy, %", "Size", "Log loss"]]
    for name in (*_LEARNERS, *_PEERS):
        if name in scores:
            accuracy, size, log_loss = mean(scores[name])
            rows.append([name, f"{100 * accuracy:.2f}", figure(size), f"{log_loss:.3f}"])
        else:
            rows.append([name, ABSENT, ABSENT, ABSENT])
    yield rows

    rows = [["Accuracy, % (size)", *scores]]
    for table, *found in zip(suite, *scores.values(), strict=True):
        rows.append([table.name, *(f"{100 * s.accuracy:.1f} ({s.size:,.0f})" for s in found)])
    yield rows
    yield _noise(suite)
    yield _speed([table for table in suite if table.name in _RACED])
    yield _scaling()


def score(fitter: Fitter, table: language_suite.Table) -> Score:
    """Return accuracy and log loss over all of a table's test rows, and its models' mean size."""
    labels, right, losses, sizes = np.array(table.labels), [], [], []
    for train, test in table.splits():
        fit = fitter(table, train, test)
        is_true = labels[test, np.newaxis] == np.array(fit.classes)
        of_truth = (fit.probabilities * is_true).sum(axis=1)
        right += (fit.predicted == labels[test]).tolist()
        losses += (-np.log(np.maximum(of_truth, _LEAST_PROBABILITY))).tolist()
        sizes.append(fit.size)
    return Score(*map(statistics.fmean, (right, sizes, losses)))


def mean(scores: Sequence[Score]) -> Score:
    accuracies, sizes, losses = zip(*scores, strict=True)
    size = statistics.geometric_mean(max(size, 1) for size in sizes)
    return Score(statistics.fmean(accuracies), size, statistics.fmean(losses))


def ours(learner: Any, table: language_suite.Table, train: Rows, test: Rows) -> Fit:
    fitted, size = _fitted(learner, table, table.dataset(train))
    data = table.dataset(test)
    return Fit(fitted.classes_, fitted.predict_proba(data), fitted.predict(data), size)


def _fitted(learner: Any, table: language_suite.Table, data: cl.Dataset) -> tuple[Any, int]:
    """Return a fitted learner, and its leaves or conditions."""
    if table.text and isinstance(learner, cl.C45Classifier):
        learner = cl.PipelineClassifier(steps=[cl.BestWords()], final=learner)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # C4.5 warns of columns of words
        model = learner.fit(data).model_
    model = model.final if isinstance(model, cl.PipelineModel) else model
    return learner, model.n_leaves if isinstance(model, cl.Tree) else model.n_conditions


def _scikit_learn(name: str, table: language_suite.Table, train: Rows, test: Rows) -> Fit:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    labels = np.array(table.labels)[train]
    if len(set(labels)) == 1:  # logistic regression refuses one class
        return Fit(labels[:1], np.ones((len(test), 1)), labels[:1].repeat(len(test)), 1)
    X, X_test = _one_hot(table, train, test, cuts_numbers=name == "Logistic regression")
    if name == "Logistic regression":
        model = LogisticRegression(max_iter=300).fit(X, labels)
        size = model.coef_.size
    elif name == "Random forest":
        n_trees = 30 if len(train) > _LARGE_TABLE else 100
        model = RandomForestClassifier(n_trees, random_state=0).fit(X, labels)
        size = sum(tree.get_n_leaves() for tree in model.estimators_)
    else:
        limit = {"max_leaf_nodes": 16} if name.endswith("16 leaves") else {"min_samples_leaf": 2}
        model = peers.entropy_tree().set_params(**limit).fit(X, labels)
        size = model.get_n_leaves()
    return Fit(model.classes_, model.predict_proba(X_test), model.predict(X_test), size)


def _one_hot(
    table: language_suite.Table, train: Rows, test: Rows, *, cuts_numbers: bool = False
) -> list[Any]:
    """Return sparse matrices with a column for each value and word of the training rows.

    A number is kept, with the median for a missing one, or becomes a column for each tenth.
    """
    from sklearn.feature_extraction import DictVectorizer

    rows = np.concatenate([train, test])
    records: list[dict[str, Any]] = [{} for _ in rows]
    for name, cells in table.features(rows).items():
        if name in table.text:
            cells = [sorted(set((cell or "").split())) for cell in cells]
        elif not isinstance(table.columns[name][0], str):
            numbers = np.array(cells, dtype=float)
            deciles = np.nanquantile(numbers[: len(train)], np.arange(1, 10) / 10)
            if cuts_numbers:
                cells = np.where(np.isnan(numbers), -1, deciles.searchsorted(numbers)).astype(str)
            else:
                cells = np.where(np.isnan(numbers), deciles[4], numbers)
        for record, cell in zip(records, cells, strict=True):
            record[name] = "" if cell is None else cell
    encoder = DictVectorizer(dtype=np.float32)
    matrices = [
        encoder.fit_transform(records[: len(train)]),
        encoder.transform(records[len(train) :]),
    ]
    for matrix in matrices:  # trees take only 32-bit indices
        matrix.indices, matrix.indptr = matrix.indices.astype("i4"), matrix.indptr.astype("i4")
    return matrices


def shuffled(table: language_suite.Table, runs: int) -> Iterator[cl.Dataset]:
    """Yield samples of a table's training rows, each with its labels in a random order."""
    rng, splits = np.random.default_rng(0), list(table.splits())
    for run in range(runs):
        rows = rng.permutation(splits[run * len(splits) // runs][0])[:_SHUFFLED_ROWS]
        labels = list(table.labels)
        for row, other in zip(rows, rng.permutation(rows), strict=True):
            labels[row] = table.labels[other]
        yield replace(table, labels=labels).dataset(rows)


def _noise(suite: Sequence[language_suite.Table]) -> Table:
    samples = [(table, data) for table in suite for data in shuffled(table, _SHUFFLES)]
    learners = {name: one for name, one in _LEARNERS.items() if "max_leaves" not in name}
    learners["`C45Classifier(grouping=True)`"] = cl.C45Classifier(grouping=True)
    rows = [["Shuffled labels", "Runs without a test", "Largest size"]]
    for name, learner in learners.items():
        sizes = [_fitted(learner, *sample)[1] for sample in samples]
        empty = sizes.count(0 if isinstance(learner, cl.RuleClassifier) else 1)
        rows.append([name, f"{empty} of {len(sizes)}", f"{max(sizes):,}"])
    return rows


def _speed(suite: Sequence[language_suite.Table]) -> Table:
    rows = [["`TreeClassifier` on", "Rows", "Time", "scikit-learn tree"]]
    for table in suite:
        train, test = next(table.splits())
        [seconds], peer = race(partial(cl.TreeClassifier().fit, table.dataset(train))), None
        if peers.is_installed("sklearn"):
            X, y = _one_hot(table, train, test)[0].tocsc(), np.array(table.labels)[train]
            peer = cpu_seconds(
                partial(peers.entropy_tree().set_params(min_samples_leaf=2).fit, X, y)
            )
        rows.append([table.name, f"{len(train):,}", duration(seconds), ratio(peer, seconds)])
    return rows


def _scaling() -> Table:
    cases = {
        "Rows of `cues`, to 1,000,000": map(workloads.cues, (100_000, 1_000_000)),
        "Rows of `numeric`, to 100,000": map(workloads.numeric, (10_000, 100_000)),
        "Distinct words, to 50,000": map(_with_words, (5000, 50_000)),
    }
    rows = [["Ten times as many", "Time", "Against a tenth", "Memory", "Against a tenth"]]
    for name, pair in cases.items():
        fits = [partial(cl.TreeClassifier().fit, *table) for table in pair]
        (little, much), (short, long) = map(peak_bytes, fits), race(*fits, rounds=1)
        rows.append(
            [name, duration(long), ratio(long, short), megabytes(much), ratio(much, little)]
        )
    return rows


def _with_words(n_words: int) -> workloads.Workload:
    """Return ``cues(200_000)`` with a column of words, of which a tenth decide the class."""
    columns, labels = workloads.cues(200_000)
    words = np.random.default_rng(0).integers(n_words, size=len(labels))
    labels = np.where(words % 10 == 0, labels[0], labels)
    return {**columns, "word": np.char.add("w", words.astype(str))}, labels
