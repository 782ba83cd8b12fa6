"""On simulated data: how often intervals miss, and tests find a difference, rightly or wrongly."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

import cuelearn as cl
from benchmarks.report import Table

Rivals: TypeAlias = list[cl.Estimate]
"""Two estimates that are equally good, an unrelated worse one, and a worse version of the first."""

TRUE_ERROR = 0.25
MODELS = tuple(cl.parse_model(f"if {name} > 0.5 then 1\nelse 0") for name in "abcd")
LEARNERS: dict[str, Any] = {
    "C4.5": cl.C45Classifier(),
    "Tree": cl.TreeClassifier(),
    "Bayes": cl.BayesClassifier(),
    "Memory": cl.MemoryClassifier(),
}
_FOLDS: dict[str, dict[str, Any]] = {
    "10 folds": {},
    "10 folds of 20 speakers": {"n_speakers": 20},
    "3 × 5 folds of 12 speakers": {"n_speakers": 12, "folds": 5, "repeats": 3},
    "3 × 10 folds": {"repeats": 3},
    "5 × 2 folds": {"folds": 2, "repeats": 5},
}
_RUNS = 500


def tables(shared: Path) -> Iterator[Table]:
    cases: dict[str, Callable[[np.random.Generator], Rivals]] = {
        "Models, a test set": models,
        "Models, a test set with weights": partial(models, is_weighted=True),
        "Models, a test set of 6 speakers": partial(models, n_speakers=6),
        "Models, a test set of 15 speakers": partial(models, n_speakers=15),
        "Models, 10 folds of 20 speakers": partial(models, n_speakers=20, folds=10),
    }
    for name, learner in LEARNERS.items():
        for folds, options in list(_FOLDS.items())[: None if name == "C4.5" else 3]:
            cases[f"{name}, {folds}"] = partial(learners, learner=learner, **options)
    header = ["Compared", "Interval covers", "False alarms", "Beats a rival", "Beats a variant"]
    yield [header, *([name, *_both_ways(case, name)] for name, case in cases.items())]

    intervals: dict[str, Callable[[np.random.Generator], Mapping[str, Any]]] = {
        "A model that is 99% right": partial(measures, share=0.5, distance=4.65),
        "A model, with a class of 3%": partial(measures, share=0.03, distance=2.5),
        "C4.5, with a class of 10%": partial(measures, share=0.1, distance=2, learner="C4.5"),
        "Bayes, with a class of 10%": partial(measures, share=0.1, distance=2, learner="Bayes"),
    }
    found = {name: coverage(case) for name, case in intervals.items()}
    names = list(next(iter(found.values())))
    yield [
        ["Interval covers", *(f"`{name}`" for name in names)],
        *([name, *(f"{rates[n]:.1%}" for n in names)] for name, rates in found.items()),
    ]

    header = ["Interval covers", "Importance, real", "Importance, none", "Effect"]
    rows = [header]
    for name in ("Tree", "Bayes"):
        for n_speakers, where in ((0, "rows"), (20, "speakers")):
            rates = coverage(partial(factors, learner=LEARNERS[name], n_speakers=n_speakers), 200)
            rows.append([f"{name}, folds of {where}", *(f"{r:.1%}" for r in rates.values())])
    yield rows


def models(
    rng: np.random.Generator, n_speakers: int = 0, folds: Any = None, is_weighted: bool = False
) -> Rivals:
    """Return four models on 300 rows. Each has its own error for each speaker."""
    speakers, rates = None, np.full((3, 300), TRUE_ERROR)
    if n_speakers:
        speakers = _speakers(rng, n_speakers, 300)
        rates = rng.beta(1.5, 4.5, (3, n_speakers))[:, speakers]
    rates[2] += 0.2 if n_speakers else 0.1
    labels = rng.integers(2, size=300)
    table = dict(zip("abc", labels ^ (rng.random((3, 300)) < rates), strict=True))
    table["d"] = table["a"] ^ (rng.random(300) < 0.1)
    weights = rng.lognormal(size=300) if is_weighted else None
    data = cl.Dataset.from_table(table, labels, group=speakers, sample_weight=weights)
    test: Any = cl.evaluate if folds is None else partial(cl.cross_validate, folds=folds)
    return [test(model, data) for model in MODELS]


def learners(rng: np.random.Generator, learner: Any, n_speakers: int = 0, **options: Any) -> Rivals:
    """Return a learner on 200 rows with three sets of three features, each with two that matter."""
    labels, speakers, strengths = rng.integers(2, size=200), None, np.full((3, 200), 1.0)
    if n_speakers:
        speakers = _speakers(rng, n_speakers, 200)
        strengths = rng.gamma(2, 0.5, (3, n_speakers))[:, speakers]
    strengths[2] *= 0.4
    sets = {name: [f"{name}{number}" for number in range(3)] for name in "abc"}
    columns = {
        name: (rng.normal(size=200) + (labels * strength if number < 2 else 0)).round(1)
        for names, strength in zip(sets.values(), strengths, strict=True)
        for number, name in enumerate(names)
    }
    data = cl.Dataset.from_table(columns, labels, group=speakers)
    sets["d"] = sets["a"][1:]
    return list(cl.compare(learner, data, feature_sets=sets, **options).estimates.values())


def rates(runs: list[Rivals], method: Any = None) -> list[float]:
    """Return how often the interval covers the mean error, and each verdict is given."""
    errors, low, high = np.array([(e.error, *e.interval) for run in runs for e in run[:2]]).T
    covers = (low <= errors.mean()) & (errors.mean() <= high)
    verdicts = np.array(
        [[cl.significance(run[0], e, method=method).verdict for e in run[1:]] for run in runs]
    ).T
    events = covers, verdicts[0] != "indistinguishable", *(verdicts[1:] == "better")
    return [float(np.mean(event)) for event in events]


def measures(
    rng: np.random.Generator, share: float, distance: float, learner: str | None = None
) -> dict[str, tuple[float, ...]]:
    """Return each measure with its interval, on 200 rows of two classes so far apart."""
    labels = rng.permutation(np.arange(200) < max(2, rng.binomial(200, share)))
    table = {"x": rng.normal(size=200) + distance * labels}
    if learner is not None:
        estimate = cl.cross_validate(LEARNERS[learner], table, labels)
    else:
        estimate = cl.evaluate(_Ideal(share, distance), table["x"][:, np.newaxis], labels)
    return {
        r["measure"]: (r["value"], r["low"], r["high"]) for r in estimate.measures().to_records()
    }


def factors(rng: np.random.Generator, learner: Any, n_speakers: int = 0) -> dict[str, Any]:
    """Return two importances and an effect on 600 rows. Speakers differ in how far they follow."""
    speakers, strength = None, 1.5
    if n_speakers:
        speakers = _speakers(rng, n_speakers, 600)
        strength = rng.normal(1.5, 1, n_speakers)[speakers]  # type: ignore[assignment]
    real, other, none = rng.integers(2, size=(3, 600))
    labels = rng.logistic(size=600) < strength * (real - 0.5) + other - 0.5
    table = {"real": real, "other": other, "none": none}
    data = cl.Dataset.from_table(table, labels, group=speakers, nominal=list(table))
    estimate = cl.cross_validate(learner, data)
    found = {
        r["feature"]: (r["importance"], r["low"], r["high"])
        for r in estimate.importance().to_records()
    }
    effect = estimate.effects("real").to_records()[-1]
    return {
        "real": found["real"],
        "none": (0.0, *found["none"][1:]),
        "effect": (effect["probability"], effect["low"], effect["high"]),
    }


def coverage(case: Callable[[np.random.Generator], Any], n_runs: int = _RUNS) -> dict[str, float]:
    """Return, for each of a case's (value, low, high), how often it covers the mean value."""
    rng = np.random.default_rng(0)
    runs = [case(rng) for _ in range(n_runs)]
    found = {name: np.array([run[name] for run in runs]).T for name in runs[0]}
    return {
        name: float(np.mean((low <= values.mean()) & (values.mean() <= high)))
        for name, (values, low, high) in found.items()
    }


class _Ideal:
    """The true probabilities of two normal classes, as a fitted scikit-learn classifier."""

    classes_ = np.array([False, True])

    def __init__(self, share: float, distance: float) -> None:
        self.slope, self.start = distance, np.log(share / (1 - share)) - distance**2 / 2

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        second = 1 / (1 + np.exp(-self.start - self.slope * X[:, 0]))
        return np.column_stack([1 - second, second])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X)[:, 1] > 0.5


def _speakers(rng: np.random.Generator, count: int, n_rows: int) -> np.ndarray:
    """Return each row's speaker. Some say several times as much as others."""
    sizes = rng.lognormal(0, 0.6, count)
    return np.r_[np.arange(count), rng.choice(count, n_rows - count, p=sizes / sizes.sum())]


def _both_ways(case: Callable[[np.random.Generator], Rivals], name: str) -> Iterator[str]:
    """Yield each rate by default, and in brackets by Student's intervals and their overlap."""
    rng = np.random.default_rng(0)
    runs = [case(rng) for _ in range(_RUNS if name.startswith(("Models", "C4.5")) else _RUNS // 2)]
    # The same predictions under the other interval, without fitting everything twice.
    again = [[evolve(e, held_out=evolve(e._held_out, interval="wilson")) for e in r] for r in runs]
    pairs = zip(rates(runs), rates(again, "intervals"), strict=True)
    return (f"{ours:.1%} ({papers:.1%})" for ours, papers in pairs)
