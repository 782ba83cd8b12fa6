"""The results of comparing learners and feature sets on one data set."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, TypeAlias

from attrs import evolve, frozen

from cuelearn._errors import SettingError, Wording, quoted, suggestion
from cuelearn.evaluation._tables import (
    Block,
    Grid,
    Tabular,
    UnknownName,
    amount,
    defined,
    probability,
)
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._measures import METRICS
from cuelearn.evaluation.statistics._significance import (
    Method,
    Significance,
    check_method,
    judge_all,
    method_phrase,
)

Cell: TypeAlias = tuple[str, str]
"""The name of a learner and the name of a feature set."""

_MARKS = {"better": "+", "worse": "-", "indistinguishable": "="}


@frozen(eq=False, repr=False, slots=False)
class Comparison(Tabular):
    """The error of each learner with each feature set, judged against a baseline.

    ``comparison["tree", "prosody"]`` is one cell's :class:`Estimate`. If there is only one feature
    set, ``comparison["tree"]`` will do.

    Attributes:
        estimates: Each cell's estimate, by the names of its learner and its feature set.
        feature_sets: The features of each set, in column order.
        baseline: The baseline's estimate.
        metric: The name of the measure that is shown and judged.
    """

    estimates: Mapping[Cell, Estimate]
    feature_sets: Mapping[str, tuple[str, ...]]
    baseline: Estimate
    _baseline_name: str
    _method: Method
    metric: str = "error"

    @property
    def learners(self) -> tuple[str, ...]:
        """The names of the learners."""
        return tuple(dict.fromkeys(learner for learner, _ in self.estimates))

    @property
    def best(self) -> Cell:
        """The cell that does best by the metric, the first on ties. Its figure is optimistic."""
        return min(self.estimates, key=self._loss)

    @cached_property
    def against_baseline(self) -> Mapping[Cell, Significance]:
        """Each cell's verdict and, for the tests that have one, its corrected p-value."""
        pairs = [(estimate, self.baseline) for estimate in self.estimates.values()]
        return dict(
            zip(self.estimates, judge_all(pairs, self._method, METRICS[self.metric]), strict=True)
        )

    def judged_by(self, significance: Method) -> Comparison:
        """Return the same estimates under another significance test, without fitting again.

        Args:
            significance: The test; see :func:`significance`.
        """
        check_method(significance, self.baseline._exam, METRICS[self.metric], "judged_by")
        return evolve(self, method=significance)

    def pairwise(self) -> PairwiseTests:
        """Return the tests of every two learners against each other, with each feature set."""
        if len(self.learners) < 2:
            raise SettingError(
                "pairwise: there is only one learner.", Wording(" See significance().")
            )
        keys = [
            (*two, name) for name in self.feature_sets for two in combinations(self.learners, 2)
        ]
        pairs = [(self[first, name], self[second, name]) for first, second, name in keys]
        results = dict(zip(keys, judge_all(pairs, self._method, METRICS[self.metric]), strict=True))
        return PairwiseTests(results, self._method, self.baseline._exam.groups is not None)

    def __getitem__(self, cell: Cell | str) -> Estimate:
        return self.estimates[find_cell(cell, self.estimates)]

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each cell, with its error, size, time, verdict and p-value."""
        names = dict.fromkeys(["error", self.metric])
        baseline = {f"baseline_{name}": defined(self.baseline._score(name).value) for name in names}
        return [
            {"learner": learner, "feature_set": name}
            | self.estimates[learner, name]._summary(self.metric)
            | baseline
            | {"verdict": r.verdict, "p_value": r.p_value}
            for (learner, name), r in self.against_baseline.items()
        ]

    def _blocks(self) -> list[Block]:
        title = (
            f"{METRICS[self.metric].heading} on {self.baseline._exam}. "
            f"Baseline ({self._baseline_name}): {self._figures([])[0]}"
        )
        if len(self.feature_sets) == 1:
            return [title, self._list(), f"Verdicts are against the baseline, by {self._rule}."]
        return [title, self._grid(), self._key]

    @property
    def _rule(self) -> str:
        return method_phrase(self._method, self.baseline._exam.groups is not None)

    @property
    def _key(self) -> str:
        return f"+ better than the baseline, - worse, = indistinguishable, by {self._rule}."

    @property
    def _baseline_row(self) -> str:
        return f"baseline ({self._baseline_name})"

    def _loss(self, cell: Cell) -> float:
        return float(METRICS[self.metric].loss(self.estimates[cell]._score(self.metric).value))

    def _figures(self, cells: Iterable[Cell]) -> list[str]:
        """Return the figure and the margin of these cells, and then of the baseline."""
        estimates = [*map(self.estimates.__getitem__, cells), self.baseline]
        return METRICS[self.metric].column(each._score(self.metric) for each in estimates)

    def _marked(self, cells: Sequence[Cell]) -> list[str]:
        """Return the same with the verdicts' marks. The baseline's blank keeps it in line."""
        marks = [*(_MARKS[self.against_baseline[cell].verdict] for cell in cells), " "]
        return [f"{text} {mark}" for text, mark in zip(self._figures(cells), marks, strict=True)]

    def _sizes(self, cells: Iterable[Cell]) -> list[str]:
        return [*(amount(self.estimates[cell].size) for cell in cells), amount(self.baseline.size)]

    def _list(self) -> Grid:
        results = self.against_baseline.values()
        columns = [
            ("learner", [*self.learners, self._baseline_row]),
            (METRICS[self.metric].title, self._figures(self.estimates)),
            ("size", self._sizes(self.estimates)),
            ("verdict", [*(result.verdict for result in results), ""]),
        ]
        if self._method != "intervals":
            columns.append(("p", [*(probability(result.p_value or 0.0) for result in results), ""]))
        return Grid.of_columns(columns)

    def _grid(self) -> Grid:
        columns = [("features", [*self.feature_sets, self._baseline_row])]
        for learner in self.learners:
            cells = [(learner, name) for name in self.feature_sets]
            columns.append((learner, self._marked(cells)))
            if any(self.estimates[cell].size is not None for cell in cells):
                columns.append(("size", self._sizes(cells)))
        return Grid.of_columns(columns)


@frozen(eq=False, repr=False)
class PairwiseTests(Tabular):
    """Whether each learner is better or worse than each later one.

    Attributes:
        results: Each test, by the names of the first learner, the second and the feature set.
    """

    results: Mapping[tuple[str, str, str], Significance]
    _method: Method
    _is_grouped: bool = False

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each pair, with its difference, verdict and corrected p-value."""
        return [
            {
                "first": first,
                "second": second,
                "feature_set": name,
                "difference": defined(r.difference),
            }
            | {"verdict": r.verdict, "statistic": r.statistic, "p_value": r.p_value}
            for (first, second, name), r in self.results.items()
        ]

    def _blocks(self) -> list[Block]:
        firsts, seconds, names = zip(*self.results, strict=True)
        results = list(self.results.values())
        metric, rule = METRICS[results[0].metric], method_phrase(self._method, self._is_grouped)
        labels = [("first", firsts), ("second", seconds)]
        if len(set(names)) > 1:
            labels.insert(0, ("features", names))
        figures = [
            ("difference", [metric.figure(result.difference, "+") for result in results]),
            ("the first is", [str(result.verdict) for result in results]),
        ]
        if self._method != "intervals":
            figures.append(("p", [probability(result.p_value or 0.0) for result in results]))
        note = f"Differences are in {metric.unit.removeprefix('in ')}. Verdicts are by {rule}."
        return [Grid.of_columns([*labels, *figures], len(labels)), note]


def find_cell(wanted: Any, cells: Mapping[Cell, object]) -> Cell:
    """Return the cell that a pair of names, or a learner's name alone, stands for."""
    learners, sets = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    if isinstance(wanted, str) and len(sets) == 1:
        wanted = wanted, sets[0]
    if not isinstance(wanted, tuple) or len(wanted) != 2:
        example = quoted([learners[0], sets[0]])
        raise UnknownName(f"Name a learner and a feature set, as in {example}.")
    for name, known, noun in zip(wanted, (learners, sets), ("learner", "feature set"), strict=True):
        if name not in known:
            raise UnknownName(f"There is no {noun} {quoted(name)}. {suggestion(name, known)}")
    return wanted[0], wanted[1]


def cell_names(cells: Mapping[Cell, object]) -> dict[Cell, str]:
    """Return a short name for each cell: only the part in which the cells differ."""
    learners, sets = (set(names) for names in zip(*cells, strict=True))
    if len(sets) == 1:
        return {cell: cell[0] for cell in cells}
    return {cell: cell[1] if len(learners) == 1 else ", ".join(cell) for cell in cells}
