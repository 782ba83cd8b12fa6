"""Score numeric features that have many values by sorting each site's cases.

With f(x) = x·log2(x), a cut saves Σ_classes g(class) − g(all cases) bits, where
g = f(left) + f(right) − f(left + right). Moving a case across the cut changes only its own class's
g, so one running sum of those changes, a *sweep*, serves any number of classes.

A sweep's arguments are (features, cases), sorted by site and rank, but ``is_indicator`` is
(features, sites). Position p is the cut after case p.
"""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    gather,
    owners_of,
    ranges,
    run_lengths,
    run_starts,
    stable_order,
    starts_of,
    sum_by_key,
    xlogx,
)
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._offers import Cuts, FeatureOffers, Tables, side_minimum
from cuelearn.learners.tree.c45._problem import Problem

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
            # Fetching whole rows spares most cache misses.
            codes = gather(self._row_codes, part.rows).T.copy()
            for lines in (is_fractional.nonzero()[0], (~is_fractional).nonzero()[0]):
                if not len(lines):
                    continue
                is_unit, features = not is_fractional[lines[0]], self.features[lines]
                sweep = _UnitSweep(part, *self._fixed_point) if is_unit else _WeightedSweep(part)
                own = codes if len(lines) == len(codes) else codes[lines]
                cuts = self._best_cuts(sweep, own, features)
                offers.set_cuts(Tables.every(part, sites.start, features), cuts)

    def _best_cuts(self, sweep: _UnitSweep | _WeightedSweep, codes: Ints, features: Ints) -> Cuts:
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
            is_gap = _is_gap_after(cases, features[some], ranks)
            is_indicator = self.problem.is_indicator[cases.roots, features[some, np.newaxis]]
            found.append(sweep.best_cuts(ranks, payloads, is_gap, is_indicator))
        return Cuts(*map(np.concatenate, zip(*found, strict=True)))

    @cached_property
    def _row_codes(self) -> Ints:
        return np.ascontiguousarray(self.problem.codes[self.features].T)

    @cached_property
    def _fixed_point(self) -> tuple[Ints, float]:
        """Return x·log2(x) of every count in whole units, whose sums are exact, and one bit."""
        terms = xlogx(np.arange(self.problem.root_lengths.max() + 2))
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


class _UnitSweep:
    """For known cases that all weigh 1, whose changes are the same list for every feature.

    ``f`` is a table in fixed point, in which one bit is ``unit``.
    """

    def __init__(self, cases: Cases, f: Ints, unit: float) -> None:
        self.cases, self.payload, self._unit = cases, cases.classes, unit
        keys = self.payload.astype(np.intp) * len(cases) + cases.sites
        class_sizes = sum_by_key(keys, None, cases.problem.n_classes * len(cases))[1]
        left, right = _unit_sides(class_sizes.astype(np.intp))
        self._changes = f[left] - f[left - 1] + f[right] - f[right + 1]  # by class, site and rank
        self._class_sizes = np.bincount(self.payload)
        self._repeated = self._changes
        left, right = _unit_sides(cases.lengths)
        self._side_terms = f[left] + f[right] - f[cases.lengths].repeat(cases.lengths)
        smaller_side = np.minimum(left, right)
        minimum = side_minimum(cases.problem, cases.roots, cases.lengths, False)
        self._is_wide = smaller_side >= minimum.repeat(cases.lengths)
        self._is_allowed = smaller_side >= cases.problem.settings.min_cases - TOLERANCE

    def best_cuts(self, ranks: Ints, classes: Ints, is_gap: Bools, is_indicator: Bools) -> Cuts:
        saved = np.empty(ranks.shape, dtype=np.int64)
        by_class = stable_order(classes.astype(self.payload.dtype).ravel(), len(self._class_sizes))
        saved.ravel()[by_class] = self._changes_for(len(ranks))
        np.add.accumulate(saved.ravel(), out=saved.ravel())  # exactly 0 after each site
        saved -= self._side_terms
        is_candidate = is_gap & self._is_wide
        if is_indicator.any():
            marked = is_indicator.repeat(self.cases.lengths, axis=1)
            is_candidate = np.where(marked, is_gap & self._is_allowed, is_candidate)
        saved *= is_candidate & self._is_allowed

        lengths = np.tile(self.cases.lengths, len(ranks))
        starts = starts_of(lengths)
        most, best = _first_maxima(saved.ravel(), starts, lengths, TOLERANCE * self._unit * lengths)
        count = _count_true(is_candidate.ravel(), starts)
        return Cuts(most / self._unit, count, best - starts + 1, lengths, *_ranks_at(ranks, best))

    def _changes_for(self, n_features: int) -> Ints:
        """Return the changes by class, feature, site and rank."""
        if len(self._repeated) != n_features * len(self._changes):
            sizes = self._class_sizes
            places = ranges(starts_of(sizes).repeat(n_features), sizes.repeat(n_features))
            self._repeated = gather(self._changes, places)
        return self._repeated


class _WeightedSweep:
    """For cases of any weight. Those whose value is unknown sort first and weigh nothing.

    The saving is convex along a run of one class, so a cut with a candidate on either side in the
    same run cannot be the best (Fayyad and Irani 1992). Only the other positions are scored.
    """

    def __init__(self, cases: Cases) -> None:
        self._starts = cases.starts.repeat(cases.lengths)
        self.cases, self.payload = cases, np.arange(len(cases.rows)) - self._starts
        self._classes = cases.classes
        weights = np.ones(len(cases.rows)) if cases.weights is None else cases.weights
        self._weights = np.append(weights, 0)

    def best_cuts(self, ranks: Ints, places: Ints, is_gap: Bools, is_indicator: Bools) -> Cuts:
        problem, roots = self.cases.problem, self.cases.roots
        order = (places + self._starts).ravel()
        classes = gather(self._classes, order)
        order[ranks.ravel() < 0] = len(self._starts)
        sums = np.add.accumulate(gather(self._weights, order))
        lengths = np.tile(self.cases.lengths, len(ranks))
        ends = lengths.cumsum()
        before, after = np.append(0, sums[ends[:-1] - 1]), sums[ends - 1]
        known = after - before

        def has_on_each_side(weight: Floats | float) -> Bools:
            # Compared as sums, which are sorted; and a side is never empty.
            first = sums.searchsorted(np.maximum(before + weight, np.nextafter(before, np.inf)))
            end = sums.searchsorted(np.minimum(np.nextafter(after - weight, np.inf), after))
            bounds = np.stack([first, end], axis=1)[first < end].ravel()
            spans = run_lengths(np.append(0, bounds), len(sums))
            return (np.arange(len(spans)) & 1).astype(bool).repeat(spans)

        minimum = side_minimum(problem, roots, known.reshape(len(ranks), -1), is_indicator).ravel()
        is_open = is_gap.ravel() & has_on_each_side(minimum)
        count = _count_true(is_open, ends - lengths)
        if minimum.min() < (least := problem.settings.min_cases - TOLERANCE):
            is_open &= has_on_each_side(least)

        is_scored = is_open.copy()
        is_scored[1:-1] &= ~(is_open[:-2] & is_open[2:])
        is_scored[:-1] |= classes[:-1] != classes[1:]
        is_scored[ends - 1] = True
        scored = is_scored.nonzero()[0]
        starts = scored.searchsorted(ends - lengths)
        lengths = run_lengths(starts, len(scored))

        saved = _class_terms(sums[scored], classes[scored], lengths, problem.n_classes)
        saved -= _cut_terms(sums[scored], lengths)
        saved *= is_open[scored]
        tolerance = np.tile(TOLERANCE * self.cases.totals, len(ranks))
        most, best = _first_maxima(saved, starts, lengths, tolerance)
        best = scored[best]
        return Cuts(most, count, sums[best] - before, known, *_ranks_at(ranks, best))


def _class_terms(sums: Floats, classes: Ints, lengths: Ints, n_classes: int) -> Floats:
    """Return Σ_classes g after each piece of one class, given the running sum of their weights."""
    by_class = stable_order(classes, n_classes)
    keys = (owners_of(lengths) + classes.astype(np.intp) * len(lengths))[by_class]
    terms = _cut_terms(_steps(sums)[by_class].cumsum(), run_lengths(run_starts(keys), len(keys)))
    terms[by_class] = _steps(terms)
    return _restarted(terms.cumsum(), lengths)


def _cut_terms(sums: Floats, lengths: Ints) -> Floats:
    """Return g for a cut after each element of each run, given the running sum of the weights."""
    left = _restarted(sums, lengths)
    totals = left[lengths.cumsum() - 1]
    terms = xlogx(left)
    terms += xlogx(totals.repeat(lengths) - left)
    terms -= xlogx(totals).repeat(lengths)
    return terms


def _restarted(sums: Floats, lengths: Ints) -> Floats:
    """Return running sums as they would be if they started afresh with each run."""
    before = sums[starts_of(lengths) - 1]
    before[0] = 0
    return sums - before.repeat(lengths)


def _steps(sums: Floats) -> Floats:
    steps = sums.copy()
    steps[1:] -= sums[:-1]
    return steps


def _unit_sides(lengths: Ints) -> tuple[Ints, Ints]:
    """Return how many elements of its run are up to and including each one, and after it."""
    left = np.arange(1, lengths.sum() + 1) - starts_of(lengths).repeat(lengths)
    return left, lengths.repeat(lengths) - left


def _count_true(flags: Bools, starts: Ints) -> Ints:
    return np.add.reduceat(flags.view(np.uint8), starts, dtype=np.int32)


def _first_maxima(
    saved: Floats | Ints, starts: Ints, lengths: Ints, tolerance: Floats
) -> tuple[Floats, Ints]:
    """Return each run's maximum, and its first position within the tolerance of that."""
    most = np.maximum.reduceat(saved, starts)
    floor = np.maximum(most - tolerance, tolerance).astype(saved.dtype)
    is_best = saved >= floor.repeat(lengths)
    is_best[starts + lengths - 1] = True  # for the runs that save nothing
    best = is_best.nonzero()[0]
    return most, best[best.searchsorted(starts)]


def _ranks_at(ranks: Ints, cuts: Ints) -> tuple[Ints, Ints]:
    """Return the ranks on the two sides of each cut."""
    return ranks.take(cuts), ranks.take(cuts + 1, mode="clip")
