"""Find the header of a CSV file or a worksheet, and turn the rows below it into batches."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._errors import DataError, Option, Part, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data._schema import positional_names
from cuelearn.data._spelling import composed, to_number
from cuelearn.data.files._source import (
    Batch,
    Field,
    Layout,
    Role,
    Source,
    check_width,
    fault,
    rows_per_batch,
)

SAMPLED_ROWS = 100
WITHOUT_QUOTING = " If quotation marks are part of the values, pass ", Option("quoting", False), "."

Line: TypeAlias = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


@frozen
class Top:
    """How a table starts. ``n_fitting`` counts the sampled rows that have its width."""

    line: int
    width: int
    n_fitting: int
    n_notes: int = 0
    has_row_names: bool = False
    """The header has no cell above the first column, as R's ``write.table`` leaves it."""


def n_filled(row: Sequence[str]) -> int:
    """Return the length of a row without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def find_top(rows: Sequence[Line], has_header: bool, may_skip: bool, is_r_like: bool) -> Top:
    """Return the start of a table from its first rows, none of them blank.

    A row is skipped only if the rows below are of another width, and have a header of their own.
    """
    sizes = [(n_filled(cells), len(cells)) for _, cells in rows]

    def n_fitting(width: int, start: int) -> int:
        return sum(filled <= width <= length for filled, length in sizes[start:])

    def heads_the_rest(at: int) -> bool:
        width = sizes[at][0]
        below = [(filled, length) for filled, length in sizes[at + 1 :] if filled > 1]
        return 2 * sum(filled <= width <= length for filled, length in below) >= len(below)

    if not has_header:
        width = max(filled for filled, _ in sizes if filled <= sizes[0][1])
        return Top(rows[0][0], width, n_fitting(width, 0))
    at = next(filter(heads_the_rest, range(len(rows))))
    width = sizes[at][0]
    is_found = at and may_skip and 2 * n_fitting(width, at + 1) >= len(rows) - at - 1 > 0
    has_titles = all(sum(map(bool, cells)) == 1 for _, cells in rows[:at])
    below_notes = Top(rows[at][0], width, n_fitting(width, at), n_notes=at)
    if is_found and _are_names(rows[at:], width, may_be_numbers=has_titles and not is_r_like):
        return below_notes
    if at and (may_skip or at == 1) and _has_row_names(rows[at - 1 :], is_r_like):
        width = sizes[at - 1][0] + 1
        return Top(rows[at - 1][0], width, 1 + n_fitting(width, at), at - 1, has_row_names=True)
    if is_found and _are_names(rows[at:], width, may_be_numbers=has_titles):
        return below_notes
    return Top(rows[0][0], sizes[0][0], n_fitting(sizes[0][0], 0))


def _are_names(rows: Sequence[Line], width: int, may_be_numbers: bool) -> bool:
    """Say whether the first of these rows looks like a header, and not like one more row."""
    names = [name for cell in rows[0][1][:width] if (name := cell.strip())]
    n_numbers = sum(to_number(name.replace(",", ".")) is not None for name in names)
    labels = {cells[width - 1].strip() for _, cells in rows[1:] if len(cells) >= width}
    return (
        len(set(names)) == len(names) > 1
        and names[-1] not in labels
        and n_numbers < (len(names) if may_be_numbers else 1)
    )


def _has_row_names(rows: Sequence[Line], is_r_like: bool) -> bool:
    (_, header), *below = rows
    names = [cells[0].strip() for _, cells in below]
    are_numbered = names == [str(number) for number in range(1, len(names) + 1)]
    # Filtering leaves some of the row numbers. But 4,25 may be one number, cut at its comma.
    are_filtered = all(map(str.isdecimal, names)) and not all(
        "".join(cells[1:2]).isdecimal() for _, cells in below
    )
    return (
        n_filled(header) > 1
        and all(n_filled(cells) <= n_filled(header) + 1 <= len(cells) for _, cells in below)
        and (are_numbered or ((is_r_like or are_filtered) and len(set(names)) == len(names)))
    )


def warn_of_notes(path: PathLike, rows: Sequence[Line], top: Top) -> None:
    if top.n_notes:
        line, cells = rows[0]
        warn(
            f"skipped {quoted(next(filter(None, map(str.strip, cells))))}"
            + (f" and {top.n_notes - 1} more" if top.n_notes > 1 else "")
            + f" above the header on line {top.line}. If that is right, pass ",
            Option("skip_rows", top.line - 1),
            ".",
            file=path,
            line=line,
        )


def fields_of(path: PathLike, header: Sequence[str] | None, top: Top) -> tuple[Field, ...]:
    check_width(top.width, path)
    if header is None:
        return tuple(map(Field, positional_names(top.width)))
    names = [composed(name.strip()) for name in (["", *header] if top.has_row_names else header)]
    fields = tuple(
        Field(name or f"column {at + 1}", is_unnamed=not name)
        for at, name in enumerate(names[: top.width])
    )
    name, count = Counter(field.name for field in fields).most_common(1)[0]
    if count > 1:
        raise fault(
            path,
            top.line,
            f"the column name {quoted(name)} is a duplicate. Give each column a name of its own "
            "or, if the first row is data, pass ",
            Option("header", False),
            ".",
        )
    return fields


_STRIDE = 64  # one row in this many is measured
_MOST_CHARACTERS = 2**20  # in a batch, roughly
_ORANGE_TYPES = re.compile(r"discrete|continuous|string|time|[dcst]?|\S+( \S+)+")
_ORANGE_ROLES: dict[str, Role] = {
    "class": "target",
    "meta": "metadata",
    "ignore": "ignored",
    "weight": "weight",
}


def open_rows(
    path: PathLike, rows: Iterator[Line], top: Top, layout: Layout, delimiter: str | None = None
) -> Source:
    """Return the table whose header, or else whose first row, is the first of these rows.

    A blank line is a row without cells.
    """
    header = next(rows)[1] if layout.has_header else None
    fields, first = fields_of(path, header, top), list(islice(rows, 2))
    if header and (typed := _with_oranges_types(fields, [cells for _, cells in first])):
        fields, first = typed, []
    source = Source(path, fields, iter(()), layout, is_typed=False, delimiter=delimiter)
    source.batches = _batches(source, chain(first, rows), top, header and header[: top.width])
    return source


def _with_oranges_types(fields: Sequence[Field], rows: list[list[str]]) -> tuple[Field, ...]:
    """Return the fields as the two rows below Orange's header describe them, if these are such."""
    types, flags, *_ = ([*map(str.strip, row), *[""] * len(fields)] for row in (*rows, [], []))
    roles = {name[:length]: role for name, role in _ORANGE_ROLES.items() for length in (1, None)}
    is_clear = not {"discrete", "continuous"}.isdisjoint(types) or "class" in flags
    if not (is_clear and all(map(_ORANGE_TYPES.fullmatch, types)) and {*flags} <= {"", *roles}):
        return ()
    return tuple(
        evolve(
            field,
            kind="nominal" if kind in ("d", "discrete") or " " in kind else None,
            roles=frozenset([roles[flag]] if flag else []),
        )
        for field, kind, flag in zip(fields, types, flags, strict=False)
    )


def no_header(path: PathLike, layout: Layout) -> DataError:
    below = f" below line {layout.skip_rows}" if layout.skip_rows else ""
    return DataError(f"the file is empty{below}.", file=path)


def _batches(
    source: Source, rows: Iterator[Line], top: Top, header: list[str] | None
) -> Iterator[Batch]:
    width, most = top.width, rows_per_batch(top.width)
    lines: list[int] = []
    cells: list[str] = []
    size, keeps_empty = 0, source.keeps_empty_rows
    if keeps_empty and (width == 1 or source.delimiter is None):
        rows = _with_blank_rows(rows, width)
    for line, row in rows:
        if len(row) != width or not row[-1].strip():
            if (filled := n_filled(row)) == 0:
                if not keeps_empty or len(row) < min(2, width):
                    continue
                row = [""] * width
            if filled > width or len(row) < width:
                is_at_top = len(lines) < 5 and line < top.line + _STRIDE
                raise _ragged(source, top, [(line, row), *islice(rows, 30 if is_at_top else 0)])
            del row[width:]
        if row == header and width > 1:
            problem = "this repeats the header. Remove the line or, if the first row is data, pass "
            raise fault(source.path, line, problem, Option("header", False), ".")
        if not len(lines) % _STRIDE:
            if len(lines) >= most or size > _MOST_CHARACTERS:
                yield Batch([cells[at::width] for at in range(width)], np.array(lines))
                lines, cells, size = [], [], 0
            size += _STRIDE * sum(map(len, row))
        lines.append(line)
        cells += row
    if lines:
        yield Batch([cells[at::width] for at in range(width)], np.array(lines))


def _with_blank_rows(rows: Iterator[Line], width: int) -> Iterator[Line]:
    """In a single column or a worksheet, a blank line above another row is an empty row."""
    n_blank = 0
    for line, row in rows:
        if row:
            yield from ((blank, [""] * width) for blank in range(line - n_blank, line))
            yield line, row
        n_blank = 0 if row else n_blank + 1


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
    if cut and source.layout.has_quotes and any(cut in cell or "\n" in cell for cell in row):
        advice += WITHOUT_QUOTING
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
    first = "the header" if source.layout.has_header else "the first row"
    return fault(
        source.path,
        line,
        f"the row has {found} {'cell' if found == 1 else 'cells'}, but {first} on line {top.line} ",
        f"has {width - 1} and none for the row names. " if top.has_row_names else f"has {width}. ",
        *advice,
    )
