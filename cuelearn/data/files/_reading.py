"""Read a data set from a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from attrs import evolve

from cuelearn._errors import DataError, SettingError, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Kind, Schema
from cuelearn.data.checks import _columns as validation
from cuelearn.data.checks._edge_rows import check_edge_rows
from cuelearn.data.checks._unseen_values import UnseenValues
from cuelearn.data.files._cells import NotANumberError, Numbers, Texts, gather
from cuelearn.data.files._conversion import (
    nominal_column,
    nominal_column_like,
    numeric_column,
    text_column,
)
from cuelearn.data.files._roles import Plan, make_plan
from cuelearn.data.files._spelling import spell
from cuelearn.data.formats._extensions import open_source
from cuelearn.data.formats._source import Batch, Source


def read_dataset(
    path: PathLike,
    *,
    target: str | None = None,
    group: str | None = None,
    nominal: Iterable[str] = (),
    text: Iterable[str] = (),
    ignore: Iterable[str] = (),
    schema: Schema | None = None,
    encoding: str = "utf-8-sig",
    skip_rows: int = 0,
    decimal: str = ".",
    delimiter: str | None = None,
    metadata: Iterable[str] = (),
) -> Dataset:
    """Read a CSV or TSV file with a header, an ARFF file, or C4.5's .names, .data or .test.

    ``target`` is the column of labels, by default the last. ``group`` is a column of ids that folds
    must not split. ``nominal`` and ``text`` name columns to read as those kinds, and ``ignore``
    columns to leave out. With ``schema=model.schema``, the model's features are read as its types,
    other columns are left out, and labels are optional.

    For CSV, ``skip_rows`` counts the lines above the header, ``decimal`` is ``"."`` or ``","``, and
    ``delimiter`` overrides the one detected.
    """
    if schema is not None and not isinstance(schema, Schema):
        raise SettingError(f"schema must be a model's schema, not {quoted(schema)}.")
    with open_source(
        path, encoding=encoding, skip_rows=skip_rows, decimal=decimal, delimiter=delimiter
    ) as source:
        plan = make_plan(source, schema, target, group, nominal, text, ignore, metadata)
        return read_whole(source, plan)


def read_whole(source: Source, plan: Plan) -> Dataset:
    data = read_rows(source, source.batches, plan)
    if plan.schema is not None:
        unseen = UnseenValues(plan.schema, source.path)
        unseen.add(data)
        unseen.report()
    return data


def read_rows(source: Source, batches: Iterable[Batch], plan: Plan) -> Dataset:
    ids: dict[int, Kind] = {
        at: "nominal" for at in (plan.target, plan.group, *plan.metadata) if at is not None
    }
    with _wording_stray_texts(source, plan):
        rows = gather(source, batches, {**plan.kinds, **ids})
        if len(rows.lines) == 0:
            raise DataError(f"{source.path}: there are no rows of data.")
        texts = {at: column for at in ids if isinstance(column := rows.columns[at], Texts)}
        features = [_feature(source, plan, at, rows.columns.pop(at)) for at in plan.kinds]
    labels = None if plan.target is None else _labels(texts[plan.target], plan)
    groups = None if plan.group is None else _groups(texts[plan.group])
    columns = tuple(column for column in features if column is not None)
    kept = tuple(nominal_column(texts[at].field.name, texts[at]) for at in plan.metadata)
    data = Dataset(columns, len(rows.lines), labels, groups, rows.weights, kept)
    if plan.schema is None and not source.is_typed:
        check_edge_rows(data, source.path, rows.lines)
    return data


@contextmanager
def _wording_stray_texts(source: Source, plan: Plan) -> Iterator[None]:
    try:
        yield
    except NotANumberError as found:
        raise validation.not_a_number(source, found, is_inferred=plan.schema is None) from None


def _feature(source: Source, plan: Plan, at: int, cells: Texts | Numbers) -> Column | None:
    """Return the column at a position, or None for one with neither a name nor values."""
    field, kind = source.fields[at], plan.kinds[at]
    name = plan.like[at].name if plan.like else field.name
    if field.is_unnamed and kind is None:
        if isinstance(cells, Texts) and not cells.texts:
            return None
        raise DataError(
            f"{source.path}: {name} has no name in the header. Name it, pass "
            f"ignore=[{quoted(name)}] if it numbers the rows, or skip a title with skip_rows."
        )
    column: Column
    if kind is None and isinstance(cells, Texts) and validation.is_numeric(cells):
        cells = Numbers(cells.as_numbers(), cells)
    if isinstance(cells, Numbers):
        if not source.is_typed and at not in plan.accepted:
            validation.check_for_thousands(cells.sample)
        column = numeric_column(name, cells.numbers)
    elif kind == "text":
        column = text_column(name, cells)
    elif plan.like:
        column = nominal_column_like(plan.like[at], cells)
    else:
        if kind is None:
            validation.check_values(cells)
        column = nominal_column(name, cells)
    if not plan.like and at not in plan.accepted:
        validation.check_for_ids(column, source.path)
    return column


def _labels(cells: Texts, plan: Plan) -> NominalColumn | None:
    name = cells.field.name
    if (cells.codes < 0).any():
        problem = f"the label, {quoted(name)}, is missing"
        if plan.needs_labels:
            advice = "Every row needs one; remove any row of units, totals or notes."
            raise cells.fault(None, f"{problem}. {advice}")
        if cells.texts:
            warn(str(cells.fault(None, f"{problem}, so no labels are read.")))
        return None
    is_checked = plan.target not in plan.accepted and cells.field.values is None
    if plan.schema is not None:
        if is_checked:
            validation.check_labels(cells, known=map(spell, plan.schema.classes))
        return nominal_column_like(evolve(plan.schema.target, name=name), cells)
    labels = nominal_column(name, cells)
    if is_checked:
        validation.check_labels(cells)
        validation.check_for_ids(labels, cells.source.path, is_target=True)
    return labels


def _groups(cells: Texts) -> NominalColumn:
    if (cells.codes < 0).any():
        raise cells.fault(None, f"the group id, {quoted(cells.field.name)}, is missing.")
    return nominal_column(cells.field.name, cells)
