"""What every learner can do."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
from attrs import define, evolve
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from cuelearn._arrays import Bools, Floats
from cuelearn._errors import DataError
from cuelearn._settings import Allowed
from cuelearn._version import __version__
from cuelearn.data import (
    Dataset,
    Schema,
    Value,
    check_pairing,
    find_columns,
    labelled_dataset,
    positional_names,
    value_array,
    with_types_of,
)
from cuelearn.learners._estimator import Estimator, not_fitted
from cuelearn.learners._trials import (
    Split,
    Trials,
    fitted_copy_model,
    overrides,
    places_among,
    refuse_look_alikes,
)
from cuelearn.learners._weights import as_counts
from cuelearn.models import (
    Model,
    ReadableModel,
    Record,
    Tree,
    as_model,
    codes_from,
    labels_from,
    listing_only,
    shares_from,
    signed,
)

ModelT = TypeVar("ModelT", bound=Model, covariant=True)
_LONGEST_SIGNATURE = 400
_HOOKS = ("fit", "learn", "predict", "predict_proba")


@define(slots=False, eq=False, kw_only=True, repr=False)
class Learner(Estimator, ABC, Generic[ModelT]):
    """Settings, and a search that turns labelled data into a model.

    To write your own, subclass it and implement :meth:`learn`. Take the settings as attrs fields,
    or in an ``__init__`` that keeps each argument under its own name. The subclass then works in
    every experiment, composite and scikit-learn tool. If it overrides ``fit`` or ``predict``,
    they use those too.

    Settings are checked by ``fit``, not when they are set, as scikit-learn requires.

    Example:
        >>> import cuelearn as cl
        >>> class OneFeature(cl.Learner):
        ...     def __init__(self, feature="token"):
        ...         self.feature = feature
        ...
        ...     def learn(self, data):
        ...         return cl.C45Classifier().fit(data.select([self.feature])).model_
        >>> table = {"token": ["so", "now"] * 5, "place": [1, 2, 3, 4, 5] * 2}
        >>> OneFeature().fit(table, ["cue", "plain"] * 5).predict_one({"token": "so"})
        'cue'
    """

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {}
    _SIZE_SETTING: ClassVar[str | None] = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if overrides(cls, *_HOOKS) and "_run_trials" not in vars(cls):
            cls._run_trials = Learner._run_trials  # type: ignore[method-assign]

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn a model, keep it in :attr:`model_`, and return this learner.

        Args:
            X: A :class:`Dataset`, or any table: a dataframe, a dict of columns, a list of dicts
                or of rows, or an array.
            y: A label for each row. A labelled ``Dataset`` needs none.
            sample_weight: How many rows each row counts as.
        """
        self._check_settings()
        if isinstance(X, Dataset) and X.classes and _are_equal(y, X):
            y = None  # so that declared classes keep their order
        data = labelled_dataset(X, y, sample_weight)
        if not data.feature_names and not isinstance(X, Dataset):
            raise DataError(
                f"Found 0 feature(s) (shape=({len(data)}, 0)) while a minimum of 1 is required."
            )
        self._keep(self._learned(data))
        is_same = self._model.schema.feature_names == data.feature_names
        object.__setattr__(self, "_given_", None if is_same else listing_only(data.schema, {}))
        self._review(data)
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
        """The number of features that ``fit`` saw."""
        return len(self._columns_in.features)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of the features that ``fit`` saw, if they had names."""
        names = self._columns_in.feature_names
        if names == positional_names(len(names)):
            raise AttributeError("The training columns had no names.")
        return np.array(names, dtype=object)

    @property
    def feature_importances_(self) -> Floats:
        """A tree's or a rule set's ``feature_importances``, in column order."""
        if not isinstance(model := self.model_, ReadableModel):
            raise AttributeError("Only trees and rule sets have feature importances.")
        importances = model.feature_importances
        return np.array([importances.get(name, 0.0) for name in self._columns_in.feature_names])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a most probable class for each row.

        Args:
            X: A :class:`Dataset` or a table. Columns are matched by name, or by position if they
                have no names.
        """
        return labels_from(self.model_, self._named(X), type(self).__name__)

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of ``classes_`` for each row.

        Args:
            X: A :class:`Dataset` or a table. Columns are matched by name, or by position if they
                have no names.
        """
        return shares_from(self.model_, self._named(X), type(self).__name__)

    def predict_one(self, record: Record) -> Any:
        """Return a most probable class for one row.

        Args:
            record: A dict of feature values, with None for an unknown one.
        """
        try:
            model = self._model
        except AttributeError:
            raise not_fitted(type(self).__name__) from None
        return model.predict_one(record)

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of rows, by weight, that are classified correctly.

        Args:
            X: A :class:`Dataset` or a table.
            y: The true label of each row. A labelled ``Dataset`` needs none.
            sample_weight: How many rows each row counts as.
        """
        predictions = self.predict(X)
        check_pairing(X, y=y)
        rows = X if isinstance(X, Dataset) else Dataset((), len(predictions))
        truth = with_types_of(self.model_.schema, labelled_dataset(rows, y, sample_weight))
        refuse_look_alikes(self.model_.classes, truth.classes)
        correct = predictions.astype(object) == np.asarray(truth.labels, dtype=object)
        check_some_weight(truth)
        return float(np.average(correct, weights=truth.weights))

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def _repr_html_(self) -> str | None:
        """Return what Jupyter shows for a fitted learner: its model, if that can be read."""
        return self._model._repr_html_() if self.__sklearn_is_fitted__() else None

    @abstractmethod
    def learn(self, data: Dataset) -> ModelT:
        """Return a model of the data, leaving this learner as it is. Subclasses implement this.

        ``fit`` checks the settings and the data, and then calls it.

        Args:
            data: Labelled rows, each with a positive weight.
        """

    @property
    def _columns_in(self) -> Schema:
        """The columns that ``fit`` saw. A subclass's model may have fewer, or another order."""
        return vars(self).get("_given_") or self.model_.schema

    def _named(self, X: Any) -> Any:
        """Return a table whose columns the model will find, also if they go by position."""
        model, given = self.model_, self._columns_in
        if given is model.schema or not {*model.features_used} <= {*given.feature_names}:
            return X
        features = list(map(model.schema.feature, model.features_used))
        columns, n_rows = find_columns(X, given, features, type(self).__name__)
        named = (
            evolve(column, feature=evolve(column.feature, name=name))
            for column, name in zip(columns, model.features_used, strict=True)
        )
        return Dataset(tuple(named), n_rows)

    def _keep(self, model: Model) -> None:
        self._model: ModelT
        settings = re.sub(r" at 0x\w+", "", repr(self))[:_LONGEST_SIGNATURE]
        model = signed(model, f"{settings} in cuelearn {__version__}")
        object.__setattr__(self, "_model", model)  # a subclass may be frozen

    def _review(self, data: Dataset) -> None:
        """Warn if the model that ``fit`` has just learned is probably not what was wanted."""

    def _learned(self, data: Dataset) -> ModelT:
        self._check_settings()
        check_some_weight(data)
        return cast(ModelT, as_model(self.learn(as_counts(data))))

    @property
    def _needed_features(self) -> tuple[str, ...]:
        return ()

    def _for_parts_of(self, data: Dataset) -> Self:
        return self

    def _run_trials(self, data: Dataset, splits: Sequence[Split], feature_sets: Bools) -> Trials:
        """A learner that can share work between fits overrides this, with the same results."""
        return _run_one_by_one(self, data, splits, feature_sets)

    def _models_of_sizes(self, data: Dataset, sizes: Sequence[int]) -> Sequence[ModelT]:
        """A learner that names a ``_SIZE_SETTING`` implements this."""
        raise NotImplementedError

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return data.classes

    def _check_settings(self) -> None:
        for name, allowed in self._ALLOWED.items():
            allowed.check(value := getattr(self, name), name, type(self).__name__)
            if isinstance(value, Learner):
                value._check_settings()


def check_some_weight(data: Dataset) -> None:
    if data.weights is not None and not data.weights.any():
        raise DataError("Every sample weight is zero; at least one row must count.")


def _are_equal(labels: Any, data: Dataset) -> bool:
    return isinstance(labels, np.ndarray) and labels.tolist() == np.asarray(data.labels).tolist()


def fit_model(learner: Learner[ModelT], data: Dataset) -> ModelT:
    """Return a model that answers as the learner would after ``fit``, leaving it as it is."""
    if overrides(type(learner), "fit", "predict", "predict_proba"):
        return cast(ModelT, fitted_copy_model(learner, data))
    return learner._learned(data)


def check_settings(learner: Learner[Model]) -> None:
    """Refuse a setting that is impossible, also in an inner learner."""
    learner._check_settings()


def for_parts_of(learner: Learner[ModelT], data: Dataset) -> Learner[ModelT]:
    """Return a learner for folds and subsets of these data, which may lack what it names."""
    return learner._for_parts_of(data)


def needed_by(learner: Learner[Model]) -> tuple[str, ...]:
    """Return the features that a learner cannot do without."""
    return learner._needed_features


def possible_classes(learner: Learner[Model], data: Dataset) -> tuple[Value, ...]:
    """Return the data's classes, and then any others that a model of some rows may have."""
    return learner._possible_classes(data)


def run_trials(
    learner: Learner[Model], data: Dataset, splits: Sequence[Split], feature_sets: Bools
) -> Trials:
    """Train and test on each split with each row of the (sets, features) mask."""
    return learner._run_trials(data, splits, feature_sets)


def shares_work(learner: Learner[Model]) -> bool:
    """Say whether :func:`run_trials` is quicker than fitting the models one by one."""
    return type(learner)._run_trials is not Learner._run_trials


def size_setting_of(learner: object) -> str | None:
    """Return the setting for all of whose values :func:`models_of_sizes` needs one search."""
    is_own = isinstance(learner, Learner) and not overrides(type(learner), *_HOOKS)
    return cast(Learner[Model], learner)._SIZE_SETTING if is_own else None


def models_of_sizes(
    learner: Learner[ModelT], data: Dataset, sizes: Sequence[int]
) -> Sequence[ModelT]:
    """Return a model for each value of the learner's :func:`size_setting_of`."""
    check_some_weight(data)
    return learner._models_of_sizes(as_counts(data), sizes)


def _run_one_by_one(
    learner: Learner[Model], data: Dataset, splits: Sequence[Split], feature_sets: Bools
) -> Trials:
    possible = learner._possible_classes(data)
    trials = Trials.blank(splits, len(feature_sets))
    needed = data.select(compress(data.feature_names, np.any(feature_sets, axis=0).tolist()))
    for split, rows in enumerate(splits):
        train, test = map(needed.take, rows)
        for subset, mask in enumerate(feature_sets):
            model = fit_model(learner, train.select(compress(data.feature_names, mask)))
            codes = places_among(model, possible)
            tested = test.select(model.schema.feature_names)
            trials.predictions[split][subset] = codes[codes_from(model, tested)]
            trials.sizes[split, subset] = model.size
            if isinstance(model, Tree):
                trials.estimated_errors[split, subset] = model.estimated_error
                if model.root.feature is not None:
                    trials.root_features[split, subset] = data.schema.position(model.root.feature)
    return trials
