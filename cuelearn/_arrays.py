"""Array types, and the few operations on runs and keys that every kernel uses."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]

TOLERANCE = 1e-9
"""Computed counts, gains and probabilities this close are equal, so rounding breaks no tie."""

_TINY = 1e-30


def xlogx(counts: Floats | Ints) -> Floats:
    """Return x·log2(x) for each element, with 0·log 0 = 0."""
    terms: Floats = np.abs(counts, dtype=np.float64)  # rounding can leave a count just below 0
    terms += _TINY
    np.log2(terms, out=terms)
    terms *= counts
    return terms


def gather(table: NDArray[Any], places: Ints) -> NDArray[Any]:
    """Return ``table[places]`` up to twice as fast, trusting that 0 <= place < len(table)."""
    return table.take(places, 0, None, "clip")


def starts_of(lengths: Ints) -> Ints:
    """Return where each run begins when runs of these lengths are laid end to end."""
    starts: Ints = np.add.accumulate(lengths) - lengths
    return starts


def owners_of(lengths: Ints) -> Ints:
    """Return the run number of each element: (2, 0, 1) gives (0, 0, 2)."""
    return np.arange(len(lengths)).repeat(lengths)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return ``range(start, start + length)`` for each pair, end to end."""
    positions: Ints = (starts + lengths - np.add.accumulate(lengths)).repeat(lengths)
    positions += np.arange(len(positions))
    return positions


def run_starts(keys: Ints) -> Ints:
    """Return the positions at which a run of equal keys begins."""
    begins = np.empty(len(keys), dtype=bool)
    begins[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=begins[1:])
    return begins.nonzero()[0]


def run_lengths(starts: Ints, end: int) -> Ints:
    """Return the lengths of runs that begin at these positions and together stop at ``end``."""
    lengths = np.empty_like(starts)
    lengths[:-1], lengths[-1:] = starts[1:], end
    lengths -= starts
    return lengths


def unpack(keys: Ints, radix: int) -> tuple[Ints, Ints]:
    """Return ``np.divmod(keys, radix)``, five times faster."""
    high = keys // radix
    return high, keys - high * radix


def stable_order(keys: Ints, bound: int) -> Ints:
    """Return ``keys.argsort(kind="stable")`` faster; 0 <= key < bound."""
    # Small integers get numpy's radix sort.
    return keys.astype(np.min_scalar_type(bound), copy=False).argsort(kind="stable")


def distinct(keys: Ints, bound: int) -> tuple[Ints, Ints]:
    """Return the sorted distinct keys, and each key's place among them; 0 <= key < bound."""
    if _is_sparse(keys, bound):
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(bound, dtype=bool)
    occurs[keys] = True
    found = occurs.nonzero()[0]
    places = np.empty(bound, dtype=np.intp)
    places[found] = np.arange(len(found))
    return found, places[keys]


def sum_by_key(keys: Ints, weights: Floats | None, bound: int) -> tuple[Ints, Floats]:
    """Return the sorted distinct keys and the positive weight of each; 0 <= key < bound."""
    if not _is_sparse(keys, bound):
        sums = np.bincount(keys, weights)
        found = (sums > 0).nonzero()[0]
        return found, sums[found].astype(np.float64)
    if weights is not None:
        found, places = np.unique(keys, return_inverse=True)
        return found, np.bincount(places, weights).astype(np.float64, copy=False)
    keys = np.sort(keys)
    starts = run_starts(keys)
    return keys[starts], run_lengths(starts, len(keys)).astype(np.float64)


def first_maximum(scores: Floats) -> Ints:
    """Return the first column of each row that is within the tolerance of the row's highest."""
    winners: Ints = (scores >= scores.max(axis=-1, keepdims=True) - TOLERANCE).argmax(axis=-1)
    return winners


def _is_sparse(keys: Ints, bound: int) -> bool:
    """Say whether sorting the keys is cheaper than a table with a cell for every possible one."""
    return bound > 6 * len(keys) + 4096


def information(counts: Floats) -> Floats:
    """Return rows × entropy, n·log n − Σ c·log c in bits, along the last axis of counts."""
    bits: Floats = xlogx(counts.sum(axis=-1, keepdims=True))[..., 0] - xlogx(counts).sum(axis=-1)
    return bits


def information_gain(counts: Floats) -> Floats:
    """Return the fall in :func:`information` when rows are parted into (..., parts, classes)."""
    gain: Floats = information(counts.sum(axis=-2)) - information(counts).sum(axis=-1)
    return gain


def totals(owners: Ints, weights: Floats | None, n_owners: int = 0) -> Floats:
    """Return the sum of each owner's weights, as floats even if there are none."""
    return np.bincount(owners, weights, n_owners).astype(np.float64, copy=False)
