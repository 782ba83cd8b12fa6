"""Widen tests on one value or word to short sets of them."""

from __future__ import annotations

import numpy as np
from attrs import evolve

from cuelearn._arrays import Floats, Ints, gather, owners_of, run_lengths, run_starts
from cuelearn.learners.tree.small._scoring import TIE, Candidates, Offers, first_best, information
from cuelearn.learners.tree.small._tallies import Tally

_LARGEST_SET = 8
_SETS_PER_NODE = 3


def best_sets(found: Candidates, counts: Floats, min_cases: float) -> Offers:
    """Return each slot's best test, with a set grown in each node's most promising slots.

    A set starts from the best item, and takes the next best while that raises its gain by more
    than its price.
    """
    seeds = found.best_pairs()
    offers = found.offers(seeds)
    slots = _promising(found, offers)
    whole = counts[offers.node[slots]]  # (sets, classes)
    taken = np.zeros_like(whole)
    set_of_slot = np.full(len(seeds), -1)
    set_of_slot[slots] = np.arange(len(slots))
    # The tally of the rows that no set has yet. Each set stands where a node did.
    rest = evolve(found.tally, pair_node=gather(set_of_slot, found.slot))
    if rest.family == "values":  # cells are enough, as a row has one value
        rest = evolve(rest, entry_row=rest.entry_row[:0], entry_cell=rest.entry_cell[:0])
    origins = np.arange(len(found.slot))
    growing, newest = np.arange(len(slots)), seeds[slots]
    for size in range(2, _LARGEST_SET + 1):
        if not len(growing):
            break
        is_new = np.zeros(len(origins), dtype=bool)
        is_new[newest] = True
        cells = gather(is_new, rest.cell_pair).nonzero()[0]
        cell_set = rest.pair_node[rest.cell_pair[cells]]
        taken[cell_set, rest.cell_class[cells]] += rest.cell_weight[cells]
        rest = rest.without_rows_with(is_new)
        is_growing = np.zeros(len(slots) + 1, dtype=bool)  # the last is for -1
        is_growing[growing] = True
        keeps = is_growing[rest.pair_node] & (rest.pair_weight >= min_cases)
        if not keeps.any():
            break
        rest, origins = rest.keeping(keeps), origins[keeps]

        gain = _widened_gains(rest, taken, whole, min_cases)
        starts = run_starts(rest.pair_node)
        owners = owners_of(run_lengths(starts, len(gain)))
        best = first_best(gain + np.log(rest.pair_odds), starts, owners)
        slot = slots[rest.pair_node[best]]
        price = _cost_of_one_more(found.total_odds[slot] / rest.pair_odds[best], size)
        pays = gain[best] - offers.gain[slot] > price + TIE
        slot, newest, growing = slot[pays], best[pays], rest.pair_node[best[pays]]
        offers.gain[slot] = gain[newest]
        offers.cost[slot] += _cost_of_one_more(found.n_allowed[slot], size)
        offers.price[slot] += price[pays]
        offers.takes[origins[newest]] = True
    return offers


def _cost_of_one_more(n_items: Ints | Floats, size: int) -> Floats:
    """Return ln C(items, size) − ln C(items, size − 1), but at least ln 2."""
    return np.log(np.maximum((n_items - size + 1) / size, 2))


def _promising(found: Candidates, offers: Offers) -> Ints:
    """Return the slots in which to grow sets: each node's best few that have items to add."""
    slots = (found.n_allowed > 1).nonzero()[0]
    scores = np.rint((offers.gain - offers.price)[slots] / TIE)
    slots = slots[np.lexsort((-scores, offers.node[slots]))]
    nodes = offers.node[slots]
    return np.sort(slots[np.arange(len(slots)) - nodes.searchsorted(nodes) < _SETS_PER_NODE])


def _widened_gains(rest: Tally, taken: Floats, whole: Floats, min_cases: float) -> Floats:
    """Return the gain of each set with each further item, given (sets, classes) weights."""
    places = gather(rest.pair_node, rest.cell_pair) * whole.shape[1] + rest.cell_class
    terms = information(taken, whole)
    changes = information(
        gather(taken.ravel(), places) + rest.cell_weight, gather(whole.ravel(), places)
    )
    changes -= gather(terms.ravel(), places)
    within = gather(terms.sum(axis=1), rest.pair_node) + np.bincount(rest.cell_pair, changes)
    widened = gather(taken.sum(axis=1), rest.pair_node) + rest.pair_weight
    total = gather(whole.sum(axis=1), rest.pair_node)
    return np.where(total - widened >= min_cases, information(widened, total) - within, -np.inf)
