"""What experiments and composites need of a learner: splits, trials, and a model to ask."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import DataError, ModelError, listed, quoted, warn
from cuelearn.data import Dataset, Value, count_units, likeness, make_folds
from cuelearn.models import Model

if TYPE_CHECKING:
    from cuelearn.learners._learner import Learner

Split: TypeAlias = tuple[Ints, Ints]
"""The numbers of the training rows and of the test rows. There may be no test rows."""


@frozen(eq=False)
class Trials:
    """What each model predicted and how large it was, without the models themselves."""

    predictions: tuple[Ints, ...]
    """For each split, the (sets, test rows) predicted places among the possible classes."""
    sizes: Floats
    """(splits, sets); NaN for a model without a size."""
    estimated_errors: Floats
    """(splits, sets); NaN for a model that does not estimate its own error."""
    root_features: Ints
    """(splits, sets): the column that a tree tests first; -1 for a leaf or another model."""

    @classmethod
    def blank(cls, splits: Sequence[Split], n_sets: int) -> Trials:
        shape = (len(splits), n_sets)
        return cls(
            tuple(np.empty((n_sets, len(test)), dtype=np.int32) for _, test in splits),
            sizes=np.full(shape, np.nan),
            estimated_errors=np.full(shape, np.nan),
            root_features=np.full(shape, -1),
        )


def places_among(model: Model, possible: Sequence[Value]) -> Ints:
    """Return the place of each of a model's classes among the possible ones."""
    places = {label: place for place, label in enumerate(possible)}
    try:
        return np.array([places[label] for label in model.schema.classes])
    except KeyError as error:
        raise ModelError(
            f"A learned model has the class {quoted(error.args[0])}, but the data's classes are "
            f"{listed(possible)}. Let learn use only those, in the same type and spelling."
        ) from None


def divisible(data: Dataset) -> Dataset:
    """Return the data without their groups if there is only one, which could not be held out."""
    return data if count_units(data) > 1 else evolve(data, grouping=None)


def inner_folds(data: Dataset, count: int, random_state: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield up to ``count`` (train, test) pairs, as the data allow: none for a single row.

    Groups are kept whole, unless there is only one.
    """
    data = divisible(data)
    if len(data) > 1:
        yield from make_folds(data, min(count, count_units(data)), random_state=random_state)


def overrides(learner_class: type, *methods: str) -> bool:
    """Say whether a class outside cuelearn supplies any of these methods."""
    homes = (getattr(getattr(learner_class, name), "__module__", None) for name in methods)
    return any(not str(home).startswith("cuelearn.") for home in homes)


def fitted_copy_model(learner: Learner[Any], data: Dataset) -> Any:
    """Return a model that answers as a copy of the learner does after its own ``fit``."""
    copy = learner._unfitted()
    parameters = inspect.signature(copy.fit).parameters
    # The labels are in the data too, but a fit in scikit-learn's style looks for them in y.
    labels = [data.labels] if len(parameters) > 1 else []
    is_weighted = data.weights is not None and "sample_weight" in parameters
    copy.fit(data, *labels, **({"sample_weight": data.weights} if is_weighted else {}))
    if not overrides(type(learner), "predict", "predict_proba"):
        return copy.model_
    return SubclassModel(copy.model_.schema if copy.__sklearn_is_fitted__() else data.schema, copy)


def certain(classifier: object, winners: Ints, n_classes: int) -> Floats:
    """Return stand-ins for the probabilities of a classifier that has none, with a warning."""
    warn(
        f"{type(classifier).__name__} has no predict_proba, so its predicted class gets "
        "probability 1, and log loss and AUC make it look worse than it is. scikit-learn's "
        "CalibratedClassifierCV can give it probabilities."
    )
    return np.where(winners[:, np.newaxis] == np.arange(n_classes), 1.0, 0.0)


@frozen(eq=False, repr=False)
class SubclassModel(Model):
    """A fitted learner, asked through its own ``predict`` and ``predict_proba``."""

    learner: Learner[Model]

    @property
    def features_used(self) -> tuple[str, ...]:
        return self.schema.feature_names

    @property
    def size(self) -> int | None:
        return self.learner.model_.size if self.learner.__sklearn_is_fitted__() else None

    def _winners(self, data: Dataset) -> Ints:
        codes = self.schema.target.codes
        try:
            return np.array([codes[label] for label in self.learner.predict(data)], dtype=np.intp)
        except KeyError as error:
            owner, label = type(self.learner).__name__, quoted(error.args[0])
            raise ModelError(f"{owner} predicted {label}, which is not a class.") from None

    def _probabilities(self, data: Dataset) -> Floats:
        learner, n_classes = self.learner, len(self.schema.classes)
        if not (learner.__sklearn_is_fitted__() or overrides(type(learner), "predict_proba")):
            return certain(learner, self._winners(data), n_classes)
        shares = np.zeros((len(data), n_classes))
        shares[:, self._sorted_codes] = learner.predict_proba(data)
        return shares


def refuse_look_alikes(classes: Sequence[Value], labels: Sequence[Value]) -> None:
    """Refuse a test label that a model's class seems to stand for, but does not equal."""
    known = set(classes)
    strangers = (label for label in labels if label not in known)
    for label, twin in look_alikes(strangers, known.difference(labels)):
        problem = f"The label {quoted(label)} is not the model's class {quoted(twin)}."
        raise DataError(problem, " Spell them alike.")


def look_alikes(labels: Iterable[Value], others: Collection[Value]) -> list[tuple[Value, Value]]:
    """Pair each label that is not among the others with one that differs only in type or case."""
    by_spelling = {likeness(other): other for other in others}
    return [
        (label, by_spelling[likeness(label)])
        for label in labels
        if label not in others and likeness(label) in by_spelling
    ]
