"""Grow trees a level at a time, and prune them on the way back up."""

from __future__ import annotations

from functools import cache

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
from cuelearn.learners.tree.c45._choosing import Chooser, Visits
from cuelearn.learners.tree.c45._problem import EPSILON, Problem
from cuelearn.learners.tree.c45._pruning import Forks, Pruner
from cuelearn.learners.tree.c45._recursion import Recursive, run
from cuelearn.learners.tree.c45._store import Nodes
from cuelearn.learners.tree.c45._tests import Tests
from cuelearn.learners.tree.c45.scoring._kernels import kernels_for
from cuelearn.learners.tree.c45.scoring._offers import Offers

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
    _keep_freed_memory()
    grower = _Grower(problem, feature_sets)
    shape = (len(problem.root_rows), len(feature_sets))
    trees = np.arange(shape[0] * shape[1])
    visits = Visits(trees // shape[1], trees, grower.chooser.allowed)
    subtrees, _ = run(grower.grow(Cases.at_roots(problem), visits, 0))
    return Forest(problem, grower.nodes, grower.tests, subtrees.reshape(shape))


@cache
def _keep_freed_memory() -> None:
    """Spare the kernels' temporary arrays a page fault for every 4 KB, a third of some fits.

    glibc gives freed blocks back to the system until it has seen a larger one freed (mallopt(3)).
    """
    bytes(2**24)


class _Grower:
    def __init__(self, problem: Problem, feature_sets: Bools) -> None:
        self.nodes, self.tests = Nodes(problem), Tests(problem)
        self.chooser = Chooser.for_sets(problem, feature_sets)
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
        opened = (can_split[sites] & np.logical_or.reduce(visits.usable)).nonzero()[0]
        if not len(opened) or depth == self._problem.settings.max_depth:
            return subtrees, errors
        open_sites, places = distinct(sites[opened], len(cases))
        visits = visits.take(opened, places)
        splitting, splits, places, tests = self._choose_tests(cases.select(open_sites), visits)
        if not len(splitting):
            return subtrees, errors

        child_cases, filled = self.tests.split(cases.select(open_sites[places]), tests)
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
        helps = (errors_below < errors[at] - (EPSILON + TOLERANCE)).nonzero()[0]
        errors[at] = errors_below
        if len(helps):
            forks = Forks(sites[at], subtrees[at], tests[splits], n_branches, children, child_sites)
            models, places = _distinct_forks(forks, helps, is_shared=len(tests) < len(at))
            settled = yield self._pruner.settle(forks.take(models), cases, child_cases)
            subtrees[at[helps]] = settled[places]
        return subtrees, errors

    def _choose_tests(self, cases: Cases, visits: Visits) -> tuple[Ints, Ints, Ints, Ints]:
        """Return the visits that split and each one's split, then each split's site and test.

        The visits lose the features that are of no use further down.
        """
        offers, n_features = Offers.none(visits.wanted(len(cases))), len(visits.usable)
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


def _distinct_forks(forks: Forks, wanted: Ints, *, is_shared: bool) -> tuple[Ints, Ints]:
    """Return one of each kind among the wanted forks, and each wanted fork's place among those.

    Forks with the same test and children prune alike. They are found by a hash, then compared.
    """
    if not is_shared:
        return wanted, np.arange(len(wanted))
    starts = starts_of(forks.n_branches)
    mixed = forks.children.view(np.uintp) * np.uintp(0x9E3779B1)
    mixed *= mixed >> 15
    hashes = np.add.reduceat(mixed, starts) + forks.tests.view(np.uintp)
    kinds = np.unique(hashes[wanted], return_inverse=True)[1]
    examples = np.empty(len(wanted), dtype=np.intp)
    examples[kinds] = wanted
    twins = examples[kinds]
    twins = np.where(forks.tests[twins] == forks.tests[wanted], twins, wanted)
    widths = forks.n_branches[wanted]
    mine, theirs = (forks.children[ranges(starts[at], widths)] for at in (wanted, twins))
    differs = np.logical_or.reduceat(mine != theirs, starts_of(widths))
    return distinct(np.where(differs, wanted, twins), len(starts))
