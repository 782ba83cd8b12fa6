"""The training rows as bit sets, in which every rule learner does its counting."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from operator import and_, or_
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn.data import Dataset, Schema
from cuelearn.models import Condition, Conflict, Operator, Rule, RuleSet, with_unseen_values

Rows: TypeAlias = int
"""A set of training rows: bit i stands for row i."""

Counts: TypeAlias = tuple[float, float]
"""The weight of one class among some rows, and that of the other classes."""

_FEW_WEIGHTS = 8
_FEW_CLASSES = 6
_FEW_VALUES = 16

SET_OPERATORS: dict[Operator, Operator] = {
    "=": "in",
    "!=": "not in",
    "has": "has any of",
    "lacks": "has none of",
}
SINGLE_OPERATORS = {several: one for one, several in SET_OPERATORS.items()}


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

    @property
    def key(self) -> tuple[int, Rows]:
        """What is equal for two rules that say the same of the training rows."""
        return self.label, self.rows


class RowSets:
    """Labelled data, with the rows of each class and of each condition met so far."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.everything: Rows = (1 << len(data)) - 1
        self.of_class = [pack(data.class_codes == code) for code in range(len(data.classes))]
        self.weights = np.ones(len(data)) if data.weights is None else data.weights
        self.weigh = self._scale()
        self.total = self.weigh(self.everything)
        self._terms: dict[Condition, Term] = {}
        self._counts: dict[tuple[int, frozenset[Term]], Counts] = {}

    def term(self, condition: Condition) -> Term:
        if (term := self._terms.get(condition)) is None:
            if (
                condition.takes_set and 0 < condition.size <= _FEW_VALUES
            ):  # far quicker than a pass over the column
                sets = (self.term(part).rows for part in parts(condition))
                rows = reduce(and_ if condition.is_negative else or_, sets)
            else:
                rows = pack(condition.mask(self.data.column(condition.feature)))
            term = self._terms[condition] = Term(condition, rows, condition.size)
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

    def generalisations(self, rule: Draft) -> list[Draft]:
        """Return a rule without each of its terms in turn."""
        return [
            Draft(rule.body[:place] + rule.body[place + 1 :], rule.label, rows)
            for place, rows in enumerate(self.matching_all_but_one(rule.body))
        ]

    def prefixes(self, rule: Draft) -> list[Draft]:
        """Return the rules that a rule starts with, from the shortest that has a condition."""
        matched = accumulate((term.rows for term in rule.body), and_)
        return [Draft(rule.body[:n], rule.label, rows) for n, rows in enumerate(matched, start=1)]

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

    def split(self, label: int, rows: Rows) -> Counts:
        members = self.weigh(rows & self.of_class[label])
        return members, self.weigh(rows) - members

    def counts(self, rule: Draft) -> Counts:
        """Return the weight that a rule gets right, and wrong. A search asks this many times."""
        if (key := (rule.label, frozenset(rule.body))) not in self._counts:
            self._counts[key] = self.split(rule.label, rule.rows)
        return self._counts[key]

    def accuracy(self, rule: Draft) -> float:
        """Return the Laplace estimate by which an unordered set settles conflicts."""
        right, wrong = self.counts(rule)
        return (right + 1) / (right + wrong + 2)

    def leads(self, label: int, rows: Rows, counts: Counts | None = None) -> bool:
        """Say whether a class is heavier than any other among rows, whose counts may be known."""
        own, others = counts or self.split(label, rows)
        if own > others + TOLERANCE or own * (len(self.of_class) - 1) <= others:
            return own > others + TOLERANCE
        return sum(weight >= own - TOLERANCE for weight in self.class_weights(rows)) == 1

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
        if len(self.of_class) <= _FEW_CLASSES:
            return [self.weigh(rows & members) for members in self.of_class]
        weights: list[float] = self.count_classes(self.numbers(rows)).tolist()
        return weights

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


def parts(condition: Condition) -> list[Condition]:
    """Return a test on a set as one test for each value."""
    if not condition.takes_set:
        return [condition]
    operator = SINGLE_OPERATORS[condition.operator]
    return [Condition(condition.feature, operator, value) for value in condition.value]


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


def default_label(cases: RowSets, uncovered: Rows) -> int:
    """Return the heaviest class of these rows; on ties the heavier overall, then the first."""
    weights = cases.class_weights(uncovered)
    floor = max(weights) - TOLERANCE
    tied = [label for label, weight in enumerate(weights) if weight >= floor]
    return max(tied, key=lambda label: cases.weigh(cases.of_class[label]))


def assemble(cases: RowSets, drafts: Sequence[Draft], default: int, conflict: Conflict) -> RuleSet:
    """Return the rule set, with each rule's counts as the conflict strategy defines them."""
    rules, uncovered = [], cases.everything
    for draft in drafts:
        counted = draft.rows & uncovered if conflict == "first" else draft.rows
        rules.append(_rule(cases, draft, counted))
        uncovered &= ~draft.rows
    default_rule = _rule(cases, cases.draft((), default), uncovered)
    conditions = [condition for rule in rules for condition in rule.conditions]
    schema = with_unseen_values(_naming_all(cases.data.schema, conditions), conditions)
    return RuleSet(schema, tuple(rules), default_rule, conflict)


def _naming_all(schema: Schema, conditions: list[Condition]) -> Schema:
    """Return the schema with the values that given rules name, which the rows may lack."""
    features = {feature.name: feature for feature in schema.features}
    for condition in conditions:
        feature = features[condition.feature]
        if feature.kind == "nominal" and (
            new := [v for v in condition.operands if v not in feature.codes]
        ):
            features[feature.name] = evolve(feature, values=(*feature.values, *new))
    return Schema(tuple(features.values()), schema.target)


def _rule(cases: RowSets, draft: Draft, counted: Rows) -> Rule:
    classes = cases.data.classes
    weights = zip(classes, cases.class_weights(counted), strict=True)
    counts = tuple((label, float(weight)) for label, weight in weights if weight)
    return Rule(tuple(term.condition for term in draft.body), classes[draft.label], counts)
