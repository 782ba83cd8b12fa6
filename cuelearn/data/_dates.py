"""Dates, which are held as milliseconds since 1970 in UTC."""

from __future__ import annotations

import math
import re
from datetime import date, datetime, timedelta, timezone
from typing import Any

import numpy as np

from cuelearn._errors import DataError, quoted
from cuelearn.data._values import as_number

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{3}|\.\d{6})?)?(Z|[-+]\d\d:\d\d)?)?")


class Date(float):
    """A threshold on a dated feature. It prints as ``2022-01-31``, with a time if it has one."""

    def __repr__(self) -> str:
        text = str(np.datetime64(round(self), "ms")).replace("T", " ")
        return text.removesuffix(".000").removesuffix(":00").removesuffix(" 00:00")


def iso_date(text: object) -> Date | None:
    """Return the date that a string spells as ISO 8601 does, or else None."""
    if not isinstance(text, str) or not _ISO.fullmatch(text):
        return None
    try:
        return Date(as_date(datetime.fromisoformat(text.replace("Z", "+00:00")), ""))
    except ValueError:
        return None


def as_date(cell: Any, feature: str) -> float:
    """Return a dated feature's cell as milliseconds, or NaN if it is missing."""
    if isinstance(cell, np.datetime64):
        return math.nan if np.isnat(cell) else float(cell.astype("M8[ms]").astype(np.int64))
    if isinstance(cell, date) and cell == cell:  # pandas' NaT is a date too
        moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
        return float(
            (moment.replace(tzinfo=moment.tzinfo or timezone.utc) - _EPOCH) // _MILLISECOND
        )
    if not isinstance(cell, str):
        return as_number(cell, feature)
    if (found := iso_date(cell)) is None:
        problem = f"{quoted(feature)} holds dates, but {quoted(cell)} is not one like 2022-01-31."
        raise DataError(problem, column=feature)
    return found


def round_date(low: float, high: float, is_lower: bool) -> Date:
    """Return the start of the longest unit of time near the middle of a gap.

    It may be ``high`` for a lower bound, and ``low`` for an upper one.
    """
    middle = np.datetime64(int(low + high + is_lower) // 2, "ms")
    for unit in ("Y", "M", "D", "h", "m", "s"):
        start = middle.astype(f"M8[{unit}]")
        for cut in (as_date(start, ""), as_date(start + np.timedelta64(1, unit), "")):
            is_inside = low < cut <= high if is_lower else low <= cut < high
            if is_inside:
                return Date(cut)
    return Date(as_date(middle, ""))
