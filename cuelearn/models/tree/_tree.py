"""A decision tree."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import cmp_using, evolve, field, frozen

from cuelearn._arrays import Floats, Ints, first_maximum
from cuelearn._errors import ModelError, warn
from cuelearn.data import Dataset, Schema, Value
from cuelearn.models._condition import Condition, tightest
from cuelearn.models._explanation import Explanation
from cuelearn.models._model import Record, class_shares
from cuelearn.models._readable import ReadableModel
from cuelearn.models.json._parts import (
    condition_json,
    counts_json,
    read_condition,
    read_counts,
    read_label,
)
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.rules._rule import Rule
from cuelearn.models.text._literals import counts_text, literal
from cuelearn.models.tree._branch_checks import first_slip
from cuelearn.models.tree._builder import TreeBuilder
from cuelearn.models.tree._compiler import Branches, Step, TableRouter, compile_step
from cuelearn.models.tree._counts import count_rows, information
from cuelearn.models.tree._node import Node
from cuelearn.models.tree._router import blend

_SAME_ARRAY = cmp_using(eq=np.array_equal, require_same_type=False)
_DEEPEST_INDENT = 40  # deeper lines state their depth, so that text grows no faster than the tree


@frozen(repr=False)
class Tree(ReadableModel):
    """A decision tree. Walk it from :attr:`root`, or over :meth:`nodes`.

    A record takes the first branch whose condition it meets. If it meets none, because its value
    is unknown or unseen, it takes them all in proportion to their training cases (equally if the
    tree has no counts), and the leaves' class shares are added up. The first declared class wins a
    tie between such sums.

    Nodes are stored flat and depth first, so that no operation is limited by recursion. Node 0 is
    the root. Each has a parent, the condition that leads to it, a class and, if the tree has
    counts, a row of class weights. The conditions of siblings test one feature.
    """

    _KIND: ClassVar[str] = "tree"

    _parents: Ints = field(eq=_SAME_ARRAY, hash=False)
    _conditions: tuple[Condition | None, ...]
    _labels: Ints = field(eq=_SAME_ARRAY, hash=False)
    _counts: Floats | None = field(default=None, eq=_SAME_ARRAY, hash=False)
    estimated_error: float | None = None
    """C4.5's pessimistic estimate of the error rate, as a fraction; None if it was not learned."""

    @property
    def root(self) -> Node:
        return Node(self, 0)

    def nodes(self) -> Iterator[Node]:
        """Yield every node, each before its children."""
        return (Node(self, index) for index in range(self.size))

    @property
    def size(self) -> int:
        """The number of nodes, leaves included."""
        return len(self._parents)

    @property
    def n_leaves(self) -> int:
        """The number of leaves, including those that no training case reached."""
        return self.size - len(np.unique(self._parents[1:]))

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return max(self._depths)

    def predict_one(self, record: Record) -> Any:
        node = self._descend(0, record)
        if self._steps[node] is None:
            return self._node_labels[node]
        return super().predict_one(record)

    def explain(self, record: Record) -> Explanation:
        forks: list[int] = []
        reached = sorted(self._reach(record, forks), key=lambda pair: -pair[1])
        unknown = {(name := self._branches[node][0][0].feature): record[name] for node in forks}
        how = "in proportion to its counts" if self._has_counts else "equally"
        notes = (
            self._unknown_note(*item, f"every branch on it was followed, {how}")
            for item in unknown.items()
        )
        ranking = tuple(self.rank(record))
        paths = tuple(self._paths_to([leaf for leaf, _ in reached], forks))
        weights = tuple(weight for _, weight in reached)
        return Explanation(
            ranking[0][0], ranking, paths, weights, (), tuple(unknown.items()), tuple(notes)
        )

    def __repr__(self) -> str:
        return f"<Tree: {self._summary}>"

    @property
    def _summary(self) -> str:
        if self.size == 1:
            return "1 leaf"
        return f"{self.size:,} nodes, {self.n_leaves:,} leaves, depth {self.depth}"

    @property
    def _has_counts(self) -> bool:
        return self._counts is not None

    def _all_conditions(self) -> Iterator[Condition]:
        return filter(None, self._conditions)

    def _credits(self) -> Iterator[tuple[str, float]]:
        assert self._counts is not None
        bits = information(self._counts)
        gains = bits - np.bincount(self._parents[1:], bits[1:], minlength=self.size)
        for branches, gain in zip(self._branches, gains.tolist(), strict=True):
            if branches:
                yield branches[0][0].feature, max(gain, 0.0)

    def _lines(self, counts: bool) -> Iterator[str]:
        for index, node in enumerate(self.nodes()):
            words = ["always"] if node.is_leaf else []
            if node.condition is not None:
                keyword = "if" if self._parents[index] == index - 1 else "elseif"
                mark = f"@{node.depth} " * (node.depth > _DEEPEST_INDENT)
                indent = "    " * (min(node.depth, _DEEPEST_INDENT) - 1)
                words = [f"{indent}{mark}{keyword} {node.condition} then"]
            if node.is_leaf:
                words.append(literal(node.label))
                if counts:
                    words.append(" " + counts_text((node.counts or {}).items()))
            if words:
                yield " ".join(words)

    def _recounted(self, data: Dataset) -> Tree:
        schema = evolve(self.schema, target=data.schema.target)
        counts = count_rows(self._branches, data)
        # A test never predicts, so its class is only the heaviest one, and follows the counts.
        is_outweighed = counts[np.arange(self.size), self._labels] < counts.max(axis=1)
        is_test = np.array(list(map(bool, self._branches)))
        labels = np.where(is_test & is_outweighed, first_maximum(counts), self._labels)
        return evolve(self, schema=schema, labels=labels, counts=counts, estimated_error=None)

    def _paths_to(self, leaves: list[int], forks: list[int]) -> Iterator[Rule]:
        """Yield the path to each leaf as a rule. What lies above a fork is walked only once."""
        paths: dict[int, tuple[Condition, ...]] = {0: ()}
        for end in (*forks, *leaves):
            steps, node = [], end
            while node not in paths and (condition := self._conditions[node]) is not None:
                steps.append(condition)
                node = int(self._parents[node])
            paths[end] = tightest((*paths[node], *reversed(steps)))
        for leaf in leaves:
            counts = Node(self, leaf).counts
            pairs = None if counts is None else tuple(counts.items())
            yield Rule(paths[leaf], self._node_labels[leaf], pairs)

    def _to_json(self) -> dict[str, Any]:
        nodes = [
            {
                "depth": node.depth,
                "if": None if node.condition is None else condition_json(node.condition),
                "class": node.label,
                "counts": None if (counts := node.counts) is None else counts_json(counts.items()),
            }
            for node in self.nodes()
        ]
        return {"estimated_error": self.estimated_error, "nodes": nodes}

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> Tree:
        builder = TreeBuilder()
        for node in saved["nodes"]:
            test, counts = node.get("if"), node.get("counts")
            parts = (
                node["depth"].integer(),
                None if test is None else read_condition(test, schema),
                read_label(node["class"], schema),
                None if counts is None else read_counts(counts, schema),
            )
            try:
                builder.add(*parts)
            except ModelError as error:
                raise node.error(str(error)) from None
        error_rate = saved.get("estimated_error")
        tree = cls(schema, *builder.arrays(schema), error_rate.number(0) if error_rate else None)
        if slip := first_slip(tree._branches):
            warn(str(list(saved["nodes"])[slip[0]].error(slip[1])))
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

    def _reach(self, record: Record, forks: list[int]) -> list[tuple[int, float]]:
        """Return the leaves that a record reaches, with its weight at each; note where it forks."""
        reached = []
        pending = [(0, 1.0)]
        while pending:
            node, weight = pending.pop()
            node = self._descend(node, record)
            if self._branches[node]:
                forks.append(node)
            else:
                reached.append((node, weight))
            for _, child in reversed(self._branches[node]):
                if (share := float(self._branch_shares[child])) > 0:
                    pending.append((child, weight * share))
        return reached

    def _judge(self, record: Record) -> tuple[Floats, int]:
        leaves, weights = map(np.array, zip(*self._reach(record, []), strict=True))
        probabilities = weights @ self._class_shares[leaves]
        whole = leaves[weights == 1]
        winner = self._labels[whole[0]] if len(whole) else first_maximum(probabilities)
        return probabilities, int(winner)

    def _probabilities(self, data: Dataset) -> Floats:
        probabilities = np.empty((len(data), len(self.schema.classes)))
        for block, journeys, leaves, weights in self._router.route(data):
            probabilities[block] = (
                self._class_shares.take(leaves, axis=0)
                if weights is None
                else blend(journeys, leaves, weights, self._class_shares, block.stop - block.start)
            )
        return probabilities

    def _winners(self, data: Dataset) -> Ints:
        winners = np.empty(len(data), dtype=np.intp)
        for block, journeys, leaves, weights in self._router.route(data):
            if weights is None:
                winners[block] = self._labels.take(leaves)
                continue
            count = block.stop - block.start
            winners[block] = first_maximum(
                blend(journeys, leaves, weights, self._class_shares, count)
            )
            whole = (weights == 1).nonzero()[0]
            winners[block][journeys[whole]] = self._labels[leaves[whole]]
        return winners

    @cached_property
    def _branches(self) -> list[Branches]:
        branches: list[list[tuple[Condition, int]]] = [[] for _ in range(self.size)]
        for node, parent in enumerate(self._parents.tolist()):
            if (condition := self._conditions[node]) is not None:
                branches[parent].append((condition, node))
        return list(branches)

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
    def _class_shares(self) -> Floats:
        shape = (self.size, len(self.schema.classes))
        return class_shares(np.zeros(shape) if self._counts is None else self._counts, self._labels)

    @cached_property
    def _branch_shares(self) -> Floats:
        """The part of its parent's weight that each node gets when the tested value is unknown."""
        parents = self._parents[1:]
        weights = np.zeros(len(parents)) if self._counts is None else self._counts[1:].sum(axis=1)
        weights[np.bincount(parents, weights)[parents] == 0] = 1.0
        return np.concatenate([[1.0], weights / np.bincount(parents, weights)[parents]])

    @cached_property
    def _steps(self) -> list[Step | None]:
        return [compile_step(self.schema, branches) for branches in self._branches]

    @cached_property
    def _router(self) -> TableRouter:
        return TableRouter.compile(self.schema, self._branches, self._branch_shares)
