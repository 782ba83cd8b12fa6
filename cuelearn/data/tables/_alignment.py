"""Read a table in a model's terms: columns matched by name, and values by value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from cuelearn._errors import DataError, listed, quoted, suggestion, warn
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._dates import as_date
from cuelearn.data._names import column_number, match_names
from cuelearn.data._schema import Feature, Schema, positional_names
from cuelearn.data._values import as_number, as_tokens, as_value, bin_name, is_missing, type_name
from cuelearn.data.tables._encoding import encode
from cuelearn.data.tables._frames import Table, as_table, check_row_labels


def align(X: Any, schema: Schema, needed: Iterable[str], owner: str = "the model") -> Dataset:
    """Return the needed features of ``X``, unlabelled, with the schema's kinds and codes."""
    features = [schema.feature(name) for name in needed]
    columns, n_rows = find_columns(X, schema, features, owner)
    for column, feature in zip(columns, features, strict=True):
        _check_types(column.feature, feature, owner)
        _check_bins(column.feature, feature, owner)
    return Dataset(tuple(map(conform, columns, features)), n_rows)


def find_columns(
    X: Any,
    schema: Schema,
    features: Sequence[Feature],
    owner: str = "the model",
    user_of: Callable[[str], str] | None = None,
) -> tuple[list[Column], int]:
    """Return the columns of ``X`` for these features, in their kinds, and the number of rows.

    Nominal columns still have their own values. ``user_of`` gives the part of a model that needs a
    column, for the message if it is absent.
    """
    if isinstance(X, Dataset):
        table = Table(X.feature_names, len(X), X.encoded.__getitem__)
    else:
        table = as_table(X)
    if table.n_rows == 0:
        return [encode(feature.name, [], feature.kind) for feature in features], 0
    needed = [feature.name for feature in features]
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
        own = ((X.encoded[places[f.name]], f) for f in features)
        return [c if c.feature.kind == f.kind else encode_as(f, c.cells()) for c, f in own], len(X)
    if isinstance(X, Mapping):
        check_row_labels((name, table.fetch(places[name])) for name in needed)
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
    name, known = feature.name, feature.codes
    if feature.kind == "text":
        return partial(as_tokens, feature=name)
    if feature.kind == "numeric":
        read = as_date if feature.dated else as_number
        return lambda cell: read(cell, name)
    return lambda cell: (
        cell if cell in known else None if is_missing(cell) else as_value(cell, name)
    )


def encode_as(feature: Feature, cells: Any) -> Column:
    """Return cells as a column of this feature's kind. A nominal one has its own values."""
    if feature.dated:
        cells = [as_date(cell, feature.name) for cell in cells]
    return encode(feature.name, cells, feature.kind)


def conform(column: Column, feature: Feature) -> Column:
    """Return a column as this feature: of its name and kind and, if nominal, in its codes."""
    if column.feature == feature:
        return column
    if column.feature.kind != feature.kind:
        column = encode_as(feature, column.cells())
    if not isinstance(column, NominalColumn):
        return evolve(column, feature=feature)
    other = len(feature.values) if feature.open else UNKNOWN
    codes = [feature.codes.get(value, other) for value in column.feature.values]
    lookup = np.array([*codes, other, UNKNOWN], dtype=np.int32)
    return NominalColumn(feature, lookup.take(column.codes))


def _check_types(given: Feature, known: Feature, owner: str) -> None:
    """Warn if no value can be known, because each has another type, as ``1`` has for ``"1"``."""
    if not given.values or not known.codes.keys().isdisjoint(given.values):
        return
    types = set(map(type_name, known.values))
    if types and types.isdisjoint(map(type_name, given.values)):
        warn(
            f"{quoted(known.name)} holds {quoted(given.values[0])}, but {owner} knows "
            f"{listed(known.values)}, of another type, so every value counts as unseen.",
            column=known.name,
        )


def _check_bins(given: Feature, known: Feature, owner: str) -> None:
    """Warn if a frame's bins meet a model that learned them, spelled otherwise, from a file."""
    may_be_bins = given.values and ", " in str(given.values[0])
    for value in known.values if may_be_bins else ():
        if (name := bin_name(str(value))) in given.codes and name not in known.codes:
            warn(
                f"{quoted(known.name)} holds the bin {quoted(name)}, which {owner} knows as "
                f"{quoted(value)}, so it counts as unseen. Turn the bins into strings.",
                column=known.name,
            )
            return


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
            warn(
                f"The columns are labelled {listed(names)}, but {owner} knows {listed(known)}, so "
                "they are matched by position."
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
