"""What counts as evidence, for the tree, the rules and the scorecard alike. All is in nats.

    evidence = worth · gain / design effect − cost

The *gain* of a test is the rise in log likelihood: the fall in rows × entropy. Its *cost* is what
it takes to say which test it is, and about what the best of so many tests would gain by luck. Its
*design effect* is the factor by which groups inflate its gain, and the *worth* of a row is below 1
if weights are relative. A finding is real if its evidence exceeds the margin of :func:`luck`.
Class weights play no part in this: they only say which class to choose.
"""

from __future__ import annotations

import math

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints, distinct, gather, sum_by_key, totals, unpack, xlogx
from cuelearn.data import Dataset

TIE = 1e-6
"""Gains this close are equal. They are differences of sums as large as rows × log rows."""

RESTS_ON_GROUPS = 1.5
"""A test with a larger design effect is used only if it is real on its own."""


def nats_to_pick(part: Floats, whole: Floats) -> Floats:
    """Return the nats needed to say which rows of a whole are in a part of this weight."""
    nats = xlogx(whole)
    nats -= xlogx(part)
    nats -= xlogx(whole - part)
    nats *= math.log(2)
    return nats


def gain_of(taken: Floats, whole: Floats) -> Floats:
    """Return the gain of tests that take these (..., classes) weights out of a whole."""
    within = nats_to_pick(taken, np.broadcast_to(whole, taken.shape)).sum(axis=-1)
    rows = taken.sum(axis=-1, keepdims=True)
    all_rows = np.broadcast_to(whole.sum(axis=-1, keepdims=True), rows.shape)
    gain: Floats = nats_to_pick(rows, all_rows)[..., 0] - within
    return gain


def naming_cost(choices: Floats | Ints, chosen: Floats | Ints | int = 1) -> Floats:
    """Return ln C(choices, chosen): the cost of one cut or value, or of a set, among so many."""
    log_factorials = np.log(np.arange(np.max(choices, initial=0) + 1).clip(1)).cumsum()
    n, k = np.asarray(choices, dtype=np.intp), np.minimum(chosen, choices).astype(np.intp)
    cost: Floats = log_factorials[n] - log_factorials[k] - log_factorials[n - k]
    return cost


def luck(counts: Floats) -> Floats:
    """Return the margin by which a gain seldom exceeds its cost if labels are random.

    For (..., classes) weights with d + 1 classes, twice such a gain is roughly χ² with d
    degrees of freedom, so the margin grows with that distribution's mean and spread.
    """
    freedom = np.maximum(np.count_nonzero(counts, axis=-1) - 1, 1)
    margin: Floats = 2.5 + 0.6 * (freedom - 1) + 2 * (np.sqrt(freedom) - 1)
    return margin


def worth_of(weights: Floats | None) -> float:
    """Return what a unit of these row weights is worth as evidence, from 0 to 1.

    Whole weights count rows. Other weights tell as much as (Σw)² / Σw² equal rows would (Kish).
    """
    if weights is None or (weights == np.rint(weights)).all():
        return 1.0
    return min(1.0, float(weights.sum() / (weights @ weights)))


def groups_of(data: Dataset) -> Ints | None:
    """Return each row's group as a number, or None if no two rows share one."""
    if data.grouping is None:
        return None
    codes = data.grouping.codes
    found, groups = distinct(
        np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes),
        int(codes.max()) + 1 + len(codes),
    )
    return groups if len(found) < len(codes) else None


@frozen(eq=False)
class Clusters:
    """How alike the rows of a group are, within each of some nodes. A node is any set of rows.

    A test's design effect is Moulton's 1 + ρ·(m − 1), but at least 1. ρ is the correlation of
    classes within the node's groups. m is the size of the groups for a test that never varies
    within one, and at most 1 for a test that varies freely within them. So what differs only
    between speakers has the evidence of so many speakers, and other tests lose nothing.
    """

    row_cluster: Ints
    """For each row of the table: its group within its node."""
    row_weight: Floats | None
    sizes: Floats
    """The weight of each cluster."""
    weight: Floats
    """Of each node."""
    squares: Floats
    """For each node, Σ size²."""
    correlation: Floats

    @classmethod
    def of(
        cls,
        groups: Ints,
        classes: Ints,
        weights: Floats | None,
        rows: Ints | None = None,
        nodes: Ints | None = None,
    ) -> Clusters:
        """Measure the nodes of these rows; by default, one node of all the table's rows.

        With n a cluster's weight, N the node's and p its class shares, S = Σ (n_class − n·p)²
        has the mean (1 − Σp²)·(a + ρ·(b − a)), where a = N − Σn²/N and
        b = Σn² − 2Σn³/N + (Σn²/N)².
        """
        rows = np.arange(len(groups)) if rows is None else rows
        nodes = np.zeros_like(rows) if nodes is None else nodes
        n_nodes, n_groups = int(nodes.max()) + 1, int(groups.max()) + 1
        n_classes, own = int(classes.max()) + 1, None if weights is None else weights[rows]
        found, clusters = distinct(nodes * n_groups + groups[rows], n_nodes * n_groups)
        node, sizes = found // n_groups, totals(clusters, own)
        counts = totals(nodes * n_classes + classes[rows], own, n_nodes * n_classes)
        weight = np.maximum(counts.reshape(n_nodes, n_classes).sum(axis=1), 1e-300)
        shares = counts.reshape(n_nodes, n_classes) / weight[:, np.newaxis]
        purity = (shares**2).sum(axis=1)
        keys, cells = sum_by_key(clusters * n_classes + classes[rows], own, len(found) * n_classes)
        cluster, label = unpack(keys, n_classes)
        terms = cells * (cells - 2 * sizes[cluster] * shares[node[cluster], label])
        squares, cubes = (totals(node, sizes**power, n_nodes) for power in (2, 3))
        spread = totals(node[cluster], terms, n_nodes) + squares * purity
        alone = weight - squares / weight
        together = squares - 2 * cubes / weight + (squares / weight) ** 2
        excess = spread / np.maximum(1 - purity, TIE) - alone / worth_of(weights)
        correlation = (excess / np.maximum(together - alone, TIE)).clip(0, 1)
        row_cluster = np.zeros(len(groups), dtype=np.intp)
        row_cluster[rows] = clusters
        return cls(row_cluster, weights, sizes, weight, squares, correlation)

    def design_effects(self, tests: Ints, rows: Ints, nodes: Ints) -> Floats:
        """Return the design effect of each test. Test ``tests[i]`` takes the row ``rows[i]``.

        ``nodes`` has each test's node. With a the weight that a test takes of a cluster and z its
        share of the node, m = Σ (a − n·z)² / (N·z·(1 − z)).
        """
        own = None if self.row_weight is None else gather(self.row_weight, rows)
        bound = len(nodes) * len(self.sizes)
        keys, taken = sum_by_key(
            tests * len(self.sizes) + gather(self.row_cluster, rows), own, bound
        )
        test, cluster = unpack(keys, len(self.sizes))
        share = totals(test, taken, len(nodes)) / self.weight[nodes]
        spread = totals(test, taken * (taken - 2 * share[test] * self.sizes[cluster]), len(nodes))
        spread += share**2 * self.squares[nodes]
        size = spread / np.maximum(self.weight[nodes] * share * (1 - share), TIE)
        effects: Floats = 1 + self.correlation[nodes] * np.maximum(size - 1, 0)
        return effects
