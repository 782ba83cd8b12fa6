"""What conditions say about each kind of value, found by asking them, so no operator is named."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from attrs import frozen

from cuelearn.data import Feature, Kind, Schema, Value
from cuelearn.models import Condition, Operator

Target = TypeVar("Target")


class Verdicts(NamedTuple):
    """Whether a condition holds for each kind of value that it can tell apart."""

    named: bool  # one of its operands, or a text with one of them
    other: bool  # any other known value; of numbers, those above the operands
    below: bool  # a number below an operand
    unseen: bool  # a value that a nominal feature does not list
    missing: bool


def verdicts(condition: Condition, feature: Feature) -> Verdicts:
    found = _verdicts(condition.operator, condition._meaning.takes, feature.kind)
    return found._replace(unseen=found.other) if feature.open else found


@cache
def _verdicts(operator: Operator, takes: str, kind: Kind) -> Verdicts:
    cells: tuple[Any, ...] = (1.0, 2.0, 0.0, 2.0) if kind == "numeric" else ("a", "b", "b", "c")
    condition = Condition("x", operator, {"value": cells[0], "set": cells[:1]}.get(takes))
    feature = Feature("x", kind, cells[:2] if kind == "nominal" else ())
    test = condition._test(Schema((feature,), Feature("class", "nominal")))
    return Verdicts(*map(test, (*cells, None)))


@frozen
class Routes(Generic[Target]):
    """Where the first condition that holds sends each value of a nominal feature."""

    named: dict[Value, Target]
    other: Target
    unseen: Target
    missing: Target


def routes(
    feature: Feature, branches: Sequence[tuple[Condition, Target]], otherwise: Target
) -> Routes[Target]:
    """Return the routes, in time that depends on the conditions and not on the feature's values."""
    named: dict[Value, Target] = {}
    other = unseen = missing = otherwise
    for condition, target in reversed(branches):
        holds = verdicts(condition, feature)
        if holds.other:
            named = {value: named.get(value, other) for value in condition.operands}
            other = target
        if holds.named:
            named.update(dict.fromkeys(condition.operands, target))
        unseen = target if holds.unseen else unseen
        missing = target if holds.missing else missing
    return Routes(named, other, unseen, missing)
