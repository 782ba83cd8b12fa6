"""Word the tests that the search finds as conditions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cuelearn._arrays import Floats, Ints, run_starts
from cuelearn.data import Feature, NumericColumn, Value
from cuelearn.models import Condition, Operator

SIDES: dict[str, tuple[Operator, Operator]] = {
    "nominal": ("=", "!="),
    "numeric": ("<=", ">="),
    "text": ("has", "lacks"),
}
"""The operators for and against one value of each kind of feature."""
SET_OPERATORS: dict[Operator, Operator] = {
    "=": "in",
    "!=": "not in",
    "has": "has any of",
    "lacks": "has none of",
}
SINGLE_OPERATORS = {several: one for one, several in SET_OPERATORS.items()}


def listing(feature: Feature, values: Sequence[Value], is_negative: bool) -> Condition:
    """Return the test for, or against, some values or words."""
    operator = SIDES[feature.kind][is_negative]
    if len(values) == 1:
        return Condition(feature.name, operator, values[0])
    return Condition(feature.name, SET_OPERATORS[operator], tuple(values))


def parts(condition: Condition) -> list[Condition]:
    """Return a test on a set as one test for each value."""
    if not condition.takes_set:
        return [condition]
    operator = SINGLE_OPERATORS[condition.operator]
    return [Condition(condition.feature, operator, value) for value in condition.value]


def bound(column: NumericColumn, is_lower: bool, below: int, above: int | None) -> Condition:
    """Return the test that parts two of a column's levels; with no upper one, all known numbers.

    The bound is the training value nearest to the middle of the gap between the two.
    """
    levels = column.ranking.levels
    if above is None:
        return bound_at(column, False, levels.item(-1))
    middle = levels.item(below) / 2 + levels.item(above) / 2
    if is_lower:
        nearest = max(int(levels.searchsorted(middle)), below + 1)
    else:
        nearest = max(min(int(levels.searchsorted(middle, "right")), above) - 1, below)
    return bound_at(column, is_lower, levels.item(nearest))


def bound_at(column: NumericColumn, is_lower: bool, cut: float) -> Condition:
    threshold = column.lower_bound(cut) if is_lower else column.upper_bound(cut)
    return Condition(column.feature.name, SIDES["numeric"][is_lower], threshold)


def running_sums(column: NumericColumn, rows: Ints, amounts: Floats) -> tuple[Ints, Floats]:
    """Return the k levels that the rows have, ascending, and (..., k) amounts up to each."""
    codes = column.ranking.codes.take(rows)
    # Sorting packed integers is several times faster than argsort.
    order = np.sort(codes.astype(np.int64) << 32 | np.arange(len(rows))) & 0xFFFFFFFF
    order = order[np.count_nonzero(codes < 0) :]
    codes = codes.take(order)
    ends = np.append(run_starts(codes)[1:], len(codes))[: len(codes)] - 1
    return codes.take(ends), amounts.take(order, axis=-1).cumsum(axis=-1).take(ends, axis=-1)
