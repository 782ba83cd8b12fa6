"""Learn labels that are pairs, such as a speech act and its concepts, one part at a time."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np
from attrs import define, evolve

from cuelearn._errors import DataError, SettingError, quoted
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
from cuelearn.learners._learner import Learner
from cuelearn.learners.composite._pipeline import LEARNER, with_columns
from cuelearn.learners.statistical._bayes import BayesClassifier
from cuelearn.models import ChainedModel, Model, can_compose, is_pair, opened

_PAIRS = Allowed(
    "a list or set of (first, second) tuples",
    lambda value: isinstance(value, Collection) and all(map(is_pair, value)),
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class ChainedClassifier(Learner[ChainedModel]):
    """Predict a pair's first part, then its second with the first as a further feature.

    The prediction is the most probable pair among those ``allowed``: by default, the pairs seen in
    training. An allowed pair need not have been seen, if each of its parts has. ``first`` and
    ``second`` default to ``BayesClassifier()``.
    """

    first: Learner[Model] | None = None
    second: Learner[Model] | None = None
    allowed: Collection[tuple[Value, Value]] | None = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "first": LEARNER | NONE,
        "second": LEARNER | NONE,
        "allowed": _PAIRS | NONE,
    }

    def learn(self, data: Dataset) -> ChainedModel:
        firsts, seconds = _part(data, 0), _part(data, 1)
        weights = np.bincount(data._class_codes, data._weights, len(data.classes)).tolist()
        seen = {
            label: weight for label, weight in zip(data.classes, weights, strict=True) if weight
        }
        allowed = set(seen) if self.allowed is None else self._usable(data)
        target = evolve(data.schema.target, values=self._possible_classes(data))
        least = min(seen.values()) / 2  # for an allowed pair that no row has
        priors = np.array([seen.get(label, least) * (label in allowed) for label in target.values])

        linked = with_columns(data, [firsts])
        first = (self.first or BayesClassifier())._fit_model(evolve(data, target=firsts))
        second = (self.second or BayesClassifier())._fit_model(evolve(linked, target=seconds))
        readers = [*first.schema.features, *second.schema.features]
        schema = opened(Schema(data.schema.features, target), {f.name for f in readers if f.open})
        return ChainedModel(schema, first, second, priors / priors.sum())

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        unseen = () if self.allowed is None else self._usable(data).difference(data.classes)
        return (*data.classes, *sorted(unseen, key=value_order))

    def _usable(self, data: Dataset) -> set[Value]:
        """Return the allowed pairs whose parts both occur in training."""
        first, second = _part(data, 0).feature, _part(data, 1).feature
        pairs = {as_value(pair, "allowed") for pair in self.allowed or ()}
        if not (usable := {pair for pair in pairs if can_compose(pair, first, second)}):
            raise SettingError(
                "ChainedClassifier: no allowed pair is made of parts that the training labels "
                f"have, such as {quoted(first.values[0])} and {quoted(second.values[0])}."
            )
        return usable


def _part(data: Dataset, position: int) -> NominalColumn:
    """Return one part of each row's label, as a column named ``target[position]``."""
    parts: list[Any] = []
    for label in data.classes:
        if not is_pair(label):
            raise DataError(
                "ChainedClassifier needs labels that are pairs, such as ('request', 'price'), "
                f"not {quoted(label)}."
            )
        parts.append(label[position])
    return sorted_nominal(f"{data.schema.target.name}[{position}]", parts, data._class_codes)
