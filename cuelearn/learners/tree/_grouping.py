"""Score nominal features by merging their values into groups, as ``c4.5 -s`` does."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Ints, distinct, owners_of, run_starts, starts_of, unpack
from cuelearn.learners.tree._blocks import Blocks
from cuelearn.learners.tree._cases import Cases
from cuelearn.learners.tree._many_values import MOST_BLOCKS, merge_alike, pool_rare
from cuelearn.learners.tree._offers import NO_OFFER, Groups, Offers
from cuelearn.learners.tree._pair_merging import PairMerger

_CELLS_AT_ONCE = 2**22


@frozen(eq=False)
class GroupingKernel:
    """Keeps an ordered list of blocks for each site and feature, and shortens all lists at once.

    The lists lie end to end in one array of block numbers. Their order decides ties.
    """

    features: Ints

    def offer(self, cases: Cases, offers: Offers) -> None:
        problem = cases.problem
        values = np.minimum(cases.lengths[:, np.newaxis], problem.widths[self.features])
        cells = (values + np.minimum(values, MOST_BLOCKS) ** 2).sum(axis=1) * problem.n_classes
        for sites, part in cases.parts(cells + cases.lengths * len(self.features), _CELLS_AT_ONCE):
            self._offer_part(part, offers, sites)

    def _offer_part(self, cases: Cases, offers: Offers, sites: slice) -> None:
        problem = cases.problem
        blocks, codes = self._count(cases)
        values = np.arange(len(codes))
        listed = values[blocks.weights > 0.5 + TOLERANCE]
        n_listed = blocks.lengths(listed)
        gain, split_info = blocks.figures(values)

        is_wide = (problem.n_values[cases.roots][:, self.features] > MOST_BLOCKS).ravel()
        shortened = _merge_pure(blocks, pool_rare(blocks, listed, is_wide))
        shortened = merge_alike(blocks, shortened)
        has_merged = blocks.lengths(shortened) < n_listed
        gain, split_info = np.where(has_merged, blocks.figures(shortened), (gain, split_info))

        merger = PairMerger(blocks, problem.settings.min_cases, gain, split_info)
        final = merger.merge(shortened)
        is_large = blocks.weights[final] >= problem.settings.min_cases - TOLERANCE
        is_valid = (merger.merit > TOLERANCE) & (blocks.total(final, is_large) >= 2)
        gain = np.where(is_valid, blocks.figures(final)[0], NO_OFFER)

        where, applies = (sites, self.features), problem.is_grouped[cases.roots][:, self.features]
        for table, figures in ((offers.gain, gain), (offers.split_info, merger.split_info)):
            table[where] = np.where(applies, figures.reshape(applies.shape), table[where])
        places = np.empty_like(values)
        places[final] = (
            np.arange(len(final)) - starts_of(blocks.lengths(final))[blocks.tables[final]]
        )
        listed = listed[is_valid[blocks.tables[listed]]]
        site, feature = unpack(blocks.tables[listed], len(self.features))
        keys = (site + sites.start) * offers.gain.shape[1] + self.features[feature]
        offers.groups.append(Groups(keys, codes[listed], places[blocks.survivors()[listed]]))

    def _count(self, cases: Cases) -> tuple[Blocks, Ints]:
        """Return a block for each value that occurs in each table, and that value's code."""
        problem, n_features = cases.problem, len(self.features)
        widths = problem.widths[self.features]
        first_slots, n_slots = starts_of(widths), int(widths.sum())
        codes = np.array([problem.codes[feature][cases.rows] for feature in self.features])
        keys = (cases.sites * n_slots + first_slots[:, np.newaxis] + codes).ravel()
        classes = np.tile(cases.classes, n_features)
        weights = None if cases.weights is None else np.tile(cases.weights, n_features)
        if not problem.cases_stay_whole:
            known = np.flatnonzero(codes >= 0)
            keys, classes = keys[known], classes[known]
            weights = None if weights is None else weights[known]
        found, places = distinct(keys, len(cases) * n_slots)
        size = len(found) * problem.n_classes
        counts = np.bincount(places * problem.n_classes + classes, weights, minlength=size)
        sites, slots = unpack(found, n_slots)
        features = owners_of(widths)[slots]
        blocks = Blocks.of_values(
            sites * n_features + features,
            counts.reshape(-1, problem.n_classes).astype(np.float64),
            cases.totals.repeat(n_features).astype(np.float64),
            problem.settings.uses_ratio,
        )
        return blocks, slots - first_slots[features]


def _merge_pure(blocks: Blocks, listed: Ints) -> Ints:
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
