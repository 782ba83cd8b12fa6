"""Collect a tree's nodes as a file or a text lists them, and check that they form a tree."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from attrs import define, field

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import ModelError, quoted
from cuelearn.data import Schema, Value
from cuelearn.models._condition import Condition
from cuelearn.models._limits import check_cells
from cuelearn.models.text._literals import Counts

Arrays: TypeAlias = "tuple[Ints, tuple[Condition | None, ...], Ints, Floats | None]"
"""A tree's parents, conditions, labels and counts."""


@define
class TreeBuilder:
    """Takes the nodes depth first, each with its depth and a way to say where it was read."""

    _depths: list[int] = field(factory=list)
    _conditions: list[Condition | None] = field(factory=list)
    _labels: list[Value] = field(factory=list)
    _counts: list[Counts | None] = field(factory=list)
    _blames: list[Callable[[str], ModelError]] = field(factory=list)

    def add(
        self,
        depth: int,
        condition: Condition | None,
        label: Value,
        counts: Counts | None,
        blame: Callable[[str], ModelError],
    ) -> None:
        if self._counts and (counts is None) != (self._counts[0] is None):
            raise blame("Either every node has counts, or none has.")
        self._depths.append(depth)
        self._conditions.append(condition)
        self._labels.append(label)
        self._counts.append(counts)
        self._blames.append(blame)

    def blame(self, node: int, problem: str) -> ModelError:
        return self._blames[node](problem)

    def arrays(self, schema: Schema) -> Arrays:
        check_cells(len(self._depths) * len(schema.classes), "nodes × classes")
        is_stated = np.array([condition is not None for condition in self._conditions])
        tests = np.where(is_stated, is_stated.cumsum() - 1, -1)
        stated = list(filter(None, self._conditions))
        shape = tree_arrays(schema, np.array(self._depths), stated, tests, self.blame)
        codes = schema.target.codes
        table = np.zeros((len(self._depths), len(codes)))
        for node, counts in enumerate(self._counts):
            for label, weight in counts or ():
                table[node, codes[label]] = weight
        labels = np.array([codes[label] for label in self._labels])
        return *shape, labels, None if self._counts[0] is None else table


def tree_arrays(
    schema: Schema,
    depths: Ints,
    conditions: Sequence[Condition],
    tests: Ints,
    blame: Callable[[int, str], ModelError],
) -> tuple[Ints, tuple[Condition | None, ...]]:
    """Return the parent and the condition of each node, if the nodes form a tree.

    ``depths`` and ``tests`` are (nodes,). A test is a place in ``conditions``, or -1 for none.
    """
    if not len(depths):
        raise ModelError("A tree needs at least one node.")
    nodes = np.arange(len(depths))

    def refuse(is_wrong: Bools, problem: Callable[[int], str]) -> None:
        if is_wrong.any():
            raise blame(node := int(is_wrong.argmax()), problem(node))

    refuse(
        ((depths == 0) != (nodes == 0)) | ((nodes == 0) & (tests >= 0)),
        lambda _: "The first node, and no other, has depth 0 and no condition.",
    )
    refuse(
        np.diff(depths, prepend=0) > 1,
        lambda n: f"A node at depth {depths[n]} cannot follow one at {depths[n - 1]}.",
    )
    # A node's parent is the last node before it that is one level higher.
    by_level = np.sort(depths * len(nodes) + nodes)
    parents = by_level[by_level.searchsorted((depths - 1) * len(nodes) + nodes) - 1] % len(nodes)
    parents[0] = -1

    eldest, n_siblings = parents + 1, np.bincount(parents + 1)[parents + 1]
    refuse(
        (tests < 0) & (nodes > 0) & ((n_siblings != 2) | (nodes == eldest)),
        lambda _: "Only the second of two branches can be without a condition.",
    )
    features = np.array([*(schema.position(c.feature) for c in conditions), -1])[tests]
    names = schema.feature_names
    refuse(
        (tests >= 0) & (features != features[eldest]),
        lambda n: (
            f"This branch tests {quoted(names[features[n]])}, but the one before it at the same "
            f"depth tests {quoted(names[features[eldest[n]]])}. A node's branches test one feature."
        ),
    )
    uses, leads = (
        np.bincount(t + 1, minlength=len(conditions) + 1) for t in (tests, tests[nodes == eldest])
    )
    _check_routing(schema, conditions, uses[1:].tolist(), leads[1:].tolist())
    return parents, tuple(map([*conditions, None].__getitem__, tests.tolist()))


def _check_routing(
    schema: Schema, conditions: Sequence[Condition], uses: list[int], leads: list[int]
) -> None:
    """Refuse a tree whose tables, one for each test and negative branch, would be too large.

    Each condition is on ``uses`` branches, and on the first branch of ``leads`` tests.
    """
    n_tables: Counter[str] = Counter()
    mentioned: defaultdict[str, set[Value]] = defaultdict(set)
    for condition, n_branches, n_tests in zip(conditions, uses, leads, strict=True):
        n_tables[condition.feature] += n_tests + n_branches * condition.is_negative
        mentioned[condition.feature].update(condition.operands)
    nominal = (name for name in n_tables if schema.feature(name).kind == "nominal")
    check_cells(sum(n_tables[name] * len(mentioned[name]) for name in nominal), "tests × values")
