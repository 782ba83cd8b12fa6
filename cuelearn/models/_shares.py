"""From the counts of a leaf or a rule to its probabilities."""

from __future__ import annotations

import numpy as np

from cuelearn._arrays import Floats, Ints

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
