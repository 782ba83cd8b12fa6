"""One if-then rule."""

from __future__ import annotations

import math
from typing import Any

from attrs import frozen

from cuelearn._pickling import Pickled
from cuelearn.data import Schema, Value
from cuelearn.models._condition import Condition, conditions_text
from cuelearn.models.json._parts import (
    condition_json,
    counts_json,
    read_condition,
    read_counts,
    read_label,
)
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.text._literals import Counts, counts_text, literal


@frozen
class Rule(Pickled):
    """If all the conditions hold, then the label.

    Args:
        conditions: The tests that a row must all meet. The default rule has none.
        label: The class that the rule gives.
        counts: Pairs of a class and its weight among the rule's training rows: in an ordered list
            those for which it is the first match, otherwise all that it matches. None for a rule
            written without counts.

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
        return self._text()

    def _text(self, unconditional: str = "always", exact: bool = False) -> str:
        start = f"if {conditions_text(self.conditions)} then" if self.conditions else unconditional
        counts = "" if self.counts is None else f"  {counts_text(self.counts, exact)}"
        return f"{start} {literal(self.label)}{counts}"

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
