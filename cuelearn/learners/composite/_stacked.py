"""Stacking: one learner's probabilities as features for another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from attrs import define, evolve
from typing_extensions import Self

from cuelearn._arrays import owners_of, ranges, starts_of
from cuelearn._errors import DataError, Option, quoted
from cuelearn._settings import NONE, SEED, Allowed, RandomState, integer, seed_of
from cuelearn.data import Dataset, Feature, NumericColumn, Value, sorted_nominal
from cuelearn.learners._holdout import inner_folds
from cuelearn.learners._learner import (
    Learner,
    fit_model,
)
from cuelearn.learners._scikit_learn import CLASSIFIER
from cuelearn.learners._trials import places_among
from cuelearn.learners.composite._pipeline import (
    Learned,
    PipelineClassifier,
    Step,
    applied,
    inner,
    with_columns,
)
from cuelearn.learners.statistical._bayes import BayesClassifier
from cuelearn.learners.statistical._memory import MemoryClassifier
from cuelearn.models import (
    Model,
    PipelineModel,
    Probabilities,
    check_cells,
    decisions_from,
)

_DECIMALS = 4
_SEPARATOR = Allowed("a string such as '+'", lambda value: isinstance(value, str) and value != "")


@define(slots=False, eq=False, kw_only=True, repr=False)
class StackedClassifier(Learner[PipelineModel]):
    """Give one learner the probabilities of another, named ``P(class)``, in place of any text.

    A training row's probabilities come from a model that did not see its fold, so ``final`` learns
    how far to trust them on new rows. Both parts may be scikit-learn classifiers.

    Args:
        first: The learner whose probabilities become features; by default ``BayesClassifier()``.
        final: The learner that reads them, with the features that are not text; by default
            ``MemoryClassifier(k=11, voting="inverse_distance")``. Levin et al. (2003) use inverse
            linear voting, under which all rows vote alike in a table with fewer than 11 distances.
        split_labels: What joins the parts of a label, such as the ``"+"`` of ``"date+price"``.
            ``first`` then learns single parts, and ``final`` gets one probability for each part.
        folds: Into how many folds the training rows are dealt for ``first``.
        random_state: Seeds those folds.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["what day", "what price", "what day and price"] * 4
        >>> labels = ["date", "price", "date+price"] * 4
        >>> data = cl.Dataset.from_table({"text": texts}, labels, text=["text"])
        >>> cl.StackedClassifier(split_labels="+").fit(data).model_.final.schema.feature_names
        ('P(date)', 'P(price)')
    """

    first: Any = None
    final: Any = None
    split_labels: str | None = None
    folds: int = 5
    random_state: RandomState = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "first": CLASSIFIER | NONE,
        "final": CLASSIFIER | NONE,
        "split_labels": _SEPARATOR | NONE,
        "folds": integer(at_least=2),
        "random_state": SEED,
    }

    def learn(self, data: Dataset) -> PipelineModel:
        step = _OutOfFoldProbabilities(
            learner=self._first,
            split_labels=self.split_labels,
            folds=self.folds,
            seed=seed_of(self.random_state),
        )
        return fit_model(PipelineClassifier(steps=[step], final=self._final), data)

    def _for_parts_of(self, data: Dataset) -> Self:
        first = self._first._for_parts_of(_by_parts(data, self.split_labels))
        final = self._final._for_parts_of(_with_blanks(data, first, self.split_labels))
        return self._unfitted(first=first, final=final)

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return self._final._possible_classes(data)

    @property
    def _first(self) -> Learner[Model]:
        return inner(self, self.first, BayesClassifier())

    @property
    def _final(self) -> Learner[Model]:
        return inner(self, self.final, MemoryClassifier(k=11, voting="inverse_distance"))


@define(slots=False, eq=False, kw_only=True, repr=False)
class _OutOfFoldProbabilities(Step):
    learner: Learner[Model]
    split_labels: str | None
    folds: int
    seed: int

    def learn(self, data: Dataset) -> Learned:
        singles = _by_parts(data, self.split_labels)
        check_cells(len(data) * len(singles.classes), "rows × classes, for stacking,")
        whole = fit_model(self.learner, singles)
        transform = Probabilities(whole, _names(whole.schema.classes), _DECIMALS)
        if len(data) == 1:
            return applied([transform], data, drop=_texts(data))

        probabilities = np.zeros((len(data), len(whole.schema.classes)))
        learner = self.learner._for_parts_of(singles)
        for train, test in inner_folds(data, self.folds, self.seed):
            model = fit_model(learner, _by_parts(data.take(train), self.split_labels))
            classes = places_among(model, whole.schema.classes)
            held_out = decisions_from(model, data.take(test))[0]
            probabilities[np.ix_(test, classes)] = held_out
        return [transform], with_columns(data, transform.columns(probabilities), drop=_texts(data))

    def _widest(self, data: Dataset) -> Dataset:
        return _with_blanks(data, self.learner, self.split_labels)


def _with_blanks(data: Dataset, first: Learner[Model], separator: str | None) -> Dataset:
    """Return the features that ``final`` gets, with 0 for every probability."""
    names, blank = _names(first._possible_classes(_by_parts(data, separator))), np.zeros(len(data))
    added = (NumericColumn(Feature(name, "numeric"), blank) for name in names)
    return with_columns(data, added, drop=_texts(data))


def _by_parts(data: Dataset, separator: str | None) -> Dataset:
    """Return each row once for each part of its label, with that part as the label."""
    if separator is None:
        return data
    parts = []
    for label in data.classes:
        if not isinstance(label, str):
            raise DataError(
                Option("split_labels"), f" needs labels that are text, not {quoted(label)}."
            )
        parts.append(list(dict.fromkeys(label.split(separator))))
    sizes, codes = np.array(list(map(len, parts))), data.class_codes
    places = ranges(starts_of(sizes)[codes], sizes[codes])
    target = sorted_nominal(data.schema.target.name, [p for own in parts for p in own], places)
    return evolve(data.take(owners_of(sizes[codes])), target=target)


def _texts(data: Dataset) -> list[str]:
    return [feature.name for feature in data.schema.features if feature.kind == "text"]


def _names(classes: Sequence[Value]) -> tuple[str, ...]:
    """Return a feature name for each class, with quotes only if 1 must be told from "1"."""
    show = str if len(set(map(str, classes))) == len(classes) else repr
    return tuple(f"P({show(label)})" for label in classes)
