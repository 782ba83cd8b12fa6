"""Cut delimited text into rows with the ``csv`` module, after finding its delimiter."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import StringIO
from itertools import chain
from typing import Any, TextIO

from cuelearn._errors import DataError, Option, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data.formats._header import (
    SAMPLED_ROWS,
    Line,
    Top,
    find_top,
    n_filled,
    warn_of_notes,
)
from cuelearn.data.formats._rows import no_header, open_rows
from cuelearn.data.formats._source import LITERAL, LONGEST_LINE, Layout, Lines, Source, fault

_DELIMITERS = "\t;,|"  # in a tie, the first is the least likely to be part of a value
_BLOCK = 2**16  # characters
_STATED_DELIMITER = re.compile(r'"?sep=([^"\n\0])"?[;,\t ]*\n', re.IGNORECASE)
_ALIGNMENT = re.compile(r"[;,|][ \t]+")
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_BARE_IN_R = re.compile(r"NaN|NA|TRUE|FALSE|Inf|(?<=[0-9])[eE](?=[-+0-9])")
_QUOTED_MARK = re.compile(r'"(?<!"")(NA|\?)"(?!")')


def open_csv(file: TextIO, path: PathLike, layout: Layout) -> Source:
    lines = Lines(file, path)
    while lines.count < (layout.skip_rows or 0) and next(lines, None):
        pass
    first, sample, delimiter = lines.count + 1, _sample(lines), layout.delimiter
    if any("\0" in line for line in sample):
        raise DataError(
            "this holds NUL characters, so it is not text in that encoding. Save it as UTF-8 or "
            "name its encoding, such as ",
            Option("encoding", "utf-16-le"),
            ".",
            file=path,
        )
    if sample and (stated := _STATED_DELIMITER.fullmatch(sample[0])):
        line = quoted(sample.pop(0).strip())
        warn(f"skipped {line}, which names the delimiter.", file=path, line=first)
        first, delimiter = first + 1, delimiter or stated[1]
    delimiter = delimiter or _detect_delimiter(sample, layout)
    rows, top = _survey(sample, first, delimiter, layout)
    if top is None:
        for _ in _Tokeniser(path, delimiter, layout.quoting).rows(sample, first):
            pass  # to report the row that could not be read, if that is the cause
        raise no_header(path, layout)
    warn_of_notes(path, rows, top)
    text = "".join(sample[top.line - first :])
    is_plain = layout.quoting and layout.missing is None
    is_from_r = layout.quoting and "NA" not in (layout.missing or ()) and _quotes_all_words(text)
    literals = ["NA"] if is_from_r else ["NA", "?"] * (is_plain and _quotes_rarely(text, delimiter))
    blocks = chain([text], iter(partial(lines.read_block, _BLOCK), ""))
    tokeniser = _Tokeniser(path, delimiter, layout.quoting, literals)
    source = open_rows(path, tokeniser.rows(blocks, top.line), top, layout, delimiter)
    source.is_from_r, source.seeks_decimal = is_from_r, not layout.decimal and delimiter != ","
    return source


def split_cells(text: str) -> list[str]:
    """Return the cells of ``a, b``. One that holds a comma is in double quotes."""
    try:
        return list(next(_reader([text], ",", quoting=True)))
    except csv.Error:
        raise DataError(f"Expected names separated by commas, not {quoted(text)}.") from None


def _reader(lines: Iterable[str], delimiter: str, quoting: bool, strict: bool = False) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ") for line in lines)
    style: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=delimiter, quoting=style, skipinitialspace=True, strict=strict
    )


class _Tokeniser:
    """The ``csv`` module, told to be strict, and given what it would misread in another form."""

    def __init__(
        self, path: PathLike, delimiter: str, quoting: bool, literals: Iterable[str] = ()
    ) -> None:
        self._path, self._delimiter, self._quoting = path, delimiter, quoting
        self._literals = {f'"{text}"': f'"{text}{LITERAL}"' for text in literals}
        cut = re.escape(delimiter)
        pad = rf"[^\S\n{LITERAL}{cut}]"
        # Around a quoted cell, csv accepts only spaces, and only before it.
        self._padding = re.compile(rf'"(?:{pad}+(?:{cut}|\n)|(?<={pad}")(?<! "))')
        cell = r'"[^"]*(?:""[^"]*)*(?:"|\Z)'
        self._padded = re.compile(rf"(?<![^{cut}]){pad}*({cell}){pad}*(?={cut}|$)")

    def rows(self, blocks: Iterable[str], first: int) -> Iterator[Line]:
        """Yield the rows in blocks of whole lines, of which the first has this number."""
        line, has_warned = first, False

        def unpadded(text: str) -> str:
            # Where a row goes on, the line starts inside quotes.
            opening = '"' * (first + reader.line_num > line)
            return self._padded.sub(r"\1", opening + text)[len(opening) :]

        def lines_of(block: str) -> Iterable[str]:
            if not self._quoting or '"' not in block:
                return StringIO(block)
            if any(literal in block for literal in self._literals):
                block = _QUOTED_MARK.sub(lambda m: self._literals.get(m[0], m[0]), block)
            return (
                map(unpadded, StringIO(block)) if self._padding.search(block) else StringIO(block)
            )

        lines = chain.from_iterable(map(lines_of, blocks))
        reader = _reader(lines, self._delimiter, self._quoting, strict=True)
        try:
            for row in reader:
                following = first + reader.line_num
                if following - line > 1 and not has_warned:
                    has_warned = self._warn_of_swallowed_rows(row, line)
                yield line, row
                line = following
        except csv.Error:
            raise self._unreadable(line) from None

    def _warn_of_swallowed_rows(self, row: list[str], line: int) -> bool:
        """Two stray quotes in one column make a valid cell of all that lies between them."""
        cut = self._delimiter
        parts = cut.join(row).split("\n")
        are_rows = len(row) > 1 and all(
            part.removesuffix(cut).count(cut) < len(row) <= part.count(cut) + 1
            if cut != " "
            else len(row) - 1 <= len(part.split()) <= len(row)
            for part in parts
        )
        if are_rows:
            warn(
                f"quotes join {len(parts)} lines into one row, though each looks like a row. If "
                "quotation marks are part of the values, pass ",
                Option("quoting", False),
                ".",
                file=self._path,
                line=line,
            )
        return are_rows

    def _unreadable(self, line: int) -> DataError:
        too_long = f"a cell is over {csv.field_size_limit():,} characters"
        if not self._quoting:
            return fault(self._path, line, f"{too_long}.")
        return fault(
            self._path,
            line,
            f"a quoted value does not end with its closing quote, or {too_long}. A quote inside a "
            "value is written twice. If quotation marks are part of the values, pass ",
            Option("quoting", False),
            ".",
        )


def _sample(lines: Iterator[str]) -> list[str]:
    """Take lines until enough of them, or enough of their characters, hold something."""
    sample, wanted, room = [], SAMPLED_ROWS, LONGEST_LINE
    while wanted and room > 0 and (line := next(lines, None)):
        sample.append(line)
        wanted, room = wanted - bool(line.strip(_DELIMITERS + ' "\n')), room - len(line)
    return sample


def _survey(
    sample: list[str], first: int, delimiter: str, layout: Layout
) -> tuple[list[Line], Top | None]:
    """Return the sampled rows that are not blank, and how a table with this delimiter starts."""
    rows: list[Line] = []
    reader, line = _reader(sample, delimiter, layout.quoting), first
    with suppress(csv.Error):  # reported when that row is read
        for row in reader:
            if n_filled(row):
                rows.append((line, row))
            line = first + reader.line_num
    if not rows:
        return rows, None
    is_r_like = delimiter in " \t" or sample[rows[-1][0] - first].startswith('"')
    return rows, find_top(rows, layout.header, layout.skip_rows is None, is_r_like)


def _detect_delimiter(sample: list[str], layout: Layout) -> str:
    """Return the delimiter that cuts the most rows into as many cells as the header has."""

    def merit(delimiter: str) -> tuple[int, int, int, bool]:
        rows, top = _survey(sample, 0, delimiter, layout)
        if top is None or (delimiter == " " and not _is_spaced(sample, rows, top, layout)):
            return 0, 0, 0, delimiter == ","
        if top.width > 1:
            return top.n_fitting, delimiter != " ", top.width - top.n_notes, False
        cut = sum(len(row) > 1 for _, row in rows)  # under a title; a single column has few
        return cut if 2 * cut > len(rows) else 0, 1, 1, delimiter == ","

    # Tabs that only follow another delimiter line the columns up.
    unquoted = _QUOTED.sub('""', "".join(sample)) if layout.quoting else "".join(sample)
    is_aligned = "\t" in unquoted and "\t" not in _ALIGNMENT.sub("", unquoted)
    return max(_DELIMITERS[is_aligned:] + " ", key=merit)


def _is_spaced(sample: list[str], rows: list[Line], top: Top, layout: Layout) -> bool:
    """Say whether spaces clearly separate cells, as they also stand inside values."""
    if not layout.header:
        return top.width > 1
    header = sample[top.line].strip()
    if not set(_QUOTED.sub("", header)).isdisjoint(";,|"):
        return False
    # Two words in every row may be one column, of full names for example.
    is_regular = top.n_fitting == len(rows) > 2 and top.width > 2
    return top.width > 1 and (is_regular or top.has_row_names or header.startswith('"'))


def _quotes_all_words(text: str) -> bool:
    """Say whether the text is as R writes it: only numbers, logicals and NA are without quotes."""
    bare = _BARE_IN_R.sub("", _QUOTED.sub("", text).partition('"')[0])
    return '"' in text and not any(map(str.isalpha, bare))


def _quotes_rarely(text: str, delimiter: str) -> bool:
    """Say whether cells are quoted only for a reason, so that ``"?"`` is meant as a value."""
    cells = (cell[1:-1] for cell in set(_QUOTED.findall(text)))
    return all(cell in ("NA", "?") or {delimiter, '"', "\n"} & set(cell) for cell in cells)
