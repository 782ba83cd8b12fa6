"""A way to walk a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import frozen

from cuelearn.data import Value
from cuelearn.models._condition import Condition
from cuelearn.models.tree._compiler import tested

if TYPE_CHECKING:
    from cuelearn.models.tree._tree import Tree


@frozen(eq=False, repr=False)
class Node:
    """A view of one node of a :class:`Tree`. Get one from ``tree.root`` or ``tree.nodes()``."""

    _tree: Tree
    _index: int

    @property
    def condition(self) -> Condition | None:
        """The condition that leads here: None at the root, the sibling's opposite for else."""
        if self.is_else:
            return tested(self._tree._branches[self._tree._parents[self._index]]).opposite()
        return self._tree._conditions[self._index]

    @property
    def is_else(self) -> bool:
        """Whether this branch takes all that its sibling does not, unknown values included."""
        return self._index > 0 and self._tree._conditions[self._index] is None

    @property
    def children(self) -> tuple[Node, ...]:
        """The nodes that this test leads to, in the order of its branches; none at a leaf."""
        return tuple(Node(self._tree, child) for _, child in self._tree._branches[self._index])

    @property
    def is_leaf(self) -> bool:
        """Whether this node gives a class, and tests nothing."""
        return not self._tree._branches[self._index]

    @property
    def feature(self) -> str | None:
        """The feature that this node tests; None at a leaf."""
        branches = self._tree._branches[self._index]
        return tested(branches).feature if branches else None

    @property
    def depth(self) -> int:
        """The number of tests above this node."""
        return self._tree._depths[self._index]

    @property
    def label(self) -> Value:
        """The class that this node predicts, or would predict if it were a leaf."""
        return self._tree._node_labels[self._index]

    @property
    def counts(self) -> dict[Value, float] | None:
        """The training weight of each class that came here; None if the tree has no counts."""
        if self._tree._counts is None:
            return None
        weights, classes = self._tree._counts[self._index], self._tree.schema.classes
        return {classes[code]: float(weights[code]) for code in weights.nonzero()[0].tolist()}

    @property
    def covered(self) -> float | None:
        """The training weight that came here."""
        return None if (counts := self.counts) is None else sum(counts.values(), 0.0)

    @property
    def errors(self) -> float | None:
        """The part of ``covered`` that is not of this node's class."""
        if (counts := self.counts) is None:
            return None
        return sum((weight for label, weight in counts.items() if label != self.label), 0.0)

    def __repr__(self) -> str:
        what = f"leaf {self.label!r}" if self.is_leaf else f"test on {self.feature!r}"
        return f"<Node: {what} at depth {self.depth}>"
