"""The C4.5 learner."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np
from attrs import define
from typing_extensions import Self

from cuelearn._arrays import Bools
from cuelearn._errors import CuelearnWarning, DataError, listed, quoted
from cuelearn._settings import BOOLEAN, NONE, Allowed, integer, number, one_of
from cuelearn.data import Dataset, Feature
from cuelearn.learners._learner import Learner
from cuelearn.learners._trials import Split, Trials
from cuelearn.learners._weights import (
    CLASS_WEIGHT,
    ClassWeight,
    class_weight_for_parts,
    class_weighted,
)
from cuelearn.learners.tree.c45._extraction import MOST_COUNTS, Harvester
from cuelearn.learners.tree.c45._growing import grow_forest
from cuelearn.learners.tree.c45._problem import Problem, Settings
from cuelearn.learners.tree.c45._trials import run_together
from cuelearn.models import Tree


@define(slots=False, eq=False, kw_only=True, repr=False)
class C45Classifier(Learner[Tree]):
    """A decision tree as C4.5 Release 8 learns it (Quinlan 1993, 1996).

    Ties go to the first feature, the lowest threshold and the first class. A row of weight 2 counts
    as two rows everywhere. Text features are not tested.
    """

    confidence: float = 0.25
    """The confidence factor of pruning, as a fraction. Lower values prune more."""
    min_cases: float = 2
    """The weight that at least two branches of a test must have."""
    grouping: bool = False
    """Whether a branch may take a set of nominal values."""
    criterion: Literal["gain_ratio", "gain"] = "gain_ratio"
    prune: bool = True
    max_depth: int | None = None
    class_weight: ClassWeight = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "confidence": number(above=0, at_most=1),
        "min_cases": number(above=0),
        "grouping": BOOLEAN,
        "criterion": one_of("gain_ratio", "gain"),
        "prune": BOOLEAN,
        "max_depth": integer(at_least=1) | NONE,
        "class_weight": CLASS_WEIGHT,
    }

    def learn(self, data: Dataset) -> Tree:
        data = class_weighted(data, self.class_weight)
        self._check_data(data, data.schema.features)
        problem = Problem(data, [np.arange(len(data))], self._settings())
        forest = grow_forest(problem, np.ones((1, len(data.feature_names)), dtype=bool))
        return Harvester(forest).tree(forest.trees.item())

    def _for_parts_of(self, data: Dataset) -> Self:
        if not isinstance(self.class_weight, Mapping):
            return self
        return self._unfitted(class_weight=class_weight_for_parts(self.class_weight, data))

    def _run_trials(self, data: Dataset, splits: Sequence[Split], feature_sets: Bools) -> Trials:
        self._check_settings()
        weights = data._weights
        if self.class_weight is not None or (
            weights is not None and any(weights[train].sum() < 2 for train, _ in splits)
        ):
            return super()._run_trials(data, splits, feature_sets)
        if data._weights is not None:
            splits = [(train[data._weights[train] > 0], test) for train, test in splits]
        if not all(len(train) for train, _ in splits):
            raise DataError("A training set has no rows, or every sample weight in it is zero.")
        used = np.flatnonzero(feature_sets.any(axis=0))
        self._check_data(data, [data.schema.features[position] for position in used])
        return run_together(data, splits, feature_sets, self._settings())

    def _settings(self) -> Settings:
        return Settings(
            confidence=float(self.confidence),
            min_cases=float(self.min_cases),
            grouping=bool(self.grouping),
            uses_ratio=self.criterion == "gain_ratio",
            prune=bool(self.prune),
            max_depth=self.max_depth,
        )

    def _check_data(self, data: Dataset, features: Sequence[Feature]) -> None:
        for feature in features:
            if len(feature.values) * len(data.classes) > MOST_COUNTS:
                raise DataError(
                    f"{quoted(feature.name)} has {len(feature.values):,} values and there are "
                    f"{len(data.classes):,} classes, but values × classes is limited to "
                    f"{MOST_COUNTS:,}. Leave the feature out, or pool its rare values."
                )
        if texts := [feature.name for feature in features if feature.kind == "text"]:
            _warn(
                f"A tree cannot test text, so it ignores {listed(texts)}. "
                "Turn words into features first, or use RuleClassifier or BayesClassifier."
            )
        least = 2 * self.min_cases
        if data._weights is not None and data._weights.sum() < least <= len(data):
            _warn(
                f"The sample weights add up to {data._weights.sum():g}, but a split needs a weight "
                f"of 2 × min_cases = {least:g}. Scale the weights up, or lower min_cases."
            )


def _warn(message: str) -> None:
    warnings.warn(message, CuelearnWarning, stacklevel=6)
