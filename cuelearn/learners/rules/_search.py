"""One fit of the rule learner, from settings to the model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from cuelearn._errors import Option, SettingError
from cuelearn.data import Dataset, Value
from cuelearn.learners._learner import fit_model
from cuelearn.learners.rules._chance import Evidence
from cuelearn.learners.rules._growth import Grower
from cuelearn.learners.rules._language import Language, Limits
from cuelearn.learners.rules._refinements import Measure
from cuelearn.learners.rules._ripper import EXACT_ROWS, Ripper
from cuelearn.learners.rules._row_sets import (
    Draft,
    Rows,
    RowSets,
    assemble,
    covered_before,
    default_label,
    first_highest,
    union,
)
from cuelearn.learners.rules._slots import Slots
from cuelearn.learners.rules._tidying import tidied
from cuelearn.learners.rules._unordered import UnorderedSearch
from cuelearn.learners.tree.small._classifier import TreeClassifier
from cuelearn.models import Conflict, Part, Rule, RuleSet

_SET_BINS, _LIST_BINS = 12, 128
"""Rules grow on so many ranges of a number, and their bounds are then refitted."""
_SAMPLE_ROWS = 1000
_CHARGED = Measure(is_foil=True, per_nat=0.4, per_value=1.0)
_WHOLE_ROWS = 200_000
"""Of n rows over this many, the search sees √(n × this many)."""


class RuleSearch:
    """Learns the rules of every class, and settles which of them the model has."""

    def __init__(
        self,
        data: Dataset,
        factors: Mapping[Value, float],
        limits: Limits,
        conflict: Conflict,
        prune: bool,
        seed: int,
    ) -> None:
        self._limits, self._conflict, self._prune = limits, conflict, prune
        self._cases = self._whole = RowSets(data)
        random = np.random.default_rng(seed)
        if prune and len(data) > _WHOLE_ROWS:
            self._cases = RowSets(data := _sample(data, random))
        cases = self._cases
        slots, guidance, classes = Slots(data), limits.guidance, data.classes
        languages = {
            name: Language(cases, slots, limits, name)
            for name in {None, *guidance.allow, *guidance.forbid}
        }
        self._languages = [languages.get(name, languages[None]) for name in classes]
        is_unordered = prune and conflict == "most_accurate"
        is_exact = not prune or (len(data) <= EXACT_ROWS and not is_unordered)
        self._grower = Grower(
            cases,
            slots if is_exact else Slots(data, _SET_BINS if is_unordered else _LIST_BINS),
            not is_exact and not is_unordered,
            self._languages,
            Evidence(cases, slots, np.array([factors.get(name, 1.0) for name in classes])),
            _CHARGED if limits.is_charged else Measure(is_foil=True),
            len(data) if is_exact else _SAMPLE_ROWS,
            random,
        )
        self._default = data.schema.target.codes.get(guidance.default)  # type: ignore[arg-type]
        self._kept = self._drafts(guidance.keep)
        self._check_kept()
        starts = (self._languages[r.label].repaired(r) for r in self._drafts(guidance.refine))
        self._starts = [rule for rule in starts if rule.body]
        self._unordered = None
        if is_unordered:
            self._unordered = UnorderedSearch(self._grower, self._tree(), self._kept, self._default)

    def model(self, most: int | None) -> RuleSet:
        """Return the model with at most so many rules. Models of all sizes share one search."""
        if most is not None and len(self._kept) > most:
            raise SettingError(
                f"Knowledge, keep: There are {len(self._kept)} rules to keep, but ",
                Option("max_rules"),
                f" is {most}.",
            )
        rules = self._all_rules
        if most is not None and len(rules) > most:
            rules = self._capped(rules, most)
            if self._unordered is not None:
                learned = [rule for rule in rules if rule not in self._kept]
                twins = len(self._kept) - len({rule.key for rule in self._kept})
                rules = self._kept + self._unordered.fewer(learned, most - twins)
        rules = [r if r in self._kept else tidied(r, self._languages[r.label]) for r in rules]
        if (whole := self._whole) is not self._cases:
            bodies = (tuple(whole.term(term.condition) for term in rule.body) for rule in rules)
            rules = [whole.draft(body, r.label) for body, r in zip(bodies, rules, strict=True)]
        if self._conflict == "most_accurate":
            rules.sort(key=whole.accuracy, reverse=True)
        return assemble(whole, rules, self._default_after(rules, whole), self._conflict)

    @cached_property
    def _all_rules(self) -> list[Draft]:
        """The kept and the learned rules, in the order in which they win conflicts."""
        cases = self._cases
        if self._conflict == "first":
            return self._kept + self._ordered()
        if self._unordered is not None:
            learned = self._unordered.rules(self._starts)
        else:
            learned = [
                rule
                for label in self._class_order()
                if label != self._default
                for settled in [
                    union(r for r in self._kept if r.label == label) & cases.of_class[label]
                ]
                for rule in self._consistent(label, cases.everything ^ settled)
            ]
        return sorted(self._kept + learned, key=cases.accuracy, reverse=True)

    def _tree(self) -> Part:
        """Return the view of a tree of the real rows, on the features that rules may test."""
        evidence, usable = self._grower.evidence, set().union(*(e.usable for e in self._languages))
        data = evidence.real.data.select(n for n in self._cases.data.feature_names if n in usable)
        factors = dict(zip(data.classes, evidence.factors.tolist(), strict=True))
        return fit_model(TreeClassifier(class_weight=factors), data).view

    def _ordered(self) -> list[Draft]:
        """Return rules for each class in turn but the last, each from the rows not yet covered."""
        cases, grower = self._cases, self._grower
        rules: list[Draft] = []
        rows, order = cases.everything & ~union(self._kept), self._class_order()
        weights = cases.class_weights(rows)
        for place, label in enumerate(order[:-1]):
            if not rows & cases.of_class[label]:
                continue
            if self._prune:
                share = weights[label] / sum(weights[later] for later in order[place:])
                found = Ripper(grower, label, rows, share).learn(self._starts_of(label))
            else:
                found = self._consistent(label, rows)
            if self._limits.is_charged:  # RIPPER itself has no tests of evidence
                # Its pruning has judged the conditions on the rows that reach them, but for groups.
                found = [
                    rule
                    for rule in (grower.evidence.supported(each, most_doubt=0) for each in found)
                    if rule.body and cases.leads(label, rule.rows & rows)
                    if not self._languages[label].fault(rule.body)
                ]
            rules += found
            rows &= ~union(found)
        if not self._limits.is_charged or self._kept or self._starts:
            return rules
        pairs = zip(rules, covered_before(rules), strict=False)
        reached = [rule._replace(rows=rule.rows & ~earlier) for rule, earlier in pairs]
        return rules if grower.evidence.beats_chance(reached) else []

    def _consistent(self, label: int, rows: Rows) -> list[Draft]:
        """Return unpruned rules that cover a class among these rows, and that are all needed.

        A rule that cannot shed all other classes is kept only if its own class leads.
        """
        rules, waiting = [], [rule.body for rule in reversed(self._starts_of(label))]
        members = left = rows & self._cases.of_class[label]
        while left and rows != members:
            start = waiting.pop() if waiting else ()
            rule = self._grower.grow(start, label, left | rows ^ members, least=None)
            if rule.body and rule.rows & left:
                if self._cases.leads(label, rule.rows & rows):
                    rules.append(rule)
                left &= ~rule.rows
            elif not start:
                break
        needed, later = [], 0
        for rule, earlier in reversed(list(zip(rules, covered_before(rules), strict=False))):
            if rule.rows & members & ~(earlier | later):
                needed.append(rule)
                later |= rule.rows
        return needed[::-1]

    def _starts_of(self, label: int) -> list[Draft]:
        return [rule for rule in self._starts if rule.label == label]

    def _class_order(self) -> list[int]:
        """Return the classes: those with rules to refine, the rest by rarity, and the default."""
        shares = self._cases.class_shares
        return sorted(
            range(len(shares)),
            key=lambda label: (label == self._default, not self._starts_of(label), shares[label]),
        )

    def _default_after(self, rules: Iterable[Draft], cases: RowSets) -> int:
        if self._default is not None:
            return self._default
        return default_label(cases, cases.everything & ~union(rules))

    def _capped(self, rules: list[Draft], most: int) -> list[Draft]:
        """Keep dropping the learned rule that is missed least, until few enough are left."""
        rules = list(rules)
        while len(rules) > most:
            benefits = self._cases.benefits(rules, self._default_after(rules, self._cases))
            learned = [
                place for place in reversed(range(len(rules))) if rules[place] not in self._kept
            ]
            del rules[learned[first_highest([-benefits[place] for place in learned])]]
        return rules

    def _drafts(self, rules: Iterable[Rule]) -> list[Draft]:
        """Return the given rules, but for any that need a class or feature left out of a fold."""
        schema, term = self._cases.data.schema, self._cases.term
        return [
            self._cases.draft(tuple(map(term, rule.conditions)), schema.target.codes[rule.label])
            for rule in rules
            if rule.label in schema.classes
            and all(condition.feature in schema.positions for condition in rule.conditions)
        ]

    def _check_kept(self) -> None:
        for rule in self._kept:
            if fault := self._languages[rule.label].fault(rule.body):
                conditions = tuple(term.condition for term in rule.body)
                shown = Rule(conditions, self._cases.data.classes[rule.label])
                raise SettingError(f"Knowledge, keep: '{shown}' cannot be kept, as ", *fault, ".")


def _sample(data: Dataset, random: np.random.Generator) -> Dataset:
    """Return a random part of a very large table, with a row of every class."""
    is_taken = random.random(len(data)) < (_WHOLE_ROWS / len(data)) ** 0.5
    is_taken[np.unique(data.class_codes, return_index=True)[1]] = True
    return data.take(is_taken)
