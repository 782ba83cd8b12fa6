"""The three kinds of encoded column, and the thresholds that a numeric one gives.

float32's 0.7 is 0.699999988 as a float64. So that a change of width moves no row, a threshold that
is learned from narrow floats lies outside each one's range, and a narrow float is compared with a
threshold at its own width.
"""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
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
from cuelearn.data._values import Value, Width, narrowed

UNKNOWN = -1
"""The code of a missing value. As an index it finds the last entry of a lookup table."""

_SAMPLED = 32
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
        return -_round_between(-high, -low) if is_lower else _round_between(low, high)

    def comparable(self, threshold: float) -> float:
        """Return a model's threshold as these numbers are to be compared with it."""
        return threshold if self.width is None else float(narrowed(threshold, self.width))

    def lowest(self) -> Floats:
        """Return numbers that are <= t just where this column's are <= ``comparable(t)``."""
        return self.numbers if self.width is None else _edges(self.numbers, self.width, -math.inf)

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
            return sign * _top_of(sign * float(before), self.width, is_decimal=False) + 0.0
        return sign * _top_of(sign * near, self.width, self._has_decimals) + 0.0

    @cached_property
    def _has_decimals(self) -> bool:
        return self.width is not None and _are_decimals(self.ranking.levels, self.width)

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


def _are_decimals(levels: Floats, width: Width) -> bool:
    """Say whether a column's distinct numbers were whole, or had few digits, before narrowing."""
    sample = levels[:: len(levels) // _SAMPLED + 1]
    digits = np.finfo(width).precision
    rounded = narrowed([float(f"{number:.{digits}g}") for number in sample.tolist()], width)
    is_counted = (sample == np.rint(sample)) & (np.abs(sample) <= 2 ** np.finfo(width).nmant)
    return bool(((rounded == sample) | is_counted).all())


def _top_of(number: float, width: Width, is_decimal: bool) -> float:
    """Return the highest float64 that a narrow float may have been made from, or may turn into."""
    if is_decimal:
        if (decimal := float(str(width(number)))) >= number:
            return decimal
        # 0.1 is 0.10000000149 as a float32, and the shortest decimal above both is 0.100000002.
        exact = Decimal(number)
        ceilings = (float(Context(digits, ROUND_CEILING).plus(exact)) for digits in range(1, 17))
        return next((c for c in ceilings if narrowed(c, width) == number), number)
    return float(_edges(np.array([number]), width, math.inf)[0])


def _edges(numbers: Floats, width: Width, towards: float) -> Floats:
    """Return the furthest float64, in one direction, that still rounds to each narrow float."""
    with np.errstate(over="ignore"):
        narrow = numbers.astype(width)
        middles = (numbers + np.nextafter(narrow, width(towards))) / 2
        np.copyto(middles, numbers, where=np.isinf(middles))
        # A middle rounds to the even one of its two neighbours. Adding 1 to the bits of a float
        # moves it away from zero.
        inwards = np.where(np.signbit(middles) == (towards > 0), 1, -1)
        inwards *= (middles.astype(width) != narrow) & (numbers == numbers)
    moved: Floats = (middles.view(np.int64) + inwards).view(np.float64)
    return moved


def _round_between(low: float, high: float) -> float:
    """Return a threshold with few digits that ``low`` is at most and ``high`` is above.

    It is the roundest number in the middle half of the gap. Between whole numbers it is whole.
    """
    middle, reach = (Fraction(low) + Fraction(high)) / 2, (Fraction(high) - Fraction(low)) / 4
    if low.is_integer() and high - low == 1:
        return low + 0.0  # never -0.0
    digits = -math.ceil(math.log10(max(abs(low), abs(high)))) - 1
    while abs(round(middle, digits) - middle) > reach:
        digits += 1
    cut = float(round(middle, digits))
    return cut if low <= cut < high else low
