"""The features and classes that a model's text mentions: inferred from it, or checked."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from typing import Any
from unicodedata import normalize

from attrs import evolve

from cuelearn._errors import CuelearnError, quoted, suggestion
from cuelearn.data import DEFAULT_TARGET, Feature, Schema, Value, iso_date, value_order
from cuelearn.models._condition import INEQUALITIES, Condition, is_number
from cuelearn.models._literals import Counts
from cuelearn.models._rule import Rule
from cuelearn.models.text._syntax import Outcome, Statement, Test


def infer_schema(statements: Sequence[Statement]) -> Schema:
    """Return open features of the kinds that their tests imply, but for those declared."""
    declared: dict[str, Feature] = {}
    uses: dict[str, list[Condition]] = {}
    classes: list[Value] = []
    keys: set[str] = set()
    for statement in statements:
        for condition, token in statement.tests:
            name = condition.feature
            if statement.keyword == "for":
                keys.add(name)
            if statement.keyword != "feature":
                uses.setdefault(name, []).append(condition)
            elif condition == Condition(name, "=", "text") and name not in declared:
                declared[name] = Feature(name, "text", open=True)
            elif condition.operator != "in" or name in declared:
                raise token.error("Declare a feature once, as in: feature x in {a, b}")
            else:
                is_open = statement.setting == "open"
                declared[name] = Feature(name, "nominal", condition.value, open=is_open)
        if statement.keyword == "class":
            classes += dict(statement.setting)
        if (outcome := statement.outcome) is not None:
            classes += [outcome.label, *dict(outcome.counts or ())]
    features = tuple(
        declared.get(name) or _open_feature(name, uses[name], name in keys) for name in uses
    )
    if any(line.keyword == "unseen" and line.setting == "missing" for line in statements):
        features = tuple(evolve(f, open=f.open and f.kind != "nominal") for f in features)
    return Schema(features, Feature(DEFAULT_TARGET, "nominal", _sorted(classes)), hand_written=True)


def checked_condition(test: Test, schema: Schema) -> Condition:
    """Return a condition with its values as the schema has them, or say what does not fit."""
    condition = test.condition
    try:
        feature = schema.feature(as_in(schema.positions, condition.feature))
        values = tuple(as_in(feature.codes, value) for value in condition.operands)
        return condition._with(feature.name, values)._for(feature)
    except CuelearnError as error:
        raise test.token.error(error) from None


def checked_rule(line: Statement, schema: Schema) -> Rule:
    if line.outcome is None:
        raise line.token.error("This rule needs a class after 'then'.")
    conditions = tuple(checked_condition(test, schema) for test in line.tests)
    return Rule(conditions, *checked_outcome(line.outcome, schema), points=line.outcome.points)


def checked_outcome(outcome: Outcome, schema: Schema) -> tuple[Value, Counts | None]:
    """Return a label and its counts with the schema's own classes, or say which is unknown."""
    codes = schema.target.codes
    chosen = as_in(codes, outcome.label)
    counts = tuple({as_in(codes, label): n for label, n in outcome.counts or ()}.items())
    for label in (chosen, *dict(counts)):
        if label not in codes:
            hint = suggestion(label, codes)
            raise outcome.token.error(f"There is no class {quoted(label)}. {hint}")
    in_order = sorted((codes[label], weight) for label, weight in counts)
    counts = tuple((schema.classes[code], weight) for code, weight in in_order)
    return schema.classes[codes[chosen]], None if outcome.counts is None else counts


def as_in(known: Container[Any], typed: Any) -> Any:
    """Return a name or a value with its accents composed, or not, as the schema has it."""
    if typed in known or not isinstance(typed, str):
        return typed
    spellings = normalize("NFC", typed), normalize("NFD", typed)
    return next(filter(known.__contains__, spellings), typed)


def _open_feature(name: str, conditions: list[Condition], is_key: bool) -> Feature:
    """Return the feature that the first test implies; a later one that differs is then refused."""
    first = next((c for c in conditions if c._meaning.takes != "nothing"), conditions[0])
    values = [value for condition in conditions for value in condition.operands]
    if is_key:
        return Feature(name, "nominal", _sorted(values), open=True)
    if first._meaning.kinds == ("text",):
        return Feature(name, "text", open=True)
    is_ordered = any(condition.operator in INEQUALITIES for condition in conditions)
    if is_ordered and any(iso_date(value) is not None for value in values):
        return Feature(name, "numeric", open=True, dated=True)
    if first.operator in INEQUALITIES or (is_ordered and all(map(is_number, first.operands))):
        return Feature(name, "numeric", open=True)
    if values and all(is_number(value) and float(value) == value for value in values):
        return Feature(name, "numeric", open=True)
    return Feature(name, "nominal", _sorted(values), open=True)


def _sorted(values: Iterable[Value]) -> tuple[Value, ...]:
    return tuple(sorted(dict.fromkeys(values), key=value_order))
