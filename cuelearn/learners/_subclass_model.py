"""Let experiments and composites use a subclass that has its own ``fit`` or ``predict``."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import ModelError, quoted, warn
from cuelearn.data import Dataset
from cuelearn.models import Model

if TYPE_CHECKING:
    from cuelearn.learners._learner import Learner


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
