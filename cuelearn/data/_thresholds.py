"""Thresholds for float32 and float16, in which one number stands for a small range.

float32's 0.7 is 0.699999988 as a float64. So that a change of width moves no row, a threshold that
is learned from narrow floats lies outside each one's range, and a narrow float is compared with a
threshold at its own width.
"""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from cuelearn._arrays import Floats

Width: TypeAlias = "type[np.floating[Any]]"

NARROW: tuple[Width, ...] = (np.float32, np.float16)
_SAMPLED = 32


def narrowed(numbers: Any, width: Width) -> Any:
    """Return a number, or an array of them, rounded to a narrow width."""
    with np.errstate(over="ignore"):
        return np.asarray(numbers, dtype=np.float64).astype(width).astype(np.float64)[()]


class NarrowFloat(float):
    """One narrow float, which rounds a threshold to its own width before they are compared."""

    width: Width

    __hash__ = float.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | float) and self <= other and self >= other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __le__(self, other: float) -> bool:
        return float(self) <= float(narrowed(other, self.width))

    def __ge__(self, other: float) -> bool:
        return float(self) >= float(narrowed(other, self.width))

    def __lt__(self, other: float) -> bool:
        return not self >= other

    def __gt__(self, other: float) -> bool:
        return not self <= other


def are_decimals(levels: Floats, width: Width) -> bool:
    """Say whether a column's distinct numbers were whole, or had few digits, before narrowing."""
    sample = levels[:: len(levels) // _SAMPLED + 1]
    digits = np.finfo(width).precision
    rounded = narrowed([float(f"{number:.{digits}g}") for number in sample.tolist()], width)
    is_counted = (sample == np.rint(sample)) & (np.abs(sample) <= 2 ** np.finfo(width).nmant)
    return bool(((rounded == sample) | is_counted).all())


def top_of(number: float, width: Width, is_decimal: bool) -> float:
    """Return the highest float64 that a narrow float may have been made from, or may turn into."""
    if is_decimal:
        if (decimal := float(str(width(number)))) >= number:
            return decimal
        # 0.1 is 0.10000000149 as a float32, and the shortest decimal above both is 0.100000002.
        exact = Decimal(number)
        ceilings = (float(Context(digits, ROUND_CEILING).plus(exact)) for digits in range(1, 17))
        return next((c for c in ceilings if narrowed(c, width) == number), number)
    return float(edges(np.array([number]), width, math.inf)[0])


def edges(numbers: Floats, width: Width, towards: float) -> Floats:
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


def round_between(low: float, high: float) -> float:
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
    return cut if low <= cut < high else low  # no float lies between neighbouring floats
