"""How the text form writes a name, a value or a count."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from cuelearn.data import Date, Value

Counts: TypeAlias = tuple[tuple[Value, float], ...]
"""Classes, each with its weight among some training rows."""

ESCAPES = {"\\": "\\", '"': '"', "'": "'", "n": "\n", "r": "\r", "t": "\t"}

_RESERVED = frozenset({
    "always", "and", "conflict", "conflicts", "contains", "default", "elif", "else", "elseif",
    "false", "feature", "has", "if", "in", "is", "lacks", "not", "or", "otherwise", "then", "true",
})  # fmt: skip
_PLAIN_WORD = re.compile(r"[^\W\d][\w*+%./@$-]*")
_ESCAPED = {ord(meaning): "\\" + letter for letter, meaning in ESCAPES.items() if letter != "'"}


def literal(value: Value) -> str:
    """Return a name or a value so that it reads back with the same type, quoted only if need be."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Date):
        return quote(text) if " " in (text := repr(value)) else text
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return repr(float(value) if isinstance(value, float) else int(value))  # an enum's number
    if _PLAIN_WORD.fullmatch(value) and value.lower() not in _RESERVED and value != "None":
        return str.__str__(value)
    return quote(value)


def quote(text: str) -> str:
    """Return a string in double quotes, as both the text form and Python read it."""
    return f'"{visible(text.translate(_ESCAPED))}"'


def operand(value: Value) -> str:
    """Return what a feature is compared with: a literal, but 2 for 2.0."""
    return literal(value).removesuffix(".0") if isinstance(value, float) else literal(value)


def visible(text: str) -> str:
    """Return text with an escape for each character that cannot be seen or safely printed."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape(ord(char)) for char in text)


def rounded(weight: float) -> float:
    """Return a count as it is shown: to two decimals, or two digits if it is smaller than 1."""
    return round(float(weight), 2) if weight >= 1 else float(f"{weight:.2g}")


def counts_text(counts: Iterable[tuple[Value, float]], exact: bool = False) -> str:
    """Return ``[a: 12, b: 1.5]``, the heaviest class first."""
    heaviest_first = sorted((pair for pair in counts if pair[1]), key=lambda pair: -pair[1])
    pairs = (
        f"{literal(label)}: {operand(n if exact else rounded(n))}" for label, n in heaviest_first
    )
    return f"[{', '.join(pairs)}]"


def _escape(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def points_text(points: float) -> str:
    return f"+{operand(float(points))}" if points > 0 else operand(points + 0.0)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
