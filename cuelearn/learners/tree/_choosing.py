"""Each tree's choice between the tests on offer."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn.learners.tree._offers import Offers
from cuelearn.learners.tree._problem import EPSILON, Problem


@frozen(eq=False)
class Chooser:
    """Tree number ``root · sets + set`` has that root and that feature set."""

    allowed: Bools  # (features, trees)
    averaged: Bools  # (features, trees): whether a gain enters the mean that a winner must reach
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
        allowed, averaged = (mask.reshape(shape).T.copy() for mask in (allowed, averaged))
        return cls(allowed, averaged, problem.settings.uses_ratio)

    def wanted(self, sites: Ints, trees: Ints, n_sites: int) -> Bools:
        """Return the (features, sites) that some visiting tree may test."""
        is_wanted = np.zeros((len(self.allowed), n_sites), dtype=bool)
        allowed = self.allowed.take(trees, axis=1)
        if len(sites) == n_sites:
            is_wanted[:, sites] = allowed
        else:
            for line, is_allowed in zip(is_wanted, allowed, strict=True):
                line[sites[is_allowed.nonzero()]] = True
        return is_wanted

    def choose(self, offers: Offers, sites: Ints, trees: Ints) -> Ints:
        """Return the feature that each tree tests at its site, or -1 for none."""
        is_offered = offers.gain > TOLERANCE - EPSILON
        eligible = self.allowed.take(trees, axis=1)
        if self.uses_ratio:
            can_win = is_offered & (offers.split_info > EPSILON + TOLERANCE)
            scores: Floats = offers.gain / np.maximum(offers.split_info, EPSILON)
            gains = offers.gain.take(sites, axis=1)
            counted = self.averaged.take(trees, axis=1) & is_offered.take(sites, axis=1)
            count = np.add.reduce(counted, dtype=np.int32)
            mean = np.add.reduce(gains * counted) / np.maximum(count, 1)
            eligible &= gains >= np.where(count, mean - EPSILON - TOLERANCE, np.inf)
        else:
            can_win, scores = is_offered & (offers.split_info > TOLERANCE), offers.gain
        # Lifted by 1, every eligible score is above the 0 that the others get.
        scores = ((scores + 1) * can_win).take(sites, axis=1)
        scores *= eligible
        highest = np.maximum.reduce(scores)
        return np.where(highest > 0, first_row(scores >= highest - TOLERANCE), -1)


def first_row(is_true: Bools) -> Ints:
    """Return ``is_true.argmax(axis=0)`` for a wide array, in which each column has a true."""
    countdown = np.arange(len(is_true), 0, -1, dtype=np.min_scalar_type(len(is_true)))
    highest: Ints = np.maximum.reduce(is_true * countdown[:, np.newaxis]).astype(np.intp)
    return len(is_true) - highest
