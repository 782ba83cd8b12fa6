"""Turn the cells of one column into an encoded column."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Ints
from cuelearn._errors import DataError, Option, Wording, quoted
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._schema import Feature, Kind
from cuelearn.data._thresholds import NARROW, narrowed
from cuelearn.data._values import (
    TOKEN_CONTAINERS,
    UNKNOWN_MARK,
    as_number,
    as_tokens,
    as_value,
    is_missing,
    is_null_type,
    value_order,
)
from cuelearn.data.tables._factorizing import factorize_objects, factorize_strings

Cells: TypeAlias = "NDArray[Any] | list[Any]"
"""A list of Python objects, or a one-dimensional array of booleans, numbers or strings."""

_WORDS = {str, type(None)}
_SAMPLED_CELLS = 10


def encode(name: str, cells: Cells, kind: Kind | None = None) -> Column:
    """Encode cells as a feature of this kind, or of the kind that their types show."""
    if kind is None and (words := _encode_if_words(name, cells)) is not None:
        return words
    kind = kind or _infer_kind(name, cells)
    if kind == "numeric":
        return encode_numeric(name, cells)
    if kind == "text":
        return encode_text(name, cells)
    return encode_nominal(name, cells)


def encode_nominal(name: str, cells: Cells) -> NominalColumn:
    found, codes = factorize(name, cells)
    return sorted_nominal(name, list(map(_whole, found)), codes)


def _whole(cell: Any) -> Any:
    """Return 2 for 2.0, as dataframes turn whole numbers into floats once one is missing."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def in_order(column: NominalColumn, order: Sequence[Any]) -> NominalColumn:
    """Return an inferred column as an ordered one. ``order`` lists its values, and maybe more."""
    feature = column.feature
    listed = dict.fromkeys(as_value(cell, feature.name) for cell in order if not is_missing(cell))
    codes = [feature.codes[value] for value in listed if value in feature.codes]
    ordered = Feature(
        feature.name, "nominal", tuple(feature.values[c] for c in codes), ordered=True
    )
    lookup = np.array([*np.argsort(codes), UNKNOWN], dtype=np.int32)
    return NominalColumn(ordered, lookup.take(column.codes), tuple(map(_whole, listed)))


def _encode_if_words(name: str, cells: Cells) -> NominalColumn | None:
    """Encode a column of strings without a pass to learn the types of its cells."""
    if isinstance(cells, np.ndarray):
        return sorted_nominal(name, *factorize_strings(cells)) if cells.dtype.kind == "U" else None
    if str in map(type, cells[:_SAMPLED_CELLS]):
        with suppress(TypeError):  # a list of tokens
            found, codes = factorize_objects(cells)
            if set(map(type, found)) <= _WORDS:
                return sorted_nominal(name, found, codes)
    return None


def encode_numeric(name: str, cells: Cells) -> NumericColumn:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        types, numbers = {cells.dtype.type}, cells.astype(np.float64)
    elif (types := set(map(type, cells))) <= {float, type(None), *NARROW}:
        numbers = np.array(cells, dtype=np.float64)
    else:
        numbers = np.array([as_number(cell, name) for cell in cells], dtype=np.float64)
    infinite = np.isinf(numbers)
    if infinite.any():
        problem = f"{quoted(name)} is infinite in row {infinite.argmax()}; write "
        raise DataError(problem, UNKNOWN_MARK, " if it is unknown.", column=name)
    numbers.flags.writeable = False
    width = next((kind for kind in NARROW if kind in types), None)
    if width and len(types) > 1 and not np.array_equal(narrowed(numbers, width), numbers, True):
        width = None  # some of the numbers are wider
    return NumericColumn(Feature(name, "numeric"), numbers, width=width)


def encode_text(name: str, cells: Cells) -> TextColumn:
    texts = [as_tokens(cell, name) for cell in cells]
    tokens = sorted_nominal(name, *factorize(name, list(chain.from_iterable(filter(None, texts)))))
    return TextColumn(
        Feature(name, "text"),
        words=tuple(map(str, tokens.feature.values)),
        codes=tokens.codes,
        offsets=np.cumsum([0, *(len(text or ()) for text in texts)]),
        missing=np.array([text is None for text in texts], dtype=bool),
    )


def sorted_nominal(name: str, found: Sequence[Any], codes: Ints) -> NominalColumn:
    """Return the column whose rows hold ``found[codes]``, with its values inferred and sorted."""
    if set(map(type, found)) <= _WORDS:
        values = sorted(set(found) - {None})
    else:
        found = [None if is_missing(cell) else as_value(cell, name) for cell in found]
        values = sorted(set(found) - {None}, key=value_order)
    places = dict(zip([None, *values], count(UNKNOWN)))
    recoded = np.array([places[value] for value in found], dtype=np.int32)
    return NominalColumn(Feature(name, "nominal", tuple(values)), recoded.take(codes))


def factorize(name: str, cells: Cells) -> tuple[list[Any], Ints]:
    """Return the distinct cells in any order, and each row's place among them."""
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind == "U":
            return factorize_strings(cells)
        found, codes = np.unique(cells, return_inverse=True)
        return found.tolist(), codes
    try:
        return factorize_objects(cells)
    except TypeError:
        # as_value names the unhashable cell, unless that is numpy's masked constant.
        return factorize(
            name, [None if is_missing(cell) else as_value(cell, name) for cell in cells]
        )


def _infer_kind(name: str, cells: Cells) -> Kind:
    if isinstance(cells, np.ndarray):
        return "numeric" if cells.dtype.kind in "iuf" else "nominal"
    types = {kind for kind in set(map(type, cells)) if not is_null_type(kind)}
    if any(issubclass(kind, TOKEN_CONTAINERS) for kind in types):
        return "text"
    numeric = {kind for kind in types - {bool} if issubclass(kind, Number)}
    if not numeric:
        return "nominal"
    if numeric == types:
        return "numeric"
    number = next((cell for cell in cells if type(cell) in numeric and cell == cell), None)
    if number is None:
        return "nominal"
    row = next(row for row, cell in enumerate(cells) if type(cell) in types - numeric)
    raise DataError(
        f"{quoted(name)} holds numbers, such as {quoted(number)}, and also {quoted(cells[row])} in "
        f"row {row}. Write ",
        UNKNOWN_MARK,
        " for a missing value, or pass ",
        Option("nominal", [name]),
        Wording(" to Dataset.from_table"),
        " if all of these are categories.",
        column=name,
    )
