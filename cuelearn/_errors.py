"""Every error and warning that cuelearn raises."""

from __future__ import annotations

import sys
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import NamedTuple, TypeAlias

_MOST_LISTED = 8
_LONGEST_QUOTED = 60
_NOT_CALLERS = ("cuelearn", "functools", "contextlib")  # cached properties run in functools

__all__ = [
    "CuelearnError",
    "CuelearnWarning",
    "DataError",
    "MissingExtraError",
    "ModelError",
    "NotFittedError",
    "SettingError",
    "WriteError",
]


class Option(NamedTuple):
    """An argument that a message names. Python words it ``skip_rows=2``; a shell, as a flag."""

    name: str
    value: object = ...  # by default the name stands alone
    in_python: str = ""  # where Python's words are not ``name=value``

    def __str__(self) -> str:
        if self.in_python:
            return self.in_python
        return self.name if self.value is ... else f"{self.name}={quoted(self.value)}"


class Wording(NamedTuple):
    """Words that suit a Python caller alone, and what other front ends say in their place."""

    in_python: str
    elsewhere: str = ""

    def __str__(self) -> str:
        return self.in_python


def caller(name: str) -> Wording:
    """Return the start of a message that names a Python function. A command needs none."""
    return Wording(f"{name}: ")


Part: TypeAlias = "str | Option | Wording | Message"


class Message(Exception):
    """What errors and warnings share: parts that each front end words, and the facts.

    A part that is itself a message is quoted whole, and gives the facts that are not stated.
    """

    def __init__(
        self, *parts: Part, file: object = None, line: int | None = None, column: str | None = None
    ) -> None:
        self.file: str | None = None if file is None else str(file)
        self.line, self.column = line, column
        place = ", ".join(filter(None, [self.file, f"line {line}" if line else None]))
        self.parts: tuple[str | Option | Wording, ...] = tuple(
            self._flattened((f"{place}: ", *parts) if place else parts)
        )
        super().__init__("".join(map(str, self.parts)))

    @property
    def options(self) -> dict[str, object]:
        """The arguments that the message names, each with the value that it suggests, or None."""
        named = (part for part in self.parts if isinstance(part, Option))
        return {option.name: None if option.value is ... else option.value for option in named}

    def _flattened(self, parts: Iterable[Part]) -> Iterator[str | Option | Wording]:
        for part in parts:
            if isinstance(part, Message):
                self.file, self.line = self.file or part.file, self.line or part.line
                self.column = self.column or part.column
                yield from part.parts
            else:
                yield part


class CuelearnError(Message):
    """The base of every error that cuelearn raises on purpose.

    Attributes:
        file: The file at fault, or None.
        line: The number of the line at fault, counted from 1, or None.
        column: The name of the column at fault, or None.
        options: The arguments that the message names, each with the value that it suggests.
    """


class DataError(CuelearnError, ValueError):
    """A file, table, record or label cannot be used as given."""


class SettingError(CuelearnError, ValueError):
    """A learner's setting or a function's argument is impossible."""


class ModelError(CuelearnError, ValueError):
    """A model's text or file is malformed, or the model cannot do what was asked."""


class NotFittedError(CuelearnError, ValueError, AttributeError):
    """A learner was asked for a result before ``fit``."""


class WriteError(CuelearnError, OSError):
    """A file could not be written. What stood at its path is unchanged."""


class MissingExtraError(CuelearnError, ImportError):
    """An optional dependency is not installed."""


class CuelearnWarning(Message, UserWarning):
    """The input is usable, but probably not what was meant.

    It has the attributes of a :class:`CuelearnError`.
    """


class DataConversionWarning(CuelearnWarning):
    """The input was reshaped. scikit-learn recognises this warning by its name."""


def quoted(value: object) -> str:
    """Return a value as a message shows it: on one line, and cut if it is long."""
    try:
        text = repr(value)
    except ValueError:  # Python refuses to print a number of thousands of digits
        return "a very long number"
    if not unicodedata.is_normalized("NFC", text):  # it would look just like the composed one
        text = ascii(value)
    return text if len(text) <= _LONGEST_QUOTED else text[: _LONGEST_QUOTED - 3] + "..."


def one_line(text: str) -> str:
    """Return text with its line breaks and control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def listed(values: Iterable[object]) -> str:
    """Return the first few values for a message."""
    values = list(values)
    shown = ", ".join(map(quoted, values[:_MOST_LISTED])) or "none"
    hidden = len(values) - _MOST_LISTED
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def suggestion(wrong: object, choices: Iterable[object], lead: str = "The choices are") -> str:
    """Return a sentence that gives the choice nearest to ``wrong``, or else lists the choices."""
    from difflib import get_close_matches  # slow to import, and only errors need it

    choices = list(choices)
    by_text = {str(choice).casefold()[:_LONGEST_QUOTED]: choice for choice in choices}
    near = get_close_matches(str(wrong).casefold()[:_LONGEST_QUOTED], by_text, n=1, cutoff=0.65)
    if near:
        return f"Did you mean {quoted(by_text[near[0]])}?"
    return f"{lead}: {listed(choices)}."


def warn(
    *parts: Part,
    file: object = None,
    line: int | None = None,
    column: str | None = None,
    kind: type[CuelearnWarning] = CuelearnWarning,
) -> None:
    """Issue a :class:`CuelearnWarning` that points at the caller's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_CALLERS:
        frame, level = frame.f_back, level + 1
    warnings.warn(kind(*parts, file=file, line=line, column=column), stacklevel=level)


def require(module: str, *, extra: str) -> ModuleType:
    """Return an optional module, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise MissingExtraError(
            f"This needs {package}: install cuelearn with its [{extra}] extra, "
            f"or run 'pip install {package}'."
        ) from error
