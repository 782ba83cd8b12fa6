"""The feature searches as learners, so that cross-validating one gives the nested estimate."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from attrs import define, evolve
from typing_extensions import Self

from cuelearn._settings import NONE, SEED, Allowed, RandomState, integer
from cuelearn.data import Dataset, Value, count_units
from cuelearn.evaluation.estimates._learners import as_learner
from cuelearn.evaluation.estimates._measures import METRIC
from cuelearn.evaluation.experiments._feature_sets import FEATURE_NAME
from cuelearn.evaluation.selection._forward import forward_search
from cuelearn.evaluation.selection._ranking import MERIT, Merit
from cuelearn.evaluation.selection._results import Selection
from cuelearn.evaluation.selection._subset_results import Measure
from cuelearn.evaluation.selection._subsets import MAX_FEATURES, MEASURE, search_subsets
from cuelearn.learners import (
    CLASSIFIER,
    Learner,
    divisible,
    fit_model,
    outer_schema,
    possible_classes,
)
from cuelearn.models import PipelineModel


@define(slots=False, eq=False, kw_only=True, repr=False)
class _SearchClassifier(Learner[PipelineModel]):
    learner: Any
    folds: int = 10
    repeats: int = 1
    random_state: RandomState = 0
    metric: str = "error"

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "learner": CLASSIFIER,
        "folds": integer(at_least=2),
        "repeats": integer(at_least=1),
        "random_state": SEED,
        "metric": METRIC,
    }

    @property
    def features_(self) -> tuple[str, ...]:
        """The features that ``fit`` chose, in column order."""
        return self.model_.final.schema.feature_names

    @abstractmethod
    def _search(self, data: Dataset, **resampling: Any) -> Selection: ...

    def learn(self, data: Dataset) -> PipelineModel:
        """Return the learner's model of the chosen features, which accepts all the columns.

        Args:
            data: Labelled rows, each with a positive weight.
        """
        learner = as_learner(self.learner, data, type(self).__name__)
        final = fit_model(learner, data.select(self._choose(data)))
        schema = outer_schema(data.schema, final.schema.features)
        return PipelineModel(evolve(schema, target=final.schema.target), (), final)

    def _for_parts_of(self, data: Dataset) -> Self:
        return self._unfitted(learner=as_learner(self.learner, data, type(self).__name__))

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return possible_classes(as_learner(self.learner, data, type(self).__name__), data)

    def _choose(self, data: Dataset) -> tuple[str, ...]:
        if len(data) < 2 or not data.feature_names:
            return data.feature_names
        data = divisible(data)
        folds = min(self.folds, count_units(data))
        return self._search(
            data,
            folds=folds,
            repeats=self.repeats,
            random_state=self.random_state,
            metric=self.metric,
            progress=False,
        ).best


@define(slots=False, eq=False, kw_only=True, repr=False)
class SubsetSearchClassifier(_SearchClassifier):
    """Run :func:`search_subsets` on the training rows, and fit ``learner`` on its choice.

    Args:
        learner: A learner or a scikit-learn classifier.
        folds: The search's folds; it has fewer if the training rows have fewer groups.
        repeats: How many times they are dealt.
        random_state: The seed for dealing: a whole number, None, or a numpy generator.
        metric: What the search judges by, as in :func:`compare`.
        prefer_root: The feature that a tree should test first, if one that does is as good.
        measure: Which subsets count as equivalent; see :func:`search_subsets`.
        max_features: The size of the largest subsets to try.
    """

    prefer_root: str | None = None
    measure: Measure = "held_out"
    max_features: int | None = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        **_SearchClassifier._ALLOWED,
        "prefer_root": FEATURE_NAME | NONE,
        "measure": MEASURE,
        "max_features": MAX_FEATURES,
    }

    def _search(self, data: Dataset, **resampling: Any) -> Selection:
        return search_subsets(
            self.learner,
            data,
            prefer_root=self.prefer_root,
            measure=self.measure,
            max_features=self.max_features,
            **resampling,
        )


@define(slots=False, eq=False, kw_only=True, repr=False)
class ForwardSearchClassifier(_SearchClassifier):
    """Run :func:`forward_search` on the training rows, and fit ``learner`` on its choice.

    Args:
        learner: A learner or a scikit-learn classifier.
        folds: The search's folds; it has fewer if the training rows have fewer groups.
        repeats: How many times they are dealt.
        random_state: The seed for dealing: a whole number, None, or a numpy generator.
        metric: What the search judges by, as in :func:`compare`.
        rank_by: ``"gain"`` or ``"gain_ratio"``: the order in which features are tried.
    """

    rank_by: Merit = "gain"

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {**_SearchClassifier._ALLOWED, "rank_by": MERIT}

    def _search(self, data: Dataset, **resampling: Any) -> Selection:
        return forward_search(self.learner, data, rank_by=self.rank_by, **resampling)
