"""A test on one feature."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from attrs import field, frozen

from cuelearn._arrays import Bools
from cuelearn._errors import ModelError, listed, quoted, suggestion
from cuelearn.data import (
    Column,
    Feature,
    NominalColumn,
    NumericColumn,
    as_number,
    as_tokens,
    as_value,
    is_missing,
)
from cuelearn.models._typos import other_value_check, warn_of_typos
from cuelearn.models.text._literals import literal, operand

Operator: TypeAlias = Literal["=", "!=", "in", "not in", "<", "<=", ">", ">=", "has", "lacks"]

OPERATORS: tuple[Operator, ...] = get_args(Operator)
INEQUALITIES: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITES: dict[Operator, Operator] = {
    "=": "!=", "in": "not in", "<": ">=", "<=": ">", "has": "lacks",
    "!=": "=", "not in": "in", ">=": "<", ">": "<=", "lacks": "has",
}  # fmt: skip
MIRRORED: dict[str, Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPERATORS_OF = {"nominal": OPERATORS[:4], "numeric": OPERATORS[:8], "text": OPERATORS[8:]}


@frozen
class Condition:
    """``feature operator value``. An unknown value fails a condition, and also its opposite.

    ``in`` and ``not in`` take a tuple of values; ``has`` and ``lacks`` take a word of a text.
    """

    feature: str
    operator: Operator = field()
    value: Any

    @operator.validator
    def _check_operator(self, _: object, given: str) -> None:
        if given not in OPPOSITES:
            raise ModelError(
                f"There is no operator {quoted(given)}. {suggestion(given, OPERATORS)}"
            )
        if self._takes_set and not isinstance(self.value, tuple):
            raise ModelError(f"'{given}' takes a tuple of values, not {quoted(self.value)}.")

    @property
    def size(self) -> int:
        """How many conditions this counts as: one, or one for each value of a set."""
        return len(self._operands)

    def __str__(self) -> str:
        values = ", ".join(map(operand, self._operands))
        return f"{literal(self.feature)} {self.operator} " + (
            f"{{{values}}}" if self._takes_set else values
        )

    @property
    def _takes_set(self) -> bool:
        return self.operator in ("in", "not in")

    @property
    def _operands(self) -> tuple[Any, ...]:
        return self.value if self._takes_set else (self.value,)

    @property
    def _is_negative(self) -> bool:
        return self.operator in ("!=", "not in", "lacks")

    def _opposite(self) -> Condition:
        return Condition(self.feature, OPPOSITES[self.operator], self.value)

    def _check(self, feature: Feature) -> None:
        """Refuse a condition that makes no sense for this feature."""
        name = quoted(self.feature)
        if self.operator not in _OPERATORS_OF[feature.kind]:
            raise ModelError(
                f"{name} is {feature.kind}, so it cannot be tested with '{self.operator}'. "
                f"Its operators are: {listed(_OPERATORS_OF[feature.kind])}."
            )
        for value in self._operands:
            if feature.kind == "nominal" and value not in feature._codes:
                hint = suggestion(value, feature.values)
                raise ModelError(f"{name} has no value {quoted(value)}. {hint}")
            if feature.kind == "numeric" and not is_number(value):
                raise ModelError(f"{name} is numeric, but {quoted(value)} is not a finite number.")
            if feature.kind == "text" and not isinstance(value, str):
                raise ModelError(f"{name} is text, but {quoted(value)} is not a string.")

    def _for(self, feature: Feature) -> Condition:
        """Return this condition, checked, with float thresholds or the feature's own values."""
        self._check(feature)
        values = self._operands
        if feature.kind == "numeric":
            values = tuple(map(float, values))
        elif feature.kind == "nominal":
            values = tuple(feature.values[feature._codes[value]] for value in values)
        return Condition(self.feature, self.operator, values if self._takes_set else values[0])

    def _accepted(self, feature: Feature) -> Bools:
        """Return the verdict on each code of a nominal feature, then on *other* and on unknown."""
        verdicts = np.full(len(feature.values) + 2, self._is_negative)
        codes = feature._codes
        verdicts[
            [codes[value] for value in self._operands if value in codes]
        ] = not self._is_negative
        verdicts[-1] = False
        return verdicts

    def _mask(self, column: Column) -> Bools:
        """Return which rows of a column meet the condition."""
        if isinstance(column, NominalColumn):
            return self._accepted(column.feature).take(column.codes)
        if isinstance(column, NumericColumn):
            if self.operator in INEQUALITIES:
                compared: Bools = INEQUALITIES[self.operator](column.numbers, self.value)
                return compared
            found = np.isin(column.numbers, self._operands)
        else:
            found = np.zeros(len(column), dtype=bool)
            found[column.token_rows[column.codes == column.word_codes.get(self.value, -1)]] = True
        return ~(found | column.missing) if self._is_negative else found

    def _test(self, feature: Feature) -> Callable[[Any], bool]:
        """Return a quick function that says whether one cell meets the condition."""
        if feature.kind == "text":
            return self._word_test(feature)
        if feature.kind == "numeric":
            return self._number_test()
        operands, known, negative = frozenset(self._operands), feature._codes, self._is_negative
        if not feature.open:
            if negative:
                return lambda cell: cell in known and cell not in operands
            return operands.__contains__
        check_other = other_value_check(feature)

        def test(cell: Any) -> bool:
            if cell not in known:
                if is_missing(cell):
                    return False
                check_other(as_value(cell, feature.name))
            return (cell in operands) != negative

        return test

    def _number_test(self) -> Callable[[Any], bool]:
        name, value, negative = self.feature, self.value, self._is_negative
        if self.operator in INEQUALITIES:
            compare = INEQUALITIES[self.operator]
            return lambda cell: compare(as_number(cell, name), value)
        operands = frozenset(self._operands)
        return lambda cell: (as_number(cell, name) in operands) != negative and not is_missing(cell)

    def _word_test(self, feature: Feature) -> Callable[[Any], bool]:
        name, word, negative = self.feature, self.value, self._is_negative
        is_suspect = feature.open and as_tokens(word, name) != [word]  # no string yields it

        def test(cell: Any) -> bool:
            if (tokens := as_tokens(cell, name)) is None:
                return False
            if is_suspect:
                warn_of_typos(name, [word], tokens, n_rows=1)
            return (word in tokens) != negative

        return test


def conditions_text(conditions: Sequence[Condition]) -> str:
    """Return conditions joined by ``and``, with two bounds on one feature as a range."""
    parts: list[str] = []
    unpaired: dict[tuple[str, bool], tuple[int, Condition]] = {}
    for condition in conditions:
        is_lower = ">" in condition.operator
        if condition.operator in INEQUALITIES:
            if (condition.feature, not is_lower) in unpaired:
                place, other = unpaired.pop((condition.feature, not is_lower))
                lower, upper = (condition, other) if is_lower else (other, condition)
                parts[place] = f"{operand(lower.value)} {MIRRORED[lower.operator]} {upper}"
                continue
            unpaired[condition.feature, is_lower] = len(parts), condition
        parts.append(str(condition))
    return parts[0] if len(parts) == 1 else " and ".join(f"({part})" for part in parts)


def tightest(conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """Return conditions without the bounds that a tighter one makes redundant."""
    kept: dict[object, Condition] = {}
    for condition in conditions:
        if condition.operator not in INEQUALITIES:
            kept[condition] = condition
            continue
        side = condition.feature, ">" in condition.operator
        if side not in kept or not INEQUALITIES[condition.operator](
            kept[side].value, condition.value
        ):
            kept[side] = condition
    return tuple(kept.values())


def is_number(value: object) -> bool:
    """Say whether a value can be a threshold."""
    is_real = isinstance(value, int | float) and not isinstance(value, bool)
    return is_real and abs(value) <= sys.float_info.max  # type: ignore[arg-type]
