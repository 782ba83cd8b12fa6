"""Score numeric features that have many values by sorting each site's cases."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from attrs import astuple, frozen

from cuelearn._arrays import Bools, Ints, gather, xlogx
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._problem import Problem
from cuelearn.learners.tree.c45.scoring._offers import Cuts, Offers, Tables
from cuelearn.learners.tree.c45.scoring._sweeps import UnitSweep, WeightedSweep

# These keep the working arrays in cache.
_CASES_AT_ONCE = 2**14
_CELLS_AT_ONCE = 2**15


@frozen(eq=False)
class SortingKernel:
    """Sorts all the sites at once, by packing site, rank and a payload into one integer."""

    problem: Problem
    features: Ints

    def offer(self, cases: Cases, offers: Offers) -> None:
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
                    tables = Tables.every(part, sites.start, self.features[lines])
                    offers.set_cuts(tables, self._best_cuts(sweep, codes, lines))

    def _best_cuts(self, sweep: UnitSweep | WeightedSweep, codes: Ints, lines: Ints) -> Cuts:
        cases = sweep.cases
        payload_bits = int(sweep.payload.max()).bit_length()
        rank_bits = int(self.problem.widths.max()).bit_length()
        bits = (len(cases) - 1).bit_length() + rank_bits + payload_bits
        site_offsets: Ints = (cases.sites << rank_bits) + 1  # as an unknown's rank is -1
        site_offsets = site_offsets.astype(np.int32 if bits < 32 else np.int64)
        frame = (site_offsets << payload_bits) + sweep.payload.astype(site_offsets.dtype)

        found = []
        step = _CELLS_AT_ONCE // len(frame) + 1
        for some in (lines[start : start + step] for start in range(0, len(lines), step)):
            keys = codes[some].astype(frame.dtype, copy=False)
            keys <<= payload_bits
            keys += frame
            keys.sort(axis=1)
            payloads = keys & (1 << payload_bits) - 1
            keys >>= payload_bits
            keys -= site_offsets
            cuts = sweep.best_cuts(keys, payloads, _is_gap_after(cases, self.features[some], keys))
            found.append(astuple(cuts, recurse=False))
        return Cuts(*map(np.concatenate, zip(*found, strict=True)))

    def _codes_of(self, rows: Ints) -> Ints:
        """Return their (features, rows) codes. Fetching whole rows spares most cache misses."""
        codes = np.empty((len(self.features), len(rows)), dtype=self._row_codes.dtype)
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
