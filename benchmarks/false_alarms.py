"""How often each significance test finds a difference between two that are equally good."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import cuelearn as cl
from benchmarks.report import Table

Pair: TypeAlias = tuple[cl.Estimate, cl.Estimate]

TRUE_ERROR = 0.25
MODELS = tuple(cl.parse_model(f"if {name} > 0.5 then 1\nelse 0") for name in "ab")
_METHODS: tuple[Any, ...] = ("intervals", "corrected_t", "paired_t", "mcnemar")
_RUNS = 500


def tables(shared: Path) -> Iterator[Table]:
    cases: dict[str, Callable[[np.random.Generator], Pair]] = {
        "Models, a test set": two_models,
        "Models, a test set of 15 speakers": partial(two_models, n_speakers=15),
        "Models, 10 folds of 20 speakers": partial(two_models, n_speakers=20, folds=10),
        "Learners, 10 folds": two_learners,
        "Learners, 10 folds of 20 speakers": partial(two_learners, n_speakers=20),
        "Learners, 5 × 2 folds": partial(two_learners, folds=2, repeats=5),
        "Learners, 3 × 10 folds": partial(two_learners, repeats=3),
    }
    header = ["Two equally good", *(f"`{method}`" for method in _METHODS), "Interval misses"]
    yield [header, *([name, *_rates(case)] for name, case in cases.items())]


def equally_good(
    rng: np.random.Generator, n_speakers: int = 0, n_rows: int = 300, advantage: float = 0.0
) -> cl.Dataset:
    """Return rows on which both models err alike, though each has a rate for each speaker."""
    speakers, rates = None, np.full((2, n_rows), TRUE_ERROR)
    if n_speakers:
        sizes = rng.lognormal(0, 0.6, n_speakers)
        speakers = rng.choice(n_speakers, n_rows, p=sizes / sizes.sum())
        rates = rng.beta(1.5, 4.5, (2, n_speakers))[:, speakers]
    rates[0] *= 1 - advantage
    labels = rng.integers(2, size=n_rows)
    a, b = labels ^ (rng.random((2, n_rows)) < rates)
    return cl.Dataset.from_table({"a": a, "b": b}, labels, group=speakers)


def two_models(rng: np.random.Generator, n_speakers: int = 0, folds: int | None = None) -> Pair:
    data = equally_good(rng, n_speakers)
    test: Any = cl.evaluate if folds is None else partial(cl.cross_validate, folds=folds)
    return test(MODELS[0], data), test(MODELS[1], data)


def two_learners(rng: np.random.Generator, n_speakers: int = 0, **resampling: Any) -> Pair:
    """Return C4.5's estimates with two sets of three features, each with two that matter."""
    labels, speakers, strengths = rng.integers(2, size=200), None, np.full((2, 200), 0.8)
    if n_speakers:
        speakers = rng.integers(n_speakers, size=200)
        strengths = rng.gamma(2, 0.4, (2, n_speakers))[:, speakers]
    sets = {name: [f"{name}{number}" for number in range(3)] for name in "ab"}
    columns = {
        name: (rng.normal(size=200) + labels * strength * (number < 2)).round(1)
        for names, strength in zip(sets.values(), strengths, strict=True)
        for number, name in enumerate(names)
    }
    data = cl.Dataset.from_table(columns, labels, group=speakers)
    result = cl.compare({"tree": cl.C45Classifier()}, data, feature_sets=sets, **resampling)
    return result["tree", "a"], result["tree", "b"]


def _rates(case: Callable[[np.random.Generator], Pair]) -> Iterator[str]:
    rng = np.random.default_rng(0)
    pairs = [case(rng) for _ in range(_RUNS)]
    for method in _METHODS:
        if method.endswith("_t") and len(pairs[0][0].fold_errors) == 1:
            yield "-"
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CuelearnWarning)  # the paired t-test with repeats
            verdicts = [cl.significance(*pair, method=method).verdict for pair in pairs]
        yield f"{1 - verdicts.count('indistinguishable') / _RUNS:.1%}"
    errors, low, high = np.array([(e.error, *e.interval) for pair in pairs for e in pair]).T
    yield f"{((errors.mean() < low) | (high < errors.mean())).mean():.1%}"
