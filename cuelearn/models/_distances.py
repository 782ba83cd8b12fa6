"""Weighted distances from a block of queries to every remembered row."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints, distinct
from cuelearn.data._columns import Column, NominalColumn, NumericColumn
from cuelearn.data._dataset import Dataset

BLOCK_CELLS = 2**17
"""How many numbers a temporary table should hold, so that it stays in the processor's cache."""

_MOST_PACKED_LEVELS = 256
_MOST_TABULATED_LEVELS = 64
_FARTHEST = 1e100  # in training ranges; sums of such differences cannot overflow


@frozen(eq=False)
class _Overlap:
    """Two nominal values differ by 0 if they are the same, and otherwise by 1."""

    weight: float
    n_levels: int
    """How many values training has. The missing value is one of them, if it occurs."""
    codes: Ints

    def differences(self, cells: Ints) -> Floats:
        """Return (levels, queries) weighted differences."""
        table: Floats = self.weight * (self.codes[:, np.newaxis] != cells)
        return table


@frozen(eq=False)
class _ValueDifference:
    """Values a and b differ by ½ Σ_c |P(c | a) − P(c | b)| = Σ_c max(P(c | a) − P(c | b), 0).

    A value that training lacks differs from all others by 1.
    """

    weight: float
    n_levels: int
    level_of_code: Ints
    """``n_levels`` for a value that training lacks."""
    profiles: Floats
    """(classes, levels): P(class | value)."""

    def differences(self, cells: Ints) -> Floats:
        levels = self.level_of_code.take(cells)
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
class _Interval:
    """Numbers differ by |a − b| / training range, and a number and a missing value by 1."""

    weight: float
    n_levels: int
    halves: Floats
    """Half of each distinct training number, ascending. The missing value is the last level."""

    def differences(self, cells: Floats) -> Floats:
        table = np.empty((self.n_levels, len(cells)))
        known, missing = table[:-1], np.isnan(cells)
        # The difference of two halves cannot overflow.
        span = float(self.halves[-1] - self.halves[0]) if len(self.halves) else 0.0
        if span > 0:
            with np.errstate(over="ignore"):
                theirs = ((cells / 2 - self.halves[0]) / span).clip(-_FARTHEST, _FARTHEST)
            ours = (self.halves - self.halves[0]) / span
            np.subtract((ours * self.weight)[:, np.newaxis], theirs * self.weight, out=known)
            np.abs(known, out=known)
            known[:, missing] = self.weight
        else:
            known[:] = self.weight * (self.halves[:, np.newaxis] != cells / 2)
        table[-1] = self.weight * ~missing
        return table


_Scale: TypeAlias = _Overlap | _ValueDifference | _Interval


@frozen(eq=False)
class _Pack:
    """Features with few values, joined so that one look-up adds all their differences."""

    scales: dict[int, _Scale]
    """By the feature's column number."""
    levels: Ints
    """Each row's levels of the features, as the digits of one number."""

    @property
    def n_levels(self) -> int:
        return math.prod(scale.n_levels for scale in self.scales.values())

    def differences(self, cells: Sequence[Any]) -> Floats:
        table, *others = (scale.differences(cells[f]) for f, scale in self.scales.items())
        for other in others:
            table = (table[:, np.newaxis] + other).reshape(-1, table.shape[1])
        return table


@frozen(eq=False)
class Exemplars:
    """The distinct training rows, each with its class and the weight of all its copies."""

    packs: list[_Pack]
    rows: Ints
    """The first training row that is a copy of each exemplar."""
    of_row: Ints
    """The exemplar of each training row."""
    classes: Ints
    weights: Floats
    """Scaled so that the heaviest is about 1."""

    @classmethod
    def of(cls, data: Dataset, metric: str, feature_weights: Sequence[float]) -> Exemplars:
        scaled = (
            _scale(column, data, metric, weight)
            for column, weight in zip(data._columns, feature_weights, strict=True)
        )
        packs = _packed(scaled, min(_MOST_PACKED_LEVELS, len(data) // 8))
        keys, bound = data._class_codes.astype(np.int64), len(data.classes)
        for pack in packs:
            if bound * pack.n_levels >= 2**62:
                keys, bound = np.unique(keys, return_inverse=True)[1], len(data)
            keys, bound = keys * pack.n_levels + pack.levels, bound * pack.n_levels
        _, rows, of_row = np.unique(keys, return_index=True, return_inverse=True)
        packs = [_Pack(pack.scales, pack.levels[rows].astype(np.intp)) for pack in packs]
        weights = np.bincount(of_row, data._weights).astype(np.float64)
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])  # exact, and at most 1
        return cls(packs, rows, of_row, data._class_codes[rows], weights)

    def distances(self, cells: Sequence[Floats | Ints], n_queries: int) -> Floats:
        """Return (exemplars, queries) sums of weight × difference, given each feature's cells."""
        total = np.zeros((len(self.rows), n_queries))
        term = np.empty_like(total)
        for pack in self.packs:
            # The default mode would check the levels, and copy the result once more.
            total += pack.differences(cells).take(pack.levels, axis=0, out=term, mode="clip")
        return total


def cells_of(column: Column) -> Floats | Ints:
    """Return a numeric column's numbers, or a nominal one's codes."""
    return column.numbers if isinstance(column, NumericColumn) else column.codes


def _scale(column: Column, data: Dataset, metric: str, weight: float) -> tuple[_Scale, Ints]:
    """Return how a feature's values differ, and each training row's level."""
    if isinstance(column, NumericColumn):
        numbers, codes = column.ranking.levels, column.ranking.codes
        return _Interval(weight, len(numbers) + 1, numbers / 2), codes % (len(numbers) + 1)
    assert isinstance(column, NominalColumn)
    n_codes = len(column.feature.values) + 2  # with an unseen value, and the missing one
    found, levels = distinct(column.codes + 1, n_codes)
    codes, n_levels, n_classes = found - 1, len(found), len(data.classes)
    if metric == "overlap":
        return _Overlap(weight, n_levels, codes), levels
    level_of_code = np.full(n_codes, n_levels)
    level_of_code[codes] = np.arange(n_levels)
    keys = data._class_codes.astype(np.intp) * n_levels + levels
    counts = np.bincount(keys, data._weights, n_classes * n_levels).reshape(n_classes, n_levels)
    return _ValueDifference(weight, n_levels, level_of_code, counts / counts.sum(axis=0)), levels


def _packed(scaled: Iterable[tuple[_Scale, Ints]], most_levels: int) -> list[_Pack]:
    """Join runs of features, given each one's scale and training levels."""
    packs: list[_Pack] = []
    for feature, (scale, levels) in enumerate(scaled):
        scales = {feature: scale}
        if packs and packs[-1].n_levels * scale.n_levels <= most_levels:
            last = packs.pop()
            scales, levels = last.scales | scales, last.levels * scale.n_levels + levels
        packs.append(_Pack(scales, levels))
    return packs
