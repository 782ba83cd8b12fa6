"""Each tree's choice between the tests on offer."""

from __future__ import annotations

import numpy as np
from attrs import define, frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn.learners.tree.c45._problem import EPSILON, Problem
from cuelearn.learners.tree.c45.scoring._offers import NO_OFFER, FeatureOffers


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


@frozen(eq=False)
class FeatureChooser:
    """Tree number ``root · sets + set`` has that root and that feature set."""

    allowed: Bools  # (features, trees)
    is_plain: Bools  # (features, 1): whether the feature is nominal, with a branch for each value
    averaged: Bools  # (features, trees): whether a gain enters the mean that a winner must reach
    uses_ratio: bool

    @classmethod
    def for_sets(cls, problem: Problem, feature_sets: Bools) -> FeatureChooser:
        is_nominal = ~problem.is_numeric
        many_valued = is_nominal & (10 * problem.n_values >= 3 * problem.root_weights[:, None])
        many_valued &= not problem.settings.grouping
        is_usable = problem.is_numeric | (problem.n_values > 1)
        allowed = is_usable[:, np.newaxis] & feature_sets
        averaged = allowed & ~many_valued[:, np.newaxis]
        averaged |= allowed & ~averaged.any(axis=2, keepdims=True)
        shape = (len(is_usable) * len(feature_sets), len(is_nominal))
        allowed, averaged = (mask.reshape(shape).T.copy() for mask in (allowed, averaged))
        is_plain = is_nominal & ~problem.is_grouped.any(axis=0)
        return cls(allowed, is_plain[:, np.newaxis], averaged, problem.settings.uses_ratio)

    def choose(self, offers: FeatureOffers, visits: Visits) -> Ints:
        """Return the feature that each tree tests at its site, or -1 for none.

        With ``uses_ratio`` that is the highest gain / split_info among the usable features whose
        gain is at least the mean gain − ε; otherwise the highest gain. The first wins a tie.
        FeatureOffers are (features, sites), and taking ``sites`` makes them (features, visits).
        """
        is_offered = offers.gain > TOLERANCE - EPSILON
        sites, trees, eligible = visits.sites, visits.trees, visits.usable
        if self.uses_ratio:
            can_win = is_offered & (offers.split_info > EPSILON + TOLERANCE)
            scores: Floats = offers.gain / np.maximum(offers.split_info, EPSILON)
            gains = offers.gain.take(sites, axis=1)
            counted = self.averaged.take(trees, axis=1) & is_offered.take(sites, axis=1)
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
        usable: Bools = visits.usable & ~(is_spent & self.is_plain)
        return usable
