"""Read a worksheet with openpyxl, as the text that its cells would have in a CSV file."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any

from cuelearn._errors import CuelearnError, DataError, Option, listed, quoted, suggestion, warn
from cuelearn._extras import require
from cuelearn._files import PathLike
from cuelearn.data.formats._header import SAMPLED_ROWS, Line, find_top, n_filled, warn_of_notes
from cuelearn.data.formats._rows import no_header, open_rows
from cuelearn.data.formats._source import Layout, Source, fault
from cuelearn.data.formats._spelling import spell

SUFFIXES = (".xlsx", ".xlsm")

_MOST_ROWS = 2**20  # Excel's own limit


def open_excel(file: IO[bytes], path: PathLike, layout: Layout) -> Source:
    rows = _rows(file, path, layout)
    sample = list(islice(rows, SAMPLED_ROWS))
    if not sample:
        raise no_header(path, layout)
    length = max(len(cells) for _, cells in sample)

    def padded(row: Line) -> Line:
        return row[0], row[1] + [""] * (length - len(row[1]))

    sample = list(map(padded, sample))
    top = find_top(sample, layout.header, layout.skip_rows is None, is_r_like=False)
    warn_of_notes(path, sample, top)
    return open_rows(path, chain(sample[top.n_notes :], map(padded, rows)), top, layout)


def _rows(file: IO[bytes], path: PathLike, layout: Layout) -> Iterator[Line]:
    """Yield the rows that hold something. A formula is read as the result saved with it."""
    load = require("openpyxl", extra="excel").load_workbook
    with _as_data_error(path):
        sheet = _choose_sheet(load(file, read_only=True, keep_links=False), path, layout.sheet)
        results, merges = None, _merges(sheet)
        above: dict[int, tuple[int, str]] = {}  # by column: a merged cell's last line, and its text
        for line, cells in enumerate(_cells_of(sheet), 1):
            if line > _MOST_ROWS:
                raise DataError(f"the sheet has more than {_MOST_ROWS:,} rows.", file=path)
            is_skipped = line <= (layout.skip_rows or 0)
            if is_skipped and line not in merges:
                continue
            if formulas := [at for at, cell in enumerate(cells) if cell.data_type == "f"]:
                # openpyxl gives either formulas or results, and an unsaved result is None.
                if results is None:
                    book = load(file, read_only=True, data_only=True, keep_links=False)
                    results = enumerate(_cells_of(book[sheet.title]), 1)
                cells = next(found for number, found in results if number == line)
                unsaved = (
                    cells[at].value is None and cells[at].data_type == "n" for at in formulas
                )
                if any(unsaved) and not is_skipped:
                    problem = "a formula has no saved result. Open and save the file in Excel."
                    raise fault(path, line, problem)
            texts = [_text(cell.value, layout.decimal or ".") for cell in cells]
            for at, last in merges.get(line, ()):
                above[at] = last, texts[at] if at < len(texts) else ""
            if n_filled(texts) and not is_skipped:
                above = {at: merged for at, merged in above.items() if merged[0] >= line}
                for at, (_, text) in above.items():
                    texts += [""] * (at + 1 - len(texts))
                    texts[at] = text
                yield line, texts[: n_filled(texts)]


def _merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """Return the cells that span several rows: by their first line, each column and last line."""
    from xml.parsers.expat import ParserCreate

    from openpyxl.utils import range_boundaries

    merges: dict[int, list[tuple[int, int]]] = {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("mergeCell"):
            column, first, _, last = range_boundaries(attributes["ref"])
            if column and first and last > first:
                merges.setdefault(first, []).append((column - 1, last))

    parser = ParserCreate()
    parser.StartElementHandler = start
    with sheet._get_source() as xml:  # openpyxl tells of merges only if it loads every cell
        parser.ParseFile(xml)
    return merges


def _choose_sheet(book: Any, path: PathLike, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            hint = suggestion(name, sheets, "The sheets are")
            raise DataError(f"there is no sheet {quoted(name)}. {hint}", file=path)
        return sheets[name]
    used = [title for title in sheets if _holds_something(sheets[title])] or list(sheets)
    first, *others = sorted(
        used, key=lambda title: (sheets[title].sheet_state != "visible", _is_cover(sheets[title]))
    )
    if others:
        problem = f"read the sheet {quoted(first)}, and skipped {listed(others)}. To choose, pass "
        warn(problem, Option("sheet", others[0]), ".", file=path)
    return sheets[first]


def _holds_something(sheet: Any) -> bool:
    rows = islice(_cells_of(sheet), _MOST_ROWS)
    return any(cell.value is not None for cells in rows for cell in cells)


def _is_cover(sheet: Any) -> bool:
    """Say whether a sheet is a few lines of notes, with no two cells side by side."""
    rows = list(islice(_cells_of(sheet), SAMPLED_ROWS))
    sizes = [sum(cell.value is not None for cell in cells) for cells in rows]
    return len(rows) < SAMPLED_ROWS and max(sizes, default=0) < 2


def _cells_of(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state too small a size, which would cut the table
    yield from sheet.iter_rows()


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, int | float):
        return spell(value).replace(".", decimal)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


@contextmanager
def _as_data_error(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (CuelearnError, MemoryError, Warning):
        raise
    except Exception as error:  # openpyxl lets out whatever zipfile and the XML parser raise
        problem = (
            "this is not a whole Excel workbook, or it has a password. Save it again as .xlsx."
        )
        raise DataError(problem, file=path) from error
