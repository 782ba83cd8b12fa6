"""Turn the texts gathered from a file into encoded columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cuelearn._errors import DataError, Part, quoted, suggestion
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._schema import Feature
from cuelearn.data._values import Value, bin_name
from cuelearn.data.files._cells import Numbers, Texts
from cuelearn.data.formats._source import composed
from cuelearn.data.formats._spelling import (
    BOOLEANS,
    booleans_or_words,
    from_json,
    spell,
    to_number,
    to_numbers,
)
from cuelearn.data.tables._encoding import encode_text, in_order, sorted_nominal


def numeric_column(name: str, column: Numbers) -> NumericColumn:
    numbers, source = column.numbers, column.sample.source
    if marks := {to_number(mark, source.decimal) for mark in source.marks()} - {None}:
        numbers[np.isin(numbers, np.array(list(marks)))] = math.nan  # -999 also stands for -999.0
    numbers.flags.writeable = False
    return NumericColumn(Feature(name, "numeric"), numbers)


def text_column(name: str, column: Texts) -> TextColumn:
    cells: Sequence[Any] = _decoded(column, column.texts) if column.field.as_json else column.texts
    return encode_text(name, [*cells, None]).take(column.codes % (len(cells) + 1))


def nominal_column(name: str, column: Texts) -> NominalColumn:
    """Return a column with the values that its file declares, or else with those that occur."""
    field = column.field
    if field.values is None and field.most_values is None:
        return _inferred(name, column, _values_of(column, column.texts))
    _check_declared(column)
    listed = column.texts if field.values is None else field.values
    values = _values_of(column, listed)
    if len(set(values)) < len(values):  # such as {true, TRUE}
        values = list(listed)
    places = {text: place for place, text in enumerate(listed)}
    lookup = [places[text] for text in column.texts]
    if field.inferred:
        inferred = _inferred(name, column, [values[place] for place in lookup])
        return in_order(inferred, values) if field.ordered else inferred
    codes = np.array([*lookup, UNKNOWN], dtype=np.int32).take(column.codes)
    feature = Feature(name, "nominal", tuple(values), declared=True, ordered=field.ordered)
    return NominalColumn(feature, codes)


def nominal_column_like(feature: Feature, column: Texts) -> NominalColumn:
    """Return a column whose cells have the types of a model's feature. Unseen ones stay as text."""
    _check_declared(column)
    if column.field.as_json:
        return _inferred(feature.name, column, _decoded(column, column.texts))
    values = list(map(value_reader(feature, column.source.decimal), column.texts))
    return _inferred(feature.name, column, values)


def value_reader(feature: Feature, decimal: str = ".") -> Callable[[str], Value]:
    """Return the function that finds the value of a nominal feature that a text spells."""
    spelled = {composed(spell(value)): value for value in feature.values}
    spelled |= {value: value for value in feature.values if isinstance(value, str)}
    booleans = {text.lower(): value for text, value in spelled.items() if text}
    numbers = {value: value for value in feature.values if isinstance(value, int | float)}
    if any(isinstance(value, bool) for value in numbers):
        booleans |= BOOLEANS

    def value_of(text: str) -> Value:
        if text in spelled:
            return spelled[text]
        if (name := bin_name(text)) in spelled:
            return spelled[name]
        if text.lower() in BOOLEANS:
            return booleans.get(text.lower(), text.lower())
        number = to_number(text, decimal) if numbers else None
        if number is None or not math.isfinite(number):
            return text
        # A hand-written model lists only some of the numbers that it expects.
        other = (int(number) if number.is_integer() else number) if feature.open else text
        return numbers.get(number, other)

    return value_of


def _inferred(name: str, column: Texts, values: Sequence[Value]) -> NominalColumn:
    return sorted_nominal(name, [*values, None], column.codes)


def _values_of(column: Texts, texts: Sequence[str]) -> list[Value]:
    if column.field.as_json:
        return _decoded(column, texts)
    if not column.source.is_typed:  # a spreadsheet changes the case of these two words
        texts = [text.lower() if text.lower() in BOOLEANS else text for text in texts]
    return booleans_or_words(texts)


def _decoded(column: Texts, texts: Sequence[str]) -> list[Value]:
    values = []
    for text in texts:
        if (value := from_json(text)) is None:
            raise DataError(
                f"the comment above {quoted(column.field.name)} says that its values are JSON, "
                f"but {quoted(text)} is not.",
                file=column.source.path,
                column=column.field.name,
            )
        values.append(value)
    return values


def _check_declared(column: Texts) -> None:
    field = column.field
    if field.most_values is not None and len(column.texts) > field.most_values:
        text = column.texts[field.most_values]
        raise column.fault(
            text,
            f"{quoted(text)} is one value too many: {quoted(field.name)} is declared as "
            f"discrete {field.most_values}.",
        )
    declared = set(column.texts if field.values is None else field.values)
    for text in column.texts:
        if text not in declared:
            advice: list[Part] = [suggestion(text, field.values or ())]
            if text == "N/A":
                advice = ["In C5.0's files it means 'not applicable'. To read it as unknown, pass "]
                advice += [column.source.with_mark(text), "."]
            problem = f"{quoted(text)} is not a declared value of {quoted(field.name)}. "
            raise column.fault(text, problem, *advice)


def as_numeric(column: Column) -> NumericColumn | None:
    """Return a column as numbers if all its values spell them, as metadata such as ages do."""
    if not isinstance(column, NominalColumn):
        return column if isinstance(column, NumericColumn) else None
    texts = list(map(spell, column.feature.values))
    numbers = to_numbers(texts, (), "," if any("," in text for text in texts) else ".")
    if numbers is None:
        return None
    with_unknown = np.append(numbers, np.nan)  # the code -1 takes the last
    return NumericColumn(Feature(column.feature.name, "numeric"), with_unknown[column.codes])
