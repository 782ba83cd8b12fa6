"""Compile a tree's conditions for prediction: into arrays for tables, functions for records."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints, starts_of
from cuelearn.data import UNKNOWN, Dataset, Feature, NominalColumn, NumericColumn, Schema, as_number
from cuelearn.models._condition import INEQUALITIES, Condition
from cuelearn.models.tree._router import Router

Branches: TypeAlias = Sequence[tuple["Condition | None", int]]
"""A node's conditions, each with the child that it leads to. The first that holds is taken.

The second of two may be None, for ``else``: it takes all that the first does not.
"""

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
        return self.setdefault(node, _compile_step(self._schema, self._nodes[node]))


def tested(branches: Branches) -> Condition:
    """Return the first condition of a test."""
    condition = branches[0][0]
    assert condition is not None
    return condition


def _compile_step(schema: Schema, branches: Branches) -> Step | None:
    """Return how one record passes a node, or None for a leaf."""
    if not branches:
        return None
    name, unknown = tested(branches).feature, unknown_target(branches, None)
    if (split := _as_threshold(branches)) is not None:
        cut, low, high = split

        def pass_threshold(cell: Any) -> int | None:
            number = as_number(cell, name)
            return low if number <= cut else high if number > cut else unknown

        return name, pass_threshold
    stated = [(condition, child) for condition, child in branches if condition is not None]
    is_checked = schema.hand_written or schema.feature(name).kind != "nominal"
    if not is_checked and not any(c.is_negative or c._holds_for_unknown for c, _ in stated):
        table = {value: child for c, child in reversed(stated) for value in c.operands}
        return name, table.get if unknown is None else lambda cell: table.get(cell, unknown)
    tests = [(condition._test(schema), child) for condition, child in stated]
    otherwise = branches[-1][1] if branches[-1][0] is None else None
    return name, lambda cell: next((child for test, child in tests if test(cell)), otherwise)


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


def unknown_target(branches: Branches, nowhere: Any) -> Any:
    """Return the child that takes an unknown value, if there is one."""
    takers = (child for c, child in branches if c is None or c._holds_for_unknown)
    return next(takers, nowhere)


def _outcomes(
    nominal: Mapping[str, Feature], branches: Branches, nowhere: int
) -> tuple[_Source, float, list[int]]:
    """Return a test's source, its threshold, and the node that each outcome leads to."""
    name = tested(branches).feature
    if name in nominal:
        return name, math.nan, nominal_targets(nominal[name], branches, nowhere)
    if (split := _as_threshold(branches)) is not None:
        return name, split[0], list(split[1:])
    conditions = tuple(condition for condition, _ in branches if condition is not None)
    return conditions, math.nan, [child for _, child in branches]


def _as_threshold(branches: Branches) -> tuple[float, int, int] | None:
    """Return (t, child for x <= t, child for x > t) if the branches are such a pair."""
    first = tested(branches)
    if len(branches) != 2 or first.operator not in INEQUALITIES:
        return None
    if branches[1][0] not in (None, first.opposite()):
        return None
    (_, low), (_, high) = branches
    if ">" in first.operator:
        first, low, high = first.opposite(), high, low
    return (first.value, low, high) if first.operator == "<=" else None


def _recoding(feature: Feature, reduced: Feature) -> Ints:
    """Return the reduced feature's code for each code of the whole one, for *other* and unknown."""
    codes = np.full(len(feature.values) + 2, len(reduced.values))
    codes[[feature.codes[value] for value in reduced.values]] = range(len(reduced.values))
    codes[-1] = UNKNOWN
    return codes
