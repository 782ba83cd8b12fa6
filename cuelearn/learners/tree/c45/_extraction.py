"""Turn a grown tree into a model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias, cast

import numpy as np

from cuelearn._errors import DataError, Option
from cuelearn.data import NumericColumn
from cuelearn.learners.tree.c45._growing import Forest
from cuelearn.learners.tree.c45._store import LEAF
from cuelearn.learners.tree.c45._tests import NO_CUT
from cuelearn.models import MAX_CELLS, Condition, Tree

_Codes: TypeAlias = frozenset[int]
_Arrival: TypeAlias = tuple[int, int, int, int, "_Codes | None"]


class Extractor:
    """Walks the trees of a forest, leaving out what Release 8 tidies away after pruning."""

    def __init__(self, forest: Forest) -> None:
        nodes, tests = forest.nodes, forest.tests
        self._forest = forest
        self._tests: list[int] = nodes.test[: nodes.count].tolist()
        self._first_edges: list[int] = nodes.first_edge[: nodes.count].tolist()
        self._edges: list[int] = nodes.edges.values[: nodes.edges.count].tolist()
        self._features: list[int] = tests.feature[: tests.count].tolist()
        self._n_branches: list[int] = tests.n_branches[: tests.count].tolist()
        self._is_grouped: list[bool] = tests.is_grouped[: tests.count].tolist()
        self._cuts: list[int] = tests.cut[: tests.count].tolist()
        self._groups: dict[int, list[_Codes]] = {}
        self._conditions: dict[tuple[int, int, int, _Codes | None], Condition] = {}

    def size(self, root: int) -> int:
        return sum(self._tests[node] == LEAF for node, *_ in self._walk(root))

    def tree(self, root: int, smoothing: float) -> Tree:
        """Return the model of a tree whose training set is the whole table."""
        problem, nodes = self._forest.problem, self._forest.nodes
        arrivals = list(self._walk(root))
        if len(arrivals) * problem.n_classes > MAX_CELLS:
            raise DataError(
                f"The tree has {len(arrivals):,} nodes and {problem.n_classes:,} classes, but "
                f"nodes × classes is limited to {MAX_CELLS:,}. Raise ",
                Option("min_cases"),
                ", or pass ",
                Option("grouping", True),
                ".",
            )
        stored = np.array([arrival[0] for arrival in arrivals])
        return Tree(
            problem.data.schema,
            np.array([arrival[1] for arrival in arrivals]),
            (None, *(self._condition(*arrival[2:]) for arrival in arrivals[1:])),
            nodes.label[nodes.leaf[stored]],
            nodes.class_weights(stored),
            float(nodes.estimate[root] / problem.root_weights[0]),
            smoothing=smoothing,
        )

    def _walk(self, root: int) -> Iterator[_Arrival]:
        """Yield (node, parent's number, parent's test, branch, group of codes), depth first."""
        tidies = self._forest.problem.settings.prune
        pending: list[tuple[_Arrival, dict[int, _Codes]]] = [((root, -1, LEAF, 0, None), {})]
        number = -1
        while pending:
            arrival, possible = pending.pop()
            yield arrival
            number += 1
            if (test := self._tests[arrival[0]]) == LEAF:
                continue
            first, feature = self._first_edges[arrival[0]], self._features[test]
            if not self._is_grouped[test]:
                pending += [
                    ((self._edges[first + branch], number, test, branch, None), possible)
                    for branch in reversed(range(self._n_branches[test]))
                ]
                continue
            *groups, last = self._groups_of(test)
            if tidies and feature in possible:  # drop the values that cannot come this way
                last &= possible[feature]
            for branch, group in reversed(list(enumerate([*groups, last] if last else groups))):
                child = (self._edges[first + branch], number, test, branch, group)
                pending.append((child, {**possible, feature: group}))

    def _groups_of(self, test: int) -> list[_Codes]:
        if test not in self._groups:
            tests, width = self._forest.tests, self._forest.problem.widths[self._features[test]]
            routes = tests.routes.values[tests.offset[test] :][:width]
            members: list[list[int]] = [[] for _ in range(self._n_branches[test] + 1)]
            for code, branch in enumerate(routes.tolist()):
                members[branch].append(code)
            self._groups[test] = list(map(frozenset, members[:-1]))
        return self._groups[test]

    def _condition(self, test: int, branch: int, group: _Codes | None) -> Condition:
        key = (self._features[test], self._cuts[test], branch, group)
        if (condition := self._conditions.get(key)) is None:
            condition = self._conditions[key] = self._new_condition(*key)
        return condition

    def _new_condition(
        self, position: int, cut: int, branch: int, group: _Codes | None
    ) -> Condition:
        problem = self._forest.problem
        feature = problem.data.schema.features[position]
        if cut != NO_CUT:
            column = cast(NumericColumn, problem.data.encoded[position])
            threshold = column.upper_bound(problem.levels[position].item(cut))
            return Condition(feature.name, ">" if branch else "<=", threshold)
        values = tuple(feature.values[code] for code in sorted(group or [branch]))
        if len(values) > 1:
            return Condition(feature.name, "in", values)
        return Condition(feature.name, "=", values[0])
