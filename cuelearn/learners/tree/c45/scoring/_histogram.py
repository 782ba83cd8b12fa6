"""Score features that have few values by counting classes for every value.

Throughout, f(x) = x·log2(x) and T(c) = f(Σ c) − Σ f(c).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, gather, run_starts, unpack
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._problem import Problem
from cuelearn.learners.tree.c45.scoring._offers import Cuts, FeatureOffers, Tables, side_minimum_at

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
        if terms.shape[-2] == 2:
            return terms[..., 0, :] + terms[..., 1, :]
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
        self._is_numeric = [problem.is_numeric[block[0]] for block in blocks]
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
            blocks = zip(
                pairwise([0, *ends]), self._is_numeric, self._count(part, wanted), strict=True
            )
            for (first, end), is_numeric, counts in blocks:
                if first < end:
                    tables = Tables(part, span.start, features[first:end], sites[first:end])
                    if is_numeric:
                        offers.set_cuts(tables, _best_cuts(tables, counts))
                    else:
                        _offer_branches(tables, counts, offers)

    def _count(self, cases: Cases, is_wanted: Bools) -> Iterator[_Counts]:
        """Yield the counts of each block's wanted (features, sites) tables."""
        if self._is_dense:
            line_sites, lines = None, None
        else:
            line_sites, lines = cases.class_pairs()
            is_wanted = is_wanted[:, line_sites]
        ends = np.add.accumulate((is_wanted * self._run_lengths).ravel()).reshape(is_wanted.shape)
        bounds = [0, *(ends.item(end - 1, -1) for end in self._block_ends)]
        ends *= is_wanted
        lines = cases.sites if lines is None else lines
        counted = self._bincount(cases, lines, ends.T.astype(np.int32, order="C"), bounds[-1])
        blocks = zip(pairwise(bounds), pairwise([0, *self._block_ends]), self._widths, strict=True)
        for (start, end), (first, last), width in blocks:
            if line_sites is None:
                yield _Counts(
                    counted[start:end].reshape(-1, self._n_classes, width).T[1:].copy(), None
                )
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
            offsets = gather(self._offsets, cases.rows[some])
            keys = cases.problem.work_array(offsets.shape, np.intp)
            np.add(gather(ends, lines[some]), offsets, out=keys)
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
    n_large = _count_values(_at_least(branches, problem.settings.min_cases))
    offers.set_branches(tables, saved, branch_terms, known, n_large >= 2)


def _best_cuts(tables: Tables, counts: _Counts) -> Cuts:
    """Return the cuts after a rank that minimise T(left) + T(right). Overwrites the counts."""
    f, least = tables.cases.problem.xlogx, tables.cases.problem.settings.min_cases
    cells = counts.cells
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
    is_candidate = smaller_side >= side_minimum_at(tables.cases, tables.sites, known)
    is_candidate[1:] &= left[1:] > left[:-1]
    saved *= is_candidate & _at_least(smaller_side, least)
    most = np.maximum.reduce(saved)
    above = np.maximum.reduce(right * (saved >= most - TOLERANCE * tables.totals))
    low, high = _count_values(right > above), _count_values(right >= above)
    return Cuts(most, _count_values(is_candidate), known - above, known, low, high)


def _at_least(counts: Ints | Floats, least: float) -> Bools:
    # Whole counts are compared with a whole number, as converting them would cost more.
    return counts >= (
        math.ceil(least - TOLERANCE) if counts.dtype.kind == "i" else least - TOLERANCE
    )


def _count_values(flags: Bools) -> Ints:
    return _sum_values(flags.view(np.uint8), dtype=np.uint8)  # type: ignore[no-any-return]
