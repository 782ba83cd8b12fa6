"""The training cases of a batch of nodes, and how they go down the branches of a test."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from attrs import define

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    distinct,
    gather,
    owners_of,
    ranges,
    run_starts,
    stable_order,
    starts_of,
    sum_by_key,
    unpack,
)
from cuelearn.learners.tree.c45._problem import Problem

_MOST_NARROW_BRANCHES = 50
_COPIES_PER_ROW = 8
_COPIES_PER_TABLE = 2**17
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly between whole numbers


@define(eq=False)
class Cases:
    """Weighted rows, in one non-empty run for each *site*.

    A site is a root and a path of tests. Every tree that takes that path has the same cases there,
    so the trees share the site and all that is computed for it.
    """

    problem: Problem
    rows: Ints
    weights: Floats | None  # None while every case weighs 1
    lengths: Ints
    roots: Ints

    @classmethod
    def at_roots(cls, problem: Problem) -> Cases:
        rows, lengths = np.concatenate(problem.root_rows), problem.root_lengths
        return cls(problem, rows, problem.weights, lengths, np.arange(len(lengths)))

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def starts(self) -> Ints:
        return starts_of(self.lengths)

    @property
    def totals(self) -> Floats | Ints:
        return self.lengths if self.weights is None else np.add.reduceat(self.weights, self.starts)

    @property
    def sites(self) -> Ints:
        """The site of each case."""
        return owners_of(self.lengths)

    @property
    def classes(self) -> Ints:
        """The class of each case."""
        return gather(self.problem.classes, self.rows)

    @property
    def pair_keys(self) -> Ints:
        """site · classes + class, for each case."""
        n_classes = self.problem.n_classes
        keys = np.arange(0, len(self) * n_classes, n_classes).repeat(self.lengths)
        keys += self.classes
        return keys

    def select(self, sites: Ints) -> Cases:
        """Return the cases of these sites, which may repeat."""
        if len(sites) == len(self) and not np.count_nonzero(sites - np.arange(len(sites))):
            return self
        lengths = self.lengths[sites]
        chosen = ranges(self.starts[sites], lengths)
        weights = None if self.weights is None else self.weights[chosen]
        return Cases(self.problem, self.rows[chosen], weights, lengths, self.roots[sites])

    def parts(self, costs: Ints, budget: int) -> Iterator[tuple[slice, Cases]]:
        """Cut the sites into consecutive parts that each cost about the budget, or are one site."""
        spent = np.add.accumulate(costs)
        if spent[-1] <= budget or len(self) == 1:
            yield slice(0, len(self)), self
            return
        cuts = run_starts(spent // budget).tolist()
        for first, end in pairwise([*cuts, len(self)]):
            sites = slice(first, end)
            span = slice(self.starts[first], self.starts[end - 1] + self.lengths[end - 1])
            weights = None if self.weights is None else self.weights[span]
            rows, lengths, roots = self.rows[span], self.lengths[sites], self.roots[sites]
            yield sites, Cases(self.problem, rows, weights, lengths, roots)

    def class_pairs(self) -> tuple[Ints, Ints]:
        """Return the site of each (site, class) pair that occurs, and the pair of each case."""
        n_classes = self.problem.n_classes
        pairs, places = distinct(self.pair_keys, len(self) * n_classes)
        return pairs // n_classes, places

    def tally(self) -> SiteCounts:
        n_classes = self.problem.n_classes
        pairs, weights = sum_by_key(self.pair_keys, self.weights, len(self) * n_classes)
        sites, classes = unpack(pairs, n_classes)
        starts = run_starts(sites)
        heaviest = np.maximum.reduceat(weights, starts)
        is_heaviest = weights >= (heaviest * (1 - TOLERANCE))[sites]
        classes[~is_heaviest] = n_classes
        labels = np.minimum.reduceat(classes, starts)
        totals = np.add.reduceat(weights, starts)
        return SiteCounts(pairs, weights, totals, totals - heaviest, labels)

    def split(self, branches: Ints, n_branches: Ints) -> tuple[Cases, Ints]:
        """Send each case down its branch, or if that is -1 down all of its site's, in fractions.

        Return the sites of the branches that get cases, and their places among all the branches.
        """
        parents = owners_of(n_branches)
        edges: Ints = starts_of(n_branches).repeat(self.lengths) + branches
        rows, weights = self.rows, self.weights
        if weights is not None or (not self.problem.cases_stay_whole and branches.min() < 0):
            rows, weights, edges = self._share_out(branches >= 0, edges, parents)
        lengths = np.bincount(edges)
        filled = (lengths > 0).nonzero()[0]
        order = stable_order(edges, len(parents))
        weights = None if weights is None else weights[order]
        roots = self.roots[parents[filled]]
        return Cases(self.problem, rows[order], weights, lengths[filled], roots), filled

    def _share_out(self, is_known: Bools, edges: Ints, parents: Ints) -> tuple[Ints, Floats, Ints]:
        """Give each branch the unknown cases, weighted by its share of the known ones."""
        weights = np.ones(len(edges)) if self.weights is None else self.weights
        known, unknown = is_known.nonzero()[0], (~is_known).nonzero()[0]
        counts = np.bincount(edges[known], weights[known], minlength=len(parents))
        known = known[counts[edges[known]] > TOLERANCE]
        filled = (counts > TOLERANCE).nonzero()[0]
        shares = counts[filled] / np.bincount(parents, counts)[parents[filled]]

        pool = _Pool(self.sites[unknown], self.rows[unknown], weights[unknown])
        branches = _BranchShares(parents[filled], shares)
        pieces = _pieces(self, pool, branches)
        return (
            np.concatenate([self.rows[known], pieces.rows]),
            np.concatenate([weights[known], pieces.weights]),
            np.concatenate([edges[known], filled[pieces.owners]]),
        )


@define(eq=False)
class SiteCounts:
    """The class weights of some sites, and each site's figures as a leaf."""

    pairs: Ints  # site · classes + class, ascending, for those that occur
    weights: Floats
    totals: Floats
    errors: Floats
    labels: Ints


class _Pool(NamedTuple):
    """Weighted rows, ordered by their owners: the sites that have them, or the branches."""

    owners: Ints
    rows: Ints
    weights: Floats

    def take(self, is_chosen: Bools) -> _Pool:
        return _Pool(self.owners[is_chosen], self.rows[is_chosen], self.weights[is_chosen])


class _BranchShares(NamedTuple):
    """The branches that have known cases, ordered by site, and their share of the site's."""

    sites: Ints
    shares: Floats


def _pieces(cases: Cases, pool: _Pool, branches: _BranchShares) -> _Pool:
    """Return the fractions that the branches get of the cases whose tested value is missing.

    Release 8 gives every branch a fraction of every case, which costs cases × branches. Where that
    is too much, a branch gets the same weight of each class, but carried by a sample of the cases.
    """
    problem, roots, n_sites = cases.problem, cases.roots, len(cases)
    widths = np.bincount(branches.sites, minlength=n_sites)
    if widths.max() <= _MOST_NARROW_BRANCHES:
        return _copies(pool, branches, n_sites)
    table_rows = problem.root_lengths[roots]
    site_rows = table_rows * cases.totals / problem.root_weights[roots]
    allowed = site_rows * np.maximum(_COPIES_PER_ROW, _COPIES_PER_TABLE / table_rows) + 0.5
    allowed[widths <= _MOST_NARROW_BRANCHES] = np.inf

    def divided(pool: _Pool) -> tuple[_Pool, _Pool]:
        is_crowded = (np.bincount(pool.owners, minlength=n_sites) * widths > allowed)[pool.owners]
        return pool.take(~is_crowded), pool.take(is_crowded)

    light, crowded = divided(pool)
    parts = [_copies(light, branches, n_sites)]
    if len(crowded.rows):
        light, crowded = divided(_merged(problem, crowded))
        parts.append(_copies(light, branches, n_sites))
    if len(crowded.rows):
        problem.has_sampled = True
        parts.append(_samples(problem, crowded, branches, site_rows))
    return _Pool(*map(np.concatenate, zip(*parts, strict=True)))


def _copies(pool: _Pool, branches: _BranchShares, n_sites: int) -> _Pool:
    """Give each branch its share of every case of its site."""
    sizes = np.bincount(pool.owners, minlength=n_sites)
    lengths = sizes[branches.sites]
    chosen = ranges(starts_of(sizes)[branches.sites], lengths)
    weights = pool.weights[chosen] * branches.shares.repeat(lengths)
    return _Pool(owners_of(lengths), pool.rows[chosen], weights)


def _merged(problem: Problem, pool: _Pool) -> _Pool:
    """Make one case of each site's equal rows, and sort them by class and then by their values."""
    keys = np.vstack([problem.codes[::-1, pool.rows], problem.classes[pool.rows], pool.owners])
    order = np.lexsort(keys)
    keys = keys[:, order]
    starts = np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)).nonzero()[0]
    first = order[starts]
    return _Pool(pool.owners[first], pool.rows[first], np.add.reduceat(pool.weights[order], starts))


def _samples(problem: Problem, pool: _Pool, branches: _BranchShares, site_rows: Floats) -> _Pool:
    """Give each branch its share of each class in about as many pieces as it has rows.

    A *stratum* is one class at one site. Its sorted cases are laid end to end by weight, and each
    branch picks those at evenly spaced points, from a starting point of its own.
    """
    starts = run_starts(pool.owners * problem.n_classes + problem.classes[pool.rows])
    weights, sites = np.add.reduceat(pool.weights, starts), pool.owners[starts]
    n_strata = np.bincount(sites, minlength=len(site_rows))
    owners = owners_of(n_strata[branches.sites])
    strata = ranges(starts_of(n_strata)[branches.sites], n_strata[branches.sites])
    shares = branches.shares[owners]

    wanted = (site_rows[sites] * weights / np.bincount(sites, weights)[sites])[strata] * shares
    n_pieces = np.maximum(np.ceil(wanted - 1000 * TOLERANCE), 1).astype(np.intp)
    siblings_before = owners - branches.sites.searchsorted(branches.sites)[owners]
    phases = (siblings_before + 1) * _GOLDEN % 1
    steps = ranges(np.zeros_like(n_pieces), n_pieces) + phases.repeat(n_pieces)
    strides = (weights[strata] / n_pieces).repeat(n_pieces)
    strata, ends = strata.repeat(n_pieces), pool.weights.cumsum()
    points = (ends - pool.weights)[starts][strata] + steps * strides
    lasts = np.append(starts[1:], len(ends)) - 1
    chosen = ends.searchsorted(points).clip(starts[strata], lasts[strata])  # if rounding strayed
    return _Pool(owners.repeat(n_pieces), pool.rows[chosen], strides * shares.repeat(n_pieces))
