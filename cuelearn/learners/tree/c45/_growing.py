"""Grow trees a level at a time, and prune them on the way back up."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    distinct,
    owners_of,
    ranges,
    starts_of,
    unpack,
)
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._choosing import FeatureChooser, Visits
from cuelearn.learners.tree.c45._problem import EPSILON, Problem
from cuelearn.learners.tree.c45._pruning import InnerNodes, Pruner
from cuelearn.learners.tree.c45._recursion import Recursive, run
from cuelearn.learners.tree.c45._store import Nodes
from cuelearn.learners.tree.c45._tests import Tests
from cuelearn.learners.tree.c45.scoring._kernels import kernels_for
from cuelearn.learners.tree.c45.scoring._offers import FeatureOffers

_CASES_AT_ONCE = 2**19  # each level of the recursion holds on to its cases


@frozen(eq=False)
class Forest:
    """A finished tree for each root and feature set: ``trees`` holds their (roots, sets) nodes."""

    problem: Problem
    nodes: Nodes
    tests: Tests
    trees: Ints


def grow_forest(problem: Problem, feature_sets: Bools) -> Forest:
    """Grow a tree from each root with each row of the (sets, features) mask."""
    grower = _Grower(problem, feature_sets)
    shape = (len(problem.root_rows), len(feature_sets))
    trees = np.arange(shape[0] * shape[1])
    visits = Visits(trees // shape[1], trees, grower.chooser.allowed)
    subtrees, _ = run(grower.grow(Cases.at_roots(problem), visits, 0))
    return Forest(problem, grower.nodes, grower.tests, subtrees.reshape(shape))


class _Grower:
    def __init__(self, problem: Problem, feature_sets: Bools) -> None:
        self.nodes, self.tests = Nodes(problem), Tests(problem)
        self.chooser = FeatureChooser.for_sets(problem, feature_sets)
        self._problem = problem
        self._kernels = kernels_for(problem)
        self._pruner = Pruner(problem, self.nodes, self.tests)

    def grow(self, cases: Cases, visits: Visits, depth: int) -> Recursive[tuple[Ints, Floats]]:
        """Return the finished subtree of each visit, and its training errors before pruning."""
        if len(cases.rows) <= _CASES_AT_ONCE:
            return self._grow_part(cases, visits, depth)
        return self._grow_in_parts(cases, visits, depth)

    def _grow_in_parts(
        self, cases: Cases, visits: Visits, depth: int
    ) -> Recursive[tuple[Ints, Floats]]:
        sites = visits.sites
        subtrees, errors = np.empty(len(sites), dtype=np.intp), np.empty(len(sites))
        for span, part in cases.parts(cases.lengths, _CASES_AT_ONCE):
            at = ((sites >= span.start) & (sites < span.stop)).nonzero()[0]
            subtrees[at], errors[at] = yield self._grow_part(
                part, visits.take(at, sites[at] - span.start), depth
            )
        return subtrees, errors

    def _grow_part(
        self, cases: Cases, visits: Visits, depth: int
    ) -> Recursive[tuple[Ints, Floats]]:
        """Make every visit a leaf; split those that can; grow their children; prune.

        ``at`` numbers the visits that split, and ``splits`` gives each one's place in ``tests``.
        ``child_sites`` and ``children`` hold those visits' branches end to end.
        """
        sites, tally = visits.sites, cases.tally()
        subtrees, errors = self.nodes.add_leaves(tally)[sites], tally.errors[sites]
        least = 2 * self._problem.settings.min_cases - TOLERANCE
        can_split = (tally.errors > TOLERANCE) & (tally.totals >= least)
        opened = can_split[sites].nonzero()[0]
        if not len(opened) or not self._kernels or depth == self._problem.settings.max_depth:
            return subtrees, errors
        open_cases = cases.select(can_split.nonzero()[0])
        visits = visits.take(opened, np.add.accumulate(can_split, dtype=np.intp)[sites[opened]] - 1)
        splitting, splits, places, tests = self._choose_tests(open_cases, visits)
        if not len(splitting):
            return subtrees, errors

        child_cases, filled = self.tests.split(open_cases.select(places), tests)
        del open_cases  # or every level of the recursion would hold on to them
        widths = self.tests.n_branches[tests]
        child_sites = np.full(np.add.reduce(widths), -1)
        child_sites[filled] = np.arange(len(filled))
        n_branches = widths[splits]
        child_sites = child_sites[ranges(starts_of(widths)[splits], n_branches)]

        filled = (child_sites >= 0).nonzero()[0]
        parents, at = owners_of(n_branches)[filled], opened[splitting]
        children = tally.labels[sites[at]].repeat(n_branches)  # empty leaves, for a start
        children[filled], child_errors = yield self.grow(
            child_cases, visits.take(splitting[parents], child_sites[filled]), depth + 1
        )
        errors_below = np.bincount(parents, child_errors)
        helps = errors_below < errors[at] - (EPSILON + TOLERANCE)
        errors[at] = errors_below
        inner = InnerNodes(
            sites[at], subtrees[at], tests[splits], n_branches, children, child_sites
        )
        subtrees[at] = yield self._pruner.settle(inner, helps, cases, child_cases)
        return subtrees, errors

    def _choose_tests(self, cases: Cases, visits: Visits) -> tuple[Ints, Ints, Ints, Ints]:
        """Return the visits that split and each one's split, then each split's site and test.

        The visits lose the features that are of no use further down.
        """
        offers, n_features = FeatureOffers.none(visits.wanted(len(cases))), len(visits.usable)
        for kernel in self._kernels:
            kernel.offer(cases, offers)
        features = self.chooser.choose(offers, visits)
        if not len(splitting := (features >= 0).nonzero()[0]):
            return splitting, splitting, splitting, splitting
        visits.usable = self.chooser.still_usable(offers, visits, features)
        keys = (visits.sites * n_features + features)[splitting]
        chosen, splits = distinct(keys, len(cases) * n_features)
        sites, features = unpack(chosen, n_features)
        return splitting, splits, sites, self.tests.add(offers, sites, features, cases.roots[sites])
