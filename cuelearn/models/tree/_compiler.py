"""Compile a tree's conditions for prediction: into arrays for tables, functions for records."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints, starts_of
from cuelearn.data import UNKNOWN, Dataset, Feature, NominalColumn, NumericColumn, Schema, as_number
from cuelearn.models._condition import INEQUALITIES, OPPOSITES, Condition
from cuelearn.models.tree._router import Router

Branches: TypeAlias = Sequence[tuple[Condition, int]]
"""A node's conditions, each with the child that it leads to. The first that holds is taken."""

Step: TypeAlias = tuple[str, Callable[[Any], "int | None"]]
"""The feature that a node reads, and a function from its value to a child, or to None."""

_Source: TypeAlias = "str | tuple[Condition, ...]"
_BLOCK_ROWS = 8192  # keeps the working arrays in cache


@frozen(eq=False)
class TableRouter:
    """A router, and the source of each column of its matrix.

    A source is a feature's name or, for a test that is neither nominal nor one threshold, the
    node's conditions; that column holds the number of the first that is met.
    """

    router: Router
    sources: tuple[_Source, ...]

    @classmethod
    def compile(cls, schema: Schema, nodes: Sequence[Branches], shares: Floats) -> TableRouter:
        columns: dict[_Source, int] = {}
        column, threshold, offset = [], [], []
        moves: list[int] = []
        for node, branches in enumerate(nodes):
            source, cut, targets = _outcomes(schema, branches, node)
            column.append(0 if source is None else columns.setdefault(source, len(columns)))
            threshold.append(cut)
            offset.append(len(moves) + 1)
            moves += [node, *targets]
        followed = [[child for _, child in branches if shares[child] > 0] for branches in nodes]
        n_children = np.array(list(map(len, followed)))
        children = np.array([child for group in followed for child in group], dtype=np.intp)
        router = Router(
            *map(np.array, (column, threshold, offset, moves)),
            first_child=starts_of(n_children),
            n_children=n_children,
            children=children,
            share=shares[children],
        )  # type: ignore[misc]
        return cls(router, tuple(columns))

    def route(self, data: Dataset) -> Iterator[tuple[slice, Ints, Ints, Floats | None]]:
        """Yield each block of rows, with the router's journeys, leaves and weights for it."""
        columns = [_read(source, data) for source in self.sources]
        for start in range(0, len(data), _BLOCK_ROWS):
            block = slice(start, min(start + _BLOCK_ROWS, len(data)))
            rows = np.arange(block.stop - start)
            matrix = np.array([column[block] for column in columns] or [rows], dtype=np.float64)
            yield block, *self.router.route(matrix, rows, np.zeros_like(rows))


def compile_step(schema: Schema, branches: Branches) -> Step | None:
    """Return how one record passes a node, or None for a leaf."""
    if not branches:
        return None
    feature = schema.feature(branches[0][0].feature)
    name = feature.name
    if feature.kind == "nominal" and not feature.open:
        targets = zip(feature.values, nominal_targets(feature, branches, -1), strict=False)
        return name, {value: child for value, child in targets if child >= 0}.get
    if (split := _as_threshold(branches)) is not None:
        cut, low, high = split

        def pass_threshold(cell: Any) -> int | None:
            number = as_number(cell, name)
            return low if number <= cut else high if number > cut else None

        return name, pass_threshold
    tests = [(condition._test(feature), child) for condition, child in branches]
    return name, lambda cell: next((child for test, child in tests if test(cell)), None)


def _outcomes(
    schema: Schema, branches: Branches, node: int
) -> tuple[_Source | None, float, list[int]]:
    """Return a node's source, its threshold, and the node that each outcome leads to."""
    if not branches:
        return None, math.inf, [node]
    feature = schema.feature(branches[0][0].feature)
    if feature.kind == "nominal":
        return feature.name, math.nan, nominal_targets(feature, branches, node)
    if (split := _as_threshold(branches)) is not None:
        return feature.name, split[0], list(split[1:])
    conditions, children = zip(*branches, strict=True)
    return conditions, math.nan, list(children)


def nominal_targets(feature: Feature, branches: Branches, nowhere: int) -> list[int]:
    """Return the child for each code of a feature, and for an open feature's other values."""
    targets = [nowhere] * (len(feature.values) + 1)
    for condition, child in reversed(branches):
        if condition._is_negative:
            codes = condition._accepted(feature).nonzero()[0].tolist()
        else:
            codes = [feature._codes[value] for value in condition._operands]
        for code in codes:
            targets[code] = child
    return targets


def _as_threshold(branches: Branches) -> tuple[float, int, int] | None:
    """Return (t, child for x <= t, child for x > t) if the branches are such a pair."""
    if len(branches) != 2:
        return None
    (below, low), (above, high) = branches if "<" in branches[0][0].operator else branches[::-1]
    is_pair = above.operator == OPPOSITES[below.operator] and above.value == below.value
    if not is_pair or below.operator not in INEQUALITIES:
        return None
    cut = below.value if below.operator == "<=" else math.nextafter(below.value, -math.inf)
    return cut, low, high


def _read(source: _Source, data: Dataset) -> Floats | Ints:
    if isinstance(source, str):
        column = data._column(source)
        assert isinstance(column, NumericColumn | NominalColumn)
        return column.numbers if isinstance(column, NumericColumn) else column.codes
    masks = [condition._mask(data._column(condition.feature)) for condition in source]
    return np.select(masks, range(len(masks)), UNKNOWN)
