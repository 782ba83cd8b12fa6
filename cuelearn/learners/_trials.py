"""Splits of the training rows, and the compact results of training and testing on many."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import ModelError, listed, quoted
from cuelearn.data import Dataset, Value, count_units, make_folds
from cuelearn.models import Model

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


def divisible(data: Dataset) -> Dataset:
    """Return the data without their groups if there is only one, which could not be held out."""
    return data if count_units(data) > 1 else evolve(data, grouping=None)


def inner_folds(data: Dataset, count: int, random_state: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield up to ``count`` (train, test) pairs, as the data allow: none for a single row.

    Groups are kept whole, unless there is only one.
    """
    data = divisible(data)
    if len(data) > 1:
        yield from make_folds(data, min(count, count_units(data)), random_state=random_state)
