"""Count labelled rows down a tree."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cuelearn._arrays import Floats, xlogx
from cuelearn.data import Dataset
from cuelearn.models.tree._compiler import Branches


def count_rows(nodes: Sequence[Branches], data: Dataset) -> Floats:
    """Return the (nodes, classes) weights of aligned, labelled data.

    As in C4.5, a row that meets no branch is shared among them all like the rows that meet one.
    """
    counts = np.zeros((len(nodes), len(data.classes)))
    pending = [
        (0, np.arange(len(data)), np.ones(len(data)) if data._weights is None else data._weights)
    ]
    while pending:
        node, rows, weights = pending.pop()
        counts[node] = np.bincount(data._class_codes[rows], weights, minlength=counts.shape[1])
        if not (branches := nodes[node]) or not len(rows):
            continue
        column = data._column(branches[0][0].feature).take(rows)
        taken = np.full(len(rows), len(branches))
        for place in reversed(range(len(branches))):
            taken[branches[place][0]._mask(column)] = place
        known = np.bincount(taken, weights, minlength=len(branches))[: len(branches)]
        shares = known / known.sum() if known.any() else np.full(len(known), 1 / len(known))
        for place, (_, child) in enumerate(branches):
            parts = np.where(taken == len(branches), shares[place], taken == place)
            pending.append((child, rows[parts > 0], (weights * parts)[parts > 0]))
    return counts


def information(counts: Floats) -> Floats:
    """Return n·H = n·log n − Σ c·log c, in bits, for each row of (nodes, classes) counts."""
    bits: Floats = xlogx(counts.sum(axis=1)) - xlogx(counts).sum(axis=1)
    return bits
