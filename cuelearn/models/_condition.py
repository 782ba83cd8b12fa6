"""A test on one feature."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from attrs import evolve, field, frozen

from cuelearn._arrays import Bools
from cuelearn._errors import ModelError, quoted, suggestion
from cuelearn._pickling import Pickled
from cuelearn.data import (
    Column,
    Feature,
    Kind,
    NominalColumn,
    NumericColumn,
    Schema,
    as_number,
    as_tokens,
    as_value,
    is_missing,
)
from cuelearn.models._typos import other_value_check, warn_of_typos
from cuelearn.models.text._literals import literal, operand

Operator: TypeAlias = Literal[
    "=", "!=", "in", "not in", "<", "<=", ">", ">=", "has", "lacks",
    "has any of", "has none of", "has no value", "has a value",
]  # fmt: skip


class Meaning(NamedTuple):
    """What the rest of the library needs to know of an operator."""

    opposite: Operator
    kinds: tuple[Kind, ...]
    takes: Literal["value", "set", "nothing"]
    is_negative: bool  # it holds for every known value that it does not name


def _pair(
    one: Operator, other: Operator, takes: Any, *kinds: Kind, negates: bool = True
) -> dict[Operator, Meaning]:
    return {one: Meaning(other, kinds, takes, False), other: Meaning(one, kinds, takes, negates)}


MEANINGS: dict[Operator, Meaning] = {
    **_pair("=", "!=", "value", "nominal", "numeric"),
    **_pair("in", "not in", "set", "nominal", "numeric"),
    **_pair("<", ">=", "value", "numeric", negates=False),
    **_pair("<=", ">", "value", "numeric", negates=False),
    **_pair("has", "lacks", "value", "text"),
    **_pair("has any of", "has none of", "set", "text"),
    **_pair("has no value", "has a value", "nothing", "nominal", "numeric", "text"),
}
OPERATORS: tuple[Operator, ...] = get_args(Operator)
INEQUALITIES: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MIRRORED: dict[str, Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@frozen
class Condition(Pickled):
    """A test on one feature: ``feature operator value``.

    An unknown value fails every condition but ``has no value``.

    Attributes:
        feature: The name of the feature.
        operator: ``=``, ``!=``, ``in`` or ``not in``; for numbers also ``<``, ``<=``, ``>`` or
            ``>=``; for a text ``has``, ``lacks``, ``has any of`` or ``has none of``; and for every
            kind ``has no value`` or ``has a value``.
        value: What the feature is compared with: a value, a word, a tuple of them for a set, or
            None where the operator needs nothing.
    """

    feature: str
    operator: Operator = field()
    value: Any

    @operator.validator
    def _check_operator(self, _: object, given: str) -> None:
        if given not in MEANINGS:
            raise ModelError(
                f"There is no operator {quoted(given)}. {suggestion(given, OPERATORS)}"
            )
        if self.takes_set and not isinstance(self.value, tuple):
            raise ModelError(f"'{given}' takes a tuple of values, not {quoted(self.value)}.")
        if self.value is not None and not self.operands and not self.takes_set:
            raise ModelError(f"'{given}' takes no value, but has {quoted(self.value)}.")

    @property
    def size(self) -> int:
        """How many conditions this counts as: one, or one for each value of a set."""
        return len(self.value) if self.takes_set else 1

    def __str__(self) -> str:
        values = ", ".join(map(operand, self.operands))
        words = literal(self.feature), self.operator, f"{{{values}}}" if self.takes_set else values
        return " ".join(filter(None, words))

    @property
    def _meaning(self) -> Meaning:
        return MEANINGS[self.operator]

    @property
    def takes_set(self) -> bool:
        """Whether ``value`` is a tuple of several values or words."""
        return MEANINGS[self.operator].takes == "set"

    @property
    def operands(self) -> tuple[Any, ...]:
        """The values, words or threshold that it names: none, one, or those of its set."""
        takes = MEANINGS[self.operator].takes
        return (self.value,) if takes == "value" else self.value if takes == "set" else ()

    @property
    def is_negative(self) -> bool:
        """Whether it holds for every known value that it does not name."""
        return MEANINGS[self.operator].is_negative

    @property
    def _holds_for_unknown(self) -> bool:
        return self.operator == "has no value"

    def opposite(self) -> Condition:
        """Return the condition that holds for just the known values that fail this one."""
        return Condition(self.feature, self._meaning.opposite, self.value)

    def _with(self, name: str, operands: tuple[Any, ...]) -> Condition:
        """Return the same test with its name and values spelled in another way."""
        value = operands if self.takes_set else next(iter(operands), None)
        return Condition(name, self.operator, value)

    def _check(self, feature: Feature) -> None:
        """Refuse a condition that makes no sense for this feature."""
        name = quoted(self.feature)
        if feature.kind not in self._meaning.kinds:
            fitting = ", ".join(repr(o) for o in OPERATORS if feature.kind in MEANINGS[o].kinds)
            raise ModelError(
                f"{name} is {feature.kind}, so it cannot be tested with '{self.operator}'. "
                f"Its operators are: {fitting}."
            )
        for value in self.operands:
            if feature.kind == "nominal" and value not in feature.codes:
                hint = suggestion(value, feature.values)
                raise ModelError(f"{name} has no value {quoted(value)}. {hint}")
            if feature.kind == "numeric" and not is_number(value):
                raise ModelError(f"{name} is numeric, but {quoted(value)} is not a finite number.")
            if feature.kind == "text" and not isinstance(value, str):
                raise ModelError(f"{name} is text, but {quoted(value)} is not a string.")

    def _for(self, feature: Feature) -> Condition:
        """Return this condition, checked, with float thresholds or the feature's own values."""
        self._check(feature)
        values = self.operands
        if feature.kind == "numeric":
            values = tuple(map(float, values))
        elif feature.kind == "nominal":
            values = tuple(feature.values[feature.codes[value]] for value in values)
        return self._with(self.feature, values)

    def _accepted(self, feature: Feature) -> Bools:
        """Return the verdict on each code of a nominal feature, then on *other* and on unknown."""
        verdicts = np.full(len(feature.values) + 2, self.is_negative)
        codes = feature.codes
        verdicts[[codes[value] for value in self.operands if value in codes]] = not self.is_negative
        verdicts[-1] = self._holds_for_unknown
        return verdicts

    def mask(self, column: Column) -> Bools:
        """Return which rows meet the condition.

        Args:
            column: The feature's column, from :meth:`Dataset.column`.
        """
        if isinstance(column, NominalColumn):
            return self._accepted(column.feature).take(column.codes)
        if self._holds_for_unknown:
            return column.missing.copy()
        if isinstance(column, NumericColumn):
            if self.operator in INEQUALITIES:
                threshold = column.comparable(self.value)
                compared: Bools = INEQUALITIES[self.operator](column.numbers, threshold)
                return compared
            found = np.isin(column.numbers, list(map(column.comparable, self.operands)))
        else:
            found = np.zeros(len(column), dtype=bool)
            for word in self.operands:
                found[column.token_rows[column.codes == column.word_codes.get(word, -1)]] = True
        return ~(found | column.missing) if self.is_negative else found

    def _test(self, schema: Schema) -> Callable[[Any], bool]:
        """Return a quick function that says whether one cell meets the condition."""
        if self._holds_for_unknown:
            is_known = self.opposite()._test(schema)
            return lambda cell: not is_known(cell)
        feature, is_hand_written = schema.feature(self.feature), schema.hand_written
        if feature.kind == "text":
            return self._word_test(is_hand_written and feature.open)
        if feature.kind == "numeric":
            return self._number_test()
        operands, known, negative = frozenset(self.operands), feature.codes, self.is_negative
        if not negative and not (is_hand_written and feature.open):
            return operands.__contains__
        if not feature.open:
            return lambda cell: cell in known and cell not in operands
        check_other = other_value_check(feature) if is_hand_written else None

        def test(cell: Any) -> bool:
            if cell not in known:
                if is_missing(cell):
                    return False
                value = as_value(cell, feature.name)
                if check_other:
                    check_other(value)
            return (cell in operands) != negative

        return test

    def _number_test(self) -> Callable[[Any], bool]:
        name, value, negative = self.feature, self.value, self.is_negative
        if self.operator in INEQUALITIES:
            compare = INEQUALITIES[self.operator]
            return lambda cell: compare(as_number(cell, name), value)
        operands = self.operands  # not a set, as a narrow float equals several numbers
        return lambda cell: (as_number(cell, name) in operands) != negative and not is_missing(cell)

    def _word_test(self, may_be_mistyped: bool) -> Callable[[Any], bool]:
        name, words, negative = self.feature, frozenset(self.operands), self.is_negative
        # No string yields a word with a capital or a space.
        suspects = [w for w in self.operands if may_be_mistyped and as_tokens(w, name) != [w]]

        def test(cell: Any) -> bool:
            if (tokens := as_tokens(cell, name)) is None:
                return False
            if suspects:
                warn_of_typos(name, suspects, tokens, n_rows=1)
            return words.isdisjoint(tokens) == negative

        return test


def with_unseen_values(schema: Schema, conditions: Iterable[Condition]) -> Schema:
    """Return a schema in which these conditions tell an unseen value from an unknown one.

    So a new word satisfies ``word != the``. Declared values are all that a feature can have.
    """
    names = {c.feature for c in conditions if c.is_negative or c._holds_for_unknown}
    features = (
        evolve(f, open=True) if f.name in names and f.kind == "nominal" and not f.declared else f
        for f in schema.features
    )
    return evolve(schema, features=tuple(features))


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
