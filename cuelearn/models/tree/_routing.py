"""Send rows down a tree: tables through flat arrays, and records through small functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints, gather, owners_of, ranges, starts_of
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
