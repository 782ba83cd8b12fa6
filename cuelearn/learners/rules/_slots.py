"""Number every value of every feature, so that one count scores all conditions at once."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Floats, Ints, gather, owners_of, ranges, starts_of, sum_by_key
from cuelearn.data import Dataset, Feature, NominalColumn, NumericColumn, TextColumn, Value
from cuelearn.learners._evidence import naming_cost
from cuelearn.models import Condition, Operator, among

SIDES: dict[str, tuple[Operator, Operator]] = {
    "nominal": ("=", "!="),
    "numeric": ("<=", ">="),
    "text": ("has", "lacks"),
}
"""The operators for and against one value of each kind of feature."""
UNKNOWN_SIDES: tuple[Operator, Operator] = "has no value", "has a value"

_Number = TypeVar("_Number", bound=np.number[Any])
_MOST_CUTS = 16
"""Nearby bounds match nearly the same rows, so a number offers only so many different tests."""


class Slots:
    """A *slot* is a nominal value, a word, or a number or bin of numbers, of one feature.

    Each column owns a run of slots, of which the first means unknown. A row occupies one slot of
    each column, but any number of a text's.
    """

    def __init__(self, data: Dataset, most_bins: int | None = None) -> None:
        self.columns, self._positions = data.encoded, data.schema.positions
        self._bin_edges = {
            place: _bin_edges(column, most_bins)
            for place, column in enumerate(self.columns)
            if isinstance(column, NumericColumn)
        }
        self.widths = np.array(list(map(self._width, range(len(self.columns)))), dtype=np.intp)
        """How many values, numbers or words each column has."""
        self.starts = starts_of(self.widths + 1) + 1
        """The slot of each column's first value, number or word."""
        self.owners = owners_of(self.widths + 1)
        """The column of each slot."""
        self.is_unknown = np.isin(np.arange(len(self)), self.starts - 1)
        self.is_number = np.isin(self.owners, list(self._bin_edges)) & ~self.is_unknown
        is_text = np.array([isinstance(c, TextColumn) for c in self.columns], dtype=bool)
        self.is_word = is_text.take(self.owners)

        self._texts = {
            place: _distinct_words(column, self.starts.item(place))
            for place, column in enumerate(self.columns)
            if isinstance(column, TextColumn)
        }
        plain = [place for place in range(len(self.columns)) if place not in self._texts]
        self._places_in_cells = {place: at for at, place in enumerate(plain)}
        self._cells = np.empty((len(data), len(plain)), dtype=np.min_scalar_type(len(self)))
        for at, place in enumerate(plain):
            self._cells[:, at] = self._codes(place) + self.starts[place]
        self._n_rows = np.zeros(len(self), dtype=np.intp)
        for slots in (self._cells, *(words for words, _, _ in self._texts.values())):
            np.add.at(self._n_rows, slots, 1)
        self.costs = self._naming_costs()
        """The nats that name each slot, given its feature."""

    def __len__(self) -> int:
        return len(self.owners)

    def of_column(self, place: int) -> slice:
        """Return the slots of a column's values, numbers or words."""
        return slice(self.starts[place], self.starts[place] + self.widths[place])

    def named_by(self, condition: Condition) -> list[int]:
        """Return the slots of the values or words that a condition lists and the data have."""
        place = self._positions[condition.feature]
        column, start = self.columns[place], self.starts.item(place)
        codes = column.word_codes if isinstance(column, TextColumn) else column.feature.codes
        return [start + codes[value] for value in condition.operands if value in codes]

    def cost(self, condition: Condition) -> float:
        """Return the nats that name the values of a condition, given its feature."""
        place = self._positions[condition.feature]
        if place in self._bin_edges and condition.operands and self.widths[place]:
            return float(self.costs[self.starts[place]])
        named = self.named_by(condition)  # a set is the same in any order
        return max(math.fsum(map(self.costs.item, named)) - math.lgamma(len(named) + 1), 0.0)

    def listing(self, slots: list[int], is_negative: bool) -> Condition:
        """Return the test for, or against, these values or words of one feature."""
        place = self.owners.item(slots[0])
        column, start = self.columns[place], self.starts.item(place)
        if slots[0] < start:
            return Condition(column.feature.name, UNKNOWN_SIDES[is_negative], None)
        known = column.words if isinstance(column, TextColumn) else column.feature.values
        return listing(column.feature, [known[slot - start] for slot in sorted(slots)], is_negative)

    def bound(self, below: int, above: int | None, is_lower: bool) -> Condition:
        """Return the test that parts a number's slot from the next one that some rows occupy."""
        place = self.owners.item(below)
        column, start, edges = self.columns[place], self.starts.item(place), self._bin_edges[place]
        assert isinstance(column, NumericColumn)
        if above is None or self.owners.item(above) != place:
            return bound_at(column, False, column.ranking.levels.item(-1))
        return bound(column, is_lower, edges.item(below - start + 1) - 1, edges.item(above - start))

    def worded(self, condition: Condition) -> Condition:
        """Return a tree's test as rules say it: with ``>=``, and with no needless negation."""
        place = self._positions[condition.feature]
        column, run = self.columns[place], self.of_column(place)
        if condition.operator in ("!=", "not in"):
            is_other = self._n_rows[run] > 0
            is_other[np.array(self.named_by(condition), dtype=np.intp) - run.start] = False
            if 0 < len(others := is_other.nonzero()[0] + run.start) <= condition.size:
                return self.listing(others.tolist(), is_negative=False)
        if condition.operator != ">" or not isinstance(column, NumericColumn):
            return condition
        levels = column.ranking.levels
        above = int(levels.searchsorted(column.comparable(condition.value), "right"))
        return bound_at(column, True, levels.item(min(above, len(levels) - 1)))

    def occupied(
        self, rows: Ints, amounts: NDArray[_Number], features: Collection[str] | None = None
    ) -> tuple[Ints, NDArray[_Number]]:
        """Return the slots that rows occupy in some features or all, each with its row's amount."""
        cells, texts = gather(self._cells, rows), list(self._texts)
        if features is not None:
            places = sorted(self._positions[name] for name in features)
            texts = [place for place in places if place in self._texts]
            cells = cells[:, [self._places_in_cells[p] for p in places if p not in self._texts]]
        slots, repeated = cells.ravel(), amounts.repeat(cells.shape[1])
        for place in texts:
            words, starts, all_lengths = self._texts[place]
            lengths = all_lengths.take(rows)
            slots = np.concatenate([slots, words.take(ranges(starts.take(rows), lengths))])
            repeated = np.concatenate([repeated, amounts.repeat(lengths)])
        return slots, repeated

    def _width(self, place: int) -> int:
        if place in self._bin_edges:
            return len(self._bin_edges[place]) - 1
        column = self.columns[place]
        return len(column.words if isinstance(column, TextColumn) else column.feature.values)

    def _codes(self, place: int) -> Ints:
        """Return each row's value or bin in a column that is no text, or -1."""
        column = self.columns[place]
        if isinstance(column, NumericColumn):
            bins = owners_of(np.diff(self._bin_edges[place]))
            return np.append(bins, -1).take(column.ranking.codes)
        assert isinstance(column, NominalColumn)
        return column.codes

    def _naming_costs(self) -> Floats:
        """A value is one of those that are at least half as common, so common words are cheap."""
        choices = np.ones(len(self), dtype=np.intp)
        for place, column in enumerate(self.columns):
            run = self.of_column(place)
            if isinstance(column, NumericColumn):
                choices[run] = min(len(column.ranking.levels) - 1, _MOST_CUTS)
            else:
                counts = self._n_rows[run]
                rivals = len(counts) - np.sort(counts).searchsorted(counts / 2)
                choices[run] = np.minimum(rivals, len(counts) - 1)
        return naming_cost(choices.clip(1))


def listing(feature: Feature, values: Sequence[Value], is_negative: bool) -> Condition:
    """Return the test for, or against, some values or words."""
    condition = among(feature.name, values, is_text=feature.kind == "text")
    return condition.opposite() if is_negative else condition


def bound(column: NumericColumn, is_lower: bool, below: int, above: int) -> Condition:
    """Return a test that parts two levels, at the training value nearest to their middle."""
    levels = column.ranking.levels
    middle = levels.item(below) / 2 + levels.item(above) / 2
    if is_lower:
        nearest = max(int(levels.searchsorted(middle)), below + 1)
    else:
        nearest = max(min(int(levels.searchsorted(middle, "right")), above) - 1, below)
    return bound_at(column, is_lower, levels.item(nearest))


def bound_at(column: NumericColumn, is_lower: bool, cut: float) -> Condition:
    threshold = column.lower_bound(cut) if is_lower else column.upper_bound(cut)
    return Condition(column.feature.name, SIDES["numeric"][is_lower], threshold)


def _bin_edges(column: NumericColumn, most: int | None) -> Ints:
    """Return the first level of each bin, and then the number of levels."""
    n_levels = len(column.ranking.levels)
    n_bins = min(n_levels, most or n_levels)
    return np.arange(n_bins + 1) * n_levels // max(n_bins, 1)


def _distinct_words(column: TextColumn, first_slot: int) -> tuple[Ints, Ints, Ints]:
    """Return each row's distinct slots, end to end, and each row's start and length."""
    width = len(column.words) + 1
    keys = np.append(
        column.token_rows * width + column.codes + 1, column.missing.nonzero()[0] * width
    )
    rows, words = np.divmod(sum_by_key(keys, None, len(column) * width)[0], width)
    lengths = np.bincount(rows, minlength=len(column))
    return words + first_slot - 1, starts_of(lengths), lengths
