"""Learn labels that are pairs, such as a speech act and its concepts, one part at a time."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np
from attrs import define, evolve
from typing_extensions import Self

from cuelearn._errors import DataError, Option, SettingError, quoted
from cuelearn._settings import NONE, Allowed
from cuelearn.data import (
    Dataset,
    NominalColumn,
    Schema,
    Value,
    as_value,
    sorted_nominal,
    value_order,
)
from cuelearn.learners._learner import (
    Learner,
    fit_model,
)
from cuelearn.learners._scikit_learn import CLASSIFIER
from cuelearn.learners.composite._pipeline import inner, outer_schema, with_columns
from cuelearn.learners.statistical._bayes import BayesClassifier
from cuelearn.models import ChainedModel, Model, can_compose, is_pair

_PAIRS = Allowed(
    "a list or set of (first, second) tuples",
    lambda value: isinstance(value, Collection) and all(map(is_pair, value)),
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class ChainedClassifier(Learner[ChainedModel]):
    """Predict a pair's first part, then its second with the first as a further feature.

    The labels are pairs, such as a speech act and its concepts. The prediction is the allowed pair
    with the highest P(first) · P(second | first).

    Args:
        first: The learner or scikit-learn classifier of the first part; by default
            ``BayesClassifier()``.
        second: The same for the second part.
        allowed: The pairs that may be predicted; by default those seen in training. An allowed
            pair need not have been seen, if each of its parts has.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["how much", "what time", "ten euros", "at noon"]
        >>> pairs = [("ask", "price"), ("ask", "time"), ("tell", "price"), ("tell", "time")]
        >>> data = cl.Dataset.from_table({"text": texts}, pairs, text=["text"])
        >>> cl.ChainedClassifier().fit(data).predict_one({"text": "how much is it"})
        ('ask', 'price')
    """

    first: Any = None
    second: Any = None
    allowed: Collection[tuple[Value, Value]] | None = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "first": CLASSIFIER | NONE,
        "second": CLASSIFIER | NONE,
        "allowed": _PAIRS | NONE,
    }

    def learn(self, data: Dataset) -> ChainedModel:
        tasks = self._tasks(data)
        weights = np.bincount(data.class_codes, data.weights, len(data.classes)).tolist()
        seen = {
            label: weight for label, weight in zip(data.classes, weights, strict=True) if weight
        }
        allowed = set(seen) if self.allowed is None else self._usable(data)
        target = evolve(data.schema.target, values=self._possible_classes(data))
        least = min(seen.values()) / 2  # for an allowed pair that no row has
        priors = np.array([seen.get(label, least) * (label in allowed) for label in target.values])

        first, second = (fit_model(learner, own) for learner, own in tasks)
        readers = [*first.schema.features, *second.schema.features]
        schema = outer_schema(Schema(data.schema.features, target), readers)
        return ChainedModel(schema, first, second, priors / priors.sum())

    def _for_parts_of(self, data: Dataset) -> Self:
        first, second = (learner._for_parts_of(own) for learner, own in self._tasks(data))
        return self._unfitted(first=first, second=second)

    def _tasks(self, data: Dataset) -> list[tuple[Learner[Model], Dataset]]:
        """Return the learner of each part, and the data that it learns from."""
        firsts, seconds = _part(data, 0), _part(data, 1)
        linked = with_columns(data, [firsts])
        return [
            (inner(self, self.first, BayesClassifier()), evolve(data, target=firsts)),
            (inner(self, self.second, BayesClassifier()), evolve(linked, target=seconds)),
        ]

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        unseen = () if self.allowed is None else self._usable(data).difference(data.classes)
        return (*data.classes, *sorted(unseen, key=value_order))

    def _usable(self, data: Dataset) -> set[Value]:
        """Return the allowed pairs whose parts both occur in training."""
        first, second = _part(data, 0).feature, _part(data, 1).feature
        pairs = {as_value(pair, "allowed") for pair in self.allowed or ()}
        if not (usable := {pair for pair in pairs if can_compose(pair, first, second)}):
            raise SettingError(
                "ChainedClassifier: no ",
                Option("allowed"),
                " pair is made of parts that the training labels "
                f"have, such as {quoted(first.values[0])} and {quoted(second.values[0])}.",
            )
        return usable


def _part(data: Dataset, position: int) -> NominalColumn:
    """Return one part of each row's label, as a column named ``target[position]``."""
    parts: list[Any] = []
    for label in data.classes:
        if not is_pair(label):
            raise DataError(
                "ChainedClassifier needs labels that are pairs, such as ('request', 'price'), "
                f"not {quoted(label)}.",
                column=data.schema.target.name,
            )
        parts.append(label[position])
    return sorted_nominal(f"{data.schema.target.name}[{position}]", parts, data.class_codes)
