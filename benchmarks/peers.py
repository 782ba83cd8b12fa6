"""The peers that are Python packages, and the input that each of them takes."""

from __future__ import annotations

import importlib.util
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import cuelearn as cl


class Outcome(NamedTuple):
    """One fit and its test."""

    seconds: float
    right: int
    size: float


def is_installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def entropy_tree() -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(criterion="entropy", random_state=0)


def boosted_trees() -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(
        n_estimators=200,
        learning_rate=0.05,
        min_child_samples=5,
        reg_lambda=1,
        colsample_bytree=0.5,
        n_jobs=1,
        verbose=-1,
    )


def ordinal_codes(data: cl.Dataset) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Return the table and labels in the form that costs scikit-learn least."""
    records = data.records()
    matrix = np.empty((len(data), len(data.feature_names)), dtype=np.float32)
    for column, feature in zip(matrix.T, data.schema.features, strict=True):
        codes = {value: code for code, value in enumerate(feature.values)}
        cells = (record[feature.name] for record in records)
        column[:] = [np.nan if cell is None else codes.get(cell, cell) for cell in cells]
    return matrix, np.unique(data.labels, return_inverse=True)[1]


def dataframe(data: cl.Dataset) -> Any:
    """Return the features as float and categorical columns of pandas."""
    import pandas as pd

    types = {
        feature.name: pd.CategoricalDtype(feature.values) if feature.kind == "nominal" else float
        for feature in data.schema.features
    }
    return pd.DataFrame(data.records()).astype(types)
