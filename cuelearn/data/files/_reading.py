"""Read a data set from a file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import DataError, Option, SettingError, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._names import is_pandas_index
from cuelearn.data._schema import Kind, Schema
from cuelearn.data.checks import _columns as validation
from cuelearn.data.checks._edge_rows import check_edge_rows
from cuelearn.data.checks._numerals import check_for_thousands, is_numeric, not_a_number
from cuelearn.data.checks._quantities import check_for_quantities
from cuelearn.data.checks._unseen_values import UnseenValues
from cuelearn.data.files._cells import NotANumberError, Numbers, Texts, gather
from cuelearn.data.files._conversion import (
    nominal_column,
    nominal_column_like,
    numeric_column,
    text_column,
)
from cuelearn.data.files._labels import label_column, warn_of_skipped, without_false_labels
from cuelearn.data.files._roles import Plan, make_plan
from cuelearn.data.formats._extensions import open_source
from cuelearn.data.formats._source import Batch, Cell, Source


def read_dataset(
    path: PathLike,
    *,
    target: str | int | None = None,
    group: str | int | None = None,
    nominal: Iterable[str] = (),
    text: Iterable[str] = (),
    ignore: Iterable[str] = (),
    schema: Schema | None = None,
    encoding: str = "utf-8-sig",
    skip_rows: int | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    missing: Iterable[str] | None = None,
    quoting: bool = True,
    header: bool = True,
    unlabelled: Literal["error", "skip"] = "error",
    metadata: Iterable[str] = (),
    sheet: str | None = None,
) -> Dataset:
    """Read a CSV, TSV, Excel or ARFF file, or C4.5's ``.names``, ``.data`` or ``.test``.

    Args:
        path: The file. Its extension gives the format, and may be followed by ``.gz``.
        target: The column of labels; by default the last.
        group: A column of ids, such as speakers, that folds never split.
        nominal: Columns to read as categories, just as they are written.
        text: Columns of running text.
        ignore: Columns to leave out.
        schema: A model's schema. Its features are read as its types, other columns are left out,
            and labels are optional.
        encoding: The encoding of a text file.
        skip_rows: The number of lines above the header; by default it is detected.
        decimal: ``"."`` or ``","``; by default it is detected.
        delimiter: The character between cells; by default it is detected.
        missing: The marks for an unknown value, in place of ``?``. An empty cell is always one.
        quoting: False if quotation marks are ordinary characters.
        header: False if the first row is data. The columns are then ``x0``, ``x1`` and so on.
        unlabelled: ``"skip"`` leaves out the rows without a label, and warns of how many.
        metadata: Columns to keep for grouping and error analysis, but not as features.
        sheet: The name of an Excel worksheet; by default the first that holds a table.

    Returns:
        The file's rows as a :class:`Dataset`.

    Example:
        >>> import cuelearn as cl
        >>> cl.read_dataset("docs/examples/cues.csv", target="usage", ignore=["pause"])
        <Dataset: 120 rows, 5 features, 2 classes>
    """
    if schema is not None and not isinstance(schema, Schema):
        raise SettingError(f"schema must be a model's schema, not {quoted(schema)}.")
    with open_source(
        path,
        encoding=encoding,
        skip_rows=skip_rows,
        decimal=decimal,
        delimiter=delimiter,
        missing=missing,
        quoting=quoting,
        header=header,
        sheet=sheet,
    ) as source:
        return read_source(
            source,
            schema,
            target=target,
            group=group,
            nominal=nominal,
            text=text,
            ignore=ignore,
            metadata=metadata,
            unlabelled=unlabelled,
        )


def read_source(source: Source, schema: Schema | None = None, **roles: Any) -> Dataset:
    """Read an open file.

    With ``has_labels=False``, the last column is a feature too. ``only`` names the features to
    read, so that nothing is said of the others.
    """
    return read_whole(source, make_plan(source, schema, **roles))


def read_cells(path: PathLike, **layout: Any) -> tuple[list[str], list[list[str]], list[int]]:
    """Return a table's names, its columns as text, and each row's line. Only "" is unknown."""
    with open_source(path, **layout) as source:
        batches, marks = list(source.batches), source.layout.missing or ()

    def text_of(cell: Cell) -> str:
        if cell is None or (source.is_from_r and cell == "NA"):
            return ""
        return "" if (text := source.text(cell)) in marks else text

    columns = [
        [text_of(cell) for batch in batches for cell in batch.columns[at]]
        for at in range(len(source.fields))
    ]
    return source.names, columns, [line for batch in batches for line in batch.lines.tolist()]


def read_whole(source: Source, plan: Plan) -> Dataset:
    data = read_rows(source, source.batches, plan)
    if plan.schema is not None:
        unseen = UnseenValues(plan.schema, source.path)
        unseen.add(data)
        unseen.report()
    return data


def read_rows(source: Source, batches: Iterable[Batch], plan: Plan) -> Dataset:
    try:
        return _read_rows(source, batches, plan)
    except NotANumberError as found:
        raise not_a_number(source, found, is_inferred=plan.schema is None) from None


def _read_rows(source: Source, batches: Iterable[Batch], plan: Plan) -> Dataset:
    ids = [at for at in (plan.target, plan.group, *plan.metadata) if at is not None]
    kinds: dict[int, Kind | None] = {**plan.kinds, **dict.fromkeys(ids, "nominal")}
    like = dict(plan.like)
    if plan.weight is not None:
        kinds[plan.weight] = "numeric"
    if plan.schema is not None and plan.target is not None:
        like[plan.target] = plan.schema.target
    rows = gather(source, batches, kinds, like)
    if len(rows.lines) == 0:
        raise DataError("there are no rows of data.", file=source.path)

    def texts(at: int) -> Texts:
        column = rows.columns[at]
        assert isinstance(column, Texts)
        return column

    file_rows = None
    if plan.target is not None:
        rows.columns[plan.target] = cells = without_false_labels(texts(plan.target), plan)
        if plan.skips_unlabelled and (cells.codes < 0).any():
            warn_of_skipped(cells, plan)
            file_rows = (cells.codes >= 0).nonzero()[0]
            rows = rows.take(cells.codes >= 0)
    features = [_feature(source, plan, at, rows.columns.pop(at)) for at in plan.kinds]
    data = Dataset(
        tuple(column for column in features if column is not None),
        len(rows.lines),
        None if plan.target is None else label_column(texts(plan.target), plan),
        None if plan.group is None else _groups(texts(plan.group)),
        rows.weights if plan.weight is None else _weights(rows.columns[plan.weight], rows.lines),
        tuple(nominal_column(source.fields[at].name, texts(at)) for at in plan.metadata),
        file_rows,
    )
    if plan.schema is None and plan.target is not None and not source.is_typed:
        check_edge_rows(data, source, rows.lines)
    return data


def _feature(source: Source, plan: Plan, at: int, cells: Texts | Numbers) -> Column | None:
    """Return the column at a position, or None for one that is left out."""
    field, kind = source.fields[at], plan.kinds[at]
    name = plan.like[at].name if plan.like else field.name
    is_checked = not plan.like and at not in plan.accepted
    if is_checked and kind != "text" and (field.is_unnamed or is_pandas_index(name)):
        _leave_out(source, at, cells)
        return None
    column: Column
    if kind is None and isinstance(cells, Texts) and is_numeric(cells):
        cells = Numbers(cells.as_numbers(), cells)
    if isinstance(cells, Numbers):
        if not source.is_typed and at not in plan.accepted:
            check_for_thousands(cells.sample)
        column = numeric_column(name, cells)
    elif kind == "text":
        column = text_column(name, cells)
    elif plan.like:
        column = nominal_column_like(plan.like[at], cells)
    else:
        validation.check_for_question_marks(cells)
        if kind is None:
            cells = validation.without_logical_na(cells)
            validation.check_for_na(cells)
            validation.check_values(cells)
        column = nominal_column(name, cells)
    has_ids = is_checked and validation.check_for_ids(column, source.path)
    if kind is None and not has_ids and not source.has_warned("kind", name):
        check_for_quantities(column.feature, source.path)
    return column


def _leave_out(source: Source, at: int, cells: Texts | Numbers) -> None:
    """Accept a column without a name only if it is empty, or names the rows as pandas and R do."""
    name, ignore = source.fields[at].name, Option("ignore", [source.fields[at].name])
    if isinstance(cells, Texts) and not cells.texts:
        return
    sample = cells if isinstance(cells, Texts) else cells.sample
    names_rows = len(sample.texts) == len(sample.codes) or all(map(str.isdecimal, sample.texts))
    if source.fields[at].is_unnamed and not (at == 0 and names_rows):
        raise DataError(
            f"{name} has no name in the header. Name it, pass ",
            ignore,
            ", or skip a title with ",
            Option("skip_rows"),
            ".",
            file=source.path,
            column=name,
        )
    what = f"{name}, which has no name" if source.fields[at].is_unnamed else quoted(name)
    problem = f"skipped {what}, as the rows' numbers or names. If that is right, pass "
    warn(problem, ignore, ".", file=source.path, column=name)


def _groups(cells: Texts) -> NominalColumn:
    if (cells.codes < 0).any():
        raise cells.fault(None, f"the group id, {quoted(cells.field.name)}, is missing.")
    return nominal_column(cells.field.name, cells)


def _weights(cells: Texts | Numbers, lines: Ints) -> Floats | None:
    assert isinstance(cells, Numbers)
    if not (is_valid := cells.numbers >= 0).all():
        name, path = cells.sample.field.name, cells.sample.source.path
        problem = f"{quoted(name)} holds C5.0's weights, so it must be a number, 0 or more."
        raise DataError(problem, file=path, line=int(lines[is_valid.argmin()]), column=name)
    return None if np.all(cells.numbers == 1) else cells.numbers
