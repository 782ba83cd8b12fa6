"""Score nominal features that have many values, or nearly always the same one."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from cuelearn._arrays import (
    TOLERANCE,
    Floats,
    Ints,
    owners_of,
    ranges,
    run_starts,
    starts_of,
    sum_by_key,
    unpack,
    xlogx,
)
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._problem import Problem
from cuelearn.learners.tree.c45.scoring._offers import FeatureOffers, Tables

_CELLS_AT_ONCE = 2**18


@frozen(eq=False)
class SparseKernel:
    """Counts only the (site, class, value) cells that occur, and never a feature's usual value.

    The usual value's class weights are the site's less all the others. Each feature has a slot for
    unknowns and then one for each value; a row lists the slots of its unusual cells.
    """

    features: Ints
    slot_features: Ints
    unknown_slots: Ints
    row_starts: Ints
    row_lengths: Ints
    slots: Ints

    @classmethod
    def build(cls, problem: Problem, features: Ints, usual: Ints) -> SparseKernel:
        widths = problem.widths[features] + 1
        codes = problem.codes[features]
        columns, rows = unpack(np.flatnonzero(codes != usual[:, np.newaxis]), codes.shape[1])
        slots = starts_of(widths)[columns] + codes[columns, rows] + 1
        lengths = np.bincount(rows, minlength=codes.shape[1])
        by_row = slots[rows.argsort(kind="stable")]
        return cls(
            features, owners_of(widths), starts_of(widths), starts_of(lengths), lengths, by_row
        )

    def offer(self, cases: Cases, offers: FeatureOffers) -> None:
        costs = np.add.reduceat(self.row_lengths[cases.rows], cases.starts)
        for sites, part in cases.parts(costs + len(self.features), _CELLS_AT_ONCE):
            self._offer_tables(Tables.every(part, sites.start, self.features), offers)

    def _offer_tables(self, tables: Tables, offers: FeatureOffers) -> None:
        """Offer T(c) − Σ T(cᵦ), with T(c) = f(Σ c) − Σ f(c)."""
        cases = tables.cases
        n_slots, n_features = len(self.slot_features), len(self.features)
        least = cases.problem.settings.min_cases - TOLERANCE
        line_sites, lines = cases.class_pairs()
        line_weights = np.bincount(lines, cases.weights)
        line_terms = xlogx(line_weights)
        site_terms = np.bincount(line_sites, line_terms)[tables.sites]

        lengths = self.row_lengths[cases.rows]
        slots = self.slots[ranges(self.row_starts[cases.rows], lengths)]
        weights = None if cases.weights is None else cases.weights.repeat(lengths)
        keys = (lines * n_slots).repeat(lengths) + slots
        cells, counts = sum_by_key(keys, weights, len(line_sites) * n_slots)
        lines, slots = unpack(cells, n_slots)
        features, cell_sites = self.slot_features[slots], line_sites[lines]
        owners = features * len(cases) + cell_sites
        is_unknown = slots == self.unknown_slots[features]

        def total(owners: Ints, amounts: Floats) -> Floats:
            return np.bincount(owners, amounts, len(tables.sites)).astype(np.float64, copy=False)

        def class_terms_without(cells: Ints, removed: Floats) -> Floats:
            """Return Σ f(c) once this much has been removed from the line of each cell."""
            line = lines[cells]
            change = xlogx(line_weights[line] - removed) - line_terms[line]
            return site_terms + total(owners[cells], change)

        unknown, stated = is_unknown.nonzero()[0], (~is_unknown).nonzero()[0]
        known = tables.totals - total(owners[unknown], counts[unknown])
        before = xlogx(known) - class_terms_without(unknown, counts[unknown])

        runs = run_starts(lines * n_features + features)
        usual = tables.totals - total(owners, counts)
        class_terms = class_terms_without(runs, np.add.reduceat(counts, runs))
        class_terms += total(owners[stated], xlogx(counts[stated]))

        keys = (cell_sites * n_slots + slots)[stated]
        branches, weights = sum_by_key(keys, counts[stated], len(cases) * n_slots)
        branch_sites, branch_slots = unpack(branches, n_slots)
        branch_owners = self.slot_features[branch_slots] * len(cases) + branch_sites
        branch_terms = xlogx(usual) + total(branch_owners, xlogx(weights))
        n_large = (usual >= least) + total(branch_owners, (weights >= least).astype(np.float64))
        offers.set_branches(
            tables, before - branch_terms + class_terms, branch_terms, known, n_large >= 2
        )
