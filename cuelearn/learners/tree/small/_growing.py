"""Grow a tree a level at a time, as far as pruning could keep it."""

from __future__ import annotations

import math

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, gather
from cuelearn.learners.tree.c45._problem import Pessimism
from cuelearn.learners.tree.small._choosing import Choice, Test, choose_tests
from cuelearn.learners.tree.small._level import Background, Level, Task
from cuelearn.learners.tree.small._tallies import root_tallies
from cuelearn.models import check_cells

_PESSIMISM = Pessimism(confidence=0.25)
_ROWS_AT_UNIT_CHARGE = 40_000


def leaf_errors(counts: Floats) -> Floats:
    """Return the training errors of leaves with these (..., classes) weights."""
    errors: Floats = counts.sum(axis=-1) - counts.max(axis=-1)
    return errors


def leaf_loss(counts: Floats) -> Floats:
    """Return C4.5's pessimistic errors for leaves with these (..., classes) weights."""
    return _PESSIMISM.charge(counts.sum(axis=-1), leaf_errors(counts))


def charge_per_test(rows: float) -> float:
    """Return one error, or more in a large table, where chance differences are larger."""
    return max(1, math.sqrt(rows / _ROWS_AT_UNIT_CHARGE))


def may_pay(counts: Floats, min_cases: float, charge: float) -> Bools:
    """Say of each node whether the best imaginable test would survive pruning.

    That test makes no error, and gives one branch the fewest rows allowed.
    """
    rest = counts.sum(axis=-1) - min_cases
    least = _PESSIMISM.charge(min_cases, 0) + _PESSIMISM.charge(rest.clip(min_cases), 0) + charge
    pays: Bools = (rest >= min_cases) & (least < leaf_loss(counts))
    return pays


_PATIENCE = 3  # a branch ends after so many tests in a row that gain less than they cost


@frozen(eq=False)
class GrownTree:
    """An unpruned tree, numbered breadth first. An ``else`` child comes right after its sibling."""

    counts: Floats
    """(nodes, classes)."""
    first_child: Ints
    """0 for a leaf."""
    surplus: Floats
    """The gain less the cost of each node's test."""
    trust: Floats
    """How far the values that each test names can be trusted, from 0 to 1."""
    costs: Floats
    """Of an error on each class."""
    tests: dict[int, Test]
    levels: list[Ints]
    """The nodes that have a test, for each depth."""
    has_interactions: bool


def grow(task: Task) -> GrownTree:
    """Split nodes until they are too deep, no test could pay, or tests keep failing to."""
    level = _root(task)
    counts, n_nodes = [level.counts], 1
    levels = [level.nodes[:0]]
    surpluses: list[Floats] = [np.empty(0)]
    trusts: list[Floats] = [np.empty(0)]
    tests: dict[int, Test] = {}
    has_interactions = False
    while level.tallies:
        choice = choose_tests(task, level)
        first_child = n_nodes + 2 * (choice.splits.cumsum() - 1)
        n_nodes += 2 * len(choice.tests)
        check_cells(n_nodes * task.n_classes, "nodes × classes")
        levels.append(level.nodes[choice.splits])
        surpluses.append(choice.surplus[choice.splits])
        tests |= choice.tests
        has_interactions |= bool(choice.is_interacting.any())
        child_counts, level = _descend(task, level, choice, first_child)
        trusts.append(choice.trust[choice.splits])
        counts.append(child_counts[:, choice.splits].swapaxes(0, 1).reshape(-1, task.n_classes))
    parents = np.concatenate(levels)
    first_child, surplus = np.zeros(n_nodes, dtype=np.intp), np.zeros(n_nodes)
    first_child[parents], surplus[parents] = np.arange(1, n_nodes, 2), np.concatenate(surpluses)
    trust = np.zeros(n_nodes)
    trust[parents] = np.concatenate(trusts)
    arrays = np.concatenate(counts), first_child, surplus, trust, task.costs
    return GrownTree(*arrays, tests, levels, has_interactions)


def _root(task: Task) -> Level:
    rows = np.arange(len(task.classes))
    row_node = np.zeros_like(rows)
    counts = task.count(rows, row_node, 1)
    tallies = list(root_tallies(task.views, task.classes, task.weights))
    return Level(
        depth=0,
        nodes=np.array([0]),
        counts=counts,
        promise=np.zeros((1, len(task.views))),
        failures=np.array([0]),
        is_interacting=np.array([False]),
        above=(np.zeros(1, dtype=np.intp), np.zeros(1)),
        rows=rows,
        row_node=row_node,
        tallies=[tally for tally in tallies if len(tally.pair_node)],
        background=Background.of(task.views, tallies, counts[0]),
    )


def _descend(task: Task, level: Level, choice: Choice, first_child: Ints) -> tuple[Floats, Level]:
    """Return the (2, nodes, classes) weights of a level's children, and the level of open ones."""
    n_nodes = len(level.nodes)
    row_child = gather(choice.goes_else, level.rows) * n_nodes + level.row_node
    counts = task.count(level.rows, row_child, 2 * n_nodes).reshape(2, n_nodes, -1)
    failures = np.where((choice.surplus < 0) & ~choice.is_interacting, level.failures + 1, 0)
    is_open = may_pay(counts, task.min_cases, charge_per_test(task.total_weight))
    is_open &= choice.splits & (failures < _PATIENCE) & (level.depth + 1 < task.max_depth)
    children = np.where(is_open, is_open.cumsum().reshape(2, n_nodes) - 1, -1)
    sides, parents = is_open.nonzero()
    row_node = gather(children.ravel(), row_child)
    stays = (row_node >= 0).nonzero()[0]
    tallies = []
    while level.tallies and len(parents):  # each is freed as soon as it is split
        tallies.append(level.tallies.pop().split(choice.goes_else, children, task.min_cases))
    return counts, Level(
        depth=level.depth + 1,
        nodes=first_child[parents] + sides,
        counts=counts[is_open],
        promise=choice.promise[parents],
        failures=failures[parents],
        is_interacting=choice.is_interacting[parents],
        above=(choice.view[parents], choice.trust[parents]),
        rows=gather(level.rows, stays),
        row_node=gather(row_node, stays),
        tallies=[tally for tally in tallies if len(tally.pair_node)],
        background=level.background,
    )
