"""Send many rows down a tree at once."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, owners_of, ranges

_STEPS_BETWEEN_SWEEPS = 3


@frozen(eq=False)
class Router:
    """The tests of one or more trees as flat arrays, all indexed by node unless stated.

    A node reads x from its ``column`` of a (columns, rows) float matrix. Its outcome is
    ``x > threshold`` or, where the threshold is NaN, the code x itself, and the row moves on to
    ``moves[offset + outcome]``. An unknown x is NaN in a numeric column and -1 in a column of
    codes; its outcome is -1. A move to the node itself means that the row stops: at a leaf, or at
    a test that has no branch for it, from where it follows all of
    ``children[first_child:first_child + n_children]`` in proportion to their ``share``.
    """

    column: Ints
    threshold: Floats
    offset: Ints
    moves: Ints
    first_child: Ints
    n_children: Ints
    children: Ints
    share: Floats  # aligned with `children`

    def route(self, matrix: Floats, rows: Ints, nodes: Ints) -> tuple[Ints, Ints, Floats | None]:
        """Start each row at its node, and return (journey, leaf, weight) for each leaf reached.

        A journey is a place in ``rows``. If none has forked, they are in order, without weights.
        """
        has_nan = bool(np.isnan(matrix).any())
        nodes = self._descend(matrix, rows, nodes, has_nan)
        journeys = np.arange(len(rows))
        forks = self.n_children[nodes]
        if not forks.any():
            return journeys, nodes, None
        weights = np.ones(len(rows))
        arrived = []
        while len(nodes):
            at_leaf = (forks == 0).nonzero()[0]
            arrived.append((journeys[at_leaf], nodes[at_leaf], weights[at_leaf]))
            edges, source = ranges(self.first_child[nodes], forks), owners_of(forks)
            journeys, weights = journeys[source], weights[source] * self.share[edges]
            nodes = self._descend(matrix, rows[journeys], self.children[edges], has_nan)
            forks = self.n_children[nodes]
        all_journeys, leaves, all_weights = map(np.concatenate, zip(*arrived, strict=True))
        return all_journeys, leaves, all_weights

    def _descend(self, matrix: Floats, rows: Ints, nodes: Ints, has_nan: bool) -> Ints:
        """Return where each row stops."""
        cells, column_start = matrix.ravel(), self.column * matrix.shape[1]
        stops = nodes.copy()
        moving = np.arange(len(rows))
        while len(moving):
            for _ in range(_STEPS_BETWEEN_SWEEPS):
                x = cells[column_start[nodes] + rows]
                previous = nodes
                nodes = self.moves[self.offset[nodes] + self._outcomes(x, nodes, has_nan)]
            stops[moving] = nodes
            going = ((nodes != previous) & self._is_inner[nodes]).nonzero()[0]
            moving, rows, nodes = moving[going], rows[going], nodes[going]
        return stops

    def _outcomes(self, x: Floats, nodes: Ints, has_nan: bool) -> Ints | Bools:
        outcomes: Ints | Bools = x > self.threshold[nodes]
        if self._reads_codes is not None:
            codes = x * self._reads_codes[nodes]
            if has_nan:
                codes = np.fmax(codes, -self._is_inner[nodes].view(np.int8))
            return codes.astype(np.intp) + outcomes
        if has_nan:
            return outcomes.view(np.int8) - np.isnan(x).view(np.int8)
        return outcomes

    @cached_property
    def _is_inner(self) -> Bools:
        return self.n_children > 0

    @cached_property
    def _reads_codes(self) -> Floats | None:
        """1 at each node whose outcome is a code and 0 elsewhere; None if there is no such node."""
        reads_codes = np.isnan(self.threshold)
        return reads_codes.astype(np.float64) if reads_codes.any() else None


def blend(journeys: Ints, leaves: Ints, weights: Floats, shares: Floats, count: int) -> Floats:
    """Return the (count, classes) sums over each journey's leaves of weight · shares[leaf]."""
    blended = np.empty((count, shares.shape[1]))
    for code, class_shares in enumerate(shares.T):
        blended[:, code] = np.bincount(journeys, weights * class_shares[leaves], minlength=count)
    return blended
