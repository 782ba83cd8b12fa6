"""Decide what a column is, by the same rules for a file and for a table in memory.

Strings that are mostly dates are dates, and strings that are mostly numerals are numbers, unless
they are codes. Either way a cell that does not fit is refused. Sentences are text, and all else is
nominal. A column that only numbers the rows is no feature.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import Factory, define, evolve, frozen

from cuelearn._arrays import Ints
from cuelearn._errors import DataError, Option, Part, Wording, listed, quoted, warn
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._dates import DATE_ORDERS, date_readings, iso_dates
from cuelearn.data._encoding import Cells, encode, encode_text, factorize, numeric_column
from cuelearn.data._schema import Feature
from cuelearn.data._spelling import (
    CODE,
    MARKS,
    TWO_WAYS,
    WHOLE,
    decimal_mark,
    spell,
    to_number,
    to_numbers,
)
from cuelearn.data._values import UNKNOWN_MARK, as_value, is_missing

FEW = 10
SPREADSHEET_ERRORS = frozenset(["#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!", "#SPILL!"])

_SAMPLED = 100
_FEWEST_ROWS_FOR_IDS = 8
_DIGIT = re.compile(r"\d")
# Also with a separator, a sign or quotes that keep it from being read.
_NUMERAL = re.compile(
    r"[-+−–('‘“]?\s?[$€£¥]?\s?[-−]?[.,]?\d+([,.'’_\s]\d{3}|,\d\d(?=,))*([.,]\d+|\.)?([eE][-+]?\d+)?"
    r"\s?[%$€£¥)'’”]?-?|=\"[\d.]+\""
)
_MEASUREMENT = re.compile(
    r"[-+−]?\d+([.,]\d+)? ?(m?s(ec)?|k?Hz|dB|[ckm]?m|[km]?g|min|h)"
    r"|([-/.\d]+[ T])?\d\d?:\d\d.{0,20}|\d\d?\.?[- ]\w+\.?[- ]\d{4}"
)
_INDEX_NAME = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)?|\.\.\.1")
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|(row|case|line|record|item|obs|serial)?[\W_]?"
    r"(id|idx|index|n[or]|num|number|#)\.?|row(names?)?|obs)|.*[a-z](Id|ID)"
)


@define(eq=False)
class Notation:
    """How a table writes its cells: what the caller has stated, and what its columns have shown."""

    file: object = None
    decimal: str | None = None
    date_order: str | None = None
    missing: frozenset[str] | None = None
    lists_with_commas: bool = True
    """``1,2`` may be two things, as it may where commas also separate the cells."""
    decimals: dict[str, str] = Factory(dict)
    date_orders: dict[str, str] = Factory(dict)


@frozen(eq=False)
class Strings:
    """A column whose rows hold ``texts[codes]``. In a file, each row has its line."""

    name: str
    texts: Sequence[str]
    codes: Ints
    notation: Notation = Factory(Notation)
    lines: Ints | None = None
    literals: Collection[str] = ()
    """The texts of cells that were held as numbers, so that their point is a decimal one."""

    @cached_property
    def known(self) -> list[str]:
        """The texts that are no marks for an unknown number."""
        return [text for text in map(str.strip, self.texts) if text not in MARKS]

    @cached_property
    def sample(self) -> list[str]:
        """Enough of the known texts to show what most of them are."""
        some = self.texts[:: len(self.texts) // _SAMPLED + 1]
        return [text for text in map(str.strip, some) if text not in MARKS]

    @cached_property
    def marked(self) -> list[str]:
        """The texts that have a point or a comma."""
        return [text.strip() for text in self.texts if "." in text or "," in text]

    def are_mostly(self, test: Callable[[str], object]) -> bool:
        """Say whether most of the known texts have a digit and pass this test."""
        half = len(self.sample) // 2
        return len(self._with_digits) > half and sum(map(bool, map(test, self._with_digits))) > half

    @cached_property
    def _with_digits(self) -> list[str]:
        return list(filter(_DIGIT.search, self.sample))

    def line_of(self, text: str | None) -> int | None:
        if self.lines is None:
            return None
        code = UNKNOWN if text is None else self.texts.index(text)
        return int(self.lines[(self.codes == code).argmax()])

    def fault(self, text: str | None, *parts: Part) -> DataError:
        """Return an error at the first line that holds this text."""
        return DataError(*parts, file=self.notation.file, line=self.line_of(text), column=self.name)

    def as_it_stands(self) -> list[Part]:
        """Return the advice that turns inference off."""
        where = Wording(" to Dataset.from_table" if self.lines is None else "")
        advice = " To read the column as it stands, pass "
        return [advice, Option("nominal", [self.name]), where, "."]


def infer_cells(name: str, cells: Cells) -> Column:
    """Return a column in memory as what it is. Only its strings need more than their type."""
    column = encode(name, cells)
    values: Sequence[Any] = column.feature.values
    if not isinstance(column, NominalColumn) or str not in (types := set(map(type, values))):
        return column
    if len(types) > 1:
        return infer(strings_of(name, cells)) or column
    if all(map(str.isidentifier, values)):  # plain words, the usual case
        return column
    return infer(Strings(name, values, column.codes), is_typed=True) or column


def strings_of(name: str, cells: Cells) -> Strings:
    """Return cells of any type as a file would have them."""
    found, codes = factorize(name, cells)
    texts = ["" if is_missing(cell) else spell(as_value(cell, name)) for cell in found]
    return Strings(name, texts, codes, literals=set(texts).difference(found))


def infer(cells: Strings, is_typed: bool = False) -> Column | None:
    """Return strings as dates, numbers or text; or None if they are nominal.

    ``is_typed`` says that someone chose to hold them as strings, as one does with a few codes.
    """
    column: NumericColumn | TextColumn
    try:
        if cells.are_mostly(date_readings):
            column = read_dates(cells)
        elif holds_numbers(cells, is_typed):
            return read_numbers(cells, is_inferred=True)
        else:
            _check_words(cells)
            if not _holds_sentences(cells):
                return None
            column = read_text(cells.name, cells.texts, cells.codes)
    except DataError as error:
        raise DataError(error, *cells.as_it_stands()) from None
    return evolve(column, written=np.array([*cells.texts, None], dtype=object).take(cells.codes))


def holds_amounts(cells: list[str]) -> bool:
    """Say whether the cells of a file's column would be read as numbers or as dates."""
    strings = strings_of("", cells)
    return strings.are_mostly(date_readings) or holds_numbers(strings)


def holds_numbers(cells: Strings, is_typed: bool = False) -> bool:
    """Say whether most of the different texts are numerals, and these are not codes."""
    if not cells.are_mostly(_NUMERAL.fullmatch):
        return False
    if all(map(WHOLE.fullmatch, filter(_NUMERAL.fullmatch, cells.known))):
        return not _are_codes(cells, is_typed)
    return not is_typed or len(cells.known) > FEW or None not in map(to_number, cells.known)


def _are_codes(cells: Strings, is_typed: bool) -> bool:
    """Say whether whole numbers only name things: ``007``, or a few beside words or marks."""
    numerals = list(filter(WHOLE.fullmatch, cells.known))
    if any(map(CODE.fullmatch, numerals)) or _too_long(numerals):
        return True
    if is_typed or len(numerals) > FEW:
        return len(numerals) <= FEW
    if "." in cells.texts and (len(numerals) == 1 or "?" in cells.texts):
        return True  # these are punctuation, not SPSS's mark
    words = set(cells.known).difference(numerals)
    is_word = np.array([*(text.strip() in words for text in cells.texts), False])
    return bool(words and np.count_nonzero(is_word.take(cells.codes)) > 1)  # one may be a slip


def _too_long(texts: Collection[str]) -> str | None:
    """Return a whole number that a float would not keep apart from another of these."""
    seen: dict[float | None, str] = {}
    long = (text for text in texts if len(text) > 15 and WHOLE.fullmatch(text))
    return next((text for text in long if seen.setdefault(to_number(text), text) != text), None)


def _holds_sentences(cells: Strings) -> bool:
    """Say whether these are several words each, and are punctuated, long or seldom repeated."""
    sample, n_texts = cells.sample, len(cells.texts)
    length = len(" ".join(sample).split()) / max(1, len(sample))
    return length >= 3 and (
        2 * sum(text.endswith((".", "?", "!")) for text in sample) > len(sample)
        or n_texts > max(FEW, np.count_nonzero(cells.codes >= 0) / 2)
        or (length >= 5 and n_texts > 5 * FEW)
    )


def _check_words(cells: Strings) -> None:
    """Refuse what would be learned as categories, but is none."""
    name = quoted(cells.name)
    for text in sorted(SPREADSHEET_ERRORS.intersection(cells.texts)):
        problem = f"{name} has {quoted(text)}, a spreadsheet's error."
        raise cells.fault(text, problem, *_if_unknown(cells, text))
    if len(cells.sample) > FEW and cells.are_mostly(_MEASUREMENT.fullmatch):
        text = next(text for text in cells.texts if _MEASUREMENT.fullmatch(text.strip()))
        problem = f"{name} holds amounts, times or dates that cannot be read: {quoted(text)}."
        raise cells.fault(text, problem, " Write plain numbers, or dates like 2022-01-31.")


def read_numbers(cells: Strings, is_inferred: bool = False) -> NumericColumn:
    """Return strings as numbers, and refuse any that is none and no mark for an unknown one."""
    decimal = _decimal(cells, is_inferred)
    if (numbers := to_numbers(cells.texts, decimal)) is None:
        if is_inferred and (text := _too_long(cells.texts)):
            raise cells.fault(text, f"{quoted(cells.name)} has {quoted(text)}, too long a number.")
        numbers = np.array([_number(cells, text, decimal, is_inferred) for text in cells.texts])
    return numeric_column(cells.name, np.append(numbers, math.nan).take(cells.codes))


def find_decimal(cells: Strings) -> str:
    """Return the decimal mark that is stated, or that this column has shown so far, or ""."""
    notation = cells.notation
    shown = notation.decimal or notation.decimals.get(cells.name) or decimal_mark([cells.marked])
    if shown:
        notation.decimals[cells.name] = shown
    return shown


def _decimal(cells: Strings, is_inferred: bool) -> str:
    """Return a column's decimal mark, and refuse numbers that could be read in two ways."""
    notation, shown = cells.notation, find_decimal(cells)
    if notation.decimal or shown == "." or not cells.marked:
        return shown
    in_file = max(notation.decimals.values(), default="")
    doubtful = [t for t in cells.texts if TWO_WAYS.fullmatch(t.strip()) and t not in cells.literals]
    if shown:
        may_be_lists = is_inferred and (notation.lists_with_commas or in_file == ".")
        # In memory, 1.200 must mean what it does in a record, which has no column to go by.
        unclear = [text for text in doubtful if "." in text and cells.lines is None]
        if may_be_lists and len(cells.known) <= FEW:
            unclear = [text for text in cells.texts if "," in text]
    elif doubtful:
        own = "," if "," in doubtful[0] else "."
        is_decimal = own == (in_file or ".")
        unclear = doubtful if (may_be_thousands(cells.known) if is_decimal else not in_file) else []
    else:
        return ""
    if not unclear:
        return shown or in_file
    problem = f"{quoted(cells.name)} has {quoted(unclear[0])}, whose mark may not be a decimal one."
    if cells.lines is None:
        raise cells.fault(unclear[0], problem, " Convert the column to numbers.")
    options = " Pass ", Option("decimal", "."), " or ", Option("decimal", ",")
    raise cells.fault(unclear[0], problem, *options, "; the other mark then separates thousands.")


def may_be_thousands(texts: Collection[str]) -> bool:
    """Say whether numbers are like 250 and 1.200: with three places, or else whole and small."""
    whole = set(filter(WHOLE.fullmatch, texts))
    marked = set(texts) - whole
    if not whole or not all(map(TWO_WAYS.fullmatch, marked)):
        return False
    largest = max(len(text.lstrip("-+−0")) for text in whole)
    # Decimals are written with a fixed number of places, or else without zeros at the end.
    is_padded = any(text.endswith("0") for text in marked)
    return bool(marked) and (largest in (2, 3) or (largest == 1 and is_padded))


def _number(cells: Strings, text: str, decimal: str, is_inferred: bool) -> float:
    if (bare := text.strip()) in MARKS:
        return math.nan
    number = to_number(bare, "." if text in cells.literals else decimal)
    advice: list[Part]
    if number is None and _NUMERAL.fullmatch(bare):
        advice = [" Write plain numbers: the digits 0 to 9, one decimal mark, no unit or quotes."]
    elif number is None or math.isinf(number):
        advice = [" It is infinite." if number else "", *_if_unknown(cells, bare)]
    elif is_inferred and CODE.fullmatch(bare):
        advice = [" Remove the leading zeros if it is a number."]
    else:
        return number
    problem = f"holds numbers, but has {quoted(text)}."
    if not cells.notation.file and not is_inferred:
        problem = f"is numeric, but {quoted(text)} is not a number."
    raise cells.fault(text, f"{quoted(cells.name)} {problem}", *advice)


def _if_unknown(cells: Strings, text: str) -> list[Part]:
    if not cells.notation.file:
        return [" If it means unknown, write ", UNKNOWN_MARK, "."]
    stated = cells.notation.missing
    marks = sorted({text, *(["?"] if stated is None else stated)} - {""})
    advice: list[Part] = [" If it means unknown, pass ", Option("missing", marks), "."]
    at_top = " Remove a row of units; a title above the header needs ", Option("skip_rows"), "."
    return [*advice, *at_top] if text == cells.texts[0].strip() else advice


def read_dates(cells: Strings) -> NumericColumn:
    """Return strings as dates. One that is like 31/01/2022 gives the order for its column."""
    known = cells.known
    if (moments := iso_dates(known)) is None:
        moments = _in_one_order(cells)
    by_text = dict(zip(known, moments, strict=True))
    numbers = np.array([*(by_text.get(text.strip(), math.nan) for text in cells.texts), math.nan])
    return numeric_column(cells.name, numbers.take(cells.codes), dated=True)


def _in_one_order(cells: Strings) -> list[float]:
    notation, name = cells.notation, quoted(cells.name)
    stated = notation.date_order or notation.date_orders.get(cells.name)
    moments: dict[str, list[float]] = {order: [] for order in ([stated] if stated else DATE_ORDERS)}
    unclear = None
    for text in (text for text in cells.texts if text.strip() not in MARKS):
        readings = date_readings(text.strip())
        moments = {order: so_far for order, so_far in moments.items() if order in readings}
        if not moments:
            problem = f"{name} holds dates, but {quoted(text)} is not one"
            advice = [" in the same order."] if readings else [".", *_if_unknown(cells, text)]
            raise cells.fault(text, problem, *advice)
        for order, so_far in moments.items():
            so_far.append(readings[order])
        if len({so_far[-1] for so_far in moments.values()}) > 1:
            unclear = text
    (order, first), *others = moments.items()
    if not others:
        notation.date_orders[cells.name] = order
    elif any(other != first for _, other in others):
        problem = f"{name} has {quoted(unclear)}, whose day, month or year could be swapped."
        if cells.lines is None:
            raise cells.fault(unclear, problem, " Convert it to a date, or write it as 2022-01-31.")
        options = Option("date_order", order), " or ", Option("date_order", others[0][0])
        raise cells.fault(unclear, problem, " Pass ", *options, ".")
    return first


def read_text(name: str, texts: Sequence[object], codes: Ints) -> TextColumn:
    """Return ``texts[codes]`` as running text, cutting each different one only once."""
    return encode_text(name, [*texts, None]).take(codes % (len(texts) + 1))


def is_index_name(name: str) -> bool:
    """Say whether pandas, pyarrow or readr made this name up, for a column of row labels."""
    return _INDEX_NAME.fullmatch(name) is not None


def is_unique(column: Column) -> bool:
    """Say whether a column holds names or whole numbers, of which no two are alike."""
    if isinstance(column, NumericColumn):
        return _holds_whole_numbers(column) and len(np.unique(column.numbers)) == len(column)
    return len(column.feature.values) == len(column)


def _holds_whole_numbers(column: Column) -> bool:
    if not isinstance(column, NumericColumn) or column.feature.dated:
        return False
    return bool((column.numbers == np.rint(column.numbers)).all())


def numbers_rows(column: Column, file: object = None, is_unnamed: bool = False) -> bool:
    """Say whether a column only numbers the rows, as its name and its values both show."""
    name = column.feature.name
    if is_unnamed or is_index_name(name):  # frames that were joined repeat their numbers
        return _holds_whole_numbers(column) or is_unique(column)
    may_be_ids = len(column) >= _FEWEST_ROWS_FOR_IDS and _ID_NAME.fullmatch(name)
    are_digits = (str(value).isdecimal() for value in column.feature.values)
    if not (may_be_ids and is_unique(column) and all(are_digits)):
        return False
    problem = f"{quoted(name)} only numbers the rows, so it is metadata and not a feature."
    advice = " If that is right, pass ", Option("metadata", [name]), "."
    warn(problem, *advice, file=file, column=name)
    return True


def are_amounts(labels: Feature, n_rows: int) -> bool:
    """Say whether labels are so many different numbers that they may be no classes."""
    classes = labels.values
    is_many = len(classes) >= FEW**2 or len(classes) > max(2 * FEW, n_rows / 2)
    return is_many and all(_NUMERAL.fullmatch(str(label)) for label in classes)


def warn_of_amounts(labels: NominalColumn, file: object = None) -> None:
    name, classes = labels.feature.name, labels.feature.values
    if are_amounts(labels.feature, len(labels)):
        warn(
            f"The labels are {len(classes):,} different numbers ({listed(classes[:3])}, ...), and "
            "each becomes a class: cuelearn does no regression. If these are classes, name their "
            "column as the target and pass ",
            Option("nominal", [name]),
            ".",
            file=file,
            column=name,
        )


def as_numeric(column: Column) -> NumericColumn | None:
    """Return a column as numbers if all its values spell them, as metadata such as ages do."""
    if not isinstance(column, NominalColumn):
        return column if isinstance(column, NumericColumn) else None
    texts = list(map(spell, column.feature.values))
    if (numbers := to_numbers(texts, decimal_mark([texts]) or ".")) is None:
        return None
    return numeric_column(column.feature.name, np.append(numbers, math.nan).take(column.codes))
