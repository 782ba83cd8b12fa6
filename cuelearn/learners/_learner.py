"""What every learner can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from attrs import define
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from cuelearn._arrays import Bools, Floats
from cuelearn._errors import DataError
from cuelearn._settings import Allowed
from cuelearn.data import Dataset, Value, labelled_dataset, positional_names, value_array
from cuelearn.learners._estimator import Estimator, not_fitted
from cuelearn.learners._labels import warn_of_look_alikes
from cuelearn.learners._trials import Split, Trials, run_one_by_one
from cuelearn.learners._weights import as_counts
from cuelearn.models import Model, ReadableModel, Record

ModelT = TypeVar("ModelT", bound=Model, covariant=True)


@define(slots=False, eq=False, kw_only=True, repr=False)
class Learner(Estimator, ABC, Generic[ModelT]):
    """Settings, and a search that turns labelled data into a model.

    A subclass is an attrs class with the options above. It lists what its settings allow in
    ``_ALLOWED`` and implements ``learn``. Settings are checked by ``fit``, not when they are set,
    as scikit-learn requires.
    """

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {}

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from a :class:`Dataset`, or from any table and its labels."""
        self._check_settings()
        data = labelled_dataset(X, y, sample_weight)
        if not data.feature_names and not isinstance(X, Dataset):
            raise DataError(
                f"Found 0 feature(s) (shape=({len(data)}, 0)) while a minimum of 1 is required."
            )
        self._model = self._fit_model(data)
        return self

    @property
    def model_(self) -> ModelT:
        """The model that ``fit`` learned."""
        if not self.__sklearn_is_fitted__():
            raise not_fitted(type(self).__name__)
        return self._model

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, sorted: the order of the columns of ``predict_proba``."""
        return value_array(self.model_.classes)

    @property
    def n_features_in_(self) -> int:
        return len(self.model_.schema.features)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        names = self.model_.schema.feature_names
        if names == positional_names(len(names)):
            raise AttributeError("The training columns had no names.")
        return np.array(names, dtype=object)

    @property
    def feature_importances_(self) -> Floats:
        """A tree's or a rule set's ``feature_importances``, in column order."""
        if not isinstance(model := self.model_, ReadableModel):
            raise AttributeError("Only trees and rule sets have feature importances.")
        importances = model.feature_importances
        return np.array([importances[name] for name in model.schema.feature_names])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a most probable class for each row."""
        return self.model_._predict(X, type(self).__name__)

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of ``classes_`` for each row."""
        return self.model_._predict_proba(X, type(self).__name__)

    def predict_one(self, record: Record) -> Any:
        """Return a most probable class for one dict of feature values."""
        try:
            model = self._model
        except AttributeError:
            raise not_fitted(type(self).__name__) from None
        return model.predict_one(record)

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of rows, by weight, that are classified correctly."""
        predictions = self.predict(X)
        rows = X if isinstance(X, Dataset) else Dataset((), len(predictions))
        truth = labelled_dataset(rows, y, sample_weight)
        warn_of_look_alikes(self.model_.classes, truth.classes)
        correct = predictions.astype(object) == np.asarray(truth.labels, dtype=object)
        check_some_weight(truth)
        return float(np.average(correct, weights=truth._weights))

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def _repr_html_(self) -> str | None:
        """Return what Jupyter shows for a fitted learner: its model, if that can be read."""
        return self._model._repr_html_() if self.__sklearn_is_fitted__() else None

    @abstractmethod
    def learn(self, data: Dataset) -> ModelT:
        """Return the model for labelled data in which every row has a positive weight."""

    def _fit_model(self, data: Dataset) -> ModelT:
        """Return the model for labelled data, leaving this learner as it is."""
        self._check_settings()
        check_some_weight(data)
        return self.learn(as_counts(data))

    def _for_parts_of(self, data: Dataset) -> Self:
        """Return a learner for folds and subsets of these data, which may lack what it names."""
        return self

    def _run_trials(self, data: Dataset, splits: Sequence[Split], feature_sets: Bools) -> Trials:
        """Train and test on each split with each row of the (sets, features) mask.

        A learner that can share work between the fits overrides this, and gives the same results.
        """
        return run_one_by_one(self, data, splits, feature_sets)

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        """Return the data's classes, and then any others that a model of some rows may have."""
        return data.classes

    def _check_settings(self) -> None:
        for name, allowed in self._ALLOWED.items():
            allowed.check(value := getattr(self, name), name, type(self).__name__)
            if isinstance(value, Learner):
                value._check_settings()


def check_some_weight(data: Dataset) -> None:
    if data._weights is not None and not data._weights.any():
        raise DataError("Every sample weight is zero; at least one row must count.")
