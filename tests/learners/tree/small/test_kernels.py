"""The small tree's kernels against slow, obvious versions."""

import math
from itertools import combinations, product

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import workloads
from cuelearn.learners.tree.small import (
    _growing,
    _level,
    _lookahead,
    _pruning,
    _sets,
    _tallies,
)
from cuelearn.learners.tree.small._choosing import choose_tests
from cuelearn.learners.tree.small._growing import leaf_errors, leaf_loss
from cuelearn.learners.tree.small._level import Task
from cuelearn.learners.tree.small._scoring import candidates
from cuelearn.learners.tree.small._sets import best_tests
from tests.learners.tree.small.tables import mixed

MIN_CASES = 2


def entropy(counts):
    return -sum(count * math.log(count / sum(counts)) for count in counts if count > 1e-9)


def gain(taken, whole):
    return entropy(whole) - entropy(taken) - entropy(whole - taken)


class Slot:
    """A view at a node, as plain sets of rows."""

    def __init__(self, task, level, node, view):
        self.task, self.rows = task, set(level.rows[level.row_node == node].tolist())
        self.is_text, self.everywhere = task.views[view].kind == "words", {}
        for row, item in zip(*(part.tolist() for part in task.views[view].entries()), strict=True):
            self.everywhere.setdefault(item, set()).add(row)
        self.having = {item: rows & self.rows for item, rows in sorted(self.everywhere.items())}

    def counts(self, rows):
        rows = list(rows)
        return np.bincount(self.task.classes[rows], self.task.weights[rows], self.task.n_classes)

    def weight(self, rows):
        return self.counts(rows).sum()

    def gain(self, rows):
        if min(self.weight(rows), self.weight(self.rows - rows)) < MIN_CASES:
            return -math.inf
        return gain(self.counts(rows), self.counts(self.rows))

    def evidence(self, item):
        outside = self.counts(set(range(len(self.task.classes))) - self.rows) + 1
        lift = self.counts(self.everywhere[item] - self.rows) / (outside / outside.sum()) + 4
        shares = self.counts(self.rows) / self.weight(self.rows)
        return self.counts(self.having[item]) @ np.log(lift / (shares @ lift))

    def best_set(self, items, shortlist):
        """Return the gain less the cost of the best item or of two greedy sets, and its items."""
        cost = math.log(len(items))
        discount = {item: min(max(self.evidence(item), 0), cost * self.is_text) for item in items}
        single = max(items, key=lambda item: self.gain(self.having[item]))
        found = [(self.gain(self.having[single]) - cost, [single])]
        listed = sorted(items, key=lambda item: -self.gain(self.having[item]) - discount[item])
        unused = listed = listed[:shortlist]
        while unused and len(found) < 3:
            seed = unused[0]
            chosen, rows, paid = [seed], self.having[seed], cost - discount[seed]
            while len(chosen) < min(64, len(items)):
                price = math.log((len(items) - len(chosen)) / (len(chosen) + 1))
                prices = {item: max(price - discount[item], math.log(2)) for item in items}
                worth = {
                    item: self.gain(rows | self.having[item]) - self.gain(rows) - prices[item]
                    for item in listed
                    if self.weight(self.having[item] - rows) >= MIN_CASES
                }
                if not worth or worth[item := max(worth, key=worth.get)] <= 0:
                    break
                chosen, rows, paid = [*chosen, item], rows | self.having[item], paid + prices[item]
            found.append((self.gain(rows) - paid, sorted(chosen)))
            unused = [item for item in unused if item not in chosen]
        return max(found, key=lambda one: round(one[0], 6))


def slots(seed):
    """Yield each slot of the first three levels: its level, candidates, number and slow twin."""
    weights = np.random.default_rng(seed).uniform(0.5, 2, 300)  # so that nothing ties
    weights *= weights.sum() / (weights @ weights)  # so that each unit is worth a row
    task = Task.of(mixed(seed, sample_weight=weights), MIN_CASES, None)
    level = _growing._root(task)
    for _ in range(3):
        for tally in level.tallies:
            found = candidates(tally, level.counts, task.min_cases)
            for number, first in enumerate(found.starts):
                slot = Slot(task, level, tally.pair_node[first], tally.pair_view[first])
                yield level, found, number, slot
        choice = choose_tests(task, level)
        _, level = _growing._descend(task, level, choice, np.zeros_like(level.nodes))


@pytest.mark.parametrize("seed", range(3))
def test_gains_of_single_items_and_cuts(seed):
    for _, found, number, slot in slots(seed):
        own = found.slot == number
        gains = dict(zip(found.tally.pair_item[own].tolist(), found.gain[own], strict=True))
        having = {item: rows for item, rows in slot.having.items() if rows}
        if found.tally.family == "scales":
            cuts = list(having)[:-1]
            having = {cut: set().union(*(r for i, r in having.items() if i <= cut)) for cut in cuts}
        elif not slot.is_text and len(having) == 2 and set().union(*having.values()) == slot.rows:
            del having[max(having, key=lambda item: slot.weight(having[item]))]
        expected = {item: slot.gain(rows) for item, rows in having.items()}
        assert {item: one for item, one in gains.items() if one > -math.inf} == pytest.approx(
            {item: one for item, one in expected.items() if one > -math.inf}, abs=1e-8
        )


@pytest.mark.parametrize("block", [7, 1 << 18])
def test_evidence_from_outside_a_node(block, monkeypatch):
    monkeypatch.setattr(_level, "_BLOCK", block)
    for level, found, number, slot in slots(0):
        if slot.is_text:
            own = found.slot == number
            nats = level.background.evidence(found.tally, level.counts)[own]
            expected = [slot.evidence(item) for item in found.tally.pair_item[own]]
            assert nats == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("seed", "shortlist"), [(0, 1024), (1, 1024), (2, 3), (3, 5)])
def test_sets_are_those_of_a_plain_greedy_search(seed, shortlist, monkeypatch):
    monkeypatch.setattr("cuelearn.learners.tree.small._sets._SHORTLIST", shortlist)
    monkeypatch.setattr("cuelearn.learners.tree.small._sets._FEWEST_FOR_LONG", math.inf)
    sizes = []
    for level, found, number, slot in slots(seed):
        if found.tally.family != "scales" and found.n_allowed[number] > 1:
            [offers] = best_tests([found], level, MIN_CASES)
            own, items = found.slot == number, found.tally.pair_item
            score, chosen = slot.best_set(items[own & (found.gain > -np.inf)].tolist(), shortlist)
            assert offers.gain[number] - offers.cost[number] == pytest.approx(score)
            assert items[own & offers.takes].tolist() == chosen
            sizes.append(len(chosen))
    assert max(sizes) > 2


@pytest.mark.parametrize("size", [2, 3])
def test_the_best_interaction_is_found(size, monkeypatch):
    monkeypatch.setattr(_lookahead, "_BLOCK", 16)
    rng = np.random.default_rng(size)
    signs = rng.choice(np.array([-1, 1], dtype=np.int8), (7, 200))
    classes, weights = rng.integers(3, size=200), rng.uniform(0.5, 2, 200)
    gains = {
        views: gain(
            np.bincount(classes, weights * (signs[list(views)].prod(axis=0) > 0)),
            np.bincount(classes, weights),
        )
        for views in combinations(range(7), size)
    }
    score, views = _lookahead._best_interaction(signs, classes, weights, size)
    assert tuple(views) == max(gains, key=gains.get)
    assert score == pytest.approx(max(gains.values()) - math.log(len(gains)))


def every_subtree(tree, keeps, node=0):
    """Return the leaves of each way to cut the kept tree short."""
    if not keeps[node]:
        return [[node]]
    first = tree.first_child[node]
    below = product(every_subtree(tree, keeps, first), every_subtree(tree, keeps, first + 1))
    return [[node], *(left + right for left, right in below)]


def errors(tree, leaves):
    return tree.counts[leaves].sum(axis=1) - tree.counts[leaves].max(axis=1)


@pytest.mark.parametrize("seed", range(4))
def test_pruning_keeps_the_subtree_of_least_loss(seed, monkeypatch):
    tree = _growing.grow(Task.of(mixed(seed), MIN_CASES, 4))
    monkeypatch.setattr(_pruning, "_SHIFT_MARGINS", 1e9)
    tree.trust[:] = 0
    loss = leaf_loss(tree.counts) + 1
    best = min(every_subtree(tree, tree.first_child > 0), key=lambda leaves: loss[leaves].sum())
    assert every_subtree(tree, _pruning.prune(tree))[-1] == best


@pytest.mark.parametrize("seed", range(4))
def test_each_size_gets_the_subtree_with_the_fewest_errors(seed, monkeypatch):
    monkeypatch.setattr(_pruning, "_ERRORS_PER_BIT", 0)
    tree = _growing.grow(Task.of(mixed(seed), MIN_CASES, 4))
    keeps = tree.first_child > 0
    every = [(errors(tree, leaves).sum(), len(leaves)) for leaves in every_subtree(tree, keeps)]
    subtrees = _pruning.Subtrees(tree, keeps, 12)
    for size in range(1, 13):
        leaves = every_subtree(tree, subtrees.keeps(size))[-1]
        assert (errors(tree, leaves).sum(), len(leaves)) == min(e for e in every if e[1] <= size)
        assert subtrees.errors(size) == errors(tree, leaves).sum()


@pytest.mark.parametrize(("seed", "min_cases"), [(0, 2), (1, 1), (2, 0.2), (3, 5)])
def test_growing_skips_only_what_pruning_would_remove(seed, min_cases, monkeypatch):
    learner, data = cl.TreeClassifier(min_cases=min_cases), mixed(seed, n=600)
    tree = learner.learn(data)
    monkeypatch.setattr(_growing, "may_pay", lambda counts, *_: leaf_errors(counts) > 0)
    assert str(learner.learn(data)) == str(tree)


@pytest.mark.parametrize("most", [0, 3000])
def test_the_tree_does_not_depend_on_which_views_share_a_tally(most, monkeypatch):
    data = cl.Dataset.from_table(*workloads.mixed_missing(1000))
    tree = cl.TreeClassifier().learn(data)
    monkeypatch.setattr(_tallies, "_MOST_ENTRIES", {"values": most, "scales": most})
    assert str(cl.TreeClassifier().learn(data)) == str(tree)


@pytest.mark.parametrize("seed", range(3))
def test_a_long_set_has_the_gain_and_the_cost_of_its_items(seed):
    for _, found, number, slot in slots(seed):
        if found.tally.family != "scales" and found.n_allowed[number] > 2:
            pool, pairs = _sets._pool_of(found, np.array([number]))
            whole, seed_pair = slot.counts(slot.rows)[np.newaxis], found.gain[pairs].argmax()
            (gained,), (cost,), takes = _sets.long_sets(pool, pairs == pairs[seed_pair], whole, 2)
            if gained > -math.inf:
                rows = set().union(*(slot.having[item] for item in pool.pair_item[takes]))
                assert gained == pytest.approx(slot.gain(rows))
                assert cost == pytest.approx(math.log(math.comb(len(pairs), takes.sum())))
