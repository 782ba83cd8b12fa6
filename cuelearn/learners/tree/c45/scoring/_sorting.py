"""Score numeric features that have many values by sorting each site's cases."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Ints, gather, run_starts, starts_of, xlogx
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._problem import Problem
from cuelearn.learners.tree.c45.scoring._offers import Cuts, FeatureOffers, Tables
from cuelearn.learners.tree.c45.scoring._sweeps import UnitSweep, WeightedSweep

# These keep the working arrays in cache.
_CASES_AT_ONCE = 2**14
_CELLS_AT_ONCE = 2**15
_CASES_PER_SORT = 256


@frozen(eq=False)
class SortingKernel:
    """Sorts all the sites at once, by packing site, rank and a payload into one integer."""

    problem: Problem
    features: Ints

    def offer(self, cases: Cases, offers: FeatureOffers) -> None:
        is_fractional = self.problem.has_unknowns[self.features] | (cases.weights is not None)
        for sites, part in cases.parts(cases.lengths, _CASES_AT_ONCE):
            codes = self._codes_of(part.rows)
            for lines in (is_fractional.nonzero()[0], (~is_fractional).nonzero()[0]):
                if len(lines):
                    sweep = (
                        WeightedSweep(part)
                        if is_fractional[lines[0]]
                        else UnitSweep(part, *self._fixed_point)
                    )
                    own = codes if len(lines) == len(codes) else codes[lines]
                    features = self.features[lines]
                    tables = Tables.every(part, sites.start, features)
                    offers.set_cuts(tables, self._best_cuts(sweep, own, features))

    def _best_cuts(self, sweep: UnitSweep | WeightedSweep, codes: Ints, features: Ints) -> Cuts:
        """Sort by key = the site's base + (rank << shift) + payload. Overwrites the codes.

        Each site has a shift that just suits its payloads, so most keys fit in 32 bits.
        """
        cases = sweep.cases
        site_shifts = np.frexp(np.maximum.reduceat(sweep.payload, cases.starts))[1].astype(np.int64)
        rooms = int(self.problem.widths.max()) + 1 << site_shifts
        is_narrow = rooms.sum() <= 2**32 and rooms.max() <= 2**31
        kind: type[np.integer[Any]] = np.int32 if is_narrow else np.int64
        site_bases = starts_of(rooms) + (1 << site_shifts) - 2**31  # an unknown's rank is -1
        shifts, bases = (a.astype(kind).repeat(cases.lengths) for a in (site_shifts, site_bases))
        masks: Ints = (1 << shifts) - 1
        keys = codes.astype(kind, copy=False)
        keys <<= shifts
        keys += bases + sweep.payload.astype(kind)
        starts = cases.starts[run_starts(cases.starts // _CASES_PER_SORT)].tolist()
        for start, end in pairwise([*starts, None]):  # short sorts are faster than one long one
            keys[:, start:end].sort(axis=1)

        found = []
        step = _CELLS_AT_ONCE // len(bases) + 1
        for some in (slice(start, start + step) for start in range(0, len(keys), step)):
            ranks = keys[some]
            ranks -= bases
            payloads: Ints = ranks & masks
            ranks >>= shifts
            found.append(
                sweep.best_cuts(ranks, payloads, _is_gap_after(cases, features[some], ranks))
            )
        return Cuts(*map(np.concatenate, zip(*found, strict=True)))

    def _codes_of(self, rows: Ints) -> Ints:
        """Return their (features, rows) codes. Fetching whole rows spares most cache misses."""
        codes = self.problem.work_array((len(self.features), len(rows)), np.int32)
        step = _CELLS_AT_ONCE // len(codes) + 16
        for start in range(0, len(rows), step):
            codes[:, start : start + step] = gather(self._row_codes, rows[start : start + step]).T
        return codes

    @cached_property
    def _row_codes(self) -> Ints:
        return np.ascontiguousarray(self.problem.codes[self.features].T)

    @cached_property
    def _fixed_point(self) -> tuple[Ints, float]:
        """Return x·log2(x) of every count in whole units, whose sums are exact, and one bit."""
        terms = xlogx(np.arange(max(map(len, self.problem.root_rows)) + 2))
        unit = 2.0**60 / terms[-1]
        return (terms * unit).astype(np.int64), unit


def _is_gap_after(cases: Cases, features: Ints, ranks: Ints) -> Bools:
    """Return whether the next case's value is far enough from each case's to cut between them."""
    steps = np.zeros_like(ranks)
    np.subtract(ranks.ravel()[1:], ranks.ravel()[:-1], out=steps.ravel()[:-1])
    is_gap = steps > 0
    for line, feature in enumerate(features.tolist()):
        if (table := cases.problem.least_steps.get(feature)) is not None:
            places = ranks[line]
            if len(table) > 1:
                places = places + (cases.roots * table.shape[1]).repeat(cases.lengths)
            # An unknown's rank of -1 may read any step: no cut after an unknown is a candidate.
            np.greater_equal(steps[line], table.take(places, mode="clip"), out=is_gap[line])
    return is_gap
