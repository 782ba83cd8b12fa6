"""The second half of c4.5rules: the subset of a class's rules that is shortest to describe."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    first_maximum,
    gather,
    ranges,
    starts_of,
    xlogx,
)
from cuelearn.data import Column, NominalColumn, NumericColumn
from cuelearn.learners.rules._row_sets import Draft, RowSets
from cuelearn.learners.rules.c45rules._paths import is_grouped

_MOST_TRIED_IN_FULL = 10
_MOST_MOVED_SINGLY = 200
_FEWEST_MOVES_AT_ONCE = 3
_STARTING_SHARES = np.arange(11) / 10
_NEGLIGIBLE = 1e-6
_IMPOSSIBLE_BITS = 1e6


def condition_bits(cases: RowSets, grouping: bool) -> dict[str, float]:
    """Return the cost of a condition on each feature: naming the feature, and then the value."""
    columns = cases.data.encoded
    value_bits = np.array([_value_bits(column, cases) for column in columns])
    naming = -xlogx(value_bits / (value_bits.sum() or 1)).sum()
    features = (column.feature for column in columns)
    return {
        feature.name: naming + (len(feature.values) if is_grouped(feature, grouping) else bits)
        for feature, bits in zip(features, value_bits.tolist(), strict=True)
    }


def cheapest_subset(
    rules: Sequence[Draft], cases: RowSets, bits: dict[str, float], random: np.random.Generator
) -> list[Draft]:
    """Return the best of all subsets of one class's rules or, if they are many, of descents."""
    search = _Search(rules, cases, bits)
    if len(rules) <= _MOST_TRIED_IN_FULL:
        subsets, costs = search.all_subsets()
    else:
        subsets = random.random((len(_STARTING_SHARES), len(rules))) < _STARTING_SHARES[:, None]
        if len(rules) > _MOST_MOVED_SINGLY:  # one move at a time costs rules²
            subsets = np.array(list(map(search.approach, subsets[1::3])))
        costs = search.descend(subsets)
    return list(compress(rules, subsets[first_maximum(-costs)]))


class _Search:
    """The costs of subsets of R rules, each given as a row of R booleans."""

    def __init__(self, rules: Sequence[Draft], cases: RowSets, bits: dict[str, float]) -> None:
        positives = cases.of_class[rules[0].label]
        self._total, self._n_positives = cases.total, cases.weigh(positives)
        log_factorials = np.log2(np.arange(1, max(len(rules), *(len(r.body) for r in rules)) + 1))
        self._ordering_bits = np.append(0, log_factorials.cumsum())
        self._bits = np.array([
            sum(bits[term.condition.feature] for term in rule.body)
            - self._ordering_bits[len(rule.body) - 1]
            for rule in rules
        ])  # fmt: skip
        self._rows_of = [cases.numbers(rule.rows) for rule in rules]
        self._is_positive = cases.data.class_codes == rules[0].label
        self._weights = np.ones(len(cases.data)) if (w := cases.data.weights) is None else w
        self._rows = np.concatenate(self._rows_of)
        self._row_weights = None if w is None else w[self._rows]
        self._n_matches = np.bincount(self._rows, minlength=len(cases.data))
        self._first_match = starts_of(self._n_matches)
        self._owners = np.arange(len(rules)).repeat(list(map(len, self._rows_of)))
        self._matches = self._owners[self._rows.argsort(kind="stable")]

    def all_subsets(self) -> tuple[Bools, Floats]:
        """Return every subset, in binary counting order, and its cost."""
        n_rules = len(self._bits)
        codes = np.arange(2**n_rules)
        subsets = (codes[:, None] >> np.arange(n_rules) & 1).astype(bool)
        patterns = np.zeros(len(self._weights), dtype=np.intp)
        for place, rows in enumerate(self._rows_of):
            patterns[rows] += 1 << place
        # within[c, s] becomes the weight of the rows that match no rule outside subset s.
        within = np.bincount(
            self._is_positive * len(codes) + patterns, self._weights, 2 * len(codes)
        )
        for place in range(n_rules):
            within = within.reshape(-1, 2, 1 << place).cumsum(axis=1)
        unmatched = within.reshape(2, -1)[:, ::-1]
        wrong, right = unmatched[:, :1] - unmatched
        return subsets, self._cost(subsets @ self._bits, subsets.sum(axis=1), wrong, right)

    def descend(self, subsets: Bools) -> Floats:
        """In each subset, add or remove the rule that saves most until none does; return costs."""
        depths, tallies, covered = map(np.array, zip(*map(self._measure, subsets), strict=True))
        costs = self._cost(subsets @ self._bits, subsets.sum(axis=1), *covered.T)
        while True:
            signs, changes, after = self._neighbours(subsets, tallies, covered)
            moves = [
                (start, place)
                for start, place in enumerate(first_maximum(-after).tolist())
                if after[start, place] < costs[start] - TOLERANCE
            ]
            if not moves:
                return costs
            for start, place in moves:
                rows, depth, sign = self._rows_of[place], depths[start], signs[start, place]
                shallow = rows[depth[rows] + min(sign, 0) < 2]
                tallies[start] -= self._tally(shallow, depth)
                depth[rows] += sign
                tallies[start] += self._tally(shallow, depth)
                subsets[start, place] = sign > 0
                covered[start] += changes[start, :, place]
                costs[start] = after[start, place]

    def approach(self, subset: Bools) -> Bools:
        """Return a subset near a local minimum, by making many of the best moves at a time."""
        most_moves, best, least = len(subset) // 4, subset, math.inf
        while True:
            _, tally, covered = self._measure(subset)
            [cost] = self._cost(subset[None] @ self._bits, subset[None].sum(1), *covered[:, None])
            if cost < least - TOLERANCE:
                [after] = self._neighbours(subset[None], tally[None], covered[None])[2]
                moves = after.round(6).argsort(kind="stable")[
                    : (after < cost - TOLERANCE).sum() // 2
                ]
                best, least, moves = subset, cost, moves[:most_moves]
            else:  # the moves got in each other's way
                moves = moves[: (most_moves := len(moves) // 2)]
            if len(moves) < _FEWEST_MOVES_AT_ONCE:
                return best
            subset = best.copy()
            subset[moves] ^= True

    def _measure(self, subset: Bools) -> tuple[Ints, Floats, Floats]:
        """Return how many chosen rules match each row, the tally, and (wrong, right) covered."""
        chosen = np.concatenate([np.empty(0, np.intp), *compress(self._rows_of, subset)])
        depth = np.bincount(chosen, minlength=len(self._weights))
        keys = gather((2 * np.minimum(depth, 2) + self._is_positive) * len(subset), self._rows)
        keys += self._owners
        tally = np.bincount(keys, self._row_weights, 6 * len(subset)).astype(np.float64)
        return depth, tally.reshape(3, 2, -1), self._weigh(depth.nonzero()[0])

    def _neighbours(
        self, subsets: Bools, tallies: Floats, covered: Floats
    ) -> tuple[Ints, Floats, Floats]:
        """Return for each subset and rule: +1 to add or -1 to remove, the change, and the cost."""
        signs = np.where(subsets, -1, 1)
        changes = np.where(subsets[:, None], -tallies[:, 1], tallies[:, 0])
        after = self._cost(
            (subsets @ self._bits)[:, None] + signs * self._bits,
            subsets.sum(axis=1, keepdims=True) + signs,
            *(covered[:, :, None] + changes).swapaxes(0, 1),
        )
        return signs, changes, after

    def _tally(self, rows: Ints, depth: Ints) -> Floats:
        """Return how much of the given rows each rule matches, as (3, 2, R).

        The first axis is the depth, the number of chosen rules that match a row: 0, 1 or more. The
        second is negative or positive.
        """
        n_rules, lengths = len(self._bits), self._n_matches[rows]
        offsets = (2 * np.minimum(depth[rows], 2) + self._is_positive[rows]) * n_rules
        keys = self._matches[ranges(self._first_match[rows], lengths)] + offsets.repeat(lengths)
        sums = np.bincount(keys, self._weights[rows].repeat(lengths), 6 * n_rules)
        return sums.reshape(3, 2, n_rules).astype(np.float64, copy=False)

    def _weigh(self, rows: Ints) -> Floats:
        return np.bincount(self._is_positive[rows], self._weights[rows], 2).astype(np.float64)

    def _cost(self, bits: Floats, n_rules: Ints, wrong: Floats, right: Floats) -> Floats:
        """Return half the bits of the rules, in any order, plus the bits of their exceptions."""
        covered, missed = wrong + right, self._n_positives - right
        mean, is_most = (wrong + missed) / 2, covered > self._total / 2 + TOLERANCE
        costs: Floats = (
            (bits - self._ordering_bits[n_rules]) / 2
            + _exception_bits(covered, wrong, np.where(is_most, mean, wrong))
            + _exception_bits(self._total - covered, missed, np.where(is_most, missed, mean))
        )
        return costs


def _exception_bits(n: Floats, errors: Floats, expected: Floats) -> Floats:
    """Return −e·lg(x/n) − (n−e)·lg(1 − x/n), the cost of e errors in n when x are expected."""
    is_none, is_all = expected <= _NEGLIGIBLE, expected >= n - _NEGLIGIBLE
    is_certain = is_none | is_all
    share = np.divide(expected, n, out=np.full(n.shape, 0.5), where=~is_certain)
    bits = -errors * np.log2(share) - (n - errors) * np.log2(1 - share)
    is_surprise = np.where(is_none, errors, n - errors) > _NEGLIGIBLE
    return np.where(is_certain, is_surprise * _IMPOSSIBLE_BITS, bits)


def _value_bits(column: Column, cases: RowSets) -> float:
    if isinstance(column, NominalColumn):
        counts = np.bincount(column.codes + 1, cases.data.weights)[1:]
        return max(float(-xlogx(counts / cases.total).sum()), 0.0) * (
            len(column.feature.values) > 1
        )
    if isinstance(column, NumericColumn):
        n_values = len(column.ranking.levels) + column.missing.any()
        return 1 + math.log2(n_values) / 2 if n_values > 1 else 0.0
    return 0.0
