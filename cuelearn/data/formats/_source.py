"""What every file format hands over: its columns' names and kinds, then rows of text in batches."""

from __future__ import annotations

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, TextIO, TypeAlias

import numpy as np
from attrs import define, field, frozen

from cuelearn._arrays import Ints
from cuelearn._errors import DataError, Option, Part, warn
from cuelearn._files import PathLike
from cuelearn.data._schema import Feature, Kind

LONGEST_LINE = 2**23
"""Characters. A longer line is refused before it is all in memory."""

MOST_COLUMNS = 100_000

LITERAL = "\x1f"
"""Ends a cell whose quotes show that it is a value, though its text could mark an unknown one.

It is white space to ``str.strip``.
"""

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
    quoting: bool = True
    header: bool = True
    sheet: str | None = None

    def marks(self, feature: Feature | None = None) -> frozenset[str]:
        """Return the texts that are unknown in a table's column, which a model may know."""
        usual = {"", "?"} if self.missing is None else {""}
        if feature is not None and feature.values:
            if self.missing is None and not any(isinstance(v, str) for v in feature.values):
                usual.add("NA")
            usual = {mark for mark in usual if mark not in feature.codes}
        return frozenset(usual.union(self.missing or ()))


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
    decimal: str = "."
    seeks_decimal: bool = False
    """The decimal mark may still turn out to be a comma."""
    _warned: set[tuple[Hashable, str | None]] = field(factory=set, init=False)

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def marks(self, feature: Feature | None = None) -> frozenset[str]:
        """Return the texts that stand for an unknown value, besides the format's own."""
        if self.is_typed:
            return self.layout.missing or frozenset()
        return self.layout.marks(feature).union(["NA"] * self.is_from_r)

    def with_mark(self, text: str) -> Option:
        """Return the option that makes this text one more mark for an unknown value."""
        marks = self.marks() if self.is_typed else self.layout.marks()  # R's NA needs no mention
        return Option("missing", sorted({text, *marks} - {""}))

    def text(self, cell: str) -> str:
        return composed(cell if self.is_typed else cell.strip())

    def warn_once(
        self, topic: Hashable, *parts: Part, line: int, column: str | None = None
    ) -> None:
        """Warn, unless an earlier part of the file has had a warning on this topic and column."""
        if (topic, column) not in self._warned:
            self._warned.add((topic, column))
            warn(*parts, file=self.path, line=line, column=column)

    def has_warned(self, topic: Hashable, column: str) -> bool:
        return (topic, column) in self._warned


def composed(text: str) -> str:
    """Return a text with accents in their composed form, so that equal words compare equal."""
    return unicodedata.normalize("NFC", text)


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
