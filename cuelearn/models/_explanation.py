"""Why a model gave one record its class."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import Factory, define, evolve, frozen

from cuelearn._errors import quoted
from cuelearn.data import Schema, Value, cell_reader, is_missing
from cuelearn.models._condition import Condition, simplified
from cuelearn.models._literals import literal
from cuelearn.models._rule import Rule
from cuelearn.models._view import FirstMatch, Leaf, Part, Split, Sum, conditions_in

_MOST_SHOWN, _MOST_TERMS_SHOWN = 8, 24
_CONFLICTS = {
    "first": "The first rule wins.",
    "most_accurate": "The most accurate rule wins.",
    "patch": "This rule is a patch, which always wins.",
}


@frozen(repr=False)
class Explanation:
    """A prediction and its reasons. A path through a tree is given as a rule.

    Attributes:
        label: The predicted class.
        ranking: Every class with its probability, best first.
        rules: The deciding rule or path; several paths, heaviest first, if an unknown value took
            several branches of a tree. Of a scorecard, the terms that fired, starting with those
            that did most to put ``label`` ahead of the next class.
        weights: The part of the record that each of ``rules`` decided, or each term's points.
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
        if self.rules[0].points is not None:
            lines += _first_few([f"by: {rule}" for rule in self.rules], most=_MOST_TERMS_SHOWN)
        elif len(self.rules) > 1:
            pairs = zip(self.rules[:_MOST_SHOWN], self.weights, strict=False)
            paths = [f"{weight:.1%} by: {rule}" for rule, weight in pairs]
            lines += _first_few(paths, len(self.rules))
        else:
            lines.append(f"by: {self.rules[0]}")
        lines += _first_few([f"overruled: {rule}" for rule in self.overruled])
        return "\n  ".join([*lines, *self.notes])


def _first_few(texts: list[str], total: int | None = None, most: int = _MOST_SHOWN) -> list[str]:
    hidden = (total or len(texts)) - most
    return [*texts[:most], f"and {hidden:,} more"] if hidden > 0 else texts


def explanation(
    view: Part, record: Mapping[str, Any], ranking: list[tuple[Value, float]]
) -> Explanation:
    """Follow a record through a view. It has every key that its prediction needed."""
    trace = _Trace(record, [label for label, _ in ranking])
    trace.follow(view)
    rules, weights = zip(*trace.reasons, strict=True)
    unknown = tuple((name, record[name]) for name in trace.unknown)
    notes = (*trace.conflicts, *(_note(name, cell, trace.unknown[name]) for name, cell in unknown))
    return Explanation(
        ranking[0][0], tuple(ranking), rules, weights, tuple(trace.overruled), unknown, notes
    )


def _note(name: str, cell: Any, consequence: str) -> str:
    if is_missing(cell):
        return f"{literal(name)} is unknown, so {consequence}."
    return f"{literal(name)} is {quoted(cell)}, which the model has not seen, so {consequence}."


@define
class _Trace:
    """What one record has met so far. A key that only a losing rule reads may be absent."""

    record: Mapping[str, Any]
    order: list[Value]
    reasons: list[tuple[Rule, float]] = Factory(list)
    overruled: list[Rule] = Factory(list)
    conflicts: list[str] = Factory(list)
    unknown: dict[str, str] = Factory(dict)

    def follow(self, view: Part) -> None:
        pending: list[tuple[Part, list[Condition], float]] = [(view, [], 1.0)]
        while pending:
            part, path, weight = pending.pop()
            if isinstance(part, Split):
                pending += reversed(self._branches(part, path, weight))
            elif isinstance(part, Leaf):
                self.reasons.append((Rule(simplified(path), part.label, part.counts), weight))
            elif isinstance(part, Sum):
                self._add_terms(part, path)
                return
            elif rule := self._first_match(part):
                self.reasons.append((_after(path, rule), weight))
            else:
                pending.append((part.otherwise, path, weight))
        self.reasons.sort(key=lambda reason: -reason[1])

    def _branches(
        self, split: Split, path: list[Condition], weight: float
    ) -> list[tuple[Part, list[Condition], float]]:
        name = split.feature
        if (place := split._place_of(self._cell(name))) is not None:
            path.append(split.branches[place][0])
            return [(split.branches[place][1], path, weight)]
        if split.otherwise is not None:
            if split.is_key:
                self.unknown[name] = "the fallback decided"
            else:
                path += [condition.opposite() for condition, _ in split.branches]
                self._mention(split.schema, [name], "it took the else branch")
            return [(split.otherwise, path, weight)]
        has_counts = split.summary is not None and split.summary.counts is not None
        how = "in proportion to its counts" if has_counts else "equally"
        self.unknown[name] = f"every branch on it was followed, {how}"
        above, forks = simplified(path), zip(split.branches, split.shares or (), strict=False)
        return [(part, [*above, test], weight * share) for (test, part), share in forks if share]

    def _first_match(self, part: FirstMatch) -> Rule | None:
        is_met = (all(test(self._cell(name)) for name, test in tests) for tests in part._tests)
        matches = (rule for rule, holds in zip(part.rules, is_met, strict=True) if holds)
        winner = next(matches, None)
        if part.reason != "patch":
            self._mention_conditions(part)
        if winner is None:
            return None
        rivals = self._beneath(part.otherwise) if part.reason == "patch" else matches
        self.overruled += [rule for rule in rivals if rule.label != winner.label]
        if self.overruled or part.reason == "patch":
            self.conflicts.append(_CONFLICTS[part.reason])
        return winner

    def _beneath(self, model: Part) -> list[Rule]:
        """Return the rule that would decide without the patches, if the record allows one."""
        trace = _Trace(self.record, self.order)
        try:
            trace.follow(model)
        except ValueError:  # a patch may cover a record that the model cannot take
            return []
        return [rule for rule, _ in trace.reasons[:1] if rule.points is None]

    def _add_terms(self, part: Sum, path: list[Condition]) -> None:
        self._mention_conditions(part)
        signs = dict(zip(self.order, (1, -1), strict=False))
        cells = {name: self._cell(name) for name in part._index[0]}
        terms = [term for term in part._fired(cells) if term.points]
        terms.sort(key=lambda t: (not t.conditions, -signs.get(t.label, 0) * (t.points or 0)))
        terms = terms or [Rule((), self.order[0], points=0.0)]
        self.reasons += [(_after(path, term), term.points or 0.0) for term in terms]

    def _mention_conditions(self, part: FirstMatch | Sum) -> None:
        names = sorted({c.feature for c in conditions_in(part)}, key=part.schema.position)
        self._mention(part.schema, names, "every condition on it failed")

    def _mention(self, schema: Schema, names: list[str], consequence: str) -> None:
        """Note the cells that are missing, or are not among all the values that training saw."""
        for feature in (schema.feature(name) for name in names if name in self.record):
            is_closed = feature.kind == "nominal" and not feature.open
            cell = cell_reader(feature)(self.record[feature.name])
            if is_missing(cell) or (is_closed and cell not in feature.codes):
                self.unknown.setdefault(feature.name, consequence)

    def _cell(self, name: str) -> Any:
        return self.record[name] if name in self.record else None  # noqa: SIM401, for a Series


def _after(path: list[Condition], rule: Rule) -> Rule:
    return evolve(rule, conditions=(*simplified(path), *rule.conditions)) if path else rule
