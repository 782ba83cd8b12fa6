"""Hand some rows to a model inside another, and take its answers back."""

from __future__ import annotations

import numpy as np
from attrs import evolve

from cuelearn._arrays import Ints
from cuelearn.data import Dataset, NominalColumn, Schema, conform
from cuelearn.models._model import Model


def rows_for(model: Model, data: Dataset, rows: Ints) -> Dataset:
    """Return some rows of data that are aligned with the outer model, aligned with this one."""
    features = map(model.schema.feature, model.features_used)
    return Dataset(tuple(conform(data.column(f.name).take(rows), f) for f in features), len(rows))


def labelled_rows_for(model: Model, data: Dataset, rows: Ints) -> Dataset:
    """As :func:`rows_for`, with labels whose classes are the model's and then any others."""
    found = [data.classes[code] for code in sorted(set(data.class_codes[rows].tolist()))]
    target = evolve(
        model.schema.target, values=tuple(dict.fromkeys((*model.schema.classes, *found)))
    )
    labels = conform(NominalColumn(data.schema.target, data.class_codes[rows]), target)
    assert isinstance(labels, NominalColumn)
    weights = None if data.weights is None else data.weights[rows]
    return evolve(rows_for(model, data, rows), target=labels, weights=weights)


def class_places(model: Model, outer: Schema) -> Ints:
    """Return the outer model's code for each class of this one."""
    return np.array([outer.target.codes[label] for label in model.schema.classes])
