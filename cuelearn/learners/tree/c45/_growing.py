"""Grow trees a level at a time, and prune them on the way back up."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from attrs import define, frozen

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    distinct,
    owners_of,
    ranges,
    run_starts,
    starts_of,
    sum_by_key,
    unpack,
)
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._counting import HistogramKernel, SparseKernel
from cuelearn.learners.tree.c45._grouping import GroupingKernel
from cuelearn.learners.tree.c45._offers import FeatureChooser, FeatureOffers, Visits
from cuelearn.learners.tree.c45._problem import EPSILON, Problem
from cuelearn.learners.tree.c45._sorting import SortingKernel
from cuelearn.learners.tree.c45._store import LEAF, Nodes, Tests

T = TypeVar("T")

_Recursive: TypeAlias = Generator[Any, Any, T]
"""A function that makes its recursive calls as ``result = yield call(...)``."""

_Kernel: TypeAlias = HistogramKernel | SparseKernel | SortingKernel | GroupingKernel

_CASES_AT_ONCE = 2**19  # each level of the recursion holds on to its cases
_MOST_COUNTED_NUMBERS = 48
_MOST_COUNTED_VALUES = 64
_MOST_UNUSUAL_SHARE = 0.1
_MOST_PADDING = 2
# Below these, the calls of one more kernel cost more than it saves.
_FEWEST_SPARSE_CELLS = 100_000
_FEWEST_PADDED_CELLS = 500_000

_SLACK = 0.1 + TOLERANCE  # the simpler tree wins unless it is worse by more than this


class Forest:
    """Grows a tree from each root with each row of a (sets, features) mask.

    ``trees`` holds the (roots, sets) numbers of the finished trees among the ``nodes``.
    """

    def __init__(self, problem: Problem, feature_sets: Bools) -> None:
        self.problem, self.nodes, self.tests = problem, Nodes(problem), Tests(problem)
        self._chooser = FeatureChooser(problem, feature_sets)
        self._kernels = _kernels_for(problem)
        self._pruner = _Pruner(problem, self.nodes, self.tests)
        trees = np.arange(len(problem.root_rows) * len(feature_sets))
        visits = Visits(trees // len(feature_sets), trees, self._chooser.allowed)
        subtrees, _ = _run(self._grow(Cases.at_roots(problem), visits, 0))
        self.trees = subtrees.reshape(len(problem.root_rows), len(feature_sets))
        self._kernels.clear()  # their tables are as large as the data

    def _grow(self, cases: Cases, visits: Visits, depth: int) -> _Recursive[tuple[Ints, Floats]]:
        """Return the finished subtree of each visit, and its training errors before pruning."""
        if len(cases.rows) <= _CASES_AT_ONCE:
            return (yield from self._grow_part(cases, visits, depth))
        sites = visits.sites
        subtrees, errors = np.empty(len(sites), dtype=np.intp), np.empty(len(sites))
        for span, part in cases.parts(cases.lengths, _CASES_AT_ONCE):
            at = ((sites >= span.start) & (sites < span.stop)).nonzero()[0]
            own = visits.take(at, sites[at] - span.start)
            subtrees[at], errors[at] = yield self._grow_part(part, own, depth)
        return subtrees, errors

    def _grow_part(
        self, cases: Cases, visits: Visits, depth: int
    ) -> _Recursive[tuple[Ints, Floats]]:
        """Make every visit a leaf; split those that can; grow their children; prune.

        ``at`` numbers the visits that split, and ``splits`` gives each one's place in ``tests``.
        ``child_sites`` and ``children`` hold those visits' branches end to end.
        """
        sites, tally = visits.sites, cases.tally()
        subtrees, errors = self.nodes.add_leaves(tally)[sites], tally.errors[sites]
        least = 2 * self.problem.settings.min_cases - TOLERANCE
        can_split = (tally.errors > TOLERANCE) & (tally.totals >= least)
        opened = can_split[sites].nonzero()[0]
        if not len(opened) or not self._kernels or depth == self.problem.settings.max_depth:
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
        children[filled], child_errors = yield self._grow(
            child_cases, visits.take(splitting[parents], child_sites[filled]), depth + 1
        )
        errors_below = np.bincount(parents, child_errors)
        helps = errors_below < errors[at] - (EPSILON + TOLERANCE)
        errors[at] = errors_below
        inner = _InnerNodes(
            sites[at], subtrees[at], tests[splits], n_branches, children, child_sites
        )
        subtrees[at] = yield self._pruner.settle(inner, helps, cases, child_cases)
        return subtrees, errors

    def _choose_tests(self, cases: Cases, visits: Visits) -> tuple[Ints, Ints, Ints, Ints]:
        """Return the visits that split and each one's split, then each split's site and test.

        The visits lose the features that are of no use further down.
        """
        offers, n_features = FeatureOffers(visits.wanted(len(cases))), len(visits.usable)
        for kernel in self._kernels:
            kernel.offer(cases, offers)
        features = self._chooser.choose(offers, visits)
        if not len(splitting := (features >= 0).nonzero()[0]):
            return splitting, splitting, splitting, splitting
        visits.usable = self._chooser.still_usable(offers, visits, features)
        keys = (visits.sites * n_features + features)[splitting]
        chosen, splits = distinct(keys, len(cases) * n_features)
        sites, features = unpack(chosen, n_features)
        return splitting, splits, sites, self.tests.add(offers, sites, features, cases.roots[sites])


def _kernels_for(problem: Problem) -> list[_Kernel]:
    """Give each feature to the kernel that scores it fastest. All give the same answers."""
    widths = problem.widths
    numeric = problem.is_numeric & (widths > 1)
    is_sorted = numeric & (widths > _MOST_COUNTED_NUMBERS)
    is_sorted[list(problem.least_steps)] = True
    nominal = ~problem.is_numeric & ((problem.n_values > 1) & ~problem.is_grouped).any(axis=0)

    is_sparse = nominal & (widths > _MOST_COUNTED_VALUES)
    usual = np.zeros(len(widths), dtype=np.intp)
    if nominal.sum() * len(problem.data) >= _FEWEST_SPARSE_CELLS:
        is_skewed = np.zeros_like(nominal)
        for feature in nominal.nonzero()[0].tolist():
            sample = problem.codes[feature, :: len(problem.data) // 1000 + 1]
            counts = np.bincount(sample + 1, minlength=2)[1:]
            usual[feature] = counts.argmax()
            is_skewed[feature] = counts.max() >= (1 - _MOST_UNUSUAL_SHARE) * len(sample)
        if is_skewed.sum() * len(problem.data) >= _FEWEST_SPARSE_CELLS:
            is_sparse |= is_skewed

    blocks = [
        *_of_like_width(problem, nominal & ~is_sparse),
        *_of_like_width(problem, numeric & ~is_sorted),
    ]
    kernels: list[_Kernel] = [HistogramKernel(problem, blocks)] if blocks else []
    if is_sparse.any():
        kernels.append(SparseKernel(problem, is_sparse.nonzero()[0], usual[is_sparse]))
    if is_sorted.any():
        kernels.append(SortingKernel(problem, is_sorted.nonzero()[0]))
    if problem.is_grouped.any():  # last: it overrides the others at the roots where it applies
        kernels.append(GroupingKernel(np.flatnonzero(problem.is_grouped.any(axis=0))))
    return kernels


def _of_like_width(problem: Problem, is_chosen: Bools) -> Iterator[Ints]:
    """Yield sets of the chosen features that can be padded to one width without much waste."""
    features, n_rows = is_chosen.nonzero()[0], problem.root_lengths.sum()
    while len(features):
        widths = problem.widths[features]
        if (widest := widths.max()) * len(features) * n_rows < _FEWEST_PADDED_CELLS:
            yield features
            return
        is_alike = _MOST_PADDING * widths > widest
        yield features[is_alike]
        features = features[~is_alike]


@define(eq=False)
class _InnerNodes:
    """Would-be inner nodes whose children are finished. The last two arrays are by branch."""

    sites: Ints
    leaves: Ints
    tests: Ints
    n_branches: Ints
    children: Ints
    child_sites: Ints  # -1 for a branch without cases


@frozen(eq=False)
class _Pruner:
    problem: Problem
    nodes: Nodes
    tests: Tests

    def settle(
        self, inner: _InnerNodes, helps: Bools, cases: Cases, child_cases: Cases
    ) -> _Recursive[Ints]:
        """Return what takes each node's place: a leaf, its largest branch, or the node itself.

        A node that does not lessen the training errors, as ``helps`` says, is always a leaf.
        """
        nodes = self.nodes
        if not self.problem.settings.prune:
            return self._kept(inner, helps)
        starts, totals = starts_of(inner.n_branches), nodes.total[inner.children]
        floor = (np.maximum.reduceat(totals, starts) - TOLERANCE).repeat(inner.n_branches)
        largest_edges = np.maximum.reduceat((totals >= floor) * np.arange(len(totals)), starts)
        largest = inner.children[largest_edges]

        as_is = np.add.reduceat(nodes.estimate[inner.children], starts)
        as_leaf = nodes.estimate[inner.leaves]
        if_raised = as_leaf.copy()
        if len(deep := ((nodes.test[largest] != LEAF) & helps).nonzero()[0]):
            if self.problem.cases_stay_whole:
                siblings = inner.child_sites.copy()
                siblings[largest_edges] = -1
                siblings = siblings[ranges(starts[deep], inner.n_branches[deep])]
                owners = owners_of(inner.n_branches[deep])[siblings >= 0]
                others = child_cases.select(siblings[siblings >= 0])
                if_raised[deep] = self._estimate_with(largest[deep], others, owners)
            else:
                if_raised[deep] = self._estimate_on(largest[deep], cases.select(inner.sites[deep]))

        survives = (as_leaf > np.minimum(as_is, if_raised) + _SLACK) & helps
        is_raised = survives & (if_raised <= as_is + _SLACK)
        results = self._kept(inner, survives ^ is_raised)
        if len(chosen := is_raised.nonzero()[0]):
            own = cases.select(inner.sites[chosen])
            results[chosen] = yield self._prune_again(largest[chosen], own)
        return results

    def _kept(self, inner: _InnerNodes, is_kept: Bools) -> Ints:
        """Store the inner nodes that are kept, and return them and the leaves of the others."""
        results = inner.leaves.copy()
        if len(kept := is_kept.nonzero()[0]):
            children = inner.children[is_kept.repeat(inner.n_branches)]
            results[kept] = self.nodes.add_inner(
                results[kept], inner.tests[kept], children, inner.n_branches[kept]
            )
        return results

    def _prune_again(self, subtrees: Ints, cases: Cases) -> _Recursive[Ints]:
        """Return pruned subtrees as they are once pruned with more cases, a site for each."""
        nodes = self.nodes
        results = nodes.add_leaves(cases.tally())
        is_open = nodes.test[subtrees] != LEAF
        if self.problem.cases_stay_whole:  # pruning twice with the same cases changes nothing
            is_same = nodes.total[subtrees] == nodes.total[results]
            results[is_same] = subtrees[is_same]
            is_open &= ~is_same
        if len(sites := is_open.nonzero()[0]):
            tests = nodes.test[subtrees[sites]]
            n_branches = self.tests.n_branches[tests]
            children = nodes.children(subtrees[sites], n_branches)
            child_cases, filled = self.tests.split(cases.select(sites), tests)
            children[filled] = yield self._prune_again(children[filled], child_cases)
            child_sites = np.full(len(children), -1)
            child_sites[filled] = np.arange(len(filled))
            inner = _InnerNodes(sites, results[sites], tests, n_branches, children, child_sites)
            results[sites] = yield self.settle(inner, is_open[sites], cases, child_cases)
        return results

    def _estimate_on(self, subtrees: Ints, cases: Cases) -> Floats:
        """Return the estimate that each inner node would have on the cases of its site."""
        nodes, owners = self.nodes, np.arange(len(subtrees))
        estimates = np.zeros(len(subtrees))
        while len(subtrees):
            tests = nodes.test[subtrees]
            n_branches = self.tests.n_branches[tests]
            cases, filled = self.tests.split(cases, tests)
            subtrees = nodes.children(subtrees, n_branches)[filled]
            owners = owners.repeat(n_branches)[filled]
            is_leaf, tally = nodes.test[subtrees] == LEAF, cases.tally()
            charges = nodes.pessimism.charge(tally.totals, tally.errors) * is_leaf
            estimates += np.bincount(owners, charges, minlength=len(estimates))
            inner = (~is_leaf).nonzero()[0]
            subtrees, owners, cases = subtrees[inner], owners[inner], cases.select(inner)
        return estimates

    def _estimate_with(self, subtrees: Ints, others: Cases, owners: Ints) -> Floats:
        """Return the estimate of each inner node if it also had the cases of the sites it owns.

        With no unknown values its own cases stay where they are, so only the leaves that the
        others reach need a new charge. A leaf is known by its edge, as empty leaves are shared.
        """
        nodes, n_classes = self.nodes, self.problem.n_classes
        owners, n_edges = owners.repeat(others.lengths), nodes.edges.count
        edges = self._descend(subtrees[owners], others.rows)
        keys = (owners * n_edges + edges) * n_classes + others.classes
        pairs, added = sum_by_key(keys, others.weights, len(subtrees) * n_edges * n_classes)
        places, classes = unpack(pairs, n_classes)
        owners, edges = unpack(places, n_edges)
        leaves, starts = nodes.edges.values[edges], run_starts(places)
        heaviest = np.maximum.reduceat(nodes.class_weight(leaves, classes) + added, starts)

        leaves = leaves[starts]
        totals = nodes.total[leaves]
        heaviest = np.maximum(heaviest, totals - nodes.errors[leaves])
        totals += np.add.reduceat(added, starts)
        changes = nodes.pessimism.charge(totals, totals - heaviest) - nodes.estimate[leaves]
        increase = np.bincount(owners[starts], changes, minlength=len(subtrees))
        return nodes.estimate[subtrees] + increase

    def _descend(self, subtrees: Ints, rows: Ints) -> Ints:
        """Return the edge by which each row arrives at a leaf from its inner node."""
        nodes = self.nodes
        arrivals, moving = np.empty_like(rows), np.arange(len(rows))
        tests = nodes.test[subtrees]
        while len(moving):
            edges = nodes.first_edge[subtrees] + self.tests.branches(tests, rows)
            subtrees = nodes.edges.values[edges]
            tests = nodes.test[subtrees]
            if len(inner := (tests != LEAF).nonzero()[0]) < len(moving):
                arrivals[moving] = edges
                moving, rows = moving[inner], rows[inner]
                subtrees, tests = subtrees[inner], tests[inner]
        return arrivals


def _run(call: _Recursive[T]) -> T:
    """Drive such a call on a stack of our own, and return its result."""
    stack: list[_Recursive[Any]] = [call]
    result = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    return cast(T, result)
