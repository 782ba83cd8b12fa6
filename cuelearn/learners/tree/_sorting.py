"""Score numeric features that have many values by sorting each site's cases."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, starts_of, sum_by_key, xlogx
from cuelearn.learners.tree._cases import Cases
from cuelearn.learners.tree._offers import Cuts, Offers, side_minimum
from cuelearn.learners.tree._problem import Problem

_CELLS_AT_ONCE = 2**15  # keeps the working arrays in cache


@frozen(eq=False)
class _Sweep:
    """What a cut after each case would give. Shapes broadcast to (features, cases)."""

    ranks: Ints
    saved: Floats  # T(c) − T(left) − T(right)
    left: Floats | Ints
    is_wide_enough: Bools  # each side has the side minimum
    is_too_narrow: Bools  # a side has less than min_cases
    known: Floats | Ints  # (features, sites)


_Sweeper: TypeAlias = Callable[[Ints], _Sweep]


@frozen(eq=False)
class SortingKernel:
    """Sorts all the sites at once, by packing site, rank and a payload into one integer.

    With f(x) = x·log2(x), a cut saves Σ_classes g(class) − g(all cases), where
    g = f(left) + f(right) − f(left + right). Moving one case across the cut changes only its own
    class's g, so one running sum of those changes serves any number of classes.
    """

    features: Ints

    def offer(self, cases: Cases, offers: Offers) -> None:
        is_fractional = cases.problem.has_unknowns[self.features] | (cases.weights is not None)
        for sites, part in cases.parts(cases.lengths, _CELLS_AT_ONCE):
            step = _CELLS_AT_ONCE // len(part.rows) + 1
            for features, sweeper in (
                (self.features[is_fractional], _weighted_sweeper),
                (self.features[~is_fractional], _unit_sweeper),
            ):
                if len(features):
                    sweep = sweeper(part)
                    blocks = [features[at : at + step] for at in range(0, len(features), step)]
                    found = [_best_cuts(part, block, sweep(block)) for block in blocks]
                    cuts = Cuts(*(np.concatenate(arrays).T for arrays in zip(*found, strict=True)))
                    offers.set_cuts((sites, features), part, cuts)


def _unit_sweeper(cases: Cases) -> _Sweeper:
    """Sweep cases that all weigh 1: the changes depend on the counts alone, not on the feature."""
    problem, f = cases.problem, cases.problem.xlogx
    classes, sites = cases.classes, cases.sites
    lines = sum_by_key(classes * len(cases) + sites, None, problem.n_classes * len(cases))[1]
    class_left, class_right = _unit_sides(lines.astype(np.intp))
    changes = f(class_left) - f(class_left - 1) + f(class_right) - f(class_right + 1)
    left, right = _unit_sides(cases.lengths)
    side_terms = f(left) + f(right) - f(left + right)
    smaller_side = np.minimum(left, right)
    is_wide_enough = smaller_side >= side_minimum(cases, cases.lengths[:, None])[sites, 0]
    is_too_narrow = smaller_side < problem.settings.min_cases - TOLERANCE
    sort = _sorter(cases, classes, problem.n_classes)

    def sweep(features: Ints) -> _Sweep:
        ranks, sorted_classes = sort(features)
        saved: Floats = np.empty(ranks.shape)
        saved.ravel()[_by_class(sorted_classes, problem)] = changes
        saved = _running_sums(saved, cases.lengths)
        saved -= side_terms
        known = np.broadcast_to(cases.lengths, (len(features), len(cases)))
        return _Sweep(ranks, saved, left, is_wide_enough, is_too_narrow, known)

    return sweep


def _weighted_sweeper(cases: Cases) -> _Sweeper:
    """Sweep cases of any weight. Those whose value is unknown sort first and weigh nothing."""
    problem, classes = cases.problem, cases.classes
    case_weights = np.ones(len(classes)) if cases.weights is None else cases.weights
    keys = classes * len(cases) + cases.sites
    lines = sum_by_key(keys, None, problem.n_classes * len(cases))[1].astype(np.intp)
    sort = _sorter(cases, np.arange(len(classes)), len(classes))

    def sweep(features: Ints) -> _Sweep:
        ranks, order = sort(features)
        weights = case_weights.take(order)
        weights *= ranks >= 0
        by_class = _by_class(classes.take(order), problem)
        class_terms = _cut_terms(weights.take(by_class), lines)[0]
        changes = class_terms.copy()
        changes[:, 1:] -= class_terms[:, :-1]  # g is 0 at the end of each line
        saved: Floats = np.empty(ranks.shape)
        saved.ravel()[by_class] = changes
        saved = _running_sums(saved, cases.lengths)
        side_terms, left, right, known = _cut_terms(weights, cases.lengths)
        saved -= side_terms
        smaller_side = np.minimum(left, right, out=right)
        is_wide_enough = smaller_side >= side_minimum(cases, known.T).T.repeat(cases.lengths, 1)
        is_too_narrow = smaller_side < problem.settings.min_cases - TOLERANCE
        return _Sweep(ranks, saved, left, is_wide_enough, is_too_narrow, known)

    return sweep


def _best_cuts(cases: Cases, features: Ints, sweep: _Sweep) -> tuple[Floats | Ints, ...]:
    """Return the fields of :class:`Cuts`, each as (features, sites)."""
    is_candidate = _is_gap_after(cases, features, sweep.ranks)
    is_candidate &= sweep.is_wide_enough
    n_candidates = np.add.reduceat(is_candidate, cases.starts, axis=1, dtype=np.intp)
    saved = sweep.saved
    np.putmask(saved, ~is_candidate | sweep.is_too_narrow, -np.inf)
    most = np.maximum.reduceat(saved, cases.starts, axis=1)
    # A site without a cut matches none of its cases, and reads another's position unharmed.
    floor = np.maximum(most - TOLERANCE * cases.totals, 0).repeat(cases.lengths, axis=1)
    best = np.append(np.flatnonzero(saved >= floor), 0)
    site_starts = cases.starts + np.arange(0, saved.size, saved.shape[1])[:, np.newaxis]
    at = best.take(best[:-1].searchsorted(site_starts))
    below = np.minimum(sweep.left.take(at, mode="wrap"), sweep.known)
    ranks = sweep.ranks
    return most, n_candidates, below, sweep.known, ranks.take(at), ranks.take(at + 1)


def _is_gap_after(cases: Cases, features: Ints, ranks: Ints) -> Bools:
    """Return whether the next case's value is far enough from each case's to cut between them."""
    problem = cases.problem
    is_gap = np.zeros(ranks.shape, dtype=bool)
    np.not_equal(ranks[:, 1:], ranks[:, :-1], out=is_gap[:, :-1])
    for line in problem.has_close_levels[features].nonzero()[0].tolist():
        values, gaps = (
            problem.levels[features[line]].take(ranks[line]),
            problem.gaps[:, features[line]],
        )
        gap = gaps[0] if len(gaps) == 1 else gaps[cases.roots].repeat(cases.lengths)[1:]
        np.less(values[:-1], values[1:] - gap, out=is_gap[line, :-1])
    return is_gap


def _sorter(cases: Cases, payload: Ints, bound: int) -> Callable[[Ints], tuple[Ints, Ints]]:
    """Return a function from features to their (features, cases) sorted ranks and payloads."""
    problem = cases.problem
    payload_bits = (bound - 1).bit_length()
    rank_bits = int(problem.widths.max()).bit_length()
    bits = (len(cases) - 1).bit_length() + rank_bits + payload_bits
    # Ranks are packed plus one, as an unknown is -1.
    frame = ((cases.sites << rank_bits) + 1 << payload_bits) + payload
    frame = frame.astype(np.int32 if bits < 32 else np.int64)

    def sort(features: Ints) -> tuple[Ints, Ints]:
        keys = np.empty((len(features), len(frame)), dtype=frame.dtype)
        for line, feature in zip(keys, features.tolist(), strict=True):
            line[:] = problem.codes[feature].take(cases.rows)
        keys <<= payload_bits
        keys += frame
        keys.sort(axis=1)
        sorted_payload = keys & (1 << payload_bits) - 1
        keys >>= payload_bits
        keys &= (1 << rank_bits) - 1
        keys -= 1
        return keys, sorted_payload

    return sort


def _by_class(classes: Ints, problem: Problem) -> Ints:
    """Return the flat positions that put each feature's cases in order of class, site and rank."""
    order = classes.astype(np.min_scalar_type(problem.n_classes)).argsort(axis=1, kind="stable")
    if len(order) > 1:
        order += np.arange(0, order.size, order.shape[1])[:, np.newaxis]
    return order


def _unit_sides(lengths: Ints) -> tuple[Ints, Ints]:
    """Return how many elements of its run are up to and including each one, and after it."""
    left = np.arange(1, lengths.sum() + 1) - starts_of(lengths).repeat(lengths)
    return left, lengths.repeat(lengths) - left


def _running_sums(amounts: Floats, lengths: Ints) -> Floats:
    """Return the cumulative sums along each line, starting afresh with each run."""
    sums = amounts.cumsum(axis=1)
    if len(lengths) > 1:
        sums[:, lengths[0] :] -= sums[:, lengths[:-1].cumsum() - 1].repeat(lengths[1:], axis=1)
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
