"""The training rows as bit sets, in which every rule learner does its counting."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from operator import and_, or_
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn.data import Dataset
from cuelearn.models import Condition

Rows: TypeAlias = int
"""A set of training rows: bit i stands for row i."""

_FEW_WEIGHTS = 8


@frozen(eq=False)
class Term:
    """A condition and the rows that meet it. There is one for each condition, so `is` compares."""

    condition: Condition
    rows: Rows
    size: int


Body: TypeAlias = tuple[Term, ...]


class Draft(NamedTuple):
    """A rule under construction: its terms, its class's place, and the rows that it matches."""

    body: Body
    label: int
    rows: Rows

    @property
    def size(self) -> int:
        return size_of(self.body)


class RowSets:
    """Labelled data, with the rows of each class and of each condition met so far."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.everything: Rows = (1 << len(data)) - 1
        self.of_class = [pack(data.class_codes == code) for code in range(len(data.classes))]
        self.weigh = self._scale()
        self.total = self.weigh(self.everything)
        self._terms: dict[Condition, Term] = {}

    def term(self, condition: Condition) -> Term:
        term = self._terms.get(condition)
        if term is None:
            term = Term(condition, self._meeting(condition), condition.size)
            self._terms[condition] = term
        return term

    def matching(self, body: Iterable[Term]) -> Rows:
        rows = self.everything
        for term in body:
            rows &= term.rows
        return rows

    def matching_all_but_one(self, body: Sequence[Term]) -> list[Rows]:
        """Return the rows that the body would match without each of its terms."""
        sets = [term.rows for term in body]
        before = accumulate(sets, and_, initial=self.everything)
        after = list(accumulate(reversed(sets), and_, initial=self.everything))[-2::-1]
        return list(map(and_, before, after))

    def benefits(self, rules: Sequence[Draft], default: int) -> list[float]:
        """Return how much less of the data an ordered list would get right without each rule."""
        reaching, unmatched = [], self.everything
        for rule in rules:
            reaching.append(rule.rows & unmatched)
            unmatched ^= reaching[-1]
        benefits, right_later = [], self.of_class[default]
        for rule, rows in zip(reversed(rules), reversed(reaching), strict=True):
            members = self.of_class[rule.label]
            benefits.append(self.weigh(rows & members) - self.weigh(rows & right_later))
            right_later ^= (right_later ^ members) & rule.rows
        return benefits[::-1]

    def accuracy(self, rule: Draft) -> float:
        """Return the Laplace estimate by which an unordered set settles conflicts."""
        return (self.weigh(rule.rows & self.of_class[rule.label]) + 1) / (self.weigh(rule.rows) + 2)

    def leads(self, label: int, rows: Rows) -> bool:
        """Say whether a class is heavier among these rows than any other."""
        own = self.weigh(rows & self.of_class[label]) - TOLERANCE
        return 2 * own > self.weigh(rows) or sum(w >= own for w in self.class_weights(rows)) == 1

    def draft(self, body: Body, label: int) -> Draft:
        return Draft(body, label, self.matching(body))

    def numbers(self, rows: Rows) -> Ints:
        """Return the row numbers in a set, ascending."""
        octets = np.frombuffer(rows.to_bytes((rows.bit_length() + 7) // 8, "little"), np.uint8)
        if len(octets) > 4096 and 2 * np.count_nonzero(occurs := octets != 0) < len(octets):
            places = occurs.nonzero()[0]  # few rows among many
            bits = np.unpackbits(octets.take(places), bitorder="little").view(bool).nonzero()[0]
            numbers: Ints = places.take(bits >> 3) << 3 | bits & 7
            return numbers
        return np.unpackbits(octets, bitorder="little").view(bool).nonzero()[0]

    def class_weights(self, rows: Rows) -> list[float]:
        return [self.weigh(rows & members) for members in self.of_class]

    @cached_property
    def class_shares(self) -> list[float]:
        """Each class's share of the weight, rounded so that balanced classes tie."""
        return [round(weight / self.total, 12) for weight in self.class_weights(self.everything)]

    def count_classes(self, numbers: Ints) -> Floats:
        """Return the weight of each class among the rows with these numbers."""
        data = self.data
        weights = None if data.weights is None else data.weights.take(numbers)
        counts = np.bincount(data.class_codes.take(numbers), weights, len(data.classes))
        return counts.astype(np.float64, copy=False)

    def with_numbers(self, numbers: Ints) -> Rows:
        mask = np.zeros(len(self.data), dtype=bool)
        mask[numbers] = True
        return pack(mask)

    def _meeting(self, condition: Condition) -> Rows:
        """Return the rows that meet a condition. Sets are many, so they reuse single values."""
        name = condition.feature
        if condition.operator == "in":
            parts = (self.term(Condition(name, "=", value)).rows for value in condition.value)
            return reduce(or_, parts, 0)
        if condition.operator == "not in" and condition.value:
            parts = (self.term(Condition(name, "!=", value)).rows for value in condition.value)
            return reduce(and_, parts)
        return pack(condition.mask(self.data.column(name)))

    def _scale(self) -> Callable[[Rows], float]:
        """Return the quickest way to weigh a set of rows."""
        if (weights := self.data.weights) is None:
            return int.bit_count
        if len(levels := np.unique(weights)) > _FEW_WEIGHTS:
            return self._add_weights
        parts = [(weight, pack(weights == weight)) for weight in levels.tolist()]
        return lambda rows: sum([weight * (rows & part).bit_count() for weight, part in parts])

    def _add_weights(self, rows: Rows) -> float:
        assert self.data.weights is not None
        return float(self.data.weights.take(self.numbers(rows)).sum())


def pack(mask: Bools) -> Rows:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def size_of(body: Body) -> int:
    """Return the number of conditions, a set of k values counting k."""
    return sum([term.size for term in body])


def union(rules: Iterable[Draft]) -> Rows:
    """Return the rows that any of the rules matches."""
    rows = 0
    for rule in rules:
        rows |= rule.rows
    return rows


def first_highest(scores: Sequence[float]) -> int:
    """Return the first place whose score is within the tolerance of the highest."""
    floor = max(scores) - TOLERANCE
    return next(place for place, score in enumerate(scores) if score >= floor)


def covered_before(rules: list[Draft]) -> list[Rows]:
    """Return the rows that the rules before each one match, and then those that any matches."""
    return list(accumulate((rule.rows for rule in rules), or_, initial=0))
