"""Blend the leaves that a row reaches when a test has no branch for it, so that it takes all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import frozen

from cuelearn._arrays import (
    Bools,
    Floats,
    Ints,
    owners_of,
    ranges,
    run_lengths,
    run_starts,
    starts_of,
)
from cuelearn.models.tree._routing import Router

_PARTS_AT_ONCE = 200_000
# A smaller group costs more in calls than sending each of its rows to each of its tests.
_FEWEST_MEMBERS = 8
_FEWEST_PAIRS = 4096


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

    @classmethod
    def of(cls, router: Router, shares: Floats) -> Forks:
        """Return the forks of a router whose leaves have these (nodes, classes) shares."""
        parents = owners_of(router.n_children)
        edges = ranges(router.first_child, router.n_children)
        children, share = router.children[edges], router.share[edges]
        is_test = router.is_test[children]
        settled = np.where(router.is_test[:, np.newaxis], 0.0, shares)
        _add_rows(settled, parents[~is_test], share[~is_test], shares, children[~is_test])
        n_tests = np.bincount(parents[is_test], minlength=len(shares))
        return cls(router, settled, starts_of(n_tests), n_tests, children[is_test], share[is_test])

    def blend(self, matrix: Floats, rows: Ints, stops: Ints) -> Floats:
        """Return the (rows, classes) sums of weight · shares over the leaves that rows reach."""
        return _Blender(self, matrix, rows, stops).run()

    def onward(self, node: int) -> list[tuple[int, float]]:
        """Return the tests, with their shares, to which one row goes on from a node."""
        edges = slice(start := self.first_test[node], start + self.n_tests[node])
        return list(zip(self.tests[edges].tolist(), self.share[edges].tolist(), strict=True))


class _Weighted(NamedTuple):
    """Some rows, or some nodes, each with a weight."""

    numbers: Ints
    weights: Floats

    def take(self, chosen: Ints | Bools | slice) -> _Weighted:
        return _Weighted(self.numbers[chosen], self.weights[chosen])

    def joined(self, other: _Weighted) -> _Weighted:
        numbers = np.concatenate([self.numbers, other.numbers])
        return _Weighted(numbers, np.concatenate([self.weights, other.weights]))


class _Blender:
    """One call of :meth:`Forks.blend`.

    Thousands of unseen words under a test with thousands of subtrees would cost rows × subtrees.
    So they travel as a *group*: some rows and some tests, where each row is at each test with the
    product of their weights. Rows on the same side of a test pass it together.
    """

    def __init__(self, forks: Forks, matrix: Floats, rows: Ints, stops: Ints) -> None:
        self._forks, self._router = forks, forks.router
        self._matrix, self._rows = np.ascontiguousarray(matrix), rows
        self._sums = forks.settled[stops]
        self._stopped = [(_Weighted(np.arange(len(rows)), np.ones(len(rows))), stops)]
        self._groups: list[tuple[_Weighted, _Weighted]] = []
        self._pairs: list[tuple[Ints, Floats, Ints]] = []  # row, weight and test, not yet sent
        self._n_pairs = 0

    def run(self) -> Floats:
        while self._stopped or self._groups or self._pairs:
            if self._stopped:
                self._fork(*self._stopped.pop())
            elif self._groups:
                self._divide(*self._groups.pop())
            else:
                self._send_pairs()
        return self._sums

    def _fork(self, rows: _Weighted, nodes: Ints) -> None:
        """Send each row on from the node where it stopped."""
        counts = self._forks.n_tests[nodes]
        wide = (counts >= _FEWEST_MEMBERS).nonzero()[0]
        for members in _crowds(nodes[wide], counts[wide]):
            tests = self._onward(_Weighted(nodes[wide[members[:1]]], np.ones(1)))
            self._groups.append((rows.take(wide[members]), tests))
            counts[wide[members]] = 0
        if (total := counts.sum()) > _PARTS_AT_ONCE and len(going := counts.nonzero()[0]) > 1:
            self._stopped += [(rows.take(half), nodes[half]) for half in np.array_split(going, 2)]
        elif total:
            edges = ranges(self._forks.first_test[nodes], counts)
            weights = rows.weights.repeat(counts) * self._forks.share[edges]
            self._send(_Weighted(rows.numbers.repeat(counts), weights), self._forks.tests[edges])

    def _divide(self, rows: _Weighted, tests: _Weighted) -> None:
        """Part a group by the columns that its tests read, and then by the rows' values."""
        columns = self._router.column[tests.numbers]
        is_left = np.ones(len(columns), dtype=bool)
        for members in _crowds(columns, len(rows.numbers)):
            is_left[members], own = False, tests.take(members)
            x = self._matrix[columns[members[0]], self._rows[rows.numbers]]
            if np.isnan(self._router.threshold[own.numbers[0]]):
                self._divide_by_code(rows, own, x)
            else:
                is_known = ~np.isnan(x)
                self._pass(rows.take(~is_known), own, True)
                self._divide_by_number(rows.take(is_known), own, x[is_known])
        self._pair(rows, tests.take(is_left))

    def _divide_by_number(self, rows: _Weighted, tests: _Weighted, x: Floats) -> None:
        router = self._router
        tests = tests.take(router.threshold[tests.numbers].argsort())
        thresholds = router.threshold[tests.numbers]
        sides = router.moves[router.offset[tests.numbers] + np.array([[0], [1]])]
        if (is_last := ~router.is_test[sides].any(axis=0)).any():
            # Tests with two leaves add up to a step function of x.
            low, high = self._forks.settled[sides[:, is_last]] * tests.weights[is_last, np.newaxis]
            steps = np.zeros((len(low) + 1, low.shape[1]))
            steps[1:] += high.cumsum(axis=0)
            steps[:-1] += low[::-1].cumsum(axis=0)[::-1]
            self._add(rows, steps[thresholds[is_last].searchsorted(x)])
            tests, thresholds = tests.take(~is_last), thresholds[~is_last]
        if len(thresholds):  # either side of the middle threshold passes half of them in one way
            middle = thresholds[len(thresholds) // 2]
            self._pass(rows.take(x <= middle), tests, thresholds >= middle)
            self._pass(rows.take(x > middle), tests, thresholds <= middle)

    def _divide_by_code(self, rows: _Weighted, tests: _Weighted, codes: Floats) -> None:
        is_left = np.ones(len(codes), dtype=bool)
        for members in _crowds(codes.astype(np.intp), len(tests.numbers)):
            is_left[members] = False
            self._pass(rows.take(members), tests, True)
        self._pair(rows.take(is_left), tests)

    def _pass(self, rows: _Weighted, tests: _Weighted, is_alike: Bools | bool) -> None:
        """Move a group one step at the tests that all its rows pass as the first one does."""
        if not len(rows.numbers):
            return
        moved = self._router.step(self._matrix, self._rows[rows.numbers[:1]], tests.numbers)
        has_stopped = is_alike & ((moved == tests.numbers) | ~self._router.is_test[moved])
        nodes = _Weighted(np.where(is_alike, moved, tests.numbers), tests.weights)
        stops = nodes.take(has_stopped)
        self._add(rows, stops.weights @ self._forks.settled[stops.numbers])
        tests = nodes.take(~has_stopped).joined(self._onward(stops))
        if _is_crowd(len(rows.numbers), len(tests.numbers)):
            self._groups.append((rows, tests))
        else:
            self._pair(rows, tests)

    def _add(self, rows: _Weighted, shares: Floats) -> None:
        self._sums[rows.numbers] += rows.weights[:, np.newaxis] * shares

    def _onward(self, stops: _Weighted) -> _Weighted:
        forks, counts = self._forks, self._forks.n_tests[stops.numbers]
        edges = ranges(forks.first_test[stops.numbers], counts)
        return _Weighted(forks.tests[edges], stops.weights.repeat(counts) * forks.share[edges])

    def _pair(self, rows: _Weighted, tests: _Weighted) -> None:
        """Break a group up, so that each row goes to each test by itself."""
        if not (n_tests := len(tests.numbers)):
            return
        step = _PARTS_AT_ONCE // n_tests + 1
        for start in range(0, len(rows.numbers), step):
            some = rows.take(slice(start, start + step))
            weights = (some.weights[:, np.newaxis] * tests.weights).ravel()
            nodes = tests.numbers[np.newaxis].repeat(len(some.numbers), axis=0).ravel()
            self._pairs.append((some.numbers.repeat(n_tests), weights, nodes))
            self._n_pairs += len(nodes)
            if self._n_pairs > _PARTS_AT_ONCE:
                self._send_pairs()

    def _send_pairs(self) -> None:
        rows, weights, tests = map(np.concatenate, zip(*self._pairs, strict=True))
        self._pairs, self._n_pairs = [], 0
        self._send(_Weighted(rows, weights), tests)

    def _send(self, rows: _Weighted, tests: Ints) -> None:
        """Follow each row from its test to where it stops, and add what it gets there."""
        stops = self._router.descend(self._matrix, self._rows[rows.numbers], tests)
        _add_rows(self._sums, rows.numbers, rows.weights, self._forks.settled, stops)
        if len(going := self._forks.n_tests[stops].nonzero()[0]):
            self._stopped.append((rows.take(going), stops[going]))


def _crowds(keys: Ints, n_partners: Ints | int) -> Iterator[Ints]:
    """Yield the places of each key that has so many, with so many partners, that a group pays."""
    order = keys.argsort(kind="stable")
    starts = run_starts(keys[order])
    sizes = run_lengths(starts, len(keys))
    n_partners = n_partners if isinstance(n_partners, int) else n_partners[order[starts]]
    for run in np.flatnonzero(_is_crowd(sizes, n_partners)).tolist():
        yield order[starts[run] : starts[run] + sizes[run]]


def _is_crowd(n: Ints | int, m: Ints | int) -> Bools | bool:
    return (n >= _FEWEST_MEMBERS) & (m >= _FEWEST_MEMBERS) & (n * m >= _FEWEST_PAIRS)


def _add_rows(sums: Floats, owners: Ints, weights: Floats, table: Floats, rows: Ints) -> None:
    """Add weights[i] · table[rows[i]] to sums[owners[i]], for (n, classes) sums and table."""
    for code in range(table.shape[1]):
        sums[:, code] += np.bincount(owners, weights * table[rows, code], minlength=len(sums))
