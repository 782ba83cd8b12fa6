"""The three kinds of encoded column."""

from __future__ import annotations

import math
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Floats, Ints, distinct, owners_of, ranges
from cuelearn._pickling import Pickled
from cuelearn.data._dates import Date, round_date
from cuelearn.data._schema import Feature
from cuelearn.data._thresholds import Width, are_decimals, edges, narrowed, round_between, top_of
from cuelearn.data._values import Value

UNKNOWN = -1
"""The code of a missing value. As an index it finds the last entry of a lookup table."""

Written: TypeAlias = "NDArray[np.object_] | None"
"""The strings that dates or text were inferred from, for a model that knows them as values."""


@frozen(eq=False)
class NominalColumn(Pickled):
    """``codes[row]`` indexes ``feature.values``; one past them is an open feature's other value."""

    feature: Feature
    codes: Ints
    scale: tuple[Value, ...] = ()
    """If the values are inferred and ordered: all their levels, also those that no row has."""

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> Bools:
        return self.codes < 0

    def take(self, rows: Ints) -> NominalColumn:
        codes = self.codes.take(rows)
        if self.feature.declared or self.feature.open:
            return NominalColumn(self.feature, codes)
        kept, codes = _compact(codes, len(self.feature.values))
        if len(kept) == len(self.feature.values):
            return NominalColumn(self.feature, codes, self.scale)
        values = tuple(self.feature.values[code] for code in kept.tolist())
        return NominalColumn(evolve(self.feature, values=values), codes, self.scale)

    def with_every_level(self) -> NominalColumn:
        """Return the column with its whole scale as its values."""
        if len(self.scale) <= len(self.feature.values):
            return self
        feature = evolve(self.feature, values=self.scale)
        lookup = np.array([*map(feature.codes.get, self.feature.values), UNKNOWN], dtype=np.int32)
        return NominalColumn(feature, lookup.take(self.codes))

    def cells(self) -> list[Any]:
        lookup = [*self.feature.values, None]
        return [lookup[code] for code in self.codes.tolist()]


@frozen(eq=False)
class Ranking:
    """A numeric column as codes: ``levels[codes[row]]`` is a row's number, and levels ascend."""

    levels: Floats
    codes: Ints


@frozen(eq=False)
class NumericColumn(Pickled):
    """Finite float64 numbers, with NaN for a missing value. ``width`` is their type, if narrow."""

    feature: Feature
    numbers: Floats
    _origin: tuple[NumericColumn, Ints] | None = None
    width: Width | None = None
    written: Written = None

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def missing(self) -> Bools:
        missing: Bools = np.isnan(self.numbers)
        return missing

    @cached_property
    def ranking(self) -> Ranking:
        """Sort on first use, as prediction never needs it, and once for all the folds."""
        if self._origin is None:
            return _rank(self.numbers)
        whole, rows = self._origin
        kept, codes = _compact(whole.ranking.codes.take(rows), len(whole.ranking.levels))
        return Ranking(whole.ranking.levels[kept], codes)

    def take(self, rows: Ints) -> NumericColumn:
        origin = (self, rows) if self._origin is None else (self._origin[0], self._origin[1][rows])
        written = None if self.written is None else self.written.take(rows)
        return NumericColumn(self.feature, self.numbers.take(rows), origin, self.width, written)

    def upper_bound(self, cut: float) -> float:
        """Return the threshold for a learner that has parted the rows into <= cut and > cut.

        It parts them alike, also when their numbers come again at another width.
        """
        return self._typed(self._bound(cut, 1))

    def lower_bound(self, cut: float) -> float:
        """Return the threshold for a learner that has parted the rows into >= cut and < cut."""
        return self._typed(self._bound(cut, -1))

    def round_cut(self, low: float, high: float, is_lower: bool = False) -> float:
        """Return a cut that is easy to read, for a lower or an upper bound in a gap."""
        if self.feature.dated:
            return round_date(low, high, is_lower)
        return -round_between(-high, -low) if is_lower else round_between(low, high)

    def comparable(self, threshold: float) -> float:
        """Return a model's threshold as these numbers are to be compared with it."""
        return threshold if self.width is None else float(narrowed(threshold, self.width))

    def lowest(self) -> Floats:
        """Return numbers that are <= t just where this column's are <= ``comparable(t)``."""
        return self.numbers if self.width is None else edges(self.numbers, self.width, -math.inf)

    def _typed(self, threshold: float) -> float:
        return Date(threshold) if self.feature.dated else threshold + 0.0  # never -0.0

    def _bound(self, cut: float, sign: int) -> float:
        if self.width is None:
            return cut
        levels, near = self.ranking.levels, float(narrowed(cut, self.width))
        if near not in levels[levels.searchsorted(near) :][:1]:
            return cut
        if sign * near > sign * cut:  # these rows are beyond the cut, but only at this width
            before = np.nextafter(self.width(near), self.width(-sign * math.inf))
            return sign * top_of(sign * float(before), self.width, is_decimal=False) + 0.0
        return sign * top_of(sign * near, self.width, self._has_decimals) + 0.0

    @cached_property
    def _has_decimals(self) -> bool:
        return self.width is not None and are_decimals(self.ranking.levels, self.width)

    def cells(self) -> list[Any]:
        if self.feature.dated:
            return list(self.numbers.astype("M8[ms]").tolist())
        return [None if number != number else number for number in self.numbers.tolist()]

    def __getstate__(self) -> dict[str, Any]:
        # A few rows must not carry their whole origin into a pickle.
        return {name: getattr(self, name) for name in ("feature", "numbers", "width", "written")}


@frozen(eq=False)
class TextColumn(Pickled):
    """A row's tokens are ``codes[offsets[row]:offsets[row + 1]]``, indexing the sorted words."""

    feature: Feature
    words: tuple[str, ...]
    codes: Ints
    offsets: Ints
    missing: Bools
    written: Written = None

    def __len__(self) -> int:
        return len(self.missing)

    @cached_property
    def word_codes(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.words)}

    @cached_property
    def token_rows(self) -> Ints:
        """The row of each token."""
        return owners_of(np.diff(self.offsets))

    def take(self, rows: Ints) -> TextColumn:
        lengths = np.diff(self.offsets)[rows]
        tokens = self.codes[ranges(self.offsets[rows], lengths)]
        kept, codes = _compact(tokens, len(self.words))
        words = tuple(self.words[code] for code in kept.tolist())
        offsets = np.concatenate([[0], lengths.cumsum()])
        written = None if self.written is None else self.written.take(rows)
        return TextColumn(self.feature, words, codes, offsets, self.missing[rows], written)

    def cells(self) -> list[Any]:
        tokens = [self.words[code] for code in self.codes.tolist()]
        spans = zip(pairwise(self.offsets.tolist()), self.missing.tolist(), strict=True)
        return [None if missing else tokens[start:end] for (start, end), missing in spans]


Column: TypeAlias = NominalColumn | NumericColumn | TextColumn


def _compact(codes: Ints, n_values: int) -> tuple[Ints, Ints]:
    """Return the codes that occur, and the column renumbered to use only those."""
    found, places = distinct(codes + 1, n_values + 1)
    has_unknown = int(len(found) > 0 and found[0] == 0)
    return found[has_unknown:] - 1, (places - has_unknown).astype(np.int32)


def _rank(numbers: Floats) -> Ranking:
    """Return the distinct numbers, ascending, and each row's place among them or UNKNOWN."""
    # These bounds include 0, so an empty column has them too. Any NaN makes them NaN.
    lowest, highest = (end.reduce(numbers, initial=0).item() for end in (np.minimum, np.maximum))
    if math.isnan(lowest):
        known, codes = ~np.isnan(numbers), np.full(len(numbers), UNKNOWN, dtype=np.int32)
        ranking = _rank(numbers[known])
        codes[known] = ranking.codes
        return Ranking(ranking.levels, codes)
    if highest - lowest < 2**17 and not np.count_nonzero(numbers - (whole := numbers.astype(int))):
        # Small whole numbers are counted, not sorted.
        found, places = distinct(whole - int(lowest), int(highest - lowest) + 1)
        return Ranking(found + lowest, places.astype(np.int32))
    levels, places = np.unique(numbers, return_inverse=True)
    return Ranking(levels, places.astype(np.int32))
