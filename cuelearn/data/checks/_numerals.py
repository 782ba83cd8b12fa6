"""Decide whether a file's column holds numbers, and say why one that nearly does cannot be read."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection

from cuelearn._errors import DataError, Option, Part, quoted
from cuelearn.data.checks._columns import SPREADSHEET_ERROR, accept
from cuelearn.data.checks._quantities import FEW_VALUES
from cuelearn.data.files._cells import NotANumberError, Texts
from cuelearn.data.formats._source import Source
from cuelearn.data.formats._spelling import FRACTION, THOUSANDS, is_code, to_number

_ADORNED = re.compile(
    r"[-+−–(']?\s?[$€£¥]?\s?[-−]?[0-9]([0-9,.\s]*[0-9])?\s?[%$€£¥)]?-?|=\"[0-9.]+\""
    r"|['‘“][-+]?[0-9.]*[0-9]['’”]"
)
_WITH_UNIT = re.compile(r"\A[-+−]?[0-9]+(?:[.,][0-9]+)?\s?([^0-9\s]{1,8})\Z")
_DATE = re.compile(r"[0-9]{1,4}([-./])[0-9]{1,2}\1[0-9]{2,4}")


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
        problem = f"has {quoted(code)}, so it is read as codes, not numbers. Remove the leading "
        advice = "zeros if they are numbers, or "
        column.warn("kind", code, problem, advice, *accept(column.field.name))
        return False
    return bool(numbers)


def _check_mixture(column: Texts, numbers: Counter[str], words: Counter[str]) -> None:
    misspelled = Counter({word: count for word, count in words.items() if _is_misspelled(word)})
    numbers, words = numbers + misspelled, words - misspelled
    mostly_numbers = numbers.total() >= words.total()
    # A scale such as 2, 3, 4, "more" uses its words about as often as its numbers.
    is_stray = words.total() <= max(2, numbers.total() // 10) or len(numbers) > FEW_VALUES
    if mostly_numbers and (is_stray or misspelled):
        text = next(iter(misspelled or words))
        raise NotANumberError(column.field, text, column.line_of(text))
    word = next(iter(words))
    problem: list[Part]
    if _have_one_unit(words):
        problem = ["a number with a unit, so it is read as categories. Remove the units"]
    elif mostly_numbers or len(words) < len(numbers):
        problem = ["a word among numbers, so it is read as categories. If it means unknown, pass "]
        problem.append(column.source.with_mark(word))
    else:
        return
    column.warn(
        "kind", word, f"has {quoted(word)}, ", *problem, ", or ", *accept(column.field.name)
    )


def _have_one_unit(words: Collection[str]) -> bool:
    """Say whether these are many measurements, such as ``12 ms``, and not a few named levels."""
    if len(words) <= FEW_VALUES or not all(map(_WITH_UNIT.fullmatch, words)):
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
    is_odd = len(marked) > FEW_VALUES or any(text.endswith("0") for text in marked)
    if is_odd and set(column.texts) - {*marked, "0", "NA"}:
        column.warn(
            "thousands",
            marked[0],
            f"has {quoted(marked[0])}, which is read as {to_number(marked[0], mark):g}. If it has "
            "thousands separators, save the file without them.",
        )


def _is_misspelled(word: str) -> bool:
    """Say whether a text is a number with some separator or sign that we do not read."""
    patterns = (FRACTION, THOUSANDS, _ADORNED)
    return not _DATE.fullmatch(word) and any(pattern.fullmatch(word) for pattern in patterns)


def not_a_number(source: Source, found: NotANumberError, is_inferred: bool) -> DataError:
    """Return the error for a text in a column of numbers, with its likeliest cause."""
    text, name = found.text, found.field.name
    causes: list[Part] = []
    as_unknown: list[Part] = [" If it means unknown, pass ", source.with_mark(text), "."]
    if is_code(text):
        causes.append(" Remove the leading zeros if it is a number.")
    elif to_number(text, source.decimal) is not None:
        causes += [" It is infinite.", *as_unknown]
    elif SPREADSHEET_ERROR.fullmatch(text):
        causes += [" That is a spreadsheet's error.", *as_unknown]
    elif any(character.isdecimal() and not character.isascii() for character in text):
        causes.append(" Write it with the digits 0 to 9.")
    elif not source.is_typed:
        if FRACTION.fullmatch(text):
            other = Option("decimal", "," if source.decimal == "." else ".")
            causes += [" If that is a decimal mark, pass ", other, "."]
        if THOUSANDS.fullmatch(text):
            causes.append(" If it has thousands separators, save the file without them.")
        if not causes and _is_misspelled(text):
            causes.append(" Save it as a plain number, without a unit, quotes or a special sign.")
    if not causes:
        causes += [*as_unknown, " Remove any row of units or totals."]
        if not source.is_typed:
            causes += [" A title above the header needs ", Option("skip_rows"), "."]
    if is_inferred:
        causes += [" To read the column as it stands, ", *accept(name)]
    problem = f"{quoted(name)} holds numbers, but has {quoted(text)}."
    return DataError(problem, *causes, file=source.path, line=found.line, column=name)
