"""Score nominal features by merging their values into groups, as ``c4.5 -s`` does."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from cuelearn._arrays import (
    TOLERANCE,
    Ints,
    distinct,
    ranges,
    run_starts,
    starts_of,
)
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45.grouping._blocks import Blocks
from cuelearn.learners.tree.c45.grouping._many_values import MOST_BLOCKS, merge_alike, pool_rare
from cuelearn.learners.tree.c45.grouping._pair_merging import PairMerger
from cuelearn.learners.tree.c45.scoring._offers import NO_OFFER, FeatureOffers, Groups, Tables

_CELLS_AT_ONCE = 2**22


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
        cells = lengths + (values + np.minimum(values, MOST_BLOCKS) ** 2) * problem.n_classes
        for span, part in cases.parts((cells * is_wanted).sum(axis=1), _CELLS_AT_ONCE):
            sites, features = is_wanted[span].nonzero()
            if len(sites):
                _offer_groups(Tables(part, span.start, self.features[features], sites), offers)


def _offer_groups(tables: Tables, offers: FeatureOffers) -> None:
    problem = tables.cases.problem
    blocks, codes = _count(tables)
    values = np.arange(len(codes))
    listed = values[blocks.weights > 0.5 + TOLERANCE]
    is_wide = problem.n_values[tables.cases.roots[tables.sites], tables.features] > MOST_BLOCKS
    unmerged = blocks.figures(values)
    shortened = merge_alike(blocks, _merge_pure(blocks, pool_rare(blocks, listed, is_wide)))
    has_merged = blocks.lengths(shortened) < blocks.lengths(listed)
    gain, split_info = np.where(has_merged, blocks.figures(shortened), unmerged)

    merger = PairMerger(blocks, problem.settings.min_cases, gain, split_info)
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


def _count(tables: Tables) -> tuple[Blocks, Ints]:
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
    counts = np.bincount(
        places * problem.n_classes + cases.classes[members],
        None if cases.weights is None else cases.weights[members],
        minlength=len(found) * problem.n_classes,
    )
    owners = first_slots.searchsorted(found, side="right") - 1
    blocks = Blocks.of_values(
        owners,
        counts.reshape(-1, problem.n_classes).astype(np.float64),
        tables.totals.astype(np.float64),
        problem.settings.uses_ratio,
    )
    return blocks, found - first_slots[owners]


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
