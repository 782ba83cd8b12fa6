"""The result of comparing learners over several data sets."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import frozen

from cuelearn._errors import quoted, suggestion
from cuelearn.evaluation._tables import Block, Grid, Tabular, UnknownName, counted, p_phrase
from cuelearn.evaluation.estimates._measures import METRICS
from cuelearn.evaluation.experiments._comparison import Cell, Comparison, cell_names
from cuelearn.evaluation.statistics._significance import friedman

_MOST_DATA_SETS_ACROSS = 6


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
