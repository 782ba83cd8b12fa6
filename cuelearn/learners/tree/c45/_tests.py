"""The tests that inner nodes make."""

from __future__ import annotations

from typing import Any

import numpy as np

from cuelearn._arrays import Bools, Ints, gather, ranges, run_starts, starts_of
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._problem import Problem
from cuelearn.learners.tree.c45._store import Buffer, Growing
from cuelearn.learners.tree.c45.scoring._offers import FeatureOffers

NO_CUT = -1


class Tests(Growing):
    """A row takes branch ``routes[offset + outcome]``, where -1 stands for all of them.

    The outcome is the code of a nominal value, whether a rank is above ``cut``, or -1 if unknown.
    One formula, ``(addend + code) >> shift``, gives that index for both kinds of test: a rank
    above the cut carries into bit 31.
    """

    feature: Ints
    cut: Ints
    offset: Ints
    n_branches: Ints
    is_grouped: Bools
    _first_cell: Ints
    _addend: Ints
    _shift: Ints

    def __init__(self, problem: Problem) -> None:
        super().__init__(
            feature=np.intp,
            cut=np.int32,
            offset=np.intp,
            n_branches=np.intp,
            is_grouped=bool,
            _first_cell=np.intp,
            _addend=np.int64,
            _shift=np.int64,
        )
        self._problem, self._codes = problem, problem.codes.ravel()
        self.routes: Buffer[np.integer[Any]] = Buffer(np.intp)
        # A branch for each value that the root knows of; any other value is unknown to it.
        self._plain_offsets = np.full(
            problem.n_values.shape, self.routes.extend(np.arange(-1, 2)) + 1
        )
        if problem.is_whole:
            self.routes.extend(np.arange(2, problem.widths[~problem.is_numeric].max(initial=0)))
            return
        for feature in (~problem.is_numeric).nonzero()[0].tolist():
            known = np.pad(problem.known_codes[feature], ((0, 0), (1, 0)))
            start = self.routes.extend(np.where(known, known.cumsum(axis=1) - 1, -1).ravel())
            self._plain_offsets[:, feature] = start + 1 + known.shape[1] * np.arange(len(known))

    def add(self, offers: FeatureOffers, sites: Ints, features: Ints, roots: Ints) -> Ints:
        """Add the tests that these features offer at these sites, which belong to these roots."""
        problem = self._problem
        offsets, n_branches = (
            self._plain_offsets[roots, features],
            problem.n_values[roots, features],
        )
        cuts = np.full(len(sites), NO_CUT)
        if len(numeric := problem.is_numeric[features].nonzero()[0]):
            where = features[numeric], sites[numeric]
            cuts[numeric] = self._snap(
                offers.low[where], offers.high[where], where[0], roots[numeric]
            )
            n_branches[numeric] = 2
        is_grouped = problem.is_grouped[roots, features]
        if len(grouped := is_grouped.nonzero()[0]):
            offsets[grouped], n_branches[grouped] = self._add_routes(
                offers, sites[grouped], features[grouped], roots[grouped]
            )
        shifts = 31 * (cuts != NO_CUT)
        return self.append(
            len(sites), feature=features, cut=cuts, offset=offsets, n_branches=n_branches,
            is_grouped=is_grouped, _first_cell=features * len(problem.data),
            _addend=(offsets + 1 << shifts) - np.maximum(cuts, 0) - 1, _shift=shifts,
        )  # fmt: skip

    def branches(self, tests: Ints, rows: Ints) -> Ints:
        """Return the branch that each row takes at its test."""
        codes = gather(self._codes, gather(self._first_cell, tests) + rows)
        places = gather(self._addend, tests)
        places += codes
        places >>= gather(self._shift, tests)
        branches: Ints = gather(self.routes.values, places)
        if not self._problem.cases_stay_whole:
            branches |= codes >> 31
        return branches

    def split(self, cases: Cases, tests: Ints) -> tuple[Cases, Ints]:
        """Apply one test at each site; see :meth:`Cases.split`."""
        branches = self.branches(tests.repeat(cases.lengths), cases.rows)
        return cases.split(branches, self.n_branches[tests])

    def _snap(self, low: Ints, high: Ints, features: Ints, roots: Ints) -> Ints:
        """Return the rank of the root's largest value that is at most midway from low to high."""
        apart = high > low + 1
        for feature in set(features[apart].tolist()):
            at = (apart & (features == feature)).nonzero()[0]
            levels = self._problem.levels[feature]
            midpoints = levels[low[at]] / 2 + levels[high[at]] / 2
            ranks = levels.searchsorted(midpoints, side="right") - 1
            ranks = np.minimum(np.maximum(ranks, low[at]), high[at] - 1)  # if rounding strayed
            if not self._problem.is_whole:
                known = self._problem.known_codes[feature]
                while (is_foreign := ~known[roots[at], ranks]).any():
                    ranks -= is_foreign
            low[at] = ranks
        return low

    def _add_routes(
        self, offers: FeatureOffers, sites: Ints, features: Ints, roots: Ints
    ) -> tuple[Ints, Ints]:
        """Return the offsets and the numbers of branches of new grouped tests."""
        keys = np.concatenate([part.offers for part in offers.groups])
        wanted = sites * len(offers.gain) + features
        starts = keys.searchsorted(wanted)
        n_listed = keys.searchsorted(wanted, side="right") - starts
        members = ranges(starts, n_listed)
        codes = np.concatenate([part.codes for part in offers.groups])[members]
        groups = np.concatenate([part.groups for part in offers.groups])[members]
        n_groups = np.maximum.reduceat(groups, run_starts(keys[members])) + 1

        # The values that are in no group share one more branch.
        widths = self._problem.widths[features] + 1
        plain = self.routes.values[ranges(self._plain_offsets[roots, features] - 1, widths)]
        routes = np.where(plain < 0, -1, n_groups.repeat(widths))
        offsets = starts_of(widths) + 1
        routes[offsets.repeat(n_listed) + codes] = groups
        has_rest = self._problem.n_values[roots, features] > n_listed
        return self.routes.extend(routes) + offsets, n_groups + has_rest
