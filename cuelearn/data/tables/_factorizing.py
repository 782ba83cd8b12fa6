"""Find a column's distinct cells, and each row's place among them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Ints, distinct, gather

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
