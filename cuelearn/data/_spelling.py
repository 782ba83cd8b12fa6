"""How numbers, unknown values, nominal values and names are spelled."""

from __future__ import annotations

import json
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import filterfalse, islice
from numbers import Integral
from typing import Any

import numpy as np

from cuelearn._arrays import Floats
from cuelearn._errors import DataError, listed, quoted
from cuelearn.data._dates import iso_date
from cuelearn.data._values import PUNCTUATION, Value, bin_name

BOOLEANS = {"true": True, "false": False}

WORD_MARKS = frozenset(["?", "NA", "#N/A", "#NULL!", "--undefined--", "<NA>", "NaN"])
"""What Weka, R, Excel, SPSS, Praat and pandas write for an unknown value in any column."""
MARKS = WORD_MARKS.union(
    ["", ".", "na", "Na", "n/a", "N/A", "N/a", "n.a.", "N.A.", "nan", "NAN", "NaT"],
    ["null", "Null", "NULL", "None"],
)
"""What means unknown among numbers or dates."""

WHOLE = re.compile(r"[-+−]?[0-9]+")
CODE = re.compile(r"0[0-9]+")
TWO_WAYS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")
"""A number whose mark may be decimal, or may separate thousands."""

_MINUS = "\u2212"  # as spreadsheets write it in Nordic locales
_MARKED = re.compile(r"[-+−]?[0-9.,'’\s]*([.,])[0-9]+(?:[eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}([.,'’\s])[0-9]{3}(?:\1[0-9]{3})*(?:[.,][0-9]+)?")
_MAY_HOLD_A_CODE = re.compile(r"\n[^\S\n]*0[0-9]")
_AS_NAN: dict[Any, Any] = dict.fromkeys([None, *MARKS], "nan")
_SIGNS = PUNCTUATION + "@'`"  # in SAMPA, ? is a phone beside @
_SAMPLED = 100

_NUMBERED = re.compile(r"x?(0|[1-9][0-9]*)")
_IN_QUOTES = re.compile(r"\A['‘“](\w.*)['’”]\Z")
_NEEDLESS = re.compile(
    r"^\+(?=[0-9]+$)|(?<=[0-9])\.0+$|(?<=[^.])\.$|(?<=[^\W\d_]{2})[-_ ](?=[^\W\d_]{2})"
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


def to_number(text: str, decimal: str = "") -> float | None:
    """Return the number that a text spells, or None.

    Only if the decimal mark is known may the other one separate thousands.
    """
    try:
        return next(_floats([text], text, decimal))
    except ValueError:
        grouped = _GROUPED.fullmatch(text)
        if grouped is None or grouped[1] in (decimal or ".,"):
            return None
        return to_number(text.replace(grouped[1], ""), decimal)


def to_numbers(cells: Sequence[str | None], decimal: str) -> Floats | None:
    """Convert many cells at once; None means that some cell needs a closer look."""
    texts = list(map(_AS_NAN.get, cells, cells))
    joined = "\n".join(["", *texts])
    try:
        numbers = np.fromiter(_floats(texts, joined, decimal), np.float64, len(texts))
    except ValueError:
        return None
    may_be_thousands = not decimal and 0 < joined.count(".") < len(texts) - joined.count("nan")
    may_be_codes = (np.abs(numbers) >= 2**53).any() or _MAY_HOLD_A_CODE.search(joined)
    return None if may_be_thousands or may_be_codes else numbers


def _floats(texts: Iterable[str], joined: str, decimal: str) -> Iterator[float]:
    """As ``float``, but refuse what a table does not mean as a number, such as ``1_2``."""
    is_plain = joined.replace(_MINUS, "").isascii() and "_" not in joined
    if not is_plain or (decimal == "," and "." in joined):
        raise ValueError
    if decimal == "," or _MINUS in joined:
        texts = (text.replace(decimal or ".", ".").replace(_MINUS, "-") for text in texts)
    return map(float, texts)


def decimal_mark(columns: Iterable[Iterable[str]]) -> str:
    """Return the decimal mark that columns of numbers show, or "". ``1,200`` shows nothing."""
    shown: set[str] = set()
    for texts in columns:
        marked = filter(_MARKED.fullmatch, filterfalse(TWO_WAYS.fullmatch, texts))
        for text in islice(marked, _SAMPLED):
            shown.update(mark for mark in ".," if to_number(text, mark) is not None)
    return max(shown, default="")  # a comma beside points is no number


def unknown_marks(texts: Collection[str], marks: frozenset[str] = WORD_MARKS) -> set[str]:
    """Return the texts that stand for an unknown value in a file's column of categories.

    ``?`` is a value beside punctuation, and ``NA`` among pairs of capitals such as countries.
    """
    if not (present := MARKS.intersection(texts) - {""}):
        return set()
    found, n_others = set(marks & present), len(set(texts) - MARKS)
    if "?" in found and any(text not in ("", "?") and not text.strip(_SIGNS) for text in texts):
        found.remove("?")
    elif n_others > 1 and all(text in MARKS or WHOLE.fullmatch(text) for text in texts):
        return set(present)
    if n_others and all(text in MARKS or (len(text) == 2 and text.isupper()) for text in texts):
        found.discard("NA")
    return found


def spell(value: Value) -> str:
    """Return a value as a file shows it. A number is exact, and has no needless ``.0``."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)


def booleans_or_words(texts: Sequence[str]) -> list[Value]:
    """Return texts as booleans if they all are ``true`` or ``false``, in any case."""
    if all(text.lower() in BOOLEANS for text in texts):
        return [BOOLEANS[text.lower()] for text in texts]
    return list(texts)


def composed(text: str) -> str:
    """Return a text with accents in their composed form, so that equal words compare equal."""
    return unicodedata.normalize("NFC", text)


class Matcher:
    """Finds the listed value that another one stands for, as ``1`` does for ``"1"``.

    Two values match if writing one to a file and reading it back could give the other.
    """

    def __init__(self, values: Sequence[Value], is_whole_list: bool) -> None:
        self._by_text = {_as_read(value): value for value in reversed(values)}
        self._by_text |= {value: value for value in values if isinstance(value, str)}
        found = ((_exact_number(text), value) for text, value in self._by_text.items())
        self._by_number = {number: value for number, value in found if number is not None}
        self._types = set(map(type, values))
        self._are_codes = is_whole_list and len(self._by_number) == len(values)

    def __call__(self, value: Value) -> Value:
        """Return the match; or else the value itself, with the type of the listed ones."""
        text = value if isinstance(value, str) and value in self._by_text else _as_read(value)
        if text in self._by_text:
            return self._by_text[text]
        if text in BOOLEANS:
            return BOOLEANS[text] if bool in self._types else value
        if not self._by_number or (number := _exact_number(text)) is None:
            return value
        found = self._by_number.get(number)
        if isinstance(value, str) and isinstance(found, str):  # among words, 07 is not 7
            return found if self._are_codes and number % 1 == 0 else value
        if found is not None:
            return found
        if str not in self._types:
            return number
        return text if self._types == {str} and not isinstance(value, str) else value


def _as_read(value: Value) -> str:
    text = composed(spell(value)).replace("\xa0", " ")
    text = text.strip() or text
    if text.isalpha():
        return text.lower() if text.lower() in BOOLEANS else text
    return bin_name(text) if (date := iso_date(text)) is None else repr(date)


def _exact_number(text: str) -> float | None:
    if not text[-1:].isdigit() or len(text) > _SAMPLED:
        return None
    if text.isdecimal() and text.isascii():
        return int(text)
    number = to_number(text, "," if "," in text else ".")
    if number is None or not math.isfinite(number):
        return None
    return int(number) if number.is_integer() else number


def likeness(value: object) -> str:
    """Return a text that values share if they look like slips for one another.

    They differ in type, case, width, spacing, hyphens between syllables, unseen characters,
    quotes, a plus, ``.0`` or a final period.
    """
    text = _folded(unicodedata.normalize("NFKC", str(value)))
    return _NEEDLESS.sub("", _IN_QUOTES.sub(r"\1", text))


def two_spellings(texts: Iterable[str], known: Iterable[str] = ()) -> tuple[str, str] | None:
    """Return an earlier or a known text, and the first one that looks like a slip for it."""
    exact = dict.fromkeys(known)
    seen = {likeness(text): text for text in exact}
    for text in texts:
        first = text if text in exact else seen.setdefault(likeness(text), text)
        if first != text and not first.lower() == text.lower() in BOOLEANS:
            return first, text
    return None


def _folded(text: str) -> str:
    return " ".join(composed(text).translate(_INVISIBLE).casefold().split())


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
