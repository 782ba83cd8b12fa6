"""Share out the cases whose tested value is missing among the branches of the test.

Release 8 gives every branch a fraction of every such case, which costs cases × branches. Where that
is too much, a branch gets the same weight of each class, but carried by a sample of the cases.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    owners_of,
    ranges,
    run_starts,
    starts_of,
)
from cuelearn.learners.tree.c45._problem import Problem

_MOST_NARROW_BRANCHES = 50
_COPIES_PER_ROW = 8
_COPIES_PER_TABLE = 2**17
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly between whole numbers


class MissingCases(NamedTuple):
    """The cases whose value is missing, ordered by site."""

    sites: Ints
    rows: Ints
    weights: Floats

    def take(self, is_chosen: Bools) -> MissingCases:
        return MissingCases(self.sites[is_chosen], self.rows[is_chosen], self.weights[is_chosen])


class BranchShares(NamedTuple):
    """The branches that have known cases, ordered by site, and their share of the site's."""

    sites: Ints
    shares: Floats


class Pieces(NamedTuple):
    """Fractional cases, each with its place among the branches."""

    branches: Ints
    rows: Ints
    weights: Floats


def share_out(
    problem: Problem, pool: MissingCases, branches: BranchShares, roots: Ints, totals: Floats | Ints
) -> Pieces:
    """Return the pieces that the branches get. ``roots`` and ``totals`` describe the sites."""
    n_sites = len(roots)
    widths = np.bincount(branches.sites, minlength=n_sites)
    if widths.max() <= _MOST_NARROW_BRANCHES:
        return _copies(pool, branches, n_sites)
    table_rows = problem.root_lengths[roots]
    site_rows = table_rows * totals / problem.root_weights[roots]
    allowed = site_rows * np.maximum(_COPIES_PER_ROW, _COPIES_PER_TABLE / table_rows) + 0.5
    allowed[widths <= _MOST_NARROW_BRANCHES] = np.inf

    def divided(pool: MissingCases) -> tuple[MissingCases, MissingCases]:
        is_crowded = (np.bincount(pool.sites, minlength=n_sites) * widths > allowed)[pool.sites]
        return pool.take(~is_crowded), pool.take(is_crowded)

    light, crowded = divided(pool)
    parts = [_copies(light, branches, n_sites)]
    if len(crowded.rows):
        light, crowded = divided(_merged(problem, crowded))
        parts.append(_copies(light, branches, n_sites))
    if len(crowded.rows):
        problem.has_sampled = True
        parts.append(_samples(problem, crowded, branches, site_rows))
    return Pieces(*map(np.concatenate, zip(*parts, strict=True)))


def _copies(pool: MissingCases, branches: BranchShares, n_sites: int) -> Pieces:
    """Give each branch its share of every case of its site."""
    sizes = np.bincount(pool.sites, minlength=n_sites)
    lengths = sizes[branches.sites]
    chosen = ranges(starts_of(sizes)[branches.sites], lengths)
    weights = pool.weights[chosen] * branches.shares.repeat(lengths)
    return Pieces(owners_of(lengths), pool.rows[chosen], weights)


def _merged(problem: Problem, pool: MissingCases) -> MissingCases:
    """Make one case of each site's equal rows, and sort them by class and then by their values."""
    keys = np.vstack([problem.codes[::-1, pool.rows], problem.classes[pool.rows], pool.sites])
    order = np.lexsort(keys)
    keys = keys[:, order]
    starts = np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)).nonzero()[0]
    first = order[starts]
    return MissingCases(
        pool.sites[first], pool.rows[first], np.add.reduceat(pool.weights[order], starts)
    )


def _samples(
    problem: Problem, pool: MissingCases, branches: BranchShares, site_rows: Floats
) -> Pieces:
    """Give each branch its share of each class in about as many pieces as it has rows.

    A *stratum* is one class at one site. Its sorted cases are laid end to end by weight, and each
    branch picks those at evenly spaced points, from a starting point of its own.
    """
    starts = run_starts(pool.sites * problem.n_classes + problem.classes[pool.rows])
    weights, sites = np.add.reduceat(pool.weights, starts), pool.sites[starts]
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
    return Pieces(owners.repeat(n_pieces), pool.rows[chosen], strides * shares.repeat(n_pieces))
