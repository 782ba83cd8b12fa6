"""The rows that are tested, and the 95% interval of a figure that is measured on them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, owners_of
from cuelearn._errors import DataError, caller, quoted, warn
from cuelearn._settings import RandomState, one_of
from cuelearn.data import Dataset, Folds, FoldsLike, make_folds
from cuelearn.evaluation._tables import counted
from cuelearn.evaluation.statistics._distributions import NORMAL_95, t_95, wilson_interval

Interval: TypeAlias = Literal["wilson", "normal"]
INTERVALS = ("wilson", "normal")

_MOST_BLOCKS = 50
_MOST_DEGREES_FROM_REPEATS = 9


def set_exam(
    data: Dataset,
    folds: FoldsLike,
    repeats: int,
    random_state: RandomState,
    owner: str,
    interval: Interval = "wilson",
) -> Exam:
    """Return the exam on these folds, without any whose test rows all weigh nothing."""
    made = make_folds(data, folds, repeats, random_state, owner)
    _warn_of_split_group(data, made, owner)
    return _checked(data, made, owner, interval)


def exam_of_all_rows(data: Dataset, owner: str, interval: Interval) -> Exam:
    return _checked(data, Folds(len(data), (np.arange(len(data)),)), owner, interval)


@frozen
class Score:
    """A measure's value, and its 95% interval, which need not lie evenly around it."""

    value: float
    margin: float
    """The longer side of the interval."""
    low: float
    high: float
    standard_error: float


@frozen(eq=False)
class Exam:
    """The rows that are tested, fold after fold. A row makes one test in each repeat."""

    data: Dataset
    folds: Folds
    interval: Interval = "wilson"

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate(self.folds.tests)

    @cached_property
    def first_tests(self) -> Ints:
        """The place of each tested row's first test, in the order of the rows."""
        return np.unique(self.rows, return_index=True)[1]

    @cached_property
    def spans(self) -> list[slice]:
        """The places of each fold's tests."""
        ends = np.cumsum([0, *map(len, self.folds.tests)]).tolist()
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def truth(self) -> Ints:
        return self.data.class_codes[self.rows]

    @cached_property
    def weights(self) -> Floats | None:
        return None if self.data.weights is None else self.data.weights[self.rows]

    @cached_property
    def shares(self) -> Floats:
        """The weights over the largest, so that their squares cannot overflow."""
        return (
            np.ones(len(self.rows)) if self.weights is None else self.weights / self.weights.max()
        )

    @cached_property
    def groups(self) -> Ints | None:
        """Each test's group; None unless there are several, and some have several rows."""
        if self.data.grouping is None or self.interval == "normal":
            return None
        codes = self.data.grouping.codes[self.rows]
        counted_codes = codes[self.first_tests][self.shares[self.first_tests] > 0]
        return codes if 1 < len(np.unique(counted_codes)) < len(counted_codes) else None

    @cached_property
    def blocks(self) -> Ints:
        """Each test's block. Blocks are independent: whole groups, or rows, dealt at random."""
        units = self.rows if self.groups is None else self.groups
        found = np.random.default_rng(0).permutation(np.unique(units[self.shares > 0]))
        block_of = np.zeros(units.max() + 1, dtype=np.intp)
        block_of[found] = np.arange(len(found)) % _MOST_BLOCKS
        return block_of[units]

    @cached_property
    def parts(self) -> Ints:
        """Each test's fold or, in a single test set, its block."""
        lengths = np.array([len(test) for test in self.folds.tests])
        return owners_of(lengths) if len(self.folds) > 1 else self.blocks

    @cached_property
    def test_to_training_ratio(self) -> float:
        if len(self.folds) == 1:  # one model, so no training sets overlap
            return 0.0
        return len(self.rows) / sum(len(train) for train, _ in self.folds)

    def tests_same_rows(self, other: Exam) -> bool:
        ours, theirs = self.folds.tests, other.folds.tests
        return (
            len(ours) == len(theirs)
            and all(map(np.array_equal, ours, theirs))
            and np.array_equal(np.asarray(self.data.labels), np.asarray(other.data.labels))
            and np.array_equal(self.shares, other.shares)
        )

    def fold_errors(self, wrong: Bools) -> Floats:
        """Return (..., folds) error rates, by weight, from (..., tests) mistakes."""
        lengths = np.array([len(test) for test in self.folds.tests])
        starts = lengths.cumsum() - lengths
        errors: Floats
        if self.weights is None:
            errors = np.add.reduceat(wrong, starts, axis=-1, dtype=np.int32) / lengths
        else:
            totals = np.add.reduceat(self.weights, starts)
            errors = np.add.reduceat(wrong * self.weights, starts, axis=-1) / totals
        return errors

    def pseudo_values(self, measure: Callable[[Floats], float], parts: Ints) -> Floats:
        """Return the jackknife's n·θ − (n − 1)·θ₋ᵢ, where θ₋ᵢ is the measure without part i.

        They stand in for the parts' own values, which are biased or undefined on a few rows.
        """
        if (count := int(parts.max()) + 1) == 1:
            return np.array([measure(self.shares)])
        without = np.array([measure(self.shares * (parts != part)) for part in range(count)])
        values: Floats = count * measure(self.shares) - (count - 1) * without
        return values

    def student(self, by_part: Floats) -> tuple[Floats, int]:
        """Return the standard errors s / √k of the means of (..., parts) values, and the degrees.

        k is the parts of one repeat: repeats reuse the same rows, so they do not narrow the
        standard error. They do make s surer, so with fewer than ten folds they add degrees of
        freedom, up to those of ten; s² then has the divisor r·(k − 1) for its r repeats.
        """
        count = by_part.shape[-1]
        if count == 1:
            return np.zeros(by_part.shape[:-1]), 1
        k = max(2, round(count / self.folds.repeats))
        degrees, ddof = k - 1, 1.0
        if count > k and degrees < _MOST_DEGREES_FROM_REPEATS:
            ddof = count / k
            most = min(int(count - ddof), int(self.blocks.max()), _MOST_DEGREES_FROM_REPEATS)
            degrees = max(degrees, most)
        return by_part.std(axis=-1, ddof=ddof) / np.sqrt(k), degrees

    def score(self, value: float, by_part: Floats, limits: tuple[float, float]) -> Score:
        """Return Student's interval; or Wilson's, within finite limits, if parts do not vary."""
        spread, degrees = self.student(by_part)
        least, width = limits[0], limits[1] - limits[0]
        if spread < TOLERANCE and math.isfinite(value + width) and self.interval == "wilson":
            margin, low, high = _wilson((value - least) / width, self._effective_rows, NORMAL_95)
            return Score(value, width * margin, least + width * low, least + width * high, 0.0)
        return _even(value, float(spread), t_95(degrees), limits)

    def test_set_error(self, wrong: Bools) -> Score:
        """Return the error of a single test set, with a binomial interval.

        With groups it is that of as many independent rows as would have the variance which the
        jackknife finds among the groups, and Student's t stands for the normal quantile.
        """
        error, rows, quantile = float(self.fold_errors(wrong)[0]), self._effective_rows, NORMAL_95
        if self.interval == "normal":
            return _even(error, math.sqrt(error * (1 - error) / rows), quantile, (0, 1))
        if self.groups is not None:
            sizes = np.bincount(self.groups, self.shares)
            errors, sizes = (
                np.bincount(self.groups, self.shares * wrong)[sizes > 0],
                sizes[sizes > 0],
            )
            without = (errors.sum() - errors) / (sizes.sum() - sizes).clip(TOLERANCE)
            if (variance := float((len(sizes) - 1) * without.var())) > 0:
                rows = min(rows, error * (1 - error) / variance) or rows
            quantile = t_95(len(sizes) - 1)
        return Score(error, *_wilson(error, rows, quantile), math.sqrt(error * (1 - error) / rows))

    def __str__(self) -> str:
        if len(self.folds) == 1:
            return counted(len(self.rows), "test row")
        is_even = len(self.rows) == self.folds.repeats * len(self.data)
        repeats = self.folds.repeats if is_even and len(self.folds) % self.folds.repeats == 0 else 1
        folds = f"{len(self.folds) // repeats:,} folds of {counted(len(self.data), 'row')}"
        return folds if repeats == 1 else f"{repeats} × {folds}"

    @cached_property
    def _effective_rows(self) -> float:
        """(Σ w)² / Σ w²: so many rows of equal weight would be as much evidence."""
        shares = self.shares[self.first_tests]
        return float(shares.sum() ** 2 / (shares**2).sum())


def _even(value: float, standard_error: float, quantile: float, limits: tuple[Any, Any]) -> Score:
    margin = quantile * standard_error
    low, high = np.clip([value - margin, value + margin], *limits).tolist()
    return Score(value, margin, low, high, standard_error)


def _wilson(rate: float, rows: float, quantile: float) -> tuple[float, float, float]:
    low, high = wilson_interval(min(rate, 1.0), rows, quantile)
    return max(rate - low, high - rate), low, high


def _checked(data: Dataset, folds: Folds, owner: str, interval: Interval) -> Exam:
    one_of(*INTERVALS).check(interval, "interval", owner)
    if (weights := data.weights) is not None:
        folds = folds.take(n for n, test in enumerate(folds.tests) if weights[test].any())
        if not len(folds):
            raise DataError(caller(owner), "every test row has a weight of zero.")
    return Exam(data, folds, interval)


def _warn_of_split_group(data: Dataset, folds: Folds, owner: str) -> None:
    if (grouping := data.grouping) is None:
        return
    codes, n_groups = grouping.codes, len(grouping.feature.values)
    for train, test in folds:
        is_trained = np.bincount(codes[train], minlength=n_groups) > 0
        if len(shared := codes[test][is_trained[codes[test]]]):
            warn(
                f"{owner}: these folds both train and test on the group "
                f"{quoted(grouping.feature.values[shared[0]])}, which can make the error too low. "
                "Give a count of folds to keep groups whole."
            )
            return
