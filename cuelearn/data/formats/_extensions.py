"""Open a table in the format that its extension names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike as OsPathLike
from pathlib import Path

from attrs import evolve

from cuelearn._errors import DataError, SettingError, quoted
from cuelearn._files import PathLike, reading
from cuelearn._settings import NONE, Allowed, integer, one_of
from cuelearn.data.formats import _c45
from cuelearn.data.formats._arff import open_arff
from cuelearn.data.formats._csv import open_csv
from cuelearn.data.formats._source import Source

NOT_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".parquet", ".gz", ".bz2", ".xz", ".zip")

_PATH = Allowed(
    "a file's path (Dataset.from_table takes tables)",
    lambda value: isinstance(value, str | OsPathLike),
)
_DELIMITER = Allowed(
    "one character other than a quote or a line end",
    lambda value: isinstance(value, str) and len(value) == 1 and value not in '"\r\n\0',
)


@contextmanager
def open_source(
    path: PathLike,
    *,
    encoding: str = "utf-8-sig",
    skip_rows: int = 0,
    decimal: str = ".",
    delimiter: str | None = None,
) -> Iterator[Source]:
    """Open an ARFF file, one of C4.5's files, or else delimited text."""
    _PATH.check(path, "path", "read_dataset")
    integer(at_least=0).check(skip_rows, "skip_rows", "read_dataset")
    one_of(".", ",").check(decimal, "decimal", "read_dataset")
    (_DELIMITER | NONE).check(delimiter, "delimiter", "read_dataset")
    suffix = Path(path).suffix.lower()
    if suffix in (*NOT_TEXT, ".json", ".jsonl"):
        raise DataError(f"{path}: a {suffix} file cannot be read as a table. Save it as CSV.")
    if suffix != ".arff" and suffix not in _c45.SUFFIXES:
        with reading(path, encoding) as file:
            yield open_csv(file, path, skip_rows, delimiter, decimal)
    elif (skip_rows, decimal, delimiter) != (0, ".", None):
        raise SettingError(
            f"skip_rows, decimal and delimiter are for CSV files, not for {quoted(str(path))}."
        )
    elif suffix == ".arff":
        with reading(path, encoding) as file:
            yield open_arff(file, path)
    else:
        names = path if suffix == ".names" else _c45.sibling(path, ".names")
        cases = _c45.sibling(path, ".data") if suffix == ".names" else path
        if Path(path).exists() and not Path(names).exists():
            raise DataError(
                f"{path}: a {suffix} file is C4.5's, and needs {Path(names).name} beside it. "
                "If it is a table with a header, rename it to end in .csv."
            )
        with reading(names, encoding) as file:
            fields = _c45.read_names(file, names)
        if suffix == ".test":  # it may have values that training did not
            fields = tuple(evolve(field, most_values=None) for field in fields)
        with reading(cases, encoding) as file:
            yield _c45.open_cases(file, cases, fields)
