"""Turn a tree's counts into probabilities, none of which is 0."""

from __future__ import annotations

import numpy as np

from cuelearn._arrays import Floats, Ints
from cuelearn.models._shares import lifted, shrunk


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
