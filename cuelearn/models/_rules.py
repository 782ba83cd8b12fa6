"""A set of if-then rules."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Schema
from cuelearn.data._values import Value
from cuelearn.models._condition import Condition
from cuelearn.models._json_parts import (
    condition_json,
    counts_json,
    read_condition,
    read_counts,
    read_label,
)
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._limits import check_cells
from cuelearn.models._model import Model, Record, class_shares

Conflict: TypeAlias = Literal["most_accurate", "first"]
_Test: TypeAlias = tuple[str, Callable[[Any], bool]]


@frozen
class Rule:
    """If all the conditions hold, then the label.

    ``counts`` pairs each class with its weight among the training rows of the rule: in an ordered
    list those for which it is the first match, otherwise all that it matches. It is None for a rule
    written without counts.
    """

    conditions: tuple[Condition, ...]
    label: Value
    counts: tuple[tuple[Value, float], ...] | None = None

    @property
    def covered(self) -> float | None:
        return None if self.counts is None else sum((weight for _, weight in self.counts), 0.0)

    @property
    def errors(self) -> float | None:
        if self.counts is None:
            return None
        return sum((weight for label, weight in self.counts if label != self.label), 0.0)

    @property
    def accuracy(self) -> float:
        """The Laplace estimate (correct + 1) / (covered + 2); 1 for a rule without counts."""
        covered, errors = self.covered, self.errors
        return 1.0 if covered is None or errors is None else (covered - errors + 1) / (covered + 2)

    def _to_json(self) -> dict[str, Any]:
        return {
            "if": list(map(condition_json, self.conditions)) or None,
            "class": self.label,
            "counts": None if self.counts is None else counts_json(self.counts),
        }

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> Rule:
        conditions = tuple(read_condition(member, schema) for member in saved.get("if") or ())
        counts = saved.get("counts")
        label = read_label(saved["class"], schema)
        return cls(conditions, label, None if counts is None else read_counts(counts, schema))


@frozen(repr=False)
class RuleSet(Model):
    """Rules, a way to settle conflicts between them, and a default for when none matches.

    With ``conflict="first"`` the first matching rule decides. With ``"most_accurate"`` the one of
    highest :attr:`Rule.accuracy` does, the first on ties. The probabilities are the class shares
    of the deciding rule. An unknown or unseen value fails every condition on its feature.
    """

    _KIND: ClassVar[str] = "rules"

    rules: tuple[Rule, ...]
    default_rule: Rule
    """The rule without conditions that decides when no other matches."""
    conflict: Conflict = "first"

    @property
    def default(self) -> Value:
        """The class predicted when no rule matches."""
        return self.default_rule.label

    @property
    def n_conditions(self) -> int:
        """The number of conditions; a range counts two, and a set of k values counts k."""
        return sum(condition.size for rule in self.rules for condition in rule.conditions)

    @property
    def size(self) -> int:
        return self.n_conditions

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        tested = {condition.feature for rule in self.rules for condition in rule.conditions}
        return tuple(name for name in self.schema.feature_names if name in tested)

    def predict_one(self, record: Record) -> Any:
        return self._contenders[self._next_match(record, 0)].label

    def __repr__(self) -> str:
        return f"<RuleSet: {len(self.rules):,} rules, {self.n_conditions:,} conditions>"

    def _to_json(self) -> dict[str, Any]:
        return {
            "conflict": self.conflict,
            "rules": [rule._to_json() for rule in self.rules],
            "default": self.default_rule._to_json(),
        }

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> RuleSet:
        rules = tuple(Rule._from_json(schema, member) for member in saved["rules"])
        check_cells(len(rules) * len(schema.classes), "rules × classes")
        default = Rule._from_json(schema, saved["default"])
        if default.conditions:
            raise saved["default"].error("the default rule cannot have conditions.")
        return cls(schema, rules, default, saved["conflict"].choice(get_args(Conflict), "strategy"))

    def _next_match(self, record: Record, start: int) -> int:
        """Return the first contender from ``start`` on that a record matches."""
        try:
            for place, tests in self._tests[start:] if start else self._tests:
                for name, test in tests:
                    if not test(record[name]):
                        break
                else:
                    return place
        except (LookupError, TypeError):
            self._check_record(record, [name])
            raise
        return len(self.rules)

    def _judge(self, record: Record) -> tuple[Floats, int]:
        place = self._next_match(record, 0)
        return self._class_shares[place], int(self._labels[place])

    def _probabilities(self, data: Dataset) -> Floats:
        return self._class_shares.take(self._deciders(data), axis=0)

    def _winners(self, data: Dataset) -> Ints:
        return self._labels.take(self._deciders(data))

    def _deciders(self, data: Dataset) -> Ints:
        """Return the place among the contenders of the rule that decides each row."""
        deciders = np.full(len(data), len(self.rules))
        for place in reversed(range(len(self.rules))):
            deciders[matches(self._contenders[place].conditions, data)] = place
        return deciders

    @cached_property
    def _contenders(self) -> tuple[Rule, ...]:
        """The rules in the order in which they win conflicts, and then the default."""
        if self.conflict == "first":
            return (*self.rules, self.default_rule)
        return (*sorted(self.rules, key=lambda rule: -rule.accuracy), self.default_rule)

    @cached_property
    def _tests(self) -> list[tuple[int, list[_Test]]]:
        return [
            (place, [(c.feature, c._test(self.schema.feature(c.feature))) for c in rule.conditions])
            for place, rule in enumerate(self._contenders[:-1])
        ]

    @cached_property
    def _labels(self) -> Ints:
        return np.array([self.schema.target._codes[rule.label] for rule in self._contenders])

    @cached_property
    def _class_shares(self) -> Floats:
        counts = np.zeros((len(self._contenders), len(self.schema.classes)))
        for place, rule in enumerate(self._contenders):
            for label, weight in rule.counts or ():
                counts[place, self.schema.target._codes[label]] = weight
        return class_shares(counts, self._labels)


def matches(conditions: tuple[Condition, ...], data: Dataset) -> Bools:
    """Return which rows of aligned data meet all the conditions."""
    met = np.ones(len(data), dtype=bool)
    for condition in conditions:
        met &= condition._mask(data._column(condition.feature))
    return met
