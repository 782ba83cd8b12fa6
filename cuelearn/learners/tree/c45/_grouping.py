"""Score nominal features by merging their values into groups, as ``c4.5 -s`` does."""

from __future__ import annotations

from functools import cache

import numpy as np
from attrs import frozen

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    distinct,
    information,
    ranges,
    run_lengths,
    run_starts,
    starts_of,
    totals,
    xlogx,
)
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._offers import NO_OFFER, FeatureOffers, Groups, Tables
from cuelearn.learners.tree.c45._problem import EPSILON

_CELLS_AT_ONCE = 2**22
_MOST_BLOCKS = 128
"""A feature with up to this many values is grouped exactly as Release 8 does it."""

_RARE_WEIGHT = 10
_DEVIATIONS_NEEDED = 3
_LEAST_IMPROVEMENT = 0.00001


@frozen(eq=False)
class GroupingKernel:
    """Keeps an ordered list of blocks for each site and feature, and shortens all lists at once.

    The lists lie end to end in one array of block numbers. Their order decides ties.
    """

    features: Ints

    def offer(self, cases: Cases, offers: FeatureOffers) -> None:
        problem = cases.problem
        is_wanted = (offers.is_wanted.T & problem.is_grouped[cases.roots])[:, self.features]
        lengths = cases.lengths[:, np.newaxis]
        values = np.minimum(lengths, problem.widths[self.features])
        cells = lengths + (values + np.minimum(values, _MOST_BLOCKS) ** 2) * problem.n_classes
        for span, part in cases.parts((cells * is_wanted).sum(axis=1), _CELLS_AT_ONCE):
            sites, features = is_wanted[span].nonzero()
            if len(sites):
                _offer_groups(Tables(part, span.start, self.features[features], sites), offers)


def _offer_groups(tables: Tables, offers: FeatureOffers) -> None:
    problem = tables.cases.problem
    blocks, codes = _count(tables)
    values = np.arange(len(codes))
    listed = values[blocks.weights > 0.5 + TOLERANCE]
    is_wide = problem.n_values[tables.cases.roots[tables.sites], tables.features] > _MOST_BLOCKS
    unmerged = blocks.figures(values)
    shortened = _merge_alike(blocks, _merge_pure(blocks, _pool_rare(blocks, listed, is_wide)))
    has_merged = blocks.lengths(shortened) < blocks.lengths(listed)
    gain, split_info = np.where(has_merged, blocks.figures(shortened), unmerged)

    merger = _PairMerger(blocks, problem.settings.min_cases, gain, split_info)
    final = merger.merge(shortened)
    is_large = blocks.weights[final] >= problem.settings.min_cases - TOLERANCE
    is_valid = (merger.merit > TOLERANCE) & (blocks.total(final, is_large) >= 2)
    offers.gain[tables.where] = np.where(is_valid, blocks.figures(final)[0], NO_OFFER)
    offers.split_info[tables.where] = merger.split_info

    places = np.empty_like(values)
    places[final] = np.arange(len(final)) - starts_of(blocks.lengths(final))[blocks.tables[final]]
    listed = listed[is_valid[blocks.tables[listed]]]
    keys = (tables.where[1] * len(offers.gain) + tables.features)[blocks.tables[listed]]
    offers.groups.append(Groups(keys, codes[listed], places[blocks.survivors()[listed]]))


def _count(tables: Tables) -> tuple[_Blocks, Ints]:
    """Return a block for each value that occurs in each table, and that value's code."""
    cases, problem = tables.cases, tables.cases.problem
    lengths, widths = cases.lengths[tables.sites], problem.widths[tables.features]
    members = ranges(cases.starts[tables.sites], lengths)
    cells = (tables.features * len(problem.data)).repeat(lengths) + cases.rows[members]
    codes, first_slots = problem.codes.ravel()[cells], starts_of(widths)
    slots = first_slots.repeat(lengths) + codes
    if not problem.cases_stay_whole:
        slots, members = slots[codes >= 0], members[codes >= 0]
    found, places = distinct(slots, int(widths.sum()))
    keys = places * problem.n_classes + cases.classes[members]
    weights = None if cases.weights is None else cases.weights[members]
    counts = totals(keys, weights, len(found) * problem.n_classes).reshape(-1, problem.n_classes)
    owners = first_slots.searchsorted(found, side="right") - 1
    blocks = _Blocks(owners, counts, tables.totals.astype(np.float64), problem.settings.uses_ratio)
    return blocks, found - first_slots[owners]


def _merge_pure(blocks: _Blocks, listed: Ints) -> Ints:
    """Merge the blocks that hold one and the same class, and return the shortened lists.

    In each round the first pure block of each list that has not led yet absorbs the later ones of
    its class. As in Release 8, the places that they leave are filled from the end of the list.
    """
    classes = blocks.counts.argmax(axis=1)
    is_pure = blocks.counts[np.arange(len(classes)), classes] >= blocks.weights - 0.1 - TOLERANCE
    can_lead = is_pure & ((blocks.counts >= 0.1 - TOLERANCE).argmax(axis=1) == classes)
    n_tables = len(blocks.site_weights)
    while len(leaders := can_lead[listed].nonzero()[0]):
        tables, positions = blocks.tables[listed], np.arange(len(listed))
        leaders = leaders[run_starts(tables[leaders])]
        can_lead[listed[leaders]] = False
        leader_of = np.full(n_tables, len(listed) - 1)
        leader_of[tables[leaders]] = leaders
        leader = leader_of[tables]
        goes = is_pure[listed] & (positions > leader) & (classes[listed] == classes[listed[leader]])
        blocks.merge(listed[goes], listed[leader[goes]])

        ends = np.bincount(tables, minlength=n_tables).cumsum()
        stays_inside = positions < (ends - np.bincount(tables[goes], minlength=n_tables))[tables]
        fillers = (~stays_inside & ~goes).nonzero()[0]
        listed = listed.copy()
        listed[stays_inside & goes] = listed[fillers[np.lexsort((-fillers, tables[fillers]))]]
        listed = listed[stays_inside]
    return listed


class _Blocks:
    """The blocks of many *tables*, a table being one feature at one site.

    Each value that occurs starts as a block. A merged block lives on under the number of one of
    its parts, to which the others point. ``tables`` ascend, ``counts`` is (blocks, classes), and
    ``infos`` is their :func:`information`. The site weights and the last two arrays are by table.
    """

    def __init__(
        self, tables: Ints, counts: Floats, site_weights: Floats, uses_ratio: bool
    ) -> None:
        self.tables, self.counts, self.merged_into = tables, counts, np.arange(len(tables))
        self.weights, self.infos = _sum_classes(counts), information(counts)
        self.site_weights, self.uses_ratio = site_weights, uses_ratio
        known = np.stack([totals(tables, own, len(site_weights)) for own in counts.T], axis=1)
        self.unknown_weights = np.maximum(site_weights - _sum_classes(known), 0)
        self.known_infos = information(known)

    def merge(self, absorbed: Ints, into: Ints) -> None:
        np.add.at(self.counts, into, self.counts[absorbed])
        self.merged_into[absorbed] = into
        grown = self.counts[into]
        self.weights[into], self.infos[into] = _sum_classes(grown), information(grown)

    def survivors(self) -> Ints:
        """Return the block that each value has ended in."""
        ends = self.merged_into
        while not np.array_equal(further := ends[ends], ends):
            ends = further
        return ends

    def figures(self, listed: Ints) -> tuple[Floats, Floats]:
        """Return each table's gain and split information with a branch for each listed block."""
        weights = self.weights[listed]
        gain = (self.known_infos - self.total(listed, self.infos[listed])) / self.site_weights
        gain[self.total(listed, weights >= 1 - TOLERANCE) < 2] = -EPSILON
        split = xlogx(self.unknown_weights + self.total(listed, weights))
        split -= xlogx(self.unknown_weights) + self.total(listed, xlogx(weights))
        return gain, split / self.site_weights

    def merit(self, gain: Floats, split_info: Floats) -> Floats:
        if not self.uses_ratio:
            return np.where(split_info > TOLERANCE, gain, -EPSILON)
        has_merit = (gain > TOLERANCE) & (split_info > EPSILON + TOLERANCE)
        return np.where(has_merit, gain / np.maximum(split_info, EPSILON), -EPSILON)

    def total(self, listed: Ints, amounts: Floats | Bools) -> Floats:
        """Return each table's sum of the amounts of its listed blocks."""
        return totals(
            self.tables[listed], amounts.astype(float, copy=False), len(self.site_weights)
        )

    def lengths(self, listed: Ints) -> Ints:
        return np.bincount(self.tables[listed], minlength=len(self.site_weights))


def _sum_classes(counts: Floats | Ints) -> Floats:
    """Return ``counts.sum(axis=-1)``, which is several times slower for a short axis."""
    return counts @ np.ones(counts.shape[-1])


def _pool_rare(blocks: _Blocks, listed: Ints, is_wide: Bools) -> Ints:
    """Pool the rare values of the wide tables into one block, unless they predict the class.

    Thousands of rare values can be sorted into pure groups whatever the labels are, and pruning
    cannot see through that. They are taken to predict the class if two cases that share one agree
    in class more often than chance, by three binomial standard deviations.
    """
    is_rare = is_wide[blocks.tables[listed]] & (blocks.weights[listed] < _RARE_WEIGHT)
    rare = listed[is_rare]
    if not len(rare):
        return listed
    counts, weights = blocks.counts[rare], blocks.weights[rare]
    agreeing = blocks.total(rare, np.maximum(counts * (counts - 1), 0).sum(axis=1)) / 2
    pairs = blocks.total(rare, np.maximum(weights * (weights - 1), 0)) / 2
    by_class = np.array([blocks.total(rare, column) for column in counts.T])
    chance = np.minimum(((by_class / np.maximum(by_class.sum(axis=0), 0.5)) ** 2).sum(axis=0), 1)
    deviation = np.sqrt(pairs * chance * (1 - chance))
    predicts = agreeing - chance * pairs > _DEVIATIONS_NEEDED * deviation
    pooled = rare[~predicts[blocks.tables[rare]]]
    return _merge_runs(blocks, listed, pooled, blocks.tables[pooled])


def _merge_alike(blocks: _Blocks, listed: Ints) -> Ints:
    """Cut each list that is still too long down to size.

    Its blocks are sorted by their heaviest class and that class's share, and neighbours merged.
    """
    lengths = blocks.lengths(listed)
    lengths[lengths <= _MOST_BLOCKS] = 0
    crowded = listed[lengths[blocks.tables[listed]] > 0]
    if not len(crowded):
        return listed
    counts, tables = blocks.counts[crowded], blocks.tables[crowded]
    shares = (counts / blocks.weights[crowded, np.newaxis]).round(9)
    order = np.lexsort((shares.max(axis=1), shares.argmax(axis=1), tables))
    places = (np.arange(len(order)) - starts_of(lengths)[tables]) * _MOST_BLOCKS // lengths[tables]
    return _merge_runs(blocks, listed, crowded[order], tables * _MOST_BLOCKS + places)


def _merge_runs(blocks: _Blocks, listed: Ints, chosen: Ints, keys: Ints) -> Ints:
    """Merge each run of chosen blocks with equal keys into its first, and return what is left."""
    starts = run_starts(keys)
    into = chosen[starts].repeat(run_lengths(starts, len(keys)))
    blocks.merge(chosen[chosen != into], into[chosen != into])
    return listed.compress(blocks.merged_into[listed] == listed)


class _PairMerger:
    """Works down from the longest lists, so that each round sees lists of one length B.

    ``costs`` is (lists, 2, B, B): the bits of gain, and of split information, that merging each
    pair would lose. A merge changes one row and column of it. ``merit`` and ``split_info`` are
    each table's current figures.
    """

    def __init__(self, blocks: _Blocks, min_cases: float, gain: Floats, split_info: Floats) -> None:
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
        gain = information(together) - blocks.infos[one] - blocks.infos[other]
        mine, theirs = blocks.weights[one], blocks.weights[other]
        return np.stack([gain, xlogx(mine + theirs) - xlogx(mine) - xlogx(theirs)], axis=1)

    def _choose(self, lists: Ints, costs: Floats) -> tuple[Ints, Ints, Bools]:
        """Return the two positions that each list would merge, and whether it does."""
        blocks, each = self._blocks, np.arange(len(lists))
        tables, weights = blocks.tables[lists[:, 0]], blocks.weights[lists]
        first, second = _pairs(lists.shape[1])
        unknown, site_weights = blocks.unknown_weights[tables], blocks.site_weights[tables]
        saved = blocks.known_infos[tables] - blocks.infos[lists].sum(axis=1)
        split = xlogx(unknown + weights.sum(axis=1)) - xlogx(unknown) - xlogx(weights).sum(axis=1)
        gain = (saved[:, np.newaxis] - costs[:, 0, first, second]) / site_weights[:, np.newaxis]
        split_info = (split[:, np.newaxis] - costs[:, 1, first, second]) / site_weights[
            :, np.newaxis
        ]

        is_whole = weights >= 1 - TOLERANCE
        if len(few := (is_whole.sum(axis=1) < 3).nonzero()[0]):
            whole, light = is_whole[few], weights[few]
            n_whole = whole.sum(axis=1, keepdims=True) - whole[:, first] - whole[:, second]
            n_whole += light[:, first] + light[:, second] >= 1 - TOLERANCE
            gain[few] = np.where(n_whole < 2, -EPSILON, gain[few])
        merit = blocks.merit(gain, split_info)

        n_large = (weights >= self._least).sum(axis=1)
        if len(scarce := (n_large < 3).nonzero()[0]):  # these must keep their heaviest apart
            heavy = weights[scarce]
            heaviest = (heavy >= heavy.max(axis=1, keepdims=True) - TOLERANCE).argmax(axis=1)
            is_barred = (first == heaviest[:, np.newaxis]) | (second == heaviest[:, np.newaxis])
            merit[scarce] = np.where(is_barred, -np.inf, merit[scarce])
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
