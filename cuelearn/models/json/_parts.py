"""The JSON of the parts that trees and rule sets share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from cuelearn._errors import CuelearnError
from cuelearn.data import Schema, Value
from cuelearn.models._condition import MEANINGS, OPERATORS, Condition
from cuelearn.models._limits import MAX_COUNT
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.text._literals import Counts


class OneLine(dict[str, Any]):
    """An object that is written on one line, however long."""


def condition_json(condition: Condition) -> tuple[Any, ...]:
    return condition.feature, condition.operator, condition.value


def read_condition(saved: JsonReader, schema: Schema) -> Condition:
    name, operator, value = saved.items(3)
    sign = operator.choice(OPERATORS, "operator")
    is_bare = MEANINGS[sign].takes == "nothing" and value.content is None
    parts = name.string(), sign, None if is_bare else value.value()
    try:
        return Condition(*parts)._for(schema.feature(parts[0]))
    except CuelearnError as error:
        raise saved.error(str(error)) from None


def counts_json(counts: Iterable[tuple[Value, float]]) -> list[tuple[Value, float]]:
    return [(label, int(weight) if weight % 1 == 0 else weight) for label, weight in counts]


def read_counts(saved: JsonReader, schema: Schema) -> Counts:
    pairs = (pair.items(2) for pair in saved)
    counts = tuple((read_label(label, schema), n.number(0, MAX_COUNT)) for label, n in pairs)
    saved.check_distinct(label for label, _ in counts)
    return counts


def read_label(saved: JsonReader, schema: Schema) -> Value:
    codes = schema.target.codes
    return schema.classes[codes[saved.choice(codes, "class")]]


def read_smoothing(saved: JsonReader) -> float:
    return 0.0 if (smoothing := saved.get("smoothing")) is None else smoothing.number(0, MAX_COUNT)
