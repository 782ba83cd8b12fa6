"""Append-only arrays that hold the tests and the nodes of all the trees being grown."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Floats, Ints, owners_of, ranges, starts_of
from cuelearn.learners.tree._pessimistic_error import Pessimism
from cuelearn.learners.tree.c45._cases import SiteCounts
from cuelearn.learners.tree.c45._problem import Problem

_Scalar = TypeVar("_Scalar", bound=np.generic)

LEAF = -1
"""The test of a leaf."""


class Growing:
    """Parallel arrays, which are the subclass's attributes, with room to grow."""

    def __init__(self, **dtypes: type) -> None:
        self.count = 0
        self._room = 1024
        self._names = tuple(dtypes)
        for name, dtype in dtypes.items():
            setattr(self, name, np.zeros(self._room, dtype))

    def append(self, length: int, **columns: Any) -> Ints:
        """Add entries, and return their numbers."""
        start = self._reserve(length)
        for name, column in columns.items():
            getattr(self, name)[start : self.count] = column
        return np.arange(start, self.count)

    def _reserve(self, length: int) -> int:
        start, self.count = self.count, self.count + length
        if self.count > self._room:
            self._room = max(2 * self._room, self.count)
            for name in self._names:
                old = getattr(self, name)
                setattr(self, name, np.zeros(self._room, old.dtype))
                getattr(self, name)[:start] = old[:start]
        return start


class Buffer(Growing, Generic[_Scalar]):
    """One growing array."""

    values: NDArray[_Scalar]

    def __init__(self, dtype: type) -> None:
        super().__init__(values=dtype)

    def extend(self, values: NDArray[Any]) -> int:
        """Add values, and return where they start."""
        start = self._reserve(len(values))
        self.values[start : self.count] = values
        return start


class Nodes(Growing):
    """Subtrees, which never change once added, so that any number of trees can share them.

    Every site becomes a leaf first. An inner node keeps that leaf, which has its class weights.
    Node c, for each class c, is the empty leaf with that label.
    """

    test: Ints
    first_edge: Ints
    leaf: Ints
    size: Ints
    _estimate: Floats
    total: Floats
    errors: Floats  # this and the label are set for leaves only
    label: Ints

    def __init__(self, problem: Problem) -> None:
        super().__init__(
            test=np.intp, first_edge=np.intp, leaf=np.intp, size=np.intp, label=np.intp,
            _estimate=np.float64, total=np.float64, errors=np.float64,
        )  # fmt: skip
        self.pessimism = Pessimism(problem.settings.confidence)
        self.edges: Buffer[np.intp] = Buffer(np.intp)
        self._n_classes = problem.n_classes
        self._pairs: Buffer[np.intp] = Buffer(np.intp)  # leaf · classes + class, ascending
        self._weights: Buffer[np.float64] = Buffer(np.float64)
        empty = np.arange(problem.n_classes)
        self.append(len(empty), test=LEAF, leaf=empty, size=1, label=empty)
        self._n_estimated = self.count

    @property
    def estimate(self) -> Floats:
        """The pessimistic errors of each subtree. The newest leaves are charged in one go."""
        if self._n_estimated < self.count:
            new, self._n_estimated = slice(self._n_estimated, self.count), self.count
            self._estimate[new] = self.pessimism.charge(self.total[new], self.errors[new])
        return self._estimate

    def add_leaves(self, tally: SiteCounts) -> Ints:
        self._pairs.extend(tally.pairs + self.count * self._n_classes)
        self._weights.extend(tally.weights)
        return self.append(
            len(tally.totals),
            test=LEAF,
            leaf=np.arange(self.count, self.count + len(tally.totals)),
            size=1,
            label=tally.labels,
            total=tally.totals,
            errors=tally.errors,
        )

    def add_inner(self, leaves: Ints, tests: Ints, children: Ints, n_children: Ints) -> Ints:
        starts = starts_of(n_children)
        added = self.append(
            len(leaves),
            test=tests,
            first_edge=self.edges.extend(children) + starts,
            leaf=leaves,
            size=np.add.reduceat(self.size[children], starts),
            _estimate=np.add.reduceat(self.estimate[children], starts),
            total=self.total[leaves],
        )
        self._n_estimated = self.count
        return added

    def children(self, nodes: Ints, n_children: Ints) -> Ints:
        """Return the children of inner nodes, end to end."""
        return self.edges.values[ranges(self.first_edge[nodes], n_children)]

    def class_weight(self, leaves: Ints, classes: Ints) -> Floats:
        """Return the weight of one class at each leaf."""
        pairs, wanted = self._pairs.values[: self._pairs.count], leaves * self._n_classes + classes
        places = np.minimum(pairs.searchsorted(wanted), len(pairs) - 1)
        return np.where(pairs[places] == wanted, self._weights.values[places], 0.0)

    def class_weights(self, nodes: Ints) -> Floats:
        """Return the (nodes, classes) training weights."""
        pairs, first = self._pairs.values[: self._pairs.count], self.leaf[nodes] * self._n_classes
        starts = pairs.searchsorted(first)
        lengths = pairs.searchsorted(first + self._n_classes) - starts
        places = ranges(starts, lengths)
        weights = np.zeros((len(nodes), self._n_classes))
        weights[owners_of(lengths), pairs[places] % self._n_classes] = self._weights.values[places]
        return weights
