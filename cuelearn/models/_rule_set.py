"""A set of if-then rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
from attrs import evolve, field, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn.data import Dataset, Feature, Schema, Value
from cuelearn.models._condition import Condition
from cuelearn.models._json_reader import JsonReader, check_cells
from cuelearn.models._literals import counted, rounded
from cuelearn.models._model import Record, takes_any_keys
from cuelearn.models._readable import ReadableModel, settings_lines
from cuelearn.models._rule import Rule, read_settings, settings_json
from cuelearn.models._shares import class_shares, lifted, shrunk, weighted
from cuelearn.models._view import FirstMatch, Leaf

Conflict: TypeAlias = Literal["most_accurate", "first"]
STRATEGIES = {"most_accurate": "most accurate rule wins", "first": "first rule wins"}
_Test: TypeAlias = tuple[str, Callable[[Any], bool]]


@frozen(eq=False, repr=False)
class RuleSet(ReadableModel):
    r"""Rules, a way to settle conflicts between them, and a default for when none matches.

    The probabilities come from the counts of the rule that decides. A missing value fails every
    condition but ``has no value``. A value that training never saw satisfies ``!=`` and ``not in``,
    unless the feature's values were declared: then it counts as missing.

    Args:
        schema: The features and the classes.
        rules: The rules, each with at least one condition.
        default_rule: The rule without conditions that decides when no other matches.
        conflict: With ``"first"`` the first matching rule decides. With ``"most_accurate"`` the one
            of highest :attr:`Rule.accuracy` does, the first on ties.
        smoothing: How many rows, with the classes of all the rules together, are added to a rule's
            counts. It changes the probabilities, and no prediction.
        class_weights: What the counts of a class are multiplied by before they give
            probabilities and accuracies, if not by 1.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.

    Example:
        >>> import cuelearn as cl
        >>> rules = cl.parse_model("if token not in {and, or} then cue\ndefault word")
        >>> rules.predict_one({"token": "anyway"}), rules.predict_one({"token": None})
        ('cue', 'word')
    """

    _KIND: ClassVar[str] = "rules"

    rules: tuple[Rule, ...]
    default_rule: Rule
    conflict: Conflict = "first"
    smoothing: float = field(default=0.0, kw_only=True)
    class_weights: Mapping[Value, float] = field(factory=dict, kw_only=True)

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

    @takes_any_keys
    def predict_one(self, record: Record) -> Any:
        return self._contenders[self._first_match(record)].label

    @cached_property
    def view(self) -> FirstMatch:
        shares = tuple(zip(self.schema.classes, self._prior.tolist(), strict=True))
        prior = Leaf(self.default, shares) if self.smoothing else None
        *leaves, default = (
            Leaf(
                rule.label,
                rule.counts,
                class_weights=self.class_weights,
                smoothing=self.smoothing,
                prior=None if rule.counts is None else prior,
            )
            for rule in self._contenders
        )
        rules = self._contenders[:-1]
        return FirstMatch(self.schema, rules, default, reason=self.conflict, leaves=leaves)

    @property
    def _summary(self) -> str:
        return f"{counted(len(self.rules), 'rule')}, {counted(self.n_conditions, 'condition')}"

    @property
    def _has_counts(self) -> bool:
        return any(rule.counts is not None for rule in self._contenders)

    def _all_conditions(self) -> Iterator[Condition]:
        return (condition for rule in self.rules for condition in rule.conditions)

    def _user_of(self, name: str) -> str:
        rule = next(r for r in self.rules if any(c.feature == name for c in r.conditions))
        return str(evolve(rule, counts=None))

    def _lines(self, counts: bool) -> Iterator[str]:
        # Without counts, only the order can say which rule wins.
        *rules, default = (
            (*self.rules, self.default_rule)
            if counts
            else (evolve(rule, counts=None) for rule in self._contenders)
        )
        conflict = self.conflict if counts else "first"
        exact = conflict == "most_accurate" and self._order != self._as_shown()._order
        yield from (rule._text(exact=exact) for rule in rules)
        yield default._text("default", exact)
        yield f"conflicts: {STRATEGIES[conflict]}"
        if negated := self._negated:
            if not any(feature.open for feature in negated):
                yield "unseen values: count as missing"
            elif counts:  # without them, no text was ever read in the other way
                yield "unseen values: count as other values"
        if counts:
            yield from settings_lines(self.smoothing, self.class_weights, exact)

    def _declarations(self) -> Iterator[str]:
        """Also list the values of a feature for which any other counts as missing."""
        lines = list(super()._declarations())
        closed = (feature for feature in self._negated if not feature.open)
        lines += [f"feature {Condition(f.name, 'in', f.values)}" for f in closed]
        return iter(dict.fromkeys(lines))

    @property
    def _negated(self) -> list[Feature]:
        """The features for which it matters how an unseen value counts."""
        names = dict.fromkeys(c.feature for c in self._all_conditions() if c.is_negative)
        features = map(self.schema.feature, names)
        return [f for f in features if f.kind == "nominal" and not f.declared]

    def _as_shown(self) -> RuleSet:
        """Return these rules with the rounded counts and class weights that they print."""
        rules = (
            evolve(rule, counts=rule.counts and tuple((c, rounded(n)) for c, n in rule.counts))
            for rule in self.rules
        )
        factors = {label: float(f"{weight:.4g}") for label, weight in self.class_weights.items()}
        return evolve(self, rules=tuple(rules), class_weights=factors)

    def _recounted(self, data: Dataset) -> RuleSet:
        def recounted(rule: Rule, rows: Bools) -> Rule:
            weights = None if data.weights is None else data.weights[rows]
            sums = np.bincount(data.class_codes[rows], weights)
            pairs = ((data.classes[code], float(sums[code])) for code in sums.nonzero()[0])
            return evolve(rule, counts=tuple(pairs))

        rules, unmatched = [], np.ones(len(data), dtype=bool)
        for rule in self.rules:
            met = matches(rule.conditions, data)
            rules.append(recounted(rule, met & unmatched if self.conflict == "first" else met))
            unmatched &= ~met
        schema = evolve(self.schema, target=data.schema.target)
        default = recounted(self.default_rule, unmatched)
        return evolve(self, schema=schema, rules=tuple(rules), default_rule=default)

    def _to_json(self) -> dict[str, Any]:
        return {
            "conflict": self.conflict,
            **settings_json(self.smoothing, self.class_weights),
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
        conflict = saved["conflict"].choice(get_args(Conflict), "strategy")
        return cls(schema, rules, default, conflict, **read_settings(saved, schema))

    def _first_match(self, record: Record) -> int:
        """Return the first contender that a record matches."""
        try:
            for place, tests in self._tests:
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
        place = self._first_match(record)
        return self._class_shares[place], int(self._labels[place])

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        return self._probabilities(data), self._winners(data)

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
        return (*(self.rules[place] for place in self._order), self.default_rule)

    @cached_property
    def _order(self) -> list[int]:
        def rank(place: int) -> float:
            rule, factors = self.rules[place], self.class_weights
            counts = rule.counts and tuple((c, n * factors.get(c, 1.0)) for c, n in rule.counts)
            return -evolve(rule, counts=counts).accuracy if self.conflict != "first" else 0

        return sorted(range(len(self.rules)), key=rank)

    @cached_property
    def _tests(self) -> list[tuple[int, list[_Test]]]:
        return [
            (place, [(c.feature, c._test(self.schema)) for c in rule.conditions])
            for place, rule in enumerate(self._contenders[:-1])
        ]

    @cached_property
    def _labels(self) -> Ints:
        return np.array([self.schema.target.codes[rule.label] for rule in self._contenders])

    @cached_property
    def _weights(self) -> Floats:
        counts = np.zeros((len(self._contenders), len(self.schema.classes)))
        for place, rule in enumerate(self._contenders):
            for label, weight in rule.counts or ():
                counts[place, self.schema.target.codes[label]] = weight
        return weighted(counts, self.schema.classes, self.class_weights)

    @cached_property
    def _prior(self) -> Floats:
        """The class shares that smoothing pulls towards."""
        totals: Floats = self._weights.sum(axis=0) + 1
        return totals / float(totals.sum())

    @cached_property
    def _class_shares(self) -> Floats:
        counts = self._weights
        if not self.smoothing:
            return class_shares(counts, self._labels)
        shares = lifted(shrunk(counts, self._prior, self.smoothing), self._labels)
        is_bare = np.array([[rule.counts is None] for rule in self._contenders])
        return np.where(is_bare, class_shares(counts, self._labels), shares)


def matches(conditions: tuple[Condition, ...], data: Dataset) -> Bools:
    """Return which rows of aligned data meet all the conditions."""
    met = np.ones(len(data), dtype=bool)
    for condition in conditions:
        met &= condition.mask(data.column(condition.feature))
    return met
