"""The rows that are tested, and the 95% interval of a figure that is measured on them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, owners_of, starts_of
from cuelearn._errors import DataError, Option, caller
from cuelearn._settings import NONE, one_of
from cuelearn.data import Dataset, Folds, as_row_counts, count_units
from cuelearn.evaluation._distributions import NORMAL_95, t_95, wilson_interval
from cuelearn.evaluation._measures import Metric, Rates, Score
from cuelearn.evaluation._tables import counted

Interval: TypeAlias = Literal["wilson", "normal"] | None
INTERVALS = ("wilson", "normal")

_MOST_BLOCKS = 50
_MOST_DEGREES_FROM_REPEATS = 9


@frozen(eq=False, slots=False)
class HeldOut:
    """The rows that are tested, fold after fold. A row makes one test in each repeat.

    The spread of a figure is found among *parts*: the folds, if each has its own model, and
    otherwise independent blocks of rows or of whole groups.
    """

    data: Dataset
    folds: Folds
    interval: Interval = None
    is_finished: bool = False
    """Whether one finished model is tested in every fold."""

    @classmethod
    def checked(cls, data: Dataset, folds: Folds | None, interval: Interval, owner: str) -> HeldOut:
        """Return the tests of the folds that have any weight. None is one test of all rows."""
        (one_of(*INTERVALS) | NONE).check(interval, "interval", owner)
        folds = folds or Folds(len(data), (np.arange(len(data)),))
        if (weights := data.weights) is not None:
            folds = folds.take(n for n, test in enumerate(folds.tests) if weights[test].any())
            if not len(folds):
                raise DataError(caller(owner), "every test row has a weight of zero.")
        return cls(data, folds, interval)

    @cached_property
    def finished(self) -> HeldOut:
        return evolve(self, is_finished=True)

    @property
    def has_one_model(self) -> bool:
        return self.is_finished or len(self.folds) == 1

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate(self.folds.tests)

    @cached_property
    def first_tests(self) -> Ints:
        """The place of each tested row's first test, in the order of the rows."""
        return np.unique(self.rows, return_index=True)[1]

    @cached_property
    def fold_of(self) -> Ints:
        """Each test's fold."""
        return owners_of(self._lengths)

    @cached_property
    def truth(self) -> Ints:
        return self.data.class_codes[self.rows]

    @cached_property
    def weights(self) -> Floats | None:
        """The tests' weights as they were given, for tables of counts."""
        return None if self.data.weights is None else self.data.weights[self.rows]

    @cached_property
    def counts(self) -> Floats:
        """The tests' weights as for a learner: whole ones count rows, and others are relative."""
        weights = self.data.weights
        return np.ones(len(self.rows)) if weights is None else as_row_counts(weights)[self.rows]

    @cached_property
    def is_relative(self) -> bool:
        return bool((self.counts != np.rint(self.counts)).any())

    @cached_property
    def variances(self) -> Floats:
        """Some tests are worth (Σ counts)² / Σ variances independent rows. Repeats add none."""
        repeats = len(self.rows) / len(self.first_tests)
        return repeats * (self.counts**2 if self.is_relative else self.counts)

    @cached_property
    def groups(self) -> Ints | None:
        """Each test's group; None unless there are several, and some have several rows."""
        if self.data.grouping is None or self.interval == "normal":
            return None
        codes = self.data.grouping.codes[self.rows]
        counted_codes = codes[self.first_tests][self.counts[self.first_tests] > 0]
        return codes if 1 < len(np.unique(counted_codes)) < len(counted_codes) else None

    @cached_property
    def split_group(self) -> int | None:
        """The code of a group that some fold both trains and tests on."""
        if self.data.grouping is None or len(self.folds.tests[0]) == len(self.data):
            return None
        codes = self.data.grouping.codes
        for train, test in self.folds:
            is_trained = np.bincount(codes[train], minlength=codes.max() + 1) > 0
            if len(shared := codes[test][is_trained[codes[test]]]):
                return int(shared[0])
        return None

    @cached_property
    def blocks(self) -> Ints:
        """Each test's block. Blocks are independent: whole groups, or rows, dealt at random."""
        return self._units % _MOST_BLOCKS

    @property
    def parts(self) -> Ints:
        return self.blocks if self.has_one_model else self.fold_of

    @cached_property
    def test_to_training_ratio(self) -> float:
        return len(self.rows) / sum(len(train) for train, _ in self.folds)

    def tests_same_rows(self, other: HeldOut) -> bool:
        return (
            np.array_equal(self.rows, other.rows)
            and np.array_equal(self.fold_of, other.fold_of)
            and np.array_equal(np.asarray(self.data.labels), np.asarray(other.data.labels))
            and np.allclose(self.counts, other.counts)
        )

    def can_measure(self, metric: Metric) -> bool:
        """Say whether the measure has a meaning. AUC ranks the rows that one model has tested."""
        if metric.name != "auc" or self.has_one_model or self.truth.min() == self.truth.max():
            return True
        return bool(((np.diff(self.truth) != 0) & (np.diff(self.fold_of) == 0)).any())

    def check_metric(self, metric: Metric) -> None:
        if not self.can_measure(metric):
            raise DataError(
                "AUC ranks the rows of one fold, and no fold tests two classes. Choose fewer ",
                Option("folds"),
                ", or judge by log loss.",
            )

    def fold_errors(self, wrong: Bools) -> Floats:
        """Return (..., folds) error rates, by weight, from (..., tests) mistakes."""
        starts = starts_of(self._lengths)
        errors: Floats
        if self.weights is None:
            errors = np.add.reduceat(wrong, starts, axis=-1, dtype=np.int32) / self._lengths
        else:
            errors = np.add.reduceat(wrong * self.counts, starts, axis=-1) / self._fold_counts
        return errors

    def jackknife(self, measure: Callable[[Floats], float], parts: Ints) -> Floats:
        """Return the pseudo-values n·θ − (n − 1)·θ₋ᵢ, where θ₋ᵢ is the measure without part i.

        They stand in for the parts' own values, which are biased or undefined on a few rows.
        ``measure`` gets 1 for each test that counts, and 0 for the others.
        """
        whole, count = measure(np.ones(len(parts))), int(parts.max()) + 1
        if count == 1:
            return np.array([whole])
        without: Floats = np.array([measure(1.0 * (parts != part)) for part in range(count)])
        return count * whole - (count - 1) * without

    def jackknife_of_mean(self, values: Floats | Bools, parts: Ints) -> Floats:
        """Return the same for the mean of each test's value, in one pass."""
        totals = np.bincount(parts, self.counts)
        repeats = self.folds.repeats if parts is self.fold_of else 1
        return _pseudo_values(np.bincount(parts, self.counts * values) / totals, totals, repeats)

    def spread(self, by_part: Floats) -> tuple[Any, int]:
        """Return the standard errors of the means of (..., parts) values, and their degrees.

        Folds share training rows, so with n of them the variance s²/n becomes Nadeau and Bengio's
        s²·(1/n + test rows / training rows). Repeats bring no new rows: with k folds in each, it
        stays at least 2·s²/k. With groups it stays that of one repeat, and only the degrees grow.
        """
        if (count := by_part.shape[-1]) == 1:
            return np.zeros(by_part.shape[:-1]), 1
        factor, degrees, repeats = 1 / count, min(count, self._n_units) - 1, self.folds.repeats
        if not self.has_one_model:
            k, overlap = max(2, count // repeats), min(self.test_to_training_ratio, count - 1)
            factor, degrees = max(1 / count + overlap, 2 / k), max(degrees, k - 1)
            if self.groups is not None:  # s² has k − 1 degrees in each repeat
                factor = (1 / k + overlap) * (count - 1) / (count - count / k)
        return by_part.std(axis=-1, ddof=1) * math.sqrt(factor), max(1, degrees)

    def plain_spread(self, by_fold: Floats) -> tuple[Any, int]:
        """Return the same as the papers have them: s / √k, as if the folds were independent.

        Repeats make s surer, so with fewer than ten folds they add degrees of freedom, up to those
        of ten; s² then has the divisor r·(k − 1) for its r repeats.
        """
        count = by_fold.shape[-1]
        k = max(2, round(count / self.folds.repeats))
        degrees, ddof = k - 1, 1.0
        if count > k and degrees < _MOST_DEGREES_FROM_REPEATS:
            ddof = count / k
            most = min(int(count - ddof), int(self._units.max()), _MOST_DEGREES_FROM_REPEATS)
            degrees = max(degrees, most)
        return by_fold.std(axis=-1, ddof=ddof) / np.sqrt(k), degrees

    def score(self, rates: Rates, by_part: Callable[[], Floats], least: float = 1.0) -> Score:
        """Return Wilson's interval, widened as far as the parts vary more than independent rows.

        A learner's has at least ``least`` times their variance.
        """
        quantile, plain = NORMAL_95, rates.standard_error
        if not self.has_one_model:
            spread, degrees = self.spread(values := by_part())
            quantile = np.fmax(NORMAL_95 * math.sqrt(least), t_95(degrees) * spread / plain)
            plain = self.plain_spread(values)[0]
        elif self.groups is not None or self.is_relative:
            spread, degrees = self.spread(by_part())
            quantile = t_95(degrees) * np.fmax(1, spread / plain)
            plain = np.fmax(plain, spread)
        return _uneven(rates.value, *rates.interval(quantile), plain)

    def error_score(self, wrong: Bools) -> Score:
        """Return the error of these mistakes, by the formula that ``interval`` names."""
        if len(self.folds) > 1 and self.interval is not None:
            return self.fold_score(self.fold_errors(wrong))
        error = np.average(wrong, weights=self.counts)
        if self.interval == "normal":
            return _even(error, math.sqrt(error * (1 - error) / self._trials), NORMAL_95)
        parts = self._units if self.has_one_model else self.fold_of
        rates = Rates(np.array([error]), self._trials)
        return self.score(rates, lambda: self.jackknife_of_mean(wrong, parts))

    def fold_score(self, errors: Floats) -> Score:
        """Return the same from a learner's (..., folds) error rates."""
        if self.interval is None:
            by_fold = _pseudo_values(errors, self._fold_counts, self.folds.repeats)
            pooled = np.average(errors, axis=-1, weights=self._fold_counts)
            return self.score(Rates(pooled[..., np.newaxis], self._trials), lambda: by_fold)
        mean, (spread, degrees) = errors.mean(axis=-1), self.plain_spread(errors)
        students = _even(mean, spread, t_95(degrees))
        wilsons = _uneven(mean, *wilson_interval(mean, self._trials, NORMAL_95), spread)
        is_flat = (spread < TOLERANCE) & (self.interval == "wilson")
        low, high, margin = (
            np.where(is_flat, getattr(wilsons, name), getattr(students, name))
            for name in ("low", "high", "margin")
        )
        return Score(mean, low, high, margin, spread)

    def __str__(self) -> str:
        text = counted(len(self.rows), "test row")
        if len(self.folds) > 1:
            repeats, n_rows = self.folds.repeats, len(self.data)
            if len(self.rows) != repeats * n_rows or len(self.folds) % repeats:
                repeats = 1
            text = f"{len(self.folds) // repeats:,} folds of {counted(n_rows, 'row')}"
            text = text if repeats == 1 else f"{repeats} × {text}"
        grouping = self.data.grouping
        if (
            grouping is None
            or count_units(self.data) == len(self.data)
            or self.split_group is not None
        ):
            return text
        return f"{text}, grouped by {grouping.feature.name}"

    @cached_property
    def _lengths(self) -> Ints:
        return np.array([len(test) for test in self.folds.tests])

    @cached_property
    def _fold_counts(self) -> Floats:
        return np.add.reduceat(self.counts, starts_of(self._lengths))

    @cached_property
    def _trials(self) -> float:
        return float(self.counts.sum() ** 2 / self.variances.sum())

    @cached_property
    def _n_units(self) -> int:
        """How many groups or rows there are. By default, unequal groups count as (Σn)² / Σn²."""
        sizes = np.bincount(self._units, self.counts)
        if self.groups is None or self.interval is not None:
            return len(sizes)
        return round(float(sizes.sum() ** 2 / (sizes**2).sum()))

    @cached_property
    def _units(self) -> Ints:
        """Each test's group, or else its row, numbered at random among those with any weight."""
        units = self.rows if self.groups is None else self.groups
        found = np.random.default_rng(0).permutation(np.unique(units[self.counts > 0]))
        numbers = np.zeros(units.max() + 1, dtype=np.intp)
        numbers[found] = np.arange(len(found))
        return numbers[units]


def _pseudo_values(means: Floats, totals: Any, repeats: int) -> Floats:
    """Return the jackknife's values of a mean, from the (..., parts) means and their weights.

    A part with the share h of one repeat's k parts gives θ + (its mean − θ)·(k − 1)·h / (1 − h).
    """
    k = max(2, len(totals) / repeats)
    shares = np.minimum(totals / totals.mean() / k, 1 - TOLERANCE)
    whole = np.average(means, axis=-1, weights=totals)[..., np.newaxis]
    values: Floats = whole + (means - whole) * (k - 1) * shares / (1 - shares)
    return values


def _even(rate: Any, standard_error: Any, quantile: float) -> Score:
    margin = quantile * standard_error
    low, high = np.clip([rate - margin, rate + margin], 0, 1)
    return Score(rate, low, high, margin, standard_error)


def _uneven(value: Any, low: Any, high: Any, standard_error: Any) -> Score:
    return Score(value, low, high, np.maximum(value - low, high - value), standard_error)
