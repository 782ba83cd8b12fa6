"""What a search works on: the table, and one level of the growing tree."""

from __future__ import annotations

import math

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, totals
from cuelearn.data import Dataset
from cuelearn.learners.tree.small._background import Background
from cuelearn.learners.tree.small._tallies import Tally, View, views_of

_SLACK = 1 - 1e-9  # so that twenty rows of weight 0.1 are two rows


@frozen(eq=False)
class Task:
    """A labelled table, and the limits on its tree."""

    views: list[View]
    classes: Ints
    n_classes: int
    weights: Floats | None
    min_cases: float
    max_depth: float
    looks_ahead: bool = True

    @classmethod
    def of(cls, data: Dataset, min_cases: float, max_depth: int | None) -> Task:
        return cls(
            views_of(data),
            data.class_codes.astype(np.intp),
            len(data.classes),
            None if data.weights is None else _summable(data.weights),
            min_cases * _SLACK,
            math.inf if max_depth is None else max_depth,
        )

    @property
    def total_weight(self) -> float:
        return len(self.classes) if self.weights is None else float(self.weights.sum())

    def count(self, rows: Ints, nodes: Ints, n_nodes: int) -> Floats:
        """Return the (nodes, classes) weights of these rows, given the node of each."""
        weights = None if self.weights is None else self.weights[rows]
        cells = nodes * self.n_classes + self.classes[rows]
        return totals(cells, weights, n_nodes * self.n_classes).reshape(n_nodes, self.n_classes)


@frozen(eq=False)
class Level:
    """The nodes of one depth that are still to be split, and their rows."""

    depth: int
    nodes: Ints
    """Their numbers in the tree. Elsewhere a node is known by its place in this array."""
    counts: Floats
    """(nodes, classes)."""
    promise: Floats
    """(nodes, views): by how much each view's tests beat their cost above the node, for a row."""
    failures: Ints
    """How many tests in a row, just above the node, gained less than they cost."""
    is_interacting: Bools
    """Whether the parent's test was chosen for what it does together with others."""
    rows: Ints
    row_node: Ints
    tallies: list[Tally]
    background: Background


def _summable(weights: Floats) -> Floats:
    """Round weights to the 50th bit of their total, so that sums are exact in any order."""
    unit = math.ldexp(1, math.frexp(weights.sum())[1] - 50)
    rounded: Floats = np.maximum(np.rint(weights / unit), 1) * unit
    return rounded
