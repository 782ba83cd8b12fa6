"""What an experiment is given: learners, finished models, outside estimators and feature sets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from attrs import define, evolve

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError, SettingError, caller, listed, quoted
from cuelearn._settings import SEED, Allowed, seed_of
from cuelearn.data import (
    DEFAULT_TARGET,
    Dataset,
    Feature,
    NominalColumn,
    Schema,
    Value,
    as_table,
    with_types_of,
)
from cuelearn.learners import (
    Learner,
    SequenceClassifier,
    Split,
    Trials,
    adapted,
    check_settings,
    for_parts_of,
    look_alikes,
    needed_by,
    unfitted_copy,
)
from cuelearn.models import Model, SequenceModel, codes_from, decisions_from

FeatureSets: TypeAlias = Mapping[str, Iterable[str]]
FEATURE_NAME = Allowed("a feature's name", lambda value: isinstance(value, str))


@define(slots=False, eq=False, kw_only=True, repr=False)
class Fixed(Learner[Model]):
    """A finished model in a learner's place: it ignores training rows and feature sets."""

    model: Model
    labels: Mapping[Value, Value]
    """Each of the model's classes, as the data's labels have it."""

    def learn(self, data: Dataset) -> Model:
        return self.model

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return tuple(dict.fromkeys([*data.classes, *self.labels.values()]))

    def _run_trials(self, data: Dataset, splits: Sequence[Split], feature_sets: Bools) -> Trials:
        codes = class_places(self._possible_classes(data), self.labels, self.model)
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
        return Fixed(model=entrant, labels=as_labels(entrant.schema.classes, data.classes))
    if isinstance(entrant, Learner):
        check_settings(entrant)
        learner: Learner[Model] = unfitted_copy(entrant)
        _pin_seeds(learner)
        return for_parts_of(learner, data)
    if isinstance(entrant, type):
        name = entrant.__name__
        raise SettingError(f"{owner}: {name} is a class; write {name}() to make a learner.")
    # An unfitted stack hides its own predict, which only its class then shows.
    predicts = hasattr(entrant, "predict") or hasattr(type(entrant), "predict")
    if not (hasattr(entrant, "fit") and predicts):
        raise SettingError(
            f"{owner}: expected a learner, a model or a scikit-learn classifier, "
            f"not {quoted(entrant)}."
        )
    return adapted(entrant, owner)


def refuse_sequences(entrants: Any, owner: str) -> None:
    """Refuse a learner or model of sequences, before its data are taken for a table."""
    if isinstance(entrants, Mapping):
        entrants = list(entrants.values())
    for entrant in entrants if isinstance(entrants, list | tuple) else [entrants]:
        if isinstance(entrant, SequenceClassifier | SequenceModel):
            raise SettingError(
                f"{owner} takes tables, not sequences. Pass each SequenceClassifier to "
                "cross_validate, which gives them all the same folds."
            )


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


def as_labels(
    classes: Sequence[Value], labels: Sequence[Value], *, must_meet: bool = True
) -> dict[Value, Value]:
    """Return each of a model's classes as the labels have it. Only here are the two compared."""
    own = NominalColumn(Feature(DEFAULT_TARGET, "nominal", tuple(classes)), np.arange(len(classes)))
    wanted = Schema((), evolve(own.feature, values=tuple(labels)))
    matched = with_types_of(wanted, Dataset((), len(classes), own)).column(DEFAULT_TARGET).cells()
    known = set(matched)
    strangers = (label for label in labels if label not in known)
    for label, twin in look_alikes(strangers, known.difference(labels)):
        problem = f"The label {quoted(label)} is not the model's class {quoted(twin)}."
        raise DataError(problem, " Spell them alike.")
    if must_meet and known.isdisjoint(labels):
        raise DataError(
            f"None of the labels ({listed(labels)}) is among the model's classes "
            f"({listed(classes)}), so every prediction would be wrong."
        )
    return dict(zip(classes, matched, strict=True))


def class_places(possible: Sequence[Value], labels: Mapping[Value, Value], model: Model) -> Ints:
    """Return the place of each of a finished model's classes among the possible labels."""
    return places_in(possible, (labels[each] for each in model.schema.classes))


def places_in(known: Sequence[Value], labels: Iterable[Value]) -> Ints:
    places = {label: place for place, label in enumerate(known)}
    return np.array([places[label] for label in labels], dtype=np.intp)


def columns_for(model: Model, data: Dataset) -> Dataset:
    """Return the data cut down as for training, since unnamed columns are matched by position."""
    names = model.schema.feature_names
    return data.select(names) if {*names} <= {*data.feature_names} else data


def decisions(model: Model, data: Dataset, places: Ints, n_classes: int) -> tuple[Ints, Floats]:
    """Return a model's answers and its (rows, n_classes) probabilities; 0 asks for none.

    ``places`` says where each of the model's own classes goes.
    """
    probabilities = np.zeros((len(data), n_classes))
    if not n_classes:
        return places[codes_from(model, columns_for(model, data))], probabilities
    probabilities[:, places], winners = decisions_from(model, columns_for(model, data))
    return places[winners], probabilities


def _pin_seeds(learner: Learner[Model]) -> None:
    """Draw each seed that is left to chance, so that a fold's model can be learned again."""
    for part in _parts(learner):
        settings = part.get_params(deep=False)
        if "random_state" in settings and SEED.accepts(settings["random_state"]):
            part.set_params(random_state=seed_of(settings["random_state"]))


def _parts(learner: Learner[Model]) -> list[Learner[Model]]:
    """Return a learner and all the learners inside it."""
    return [part for part in (learner, *learner.get_params().values()) if isinstance(part, Learner)]


def single_feature_sets(features: Any) -> dict[str, tuple[str, ...]]:
    """Return a set of one for each feature of a data set, of a table, or in a list of names.

    Args:
        features: A :class:`Dataset`, a table or a list of names.
    """
    is_flat = isinstance(features, list | tuple) or getattr(features, "ndim", None) == 1
    if isinstance(features, Dataset):
        names: Iterable[str] = features.feature_names
    elif is_flat and all(isinstance(name, str) for name in features):
        names = map(str, features)
    else:
        names = as_table(features).names
    return {name: (name,) for name in names}


def plus_feature(feature_sets: FeatureSets, feature: str) -> dict[str, tuple[str, ...]]:
    """Return each set with one more feature, and ``+`` after its name, as in Litman (1996).

    Sets that have the feature already are left out.

    Args:
        feature_sets: A dict from a name to a list of features.
        feature: The feature to add.
    """
    FEATURE_NAME.check(feature, "feature", "plus_feature")
    sets = _as_tuples(feature_sets, "plus_feature")
    return {f"{name}+": (*names, feature) for name, names in sets.items() if feature not in names}


def named_masks(
    feature_sets: FeatureSets | None, data: Dataset, owner: str
) -> tuple[tuple[str, ...], Bools]:
    """Return the names of the sets and their (sets, features) mask; None is one set of all."""
    if feature_sets is None:
        return ("all",), all_features(data)
    sets = _as_tuples(feature_sets, owner)
    masks = np.zeros((len(sets), len(data.feature_names)), dtype=bool)
    for mask, (name, features) in zip(masks, sets.items(), strict=True):
        if not features:
            raise SettingError(caller(owner), f"the feature set {quoted(name)} is empty.")
        try:
            mask[list(map(data.schema.position, features))] = True
        except DataError as error:
            raise DataError(caller(owner), f"feature set {quoted(name)}: ", error) from None
    return tuple(sets), masks


def all_features(data: Dataset) -> Bools:
    """Return the (1, features) mask of the one set that leaves nothing out."""
    return np.ones((1, len(data.feature_names)), dtype=bool)


def names_in(data: Dataset, mask: Bools) -> tuple[str, ...]:
    return tuple(compress(data.feature_names, mask.tolist()))


def check_names(names: Sequence[str], noun: str, owner: str) -> None:
    if not names:
        raise SettingError(caller(owner), f"give at least one {noun}.")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise SettingError(caller(owner), f"more than one {noun} is called {quoted(twice)}.")


def _as_tuples(feature_sets: object, owner: str) -> dict[str, tuple[str, ...]]:
    if not isinstance(feature_sets, Mapping) or not all(
        isinstance(features, Iterable) for features in feature_sets.values()
    ):
        raise SettingError(
            f"{owner}: feature_sets must be a dict from a name to a list of features, such as "
            f"{{'prosody': ['length', 'accent']}}, not {quoted(feature_sets)}."
        )
    check_names(list(map(str, feature_sets)), "feature set", owner)
    return {
        str(name): (features,) if isinstance(features, str) else tuple(features)
        for name, features in feature_sets.items()
    }
