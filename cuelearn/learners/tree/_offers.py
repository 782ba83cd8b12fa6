"""The test that each feature offers at each site, and the choice between them."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from attrs import Factory, define, frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, first_maximum
from cuelearn.learners.tree._cases import Cases
from cuelearn.learners.tree._problem import EPSILON, Problem

NO_OFFER = -1.0
"""The gain of a feature that offers no test."""


@define(eq=False)
class Groups:
    """Which group each value joins, for the values that are not left to the last branch."""

    offers: Ints  # site · features + feature, ascending
    codes: Ints
    groups: Ints


@define(eq=False)
class Offers:
    """(sites, features) arrays, in bits per case. A cut lies between ranks ``low`` and ``high``."""

    gain: Floats
    split_info: Floats
    low: Ints
    high: Ints
    groups: list[Groups] = Factory(list)

    @classmethod
    def none(cls, n_sites: int, n_features: int) -> Offers:
        shape = (n_sites, n_features)
        low, high = np.zeros((2, *shape), dtype=np.intp)
        return cls(np.full(shape, NO_OFFER), np.zeros(shape), low, high)

    def set_branches(
        self, where: tuple[slice, Ints], cases: Cases, *, saved: Floats, branch_terms: Floats,
        known: Floats | Ints, is_valid: Bools,
    ) -> None:  # fmt: skip
        """Record tests that save T(c) − Σ T(cᵦ) bits, with Σ xlogx(kᵦ) and Σ kᵦ as given."""
        totals, terms = cases.totals[:, np.newaxis], cases.problem.xlogx
        self.gain[where] = np.where(is_valid, saved / totals, NO_OFFER)
        self.split_info[where] = (terms(totals) - terms(totals - known) - branch_terms) / totals

    def set_cuts(self, where: tuple[slice, Ints], cases: Cases, cuts: Cuts) -> None:
        """Record numeric tests, charging each log2(candidates) bits for the choice of its cut."""
        f = cases.problem.xlogx
        saved = cuts.saved - np.log2(np.maximum(cuts.n_candidates, 1), dtype=np.float64)
        self.set_branches(
            where,
            cases,
            saved=saved,
            branch_terms=f(cuts.below) + f(cuts.known - cuts.below),
            known=cuts.known,
            is_valid=saved > TOLERANCE * cases.totals[:, np.newaxis],
        )
        self.low[where], self.high[where] = cuts.low, cuts.high


@define(eq=False)
class Cuts:
    """The best cut of some numeric features, as (sites, features) arrays."""

    saved: Floats  # 0 if there is no cut
    n_candidates: Ints
    below: Floats | Ints
    known: Floats | Ints
    low: Ints
    high: Ints


class Kernel(Protocol):
    def offer(self, cases: Cases, offers: Offers) -> None:
        """Fill in the offers of this kernel's features at every site."""


def side_minimum(cases: Cases, known: Floats | Ints) -> Floats:
    """Return the weight that each side of a candidate cut needs, for (sites, features) knowns."""
    problem, least = cases.problem, cases.problem.settings.min_cases
    tenth = known * (0.1 / problem.root_classes[cases.roots])[:, np.newaxis]
    return np.where(tenth <= least + TOLERANCE, least, np.minimum(tenth, 25)) - TOLERANCE


@frozen(eq=False)
class Chooser:
    """How each tree picks a test. Tree ``root · sets + set`` has that root and that feature set."""

    allowed: Bools  # (trees, features)
    averaged: Bools  # (trees, features): whether a gain enters the mean that a winner must reach
    uses_ratio: bool

    @classmethod
    def for_sets(cls, problem: Problem, feature_sets: Bools) -> Chooser:
        is_nominal = ~problem.is_numeric
        many_valued = is_nominal & (10 * problem.n_values >= 3 * problem.root_weights[:, None])
        many_valued &= not problem.settings.grouping
        is_usable = problem.is_numeric | (problem.n_values > 1)
        allowed = is_usable[:, np.newaxis] & feature_sets
        averaged = allowed & ~many_valued[:, np.newaxis]
        averaged |= allowed & ~averaged.any(axis=2, keepdims=True)
        shape = (len(is_usable) * len(feature_sets), len(is_nominal))
        return cls(allowed.reshape(shape), averaged.reshape(shape), problem.settings.uses_ratio)

    def choose(self, offers: Offers, sites: Ints, trees: Ints) -> Ints:
        """Return the feature that each tree tests at its site, or -1 for none."""
        is_offered = offers.gain > TOLERANCE - EPSILON
        eligible = self.allowed.take(trees, axis=0)
        if self.uses_ratio:
            can_win = is_offered & (offers.split_info > EPSILON + TOLERANCE)
            scores: Floats = offers.gain / np.maximum(offers.split_info, EPSILON)
            gains = offers.gain.take(sites, axis=0)
            counted = self.averaged.take(trees, axis=0) & is_offered.take(sites, axis=0)
            count = counted.sum(axis=1)
            mean = np.einsum("vf,vf->v", gains, counted) / np.maximum(count, 1)
            eligible &= gains >= np.where(count, mean - EPSILON - TOLERANCE, np.inf)[:, np.newaxis]
        else:
            can_win, scores = is_offered & (offers.split_info > TOLERANCE), offers.gain
        eligible &= can_win.take(sites, axis=0)
        best = first_maximum(np.where(eligible, scores.take(sites, axis=0), -np.inf))
        return np.where(eligible[np.arange(len(best)), best], best, -1)
