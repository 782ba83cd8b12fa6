"""The results of comparing learners and feature sets, on one data set or on several."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, TypeAlias

from attrs import evolve, frozen

from cuelearn._errors import SettingError, Wording, quoted
from cuelearn.evaluation._estimate import Estimate
from cuelearn.evaluation._markup import Block, Grid
from cuelearn.evaluation._measures import METRICS
from cuelearn.evaluation._significance import (
    Method,
    Significance,
    check_method,
    friedman,
    judge_all,
    methods_phrase,
)
from cuelearn.evaluation._tables import (
    Table,
    Tabular,
    UnknownName,
    amount,
    check_known,
    counted,
    defined,
    p_phrase,
    probability,
)

Cell: TypeAlias = tuple[str, str]
"""The name of a learner and the name of a feature set."""

_SIGNS = {"better": "+", "worse": "-", "indistinguishable": "="}
_MOST_DATA_SETS_ACROSS = 6


@frozen(eq=False, repr=False, slots=False)
class Comparison(Tabular):
    """The error of each learner with each feature set, judged against a baseline.

    ``comparison["tree", "prosody"]`` is one cell's :class:`Estimate`. If there is only one feature
    set, ``comparison["tree"]`` will do.

    Attributes:
        estimates: Each cell's estimate, by the names of its learner and its feature set.
        feature_sets: The features of each set, in column order.
        baseline: The baseline's estimate.
        baseline_name: What the baseline is, in words.
        metric: The name of the measure that is shown and judged.
    """

    estimates: Mapping[Cell, Estimate]
    feature_sets: Mapping[str, tuple[str, ...]]
    baseline: Estimate
    baseline_name: str
    _method: Method | None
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

    def judged_by(self, significance: Method | None) -> Comparison:
        """Return the same estimates under another significance test, without fitting again.

        Args:
            significance: The test; see :func:`significance`.
        """
        check_method(significance, self.baseline._held_out, METRICS[self.metric], "judged_by")
        return evolve(self, method=significance)

    def pairwise(self) -> Table:
        """Test every two learners against each other, with each feature set.

        Returns:
            Each ``first`` and ``second`` learner and ``feature_set``, with their ``difference``,
            ``verdict``, ``statistic`` and corrected ``p_value``. ``results`` has each test by those
            three names.
        """
        if len(self.learners) < 2:
            raise SettingError(
                "pairwise: there is only one learner.", Wording(" See significance().")
            )
        keys = [
            (*two, name) for name in self.feature_sets for two in combinations(self.learners, 2)
        ]
        pairs = [(self[first, name], self[second, name]) for first, second, name in keys]
        metric = METRICS[self.metric]
        results = judge_all(pairs, self._method, metric)
        records = [
            dict(zip(("first", "second", "feature_set"), key, strict=True))
            | {"difference": defined(r.difference), "verdict": r.verdict}
            | {"statistic": r.statistic, "p_value": r.p_value}
            for key, r in zip(keys, results, strict=True)
        ]
        firsts, seconds, names = zip(*keys, strict=True)
        labels = [("first", firsts), ("second", seconds)]
        if len(self.feature_sets) > 1:
            labels.insert(0, ("features", names))
        differences = ("difference", [metric.figure(r.difference, "+") for r in results])
        columns = [*labels, differences, *self._verdicts("the first is", results)]
        unit = metric.unit.removeprefix("in ")
        note = f"Differences are in {unit}. Verdicts are by {methods_phrase(results)}."
        blocks: list[Block] = [Grid.of_columns(columns, len(labels)), note]
        return Table(records, blocks, {"results": dict(zip(keys, results, strict=True))})

    def __getitem__(self, cell: Cell | str) -> Estimate:
        return self.estimates[find_cell(cell, self.estimates)]

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each cell, with its error, size, time, verdict and p-value."""
        names = dict.fromkeys(["error", self.metric])
        baseline = {
            f"baseline_{name}": defined(self.baseline.measure(name).value) for name in names
        }
        return [
            {"learner": learner, "feature_set": name}
            | self.estimates[learner, name]._summary(self.metric)
            | baseline
            | {"verdict": r.verdict, "p_value": r.p_value}
            for (learner, name), r in self.against_baseline.items()
        ]

    def _blocks(self) -> list[Block]:
        title = (
            f"{METRICS[self.metric].heading} on {self.baseline._held_out}. "
            f"Baseline ({self.baseline_name}): {self._figures([])[0]}"
        )
        if len(self.feature_sets) == 1:
            return [title, self._list(), f"Verdicts are against the baseline, by {self._rule}."]
        return [title, self._grid(), self._key]

    @property
    def _rule(self) -> str:
        return methods_phrase(list(self.against_baseline.values()))

    @property
    def _key(self) -> str:
        return f"+ better than the baseline, - worse, = indistinguishable, by {self._rule}."

    @property
    def _baseline_row(self) -> str:
        return f"baseline ({self.baseline_name})"

    def _loss(self, cell: Cell) -> float:
        return float(METRICS[self.metric].loss(self.estimates[cell].measure(self.metric).value))

    def _figures(self, cells: Iterable[Cell]) -> list[str]:
        """Return the figure and the margin of these cells, and then of the baseline."""
        estimates = [*map(self.estimates.__getitem__, cells), self.baseline]
        return METRICS[self.metric].column(each.measure(self.metric) for each in estimates)

    def _marked(self, cells: Sequence[Cell]) -> list[str]:
        """Return the same with the verdicts' marks. The baseline's blank keeps it in line."""
        marks = [*(_SIGNS[self.against_baseline[cell].verdict] for cell in cells), " "]
        return [f"{text} {mark}" for text, mark in zip(self._figures(cells), marks, strict=True)]

    def _sizes(self, cells: Iterable[Cell]) -> list[str]:
        return [*(amount(self.estimates[cell].size) for cell in cells), amount(self.baseline.size)]

    def _verdicts(self, heading: str, results: Sequence[Significance]) -> list[tuple[str, Any]]:
        columns = [(heading, [str(result.verdict) for result in results])]
        if self._method != "intervals":
            columns.append(("p", [probability(result.p_value) for result in results]))
        return columns

    def _list(self) -> Grid:
        verdicts = self._verdicts("verdict", list(self.against_baseline.values()))
        columns = [
            ("learner", [*self.learners, self._baseline_row]),
            (METRICS[self.metric].title, self._figures(self.estimates)),
            ("size", self._sizes(self.estimates)),
            *((heading, [*cells, ""]) for heading, cells in verdicts),
        ]
        return Grid.of_columns(columns)

    def _grid(self) -> Grid:
        columns = [("features", [*self.feature_sets, self._baseline_row])]
        for learner in self.learners:
            cells = [(learner, name) for name in self.feature_sets]
            columns.append((learner, self._marked(cells)))
            if any(self.estimates[cell].size is not None for cell in cells):
                columns.append(("size", self._sizes(cells)))
        return Grid.of_columns(columns)


@frozen(eq=False, repr=False, slots=False)
class RankedComparison(Tabular):
    """A comparison on each of several data sets, with mean ranks and Friedman's test.

    Attributes:
        comparisons: Each data set's comparison, by its name. ``result[name]`` gives it too.
    """

    comparisons: Mapping[str, Comparison]

    @property
    def metric(self) -> str:
        """The name of the measure that is shown and ranked."""
        return self._first.metric

    @property
    def mean_ranks(self) -> dict[str, float]:
        """Each learner's rank by the metric, averaged over the data sets; 1 is best.

        With several feature sets, each cell is ranked, under the name ``learner, feature set``.
        """
        return dict(zip(self._names.values(), self._friedman[0].tolist(), strict=True))

    @property
    def statistic(self) -> float:
        """Friedman's χ², corrected for ties."""
        return float(self._friedman[1])

    @property
    def p_value(self) -> float:
        """How likely ranks this uneven are if all are equally good. Exact for two learners."""
        return float(self._friedman[2])

    def __getitem__(self, name: str) -> Comparison:
        check_known(name, list(self.comparisons), "data set")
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
        names = [*self._names.values(), self._first._baseline_row]
        lines = [["learner", *names]]
        lines += [[data, *each._marked([*self._names])] for data, each in self.comparisons.items()]
        lines.append(["mean rank", *(f"{rank:.2f}" for rank in self._friedman[0]), ""])
        if len(self.comparisons) <= _MOST_DATA_SETS_ACROSS:
            table = Grid.of_columns((heading, cells) for heading, *cells in lines)
        else:
            table = Grid(["data", *names], lines[1:])
        test = (
            f"Friedman's test over {counted(len(self.comparisons), 'data set')}: "
            f"chi-squared = {self.statistic:.2f}, {p_phrase(self.p_value)}"
        )
        return [f"{METRICS[self.metric].heading} on each data set.", table, self._first._key, test]

    @property
    def _first(self) -> Comparison:
        return next(iter(self.comparisons.values()))

    @cached_property
    def _names(self) -> dict[Cell, str]:
        return cell_names(self._first.estimates)

    @cached_property
    def _friedman(self) -> tuple[Any, float, float]:
        comparisons = self.comparisons.values()
        return friedman([[each._loss(cell) for cell in self._names] for each in comparisons])


def find_cell(wanted: Any, cells: Mapping[Cell, object]) -> Cell:
    """Return the cell that a pair of names, or a learner's name alone, stands for."""
    learners, sets = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    if isinstance(wanted, str) and len(sets) == 1:
        wanted = wanted, sets[0]
    if not isinstance(wanted, tuple) or len(wanted) != 2:
        example = quoted([learners[0], sets[0]])
        raise UnknownName(f"Name a learner and a feature set, as in {example}.")
    check_known(wanted[0], learners, "learner")
    check_known(wanted[1], sets, "feature set")
    return wanted[0], wanted[1]


def cell_names(cells: Mapping[Cell, object]) -> dict[Cell, str]:
    """Return a short name for each cell: only the part in which the cells differ."""
    learners, sets = (set(names) for names in zip(*cells, strict=True))
    if len(sets) == 1:
        return {cell: cell[0] for cell in cells}
    return {cell: cell[1] if len(learners) == 1 else ", ".join(cell) for cell in cells}
