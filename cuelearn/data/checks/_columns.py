"""Object to columns that were probably misread. Nothing here guesses or repairs.

What is surely a misreading is an error, and what may be meant is a warning. Naming a column in
``nominal`` says that its cells are meant as they stand, and the caller then skips these checks.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from cuelearn._errors import DataError, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data._columns import Column, NominalColumn, NumericColumn
from cuelearn.data.files._cells import NotANumberError, Texts
from cuelearn.data.files._spelling import BOOLEANS, is_code, to_number
from cuelearn.data.formats._source import Source, fault

_OTHER_DECIMAL = re.compile(r"[-+]?[0-9]*[.,][0-9]+([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([,.'’_\s][0-9]{2,3})*[,.'’_\s][0-9]{3}([.,][0-9]+)?")
_ADORNED = re.compile(
    r"[-+−–(']?\s?[$€£¥]?\s?[-−]?[0-9]([0-9,.\s]*[0-9])?\s?[%$€£¥)]?-?|=\"[0-9.]+\""
    r"|['‘“][-+]?[0-9.]*[0-9]['’”]"
)
_WITH_UNIT = re.compile(r"\A[-+−]?[0-9]+(?:[.,][0-9]+)?\s?([^0-9\s]{1,8})\Z")
_IN_QUOTES = re.compile(r"\A['‘“](\w.*)['’”]\Z")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])|#{4,}|Err:[0-9]{3}")
_DATE = re.compile(r"[0-9]{1,4}([-./])[0-9]{1,2}\1[0-9]{2,4}")
_ID_NAME = re.compile(r"(.*[\W_])?(id|index|no|nr)\.?", re.IGNORECASE)

_FEW_VALUES = 10
MOST_VALUES_COMPARED = 100  # among more, as in a column of words, "Now" and "now" are both meant
_FEWEST_ROWS_FOR_IDS = 8


def is_numeric(column: Texts) -> bool:
    """Say whether a column of no stated kind holds numbers. Object if it only nearly does."""
    numbers, words = Counter[str](), Counter[str]()
    for text, number, count in zip(column.texts, column.numbers, column.counts, strict=True):
        if number is None:
            words[text] = count
        elif not math.isnan(number):
            numbers[text] = count
    if words:
        _check_mixture(column, numbers, words)
        return False
    if code := next(filter(is_code, numbers), None):
        _warn_at(
            column,
            code,
            f"has {quoted(code)}, so it is read as codes, not numbers. Remove the leading zeros "
            f"if they are numbers, or {_accept(column.field.name)}",
        )
        return False
    return bool(numbers)


def _check_mixture(column: Texts, numbers: Counter[str], words: Counter[str]) -> None:
    name = column.field.name
    misspelled = Counter({word: count for word, count in words.items() if _is_misspelled(word)})
    numbers, words = numbers + misspelled, words - misspelled
    mostly_numbers = numbers.total() >= words.total()
    # A scale such as 2, 3, 4, "more" uses its words about as often as its numbers.
    is_stray = words.total() <= max(2, numbers.total() // 10) or len(numbers) > _FEW_VALUES
    if mostly_numbers and (is_stray or misspelled):
        text = next(iter(misspelled or words))
        raise NotANumberError(column.field, text, column.line_of(text))
    word = next(iter(words))
    if _have_one_unit(words):
        problem = "a number with a unit, so it is read as categories. Remove the units"
    elif mostly_numbers or len(words) < len(numbers):
        problem = "a word among numbers, so it is read as categories. Leave unknown numbers empty"
    else:
        return
    _warn_at(column, word, f"has {quoted(word)}, {problem}, or {_accept(name)}")


def _have_one_unit(words: Collection[str]) -> bool:
    """Say whether these are many measurements, such as ``12 ms``, and not a few named levels."""
    if len(words) <= _FEW_VALUES or not all(map(_WITH_UNIT.fullmatch, words)):
        return False
    return len({_WITH_UNIT.sub(r"\1", word) for word in words}) == 1


def check_for_thousands(column: Texts) -> None:
    """Warn of numbers such as 250, 1.200 and 15.000, whose decimal mark may separate thousands."""
    mark = column.source.decimal
    pattern = re.compile(rf"-?[1-9][0-9]{{0,2}}([{mark}][0-9]{{3}})?|0|NA")
    if not all(map(pattern.fullmatch, column.texts)):
        return
    marked = [text for text in column.texts if mark in text]
    # Decimals are written with a fixed number of places, or else without zeros at the end.
    is_odd = len(marked) > _FEW_VALUES or any(text.endswith("0") for text in marked)
    if is_odd and set(column.texts) - {*marked, "0", "NA"}:
        _warn_at(
            column,
            marked[0],
            f"has {quoted(marked[0])}, which is read as {to_number(marked[0], mark):g}. If it has "
            "thousands separators, save the file without them.",
        )


def _is_misspelled(word: str) -> bool:
    """Say whether a text is a number with some separator or sign that we do not read."""
    patterns = (_OTHER_DECIMAL, _THOUSANDS, _ADORNED)
    return not _DATE.fullmatch(word) and any(pattern.fullmatch(word) for pattern in patterns)


def not_a_number(source: Source, found: NotANumberError, is_inferred: bool) -> DataError:
    """Return the error for a text in a column of numbers, with its likeliest cause."""
    text, name = found.text, found.field.name
    other_decimal = "," if source.decimal == "." else "."
    causes = []
    if is_code(text):
        causes.append("Remove the leading zeros if it is a number.")
    elif to_number(text, source.decimal) is not None:
        causes.append("It is infinite; mark it as unknown with ?.")
    elif _SPREADSHEET_ERROR.fullmatch(text):
        causes.append("That is a spreadsheet's error; mend it, or mark it as unknown with ?.")
    if not source.is_typed and to_number(text, source.decimal) is None:
        if _OTHER_DECIMAL.fullmatch(text):
            causes.append(f"If that is a decimal mark, pass decimal={other_decimal!r}.")
        if _THOUSANDS.fullmatch(text):
            causes.append("If it has thousands separators, save the file without them.")
        if not causes and _is_misspelled(text):
            causes.append("Save it as a plain number, without a unit, quotes or a special sign.")
    if not causes:
        causes.append("Mark an unknown value with ?, and remove any row of units or totals.")
        if text == name or not source.is_typed:
            causes.append("A title above the header needs skip_rows.")
    if is_inferred:
        causes.append(f"To read the column as it stands, {_accept(name)}")
    problem = f"{quoted(name)} holds numbers, but has {quoted(text)}. {' '.join(causes)}"
    return fault(source.path, found.line, problem)


def check_values(column: Texts) -> None:
    """Warn of nominal values that look like slips."""
    if error := next(filter(_SPREADSHEET_ERROR.fullmatch, column.texts), None):
        _warn_at(column, error, f"has {quoted(error)}, a spreadsheet's error, as a value.")
    if len(column.texts) <= MOST_VALUES_COMPARED and (pair := twins(column.texts)):
        _warn_at(
            column,
            pair[1],
            f"has both {quoted(pair[0])} and {quoted(pair[1])}, which are read as different "
            f"values. Spell them alike, or {_accept(column.field.name)}",
        )


def check_labels(column: Texts, known: Iterable[str] = ()) -> None:
    """Refuse labels that are measurements, or slips for one another or for ``known`` classes."""
    name, accept = quoted(column.field.name), _accept(column.field.name)
    known = dict.fromkeys(known)
    new = [text for text in column.texts if text not in known]
    if pair := twins(new, known):
        raise column.fault(
            pair[1],
            f"the labels {quoted(pair[0])} and {quoted(pair[1])} differ only in spelling. "
            f"Spell them alike, or {accept}",
        )
    if error := next(filter(_SPREADSHEET_ERROR.fullmatch, new), None):
        raise column.fault(error, f"the label {quoted(error)} is a spreadsheet's error.")
    numbers = dict(zip(column.texts, column.numbers, strict=True))
    if known or list(numbers) == ["NA"]:
        return
    for text in filter(_OTHER_DECIMAL.fullmatch, column.texts):
        numbers[text] = to_number(text.replace(",", "."))
    if None in numbers.values():
        return
    for text, number in numbers.items():
        if number is not None and math.isnan(number):
            raise column.fault(text, f"the label is missing: {name} has {quoted(text)}.")
        if number is not None and (column.field.kind == "numeric" or not number.is_integer()):
            raise column.fault(
                text,
                f"the target {name} holds numbers, such as {text}, not classes. "
                f"Name another column as the target, or {accept}",
            )


def twins(texts: Iterable[str], known: Iterable[str] = ()) -> tuple[str, str] | None:
    """Return two texts that differ only in case, width, marks around them or unseen, or ``.0``."""
    seen = {_likeness(text): text for text in known}
    for text in texts:
        first = seen.setdefault(_likeness(text), text)
        if first != text and not first.lower() == text.lower() in BOOLEANS:
            return first, text
    return None


def _likeness(text: str) -> str:
    words = unicodedata.normalize("NFKC", text).translate(_INVISIBLE).casefold().split()
    text = _IN_QUOTES.sub(r"\1", " ".join(words))
    return re.sub(r"^\+(?=[0-9]+$)|(?<=[0-9])\.0+$|(?<=[^.])\.$", "", text)


def check_for_ids(column: Column, path: PathLike, is_target: bool = False) -> None:
    """Warn of a column that tells the rows apart, from which a learner can only memorise."""
    name = column.feature.name
    if len(column) < _FEWEST_ROWS_FOR_IDS or not _has_ids(column):
        return
    advice = (
        "Name another column as the target"
        if is_target
        else f"Pass ignore=[{quoted(name)}] if it is an id"
    )
    if isinstance(column, NominalColumn):
        advice += "" if is_target else f", text=[{quoted(name)}] if it is running text"
        advice += f", or nominal=[{quoted(name)}] to keep it"
    warn(f"{path}: {quoted(name)} has a unique value in nearly every row. {advice}.")


def _has_ids(column: Column) -> bool:
    if isinstance(column, NominalColumn):
        return int(np.count_nonzero(np.bincount(column.codes + 1)[1:])) >= 0.95 * len(column)
    if not isinstance(column, NumericColumn) or (column.numbers != np.rint(column.numbers)).any():
        return False
    numbers = column.numbers
    lowest, highest = float(numbers.min()), float(numbers.max())
    if highest - lowest + 1 < len(numbers):
        return False
    is_serial = highest - lowest + 1 == len(numbers) or (numbers[1:] > numbers[:-1]).all()
    if not (is_serial or _ID_NAME.fullmatch(column.feature.name)):
        return False
    return len(np.unique(numbers)) == len(numbers)


def _accept(name: str) -> str:
    return f"pass nominal=[{quoted(name)}]."


def _warn_at(column: Texts, text: str, problem: str) -> None:
    warn(str(column.fault(text, f"{quoted(column.field.name)} {problem}")))
