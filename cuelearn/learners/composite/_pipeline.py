"""The one wrapper for features that are themselves learned."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

from attrs import define, evolve
from typing_extensions import Self

from cuelearn._errors import DataError, quoted
from cuelearn._settings import Allowed
from cuelearn.data import Column, Dataset, Value
from cuelearn.learners._estimator import Estimator
from cuelearn.learners._learner import Learner
from cuelearn.learners._scikit_learn import CLASSIFIER, adapted
from cuelearn.learners._weights import as_counts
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
        """Learn the features, as :class:`PipelineClassifier` asks each step to do.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The recipes for the new features, and the data as the next step is to see them.
        """


_STEPS = Allowed(
    "a list of steps, such as [BestWords(k=100)]",
    lambda value: isinstance(value, list | tuple) and all(isinstance(s, Step) for s in value),
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class PipelineClassifier(Learner[PipelineModel]):
    """Learn features from the training rows, step by step, and fit a learner on the result.

    Under cross-validation the steps are fitted again in each fold, so nothing leaks from its test
    rows. The model predicts from the raw columns; ``model_.final`` is the inner model.

    Args:
        steps: What to learn first, in order, such as :class:`BestWords` or :class:`PoolRareValues`.
        final: A learner or a scikit-learn classifier, which gets the features that the steps leave.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["how much is it", "how long is it", "it is ten", "it is late"]
        >>> data = cl.Dataset.from_table({"text": texts}, list("QQAA"), text=["text"])
        >>> words = cl.PipelineClassifier(steps=[cl.BestWords(k=1)], final=cl.C45Classifier())
        >>> words.fit(data).model_.final.features_used
        ('text:how',)
    """

    steps: Sequence[Step] = ()
    final: Any

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {"steps": _STEPS, "final": CLASSIFIER}

    def _check_settings(self) -> None:
        super()._check_settings()
        for step in self.steps:
            for name, allowed in step._ALLOWED.items():
                allowed.check(getattr(step, name), name, type(step).__name__)

    def learn(self, data: Dataset) -> PipelineModel:
        transforms, derived = self._derive(data)
        final = inner(self, self.final)._fit_model(derived)
        readers = [feature for transform in transforms for feature in transform.inputs]
        readers += final.schema.features
        schema = opened(data.schema, {feature.name for feature in readers if feature.open})
        return PipelineModel(evolve(schema, target=final.schema.target), tuple(transforms), final)

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return inner(self, self.final)._possible_classes(data)

    def _for_parts_of(self, data: Dataset) -> Self:
        final = inner(self, self.final)
        if type(final)._for_parts_of is Learner._for_parts_of:
            return self  # which spares running the steps
        # What final's settings name are the derived features. Nothing else is kept of this run.
        return self._unfitted(final=final._for_parts_of(self._derive(as_counts(data))[1]))

    def _derive(self, data: Dataset) -> Learned:
        transforms: list[Transform] = []
        for step in self.steps:
            learned, data = step.learn(data)
            transforms += learned
        return transforms, data


def inner(owner: Learner[Model], given: Any, default: Any = None) -> Learner[Model]:
    """Return a composite's part, which may be a scikit-learn classifier, as a learner."""
    return adapted(default if given is None else given, type(owner).__name__)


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
                "Rename the column.",
                column=name,
            )
        dropped.discard(name)
        columns[name] = column
    return evolve(data, columns=tuple(columns[name] for name in columns if name not in dropped))
