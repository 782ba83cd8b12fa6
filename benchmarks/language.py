"""Accuracy, size, log loss and speed on the language suite, and what is found in noise."""

from __future__ import annotations

import re
import statistics
import time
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
from benchmarks.report import Table, duration, figure, megabytes, ratio

_LEAST_PROBABILITY = 0.001  # log loss clips here, or one sure mistake would make it infinite
_SHUFFLES, _SHUFFLED_ROWS = 10, 2000

_MAIN: dict[str, Any] = {
    "`TreeClassifier()`": cl.TreeClassifier(),
    "`RuleClassifier()`": cl.RuleClassifier(),
    "`ScorecardClassifier()`": cl.ScorecardClassifier(),
}
_FURTHER: dict[str, Any] = {
    "`TreeClassifier(max_leaves=16)`": cl.TreeClassifier(max_leaves=16),
    "`ScorecardClassifier(max_terms=20)`": cl.ScorecardClassifier(max_terms=20),
    "`C45Classifier()`": cl.C45Classifier(),
}
_MAIN_PEERS = {"LightGBM": "lightgbm", "Logistic regression": "sklearn"}
_FURTHER_PEERS = {"scikit-learn tree": "sklearn", "scikit-learn tree, 16 leaves": "sklearn"}


class Fit(NamedTuple):
    """A model's answers for the test rows of one split."""

    classes: Sequence[str]
    probabilities: NDArray[np.float64]
    predicted: NDArray[Any]
    size: int
    seconds: float


class Score(NamedTuple):
    accuracy: float
    size: float
    log_loss: float
    seconds: float


Fitter: TypeAlias = Callable[[language_suite.Table, Rows, Rows], Fit]


def tables(shared: Path) -> Iterator[Table]:
    suite, more, variation = (
        list(language_suite.tables(shared / "data" / folder))
        for folder in ("language", "language-more", "variation")
    )
    main = _fitters(_MAIN, _MAIN_PEERS)
    scores = {
        name: {table.name: score(fitter, table) for table in (*suite, *more, *variation)}
        for name, fitter in main.items()
    }
    for name, fitter in _fitters(_FURTHER, _FURTHER_PEERS).items():
        scores[name] = {table.name: score(fitter, table) for table in suite}

    def summary(name: str, own: Sequence[language_suite.Table]) -> Score:
        return mean([scores[name][table.name] for table in own])

    peer = summary("LightGBM", suite).seconds if "LightGBM" in scores else None
    rows = [["Learner", "Accuracy, %", "Size", "Log loss", "Time", "LightGBM"]]
    for name in scores:
        accuracy, size, log_loss, seconds = summary(name, suite)
        cells = f"{100 * accuracy:.2f}", figure(size), f"{log_loss:.3f}", duration(seconds)
        rows.append([name, *cells, ratio(peer, seconds)])
    yield rows

    groups = {"Three further tables": more, "Variation suite": variation}
    yield [["Accuracy, % (size), log loss", *groups]] + [
        [name, *(_cell(summary(name, own)) for own in groups.values())] for name in main
    ]
    yield [["Accuracy, % (size), log loss", *main]] + [
        [table.name, *(_cell(scores[name][table.name]) for name in main)]
        for table in (*suite, *more, *variation)
    ]
    yield _noise(suite)
    yield _scaling()


def _fitters(learners: dict[str, Any], packages: dict[str, str]) -> dict[str, Fitter]:
    fitters: dict[str, Fitter] = {name: partial(ours, one) for name, one in learners.items()}
    installed = [name for name, package in packages.items() if peers.is_installed(package)]
    return fitters | {name: partial(_peer, name) for name in installed}


def _cell(found: Score) -> str:
    return f"{100 * found.accuracy:.1f} ({found.size:,.0f}), {found.log_loss:.3f}"


def score(fitter: Fitter, table: language_suite.Table) -> Score:
    """Return accuracy and log loss over all of a table's test rows, and its models' mean size."""
    labels, right, losses, sizes, seconds = np.array(table.labels), [], [], [], 0.0
    for train, test in table.splits():
        fit = fitter(table, train, test)
        is_true = labels[test, np.newaxis] == np.array(fit.classes)
        of_truth = (fit.probabilities * is_true).sum(axis=1)
        right += (fit.predicted == labels[test]).tolist()
        losses += (-np.log(np.maximum(of_truth, _LEAST_PROBABILITY))).tolist()
        sizes.append(fit.size)
        seconds += fit.seconds
    accuracy, size, log_loss = map(statistics.fmean, (right, sizes, losses))
    return Score(accuracy, size, log_loss, seconds)


def mean(scores: Sequence[Score]) -> Score:
    accuracies, sizes, losses, seconds = zip(*scores, strict=True)
    size = statistics.geometric_mean(max(size, 1) for size in sizes)
    return Score(statistics.fmean(accuracies), size, statistics.fmean(losses), sum(seconds))


def ours(learner: Any, table: language_suite.Table, train: Rows, test: Rows) -> Fit:
    data, unseen, start = table.dataset(train), table.dataset(test), time.process_time()
    fitted, size = _fitted(learner, table, data)
    seconds = time.process_time() - start
    return Fit(fitted.classes_, fitted.predict_proba(unseen), fitted.predict(unseen), size, seconds)


def _fitted(learner: Any, table: language_suite.Table, data: cl.Dataset) -> tuple[Any, int]:
    """Return a fitted learner, and its leaves, conditions or terms."""
    if table.text and isinstance(learner, cl.C45Classifier):
        learner = cl.PipelineClassifier(steps=[cl.BestWords()], final=learner)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # C4.5 warns of columns of words
        model = learner.fit(data).model_
    model = model.final if isinstance(model, cl.PipelineModel) else model
    return learner, model.size


def _peer(name: str, table: language_suite.Table, train: Rows, test: Rows) -> Fit:
    from sklearn.linear_model import LogisticRegression

    labels = np.array(table.labels)[train]
    if len(set(labels)) == 1:  # logistic regression refuses one class
        return Fit(labels[:1], np.ones((len(test), 1)), labels[:1].repeat(len(test)), 1, 0)
    X, X_test = _one_hot(table, train, test, cuts_numbers=name == "Logistic regression")
    if name == "Logistic regression":
        model = LogisticRegression(max_iter=300)
    elif name == "LightGBM":
        model = peers.boosted_trees()
    else:
        limit = {"max_leaf_nodes": 16} if name.endswith("16 leaves") else {"min_samples_leaf": 2}
        model = peers.entropy_tree().set_params(**limit)
    seconds = cpu_seconds(partial(model.fit, X, labels))
    if name == "LightGBM":
        size = sum(
            map(int, re.findall(r"^num_leaves=(\d+)", model.booster_.model_to_string(), re.M))
        )
    else:
        size = model.coef_.size if name == "Logistic regression" else model.get_n_leaves()
    return Fit(model.classes_, model.predict_proba(X_test), model.predict(X_test), size, seconds)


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
    learners = _MAIN | {"`C45Classifier()`": cl.C45Classifier()}
    learners["`C45Classifier(grouping=True)`"] = cl.C45Classifier(grouping=True)
    rows = [["Shuffled labels", "Runs without a test", "Largest size"]]
    for name, learner in learners.items():
        sizes = [_fitted(learner, *sample)[1] for sample in samples]
        empty = sizes.count(
            0 if isinstance(learner, cl.RuleClassifier | cl.ScorecardClassifier) else 1
        )
        rows.append([name, f"{empty} of {len(sizes)}", f"{max(sizes):,}"])
    return rows


def _scaling() -> Table:
    cases = {
        "Rows of `cues`, to 1,000,000": (workloads.cues, 1_000_000),
        "Rows of `numeric`, to 100,000": (workloads.numeric, 100_000),
        "Distinct words, to 50,000": (_with_words, 50_000),
        "Classes, to 200": (_with_classes, 200),
    }
    rows = [
        ["Ten times as many", "Learner", "Time", "Against a tenth", "Memory", "Against a tenth"]
    ]
    for name, (make, count) in cases.items():
        pair = make(count // 10), make(count)
        for kind in (cl.TreeClassifier, cl.ScorecardClassifier):
            fits = [partial(kind().fit, *table) for table in pair]
            (little, much), (short, long) = map(peak_bytes, fits), race(*fits, rounds=1)
            cells = duration(long), ratio(long, short), megabytes(much), ratio(much, little)
            rows.append([name, f"`{kind.__name__}`", *cells])
    return rows


def _with_classes(n_classes: int) -> workloads.Workload:
    """Return 20,000 rows in which one of 1,000 words gives the class, with a tenth of noise."""
    rng, (columns, _) = np.random.default_rng(0), workloads.cues(20_000)
    words = rng.integers(1000, size=20_000)
    classes = np.where(rng.random(20_000) < 0.1, rng.integers(1000, size=20_000), words) % n_classes
    words, classes = (np.char.add("w", each.astype(str)) for each in (words, classes))
    return {**columns, "word": words}, classes


def _with_words(n_words: int) -> workloads.Workload:
    """Return ``cues(200_000)`` with a column of words, of which a tenth decide the class."""
    columns, labels = workloads.cues(200_000)
    words = np.random.default_rng(0).integers(n_words, size=len(labels))
    labels = np.where(words % 10 == 0, labels[0], labels)
    return {**columns, "word": np.char.add("w", words.astype(str))}, labels
