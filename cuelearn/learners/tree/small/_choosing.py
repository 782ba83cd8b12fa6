"""Choose a test for every node of a level."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, gather, run_lengths, run_starts, xlogx
from cuelearn.learners._evidence import TIE, luck
from cuelearn.learners.tree.small._level import Level, Task
from cuelearn.learners.tree.small._lookahead import interacting_test
from cuelearn.learners.tree.small._scoring import Candidates, Offers, candidates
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
    splits: Bools
    surplus: Floats
    """Each test's gain less its cost, which includes that of naming the view."""
    is_interacting: Bools
    promise: Floats
    """What the nodes' children inherit."""
    goes_else: Bools
    """For each row of the table."""


def choose_tests(task: Task, level: Level) -> Choice:
    """Give each node the test whose gain most exceeds its cost, unless an interaction is better.

    Few rows cannot tell a good view from a lucky one, so a view also gets a little credit for how
    it did above the node. In a large node that credit is too small to matter.
    """
    found = [candidates(tally, level.counts, task.min_cases) for tally in level.tallies]
    offers = best_tests(found, level, task.min_cases)
    gain, score = np.full((2, *level.promise.shape), -np.inf)
    for offer in offers:
        gain[offer.node, offer.view] = offer.gain
        score[offer.node, offer.view] = offer.gain - offer.cost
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
            if len(views) > 1 and (test := interacting_test(task, level, found, node, views, bar)):
                number, pair = test
                _replace(offers[number], found[number], pair)
                view[node], is_interacting[node] = found[number].tally.pair_view[pair], True

    tests: dict[int, Test] = {}
    surplus, goes_else = -np.log(np.maximum(n_views, 1)), np.ones(len(task.classes), dtype=bool)
    for one, offer in zip(found, offers, strict=True):
        if (wins := offer.view == view[offer.node]).any():
            takes = offer.takes & gather(wins, one.slot)
            goes_else[one.tally.rows_with(takes)] = False
            surplus[offer.node[wins]] += offer.gain[wins] - offer.cost[wins]
            nodes = level.nodes[offer.node[wins]].tolist()
            tests.update(zip(nodes, _tests(one, takes.nonzero()[0]), strict=True))
    return Choice(tests, n_views > 0, surplus, is_interacting, promise, goes_else)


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


def _replace(offers: Offers, found: Candidates, pair: int) -> None:
    """Make a pair's own test the offer of its slot."""
    slot = found.slot[pair]
    pairs = found.starts.copy()
    pairs[slot] = pair
    new, is_own = found.offers(pairs), found.slot == slot
    offers.gain[slot], offers.cost[slot] = new.gain[slot], new.cost[slot]
    offers.takes[is_own] = new.takes[is_own]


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
