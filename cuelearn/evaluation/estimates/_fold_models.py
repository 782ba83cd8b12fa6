"""The models behind an estimate. They are learned again when needed, so that sweeps stay small."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints
from cuelearn.data import Dataset, Value
from cuelearn.learners import places_among
from cuelearn.models import (
    Model,
    codes_from,
    decisions_from,
)

_MOST_KEPT = 100
"""With more folds, as in leave-one-out, the models are looked at one at a time."""


@frozen(eq=False)
class FoldModels:
    count: int
    build: Callable[[int], Any]

    @cached_property
    def kept(self) -> tuple[Any, ...]:
        return tuple(map(self.build, range(self.count)))

    def __getitem__(self, fold: int) -> Any:
        return self.kept[fold] if self.count <= _MOST_KEPT else self.build(fold)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self.count))


def beneath(model: Any) -> Any:
    """Return the model under a learner that predicts in its own way, or else the model itself."""
    return getattr(getattr(model, "learner", model), "model_", model)


def columns_for(model: Model, data: Dataset) -> Dataset:
    """Return the data cut down as for training, since unnamed columns are matched by position."""
    names = model.schema.feature_names
    return data.select(names) if {*names} <= {*data.feature_names} else data


def judged(
    model: Model, data: Dataset, rows: Ints, possible: Sequence[Value], with_probabilities: bool
) -> tuple[Ints, Floats]:
    """Return a model's answers on some rows and its (rows, classes or 0) probabilities.

    Both follow the ``possible`` classes, of which the model may know only some.
    """
    codes = places_among(model, possible)
    tested = columns_for(model, data).take(rows)
    if not with_probabilities:
        return codes[codes_from(model, tested)], np.empty((len(rows), 0))
    probabilities = np.zeros((len(rows), len(possible)))
    probabilities[:, codes], winners = decisions_from(model, tested)
    return codes[winners], probabilities
