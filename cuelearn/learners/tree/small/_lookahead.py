"""Find features that tell the classes apart only together, as in XOR and parity.

Each view gets the test that comes closest to halving the node. An *interaction* of two or three
views is then scored like any test: "an odd number of their tests hold". Where no single test is
clearly good, each two views also get a table of their ranges or values, which shows finer patterns.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from cuelearn._arrays import (
    Bools,
    Floats,
    Ints,
    first_maximum,
    gather,
    information,
    totals,
)
from cuelearn.learners._evidence import TIE, nats_to_pick
from cuelearn.learners.tree.small._level import Level, Task
from cuelearn.learners.tree.small._scoring import Candidates, candidates
from cuelearn.learners.tree.small._sets import long_sets
from cuelearn.learners.tree.small._tallies import root_tally

_MOST_VIEWS = {2: 256, 3: 32}  # that are tried in twos and in threes
_MOST_CLASSES = 4  # the rarer ones are pooled
_RANGES, _MOST_VALUES, _LEAST_IN_CELL = 8, 200, 0.5
_BLOCK = 2048  # rows


def interacting_test(
    task: Task,
    level: Level,
    found: Sequence[Candidates],
    node: int,
    views: Ints,
    bar: float,
    is_stuck: bool,
) -> tuple[int, Bools] | None:
    """Return the first test of a node's best interaction, as a tally's number and its pairs.

    Args:
        task: The table.
        level: The level of the node.
        found: The candidates of each of the level's tallies.
        node: The node's place in the level.
        views: Those that have a test at the node, the most promising first.
        bar: Return None unless the interaction's gain exceeds its cost by more than this.
        is_stuck: Try tables too.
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
    context = None if best is None else (signs[best[1:]].prod(axis=0) < 0).astype(np.intp)
    if is_stuck:
        bins = _bins(task, found, node, views[: _MOST_VIEWS[3]], rows)
        score, members = _best_table(bins, classes, weights)
        if score > bar + TIE:
            best, context = members, bins[members[1]]
    if best is None or context is None:
        return None
    return _best_given(task, found, node, int(views[best[0]]), rows, context)


def _bins(task: Task, found: Sequence[Candidates], node: int, views: Ints, rows: Ints) -> Ints:
    """Return (views, rows): a range of each scale, or one of the commonest values; 0 for others."""
    bins = np.zeros((len(views), len(rows)), dtype=np.intp)
    row_place, view_place = np.full(len(task.classes), -1), np.full(len(task.views), -1)
    row_place[rows], view_place[views] = np.arange(len(rows)), np.arange(len(views))
    for one in found:
        tally = one.tally
        if tally.family == "words":
            continue
        pairs = ((tally.pair_node == node) & (view_place[tally.pair_view] >= 0)).nonzero()[0]
        pair_bin = np.zeros(len(tally.pair_node), dtype=np.intp)
        if tally.family == "scales":
            pair_bin[pairs] = np.ceil(one.share[pairs] * _RANGES - TIE)
        else:
            # Rarer values would leave most cells of a table empty.
            pairs = pairs[tally.pair_weight[pairs] * one.share[pairs] >= _LEAST_IN_CELL]
            pairs = pairs[np.lexsort((-tally.pair_weight[pairs], one.slot[pairs]))]
            ranks = np.arange(len(pairs)) - one.slot[pairs].searchsorted(one.slot[pairs])
            pair_bin[pairs] = np.where(ranks < _MOST_VALUES, ranks + 1, 0)
        entry_pair = gather(tally.cell_pair, tally.entry_cell)
        entries = gather(pair_bin, entry_pair).nonzero()[0]
        own = entry_pair[entries]
        bins[view_place[tally.pair_view[own]], row_place[tally.entry_row[entries]]] = pair_bin[own]
    return bins


def _best_table(bins: Ints, classes: Ints, weights: Floats) -> tuple[float, list[int]]:
    """Return the best score of a table of two views' bins, and those views.

    The score is what the table gains beyond either view alone, less what so many cells would by
    luck: 0.7·d + 2·√d for d degrees of freedom, and the cost of naming the views.
    """
    n_classes, widths = int(classes.max()) + 1, bins.max(axis=1) + 1
    starts, best, members = np.append(0, widths.cumsum()), -math.inf, [0, 1]
    cells = (bins + starts[:-1, np.newaxis]) * n_classes + classes  # (views, rows)
    for first in range(len(bins) - 1):
        later, own = cells[first + 1 :], bins[first] * (starts[-1] * n_classes)
        spread = None if (weights == 1).all() else np.tile(weights, len(later))
        table = totals((later + own).ravel(), spread, widths[first] * starts[-1] * n_classes)
        table = table.reshape(widths[first], -1, n_classes)[:, starts[first + 1] :]
        ends = starts[first + 1 : -1] - starts[first + 1]
        alone = np.minimum(
            np.add.reduceat(information(table.sum(axis=0)), ends),
            information(table[:, : widths[first + 1]].sum(axis=1)).sum(),
        )
        gains = (alone - np.add.reduceat(information(table).sum(axis=0), ends)) * math.log(2)
        filled = np.add.reduceat((table.sum(axis=2) > 1).sum(axis=0), ends)
        freedom = filled * (n_classes - 1)
        scores = gains - 0.7 * freedom - 2 * np.sqrt(freedom)
        if scores.max() > best + TIE:
            best, members = scores.max(), [first, first + 1 + int(first_maximum(scores))]
    return best - math.log(math.comb(len(bins), 2)), members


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
    task: Task, found: Sequence[Candidates], node: int, view: int, rows: Ints, context: Ints
) -> tuple[int, Bools]:
    """Return the view's test that gains most once each row's context is known.

    That gain is the gain for (class, context) less the gain for context. It moves a cut from the
    median to where the classes really change, and joins the values that act alike.
    """
    number = next(n for n, one in enumerate(found) if (one.tally.pair_view == view).any())
    tally = found[number].tally
    is_own = (tally.pair_node == node) & (tally.pair_view == view)
    pairs = (is_own & (found[number].gain > -np.inf)).nonzero()[0]
    weights, contexts = np.zeros(len(task.classes)), np.zeros_like(task.classes)
    weights[rows], contexts[rows] = 1 if task.weights is None else task.weights[rows], context

    def gains(classes: Ints) -> Floats:
        root = root_tally(tally.family, {view: task.views[view]}, classes, weights)
        scored = candidates(root, totals(classes, weights)[np.newaxis], task.min_cases)
        return gather(scored.gain, root.pair_item.searchsorted(tally.pair_item[pairs]))

    joint = (int(context.max()) + 1) * task.classes + contexts
    pair = pairs[first_maximum(gains(joint) - gains(contexts))]
    places = np.arange(len(is_own))
    takes = is_own & (places <= pair if tally.family == "scales" else places == pair)
    if tally.family == "values" and len(pairs) > 3:
        root = root_tally(tally.family, {view: task.views[view]}, joint, weights)
        root = root.keeping(np.isin(root.pair_item, tally.pair_item[pairs]))
        whole = totals(joint, weights)[np.newaxis]
        gain, cost, chosen = long_sets(root, pairs == pair, whole, task.min_cases)
        if gain[0] - cost[0] > gains(joint).max():
            takes[pairs] = chosen
    return number, takes
