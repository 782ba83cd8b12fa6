"""Stacking: one learner's probabilities as features for another."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from attrs import define
from typing_extensions import Self

from cuelearn._settings import NONE, Allowed, integer
from cuelearn.data import Dataset, Value
from cuelearn.learners._holdout import inner_folds
from cuelearn.learners._learner import Learner
from cuelearn.learners.composite._pipeline import (
    LEARNER,
    Learned,
    PipelineClassifier,
    Step,
    applied,
    with_columns,
)
from cuelearn.learners.statistical._bayes import BayesClassifier
from cuelearn.learners.statistical._memory import MemoryClassifier
from cuelearn.models import Model, PipelineModel, Probabilities, check_cells

_DECIMALS = 4


@define(slots=False, eq=False, kw_only=True, repr=False)
class StackedClassifier(Learner[PipelineModel]):
    """Give ``final`` the probabilities of ``first``, named ``P(class)``, in place of any text.

    A training row's probabilities come from a model that did not see its fold, so ``final`` learns
    how far to trust them on new rows. The defaults are ``BayesClassifier()`` and
    ``MemoryClassifier(k=11, voting="inverse_distance")``. Levin et al. (2003) use inverse linear
    voting, under which all rows vote alike in a table with fewer than 11 distances.
    """

    first: Learner[Model] | None = None
    final: Learner[Model] | None = None
    folds: int = 5
    random_state: int = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "first": LEARNER | NONE,
        "final": LEARNER | NONE,
        "folds": integer(at_least=2),
        "random_state": integer(at_least=0),
    }

    def learn(self, data: Dataset) -> PipelineModel:
        step = _OutOfFoldProbabilities(
            learner=self.first or BayesClassifier(),
            folds=self.folds,
            random_state=self.random_state,
        )
        return PipelineClassifier(steps=[step], final=self._final)._fit_model(data)

    def _for_parts_of(self, data: Dataset) -> Self:
        return self._unfitted(first=self.first and self.first._for_parts_of(data))

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return self._final._possible_classes(data)

    @property
    def _final(self) -> Learner[Model]:
        return self.final or MemoryClassifier(k=11, voting="inverse_distance")


@define(slots=False, eq=False, kw_only=True, repr=False)
class _OutOfFoldProbabilities(Step):
    learner: Learner[Model]
    folds: int
    random_state: int

    def learn(self, data: Dataset) -> Learned:
        check_cells(len(data) * len(data.classes), "rows × classes, for stacking,")
        whole = self.learner._fit_model(data)
        transform = Probabilities(whole, _names(whole), _DECIMALS)
        texts = [feature.name for feature in data.schema.features if feature.kind == "text"]
        if len(data) == 1:
            return applied([transform], data, drop=texts)

        places = whole.schema.target._codes
        probabilities = np.zeros((len(data), len(places)))
        learner = self.learner._for_parts_of(data)
        for train, test in inner_folds(data, self.folds, self.random_state):
            model = learner._fit_model(data.take(train))
            classes = np.array([places[label] for label in model.schema.classes])
            held_out = model._probabilities(model._align(data.take(test)))
            probabilities[np.ix_(test, classes)] = held_out
        return [transform], with_columns(data, transform.columns(probabilities), drop=texts)


def _names(model: Model) -> tuple[str, ...]:
    """Return a feature name for each class, with quotes only if 1 must be told from "1"."""
    classes = model.schema.classes
    show = str if len(set(map(str, classes))) == len(classes) else repr
    return tuple(f"P({show(label)})" for label in classes)
