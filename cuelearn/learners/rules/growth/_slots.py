"""Number every value of every feature, so that one count scores all conditions at once."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from cuelearn._arrays import Bools, Floats, Ints, gather, owners_of, ranges, starts_of, sum_by_key
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn, TextColumn
from cuelearn.learners.rules._row_sets import Body, Term
from cuelearn.learners.rules.growth._conditions import listing
from cuelearn.models import Condition

_BINS = 128
_BLOCK_CELLS = 1 << 15
_SPARSE_RATIO = 12
"""With this many slots for each cell, sorting the cells beats a count for every slot."""
_MOST_BOUND_BITS = 5.0
"""Nearby bounds match nearly the same rows, so a number offers only so many different tests."""


class Sample(NamedTuple):
    """Row numbers, and how many rows each of them stands for."""

    rows: Ints
    scale: float = 1.0


class SlotCounts(NamedTuple):
    """The k slots that some rows occupy, and the weights on both sides of a test at each.

    ``sides`` is (2, 2, k): positives or all rows, then inside or outside. Inside is ``=``, ``<=``
    or ``has``; outside is the opposite. A row whose value is unknown is on neither side.
    """

    slots: Ints
    sides: Floats


class Slots:
    """A *slot* is a nominal value, a word, or a number or bin of numbers, of one feature.

    Each column owns a run of slots, in column order, and puts each row in one of them or in the
    last slot of all, which means unknown. The run of a text is one slot that means known; its
    words follow all the runs, since a row has any number of those.
    """

    def __init__(self, data: Dataset, is_exact: bool) -> None:
        self.columns, self.is_exact = data.encoded, is_exact
        self._weights, self._positions = data.weights, data.schema.positions
        widths = np.array([_width(column) for column in self.columns], dtype=np.intp)
        is_numeric = np.array([isinstance(c, NumericColumn) for c in self.columns], dtype=bool)
        self.is_binned = is_numeric & (widths > _BINS) & (not is_exact)
        spans = np.where(self.is_binned, widths / _BINS, 1)
        widths[self.is_binned] = _BINS
        n_words = np.array([len(getattr(c, "words", ())) for c in self.columns], dtype=np.intp)
        self._run_edges = np.append(starts_of(widths), widths.sum())
        self.owners = np.concatenate([owners_of(widths), owners_of(n_words)])
        """The column of each slot."""
        self.spans = spans.take(self.owners)
        """How many distinct values each slot stands for."""
        is_text = np.array([isinstance(column, TextColumn) for column in self.columns], dtype=bool)
        self.starts = np.where(is_text, widths.sum() + starts_of(n_words), starts_of(widths))
        """The slot of each column's first value, number or word."""
        self.widths = np.where(is_text, n_words, widths)
        """How many values, numbers or words each column has."""
        self._is_numeric = is_numeric[self.owners] if is_numeric.any() else None

        self._cells = np.empty((len(data), len(self.columns)), dtype=np.min_scalar_type(len(self)))
        for place, column in enumerate(self.columns):
            codes = _bins(_codes(column)) if self.is_binned[place] else _codes(column)
            self._cells[:, place] = np.where(codes < 0, len(self), codes + self._run_edges[place])
        self._texts = {
            place: _distinct_words(column, int(self.starts[place]))
            for place, column in enumerate(self.columns)
            if isinstance(column, TextColumn)
        }
        n_tokens = sum(len(words) for words, _, _ in self._texts.values())
        self.row_length = max(len(self.columns) + n_tokens // len(data), 1)
        """How many slots a row occupies, on average."""
        self.bits = self._value_bits(len(data))
        """What it takes to name each slot, given its feature."""
        self._term_bits: dict[Term, float] = {}

    def __len__(self) -> int:
        return len(self.owners)

    def of_column(self, place: int) -> slice:
        """Return the slots of a column's values, numbers or words."""
        return slice(self.starts[place], self.starts[place] + self.widths[place])

    def belong_to(self, features: frozenset[str], slots: Ints) -> Bools:
        is_named = np.array([c.feature.name in features for c in self.columns], dtype=bool)
        return is_named.take(self.owners.take(slots))

    def named_by(self, condition: Condition) -> list[int]:
        """Return the slots of the values or words that a condition lists and the data have."""
        place = self._positions[condition.feature]
        column, start = self.columns[place], self.starts.item(place)
        codes = column.word_codes if isinstance(column, TextColumn) else column.feature.codes
        return [start + codes[value] for value in condition.operands if value in codes]

    def condition_bits(self, condition: Condition) -> float:
        """Return what it takes to name a condition: its feature, its side and its values."""
        place = self._positions[condition.feature]
        width = self.widths.item(place)
        if isinstance(self.columns[place], NumericColumn):
            values = min(math.log2(max(width - 1, 1)), _MOST_BOUND_BITS)
        else:
            values = sum(map(self.bits.item, self.named_by(condition)))
        return math.log2(2 * len(self.columns)) + values

    def body_bits(self, body: Body) -> float:
        for term in body:
            if term not in self._term_bits:
                self._term_bits[term] = self.condition_bits(term.condition)
        return sum(map(self._term_bits.__getitem__, body))

    def listing(self, slots: list[int], is_negative: bool) -> Condition:
        """Return the test for, or against, these values or words of one feature."""
        owner = self.owners.item(slots[0])
        column, start = self.columns[owner], self.starts.item(owner)
        known = column.words if isinstance(column, TextColumn) else column.feature.values
        values = [known[slot - start] for slot in sorted(slots)]
        return listing(column.feature, values, is_negative)

    def are_known(self, place: int, rows: Ints) -> Bools:
        """Return which of these rows have a value in one column."""
        known: Bools = self._cells[:, place][rows] != len(self)
        return known

    def occupied_by(self, place: int, rows: Ints) -> tuple[Ints, Ints]:
        """Return the slots that these rows have in one column, and how many each row has."""
        if place not in self._texts:
            return self._cells[:, place][rows].astype(np.intp), np.ones(len(rows), dtype=np.intp)
        words, starts, all_lengths = self._texts[place]
        lengths = all_lengths.take(rows)
        return words.take(ranges(starts.take(rows), lengths)), lengths

    def count(self, positives: Sample, negatives: Sample) -> SlotCounts:
        """Count the given rows, in time linear in their cells and tokens."""
        slots, counts = self._weigh(positives, negatives)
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
        return SlotCounts(slots, sides)

    def _weigh(self, positives: Sample, negatives: Sample) -> tuple[Ints, Floats]:
        """Return the k occupied slots, ascending, and (2, k) weights: of positives, and of all."""
        width = len(self.owners) + 1
        ours: Floats | Ints
        theirs: Floats | Ints
        if (len(positives.rows) + len(negatives.rows)) * self.row_length * _SPARSE_RATIO < width:
            right, right_weights = self._keys(positives.rows)
            wrong, wrong_weights = self._keys(negatives.rows)
            keys = np.concatenate([right, wrong, [width - 1]])
            slots, places = np.unique(keys, return_inverse=True)
            ours = np.bincount(places[: len(right)], right_weights, len(slots))[:-1]
            theirs = np.bincount(places[len(right) : -1], wrong_weights, len(slots))[:-1]
            slots = slots[:-1]
        else:
            ours, theirs = self._histogram(positives.rows), self._histogram(negatives.rows)
            slots = (ours + theirs > 0)[:-1].nonzero()[0]
            ours, theirs = ours.take(slots), theirs.take(slots)
        counts = np.empty((2, len(slots)))
        np.multiply(ours, positives.scale, out=counts[0])
        np.multiply(theirs, negatives.scale, out=counts[1])
        counts[1] += counts[0]
        return slots, counts

    def _histogram(self, rows: Ints) -> Floats | Ints:
        """Return the weight in every slot, counting in blocks that stay in the cache."""
        width = len(self.owners) + 1
        step = max(_BLOCK_CELLS, 4 * width) // self.row_length + 1
        counts: Floats | Ints = np.bincount(*self._keys(rows[:step]), width)
        for start in range(step, len(rows), step):
            counts += np.bincount(*self._keys(rows[start : start + step]), width)
        return counts

    def _keys(self, rows: Ints) -> tuple[Ints, Floats | None]:
        """Return the slots of all the rows' cells and words, and the weight of each."""
        keys = gather(self._cells, rows).ravel()
        row_weights = None if self._weights is None else self._weights.take(rows)
        weights = None if row_weights is None else row_weights.repeat(len(self.columns))
        for place in self._texts:
            words, lengths = self.occupied_by(place, rows)
            keys = np.concatenate([keys, words])
            if weights is not None and row_weights is not None:
                weights = np.concatenate([weights, row_weights.repeat(lengths)])
        return keys, weights

    def _value_bits(self, n_rows: int) -> Floats:
        """Return lg(values − 1) for each slot, or −lg(its share of the column) if that is less."""
        bits: Floats = np.log2(np.maximum(self.widths - 1, 1)).take(self.owners)
        counts = self._histogram(np.arange(n_rows))[:-1] + 1e-12
        by_share = np.log2(np.bincount(self.owners, counts).take(self.owners) / counts)
        if self._is_numeric is not None:
            by_share[self._is_numeric] = _MOST_BOUND_BITS
        return np.minimum(bits, by_share)


def _width(column: Column) -> int:
    if isinstance(column, NominalColumn):
        return len(column.feature.values)
    return len(column.ranking.levels) if isinstance(column, NumericColumn) else 1


def _codes(column: Column) -> Ints:
    if isinstance(column, NominalColumn):
        return column.codes
    return column.ranking.codes if isinstance(column, NumericColumn) else -1 * column.missing


def _bins(codes: Ints) -> Ints:
    """Return each row's bin, or -1. Every bin holds about as many distinct numbers."""
    bins: Ints = codes.astype(np.int64) * _BINS // (int(codes.max()) + 1)
    return bins


def _distinct_words(column: TextColumn, first_slot: int) -> tuple[Ints, Ints, Ints]:
    """Return each row's distinct words as slots, end to end, and each row's start and length."""
    n_words = max(len(column.words), 1)
    pairs, _ = sum_by_key(column.token_rows * n_words + column.codes, None, len(column) * n_words)
    rows, words = np.divmod(pairs, n_words)
    lengths = np.bincount(rows, minlength=len(column))
    return words + first_slot, starts_of(lengths), lengths
