"""Choose, among candidate rules of all classes, the unordered set that is best as a whole."""

from __future__ import annotations

import heapq
from bisect import bisect
from collections.abc import Iterable, Sequence
from math import log2
from typing import NamedTuple

from cuelearn._arrays import TOLERANCE
from cuelearn.learners.rules._row_sets import Draft, Rows, RowSets, first_highest

_THEORY_WEIGHT = 0.3
"""The share of its bits that a condition is charged, as many conditions say much the same."""


class _Choice(NamedTuple):
    """Some of the candidates, and how they classify the training rows."""

    places: list[int]
    """Ascending, which is the order in which the rules win conflicts."""
    unmatched: list[Rows]
    """The rows that reach each rule, and then the default."""
    default: Rows
    """The members of the class that is best for the unmatched rows."""
    wrong: Rows
    errors: float


class Chooser:
    """A local search for the rules with the lowest training errors + price × conditions.

    The price is the bits that name a condition over the bits that name an error. Errors are cheap
    to name where they are common, so a condition must mend more of them in noisy data.
    """

    def __init__(
        self,
        cases: RowSets,
        kept: Sequence[Draft],
        candidates: Iterable[Draft],
        default: int | None,
    ) -> None:
        self._cases = cases
        self._defaults = cases.of_class if default is None else [cases.of_class[default]]
        distinct: dict[tuple[int, Rows], Draft] = {}
        for rule in sorted(candidates, key=lambda rule: rule.size):
            distinct.setdefault((rule.label, rule.rows), rule)
        for rule in kept:
            distinct.pop((rule.label, rule.rows), None)
        sound = (rule for rule in distinct.values() if cases.leads(rule.label, rule.rows))
        self._rules = sorted([*kept, *sound], key=cases.accuracy, reverse=True)
        self._places = {(rule.label, rule.rows): place for place, rule in enumerate(self._rules)}
        self._kept = {place for place, rule in enumerate(self._rules) if rule in kept}
        self._hits = [rule.rows & cases.of_class[rule.label] for rule in self._rules]
        self._of_class: list[list[int]] = [[] for _ in cases.of_class]
        for place, rule in enumerate(self._rules):
            self._of_class[rule.label].append(place)
        self._costs: list[float] = []

    def choose(self, starts: Sequence[list[Draft]], n_possible: int, most: float) -> list[Draft]:
        """Return at most ``most`` rules, the kept ones among them.

        The search sets out from each start in turn, and the earliest of the best results wins.
        """
        choices = [self._judged(self._kept | self._places_of(start)) for start in starts]
        error_bits = log2((self._cases.total + 2) / (min(c.errors for c in choices) + 1))
        price = _THEORY_WEIGHT * log2(n_possible + 1) / error_bits
        self._costs = [price * rule.size for rule in self._rules]
        choices = [self._improved(choice, most) for choice in choices]
        if any(len(choice.places) > most for choice in choices):
            # A few rules must be broad ones, which trimming a larger set would not find.
            choices = [choice for choice in choices if len(choice.places) <= most]
            choices.append(self._improved(self._judged(self._kept), most))
        costs = [c.errors + sum(self._costs[place] for place in c.places) for c in choices]
        best = choices[first_highest([-cost for cost in costs])]
        return [self._rules[place] for place in best.places]

    def _places_of(self, rules: Iterable[Draft]) -> set[int]:
        keys = ((rule.label, rule.rows) for rule in rules)
        return {self._places[key] for key in keys if key in self._places}

    def _improved(self, choice: _Choice, most: float) -> _Choice:
        """Add, drop and swap rules until none of that lowers the cost."""
        examined: set[tuple[int, Rows]] = set()
        while True:
            before = choice
            choice, duties = self._thinned(self._extended(choice, most))
            for place, duty in duties:
                if (place, duty) not in examined:
                    examined.add((place, duty))
                    choice = self._reconsidered(choice, place, duty)
            if choice.places == before.places:
                return choice

    def _extended(self, choice: _Choice, most: float) -> _Choice:
        """Keep adding the rule that saves most. Savings mostly fall, so few are recomputed."""
        queue = self._bargains(range(len(self._rules)), choice, 0)
        heapq.heapify(queue)
        while queue and len(choice.places) < most:
            _, place = heapq.heappop(queue)
            for change, _ in self._bargains([place], choice, 0):
                if queue and change > queue[0][0] + TOLERANCE:
                    heapq.heappush(queue, (change, place))
                else:
                    choice = self._judged([*choice.places, place])
        return choice

    def _thinned(self, choice: _Choice) -> tuple[_Choice, list[tuple[int, Rows]]]:
        """Drop, from the last rule to the first, those that do not pay.

        Also return each remaining rule's *duty*: the rows that would be wrong without it.
        """
        weigh, duties, right_later = self._cases.weigh, [], choice.default
        for place, reaching in reversed(list(zip(choice.places, choice.unmatched, strict=False))):
            changed = (right_later & self._rules[place].rows) ^ self._hits[place]
            if place not in self._kept:
                spoiled = changed & reaching & right_later
                duty = (changed & reaching) ^ spoiled
                if weigh(duty) - weigh(spoiled) <= self._costs[place] + TOLERANCE:
                    continue
                duties.append((place, duty))
            right_later ^= changed
        return self._judged(self._kept.union(place for place, _ in duties)), duties

    def _reconsidered(self, choice: _Choice, place: int, duty: Rows) -> _Choice:
        """Swap a rule for one that shares its duty, or leave that to a new default, if it pays."""
        without = self._judged(other for other in choice.places if other != place)
        worth = without.errors - choice.errors - self._costs[place]
        if worth <= TOLERANCE:
            return without
        rivals = (r for r in self._of_class[self._rules[place].label] if self._hits[r] & duty)
        if bargains := self._bargains(rivals, without, worth):
            return self._judged([*without.places, min(bargains)[1]])
        return choice

    def _bargains(
        self, places: Iterable[int], choice: _Choice, least: float
    ) -> list[tuple[float, int]]:
        """Return (change in cost, place) for each rule that saves over ``least`` if it is added."""
        weigh, hits, costs, wrong = self._cases.weigh, self._hits, self._costs, choice.wrong
        least += TOLERANCE
        found = []
        # Few rules match enough wrong rows to pay, even if they won them all and spoiled nothing.
        for place in [
            place for place in places if weigh(hits[place] & wrong) - costs[place] > least
        ]:
            won = self._rules[place].rows & choice.unmatched[bisect(choice.places, place)]
            saving = weigh(won & wrong) - weigh(won ^ (won & hits[place])) - costs[place]
            if saving > least:
                found.append((-round(saving, 9), place))
        return found

    def _judged(self, chosen: Iterable[int]) -> _Choice:
        places, rows, right = sorted(chosen), self._cases.everything, 0
        unmatched = [rows]
        for place in places:
            right |= self._hits[place] & rows
            rows ^= self._rules[place].rows & rows
            unmatched.append(rows)
        default = max(self._defaults, key=lambda members: self._cases.weigh(rows & members))
        wrong = self._cases.everything ^ right ^ (rows & default)
        return _Choice(places, unmatched, default, wrong, self._cases.weigh(wrong))
