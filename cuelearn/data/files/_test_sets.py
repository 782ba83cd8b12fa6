"""Read, in a model's terms, rows to predict from or to test on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from attrs import evolve

from cuelearn._errors import DataError, quoted
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Feature, Schema
from cuelearn.data.checks._unseen_values import UnseenValues
from cuelearn.data.files._conversion import value_reader
from cuelearn.data.files._reading import read_rows, read_whole
from cuelearn.data.files._roles import (
    Plan,
    make_plan,
    match_features,
    match_name,
    match_target,
    no_column,
    positions,
)
from cuelearn.data.files._spelling import to_number
from cuelearn.data.formats._csv import clean
from cuelearn.data.formats._source import Cell, Source

_Column = TypeVar("_Column", bound=Column)


def read_chunks(
    source: Source,
    schema: Schema,
    needed: Collection[str],
    keep: Sequence[str] = (),
    most_rows: int = 2**16,
) -> Iterator[tuple[Dataset, list[Sequence[Cell]]]]:
    """Yield a file's rows, a few thousand at a time, with the needed features of the schema.

    With each unlabelled chunk come the cells, as written, of the columns named in ``keep``.
    """
    matches = match_features(source, schema.features)
    features = {at: feature for at, feature in matches.items() if feature.name in needed}
    found = {feature.name for feature in features.values()}
    if absent := [name for name in needed if name not in found]:
        raise no_column(source, absent[0], ", which the model tests")
    plan = Plan({at: feature.kind for at, feature in features.items()}, features, schema=schema)
    kept = positions(source, [match_name(name, source.names) for name in keep], "keep")
    unseen = UnseenValues(schema, source.path)
    for batch in source.batches:
        data = read_rows(source, [batch], plan)
        unseen.add(data)
        plan = evolve(plan, accepted=frozenset(features))  # so that no warning comes again
        for start in range(0, len(data), most_rows):
            rows = slice(start, start + most_rows)
            chunk = data if len(data) <= most_rows else data.take(np.arange(len(data))[rows])
            yield chunk, [batch.cells(at, rows) for at in kept]
    unseen.report()


def read_test_set(
    source: Source,
    schema: Schema,
    target: str | None = None,
    ignore: Collection[str] = (),
    nominal: Collection[str] = (),
) -> Dataset:
    """Read labelled rows. The labels are in the column that the model names, or the last."""
    if target is None and match_target(source, schema) is None:
        others = [at for at, name in enumerate(source.names) if name not in ignore]
        if not others or others[-1] in match_features(source, schema.features):
            raise no_column(source, schema.target.name, " of labels to test against")
        target = source.names[others[-1]]
    present = [name for name in nominal if name in source.names]
    plan = make_plan(source, schema, target, nominal=present)
    return read_whole(source, evolve(plan, needs_labels=True))


def with_types_of(schema: Schema, data: Dataset) -> Dataset:
    """Return a file's data with a model's types for its values and labels: ``1`` for ``"1"``."""
    features = {feature.name: feature for feature in schema.features}
    columns = tuple(_retyped(c, features.get(c.feature.name)) for c in data._columns)
    target = data._target and _retyped(data._target, schema.target)
    return evolve(data, columns=columns, target=target)


def _retyped(column: _Column, like: Feature | None) -> _Column:
    if like is None or not isinstance(column, NominalColumn):
        return column
    if like.kind == "numeric":  # as a hand-written x = 1 is, though the file may list categories
        like = Feature(like.name, "nominal", (0,), open=True)
    read = value_reader(like)
    values = tuple(read(v) if isinstance(v, str) else v for v in column.feature.values)
    if len(set(values)) < len(values):
        return column
    return evolve(column, feature=evolve(column.feature, values=values))


def read_record(
    pairs: Iterable[tuple[str, str]], schema: Schema, decimal: str = "."
) -> dict[str, Any]:
    """Return a record whose names and values are typed as a CSV file's header and cells are."""
    record: dict[str, Any] = {}
    for typed, cell in pairs:
        name = match_name(typed, schema.feature_names)
        if name in record:
            raise DataError(f"{quoted(name)} is given twice.")
        record[name] = text = clean(cell)
        if schema.target.open and name not in schema.feature_names:
            continue  # a hand-written model knows only the features that it tests
        feature = schema.feature(name)
        if text is not None and feature.kind == "nominal":
            record[name] = value_reader(feature, decimal)(text)
        elif text is not None and feature.kind == "numeric":
            record[name] = to_number(text, decimal)
            if record[name] is None:
                raise DataError(f"{quoted(name)} is numeric, but {quoted(text)} is not a number.")
    return record
