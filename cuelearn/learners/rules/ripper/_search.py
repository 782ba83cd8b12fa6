"""One fit of the separate-and-conquer learner, from settings to finished drafts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cuelearn._errors import SettingError
from cuelearn.learners.rules._assembly import default_label
from cuelearn.learners.rules._row_sets import Draft, Rows, RowSets, first_highest, union
from cuelearn.learners.rules.ripper._choosing import Chooser
from cuelearn.learners.rules.ripper._covering import compressing_rules, consistent_rules
from cuelearn.learners.rules.ripper._growth import Grower
from cuelearn.learners.rules.ripper._language import Language, Limits
from cuelearn.learners.rules.ripper._ripper import Ripper
from cuelearn.learners.rules.ripper._slots import Slots
from cuelearn.learners.rules.ripper._tidying import tidied
from cuelearn.models import Rule

_SHUFFLES = 2


class Settings(NamedTuple):
    limits: Limits
    is_ordered: bool
    prune: bool
    max_rules: float
    seed: int | None


class Search:
    """Learns the rules of every class, and settles which of them the model has."""

    def __init__(self, cases: RowSets, settings: Settings) -> None:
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
        self._starts: list[list[Draft]] = [[] for _ in self._growers]
        for rule in self._drafts(guidance.refine):
            if (start := self._growers[rule.label].repaired(rule)).body:
                self._starts[rule.label].append(start)

    def rules(self) -> list[Draft]:
        """Return the kept and the learned rules, in the order in which they win conflicts."""
        if self._settings.is_ordered:
            rules = self._kept + self._ordered()
        elif self._settings.prune:
            rules = self._chosen()
        else:
            rules = self._kept + self._consistent()
            rules.sort(key=self._cases.accuracy, reverse=True)
        return [
            rule if rule in self._kept else tidied(rule, self._growers[rule.label])
            for rule in self._capped(rules)
        ]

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
            grower, starts = self._growers[label], self._starts[label]
            if not rows & grower.members:
                continue
            if self._settings.prune:
                share = weights[label] / sum(weights[later] for later in order[place:])
                found = Ripper(grower, rows, share, self._random).learn(starts)
            else:
                found = consistent_rules(grower, rows, starts)
            rules += found
            rows &= ~union(found)
        return rules

    def _chosen(self) -> list[Draft]:
        """Cover each class in two ways, and choose among those rules and all that came up.

        Pruning on held-out rows resists noise, and growing on all rows finds the small patterns.
        """
        cases = self._cases
        runs: list[list[Draft]] = [[] for _ in range(_SHUFFLES)]
        both: list[Draft] = []
        candidates: list[Draft] = []
        for grower, rows in self._each_against_the_rest():
            given, share = self._starts[grower.label], cases.weigh(grower.members) / cases.total
            found = compressing_rules(grower, rows) + given
            for run in runs:
                run += (pruned := Ripper(grower, rows, share, self._random).sketch(given))
                found += pruned
            both += found
            candidates += (r for body in dict.fromkeys(grower.grown) for r in grower.prefixes(body))
            candidates += (r for rule in found for r in grower.generalisations(rule.body))
        # On a tie the commonest class is the default, as it is the best guess for unknown values.
        commonest = self.default(())
        starts = [[rule for rule in both if rule.label != commonest], both, *runs]
        return self._choose(both + candidates, starts)

    def _choose(self, candidates: list[Draft], starts: list[list[Draft]]) -> list[Draft]:
        """Choose among the rules that open with a preferred condition, and then add others."""
        cases, rules = self._cases, self._kept
        n_possible = max(grower.language.n_possible for grower in self._growers)
        favoured = [
            rule
            for rule in candidates
            if self._growers[rule.label].favours(rule.body[0], cases.everything)
        ]
        for pool in (favoured, candidates) if favoured else (candidates,):
            chooser = Chooser(cases, rules, pool, self._default)
            rules = chooser.choose(starts, n_possible, self._settings.max_rules)
        return rules

    def _consistent(self) -> list[Draft]:
        return [
            rule
            for grower, rows in self._each_against_the_rest()
            for rule in consistent_rules(grower, rows, self._starts[grower.label])
        ]

    def _each_against_the_rest(self) -> Iterator[tuple[Grower, Rows]]:
        """Yield each class that needs rules, and all rows but those its kept rules get right."""
        for label in self._class_order():
            grower = self._growers[label]
            settled = grower.members & union(rule for rule in self._kept if rule.label == label)
            if label != self._default and grower.members != settled:
                yield grower, self._cases.everything ^ settled

    def _class_order(self) -> list[int]:
        """Return the classes: those with rules to refine, the rest by rarity, and the default."""
        weights = self._cases.class_weights(self._cases.everything)
        return sorted(
            range(len(weights)),
            key=lambda label: (label == self._default, not self._starts[label], weights[label]),
        )

    def _capped(self, rules: list[Draft]) -> list[Draft]:
        """Keep dropping the learned rule that is missed least, until few enough are left."""
        while len(rules) > self._settings.max_rules:
            benefits = self._cases.benefits(rules, self.default(rules))
            learned = [
                place for place in reversed(range(len(rules))) if rules[place] not in self._kept
            ]
            del rules[learned[first_highest([-benefits[place] for place in learned])]]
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
