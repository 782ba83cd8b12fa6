"""The separate-and-conquer rule learner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

from attrs import define, evolve
from typing_extensions import Self

from cuelearn._errors import Option, SettingError, caller, quoted, suggestion
from cuelearn._settings import BOOLEAN, NONE, SEED, Allowed, RandomState, integer, one_of, seed_of
from cuelearn.data import Dataset, Schema, Value
from cuelearn.learners._learner import Learner
from cuelearn.learners._weights import (
    CLASS_WEIGHT,
    SMOOTHING,
    ClassWeight,
    class_factors,
    class_weighted,
    with_every_class_weight,
)
from cuelearn.learners.rules._knowledge import Guidance, Knowledge
from cuelearn.learners.rules._language import Limits
from cuelearn.learners.rules._search import RuleSearch
from cuelearn.models import Conflict, RuleSet, with_real_counts

_KNOWLEDGE = Allowed("a Knowledge", lambda value: isinstance(value, Knowledge | Guidance))


@define(slots=False, eq=False, kw_only=True, repr=False)
class RuleClassifier(Learner[RuleSet]):
    """If-then rules for tables of words, numbers and texts with noisy labels.

    It follows CGRENDEL and RIPPER (Cohen 1993, 1995, 1996): rules grow by FOIL's information gain,
    and are kept if they pay for their length. Labels that the features do not explain give no
    rules. A row of weight 2 counts as two rows. The model is a :class:`RuleSet`.

    Args:
        conflict: Which matching rule wins: ``"most_accurate"``, or ``"first"`` to learn an ordered
            list. ``conflict="first", negation=False`` is RIPPER.
        default_class: The class when no rule matches, for which no rules are learned. None takes
            the commonest class of the rows that no rule matches.
        negation: Whether a learned condition may be ``!=``, ``not in``, ``lacks`` or
            ``has none of``. A value that training never saw satisfies these.
        grouping: Whether a learned condition may take a set of values or words. ``"auto"`` uses
            sets where they pay, but not in RIPPER or without pruning.
        prune: If False, each rule grows until it matches no training row of another class.
        max_conditions: The most conditions in a rule, or None. A range counts two, and a set of
            k values counts k.
        max_rules: The most rules, not counting the default, or None.
        knowledge: Rules to start from and limits on what rules may say, as a :class:`Knowledge`.
        smoothing: How many rows with the overall class shares are added to each rule's counts.
            Above 0, no probability is 0. It changes no prediction.
        class_weight: A mapping from classes to the factor on their rows' weights, ``"balanced"``
            to give every class the same total weight, or None.
        random_state: Seeds the samples of rows on which rules grow. A whole number, None, or a
            numpy ``RandomState`` or ``Generator``.

    Example:
        >>> import cuelearn as cl
        >>> X = {"token": ["now", "so", "and", "or", "but", "like"] * 10}
        >>> y = ["cue", "cue", "word", "word", "word", "word"] * 10
        >>> rules = cl.RuleClassifier().fit(X, y)
        >>> print(*rules.model_.rules)
        if token in {now, so} then cue  [cue: 20]
        >>> rules.predict_one({"token": "table"})
        'word'
    """

    conflict: Conflict = "most_accurate"
    default_class: Value | None = None
    negation: bool = True
    grouping: bool | Literal["auto"] = "auto"
    prune: bool = True
    max_conditions: int | None = None
    max_rules: int | None = None
    knowledge: Knowledge | None = None
    smoothing: float = 4
    class_weight: ClassWeight = None
    random_state: RandomState = 0

    _SIZE_SETTING: ClassVar[str] = "max_rules"
    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "conflict": one_of("most_accurate", "first"),
        "negation": BOOLEAN,
        "grouping": BOOLEAN | one_of("auto"),
        "prune": BOOLEAN,
        "max_conditions": integer(at_least=1) | NONE,
        "max_rules": integer(at_least=1) | NONE,
        "knowledge": _KNOWLEDGE | NONE,
        "smoothing": SMOOTHING,
        "class_weight": CLASS_WEIGHT,
        "random_state": SEED,
    }

    def learn(self, data: Dataset) -> RuleSet:
        """Return the rules for labelled data, and leave this learner as it is.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The rules, in the order in which they win conflicts.
        """
        return self._models_of_sizes(data, [self.max_rules])[0]

    def _models_of_sizes(self, data: Dataset, sizes: Sequence[int | None]) -> list[RuleSet]:
        """Return the model for each of these values of ``max_rules``, from one search."""
        limits, factors = self._limits(data.schema), class_factors(data, self.class_weight)
        seed = seed_of(self.random_state)
        search = RuleSearch(
            class_weighted(data, self.class_weight),
            factors,
            limits,
            self.conflict,
            self.prune,
            seed,
        )
        models = (with_real_counts(search.model(most), factors) for most in sizes)
        return [evolve(model, smoothing=float(self.smoothing)) for model in models]

    def _for_parts_of(self, data: Dataset) -> Self:
        return with_every_class_weight(self, data)._unfitted(knowledge=self._guidance(data.schema))

    def _limits(self, schema: Schema) -> Limits:
        is_ripper = self.conflict == "first" and not self.negation
        is_charged = self.prune and not is_ripper
        grouping = False if self.grouping == "auto" and not is_charged else self.grouping
        guidance = self._guidance(schema)
        return Limits(self.negation, grouping, is_charged, self.max_conditions, guidance)

    def _guidance(self, schema: Schema) -> Guidance:
        """Return the knowledge and the default class, checked unless they have been already."""
        given: Knowledge | Guidance = self.knowledge or Knowledge()
        if isinstance(given, Guidance):
            return given
        if self.default_class is not None and self.default_class not in schema.classes:
            raise SettingError(
                caller("RuleClassifier"),
                Option("default_class"),
                f" is {quoted(self.default_class)}, but there is no such class. ",
                suggestion(self.default_class, schema.classes),
            )
        return given._checked(schema, self.default_class)
