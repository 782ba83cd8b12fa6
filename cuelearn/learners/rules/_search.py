"""One fit of the separate-and-conquer learner, from settings to the model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuelearn._errors import Option, SettingError
from cuelearn.data import Dataset
from cuelearn.learners.rules._assembly import assemble, default_label
from cuelearn.learners.rules._consistent import consistent_rules
from cuelearn.learners.rules._ripper import Ripper
from cuelearn.learners.rules._row_sets import Draft, Rows, RowSets, first_highest, union
from cuelearn.learners.rules._tidying import tidied
from cuelearn.learners.rules.growth._grower import Grower
from cuelearn.learners.rules.growth._language import Language, Limits
from cuelearn.learners.rules.growth._slots import Slots
from cuelearn.learners.rules.unordered._candidates import Pool
from cuelearn.learners.rules.unordered._search import UnorderedSearch
from cuelearn.models import Conflict, Rule, RuleSet

_EXACT_ROWS = 2500
"""Up to here every condition is scored on every row."""
_WHOLE_ROWS = 200_000
"""Of n rows over this many, the search sees √(n × this many)."""


class SearchOptions(NamedTuple):
    limits: Limits
    conflict: Conflict
    prune: bool
    seed: int


class RuleSearch:
    """Learns the rules of every class, and settles which of them the model has."""

    def __init__(self, data: Dataset, options: SearchOptions) -> None:
        self._options, self._random = options, np.random.default_rng(options.seed)
        self._cases = self._whole = RowSets(data)
        if options.prune and len(data) > _WHOLE_ROWS:
            self._cases = RowSets(_sample(data, self._random))
        self._slots = Slots(self._cases.data, len(data) <= _EXACT_ROWS or not options.prune)
        guidance = options.limits.guidance
        languages = {
            name: Language(self._cases, self._slots, options.limits, name)
            for name in {None, *guidance.allow, *guidance.forbid}
        }
        self._growers = [
            Grower(languages.get(name, languages[None]), label, self._random)
            for label, name in enumerate(data.classes)
        ]
        self._default = data.schema.target.codes.get(guidance.default)  # type: ignore[arg-type]
        self._kept = self._drafts(guidance.keep)
        self._check_kept()
        self._starts: list[list[Draft]] = [[] for _ in self._growers]
        for rule in self._drafts(guidance.refine):
            if (start := self._growers[rule.label].repaired(rule)).body:
                self._starts[rule.label].append(start)
        self._unordered: UnorderedSearch | None = None
        if options.prune and options.conflict == "most_accurate":
            self._unordered = UnorderedSearch(
                self._growers, self._kept, self._default, self._random
            )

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
                rules = self._unordered.fewer(rules, most)
        rules = [r if r in self._kept else tidied(r, self._growers[r.label]) for r in rules]
        whole, conflict = self._whole, self._options.conflict
        if whole is not self._cases:
            bodies = (tuple(whole.term(term.condition) for term in rule.body) for rule in rules)
            rules = [whole.draft(body, r.label) for body, r in zip(bodies, rules, strict=True)]
        if conflict == "most_accurate":
            rules.sort(key=whole.accuracy, reverse=True)
        return assemble(whole, rules, self._default_after(rules, whole), conflict)

    @cached_property
    def _all_rules(self) -> list[Draft]:
        """The kept and the learned rules, in the order in which they win conflicts."""
        if self._unordered is not None:
            given = [rule for rules in self._starts for rule in rules]
            return self._unordered.rules(list(self._each_against_the_rest()), given)
        if self._options.conflict == "first":
            rules = self._ordered()
            return self._kept + ([] if self._is_noise(rules) else rules)
        return sorted(self._kept + self._consistent(), key=self._cases.accuracy, reverse=True)

    def _default_after(self, rules: Iterable[Draft], cases: RowSets) -> int:
        if self._default is not None:
            return self._default
        return default_label(cases, cases.everything & ~union(rules))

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
            if self._options.prune:
                share = weights[label] / sum(weights[later] for later in order[place:])
                found = Ripper(grower, rows, share, self._random).learn(starts)
            else:
                found = consistent_rules(grower, rows, starts)
            rules += found
            rows &= ~union(found)
        return rules

    def _is_noise(self, rules: list[Draft]) -> bool:
        """Say whether chance could explain a list. RIPPER has no such test."""
        if not self._options.limits.is_charged or self._kept or any(self._starts):
            return False
        pool, unmatched = Pool(self._cases, self._slots), self._cases.everything
        for rule in rules:
            pool.add([rule._replace(rows=rule.rows & unmatched)])
            unmatched &= ~rule.rows
        return not pool.beats_chance()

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
        weights = self._cases.class_shares
        return sorted(
            range(len(weights)),
            key=lambda label: (label == self._default, not self._starts[label], weights[label]),
        )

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
            if fault := self._growers[rule.label].language.fault(rule.body):
                conditions = tuple(term.condition for term in rule.body)
                shown = Rule(conditions, self._cases.data.classes[rule.label])
                raise SettingError(f"Knowledge, keep: '{shown}' cannot be kept, as ", *fault, ".")


def _sample(data: Dataset, random: np.random.Generator) -> Dataset:
    """Return a random part of a very large table, with a row of every class."""
    is_taken = random.random(len(data)) < (_WHOLE_ROWS / len(data)) ** 0.5
    is_taken[np.unique(data.class_codes, return_index=True)[1]] = True
    return data.take(is_taken)
