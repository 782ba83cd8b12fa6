"""Collect a tree's nodes as a file or a text lists them, and check that they form a tree."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from attrs import define, field

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import ModelError, quoted
from cuelearn.data import Schema, Value
from cuelearn.models._condition import Condition
from cuelearn.models._limits import check_cells
from cuelearn.models.text._literals import Counts


@define
class TreeBuilder:
    """Takes the nodes depth first, each with its depth."""

    parents: list[int] = field(factory=list)
    conditions: list[Condition | None] = field(factory=list)
    labels: list[Value] = field(factory=list)
    counts: list[Counts | None] = field(factory=list)
    _path: list[int] = field(factory=list)
    _branches: dict[int, list[Condition | None]] = field(factory=dict)

    def add(
        self, depth: int, condition: Condition | None, label: Value, counts: Counts | None
    ) -> None:
        is_root = not self.parents
        if (depth == 0) != is_root or (is_root and condition is not None):
            raise ModelError("The first node, and no other, has depth 0 and no condition.")
        if depth > len(self._path):
            raise ModelError(f"A node at depth {depth} cannot follow one at {len(self._path) - 1}.")
        if not is_root and (counts is None) != (self.counts[0] is None):
            raise ModelError("Either every node has counts, or none has.")
        del self._path[depth:]
        parent = -1 if is_root else self._path[-1]
        if not is_root:
            self._check_branch(self._branches.setdefault(parent, []), condition)
        self._path.append(len(self.parents))
        self.parents.append(parent)
        self.conditions.append(condition)
        self.labels.append(label)
        self.counts.append(counts)

    @staticmethod
    def _check_branch(siblings: list[Condition | None], condition: Condition | None) -> None:
        if (len(siblings) != 1 and condition is None) or siblings[-1:] == [None]:
            raise ModelError("Only the second of two branches can be without a condition.")
        siblings.append(condition)
        if condition and siblings[0] and condition.feature != siblings[0].feature:
            raise ModelError(
                f"This branch tests {quoted(condition.feature)}, but the one before it at the same "
                f"depth tests {quoted(siblings[0].feature)}. A node's branches test one feature."
            )

    def arrays(
        self, schema: Schema
    ) -> tuple[Ints, tuple[Condition | None, ...], Ints, Floats | None]:
        """Return a tree's parents, conditions, labels and counts."""
        if not self.parents:
            raise ModelError("A tree needs at least one node.")
        check_cells(len(self.parents) * len(schema.classes), "nodes × classes")
        check_routing(schema, self._branches.values())
        codes = schema.target._codes
        table = np.zeros((len(self.parents), len(codes)))
        for node, counts in enumerate(self.counts):
            for label, weight in counts or ():
                table[node, codes[label]] = weight
        labels = np.array([codes[label] for label in self.labels])
        has_counts = self.counts[0] is not None
        return np.array(self.parents), tuple(self.conditions), labels, table if has_counts else None


def check_routing(schema: Schema, tests: Iterable[Sequence[Condition | None]]) -> None:
    """Refuse a tree whose tables, one for each test and negative branch, would be too large."""
    n_tables: Counter[str] = Counter()
    mentioned: defaultdict[str, set[Value]] = defaultdict(set)
    for test in tests:
        for place, condition in enumerate(filter(None, test)):
            n_tables[condition.feature] += (place == 0) + condition._is_negative
            mentioned[condition.feature].update(condition._operands)
    nominal = (name for name in n_tables if schema.feature(name).kind == "nominal")
    check_cells(sum(n_tables[name] * len(mentioned[name]) for name in nominal), "tests × values")
