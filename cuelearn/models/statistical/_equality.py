"""Equality for models that are made of arrays and other models."""

from __future__ import annotations

from typing import Any

import numpy as np
from attrs import frozen

from cuelearn.models._model import Model


@frozen(eq=False, repr=False)
class ComparedAsSaved(Model):
    """A model that equals another if the two would be saved alike."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model) or type(other) is not type(self):
            return NotImplemented
        return self.schema == other.schema and _same(self._to_json(), other._to_json())

    def __hash__(self) -> int:
        return hash(self.schema)


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, np.ndarray) or isinstance(theirs, np.ndarray):
        return type(ours) is type(theirs) and np.array_equal(ours, theirs, equal_nan=True)
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(_same(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(_same, ours, theirs))
    return bool(ours == theirs)
