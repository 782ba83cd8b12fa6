"""What pruning minimises: the leaves' pessimistic errors, plus a charge for each test."""

from __future__ import annotations

import math

from cuelearn._arrays import Bools, Floats
from cuelearn.learners.tree._pessimistic_error import Pessimism

_PESSIMISM = Pessimism(confidence=0.25)
_ROWS_AT_UNIT_CHARGE = 40_000


def leaf_errors(counts: Floats) -> Floats:
    """Return the training errors of leaves with these (..., classes) weights."""
    errors: Floats = counts.sum(axis=-1) - counts.max(axis=-1)
    return errors


def leaf_loss(counts: Floats) -> Floats:
    """Return C4.5's pessimistic errors for leaves with these (..., classes) weights."""
    return _PESSIMISM.charge(counts.sum(axis=-1), leaf_errors(counts))


def charge_per_test(rows: float) -> float:
    """Return one error, or more in a large table, where chance differences are larger."""
    return max(1, math.sqrt(rows / _ROWS_AT_UNIT_CHARGE))


def may_pay(counts: Floats, min_cases: float, charge: float) -> Bools:
    """Say of each node whether the best imaginable test would survive pruning.

    That test makes no error, and gives one branch the fewest rows allowed.
    """
    rest = counts.sum(axis=-1) - min_cases
    least = _PESSIMISM.charge(min_cases, 0) + _PESSIMISM.charge(rest.clip(min_cases), 0) + charge
    pays: Bools = (rest >= min_cases) & (least < leaf_loss(counts))
    return pays
