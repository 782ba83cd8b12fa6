"""The one wrapper for features that are themselves learned."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, TypeAlias

from attrs import define, evolve

from cuelearn._errors import DataError, quoted
from cuelearn._settings import Allowed
from cuelearn.data import Column, Dataset, Value
from cuelearn.learners._estimator import Estimator
from cuelearn.learners._learner import Learner
from cuelearn.models import Model, PipelineModel, Transform, conformed, opened

Learned: TypeAlias = tuple[Sequence[Transform], Dataset]
"""The transforms that a step learned, and the training data as the next step is to see them."""


@define(slots=False, eq=False, kw_only=True, repr=False)
class Step(ABC):
    """The settings of one stage of a :class:`PipelineClassifier`. Fitting leaves it as it is.

    A step that only drops features needs no transform: it returns ``(), data.select(names)``.
    """

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {}

    # scikit-learn clones a step through these, but must not take it for a classifier.
    get_params = Estimator.get_params
    __repr__ = Estimator.__repr__

    @abstractmethod
    def learn(self, data: Dataset) -> Learned:
        """Learn from labelled data in which every row has a positive weight."""


LEARNER = Allowed("a cuelearn learner", lambda value: isinstance(value, Learner))
_STEPS = Allowed(
    "a list of steps, such as [BestWords(k=100)]",
    lambda value: isinstance(value, list | tuple) and all(isinstance(s, Step) for s in value),
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class PipelineClassifier(Learner[PipelineModel]):
    """Learn features from the training rows, step by step, and fit ``final`` on the result.

    Under cross-validation the steps are fitted again in each fold, so nothing leaks from its test
    rows. The model predicts from the raw columns; ``model_.final`` is the inner model.
    """

    steps: Sequence[Step] = ()
    final: Learner[Model]

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {"steps": _STEPS, "final": LEARNER}

    def _check_settings(self) -> None:
        super()._check_settings()
        for step in self.steps:
            for name, allowed in step._ALLOWED.items():
                allowed.check(getattr(step, name), name, type(step).__name__)

    def learn(self, data: Dataset) -> PipelineModel:
        transforms: list[Transform] = []
        derived = data
        for step in self.steps:
            learned, derived = step.learn(derived)
            transforms += learned
        final = self.final._fit_model(derived)
        readers = [feature for transform in transforms for feature in transform.inputs]
        readers += final.schema.features
        schema = opened(data.schema, {feature.name for feature in readers if feature.open})
        return PipelineModel(evolve(schema, target=final.schema.target), tuple(transforms), final)

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return self.final._possible_classes(data)


def applied(transforms: Sequence[Transform], data: Dataset, drop: Iterable[str] = ()) -> Learned:
    """Return the usual result of a step, whose training rows are treated like any others."""
    columns = dict(zip(data.feature_names, data._columns, strict=True))
    derived = [
        column
        for transform in transforms
        for column in transform._derive(
            conformed(columns, transform.inputs, len(data)),
            {feature.name for feature in transform.outputs},
        )
    ]
    return transforms, with_columns(data, derived, drop)


def with_columns(data: Dataset, added: Iterable[Column], drop: Iterable[str] = ()) -> Dataset:
    """Return the data with these columns, last or in the place of a dropped one of that name."""
    columns = dict(zip(data.feature_names, data._columns, strict=True))
    dropped = set(drop)
    for column in added:
        name = column.feature.name
        if name in columns and name not in dropped:
            raise DataError(
                f"A learned feature is called {quoted(name)}, and so is a column. "
                "Rename the column."
            )
        dropped.discard(name)
        columns[name] = column
    return evolve(data, columns=tuple(columns[name] for name in columns if name not in dropped))
