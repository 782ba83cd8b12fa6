"""Check that a model which a user passes in answers the right question."""

from __future__ import annotations

from collections.abc import Collection
from typing import TypeAlias

from cuelearn._errors import ModelError, Option, SettingError, listed, quoted
from cuelearn.learners import Learner
from cuelearn.models import Model

Classifier: TypeAlias = "Model | Learner[Model]"
"""A model, or a learner that has been fitted."""


def checked_model(given: Classifier, argument: str, classes: Collection[str]) -> Model:
    """Return the model, whose classes must be among these."""
    model = given.model_ if isinstance(given, Learner) else given
    if not isinstance(model, Model):
        raise SettingError(
            Option(argument), f" must be a model or a fitted learner, not {quoted(given)}."
        )
    if not set(model.classes) <= set(classes):
        raise ModelError(
            Option(argument),
            f" must predict {listed(classes)}, but it predicts {listed(model.classes)}.",
        )
    return model


def lexicon_of(model: Model, name: str, default: Collection[str]) -> Collection[str]:
    """Return the lexicon that a model was made with, as far as this feature's values show."""
    for feature in model.schema.features:
        if feature.name == name and not set(feature.values) <= set(default):
            return [str(value) for value in feature.values]
    return default
