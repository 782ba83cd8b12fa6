"""Turn the cells of one column into an encoded column."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Ints, distinct
from cuelearn._errors import DataError, quoted
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._schema import Feature, Kind
from cuelearn.data._values import (
    TOKEN_CONTAINERS,
    Value,
    as_number,
    as_tokens,
    as_value,
    is_missing,
    is_null_type,
    value_order,
)

Cells: TypeAlias = "NDArray[Any] | list[Any]"
"""A list of Python objects, or a one-dimensional array of booleans, numbers or strings."""


def encode(name: str, cells: Cells, kind: Kind | None = None) -> Column:
    """Encode cells as a feature of this kind, or of the kind that their types show."""
    kind = kind or _infer_kind(name, cells)
    if kind == "numeric":
        return encode_numeric(name, cells)
    if kind == "text":
        return encode_text(name, cells)
    found, codes = factorize(name, cells)
    # Dataframes turn whole numbers into floats as soon as one is missing.
    whole = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in found]
    return sorted_nominal(name, whole, codes)


def encode_numeric(name: str, cells: Cells) -> NumericColumn:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        numbers = cells.astype(np.float64)
    elif set(map(type, cells)) <= {float, type(None)}:
        numbers = np.array(cells, dtype=np.float64)
    else:
        numbers = np.array([as_number(cell, name) for cell in cells], dtype=np.float64)
    infinite = np.isinf(numbers)
    if infinite.any():
        raise DataError(
            f"{quoted(name)} is infinite in row {infinite.argmax()}; write None if it is unknown."
        )
    numbers.flags.writeable = False
    return NumericColumn(Feature(name, "numeric"), numbers)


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
    plain = [None if is_missing(cell) else as_value(cell, name) for cell in found]
    values: set[Value] = {value for value in plain if value is not None}
    feature = Feature(name, "nominal", tuple(sorted(values, key=value_order)))
    recoded = [UNKNOWN if value is None else feature._codes[value] for value in plain]
    return NominalColumn(feature, np.array(recoded, dtype=np.int32).take(codes))


def factorize(name: str, cells: Cells) -> tuple[list[Any], Ints]:
    """Return the distinct cells in any order, and each row's place among them."""
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind == "U":
            return _factorize_strings(name, cells)
        found, codes = np.unique(cells, return_inverse=True)
        return found.tolist(), codes
    try:
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:
        # as_value names the unhashable cell, unless that is numpy's masked constant.
        return factorize(
            name, [None if is_missing(cell) else as_value(cell, name) for cell in cells]
        )
    return list(places), np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))


def _factorize_strings(name: str, cells: NDArray[np.str_]) -> tuple[list[Any], Ints]:
    """Factorize by hashing the characters, several times faster than a sort or a dict.

    Each bucket is represented by one of its rows. Rows that differ from theirs go through a dict.
    """
    characters = np.ascontiguousarray(cells).view(np.uint32).reshape(-1, cells.itemsize // 4)
    multipliers = np.full(characters.shape[1], 0x9E3779B1, np.uint32).cumprod(dtype=np.uint32)
    bits = min(16, len(cells).bit_length() + 1)
    buckets, codes = distinct(((characters @ multipliers) >> (32 - bits)).astype(np.intp), 2**bits)
    examples = np.empty(len(buckets), dtype=np.intp)
    examples[codes] = np.arange(len(cells))
    found = cells[examples].tolist()
    differs = characters != characters[examples].take(codes, axis=0)
    if differs.any():
        collided = differs.any(axis=1)
        others, other_codes = factorize(name, cells[collided].tolist())
        codes[collided] = other_codes + len(found)
        found += others
    return found, codes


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
        f"row {row}. Write None for a missing value, or pass nominal=[{quoted(name)}] to "
        "Dataset.from_table if all of these are categories."
    )
