"""Read, in a model's terms, rows to predict from or to test on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from attrs import evolve

from cuelearn._errors import DataError, Option, Part, quoted
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._names import find_name, match_names
from cuelearn.data._schema import Feature, Schema
from cuelearn.data.checks._unseen_values import UnseenValues
from cuelearn.data.files._conversion import value_reader
from cuelearn.data.files._reading import read_rows, read_whole
from cuelearn.data.files._roles import Plan, make_plan, match_schema, no_column, positions
from cuelearn.data.formats._extensions import make_layout
from cuelearn.data.formats._source import LITERAL, Cell, Source, composed
from cuelearn.data.formats._spelling import FRACTION, to_number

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
    matches, _ = match_schema(source, schema, range(len(source.fields)))
    features = {at: feature for at, feature in matches.items() if feature.name in needed}
    found = {feature.name for feature in features.values()}
    if absent := [name for name in needed if name not in found]:
        raise no_column(source, absent[0], ", which the model tests")
    plan = Plan({at: feature.kind for at, feature in features.items()}, features, schema=schema)
    places = match_names(keep, source.names, file=source.path)
    kept = [places[k] if k in places else positions(source, k, "keep")[0] for k in keep]
    unseen = UnseenValues(schema, source.path)
    for batch in source.batches:
        data = read_rows(source, [batch], plan)
        unseen.add(data)
        for start in range(0, len(data), most_rows):
            rows = slice(start, start + most_rows)
            chunk = data if len(data) <= most_rows else data.take(np.arange(len(data))[rows])
            cells = (batch.columns[at][rows] for at in kept)
            yield chunk, [[c and c.removesuffix(LITERAL) for c in column] for column in cells]
    unseen.report()


def read_test_set(
    source: Source,
    schema: Schema,
    target: str | None = None,
    ignore: Collection[str | None] = (),
    nominal: Collection[str] = (),
    group: str | None = None,
    metadata: Collection[str] = (),
    unlabelled: str = "error",
) -> Dataset:
    """Read labelled rows, keeping the columns that the model does not know as metadata.

    The labels are in the column that the model names, or the last. The other arguments may name
    columns that only the training file has.
    """
    names = source.names
    aside = {find_name(name, names) for name in (*ignore, group, *metadata)}
    known = set(schema.feature_names) if source.layout.header else set()
    spare = [names[at] for at in aside if at is not None and names[at] not in known]
    present = [name for name in nominal if find_name(name, names) is not None]
    plan = make_plan(
        source, schema, target=target, nominal=present, ignore=spare, unlabelled=unlabelled
    )
    others = [at for at in range(len(names)) if at not in aside]
    if plan.target is None:
        if not others or others[-1] in plan.kinds:
            raise no_column(source, schema.target.name, " of labels to test against")
        plan = evolve(plan, target=others[-1])
    group_at = find_name(group, names)
    used = {*plan.kinds, plan.target, plan.weight, *(find_name(name, names) for name in ignore)}
    kept = [at for at, field in enumerate(source.fields) if not field.is_unnamed and at not in used]
    if group_at is not None and group_at not in plan.kinds:
        plan = evolve(plan, group=group_at)
    data = read_whole(source, evolve(plan, metadata=tuple(kept), needs_labels=True))
    return data.grouped_by(plan.like[group_at].name) if group_at in plan.like else data


def with_types_of(schema: Schema, data: Dataset) -> Dataset:
    """Return a file's data with a model's types for its values and labels: ``1`` for ``"1"``."""
    features = {feature.name: feature for feature in schema.features}
    columns = tuple(_retyped(c, features.get(c.feature.name)) for c in data.encoded)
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


def read_record(pairs: Iterable[tuple[str, str]], schema: Schema, **options: Any) -> dict[str, Any]:
    """Return a record whose names and values are typed as a CSV file's header and cells are."""
    record: dict[str, Any] = {}
    layout, names = make_layout(**options), schema.feature_names
    decimal = layout.decimal or "."
    for typed, cell in pairs:
        name = next((names[at] for at in match_names([typed], names).values()), typed)
        if name in record:
            raise DataError(f"{quoted(name)} is given twice.")
        record[name] = text = composed(cell.strip())
        if schema.hand_written and name not in names:
            continue  # a hand-written model knows only the features that it tests
        feature = schema.feature(name)
        if text in layout.marks(feature):
            record[name] = None
        elif feature.kind == "nominal":
            record[name] = value_reader(feature, decimal)(text)
        elif feature.kind == "numeric":
            record[name] = to_number(text, decimal)
            if record[name] is None:
                problem = f"{quoted(name)} is numeric, but {quoted(text)} is not a number."
                other = Option("decimal", "," if decimal == "." else ".")
                advice: list[Part] = [" If that is a decimal mark, pass ", other, "."]
                raise DataError(problem, *advice * bool(FRACTION.fullmatch(text)))
    return record
