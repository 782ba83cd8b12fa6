"""Choose the set of values or words that a test names."""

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
    totals,
    xlogx,
)
from cuelearn.learners._evidence import TIE, gain_of, naming_cost, nats_to_pick
from cuelearn.learners.tree.small._level import Background, Level
from cuelearn.learners.tree.small._scoring import Candidates, Offers, first_best
from cuelearn.learners.tree.small._tallies import Tally

_LARGEST_SET = 64  # that is grown an item at a time
_FEWEST_FOR_LONG = 12  # items, with which a set is also sought as a whole
_LONG_SURCHARGE = 1.15  # a long set must beat a short one clearly
_TURNS = 4
_PRIOR_ROWS = 4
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
    no set has had yet. Last, the best set so far may become a long one.
    """

    def adopt(gain: Floats, cost: Floats, takes: Bools, surcharge: float = 1) -> None:
        is_better = gain - cost * surcharge > (best.gain - best.cost)[slots] + TIE
        changes = np.zeros(len(found.starts), dtype=bool)
        changes[slots] = is_better
        best.gain[changes], best.cost[changes] = gain[is_better], cost[is_better]
        best.takes[gather(changes, found.slot)] = False  # also items outside the pool
        best.takes[pairs[takes & gather(is_better, pool.pair_node)]] = True

    whole, n_items = level.counts[best.node[slots]], found.n_allowed[slots]
    pool, pairs, discount = _shortlist(found, slots, whole, level.background)
    unused, starts = found.gain[pairs] + discount, run_starts(pool.pair_node)
    for _ in range(_STARTS):
        seeds = first_best(unused, starts, pool.pair_node)
        seeds = seeds[unused[seeds] > -np.inf]
        gain, cost, takes = _grow_sets(pool, seeds, whole, n_items, discount, min_cases)
        adopt(gain, cost, takes)
        unused[takes] = -np.inf
    if len(slots := slots[n_items > _FEWEST_FOR_LONG]):
        (pool, pairs), whole = _pool_of(found, slots), level.counts[best.node[slots]]
        adopt(*long_sets(pool, best.takes[pairs], whole, min_cases), _LONG_SURCHARGE)


def long_sets(
    pool: Tally, takes: Bools, whole: Floats, min_cases: float
) -> tuple[Floats, Floats, Bools]:
    """Find sets of any length, which pay as a whole even if no item pays for its own name.

    In each turn a set takes the items whose rows are likelier under its class shares than under
    those of the rest, by more than the price ln((V − k) / k) of one more name. k of V items cost
    ln C(V, k).

    Args:
        pool: The items that each set may take.
        takes: The pairs from which the sets start.
        whole: The (sets, classes) weights of the sets' nodes.
        min_cases: The least weight that a set must take, and leave.

    Returns:
        The gain and the cost of each set, and whether each pair is taken.
    """
    n_sets, n_classes = whole.shape
    n_items = np.bincount(pool.pair_node, minlength=n_sets)
    places = gather(pool.pair_node, pool.cell_pair) * n_classes + pool.cell_class
    prior = _PRIOR_ROWS * whole / whole.sum(axis=1, keepdims=True) + 1e-12
    best_gain, best_cost, best_takes = np.full(n_sets, -np.inf), np.zeros(n_sets), takes
    taken, price = _taken(pool, takes, places, whole), np.zeros(n_sets)
    for _ in range(_TURNS):
        inside, outside = (
            side / side.sum(axis=1, keepdims=True)
            for side in (taken + prior, whole - taken + prior)
        )
        odds = np.log(inside / outside).ravel()
        leaning = totals(pool.cell_pair, pool.cell_weight * gather(odds, places))
        takes = leaning > gather(price, pool.pair_node) + TIE
        taken = _taken(pool, takes, places, whole)
        sizes = np.bincount(pool.pair_node[takes], minlength=n_sets)
        gain, cost = gain_of(taken, whole), naming_cost(n_items, sizes)
        fits = np.minimum(taken.sum(axis=1), (whole - taken).sum(axis=1)) >= min_cases
        is_better = fits & (gain - cost > best_gain - best_cost + TIE)
        if not is_better.any():
            break
        best_gain[is_better], best_cost[is_better] = gain[is_better], cost[is_better]
        best_takes = np.where(gather(is_better, pool.pair_node), takes, best_takes)
        price = np.log(np.maximum((n_items - sizes) / np.maximum(sizes, 1), 1))
    return best_gain, best_cost, best_takes


def _taken(pool: Tally, takes: Bools, places: Ints, whole: Floats) -> Floats:
    """Return the (sets, classes) weights of the rows with a taken item, given each cell's place."""
    is_taken = gather(takes, pool.cell_pair)
    if pool.family == "values":
        return totals(places, pool.cell_weight * is_taken, whole.size).reshape(whole.shape)
    entries = gather(is_taken, pool.entry_cell).nonzero()[0]
    place_of = np.full(pool.entry_row.max() + 1, -1)  # a row may have several of the words
    place_of[gather(pool.entry_row, entries)] = gather(places, gather(pool.entry_cell, entries))
    rows = (place_of >= 0).nonzero()[0]
    weights = None if pool.row_weight is None else pool.row_weight[rows]
    return totals(place_of[rows], weights, whole.size).reshape(whole.shape)


def _pool_of(found: Candidates, slots: Ints) -> tuple[Tally, Ints]:
    """Return the items that these slots may name, and the number of each among ``found``.

    In the tally, the place of a slot among ``slots`` stands where its node did.
    """
    set_of_slot = np.full(len(found.starts), -1)
    set_of_slot[slots] = np.arange(len(slots))
    pool = evolve(found.tally, pair_node=gather(set_of_slot, found.slot))
    in_pool = (pool.pair_node >= 0) & (found.gain > -np.inf)
    if pool.family == "values":  # cells are enough, as a row has one value
        pool = evolve(pool, entry_row=pool.entry_row[:0], entry_cell=pool.entry_cell[:0])
    return pool.keeping(in_pool), in_pool.nonzero()[0]


def _shortlist(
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
    (pool, pairs), n_items = _pool_of(found, slots), found.n_allowed[slots]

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
