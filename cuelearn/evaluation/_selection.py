"""What the feature searches have in common, and the forward search of Jørgensen (2007, §3)."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import define, evolve, frozen
from typing_extensions import Self, Unpack

from cuelearn._arrays import TOLERANCE
from cuelearn._errors import DataError, SettingError, caller, quoted
from cuelearn._settings import SEED, Allowed, RandomState, integer
from cuelearn.data import DEFAULT_FOLDS, Dataset, Value, count_units, labelled_dataset
from cuelearn.evaluation._estimate import Estimate
from cuelearn.evaluation._inputs import (
    all_features,
    as_learner,
    names_in,
    needed_features,
    refuse_sequences,
)
from cuelearn.evaluation._jobs import Runner
from cuelearn.evaluation._markup import Block, Grid
from cuelearn.evaluation._measures import METRIC, METRICS, metric_named
from cuelearn.evaluation._ranking import MERIT, Merit, rank_features
from cuelearn.evaluation._resampling import Plan, Resampling, Task, estimates_of
from cuelearn.evaluation._tables import Table, Tabular, counted
from cuelearn.learners import (
    CLASSIFIER,
    Learner,
    divisible,
    fit_model,
    outer_schema,
    possible_classes,
)
from cuelearn.models import Model, PipelineModel, Tree


@frozen(eq=False, repr=False, slots=False)
class Selection(Tabular):
    """A chosen subset of the features, its model, and an honest estimate of the search.

    Attributes:
        best: The chosen features, in column order.
    """

    best: tuple[str, ...]
    _task: Task
    _search: SearchClassifier
    """The same search as a learner, on its own folds."""
    _runner: Runner

    @property
    def metric(self) -> str:
        """The name of the measure that the choice was made by."""
        return self._task.metric.name

    @cached_property
    def estimate(self) -> Estimate:
        """How the search does on rows that it never saw. It is run again inside each fold."""
        held_out = self._task.held_out
        task = Task(self._search, held_out, all_features(held_out.data), self._task.metric)
        return estimates_of([task], self._runner)[0]

    @cached_property
    def model(self) -> Any:
        """The model learned from all rows with the chosen features."""
        return fit_model(self._task.learner, self._task.held_out.data.select(self.best))

    def _choice(self) -> list[Block]:
        """Return the part of the report that describes the choice."""
        blocks: list[Block] = [f"Chosen: {', '.join(self.best)}"]
        if isinstance(self.model, Tree):
            levels = features_by_level(self.model).items()
            rows = [[str(level), ", ".join(names)] for level, names in levels]
            table = Grid(["level", "features first tested there"], rows, n_labels=2)
            blocks.append(table if rows else "Its tree is one leaf, which tests no feature.")
        caveat = "These figures are optimistic, since the same folds chose the features."
        return [*blocks, caveat, "The search's .estimate is an honest one."]


def search_task(learner: Any, data: Dataset, metric: str, plan: Plan) -> Task:
    """Return the task of a learner with only the features that it cannot do without."""
    measure = metric_named(metric, plan.owner)
    if isinstance(learner, Model):
        raise SettingError(
            f"{plan.owner}: a finished model has its features already; give a learner."
        )
    if not data.feature_names:
        raise DataError(caller(plan.owner), "the data have no features to choose from.")
    learner = as_learner(learner, data, plan.owner)
    return Task(learner, plan.held_out(data), needed_features(learner, data), measure)


def nested(
    kind: type[SearchClassifier], task: Task, plan: Plan, **settings: Any
) -> tuple[SearchClassifier, Runner]:
    """Return a search as a learner, and where to run it later, when an executor may be closed."""
    folds = task.held_out.folds
    count = min(DEFAULT_FOLDS, max(2, len(folds) // folds.repeats))
    settings |= {"folds": count, "random_state": plan.seed, "metric": task.metric.name}
    return kind(learner=task.learner, **settings), evolve(plan.runner, executor=None)


def features_by_level(tree: Any) -> dict[int, tuple[str, ...]]:
    """Return the features that a tree first tests at each level, the root's being level 0.

    This is how Di Eugenio et al. (1997, Table 4) sum up a tree.

    Args:
        tree: A tree, a pipeline that ends in one, or a fitted learner of either.
    """
    tree = getattr(tree, "model_", tree)
    while hasattr(tree, "final"):
        tree = tree.final
    if not isinstance(tree, Tree):
        raise SettingError(f"features_by_level: expected a learned tree, not {quoted(tree)}.")
    first_tested: dict[str, int] = {}
    for node in sorted(tree.nodes(), key=lambda node: node.depth):
        if node.feature is not None:
            first_tested.setdefault(node.feature, node.depth)
    levels: dict[int, tuple[str, ...]] = {}
    for feature, level in first_tested.items():
        levels[level] = (*levels.get(level, ()), feature)
    return levels


@define(slots=False, eq=False, kw_only=True, repr=False)
class SearchClassifier(Learner[PipelineModel]):
    """A feature search as a learner, so that cross-validating it tests the choice too."""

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
class ForwardSearchClassifier(SearchClassifier):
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

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {**SearchClassifier._ALLOWED, "rank_by": MERIT}

    def _search(self, data: Dataset, **resampling: Any) -> Selection:
        return forward_search(self.learner, data, rank_by=self.rank_by, **resampling)


def forward_search(
    learner: Any,
    data: Any,
    y: Any = None,
    *,
    rank_by: Merit = "gain",
    metric: str = "error",
    **resampling: Unpack[Resampling],
) -> ForwardSearch:
    """Start with the top-ranked feature; add each next one, and keep it if the error falls.

    Each feature is tried once. A keyed learner starts with its key.

    Args:
        learner: A learner or a scikit-learn classifier.
        data: A labelled :class:`Dataset`, or any table.
        y: The table's labels.
        rank_by: ``"gain"`` or ``"gain_ratio"``, as in :func:`rank_features`.
        metric: The name of the measure to judge by; see :meth:`Estimate.measure`.
        **resampling: ``folds`` and the other arguments of :func:`cross_validate`.

    Returns:
        A table with the ``best`` features, their ``model``, and an honest ``estimate``, for which
        the search is run again in each fold when it is first asked for. It also has the features'
        ``ranking``, those ``kept`` in that order, and the optimistic estimates of the ``steps``.

    Example:
        >>> import cuelearn as cl
        >>> table = {"pause": [0.1, 0.9] * 20, "length": [1, 1, 2, 2] * 10}
        >>> cl.forward_search(cl.C45Classifier(), table, ["no", "yes"] * 20).kept
        ('pause',)
    """
    plan = Plan.of("forward_search", resampling)
    MERIT.check(rank_by, "rank_by", plan.owner)
    refuse_sequences(learner, plan.owner)
    data = labelled_dataset(data, y)
    task, ranking = search_task(learner, data, metric, plan), rank_features(data, by=rank_by)
    needed, n_folds = names_in(data, task.masks[0]), len(task.held_out.folds)
    steps, kept, lowest = {}, list[str](), np.inf
    with plan.runner.started(len(data.feature_names) * n_folds, n_folds) as run:
        for name in dict.fromkeys([*needed, *ranking.features]):
            trial = evolve(task, masks=task.masks.copy())
            trial.masks[0, data.schema.position(name)] = True
            steps[name] = evolve(estimates_of([trial], plan.runner, run)[0], optimistic=True)
            loss = task.metric.loss(steps[name].measure(metric).value)
            if loss < lowest - TOLERANCE or not kept or name in needed:
                task, lowest = trial, loss
                kept.append(name)
    again = nested(ForwardSearchClassifier, task, plan, rank_by=rank_by)
    best = names_in(data, task.masks[0])
    return ForwardSearch(best, task, *again, ranking, tuple(kept), steps, rank_by)


@frozen(eq=False, repr=False, slots=False)
class ForwardSearch(Selection):
    """The steps of a forward search, and the features that it kept.

    Attributes:
        ranking: The features' gains.
        kept: The chosen features, in the order in which they were tried.
        steps: For each feature in turn, the estimate with it and the features kept before it.
    """

    ranking: Table
    kept: tuple[str, ...]
    steps: Mapping[str, Estimate]
    _rank_by: Merit

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each step."""
        ranked = {record["feature"]: record for record in self.ranking.to_records()}
        return [
            ranked[name] | step._summary(self.metric) | {"kept": name in self.kept}
            for name, step in self.steps.items()
        ]

    def _blocks(self) -> list[Block]:
        title = (
            f"Kept {len(self.kept):,} of {counted(len(self.steps), 'feature')}, "
            f"on {self._task.held_out}."
        )
        merits, metric = getattr(self.ranking, self._rank_by), METRICS[self.metric]
        columns = [
            ("feature added", list(self.steps)),
            (self._rank_by.replace("_", " "), [f"{merits[name]:.4f}" for name in self.steps]),
            (metric.title, metric.column(e.measure(self.metric) for e in self.steps.values())),
            ("kept", ["yes" if name in self.kept else "no" for name in self.steps]),
        ]
        return [title, Grid.of_columns(columns), *self._choice()]
