"""Turn the rows of a CSV file or a worksheet into batches of columns, refusing ragged ones."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from cuelearn._errors import DataError, Option, Part, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data.formats._header import Line, Top, fields_of, n_filled
from cuelearn.data.formats._source import Batch, Layout, Source, fault, rows_per_batch
from cuelearn.data.formats._spelling import to_number

_STRIDE = 64  # one row in this many is measured
_MOST_CHARACTERS = 2**20  # in a batch, roughly
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|(sum|mean|average):?", re.IGNORECASE)


def open_rows(
    path: PathLike, rows: Iterator[Line], top: Top, layout: Layout, delimiter: str | None = None
) -> Source:
    """Return the table whose header, or else whose first row, is the first of these rows."""
    header = next(rows)[1] if layout.header else None
    fields = fields_of(path, header, top)
    source = Source(path, fields, iter(()), layout, is_typed=False, delimiter=delimiter)
    source.batches = _batches(source, rows, top, header and header[: top.width])
    source.decimal = layout.decimal or "."
    return source


def no_header(path: PathLike, layout: Layout) -> DataError:
    below = f" below line {layout.skip_rows}" if layout.skip_rows else ""
    return DataError(f"the file is empty{below}{': it has no header' * layout.header}.", file=path)


def _batches(
    source: Source, rows: Iterator[Line], top: Top, header: list[str] | None
) -> Iterator[Batch]:
    width, most = top.width, rows_per_batch(top.width)
    lines: list[int] = []
    cells: list[str] = []
    blank = size = 0
    for line, row in rows:
        if len(row) != width or not row[-1].strip():
            if (filled := n_filled(row)) == 0:
                blank = blank or line * (width == 1)
                continue
            if filled > width or len(row) < width:
                is_at_top = len(lines) < 5 and line < top.line + _STRIDE
                raise _ragged(source, top, [(line, row), *islice(rows, 30 * is_at_top)])
            del row[width:]
        if row == header and width > 1:
            problem = "this repeats the header. Remove the line or, if the first row is data, pass "
            raise fault(source.path, line, problem, Option("header", False), ".")
        if blank:  # in a single column, it may be a row whose value is unknown
            advice = "If this is a row whose only value is unknown, write ?."
            problem = f"blank lines are skipped. {advice}"
            source.warn_once("blank", problem, line=blank, column=source.fields[0].name)
            blank = 0
        if not len(lines) % _STRIDE:
            if len(lines) >= most or size > _MOST_CHARACTERS:
                yield Batch([cells[at::width] for at in range(width)], np.array(lines))
                lines, cells, size = [], [], 0
            size += _STRIDE * sum(map(len, row))
        lines.append(line)
        cells += row
    if lines:
        yield Batch([cells[at::width] for at in range(width)], np.array(lines))
        _check_for_totals(source.path, lines[-1], cells[-width:])


def _ragged(source: Source, top: Top, rows: list[Line]) -> DataError:
    """Return the error for the first of these rows. The others show what the cause may be."""
    width, (line, row), cut = top.width, rows[0], source.delimiter
    widths = [n_filled(cells) for _, cells in rows]
    found = widths[0] if widths[0] > width else len(row)
    unknown = "a ?" if cut == " " else "an empty cell"
    advice: list[Part] = [
        f"Give the row {unknown} for each unknown value, or remove it if it is a note."
        if found < width
        else f"A value that holds {cut!r} needs quotes, and every column a name."
        if cut
        else "Every column needs a name."
    ]
    if cut and source.layout.quoting and any(cut in cell or "\n" in cell for cell in row):
        advice += [
            " If quotation marks are part of the values, pass ",
            Option("quoting", False),
            ".",
        ]
    if len(rows) > 1 and 2 * sum(filled > width for filled in widths) > sum(map(bool, widths)):
        below, names = rows[widths.index(max(widths))]
        if width == 1 or all(to_number(name) is None for name in names):
            advice[:0] = [
                "If a title is above the table, pass ",
                Option("skip_rows", below - 1),
                ". ",
            ]
        elif cut == ",":
            advice.append(" Quote any number with a decimal comma.")
    first = "the header" if source.layout.header else "the first row"
    return fault(
        source.path,
        line,
        f"the row has {found} cell{'s' * (found != 1)}, but {first} on line {top.line} "
        f"has {width - top.has_row_names}{' and none for the row names' * top.has_row_names}. ",
        *advice,
    )


def _check_for_totals(path: PathLike, line: int, row: list[str]) -> None:
    words = {cell.strip() for cell in row if any(map(str.isalpha, cell))}
    if len(row) > 1 and len(words) == 1 and _TOTAL.fullmatch(word := words.pop()):
        problem = f"the last row has {quoted(word)}. If it holds totals, remove it."
        warn(problem, file=path, line=line)
