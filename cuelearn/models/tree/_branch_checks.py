"""Find the slips that editing a tree by hand leaves, which would change predictions unseen."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from cuelearn._errors import quoted
from cuelearn.data import Value
from cuelearn.models._condition import INEQUALITIES, Condition
from cuelearn.models.text._literals import literal, operand
from cuelearn.models.tree._compiler import Branches

Slip: TypeAlias = tuple[int, str]
"""A node, and what is doubtful about the branch that leads to it."""

_SHADOWED = "This branch is never taken, as the earlier ones take all its values."


def first_slip(tests: Sequence[Branches]) -> Slip | None:
    """Return a branch that no value takes, or the last of some that leave values out."""
    return next((slip for branches in tests if branches for slip in _slips(branches)), None)


def _slips(branches: Branches) -> Iterator[Slip]:
    stated = [(condition, node) for condition, node in branches if condition is not None]
    if len(branches) == 1:
        condition, node = stated[0]
        yield node, f"This is the only branch on {quoted(condition.feature)}: all values take it."
    elif len(stated) < len(branches):
        return
    elif all(condition.operator in INEQUALITIES for condition, _ in stated):
        yield from _threshold_slips(stated)
    else:
        taken: set[Value] = set()
        for condition, node in stated:
            if condition.operator in ("=", "in"):
                if taken.issuperset(values := condition.operands):
                    yield node, _SHADOWED
                taken.update(values)


def _threshold_slips(branches: Sequence[tuple[Condition, int]]) -> Iterator[Slip]:
    lowest, highest = -math.inf, math.inf  # of the numbers that no branch has taken yet
    for condition, node in branches:
        holds, threshold = INEQUALITIES[condition.operator], condition.value
        if lowest > highest or not (holds(lowest, threshold) or holds(highest, threshold)):
            yield node, _SHADOWED
        is_upper = "<" in condition.operator
        if "=" in condition.operator:
            threshold = math.nextafter(threshold, math.inf if is_upper else -math.inf)
        if is_upper:
            lowest = max(lowest, threshold)
        else:
            highest = min(highest, threshold)
    if lowest > highest or (math.isinf(lowest) and math.isinf(highest)):
        return
    example = float(math.ceil(lowest) if math.isfinite(lowest) else math.floor(highest))
    if example > highest:
        if all(condition.value % 1 == 0 for condition, _ in branches):
            return  # x <= 1 and x >= 2 are how people split whole numbers
        example = float(f"{(lowest + highest) / 2:.15g}")
    shown = f"{literal(condition.feature)} = {operand(example)}"
    yield node, f"No branch takes {shown}, so it would count as unknown. Check both thresholds."
