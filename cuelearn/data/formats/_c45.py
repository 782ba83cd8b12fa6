"""Read C4.5's files: ``stem.names`` declares the columns of ``stem.data`` and ``stem.test``."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO, TypeAlias

from cuelearn._errors import DataError, quoted
from cuelearn._files import PathLike
from cuelearn.data._schema import DEFAULT_TARGET
from cuelearn.data.formats._source import (
    Cell,
    Field,
    Lines,
    Row,
    Source,
    batched,
    check_width,
    composed,
    fault,
)

SUFFIXES = (".names", ".data", ".test")

_PIECE = re.compile(r"\\(.)|([,:|]|\.(?=[ \t\n|]|\Z))|([ \t\n]+)|([^\\,:|. \t\n]+|.)")
_DISCRETE = re.compile(r"discrete(?: ([0-9]{1,9}))?")

_Name: TypeAlias = tuple[int, str, str]
"""A line number, a name and what ends it: a mark, a line end, or a comma and a line end."""


def sibling(path: PathLike, suffix: str) -> Path:
    """Return the file with the same stem and this suffix, in whichever case it exists."""
    choices = [Path(path).with_suffix(spelling) for spelling in (suffix, suffix.upper())]
    return next(filter(Path.exists, choices), choices[0])


def read_names(file: TextIO, path: PathLike) -> tuple[Field, ...]:
    """Return the features that a ``.names`` file declares, and then the target."""
    names = _names(file, path)
    classes = _values(names, path, "the classes")
    fields: dict[str, Field] = {}
    for line, name, end in names:
        if end != ":":
            raise fault(path, line, f"expected a colon after the feature name {quoted(name)}.")
        if name in fields:
            raise fault(path, line, f"two features are named {quoted(name)}.")
        values = _values(names, path, f"the values of {quoted(name)}")
        if len(values) == 1 and (discrete := _DISCRETE.fullmatch(values[0])):
            if int(discrete[1] or 0) < 2:
                raise fault(path, line, "write discrete with a number of values, at least 2.")
            fields[name] = Field(name, "nominal", most_values=int(discrete[1]))
        elif values == ("continuous",):
            fields[name] = Field(name, "numeric")
        elif values == ("ignore",):
            fields[name] = Field(name, "nominal", is_ignored=True)
        else:
            fields[name] = Field(name, "nominal", values)
        check_width(len(fields), path)
    target = DEFAULT_TARGET
    while target in fields:
        target += "_"
    return (*fields.values(), Field(target, "nominal", classes))


def open_cases(file: TextIO, path: PathLike, fields: tuple[Field, ...]) -> Source:
    return Source(path, fields, batched(_cases(file, path, len(fields)), len(fields)))


def _values(names: Iterator[_Name], path: PathLike, what: str) -> tuple[str, ...]:
    values: dict[str, None] = {}
    for line, name, end in names:
        if end == ":":
            raise fault(path, line, f"expected {what}, not {quoted(name + end)}.")
        if name in values:
            raise fault(path, line, f"{quoted(name)} is twice among {what}.")
        values[name] = None
        if not end.startswith(","):
            return tuple(values)
    raise DataError(f"{path}: the file ends before {what} do.")


def _cases(file: TextIO, path: PathLike, width: int) -> Iterator[Row]:
    """Yield each case. It goes on to the next line only after a comma, so a short row is found."""
    cells: list[Cell] = []
    first = 0
    for line, name, end in _names(file, path):
        if end == ":":
            raise fault(path, line, rf"there is a colon after {quoted(name)}. Write it as \:.")
        first = first if cells else line
        cells.append(None if name == "?" else name)
        if len(cells) == width and end != ",":
            yield first, cells, 1.0
            cells = []
        elif not end.startswith(","):
            break
    if cells:
        raise fault(
            path,
            first,
            f"the case has {len(cells)} values, but the features and the class make {width}.",
        )


def _names(file: TextIO, path: PathLike) -> Iterator[_Name]:
    for number, line in enumerate(Lines(file, path), 1):
        names = _split(line)
        if all(name == ("", ",") for name in names):  # a spreadsheet's empty row
            continue
        if names and names[-1][1] == ",":
            names[-1] = names[-1][0], ",\n"
        for name, end in names:
            if not name:
                raise fault(path, number, "a name or value is empty. Write ? if it is unknown.")
            yield number, composed(name) or "", end


def _split(line: str) -> list[tuple[str, str]]:
    """Return each name of a line, and the mark that ends it."""
    names: list[tuple[str, str]] = []
    parts: list[str] = []
    gap = ""
    for escaped, mark, blank, text in _PIECE.findall(line):
        if mark == "|":
            break
        if mark:
            names.append(("".join(parts), mark))
            parts = []
        elif not blank:
            parts.append((gap if parts else "") + (escaped or text))
        gap = " " if blank else ""
    if parts:
        names.append(("".join(parts), "\n"))
    return names
