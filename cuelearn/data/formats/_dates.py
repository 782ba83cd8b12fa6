"""Read dates by Java's patterns, as the numbers that Weka makes of them."""

from __future__ import annotations

import re
from datetime import datetime, timezone

from cuelearn._errors import DataError, quoted

ISO_DATE = "yyyy-MM-dd'T'HH:mm:ss"

_PARTS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p", "mm": "%M", "m": "%M",
    "ss": "%S", "s": "%S", "Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z",
}  # fmt: skip
_FIRST_GREGORIAN_DAY = (1582, 10, 15)
_DAY = 86_400  # seconds


def date_format(pattern: str) -> str:
    """Translate one of Java's date patterns for ``strptime``."""

    def translate(match: re.Match[str]) -> str:
        part = match[0]
        if part[0] in "'%":
            return (part.strip("'") or "'").replace("%", "%%")
        if part not in _PARTS:
            raise DataError(
                f"the date pattern {quoted(pattern)} has {quoted(part)}; "
                f"only {', '.join(_PARTS)} can be read."
            )
        return _PARTS[part]

    return re.sub(r"'[^']*'|%|([A-Za-z])\1*", translate, pattern)


def milliseconds(text: str, form: str) -> float:
    """Return the time since 1970, in UTC unless the date has a zone."""
    parts = re.findall("%.", form)
    try:
        if "%Y" in parts or "%y" in parts:
            moment = datetime.strptime(text, form)
        else:
            moment = datetime.strptime(f"{text}|1970", f"{form}|%Y")
        moment = moment.replace(tzinfo=moment.tzinfo or timezone.utc)
        if "%y" in parts:
            moment = _near_today(moment)
    except (ValueError, re.error):
        raise DataError(f"{quoted(text)} is not a date of the declared pattern.") from None
    seconds = moment.timestamp()
    if moment.timetuple()[:3] < _FIRST_GREGORIAN_DAY:  # Java takes it for a Julian date
        centuries = (moment.year - (moment.month <= 2)) // 100
        seconds += (centuries - centuries // 4 - 2) * _DAY
    return seconds * 1000


def _near_today(moment: datetime) -> datetime:
    """Put a date with a two-digit year in the century that began 80 years ago, as Java does."""
    today = datetime.now(timezone.utc)
    year = today.year - 80 + (moment.year - today.year + 80) % 100
    is_too_early = year == today.year - 80 and moment.timetuple()[1:6] < today.timetuple()[1:6]
    return moment.replace(year=year + 100 * is_too_early)
