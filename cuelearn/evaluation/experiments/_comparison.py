"""The results of comparing learners and feature sets, on one data set or on several."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from typing import Any, TypeAlias

from attrs import evolve, frozen

from cuelearn._errors import SettingError, quoted, suggestion
from cuelearn.evaluation._tables import (
    Block,
    Table,
    Tabular,
    UnknownName,
    amount,
    counted,
    probability,
)
from cuelearn.evaluation.estimates._estimate import Estimate, error_column
from cuelearn.evaluation.statistics._significance import (
    Method,
    Significance,
    check_method,
    friedman,
    judge_all,
    method_phrase,
    p_phrase,
)

Cell: TypeAlias = tuple[str, str]
"""The name of a learner and the name of a feature set."""

_MARKS = {"better": "+", "worse": "-", "indistinguishable": "="}


@frozen(eq=False, repr=False, slots=False)
class Comparison(Tabular):
    """The error of each learner with each feature set, judged against a baseline.

    ``comparison["tree", "prosody"]`` is one cell's :class:`Estimate`. If there is only one feature
    set, ``comparison["tree"]`` will do.
    """

    estimates: Mapping[Cell, Estimate]
    feature_sets: Mapping[str, tuple[str, ...]]
    """The features of each set, in column order."""
    baseline: Estimate
    _baseline_name: str
    _method: Method

    @property
    def learners(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(learner for learner, _ in self.estimates))

    @property
    def best(self) -> Cell:
        """The cell with the lowest error, the first on ties. That error is optimistic."""
        return min(self.estimates, key=lambda cell: self.estimates[cell].error)

    @cached_property
    def against_baseline(self) -> Mapping[Cell, Significance]:
        """Each cell's verdict and, for the tests that have one, its corrected p-value."""
        pairs = [(estimate, self.baseline) for estimate in self.estimates.values()]
        return dict(zip(self.estimates, judge_all(pairs, self._method), strict=True))

    def judged_by(self, significance: Method) -> Comparison:
        """Return the same estimates under another significance test, without fitting again."""
        check_method(significance, self.baseline._exam, "judged_by")
        return evolve(self, method=significance)

    def pairwise(self) -> PairwiseTests:
        """Test every two learners against each other, with each feature set."""
        if len(self.learners) < 2:
            raise SettingError("pairwise: there is only one learner. See significance().")
        keys = [
            (*two, name) for name in self.feature_sets for two in combinations(self.learners, 2)
        ]
        pairs = [(self[first, name], self[second, name]) for first, second, name in keys]
        results = dict(zip(keys, judge_all(pairs, self._method), strict=True))
        return PairwiseTests(results, self._method)

    def __getitem__(self, cell: Cell | str) -> Estimate:
        return self.estimates[find_cell(cell, self.estimates)]

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each cell, with its error, size, time, verdict and p-value."""
        return [
            {"learner": learner, "feature_set": name}
            | self.estimates[learner, name]._summary()
            | {"baseline_error": self.baseline.error, "verdict": r.verdict, "p_value": r.p_value}
            for (learner, name), r in self.against_baseline.items()
        ]

    def _blocks(self) -> list[Block]:
        title = (
            f"Error on {self.baseline._exam}. "
            f"Baseline ({self._baseline_name}): {error_column([self.baseline])[0]}"
        )
        rule = method_phrase(self._method)
        if len(self.feature_sets) == 1:
            return [title, self._list(), f"Verdicts are against the baseline, by {rule}."]
        key = f"+ better than the baseline, - worse, = indistinguishable, by {rule}."
        return [title, self._grid(), key]

    def _list(self) -> Table:
        estimates, results = self.estimates.values(), self.against_baseline.values()
        columns = [
            ("learner", list(self.learners)),
            ("error", error_column(estimates)),
            ("size", [amount(estimate.size) for estimate in estimates]),
            ("verdict", [str(result.verdict) for result in results]),
        ]
        if self._method != "intervals":
            columns.append(("p", [probability(result.p_value or 0.0) for result in results]))
        return Table.of_columns(columns)

    def _grid(self) -> Table:
        columns = [("features", list(self.feature_sets))]
        for learner in self.learners:
            cells = [(learner, name) for name in self.feature_sets]
            estimates = [self.estimates[cell] for cell in cells]
            marks = [_MARKS[self.against_baseline[cell].verdict] for cell in cells]
            marked = zip(error_column(estimates), marks, strict=True)
            columns.append((learner, [f"{error} {mark}" for error, mark in marked]))
            if any(estimate.size is not None for estimate in estimates):
                columns.append(("size", [amount(estimate.size) for estimate in estimates]))
        return Table.of_columns(columns)


@frozen(eq=False, repr=False)
class PairwiseTests(Tabular):
    """Whether each learner is better or worse than each later one."""

    results: Mapping[tuple[str, str, str], Significance]
    """By the names of the first learner, the second learner and the feature set."""
    _method: Method

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each pair, with its difference, verdict and corrected p-value."""
        return [
            {"first": first, "second": second, "feature_set": name, "difference": r.difference}
            | {"verdict": r.verdict, "statistic": r.statistic, "p_value": r.p_value}
            for (first, second, name), r in self.results.items()
        ]

    def _blocks(self) -> list[Block]:
        firsts, seconds, names = zip(*self.results, strict=True)
        results = self.results.values()
        labels = [("first", firsts), ("second", seconds)]
        if len(set(names)) > 1:
            labels.insert(0, ("features", names))
        figures = [
            ("difference", [f"{100 * result.difference:+.1f}" for result in results]),
            ("the first is", [str(result.verdict) for result in results]),
        ]
        if self._method != "intervals":
            figures.append(("p", [probability(result.p_value or 0.0) for result in results]))
        note = f"Differences are in points of error. Verdicts are by {method_phrase(self._method)}."
        return [Table.of_columns([*labels, *figures], len(labels)), note]


@frozen(eq=False, repr=False, slots=False)
class RankedComparison(Tabular):
    """A comparison on each of several data sets, with mean ranks and Friedman's test."""

    comparisons: Mapping[str, Comparison]

    @property
    def mean_ranks(self) -> dict[str, float]:
        """Each learner's rank by error, averaged over the data sets; 1 is best.

        With several feature sets, each cell is ranked, under the name ``learner, feature set``.
        """
        return dict(zip(self._names.values(), self._friedman[0].tolist(), strict=True))

    @property
    def statistic(self) -> float:
        """Friedman's χ², corrected for ties."""
        return float(self._friedman[1])

    @property
    def p_value(self) -> float:
        """How likely ranks this uneven are if all are equally good; rough for few data sets."""
        return float(self._friedman[2])

    def __getitem__(self, name: str) -> Comparison:
        if name not in self.comparisons:
            hint = suggestion(name, self.comparisons)
            raise UnknownName(f"There is no data set {quoted(name)}. {hint}")
        return self.comparisons[name]

    def to_records(self) -> list[dict[str, Any]]:
        """Return the records of every comparison, each with its data set and its mean rank."""
        ranks = self._friedman[0].tolist()
        return [
            {"data": name} | record | {"mean_rank": rank}
            for name, comparison in self.comparisons.items()
            for record, rank in zip(comparison.to_records(), ranks, strict=True)
        ]

    def _blocks(self) -> list[Block]:
        columns = [("data", [*self.comparisons, "mean rank"])]
        for (cell, name), rank in zip(self._names.items(), self._friedman[0], strict=True):
            errors = error_column(comparison[cell] for comparison in self.comparisons.values())
            columns.append((name, [*errors, f"{rank:.2f}"]))
        test = (
            f"Friedman's test over {counted(len(self.comparisons), 'data set')}: "
            f"chi-squared = {self.statistic:.2f}, {p_phrase(self.p_value)}"
        )
        return [Table.of_columns(columns), test]

    @cached_property
    def _names(self) -> dict[Cell, str]:
        return cell_names(next(iter(self.comparisons.values())).estimates)

    @cached_property
    def _friedman(self) -> tuple[Any, float, float]:
        comparisons = self.comparisons.values()
        return friedman([[each[cell].error for cell in self._names] for each in comparisons])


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
