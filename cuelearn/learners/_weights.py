"""Sample weights, class weights and smoothing: how many rows each row, or a prior, counts as."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from attrs import evolve
from typing_extensions import Self

from cuelearn._arrays import Floats, totals
from cuelearn._errors import Option, SettingError, quoted, suggestion
from cuelearn._settings import NONE, Allowed, number, one_of
from cuelearn.data import HEAVIEST, Dataset, Value, as_row_counts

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
    if not (factors := class_factors(data, class_weight)):
        return weights
    own = np.array([factors[label] for label in data.classes])[data.class_codes]
    return own if weights is None else own * weights


def class_factors(data: Dataset, class_weight: ClassWeight) -> dict[Value, float]:
    """Return each class's weight, or nothing if they are all alike.

    Only their ratios matter, so they are scaled to leave the total weight of the rows as it is.
    """
    if class_weight is None:
        return {}
    weights = None if data.weights is None else as_row_counts(data.weights)
    rows = totals(data.class_codes, weights, len(data.classes))
    if isinstance(class_weight, str):
        factors = np.divide(rows[rows > 0].min(), rows, out=np.ones_like(rows), where=rows > 0)
    else:
        named = _naming_every_class(class_weight, data)
        factors = np.array([named[label] for label in data.classes], dtype=np.float64)
    if not factors[rows > 0].any():
        raise SettingError(Option("class_weight"), " gives every row a weight of zero.")
    # Rounded, so that weights in the same ratios give the very same model.
    factors = np.array([float(f"{ratio:.12g}") for ratio in factors / factors.max()])
    if (factors[rows > 0] == factors[rows > 0][0]).all():
        return {}
    factors *= rows.sum() / max(factors @ rows, rows.sum() / HEAVIEST)
    return dict(zip(data.classes, factors.tolist(), strict=True))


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
