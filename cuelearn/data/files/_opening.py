"""Open a table in the format that its extension names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike as OsPathLike
from pathlib import Path
from typing import Any

from attrs import evolve

from cuelearn._errors import DataError, Option, SettingError, quoted
from cuelearn._files import PathLike, exists, reading, reading_bytes, suffix_of
from cuelearn._settings import Allowed
from cuelearn.data.files import _c45, _excel
from cuelearn.data.files._arff import open_arff
from cuelearn.data.files._csv import open_csv
from cuelearn.data.files._source import Layout, Source, make_layout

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
