"""What several exporters need: above all, where conditions send each kind of value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar, cast

from attrs import frozen

from cuelearn._errors import ModelError, quoted
from cuelearn.data import Feature, Value
from cuelearn.models import (
    COLOURS as COLOURS,
    INEQUALITIES,
    Condition,
    ReadableModel,
    as_model,
    literal,
    view_of,
)


def exportable(given: Any) -> ReadableModel:
    """Return the model that was given or learned, if it has a view."""
    view_of(model := as_model(given))
    return cast(ReadableModel, model)


def text_of(value: Value) -> str:
    """Return a value for a language in which every value is a string."""
    return str.__str__(value) if isinstance(value, str) else literal(value)


def check_distinct(feature: Feature, language: str) -> None:
    """Refuse two values that such a language would take for one."""
    strings = {value for value in feature.values if isinstance(value, str)}
    for value in feature.values:
        if not isinstance(value, str) and literal(value) in strings:
            raise ModelError(
                f"{language} cannot tell {quoted(value)} from {quoted(literal(value))} in "
                f"{quoted(feature.name)}."
            )


def leaves_text(count: int) -> str:
    return f"{count:,} {'leaf' if count == 1 else 'leaves'}"


Target = TypeVar("Target")


class Verdicts(NamedTuple):
    """Whether a condition holds for each kind of value that it can tell apart."""

    named: bool  # one of its operands, or a text with one of them
    other: bool  # any other known value; of numbers, those above the operands
    below: bool  # a number below an operand
    unseen: bool  # a value that a nominal feature does not list
    missing: bool


def verdicts(condition: Condition, feature: Feature) -> Verdicts:
    named, missing = not condition.is_negative, condition.operator == "has no value"
    other = below = condition.is_negative
    if condition.value is None:
        named = other
    elif holds := INEQUALITIES.get(condition.operator):
        named, other, below = holds(1, 1), holds(2, 1), holds(0, 1)
    return Verdicts(named, other, below, other if feature.open else missing, missing)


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


def share_interval(share: float, rows: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share of so many rows."""
    pull = 1.96**2 / rows
    reach = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4)
    return max((share + pull / 2 - reach) / (1 + pull), 0), (share + pull / 2 + reach) / (1 + pull)
