"""A decision tree."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from attrs import evolve, field, frozen

from cuelearn._arrays import Floats, Ints, first_maximum
from cuelearn._errors import warn
from cuelearn.data import Dataset, Schema, Value
from cuelearn.models._condition import Branches, Condition, tested
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._model import Record, takes_any_keys
from cuelearn.models._readable import ReadableModel, settings_lines, view_lines
from cuelearn.models._rule import read_settings, settings_json
from cuelearn.models._rule_set import RuleSet
from cuelearn.models._shares import class_shares, lifted, smoothed_shares, weighted
from cuelearn.models._tree_routing import Forks, Step, Steps, TableRouter, count_rows
from cuelearn.models._tree_storage import first_slip, nodes_json, read_nodes, read_table, table_json
from cuelearn.models._view import Leaf, Part, Split

Counted = TypeVar("Counted", "Tree", RuleSet)
_MOST_LISTED_NODES = 2000
ELSE_LINE = "unknown values: take else"


@frozen(eq=False, repr=False)
class Tree(ReadableModel):
    """A decision tree. Walk it from :attr:`root`, or over :meth:`nodes`.

    A record takes the first branch whose condition it meets, or the ``else`` branch. If there is
    neither, because its value is unknown or unseen, it takes them all in proportion to their
    training rows (equally if the tree has no counts), and the leaves' class shares are added up.
    The first declared class wins a tie between such sums.

    Get a tree from a learner, :func:`parse_model` or :func:`load_model`.

    Attributes:
        schema: The features and the classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
        estimated_error: C4.5's pessimistic estimate of the error rate, as a fraction; None if the
            tree was not learned.
        smoothing: The rows, with its parent's class shares, that are added to a node's counts. It
            changes probabilities, and no prediction.
        class_weights: What the counts of a class are multiplied by before they give
            probabilities, if not by 1.
    """

    # Nodes are stored flat and depth first, so that no operation is limited by recursion. Node 0
    # is the root. Each has a parent, the condition that leads to it (None for the root and for
    # else), a class and, if the tree has counts, a row of class weights.
    _KIND: ClassVar[str] = "tree"

    _parents: Ints
    _conditions: tuple[Condition | None, ...]
    _labels: Ints
    _counts: Floats | None = None
    estimated_error: float | None = None
    smoothing: float = field(default=0.0, kw_only=True)
    class_weights: Mapping[Value, float] = field(factory=dict, kw_only=True)

    @property
    def root(self) -> Node:
        """The node at which every record starts."""
        return Node(self, 0)

    def nodes(self) -> Iterator[Node]:
        """Yield every node, each before its children."""
        return (Node(self, index) for index in range(self.n_nodes))

    @property
    def size(self) -> int:
        """The number of leaves."""
        return self.n_leaves

    @property
    def n_nodes(self) -> int:
        """The number of tests and leaves together."""
        return len(self._parents)

    @property
    def n_leaves(self) -> int:
        """The number of leaves, including those that no training case reached."""
        return self.n_nodes - len(np.unique(self._parents[1:]))

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return max(self._depths)

    @takes_any_keys
    def predict_one(self, record: Record) -> Any:
        node = self._descend(0, record)
        if self._steps[node] is None:
            return self._node_labels[node]
        return self.schema.classes[self._judge(record)[1]]

    @cached_property
    def view(self) -> Part:
        leaves, shares = self._as_leaves(), self._branch_shares.tolist()
        parts: list[Part] = list(leaves)
        for node, below in reversed(list(enumerate(self._branches))):
            if below:
                stated = [(condition, parts[child]) for condition, child in below if condition]
                rest = parts[below[-1][1]] if len(stated) < len(below) else None
                forks = [shares[child] for _, child in below] if rest is None else None
                parts[node] = Split(self.schema, stated, rest, shares=forks, summary=leaves[node])
        return parts[0]

    def _as_leaves(self) -> list[Leaf]:
        """Return each node as a leaf. Its prior is its parent, and the root's is even."""
        if self._counts is None:
            return list(map(Leaf, self._node_labels))
        classes, leaves = self.schema.classes, list[Leaf]()
        nodes, codes = self._counts.nonzero()
        pairs = tuple(
            zip([classes[c] for c in codes], self._counts[nodes, codes].tolist(), strict=True)
        )
        ends = nodes.searchsorted(np.arange(self.n_nodes + 1)).tolist()
        even = Leaf(classes[0], tuple((label, 1.0) for label in classes))
        for node, parent in enumerate(self._parents.tolist()):
            prior = (leaves[parent] if node else even) if self.smoothing else None
            counts = pairs[ends[node] : ends[node + 1]]
            settings: dict[str, Any] = {"smoothing": self.smoothing, "prior": prior}
            label = self._node_labels[node]
            leaves.append(Leaf(label, counts, class_weights=self.class_weights, **settings))
        return leaves

    @property
    def _summary(self) -> str:
        if self.n_nodes == 1:
            return "1 leaf"
        return f"{self.n_leaves:,} leaves, depth {self.depth}"

    @property
    def _has_counts(self) -> bool:
        return self._counts is not None

    def _all_conditions(self) -> Iterator[Condition]:
        return filter(None, self._conditions)

    def _lines(self, counts: bool) -> Iterator[str]:
        yield from view_lines(self.view, counts)
        if any(condition is None for condition in self._conditions[1:]):
            yield ELSE_LINE
        if counts:
            yield from settings_lines(self.smoothing, self.class_weights)

    def _recounted(self, data: Dataset) -> Tree:
        schema = evolve(self.schema, target=data.schema.target)
        every_branch = self._compiled(np.full(self.n_nodes, 0.5))
        counts = count_rows(every_branch, data)
        # A test never predicts, so its class is only the heaviest one, and follows the counts.
        weights = weighted(counts, schema.classes, self.class_weights)
        is_outweighed = weights[np.arange(self.n_nodes), self._labels] < weights.max(axis=1)
        is_test = np.array(list(map(bool, self._branches)))
        labels = np.where(is_test & is_outweighed, first_maximum(weights), self._labels)
        return evolve(self, schema=schema, labels=labels, counts=counts, estimated_error=None)

    def _to_json(self, as_table: bool = False) -> dict[str, Any]:
        members = settings_json(self.smoothing, self.class_weights)
        members = {"estimated_error": self.estimated_error, **members}
        if as_table or self.n_nodes > _MOST_LISTED_NODES:
            return {**members, **table_json(self)}
        return {**members, "nodes": nodes_json(self)}

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> Tree:
        is_table = saved.get("labels") is not None
        arrays = read_table(saved, schema) if is_table else read_nodes(saved["nodes"], schema)
        error_rate = saved.get("estimated_error")
        estimated_error = error_rate.number(0) if error_rate else None
        tree = cls(schema, *arrays, estimated_error, **read_settings(saved, schema))
        if not is_table and (slip := first_slip(tree._branches)):  # nobody edits a table
            warn(list(saved["nodes"])[slip[0]].error(slip[1]))
        return tree

    def _descend(self, node: int, record: Record) -> int:
        """Follow a record from a node to a leaf, or to a test that has no branch for it."""
        steps = self._steps
        while (step := steps[node]) is not None:
            name, choose = step
            try:
                child = choose(record[name])
            except (LookupError, TypeError):
                self._check_record(record, [name])
                raise
            if child is None:
                break
            node = child
        return node

    def _stops(self, record: Record) -> list[tuple[int, float]]:
        """Return the leaves and forks that a record reaches, with its weight at each."""
        stops, pending = [], [(0, 1.0)]
        while pending:
            node, weight = pending.pop()
            stops.append((node := self._descend(node, record), weight))
            onward = self._forks[0].onward(node)
            pending += [(child, weight * share) for child, share in reversed(onward)]
        return stops

    def _judge(self, record: Record) -> tuple[Floats, int]:
        node = self._descend(0, record)
        while node in self._sole_branches:
            node = self._descend(self._sole_branches[node], record)
        if self._steps[node] is None:
            return self._class_shares[node], int(self._labels[node])
        raw, smoothed = self._forks
        nodes, weights = map(np.array, zip(*self._stops(record), strict=True))
        probabilities = weights @ raw.settled[nodes]
        winner = first_maximum(probabilities[np.newaxis])
        if self.smoothing:
            probabilities = lifted(weights[np.newaxis] @ smoothed.settled[nodes], winner)[0]
        return probabilities, int(winner[0])

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        return self._probabilities(data), self._winners(data)

    def _probabilities(self, data: Dataset) -> Floats:
        probabilities = np.empty((len(data), len(self.schema.classes)))
        for block, matrix, stops in self._router.blocks(data):
            probabilities[block] = self._class_shares.take(stops, axis=0)
            if len(rows := self._router.router.is_test[stops].nonzero()[0]):
                raw, smoothed = self._forks
                blended = raw.blend(matrix, rows, stops[rows])
                if self.smoothing:
                    winners = first_maximum(blended)
                    blended = lifted(smoothed.blend(matrix, rows, stops[rows]), winners)
                probabilities[block][rows] = blended
        return probabilities

    def _winners(self, data: Dataset) -> Ints:
        winners = np.empty(len(data), dtype=np.intp)
        for block, matrix, stops in self._router.blocks(data):
            winners[block] = self._labels.take(stops)
            if len(rows := self._router.router.is_test[stops].nonzero()[0]):
                blended = self._forks[0].blend(matrix, rows, stops[rows])
                winners[block][rows] = first_maximum(blended)
        return winners

    def _compiled(self, shares: Floats) -> TableRouter:
        nominal = [n for n in self.features_used if self.schema.feature(n).kind == "nominal"]
        mentioned = {name: self._mentioned(name) for name in nominal}
        return TableRouter.compile(self.schema, self._branches, mentioned, shares)

    @cached_property
    def _branches(self) -> list[Branches]:
        tests: dict[int, list[tuple[Condition | None, int]]] = {}
        for node, parent in enumerate(self._parents[1:].tolist(), start=1):
            tests.setdefault(parent, []).append((self._conditions[node], node))
        return [tests.get(node, ()) for node in range(self.n_nodes)]

    @cached_property
    def _depths(self) -> list[int]:
        depths = [0]
        for parent in self._parents[1:].tolist():
            depths.append(depths[parent] + 1)
        return depths

    @cached_property
    def _node_labels(self) -> list[Value]:
        return [self.schema.classes[code] for code in self._labels.tolist()]

    @cached_property
    def _weights(self) -> Floats:
        """The (nodes, classes) counts, times their class weights; all 0 without counts."""
        if self._counts is None:
            return np.zeros((self.n_nodes, len(self.schema.classes)))
        return weighted(self._counts, self.schema.classes, self.class_weights)

    @cached_property
    def _raw_shares(self) -> Floats:
        return class_shares(self._weights, self._labels)

    @cached_property
    def _class_shares(self) -> Floats:
        if not self.smoothing or self._counts is None:
            return self._raw_shares
        depths = np.array(self._depths)
        return smoothed_shares(self._parents, depths, self._weights, self._labels, self.smoothing)

    @cached_property
    def _branch_shares(self) -> Floats:
        """The part of its parent's weight that each node gets when the tested value is unknown."""
        parents = self._parents[1:]
        weights = self._weights[1:].sum(axis=1)
        weights[np.bincount(parents, weights)[parents] == 0] = 1.0
        return np.concatenate([[1.0], weights / np.bincount(parents, weights)[parents]])

    @cached_property
    def _sole_branches(self) -> dict[int, int]:
        """The tests at which one branch has all the weight, each with that branch."""
        children = (self._branch_shares[1:] == 1).nonzero()[0] + 1
        return dict(zip(self._parents[children].tolist(), children.tolist(), strict=True))

    @cached_property
    def _steps(self) -> dict[int, Step | None]:
        return Steps(self.schema, self._branches)

    @cached_property
    def _router(self) -> TableRouter:
        return self._compiled(self._branch_shares)

    @cached_property
    def _forks(self) -> tuple[Forks, Forks]:
        """What forking rows get of the plain shares, which choose the class, and the smoothed."""
        raw = Forks.of(router := self._router.router, self._raw_shares)
        return raw, Forks.of(router, self._class_shares) if self.smoothing else raw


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


def with_real_counts(model: Counted, class_weights: Mapping[Value, float]) -> Counted:
    """Return a model that was learned from rows times class weights, counting the rows alone."""
    factors = {c: class_weights[c] for c in model.schema.classes if c in class_weights}
    if not factors:
        return model
    if isinstance(model, Tree):
        inverse = {label: 1 / factor for label, factor in factors.items() if factor}
        assert model._counts is not None
        counts = weighted(model._counts, model.schema.classes, inverse).round(9)
        return evolve(model, counts=counts, class_weights=factors)
    *rules, default = (
        evolve(
            r, counts=r.counts and tuple((c, round(n / factors.get(c, 1), 9)) for c, n in r.counts)
        )
        for r in (*model.rules, model.default_rule)
    )
    return evolve(model, rules=tuple(rules), default_rule=default, class_weights=factors)
