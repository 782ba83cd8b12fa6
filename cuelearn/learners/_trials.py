"""The compact results of training and testing on many splits and feature sets."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import ModelError, listed, quoted
from cuelearn.data import Dataset, Value
from cuelearn.models import Model, Tree

if TYPE_CHECKING:
    from cuelearn.learners._learner import Learner

Split: TypeAlias = tuple[Ints, Ints]
"""The numbers of the training rows and of the test rows. There may be no test rows."""


@frozen(eq=False)
class Trials:
    """What each model predicted and how large it was, without the models themselves."""

    predictions: tuple[Ints, ...]
    """For each split, the (sets, test rows) predicted places among the possible classes."""
    sizes: Floats
    """(splits, sets); NaN for a model without a size."""
    estimated_errors: Floats
    """(splits, sets); NaN for a model that does not estimate its own error."""
    root_features: Ints
    """(splits, sets): the column that a tree tests first; -1 for a leaf or another model."""

    @classmethod
    def blank(cls, splits: Sequence[Split], n_sets: int) -> Trials:
        shape = (len(splits), n_sets)
        return cls(
            tuple(np.empty((n_sets, len(test)), dtype=np.int32) for _, test in splits),
            sizes=np.full(shape, np.nan),
            estimated_errors=np.full(shape, np.nan),
            root_features=np.full(shape, -1),
        )


def places_among(model: Model, possible: Sequence[Value]) -> Ints:
    """Return the place of each of a model's classes among the possible ones."""
    places = {label: place for place, label in enumerate(possible)}
    try:
        return np.array([places[label] for label in model.schema.classes])
    except KeyError as error:
        raise ModelError(
            f"A learned model has the class {quoted(error.args[0])}, but the data's classes are "
            f"{listed(possible)}. Let learn use only those, in the same type and spelling."
        ) from None


def run_one_by_one(
    learner: Learner[Model], data: Dataset, splits: Sequence[Split], feature_sets: Bools
) -> Trials:
    possible = learner._possible_classes(data)
    trials = Trials.blank(splits, len(feature_sets))
    needed = data.select(compress(data.feature_names, np.any(feature_sets, axis=0).tolist()))
    for split, rows in enumerate(splits):
        train, test = map(needed.take, rows)
        for subset, mask in enumerate(feature_sets):
            model = learner._fit_model(train.select(compress(data.feature_names, mask)))
            codes = places_among(model, possible)
            tested = test.select(model.schema.feature_names)
            trials.predictions[split][subset] = codes[model._winners(model._align(tested))]
            trials.sizes[split, subset] = model.size
            if isinstance(model, Tree):
                trials.estimated_errors[split, subset] = model.estimated_error
                if model.root.feature is not None:
                    trials.root_features[split, subset] = data.schema.position(model.root.feature)
    return trials
