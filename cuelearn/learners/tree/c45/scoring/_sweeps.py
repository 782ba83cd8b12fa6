"""Find the best cut of sorted cases.

With f(x) = x·log2(x), a cut saves Σ_classes g(class) − g(all cases) bits, where
g = f(left) + f(right) − f(left + right). Moving a case across the cut changes only its own class's
g, so one running sum of those changes serves any number of classes.

Arguments are (features, cases), sorted by site and rank. Position p is the cut after case p.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
from cuelearn.learners.tree.c45.scoring._offers import Cuts, side_minimum_at


class UnitSweep:
    """For known cases that all weigh 1, whose changes are the same list for every feature.

    ``f`` is a table in fixed point, in which one bit is ``unit``.
    """

    def __init__(self, cases: Cases, f: Ints, unit: float) -> None:
        self.cases, self.payload, self._unit = cases, cases.classes, unit
        keys = self.payload.astype(np.intp) * len(cases) + cases.sites
        class_sizes = sum_by_key(keys, None, cases.problem.n_classes * len(cases))[1]
        left, right = _unit_sides(class_sizes.astype(np.intp))
        self._changes = f[left] - f[left - 1] + f[right] - f[right + 1]  # by class, site and rank
        self._class_ends = np.bincount(self.payload).cumsum().tolist()
        self._repeated = self._changes
        left, right = _unit_sides(cases.lengths)
        self._side_terms = f[left] + f[right] - f[cases.lengths].repeat(cases.lengths)
        smaller_side = np.minimum(left, right)
        minimum = side_minimum_at(cases, slice(None), cases.lengths)
        self._is_wide = smaller_side >= minimum.repeat(cases.lengths)
        self._is_allowed = smaller_side >= cases.problem.settings.min_cases - TOLERANCE

    def best_cuts(self, ranks: Ints, classes: Ints, is_gap: Bools) -> Cuts:
        saved = np.empty(ranks.shape, dtype=np.int64)
        by_class = stable_order(
            classes.astype(self.payload.dtype).ravel(), self.cases.problem.n_classes
        )
        saved.ravel()[by_class] = self._changes_for(len(ranks))
        np.add.accumulate(saved.ravel(), out=saved.ravel())  # exactly 0 after each site
        saved -= self._side_terms
        is_candidate = is_gap & self._is_wide
        saved *= is_candidate & self._is_allowed

        lengths, totals = _for_each_feature(self.cases, len(ranks))
        starts = starts_of(lengths)
        most, best = _first_maxima(saved.ravel(), starts, lengths, TOLERANCE * self._unit * totals)
        count = _count_true(is_candidate.ravel(), starts)
        return Cuts(most / self._unit, count, best - starts + 1, lengths, *_ranks_at(ranks, best))

    def _changes_for(self, n_features: int) -> Ints:
        """Return the changes by class, feature, site and rank."""
        if len(self._repeated) != n_features * len(self._changes):
            ends = np.array(self._class_ends)
            sizes = np.diff(ends, prepend=0)
            places = ranges((ends - sizes).repeat(n_features), sizes.repeat(n_features))
            self._repeated = gather(self._changes, places)
        return self._repeated


class WeightedSweep:
    """For cases of any weight. Those whose value is unknown sort first and weigh nothing.

    The saving is convex along a run of one class, so a cut with a candidate on either side in the
    same run cannot be the best (Fayyad and Irani 1992). Only the other positions are scored.
    """

    def __init__(self, cases: Cases) -> None:
        self._starts = cases.starts.repeat(cases.lengths)
        self.cases, self.payload = cases, np.arange(len(cases.rows)) - self._starts
        self._classes = cases.classes
        weights = np.ones(len(cases.rows)) if cases.weights is None else cases.weights
        self._has_two_classes = cases.problem.n_classes == 2
        # A complex running sum costs no more than a real one, and also adds up the second class.
        parts = weights * (1 + 1j * self._classes) if self._has_two_classes else weights
        self._weights = np.append(parts, 0)

    def best_cuts(self, ranks: Ints, places: Ints, is_gap: Bools) -> Cuts:
        order = (places + self._starts).ravel()
        classes = gather(self._classes, order)
        order[ranks.ravel() < 0] = len(self._starts)
        running = np.add.accumulate(gather(self._weights, order))
        sums = np.ascontiguousarray(running.real)
        lengths, totals = _for_each_feature(self.cases, len(ranks))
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

        minimum = side_minimum_at(self.cases, slice(None), known.reshape(len(ranks), -1)).ravel()
        is_open = is_gap.ravel() & has_on_each_side(minimum)
        count = _count_true(is_open, ends - lengths)
        if minimum.min() < (least := self.cases.problem.settings.min_cases - TOLERANCE):
            is_open &= has_on_each_side(least)

        is_scored = is_open.copy()
        is_scored[1:-1] &= ~(is_open[:-2] & is_open[2:])
        is_scored[:-1] |= classes[:-1] != classes[1:]
        is_scored[ends - 1] = True
        scored = is_scored.nonzero()[0]
        starts = scored.searchsorted(ends - lengths)
        lengths = run_lengths(starts, len(scored))

        if self._has_two_classes:
            saved = _two_class_savings(gather(running, scored), lengths, count)
        else:
            saved = _class_terms(
                sums[scored], classes[scored], lengths, self.cases.problem.n_classes
            )
            saved -= _cut_terms(sums[scored], lengths)
        saved *= is_open[scored]
        most, best = _first_maxima(saved, starts, lengths, TOLERANCE * totals)
        best = scored[best]
        return Cuts(most, count, sums[best] - before, known, *_ranks_at(ranks, best))


def _two_class_savings(sums: NDArray[Any], lengths: Ints, n_candidates: Ints) -> Floats:
    """Return what each cut saves, or 0 where that is surely no more than log2(candidates).

    ``sums`` is the running sum of the weights, plus i times that of the second class. A cut saves
    at most χ² nats, which takes no logarithm: with L and R on the sides, W in all, c₀ and c₁ in the
    classes and l₁ of the second on the left, χ² = (l₁ − L·c₁/W)² · W³ / (L·R·c₀·c₁).
    """
    sums = _restarted(sums, lengths)
    ends = sums[lengths.cumsum() - 1]
    left, total = sums.real, ends.real
    share = ends.imag / np.maximum(total, TOLERANCE)
    bar = np.log(np.maximum(n_candidates, 1)) * share * (1 - share) / np.maximum(total, TOLERANCE)
    excess = sums.imag - share.repeat(lengths) * left
    limit = (total.repeat(lengths) - left) * left
    limit *= bar.repeat(lengths)
    hopeful = (excess * excess > limit).nonzero()[0]

    n_hopeful = run_lengths(hopeful.searchsorted(starts_of(lengths)), len(hopeful))
    sides = sums[hopeful]
    saved = np.zeros(len(sums))
    saved[hopeful] = (
        _bits(ends).repeat(n_hopeful) - _bits(sides) - _bits(ends.repeat(n_hopeful) - sides)
    )
    return saved


def _bits(sums: NDArray[Any]) -> Floats:
    """Return f(c₀ + c₁) − f(c₀) − f(c₁) for each (c₀ + c₁) + i·c₁."""
    return xlogx(sums.real) - xlogx(sums.real - sums.imag) - xlogx(sums.imag)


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


def _restarted(sums: NDArray[Any], lengths: Ints) -> NDArray[Any]:
    """Return running sums as they would be if they started afresh with each run."""
    before = sums[starts_of(lengths) - 1]
    before[0] = 0
    restarted: NDArray[Any] = sums - before.repeat(lengths)
    return restarted


def _steps(sums: Floats) -> Floats:
    steps = sums.copy()
    steps[1:] -= sums[:-1]
    return steps


def _unit_sides(lengths: Ints) -> tuple[Ints, Ints]:
    """Return how many elements of its run are up to and including each one, and after it."""
    left = np.arange(1, lengths.sum() + 1) - starts_of(lengths).repeat(lengths)
    return left, lengths.repeat(lengths) - left


def _for_each_feature(cases: Cases, n_features: int) -> tuple[Ints, Floats | Ints]:
    """Return the length and the weight of each table, when the features lie end to end."""
    lengths = cases.lengths[np.newaxis].repeat(n_features, axis=0)
    totals = cases.totals[np.newaxis].repeat(n_features, axis=0)
    return lengths.ravel(), totals.ravel()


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
