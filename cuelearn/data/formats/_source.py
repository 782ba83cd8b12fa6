"""What every file format hands over: its columns' names and kinds, then rows of text in batches."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TextIO, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import Ints
from cuelearn._errors import DataError
from cuelearn._files import PathLike
from cuelearn.data._schema import Kind
from cuelearn.data.formats._spans import Spans

LONGEST_LINE = 2**23
"""Characters. A longer line is refused before it is all in memory."""

MOST_COLUMNS = 100_000

_CELLS_PER_BATCH = 2**16

Cell: TypeAlias = "str | None"
Row: TypeAlias = tuple[int, Sequence[Cell], float]
"""A row's line number, cells and weight."""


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
    as_json: bool = False
    is_group: bool = False
    is_ignored: bool = False
    is_unnamed: bool = False


@frozen(eq=False)
class Batch:
    """Consecutive rows: their cells by column, and the line on which each row starts."""

    columns: Sequence[Sequence[Cell] | Spans]
    lines: Ints
    weights: Sequence[float] | None = None

    def cells(self, position: int, rows: slice = slice(None)) -> Sequence[Cell]:
        column = self.columns[position]
        return column.cells(rows) if isinstance(column, Spans) else column[rows]


def composed(cell: Cell) -> Cell:
    """Return a cell with accents in their composed form, so that equal words compare equal."""
    return cell and unicodedata.normalize("NFC", cell)


@frozen(eq=False)
class Source:
    """An open file. ``clean`` gives a cell's text, or None if the cell is missing."""

    path: PathLike
    fields: tuple[Field, ...]
    batches: Iterator[Batch]
    clean: Callable[[Any], Cell] = composed
    decimal: str = "."
    is_typed: bool = True
    """The format states each column's kind, and its values are exact."""

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]


def fault(path: PathLike, line: int, problem: str) -> DataError:
    return DataError(f"{path}, line {line}: {problem}")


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
        raise DataError(f"{path}: there are more than {MOST_COLUMNS:,} columns.")


def rows_per_batch(width: int) -> int:
    return max(64, _CELLS_PER_BATCH // width)


def batched(rows: Iterable[Row], width: int) -> Iterator[Batch]:
    rows = iter(rows)
    while some := list(islice(rows, rows_per_batch(width))):
        lines, cells, weights = zip(*some, strict=True)
        yield Batch(list(zip(*cells, strict=True)), np.array(lines), weights)
