"""Named sets of features, and the masks that stand for them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from cuelearn._arrays import Bools
from cuelearn._errors import DataError, SettingError, caller, quoted
from cuelearn._settings import Allowed
from cuelearn.data import Dataset, as_table

FeatureSets: TypeAlias = Mapping[str, Iterable[str]]
ALL_FEATURES = "all"
FEATURE_NAME = Allowed("a feature's name", lambda value: isinstance(value, str))


def single_feature_sets(features: Any) -> dict[str, tuple[str, ...]]:
    """Return a set of one for each feature of a data set, of a table, or in a list of names.

    Args:
        features: A :class:`Dataset`, a table or a list of names.
    """
    is_flat = isinstance(features, list | tuple) or getattr(features, "ndim", None) == 1
    if isinstance(features, Dataset):
        names: Iterable[str] = features.feature_names
    elif is_flat and all(isinstance(name, str) for name in features):
        names = map(str, features)
    else:
        names = as_table(features).names
    return {name: (name,) for name in names}


def plus_feature(feature_sets: FeatureSets, feature: str) -> dict[str, tuple[str, ...]]:
    """Return each set with one more feature, and ``+`` after its name, as in Litman (1996).

    Sets that have the feature already are left out.

    Args:
        feature_sets: A dict from a name to a list of features.
        feature: The feature to add.
    """
    FEATURE_NAME.check(feature, "feature", "plus_feature")
    sets = _as_tuples(feature_sets, "plus_feature")
    return {f"{name}+": (*names, feature) for name, names in sets.items() if feature not in names}


def named_masks(
    feature_sets: FeatureSets | None, data: Dataset, owner: str
) -> tuple[tuple[str, ...], Bools]:
    """Return the names of the sets and their (sets, features) mask; None is one set of all."""
    if feature_sets is None:
        return (ALL_FEATURES,), all_features(data)
    sets = _as_tuples(feature_sets, owner)
    masks = np.zeros((len(sets), len(data.feature_names)), dtype=bool)
    for mask, (name, features) in zip(masks, sets.items(), strict=True):
        if not features:
            raise SettingError(caller(owner), f"the feature set {quoted(name)} is empty.")
        try:
            mask[list(map(data.schema.position, features))] = True
        except DataError as error:
            raise DataError(caller(owner), f"feature set {quoted(name)}: ", error) from None
    return tuple(sets), masks


def all_features(data: Dataset) -> Bools:
    """Return the (1, features) mask of the one set that leaves nothing out."""
    return np.ones((1, len(data.feature_names)), dtype=bool)


def names_in(data: Dataset, mask: Bools) -> tuple[str, ...]:
    return tuple(compress(data.feature_names, mask.tolist()))


def check_names(names: Sequence[str], noun: str, owner: str) -> None:
    if not names:
        raise SettingError(caller(owner), f"give at least one {noun}.")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise SettingError(caller(owner), f"more than one {noun} is called {quoted(twice)}.")


def _as_tuples(feature_sets: object, owner: str) -> dict[str, tuple[str, ...]]:
    if not isinstance(feature_sets, Mapping) or not all(
        isinstance(features, Iterable) for features in feature_sets.values()
    ):
        raise SettingError(
            f"{owner}: feature_sets must be a dict from a name to a list of features, such as "
            f"{{'prosody': ['length', 'accent']}}, not {quoted(feature_sets)}."
        )
    check_names(list(map(str, feature_sets)), "feature set", owner)
    return {
        str(name): (features,) if isinstance(features, str) else tuple(features)
        for name, features in feature_sets.items()
    }
