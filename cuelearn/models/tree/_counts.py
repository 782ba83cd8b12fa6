"""Count labelled rows down a tree."""

from __future__ import annotations

import numpy as np

from cuelearn._arrays import Floats, Ints, owners_of, ranges, xlogx
from cuelearn.data import Dataset
from cuelearn.models.tree._compiler import TableRouter


def count_rows(table: TableRouter, data: Dataset) -> Floats:
    """Return the (nodes, classes) weights of aligned, labelled data, one level at a time.

    As in C4.5, a row that meets no branch is shared among them all like the rows that meet one.
    The router must list every branch among its ``children``.
    """
    router, classes = table.router, data.class_codes
    matrix = table.matrix(table.columns(data), slice(0, len(data)))
    counts = np.zeros((len(router.column), len(data.classes)))
    rows = np.arange(len(data))
    nodes: Ints = np.zeros(len(data), dtype=np.intp)
    weights = np.ones(len(data)) if data.weights is None else data.weights
    np.add.at(counts, (nodes, classes), weights)
    while (going := router.is_test[nodes]).any():
        rows, parents, weights = rows[going], nodes[going], weights[going]
        nodes = router.step(matrix, rows, parents)
        moved, stuck = (nodes != parents).nonzero()[0], (nodes == parents).nonzero()[0]
        np.add.at(counts, (nodes[moved], classes[rows[moved]]), weights[moved])

        forks, fork_of = np.unique(parents[stuck], return_inverse=True)
        unknown = np.zeros((len(forks), len(data.classes)))
        np.add.at(unknown, (fork_of, classes[rows[stuck]]), weights[stuck])
        owners = owners_of(router.n_children[forks])
        children = router.children[ranges(router.first_child[forks], router.n_children[forks])]
        known = counts[children].sum(axis=1)
        known[np.bincount(owners, known)[owners] == 0] = 1.0
        shares = known / np.bincount(owners, known)[owners]
        counts[children] += shares[:, np.newaxis] * unknown[owners]

        onward = (router.is_test[children] & (shares > 0)).nonzero()[0]
        n_onward = np.bincount(owners[onward], minlength=len(forks))
        edges = onward[ranges((n_onward.cumsum() - n_onward)[fork_of], n_onward[fork_of])]
        stuck = stuck.repeat(n_onward[fork_of])
        rows = np.concatenate([rows[moved], rows[stuck]])
        nodes = np.concatenate([nodes[moved], children[edges]])
        weights = np.concatenate([weights[moved], weights[stuck] * shares[edges]])
    return counts


def information(counts: Floats) -> Floats:
    """Return n·H = n·log n − Σ c·log c, in bits, for each row of (nodes, classes) counts."""
    bits: Floats = xlogx(counts.sum(axis=1)) - xlogx(counts).sum(axis=1)
    return bits
