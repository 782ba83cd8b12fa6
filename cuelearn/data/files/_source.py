"""What every file format hands over: its columns' names and kinds, then rows of text in batches."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Literal, TextIO, TypeAlias

import numpy as np
from attrs import define, evolve, frozen

from cuelearn._arrays import Ints
from cuelearn._errors import DataError, Part
from cuelearn._files import PathLike
from cuelearn._settings import BOOLEAN, NONE, STRING, Allowed, integer, one_of
from cuelearn.data._dates import DATE_ORDERS
from cuelearn.data._inference import Notation
from cuelearn.data._schema import Kind
from cuelearn.data._spelling import WORD_MARKS, composed, spell
from cuelearn.data._values import name_list

LONGEST_LINE = 2**23
"""Characters. A longer line is refused before it is all in memory."""

MOST_COLUMNS = 100_000

LITERAL = "\x1f"
"""Ends a cell that is meant just as it stands, as quotes show of one that looks like a mark.

It is white space to ``str.strip``.
"""

LITERALS = WORD_MARKS | {" ", "nan"}
"""The values that need quotes, so as not to be read as unknown."""

GUARDED = re.compile(r"'*(?:[\t\r\n]|\s*[-+=@＋－＝＠])")
"""The start of a formula, and any apostrophes that keep a spreadsheet from running it."""

_CELLS_PER_BATCH = 2**16

Cell: TypeAlias = "str | None"
Row: TypeAlias = tuple[int, Sequence[Cell], float]
"""A row's line number, cells and weight."""

Role: TypeAlias = Literal["target", "group", "metadata", "weight", "ignored"]


@frozen
class Layout:
    """What the caller says of how a file is written. None is for the reader to find out."""

    encoding: str = "utf-8-sig"
    skip_rows: int | None = None
    decimal: str | None = None
    delimiter: str | None = None
    missing: frozenset[str] | None = None
    quoting: bool | None = None
    header: bool | None = None
    sheet: str | None = None
    date_order: str | None = None

    @property
    def has_quotes(self) -> bool:
        return self.quoting is not False

    @property
    def has_header(self) -> bool:
        return self.header is not False


_DELIMITER = Allowed(
    "one character other than a quote or a line end",
    lambda value: isinstance(value, str) and len(value) == 1 and value not in '"\r\n\0',
)
_MARKS = Allowed(
    "a list of strings or numbers",
    lambda marks: all(isinstance(mark, str | int | float) for mark in marks),
)
_OPTIONS = {
    "skip_rows": integer(at_least=0),
    "decimal": one_of(".", ","),
    "delimiter": _DELIMITER,
    "quoting": BOOLEAN,
    "header": BOOLEAN,
    "sheet": STRING,
    "date_order": one_of(*DATE_ORDERS),
}


def make_layout(missing: Any = None, **options: Any) -> Layout:
    layout = Layout(**options)
    for name, allowed in _OPTIONS.items():
        (allowed | NONE).check(getattr(layout, name), name, "read_dataset")
    if missing is None:
        return layout
    _MARKS.check(marks := name_list(missing), "missing", "read_dataset")
    return evolve(layout, missing=frozenset(composed(spell(mark).strip()) for mark in marks))


@frozen
class Field:
    """What a file says of one column. With no kind, the cells decide."""

    name: str
    kind: Kind | None = None
    values: tuple[str, ...] | None = None
    """The values that a cell may have, if the file lists them."""
    most_values: int | None = None
    """For C4.5's ``discrete n``, whose values are declared by their first appearance."""
    inferred: bool = False
    """The listed values were not declared in the data set that was written."""
    ordered: bool = False
    as_json: bool = False
    roles: frozenset[Role] = frozenset()
    is_unnamed: bool = False
    dated: bool = False
    date_format: str | None = None
    """For ``strptime``, if the dates are not written as ISO 8601 has them."""


@frozen(eq=False)
class Batch:
    """Consecutive rows: their cells by column, and the line on which each row starts."""

    columns: Sequence[Sequence[Cell]]
    lines: Ints
    weights: Sequence[float] | None = None


@define(eq=False)
class Source:
    """An open file."""

    path: PathLike
    fields: tuple[Field, ...]
    batches: Iterator[Batch]
    layout: Layout
    is_typed: bool = True
    """The format states each column's kind, and its values are exact."""
    delimiter: str | None = None
    is_from_r: bool = False
    """Every word is in quotes, so a bare NA is unknown."""
    keeps_empty_rows: bool = False
    """Rows whose cells are all empty are read too, so that predictions line up with the file."""

    @cached_property
    def notation(self) -> Notation:
        layout, has_commas = self.layout, self.delimiter in (",", None)
        decimal = "." if self.is_typed else layout.decimal  # such a file has only plain numbers
        return Notation(self.path, decimal, layout.date_order, layout.missing, has_commas)

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def marks(self) -> frozenset[str]:
        """Return the texts that stand for an unknown value in every column."""
        own = () if self.is_typed else ("", "NA") if self.is_from_r else ("",)
        return frozenset(own).union(self.layout.missing or ())

    def text(self, cell: str) -> str:
        if self.is_typed:
            return composed(cell)
        return composed(cell[:-1] if cell.endswith(LITERAL) else cell.strip().replace("\xa0", " "))


def in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def fault(path: PathLike, line: int, *parts: Part) -> DataError:
    return DataError(*parts, file=path, line=line)


class Lines(Iterator[str]):
    """The lines of a file, counted, each ending in a newline and none too long."""

    def __init__(self, file: TextIO, path: PathLike) -> None:
        self._file, self.path, self.count = file, path, 0

    def __next__(self) -> str:
        if line := self.read_block(0):
            return line
        raise StopIteration

    def read_block(self, size: int) -> str:
        """Return that many characters and the rest of the last line; nothing at the end."""
        start = self._file.read(size)
        rest = self._file.readline(LONGEST_LINE + 1)
        text = start + rest
        if len(text) - start.rfind("\n") - 1 > LONGEST_LINE:
            line = self.count + start.count("\n") + 1
            raise fault(self.path, line, f"the line is longer than {LONGEST_LINE:,} characters.")
        # encoding="utf-8" keeps a byte-order mark, and files that were joined have one each.
        text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        if text and not text.endswith("\n"):
            text += "\n"
        self.count += text.count("\n")
        return text


def check_width(width: int, path: PathLike) -> None:
    if width > MOST_COLUMNS:
        raise DataError(f"there are more than {MOST_COLUMNS:,} columns.", file=path)


def rows_per_batch(width: int) -> int:
    return max(64, _CELLS_PER_BATCH // width)


def batched(rows: Iterable[Row], width: int) -> Iterator[Batch]:
    rows = iter(rows)
    while some := list(islice(rows, rows_per_batch(width))):
        lines, cells, weights = zip(*some, strict=True)
        yield Batch(list(zip(*cells, strict=True)), np.array(lines), weights)
