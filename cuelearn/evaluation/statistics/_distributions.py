"""The tails and quantiles that intervals and significance tests need."""

from __future__ import annotations

import math
from functools import lru_cache

NORMAL_95 = 1.959963984540054
"""A standard normal variable is within this distance of 0 with probability 0.95."""

_PRECISION = 1e-15
_NEARLY_ZERO = 1e-300


def t_two_tailed(t: float, degrees: float) -> float:
    """Return the probability that Student's t is farther from 0 than ``t``."""
    return _incomplete_beta(degrees / (degrees + t * t), degrees / 2, 0.5)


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
    return min(1.0, 2 * _incomplete_beta(0.5, max(wins, losses), min(wins, losses) + 1))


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
