"""Send rows down a tree, and blend the leaves of a row that takes every branch of a test."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import (
    Bools,
    Floats,
    Ints,
    gather,
    owners_of,
    ranges,
    run_lengths,
    run_starts,
    starts_of,
)
from cuelearn.data import UNKNOWN, Dataset, Feature, NominalColumn, NumericColumn, Schema
from cuelearn.models._condition import (
    Branches,
    Condition,
    as_threshold,
    compile_step,
    tested,
    unknown_target,
)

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


Step: TypeAlias = tuple[str, Callable[[Any], "int | None"]]
"""The feature that a node reads, and a function from its value to a child, or to None."""

_Source: TypeAlias = "str | tuple[Condition, ...]"
_BLOCK_ROWS = 8192  # keeps the working arrays in cache


@frozen(eq=False)
class TableRouter:
    """A router, and the source of each column of its matrix.

    A source is a feature's name or, for a test that is neither nominal nor one threshold, the
    node's conditions; that column holds the number of the first that is met. All the values that
    the tree does not mention share one code, so that a large vocabulary costs nothing.
    """

    router: Router
    sources: tuple[_Source, ...]
    recodings: Mapping[str, Ints]

    @classmethod
    def compile(
        cls, schema: Schema, nodes: Sequence[Branches], mentioned: Mapping[str, Any], shares: Floats
    ) -> TableRouter:
        """``mentioned`` has each nominal feature's tested values; ``shares`` each node's part."""
        reduced = {n: evolve(schema.feature(n), values=tuple(v)) for n, v in mentioned.items()}
        columns: dict[_Source, int] = {}
        column, threshold = np.zeros(len(nodes), dtype=np.intp), np.full(len(nodes), math.inf)
        offset = np.empty(len(nodes), dtype=np.intp)
        n_children = np.zeros(len(nodes), dtype=np.intp)
        is_followed = (shares > 0).tolist()
        moves: list[int] = []
        children: list[int] = []
        for node, branches in enumerate(nodes):
            offset[node] = len(moves) + 1
            if not branches:
                moves += (node, node)
                continue
            followed = [child for _, child in branches if is_followed[child]]
            whole = max(followed, key=shares.item)  # no fork, if one branch has all the weight
            nowhere = whole if shares[whole] == 1 else node
            source, threshold[node], targets = _outcomes(reduced, branches, nowhere)
            column[node] = columns.setdefault(source, len(columns))
            # In a column of conditions, -1 is a row that meets none, whether it is known or not.
            takers = branches if isinstance(source, str) else [b for b in branches if not b[0]]
            moves += [unknown_target(takers, nowhere), *targets]
            children += followed
            n_children[node] = len(followed)
        edges = np.array(children, dtype=np.intp)
        links = starts_of(n_children), n_children, edges, shares[edges]
        router = Router(column, threshold, offset, np.array(moves), *links)
        recodings = {name: _recoding(schema.feature(name), reduced[name]) for name in reduced}
        return cls(router, tuple(columns), recodings)

    def blocks(self, data: Dataset) -> Iterator[tuple[slice, Floats, Ints]]:
        """Yield each block of rows, with its matrix and the node at which each row stops."""
        columns = self.columns(data)
        for start in range(0, len(data), _BLOCK_ROWS):
            block = slice(start, min(start + _BLOCK_ROWS, len(data)))
            matrix, rows = self.matrix(columns, block), np.arange(block.stop - start)
            yield block, matrix, self.router.descend(matrix, rows, np.zeros_like(rows))

    def columns(self, data: Dataset) -> list[Floats | Ints]:
        return [self._read(source, data) for source in self.sources]

    @staticmethod
    def matrix(columns: Sequence[Floats | Ints], block: slice) -> Floats:
        parts = [column[block] for column in columns] or [np.zeros(block.stop - block.start)]
        return np.array(parts, dtype=np.float64)

    def _read(self, source: _Source, data: Dataset) -> Floats | Ints:
        if not isinstance(source, str):
            masks = [condition.mask(data.column(condition.feature)) for condition in source]
            firsts = np.select(masks, range(len(masks)), UNKNOWN)
            return firsts.astype(np.min_scalar_type(-len(masks)))
        column = data.column(source)
        if isinstance(column, NumericColumn):
            return column.lowest()
        assert isinstance(column, NominalColumn)
        return self.recodings[source].take(column.codes)


class Steps(dict[int, "Step | None"]):
    """The step of each node, compiled when a record first comes to it."""

    def __init__(self, schema: Schema, nodes: Sequence[Branches]) -> None:
        self._schema, self._nodes = schema, nodes

    def __missing__(self, node: int) -> Step | None:
        if not (branches := self._nodes[node]):
            return self.setdefault(node, None)
        step = tested(branches).feature, compile_step(self._schema, branches)
        return self.setdefault(node, step)


def nominal_targets(feature: Feature, branches: Branches, nowhere: int) -> list[int]:
    """Return the child for each code of a feature, and for an open feature's other values."""
    targets = [nowhere] * (len(feature.values) + 1)
    for condition, child in reversed(branches):
        if condition is None:
            targets = [child] * len(targets)
            continue
        codes = [feature.codes[value] for value in condition.operands]
        if condition.is_negative:
            later, targets = targets, [child] * len(targets)
            for code in codes:
                targets[code] = later[code]
        else:
            for code in codes:
                targets[code] = child
    return targets


def _outcomes(
    nominal: Mapping[str, Feature], branches: Branches, nowhere: int
) -> tuple[_Source, float, list[int]]:
    """Return a test's source, its threshold, and the node that each outcome leads to."""
    name = tested(branches).feature
    if name in nominal:
        return name, math.nan, nominal_targets(nominal[name], branches, nowhere)
    if (split := as_threshold(branches)) is not None:
        return name, split[0], list(split[1:])
    conditions = tuple(condition for condition, _ in branches if condition is not None)
    return conditions, math.nan, [child for _, child in branches]


def _recoding(feature: Feature, reduced: Feature) -> Ints:
    """Return the reduced feature's code for each code of the whole one, for *other* and unknown."""
    codes = np.full(len(feature.values) + 2, len(reduced.values))
    codes[[feature.codes[value] for value in reduced.values]] = range(len(reduced.values))
    codes[-1] = UNKNOWN
    return codes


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
