"""Let a scikit-learn estimator learn from a Dataset."""

from __future__ import annotations

import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
from attrs import define, frozen
from numpy.typing import NDArray

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import SettingError, quoted
from cuelearn._pickling import Pickled, state_of
from cuelearn._settings import Allowed
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn, TextColumn
from cuelearn.learners._learner import Learner
from cuelearn.learners._trials import certain
from cuelearn.models import Model

CLASSIFIER = Allowed(
    "a learner or a scikit-learn classifier",
    lambda value: hasattr(value, "fit") and not isinstance(value, type),
)
"""What :func:`adapted` takes."""

_LARGEST_DENSE = 10_000_000
"""A matrix with more cells than this is sparse, if the estimator accepts that."""

_ENCODER_SETTINGS = {"transformers", "categories", "analyzer"}
"""What a ColumnTransformer, an encoder of categories and a vectoriser of text are known by."""

_WEIGHTED = (
    "It was given the rows' weights. If those are the trouble, choose a classifier that takes "
    "them, or use data without weights."
)


@frozen(eq=False)
class MatrixEncoder(Pickled):
    """Turns columns into a numeric matrix, knowing only the training rows.

    A nominal value has a column of 0 and 1, and a word a column of counts. A missing number stays
    NaN if the estimator accepts that, and otherwise becomes the median.
    """

    words: dict[str, dict[str, int]]
    fillers: dict[str, float]
    sparse: bool = False

    @classmethod
    def fit(cls, data: Dataset, estimator: Any) -> MatrixEncoder:
        words, fillers, width = {}, {}, 0
        for column in data.encoded:
            if isinstance(column, NumericColumn):
                known = column.numbers[~column.missing]
                fillers[column.feature.name] = float(np.median(known)) if len(known) else 0.0
                width += 1
            elif isinstance(column, NominalColumn):
                width += len(column.feature.values)
            else:
                words[column.feature.name] = column.word_codes
                width += len(column.words)
        if _accepts(estimator, "sparse") and len(data) * width > max(
            _LARGEST_DENSE, 4 * len(data) * len(data.encoded)
        ):
            return cls(words, fillers, sparse=True)
        return cls(words, {} if _accepts(estimator, "allow_nan") else fillers)

    def encode(self, data: Dataset) -> Any:
        """Return the matrix for data that have the training schema."""
        parts, width = [], 0
        for column in data.encoded:
            rows, places, values, n_places = self._entries(column)
            parts.append((rows, places + width, values))
            width += n_places
        if width == 0:
            return np.zeros((len(data), 1))
        rows, places, values = map(np.concatenate, zip(*parts, strict=True))
        if self.sparse:
            from scipy.sparse import csr_matrix  # type: ignore[import-untyped,unused-ignore]

            return csr_matrix((values, (rows, places)), shape=(len(data), width))
        cells = np.bincount(rows * width + places, values, minlength=len(data) * width)
        return cells.reshape(len(data), width)

    def _entries(self, column: Column) -> tuple[Ints, Ints, Floats, int]:
        """Return the rows, places and values of a column's entries, and its number of places."""
        name = column.feature.name
        rows: Ints = np.arange(len(column))
        if isinstance(column, NumericColumn):
            values = np.where(column.missing, self.fillers.get(name, np.nan), column.numbers)
            return rows, np.zeros_like(rows), values, 1
        if isinstance(column, NominalColumn):
            places, n_places = column.codes, len(column.feature.values)
        else:
            known = self.words[name]
            lookup = np.array([known.get(word, -1) for word in column.words], dtype=np.intp)
            rows, places, n_places = column.token_rows, lookup[column.codes], len(known)
        seen = (places >= 0) & (places < n_places)
        return rows[seen], places[seen], np.ones(seen.sum()), n_places


@frozen(eq=False)
class TableEncoder(Pickled):
    """Gives the columns as they are, to an estimator that picks and encodes them itself."""

    is_one_text: bool  # a vectoriser takes a list of texts, not a table

    def encode(self, data: Dataset) -> Any:
        """Return a dataframe or, without pandas, an array. A missing value is NaN."""
        columns = dict(zip(data.feature_names, map(_plain_cells, data.encoded), strict=True))
        if self.is_one_text:
            return next(iter(columns.values()))
        if importlib.util.find_spec("pandas") is None:
            return np.column_stack(list(columns.values()))
        return importlib.import_module("pandas").DataFrame(columns)


def _plain_cells(column: Column) -> NDArray[Any]:
    if isinstance(column, NumericColumn):
        return column.numbers
    if isinstance(column, TextColumn):
        return np.array([" ".join(tokens or ()) for tokens in column.cells()], dtype=object)
    return np.fromiter((np.nan if cell is None else cell for cell in column.cells()), object)


@frozen(eq=False, repr=False)
class RivalModel(Model):
    """A fitted scikit-learn ``estimator`` behind the encoding that it was trained with."""

    estimator: Any
    _encoder: MatrixEncoder | TableEncoder

    @property
    def features_used(self) -> tuple[str, ...]:
        return self.schema.feature_names

    @property
    def size(self) -> int | None:
        leaves = getattr(self.estimator, "get_n_leaves", None)
        return None if leaves is None else int(leaves())

    def _winners(self, data: Dataset) -> Ints:
        if not len(data):  # scikit-learn refuses an empty matrix
            return np.empty(0, dtype=np.intp)
        with blaming(self.estimator, "predict"):
            answers = self.estimator.predict(self._encoder.encode(data))
        return self._codes(answers)

    def _probabilities(self, data: Dataset) -> Floats:
        if not hasattr(self.estimator, "predict_proba"):
            return certain(self.estimator, self._winners(data), len(self.schema.classes))
        shares = np.zeros((len(data), len(self.schema.classes)))
        theirs = self.estimator.predict_proba(self._encoder.encode(data))
        shares[:, self._codes(self.estimator.classes_)] = theirs
        return shares

    def _codes(self, answers: Any) -> Ints:
        places = {label: code for code, label in enumerate(_plain_labels(self.schema.classes))}
        try:
            return np.array([places[answer] for answer in np.ravel(answers).tolist()])
        except KeyError as error:
            raise SettingError(
                f"{type(self.estimator).__name__} predicted {quoted(error.args[0])}, which is not "
                "a class. Only classifiers can be evaluated."
            ) from None


@define(slots=False, eq=False, kw_only=True, repr=False)
class Rival(Learner[RivalModel]):
    """Fits a fresh copy of an estimator. Seeds that were left open are set, so that runs repeat."""

    estimator: Any

    def learn(self, data: Dataset) -> RivalModel:
        estimator = unfitted_copy(self.estimator)
        settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
        for name, value in settings.items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{name: 0})
        encoder = _encoder_for(estimator, {name.rpartition("__")[2] for name in settings}, data)
        labels = _plain_labels(data.classes)[data.class_codes]
        weights: dict[str, Any] = {}
        if data.weights is not None:
            weights = dict.fromkeys(_weight_arguments(estimator), data.weights)
            if not weights:
                raise SettingError(
                    f"{type(estimator).__name__} could not be fitted to {len(data):,} weighted "
                    "rows: its classifier takes no sample_weight. Choose one that does, or use "
                    "data without weights."
                )
        with blaming(estimator, f"be fitted to {len(data):,} rows", _WEIGHTED if weights else ""):
            estimator.fit(encoder.encode(data), labels, **weights)
        return RivalModel(data.schema, estimator, encoder)


def _encoder_for(estimator: Any, settings: set[str], data: Dataset) -> MatrixEncoder | TableEncoder:
    """Return what gives an estimator with settings of these names the input that it expects."""
    if settings.isdisjoint(_ENCODER_SETTINGS):
        return MatrixEncoder.fit(data, estimator)
    is_one_text = "analyzer" in settings and "transformers" not in settings
    if is_one_text and [feature.kind for feature in data.schema.features] != ["text"]:
        raise SettingError(
            f"{type(estimator).__name__} has a vectoriser, which needs one text feature and no "
            "other. Name it in text= and choose it with Dataset.select, or use a ColumnTransformer."
        )
    return TableEncoder(is_one_text)


def adapted(classifier: Any, owner: str) -> Learner[Model]:
    """Return a learner as it is, and a copy of a scikit-learn classifier as a learner."""
    if isinstance(classifier, Learner):
        return classifier
    check_classifier(classifier, owner)
    return Rival(estimator=unfitted_copy(classifier))


def check_classifier(estimator: Any, owner: str) -> None:
    """Refuse a clusterer or a regressor, whose numbers could pass for classes."""
    kind = getattr(_tags(estimator), "estimator_type", None)
    if kind not in ("classifier", None):
        raise SettingError(
            f"{owner}: {type(estimator).__name__} is of the type {quoted(kind)}. "
            "Only classifiers can be evaluated."
        )


def unfitted_copy(estimator: Any) -> Any:
    """Return an estimator with the same settings, which later changes to this one do not reach."""
    if hasattr(estimator, "__sklearn_clone__"):
        return estimator.__sklearn_clone__()
    if not isinstance(estimator, Learner):
        return deepcopy(estimator)
    settings = state_of(estimator._unfitted())
    return estimator._unfitted(**{name: unfitted_copy(value) for name, value in settings.items()})


@contextmanager
def blaming(estimator: Any, action: str, remedy: str = "") -> Iterator[None]:
    """Say which of the many estimators in an experiment has failed."""
    try:
        yield
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        problem = f"{type(estimator).__name__} could not {action}: {error}"
        raise SettingError(f"{problem.rstrip('. ')}. {remedy}" if remedy else problem) from error


def _weight_arguments(estimator: Any) -> list[str]:
    """Return the arguments of ``fit`` that carry weights; none if the classifier takes none.

    A Pipeline takes them as ``step__sample_weight``, and a search passes on what it is given,
    unless the user has turned on scikit-learn's metadata routing.
    """
    parameters = inspect.signature(estimator.fit).parameters
    is_open = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    sklearn = sys.modules.get("sklearn")
    is_routed = sklearn is not None and sklearn.get_config().get("enable_metadata_routing")
    inner = getattr(estimator, "estimator", None)
    is_calibration = type(estimator).__name__ == "CalibratedClassifierCV" and inner is not None
    if is_calibration and _weight_arguments(inner) != ["sample_weight"]:
        return []  # it would fit the inner classifier without them
    if "sample_weight" in parameters or (is_open and is_routed):
        return ["sample_weight"]
    if hasattr(estimator, "steps"):
        by_step = [
            [f"{name}__{argument}" for argument in _step_weights(step)]
            for name, step in estimator.steps
        ]
        return [name for names in by_step for name in names] if by_step[-1] else []
    if is_open and hasattr(inner, "fit"):
        return _weight_arguments(inner)
    return ["sample_weight"] if is_open else []


def _step_weights(step: Any) -> list[str]:
    """Return a step's arguments for weights. A transformer gets them only if it names them."""
    if not hasattr(step, "fit"):  # "passthrough"
        return []
    if hasattr(type(step), "predict"):  # an unfitted stack hides its own
        return _weight_arguments(step)
    return ["sample_weight"] if "sample_weight" in inspect.signature(step.fit).parameters else []


def _plain_labels(classes: tuple[Any, ...]) -> NDArray[Any]:
    """Return the classes if scikit-learn can take them, as class_weight needs; else their codes."""
    if set(map(type, classes)) in ({str}, {int}, {bool}):
        labels = np.array(classes)
        if labels.dtype != object and tuple(labels.tolist()) == classes:
            return labels
    return np.arange(len(classes))


def _accepts(estimator: Any, kind_of_input: str) -> bool:
    if getattr(estimator, "passthrough", False):  # a stack's tags leave out its final estimator
        return False
    return bool(getattr(getattr(_tags(estimator), "input_tags", None), kind_of_input, False))


def _tags(estimator: Any) -> Any:
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:  # it is not scikit-learn's, or is from before tags
        return None
