"""Read, in a model's terms, rows to predict from or to test on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from cuelearn._errors import DataError, quoted
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Schema
from cuelearn.data._spelling import find_name, match_names
from cuelearn.data.files._plan import Plan, make_plan, match_schema, no_column, positions
from cuelearn.data.files._reading import UnseenValues, read_rows, read_whole
from cuelearn.data.files._source import LITERAL, Batch, Cell, Field, Source, make_layout


def read_chunks(
    source: Source,
    schema: Schema,
    needed: Collection[str],
    keep: Sequence[str] = (),
    most_rows: int = 2**16,
) -> Iterator[tuple[Dataset, list[Sequence[Cell]]]]:
    """Yield all of a file's rows, a few thousand at a time, with the schema's needed features.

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
    unseen, source.keeps_empty_rows = UnseenValues(schema), True
    for batch in source.batches:
        data = read_rows(source, [batch], plan)
        unseen.add(data)
        for start in range(0, len(data), most_rows):
            rows = slice(start, start + most_rows)
            chunk = data if len(data) <= most_rows else data.take(rows)  # type: ignore[arg-type]
            cells = (batch.columns[at][rows] for at in kept)
            yield chunk, [[c and c.removesuffix(LITERAL) for c in column] for column in cells]
    unseen.report(source.path)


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
    known = set(schema.feature_names) if source.layout.has_header else set()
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


def read_record(pairs: Iterable[tuple[str, str]], schema: Schema, **options: Any) -> dict[str, Any]:
    """Return a record whose names and values are typed as a CSV file's header and cells are."""
    record: dict[str, Any] = {}
    layout, names = make_layout(**options), schema.feature_names
    for typed, cell in pairs:
        name = next((names[at] for at in match_names([typed], names).values()), typed)
        if name in record:
            raise DataError(f"{quoted(name)} is given twice.")
        record[name] = cell
        if name in names or not schema.hand_written:  # which knows only the features that it tests
            like = schema.feature(name)
            source = Source("", (Field(name),), iter(()), layout, is_typed=False)
            plan, row = Plan({0: like.kind}, {0: like}), Batch([[cell]], np.zeros(1, dtype=int))
            record |= read_rows(source, [row], plan).records()[0]
    return record
