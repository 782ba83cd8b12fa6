"""Score numeric features that have many values by sorting each site's cases."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, starts_of, sum_by_key, xlogx
from cuelearn.learners.tree._cases import Cases
from cuelearn.learners.tree._offers import Cuts, Offers, Tables, side_minimum
from cuelearn.learners.tree._problem import Problem

_CELLS_AT_ONCE = 2**14  # keeps the working arrays in cache

_Found: TypeAlias = tuple["Floats | Ints", ...]
"""The fields of :class:`Cuts`, each as (features, sites)."""


@frozen(eq=False)
class SortingKernel:
    """Sorts all the sites at once, by packing site, rank and a payload into one integer.

    With f(x) = x·log2(x), a cut saves Σ_classes g(class) − g(all cases) bits, where
    g = f(left) + f(right) − f(left + right). Moving one case across the cut changes only its own
    class's g, so one running sum of those changes serves any number of classes. Arrays are
    (features, cases), and position p stands for a cut after case p.
    """

    problem: Problem
    features: Ints

    def offer(self, cases: Cases, offers: Offers) -> None:
        is_fractional = self.problem.has_unknowns[self.features] | (cases.weights is not None)
        for sites, part in cases.parts(cases.lengths, _CELLS_AT_ONCE):
            step = 2 * _CELLS_AT_ONCE // len(part.rows) + 1
            for features, prepare in (
                (self.features[is_fractional], _weighted_sweep),
                (self.features[~is_fractional], self._unit_sweep),
            ):
                if len(features):
                    sweep = prepare(part)
                    found = [
                        sweep(features[at : at + step]) for at in range(0, len(features), step)
                    ]
                    cuts = Cuts(
                        *(np.concatenate(arrays).ravel() for arrays in zip(*found, strict=True))
                    )
                    offers.set_cuts(Tables.every(part, sites.start, features), cuts)

    def _unit_sweep(self, cases: Cases) -> Callable[[Ints], _Found]:
        """Sweep cases that all weigh 1, whose changes are the same list for every feature."""
        (f, unit), classes = self._fixed_point, cases.classes
        class_left, class_right = _unit_sides(_line_lengths(cases))
        changes = f[class_left] - f[class_left - 1] + f[class_right] - f[class_right + 1]
        left, right = _unit_sides(cases.lengths)
        side_terms = f[left] + f[right] - f[cases.lengths].repeat(cases.lengths)
        is_wide, is_narrow = _side_tests(cases, np.minimum(left, right), cases.lengths[np.newaxis])
        sort = _sorter(cases, classes, self.problem.n_classes)

        def sweep(features: Ints) -> _Found:
            ranks, sorted_classes = sort(features)
            saved = np.empty(ranks.shape, dtype=np.int64)
            saved.ravel()[_by_class(sorted_classes.astype(classes.dtype))] = changes
            np.add.accumulate(saved.ravel(), out=saved.ravel())  # exactly 0 after each site
            saved -= side_terms
            most, count, at = _best(cases, features, ranks, saved, unit, is_wide, is_narrow)
            known = cases.lengths + np.zeros_like(at)
            below = np.minimum(left.take(at, mode="wrap"), known)
            return most, count, below, known, ranks.take(at), ranks.take(at + 1, mode="clip")

        return sweep

    @cached_property
    def _fixed_point(self) -> tuple[Ints, float]:
        """Return f of every count in whole units, whose sums are exact, and the units in a bit."""
        terms = xlogx(np.arange(max(map(len, self.problem.root_rows)) + 2))
        unit = 2.0**60 / terms[-1]
        return (terms * unit).astype(np.int64), unit


def _weighted_sweep(cases: Cases) -> Callable[[Ints], _Found]:
    """Sweep cases of any weight. Those whose value is unknown sort first and weigh nothing."""
    classes, lines = cases.classes, _line_lengths(cases)
    case_weights = np.ones(len(classes)) if cases.weights is None else cases.weights
    sort = _sorter(cases, np.arange(len(classes)), len(classes))

    def sweep(features: Ints) -> _Found:
        ranks, order = sort(features)
        order = order.astype(np.intp, copy=False)
        weights = case_weights[order]
        np.putmask(weights, ranks < 0, 0.0)
        by_class = _by_class(classes[order])
        class_terms = _cut_terms(weights.ravel()[by_class], lines)[0]
        changes = np.empty_like(class_terms)
        changes[:, 0] = class_terms[:, 0]
        np.subtract(class_terms[:, 1:], class_terms[:, :-1], out=changes[:, 1:])
        class_terms.ravel()[by_class] = changes
        saved = _running_sums(class_terms, cases.lengths)
        side_terms, left, right, known = _cut_terms(weights, cases.lengths)
        saved -= side_terms
        is_wide, is_narrow = _side_tests(cases, np.minimum(left, right, out=right), known)
        most, count, at = _best(cases, features, ranks, saved, 1.0, is_wide, is_narrow)
        below = np.minimum(left.take(at), known)
        return most, count, below, known, ranks.take(at), ranks.take(at + 1, mode="clip")

    return sweep


def _best(
    cases: Cases, features: Ints, ranks: Ints, saved: Floats | Ints, unit: float,
    is_wide: Bools, is_narrow: Bools | None,
) -> tuple[Floats, Ints, Ints]:  # fmt: skip
    """Return each site's most bits saved, its count of candidates, and the best's flat place."""
    is_candidate = _is_gap_after(cases, features, ranks)
    is_candidate &= is_wide
    count = np.add.reduceat(is_candidate.view(np.uint8), cases.starts, axis=1, dtype=np.int32)
    saved *= is_candidate if is_narrow is None else is_candidate & ~is_narrow
    most = np.maximum.reduceat(saved, cases.starts, axis=1)
    # A site that saves nothing matches none of its cases, and gets a position that is never used.
    tolerance = TOLERANCE * unit * cases.totals
    floor = np.maximum(most - tolerance, tolerance).astype(saved.dtype)
    best = np.append((saved >= floor.repeat(cases.lengths, axis=1)).ravel().nonzero()[0], 0)
    starts = cases.starts + np.arange(0, saved.size, saved.shape[1])[:, np.newaxis]
    return most / unit, count, best[best[:-1].searchsorted(starts)]


def _side_tests(
    cases: Cases, smaller_side: Floats | Ints, known: Floats | Ints
) -> tuple[Bools, Bools | None]:
    """Return where a cut counts as a candidate, and where, if anywhere, it still cannot be made."""
    least, minimum = (
        cases.problem.settings.min_cases - TOLERANCE,
        side_minimum(cases, slice(None), known),
    )
    is_wide = smaller_side >= minimum.repeat(cases.lengths, axis=1)
    return is_wide, smaller_side < least if minimum.min() < least else None


def _is_gap_after(cases: Cases, features: Ints, ranks: Ints) -> Bools:
    """Return whether the next case's value is far enough from each case's to cut between them."""
    problem = cases.problem
    is_gap = np.zeros(ranks.shape, dtype=bool)
    for line, feature, line_ranks in zip(is_gap, features.tolist(), ranks, strict=True):
        if problem.has_close_levels[feature]:
            values, gaps = (
                problem.levels[feature].take(line_ranks, mode="clip"),
                problem.gaps[:, feature],
            )
            gap = gaps[0] if len(gaps) == 1 else gaps[cases.roots].repeat(cases.lengths)[1:]
            np.less(values[:-1], values[1:] - gap, out=line[:-1])
        else:
            np.less(line_ranks[:-1], line_ranks[1:], out=line[:-1])
    return is_gap


def _sorter(cases: Cases, payload: Ints, bound: int) -> Callable[[Ints], tuple[Ints, Ints]]:
    """Return a function from features to their sorted ranks and the payloads that go with them."""
    problem = cases.problem
    payload_bits = (bound - 1).bit_length()
    rank_bits = int(problem.widths.max()).bit_length()
    bits = (len(cases) - 1).bit_length() + rank_bits + payload_bits
    # Ranks are packed plus one, as an unknown is -1.
    site_offsets: Ints = (cases.sites << rank_bits) + 1
    site_offsets = site_offsets.astype(np.int32 if bits < 32 else np.int64)
    frame = (site_offsets << payload_bits) + payload.astype(site_offsets.dtype)

    def sort(features: Ints) -> tuple[Ints, Ints]:
        keys = np.empty((len(features), len(frame)), dtype=frame.dtype)
        for line, feature in zip(keys, features.tolist(), strict=True):
            line[:] = problem.codes[feature][cases.rows]
        keys <<= payload_bits
        keys += frame
        keys.sort(axis=1)
        sorted_payload = keys & (1 << payload_bits) - 1
        keys >>= payload_bits
        keys -= site_offsets
        return keys, sorted_payload

    return sort


def _by_class(classes: Ints) -> Ints:
    """Return the flat positions that put each feature's cases in order of class, site and rank."""
    order = classes.argsort(axis=1, kind="stable")
    order[1:] += np.arange(0, order.size, order.shape[1])[1:, np.newaxis]
    return order


def _line_lengths(cases: Cases) -> Ints:
    """Return the number of cases of each class at each site, in that order, leaving out zeros."""
    keys = cases.classes.astype(np.intp) * len(cases) + cases.sites
    return sum_by_key(keys, None, cases.problem.n_classes * len(cases))[1].astype(np.intp)


def _unit_sides(lengths: Ints) -> tuple[Ints, Ints]:
    """Return how many elements of its run are up to and including each one, and after it."""
    left = np.arange(1, lengths.sum() + 1) - starts_of(lengths).repeat(lengths)
    return left, lengths.repeat(lengths) - left


def _running_sums(amounts: Floats, lengths: Ints) -> Floats:
    """Return the cumulative sums along each line, starting afresh with each run."""
    sums = amounts.cumsum(axis=1)
    if len(lengths) > 1:
        before = sums[:, starts_of(lengths) - 1]
        before[:, 0] = 0
        sums -= before.repeat(lengths, axis=1)
    return sums


def _cut_terms(weights: Floats, lengths: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """Return g, left and right for a cut after each element of a run, and each run's total."""
    left = _running_sums(weights, lengths)
    totals = left[:, lengths.cumsum() - 1]
    right = totals.repeat(lengths, axis=1)
    right -= left
    terms = xlogx(left)
    terms += xlogx(right)
    terms -= xlogx(totals).repeat(lengths, axis=1)
    return terms, left, right, totals
