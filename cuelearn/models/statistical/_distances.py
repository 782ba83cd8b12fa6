"""Weighted distances from a block of queries to every remembered row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints, distinct, unpack
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn
from cuelearn.models.statistical._inputs import BLOCK_CELLS

_MOST_TABULATED_LEVELS = 64
_FARTHEST = 1e100  # in training ranges; sums of such differences cannot overflow


@frozen(eq=False)
class _Feature:
    """One feature, as a part of the distance. Its levels are the values that training has.

    The missing value is one of them, if it occurs. Given every feature's cells, a part's
    ``differences`` are (levels, queries), and weighted.
    """

    position: int
    weight: float
    n_levels: int


@frozen(eq=False)
class _Overlap(_Feature):
    """Two nominal values differ by 0 if they are the same, and otherwise by 1."""

    codes: Ints

    def differences(self, cells: Sequence[Any]) -> Floats:
        return np.where(self.codes[:, np.newaxis] == cells[self.position], 0.0, self.weight)


@frozen(eq=False)
class _ValueDifference(_Feature):
    """Values a and b differ by ½ Σ_c |P(c | a) − P(c | b)| = Σ_c max(P(c | a) − P(c | b), 0).

    A value that training lacks differs from all others by 1.
    """

    level_of_code: Ints
    """``n_levels`` for a value that training lacks."""
    profiles: Floats
    """(classes, levels): P(class | value)."""

    def differences(self, cells: Sequence[Any]) -> Floats:
        levels: Ints = self.level_of_code.take(cells[self.position])
        if self.n_levels <= _MOST_TABULATED_LEVELS:
            return self._all_pairs.take(levels, axis=1)
        asked, places = distinct(levels, self.n_levels + 1)
        return self._table(asked).take(places, axis=1)

    @cached_property
    def _all_pairs(self) -> Floats:
        return self._table(np.arange(self.n_levels + 1))

    def _table(self, asked: Ints) -> Floats:
        table = np.empty((len(asked), self.n_levels))
        step = max(1, BLOCK_CELLS // self.profiles.size)
        for start in range(0, len(asked), step):
            theirs = self.profiles.take(asked[start : start + step], axis=1, mode="clip")
            classes = theirs.any(axis=1)  # no other class adds to the second form of the sum
            excess = theirs[classes, :, np.newaxis] - self.profiles[classes, np.newaxis]
            np.maximum(excess, 0.0, out=excess).sum(axis=0, out=table[start : start + step])
        table[asked == self.n_levels] = 1.0
        return np.multiply(table.T, self.weight, order="C")


@frozen(eq=False)
class _Interval(_Feature):
    """Numbers differ by |a − b| / training range, and a number and a missing value by 1."""

    halves: Floats
    """Half of each distinct training number, ascending. A missing value is the next level."""

    def differences(self, cells: Sequence[Any]) -> Floats:
        asked = cells[self.position] / 2
        table = np.empty((len(self.halves) + 1, len(asked)))
        known, missing = table[:-1], np.isnan(asked)
        # The difference of two halves cannot overflow.
        span = float(self.halves[-1] - self.halves[0]) if len(self.halves) else 0.0
        if span > 0:
            with np.errstate(over="ignore"):
                theirs = ((asked - self.halves[0]) / span).clip(-_FARTHEST, _FARTHEST)
            ours = (self.halves - self.halves[0]) / span
            np.subtract((ours * self.weight)[:, np.newaxis], theirs * self.weight, out=known)
            np.abs(known, out=known)
            known[:, missing] = self.weight
        else:
            known[:] = np.where(self.halves[:, np.newaxis] == asked, 0.0, self.weight)
        table[-1] = np.where(missing, 0.0, self.weight)
        return table[: self.n_levels]


@frozen(eq=False)
class _Joined:
    """Two parts of the distance. Its levels are the pairs of theirs that training has.

    Rows that agree on a part share the sum over it, which saves most of the work where features
    have few values or one common value.
    """

    left: _Part
    right: _Part
    left_levels: Ints
    """Ascending, so that they are 0, 1, 2, ... if ``left`` alone tells the levels apart."""
    right_levels: Ints
    n_levels: int

    def differences(self, cells: Sequence[Any]) -> Floats:
        table = self.left.differences(cells)
        if len(table) < self.n_levels:
            table = table.take(self.left_levels, axis=0)
        table += self.right.differences(cells).take(self.right_levels, axis=0)
        return table


_Part: TypeAlias = _Overlap | _ValueDifference | _Interval | _Joined


@frozen(eq=False)
class Exemplars:
    """The distinct training rows, each with its class and the weight of all its copies."""

    _all_features: _Part | None
    points: Ints
    """Ascending numbers that exemplars share if they differ only in their class."""
    rows: Ints
    """A training row that is a copy of each exemplar."""
    of_row: Ints
    """The exemplar of each training row."""
    classes: Ints
    weights: Floats
    """Scaled so that the heaviest is about 1."""

    @classmethod
    def of(cls, data: Dataset, metric: str, feature_weights: Sequence[float]) -> Exemplars:
        def part(start: int, stop: int) -> tuple[_Part, Ints]:
            """Return the part for a run of features, and each training row's level in it."""
            if stop - start == 1:
                single, levels = _single(data, start, metric, feature_weights[start])
                return single, levels.astype(np.intp)
            middle = (start + stop) // 2
            (left, lefts), (right, rights) = part(start, middle), part(middle, stop)
            keys = lefts * right.n_levels + rights
            pairs, levels = distinct(keys, left.n_levels * right.n_levels)
            return _Joined(left, right, *unpack(pairs, right.n_levels), len(pairs)), levels

        n_features, n_classes = len(data.encoded), len(data.classes)
        whole, levels = part(0, n_features) if n_features else (None, np.zeros(len(data), np.intp))
        keys = levels * n_classes + data.class_codes
        keys, rows, of_row = np.unique(keys, return_index=True, return_inverse=True)
        points, classes = unpack(keys, n_classes)
        weights = np.bincount(of_row, data.weights).astype(np.float64)
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])  # exact, and at most 1
        return cls(whole, points, rows, of_row, classes, weights)

    def distances(self, cells: Sequence[Floats | Ints], n_queries: int) -> Floats:
        """Return (exemplars, queries) sums of weight × difference, given each feature's cells."""
        if self._all_features is None:
            return np.zeros((len(self.rows), n_queries))
        return self._all_features.differences(cells).take(self.points, axis=0)


def cells_of(column: Column) -> Floats | Ints:
    """Return a numeric column's numbers, or a nominal one's codes."""
    return column.numbers if isinstance(column, NumericColumn) else column.codes


def _single(data: Dataset, position: int, metric: str, weight: float) -> tuple[_Part, Ints]:
    """Return how a feature's values differ, and each training row's level."""
    if isinstance(column := data.encoded[position], NumericColumn):
        numbers, codes = column.ranking.levels, column.ranking.codes
        n_levels = len(numbers) + bool(column.missing.any())
        return _Interval(position, weight, n_levels, numbers / 2), codes % n_levels
    assert isinstance(column, NominalColumn)
    n_codes = len(column.feature.values) + 2  # with an unseen value, and the missing one
    found, levels = distinct(column.codes + 1, n_codes)
    codes, n_levels, n_classes = found - 1, len(found), len(data.classes)
    if metric == "overlap":
        return _Overlap(position, weight, n_levels, codes), levels
    level_of_code = np.full(n_codes, n_levels)
    level_of_code[codes] = np.arange(n_levels)
    keys = data.class_codes.astype(np.intp) * n_levels + levels
    counts = np.bincount(keys, data.weights, n_classes * n_levels).reshape(n_classes, n_levels)
    profiles = counts / counts.sum(axis=0)
    return _ValueDifference(position, weight, n_levels, level_of_code, profiles), levels
