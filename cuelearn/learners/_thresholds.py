"""Thresholds that are easy to read."""

from __future__ import annotations

import math
from fractions import Fraction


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
