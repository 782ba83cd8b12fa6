"""From the counts of a leaf or a rule to its probabilities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from cuelearn._arrays import Floats, Ints
from cuelearn.data import Value

LEAD = 1 + 1e-6  # so that argmax finds a lifted label
LEAST = 1e-12  # a long path of pure nodes would otherwise shrink a share to 0


def class_shares(counts: Floats, labels: Ints) -> Floats:
    """Return (n, classes) counts as probabilities under which each row's label is a best class.

    A row without counts gives its label everything. A label that a person has chosen against the
    counts is lifted to tie with the heaviest class.
    """
    shares = counts.astype(np.float64)
    heaviest = shares.max(axis=1)
    shares[np.arange(len(labels)), labels] = np.where(heaviest > 0, heaviest, 1.0)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def shrunk(counts: Floats, prior: Floats, smoothing: float) -> Floats:
    """Return (counts + smoothing · prior) / (rows + smoothing), for (n, classes) counts."""
    shares: Floats = (counts + smoothing * prior) / (counts.sum(axis=1, keepdims=True) + smoothing)
    return np.maximum(shares, LEAST)


def lifted(shares: Floats, labels: Ints) -> Floats:
    """Return (n, classes) probabilities in which each row's label is just ahead, or more."""
    rows, result = np.arange(len(labels)), shares.copy()
    result[rows, labels] = 0
    result[rows, labels] = np.maximum(shares[rows, labels], result.max(axis=1) * LEAD)
    result /= result.sum(axis=1, keepdims=True)
    return result


def smoothed_shares(
    parents: Ints, depths: Ints, counts: Floats, labels: Ints, smoothing: float
) -> Floats:
    """Return (nodes, classes) p = (counts + smoothing · the parent's p) / (rows + smoothing).

    The root's parent gives every class the same share. Each node's label stays a best class.
    """
    shares = np.empty_like(counts, dtype=np.float64)
    shares[:1] = shrunk(counts[:1], np.full(counts.shape[1], 1 / counts.shape[1]), smoothing)
    by_depth = depths.argsort(kind="stable")
    for level in np.split(by_depth, np.bincount(depths).cumsum()[:-1])[1:]:
        shares[level] = shrunk(counts[level], shares[parents[level]], smoothing)
    return lifted(shares, labels)


def softmax(scores: Floats) -> Floats:
    """Turn (rows, classes) logarithms into probabilities, in place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def weighted(counts: Floats, classes: Sequence[Value], factors: Mapping[Value, float]) -> Floats:
    """Return (n, classes) counts, each times its class weight."""
    return counts * [factors.get(label, 1.0) for label in classes] if factors else counts
