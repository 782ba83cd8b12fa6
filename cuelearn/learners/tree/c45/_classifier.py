"""The C4.5 learner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np
from attrs import define
from typing_extensions import Self

from cuelearn._arrays import TOLERANCE, Bools
from cuelearn._errors import DataError, Option, Wording, quoted, warn
from cuelearn._settings import BOOLEAN, NONE, Allowed, integer, number, one_of
from cuelearn.data import Dataset, Feature, NominalColumn
from cuelearn.learners._estimator import refuse_text
from cuelearn.learners._learner import Learner
from cuelearn.learners._trials import Split, Trials
from cuelearn.learners._weights import (
    CLASS_WEIGHT,
    SMOOTHING,
    ClassWeight,
    class_factors,
    class_weighted,
    row_weights,
    with_every_class_weight,
)
from cuelearn.learners.tree.c45._forest import Extractor, run_together
from cuelearn.learners.tree.c45._growing import Forest
from cuelearn.learners.tree.c45._problem import C45Settings, Problem
from cuelearn.models import MAX_CELLS, Model, Tree, with_real_counts


@define(slots=False, eq=False, kw_only=True, repr=False)
class C45Classifier(Learner[Tree]):
    """A decision tree as C4.5 Release 8 learns it (Quinlan 1993, 1996).

    Ties go to the first feature, the lowest threshold and the first class. A row of weight 2 counts
    as two rows everywhere. Text features are refused. :class:`TreeClassifier` reads them, and on
    columns of words it gives smaller and more accurate trees.

    Args:
        confidence: The confidence factor of pruning, as a fraction. Lower values prune more.
        min_cases: The weight that at least two branches of a test must have.
        grouping: Whether a branch may take a set of nominal values, rather than one.
        criterion: What a test is chosen by: ``"gain_ratio"`` or ``"gain"``.
        prune: Whether to prune the tree after growing it.
        smoothing: How many rows with its parent's class shares are added to each node's counts.
            Above 0, no probability is 0. It changes no prediction.
        max_depth: The most tests on the way to a leaf, or None for no limit.
        class_weight: A mapping from classes to the factor on their rows' weights, ``"balanced"``
            to give every class the same total weight, or None.

    Example:
        >>> from cuelearn import C45Classifier
        >>> columns = {"position": [1, 1, 1, 2, 3, 4]}
        >>> labels = ["discourse"] * 3 + ["sentential"] * 3
        >>> C45Classifier().fit(columns, labels).predict_one({"position": 5})
        'sentential'
    """

    confidence: float = 0.25
    min_cases: float = 2
    grouping: bool = False
    criterion: Literal["gain_ratio", "gain"] = "gain_ratio"
    prune: bool = True
    smoothing: float = 0
    max_depth: int | None = None
    class_weight: ClassWeight = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "confidence": number(above=0, at_most=1),
        "min_cases": number(above=0),
        "grouping": BOOLEAN,
        "criterion": one_of("gain_ratio", "gain"),
        "prune": BOOLEAN,
        "smoothing": SMOOTHING,
        "max_depth": integer(at_least=1) | NONE,
        "class_weight": CLASS_WEIGHT,
    }

    def learn(self, data: Dataset) -> Tree:
        """Grow and prune a tree.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The tree.
        """
        factors = class_factors(data, self.class_weight)
        data = class_weighted(data, self.class_weight)
        self._check_data(data, data.schema.features)
        problem = Problem(data, [np.arange(len(data))], data.weights, self._settings())
        forest = Forest(problem, np.ones((1, len(data.feature_names)), dtype=bool))
        tree = Extractor(forest).tree(forest.trees.item(), float(self.smoothing))
        return with_real_counts(tree, factors)

    def _review(self, data: Dataset) -> None:
        warn_of_poor_fit(self.model_, data, self.class_weight, self.min_cases, self.grouping)

    def _for_parts_of(self, data: Dataset) -> Self:
        return with_every_class_weight(self, data)

    def _run_trials(self, data: Dataset, splits: Sequence[Split], feature_sets: Bools) -> Trials:
        self._check_settings()
        used = np.flatnonzero(feature_sets.any(axis=0))
        self._check_data(data, [data.schema.features[position] for position in used])
        return run_together(data, splits, feature_sets, self._settings(), self.class_weight)

    def _settings(self) -> C45Settings:
        return C45Settings(
            confidence=float(self.confidence),
            min_cases=float(self.min_cases),
            grouping=bool(self.grouping),
            uses_ratio=self.criterion == "gain_ratio",
            prune=bool(self.prune),
            max_depth=self.max_depth,
        )

    def _check_data(self, data: Dataset, features: Sequence[Feature]) -> None:
        refuse_text(features, "C4.5", Option("learner", "tree", in_python="TreeClassifier"))
        for feature in features:
            if len(feature.values) * len(data.classes) > MAX_CELLS:
                raise DataError(
                    f"{quoted(feature.name)} has {len(feature.values):,} values and there are "
                    f"{len(data.classes):,} classes, but values × classes is limited to "
                    f"{MAX_CELLS:,}. Leave the feature out, or pool its rare values.",
                    column=feature.name,
                )


_FEWEST_WORDS = 50
_FEWEST_BRANCHES = 100  # which are too many if they have few rows each
_FEWEST_ROWS = 10
_MOST_BRANCHES = 1000  # however many rows they have


def warn_of_poor_fit(
    model: Model, data: Dataset, class_weight: ClassWeight, min_cases: float, grouping: bool
) -> None:
    """Warn of a column of words, if the model shows that a branch for each did harm."""
    for column in data.encoded:
        name, n_values = column.feature.name, len(column.feature.values)
        if grouping or not isinstance(column, NominalColumn) or n_values < _FEWEST_WORDS:
            continue
        weights = row_weights(data, class_weight)
        sizes = np.bincount(column.codes + 1, weights, 2)[1:]
        n_branches = min(n_values, model.size or 0) if name in model.features_used else 0
        is_thin = n_branches >= _FEWEST_BRANCHES and np.median(sizes) < _FEWEST_ROWS
        has_classes = np.count_nonzero(np.bincount(data.class_codes, weights)) > 1
        recurs = np.count_nonzero(sizes >= min_cases - TOLERANCE) > 1  # unlike an id
        if is_thin or n_branches >= _MOST_BRANCHES:
            effect = "breaks the model into a great many small parts"
        elif not model.features_used and has_classes and recurs:
            effect = "leaves the model without a single test"
        else:
            continue
        warn(
            f"C4.5 gives each value of {quoted(name)} a branch of its own, which {effect}. For "
            "words, use ", Wording("TreeClassifier", "--learner tree"), ".", column=name,
        )  # fmt: skip
        return
