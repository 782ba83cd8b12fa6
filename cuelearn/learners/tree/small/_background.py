"""Weigh a word of a text at a node by how it behaves in the rest of the table.

A small node has too few rows to pick the right words from thousands. But a word that goes with a
class elsewhere, and does so here too, is unlikely to have done so by luck. Doing
the same for nominal values makes trees larger and no more accurate.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints, gather, ranges, starts_of, totals
from cuelearn.learners.tree.small._tallies import Tally, View

_PRIOR_ROWS = 4
_BLOCK = 1 << 18  # cells


@frozen(eq=False)
class Background:
    """The weight of each class with each word in the whole table, kept sparse."""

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
