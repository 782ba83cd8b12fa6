"""Score features that have few values by counting classes for every value."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from attrs import define, frozen
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Bools, Ints, gather, run_starts, unpack
from cuelearn.learners.tree.c45._cases import Cases
from cuelearn.learners.tree.c45._choosing import first_row
from cuelearn.learners.tree.c45._problem import Problem
from cuelearn.learners.tree.c45.scoring._offers import Cuts, Offers, Tables, side_minimum_at

_Array: TypeAlias = NDArray[Any]

_CELLS_AT_ONCE = 2**18  # fewer numpy calls count for more than the cache, up to here
_MOST_DENSE_CLASSES = 3

_sum_values = np.add.reduce


@define(eq=False)
class _Counts:
    """The weight of each value and class in some tables.

    With few classes, ``cells`` is (values, classes, tables). Otherwise it is (values, columns), and
    each table has a run of columns between two ``edges``, for the classes that occur at its site.
    With the values first, sums over them add long contiguous rows.
    """

    cells: _Array
    edges: Ints | None

    def of_tables(self, first: int, end: int, n_values: int) -> _Counts:
        if self.edges is None:
            return _Counts(self.cells[:n_values, :, first:end].copy(), None)
        edges = self.edges[first : end + 1]
        return _Counts(self.cells[:n_values, edges[0] : edges[-1]].copy(), edges - edges[0])

    def sum_classes(self, terms: _Array) -> _Array:
        """Add up terms that are laid out like the cells, to one for each table."""
        if self.edges is None:
            return np.add.reduce(terms, -2)  # type: ignore[no-any-return]
        return np.add.reduceat(terms, self.edges[:-1], -1)


@frozen(eq=False)
class HistogramKernel:
    """Scores features that are padded to one number of values, from one bincount.

    Throughout, f(x) = x·log2(x) and T(c) = f(Σ c) − Σ f(c).
    """

    features: Ints  # the nominal ones first
    n_nominal: int
    nominal_width: int
    numeric_width: int
    width: int
    codes: Ints  # (rows, features), with `width` for an unknown

    @classmethod
    def build(cls, problem: Problem, features: Ints) -> HistogramKernel:
        nominal, numeric = (features[problem.is_numeric[features] == kind] for kind in (0, 1))
        widths = [max(problem.widths[kind].tolist(), default=0) for kind in (nominal, numeric)]
        features = np.concatenate([nominal, numeric])
        codes = problem.codes[features].astype(np.int8)
        if not problem.cases_stay_whole:
            codes[codes < 0] = max(widths)
        return cls(features, len(nominal), widths[0], widths[1], max(widths), codes.T.copy())

    def offer(self, cases: Cases, offers: Offers) -> None:
        is_wanted = offers.is_wanted.take(self.features, axis=0)
        columns = np.minimum(cases.lengths, cases.problem.n_classes) * np.add.reduce(is_wanted)
        for span, part in cases.parts(columns, _CELLS_AT_ONCE // self.width + 1):
            wanted = is_wanted[:, span]
            if not len(places := wanted.ravel().nonzero()[0]):
                continue
            counts = self._count(part, wanted, len(places))
            lines, sites = unpack(places, len(part))
            features, middle = self.features[lines], int(lines.searchsorted(self.n_nominal))
            if middle:
                tables = Tables(part, span.start, features[:middle], sites[:middle])
                _offer_branches(tables, counts.of_tables(0, middle, self.nominal_width), offers)
            if middle < len(places):
                tables = Tables(part, span.start, features[middle:], sites[middle:])
                numeric = counts.of_tables(middle, len(places), self.numeric_width)
                offers.set_cuts(tables, _best_cuts(tables, numeric))

    def _count(self, cases: Cases, is_wanted: Bools, n_tables: int) -> _Counts:
        """Count the wanted (features, sites) tables. A *line* is one class at one site."""
        n_classes = cases.problem.n_classes
        numbers = np.add.accumulate(is_wanted.ravel(), dtype=np.intp).reshape(is_wanted.shape)
        if n_classes <= _MOST_DENSE_CLASSES:
            first_columns = np.arange(0, n_classes * n_tables, n_tables)[:, np.newaxis]
            columns = (numbers.T[:, np.newaxis] + first_columns) * is_wanted.T[:, np.newaxis]
            cells = self._bincount(cases, cases.pair_keys, columns, n_classes * n_tables)
            return _Counts(cells.reshape(self.width, n_classes, n_tables), None)
        line_sites, lines = cases.class_pairs()
        is_wanted = is_wanted[:, line_sites]
        columns = (is_wanted.cumsum().reshape(is_wanted.shape) * is_wanted).T
        owners = numbers[:, line_sites][is_wanted]
        cells = self._bincount(cases, lines, columns, len(owners))
        return _Counts(cells, np.append(run_starts(owners), len(owners)))

    def _bincount(self, cases: Cases, lines: Ints, columns: Ints, n_columns: int) -> _Array:
        """Return (values, columns) weights, given each case's line and each line's columns.

        The columns count from 1. Column 0 swallows the tables that are not wanted, and one more
        row the unknowns.
        """
        n_features = len(self.features)
        columns = np.ascontiguousarray(columns).reshape(-1, n_features)
        size = (self.width + 1) * (n_columns + 1)
        step = max(_CELLS_AT_ONCE, size) // n_features + 1
        total: Any = None
        for start in range(0, len(lines), step):
            block = slice(start, start + step)
            cells = gather(self.codes, cases.rows[block]).astype(np.intp)
            cells *= n_columns + 1
            cells += gather(columns, lines[block])
            weights = None if cases.weights is None else cases.weights[block].repeat(n_features)
            counts = np.bincount(cells.ravel(), weights, minlength=size)
            total = total + counts if start else counts
        return total.reshape(self.width + 1, -1)[:-1, 1:]  # type: ignore[no-any-return]


def _offer_branches(tables: Tables, counts: _Counts, offers: Offers) -> None:
    """Offer a branch for each value, which saves T(c) − Σ T(cᵦ)."""
    problem = tables.cases.problem
    f, branches = problem.xlogx, counts.sum_classes(counts.cells)
    known, branch_terms = _sum_values(branches), _sum_values(f(branches))
    class_terms = _sum_values(f(counts.cells)) - f(_sum_values(counts.cells))
    saved = f(known) - branch_terms + counts.sum_classes(class_terms)
    n_large = _sum_values(branches >= problem.settings.min_cases - TOLERANCE, dtype=np.uint8)
    offers.set_branches(tables, saved, branch_terms, known, n_large >= 2)


def _best_cuts(tables: Tables, counts: _Counts) -> Cuts:
    """Return the cuts after a rank that minimise T(left) + T(right). Overwrites the counts."""
    problem = tables.cases.problem
    f, least = problem.xlogx, problem.settings.min_cases - TOLERANCE
    cells = counts.cells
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

    smaller_side = np.minimum(left, right, out=right)
    is_candidate = smaller_side >= side_minimum_at(tables.cases, tables.sites, known)
    is_candidate[1:] &= left[1:] > left[:-1]
    saved *= is_candidate & (smaller_side >= least)
    most = np.maximum.reduce(saved)
    low = first_row(saved >= most - TOLERANCE * tables.totals)
    below = left[low, np.arange(len(low))]
    high = _sum_values(left <= below, dtype=np.uint8)
    return Cuts(most, _sum_values(is_candidate, dtype=np.uint8), below, known, low, high)
