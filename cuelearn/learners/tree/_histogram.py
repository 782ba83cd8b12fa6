"""Score features that have few values by counting classes for every value."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Ints, run_starts, starts_of
from cuelearn.learners.tree._cases import Cases
from cuelearn.learners.tree._offers import Cuts, Offers, side_minimum
from cuelearn.learners.tree._problem import Problem

_Array: TypeAlias = NDArray[Any]
_SumClasses: TypeAlias = Callable[[_Array, int], _Array]

_CELLS_AT_ONCE = 2**17
_MOST_DENSE_CLASSES = 4


@frozen(eq=False)
class HistogramKernel:
    """One bincount gives a (lines, slots) table, where a line is one class at one site.

    The slots are the values of each nominal feature, then the ranks of each numeric feature padded
    to one width, and last a slot that swallows the unknowns.
    """

    nominal: Ints
    nominal_starts: Ints
    n_nominal_slots: int
    numeric: Ints
    numeric_width: int
    slots: Ints  # (rows, features)

    @classmethod
    def build(cls, problem: Problem, nominal: Ints, numeric: Ints) -> HistogramKernel:
        width = int(problem.widths[numeric].max(initial=0))
        widths = np.concatenate([problem.widths[nominal], np.full(len(numeric), width)])
        starts, n_slots = starts_of(widths), widths.sum()
        codes = problem.codes[np.concatenate([nominal, numeric])]
        slots = codes.astype(np.min_scalar_type(-n_slots - 1))
        slots += starts[:, np.newaxis].astype(slots.dtype)
        if not problem.cases_stay_whole:
            slots[codes < 0] = n_slots
        n_nominal_slots = int(widths[: len(nominal)].sum())
        return cls(nominal, starts[: len(nominal)], n_nominal_slots, numeric, width, slots.T.copy())

    @property
    def n_slots(self) -> int:
        return self.n_nominal_slots + len(self.numeric) * self.numeric_width + 1

    def offer(self, cases: Cases, offers: Offers) -> None:
        lines = np.minimum(cases.lengths, cases.problem.n_classes)
        for sites, part in cases.parts(lines * self.n_slots, _CELLS_AT_ONCE):
            table, sum_classes = self._count(part)
            if len(self.nominal):
                counts = table[:, : self.n_nominal_slots]
                self._offer_branches(part, counts, sum_classes, offers, sites)
            if len(self.numeric):
                counts = table[:, self.n_nominal_slots : -1]
                by_rank = counts.reshape(len(table), len(self.numeric), self.numeric_width)
                offers.set_cuts((sites, self.numeric), part, _best_cuts(part, by_rank, sum_classes))

    def _count(self, cases: Cases) -> tuple[_Array, _SumClasses]:
        """Return the table, and the function that adds up the lines of each site."""
        n_classes, n_sites = cases.problem.n_classes, len(cases)
        lines: Ints
        if n_classes <= _MOST_DENSE_CLASSES:
            n_lines, lines = (
                n_classes * n_sites,
                cases.sites + cases.classes.astype(np.intp) * n_sites,
            )

            def sum_classes(table: _Array, axis: int) -> _Array:
                shape = (*table.shape[:axis], n_classes, n_sites, *table.shape[axis + 1 :])
                return np.add.reduce(table.reshape(shape), axis)  # type: ignore[no-any-return]
        else:
            line_sites, lines = cases.class_pairs()
            n_lines, first_lines = len(line_sites), run_starts(line_sites)

            def sum_classes(table: _Array, axis: int) -> _Array:
                return np.add.reduceat(table, first_lines, axis)

        n_features, size = self.slots.shape[1], n_lines * self.n_slots
        step = max(_CELLS_AT_ONCE, size) // n_features + 1
        table: Any = 0
        for start in range(0, len(lines), step):
            block = slice(start, start + step)
            cells = (lines[block] * self.n_slots).repeat(n_features)
            cells += self.slots.take(cases.rows[block], axis=0).ravel()
            weights = None if cases.weights is None else cases.weights[block].repeat(n_features)
            counts = np.bincount(cells, weights, minlength=size)
            table = table + counts if start else counts
        return table.reshape(n_lines, -1), sum_classes

    def _offer_branches(
        self, cases: Cases, counts: _Array, sum_classes: _SumClasses, offers: Offers, sites: slice
    ) -> None:
        """Offer a branch for each value, saving T(c) − Σ T(cᵦ), with T(c) = f(Σ c) − Σ f(c)."""
        problem, f = cases.problem, cases.problem.xlogx

        def sum_values(table: _Array, dtype: type | None = None) -> _Array:
            return np.add.reduceat(table, self.nominal_starts, axis=1, dtype=dtype)

        branches = sum_classes(counts, 0)
        known_classes = sum_values(counts)
        known = sum_classes(known_classes, 0)
        branch_terms = sum_values(f(branches))
        after = branch_terms - sum_values(sum_classes(f(counts), 0))
        is_large = branches >= problem.settings.min_cases - TOLERANCE
        offers.set_branches(
            (sites, self.nominal),
            cases,
            saved=f(known) - sum_classes(f(known_classes), 0) - after,
            branch_terms=branch_terms,
            known=known,
            is_valid=sum_values(is_large, np.intp) >= 2,
        )


def _best_cuts(cases: Cases, counts: _Array, sum_classes: _SumClasses) -> Cuts:
    """Return the cuts that minimise T(left) + T(right), from (lines, features, ranks) counts."""
    f, least = cases.problem.xlogx, cases.problem.settings.min_cases - TOLERANCE
    # With ranks first, every step below works on long contiguous rows.
    left_classes = counts.transpose(2, 0, 1).copy()
    for previous, current in pairwise(left_classes):
        current += previous
    class_terms = f(left_classes)
    class_terms += f(left_classes[-1] - left_classes)
    left = sum_classes(left_classes, 1)
    known = left[-1]
    right = known - left
    info = f(left)
    info += f(right)
    info -= sum_classes(class_terms, 1)
    saved = info[-1] - info

    smaller_side = np.minimum(left, right, out=right)
    is_candidate = smaller_side >= side_minimum(cases, known)
    is_candidate[1:] &= left[1:] > left[:-1]
    saved *= is_candidate & (smaller_side >= least)
    most = saved.max(axis=0)
    countdown = np.arange(len(left), 0, -1, dtype=np.uint8)[:, np.newaxis, np.newaxis]
    is_best = saved >= most - TOLERANCE * cases.totals[:, np.newaxis]
    low = len(left) - (is_best * countdown).max(axis=0).astype(np.intp)
    below = left.ravel()[low * low.size + np.arange(low.size).reshape(low.shape)]
    high = (left <= below).sum(axis=0, dtype=np.uint8)
    return Cuts(most, is_candidate.sum(axis=0, dtype=np.uint8), below, known, low, high)
