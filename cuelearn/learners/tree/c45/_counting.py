"""Score features by counting the classes of each value.

Throughout, f(x) = x·log2(x) and T(c) = f(Σ c) − Σ f(c).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    gather,
    owners_of,
    ranges,
    run_starts,
    starts_of,
    sum_by_key,
    totals,
    unpack,
    xlogx,
)
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._offers import Cuts, FeatureOffers, Tables, side_minimum
from cuelearn.learners.tree.c45._problem import Problem

_Array: TypeAlias = NDArray[Any]

_CELLS_AT_ONCE = 2**18  # fewer numpy calls count for more than the cache, up to here
_KEYS_AT_ONCE = 2**16
_MOST_DENSE_CLASSES = 3
_SHORTEST_LOOPED_ROW = 200

_sum_values = np.add.reduce


class _Counts(NamedTuple):
    """The weight of each value and class in some tables.

    With few classes, ``cells`` is (values, classes, tables). Otherwise it is (values, columns), and
    each table has a run of columns from one of ``starts``, for the classes that occur at its site.
    With the values first, sums over them add long contiguous rows.
    """

    cells: _Array
    starts: Ints | None

    def sum_classes(self, terms: _Array) -> _Array:
        """Add up terms that are laid out like the cells, to one for each table."""
        if self.starts is not None:
            return np.add.reduceat(terms, self.starts, -1)
        return np.add.reduce(terms, -2)  # type: ignore[no-any-return]


class HistogramKernel:
    """Counts all the wanted tables of all its features with one bincount.

    The features come in *blocks*, each of one kind and padded to one number of values. A *line* is
    a site or, with many classes, one class at a site. Each wanted (feature, line) has a run of
    cells, and a case's key is the end of that run plus an offset for its row and feature. The
    others all have the end 0, and share some spare cells at the start.
    """

    def __init__(self, problem: Problem, blocks: Sequence[Ints]) -> None:
        self._is_dense = problem.n_classes <= _MOST_DENSE_CLASSES
        self._n_classes = problem.n_classes if self._is_dense else 1  # in one run
        self._features, lengths = np.concatenate(blocks), list(map(len, blocks))
        self._block_ends = list(accumulate(lengths))
        self._widths = [max(problem.widths[block].tolist()) + 1 for block in blocks]  # 1 unknown
        widths = np.array(self._widths, dtype=np.int16).repeat(lengths)[:, np.newaxis]
        self._run_lengths = (widths * self._n_classes).astype(np.intp)
        self._n_spare = max(self._widths) * self._n_classes

        offsets = problem.codes[self._features].astype(np.int16)
        offsets += self._n_spare + 1 - widths * self._n_classes
        if self._is_dense:
            offsets += widths * problem.classes
        self._offsets = offsets.astype(np.uint8).T.copy()  # (rows, features)

    def offer(self, cases: Cases, offers: FeatureOffers) -> None:
        is_wanted = offers.is_wanted.take(self._features, axis=0)
        costs = np.add.reduce(is_wanted * self._run_lengths)
        if not self._is_dense:
            costs *= np.minimum(cases.lengths, cases.problem.n_classes)
        for span, part in cases.parts(costs, _CELLS_AT_ONCE):
            wanted = is_wanted[:, span]
            lines, sites = unpack(wanted.ravel().nonzero()[0], len(part))
            features, ends = self._features[lines], lines.searchsorted(self._block_ends).tolist()
            blocks = zip(pairwise([0, *ends]), self._count(part, wanted), strict=True)
            for (first, end), counts in blocks:
                if first < end:
                    tables = Tables(part, span.start, features[first:end], sites[first:end])
                    if cases.problem.is_numeric[features[first]]:
                        offers.set_cuts(tables, _best_cuts(tables, counts))
                    else:
                        _offer_branches(tables, counts, offers)

    def _count(self, cases: Cases, is_wanted: Bools) -> Iterator[_Counts]:
        """Yield the counts of each block's wanted (features, sites) tables."""
        line_sites, lines = (None, cases.sites) if self._is_dense else cases.class_pairs()
        if line_sites is not None:
            is_wanted = is_wanted[:, line_sites]
        ends = np.add.accumulate((is_wanted * self._run_lengths).ravel()).reshape(is_wanted.shape)
        bounds = [0, *(ends.item(end - 1, -1) for end in self._block_ends)]
        ends *= is_wanted
        counted = self._bincount(cases, lines, ends.T.copy(), bounds[-1])
        blocks = zip(pairwise(bounds), pairwise([0, *self._block_ends]), self._widths, strict=True)
        for (start, end), (first, last), width in blocks:
            if line_sites is None:
                cells = counted[start:end].reshape(-1, self._n_classes, width)
                yield _Counts(cells.T[1:].copy(), None)
            else:
                features, own = unpack(is_wanted[first:last].ravel().nonzero()[0], len(line_sites))
                starts = run_starts(features * len(cases) + line_sites[own])
                yield _Counts(counted[start:end].reshape(-1, width).T[1:].copy(), starts)

    def _bincount(self, cases: Cases, lines: Ints, ends: Ints, n_cells: int) -> _Array:
        """Return the weight in each cell, given each case's line and the (lines, features) ends."""
        n_features, size = len(self._features), self._n_spare + n_cells
        step = max(_KEYS_AT_ONCE, size) // n_features + 1
        total: Any = None
        for start in range(0, len(lines), step):
            some = slice(start, start + step)
            keys = gather(ends, lines[some])
            keys += gather(self._offsets, cases.rows[some])
            weights = None if cases.weights is None else cases.weights[some].repeat(n_features)
            counts = np.bincount(keys.ravel(), weights, minlength=size)
            total = np.add(total, counts, out=total) if start else counts
        return total[self._n_spare :]  # type: ignore[no-any-return]


def _offer_branches(tables: Tables, counts: _Counts, offers: FeatureOffers) -> None:
    """Offer a branch for each value, which saves T(c) − Σ T(cᵦ)."""
    problem = tables.cases.problem
    f, branches = problem.xlogx, counts.sum_classes(counts.cells)
    known = tables.totals if problem.cases_stay_whole else _sum_values(branches)
    branch_terms = _sum_values(f(branches))
    class_terms = _sum_values(f(counts.cells)) - f(_sum_values(counts.cells))
    saved = f(known) - branch_terms + counts.sum_classes(class_terms)
    n_large = _count_values(branches >= problem.settings.min_cases - TOLERANCE)
    offers.set_branches(tables, saved, branch_terms, known, n_large >= 2)


def _best_cuts(tables: Tables, counts: _Counts) -> Cuts:
    """Return the cuts after a rank that minimise T(left) + T(right). Overwrites the counts."""
    problem, roots, cells = tables.cases.problem, tables.cases.roots[tables.sites], counts.cells
    f, least = problem.xlogx, problem.settings.min_cases
    if cells[0].size < _SHORTEST_LOOPED_ROW:
        cells = np.add.accumulate(cells)
    else:
        for previous, current in pairwise(cells):
            current += previous
    class_terms = f(cells)
    class_terms += f(cells[-1] - cells)
    left = counts.sum_classes(cells)
    known = left[-1]
    right = known - left
    info = f(left)
    info += f(right)
    info -= counts.sum_classes(class_terms)
    saved = info[-1] - info

    smaller_side = np.minimum(left, right)
    is_indicator = problem.is_indicator[roots, tables.features]
    is_candidate = smaller_side >= side_minimum(problem, roots, known, is_indicator)
    is_candidate[1:] &= left[1:] > left[:-1]
    saved *= is_candidate & (smaller_side >= least - TOLERANCE)
    most = np.maximum.reduce(saved)
    above = np.maximum.reduce(right * (saved >= most - TOLERANCE * tables.totals))
    low, high = _count_values(right > above), _count_values(right >= above)
    return Cuts(most, _count_values(is_candidate), known - above, known, low, high)


def _count_values(flags: Bools) -> Ints:
    return _sum_values(flags.view(np.uint8), dtype=np.uint8)  # type: ignore[no-any-return]


class SparseKernel:
    """Counts only the (site, class, value) cells that occur, and never a feature's usual value.

    The usual value's class weights are the site's less all the others. Each feature has a slot for
    unknowns and then one for each value; a row lists the slots of its unusual cells.
    """

    def __init__(self, problem: Problem, features: Ints, usual: Ints) -> None:
        widths = problem.widths[features] + 1
        codes = problem.codes[features]
        columns, rows = unpack(np.flatnonzero(codes != usual[:, np.newaxis]), codes.shape[1])
        slots = starts_of(widths)[columns] + codes[columns, rows] + 1
        self._features, self._slots = features, slots[rows.argsort(kind="stable")]
        self._slot_features, self._unknown_slots = owners_of(widths), starts_of(widths)
        self._row_lengths = np.bincount(rows, minlength=codes.shape[1])
        self._row_starts = starts_of(self._row_lengths)

    def offer(self, cases: Cases, offers: FeatureOffers) -> None:
        costs = np.add.reduceat(self._row_lengths[cases.rows], cases.starts)
        for sites, part in cases.parts(costs + len(self._features), _CELLS_AT_ONCE):
            self._offer_tables(Tables.every(part, sites.start, self._features), offers)

    def _offer_tables(self, tables: Tables, offers: FeatureOffers) -> None:
        """Offer T(c) − Σ T(cᵦ), with T(c) = f(Σ c) − Σ f(c)."""
        cases = tables.cases
        n_slots, n_features = len(self._slot_features), len(self._features)
        least = cases.problem.settings.min_cases - TOLERANCE
        line_sites, lines = cases.class_pairs()
        line_weights = np.bincount(lines, cases.weights)
        line_terms = xlogx(line_weights)
        site_terms = np.bincount(line_sites, line_terms)[tables.sites]

        lengths = self._row_lengths[cases.rows]
        slots = self._slots[ranges(self._row_starts[cases.rows], lengths)]
        weights = None if cases.weights is None else cases.weights.repeat(lengths)
        keys = (lines * n_slots).repeat(lengths) + slots
        cells, counts = sum_by_key(keys, weights, len(line_sites) * n_slots)
        lines, slots = unpack(cells, n_slots)
        features, cell_sites = self._slot_features[slots], line_sites[lines]
        owners = features * len(cases) + cell_sites
        is_unknown = slots == self._unknown_slots[features]

        def total(owners: Ints, amounts: Floats) -> Floats:
            return totals(owners, amounts, len(tables.sites))

        def class_terms_without(cells: Ints, removed: Floats) -> Floats:
            """Return Σ f(c) once this much has been removed from the line of each cell."""
            line = lines[cells]
            change = xlogx(line_weights[line] - removed) - line_terms[line]
            return site_terms + total(owners[cells], change)

        unknown, stated = is_unknown.nonzero()[0], (~is_unknown).nonzero()[0]
        known = tables.totals - total(owners[unknown], counts[unknown])
        before = xlogx(known) - class_terms_without(unknown, counts[unknown])

        runs = run_starts(lines * n_features + features)
        usual = tables.totals - total(owners, counts)
        class_terms = class_terms_without(runs, np.add.reduceat(counts, runs))
        class_terms += total(owners[stated], xlogx(counts[stated]))

        keys = (cell_sites * n_slots + slots)[stated]
        branches, weights = sum_by_key(keys, counts[stated], len(cases) * n_slots)
        branch_sites, branch_slots = unpack(branches, n_slots)
        branch_owners = self._slot_features[branch_slots] * len(cases) + branch_sites
        branch_terms = xlogx(usual) + total(branch_owners, xlogx(weights))
        n_large = (usual >= least) + total(branch_owners, (weights >= least).astype(np.float64))
        saved = before - branch_terms + class_terms
        offers.set_branches(tables, saved, branch_terms, known, n_large >= 2)
