"""A test on one feature, and what can be done with several."""

from __future__ import annotations

import math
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
    Date,
    Feature,
    Kind,
    NominalColumn,
    NumericColumn,
    Schema,
    as_tokens,
    cell_reader,
    iso_date,
)
from cuelearn.models._literals import literal, operand
from cuelearn.models._typos import other_value_check, warn_of_typos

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
_FIRST_DATE, _LAST_DATE = -62135596800000, 253402300800000  # the years 1 and 10000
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
            if feature.dated and not (is_number(value) or iso_date(value) is not None):
                raise ModelError(f"{name} holds dates such as 2022-01-31, not {quoted(value)}.")
            if feature.kind == "numeric" and not feature.dated and not is_number(value):
                raise ModelError(f"{name} is numeric, but {quoted(value)} is not a finite number.")
            if feature.kind == "text" and not isinstance(value, str):
                raise ModelError(f"{name} is text, but {quoted(value)} is not a string.")

    def _for(self, feature: Feature) -> Condition:
        """Return this condition, checked, with float thresholds or the feature's own values."""
        self._check(feature)
        values = self.operands
        if feature.dated:
            values = tuple(map(_as_date, values))
        elif feature.kind == "numeric":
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
            found, is_named = np.zeros(len(column), bool), np.zeros(len(column.words) + 1, bool)
            is_named[[column.word_codes.get(word, -1) for word in self.operands]] = True
            found[column.token_rows[is_named.take(column.codes)]] = True
        return ~(found | column.missing) if self.is_negative else found

    def _test(self, schema: Schema) -> Callable[[Any], bool]:
        """Return a quick function that says whether one cell meets the condition."""
        if self._holds_for_unknown:
            is_known = self.opposite()._test(schema)
            return lambda cell: not is_known(cell)
        feature = schema.feature(self.feature)
        read, is_unchecked = cell_reader(feature), schema.hand_written and feature.open
        if feature.kind == "text":
            return self._word_test(is_unchecked)
        if feature.kind == "numeric":
            return self._number_test(read)
        operands, known, negative = frozenset(self.operands), feature.codes, self.is_negative
        check_other = other_value_check(feature) if is_unchecked else None

        def test(cell: Any) -> bool:
            if cell not in known and (cell := read(cell)) not in known:
                if cell is None or not feature.open:
                    return False
                if check_other:
                    check_other(cell)
            return (cell in operands) != negative

        return test

    def _number_test(self, read: Callable[[Any], float]) -> Callable[[Any], bool]:
        value, negative = self.value, self.is_negative
        if self.operator in INEQUALITIES:
            compare = INEQUALITIES[self.operator]
            return lambda cell: compare(read(cell), value)
        operands = self.operands  # not a set, as a narrow float equals several numbers
        return lambda cell: ((x := read(cell)) in operands) != negative and not math.isnan(x)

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


def simplified(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """Return conditions that all hold as the fewest that say the same, in their first order."""
    kept: dict[object, list[Condition]] = {}
    for condition in conditions:
        if condition.operator in INEQUALITIES:
            key: object = condition.feature, ">" in condition.operator
        elif condition._meaning.takes == "nothing" or condition.operator in ("has", "has any of"):
            key = condition
        else:
            key = condition.feature, condition._meaning.kinds
        kept.setdefault(key, []).append(condition)
    joined = [condition for group in kept.values() for condition in _joined(group)]
    known = {c.feature for c in joined if c._meaning.takes != "nothing"}
    return tuple(c for c in joined if c.operator != "has a value" or c.feature not in known)


def _joined(group: list[Condition]) -> list[Condition]:
    """Join bounds on one side, or the conditions that name or rule out a feature's values."""
    first, *others = group = list(dict.fromkeys(group))
    if not others:
        return group
    if first.operator in INEQUALITIES:
        for other in others:
            if not INEQUALITIES[other.operator](first.value, other.value):
                first = other
        return [first]
    barred = dict.fromkeys(value for c in group if c.is_negative for value in c.operands)
    if not (naming := [c for c in group if not c.is_negative]):
        is_text = first._meaning.kinds == ("text",)
        return [among(first.feature, list(barred), is_text=is_text).opposite()]
    possible = (
        set(naming[0].operands).intersection(*(c.operands for c in naming)).difference(barred)
    )
    values = [value for value in naming[0].operands if value in possible]
    return [among(first.feature, values)] if values else group


def among(name: str, values: Sequence[Any], *, is_text: bool = False) -> Condition:
    """Return the condition that a feature has one of these values, or a text one of these words."""
    if len(values) == 1:
        return Condition(name, "has" if is_text else "=", values[0])
    return Condition(name, "has any of" if is_text else "in", tuple(values))


Branches: TypeAlias = Sequence[tuple["Condition | None", int]]
"""Conditions on one feature, each with the child that it leads to. The first that holds is taken.

The second of two may be None, for ``else``: it takes all that the first does not.
"""


def compile_step(schema: Schema, branches: Branches) -> Callable[[Any], int | None]:
    """Return a quick function from a record's cell to the child that it leads to, or to None."""
    feature, unknown = schema.feature(tested(branches).feature), unknown_target(branches, None)
    read = cell_reader(feature)
    if (split := as_threshold(branches)) is not None:
        cut, low, high = split

        def pass_threshold(cell: Any) -> int | None:
            number = read(cell)
            return low if number <= cut else high if number > cut else unknown

        return pass_threshold
    stated = [(condition, child) for condition, child in branches if condition is not None]
    is_checked = schema.hand_written or feature.kind != "nominal"
    if not is_checked and not any(c.is_negative or c._holds_for_unknown for c, _ in stated):
        table = {value: child for c, child in reversed(stated) for value in c.operands}
        known = feature.codes
        return lambda cell: table.get(cell if cell in known else read(cell), unknown)
    tests = [(condition._test(schema), child) for condition, child in stated]
    otherwise = branches[-1][1] if branches[-1][0] is None else None
    return lambda cell: next((child for test, child in tests if test(cell)), otherwise)


def is_number(value: object) -> bool:
    """Say whether a value can be a threshold."""
    is_real = isinstance(value, int | float) and not isinstance(value, bool)
    return is_real and abs(value) <= sys.float_info.max  # type: ignore[arg-type]


def tested(branches: Branches) -> Condition:
    """Return the first condition of a test."""
    condition = branches[0][0]
    assert condition is not None
    return condition


def unknown_target(branches: Branches, nowhere: Any) -> Any:
    """Return the child that takes an unknown value, if there is one."""
    takers = (child for c, child in branches if c is None or c._holds_for_unknown)
    return next(takers, nowhere)


def as_threshold(branches: Branches) -> tuple[float, int, int] | None:
    """Return (t, child for x <= t, child for x > t) if the branches are such a pair."""
    first = tested(branches)
    if len(branches) != 2 or first.operator not in INEQUALITIES:
        return None
    if branches[1][0] not in (None, first.opposite()):
        return None
    (_, low), (_, high) = branches
    if ">" in first.operator:
        first, low, high = first.opposite(), high, low
    return (first.value, low, high) if first.operator == "<=" else None


def _as_date(value: Any) -> float:
    date = iso_date(value) if isinstance(value, str) else Date(value)
    return date if date is not None and _FIRST_DATE <= date < _LAST_DATE else float(value)
