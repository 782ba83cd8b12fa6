"""One fit of the separate-and-conquer learner, from settings to finished drafts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cuelearn._errors import SettingError
from cuelearn.learners.rules._assembly import default_label
from cuelearn.learners.rules._cases import Cases, Draft, Rows, first_highest, union
from cuelearn.learners.rules._covering import consistent_rules
from cuelearn.learners.rules._growth import Grower
from cuelearn.learners.rules._language import Language, Limits
from cuelearn.learners.rules._ripper import Ripper
from cuelearn.learners.rules._slots import Slots
from cuelearn.learners.rules._tidying import tidied
from cuelearn.models._rules import Rule


class Settings(NamedTuple):
    limits: Limits
    is_ordered: bool
    prune: bool
    max_rules: float
    seed: int | None


class Search:
    """Learns the rules of every class, and settles which of them the model has."""

    def __init__(self, cases: Cases, settings: Settings) -> None:
        self._cases, self._settings = cases, settings
        self._random = np.random.default_rng(settings.seed)
        slots, guidance = Slots(cases.data), settings.limits.guidance
        self._growers = [
            Grower(cases, slots, Language(cases, slots, settings.limits, name), label)
            for label, name in enumerate(cases.data.classes)
        ]
        self._default = next(
            (g.label for g in self._growers if cases.data.classes[g.label] == guidance.default),
            None,
        )
        self._kept = self._drafts(guidance.keep)
        self._check_kept()
        starts = (
            self._growers[rule.label].repaired(rule) for rule in self._drafts(guidance.refine)
        )
        self._starts = [rule for rule in starts if rule.body]

    def rules(self) -> list[Draft]:
        learned = self._ordered() if self._settings.is_ordered else self._unordered()
        return self._capped([*self._kept, *(tidied(r, self._growers[r.label]) for r in learned)])

    def default(self, rules: Iterable[Draft]) -> int:
        if self._default is not None:
            return self._default
        return default_label(self._cases, self._cases.everything & ~union(rules))

    def _ordered(self) -> list[Draft]:
        """Return rules for each class in turn but the last, each from the rows not yet covered."""
        cases = self._cases
        rules: list[Draft] = []
        rows, order = cases.everything & ~union(self._kept), self._class_order()
        weights = cases.class_weights(rows)
        for place, label in enumerate(order[:-1]):
            if rows & cases.of_class[label]:
                share = weights[label] / sum(weights[later] for later in order[place:])
                rules += (found := self._cover(label, rows, share))
                rows &= ~union(found)
        return rules

    def _unordered(self) -> list[Draft]:
        """Return rules for each class against all the others."""
        cases = self._cases
        rules: list[Draft] = []
        for label in self._class_order():
            members = cases.of_class[label]
            settled = members & union(rule for rule in self._kept if rule.label == label)
            if label != self._default and members != settled:
                share = cases.weigh(members) / cases.total
                rules += self._cover(label, cases.everything ^ settled, share)
        return rules

    def _cover(self, label: int, rows: Rows, share: float) -> list[Draft]:
        grower, starts = self._growers[label], [r for r in self._starts if r.label == label]
        if not self._settings.prune:
            return consistent_rules(grower, rows, starts)
        return Ripper(grower, rows, share, self._random).learn(starts)

    def _class_order(self) -> list[int]:
        """Return the classes: those with rules to refine, the rest by rarity, and the default."""
        weights = self._cases.class_weights(self._cases.everything)
        started = {rule.label for rule in self._starts}
        return sorted(
            range(len(weights)),
            key=lambda label: (label == self._default, label not in started, weights[label]),
        )

    def _capped(self, rules: list[Draft]) -> list[Draft]:
        """Keep dropping the learned rule that is missed least, until few enough are left."""
        cases = self._cases
        while len(rules) > self._settings.max_rules:
            ranked = (
                rules
                if self._settings.is_ordered
                else sorted(rules, key=cases.accuracy, reverse=True)
            )
            losses = zip(ranked, cases.benefits(ranked, self.default(rules)), strict=True)
            learned, savings = zip(
                *((r, -loss) for r, loss in losses if r not in self._kept), strict=True
            )
            rules.remove(learned[first_highest(savings)])
        return rules

    def _drafts(self, rules: Iterable[Rule]) -> list[Draft]:
        """Return the given rules, but for any that need a class or feature left out of a fold."""
        schema, term = self._cases.data.schema, self._cases.term
        return [
            self._cases.draft(tuple(map(term, rule.conditions)), schema.target._codes[rule.label])
            for rule in rules
            if rule.label in schema.classes
            and all(condition.feature in schema._positions for condition in rule.conditions)
        ]

    def _check_kept(self) -> None:
        if len(self._kept) > self._settings.max_rules:
            raise SettingError(
                f"Knowledge, keep: There are {len(self._kept)} rules to keep, "
                f"but max_rules is {self._settings.max_rules}."
            )
        for rule in self._kept:
            if fault := self._growers[rule.label].language.fault(rule.body):
                conditions = tuple(term.condition for term in rule.body)
                shown = Rule(conditions, self._cases.data.classes[rule.label])
                raise SettingError(f"Knowledge, keep: '{shown}' cannot be kept, as {fault}.")
