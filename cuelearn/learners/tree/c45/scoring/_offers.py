"""The test that each feature offers at each site."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from attrs import Factory, define

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn.learners.tree.c45._cases import Cases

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


@define(eq=False)
class Groups:
    """Which group each value joins, for the values that are not left to the last branch."""

    offers: Ints  # site · features + feature, ascending
    codes: Ints
    groups: Ints


@define(eq=False)
class FeatureOffers:
    """(features, sites) arrays. Gain and split information are in bits per case."""

    is_wanted: Bools  # whether any tree at the site may test the feature
    gain: Floats
    split_info: Floats
    low: Ints
    high: Ints
    groups: list[Groups] = Factory(list)

    @classmethod
    def none(cls, is_wanted: Bools) -> FeatureOffers:
        shape = is_wanted.shape
        gain, low, high = np.empty(shape), np.empty(shape, np.intp), np.empty(shape, np.intp)
        gain.fill(NO_OFFER)
        return cls(is_wanted, gain, np.zeros(shape), low, high)

    def set_branches(
        self,
        tables: Tables,
        saved: Floats,
        branch_terms: Floats,
        known: Floats | Ints,
        is_valid: Bools,
    ) -> None:
        """Record tests that save T(c) − Σ T(cᵦ) bits, with Σ kᵦ·log2(kᵦ) and Σ kᵦ as given."""
        totals, f = tables.totals, tables.cases.problem.xlogx
        if not tables.cases.problem.cases_stay_whole:  # the unknowns count as one more branch
            branch_terms = branch_terms + f(totals - known)
        saved /= totals
        saved[~is_valid] = NO_OFFER
        self.gain[tables.where] = saved
        self.split_info[tables.where] = (f(totals) - branch_terms) / totals

    def set_cuts(self, tables: Tables, cuts: Cuts) -> None:
        """Record numeric tests, charging each log2(candidates) bits for the choice of its cut."""
        f = tables.cases.problem.xlogx
        saved = cuts.saved - np.log2(np.maximum(cuts.n_candidates, 1), dtype=np.float64)
        branch_terms = f(cuts.below) + f(cuts.known - cuts.below)
        self.set_branches(
            tables, saved, branch_terms, cuts.known, saved > TOLERANCE * tables.totals
        )
        self.low[tables.where], self.high[tables.where] = cuts.low, cuts.high


class Kernel(Protocol):
    def offer(self, cases: Cases, offers: FeatureOffers) -> None:
        """Fill in the offers of this kernel's features, at least at the sites that want them."""


def side_minimum_at(cases: Cases, sites: Ints | slice, known: Floats | Ints) -> Floats:
    problem = cases.problem
    n_classes = problem.n_classes if problem.is_whole else problem.root_classes[cases.roots[sites]]
    return side_minimum(known, n_classes, problem.settings.min_cases)


def side_minimum(known: Floats | Ints, n_classes: Ints | int, least: float) -> Floats:
    """Return the weight that each side of a candidate cut needs, given the known weight."""
    tenth = known / (10 * n_classes)
    if least <= 25:
        return np.maximum(np.minimum(tenth, 25.0), least) - TOLERANCE
    return np.where(tenth <= least + TOLERANCE, least, 25) - TOLERANCE
