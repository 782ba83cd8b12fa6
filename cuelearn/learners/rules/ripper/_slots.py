"""Number every value of every feature, so that one count scores all conditions at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cuelearn._arrays import Bools, Floats, Ints, gather, owners_of, ranges, starts_of, sum_by_key
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn, TextColumn
from cuelearn.models import Condition

_BLOCK_CELLS = 1 << 15
_SPARSE_RATIO = 12
"""With this many slots for each cell, sorting the cells beats a count for every slot."""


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

        self._cells = np.empty((len(data), len(self.columns)), dtype=np.min_scalar_type(len(self)))
        for place, column in enumerate(self.columns):
            codes = _codes(column)
            self._cells[:, place] = np.where(codes < 0, len(self), codes + self._run_edges[place])
        self._texts = [
            _distinct_words(column, int(start))
            for column, start in zip(self.columns, self.starts, strict=True)
            if isinstance(column, TextColumn)
        ]
        n_tokens = sum(len(words) for words, _, _ in self._texts)
        self._row_length = max(len(self.columns) + n_tokens // len(data), 1)

    def __len__(self) -> int:
        return len(self.owners)

    def of_column(self, place: int) -> slice:
        """Return the slots of a column's values, numbers or words."""
        return slice(self.starts[place], self.starts[place] + self.widths[place])

    def belong_to(self, features: frozenset[str], slots: Ints) -> Bools:
        is_named = np.array(
            [column.feature.name in features for column in self.columns], dtype=bool
        )
        return is_named.take(self.owners.take(slots))

    def condition(self, side: int, neighbours: Ints) -> Condition:
        """Return the test for (0) or against (1) the first slot, given the next occupied one.

        A bound is the training value nearest to the middle of the gap between the two.
        """
        slot, *others = neighbours.tolist()
        owner = self.owners.item(slot)
        column, start = self.columns[owner], self.starts.item(owner)
        name, code = column.feature.name, slot - start
        if isinstance(column, NominalColumn):
            return Condition(name, "!=" if side else "=", column.feature.values[code])
        if isinstance(column, TextColumn):
            return Condition(name, "lacks" if side else "has", column.words[code])
        levels = column.ranking.levels
        following = others[0] - start if others else len(levels)
        if following >= len(levels):
            return Condition(name, "<=", levels.item(-1))
        middle = levels.item(code) / 2 + levels.item(following) / 2
        if side:
            return Condition(name, ">=", levels.item(max(levels.searchsorted(middle), code + 1)))
        nearest = min(levels.searchsorted(middle, "right"), following) - 1
        return Condition(name, "<=", levels.item(max(nearest, code)))

    def tally(self, positives: Ints, negatives: Ints) -> Tally:
        """Count the given rows, in time linear in their cells and tokens."""
        slots, counts = self._count(positives, negatives)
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

    def _count(self, positives: Ints, negatives: Ints) -> tuple[Ints, Floats]:
        """Return the k occupied slots, ascending, and (2, k) weights: of positives, and of all."""
        width = len(self.owners) + 1
        if (len(positives) + len(negatives)) * self._row_length * _SPARSE_RATIO < width:
            (right, right_weights), (wrong, wrong_weights) = map(self._keys, (positives, negatives))
            slots, places = np.unique(
                np.concatenate([right, wrong, [width - 1]]), return_inverse=True
            )
            counts = np.empty((2, len(slots)))
            counts[0] = np.bincount(places[: len(right)], right_weights, len(slots))
            counts[1] = np.bincount(places[len(right) : -1], wrong_weights, len(slots)) + counts[0]
            return slots[:-1], counts[:, :-1]
        ours, theirs = self._histogram(positives), self._histogram(negatives)
        slots = (ours + theirs > 0)[:-1].nonzero()[0]
        counts = np.empty((2, len(slots)))
        counts[0] = ours.take(slots)
        np.add(counts[0], theirs.take(slots), out=counts[1])
        return slots, counts

    def _histogram(self, rows: Ints) -> Floats | Ints:
        """Return the weight in every slot, counting in blocks that stay in the cache."""
        width = len(self.owners) + 1
        step = max(_BLOCK_CELLS, 4 * width) // self._row_length + 1
        counts: Floats | Ints = np.bincount(*self._keys(rows[:step]), width)
        for start in range(step, len(rows), step):
            counts += np.bincount(*self._keys(rows[start : start + step]), width)
        return counts

    def _keys(self, rows: Ints) -> tuple[Ints, Floats | None]:
        """Return the slots of all the rows' cells and words, and the weight of each."""
        keys = gather(self._cells, rows).ravel()
        row_weights = None if self._weights is None else self._weights.take(rows)
        weights = None if row_weights is None else row_weights.repeat(len(self.columns))
        for words, starts, all_lengths in self._texts:
            lengths = all_lengths.take(rows)
            keys = np.concatenate([keys, words.take(ranges(starts.take(rows), lengths))])
            if weights is not None and row_weights is not None:
                weights = np.concatenate([weights, row_weights.repeat(lengths)])
        return keys, weights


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
