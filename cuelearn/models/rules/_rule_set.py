"""A set of if-then rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
from attrs import evolve, field, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn.data import Dataset, Schema, Value
from cuelearn.models._condition import Condition
from cuelearn.models._explanation import Explanation
from cuelearn.models._limits import check_cells
from cuelearn.models._model import Record, takes_any_keys
from cuelearn.models._readable import ReadableModel
from cuelearn.models._shares import class_shares, lifted, shrunk
from cuelearn.models.json._parts import read_smoothing
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.rules._rule import Rule
from cuelearn.models.text._literals import rounded

Conflict: TypeAlias = Literal["most_accurate", "first"]
STRATEGIES = {"most_accurate": "most accurate rule wins", "first": "first rule wins"}
_Test: TypeAlias = tuple[str, Callable[[Any], bool]]


@frozen(repr=False)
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
        return self._contenders[self._next_match(record, 0)].label

    @takes_any_keys
    def explain(self, record: Record) -> Explanation:
        place = self._next_match(record, 0)
        winner = self._contenders[place]
        # A key that only a losing rule reads is not needed, here as in predict_one.
        cells = {name: record[name] if name in record else None for name in self.features_used}  # noqa: SIM401
        overruled = []
        while (place := self._next_match(cells, place + 1)) < len(self.rules):
            if self._contenders[place].label != winner.label:
                overruled.append(self._contenders[place])
        unknown = {
            name: cell
            for name, cell in cells.items()
            if name in record and self._is_unknown(name, cell)
        }
        notes = [
            self._unknown_note(*item, "every condition on it failed") for item in unknown.items()
        ]
        if overruled:
            notes.insert(0, f"The {STRATEGIES[self.conflict]}.")
        return Explanation(
            winner.label,
            tuple(self.rank(record)),
            (winner,),
            (1.0,),
            tuple(overruled),
            tuple(unknown.items()),
            tuple(notes),
        )

    def __repr__(self) -> str:
        return f"<RuleSet: {self._summary}>"

    @property
    def _summary(self) -> str:
        sizes = {"rule": len(self.rules), "condition": self.n_conditions}
        return ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in sizes.items())

    @property
    def _has_counts(self) -> bool:
        return any(rule.counts is not None for rule in self._contenders)

    def _all_conditions(self) -> Iterator[Condition]:
        return (condition for rule in self.rules for condition in rule.conditions)

    def _user_of(self, name: str) -> str:
        rule = next(r for r in self.rules if any(c.feature == name for c in r.conditions))
        return str(evolve(rule, counts=None))

    def _credits(self) -> Iterator[tuple[str, float]]:
        for rule in self.rules:
            names = {condition.feature for condition in rule.conditions}
            correct = dict(rule.counts or ()).get(rule.label, 0.0)
            yield from ((name, correct / len(names)) for name in names)

    def _lines(self, counts: bool) -> Iterator[str]:
        # Without counts, only the order can say which rule wins.
        *rules, default = (
            (*self.rules, self.default_rule)
            if counts
            else (evolve(rule, counts=None) for rule in self._contenders)
        )
        conflict = self.conflict if counts else "first"
        exact = conflict == "most_accurate" and _by_accuracy(rules) != _by_accuracy(
            list(map(_as_shown, rules))
        )
        yield from (rule._text(exact=exact) for rule in rules)
        yield default._text("default", exact)
        yield f"conflicts: {STRATEGIES[conflict]}"
        yield from self._smoothing_lines(self.smoothing, counts)
        if counts and not self.smoothing and self._takes_unseen:
            yield "smoothing: 0"  # or parse_model would take the text for one of format 1

    @property
    def _takes_unseen(self) -> bool:
        """Whether it was checked against data, and a value that they lack can meet a condition."""
        negated = (c.feature for c in self._all_conditions() if c.is_negative)
        return not self.schema.hand_written and any(self.schema.feature(n).open for n in negated)

    def _recounted(self, data: Dataset) -> RuleSet:
        def counted(rule: Rule, rows: Bools) -> Rule:
            weights = None if data.weights is None else data.weights[rows]
            sums = np.bincount(data.class_codes[rows], weights)
            pairs = ((data.classes[code], float(sums[code])) for code in sums.nonzero()[0])
            return evolve(rule, counts=tuple(pairs))

        rules, unmatched = [], np.ones(len(data), dtype=bool)
        for rule in self.rules:
            met = matches(rule.conditions, data)
            rules.append(counted(rule, met & unmatched if self.conflict == "first" else met))
            unmatched &= ~met
        schema = evolve(self.schema, target=data.schema.target)
        default = counted(self.default_rule, unmatched)
        return evolve(self, schema=schema, rules=tuple(rules), default_rule=default)

    def _to_json(self) -> dict[str, Any]:
        return {
            "conflict": self.conflict,
            "smoothing": self.smoothing or None,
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
        return cls(schema, rules, default, conflict, smoothing=read_smoothing(saved))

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
        return (*(self.rules[place] for place in _by_accuracy(self.rules)), self.default_rule)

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
    def _counts(self) -> Floats:
        counts = np.zeros((len(self._contenders), len(self.schema.classes)))
        for place, rule in enumerate(self._contenders):
            for label, weight in rule.counts or ():
                counts[place, self.schema.target.codes[label]] = weight
        return counts

    @cached_property
    def _prior(self) -> Floats:
        """The class shares that smoothing pulls towards."""
        totals: Floats = self._counts.sum(axis=0) + 1
        return totals / float(totals.sum())

    @cached_property
    def _class_shares(self) -> Floats:
        counts = self._counts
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


def _by_accuracy(rules: Sequence[Rule]) -> list[int]:
    return sorted(range(len(rules)), key=lambda place: -rules[place].accuracy)


def _as_shown(rule: Rule) -> Rule:
    """Return a rule with the rounded counts that it prints."""
    return evolve(
        rule, counts=rule.counts and tuple((label, rounded(n)) for label, n in rule.counts)
    )
