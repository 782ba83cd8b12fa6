"""The search for an unordered rule set."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from cuelearn._arrays import Floats, first_maximum
from cuelearn.learners.rules._assembly import default_label
from cuelearn.learners.rules._row_sets import Body, Draft, Rows, RowSets, first_highest, pack, union
from cuelearn.learners.rules.growth._grower import Grower
from cuelearn.learners.rules.unordered._candidates import Candidate, Pool, Prices, class_entropy
from cuelearn.learners.rules.unordered._covering import Manner, cover
from cuelearn.learners.rules.unordered._revision import Reviser
from cuelearn.learners.rules.unordered._selection import Outcome, Selector

_WIDEST_SETS = (math.inf, 1, 3, 1, 1, 2)
"""The most values in a set, in each covering. Sets crowd out simple rules, so most have few."""
_SMALL_ROWS = 1000
_THOROUGH_ROWS = 10_000
"""Small tables get every covering, those up to this size half, and larger ones the first alone."""
_MOST_REVISIONS = 2, 3
"""In a large table, and in a smaller one."""
_LEAST_PROGRESS = 0.015
_COMMON_SHARE = 0.2
"""A class with this share of the rows is tried as the default."""
_WEAK_ACCURACY = 0.65
_LEAST_MENDED = 0.3, 1.25
"""How many times its price a rule must mend in errors, and a weak rule."""

_Tasks: TypeAlias = Sequence[tuple[Grower, Rows]]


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

    def rules(self, tasks: _Tasks, given: list[Draft]) -> list[Draft]:
        """Return the kept rules and those learned for each class from its rows, the best first."""
        cases, pool = self._cases, self._pool
        found = self._collect(tasks, given)
        if not pool.beats_chance():  # but a given rule was not picked from among many
            pool = self._pool = Pool(cases, self._slots, pool.find(given))
            tasks = []
        start = pool.find([*given, *found])
        self._prices = Prices.for_errors(self._errors(start), cases)
        outcome = self._selected(pool, start, is_wide=True)
        settled: set[Body] = set()
        for _ in range(_MOST_REVISIONS[self._is_thorough] if tasks else 0):
            if not self._is_thorough:
                pool = Pool(cases, self._slots, self._learned(outcome))
            self._revise(outcome, pool, tasks, settled)
            old, outcome = outcome, self._selected(pool, pool.find(outcome.rules), is_wide=False)
            if outcome.cost > (1 - _LEAST_PROGRESS) * old.cost:
                break
            if not self._is_thorough:  # go on only with new rules, and the classes that have some
                settled.update(rule.body for rule in old.rules)
                labels = {rule.label for rule in outcome.rules if rule.body not in settled}
                tasks = [(grower, rows) for grower, rows in tasks if grower.label in labels]
        if self._is_thorough:
            outcome = self._selected(pool, pool.find(outcome.rules), is_wide=True)
        return self._without_idle(outcome)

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
        return self._without_idle(self._selected(pool, start, False, most, prices))

    def _collect(self, tasks: _Tasks, given: list[Draft]) -> list[Draft]:
        """Fill the pool by covering each class: on all the rows, and then on parts of them."""
        cases, pool, found = self._cases, self._pool, []
        pool.add(given)
        n_rows, n_coverings = len(cases.data), len(_WIDEST_SETS)
        if n_rows > _SMALL_ROWS:
            n_coverings = n_coverings // 2 if self._is_thorough else 1
        for number, widest in enumerate(_WIDEST_SETS[:n_coverings]):
            part = pack(self._random.random(n_rows) < 2 / 3) if number else cases.everything
            # With many classes a rule must be purer to win its conflicts.
            manner = Manner(1 if number % 2 else 1 + class_entropy(cases), widest)
            for grower, rows in tasks:
                for rule in (rule for rule in given if rule.label == grower.label):
                    pool.add(grower.prefixes(grower.grow(rule.body, rows & part)))
                found += cover(grower, rows & part, manner, self._prices, pool)
        for rule in found if self._is_thorough else ():
            grower = self._growers[rule.label]
            pool.add(grower.generalisations(rule.body))
            pool.add(one for term in rule.body for one in grower.prefixes((term,)))
        return found

    def _revise(self, outcome: Outcome, pool: Pool, tasks: _Tasks, settled: set[Body]) -> None:
        """Add to the pool variants of the selected rules, and rules for the rows they get wrong."""
        reviser = Reviser(self._cases, self._slots, outcome, self._prices)
        for place, rule in enumerate(outcome.rules):
            if not self._is_kept(rule) and rule.body not in settled:
                pool.add(reviser.refits(place, self._growers[rule.label]))
                pool.add(reviser.extensions(place, self._growers[rule.label]))
        for grower, rows in tasks:
            # The class's rows that are wrong, against the other rows that are right.
            rows &= ~(grower.members ^ reviser.wrong)
            cover(grower, rows, Manner(class_entropy(self._cases)), self._prices, pool)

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
            room, passes = most - len(fixed), 10 if self._is_thorough else 2
            outcomes = [
                selector.improved(rules if len(rules) <= room else [], most, default, passes)
                for rules, default in starts
            ]
            return outcomes[first_highest([-outcome.cost for outcome in outcomes])]

        favoured = list(filter(self._is_favoured, pool.members))
        return best(best(self._kept, favoured).rules if favoured else self._kept, pool.members)

    def _without_idle(self, outcome: Outcome) -> list[Draft]:
        """Drop the rules that improve probabilities alone, and weak ones that mend few errors."""

        def least_benefit(rule: Candidate) -> float:
            if self._is_kept(rule) or self._is_favoured(rule):
                return -math.inf
            share = _LEAST_MENDED[rule.accuracy < _WEAK_ACCURACY]
            return share * self._prices.of(rule.bits, rule.size)

        drafts = [self._cases.draft(rule.body, rule.label) for rule in outcome.rules]
        least = list(map(least_benefit, outcome.rules))
        while drafts:
            shortfalls = least - self._benefits(drafts)
            if shortfalls[worst := int(first_maximum(shortfalls))] <= 0:
                break
            del least[worst], drafts[worst]
        return drafts

    def _benefits(self, rules: list[Draft]) -> Floats:
        """Return how many errors each rule mends that a change of the default class could not."""
        cases = self._cases
        unmatched = cases.everything ^ union(rules)
        labels = {default_label(cases, unmatched), *self._common}
        labels = labels if self._default is None else {self._default}
        right = np.array([[cases.weigh(unmatched & cases.of_class[label])] for label in labels])
        benefits = [cases.benefits(rules, label) for label in labels] + (right.max() - right)
        least: Floats = benefits.min(axis=0)
        return least

    def _errors(self, rules: list[Candidate]) -> float:
        cases, wrong, unmatched = self._cases, 0, self._cases.everything
        for rule in sorted([*self._kept, *rules], key=lambda rule: -rule.accuracy):
            decided = cases.matching(rule.body) & unmatched
            wrong |= decided & ~cases.of_class[rule.label]
            unmatched ^= decided
        return cases.weigh(wrong | unmatched & ~cases.of_class[default_label(cases, unmatched)])

    def _learned(self, outcome: Outcome) -> list[Candidate]:
        return [rule for rule in outcome.rules if not self._is_kept(rule)]

    def _is_favoured(self, rule: Candidate) -> bool:
        return self._growers[rule.label].favours(rule.body[0], self._cases.everything)

    def _is_kept(self, rule: Candidate) -> bool:
        return any(rule is other for other in self._kept)
