"""Learn one model for each value of a column."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from attrs import define, evolve
from typing_extensions import Self

from cuelearn._arrays import Ints
from cuelearn._errors import DataError, Option, quoted, suggestion
from cuelearn._settings import NONE, STRING, Allowed
from cuelearn.data import Dataset, NominalColumn, Schema, Value, encode
from cuelearn.learners._learner import (
    Learner,
    fit_model,
)
from cuelearn.learners._scikit_learn import CLASSIFIER, adapted
from cuelearn.learners.composite._pipeline import outer_schema
from cuelearn.learners.tree.small._classifier import TreeClassifier
from cuelearn.models import Model, PerKeyModel, keyed


@define(slots=False, eq=False, kw_only=True, repr=False)
class PerKeyClassifier(Learner[PerKeyModel]):
    """Learn a model for each value of a column, such as each homograph or each letter.

    The result is one :class:`PerKeyModel`, which prints, saves and exports as a whole.

    Args:
        key: The name of the feature that chooses the model. The models do not see it.
        learner: What learns each key's model: a learner or a scikit-learn classifier. By default
            a :class:`TreeClassifier`.
        fallback: What learns, from all the rows, a model for keys that training never saw and for
            rows without a key. By default such a row is an error.

    Example:
        >>> import cuelearn as cl
        >>> table = {"word": ["read", "bass"] * 20, "next": ["it", "it", "on", "on"] * 10}
        >>> labels = ["red", "base", "reed", "base"] * 10
        >>> learner = cl.PerKeyClassifier(key="word").fit(table, labels)
        >>> learner.predict_one({"word": "read", "next": "on"})
        'reed'
    """

    key: str
    learner: Any = None
    fallback: Any = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "key": STRING,
        "learner": CLASSIFIER | NONE,
        "fallback": CLASSIFIER | NONE,
    }

    def learn(self, data: Dataset) -> PerKeyModel:
        keys = self._keys(data)
        others = data.select([name for name in data.feature_names if name != self.key])
        learner = self._learner._for_parts_of(others)
        places = keys.codes + 1
        ends = np.bincount(places, minlength=len(keys.feature.values) + 1).cumsum()[:-1]
        _, *groups = np.split(places.argsort(kind="stable"), ends)
        models = {
            value: fit_model(learner, _with_own_classes(others, rows))
            for value, rows in zip(keys.feature.values, groups, strict=True)
            if len(rows)
        }
        fallback = None if self._fallback is None else fit_model(self._fallback, others)
        parts = [*models.values(), *filter(None, [fallback])]
        features = tuple(keys.feature if f.name == self.key else f for f in data.schema.features)
        classes = dict.fromkeys((*data.classes, *(c for m in parts for c in m.schema.classes)))
        target = evolve(data.schema.target, values=tuple(classes))
        readers = (feature for model in parts for feature in model.schema.features)
        return keyed(outer_schema(Schema(features, target), readers), self.key, models, fallback)

    @property
    def _learner(self) -> Learner[Model]:
        return (
            TreeClassifier() if self.learner is None else adapted(self.learner, "PerKeyClassifier")
        )

    @property
    def _fallback(self) -> Learner[Model] | None:
        return None if self.fallback is None else adapted(self.fallback, "PerKeyClassifier")

    @property
    def _needed_features(self) -> tuple[str, ...]:
        return (self.key,)

    def _for_parts_of(self, data: Dataset) -> Self:
        others = data.select([name for name in data.feature_names if name != self.key])
        fallback = self._fallback and self._fallback._for_parts_of(others)
        return self._unfitted(learner=self._learner._for_parts_of(others), fallback=fallback)

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        learners = filter(None, [self._learner, self._fallback])
        return tuple(dict.fromkeys(c for each in learners for c in each._possible_classes(data)))

    def _keys(self, data: Dataset) -> NominalColumn:
        if self.key not in data.feature_names:
            hint = suggestion(self.key, data.feature_names, "The features are")
            raise DataError(f"There is no feature {quoted(self.key)} to be the key. {hint}")
        column = data.column(self.key)
        if column.feature.kind == "numeric":  # numbers that name things, such as a letter's code
            cells = [int(x) if x is not None and x % 1 == 0 else x for x in column.cells()]
            column = encode(self.key, cells, "nominal")
        if not isinstance(column, NominalColumn):
            raise DataError(f"The key {quoted(self.key)} must be nominal, not text.")
        n_missing = int(column.missing.sum())
        if n_missing == len(data) or (n_missing and self.fallback is None):
            raise DataError(
                f"{n_missing:,} of the rows have no {quoted(self.key)}. Leave them out, or learn "
                "from them with ",
                Option("fallback"),
                ".",
                column=self.key,
            )
        return column


def _with_own_classes(data: Dataset, rows: Ints) -> Dataset:
    """Return some rows, without the classes that they lack even if those are declared."""
    labels = NominalColumn(evolve(data.schema.target, declared=False), data.class_codes)
    return evolve(data, target=labels).take(rows)
