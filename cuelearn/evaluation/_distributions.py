"""The tails and quantiles that intervals and significance tests need."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from cuelearn._arrays import TOLERANCE, Floats

NORMAL_95 = 1.959963984540054
"""A standard normal variable is within this distance of 0 with probability 0.95."""

_MOST_TOSSES = 1e8
_MOST_SIGNS_FLIPPED = 1000
_FINEST_SCALE = 100_000
_PRECISION = 1e-15
_NEARLY_ZERO = 1e-300


def t_two_tailed(t: float, degrees: float) -> float:
    """Return the probability that Student's t is farther from 0 than ``t``."""
    return f_tail(t * t, 1, degrees)


@lru_cache(maxsize=256)
def t_95(degrees: int) -> float:
    """Return the distance from 0 within which Student's t lies with probability 0.95."""
    low, high = NORMAL_95, 13.0  # the values for infinitely many degrees, and above that for one
    while high - low > 1e-13:
        middle = (low + high) / 2
        low, high = (middle, high) if t_two_tailed(middle, degrees) > 0.05 else (low, middle)
    return high


def sign_test(wins: int, losses: int) -> float:
    """Return the probability that a fair coin gives a result at least as lopsided as this."""
    if wins == losses:
        return 1.0
    if wins + losses > _MOST_TOSSES:
        return math.erfc((abs(wins - losses) - 1) / math.sqrt(2 * (wins + losses)))
    return min(1.0, 2 * _incomplete_beta(0.5, max(wins, losses), min(wins, losses) + 1))


def sign_flip_test(differences: Floats) -> float:
    """Return the probability of a sum this far from 0, if each difference's sign is a coin toss.

    It is exact for small whole numbers; others are rounded to a fine scale. Only very many make it
    the normal tail.
    """
    differences = differences[abs(differences) > TOLERANCE]
    if len(differences) > _MOST_SIGNS_FLIPPED:
        return math.erfc(abs(differences.sum()) / math.sqrt(2 * (differences**2).sum()))
    if (reach := abs(differences).sum()) > _FINEST_SCALE or (differences % 1).any():
        differences = np.rint(differences * (_FINEST_SCALE / reach))
    sizes = abs(differences[differences != 0]).astype(np.intp)
    # chances[s] is the probability that the negative differences add up to −s.
    chances = np.zeros(int(sizes.sum() - abs(differences.sum())) // 2 + 1)
    chances[0] = 1.0
    for size in sizes.tolist():
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def wilson_interval(rates: Any, rows: Any, z: Any) -> tuple[Floats, Floats]:
    """Return the least and the greatest p for which |rate − p| ≤ z·√(p(1 − p) / rows)."""
    pull, rates = z * z / rows, np.clip(rates, 0, 1)
    centre = (rates + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rates * (1 - rates) + pull * pull / 4) / (1 + pull)
    return np.where(rates == 0, 0.0, centre - half), np.where(rates == 1, 1.0, centre + half)


def f_tail(value: float, above: float, below: float) -> float:
    """Return the probability that F, with these degrees of freedom, exceeds a value."""
    return _incomplete_beta(below / (below + above * value), below / 2, above / 2)


def chi_squared_tail(value: float, degrees: int) -> float:
    """Return the probability that χ² exceeds a value.

    With h = value / 2 that is Σ h^p·e^(−h) / Γ(p + 1) over p = degrees / 2 − 1, − 2, ... while
    p ≥ 0, plus erfc(√h) if the degrees are odd.
    """
    if value <= 0:
        return 1.0
    half = value / 2
    powers = (degrees / 2 - step for step in range(1, degrees // 2 + 1))
    terms = sum(math.exp(p * math.log(half) - half - math.lgamma(p + 1)) for p in powers)
    return min(1.0, terms + (math.erfc(math.sqrt(half)) if degrees % 2 else 0.0))


def _incomplete_beta(x: float, a: float, b: float) -> float:
    """Return the regularised incomplete beta function Iₓ(a, b)."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta)
    if x <= (a + 1) / (a + b + 2):
        return front / (a * _beta_fraction(x, a, b))
    return 1 - front / (b * _beta_fraction(1 - x, b, a))  # the side that converges quickly


def _beta_fraction(x: float, a: float, b: float) -> float:
    """Return the continued fraction 1 + d₁ / (1 + d₂ / ...) of Iₓ(a, b), by Lentz's method."""
    value, above, below = 1.0, 1.0, 0.0
    step, change = 0, math.inf
    while abs(change - 1) > _PRECISION:
        step += 1
        m = step // 2
        numerator = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = numerator * x / ((a + step - 1) * (a + step))
        above = 1 + term / above or _NEARLY_ZERO
        below = 1 / (1 + term * below or _NEARLY_ZERO)
        change = above * below
        value *= change
    return value
