"""How numbers, booleans and other values are spelled in a file."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from cuelearn._arrays import Floats
from cuelearn.data._values import Value
from cuelearn.data.formats._source import Cell, Source

BOOLEANS = {"true": True, "false": False}

_CODE = re.compile(r"0[0-9]+")
_MAY_HOLD_A_CODE = re.compile(r"\n[^\S\n]*0[0-9]")
_AS_NAN: dict[Any, str] = {None: "nan", "NA": "nan"}
_AS_NAN_IN_CSV = _AS_NAN | {"": "nan", "?": "nan"}


def to_number(text: str, decimal: str = ".") -> float | None:
    """Return the number that a text spells, NaN for ``NA``, and otherwise None."""
    if text == "NA":
        return math.nan
    if not _may_be_numbers(text, decimal):
        return None
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return None


def is_code(text: str) -> bool:
    """Say whether a text is digits that a number would not keep, such as ``007``."""
    return _CODE.fullmatch(text) is not None


def plain_numbers(cells: Sequence[Cell], source: Source) -> Floats | None:
    """Convert many raw cells at once; None means that some cell needs a closer look."""
    decimal, marks = source.decimal, _AS_NAN if source.is_typed else _AS_NAN_IN_CSV
    texts: list[Any] = list(map(marks.get, cells, cells))
    joined = "\n" + "\n".join(texts)
    if not _may_be_numbers(joined, decimal) or _MAY_HOLD_A_CODE.search(joined):
        return None
    if decimal != ".":
        texts = [text.replace(decimal, ".") for text in texts]
    try:
        numbers = np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:
        return None
    return None if np.isinf(numbers).any() else numbers


def _may_be_numbers(text: str, decimal: str) -> bool:
    """Rule out what ``float`` accepts but a table does not mean as a number, such as ``1_2``."""
    return text.isascii() and "_" not in text and (decimal == "." or "." not in text)


def spell(value: Value) -> str:
    """Return a value as a file shows it. A number is exact, and has no needless ``.0``."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)


def from_json(text: str) -> Value | None:
    """Return the value that a text spells in JSON, with lists as tuples; None if there is none."""
    try:
        return _as_value(json.loads(text))
    except (ValueError, RecursionError):
        return None


def _as_value(parsed: object) -> Value:
    if isinstance(parsed, list):
        return tuple(map(_as_value, parsed))
    if isinstance(parsed, str | int) or (isinstance(parsed, float) and math.isfinite(parsed)):
        return parsed
    raise ValueError(parsed)


def booleans_or_words(texts: Sequence[str]) -> list[Value]:
    """Return texts as booleans if they all are ``true`` or ``false``, in any case."""
    if all(text.lower() in BOOLEANS for text in texts):
        return [BOOLEANS[text.lower()] for text in texts]
    return list(texts)
