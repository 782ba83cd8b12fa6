"""Read delimited text. Only the delimiter is detected; whatever else is odd is reported."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import TextIO, TypeAlias

from cuelearn._errors import DataError, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data._source import (
    Batch,
    Cell,
    Field,
    Source,
    bounded_lines,
    check_width,
    fault,
    rows_per_batch,
)

_DELIMITERS = "\t;,|"  # in a tie, the first is the least likely to be part of a value
_SAMPLED_LINES = 30
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|(sum|summe|gesamt|mean|average):?", re.IGNORECASE)

_Rows: TypeAlias = tuple[list[list[str]], Sequence[int]]
"""Rows, and the line on which each starts."""


def open_csv(
    file: TextIO, path: PathLike, skip_rows: int, delimiter: str | None, decimal: str
) -> Source:
    lines = islice(bounded_lines(file, path), skip_rows, None)
    sample = _sample(lines)
    if any("\0" in line for line in sample):
        raise DataError(
            f"{path}: this holds NUL characters, so it is not text in the encoding given. "
            "Save it as UTF-8 or name its encoding, such as encoding='utf-16-le'."
        )
    reader = _Reader(chain(sample, lines), path, skip_rows, delimiter or _detect_delimiter(sample))
    return Source(path, reader.fields, reader.batches(), _clean, decimal, is_typed=False)


def _clean(cell: str) -> Cell:
    text = cell.strip()
    return None if text in ("", "?") else unicodedata.normalize("NFC", text)


def _sample(lines: Iterator[str]) -> list[str]:
    """Take lines until enough of them hold something."""
    sample, wanted = [], _SAMPLED_LINES
    for line in lines:
        sample.append(line)
        wanted -= bool(line.strip(_DELIMITERS + ' "\n'))
        if wanted == 0:
            break
    return sample


def _detect_delimiter(sample: list[str]) -> str:
    """Return the delimiter that cuts the header, and cuts the most rows as it does the header."""

    def merit(delimiter: str) -> tuple[bool, int, int]:
        reader = csv.reader(sample, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [row for row in reader if "".join(row).strip(_DELIMITERS + " ")]
        except csv.Error:
            return False, 0, 0
        width = len(_trimmed(rows[0])) if rows else 0
        if width <= 1:  # a single column, or a title that the rows below will show up
            cut = sum(len(row) > 1 for row in rows)
            return False, cut if 2 * cut > len(rows) else 0, delimiter == ","
        return True, sum(len(_trimmed(row)) <= width <= len(row) for row in rows), width

    return max(_DELIMITERS, key=merit)


def _trimmed(row: list[str]) -> list[str]:
    """Return a row without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]


class _Reader:
    """The header of a delimited file, and then its rows."""

    def __init__(self, lines: Iterable[str], path: PathLike, skipped: int, delimiter: str) -> None:
        self._path, self._skipped, self._delimiter = path, skipped, delimiter
        self._reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        self._header, self._header_line = self._read_header()
        check_width(len(self._header), path)
        self.fields = tuple(
            Field(unicodedata.normalize("NFC", name.strip()))
            if name.strip()
            else Field(f"column {position + 1}", is_unnamed=True)
            for position, name in enumerate(self._header)
        )
        name, count = Counter(field.name for field in self.fields).most_common(1)[0]
        if count > 1:
            raise fault(
                path,
                self._header_line,
                f"two columns are named {quoted(name)}. The first row must be a header that gives "
                "each column a name of its own.",
            )

    def batches(self) -> Iterator[Batch]:
        width = len(self._header)
        last: tuple[list[str], int] | None = None
        while (some := self._take(rows_per_batch(width)))[0]:
            rows, lines = some
            if set(map(len, rows)) != {width} or not all(map(str.strip, map("".join, rows))):
                rows, lines = self._tidy(rows, lines, is_first=last is None)
            if width > 1 and self._header in rows:
                line = lines[rows.index(self._header)]
                raise fault(self._path, line, "this repeats the header. Remove the line.")
            if rows:
                last = rows[-1], lines[-1]
                yield Batch(list(chain.from_iterable(rows)), lines)
        if last is not None:
            self._check_for_totals(*last)

    def _read_header(self) -> tuple[list[str], int]:
        while (some := self._take(1))[0]:
            if header := _trimmed(some[0][0]):
                return header, some[1][0]
        below = f" below line {self._skipped}" if self._skipped else ""
        raise DataError(f"{self._path}: the file is empty{below}: it has no header and no rows.")

    def _take(self, count: int) -> _Rows:
        first = self._skipped + self._reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(islice(self._reader, count))
        except csv.Error as error:
            raise fault(self._path, first + sum(map(_height, rows)), _explain(error)) from None
        if self._skipped + self._reader.line_num + 1 == first + len(rows):
            return rows, range(first, first + len(rows))
        lines = list(accumulate(map(_height, rows[:-1]), initial=first))
        for row, line in zip(rows, lines, strict=True):
            self._check_for_swallowed_rows(row, line)
        return rows, lines

    def _tidy(self, rows: list[list[str]], lines: Sequence[int], is_first: bool) -> _Rows:
        """Drop empty rows and trailing separators, and refuse a ragged row."""
        width = len(self._header)
        kept, kept_lines = [], []
        for row, line in zip(rows, lines, strict=True):
            filled = len(_trimmed(row))
            if filled > width or (filled and len(row) < width):
                title = self._title_hint(rows, lines) if is_first else ""
                raise self._ragged(max(filled, min(len(row), width)), line, title)
            if filled:
                kept.append(row[:width])
                kept_lines.append(line)
        return kept, kept_lines

    def _title_hint(self, rows: list[list[str]], lines: Sequence[int]) -> str:
        """Say how to skip a title, if most rows are wider than what was taken for the header."""
        widths = [len(_trimmed(row)) for row in rows]
        if 2 * sum(width > len(self._header) for width in widths) <= sum(map(bool, widths)):
            return ""
        header = lines[widths.index(max(widths))]
        return f"If there is a title above the header, pass skip_rows={header - 1}. "

    def _ragged(self, found: int, line: int, title_hint: str) -> DataError:
        width = len(self._header)
        advice = (
            f"A value that holds {self._delimiter!r} needs quotes, and every column a name."
            if found > width
            else "Give the row an empty cell for each unknown value, or remove it if it is a note."
        )
        return fault(
            self._path,
            line,
            f"the row has {found} cell{'s' * (found != 1)}, but the header on line "
            f"{self._header_line} has {width}. {title_hint}{advice}",
        )

    def _check_for_swallowed_rows(self, row: list[str], line: int) -> None:
        """Two stray quotes in one column make a valid cell of all that lies between them."""
        parts = self._delimiter.join(row).split("\n")
        counts = {part.count(self._delimiter) for part in parts}
        if len(parts) > 1 and len(row) > 1 and counts == {len(row) - 1}:
            warn(
                f"{self._path}, line {line}: quotes join {len(parts)} lines into one row, though "
                'each looks like a row. If a value is itself a quote mark, write it as """".'
            )

    def _check_for_totals(self, row: list[str], line: int) -> None:
        words = [cell.strip() for cell in row if any(map(str.isalpha, cell))]
        if len(row) > 1 and len(set(words)) == 1 and _TOTAL.fullmatch(words[0]):
            warn(
                f"{self._path}, line {line}: the last row has {quoted(words[0])}. "
                "If it holds totals, remove it."
            )


def _height(row: list[str]) -> int:
    return 1 + "".join(row).count("\n")


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return (
            f"a cell is longer than {csv.field_size_limit():,} characters, or a quote is not "
            "closed."
        )
    return (
        f"the row cannot be read ({error}). A quoted value must end with its closing quote, "
        "and a quote inside it is written twice."
    )
