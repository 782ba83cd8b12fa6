"""Every error and warning that cuelearn raises."""

from __future__ import annotations

import sys
import unicodedata
import warnings
from collections.abc import Iterable

_MOST_LISTED = 8
_LONGEST_QUOTED = 60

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


class CuelearnError(Exception):
    """The base of every error that cuelearn raises on purpose."""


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


class CuelearnWarning(UserWarning):
    """The input is usable, but probably not what was meant."""


class DataConversionWarning(CuelearnWarning):
    """The input was reshaped. scikit-learn recognises this warning by its name."""


def quoted(value: object) -> str:
    """Return a value as a message shows it: on one line, and cut if it is long."""
    text = repr(value)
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
    near = get_close_matches(str(wrong).casefold()[:_LONGEST_QUOTED], by_text, n=1)
    if near:
        return f"Did you mean {quoted(by_text[near[0]])}?"
    return f"{lead}: {listed(choices)}."


def warn(message: str) -> None:
    """Issue a :class:`CuelearnWarning` that points at the caller's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cuelearn."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CuelearnWarning, stacklevel=level)
