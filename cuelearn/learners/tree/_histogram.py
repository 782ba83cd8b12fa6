"""Score features that have few values by counting classes for every value."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Bools, Ints, run_starts, unpack
from cuelearn.learners.tree._cases import Cases
from cuelearn.learners.tree._choosing import first_row
from cuelearn.learners.tree._offers import Cuts, Offers, Tables, side_minimum
from cuelearn.learners.tree._problem import Problem

_Array: TypeAlias = NDArray[Any]
_SumClasses: TypeAlias = Callable[[_Array], _Array]

_CELLS_AT_ONCE = 2**16  # keeps the working arrays in cache
_MOST_DENSE_CLASSES = 3

_sum_values = np.add.reduce


@frozen(eq=False)
class HistogramKernel:
    """Scores features of one kind, padded to one number of values.

    One bincount gives a (values, columns) array, where a column is one class of one wanted table.
    With the values first, sums over them add long contiguous rows. Throughout, f(x) = x·log2(x)
    and T(c) = f(Σ c) − Σ f(c).
    """

    features: Ints
    is_numeric: bool
    width: int
    codes: Ints  # (rows, features), with `width` for an unknown

    @classmethod
    def build(cls, problem: Problem, features: Ints) -> HistogramKernel:
        width = int(problem.widths[features].max())
        codes = problem.codes[features].astype(np.int8)
        if not problem.cases_stay_whole:
            codes[codes < 0] = width
        return cls(features, bool(problem.is_numeric[features[0]]), width, codes.T.copy())

    def offer(self, cases: Cases, offers: Offers) -> None:
        is_wanted = offers.is_wanted[self.features]
        columns = np.minimum(cases.lengths, cases.problem.n_classes) * np.add.reduce(is_wanted)
        for sites, part in cases.parts(columns * self.width, _CELLS_AT_ONCE):
            wanted = is_wanted[:, sites]
            if not len(places := wanted.ravel().nonzero()[0]):
                continue
            features, table_sites = unpack(places, len(part))
            tables = Tables(part, sites.start, self.features[features], table_sites)
            counts, sum_classes = self._count(part, wanted, len(places))
            if self.is_numeric:
                offers.set_cuts(tables, _best_cuts(tables, counts, sum_classes))
            else:
                _offer_branches(tables, counts, sum_classes, offers)

    def _count(self, cases: Cases, is_wanted: Bools, n_tables: int) -> tuple[_Array, _SumClasses]:
        """Return the counts, and the function that adds up the columns of each table."""
        n_classes, n_features = cases.problem.n_classes, len(self.features)
        numbers = is_wanted.cumsum().reshape(is_wanted.shape)
        if n_classes <= _MOST_DENSE_CLASSES:  # a run of columns for each class
            lines = cases.pair_keys
            first_columns = np.arange(0, n_classes * n_tables, n_tables)[:, np.newaxis]
            columns = (numbers.T[:, np.newaxis] + first_columns) * is_wanted.T[:, np.newaxis]
            n_columns = n_classes * n_tables

            def sum_classes(counts: _Array) -> _Array:
                return np.add.reduce(counts.reshape(-1, n_classes, n_tables), 1)  # type: ignore[no-any-return]
        else:  # a run of columns for each table, of the classes that occur at its site
            line_sites, lines = cases.class_pairs()
            is_wanted = is_wanted[:, line_sites]
            columns = (is_wanted.cumsum().reshape(is_wanted.shape) * is_wanted).T
            column_tables = numbers[:, line_sites][is_wanted]
            n_columns, starts = len(column_tables), run_starts(column_tables)

            def sum_classes(counts: _Array) -> _Array:
                return np.add.reduceat(counts, starts, 1)

        # Column 0 swallows the tables that are not wanted, and the last row the unknowns.
        columns = np.ascontiguousarray(columns).reshape(-1, n_features)
        size = (self.width + 1) * (n_columns + 1)
        step = max(_CELLS_AT_ONCE, size) // n_features + 1
        total: Any = None
        for start in range(0, len(lines), step):
            block = slice(start, start + step)
            cells = self.codes.take(cases.rows[block], axis=0).astype(np.intp)
            cells *= n_columns + 1
            cells += columns.take(lines[block], axis=0)
            weights = None if cases.weights is None else cases.weights[block].repeat(n_features)
            counts = np.bincount(cells.ravel(), weights, minlength=size)
            total = total + counts if start else counts
        return total.reshape(self.width + 1, -1)[:-1, 1:].copy(), sum_classes


def _offer_branches(
    tables: Tables, counts: _Array, sum_classes: _SumClasses, offers: Offers
) -> None:
    """Offer a branch for each value, which saves T(c) − Σ T(cᵦ)."""
    problem = tables.cases.problem
    f, branches = problem.xlogx, sum_classes(counts)
    known, branch_terms = _sum_values(branches), _sum_values(f(branches))
    class_terms = _sum_values(f(counts)) - f(_sum_values(counts))
    saved = f(known) - branch_terms + sum_classes(class_terms[np.newaxis])[0]
    n_large = _sum_values(branches >= problem.settings.min_cases - TOLERANCE, dtype=np.uint8)
    offers.set_branches(tables, saved, branch_terms, known, n_large >= 2)


def _best_cuts(tables: Tables, counts: _Array, sum_classes: _SumClasses) -> Cuts:
    """Return the cuts after a rank that minimise T(left) + T(right). Overwrites the counts."""
    problem = tables.cases.problem
    f, least = problem.xlogx, problem.settings.min_cases - TOLERANCE
    for previous, current in pairwise(counts):
        current += previous
    class_terms = f(counts)
    class_terms += f(counts[-1] - counts)
    left = sum_classes(counts)
    known = left[-1]
    right = known - left
    info = f(left)
    info += f(right)
    info -= sum_classes(class_terms)
    saved = info[-1] - info

    smaller_side = np.minimum(left, right, out=right)
    is_candidate = smaller_side >= side_minimum(tables.cases, tables.sites, known)
    is_candidate[1:] &= left[1:] > left[:-1]
    saved *= is_candidate & (smaller_side >= least)
    most = np.maximum.reduce(saved)
    low = first_row(saved >= most - TOLERANCE * tables.totals)
    below = left[low, np.arange(len(low))]
    high = _sum_values(left <= below, dtype=np.uint8)
    return Cuts(most, _sum_values(is_candidate, dtype=np.uint8), below, known, low, high)
