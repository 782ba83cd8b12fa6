"""What a single cell means: a missing value, a number, a nominal value or a text."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterable
from datetime import date
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cuelearn._errors import DataError, Wording, quoted

Value: TypeAlias = "str | bool | int | float | tuple[Value, ...]"
"""A nominal value or a label. Tuples serve as labels with several parts."""

PUNCTUATION = '.,;:!?()[]{}"“”«»…—–¿¡。，、！？'
TOKEN_CONTAINERS = (list, tuple, set, frozenset, np.ndarray)

UNKNOWN_MARK = Wording("None", "?")

_SET_APART = str.maketrans({mark: f" {mark} " for mark in PUNCTUATION})
_NOT_REAL = (complex, np.complexfloating, np.timedelta64)
_LARGEST = sys.float_info.max
_MOST_DIGITS = 4000  # Python refuses to print much longer numbers
_TOO_LONG = 10**_MOST_DIGITS


def is_null_type(kind: type) -> bool:
    """Say whether every instance of a type is missing. pandas' nulls cannot be compared."""
    return kind.__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant")


def is_missing(cell: object) -> bool:
    has_nan = isinstance(cell, Number | np.datetime64)
    return bool(cell != cell) if has_nan else is_null_type(type(cell))


def as_number(cell: Any, feature: str) -> float:
    """Return a numeric feature's cell as a finite float, or NaN if it is missing."""
    kind: Any = type(cell)
    if (kind is int or kind is float) and -_LARGEST <= cell <= _LARGEST:
        return float(cell)
    if is_missing(cell):
        return math.nan
    if issubclass(kind, _NOT_REAL) or not issubclass(kind, Number | np.bool_):
        problem = f"{quoted(feature)} is numeric, but {quoted(cell)} is not a number."
        raise DataError(problem, column=feature)
    if isinstance(cell, int) and abs(cell) > _LARGEST:
        cell = math.inf
    if math.isinf(number := float(cell)):
        problem = f"{quoted(feature)} holds an infinite number; write "
        raise DataError(problem, UNKNOWN_MARK, " if it is unknown.", column=feature)
    if kind in NARROW:
        number = NarrowFloat(number)
        number.width = kind
    return number


def as_value(cell: object, column: str) -> Value:
    """Return a nominal cell as a plain Python value."""
    if isinstance(cell, np.generic) and cell.dtype.kind != "m":  # a duration's item is a number
        cell = (cell.astype("M8[us]") if cell.dtype.kind == "M" else cell).item()
    if isinstance(cell, tuple):
        return tuple(as_value(part, column) for part in cell)
    if isinstance(cell, float) and not math.isfinite(cell):
        raise DataError(f"{quoted(column)} holds {cell}, which cannot be a value or a label.")
    if isinstance(cell, int) and abs(cell) >= _TOO_LONG:
        problem = f"{quoted(column)} holds a number of over {_MOST_DIGITS:,} digits."
        raise DataError(problem, column=column)
    if isinstance(cell, str | int | float):
        return cell
    if isinstance(cell, date):
        return str(cell).removesuffix(" 00:00:00")
    if type(cell).__name__ == "Interval":  # a bin of pandas' cut or qcut
        return bin_name(str(cell))
    raise DataError(
        f"{quoted(column)} holds {quoted(cell)}, a {type(cell).__name__}. "
        "Convert it to a string, a boolean or a number, or leave the column out."
    )


def bin_name(text: str) -> str:
    """Return ``(0, 2.5]`` for ``(0.0, 2.5]``, as pandas may give a bin's ends as floats or not."""
    return re.sub(r"\.0(?=[,)\]])", "", text) if text.startswith(("(", "[")) else text


def as_tokens(cell: object, feature: str) -> list[str] | None:
    """Return a text feature's cell as tokens, or None if it is missing.

    Tokens are kept as given. A string is lower-cased and cut at white space and punctuation.
    """
    if isinstance(cell, str):
        return cell.lower().translate(_SET_APART).split()
    if is_missing(cell):
        return None
    if (
        isinstance(cell, TOKEN_CONTAINERS)
        and getattr(cell, "ndim", 1) > 0
        and all(isinstance(token, str) for token in cell)
    ):
        return list(map(str, sorted(cell) if isinstance(cell, set | frozenset) else cell))
    raise DataError(
        f"{quoted(feature)} is text, but {quoted(cell)} is not a string or a list of strings."
    )


def name_list(names: Any) -> list[Any]:
    """Return one name, several or None as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def type_name(value: Value) -> str:
    """Return the kind of values that this one can equal; true is 1."""
    return "text" if isinstance(value, str) else "tuple" if isinstance(value, tuple) else "number"


def value_order(value: Value) -> tuple[int, Any]:
    """Return a sort key that is the natural order within a type, and also works across types."""
    if isinstance(value, tuple):
        return 2, tuple(map(value_order, value))
    return int(isinstance(value, str)), value


def value_array(values: Iterable[Value]) -> NDArray[Any]:
    """Return an array that hands back these very values: no string is cut, no type promoted."""
    values = list(values)
    if set(map(type, values)) in ({bool}, {int}, {float}):
        array = np.array(values)
        if array.tolist() == values:
            return array
    return np.fromiter(values, dtype=object, count=len(values))


Width: TypeAlias = "type[np.floating[Any]]"

NARROW: tuple[Width, ...] = (np.float32, np.float16)


def narrowed(numbers: Any, width: Width) -> Any:
    """Return a number, or an array of them, rounded to a narrow width."""
    with np.errstate(over="ignore"):
        return np.asarray(numbers, dtype=np.float64).astype(width).astype(np.float64)[()]


class NarrowFloat(float):
    """One narrow float, which rounds a threshold to its own width before they are compared."""

    width: Width

    __hash__ = float.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | float) and self <= other and self >= other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __le__(self, other: float) -> bool:
        return float(self) <= float(narrowed(other, self.width))

    def __ge__(self, other: float) -> bool:
        return float(self) >= float(narrowed(other, self.width))

    def __lt__(self, other: float) -> bool:
        return not self >= other

    def __gt__(self, other: float) -> bool:
        return not self <= other
