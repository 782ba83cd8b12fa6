"""Match names, and notice values, that are spelled almost alike."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral

from cuelearn._errors import DataError, listed, quoted

_NUMBERED = re.compile(r"x?(0|[1-9][0-9]*)")
_IN_QUOTES = re.compile(r"\A['‘“](\w.*)['’”]\Z")
_NEEDLESS = re.compile(r"^\+(?=[0-9]+$)|(?<=[0-9])\.0+$|(?<=[^.])\.$")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_PANDAS_INDEX = re.compile(r"__index_level_[0-9]+__")


def match_names(
    wanted: Iterable[str], names: Sequence[str], others: Collection[str] = (), file: object = None
) -> dict[str, int]:
    """Return the place in ``names`` of each wanted name that is there.

    Case and spacing count only where they must. A name that is wanted, or is one of ``others``,
    never stands for another.
    """
    places = {name: place for place, name in enumerate(names)}
    found = {name: places.get(name, -1) for name in wanted}
    if -1 not in found.values():
        return found
    spare: dict[str, list[str]] = {}
    for name in names:
        if name not in found and name not in others:
            spare.setdefault(_folded(name), []).append(name)
    for name in [name for name in found if found[name] < 0]:
        alike = spare.pop(_folded(name), [])
        if len(alike) > 1:
            problem = f"{listed(alike)} could each be the column {quoted(name)}."
            raise DataError(problem, file=file, column=name)
        if alike:
            found[name] = places[alike[0]]
    return {name: place for name, place in found.items() if place >= 0}


def find_name(name: object, names: Sequence[str]) -> int | None:
    """Return the place of the column that an argument names exactly, or by its number."""
    if isinstance(name, bool) or not isinstance(name, str | Integral):
        return None
    spellings = [str(name), f"x{name}"] if str(name).isdecimal() else [str(name)]
    return next((names.index(spelling) for spelling in spellings if spelling in names), None)


def column_number(name: str) -> str | None:
    """Return the digits in ``2`` and ``x2``, the two names that a column labelled 2 can get."""
    return numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else None


def is_pandas_index(name: str) -> bool:
    """Say whether this is pyarrow's name for the row labels of a pandas frame."""
    return _PANDAS_INDEX.fullmatch(name) is not None


def likeness(value: object) -> str:
    """Return a text that values share if they differ only in type or spelling.

    That is case, width, spacing, unseen characters, quotes, a plus, ``.0`` and a final period.
    """
    text = _folded(unicodedata.normalize("NFKC", str(value)))
    return _NEEDLESS.sub("", _IN_QUOTES.sub(r"\1", text))


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).casefold().split())
