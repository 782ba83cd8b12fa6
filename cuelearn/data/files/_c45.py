"""Read C4.5's files: ``stem.names`` declares the columns of ``stem.data`` and ``stem.test``."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO, TypeAlias

from attrs import evolve

from cuelearn._errors import DataError, quoted, suggestion
from cuelearn._files import PathLike, exists, is_gzip
from cuelearn.data._schema import DEFAULT_TARGET
from cuelearn.data._spelling import composed
from cuelearn.data.files._source import (
    Cell,
    Field,
    Layout,
    Lines,
    Row,
    Source,
    batched,
    check_width,
    fault,
)

SUFFIXES = (".names", ".data", ".test")

_PIECE = re.compile(r"\\(.)|([,:|]|\.(?=[ \t\n|]|\Z))|([ \t\n]+)|([^\\,:|. \t\n]+|.)")
_DISCRETE = re.compile(r"discrete(?: ([0-9]{1,9}))?")
_FORMULA = re.compile(r"([^|:\\]*):=(?! *[,=])")
_ORDERED = "[ordered]"
_SELECTIONS = ("attributes included", "attributes excluded")

_Name: TypeAlias = tuple[int, str, str]
"""A line number, a name and what ends it: a mark, a line end, or a comma and a line end."""


def sibling(path: PathLike, suffix: str) -> Path:
    """Return the file with the same stem and this suffix, in any case, and maybe compressed."""
    plain = Path(path).with_suffix("") if is_gzip(path) else Path(path)
    ends = (suffix, suffix.upper(), f"{suffix}.gz", f"{suffix}.gz".upper())
    choices = [plain.with_name(plain.stem + end) for end in ends]
    return next(filter(exists, choices), choices[0])


def read_names(file: TextIO, path: PathLike) -> tuple[Field, ...]:
    """Return the columns that a ``.names`` file of C4.5 or C5.0 declares."""
    names = _names(file, path, is_header=True)
    classes = _values(names, path, "the classes")
    fields: dict[str, Field] = {}
    for line, name, end in names:
        if end != ":":
            raise fault(path, line, f"expected a colon after the feature name {quoted(name)}.")
        if name in fields:
            raise fault(path, line, f"two features are named {quoted(name)}.")
        values = _values(names, path, f"the values of {quoted(name)}")
        try:
            if name in _SELECTIONS:
                _select(fields, values, is_kept=name.endswith("included"), target=classes[0])
            else:
                fields[name] = _field(name, values)
        except DataError as error:
            raise fault(path, line, error) from None
        check_width(len(fields), path)
    if len(classes) == 1 and classes[0] in fields:  # C5.0 may name one of the columns instead
        fields[classes[0]] = evolve(fields[classes[0]], roles=frozenset(["target"]))
        return tuple(fields.values())
    target = DEFAULT_TARGET
    while target in fields:
        target += "_"
    return (*fields.values(), Field(target, "nominal", classes))


def _field(name: str, values: tuple[str, ...]) -> Field:
    if values[0].startswith(_ORDERED):
        values = (values[0].removeprefix(_ORDERED).lstrip(), *values[1:])
        if len({"", *values}) <= len(values):
            raise DataError(f"a value of {quoted(name)} is empty, or is there twice.")
        return Field(name, "nominal", values, ordered=True)
    kind = values[0] if len(values) == 1 else ""
    if discrete := _DISCRETE.fullmatch(kind):
        if int(discrete[1] or 0) < 2:
            raise DataError("write discrete with a number of values, at least 2.")
        return Field(name, "nominal", most_values=int(discrete[1]))
    if kind in ("date", "timestamp"):
        return Field(name, "numeric", dated=True)
    if kind == "time":
        raise DataError(
            f"{quoted(name)} is of C5.0's type {kind}, which cannot be read. Declare it as ignore, "
            "or write it as a number and declare it as continuous."
        )
    if kind == "continuous":
        return Field(name, "numeric", roles=frozenset(["weight"] if name == "case weight" else []))
    if kind in ("ignore", "label"):
        return Field(
            name, "nominal", roles=frozenset(["ignored" if kind == "ignore" else "metadata"])
        )
    return Field(name, "nominal", values)


def _select(fields: dict[str, Field], names: tuple[str, ...], is_kept: bool, target: str) -> None:
    """Follow C5.0's ``attributes included`` or ``attributes excluded``."""
    listed = set(names)
    for name in listed - fields.keys():
        raise DataError(f"there is no feature {quoted(name)}. {suggestion(name, fields)}")
    for name, field in fields.items():
        if (name in listed) != is_kept and name != target and not field.roles:
            fields[name] = evolve(field, roles=frozenset(["ignored"]))


def open_cases(file: TextIO, path: PathLike, fields: tuple[Field, ...], layout: Layout) -> Source:
    return Source(path, fields, batched(_cases(file, path, fields), len(fields)), layout)


def _values(names: Iterator[_Name], path: PathLike, what: str) -> tuple[str, ...]:
    values: dict[str, None] = {}
    for line, name, end in names:
        if end == ":":
            hint = " C5.0's thresholds on a numeric target cannot be read."
            hint = hint if what == "the classes" else ""
            raise fault(path, line, f"expected {what}, not {quoted(name + end)}.{hint}")
        if name in values:
            raise fault(path, line, f"{quoted(name)} is twice among {what}.")
        values[name] = None
        if not end.startswith(","):
            return tuple(values)
    raise DataError(f"the file ends before {what} do.", file=path)


def _cases(file: TextIO, path: PathLike, fields: tuple[Field, ...]) -> Iterator[Row]:
    """Yield each case. It goes on to the next line only after a comma, so a short row is found."""
    cells: list[Cell] = []
    first, width, start = 0, len(fields), ""
    for line, name, end in _names(file, path):
        if end == ":":
            field = fields[min(len(cells), width - 1)]
            if field.dated or "ignored" in field.roles:
                start += name + end  # of one of C5.0's times
                continue
            raise fault(path, line, rf"there is a colon after {quoted(name)}. Write it as \:.")
        first = first if cells else line
        cells.append(None if name == "?" else start + name)
        start = ""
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


def _names(file: TextIO, path: PathLike, is_header: bool = False) -> Iterator[_Name]:
    for number, line in enumerate(Lines(file, path), 1):
        if is_header and (formula := _FORMULA.match(line)):
            problem = f"{quoted(formula[1].strip())} is defined by one of C5.0's formulas"
            raise fault(path, number, f"{problem}, which cannot be read. Remove the definition.")
        names = _split(line)
        if all(name == ("", ",") for name in names):  # a spreadsheet's empty row
            continue
        if names and names[-1][1] == ",":
            names[-1] = names[-1][0], ",\n"
        for name, end in names:
            if not name:
                raise fault(path, number, "a name or value is empty. Write ? if it is unknown.")
            yield number, composed(name), end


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
