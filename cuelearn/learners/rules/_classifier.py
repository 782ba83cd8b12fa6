"""The separate-and-conquer rule learner."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import ClassVar

from attrs import define
from typing_extensions import Self

from cuelearn._errors import SettingError, quoted, suggestion, warn
from cuelearn._settings import BOOLEAN, NONE, Allowed, integer, one_of
from cuelearn.data import Dataset, Schema, Value
from cuelearn.learners._learner import Learner
from cuelearn.learners.rules._assembly import assemble
from cuelearn.learners.rules._knowledge import Guidance, Knowledge
from cuelearn.learners.rules._row_sets import RowSets
from cuelearn.learners.rules.ripper._language import Limits
from cuelearn.learners.rules.ripper._search import Search, Settings
from cuelearn.models import Conflict, RuleSet

_KNOWLEDGE = Allowed("a Knowledge", lambda value: isinstance(value, Knowledge | Guidance))
_LEAST_TOTAL_WEIGHT = 4


@define(slots=False, eq=False, kw_only=True, repr=False)
class RuleClassifier(Learner[RuleSet]):
    """If-then rules by separate and conquer, after CGRENDEL and RIPPER (Cohen 1993, 1995, 1996).

    Conditions are chosen by FOIL's information gain, and rules by description length. A row of
    weight 2 counts as two rows.
    """

    conflict: Conflict = "most_accurate"
    """Which matching rule wins. ``"first"`` learns an ordered list, as RIPPER does."""
    default_class: Value | None = None
    """The class when no rule matches, for which no rules are learned."""
    negation: bool = True
    """Whether a learned condition may be ``!=``, ``not in`` or ``lacks``."""
    grouping: bool = False
    """Whether a learned condition may take a set of nominal values."""
    prune: bool = True
    """If False, each rule grows until it matches no training row of another class."""
    max_conditions: int | None = None
    """The most conditions in a rule. A range counts two, and a set of k values counts k."""
    max_rules: int | None = None
    """The most rules, not counting the default."""
    knowledge: Knowledge | None = None
    """Rules to start from, and limits on what learned rules may say."""
    random_state: int | None = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "conflict": one_of("most_accurate", "first"),
        "negation": BOOLEAN,
        "grouping": BOOLEAN,
        "prune": BOOLEAN,
        "max_conditions": integer(at_least=1) | NONE,
        "max_rules": integer(at_least=1) | NONE,
        "knowledge": _KNOWLEDGE | NONE,
        "random_state": integer(at_least=0) | NONE,
    }

    def learn(self, data: Dataset) -> RuleSet:
        cases = RowSets(data)
        if cases.total < _LEAST_TOTAL_WEIGHT <= len(data) and self.prune:
            warn(
                f"The sample weights add up to {cases.total:g}, which counts as that many rows "
                "and is too few to support a rule. Scale the weights up."
            )
        limits = Limits(
            self.negation, self.grouping, self.max_conditions, self._guidance(data.schema)
        )
        is_ordered, most = self.conflict == "first", self.max_rules or math.inf
        search = Search(cases, Settings(limits, is_ordered, self.prune, most, self.random_state))
        rules = search.rules()
        return assemble(cases, rules, search.default(rules), self.conflict)

    def _for_parts_of(self, data: Dataset) -> Self:
        return self._unfitted(knowledge=self._guidance(data.schema))

    def _guidance(self, schema: Schema) -> Guidance:
        """Return the knowledge and the default class, checked unless they have been already."""
        given: Knowledge | Guidance = self.knowledge or Knowledge()
        if isinstance(given, Guidance):
            return given
        if self.default_class is not None and self.default_class not in schema.classes:
            raise SettingError(
                f"RuleClassifier: default_class is {quoted(self.default_class)}, but there is no "
                f"such class. {suggestion(self.default_class, schema.classes)}"
            )
        return given._checked(schema, self.default_class)
