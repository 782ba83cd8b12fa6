"""Pessimistic pruning with subtree raising."""

from __future__ import annotations

import numpy as np
from attrs import define, frozen

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    owners_of,
    ranges,
    run_starts,
    starts_of,
    sum_by_key,
    unpack,
)
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._problem import Problem
from cuelearn.learners.tree.c45._recursion import Recursive
from cuelearn.learners.tree.c45._store import LEAF, Nodes
from cuelearn.learners.tree.c45._tests import Tests

_SLACK = 0.1 + TOLERANCE  # the simpler tree wins unless it is worse by more than this


@define(eq=False)
class InnerNodes:
    """Would-be inner nodes whose children are finished. The last two arrays are by branch."""

    sites: Ints
    leaves: Ints
    tests: Ints
    n_branches: Ints
    children: Ints
    child_sites: Ints  # -1 for a branch without cases


@frozen(eq=False)
class Pruner:
    problem: Problem
    nodes: Nodes
    tests: Tests

    def settle(
        self, inner: InnerNodes, helps: Bools, cases: Cases, child_cases: Cases
    ) -> Recursive[Ints]:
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
                others = inner.child_sites.copy()
                others[largest_edges] = -1
                others = others[ranges(starts[deep], inner.n_branches[deep])]
                owners = owners_of(inner.n_branches[deep])[others >= 0]
                newcomers = child_cases.select(others[others >= 0])
                if_raised[deep] = self._estimate_with(largest[deep], newcomers, owners)
            else:
                if_raised[deep] = self._estimate_on(largest[deep], cases.select(inner.sites[deep]))

        survives = (as_leaf > np.minimum(as_is, if_raised) + _SLACK) & helps
        is_raised = survives & (if_raised <= as_is + _SLACK)
        results = self._kept(inner, survives ^ is_raised)
        if len(chosen := is_raised.nonzero()[0]):
            results[chosen] = yield self._prune_again(
                largest[chosen], cases.select(inner.sites[chosen])
            )
        return results

    def _kept(self, inner: InnerNodes, is_kept: Bools) -> Ints:
        """Store the inner nodes that are kept, and return them and the leaves of the others."""
        results = inner.leaves.copy()
        if len(kept := is_kept.nonzero()[0]):
            children = inner.children[is_kept.repeat(inner.n_branches)]
            results[kept] = self.nodes.add_inner(
                results[kept], inner.tests[kept], children, inner.n_branches[kept]
            )
        return results

    def _prune_again(self, subtrees: Ints, cases: Cases) -> Recursive[Ints]:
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
            inner = InnerNodes(sites, results[sites], tests, n_branches, children, child_sites)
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

    def _estimate_with(self, subtrees: Ints, newcomers: Cases, owners: Ints) -> Floats:
        """Return the estimate of each inner node if it also had the cases of the sites it owns.

        With no unknown values its own cases stay where they are, so only the leaves that the
        newcomers reach need a new charge. A leaf is known by its edge, as empty leaves are shared.
        """
        nodes, n_classes = self.nodes, self.problem.n_classes
        owners, n_edges = owners.repeat(newcomers.lengths), nodes.edges.count
        edges = self._descend(subtrees[owners], newcomers.rows)
        keys = (owners * n_edges + edges) * n_classes + newcomers.classes
        pairs, added = sum_by_key(keys, newcomers.weights, len(subtrees) * n_edges * n_classes)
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
