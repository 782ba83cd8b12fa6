"""What the rules of one class may say."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from cuelearn._arrays import Bools
from cuelearn._errors import Option
from cuelearn.data import Value
from cuelearn.learners.rules._knowledge import Guidance, plain_operator
from cuelearn.learners.rules._row_sets import (
    SET_OPERATORS,
    SINGLE_OPERATORS,
    Body,
    Draft,
    RowSets,
    Term,
    parts,
    size_of,
)
from cuelearn.learners.rules._slots import SIDES, UNKNOWN_SIDES, Slots
from cuelearn.models import Condition, Operator

_NEGATIONS = ("!=", "not in", "lacks", "has none of")


class Limits(NamedTuple):
    """The settings that shape a rule."""

    negation: bool
    grouping: bool | Literal["auto"]
    is_charged: bool
    """Whether a condition's gain is lessened by the bits that name its value."""
    max_conditions: int | None
    guidance: Guidance


class Language:
    """The conditions that one class's rules may use, and the bodies that they may form."""

    def __init__(self, cases: RowSets, slots: Slots, limits: Limits, label: Value | None) -> None:
        guidance, keys = limits.guidance, dict.fromkeys([None, label])
        self.max_conditions = limits.max_conditions or math.inf
        self.names = frozenset(cases.data.feature_names)
        self.preferred = guidance.prefer & self.names
        self.cases, self.slots, self.is_charged = cases, slots, limits.is_charged
        self._limits, self._requires = limits, guidance.requires
        self._allow = [guidance.allow[key] for key in keys if key in guidance.allow]
        self._forbid = [guidance.forbid[key] for key in keys if key in guidance.forbid]
        self._forbidden = [
            cases.term(part)
            for selection in self._forbid
            for condition in selection.conditions
            if condition.feature in self.names
            for part in parts(condition)
        ]
        named = (c for each in self._allow for c in each.conditions if c.feature in self.names)
        self.listed = [term for term in map(cases.term, named) if self.offers(term)]
        """The conditions that are allowed by name, which the slots need not be able to express."""

        self._tables: dict[Slots, Bools] = {}
        singles, listed = self.tables(slots)
        self.has_value_sets = (listed & ~slots.is_word).any()
        self.n_possible = int((singles | listed & ~slots.is_word).sum()) + len(self.listed)
        self.usable = {
            slots.columns[place].feature.name
            for place in set(slots.owners[singles.any(axis=0)].tolist())
        }

    def tables(self, slots: Slots) -> Bools:
        """Return (2, 2, slots): whether a slot may stand alone or in a set, for it or against."""
        if slots in self._tables:
            return self._tables[slots]
        singles, listed = self._tables[slots] = np.zeros((2, 2, len(slots)), dtype=bool)
        for place, column in enumerate(slots.columns):
            name, kind, run = column.feature.name, column.feature.kind, slots.of_column(place)
            inside, outside = (self._offers_all(name, operator) for operator in SIDES[kind])
            is_pair = kind == "nominal" and slots.widths[place] <= 2
            singles[:, run] = [[inside], [outside and not (is_pair and inside)]]
            if kind != "numeric" and not is_pair:
                listed[:, run] = [[self._offers_all(name, SET_OPERATORS[op])] for op in SIDES[kind]]
            if self.is_charged and column.missing.any():
                singles[:, run.start - 1] = [self._offers_all(name, op) for op in UNKNOWN_SIDES]
        for condition in (term.condition for term in self._forbidden):
            if condition.operator in SET_OPERATORS:
                listed[int(condition.is_negative), slots.named_by(condition)] = False
        return self._tables[slots]

    def repaired(self, rule: Draft) -> Draft:
        """Return as much of a rule as the language can say."""
        if not self.fault(rule.body):
            return rule
        body: Body = ()
        for term in filter(self.permits, rule.body):
            if size_of(body) + term.size <= self.max_conditions:
                body += (term,)
        while self.missing(body):
            body = body[:-1]
        return self.cases.draft(body, rule.label)

    def permits(self, term: Term) -> bool:
        """Say whether the knowledge lets a rule have this condition."""
        if not self._allow and not self._forbid:
            return True
        condition = term.condition
        is_permitted = self._permits_test(condition.feature, condition.operator, condition)
        return is_permitted and self.clears(condition)

    def offers(self, term: Term) -> bool:
        """Say whether the settings, too, let the search add this condition."""
        condition = term.condition
        is_listed = any(condition in selection.conditions for selection in self._allow)
        return (
            (self._limits.negation or not condition.is_negative)
            and (is_listed or self._may_group(condition.feature, condition.operator))
            and self.permits(term)
        )

    def clears(self, condition: Condition) -> bool:
        """Say whether a condition is, or contains, none of those that are forbidden by name."""
        return not any(
            self._is_same_test(self.cases.term(part), other)
            for other in self._forbidden
            for part in {condition, *parts(condition)}
        )

    def missing(self, body: Body) -> frozenset[str]:
        """Return the features that a body's own features require, and that it does not test."""
        if not self._requires:
            return frozenset()
        tested = {term.condition.feature for term in body}
        return frozenset().union(*(self._requires.get(name, ()) for name in tested)) - tested

    def next_features(self, body: Body) -> frozenset[str]:
        """Return the features that may be tested next.

        A feature waits for those that it requires. Features that require each other come in a row.
        """
        if not self._requires:
            return self.names
        tested, needs = {term.condition.feature for term in body}, self._requires
        return self.missing(body) or self.names.difference(
            name
            for name, others in needs.items()
            if any(name not in needs.get(other, ()) for other in others - tested)
        )

    def fault(self, body: Body) -> tuple[str | Option, ...]:
        """Return the parts of a message on why a rule cannot have this body, if it cannot."""
        for term in body:
            if not self.permits(term):
                return (f"allow or forbid rules out '{term.condition}'",)
        if missing := self.missing(body):
            return (f"it does not test {min(missing)!r}, which one of its features requires",)
        if size_of(body) > self.max_conditions:
            cap = Option("max_conditions"), f" is {self.max_conditions}"
            return f"it has {size_of(body)} conditions and ", *cap
        return ()

    def _is_same_test(self, one: Term, other: Term) -> bool:
        """Say whether two conditions differ at most in wording, as ``n < 4`` and ``n <= 3`` may."""
        if one is other or one.condition.feature != other.condition.feature:
            return one is other
        feature = self.cases.data.schema.feature(one.condition.feature)
        named = (*one.condition.operands, *other.condition.operands)
        # The training rows cannot tell two new words apart.
        is_known = feature.kind == "numeric" or all(value in feature.codes for value in named)
        return is_known and one.rows == other.rows

    def _offers_all(self, name: str, operator: Operator) -> bool:
        is_on = self._limits.negation or operator not in _NEGATIONS
        return is_on and self._may_group(name, operator) and self._permits_test(name, operator)

    def _may_group(self, name: str, operator: Operator) -> bool:
        """Say whether ``grouping`` allows an operator. With "auto", a ban on != bars "not in"."""
        if operator not in SINGLE_OPERATORS:
            return True
        if self._limits.grouping == "auto":
            return self._permits_test(name, SINGLE_OPERATORS[operator])
        return self._limits.grouping

    def _permits_test(self, name: str, operator: str, condition: Condition | None = None) -> bool:
        operator = plain_operator(operator)
        for operators, tests, conditions in self._allow:
            if operators and operator not in operators:
                return False
            names_only_operators = operators and not tests and not conditions
            if not (names_only_operators or (name, operator) in tests or condition in conditions):
                return False
        return not any(
            operator in operators or (name, operator) in tests
            for operators, tests, _ in self._forbid
        )
