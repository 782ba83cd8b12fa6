"""Choose the short set of values or words that a test names."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from attrs import evolve

from cuelearn._arrays import (
    Bools,
    Floats,
    Ints,
    gather,
    owners_of,
    run_lengths,
    run_starts,
    xlogx,
)
from cuelearn.learners._evidence import TIE, nats_to_pick
from cuelearn.learners.tree.small._background import Background
from cuelearn.learners.tree.small._level import Level
from cuelearn.learners.tree.small._scoring import Candidates, Offers, first_best
from cuelearn.learners.tree.small._tallies import Tally

_LARGEST_SET = 12
_SETS_PER_NODE = 4
_STARTS = 2
_SHORTLIST = 1024  # values or words, among which a set is grown
_LEAST_COST = math.log(2)


def best_tests(found: Sequence[Candidates], level: Level, min_cases: float) -> list[Offers]:
    """Return each slot's best test, with sets for texts and for each node's best nominal views."""
    offers = [one.best_offers() for one in found]
    scores = np.full(level.promise.shape, -np.inf)
    for one, offer in zip(found, offers, strict=True):
        if one.tally.family == "values":
            score = np.rint((offer.gain - offer.cost) / TIE)
            scores[offer.node, offer.view] = np.where(one.n_allowed > 1, score, -np.inf)
    is_promising = np.zeros(scores.shape, dtype=bool)
    best_views = np.argsort(-scores, kind="stable")[:, :_SETS_PER_NODE]
    np.put_along_axis(is_promising, best_views, True, axis=1)
    for one, offer in zip(found, offers, strict=True):
        widens = (one.n_allowed > 1) & (one.tally.family != "scales")
        if one.tally.family == "values":
            widens &= is_promising[offer.node, offer.view]
        if widens.any():
            _widen(offer, one, widens.nonzero()[0], level, min_cases)
    return offers


def _widen(best: Offers, found: Candidates, slots: Ints, level: Level, min_cases: float) -> None:
    """Replace the offers of these slots by sets, where those have a higher gain − cost.

    The best item need not be in the best set, so the search starts again from the best item that
    no set has had yet.
    """
    whole, n_items = level.counts[best.node[slots]], found.n_allowed[slots]
    pool, pairs, discount = _pool(found, slots, whole, level.background)
    unused, starts = found.gain[pairs] + discount, run_starts(pool.pair_node)
    slot_changes = np.zeros(len(found.starts), dtype=bool)
    for _ in range(_STARTS):
        seeds = first_best(unused, starts, pool.pair_node)
        seeds = seeds[unused[seeds] > -np.inf]
        gain, cost, takes = _grow_sets(pool, seeds, whole, n_items, discount, min_cases)
        is_better = gain - cost > (best.gain - best.cost)[slots] + TIE
        slot_changes[slots] = is_better
        best.gain[slot_changes], best.cost[slot_changes] = gain[is_better], cost[is_better]
        best.takes[gather(slot_changes, found.slot)] = False  # also items outside the pool
        best.takes[pairs[takes & gather(is_better, pool.pair_node)]] = True
        unused[takes] = -np.inf


def _pool(
    found: Candidates, slots: Ints, whole: Floats, background: Background
) -> tuple[Tally, Ints, Floats]:
    """Return the items that the set of each slot may take: those of the most gain + discount.

    A word's *discount* is the evidence for it outside the node, from 0 to ln V among V items.

    Args:
        found: The candidates of a tally.
        slots: (sets,): the slot of each set, ascending.
        whole: The (sets, classes) weights of the sets' nodes.
        background: The words' classes in the whole table.

    Returns:
        A tally in which each set stands where a node did, and for each of its pairs the number in
        ``found`` and the discount.
    """
    set_of_slot, n_items = np.full(len(found.starts), -1), found.n_allowed[slots]
    set_of_slot[slots] = np.arange(len(slots))
    pool = evolve(found.tally, pair_node=gather(set_of_slot, found.slot))
    in_pool = (pool.pair_node >= 0) & (found.gain > -np.inf)
    if pool.family == "values":  # cells are enough, as a row has one value
        pool = evolve(pool, entry_row=pool.entry_row[:0], entry_cell=pool.entry_cell[:0])
    pool, pairs = pool.keeping(in_pool), in_pool.nonzero()[0]

    discount: Floats = np.zeros(len(pairs))
    if pool.family == "words":
        discount = background.evidence(pool, whole).clip(0, gather(np.log(n_items), pool.pair_node))
    if n_items.max() <= _SHORTLIST:
        return pool, pairs, discount
    is_listed = _shortlisted(found.gain[pairs] + discount, pool.pair_node, n_items)
    return pool.keeping(is_listed), pairs[is_listed], discount[is_listed]


def _shortlisted(worth: Floats, sets: Ints, n_items: Ints) -> Bools:
    """Return whether each pair's rank by falling worth, within its set, is below ``_SHORTLIST``.

    ``worth`` and the ascending ``sets`` are (pairs,). ``n_items`` is (sets,), and counts the pairs.
    """
    crowded = gather(n_items > _SHORTLIST, sets).nonzero()[0]
    owners, is_listed = sets[crowded], np.ones(len(sets), dtype=bool)
    ranked = crowded[np.lexsort((-np.rint(worth[crowded] / TIE), owners))]
    is_listed[ranked] = np.arange(len(ranked)) - owners.searchsorted(owners) < _SHORTLIST
    return is_listed


def _grow_sets(
    pool: Tally, seeds: Ints, whole: Floats, n_items: Ints, discount: Floats, min_cases: float
) -> tuple[Floats, Floats, Bools]:
    """Widen each seed while the best further item gains more than it costs.

    Among V items the k-th costs ln C(V, k) − ln C(V, k − 1) less its discount, but at least ln 2.

    Args:
        pool: The items that each set may take.
        seeds: The first pair of some of the sets.
        whole: The (sets, classes) weights of the sets' nodes.
        n_items: V for each set.
        discount: For each pair.
        min_cases: The least weight that an item must add, and that a set must leave.

    Returns:
        The gain and the cost of each set, and whether each pair is taken.
    """
    taken = np.zeros_like(whole)
    cost, takes = np.log(n_items), np.zeros(len(discount), dtype=bool)
    rest, origins = pool, np.arange(len(discount))  # the rows and items that no set has yet
    newest, growing = seeds, pool.pair_node[seeds]
    cost[growing] -= discount[seeds]
    for size in range(2, _LARGEST_SET + 2):
        takes[origins[newest]] = True
        is_new = gather(takes, origins)
        cells = gather(is_new, rest.cell_pair).nonzero()[0]
        cell_set = rest.pair_node[rest.cell_pair[cells]]
        taken[cell_set, rest.cell_class[cells]] += rest.cell_weight[cells]
        if size > _LARGEST_SET or not len(growing):
            break
        rest = rest.without_rows_with(is_new)
        is_growing = np.zeros(len(whole), dtype=bool)
        is_growing[growing] = True
        keeps = gather(is_growing, rest.pair_node) & (rest.pair_weight >= min_cases)
        if not keeps.any():
            break
        rest, origins = rest.keeping(keeps), origins[keeps]

        rises = _rises(rest, taken, whole - taken, min_cases)
        prices = np.log(np.maximum(n_items - size + 1, 1) / size)
        prices = np.maximum(gather(prices, rest.pair_node) - gather(discount, origins), _LEAST_COST)
        starts = run_starts(rest.pair_node)
        best = first_best(rises - prices, starts, owners_of(run_lengths(starts, len(rises))))
        newest = best[rises[best] > prices[best] + TIE]
        growing = rest.pair_node[newest]
        cost[growing] += prices[newest]
    gain = nats_to_pick(taken.sum(axis=1), whole.sum(axis=1)) - nats_to_pick(taken, whole).sum(
        axis=1
    )
    return np.where(taken.any(axis=1), gain, -np.inf), cost, takes


def _rises(rest: Tally, taken: Floats, left: Floats, min_cases: float) -> Floats:
    """Return what each item would add to the gain of its set, given (sets, classes) weights."""
    places = gather(rest.pair_node, rest.cell_pair) * taken.shape[1] + rest.cell_class
    within = _change(gather(taken.ravel(), places), rest.cell_weight, gather(left.ravel(), places))
    all_taken = gather(taken.sum(axis=1), rest.pair_node)
    all_left = gather(left.sum(axis=1), rest.pair_node)
    rises = _change(all_taken, rest.pair_weight, all_left) - np.bincount(rest.cell_pair, within)
    return np.where(all_left - rest.pair_weight >= min_cases, rises, -np.inf)


def _change(taken: Floats, more: Floats, left: Floats) -> Floats:
    """Return by how much ``nats_to_pick`` grows when more of the rows left are taken."""
    nats = xlogx(taken) - xlogx(taken + more)
    nats += xlogx(left) - xlogx(left - more)
    nats *= math.log(2)
    return nats
