"""How numbers, booleans and other values are spelled in a file."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from cuelearn._arrays import Floats
from cuelearn.data._values import Value
from cuelearn.data.formats._source import Cell

BOOLEANS = {"true": True, "false": False}
FRACTION = re.compile(r"[-+−]?[0-9]*[.,][0-9]+([eE][-+]?[0-9]+)?")
THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}([,.'’_\s][0-9]{2,3})*[,.'’_\s][0-9]{3}([.,][0-9]+)?")

_UNKNOWN = frozenset(["?", "na", "n/a", "n.a.", "#n/a", "<na>", "null"])
_MINUS = "\u2212"  # as spreadsheets write it in Nordic locales
_CODE = re.compile(r"0[0-9]+")
_MAY_HOLD_A_CODE = re.compile(r"\n[^\S\n]*0[0-9]")


def to_number(text: str, decimal: str = ".") -> float | None:
    """Return the number that a text spells, NaN for ``n/a`` and the like, and otherwise None."""
    try:
        return next(_floats([text], text, decimal))
    except ValueError:
        return math.nan if text.lower() in _UNKNOWN else None


def to_numbers(cells: Sequence[Cell], marks: Iterable[str], decimal: str) -> Floats | None:
    """Convert many raw cells at once; None means that some cell needs a closer look."""
    as_nan: dict[Any, Any] = dict.fromkeys([None, "NA", *marks], "nan")
    texts = list(map(as_nan.get, cells, cells))
    joined = "\n".join(["", *texts])
    try:
        numbers = np.fromiter(_floats(texts, joined, decimal), np.float64, len(texts))
    except ValueError:
        return None
    return None if np.isinf(numbers).any() or _MAY_HOLD_A_CODE.search(joined) else numbers


def _floats(texts: Iterable[str], joined: str, decimal: str) -> Iterator[float]:
    """As ``float``, but refuse what a table does not mean as a number, such as ``1_2``."""
    is_plain = joined.replace(_MINUS, "").isascii() and "_" not in joined
    if not is_plain or (decimal != "." and "." in joined):
        raise ValueError
    if decimal != "." or _MINUS in joined:
        texts = (text.replace(decimal, ".").replace(_MINUS, "-") for text in texts)
    return map(float, texts)


def is_code(text: str) -> bool:
    """Say whether a text is digits that a number would not keep, such as ``007``."""
    return _CODE.fullmatch(text) is not None


def decimal_mark(columns: Iterable[Sequence[Cell]]) -> str | None:
    """Return the decimal mark that columns of numbers show, if any. ``1,200`` shows nothing."""
    fractions: list[str] = []
    for cells in columns:
        texts = {cell.strip() for cell in set(cells) if cell} - {""}
        if found := list(filter(FRACTION.fullmatch, texts)):
            n_words = sum(to_number(text.replace(",", ".")) is None for text in texts)
            fractions += found if 2 * n_words < len(texts) else []
    clear = "".join(text for text in fractions if not THOUSANDS.fullmatch(text))
    if "," in clear and "." not in clear:
        return ","
    return "." if any("." in text for text in fractions) else None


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
