"""The greedy stage of value grouping: merge the best pair of blocks for as long as that pays."""

from __future__ import annotations

from functools import cache

import numpy as np

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, starts_of, xlogx
from cuelearn.learners.tree.c45._problem import EPSILON
from cuelearn.learners.tree.c45.grouping._blocks import Blocks, info

_LEAST_IMPROVEMENT = 0.00001


class PairMerger:
    """Works down from the longest lists, so that each round sees lists of one length B.

    ``costs`` is (lists, 2, B, B): the bits of gain, and of split information, that merging each
    pair would lose. A merge changes one row and column of it. ``merit`` and ``split_info`` are
    each table's current figures.
    """

    def __init__(self, blocks: Blocks, min_cases: float, gain: Floats, split_info: Floats) -> None:
        self.merit = blocks.merit(gain, split_info)
        self.split_info = split_info
        self._blocks = blocks
        self._least = min_cases - TOLERANCE
        self._half_gain = gain / 2 - TOLERANCE

    def merge(self, listed: Ints) -> Ints:
        """Return the final lists."""
        blocks = self._blocks
        lengths = blocks.lengths(listed)
        starts, longest = starts_of(lengths), int(lengths.max())
        finished = [listed[lengths[blocks.tables[listed]] <= 2]]
        lists, costs = np.empty((0, longest), np.intp), np.empty((0, 2, longest, longest))
        for length in range(longest, 2, -1):
            joining = listed[starts[lengths == length][:, np.newaxis] + np.arange(length)]
            if len(joining):
                lists = np.concatenate([lists, joining])
                costs = np.concatenate([costs, self._costs(joining[..., None], joining[:, None])])
            if len(lists):
                first, second, goes_on = self._choose(lists, costs)
                if not goes_on.all():
                    finished.append(lists[~goes_on].ravel())
                    lists, costs = lists[goes_on], costs[goes_on]
                self._merge_pairs(lists, costs, first[goes_on], second[goes_on])
            lists, costs = lists[:, :-1], costs[..., :-1, :-1]
        final: Ints = np.concatenate([*finished, lists.ravel()])
        return final[blocks.tables[final].argsort(kind="stable")]

    def _costs(self, one: Ints, other: Ints) -> Floats:
        """Return the two costs, along axis 1, of merging blocks whose numbers broadcast."""
        blocks = self._blocks
        together = blocks.counts.take(one, axis=0) + blocks.counts.take(other, axis=0)
        gain = info(together) - blocks.infos[one] - blocks.infos[other]
        mine, theirs = blocks.weights[one], blocks.weights[other]
        return np.stack([gain, xlogx(mine + theirs) - xlogx(mine) - xlogx(theirs)], axis=1)

    def _choose(self, lists: Ints, costs: Floats) -> tuple[Ints, Ints, Bools]:
        """Return the two positions that each list would merge, and whether it does."""
        blocks, each = self._blocks, np.arange(len(lists))
        tables, weights = blocks.tables[lists[:, 0]], blocks.weights[lists]
        first, second = _pairs(lists.shape[1])
        unknown, totals = blocks.unknown_weights[tables], blocks.site_weights[tables]
        saved = blocks.known_infos[tables] - blocks.infos[lists].sum(axis=1)
        split = xlogx(unknown + weights.sum(axis=1)) - xlogx(unknown) - xlogx(weights).sum(axis=1)
        gain = (saved[:, np.newaxis] - costs[:, 0, first, second]) / totals[:, np.newaxis]
        split_info = (split[:, np.newaxis] - costs[:, 1, first, second]) / totals[:, np.newaxis]

        is_whole = weights >= 1 - TOLERANCE
        if len(frail := (is_whole.sum(axis=1) < 3).nonzero()[0]):
            whole, light = is_whole[frail], weights[frail]
            n_whole = whole.sum(axis=1, keepdims=True) - whole[:, first] - whole[:, second]
            n_whole += light[:, first] + light[:, second] >= 1 - TOLERANCE
            gain[frail] = np.where(n_whole < 2, -EPSILON, gain[frail])
        merit = blocks.merit(gain, split_info)

        n_large = (weights >= self._least).sum(axis=1)
        if len(lopsided := (n_large < 3).nonzero()[0]):  # these must keep their heaviest apart
            heavy = weights[lopsided]
            heaviest = (heavy >= heavy.max(axis=1, keepdims=True) - TOLERANCE).argmax(axis=1)
            is_barred = (first == heaviest[:, np.newaxis]) | (second == heaviest[:, np.newaxis])
            merit[lopsided] = np.where(is_barred, -np.inf, merit[lopsided])
        best = _scan(merit, gain, self._half_gain[tables])

        improves = merit[each, best] >= self.merit[tables] + _LEAST_IMPROVEMENT - TOLERANCE
        goes_on = improves | (n_large < 2) | (not blocks.uses_ratio)
        self.merit[tables[goes_on]] = merit[each, best][goes_on]
        self.split_info[tables[goes_on]] = split_info[each, best][goes_on]
        return first[best], second[best], goes_on

    def _merge_pairs(self, lists: Ints, costs: Floats, first: Ints, second: Ints) -> None:
        """Put the union at the first position and the last block at the second, in place."""
        each = np.arange(len(lists))
        union = lists[each, first]
        self._blocks.merge(lists[each, second], union)
        lists[each, second] = lists[:, -1]
        costs[each, :, second] = costs[:, :, -1]
        costs[each, :, :, second] = costs[..., -1]
        costs[each, :, first] = costs[each, :, :, first] = self._costs(union[:, np.newaxis], lists)


def _scan(merit: Floats, gain: Floats, enough_gain: Floats) -> Ints:
    """Return the pair that Release 8's left-to-right scan of each (lists, pairs) line ends on.

    A pair takes over if its merit is at least the holder's, or if it keeps enough gain and the
    holder does not. So the last best pair takes over, and holds unless it keeps too little gain;
    in that case the next pair that keeps enough starts the same contest again.
    """
    best = _last_maximum(merit)
    unsettled = (gain[np.arange(len(best)), best] < enough_gain).nonzero()[0]
    places = np.arange(merit.shape[1])
    while len(unsettled):
        challengers = gain[unsettled] >= enough_gain[unsettled, np.newaxis]
        challengers &= (places > best[unsettled, np.newaxis]) & (merit[unsettled] > -np.inf)
        is_challenged = challengers.any(axis=1)
        unsettled, start = unsettled[is_challenged], challengers[is_challenged].argmax(axis=1)
        later = np.where(places >= start[:, np.newaxis], merit[unsettled], -np.inf)
        best[unsettled] = _last_maximum(later)
        unsettled = unsettled[gain[unsettled, best[unsettled]] < enough_gain[unsettled]]
    return best


def _last_maximum(scores: Floats) -> Ints:
    is_best = scores >= scores.max(axis=1, keepdims=True) - TOLERANCE
    return np.asarray(scores.shape[1] - 1 - is_best[:, ::-1].argmax(axis=1))


@cache
def _pairs(length: int) -> tuple[Ints, Ints]:
    """Return the positions (0, 1), (0, 2), ..., (1, 2), ... of a list's pairs."""
    first, second = np.triu_indices(length, 1)
    return first, second
