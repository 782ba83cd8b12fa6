"""Read delimited text. Only the delimiter is detected; whatever else is odd is reported."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import StringIO
from itertools import chain, islice
from typing import TextIO, TypeAlias

import numpy as np

from cuelearn._errors import DataError, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data.files._spelling import to_number
from cuelearn.data.formats._source import (
    LONGEST_LINE,
    Batch,
    Cell,
    Field,
    Lines,
    Source,
    check_width,
    fault,
)
from cuelearn.data.formats._spans import Block, split_block

_DELIMITERS = "\t;,|"  # in a tie, the first is the least likely to be part of a value
_SAMPLED_LINES = 30
_BLOCK = 2**20  # characters
_BLOCK_PER_COLUMN = 2**12  # so that a wide table's columns are still long enough for numpy
_ALIGNMENT = re.compile(r"[;,|][ \t]+")
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|(sum|mean|average):?", re.IGNORECASE)

_Row: TypeAlias = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


def open_csv(
    file: TextIO, path: PathLike, skip_rows: int, delimiter: str | None, decimal: str
) -> Source:
    reader = _Reader(Lines(file, path), skip_rows, delimiter)
    return Source(path, reader.fields, reader.batches(), clean, decimal, is_typed=False)


def clean(cell: str) -> Cell:
    text = cell.strip()
    return None if text in ("", "?") else unicodedata.normalize("NFC", text)


class _Reader:
    """The header of a delimited file, and then its rows."""

    def __init__(self, lines: Lines, skip_rows: int, delimiter: str | None) -> None:
        self._lines, self._path = lines, lines.path
        self._has_warned_of_quotes = self._has_warned_of_blanks = False
        while lines.count < skip_rows and next(lines, None):
            pass
        sample = _sample(lines)
        if any("\0" in line for line in sample):
            raise DataError(
                f"{self._path}: this holds NUL characters, so it is not text in that encoding. "
                "Save it as UTF-8 or name its encoding, such as encoding='utf-16-le'."
            )
        self._delimiter = delimiter or _detect_delimiter(sample)
        unread = iter(sample)
        rows = self._parse(chain(unread, lines), skip_rows + 1, skip_rows + len(sample))
        self._header_line, header = next((row for row in rows if _trimmed(row[1])), (0, []))
        if not header:
            below = f" below line {skip_rows}" if skip_rows else ""
            raise DataError(f"{self._path}: the file is empty{below}: it has no header.")
        self.fields = self._fields(_trimmed(header))
        self._header_text = sample[self._header_line - skip_rows - 1]
        self._below_header = "".join(unread)

    def batches(self) -> Iterator[Batch]:
        last = None
        size = min(max(_BLOCK, _BLOCK_PER_COLUMN * len(self.fields)), LONGEST_LINE)
        text = self._below_header
        first = self._lines.count + 1 - text.count("\n")
        while text := text + self._lines.read_block(size):
            if '"' in text and text.count('"') % 2:
                text += self._rest_of_cell()
            if batch := self._batch(text, first, is_first=last is None):
                if len(self.fields) == 1 and not self._has_warned_of_blanks:
                    self._check_for_empty_cells(text, first, batch)
                yield (last := batch)
            text, first = "", self._lines.count + 1
        if last is not None:
            self._check_for_totals(last)

    def _rest_of_cell(self) -> str:
        """Read on until an open quote closes, but not far, as it may be a stray one."""
        rest = ""
        for line in islice(self._lines, _SAMPLED_LINES):
            rest += line
            if line.count('"') % 2 or len(rest) > _BLOCK:
                break
        return rest

    def _fields(self, header: list[str]) -> tuple[Field, ...]:
        check_width(len(header), self._path)
        fields = tuple(
            Field(unicodedata.normalize("NFC", name.strip()))
            if name.strip()
            else Field(f"column {position + 1}", is_unnamed=True)
            for position, name in enumerate(header)
        )
        name, count = Counter(field.name for field in fields).most_common(1)[0]
        if count > 1:
            raise fault(
                self._path,
                self._header_line,
                f"the column name {quoted(name)} is a duplicate. The first row must be a header "
                "that gives each column a name of its own.",
            )
        return fields

    def _batch(self, text: str, first: int, is_first: bool) -> Batch | None:
        """Return the rows that start in a block of whole lines, which has just been read."""
        last = self._lines.count
        if len(self.fields) > 1 and (at := f"\n{text}".find(f"\n{self._header_text}")) >= 0:
            line = first + text.count("\n", 0, at)
            advice = "Remove the line or, if the first row is data, add a row of column names."
            raise fault(self._path, line, f"this repeats the header. {advice}")
        if block := split_block(text, self._delimiter, len(self.fields)):
            return self._regular_batch(block, first)
        rows = self._parse(chain(StringIO(text), self._lines), first, last)
        lines: list[int] = []
        cells: list[str] = []
        width = len(self.fields)
        has_quotes = '"' in text
        for line, row in rows:
            if len(row) != width or not row[-1].strip():
                filled = len(_trimmed(row))
                if filled == 0:
                    continue
                if filled > width or len(row) < width:
                    sample = [(line, row), *islice(rows, _SAMPLED_LINES)]
                    raise self._ragged(sample, is_at_top=is_first and len(lines) < 5)
                del row[width:]
            if has_quotes and "\n" in "".join(row):
                self._check_for_swallowed_rows(row, line)
            lines.append(line)
            cells += row
        if not lines:
            return None
        return Batch([cells[at::width] for at in range(width)], np.array(lines))

    def _regular_batch(self, block: Block, first: int) -> Batch:
        lines = first + block.first_lines
        broken = (block.last_lines > block.first_lines).nonzero()[0]
        cells = (column.cells(broken) for column in block.columns)
        for line, *row in zip(lines[broken].tolist(), *cells, strict=True):
            self._check_for_swallowed_rows(row, line)
        return Batch(block.columns, lines)

    def _parse(self, lines: Iterable[str], first: int, last: int) -> Iterator[_Row]:
        """Yield the rows that start on the lines numbered ``first`` to ``last``."""
        line, unpad = first, _unpadder(self._delimiter)
        # Where a row goes on, the line starts inside quotes.
        lines = (
            unpad(text) if number == line else unpad(f'"{text}')[1:]
            for number, text in enumerate(lines, first)
        )
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        try:
            while line <= last and (row := next(reader, None)) is not None:
                yield line, row
                line = first + reader.line_num
        except csv.Error as error:
            raise fault(self._path, line, _explain(error)) from None

    def _ragged(self, rows: list[_Row], is_at_top: bool) -> DataError:
        """Return the error for the first of these rows. The others show what the cause may be."""
        width, (line, row) = len(self.fields), rows[0]
        widths = [len(_trimmed(cells)) for _, cells in rows]
        found = widths[0] if widths[0] > width else len(row)
        advice = (
            f"A value that holds {self._delimiter!r} needs quotes, and every column a name."
            if found > width
            else "Give the row an empty cell for each unknown value, or remove it if it is a note."
        )
        if is_at_top and 2 * sum(filled > width for filled in widths) > sum(map(bool, widths)):
            below, names = rows[widths.index(max(widths))]
            if width == 1 or all(to_number(name) is None for name in names):
                advice = f"If a title is above the header, pass skip_rows={below - 1}. {advice}"
            elif self._delimiter == ",":
                advice += " Quote any number with a decimal comma."
        return fault(
            self._path,
            line,
            f"the row has {found} cell{'s' * (found != 1)}, but the header on line "
            f"{self._header_line} has {width}. {advice}",
        )

    def _check_for_swallowed_rows(self, row: list[str], line: int) -> None:
        """Two stray quotes in one column make a valid cell of all that lies between them."""
        cut = self._delimiter
        parts = cut.join(row).split("\n")
        are_rows = all(p.removesuffix(cut).count(cut) < len(row) <= p.count(cut) + 1 for p in parts)
        if are_rows and len(row) > 1 and not self._has_warned_of_quotes:
            self._has_warned_of_quotes = True
            warn(
                f"{self._path}, line {line}: quotes join {len(parts)} lines into one row, though "
                'each looks like a row. If a value is itself a quote mark, write it as """".'
            )

    def _check_for_empty_cells(self, text: str, first: int, batch: Batch) -> None:
        """In a single column, a blank line between rows may be a row whose value is unknown."""
        texts = text.split("\n")
        above = (line - 1 for line in batch.lines.tolist() if line > first)
        if line := next((n for n in above if texts[n - first].strip() in ("", '""')), None):
            self._has_warned_of_blanks = True
            warn(
                f"{self._path}, line {line}: blank lines are skipped. If this is a row whose only "
                "value is unknown, write ?."
            )

    def _check_for_totals(self, batch: Batch) -> None:
        row = [batch.cells(at, slice(-1, None))[0] or "" for at in range(len(self.fields))]
        words = {cell.strip() for cell in row if any(map(str.isalpha, cell))}
        if len(row) > 1 and len(words) == 1 and _TOTAL.fullmatch(word := words.pop()):
            warn(
                f"{self._path}, line {batch.lines[-1]}: the last row has {quoted(word)}. "
                "If it holds totals, remove it."
            )


def _unpadder(delimiter: str) -> Callable[[str], str]:
    """Return what drops white space around quoted cells, as ``csv`` accepts only spaces before."""
    cut = re.escape(delimiter)
    pad = rf"[^\S\n{cut}]"
    has_padding = re.compile(rf'"(?:{pad}+(?:{cut}|$)|(?<={pad}")(?<! "))').search
    quoted_cell = re.compile(rf'(?<![^{cut}]){pad}*("[^"]*(?:""[^"]*)*(?:"|\Z)){pad}*(?={cut}|$)')
    return lambda line: quoted_cell.sub(r"\1", line) if has_padding(line) else line


def _sample(lines: Iterator[str]) -> list[str]:
    """Take lines until enough of them, or enough of their characters, hold something."""
    sample, wanted, room = [], _SAMPLED_LINES, LONGEST_LINE
    while wanted and room > 0 and (line := next(lines, None)):
        sample.append(line)
        if _holds_something(line):
            wanted, room = wanted - 1, room - len(line)
    return sample


def _holds_something(line: str) -> bool:
    return bool(line.strip(_DELIMITERS + ' "\n'))


def _detect_delimiter(sample: list[str]) -> str:
    """Return the delimiter that cuts the header, and cuts the most rows as it does the header."""
    lines = list(filter(_holds_something, sample))

    def merit(delimiter: str) -> tuple[int, int, bool]:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # reported when that row is read
            rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        width = len(_trimmed(rows[0])) if rows else 0
        if width > 1:
            return sum(len(_trimmed(row)) <= width <= len(row) for row in rows), width, False
        cut = sum(len(row) > 1 for row in rows)  # under a title; a single column has few
        return cut if 2 * cut > len(rows) else 0, width, delimiter == ","

    # Tabs that only follow another delimiter line the columns up.
    is_aligned = bool(lines) and "\t" in lines[0] and "\t" not in _ALIGNMENT.sub("", lines[0])
    return max(_DELIMITERS.replace("\t", "") if is_aligned else _DELIMITERS, key=merit)


def _trimmed(row: list[str]) -> list[str]:
    """Return a row without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a quote is not closed, or a cell is over {csv.field_size_limit():,} characters."
    return (
        f"the row cannot be read ({error}). A quoted value must end with its closing quote, "
        "and a quote inside it is written twice."
    )
