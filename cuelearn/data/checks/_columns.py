"""Object to columns that were probably misread. Nothing here guesses or repairs.

What is surely a misreading is an error, and what may be meant is a warning. Naming a column in
``nominal`` says that its cells are meant as they stand, and the caller then skips these checks.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from cuelearn._errors import Option, Part, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data._columns import Column, NominalColumn, NumericColumn
from cuelearn.data._names import likeness
from cuelearn.data._values import PUNCTUATION
from cuelearn.data.files._cells import Texts
from cuelearn.data.formats._spelling import BOOLEANS, FRACTION, to_number

SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])|#{4,}|Err:[0-9]{3}")
MOST_VALUES_COMPARED = 100  # among more, as in a column of words, "Now" and "now" are both meant

_ID_NAME = re.compile(r"(.*[\W_])?(id|index|no|nr)\.?|Unnamed: 0", re.IGNORECASE)
_FEWEST_ROWS_FOR_IDS = 8
_SIGNS = PUNCTUATION + "@'`"  # in SAMPA, ? is a phone beside @
_LOGICALS = {"TRUE", "FALSE", "True", "False"}  # beside true and false, NA is often a third value


def accept(name: str) -> tuple[Part, ...]:
    """Return the end of a message that says how to turn these checks off."""
    return "pass ", Option("nominal", [name]), "."


def without_logical_na(column: Texts) -> Texts:
    """Return a column in which ``NA`` is unknown if all else is TRUE or FALSE, as R writes it."""
    others = set(column.texts) - {"NA"}
    is_logical = bool(others) and others <= _LOGICALS and "NA" not in column.literals
    return column.without(["NA"]) if is_logical and column.source.layout.missing is None else column


def check_for_na(column: Texts) -> None:
    """Warn of a bare ``NA`` among words, which may be R's mark for an unknown value."""
    if "NA" not in column.texts or "NA" in column.literals or are_codes(column.texts):
        return
    is_frequent = column.counts[column.texts.index("NA")] >= 3  # else it may well be a word
    if is_frequent and column.source.layout.missing is None:
        column.warn(
            "NA",
            "NA",
            "has 'NA', which is read as a value. If it means unknown, pass ",
            column.source.with_mark("NA"),
            "; if not, ",
            Option("missing", ["?"]),
            ".",
        )


def are_codes(texts: Iterable[str]) -> bool:
    """Say whether these are all pairs of capitals, as for countries, of which NA may be one."""
    return all(len(text) == 2 and text.isupper() for text in texts)


def check_for_question_marks(column: Texts) -> None:
    """Warn of a ``?`` that was read as unknown, though other punctuation marks are values."""
    if "?" not in column.marks or column.source.layout.missing is not None:
        return
    if other := next((text for text in column.texts if not text.strip(_SIGNS)), None):
        column.warn(
            "?",
            "?",
            f"has '?' beside {quoted(other)}, and reads it as unknown. If it is a value, pass ",
            Option("missing", [""]),
            "; if not, ",
            Option("missing", ["?"]),
            ".",
        )


def check_values(column: Texts) -> None:
    """Warn of nominal values that look like slips."""
    if error := next(filter(SPREADSHEET_ERROR.fullmatch, column.texts), None):
        column.warn("error", error, f"has {quoted(error)}, a spreadsheet's error, as a value.")
    if len(column.texts) <= MOST_VALUES_COMPARED and (pair := twins(column.texts)):
        column.warn(
            "twins",
            pair[1],
            f"has both {quoted(pair[0])} and {quoted(pair[1])}, which are read as different "
            "values. Spell them alike, or ",
            *accept(column.field.name),
        )


def check_labels(column: Texts, known: Iterable[str] = ()) -> None:
    """Refuse labels that are measurements, or slips for one another or for ``known`` classes."""
    name, known = column.field.name, dict.fromkeys(known)
    new = [text for text in column.texts if text not in known]
    if pair := twins(new, known):
        raise column.fault(
            pair[1],
            f"the labels {quoted(pair[0])} and {quoted(pair[1])} differ only in spelling. "
            "Spell them alike, or ",
            *accept(name),
        )
    if error := next(filter(SPREADSHEET_ERROR.fullmatch, new), None):
        raise column.fault(error, f"the label {quoted(error)} is a spreadsheet's error.")
    numbers = dict(zip(column.texts, column.numbers, strict=True))
    for text in filter(FRACTION.fullmatch, column.texts):
        numbers[text] = to_number(text.replace(",", "."))
    if known or None in numbers.values():
        return
    for text, number in numbers.items():
        is_fraction = number is not None and number == number and not number.is_integer()
        if is_fraction or column.field.kind == "numeric":
            raise column.fault(
                text,
                f"the target {quoted(name)} holds numbers, such as {text[:20]}, not classes. "
                "Name another column as the target, or ",
                *accept(name),
            )


def twins(texts: Iterable[str], known: Iterable[str] = ()) -> tuple[str, str] | None:
    """Return two texts that differ only in spelling."""
    seen = {likeness(text): text for text in known}
    for text in texts:
        first = seen.setdefault(likeness(text), text)
        if first != text and not first.lower() == text.lower() in BOOLEANS:
            return first, text
    return None


def check_for_ids(column: Column, path: PathLike, is_target: bool = False) -> bool:
    """Warn of a column that tells the rows apart, and can only be memorised. Say if it does."""
    name = column.feature.name
    if len(column) < _FEWEST_ROWS_FOR_IDS or not _has_ids(column):
        return False
    advice: list[Part] = ["Name another column as the target"]
    if not is_target:
        advice = ["Pass ", Option("ignore", [name]), " if it is an id"]
    if isinstance(column, NominalColumn):
        advice += [] if is_target else [", ", Option("text", [name]), " if it is running text"]
        advice += [", or ", Option("nominal", [name]), " to keep it"]
    problem = f"{quoted(name)} has a unique value in nearly every row. "
    warn(problem, *advice, ".", file=path, column=name)
    return True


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
