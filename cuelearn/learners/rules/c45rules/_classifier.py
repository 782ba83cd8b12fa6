"""The c4.5rules learner."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from attrs import define, evolve
from typing_extensions import Self

from cuelearn._arrays import TOLERANCE
from cuelearn._settings import SEED, Allowed, RandomState, seed_of
from cuelearn.data import Dataset
from cuelearn.learners._learner import Learner
from cuelearn.learners._weights import ClassWeight, class_weighted, with_every_class_weight
from cuelearn.learners.rules._assembly import assemble, default_label
from cuelearn.learners.rules._row_sets import Draft, RowSets, first_highest, union
from cuelearn.learners.rules.c45rules._paths import Rated, rules_of
from cuelearn.learners.rules.c45rules._subsets import cheapest_subset, condition_bits
from cuelearn.learners.tree.c45._classifier import C45Classifier, warn_of_poor_fit
from cuelearn.learners.tree.c45._problem import Pessimism
from cuelearn.models import RuleSet

_WORST_ERROR = 0.7


@define(slots=False, eq=False, kw_only=True, repr=False)
class C45RulesClassifier(Learner[RuleSet]):
    """An ordered list of rules drawn from an unpruned tree, as c4.5rules does it (Quinlan 1993).

    Each path loses the tests that it does as well without. Each class keeps the subset of its rules
    with the shortest description, and the classes that claim the fewest other rows go first.

    Args:
        confidence: The confidence factor for dropping tests, as a fraction. Lower values drop more.
        min_cases: The weight that at least two branches of a test in the tree must have.
        grouping: Whether a test may take a set of nominal values.
        smoothing: How many rows with the class shares of all the rules are added to each rule's
            counts. Above 0, no probability is 0. It changes no prediction.
        class_weight: A mapping from classes to the factor on their rows' weights, ``"balanced"``
            to give every class the same total weight, or None.
        random_state: Seeds the search for a subset, which is random only for a class with over
            ten rules. A whole number, None, or a numpy ``RandomState`` or ``Generator``.

    Example:
        >>> from cuelearn import C45RulesClassifier
        >>> columns = {"position": [1] * 10 + [2, 3] * 5}
        >>> labels = ["discourse"] * 10 + ["sentential"] * 10
        >>> C45RulesClassifier().fit(columns, labels).predict_one({"position": 1})
        'discourse'
    """

    confidence: float = 0.25
    min_cases: float = 2
    grouping: bool = False
    smoothing: float = 0
    class_weight: ClassWeight = None
    random_state: RandomState = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        **{
            name: C45Classifier._ALLOWED[name]
            for name in ("confidence", "min_cases", "grouping", "smoothing", "class_weight")
        },
        "random_state": SEED,
    }

    def learn(self, data: Dataset) -> RuleSet:
        """Grow a tree, and draw rules from it.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The rules, of which the first that matches wins.
        """
        data = class_weighted(data, self.class_weight)
        grower = C45Classifier(min_cases=self.min_cases, grouping=self.grouping, prune=False)
        cases = RowSets(data)
        rated = rules_of(grower.learn(data), cases, Pessimism(self.confidence), self.grouping)
        rules = _ordered(self._chosen_by_class(rated, cases), cases)
        default = default_label(cases, cases.everything & ~union(rules))
        model = assemble(cases, _polished(rules, default, cases), default, "first")
        return evolve(model, smoothing=float(self.smoothing))

    def _review(self, data: Dataset) -> None:
        warn_of_poor_fit(self.model_, data, self.class_weight, self.min_cases, self.grouping)

    def _for_parts_of(self, data: Dataset) -> Self:
        return with_every_class_weight(self, data)

    def _chosen_by_class(self, rated: list[Rated], cases: RowSets) -> list[list[Draft]]:
        """Return the rules that each class keeps, the most accurate first."""
        bits = condition_bits(cases, self.grouping)
        random = np.random.default_rng(seed_of(self.random_state))
        by_class: dict[int, dict[Draft, float]] = {}
        for rule, error in rated:
            if error <= _WORST_ERROR:
                by_class.setdefault(rule.label, {})[rule] = round(error, 9)
        return [
            sorted(cheapest_subset(list(errors), cases, bits, random), key=errors.__getitem__)
            for _, errors in sorted(by_class.items())
        ]


def _ordered(by_class: list[list[Draft]], cases: RowSets) -> list[Draft]:
    """Keep taking the class that would claim the fewest unmatched rows of other classes."""
    waiting = [(rules, union(rules)) for rules in by_class if rules]
    ordered, unmatched = [], cases.everything
    while waiting:
        claims = [rows & unmatched & ~cases.of_class[rules[0].label] for rules, rows in waiting]
        rules, rows = waiting.pop(first_highest([-cases.weigh(claim) for claim in claims]))
        ordered += rules
        unmatched &= ~rows
    return ordered


def _polished(rules: list[Draft], default: int, cases: RowSets) -> list[Draft]:
    """Keep dropping the earliest rule that does more harm than good."""
    rules, benefits = list(rules), np.array(cases.benefits(rules, default), dtype=float)
    while len(harmful := (benefits < -TOLERANCE).nonzero()[0]):
        # Only the dropped rule's rows change hands, so the other rows need no recount.
        dropped = int(harmful[0])
        rows = rules[dropped].rows
        parts = {
            place: rule._replace(rows=shared)
            for place, rule in enumerate(rules)
            if (shared := rule.rows & rows)
        }
        benefits[list(parts)] -= cases.benefits(list(parts.values()), default)
        del parts[dropped], rules[dropped]
        benefits[list(parts)] += cases.benefits(list(parts.values()), default)
        benefits = np.delete(benefits, dropped)
    return rules
