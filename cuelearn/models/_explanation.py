"""Why a model gave one record its class."""

from __future__ import annotations

from typing import Any

from attrs import frozen

from cuelearn.data import Value
from cuelearn.models.rules._rule import Rule
from cuelearn.models.text._literals import literal

_MOST_SHOWN = 8


@frozen(repr=False)
class Explanation:
    """A prediction and its reasons. A path through a tree is given as a rule.

    Attributes:
        label: The predicted class.
        ranking: Every class with its probability, best first.
        rules: The deciding rule or path; several paths, heaviest first, if an unknown value took
            several branches of a tree.
        weights: The part of the record that each of ``rules`` decided.
        overruled: The matching rules of other classes, which lost the conflict.
        unknown: Each tested feature, with its value, that was unknown or unseen.
        notes: In words, what was done about those values and how a conflict was settled.
    """

    label: Value
    ranking: tuple[tuple[Value, float], ...]
    rules: tuple[Rule, ...]
    weights: tuple[float, ...]
    overruled: tuple[Rule, ...]
    unknown: tuple[tuple[str, Any], ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        likely = [f"{literal(label)} {share:.1%}" for label, share in self.ranking if share > 0]
        lines = [f"{literal(self.label)}  ({', '.join(_first_few(likely))})"]
        if len(self.rules) > 1:
            pairs = zip(self.rules[:_MOST_SHOWN], self.weights, strict=False)
            paths = [f"{weight:.1%} by: {rule}" for rule, weight in pairs]
            lines += _first_few(paths, len(self.rules))
        else:
            rule = self.rules[0]
            lines.append(f"by: {rule if rule.conditions else rule._text('default')}")
        lines += _first_few([f"overruled: {rule}" for rule in self.overruled])
        return "\n  ".join([*lines, *self.notes])


def _first_few(texts: list[str], total: int | None = None) -> list[str]:
    hidden = (total or len(texts)) - _MOST_SHOWN
    return [*texts[:_MOST_SHOWN], f"and {hidden:,} more"] if hidden > 0 else texts
