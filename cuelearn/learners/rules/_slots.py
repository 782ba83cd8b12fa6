"""Number every value of every feature, so that one count scores all conditions at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cuelearn._arrays import Floats, Ints, owners_of, ranges, starts_of, sum_by_key
from cuelearn.data._columns import Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._dataset import Dataset


class Tally(NamedTuple):
    """The k slots that some rows occupy, and the weights on both sides of a test at each.

    ``sides`` is (2, 2, k): positives or all rows, then inside or outside. Inside is ``=``, ``<=``
    or ``has``; outside is the opposite. A row whose value is unknown is on neither side.
    """

    slots: Ints
    sides: Floats


class Slots:
    """A *slot* is a nominal value, a distinct number or a word, of one feature.

    Each column owns a run of slots, in column order, and puts each row in one of them or in the
    last slot of all, which means unknown. The run of a text is one slot that means known; its
    words follow all the runs, since a row has any number of those.
    """

    def __init__(self, data: Dataset) -> None:
        self.columns = data._columns
        self._weights = data._weights
        widths = np.array([_width(column) for column in self.columns], dtype=np.intp)
        n_words = np.array([len(getattr(c, "words", ())) for c in self.columns], dtype=np.intp)
        self._run_edges = np.append(starts_of(widths), widths.sum())
        self.owners = np.concatenate([owners_of(widths), owners_of(n_words)])
        """The column of each slot."""
        is_text = np.array([isinstance(column, TextColumn) for column in self.columns], dtype=bool)
        self.starts = np.where(is_text, widths.sum() + starts_of(n_words), starts_of(widths))
        """The slot of each column's first value, number or word."""
        self.widths = np.where(is_text, n_words, widths)
        """How many values, numbers or words each column has."""
        is_numeric = np.array([isinstance(c, NumericColumn) for c in self.columns], dtype=bool)
        self._is_numeric = is_numeric[self.owners] if is_numeric.any() else None

        self._cells = np.empty((len(data), len(self.columns)), dtype=np.intp)
        for place, column in enumerate(self.columns):
            codes = _codes(column)
            self._cells[:, place] = np.where(codes < 0, len(self), codes + self._run_edges[place])
        self._texts = [
            _distinct_words(column, int(start))
            for column, start in zip(self.columns, self.starts, strict=True)
            if isinstance(column, TextColumn)
        ]

    def __len__(self) -> int:
        return len(self.owners)

    def of_column(self, place: int) -> slice:
        """Return the slots of a column's values, numbers or words."""
        return slice(self.starts[place], self.starts[place] + self.widths[place])

    def tally(self, positives: Ints, negatives: Ints) -> Tally:
        """Count the given rows, in time linear in their cells and tokens."""
        positive_slots, positive_weights = self._count(positives)
        slots, weights = self._count(np.concatenate([positives, negatives]))
        counts = np.zeros((2, len(slots)))
        counts[0, slots.searchsorted(positive_slots)] = positive_weights
        counts[1] = weights

        running = np.zeros((2, len(slots) + 1))
        counts.cumsum(axis=1, out=running[:, 1:])
        at_edges = running.take(slots.searchsorted(self._run_edges), axis=1)
        owners = self.owners.take(slots)
        sides = np.empty((2, 2, len(slots)))
        sides[:, 0] = counts
        if self._is_numeric is not None:
            up_to = running[:, 1:] - at_edges.take(owners, axis=1)
            np.copyto(sides[:, 0], up_to, where=self._is_numeric.take(slots))
        known = at_edges[:, 1:] - at_edges[:, :-1]
        np.subtract(known.take(owners, axis=1), sides[:, 0], out=sides[:, 1])
        return Tally(slots, sides)

    def _count(self, rows: Ints) -> tuple[Ints, Floats]:
        """Return the slots that the rows occupy, ascending, and the weight in each."""
        keys = self._cells.take(rows, axis=0).ravel()
        row_weights = None if self._weights is None else self._weights.take(rows)
        weights = None if row_weights is None else row_weights.repeat(len(self.columns))
        for words, starts, all_lengths in self._texts:
            lengths = all_lengths.take(rows)
            keys = np.concatenate([keys, words.take(ranges(starts.take(rows), lengths))])
            if weights is not None and row_weights is not None:
                weights = np.concatenate([weights, row_weights.repeat(lengths)])
        slots, sums = sum_by_key(keys, weights, len(self) + 1)
        if len(slots) and slots[-1] == len(self):
            return slots[:-1], sums[:-1]
        return slots, sums


def _width(column: Column) -> int:
    if isinstance(column, NominalColumn):
        return len(column.feature.values)
    return len(column.ranking.levels) if isinstance(column, NumericColumn) else 1


def _codes(column: Column) -> Ints:
    if isinstance(column, NominalColumn):
        return column.codes
    return column.ranking.codes if isinstance(column, NumericColumn) else -1 * column.missing


def _distinct_words(column: TextColumn, first_slot: int) -> tuple[Ints, Ints, Ints]:
    """Return each row's distinct words as slots, end to end, and each row's start and length."""
    n_words = max(len(column.words), 1)
    pairs, _ = sum_by_key(column.token_rows * n_words + column.codes, None, len(column) * n_words)
    rows, words = np.divmod(pairs, n_words)
    lengths = np.bincount(rows, minlength=len(column))
    return words + first_slot, starts_of(lengths), lengths
