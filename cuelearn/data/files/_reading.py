"""Read a data set from a file: as it stands, or in a model's terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, islice
from os import PathLike as OsPathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from attrs import evolve

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import DataError, Option, SettingError, listed, quoted, warn
from cuelearn._files import PathLike, exists, reading, reading_bytes, suffix_of
from cuelearn._settings import Allowed
from cuelearn.data._columns import Column, NominalColumn, NumericColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._encoding import encode_nominal
from cuelearn.data._frames import with_own_groups
from cuelearn.data._inference import FEW, Strings, numbers_rows
from cuelearn.data._schema import Kind, Schema
from cuelearn.data._spelling import WORD_MARKS, find_name, match_names, spell, two_spellings
from cuelearn.data.files import _c45, _excel
from cuelearn.data.files._arff import open_arff
from cuelearn.data.files._cells import Gathered, Gatherer, encoded, gather, take_rows
from cuelearn.data.files._csv import open_csv
from cuelearn.data.files._labels import (
    check_default_target,
    check_edge_rows,
    check_header,
    label_column,
    labelled_rows,
)
from cuelearn.data.files._plan import Plan, make_plan, match_schema, no_column, positions
from cuelearn.data.files._source import LITERAL, Batch, Cell, Field, Layout, Source, make_layout

_MOST_COMPARED = FEW**2  # among more values, as among words, "Now" and "now" are both meant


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
    quoting: bool | None = None,
    header: bool | None = None,
    unlabelled: Literal["error", "skip"] = "error",
    metadata: Iterable[str] = (),
    sheet: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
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
            and labels are optional. Without labels, a row of empty cells is a row.
        encoding: The encoding of a text file.
        skip_rows: The number of lines above the header; by default it is detected.
        decimal: ``"."`` or ``","``; by default it is detected.
        delimiter: The character between cells; by default it is detected.
        missing: The marks for an unknown value, in place of ``?``, ``NA`` and the like. An empty
            cell is always one.
        quoting: False if quotation marks are ordinary characters; True if they never are.
        header: False if the first row is data, and the columns are ``x0``, ``x1`` and so on; True
            if it is the header, even though it looks like data.
        unlabelled: ``"skip"`` leaves out the rows without a label, and warns of how many.
        metadata: Columns to keep for grouping and error analysis, but not as features.
        sheet: The name of an Excel worksheet; by default the first that holds a table.
        date_order: The order of day, month and year in dates such as 01/02/2022, if they do not
            show it.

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
        date_order=date_order,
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


def read_cells(
    path: PathLike, verbatim: Iterable[str] | None = None, **layout: Any
) -> tuple[list[str], list[list[str]], list[int]]:
    """Return a table's names, its columns as text, and each row's line. Only "" is unknown.

    Marks such as ``?`` stay as they are in the ``verbatim`` columns; by default, in all.
    """
    with open_source(path, **layout) as source:
        places = range(len(source.fields))
        exact = places if verbatim is None else [find_name(name, source.names) for name in verbatim]
        marks = {at: None if at in exact else WORD_MARKS for at in places}
        gatherers = {at: Gatherer(source, at, "nominal", marks[at]) for at in places}
        columns, lines, _ = gather(source.batches, gatherers)
    strings = map(_strings, columns.values())
    cells = [np.array([*c.texts, ""], dtype=object).take(c.codes).tolist() for c in strings]
    return source.names, cells, lines.tolist()


def read_whole(source: Source, plan: Plan) -> Dataset:
    source.keeps_empty_rows = plan.schema is not None and plan.target is None
    data = read_rows(source, source.batches, plan)
    if plan.schema is not None:
        unseen = UnseenValues(plan.schema)
        unseen.add(data)
        unseen.report(source.path)
    return data


def read_rows(source: Source, batches: Iterable[Batch], plan: Plan) -> Dataset:
    columns, lines, weights = gather(batches, _gatherers(source, plan))
    if len(lines) == 0:
        raise DataError("there are no rows of data.", file=source.path)
    labels = file_rows = None
    if plan.target is not None:
        columns[plan.target], rows = labelled_rows(source, plan, _strings(columns[plan.target]))
        if plan.skips_unlabelled and rows.any() and not rows.all():
            columns = {at: take_rows(cells, rows) for at, cells in columns.items()}
            lines, file_rows = lines[rows], rows.nonzero()[0]
            weights = None if weights is None else weights[rows]
        if rows.all() or file_rows is not None:
            labels = label_column(source, plan, _strings(columns[plan.target]))
    if plan.weight is not None:
        weights = _weights(source, plan.weight, columns[plan.weight], lines)
    groups = None if plan.group is None else _groups(source, plan.group, columns[plan.group])
    metadata = [encoded(source, at, columns[at], "nominal") for at in plan.metadata]
    features, ids = _features(source, plan, columns)
    data = Dataset(features, len(lines), labels, groups, weights, (*metadata, *ids), file_rows)
    if labels is not None and not source.is_typed:
        if plan.is_target_assumed and source.layout.header is None:
            check_header(data, source.path)
        if plan.target not in plan.accepted:
            check_edge_rows(data, source, lines, plan.schema.classes if plan.schema else ())
        if plan.is_target_assumed:
            check_default_target(data, source, plan)
    return data


def _gatherers(source: Source, plan: Plan) -> dict[int, Gatherer]:
    ids = [at for at in (plan.target, plan.group, *plan.metadata) if at is not None]
    kinds: dict[int, Kind | None] = {**plan.kinds, **dict.fromkeys(ids, "nominal")}
    like = dict(plan.like)
    if plan.weight is not None:
        kinds[plan.weight] = "numeric"
    if plan.schema is not None and plan.target is not None:
        like[plan.target] = plan.schema.target
    marks = dict.fromkeys(plan.accepted, frozenset(["?"]))
    return {
        at: Gatherer(source, at, kind, marks.get(at, WORD_MARKS), like.get(at))
        for at, kind in kinds.items()
    }


def _strings(cells: Gathered) -> Strings:
    assert isinstance(cells, Strings)
    return cells


def _features(
    source: Source, plan: Plan, columns: dict[int, Gathered]
) -> tuple[tuple[Column, ...], list[Column]]:
    """Return the features, and the named columns that only number the rows."""
    features, ids = list[Column](), list[Column]()
    for at, kind in plan.kinds.items():
        field, cells = source.fields[at], columns.pop(at)
        column = encoded(source, at, cells, kind, plan.like.get(at))
        if plan.like or at in plan.accepted or kind == "text":
            features.append(column)
        elif field.is_unnamed:
            _check_unnamed(source, at, column)
        elif plan.target is None:  # a table of counts or of coders has only numbers and words
            written = getattr(column, "written", None)
            features.append(
                column if written is None else encode_nominal(field.name, list(written))
            )
        elif numbers_rows(column, source.path):
            ids.append(column)
        else:
            _warn_of_slips(column, cells, source)
            features.append(column)
    return tuple(features), ids


def _check_unnamed(source: Source, at: int, column: Column) -> None:
    """Accept a column without a name only if it is empty, or names the rows as pandas and R do."""
    name = column.feature.name
    if not column.missing.all() and not (at == 0 and numbers_rows(column, is_unnamed=True)):
        advice = Option("ignore", [name]), ", or skip a title with ", Option("skip_rows"), "."
        problem = f"{name} has no name in the header. Name it, pass "
        raise DataError(problem, *advice, file=source.path, column=name)


def _warn_of_slips(column: Column, cells: Gathered, source: Source) -> None:
    """Point out a feature that is read as it stands, but may be an id or have a slip."""
    name, values = column.feature.name, column.feature.values
    counts_up = isinstance(column, NumericColumn) and (np.diff(column.numbers) == 1).all()
    is_compared = not source.is_typed and 1 < len(values) <= _MOST_COMPARED
    if len(column) > FEW and (counts_up or len(values) == len(column)):
        problem = f"{quoted(name)} has a unique value in every row. If it is an id, pass "
        warn(problem, Option("ignore", [name]), ".", file=source.path, column=name)
    elif is_compared and (pair := two_spellings(_strings(cells).texts)):
        problem = f"{quoted(name)} has both {quoted(pair[0])} and {quoted(pair[1])}, which are"
        parts = " different values. If that is right, pass ", Option("nominal", [name]), "."
        warn(_strings(cells).fault(pair[1], problem, *parts))


def _groups(source: Source, at: int, cells: Gathered) -> NominalColumn:
    column = encoded(source, at, cells, "nominal")
    assert isinstance(column, NominalColumn)
    if (column := with_own_groups(column)).missing.any():
        raise _strings(cells).fault(None, f"the group id, {quoted(source.names[at])}, is missing.")
    return column


def _weights(source: Source, at: int, cells: Gathered, lines: Ints) -> Floats | None:
    column, name = encoded(source, at, cells, "numeric"), source.names[at]
    assert isinstance(column, NumericColumn)
    if not (is_valid := column.numbers >= 0).all():
        problem = f"{quoted(name)} holds the rows' weights, so it must be a number, 0 or more."
        raise DataError(problem, file=source.path, line=int(lines[is_valid.argmin()]), column=name)
    return None if np.all(column.numbers == 1) else column.numbers


class UnseenValues:
    """Counts, over the chunks of a file, the values that a model is known not to have seen."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._n_rows, self._n_unseen = Counter[str](), Counter[str]()
        self._examples: dict[str, str] = {}
        self._problems: dict[str, str] = {}

    def add(self, data: Dataset) -> None:
        for column in data.encoded:
            feature = self._schema.feature(name := column.feature.name)
            if not isinstance(column, NominalColumn) or feature.open:
                continue
            is_unseen = [value not in feature.codes for value in column.feature.values]
            self._n_rows[name] += int((~column.missing).sum())
            self._n_unseen[name] += int(np.array([*is_unseen, False]).take(column.codes).sum())
            for text in map(spell, islice(compress(column.feature.values, is_unseen), FEW)):
                self._examples.setdefault(name, text)
                known = map(spell, feature.values if len(feature.values) <= _MOST_COMPARED else ())
                if pair := two_spellings([text], known):
                    problem = f"{quoted(text)}, an unseen value, where the model knows "
                    self._problems.setdefault(name, f"{problem}{quoted(pair[0])}.")

    def report(self, path: PathLike) -> None:
        for name, example in self._examples.items():
            if 2 * self._n_unseen[name] > self._n_rows[name]:
                self._problems.setdefault(
                    name,
                    f"mostly unseen values ({self._n_unseen[name]:,} of {self._n_rows[name]:,}), "
                    f"such as {quoted(example)}, which count as unknown. The model knows "
                    f"{listed(self._schema.feature(name).values)}.",
                )
        for name, problem in self._problems.items():
            warn(f"{quoted(name)} has {problem}", file=path, column=name)


_UNREADABLE = (".xls", ".ods", ".numbers", ".parquet", ".bz2", ".xz", ".zip")
NOT_TEXT = (*_excel.SUFFIXES, *_UNREADABLE)

_PATH = Allowed(
    "a file's path (Dataset.from_table takes tables)",
    lambda value: isinstance(value, str | OsPathLike),
)
_FOR_TABLES = ("skip_rows", "decimal", "delimiter", "quoting", "header")


@contextmanager
def open_source(path: PathLike, **options: Any) -> Iterator[Source]:
    """Open a workbook, an ARFF file, one of C4.5's files, or else delimited text."""
    _PATH.check(path, "path", "read_dataset")
    layout, suffix = make_layout(**options), suffix_of(path)
    if suffix in (*_UNREADABLE, ".json", ".jsonl"):
        raise DataError(f"a {suffix} file cannot be read as a table. Save it as CSV.", file=path)
    if suffix in _excel.SUFFIXES:
        _refuse(layout, path, ["delimiter"], "CSV files")
        with reading_bytes(path) as book:
            yield _excel.open_excel(book, path, layout)
        return
    _refuse(layout, path, ["sheet"], "Excel files")
    if suffix == ".arff":
        _refuse(layout, path, _FOR_TABLES, "CSV files")
        with reading(path, layout.encoding) as file:
            yield open_arff(file, path, layout)
    elif suffix == ".names" or (suffix in _c45.SUFFIXES and layout.has_header):
        names, cases = files_of(path)
        if exists(path) and not exists(names):
            raise DataError(
                f"a {suffix} file is C4.5's, and needs {Path(names).name} beside it. If it is a "
                "table with a header, rename it to end in .csv; if it has none, pass ",
                Option("header", False),
                ".",
                file=path,
            )
        _refuse(layout, path, _FOR_TABLES, "CSV files")
        with reading(names, layout.encoding) as file:
            fields = _c45.read_names(file, names)
        if suffix == ".test":  # it may have values that training did not
            fields = tuple(evolve(field, most_values=None) for field in fields)
        with reading(cases, layout.encoding) as file:
            yield _c45.open_cases(file, cases, fields, layout)
    else:
        with reading(path, layout.encoding) as file:
            yield open_csv(file, path, layout)


def files_of(path: PathLike) -> list[PathLike]:
    """Return the files that reading a table opens: for C4.5's, the names and then the cases."""
    if (suffix := suffix_of(path)) not in _c45.SUFFIXES:
        return [path]
    if suffix == ".names":
        return [path, _c45.sibling(path, ".data")]
    return [_c45.sibling(path, ".names"), path]


def _refuse(layout: Layout, path: PathLike, names: Any, formats: str) -> None:
    harmless = {"skip_rows": 0, "decimal": ".", "quoting": True, "header": True}
    for name in names:
        if getattr(layout, name) not in (None, harmless.get(name)):
            given = Option(name, getattr(layout, name))
            raise SettingError(given, f" is for {formats}, not for {quoted(str(path))}.")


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
