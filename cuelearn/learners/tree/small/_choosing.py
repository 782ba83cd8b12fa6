"""Choose a test for every node of a level."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, gather, run_lengths, run_starts, totals, xlogx
from cuelearn.learners._evidence import RESTS_ON_GROUPS, TIE, Clusters, gain_of, luck, naming_cost
from cuelearn.learners.tree.small._level import Level, Task
from cuelearn.learners.tree.small._lookahead import interacting_test
from cuelearn.learners.tree.small._scoring import Candidates, Offers, candidates, reliability
from cuelearn.learners.tree.small._sets import best_tests

_BORROWED_ROWS = 30
_BORROWED_SHARE = 0.5
_TOP_LEVELS = 2
_LARGE_SHARE = 1 / 8


class Test(NamedTuple):
    """What sends a row down a node's first branch."""

    view: int
    items: list[int]
    """The items that it takes; on a scale, the two at the node between which it cuts."""
    is_complete: bool
    """On a scale, whether all the node's rows have a value, so that either side may be else."""


@frozen(eq=False)
class Choice:
    """The tests of a level."""

    tests: dict[int, Test]
    """For the nodes that have one, by their numbers in the tree."""
    view: Ints
    """Of each node's test; -1 if it has none."""
    surplus: Floats
    """Each test's gain less its cost, which includes that of naming the view."""
    is_interacting: Bools
    promise: Floats
    """What the nodes' children inherit."""
    goes_else: Bools
    """For each row of the table."""
    trust: Floats
    """The ``reliability`` of the values that each test names, here or just above."""

    @property
    def splits(self) -> Bools:
        return self.view >= 0


def choose_tests(task: Task, level: Level) -> Choice:
    """Give each node the test whose gain most exceeds its cost, unless an interaction is better.

    Few rows cannot tell a good view from a lucky one, so a view also gets a little credit for how
    it did above the node. In a large node that credit is too small to matter.
    """
    found = [candidates(tally, level.counts, task.min_cases) for tally in level.tallies]
    offers = best_tests(found, level, task.min_cases)
    gain, score = np.full((2, *level.promise.shape), -np.inf)
    if task.groups is not None:
        _judge_by_groups(task, level, found, offers)
    trust = np.zeros(level.promise.shape)
    trust[np.arange(len(trust)), level.above[0]] = level.above[1]
    for one, offer in zip(found, offers, strict=True):
        slots = offer.node, offer.view
        if one.tally.family == "values":
            trust[slots] = np.maximum(trust[slots], reliability(one, level.counts))
        # The values of a column that all but decides the class are no lucky finds.
        gain[slots], score[slots] = offer.gain, offer.gain - offer.cost * (1 - trust[slots] ** 8)
    weight = level.counts.sum(axis=1, keepdims=True)
    promise = (np.maximum(score, 0) + _BORROWED_ROWS * level.promise) / (weight + _BORROWED_ROWS)
    score += _BORROWED_SHARE * np.minimum(weight, _BORROWED_ROWS) * level.promise
    n_views = (gain > -np.inf).sum(axis=1)
    best = (score >= score.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
    view = np.where(n_views > 0, best, -1)

    is_interacting = np.zeros(len(view), dtype=bool)
    if task.looks_ahead and level.depth + 2 <= task.max_depth:
        for node, bar in _worth_a_look(task, level, gain, score):
            views = np.argsort(-np.rint(score[node] / TIE), kind="stable")[: n_views[node]]
            views = views[[task.views[number].kind != "falling" for number in views]]
            is_stuck = level.is_interacting[node] or score[node].max() < 2 * luck(
                level.counts[node]
            )
            if len(views) < 2:
                continue
            if test := interacting_test(task, level, found, node, views, bar, is_stuck):
                number, takes = test
                view[node] = _replace(offers[number], found[number], takes, level.counts[node])
                is_interacting[node] = True

    tests: dict[int, Test] = {}
    surplus, goes_else = -np.log(np.maximum(n_views, 1)), np.ones(len(task.classes), dtype=bool)
    for one, offer in zip(found, offers, strict=True):
        if (wins := offer.view == view[offer.node]).any():
            takes = offer.takes & gather(wins, one.slot)
            goes_else[one.tally.rows_with(takes)] = False
            surplus[offer.node[wins]] += offer.gain[wins] - offer.cost[wins]
            nodes = level.nodes[offer.node[wins]].tolist()
            tests.update(zip(nodes, _tests(one, takes.nonzero()[0]), strict=True))
    return Choice(
        tests, view, surplus, is_interacting, promise, goes_else, trust[np.arange(len(view)), view]
    )


def _judge_by_groups(
    task: Task, level: Level, found: Sequence[Candidates], offers: Sequence[Offers]
) -> None:
    """Divide the gain of each offer that rests on groups by its design effect, or drop it."""
    assert task.groups is not None
    clusters = Clusters.of(task.groups, task.classes, task.weights, level.rows, level.row_node)
    margin = luck(level.counts)
    for one, offer in zip(found, offers, strict=True):
        tally = one.tally
        is_asked = (clusters.correlation[offer.node] > 0) & (offer.gain > -np.inf)
        takes = offer.takes & gather(is_asked, one.slot)
        cell_slot = gather(np.where(takes, one.slot, -1), tally.cell_pair)
        entries = gather(cell_slot >= 0, tally.entry_cell).nonzero()[0]
        slots, rows = gather(cell_slot, tally.entry_cell[entries]), tally.entry_row[entries]
        if tally.family == "words":  # a row may have several of a set's words
            rows, firsts = np.unique(rows, return_index=True)
            slots = slots[firsts]
        effects = clusters.design_effects(slots, rows, offer.node)
        offer.gain[:] /= np.where(effects > RESTS_ON_GROUPS, effects, 1)
        is_weak = offer.gain - offer.cost < margin[offer.node]
        offer.gain[is_weak & (effects > RESTS_ON_GROUPS)] = -np.inf


def _worth_a_look(
    task: Task, level: Level, gain: Floats, score: Floats
) -> Sequence[tuple[int, float]]:
    """Return the nodes at which to look for interactions, each with the score to beat.

    Looking is dear. It is done near the root, in large nodes without a clearly good test, and to
    complete an interaction. As that takes several tests, it must gain twice as much as one.
    """
    weight, margin = level.counts.sum(axis=1), luck(level.counts)
    is_stuck = (weight >= _LARGE_SHARE * task.total_weight) & (score.max(axis=1) < 2 * margin)
    bar = 2 * gain.max(axis=1) + margin
    entropy = np.log(2) * (xlogx(weight) - xlogx(level.counts).sum(axis=1))
    is_possible = np.isfinite(bar) & (bar < np.minimum(entropy, np.log(2) * weight))
    looks = is_possible & (is_stuck | level.is_interacting | (level.depth < _TOP_LEVELS))
    return list(zip(looks.nonzero()[0].tolist(), bar[looks].tolist(), strict=True))


def _replace(offers: Offers, found: Candidates, takes: Bools, whole: Floats) -> int:
    """Make the test that takes these pairs the offer of their slot, and return its view."""
    tally, slot = found.tally, found.slot[takes.argmax()]
    offers.takes[found.slot == slot] = takes[found.slot == slot]
    cells = gather(takes, tally.cell_pair)
    taken = totals(tally.cell_class[cells], tally.cell_weight[cells], len(whole))
    offers.gain[slot] = gain_of(taken[np.newaxis], whole)[0]
    n_named = 1 if tally.family == "scales" else int(takes.sum())
    offers.cost[slot] = naming_cost(found.n_allowed[[slot]], n_named)[0]
    return int(offers.view[slot])


def _tests(found: Candidates, pairs: Ints) -> Sequence[Test]:
    """Return a test for each slot in which some of these pairs lie."""
    tally, starts = found.tally, run_starts(found.slot[pairs])
    ends = starts + run_lengths(starts, len(pairs))
    if tally.family == "scales":
        items = tally.pair_item[pairs[ends - 1, np.newaxis] + (0, 1)].tolist()
    else:
        taken = tally.pair_item[pairs].tolist()
        items = [taken[start:end] for start, end in zip(starts, ends, strict=True)]
    views, slots = tally.pair_view[pairs[starts]], found.slot[pairs[starts]]
    return list(map(Test, views.tolist(), items, found.is_complete[slots].tolist()))
