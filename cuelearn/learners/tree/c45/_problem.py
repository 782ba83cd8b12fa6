"""The table, the settings and the pessimistic error, in the form that the engine works on."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import cast

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    gather,
    run_lengths,
    run_starts,
    starts_of,
    xlogx,
)
from cuelearn.data import Dataset, NominalColumn, NumericColumn

EPSILON = 0.001
"""Release 8's allowance when it compares gains, split information and errors."""

_WIDEST_GAP = 0.00001
_LONG_RUN = 16  # of close numbers, in rows or in distinct numbers
_ROUNDING = 1e-12  # of a number's size
_MOST_MARKED_SHARE = 0.05


@frozen
class C45Settings:
    confidence: float
    min_cases: float
    grouping: bool
    uses_ratio: bool
    prune: bool
    max_depth: int | None


class Problem:
    """A table of codes, and the training sets, called *roots*, that are drawn from it.

    All roots share the codes. Whatever C4.5 reads off its whole training set is kept for each root
    apart, so a root gives the tree that its rows alone would give, and no other row leaks in.
    ``weights`` are those of the roots' rows, end to end.
    """

    def __init__(
        self, data: Dataset, root_rows: list[Ints], weights: Floats | None, settings: C45Settings
    ) -> None:
        self.data, self.root_rows, self.weights, self.settings = data, root_rows, weights, settings
        self.has_sampled = False  # whether some cases with a missing value stood in for others
        self.n_classes = len(data.classes)
        self.classes: Ints = data.class_codes.astype(np.min_scalar_type(-self.n_classes))

        features = data.schema.features
        self.is_numeric: Bools = np.array([each.kind == "numeric" for each in features], bool)
        # (features, rows): a nominal value's code or a number's rank; -1 if unknown.
        self.codes: Ints = np.full((len(features), len(data)), -1, dtype=np.int32)
        self.levels: list[Floats] = [np.empty(0)] * len(features)  # distinct numbers, ascending
        for at, column in enumerate(data.encoded):
            if isinstance(column, NominalColumn):
                self.codes[at] = column.codes
            elif isinstance(column, NumericColumn):
                self.codes[at], self.levels[at] = column.ranking.codes, column.ranking.levels
        n_codes = (len(f.values) + len(own) for f, own in zip(features, self.levels, strict=True))
        self.widths: Ints = np.fromiter(n_codes, np.intp)
        self.has_unknowns: Bools = (self.codes.min(axis=1) < 0) & (self.widths > 1)
        self.cases_stay_whole = not self.has_unknowns.any()

        # The whole table has every inferred value, so as the only root it needs no counting.
        self.is_whole = len(root_rows) == 1 and np.array_equal(root_rows[0], np.arange(len(data)))
        self.root_lengths: Ints = np.array(list(map(len, root_rows)))
        self.root_weights: Floats = self.root_lengths.astype(np.float64)
        if weights is not None:
            self.root_weights = np.add.reduceat(weights, starts_of(self.root_lengths))
        known = self._known(self.classes, self.n_classes, data.schema.target.declared)
        self.root_classes: Ints = known.sum(axis=1)  # how many each root knows of

    @cached_property
    def known_codes(self) -> list[Bools]:
        """For each feature, (roots, codes): whether the root has, or declares, that value."""
        features = zip(self.codes, self.widths.tolist(), self.data.schema.features, strict=True)
        return [self._known(codes, width, feature.declared) for codes, width, feature in features]

    @cached_property
    def n_values(self) -> Ints:
        """(roots, features): the number of values that a root knows of."""
        if self.is_whole:
            return self.widths[np.newaxis]
        counts = [known.sum(axis=1) for known in self.known_codes]
        return np.array(counts, dtype=np.intp).reshape(-1, len(self.root_rows)).T

    @cached_property
    def is_grouped(self) -> Bools:
        """(roots, features): whether the feature's values are merged into groups."""
        return (self.n_values > 2) & ~self.is_numeric & bool(self.settings.grouping)

    @cached_property
    def least_steps(self) -> dict[int, Ints]:
        """How many ranks above each number the nearest one lies that can be cut apart from it.

        Each table is (roots, ranks). A feature without one has no numbers that are too close.
        """
        tables = {}
        for feature in self.is_numeric.nonzero()[0].tolist():
            levels = self.levels[feature]
            if (levels[:-1] >= levels[1:] - _WIDEST_GAP).any():
                steps = [_least_steps(levels, weights) for weights in self._rank_weights(feature)]
                if (table := np.array(steps)).max() > 1:
                    tables[feature] = table
        return tables

    @cached_property
    def is_indicator(self) -> Bools:
        """(roots, features): whether a number only marks some rows, as a one-hot column does.

        It has two values, or nearly always the same one, like the count of a word.
        """
        marks = np.zeros((len(self.root_rows), len(self.widths)), dtype=bool)
        for feature in (self.is_numeric & (self.widths > 1)).nonzero()[0].tolist():
            for root, weights in enumerate(self._rank_weights(feature)):
                is_sparse = weights.max() >= (1 - _MOST_MARKED_SHARE - TOLERANCE) * weights.sum()
                marks[root, feature] = is_sparse or np.count_nonzero(weights) == 2
        return marks

    def xlogx(self, counts: Ints | Floats) -> Floats:
        """Return x·log2(x) for counts of cases, from a table if they are whole."""
        if counts.dtype.kind == "i":
            return gather(self._xlogx_table, cast(Ints, counts))
        return xlogx(counts)

    @cached_property
    def _xlogx_table(self) -> Floats:
        return xlogx(np.arange(self.root_lengths.max() + 1))

    def _rank_weights(self, feature: int) -> Iterator[Floats | Ints]:
        """Yield, for each root, the weight of the rows that have each of a feature's numbers."""
        for start, rows in zip(starts_of(self.root_lengths), self.root_rows, strict=True):
            weights = None if self.weights is None else self.weights[start : start + len(rows)]
            ranks = gather(self.codes[feature], rows)
            yield np.bincount(ranks + 1, weights, self.widths[feature] + 1)[1:]

    def _known(self, codes: Ints, width: int, declared: bool) -> Bools:
        if declared or self.is_whole:
            return np.ones((len(self.root_rows), width), dtype=bool)
        known = np.zeros((len(self.root_rows), width + 1), dtype=bool)
        for root, rows in enumerate(self.root_rows):
            known[root, codes[rows]] = True
        return known[:, :width]


def _least_steps(levels: Floats, weights: Floats | Ints) -> Ints:
    """Return the steps for one root, which has these weights of the levels.

    Release 8 takes numbers within 0.00001 for one. That stands where little can be lost by it: the
    gap is also tiny beside the numbers, and the run of close numbers has few rows. With many
    rows only what rounding parts, like 0.1 + 0.2 and 0.3, is one; with many numbers, nothing is.
    """
    ranks = (weights > 0).nonzero()[0]
    own, weights = levels[ranks], weights[ranks]
    gaps = np.minimum(np.abs(own) / 1000, _WIDEST_GAP)
    close = (own[:-1] >= (own - gaps)[1:]).nonzero()[0]
    firsts = run_starts(close - np.arange(len(close)))
    n_pairs = run_lengths(firsts, len(close))
    run_weights = weights[close[firsts]] + np.add.reduceat(weights[close + 1], firsts)
    is_heavy = run_weights >= min(_LONG_RUN, weights.sum() / 10) - TOLERANCE
    heavy = close[is_heavy.repeat(n_pairs)] + 1
    gaps[heavy] = np.minimum(np.abs(own[heavy]) * _ROUNDING, _WIDEST_GAP)
    close = close[(n_pairs < _LONG_RUN).repeat(n_pairs)]
    last = (own - gaps).searchsorted(own[close], side="right") - 1
    far = ranks[last] + 1 - ranks[close]
    steps = np.ones(len(levels), dtype=np.min_scalar_type(-1 - far.max(initial=0)))
    steps[ranks[close]] = far
    return steps


# Release 8 interpolates in this table. True normal quantiles would give other trees.
_CONFIDENCES = (0.0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1.0)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0.0)


@frozen
class Pessimism:
    """An upper confidence limit on the errors made where ``errors`` of ``count`` were seen."""

    confidence: float

    def charge(self, count: ArrayLike, errors: ArrayLike) -> Floats:
        """Return e + X(n, e) elementwise, and 0 for n = 0.

        From one error up this is the continuity-corrected Wilson bound, with h = e + 0.5,
        n·(h + z²/2 + z·√(h·(1 − h/n) + z²/4)) / (n + z²), or e + 0.67·(n − e) if h ≥ n. With no
        error it is the exact n·(1 − CF^(1/n)), and between the two it is linear in e.
        """
        n, e, z = np.maximum(count, 1e-300), np.asarray(errors), self._deviate
        is_fraction = e < 0.9999
        whole = np.where(is_fraction, 1.0, e)
        h = np.minimum(whole + 0.5, n)
        wilson = n * (h + z * z / 2 + z * np.sqrt(h - h * (h / n) + z * z / 4)) / (n + z * z)
        with_errors = np.where(h < n - 1e-9, wilson, whole + 0.67 * (n - whole))
        without = np.multiply(count, 1 - np.exp(math.log(self.confidence) / n))
        between = without + np.where(e < 1e-6, e, e * (with_errors - without))
        return np.where(is_fraction, between, with_errors)

    @cached_property
    def _deviate(self) -> float:
        return float(np.interp(self.confidence, _CONFIDENCES, _DEVIATES))
