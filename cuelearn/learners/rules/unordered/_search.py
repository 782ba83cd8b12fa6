"""The search for an unordered rule set."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from cuelearn.learners.rules._assembly import default_label
from cuelearn.learners.rules._row_sets import Draft, Rows, RowSets, first_highest, pack
from cuelearn.learners.rules.growth._grower import Grower
from cuelearn.learners.rules.unordered._candidates import Candidate, Pool, Prices, class_entropy
from cuelearn.learners.rules.unordered._covering import cover
from cuelearn.learners.rules.unordered._revision import Reviser
from cuelearn.learners.rules.unordered._selection import Outcome, Selector

_MOST_COVERINGS = 3
_THOROUGH_ROWS = 20_000
"""Larger tables get fewer coverings and fewer starts, as one of each is then steady enough."""
_REVISIONS = 2
_COMMON_SHARE = 0.2
"""A class with this share of the rows is tried as the default."""
_WEAK_ACCURACY = 0.65


class UnorderedSearch:
    """Collects candidates, selects some, and revises those. A cap on the rules comes last."""

    def __init__(
        self,
        growers: Sequence[Grower],
        kept: Sequence[Draft],
        default: int | None,
        random: np.random.Generator,
    ) -> None:
        self._cases: RowSets = growers[0].cases
        self._slots, self._growers = growers[0].language.slots, growers
        self._default, self._random = default, random
        self._kept = [Candidate.of(rule, self._cases, self._slots) for rule in kept]
        self._pool = Pool(self._cases, self._slots)
        self._prices = Prices.first_guess(self._cases)
        self._is_thorough = len(self._cases.data) <= _THOROUGH_ROWS
        shares = self._cases.class_shares
        commonest = sorted(range(len(shares)), key=lambda label: -shares[label])[:2]
        self._common = [label for label in commonest if shares[label] > _COMMON_SHARE]

    def rules(self, tasks: Sequence[tuple[Grower, Rows]], given: list[Draft]) -> list[Draft]:
        """Return the kept rules and those learned for each class from its rows, the best first."""
        cases, pool = self._cases, self._pool
        found = self._collect(tasks, given)
        if not pool.beats_chance():  # but a given rule was not picked from among many
            pool = self._pool = Pool(cases, self._slots, pool.find(given))
            tasks = []
        start = pool.find([*given, *found])
        self._prices = Prices.for_errors(self._errors(start), cases)
        outcome = self._selected(pool, start, is_wide=True)
        for later in reversed(range(_REVISIONS if tasks else 0)):
            if not self._is_thorough:
                pool = Pool(cases, self._slots, self._learned(outcome))
            self._revise(outcome, pool, tasks if later else [])
            start = pool.find(outcome.rules)
            outcome = self._selected(pool, start, is_wide=self._is_thorough and not later)
        return self._without_weak(outcome)

    def fewer(self, rules: list[Draft], most: int) -> list[Draft]:
        """Return at most so many rules, starting both from these and from none.

        A few rules must be broad ones, which trimming a larger set would not find.
        """
        pool = Pool(self._cases, self._slots, self._pool.members)
        pool.add(rules)
        start, prices = pool.find(rules), self._prices._replace(log_loss_share=0)
        outcome = self._selected(pool, start, is_wide=True, most=most, prices=prices)
        reviser = Reviser(self._cases, self._slots, outcome, prices)
        pool = Pool(self._cases, self._slots, self._learned(outcome))
        for place, rule in enumerate(outcome.rules):
            if not self._is_kept(rule):
                pool.add(reviser.refits(place, self._growers[rule.label]))
        start = pool.find(outcome.rules)
        return self._without_weak(self._selected(pool, start, False, most, prices))

    def _collect(self, tasks: Sequence[tuple[Grower, Rows]], given: list[Draft]) -> list[Draft]:
        """Fill the pool by covering each class: on all the rows, and then on parts of them."""
        cases, pool, found = self._cases, self._pool, []
        pool.add(given)
        n_coverings = max(
            min(_MOST_COVERINGS * _THOROUGH_ROWS // len(cases.data), _MOST_COVERINGS), 1
        )
        for number in range(n_coverings):
            part = (
                pack(self._random.random(len(cases.data)) < 2 / 3) if number else cases.everything
            )
            # With many classes a rule must be purer to win its conflicts.
            strictness = 1 if number % 2 else 1 + class_entropy(cases)
            for grower, rows in tasks:
                for rule in (rule for rule in given if rule.label == grower.label):
                    pool.add(grower.prefixes(grower.grow(rule.body, rows & part)))
                found += cover(grower, rows & part, strictness, self._prices, pool)
        for rule in found if self._is_thorough else ():
            pool.add(self._growers[rule.label].generalisations(rule.body))
        return found

    def _revise(self, outcome: Outcome, pool: Pool, tasks: Sequence[tuple[Grower, Rows]]) -> None:
        """Add to the pool variants of the selected rules, and rules for the rows they get wrong."""
        reviser = Reviser(self._cases, self._slots, outcome, self._prices)
        for place, rule in enumerate(outcome.rules):
            if not self._is_kept(rule):
                pool.add(reviser.refits(place, self._growers[rule.label]))
                pool.add(reviser.extensions(place, self._growers[rule.label]))
        for grower, rows in tasks:
            # The class's rows that are wrong, against the other rows that are right.
            rows &= ~(grower.members ^ reviser.wrong)
            cover(grower, rows, class_entropy(self._cases), self._prices, pool)

    def _selected(
        self,
        pool: Pool,
        start: list[Candidate],
        is_wide: bool,
        most: float = math.inf,
        prices: Prices | None = None,
    ) -> Outcome:
        """Select among the rules that open with a preferred condition, and then add others."""
        starts: list[tuple[list[Candidate], int | None]] = [(start, None)]
        if is_wide and most < math.inf:
            starts += [([], label) for label in (*self._common, None)]
        elif is_wide:  # on a tie the commonest class is the default, the best guess for odd rows
            starts[:0] = [([r for r in start if r.label != c], None) for c in self._common]

        def best(fixed: list[Candidate], candidates: list[Candidate]) -> Outcome:
            selector = Selector(
                self._cases, fixed, candidates, prices or self._prices, self._default
            )
            room = most - len(fixed)
            outcomes = [
                selector.improved(rules if len(rules) <= room else [], most, default)
                for rules, default in starts
            ]
            return outcomes[first_highest([-outcome.cost for outcome in outcomes])]

        favours = cache(lambda c, term: self._growers[c].favours(term, self._cases.everything))
        favoured = [rule for rule in pool.members if favours(rule.label, rule.body[0])]
        return best(best(self._kept, favoured).rules if favoured else self._kept, pool.members)

    def _without_weak(self, outcome: Outcome) -> list[Draft]:
        """Drop each rule that is little better than a coin, unless it mends enough errors."""
        rules = list(outcome.rules)
        drafts = [self._cases.draft(rule.body, rule.label) for rule in rules]
        while True:
            benefits = self._cases.benefits(drafts, outcome.default)
            shortfalls = [
                self._prices.of(rule.bits, rule.size) - benefit
                if rule.accuracy < _WEAK_ACCURACY and not self._is_kept(rule)
                else -math.inf
                for rule, benefit in zip(rules, benefits, strict=True)
            ]
            if max(shortfalls, default=0) <= 0:
                return drafts
            del rules[worst := first_highest(shortfalls)], drafts[worst]

    def _errors(self, rules: list[Candidate]) -> float:
        cases, wrong, unmatched = self._cases, 0, self._cases.everything
        for rule in sorted([*self._kept, *rules], key=lambda rule: -rule.accuracy):
            decided = cases.matching(rule.body) & unmatched
            wrong |= decided & ~cases.of_class[rule.label]
            unmatched ^= decided
        return cases.weigh(wrong | unmatched & ~cases.of_class[default_label(cases, unmatched)])

    def _learned(self, outcome: Outcome) -> list[Candidate]:
        return [rule for rule in outcome.rules if not self._is_kept(rule)]

    def _is_kept(self, rule: Candidate) -> bool:
        return any(rule is other for other in self._kept)
