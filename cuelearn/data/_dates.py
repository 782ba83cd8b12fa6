"""Dates, which are held as milliseconds since 1970 in UTC."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from typing import Any

import numpy as np

from cuelearn.data._values import as_number

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{3}|\.\d{6})?)?(Z|[-+]\d\d:\d\d)?)?")

DATE_ORDERS = ("dmy", "mdy", "ymd")

_PLAIN_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}(:[0-9]{2}){1,2}(\.[0-9]{1,6})?)?")
_TIME = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::([0-5]\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?\Z"
)
_YEAR_FIRST = re.compile(r"([12]\d{3})-(\d\d)|(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[日.]?")
# With points and a short year, only 01.02.10 is a date: 1.2.10 is a section or a version.
_YEAR_LAST = re.compile(r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_FILLER = re.compile(r"\A(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b")
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_MONTHS = {
    name[:length]: str(month)
    for names in _MONTH_NAMES
    for month, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
}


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
    """Return a date as milliseconds, a number as it is, or NaN for a missing value."""
    if isinstance(cell, np.datetime64):
        return math.nan if np.isnat(cell) else float(cell.astype("M8[ms]").astype(np.int64))
    if isinstance(cell, date) and cell == cell:  # pandas' NaT is a date too
        moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
        return float(
            (moment.replace(tzinfo=moment.tzinfo or timezone.utc) - _EPOCH) // _MILLISECOND
        )
    return as_number(cell, feature)


def iso_dates(texts: Sequence[str]) -> list[float] | None:
    """Convert many ISO dates at once; None means that some text needs a closer look."""
    with suppress(ValueError):
        if all(map(_PLAIN_ISO.fullmatch, texts)):
            return list(np.array(texts, dtype="M8[ms]").astype(np.int64).astype(float).tolist())
    return None


def date_readings(text: str) -> dict[str, float]:
    """Return the date that a text spells in each order of day, month and year that gives one."""
    if text.isalnum() and text.isascii():  # as most codes and numbers are
        return {}
    text, time = text.lower(), timedelta()
    if found := _TIME.search(text):
        hour, minute, second, fraction, half, sign, *zone = found.groups("0")
        hours = int(hour) if half == "0" else int(hour) % 12 + (12 if half == "p" else 0)
        if hours > 24 or int(minute) > 59:
            return {}
        time = timedelta(0, int(second), 0, int(f"{fraction}00"[:3]), int(minute), hours)
        offset = timedelta(hours=int(zone[0]), minutes=int(zone[1]))
        text, time = text[: found.start()], time + offset if sign == "-" else time - offset
    readings = {}
    for order, (year, month, day) in _parts(text).items():
        century = 0 if len(year) == 4 else 2000 if int(year) < 30 else 1900  # as Excel has it
        with suppress(ValueError, OverflowError):
            readings[order] = as_date(
                datetime(century + int(year), int(month), int(day)) + time, ""
            )
    return readings


def _parts(text: str) -> dict[str, Sequence[str]]:
    """Return the year, the month and the day in each order that a text may have."""
    if found := _YEAR_FIRST.fullmatch(text):
        return dict.fromkeys(DATE_ORDERS, [*filter(None, found.groups()), "1"][:3])
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, last = found.groups()
        parts: dict[str, Sequence[str]] = {"dmy": (last, second, first)}
        parts["mdy"] = last, first, second
        if len(first) == len(last) and mark != ".":
            parts["ymd"] = first, second, last
        return parts
    words = re.findall(r"[^-/.,\s]+", _FILLER.sub("", text))
    shape = "".join("m" if word in _MONTHS else str(len(word)) for word in words)
    numbers = [word for word in words if word.isdecimal()]
    if len(numbers) != len(words) - 1 or not re.fullmatch("m4|([12]m|m[12])[24]|4m[12]", shape):
        return {}
    year, day, *_ = [*(numbers if shape[0] == "4" else numbers[::-1]), "1"]
    return dict.fromkeys(DATE_ORDERS, (year, _MONTHS[words[shape.index("m")]], day))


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
