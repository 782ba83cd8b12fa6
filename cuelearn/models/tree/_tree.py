"""A decision tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import cmp_using, evolve, field, frozen

from cuelearn._arrays import Floats, Ints, first_maximum
from cuelearn._errors import warn
from cuelearn.data import Dataset, Schema, Value
from cuelearn.models._condition import Condition
from cuelearn.models._explanation import Explanation
from cuelearn.models._model import Record, takes_any_keys
from cuelearn.models._readable import ReadableModel
from cuelearn.models._shares import class_shares, lifted
from cuelearn.models.json._parts import read_smoothing
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.tree._branch_checks import first_slip
from cuelearn.models.tree._compiler import Branches, Step, Steps, TableRouter, tested
from cuelearn.models.tree._counts import count_rows, information
from cuelearn.models.tree._explanation import explanation
from cuelearn.models.tree._forks import Forks
from cuelearn.models.tree._json import nodes_json, read_nodes, read_table, table_json
from cuelearn.models.tree._node import Node
from cuelearn.models.tree._printing import tree_lines
from cuelearn.models.tree._smoothing import smoothed_shares

_MOST_LISTED_NODES = 2000
_SAME_ARRAY = cmp_using(eq=np.array_equal, require_same_type=False)


@frozen(repr=False)
class Tree(ReadableModel):
    """A decision tree. Walk it from :attr:`root`, or over :meth:`nodes`.

    A record takes the first branch whose condition it meets, or the ``else`` branch. If there is
    neither, because its value is unknown or unseen, it takes them all in proportion to their
    training rows (equally if the tree has no counts), and the leaves' class shares are added up.
    The first declared class wins a tie between such sums.

    Get a tree from a learner, :func:`parse_model` or :func:`load_model`.

    Attributes:
        schema: The features and the classes.
        estimated_error: C4.5's pessimistic estimate of the error rate, as a fraction; None if the
            tree was not learned.
        smoothing: The rows, with its parent's class shares, that are added to a node's counts. It
            changes probabilities, and no prediction.
    """

    # Nodes are stored flat and depth first, so that no operation is limited by recursion. Node 0
    # is the root. Each has a parent, the condition that leads to it (None for the root and for
    # else), a class and, if the tree has counts, a row of class weights.
    _KIND: ClassVar[str] = "tree"

    _parents: Ints = field(eq=_SAME_ARRAY, hash=False)
    _conditions: tuple[Condition | None, ...]
    _labels: Ints = field(eq=_SAME_ARRAY, hash=False)
    _counts: Floats | None = field(default=None, eq=_SAME_ARRAY, hash=False)
    estimated_error: float | None = None
    smoothing: float = field(default=0.0, kw_only=True)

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

    @takes_any_keys
    def explain(self, record: Record) -> Explanation:
        return explanation(self, record)

    def __repr__(self) -> str:
        return f"<Tree: {self._summary}>"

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

    def _credits(self) -> Iterator[tuple[str, float]]:
        assert self._counts is not None
        bits = information(self._counts)
        gains = bits - np.bincount(self._parents[1:], bits[1:], minlength=self.n_nodes)
        for branches, gain in zip(self._branches, gains.tolist(), strict=True):
            if branches:
                yield tested(branches).feature, max(gain, 0.0)

    def _lines(self, counts: bool) -> Iterator[str]:
        yield from tree_lines(self, counts)
        yield from self._smoothing_lines(self.smoothing, counts)

    def _recounted(self, data: Dataset) -> Tree:
        schema = evolve(self.schema, target=data.schema.target)
        every_branch = self._compiled(np.full(self.n_nodes, 0.5))
        counts = count_rows(every_branch, data)
        # A test never predicts, so its class is only the heaviest one, and follows the counts.
        is_outweighed = counts[np.arange(self.n_nodes), self._labels] < counts.max(axis=1)
        is_test = np.array(list(map(bool, self._branches)))
        labels = np.where(is_test & is_outweighed, first_maximum(counts), self._labels)
        return evolve(self, schema=schema, labels=labels, counts=counts, estimated_error=None)

    def _to_json(self, as_table: bool = False) -> dict[str, Any]:
        members = {"estimated_error": self.estimated_error, "smoothing": self.smoothing or None}
        if as_table or self.n_nodes > _MOST_LISTED_NODES:
            return {**members, **table_json(self)}
        return {**members, "nodes": nodes_json(self)}

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> Tree:
        is_table = saved.get("labels") is not None
        arrays = read_table(saved, schema) if is_table else read_nodes(saved["nodes"], schema)
        error_rate = saved.get("estimated_error")
        estimated_error = error_rate.number(0) if error_rate else None
        tree = cls(schema, *arrays, estimated_error, smoothing=read_smoothing(saved))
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

    def _stops(
        self, record: Record, onward: Callable[[int], list[tuple[int, float]]]
    ) -> list[tuple[int, float]]:
        """Return the leaves and forks that a record reaches, with its weight at each."""
        stops, pending = [], [(0, 1.0)]
        while pending:
            node, weight = pending.pop()
            stops.append((node := self._descend(node, record), weight))
            pending += [(child, weight * share) for child, share in reversed(onward(node))]
        return stops

    def _judge(self, record: Record) -> tuple[Floats, int]:
        node = self._descend(0, record)
        while node in self._heirs:
            node = self._descend(self._heirs[node], record)
        if self._steps[node] is None:
            return self._class_shares[node], int(self._labels[node])
        raw, smoothed = self._forks
        nodes, weights = map(np.array, zip(*self._stops(record, raw.onward), strict=True))
        probabilities = weights @ raw.settled[nodes]
        winner = first_maximum(probabilities[np.newaxis])
        if self.smoothing:
            probabilities = lifted(weights[np.newaxis] @ smoothed.settled[nodes], winner)[0]
        return probabilities, int(winner[0])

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
    def _raw_shares(self) -> Floats:
        shape = (self.n_nodes, len(self.schema.classes))
        return class_shares(np.zeros(shape) if self._counts is None else self._counts, self._labels)

    @cached_property
    def _class_shares(self) -> Floats:
        if not self.smoothing or self._counts is None:
            return self._raw_shares
        depths = np.array(self._depths)
        return smoothed_shares(self._parents, depths, self._counts, self._labels, self.smoothing)

    @cached_property
    def _branch_shares(self) -> Floats:
        """The part of its parent's weight that each node gets when the tested value is unknown."""
        parents = self._parents[1:]
        weights = np.zeros(len(parents)) if self._counts is None else self._counts[1:].sum(axis=1)
        weights[np.bincount(parents, weights)[parents] == 0] = 1.0
        return np.concatenate([[1.0], weights / np.bincount(parents, weights)[parents]])

    @cached_property
    def _heirs(self) -> dict[int, int]:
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
