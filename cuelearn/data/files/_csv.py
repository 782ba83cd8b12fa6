"""Cut delimited text into rows with the ``csv`` module, after finding its delimiter.

These make no difference to what is read: quoting, spaces around names and values, no-break spaces,
the kind of line end, blank or separator-only rows, a trailing separator, Excel's ``sep=;`` line,
decimal commas, and whether accents are composed. A tabbed line with the right number of tabs is a
row, whatever quotation marks it holds.
"""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from io import StringIO
from itertools import chain, pairwise, starmap
from typing import Any, TextIO

from cuelearn._errors import DataError, Option, quoted
from cuelearn._files import PathLike, reading
from cuelearn.data._spelling import composed
from cuelearn.data.files._rows import (
    SAMPLED_ROWS,
    WITHOUT_QUOTING,
    Line,
    Top,
    find_top,
    n_filled,
    no_header,
    open_rows,
    warn_of_notes,
)
from cuelearn.data.files._source import (
    GUARDED,
    LITERAL,
    LITERALS,
    LONGEST_LINE,
    Layout,
    Lines,
    Source,
    fault,
    in_quotes,
)

_DELIMITERS = "\t;,|"  # in a tie, the first is the least likely to be part of a value
_BLOCK = 2**16  # characters
_STATED_DELIMITER = re.compile(r'"?sep=([^"\n\0])"?[;,\t ]*\n', re.IGNORECASE)
_ALIGNMENT = re.compile(r"[;,|][ \t]+")
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_BARE_IN_R = re.compile(r"NaN|NA|TRUE|FALSE|Inf|(?<=[0-9])[eE](?=[-+0-9])")
_QUOTED_MARK = re.compile(rf'"(?<!"")({"|".join(map(re.escape, sorted(LITERALS)))})"(?!")')
_WHOLLY_QUOTED = re.compile(r' *"[^"]*(?:""[^"]*)*"\s*')
_STRAY_QUOTE = re.compile(r'"(?<![^\t\n ]")(?![^"\t\n]*(?:""[^"\t\n]*)*" *[\t\n])')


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
        sample, first, delimiter = sample[1:], first + 1, delimiter or stated[1]
    delimiter = delimiter or _detect_delimiter(sample, layout)
    rows, top = _survey(sample, first, delimiter, layout)
    tokeniser = _Tokeniser(path, delimiter, layout, sample)
    if top is None:
        for _ in tokeniser.rows(sample, first):
            pass  # to report the row that could not be read, if that is the cause
        raise no_header(path, layout)
    warn_of_notes(path, rows, top)
    start = top.line if layout.has_header else first
    text = "".join(sample[start - first :])
    is_from_r = layout.has_quotes and _quotes_all_words(text)
    tokeniser.quotes_rarely = _quotes_rarely(text, delimiter)
    literals = LITERALS if tokeniser.quotes_rarely else {"NA"} if is_from_r else ()
    tokeniser.literals = set(literals).difference(layout.missing or ())
    blocks = chain([text], iter(partial(lines.read_block, _BLOCK), ""))
    source = open_rows(path, tokeniser.rows(blocks, start), top, layout, delimiter)
    source.is_from_r = is_from_r
    return source


def _reader(lines: Iterable[str], delimiter: str, quoting: bool, strict: bool = False) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ") for line in lines)
    style: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=delimiter, quoting=style, skipinitialspace=True, strict=strict
    )


class _Tokeniser:
    """The ``csv`` module, told to be strict, and given what it would misread in another form."""

    def __init__(self, path: PathLike, delimiter: str, layout: Layout, sample: list[str]) -> None:
        self._path, self._delimiter, self._layout, self._sample = path, delimiter, layout, sample
        self.literals: set[str] = set()
        self.quotes_rarely = False
        cut = re.escape(delimiter)
        pad = rf"[^\S\n{LITERAL}{cut}]"
        # Around a quoted cell, csv accepts only spaces, and only before it.
        self._padding = re.compile(rf'"(?:{pad}+(?:{cut}|\n)|(?<={pad}")(?<! "))')
        cell = r'"[^"]*(?:""[^"]*)*(?:"|\Z)'
        self._padded = re.compile(rf"(?<![^{cut}]){pad}*({cell}){pad}*(?={cut}|$)")
        self._guard = re.compile(rf"\"'(?<![^{cut}\n]\"')(?={GUARDED.pattern})")
        counts = Counter(line.count("\t") for line in sample if "\t" in line)
        is_tabbed = delimiter == "\t" and layout.quoting is None and counts
        self._n_tabs = counts.most_common(1)[0][0] if is_tabbed else None

    def rows(self, blocks: Iterable[str], first: int, strict: bool = True) -> Iterator[Line]:
        """Yield the rows in blocks of whole lines, of which the first has this number."""
        line = first

        def mended(block: str, following: str) -> Iterator[str]:
            lines = [*StringIO(block), following]
            for at, text in enumerate(lines[:-1]):
                if first + reader.line_num > line:  # the line starts inside quotes
                    yield self._padded.sub(r"\1", f'"{text}')[1:]
                    continue
                if '"' in text and text.count("\t") == self._n_tabs:
                    text = _as_tabbed_row(text, map(lines.__getitem__, range(at + 1, len(lines))))
                yield self._padded.sub(r"\1", text)

        def lines_of(block: str, following: str) -> Iterable[str]:
            if not self._layout.has_quotes or '"' not in block:
                return StringIO(block)
            block = _QUOTED_MARK.sub(self._as_literal, block) if self.literals else block
            block = self._guard.sub('"', block) if self.quotes_rarely and "'" in block else block
            is_odd = (self._n_tabs and _STRAY_QUOTE.search(block)) or self._padding.search(block)
            return mended(block, following) if is_odd else StringIO(block)

        lines = chain.from_iterable(starmap(lines_of, pairwise(chain(blocks, [""]))))
        reader = _reader(lines, self._delimiter, self._layout.has_quotes, strict)
        try:
            for row in reader:
                following = first + reader.line_num
                if following - line > 1 and strict and self._layout.quoting is None:
                    self._check_joined_lines(row, line)
                yield line, row
                line = following
        except csv.Error:
            raise self._unreadable(line) from None

    def _as_literal(self, mark: re.Match[str]) -> str:
        return f'"{mark[1]}{LITERAL}"' if mark[1] in self.literals else mark[0]

    @cached_property
    def _usual_cells(self) -> set[str]:
        whole = (line for line in self._sample if '"' not in line)
        return {cell.strip() for line in whole for cell in line.split(self._delimiter)} - {""}

    def _check_joined_lines(self, row: list[str], line: int) -> None:
        """Two stray quotes in one column make a valid cell of all that lies between them."""
        cut = self._delimiter
        parts = list(filter(None, cut.join(row).split("\n")))
        are_rows = len(row) > 1 < len(parts) and all(
            part.removesuffix(cut).count(cut) < len(row) <= part.count(cut) + 1
            if cut != " "
            else len(row) - 1 <= len(part.split()) <= len(row)
            for part in parts
        )
        if not are_rows:
            return
        pieces = cut.join(cell for cell in row if "\n" in cell).replace("\n", cut).split(cut)
        if not pieces[0] or not self._usual_cells.isdisjoint(pieces):
            problem = f"quotes join {len(parts)} lines into one row, though each looks like a row."
            other = " If they are not, pass ", Option("quoting", True), "."
            raise fault(self._path, line, problem, *WITHOUT_QUOTING, *other)

    def _unreadable(self, line: int) -> DataError:
        too_long = f"a cell is over {csv.field_size_limit():,} characters"
        if not self._layout.has_quotes:
            return fault(self._path, line, f"{too_long}.")
        problem = f"a quoted value does not end with its closing quote, or {too_long}. "
        advice = "A quote inside a value is written twice."
        return fault(self._path, line, problem, advice, *WITHOUT_QUOTING)


def _as_tabbed_row(text: str, below: Iterable[str]) -> str:
    """Quote the stray quotes of a line with all its tabs, unless its last cell goes on below."""
    cells = text.removesuffix("\n").split("\t")
    following = next(filter(str.strip, below), text).lstrip("\n").partition("\n")[0]
    if cells[-1].count('"') % 2 and following.count("\t") != len(cells) - 1:
        return text
    return "\t".join(c if _WHOLLY_QUOTED.fullmatch(c) else in_quotes(c) for c in cells) + "\n"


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
    tokeniser = _Tokeniser("", delimiter, layout, sample)
    with suppress(DataError):  # reported when that row is read
        for row in tokeniser.rows(["".join(sample)], first, strict=False):
            if n_filled(row[1]):
                rows.append(row)
    if not rows:
        return rows, None
    is_r_like = delimiter in " \t" or sample[rows[-1][0] - first].startswith('"')
    return rows, find_top(rows, layout.has_header, layout.skip_rows is None, is_r_like)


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
    unquoted = _QUOTED.sub('""', "".join(sample)) if layout.has_quotes else "".join(sample)
    is_aligned = "\t" in unquoted and "\t" not in _ALIGNMENT.sub("", unquoted)
    return max(_DELIMITERS[is_aligned:] + " ", key=merit)


def _is_spaced(sample: list[str], rows: list[Line], top: Top, layout: Layout) -> bool:
    """Say whether spaces clearly separate cells, as they also stand inside values."""
    if not layout.has_header:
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
    return all(
        cell in LITERALS or GUARDED.match(cell) or {delimiter, '"', "\n"} & set(cell)
        for cell in cells
    )


_EXAMPLE = "as in 'prosody: accent, pause'"


def read_feature_sets(path: PathLike) -> dict[str, tuple[str, ...]]:
    """Read lines such as ``prosody: accent, pause``. A line that starts with ``#`` is a comment."""
    sets: dict[str, tuple[str, ...]] = {}
    with reading(path) as file:
        for number, line in enumerate(map(str.strip, Lines(file, path)), 1):
            if not line or line.startswith("#"):
                continue
            name, _, features = map(str.strip, line.partition(":"))
            if not name or not (names := split_names(features)):
                problem = f"expected a set's name and features, {_EXAMPLE}, not {quoted(line)}."
                raise fault(path, number, problem)
            if name in sets:
                raise fault(path, number, f"two sets are named {quoted(name)}.")
            sets[name] = tuple(names)
    if not sets:
        raise DataError(
            f"there are no feature sets. Write one on each line, {_EXAMPLE}.", file=path
        )
    return sets


def split_names(text: str) -> list[str]:
    """Return the names in ``a, b``. A name that holds a comma is in double quotes."""
    try:
        cells = next(_reader([text], ",", quoting=True))
    except csv.Error:
        raise DataError(f"Expected names separated by commas, not {quoted(text)}.") from None
    return [name for cell in cells if (name := composed(cell.strip()))]
