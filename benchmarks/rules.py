"""The time, size and accuracy of rules on large tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cuelearn as cl
from benchmarks import language_suite, weka, workloads
from benchmarks.measuring import race
from benchmarks.report import Table, duration, ratio

_WORKLOADS = (workloads.cues, workloads.numeric, workloads.mixed_missing)
_LEARNERS = {
    "default": cl.RuleClassifier(),
    "RIPPER": cl.RuleClassifier(conflict="first", negation=False),
}
_SMALL, _LARGE, _TESTED = 10_000, 100_000, 20_000


def tables(shared: Path) -> Iterator[Table]:
    figures = ["Conditions", "Accuracy, %", "Time", "In C4.5 fits", "Ten times the rows"]
    large_rows = [["Table", "Settings", *figures]]
    small_rows = [["Workload", "Settings", "Conditions", "Time", "JRip"]]
    for workload in _WORKLOADS:
        small, large = _dataset(workload, _SMALL), _dataset(workload, _LARGE)
        test, jrip = _dataset(workload, _TESTED, seed=1), weka.fit_seconds(weka.JRIP, small)
        for settings, learner in _LEARNERS.items():
            name = f"`{workload.__name__}({_SMALL:_})`"
            [short] = race(partial(learner.fit, small), rounds=1)
            size = f"{learner.model_.n_conditions:,}"
            small_rows.append([name, settings, size, duration(short), ratio(jrip, short)])
            name = f"`{workload.__name__}({_LARGE:_})`"
            large_rows.append([name, settings, *_figures(learner, small, large, test)])

    suite = language_suite.tables(shared / "data" / "language")
    letters = next(table for table in suite if table.name == "letter-to-sound")
    large, test = map(letters.dataset, next(letters.splits()))
    small = large.take(range(0, len(large), 10))
    for settings, learner in _LEARNERS.items():
        large_rows.append([letters.name, settings, *_figures(learner, small, large, test)])
    yield large_rows
    yield small_rows


def _figures(
    learner: cl.RuleClassifier, small: cl.Dataset, large: cl.Dataset, test: cl.Dataset
) -> list[str]:
    tree, short, seconds = race(
        partial(cl.C45Classifier().fit, large),
        partial(learner.fit, small),
        partial(learner.fit, large),  # last, so that its model is the one scored
        rounds=2,
    )
    quality = f"{learner.model_.n_conditions:,}", f"{100 * learner.score(test):.1f}"
    return [*quality, duration(seconds), ratio(seconds, tree), ratio(seconds, short)]


def _dataset(
    workload: Callable[[int, int], workloads.Workload], n: int, seed: int = 0
) -> cl.Dataset:
    return cl.Dataset.from_table(*workload(n, seed))
