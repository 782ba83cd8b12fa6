"""Sample weights, class weights and smoothing: how many rows each row, or a prior, counts as."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from attrs import evolve
from typing_extensions import Self

from cuelearn._arrays import Floats
from cuelearn._errors import Option, SettingError, quoted, suggestion
from cuelearn._settings import NONE, Allowed, number, one_of
from cuelearn.data import HEAVIEST, Dataset, as_row_counts

ClassWeight: TypeAlias = "Literal['balanced'] | Mapping[Any, float] | None"


def _is_weight(value: object) -> bool:
    if not isinstance(value, Real) or isinstance(value, bool):
        return False
    return 0 <= (value if isinstance(value, int) else float(value)) <= HEAVIEST


CLASS_WEIGHT = (
    one_of("balanced")
    | Allowed(
        f"a mapping from classes to weights from 0 to {HEAVIEST:g}",
        lambda value: isinstance(value, Mapping) and all(map(_is_weight, value.values())),
    )
    | NONE
)
SMOOTHING = Allowed("0", lambda value: _is_weight(value) and value == 0) | number(
    above=0, at_most=1e9
)


class _WeighsClasses(Protocol):
    class_weight: ClassWeight

    def _unfitted(self, **changes: Any) -> Self: ...


_Learner = TypeVar("_Learner", bound=_WeighsClasses)


def as_counts(data: Dataset) -> Dataset:
    """Return the rows that count, with weights that stand for numbers of rows."""
    return class_weighted(data, None)


def class_weighted(data: Dataset, class_weight: ClassWeight) -> Dataset:
    """Return the data as if each row's class weight had been part of its sample weight."""
    weights = row_weights(data, class_weight)
    if weights is None:
        return data
    if not weights.all():
        data, weights = data.take(weights > 0), weights[weights > 0]
    return evolve(data, weights=None if (weights == 1).all() else weights)


def row_weights(data: Dataset, class_weight: ClassWeight) -> Floats | None:
    """Return how many rows each row counts as, or None if nothing weights them."""
    weights = None if data.weights is None else as_row_counts(data.weights)
    if class_weight is None:
        return weights
    if weights is None:
        weights = np.ones(len(data))
    if isinstance(class_weight, str):
        # total / (classes · the class's total), over the classes that occur
        totals = np.bincount(data.class_codes, weights)
        mean = totals.sum() / np.count_nonzero(totals)
        weights = weights * mean / np.where(totals > 0, totals, 1)[data.class_codes]
    else:
        named = _naming_every_class(class_weight, data)
        factors = np.array([named[label] for label in data.classes], dtype=np.float64)
        weights = weights * factors[data.class_codes]
    if not weights.any():
        raise SettingError(Option("class_weight"), " gives every row a weight of zero.")
    return as_row_counts(weights)


def with_every_class_weight(learner: _Learner, data: Dataset) -> _Learner:
    """Check class weights against the whole data, and return a learner for any of its folds."""
    if not isinstance(learner.class_weight, Mapping):
        return learner
    return learner._unfitted(class_weight=_naming_every_class(learner.class_weight, data))


def _naming_every_class(class_weight: Mapping[Any, float], data: Dataset) -> dict[Any, float]:
    """Add a weight of 1 for each class that has none.

    A fold may lack a class, so an unknown name is a typo only if some class has no weight.
    """
    unnamed = [label for label in data.classes if label not in class_weight]
    known = set(data.classes)
    unknown = [label for label in class_weight if label not in known]
    if unnamed and unknown:
        raise SettingError(
            Option("class_weight"),
            f" names {quoted(unknown[0])}, but there is no such class. ",
            suggestion(unknown[0], data.classes, "The classes are"),
        )
    return {**dict.fromkeys(unnamed, 1.0), **class_weight}


def worth_of(weights: Floats | None) -> float:
    """Return what a unit of these :func:`row_weights` is worth as evidence, from 0 to 1.

    Whole weights count rows. Other weights tell as much as (Σw)² / Σw² equal rows would (Kish).
    """
    if weights is None or (weights == np.rint(weights)).all():
        return 1.0
    return min(1.0, float(weights.sum() / (weights @ weights)))
