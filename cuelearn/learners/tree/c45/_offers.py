"""The test that each feature offers at each site, and each tree's choice among them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from attrs import define

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._problem import EPSILON, Problem

NO_OFFER = -1.0
"""The gain of a feature that offers no test."""


class Tables:
    """Some (feature, site) pairs of one part of a batch, which begins at site ``first_site``."""

    def __init__(self, cases: Cases, first_site: int, features: Ints, sites: Ints) -> None:
        self.cases, self.features, self.sites = cases, features, sites
        self.totals = cases.totals[sites]
        self.where = features, sites + first_site if first_site else sites

    @classmethod
    def every(cls, cases: Cases, first_site: int, features: Ints) -> Tables:
        """Return each feature at each site, feature by feature."""
        sites = np.tile(np.arange(len(cases)), len(features))
        return cls(cases, first_site, features.repeat(len(cases)), sites)


class Cuts(NamedTuple):
    """The best cut of each table of a numeric feature. It lies between ranks low and high."""

    saved: Floats  # T(c) − T(left) − T(right); may be 0 if no cut pays for itself
    n_candidates: Ints
    below: Floats | Ints
    known: Floats | Ints
    low: Ints
    high: Ints


class Groups(NamedTuple):
    """Which group each value joins, for the values that are not left to the last branch."""

    offers: Ints  # site · features + feature, ascending
    codes: Ints
    groups: Ints


class FeatureOffers:
    """(features, sites) arrays, which the kernels fill in at least where they are wanted.

    Gain and split information are in bits per case.
    """

    def __init__(self, is_wanted: Bools) -> None:
        self.is_wanted, shape = is_wanted, is_wanted.shape
        self.gain, self.split_info = np.full(shape, NO_OFFER), np.zeros(shape)
        self.low, self.high = np.empty(shape, np.intp), np.empty(shape, np.intp)
        self.groups: list[Groups] = []

    def set_branches(
        self, tables: Tables, saved: Floats, terms: Floats, known: Floats | Ints, is_valid: Bools
    ) -> None:
        """Record tests that save T(c) − Σ T(cᵦ) bits, given terms Σ kᵦ·log2(kᵦ) and known Σ kᵦ."""
        totals, f = tables.totals, tables.cases.problem.xlogx
        if not tables.cases.problem.cases_stay_whole:  # the unknowns count as one more branch
            terms = terms + f(totals - known)
        saved /= totals
        saved[~is_valid] = NO_OFFER
        self.gain[tables.where] = saved
        self.split_info[tables.where] = (f(totals) - terms) / totals

    def set_cuts(self, tables: Tables, cuts: Cuts) -> None:
        """Record numeric tests, charging each log2(candidates) bits for the choice of its cut."""
        f = tables.cases.problem.xlogx
        saved = cuts.saved - np.log2(np.maximum(cuts.n_candidates, 1), dtype=np.float64)
        terms = f(cuts.below) + f(cuts.known - cuts.below)
        is_valid = saved > TOLERANCE * tables.totals
        self.set_branches(tables, saved, terms, cuts.known, is_valid)
        self.low[tables.where], self.high[tables.where] = cuts.low, cuts.high


def side_minimum(
    problem: Problem, roots: Ints, known: Floats | Ints, is_indicator: Bools | bool
) -> Floats:
    """Return the weight that each side of a candidate cut needs, given the known weight.

    It is a tenth of that for each class, but from ``min_cases`` to 25. An indicator's cut needs
    only ``min_cases``, like a nominal test.
    """
    tenth, least = known / (10 * problem.root_classes[roots]), problem.settings.min_cases
    is_least = (tenth <= least + TOLERANCE) | is_indicator
    return np.where(is_least, least, np.minimum(tenth, 25.0)) - TOLERANCE


@define(eq=False)
class Visits:
    """A *visit* is one tree at one site. Sites are scored once, however many trees visit them."""

    sites: Ints
    trees: Ints
    usable: Bools  # (features, visits): what the tree may still test

    def take(self, chosen: Ints, sites: Ints) -> Visits:
        """Return the chosen visits, which may repeat, at these sites."""
        return Visits(sites, self.trees[chosen], self.usable.take(chosen, axis=1))

    def wanted(self, n_sites: int) -> Bools:
        """Return the (features, sites) that some visiting tree may test."""
        is_wanted = np.zeros((len(self.usable), n_sites), dtype=bool)
        if len(self.sites) == n_sites:
            is_wanted[:, self.sites] = self.usable
        else:
            for line, is_usable in zip(is_wanted, self.usable, strict=True):
                line[self.sites[is_usable.nonzero()]] = True
        return is_wanted


class FeatureChooser:
    """Tree number ``root · sets + set`` has that root and that feature set.

    ``allowed`` is (features, trees). So is ``_averaged``, which says whether a gain enters the mean
    that a winner must reach.
    """

    def __init__(self, problem: Problem, feature_sets: Bools) -> None:
        is_nominal = ~problem.is_numeric
        many_valued = is_nominal & (10 * problem.n_values >= 3 * problem.root_weights[:, None])
        many_valued &= not problem.settings.grouping
        is_usable = problem.is_numeric | (problem.n_values > 1)
        allowed = is_usable[:, np.newaxis] & feature_sets
        averaged = allowed & ~many_valued[:, np.newaxis]
        averaged |= allowed & ~averaged.any(axis=2, keepdims=True)
        shape = (len(is_usable) * len(feature_sets), len(is_nominal))
        self.allowed, self._averaged = (m.reshape(shape).T.copy() for m in (allowed, averaged))
        self._is_ungrouped = (is_nominal & ~problem.is_grouped.any(axis=0))[:, np.newaxis]
        self._uses_ratio = problem.settings.uses_ratio

    def choose(self, offers: FeatureOffers, visits: Visits) -> Ints:
        """Return the feature that each tree tests at its site, or -1 for none.

        By gain ratio that is the highest gain / split_info among the usable features whose
        gain is at least the mean gain − ε; otherwise the highest gain. The first wins a tie.
        Offers are (features, sites), and taking ``sites`` makes them (features, visits).
        """
        is_offered = offers.gain > TOLERANCE - EPSILON
        sites, trees, eligible = visits.sites, visits.trees, visits.usable
        if self._uses_ratio:
            can_win = is_offered & (offers.split_info > EPSILON + TOLERANCE)
            scores: Floats = offers.gain / np.maximum(offers.split_info, EPSILON)
            gains = offers.gain.take(sites, axis=1)
            counted = self._averaged.take(trees, axis=1) & is_offered.take(sites, axis=1)
            count = np.add.reduce(counted, dtype=np.float64)
            # Reaching the mean, multiplied out. No gain reaches the mean of none.
            reaches_mean = (gains + (EPSILON + TOLERANCE)) * count > np.add.reduce(gains * counted)
            eligible = eligible & reaches_mean
        else:
            can_win, scores = is_offered & (offers.split_info > TOLERANCE), offers.gain
        # Lifted by 1, every eligible score is above the 0 that the others get.
        scores = ((scores + 1.0) * can_win).take(sites, axis=1)
        scores *= eligible
        highest = np.maximum.reduce(scores)
        chosen: Ints = (scores >= highest - TOLERANCE).argmax(axis=0)
        chosen[highest == 0.0] = -1
        return chosen

    def still_usable(self, offers: FeatureOffers, visits: Visits, chosen: Ints) -> Bools:
        """Return the (features, visits) that are worth scoring below the chosen tests.

        A branch for each value is no use twice. Nor is it where it lacked two large branches
        higher up, as branches only shrink.
        """
        is_spent = (offers.gain == NO_OFFER).take(visits.sites, axis=1)
        is_spent[chosen, np.arange(len(chosen))] = True
        usable: Bools = visits.usable & ~(is_spent & self._is_ungrouped)
        return usable
