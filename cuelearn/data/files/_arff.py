"""Read Weka's ARFF. Where Weka would silently drop or shift a value, this refuses the line.

That is an empty or surplus field, a stray quote, an unknown escape, or a string that a sparse row
omits. Commas at the end of a whole row are ignored.

The pattern of a ``date`` may use years, months, days, hours, minutes, seconds, ``SSS`` and zones.
As in Weka, a date without a year is in 1970, a two-digit year lies between 80 years ago and 20
years from now, and a date before October 1582 is Julian.
"""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Iterator
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path
from typing import TextIO, TypeAlias

from attrs import evolve

from cuelearn._errors import DataError, quoted
from cuelearn._files import PathLike, reading
from cuelearn.data._dates import Date
from cuelearn.data._spelling import composed, to_number
from cuelearn.data.files._source import (
    Cell,
    Field,
    Layout,
    Lines,
    Role,
    Row,
    Source,
    batched,
    check_width,
    fault,
)

NOTE = "% cuelearn:"
"""Starts a comment that says what ARFF cannot about the next attribute."""

MOST_SPARSE_CELLS = 5 * 10**7

_TOKEN = re.compile(
    r"""[ \t\n]*(?:
        (?P<mark>[{},])
      | (?P<token>'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|[^ \t\n{},%'"]+)
        (?P<stuck>[^ \t\n{},%]?)
      | (?P<end>%|\Z)
      | .
    )""",
    re.VERBOSE,
)
_PLAIN_ROW = re.compile(r"""[^ \t\n{}%'"]*\n?""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"} | {mark: mark for mark in "\\'\"%"}
_MARKS = ("{", "}", ",")
_ROLES: frozenset[Role] = frozenset(["group", "metadata"])

_NumberedLines: TypeAlias = Iterator[tuple[int, str]]


def open_arff(file: TextIO, path: PathLike, layout: Layout) -> Source:
    lines = enumerate(Lines(file, path), 1)
    fields = _read_header(lines, path)
    rows = _read_rows(_limited(lines, len(fields), path, layout), fields, path)
    return Source(path, tuple(fields), batched(rows, len(fields)), layout)


def _limited(
    lines: _NumberedLines, width: int, path: PathLike, layout: Layout | None = None
) -> _NumberedLines:
    """Yield the lines, unless the sparse ones among them fill too many cells.

    Expanding them is slow, so with a layout the whole file is first counted on its own.
    """
    n_cells = 0
    for number, line in lines:
        if line.lstrip(" \t").startswith("{"):
            if not n_cells and layout is not None and Path(path).is_file():
                with reading(path, layout.encoding) as file:
                    rows = islice(enumerate(Lines(file, path), 1), number - 1, None)
                    deque(_limited(rows, width, path), maxlen=0)
            if (n_cells := n_cells + width) > MOST_SPARSE_CELLS:
                raise fault(path, number, f"the sparse rows fill over {MOST_SPARSE_CELLS:,} cells.")
        yield number, line


def _read_header(lines: _NumberedLines, path: PathLike) -> list[Field]:
    fields, names = list[Field](), set()
    notes: list[str] = []
    for number, line in lines:
        keyword = "".join(line.split(maxsplit=1)[:1]).partition("%")[0].lower()
        if line.startswith(NOTE):
            notes = line.removeprefix(NOTE).split()
        try:
            if keyword == "@attribute":
                fields.append(_attribute(_tokens(line)[1:], notes))
                notes = []
                if (name := fields[-1].name) in names:
                    raise DataError(f"two attributes are named {quoted(name)}.")
                names.add(name)
            elif keyword == "@data":
                if not fields or len(_tokens(line)) > 1:
                    raise DataError("@data must follow the attributes, on a line of its own.")
                return fields
            elif keyword not in ("", "@relation"):
                found = quoted(line.strip())
                raise DataError(f"expected @relation, @attribute or @data, not {found}.")
        except DataError as error:
            raise fault(path, number, error) from None
        check_width(len(fields), path)
    raise DataError("there is no @data line, so this is not a whole ARFF file.", file=path)


def _attribute(tokens: list[str], notes: list[str]) -> Field:
    if len(tokens) < 2 or tokens[0] in _MARKS:
        raise DataError("@attribute needs a name and a type.")
    name, kind, rest = composed(_text(tokens[0])), tokens[1].lower(), tokens[2:]
    if kind == "{" and rest[-1:] == ["}"]:
        values = tuple(composed(_text(token)) for token in _items(rest[:-1]))
        if len(set(values)) < len(values):
            raise DataError(f"{quoted(name)} lists a value twice.")
        attribute = Field(
            name, "nominal", values, inferred="inferred" in notes, ordered="ordered" in notes
        )
    elif kind in ("numeric", "real", "integer") and (not rest or rest[0][0] in "[("):
        attribute = Field(name, "numeric")
    elif kind == "string" and not rest:
        attribute = Field(name, "text" if "text" in notes else "nominal")
    elif kind == "date" and len(rest) <= 1:
        form = None if "iso" in notes else _date_format(_text(*rest) if rest else _ISO_DATE)
        attribute = Field(name, "numeric", dated=True, date_format=form)
    elif kind == "relational":
        raise DataError(f"{quoted(name)} is relational, and only flat tables can be read.")
    else:
        raise DataError(
            f"the type of {quoted(name)} must be numeric, string, date or {{a list}} on one line, "
            f"not {quoted(' '.join(tokens[1:]))}. A name with spaces needs quotes."
        )
    roles = frozenset(role for role in _ROLES if role in notes)
    return evolve(attribute, as_json="json" in notes, roles=roles)


def _read_rows(lines: _NumberedLines, fields: list[Field], path: PathLike) -> Iterator[Row]:
    width, has_dates = len(fields), any(field.date_format is not None for field in fields)
    omitted = [
        ("1970-01-01" if f.dated else "0")
        if f.kind == "numeric"
        else next(iter(f.values or ()), None)
        for f in fields
    ]
    for number, line in lines:
        if _PLAIN_ROW.fullmatch(line) and not has_dates:  # most rows need no tokeniser
            plain = line.rstrip("\n").split(",")
            if len(plain) == width and all(plain):
                yield number, [None if cell == "?" else cell for cell in plain], 1.0
                continue
        try:
            tokens = _tokens(line)
            while tokens[-1:] == [","]:  # a row that is short without them is still refused
                tokens.pop()
            if not tokens:
                continue
            weight = _pop_weight(tokens)
            if tokens[0] == "{":
                cells = _sparse_cells(tokens, fields, omitted)
            else:
                cells = _dense_cells(tokens, fields)
        except DataError as error:
            raise fault(path, number, error) from None
        yield number, cells, weight


def _pop_weight(tokens: list[str]) -> float:
    if len(tokens) <= 3 or tokens[-3] != "{" or tokens[-1] != "}":
        return 1.0
    if (weight := to_number(tokens[-2])) is None or not 0 <= weight < math.inf:
        raise DataError(f"a weight must be a number, 0 or more, not {quoted(tokens[-2])}.")
    del tokens[-4 if tokens[-4] == "," and len(tokens) > 4 else -3 :]
    return weight


def _dense_cells(tokens: list[str], fields: list[Field]) -> list[Cell]:
    cells = _items(tokens)
    if len(cells) != len(fields):
        raise DataError(
            f"there are {len(cells)} values for {len(fields)} attributes. "
            "Separate them by commas, and write ? for an unknown one."
        )
    return list(map(_cell, cells, fields))


def _sparse_cells(tokens: list[str], fields: list[Field], omitted: list[Cell]) -> list[Cell]:
    items = _items(tokens[1:-1])
    if tokens[-1] != "}" or len(items) % 2:
        raise DataError("a sparse row is written {index value, index value}.")
    cells, given = omitted.copy(), set()
    for index, token in zip(items[::2], items[1::2], strict=True):
        position = int(index) if index.isdecimal() and len(index) < 10 else -1
        if not 0 <= position < len(cells) or position in given:
            raise DataError(
                f"the index {quoted(index)} is repeated, or is not from 0 to {len(cells) - 1}."
            )
        given.add(position)
        cells[position] = _cell(token, fields[position])
    if None in omitted:
        for position, default in enumerate(omitted):
            if default is None and position not in given:
                name = quoted(fields[position].name)
                raise DataError(f"the sparse row omits {name}, which has no first value.")
    return cells


def _tokens(line: str) -> list[str]:
    """Return a line's marks and values, the values still in their quotes."""
    tokens = []
    for match in _TOKEN.finditer(line):
        if match["end"] is not None:
            break
        if match["stuck"] or not (token := match["mark"] or match["token"]):
            raise DataError(
                f"there is a stray or unclosed quote at {quoted(line[match.start() :].strip())}. "
                r"Write it's as 'it\'s'."
            )
        tokens.append(token)
    return tokens


def _items(tokens: list[str]) -> list[str]:
    """Return the values of a list whose separators are commas or spaces."""
    for before, token in zip([",", *tokens], [*tokens, ","], strict=True) if tokens else ():
        if token == before == ",":
            raise DataError("a value is empty. Write ? if it is unknown.")
        if token in ("{", "}"):
            raise DataError(f"{token} is out of place. A value with braces needs quotes.")
    return [token for token in tokens if token != ","]


def _cell(token: str, field: Field) -> Cell:
    if token == "?":
        return None
    return _text(token) if field.date_format is None else _iso_date(_text(token), field.date_format)


def _text(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if "\\" not in token:
        return token[1:-1]
    text = _ESCAPE.sub(_unescape, token[1:-1])
    try:  # Java writes a character beyond U+FFFF as two escapes.
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise DataError(f"{quoted(token)} escapes half of a character.") from None


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) > 1:
        return chr(int(code[1:], 16))
    if code not in _ESCAPED:
        raise DataError(f"\\{code} is not an escape. Write a backslash as \\\\.")
    return _ESCAPED[code]


_ISO_DATE = "yyyy-MM-dd'T'HH:mm:ss"

_PARTS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p", "mm": "%M", "m": "%M",
    "ss": "%S", "s": "%S", "SSS": "%f", "Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z",
}  # fmt: skip
_FIRST_GREGORIAN_DAY = (1582, 10, 15)
_DAY = 86_400  # seconds


def _date_format(pattern: str) -> str:
    """Translate one of Java's date patterns for ``strptime``."""

    def translate(match: re.Match[str]) -> str:
        part = match[0]
        if part[0] in "'%":
            return (part.strip("'") or "'").replace("%", "%%")
        if part not in _PARTS:
            raise DataError(
                f"the date pattern {quoted(pattern)} has {quoted(part)}; "
                f"only {', '.join(_PARTS)} can be read."
            )
        return _PARTS[part]

    return re.sub(r"'[^']*'|%|([A-Za-z])\1*", translate, pattern)


def _iso_date(text: str, form: str) -> str:
    """Return the moment that Weka makes of a date, in UTC unless it has a zone."""
    parts = re.findall("%.", form)
    try:
        if "%Y" in parts or "%y" in parts:
            moment = datetime.strptime(text, form)
        else:
            moment = datetime.strptime(f"{text}|1970", f"{form}|%Y")
        moment = moment.replace(tzinfo=moment.tzinfo or timezone.utc)
        if "%y" in parts:
            moment = _near_today(moment)
    except (ValueError, re.error):
        raise DataError(f"{quoted(text)} is not a date of the declared pattern.") from None
    seconds = moment.timestamp()
    if moment.timetuple()[:3] < _FIRST_GREGORIAN_DAY:  # Java takes it for a Julian date
        centuries = (moment.year - (moment.month <= 2)) // 100
        seconds += (centuries - centuries // 4 - 2) * _DAY
    return repr(Date(seconds * 1000))


def _near_today(moment: datetime) -> datetime:
    """Put a date with a two-digit year in the century that began 80 years ago, as Java does."""
    today = datetime.now(timezone.utc)
    year = today.year - 80 + (moment.year - today.year + 80) % 100
    is_too_early = year == today.year - 80 and moment.timetuple()[1:6] < today.timetuple()[1:6]
    return moment.replace(year=year + 100 if is_too_early else year)
