"""Read a table in a model's terms: columns matched by name, and values by value."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from cuelearn._errors import DataError, listed, quoted, suggestion, warn
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn, NumericColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._dates import as_date, iso_date
from cuelearn.data._encoding import Cells, encode
from cuelearn.data._frames import Table, as_table, check_pairing
from cuelearn.data._inference import is_unique, read_dates, read_numbers, strings_of
from cuelearn.data._schema import Feature, Schema, positional_names
from cuelearn.data._spelling import column_number, match_names, to_number
from cuelearn.data._values import Value, as_number, as_tokens, as_value, is_missing, type_name


def align(X: Any, schema: Schema, needed: Iterable[str], owner: str = "the model") -> Dataset:
    """Return the needed features of ``X``, unlabelled, with the schema's kinds and codes."""
    features = [schema.feature(name) for name in needed]
    columns, n_rows = find_columns(X, schema, features, owner)
    for column, feature in zip(columns, features, strict=True):
        _check_types(column.feature, feature, owner)
    return Dataset(tuple(map(conform, columns, features)), n_rows)


def find_columns(
    X: Any,
    schema: Schema,
    features: Sequence[Feature],
    owner: str = "the model",
    user_of: Callable[[str], str] | None = None,
) -> tuple[list[Column], int]:
    """Return the columns of ``X`` for these features, in their kinds, and the number of rows.

    Nominal columns list the values that they have, spelled as the feature spells them. ``user_of``
    gives the part of a model that needs a column, for the message if it is absent.
    """
    needed = [feature.name for feature in features]
    if isinstance(X, Dataset):
        # A column may only number these rows, though it did not those that the model saw.
        kept = {c.feature.name: c for c in X._metadata if c.feature.name not in X.schema.positions}
        own = [*X.encoded, *(kept[n] for n in needed if n in kept and is_unique(kept[n]))]
        table = Table(tuple(column.feature.name for column in own), len(X), own.__getitem__)
    else:
        table = as_table(X)
    if table.n_rows == 0:
        return [encode_as(feature, []) for feature in features], 0
    places = _match_columns(table, schema, needed, owner)
    for name in needed:
        if name not in places:
            raise DataError(
                f"There is no column {quoted(name)}, which {owner} tests"
                + (f" in: {user_of(name)}. " if user_of else ". ")
                + suggestion(name, table.names, "The columns are"),
                column=name,
            )
    if isinstance(X, Dataset):
        return [_recast(own[places[f.name]], f) for f in features], len(X)
    if isinstance(X, Mapping):
        check_pairing({name: table.fetch(places[name]) for name in needed})
    return [encode_as(f, table.cells(places[f.name])) for f in features], table.n_rows


def match_record(record: Any, schema: Schema) -> dict[str, Any]:
    """Return a record under the schema's names, found as the columns of a table are."""
    keys = list(record.keys())
    names, wanted = list(map(str, keys)), schema.feature_names
    places = _by_number(names, wanted) | match_names(wanted, names, [schema.target.name])
    renamed = dict(zip(places.values(), places, strict=True))
    return {renamed.get(at, name): record[keys[at]] for at, name in enumerate(names)}


def cell_reader(feature: Feature) -> Callable[[Any], Any]:
    """Return what reads one cell of a record as a table's cell would be read for this feature.

    It gives a number or NaN, a list of tokens or None, or a nominal value or None. A value that
    the feature lists comes in the feature's own spelling.
    """
    name, codes, values = feature.name, feature.codes, feature.values

    def read_number(cell: Any) -> float:
        if type(cell) is float or type(cell) is int:
            return as_number(cell, name)
        if not isinstance(cell, str):
            return as_date(cell, name)
        number = iso_date(cell) if feature.dated else to_number(cell)
        is_plain = number is not None and math.isfinite(number)
        return float(number or 0) if is_plain else _read_strings(feature, [cell]).numbers.item()

    def read_value(cell: Any) -> Value | None:
        try:
            code = codes.get(cell)
        except TypeError:  # as_value names what cannot be hashed
            code = None
        if code is not None:
            return values[code]
        return None if is_missing(cell) else feature._matcher(as_value(cell, name))

    if feature.kind == "text":
        return partial(as_tokens, feature=name)
    return read_number if feature.kind == "numeric" else read_value


def encode_as(feature: Feature, cells: Cells) -> Column:
    """Return cells as a column of this feature's kind. A nominal one lists the values it has."""
    if feature.kind != "numeric":
        return _recast(encode(feature.name, cells, feature.kind), feature)
    is_array = isinstance(cells, np.ndarray) and cells.dtype.kind != "U"
    if is_array or not any(issubclass(kind, str) for kind in set(map(type, cells))):
        return _recast(encode(feature.name, cells, "numeric"), feature)
    return _read_strings(feature, cells)


def _read_strings(feature: Feature, cells: Cells) -> NumericColumn:
    return (read_dates if feature.dated else read_numbers)(strings_of(feature.name, cells))


def _recast(column: Column, feature: Feature) -> Column:
    """Return a column in a feature's kind, with the feature's spelling of its values."""
    if column.feature.kind != feature.kind:
        written = None if isinstance(column, NominalColumn) else column.written
        return encode_as(feature, column.cells() if written is None else written.tolist())
    if isinstance(column, NominalColumn):
        return _respelled(column, feature)
    is_same = column.feature.dated == feature.dated
    return (
        column if is_same else evolve(column, feature=evolve(column.feature, dated=feature.dated))
    )


def _respelled(column: NominalColumn, feature: Feature) -> NominalColumn:
    own, known = column.feature.values, feature.codes
    values = tuple(value if value in known else feature._matcher(value) for value in own)
    if values == own:
        return column
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    lookup = np.array([*map(places.get, values), len(places), UNKNOWN], dtype=np.int32)
    return NominalColumn(evolve(column.feature, values=tuple(places)), lookup.take(column.codes))


def with_types_of(schema: Schema, data: Dataset) -> Dataset:
    """Return a data set whose labels are spelled as a model's classes: ``1`` for ``"1"``."""
    labels = None if data._target is None else _respelled(data._target, schema.target)
    return evolve(data, target=labels)


def conform(column: Column, feature: Feature) -> Column:
    """Return a column as this feature: of its name and kind and, if nominal, in its codes."""
    if column.feature == feature:
        return column
    if not isinstance(column := _recast(column, feature), NominalColumn):
        return evolve(column, feature=feature)
    other = len(feature.values) if feature.open else UNKNOWN
    codes = [feature.codes.get(value, other) for value in column.feature.values]
    lookup = np.array([*codes, other, UNKNOWN], dtype=np.int32)
    return NominalColumn(feature, lookup.take(column.codes))


def _check_types(given: Feature, known: Feature, owner: str) -> None:
    """Warn if no value can be known, as numbers cannot be where the model knows words."""
    if not given.values or not known.codes.keys().isdisjoint(given.values):
        return
    types = set(map(type_name, known.values))
    if types and types.isdisjoint(map(type_name, given.values)):
        warn(
            f"{quoted(known.name)} holds {quoted(given.values[0])}, but {owner} knows "
            f"{listed(known.values)}, of another type, so every value counts as unseen.",
            column=known.name,
        )


def _match_columns(table: Table, schema: Schema, needed: list[str], owner: str) -> dict[str, int]:
    names, known = table.names, schema.feature_names
    is_strange = bool(needed) and set(names).isdisjoint(known)
    is_made_up = positional_names(len(known)) == known
    # Names that one side made up say nothing about the other side's.
    by_position = not table.is_named or (
        is_strange and (is_made_up or positional_names(len(names)) == names)
    )
    numbered = _by_number(names, known) if table.is_labelled and (by_position or is_strange) else {}
    if schema.hand_written or not by_position:  # a hand-written model knows no positions
        return numbered | match_names(needed, names, {*known, schema.target.name})
    if len(names) == len(known):
        if len(numbered) == len(known):
            return numbered
        if any(schema.position(name) != place for name, place in numbered.items()):
            raise DataError(
                f"The columns are labelled {listed(names)}, but {owner} knows {listed(known)}. "
                "Rename them or, to match them by position, pass an array."
            )
        return schema.positions
    # An array's numbers may be those of other columns, unless the labels came from this table.
    has_labels = bool(_by_number(names, [schema.target.name]))
    if numbered and numbered.keys() >= set(needed) and (has_labels or not is_made_up):
        return numbered
    raise DataError(
        f"X has {len(names)} features, but {owner} is expecting {len(known)} features as "
        "input. Columns without names are matched by position."
    )


def _by_number(names: Sequence[str], wanted: Iterable[str]) -> dict[str, int]:
    """Return the places of the wanted columns that are labelled by a number, as pandas' can be."""
    places = {column_number(name): place for place, name in enumerate(names)}
    numbers = {name: column_number(name) for name in wanted}
    return {name: places[number] for name, number in numbers.items() if number and number in places}
