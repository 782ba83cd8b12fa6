"""Send many rows down a tree at once."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, gather

_STEPS_BETWEEN_SWEEPS = 3


@frozen(eq=False)
class Router:
    """The tests of one or more trees as flat arrays, all indexed by node unless stated.

    A node reads x from its ``column`` of a (columns, rows) float matrix. Its outcome is
    ``x > threshold`` or, where the threshold is NaN, the code x itself, and the row moves on to
    ``moves[offset + outcome]``. An unknown x is NaN in a numeric column and -1 in a column of
    codes; its outcome is -1. A move to the node itself means that the row stops: at a leaf, or at
    a test that has no branch for it. There it *forks*: it follows all of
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

    def step(self, matrix: Floats, rows: Ints, nodes: Ints, has_nan: bool = True) -> Ints:
        """Return the node to which each row moves from its node."""
        x = gather(matrix.ravel(), gather(self.column, nodes) * matrix.shape[1] + rows)
        return gather(self.moves, gather(self.offset, nodes) + self._outcomes(x, nodes, has_nan))

    def descend(self, matrix: Floats, rows: Ints, nodes: Ints) -> Ints:
        """Start each row at its node, and return the leaf or the test at which it stops."""
        matrix = np.ascontiguousarray(matrix)
        has_nan = bool(np.isnan(matrix).any())
        stops, going = np.empty_like(nodes), np.arange(len(rows))
        while len(going):
            for _ in range(_STEPS_BETWEEN_SWEEPS):  # a row that has stopped stays where it is
                previous, nodes = nodes, self.step(matrix, rows, nodes, has_nan)
            stops[going] = nodes
            kept = (gather(self.is_test, nodes) & (nodes != previous)).nonzero()[0]
            going, rows, nodes = going[kept], rows[kept], nodes[kept]
        return stops

    def _outcomes(self, x: Floats, nodes: Ints, has_nan: bool) -> Ints | Bools:
        outcomes: Ints | Bools = x > gather(self.threshold, nodes)
        if self._reads_codes is not None:
            codes: Floats = x * gather(self._reads_codes, nodes)
            if has_nan:
                codes = np.fmax(codes, -gather(self.is_test, nodes).view(np.int8))
            return codes.astype(np.intp) + outcomes
        if has_nan:
            return outcomes.view(np.int8) - np.isnan(x).view(np.int8)
        return outcomes

    @cached_property
    def is_test(self) -> Bools:
        return self.n_children > 0

    @cached_property
    def _reads_codes(self) -> Floats | None:
        """1 at each node whose outcome is a code and 0 elsewhere; None if there is no such node."""
        reads_codes = np.isnan(self.threshold)
        return reads_codes.astype(np.float64) if reads_codes.any() else None
