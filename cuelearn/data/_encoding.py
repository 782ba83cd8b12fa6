"""Turn the cells of one column into an encoded column, as their types say."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import date
from itertools import count
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Floats, Ints, distinct, gather
from cuelearn._errors import DataError, quoted
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._dates import as_date
from cuelearn.data._schema import Feature, Kind
from cuelearn.data._values import (
    NARROW,
    TOKEN_CONTAINERS,
    UNKNOWN_MARK,
    Width,
    as_number,
    as_tokens,
    as_value,
    is_missing,
    is_null_type,
    narrowed,
    value_order,
)

Cells: TypeAlias = "NDArray[Any] | list[Any]"
"""A list of Python objects, or a one-dimensional array of booleans, numbers, dates or strings."""

_WORDS = {str, type(None)}
_SAMPLED_CELLS = 10


def encode(name: str, cells: Cells, kind: Kind | None = None) -> Column:
    """Encode cells as a feature of this kind, or of the kind that their types show."""
    if kind is None and (words := _encode_if_words(name, cells)) is not None:
        return words
    if (found := kind or _kind_of_types(name, cells)) != "numeric":
        return encode_text(name, cells) if found == "text" else encode_nominal(name, cells)
    column = encode_numeric(name, cells)
    return column if kind or not _merges(cells, column.numbers) else encode_nominal(name, cells)


def _merges(cells: Cells, numbers: Floats) -> bool:
    """Say whether some whole numbers are too large to stay apart as floats, so are codes."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind not in "iu":
        return False
    rows = (np.abs(numbers) >= 2**53).nonzero()[0].tolist()
    return len({cells[row] for row in rows}) > len(set(numbers[rows].tolist()))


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
    """Encode numbers, or dates."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufM":
        types, numbers = {cells.dtype.type}, cells.astype(np.float64)
        if cells.dtype.kind == "M":
            numbers = np.where(np.isnat(cells), np.nan, cells.astype("M8[ms]").astype(np.float64))
    elif (types := set(map(type, cells))) <= {float, type(None), *NARROW}:
        numbers = np.array(cells, dtype=np.float64)
    else:
        read = as_date if any(map(_is_date_type, types)) else as_number
        numbers = np.array([read(cell, name) for cell in cells], dtype=np.float64)
    infinite = np.isinf(numbers)
    if infinite.any():
        problem = f"{quoted(name)} is infinite in row {infinite.argmax()}; write "
        raise DataError(problem, UNKNOWN_MARK, " if it is unknown.", column=name)
    width = next((kind for kind in NARROW if kind in types), None)
    if width and len(types) > 1 and not np.array_equal(narrowed(numbers, width), numbers, True):
        width = None  # some of the numbers are wider
    return numeric_column(name, numbers, any(map(_is_date_type, types)), width)


def numeric_column(
    name: str, numbers: Floats, dated: bool = False, width: Width | None = None
) -> NumericColumn:
    numbers.flags.writeable = False
    return NumericColumn(Feature(name, "numeric", dated=dated), numbers, width=width)


def _is_date_type(kind: type) -> bool:
    return issubclass(kind, date | np.datetime64) and not is_null_type(kind)


def encode_text(name: str, cells: Cells) -> TextColumn:
    places: dict[str, int] = defaultdict(count().__next__)
    codes, lengths = array("i"), array("i")
    for cell in cells:  # one at a time, so that only the different words are held as strings
        tokens = as_tokens(cell, name)
        codes.extend(map(places.__getitem__, tokens or ()))
        lengths.append(UNKNOWN if tokens is None else len(tokens))
    words = sorted_nominal(name, list(places), np.array(codes))
    offsets = np.concatenate([[0], np.maximum(lengths, 0).cumsum()])
    spelled = tuple(map(str, words.feature.values))
    return TextColumn(Feature(name, "text"), spelled, words.codes, offsets, np.array(lengths) < 0)


def sorted_nominal(name: str, found: Sequence[Any], codes: Ints) -> NominalColumn:
    """Return the column whose rows hold ``found[codes]``, with its values inferred and sorted."""
    if set(map(type, found)) <= _WORDS:
        values = sorted(set(found) - {None})
    else:
        found = [None if is_missing(cell) else as_value(cell, name) for cell in found]
        values = sorted(set(found) - {None}, key=value_order)
    places = dict(zip([None, *values], count(UNKNOWN)))
    recoded = np.fromiter(map(places.__getitem__, found), np.int32, len(found))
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


def _kind_of_types(name: str, cells: Cells) -> Kind:
    if isinstance(cells, np.ndarray):
        return "numeric" if cells.dtype.kind in "iufM" else "nominal"
    types = {kind for kind in set(map(type, cells)) if not is_null_type(kind)}
    if any(issubclass(kind, TOKEN_CONTAINERS) for kind in types):
        return "text"
    numeric = {kind for kind in types - {bool} if issubclass(kind, Number)}
    if numeric and numeric != types and all(c != c for c in cells if type(c) in numeric):
        types, numeric = types - numeric, set()  # these are only NaN
    if numeric and not types.isdisjoint((bool, np.bool_)):
        problem = f"{quoted(name)} holds both numbers and booleans. Convert one to the other."
        raise DataError(problem, column=name)
    return (
        "numeric" if types and (types == numeric or all(map(_is_date_type, types))) else "nominal"
    )


_WIDEST_HASHED = 48  # characters; a dict is as fast for longer strings
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 / the golden ratio


def factorize_objects(cells: Sequence[Hashable]) -> tuple[list[Any], Ints]:
    """Return the distinct cells in order of first appearance, and each row's place among them."""
    places: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
    return list(places), codes


def factorize_strings(cells: NDArray[np.str_]) -> tuple[list[Any], Ints]:
    """Return the distinct strings in any order, and each row's place among them."""
    width = cells.itemsize // 4
    if width > _WIDEST_HASHED or len(cells) == 0:
        return factorize_objects(cells.tolist())
    examples, codes = factorize_rows(np.ascontiguousarray(cells).view(np.uint32).reshape(-1, width))
    return cells[examples].tolist(), codes


def factorize_rows(characters: Ints) -> tuple[Ints, Ints]:
    """Return one row for each distinct row of (rows, width) code points, and each row's place.

    The rows are hashed into buckets, several times faster than they are sorted or put in a dict.
    One row stands for each bucket. The few rows that differ from theirs go through a dict.
    """
    n_rows = len(characters)
    words = _as_words(characters)
    hashes = words[0] * _MIXER
    for word in words[1:]:
        hashes ^= hashes >> np.uint64(32)
        hashes += word
        hashes *= _MIXER
    bits = min(16, n_rows.bit_length() + 2)
    hashes >>= np.uint64(64 - bits)
    buckets = hashes.view(np.int64)

    filled, codes = distinct(buckets, 2**bits)
    examples = np.empty_like(filled)
    examples[codes] = np.arange(n_rows)

    differs = gather(words[0][examples], codes) != words[0]
    for word in words[1:]:
        differs |= gather(word[examples], codes) != word
    if not len(rows := differs.nonzero()[0]):
        return examples, codes
    keys = list(zip(*(word[rows].tolist() for word in words), strict=True))
    others, other_codes = factorize_objects(keys)
    other_examples = np.empty(len(others), dtype=np.intp)
    other_examples[other_codes] = rows
    codes[rows] = other_codes + len(examples)
    return np.concatenate([examples, other_examples]), codes


def _as_words(characters: Ints) -> list[NDArray[np.uint64]]:
    """Return columns of 64-bit words that together hold all of each row; they may overlap."""
    points = characters.ravel()
    buffer = np.empty(len(points) + 8, np.uint8 if points[points.argmax()] < 256 else np.uint32)
    buffer[: len(points)] = points
    n_bytes = characters.shape[1] * buffer.itemsize

    def word_at(offset: int) -> NDArray[np.uint64]:
        return np.ndarray(len(characters), "<u8", buffer, offset, strides=n_bytes)

    if n_bytes < 8:
        return [word_at(0) & np.uint64(256**n_bytes - 1)]
    return [word_at(offset).copy() for offset in (*range(0, n_bytes - 8, 8), n_bytes - 8)]
