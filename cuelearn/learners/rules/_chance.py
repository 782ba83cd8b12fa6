"""Tell rules that hold from rules that chance, or a few speakers, could explain."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from attrs import evolve

from cuelearn._arrays import Floats, Ints, information
from cuelearn.learners._evidence import (
    RESTS_ON_GROUPS,
    TIE,
    Clusters,
    gain_of,
    groups_of,
    luck,
    worth_of,
)
from cuelearn.learners.rules._row_sets import Body, Counts, Draft, Rows, RowSets, Term
from cuelearn.learners.rules._slots import Slots

_LUCK = float(luck(np.ones(2)))
"""A rule speaks of two classes: its own, and the rest."""
_LEAST_EFFECT = 1.1
"""Only a feature whose tests have this design effect on average is judged by the groups."""
_DOUBT_PER_ERROR, _MOST_DOUBT = 4.0, 0.6
"""The share of its cost and margin that a condition must gain rises so with its rule's errors."""


class Evidence:
    """The evidence for rules and their conditions. It lies in the rows without class weights."""

    def __init__(self, cases: RowSets, slots: Slots, factors: Floats) -> None:
        self._cases, self._slots, self.factors, self.real = cases, slots, factors, cases
        if (factors != 1).any():
            weights = (cases.weights / factors.take(cases.data.class_codes)).round(9)
            self.real = RowSets(evolve(cases.data, weights=weights))
        self.worth, self._groups = worth_of(self.real.data.weights), groups_of(cases.data)
        self.feature_cost = math.log(2 * max(len(slots.columns), 1))
        self.rivals = max(2 ** float(information(np.array(cases.class_shares))) - 1, 1)
        """In effect, how many classes a wrong row can have."""
        self._costs: dict[Term, float] = {}
        self._grouped = set() if self._groups is None else self._grouped_features(self._groups)

    def value_cost(self, body: Body) -> float:
        """Return the nats that name the values of some conditions, given their features."""
        for term in body:
            if term not in self._costs:
                self._costs[term] = self._slots.cost(term.condition)
        return sum(map(self._costs.__getitem__, body))

    def favours(self, term: Term, label: int, rows: Rows) -> bool:
        """Say whether a condition raises a class's share of some rows by more than luck would."""
        part, whole = self.real.split(label, rows & term.rows), self.real.split(label, rows)
        [gain] = self._gains([(part, whole)])
        return part[0] * whole[1] > whole[0] * part[1] and gain > self._cost((term,)) + _LUCK

    def beats_chance(self, rules: Sequence[Draft]) -> bool:
        """Say whether any of some rules is real on its own, by the rows that it is given."""
        real, label_cost = self.real, math.log(max(sum(map(bool, self.real.of_class)) - 1, 1))
        wholes = [real.split(label, real.everything) for label in range(len(real.of_class))]
        gains = self._gains([(real.split(label, rows), wholes[label]) for _, label, rows in rules])
        return any(
            gain - self._cost(rule.body) - label_cost > _LUCK
            for rule, gain in zip(rules, gains, strict=True)
        )

    def supported(self, rule: Draft, most_doubt: float = _MOST_DOUBT) -> Draft:
        """Return a rule without the conditions that chance or a few groups could explain.

        A condition that rests on groups must be real on its own. Any other must pass a share of
        that test, as it has a price to pay too, and less of it the more accurate its rule is.
        """
        if not rule.body:
            return rule
        rests, counts = self._cases.generalisations(rule), self.real.counts
        gains = self._gains([(counts(rule), counts(rest)) for rest in rests])
        error_rate = 1 - min(self._cases.accuracy(rule), self.real.accuracy(rule))
        doubt, margins = min(_DOUBT_PER_ERROR * error_rate / self.rivals, most_doubt), []
        for term, rest, gain in zip(rule.body, rests, gains, strict=True):
            is_grouped = term.condition.feature in self._grouped
            effect = self._design_effect(rule, rest.rows) if is_grouped else 1
            share = 1 if effect > RESTS_ON_GROUPS else doubt
            margins.append(gain / effect - share * (self._cost((term,)) + _LUCK))
        weakest = margins.index(min(margins))
        return rule if margins[weakest] > -TIE else self.supported(rests[weakest], most_doubt)

    def _cost(self, body: Body) -> float:
        return self.feature_cost * len(body) + self.value_cost(body)

    def _gains(self, tests: list[tuple[Counts, Counts]]) -> list[float]:
        """Return the gain of each test, from the counts that it takes and those of its whole."""
        counts = np.array(tests, dtype=np.float64).reshape(-1, 2, 2)
        gains: list[float] = (self.worth * gain_of(counts[:, 0], counts[:, 1])).tolist()
        return gains

    def _design_effect(self, rule: Draft, rows: Rows) -> float:
        cases, node = self._cases, np.zeros(1, np.intp)
        if self._groups is None or not len(taken := cases.numbers(rule.rows)):
            return 1.0
        is_member = (cases.data.class_codes == rule.label).astype(np.intp)
        clusters = Clusters.of(self._groups, is_member, self.real.data.weights, cases.numbers(rows))
        return float(clusters.design_effects(np.zeros_like(taken), taken, node)[0])

    def _grouped_features(self, groups: Ints) -> set[str]:
        data, rows, names = self._cases.data, np.arange(len(groups)), set()
        clusters = Clusters.of(groups, data.class_codes, self.real.data.weights)
        for place, feature in enumerate(data.schema.features):
            slots, taken = self._slots.occupied(rows, rows, [feature.name])
            tests = slots.astype(np.intp) - (self._slots.starts[place] - 1)
            if feature.kind == "numeric":  # unknown, low or high
                tests = np.where(tests > 0, 1 + (tests > tests.mean()), 0)
            nodes = np.zeros(tests.max(initial=0) + 1, np.intp)
            if clusters.design_effects(tests, taken, nodes).take(tests).sum() > _LEAST_EFFECT * len(
                tests
            ):
                names.add(feature.name)
        return names
