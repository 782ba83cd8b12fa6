"""Read a table in a model's terms: columns matched by name, and values by value."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from cuelearn._errors import DataError, listed, quoted, suggestion, warn
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Feature, Schema, positional_names
from cuelearn.data._values import type_name
from cuelearn.data.tables._encoding import encode
from cuelearn.data.tables._frames import as_table


def align(X: Any, schema: Schema, needed: Iterable[str], owner: str = "the model") -> Dataset:
    """Return the needed features of ``X``, unlabelled, with the schema's kinds and codes."""
    table = X if isinstance(X, Dataset) else as_table(X)
    features = [schema.feature(name) for name in needed]
    if isinstance(table, Dataset):
        n_rows, names = len(table), table.feature_names
    else:
        n_rows, names = table.n_rows, table.names
    if n_rows == 0:
        return Dataset(tuple(conform(encode(f.name, [], f.kind), f) for f in features), 0)

    is_named = isinstance(table, Dataset) or table.is_named
    positions = _match_columns(names, is_named, schema, features, owner)
    columns = []
    for feature, position in zip(features, positions, strict=True):
        if isinstance(table, Dataset):
            column = table._columns[position]
            if column.feature.kind != feature.kind:
                column = encode(feature.name, column.cells(), feature.kind)
        else:
            column = encode(feature.name, table.cells(position), feature.kind)
        _check_types(column.feature, feature, owner)
        columns.append(conform(column, feature))
    return Dataset(tuple(columns), n_rows)


def conform(column: Column, feature: Feature) -> Column:
    """Return a column as this feature: of its name and kind and, if nominal, in its codes."""
    if column.feature == feature:
        return column
    if column.feature.kind != feature.kind or feature.kind != "nominal":
        column = encode(feature.name, column.cells(), feature.kind)
    if not isinstance(column, NominalColumn):
        return column
    other = len(feature.values) if feature.open else UNKNOWN
    codes = [feature._codes.get(value, other) for value in column.feature.values]
    lookup = np.array([*codes, other, UNKNOWN], dtype=np.int32)
    return NominalColumn(feature, lookup.take(column.codes))


def _check_types(given: Feature, known: Feature, owner: str) -> None:
    """Warn if no value can be known, because each has another type, as ``1`` has for ``"1"``."""
    if not given.values or not known._codes.keys().isdisjoint(given.values):
        return
    types = set(map(type_name, known.values))
    if types and types.isdisjoint(map(type_name, given.values)):
        warn(
            f"{quoted(known.name)} holds {quoted(given.values[0])}, but {owner} knows "
            f"{listed(known.values)}, of another type, so every value counts as unseen."
        )


def _match_columns(
    names: tuple[str, ...], is_named: bool, schema: Schema, features: list[Feature], owner: str
) -> list[int]:
    expected = len(schema.features)
    places = {name: position for position, name in enumerate(names)}
    # Names that one side made up say nothing about the other side's.
    made_up = positional_names(len(names)) == names or (
        positional_names(expected) == schema.feature_names
    )
    by_position = not is_named or (
        made_up and bool(features) and places.keys().isdisjoint(schema.feature_names)
    )
    if by_position:
        if len(names) != expected:
            raise DataError(
                f"X has {len(names)} features, but {owner} is expecting {expected} features as "
                "input. Columns without names are matched by position."
            )
        return [schema.position(feature.name) for feature in features]
    for feature in features:
        if feature.name not in places:
            raise DataError(
                f"There is no column {quoted(feature.name)}, which {owner} tests. "
                + suggestion(feature.name, names, "The columns are")
            )
    return [places[feature.name] for feature in features]
