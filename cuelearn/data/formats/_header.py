"""Find the header among the first rows of a table, below any title or notes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from attrs import frozen

from cuelearn._errors import Option, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data._schema import positional_names
from cuelearn.data.formats._source import Field, check_width, composed, fault
from cuelearn.data.formats._spelling import to_number

SAMPLED_ROWS = 100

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
    is_found = may_skip and 2 * n_fitting(width, at + 1) >= len(rows) - at - 1 > 0
    has_titles = all(sum(map(bool, cells)) == 1 for _, cells in rows[:at])
    if (
        at
        and is_found
        and _are_names(rows[at:], width, may_be_numbers=has_titles and not is_r_like)
    ):
        return Top(rows[at][0], width, n_fitting(width, at), n_notes=at)
    if at and (may_skip or at == 1) and _has_row_names(rows[at - 1 :], is_r_like):
        width = sizes[at - 1][0] + 1
        return Top(rows[at - 1][0], width, 1 + n_fitting(width, at), at - 1, has_row_names=True)
    if at and is_found and _are_names(rows[at:], width, may_be_numbers=has_titles):
        return Top(rows[at][0], width, n_fitting(width, at), n_notes=at)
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
            + f" and {top.n_notes - 1} more" * (top.n_notes > 1)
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
    names = [""] * top.has_row_names + [composed(name.strip()) for name in header]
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
