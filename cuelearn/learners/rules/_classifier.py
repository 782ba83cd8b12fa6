"""The separate-and-conquer rule learner."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from attrs import define

from cuelearn._settings import BOOLEAN, NONE, Allowed, integer, one_of
from cuelearn.data._dataset import Dataset
from cuelearn.data._values import Value
from cuelearn.learners._learner import Learner
from cuelearn.learners.rules._assembly import assemble, default_label
from cuelearn.learners.rules._cases import Cases, Draft, union
from cuelearn.learners.rules._growth import Grower
from cuelearn.learners.rules._ripper import _OneClass, ripper
from cuelearn.models._rules import Conflict, RuleSet


@define(slots=False, eq=False, kw_only=True, repr=False)
class RuleClassifier(Learner[RuleSet]):
    """Learn if-then rules by separate and conquer."""

    conflict: Conflict = "most_accurate"
    default_class: Value | None = None
    negation: bool = True
    grouping: bool = False
    prune: bool = True
    max_conditions: int | None = None
    max_rules: int | None = None
    knowledge: Any = None
    random_state: int | None = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "conflict": one_of("most_accurate", "first"),
        "negation": BOOLEAN,
        "grouping": BOOLEAN,
        "prune": BOOLEAN,
        "max_conditions": integer(at_least=1) | NONE,
        "max_rules": integer(at_least=1) | NONE,
        "random_state": integer(at_least=0) | NONE,
    }

    def _learn(self, data: Dataset) -> RuleSet:
        cases = Cases(data)
        grower = Grower(cases, self.negation, self.max_conditions)
        weights = cases.class_weights(cases.everything)
        order = sorted(range(len(weights)), key=weights.__getitem__)
        rules: list[Draft] = []
        if self.conflict == "first":
            rules = ripper(grower, order, cases.everything, self.random_state)
        else:
            random = np.random.default_rng(self.random_state)
            for label in order:
                share = weights[label] / cases.total
                rules += _OneClass(grower, label, cases.everything, share, random).learn([])
        default = default_label(cases, cases.everything & ~union(rules))
        return assemble(cases, rules, default, self.conflict)
