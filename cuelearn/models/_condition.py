"""A test on one feature."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from attrs import field, frozen

from cuelearn._arrays import Bools
from cuelearn._errors import ModelError, listed, quoted, suggestion
from cuelearn.data._columns import Column, NominalColumn, NumericColumn
from cuelearn.data._schema import Feature
from cuelearn.data._values import as_number, as_tokens, is_missing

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
        if given in ("in", "not in") and not isinstance(self.value, tuple):
            raise ModelError(f"'{given}' takes a tuple of values, not {quoted(self.value)}.")

    @property
    def size(self) -> int:
        """How many conditions this counts as: one, or one for each value of a set."""
        return len(self._operands)

    @property
    def _operands(self) -> tuple[Any, ...]:
        return self.value if self.operator in ("in", "not in") else (self.value,)

    @property
    def _is_negative(self) -> bool:
        return self.operator in ("!=", "not in", "lacks")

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
        name, value, negative = self.feature, self.value, self._is_negative
        operands = frozenset(self._operands)
        if feature.kind == "text":
            return lambda cell: (
                (tokens := as_tokens(cell, name)) is not None and (value in tokens) != negative
            )
        if self.operator in INEQUALITIES:
            compare = INEQUALITIES[self.operator]
            return lambda cell: compare(as_number(cell, name), value)
        if feature.kind == "numeric":
            return lambda cell: (
                (as_number(cell, name) in operands) != negative and not is_missing(cell)
            )
        if not negative:
            return operands.__contains__
        if feature.open:
            return lambda cell: cell not in operands and not is_missing(cell)
        return (frozenset(feature.values) - operands).__contains__


def is_number(value: object) -> bool:
    """Say whether a value can be a threshold."""
    is_real = isinstance(value, int | float) and not isinstance(value, bool)
    return is_real and abs(value) <= sys.float_info.max  # type: ignore[arg-type]
