"""Send many rows down a tree at once."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, gather, ranges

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
        cells, column_start = matrix.ravel(), self.column * matrix.shape[1]
        has_nan = bool(np.isnan(cells).any())
        journeys = np.arange(len(rows))
        weights: Floats | None = None
        in_order = np.empty_like(nodes)
        parts = []
        while len(nodes):
            # A stopped row treads water until the next sweep, and forks make many of them.
            for _ in range(_STEPS_BETWEEN_SWEEPS - (weights is not None)):
                x = gather(cells, gather(column_start, nodes) + rows)
                moves = gather(self.offset, nodes) + self._outcomes(x, nodes, has_nan)
                previous, nodes = nodes, gather(self.moves, moves)
            is_inner = gather(self._is_inner, nodes)
            is_stuck = is_inner & (nodes == previous)
            going, stuck = (is_inner ^ is_stuck).nonzero()[0], is_stuck.nonzero()[0]
            done = (~is_inner).nonzero()[0]
            done_weights = np.ones(len(done)) if weights is None else weights[done]
            parts.append((journeys[done], nodes[done], done_weights))
            forks, nodes = nodes[stuck], nodes[going]
            if len(stuck) or weights is not None:
                counts = self.n_children[forks]
                edges = ranges(self.first_child[forks], counts)
                going = np.concatenate([going, stuck.repeat(counts)])
                weights = np.ones(len(going)) if weights is None else weights[going]
                weights[len(nodes) :] *= self.share[edges]
                nodes = np.concatenate([nodes, self.children[edges]])
            journeys, rows = journeys[going], rows[going]
        if weights is not None:
            journeys, leaves, weights = map(np.concatenate, zip(*parts, strict=True))
            return journeys, leaves, weights
        for journeys, leaves, _ in parts:
            in_order[journeys] = leaves
        return np.arange(len(in_order)), in_order, None

    def _outcomes(self, x: Floats, nodes: Ints, has_nan: bool) -> Ints | Bools:
        outcomes: Ints | Bools = x > gather(self.threshold, nodes)
        if self._reads_codes is not None:
            codes: Floats = x * gather(self._reads_codes, nodes)
            if has_nan:
                codes = np.fmax(codes, -gather(self._is_inner, nodes).view(np.int8))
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
    blended = np.empty((shares.shape[1], count))
    for code, class_shares in enumerate(shares.T):
        blended[code] = np.bincount(journeys, weights * class_shares[leaves], minlength=count)
    return blended.T
