"""The result of trying every subset of the features."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import field, frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import quoted
from cuelearn.evaluation._tables import Block, Grid, UnknownName, amount, counted, defined
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._measures import METRICS
from cuelearn.evaluation.estimates._scores import (
    Scores,
)
from cuelearn.evaluation.experiments._feature_sets import names_in
from cuelearn.evaluation.selection._results import Selection
from cuelearn.evaluation.selection._sweep import Figures

Measure: TypeAlias = Literal["held_out", "held_out_overlap", "estimated"]
Subset: TypeAlias = tuple[str, ...]

_MOST_SHOWN = 10


@frozen(eq=False, repr=False, slots=False)
class SubsetSearch(Selection):
    """The scores of all subsets, and the choice among them. A subset is a tuple in column order."""

    _scores: Scores
    _equivalent: Ints
    """The numbers of the equivalent subsets, in order of preference."""
    _sizes: Floats
    _roots: Ints
    """The size and the root of each equivalent subset's model on all rows."""
    _measure: Measure
    _prefer_root: str | None
    _figures: Mapping[str, Figures] = field(factory=dict)
    """By the name of the measure. The trees' own errors are under "estimated"."""

    @property
    def equivalent(self) -> list[Subset]:
        """The subsets that are as good as the leader, from the chosen one to the least simple."""
        return [self._subset(number) for number in self._equivalent]

    @cached_property
    def estimates(self) -> Mapping[Subset, Estimate]:
        """Each subset's estimate, built when it is looked up."""
        return _Estimates(self._scores, self._chosen[1])

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each subset, from the smallest subsets to the largest."""
        marks = self._scores.marks
        numbers = np.arange(len(marks.errors))
        columns = {
            "n_features": self._scores.task.masks.sum(axis=1),
            "error": self._figures["error"].values,
            "margin": self._figures["error"].margins,
            "estimated_error": marks.estimated_errors.mean(axis=1),
            "size": marks.sizes.mean(axis=1),
            "equivalent": np.isin(numbers, self._equivalent),
            "chosen": numbers == self._chosen[1],
        }
        if self.metric != "error":
            columns[self.metric] = self._figures[self.metric].values
            columns[f"{self.metric}_margin"] = self._figures[self.metric].margins
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [
            {"features": self._subset(number)}
            | {name: defined(v) for name, v in zip(columns, row, strict=True)}
            for number, row in enumerate(rows)
        ]

    @property
    def _chosen(self) -> tuple[Scores, int]:
        return self._scores, int(self._equivalent[0])

    def _subset(self, number: int) -> Subset:
        return names_in(self._scores.task.exam.data, self._scores.task.masks[number])

    def _blocks(self) -> list[Block]:
        task, shown = self._scores.task, self._equivalent[:_MOST_SHOWN]
        names = [*task.exam.data.feature_names, "-"]
        columns = [("features", [", ".join(self._subset(number)) for number in shown])]
        if (self._roots >= 0).any():
            columns.append(("root", [names[root] for root in self._roots[:_MOST_SHOWN]]))
        n_labels = len(columns)
        columns.append((METRICS[self.metric].title, self._column(self.metric, shown)))
        if self._measure == "estimated":
            columns.append(("estimated", self._column("estimated", shown)))
        if not np.isnan(self._sizes).any():
            columns.append(("size", list(map(amount, self._sizes[:_MOST_SHOWN]))))
        title = (
            f"Tried {counted(len(task.masks), 'subset')} on {task.exam}. "
            f"Equivalent to the best: {len(self._equivalent):,}. The simplest"
        )
        if self._prefer_root is None:
            title += ":"
        elif names[self._roots[0]] == self._prefer_root:
            title += f", preferring {self._prefer_root} at the root:"
        else:
            title += f" (none has {self._prefer_root} at the root):"
        return [title, Grid.of_columns(columns, n_labels), *self._choice("SubsetSearchClassifier")]

    def _column(self, name: str, numbers: Ints) -> list[str]:
        figures = self._figures[name]
        pairs = zip(figures.values[numbers], figures.margins[numbers], strict=True)
        return METRICS[self.metric].with_margins(pairs)


class _Estimates(Mapping[Subset, Estimate]):
    def __init__(self, scores: Scores, chosen: int) -> None:
        self._scores, self._chosen = scores, chosen
        subsets = (names_in(scores.task.exam.data, mask) for mask in scores.task.masks)
        self._numbers = {subset: number for number, subset in enumerate(subsets)}

    def __getitem__(self, subset: Subset) -> Estimate:
        if subset not in self:
            raise UnknownName(
                f"No subset {quoted(subset)} was tried. Give a tuple of names in column order."
            )
        number = self._numbers[subset]
        return self._scores.estimate(number, optimistic=number == self._chosen)

    def __contains__(self, subset: object) -> bool:
        return isinstance(subset, tuple) and subset in self._numbers

    def __iter__(self) -> Iterator[Subset]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return f"<the estimates of {counted(len(self), 'subset')}>"
