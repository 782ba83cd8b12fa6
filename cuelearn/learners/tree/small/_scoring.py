"""Score the tests on one item, or at one cut, for all the nodes of a level."""

from __future__ import annotations

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import (
    Bools,
    Floats,
    Ints,
    gather,
    owners_of,
    run_lengths,
    run_starts,
    totals,
)
from cuelearn.learners._evidence import TIE, nats_to_pick
from cuelearn.learners.tree.small._tallies import Tally


@frozen(eq=False)
class Offers:
    """One test for each *slot*: a view that has pairs at a node."""

    node: Ints
    view: Ints
    gain: Floats
    """-inf if the slot has no test."""
    cost: Floats
    is_complete: Bools
    """Whether the slot's items weigh as much as its node. On a scale: no row lacks a value."""
    takes: Bools
    """For each pair of the tally, whether its slot's test takes it."""


@frozen(eq=False)
class Candidates:
    """A test for each pair: on its item alone or, on a scale, on all the items up to it."""

    tally: Tally
    slot: Ints
    share: Floats
    """The part of its node's weight that the test takes."""
    gain: Floats
    """-inf if the test is not allowed."""
    starts: Ints
    """For each slot, its first pair."""
    n_allowed: Ints
    is_complete: Bools

    def best_offers(self) -> Offers:
        """Return the test of each slot that gains most.

        A scale is cut at the median of its cuts, weighted by exp(gain / 2), which varies less from
        sample to sample than the best cut does.
        """
        best = first_best(self.gain, self.starts, self.slot)
        if self.tally.family != "scales":
            return self.offers(best)
        odds = np.exp((self.gain - gather(np.maximum(self.gain[best], 0), self.slot)) / 2)
        half = gather(np.add.reduceat(odds, self.starts) / 2 - TIE, self.slot)
        is_past = (_running_sums(odds, self.starts) >= half) & (self.gain > -np.inf)
        middle = first_best(is_past.astype(np.float64), self.starts, self.slot)
        return evolve(self.offers(middle), gain=self.gain[best])

    def even_offers(self) -> Offers:
        """Return the test of each slot that comes closest to halving the rows."""
        evenness = np.where(self.gain > -np.inf, -np.abs(self.share - 0.5), -np.inf)
        return self.offers(first_best(evenness, self.starts, self.slot))

    def offers(self, pairs: Ints) -> Offers:
        """Return the tests of these pairs, one from each slot."""
        compare = np.less_equal if self.tally.family == "scales" else np.equal
        return Offers(
            self.tally.pair_node[pairs],
            self.tally.pair_view[pairs],
            self.gain[pairs],
            np.log(np.maximum(self.n_allowed, 1)),
            self.is_complete,
            compare(np.arange(len(self.slot)), gather(pairs, self.slot)),
        )


def candidates(tally: Tally, counts: Floats, min_cases: float) -> Candidates:
    """Score every pair of a tally, given the (nodes, classes) weights of its level."""
    starts = run_starts((tally.pair_node.astype(np.int64, copy=False) << 32) + tally.pair_view)
    lengths = run_lengths(starts, len(tally.pair_node))
    slot, n_classes = owners_of(lengths), counts.shape[1]
    whole = gather(counts.sum(axis=1), tally.pair_node)
    cell_node = gather(tally.pair_node, tally.cell_pair)
    cell_whole = gather(counts.ravel(), cell_node * n_classes + tally.cell_class)
    if tally.family == "scales":
        taken = _running_sums(tally.pair_weight, starts)
        runs = run_starts(gather(slot, tally.cell_pair) * n_classes + tally.cell_class)
        # Moving the cut past a cell changes the term of that cell's class only.
        terms = nats_to_pick(_running_sums(tally.cell_weight, runs), cell_whole)
        changes = np.diff(terms, prepend=0.0)
        changes[runs] = terms[runs]
        within = _running_sums(totals(tally.cell_pair, changes), starts)
    else:
        taken = tally.pair_weight
        within = totals(tally.cell_pair, nats_to_pick(tally.cell_weight, cell_whole))
    is_complete = np.add.reduceat(tally.pair_weight, starts) == whole[starts]
    is_allowed = (taken >= min_cases) & (whole - taken >= min_cases)
    if tally.family == "scales":
        is_allowed[starts + lengths - 1] = False  # that is the test for a missing value
    elif tally.family == "values":
        # Two values that share all the rows make one test. It names the rarer one.
        firsts = starts[(lengths == 2) & is_complete]
        is_allowed[firsts + (taken[firsts] < taken[firsts + 1])] = False
    gain = np.where(is_allowed, nats_to_pick(taken, whole) - within, -np.inf)
    n_allowed = np.add.reduceat(is_allowed, starts, dtype=np.intp)
    return Candidates(tally, slot, taken / whole, gain, starts, n_allowed, is_complete)


def first_best(scores: Floats, starts: Ints, owners: Ints) -> Ints:
    """Return the position of the first highest score in each run."""
    best = (scores >= gather(np.maximum.reduceat(scores, starts) - TIE, owners)).nonzero()[0]
    return best[best.searchsorted(starts)]


def _running_sums(values: Floats, starts: Ints) -> Floats:
    """Return cumulative sums that begin again at each start."""
    steps = values.copy()
    steps[starts[1:]] -= np.add.reduceat(values, starts)[:-1]
    return steps.cumsum()


def reliability(found: Candidates, counts: Floats) -> Floats:
    """Return for each slot, from 0 to 1, how far a value's rows surely tell its next row's class.

    With A the chance that two rows of a value agree, averaged over the V values, and q that for
    any two rows of the node, this is (A − 3·√(q·(1 − q) / V) − q) / (1 − q).
    """
    tally = found.tally
    pairs = tally.pair_weight * (tally.pair_weight - 1)
    agreeing = totals(tally.cell_pair, tally.cell_weight * np.maximum(tally.cell_weight - 1, 0))
    is_repeated = tally.pair_weight >= 2
    agreement = np.where(is_repeated, agreeing / np.maximum(pairs, 1), 0)
    n_values = np.maximum(np.add.reduceat(is_repeated, found.starts, dtype=np.intp), 1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    chance = (shares**2).sum(axis=1)[tally.pair_node[found.starts]].clip(max=1 - TIE)
    least = np.add.reduceat(agreement, found.starts) / n_values
    least -= 3 * np.sqrt(chance * (1 - chance) / n_values)
    reliable: Floats = ((least - chance) / (1 - chance)).clip(0, 1)
    return reliable
