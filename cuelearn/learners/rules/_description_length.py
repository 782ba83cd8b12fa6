"""Description lengths, in bits, of rules and of the errors that they leave."""

from __future__ import annotations

from functools import lru_cache
from math import log2

_NEARLY_ONE = 1 - 1e-12


def subset_bits(n: float, k: float, share: float) -> float:
    """Return the cost of naming k of n things when each is expected with this probability."""
    if share <= 0:
        return 0.0
    share = min(share, _NEARLY_ONE)
    return -k * log2(share) - (n - k) * log2(1 - share)


def entropy_bits(n: float, k: float) -> float:
    """Return the cost of naming k of n things when that share is expected."""
    return subset_bits(n, k, k / n) if n > 0 else 0.0


def split_saving(total: float, members: float, covered: float, right: float) -> float:
    """Return the bits saved in naming a class's members by knowing which rows a rule covers."""
    inside, outside = entropy_bits(covered, right), entropy_bits(total - covered, members - right)
    return entropy_bits(total, members) - inside - outside


@lru_cache(maxsize=1024)
def rule_bits(size: int, n_possible: int) -> float:
    """Return the cost of a rule's length and conditions, halved as conditions are redundant."""
    if size == 0:
        return 0.0
    n_possible = max(n_possible, size)
    length = log2(size) + (2 * log2(log2(size)) if size > 1 else 0)
    return (length + subset_bits(n_possible, size, size / n_possible)) / 2


def error_bits(
    covered: float, uncovered: float, wrong: float, missed: float, expected: float
) -> float:
    """Return the cost of naming the false positives and the false negatives (Quinlan 1995).

    ``expected`` is the share of all errors that are expected to be false positives.
    """
    errors = wrong + missed
    if covered > uncovered:
        shares = expected * errors / covered, missed / uncovered if uncovered > 0 else 0.0
    elif uncovered > 0:
        shares = wrong / covered if covered > 0 else 0.0, (1 - expected) * errors / uncovered
    else:
        return 0.0
    return (
        log2(covered + uncovered + 1)
        + subset_bits(covered, wrong, shares[0])
        + subset_bits(uncovered, missed, shares[1])
    )
