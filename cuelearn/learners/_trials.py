"""The compact results of training and testing on many splits and feature sets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import ModelError, listed, quoted
from cuelearn.data import Value
from cuelearn.models import (
    Model,
)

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
