"""Treat a learner, a finished model and a scikit-learn estimator alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import define

from cuelearn._arrays import Bools
from cuelearn._errors import DataError, SettingError, Wording, listed, quoted
from cuelearn._settings import SEED, seed_of
from cuelearn.data import Dataset, Value
from cuelearn.evaluation.experiments._feature_sets import check_names
from cuelearn.learners import (
    Learner,
    Split,
    Trials,
    adapted,
    check_settings,
    for_parts_of,
    needed_by,
    places_among,
    unfitted_copy,
    warn_of_look_alikes,
)
from cuelearn.models import (
    Model,
    codes_from,
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class Fixed(Learner[Model]):
    """A finished model in a learner's place: it ignores training rows and feature sets."""

    model: Model

    def learn(self, data: Dataset) -> Model:
        return self.model

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return tuple(dict.fromkeys([*data.classes, *self.model.schema.classes]))

    def _run_trials(self, data: Dataset, splits: Sequence[Split], feature_sets: Bools) -> Trials:
        codes = places_among(self.model, self._possible_classes(data))
        answers = codes[codes_from(self.model, data)]
        shape = (len(splits), len(feature_sets))
        return Trials(
            tuple(np.tile(answers[test], (len(feature_sets), 1)) for _, test in splits),
            sizes=np.full(shape, self.model.size, dtype=np.float64),
            estimated_errors=np.full(shape, np.nan),
            root_features=np.full(shape, -1),
        )


def as_learner(entrant: Any, data: Dataset, owner: str) -> Learner[Model]:
    """Return a checked, private copy of what is to be evaluated on these data, as a learner."""
    if isinstance(entrant, Model):
        check_labels_meet(entrant.schema.classes, data.classes)
        return Fixed(model=entrant)
    if isinstance(entrant, Learner):
        check_settings(entrant)
        learner: Learner[Model] = unfitted_copy(entrant)
        _pin_seeds(learner)
        return for_parts_of(learner, data)
    if isinstance(entrant, type):
        name = entrant.__name__
        raise SettingError(f"{owner}: {name} is a class; write {name}() to make a learner.")
    if not (hasattr(entrant, "fit") and hasattr(entrant, "predict")):
        raise SettingError(
            f"{owner}: expected a learner, a model or a scikit-learn classifier, "
            f"not {quoted(entrant)}."
        )
    return adapted(entrant, owner)


def named_learners(entrants: Any, data: Dataset, owner: str) -> dict[str, Learner[Model]]:
    """Return the learners by name, from a dict of them, a list of them or just one."""
    if isinstance(entrants, Mapping):
        names, entrants = list(map(str, entrants)), list(entrants.values())
    else:
        entrants = list(entrants) if isinstance(entrants, list | tuple) else [entrants]
        kinds = [type(entrant).__name__ for entrant in entrants]
        names = [
            kind if kinds.count(kind) == 1 else f"{kind} {kinds[: place + 1].count(kind)}"
            for place, kind in enumerate(kinds)
        ]
    check_names(names, "learner", owner)
    return {name: as_learner(e, data, owner) for name, e in zip(names, entrants, strict=True)}


def needed_features(learner: Learner[Model], data: Dataset) -> Bools:
    """Return the (1, features) mask of what a learner, or one inside it, cannot do without."""
    names = {name for part in _parts(learner) for name in needed_by(part)}
    return np.array([[name in names for name in data.feature_names]], dtype=bool)


def check_labels_meet(classes: Sequence[Value], labels: Sequence[Value]) -> None:
    """Refuse labels that a model could never get right, and warn of any that are spelled apart."""
    if set(classes).isdisjoint(labels):
        raise DataError(
            f"None of the labels ({listed(labels)}) is among the model's classes "
            f"({listed(classes)}), so every prediction would be wrong. Check their type and "
            "spelling",
            Wording("; read_dataset(..., schema=model.schema) reads a file in the model's terms"),
            ".",
        )
    warn_of_look_alikes(classes, labels)


def _pin_seeds(learner: Learner[Model]) -> None:
    """Draw each seed that is left to chance, so that a fold's model can be learned again."""
    for part in _parts(learner):
        settings = part.get_params(deep=False)
        if "random_state" in settings and SEED.accepts(settings["random_state"]):
            part.set_params(random_state=seed_of(settings["random_state"]))


def _parts(learner: Learner[Model]) -> list[Learner[Model]]:
    """Return a learner and all the learners inside it."""
    return [part for part in (learner, *learner.get_params().values()) if isinstance(part, Learner)]
