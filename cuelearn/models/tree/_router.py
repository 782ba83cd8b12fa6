"""Send many rows down a tree at once."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, gather, owners_of, ranges, starts_of

_STEPS_BETWEEN_SWEEPS = 3
_PARTS_AT_ONCE = 200_000
_WIDE = 16  # from this many branches on, finding equal rows costs less than sending them all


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

    def forks(self, shares: Floats) -> Forks:
        """Return what blends the (nodes, classes) shares of the leaves for rows that fork."""
        parents = owners_of(self.n_children)
        edges = ranges(self.first_child, self.n_children)
        children, share = self.children[edges], self.share[edges]
        is_test = self.is_test[children]
        settled = np.where(self.is_test[:, np.newaxis], 0.0, shares)
        _add_rows(settled, parents[~is_test], share[~is_test], shares, children[~is_test])
        n_tests = np.bincount(parents[is_test], minlength=len(shares))
        return Forks(self, settled, starts_of(n_tests), n_tests, children[is_test], share[is_test])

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


@frozen(eq=False)
class Forks:
    """What a row gets at the node where it stops.

    It gets ``settled[node]``: a leaf's own shares, or Σ share · shares over a test's leaves, which
    is the same for every row. So it goes on only to the children that are tests:
    ``tests[first_test:first_test + n_tests]``, each with its ``share``.
    """

    router: Router
    settled: Floats  # (nodes, classes)
    first_test: Ints
    n_tests: Ints
    tests: Ints
    share: Floats

    def blend(self, matrix: Floats, rows: Ints, stops: Ints) -> Floats:
        """Return the (rows, classes) sums of weight · shares over the leaves that rows reach."""
        if self.n_tests[stops].sum() <= _WIDE * len(rows):
            return self._blend(matrix, rows, stops)
        cases = np.nan_to_num(np.column_stack([stops, matrix[:, rows].T]), nan=np.inf)
        _, first, places = np.unique(cases, axis=0, return_index=True, return_inverse=True)
        return self._blend(matrix, rows[first], stops[first])[places.ravel()]

    def onward(self, node: int) -> list[tuple[int, float]]:
        """Return the tests, with their shares, to which one row goes on from a node."""
        edges = slice(start := self.first_test[node], start + self.n_tests[node])
        return list(zip(self.tests[edges].tolist(), self.share[edges].tolist(), strict=True))

    def _blend(self, matrix: Floats, rows: Ints, stops: Ints) -> Floats:
        sums = self.settled[stops]
        pending = [(np.arange(len(rows)), stops, np.ones(len(rows)))]  # parts of rows
        while pending:
            owners, nodes, weights = pending.pop()
            counts = self.n_tests[nodes]
            if (total := counts.sum()) > _PARTS_AT_ONCE and (half := len(nodes) // 2):
                pending += [(owners[:half], nodes[:half], weights[:half])]
                pending += [(owners[half:], nodes[half:], weights[half:])]
            elif total:
                edges = ranges(self.first_test[nodes], counts)
                owners, weights = owners.repeat(counts), weights.repeat(counts) * self.share[edges]
                nodes = self.router.descend(matrix, rows[owners], self.tests[edges])
                _add_rows(sums, owners, weights, self.settled, nodes)
                pending.append((owners, nodes, weights))
        return sums


def _add_rows(sums: Floats, owners: Ints, weights: Floats, table: Floats, rows: Ints) -> None:
    """Add weights[i] · table[rows[i]] to sums[owners[i]], for (n, classes) sums and table."""
    for code in range(table.shape[1]):
        sums[:, code] += np.bincount(owners, weights * table[rows, code], minlength=len(sums))
