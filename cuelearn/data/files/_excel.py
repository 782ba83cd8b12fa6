"""Read a worksheet with openpyxl, as the text that its cells would have in a CSV file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import dropwhile, islice, tee
from typing import IO, Any

from cuelearn._errors import (
    CuelearnError,
    DataError,
    Option,
    listed,
    quoted,
    require,
    suggestion,
    warn,
)
from cuelearn._files import PathLike
from cuelearn.data._spelling import spell
from cuelearn.data.files._rows import (
    SAMPLED_ROWS,
    Line,
    find_top,
    n_filled,
    no_header,
    open_rows,
    warn_of_notes,
)
from cuelearn.data.files._source import LITERAL, Layout, Source, fault

SUFFIXES = (".xlsx", ".xlsm")

_MOST_ROWS = 2**20  # Excel's own limit
_ESCAPE = re.compile(r"_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_PADDED = re.compile(r'(?=.*00)(?:0|-|\\[^\d]|"[^"\d]*")+')  # a format such as 000 or "S"00-00


def open_excel(file: IO[bytes], path: PathLike, layout: Layout) -> Source:
    every, ahead = tee(_rows(file, path, layout))
    sample = list(islice((row for row in ahead if row[1]), SAMPLED_ROWS))
    if not sample:
        raise no_header(path, layout)
    length = max(len(cells) for _, cells in sample)

    def padded(row: Line) -> Line:
        return row[0], row[1] and row[1] + [""] * (length - len(row[1]))

    sample = list(map(padded, sample))
    top = find_top(sample, layout.has_header, layout.skip_rows is None, is_r_like=False)
    warn_of_notes(path, sample, top)
    rows = dropwhile(lambda row: layout.has_header and row[0] < top.line, every)
    return open_rows(path, map(padded, rows), top, layout)


def _rows(file: IO[bytes], path: PathLike, layout: Layout) -> Iterator[Line]:
    """Yield the rows, without their last empty cells. A formula gives the result saved with it."""
    load = require("openpyxl", extra="excel").load_workbook
    with _as_data_error(path):
        sheet = _choose_sheet(load(file, read_only=True, keep_links=False), path, layout.sheet)
        results, merges, is_stale = None, _merges(sheet), _asks_to_be_calculated(sheet)
        _keep_escapes(sheet)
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
                saved = [cells[at].value for at in formulas if cells[at].data_type == "n"]
                if (None in saved or (is_stale and 0 in saved)) and not is_skipped:
                    problem = "a formula has no saved result. Open and save the file in Excel."
                    raise fault(path, line, problem)
            texts = [_text(cell, layout.decimal or ".") for cell in cells]
            for at, last in merges.get(line, ()):
                above[at] = last, texts[at] if at < len(texts) else ""
            if n_filled(texts) and not is_skipped:
                above = {at: merged for at, merged in above.items() if merged[0] >= line}
                for at, (_, text) in above.items():
                    texts += [""] * (at + 1 - len(texts))
                    texts[at] = text
            if not is_skipped:
                yield line, texts[: n_filled(texts)]


def _part(sheet: Any, name: str) -> bytes:
    """Return the XML of a part of the workbook, for what openpyxl does not pass on."""
    archive = sheet.parent._archive
    return b"".join(archive.read(part) for part in archive.namelist() if part.endswith(name))


def _asks_to_be_calculated(sheet: Any) -> bool:
    """Say whether a program wrote the formulas without their results, and stored 0 for each."""
    return re.search(rb"fullCalcOnLoad=.(1|true)", _part(sheet, "/workbook.xml")) is not None


def _keep_escapes(sheet: Any) -> None:
    """Read the strings again if openpyxl has made ``_x000D_`` of ``_x005F_x000D_``."""
    from openpyxl.cell.text import Text
    from openpyxl.xml.functions import fromstring

    if b"x005F_" in (xml := _part(sheet, "/sharedStrings.xml")):
        sheet._shared_strings = [Text.from_tree(node).content for node in fromstring(xml)]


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
    shown = (title for title in others if sheets[title].sheet_state == "visible")
    if others := [title for title in shown if not _is_cover(sheets[title])]:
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


def _text(cell: Any, decimal: str) -> str:
    value = cell.value
    if isinstance(value, str):
        text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)
        return text.replace("\r\n", "\n").replace("\r", "\n")
    if not isinstance(value, int | float):
        return "" if value is None else str(value).removesuffix(" 00:00:00")
    text = spell(value)
    if text.isdecimal() and _PADDED.fullmatch(pattern := cell.number_format or ""):
        # The digits fill the pattern's zeros from the right, and the first takes any that are over.
        digits = text.zfill(n_zeros := pattern.count("0"))
        places = iter([digits[: 1 - n_zeros], *digits[1 - n_zeros :]])
        return re.sub("0", lambda _: next(places), re.sub(r'[\\"]', "", pattern))
    return text.replace(".", decimal) + LITERAL if "." in text else text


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
