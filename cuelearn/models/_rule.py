"""One if-then rule, and the JSON of the parts that all readable models share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import field, frozen

from cuelearn._errors import CuelearnError
from cuelearn._pickling import Pickled
from cuelearn.data import HEAVIEST, Date, Schema, Value
from cuelearn.models._condition import MEANINGS, OPERATORS, Condition, conditions_text
from cuelearn.models._json_reader import MAX_COUNT, JsonReader
from cuelearn.models._literals import Counts, counts_text, literal, points_text


@frozen
class Rule(Pickled):
    """If all the conditions hold, then the label.

    Args:
        conditions: The tests that a row must all meet. The default rule has none.
        label: The class that the rule gives.
        counts: Pairs of a class and its weight among the rule's training rows: in an ordered list
            those for which it is the first match, otherwise all that it matches. None for a rule
            written without counts.
        points: In a scorecard, what the rule adds to the total of its class; otherwise None.

    Example:
        >>> import cuelearn as cl
        >>> first = cl.Condition("position", "<=", 1)
        >>> rule = cl.Rule((first,), "cue", (("cue", 17), ("word", 1)))
        >>> print(rule)
        if position <= 1 then cue  [cue: 17, word: 1]
        >>> rule.accuracy
        0.9
    """

    conditions: tuple[Condition, ...]
    label: Value
    counts: Counts | None = None
    points: float | None = field(default=None, kw_only=True)

    @property
    def covered(self) -> float | None:
        """The weight of the rule's training rows, or None for a rule without counts."""
        return None if self.counts is None else math.fsum(weight for _, weight in self.counts)

    @property
    def errors(self) -> float | None:
        """The weight of those of its rows that have another class, or None without counts."""
        if self.counts is None:
            return None
        return math.fsum(weight for label, weight in self.counts if label != self.label)

    @property
    def accuracy(self) -> float:
        """The Laplace estimate (correct + 1) / (covered + 2); 1 for a rule without counts."""
        covered, errors = self.covered, self.errors
        return 1.0 if covered is None or errors is None else (covered - errors + 1) / (covered + 2)

    def __str__(self) -> str:
        return self._text("default")

    def _text(self, unconditional: str = "always", exact: bool = False) -> str:
        start = unconditional if self.points is None else "start with"
        if self.conditions:
            start = f"if {conditions_text(self.conditions)} then"
        points = "" if self.points is None else f" {points_text(self.points)}"
        counts = "" if self.counts is None else f"  {counts_text(self.counts, exact)}"
        return f"{start} {literal(self.label)}{points}{counts}"

    def _to_json(self) -> dict[str, Any]:
        return {
            "if": list(map(condition_json, self.conditions)) or None,
            "class": self.label,
            "counts": None if self.counts is None else counts_json(self.counts),
            "points": self.points,
        }

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> Rule:
        conditions = tuple(read_condition(member, schema) for member in saved.get("if") or ())
        counts = saved.get("counts")
        label = read_label(saved["class"], schema)
        return cls(conditions, label, None if counts is None else read_counts(counts, schema))


class OneLine(dict[str, Any]):
    """An object that is written on one line, however long."""


def condition_json(condition: Condition) -> tuple[Any, ...]:
    values = tuple(repr(v) if isinstance(v, Date) else v for v in condition.operands)
    return condition.feature, condition.operator, condition._with(condition.feature, values).value


def read_condition(saved: JsonReader, schema: Schema) -> Condition:
    name, operator, value = saved.items(3)
    sign = operator.choice(OPERATORS, "operator")
    is_bare = MEANINGS[sign].takes == "nothing" and value.content is None
    parts = name.string(), sign, None if is_bare else value.value()
    try:
        return Condition(*parts)._for(schema.feature(parts[0]))
    except CuelearnError as error:
        raise saved.error(str(error)) from None


def counts_json(counts: Iterable[tuple[Value, float]]) -> list[tuple[Value, float]]:
    return [(label, int(weight) if weight % 1 == 0 else weight) for label, weight in counts]


def read_counts(saved: JsonReader, schema: Schema, most: float = MAX_COUNT) -> Counts:
    pairs = (pair.items(2) for pair in saved)
    counts = tuple((read_label(label, schema), n.number(0, most)) for label, n in pairs)
    saved.check_distinct(label for label, _ in counts)
    return counts


def read_label(saved: JsonReader, schema: Schema) -> Value:
    codes = schema.target.codes
    return schema.classes[codes[saved.choice(codes, "class")]]


def settings_json(smoothing: float, class_weights: Mapping[Value, float]) -> dict[str, Any]:
    return {"smoothing": smoothing or None, "class_weights": list(class_weights.items()) or None}


def read_settings(saved: JsonReader, schema: Schema) -> dict[str, Any]:
    """Return the smoothing and the class weights of a tree or a rule set, as keyword arguments."""
    smoothing, weights = saved.get("smoothing"), saved.get("class_weights")
    return {
        "smoothing": 0.0 if smoothing is None else smoothing.number(0, MAX_COUNT),
        "class_weights": {} if weights is None else dict(read_counts(weights, schema, HEAVIEST)),
    }
