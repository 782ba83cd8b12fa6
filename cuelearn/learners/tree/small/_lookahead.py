"""Find features that tell the classes apart only together, as in XOR and parity.

Each view gets the test that comes closest to halving the node. An *interaction* of two or three
views is then scored like any test: "an odd number of their tests hold".
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from cuelearn._arrays import Bools, Floats, Ints, first_maximum, gather, totals
from cuelearn.learners._evidence import TIE, nats_to_pick
from cuelearn.learners.tree.small._level import Level, Task
from cuelearn.learners.tree.small._scoring import Candidates, candidates
from cuelearn.learners.tree.small._tallies import root_tally

_MOST_VIEWS = {2: 256, 3: 32}  # that are tried in twos and in threes
_MOST_CLASSES = 4  # the rarer ones are pooled
_BLOCK = 2048  # rows


def interacting_test(
    task: Task, level: Level, found: Sequence[Candidates], node: int, views: Ints, bar: float
) -> tuple[int, int] | None:
    """Return the first test of a node's best interaction, as a tally's number and a pair of it.

    Args:
        task: The table.
        level: The level of the node.
        found: The candidates of each of the level's tallies.
        node: The node's place in the level.
        views: Those that have a test at the node, the most promising first.
        bar: Return None unless the interaction's gain exceeds its cost by more than this.
    """
    views, rows = views[: _MOST_VIEWS[2]], level.rows[level.row_node == node]
    signs = _signs(task, found, node, views, rows)
    weights = np.ones(len(rows)) if task.weights is None else task.weights[rows]
    ranks = np.argsort(-level.counts[node], kind="stable").argsort()
    classes = np.minimum(ranks, _MOST_CLASSES - 1)[task.classes[rows]]
    best = None
    for size in range(2, int(min(3, len(views), task.max_depth - level.depth)) + 1):
        score, members = _best_interaction(signs[: _MOST_VIEWS[size]], classes, weights, size)
        if score > bar + TIE:
            bar, best = score, members
    if best is None:
        return None
    is_odd = signs[best[1:]].prod(axis=0) < 0
    return _best_given(task, found, node, int(views[best[0]]), rows, is_odd)


def _signs(task: Task, found: Sequence[Candidates], node: int, views: Ints, rows: Ints) -> Ints:
    """Return (views, rows): -1 where the view's most even test holds, and 1 elsewhere."""
    signs = np.ones((len(views), len(rows)), dtype=np.int8)
    row_place, view_place = np.full(len(task.classes), -1), np.full(len(task.views), -1)
    row_place[rows], view_place[views] = np.arange(len(rows)), np.arange(len(views))
    for one in found:
        tally = one.tally
        takes = one.even_offers().takes & (tally.pair_node == node)
        cell_place = gather(np.where(takes, view_place[tally.pair_view], -1), tally.cell_pair)
        entries = gather(cell_place >= 0, tally.entry_cell).nonzero()[0]
        signs[cell_place[tally.entry_cell[entries]], row_place[tally.entry_row[entries]]] = -1
    return signs


def _best_interaction(
    signs: Ints, classes: Ints, weights: Floats, size: int
) -> tuple[float, list[int]]:
    """Return the gain less the cost of the best interaction of this many views, and the views."""
    heads = np.array(list(combinations(range(len(signs) - 1), size - 1)))  # all but the last view
    head, last = (heads[:, -1:] < np.arange(len(signs))).nonzero()
    whole = np.bincount(classes, weights)
    gains, all_even = np.zeros(len(head)), np.zeros(len(head))
    for code, weight in enumerate(whole):
        own = (classes == code).nonzero()[0]
        even = (
            weight + _product_sums(signs.take(own, axis=1), weights[own], heads)[head, last]
        ) / 2
        gains -= nats_to_pick(even, np.full_like(even, weight))
        all_even += even
    gains += nats_to_pick(all_even, np.full_like(all_even, whole.sum()))
    best = (gains >= gains.max() - TIE).argmax()
    return gains[best] - math.log(len(gains)), [*heads[head[best]], last[best]]


def _product_sums(signs: Ints, weights: Floats, heads: Ints) -> Floats:
    """Return (heads, views) Σ over rows of weight · the signs of the head's views · the view's."""
    sums = np.zeros((len(heads), len(signs)))
    for start in range(0, len(weights), _BLOCK):
        block = signs[:, start : start + _BLOCK]
        products = block[heads].prod(axis=1, dtype=np.int8).astype(np.float64)
        sums += products @ (block * weights[start : start + _BLOCK]).T
    return sums


def _best_given(
    task: Task, found: Sequence[Candidates], node: int, view: int, rows: Ints, is_odd: Bools
) -> tuple[int, int]:
    """Return the view's test that gains most once the other views' parity is known.

    That gain is the gain for (class, parity) less the gain for parity. It moves a cut from the
    median to where the classes really change.
    """
    number = next(n for n, one in enumerate(found) if (one.tally.pair_view == view).any())
    tally = found[number].tally
    is_own = (tally.pair_node == node) & (tally.pair_view == view)
    pairs = (is_own & (found[number].gain > -np.inf)).nonzero()[0]
    weights, parity = np.zeros(len(task.classes)), np.zeros_like(task.classes)
    weights[rows], parity[rows] = 1 if task.weights is None else task.weights[rows], is_odd

    def gains(classes: Ints) -> Floats:
        root = root_tally(tally.family, {view: task.views[view]}, classes, weights)
        scored = candidates(root, totals(classes, weights)[np.newaxis], task.min_cases)
        return gather(scored.gain, root.pair_item.searchsorted(tally.pair_item[pairs]))

    return number, int(pairs[first_maximum(gains(2 * task.classes + parity) - gains(parity))])
