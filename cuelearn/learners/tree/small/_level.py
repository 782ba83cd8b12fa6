"""What a search works on: the table, and one level of the growing tree."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, gather, ranges, starts_of, totals
from cuelearn.data import Dataset, Value
from cuelearn.learners._evidence import groups_of, worth_of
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
    groups: Ints | None
    costs: Floats
    """What an error on each class costs, at most 1."""
    worth: float
    """What the weights have been multiplied by, to count as evidence."""
    looks_ahead: bool = True

    @classmethod
    def of(
        cls,
        data: Dataset,
        min_cases: float,
        max_depth: int | None,
        class_weights: Mapping[Value, float] | None = None,
    ) -> Task:
        worth = worth_of(weights := data.weights)
        costs = np.array([(class_weights or {}).get(label, 1.0) for label in data.classes])
        return cls(
            views_of(data),
            data.class_codes.astype(np.intp),
            len(data.classes),
            None if weights is None else _summable(weights * worth),
            min_cases * worth * _SLACK,
            math.inf if max_depth is None else max_depth,
            groups_of(data),
            costs / costs.max(),
            worth,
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
    above: tuple[Ints, Floats]
    """The view of the parent's test, and how far that view's values could be trusted there."""
    rows: Ints
    row_node: Ints
    tallies: list[Tally]
    background: Background


def _summable(weights: Floats) -> Floats:
    """Round weights to the 50th bit of their total, so that sums are exact in any order."""
    unit = math.ldexp(1, math.frexp(weights.sum())[1] - 50)
    rounded: Floats = np.maximum(np.rint(weights / unit), 1) * unit
    return rounded


_PRIOR_ROWS = 4
_BLOCK = 1 << 18  # cells


@frozen(eq=False)
class Background:
    """The weight of each class with each word in the whole table, kept sparse.

    A small node has too few rows to pick the right words from thousands. But a word that goes with
    a class elsewhere, and does so here too, is unlikely to have done so by luck. Doing the same
    for nominal values makes trees larger and no more accurate.
    """

    counts: Floats
    """The weight of each class."""
    first_item: Ints
    """For each view. Items are numbered through all the views."""
    first_cell: Ints
    """For each item, and for one more."""
    cell_key: Ints
    """item · classes + class, ascending."""
    cell_class: Ints
    cell_weight: Floats

    @classmethod
    def of(cls, views: Sequence[View], roots: Sequence[Tally], counts: Floats) -> Background:
        n_items = np.array([view.n_items * (view.kind == "words") for view in views], dtype=np.intp)
        first_item = starts_of(n_items)
        keys: list[Ints] = [np.empty(0, dtype=np.int64)]
        weights: list[Floats] = [np.empty(0)]
        for root in roots:
            if root.family == "words":
                items = (first_item[root.pair_view] + root.pair_item).astype(np.int64)
                keys.append(gather(items, root.cell_pair) * len(counts) + root.cell_class)
                weights.append(root.cell_weight)
        cell_key = np.concatenate(keys)
        order = cell_key.argsort(kind="stable")
        cell_key, cell_weight = cell_key[order], np.concatenate(weights)[order]
        first_cell = cell_key.searchsorted(np.arange(n_items.sum() + 1) * len(counts))
        return cls(counts, first_item, first_cell, cell_key, cell_key % len(counts), cell_weight)

    def evidence(self, tally: Tally, counts: Floats) -> Floats:
        """Return the nats by which the rows outside each pair's node foretell the pair's classes.

        Outside the node, let o be the item's weight in each class and q the class shares. The item
        multiplies the odds of a class by lift = o / q + prior rows. If the node has class shares p
        and the pair has weights a, the log-likelihood ratio is Σ a · ln(lift / Σ p · lift).
        Its exponential has mean 1 if the item means nothing at the node.

        Args:
            tally: The words of a text.
            counts: The (nodes, classes) weights of the tally's nodes.
        """
        n_classes, outside = len(self.counts), self.counts - counts + 1
        rarity = (outside.sum(axis=1, keepdims=True, where=self.counts > 0) / outside).ravel()
        share_ratio = (counts / counts.sum(axis=1, keepdims=True)).ravel() * rarity  # p / q
        items = (self.first_item[tally.pair_view] + tally.pair_item).astype(np.int64)
        pair, weight = tally.cell_pair, tally.cell_weight
        places = gather(tally.pair_node, pair) * n_classes + tally.cell_class
        cells = self.cell_key.searchsorted(gather(items, pair) * n_classes + tally.cell_class)
        lift = (gather(self.cell_weight, cells) - weight) * gather(rarity, places) + _PRIOR_ROWS
        mean_lift = self._weighted_sums(items, tally.pair_node, share_ratio) + _PRIOR_ROWS
        mean_lift -= totals(pair, weight * gather(share_ratio, places))
        nats = totals(pair, weight * np.log(lift))
        nats -= tally.pair_weight * np.log(np.maximum(mean_lift, _PRIOR_ROWS))
        return nats

    def _weighted_sums(self, items: Ints, nodes: Ints, factors: Floats) -> Floats:
        """Return for each item Σ its weight in a class · the flat (nodes, classes) factors."""
        firsts = self.first_cell[items]
        lengths, sums = self.first_cell[items + 1] - firsts, np.empty(len(items))
        step = max(1, _BLOCK * len(items) // int(lengths.sum()))
        for start in range(0, len(items), step):
            part = slice(start, start + step)
            cells = ranges(firsts[part], lengths[part])
            places = (nodes[part] * len(self.counts)).repeat(lengths[part])
            terms = gather(factors, places + gather(self.cell_class, cells))
            terms *= gather(self.cell_weight, cells)
            sums[part] = np.add.reduceat(terms, starts_of(lengths[part]))
        return sums
