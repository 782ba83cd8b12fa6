"""Add features one at a time, as Jørgensen (2007, §3) does."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE
from cuelearn._settings import RandomState
from cuelearn.data import FoldsLike, labelled_dataset
from cuelearn.evaluation._tables import Block, Grid, counted
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._exam import set_exam
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._learners import needed_features
from cuelearn.evaluation.estimates._measures import METRICS, metric_named
from cuelearn.evaluation.estimates._scores import Scores, Task, score
from cuelearn.evaluation.experiments._feature_sets import names_in
from cuelearn.evaluation.selection._ranking import MERIT, FeatureRanking, Merit, rank_features
from cuelearn.evaluation.selection._results import Selection, searching_learner

if TYPE_CHECKING:
    from concurrent.futures import Executor

_OWNER = "forward_search"


def forward_search(
    learner: Any,
    data: Any,
    y: Any = None,
    *,
    rank_by: Merit = "gain",
    metric: str = "error",
    folds: FoldsLike = None,
    repeats: int = 1,
    random_state: RandomState = 0,
    n_jobs: int | None = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> ForwardSearch:
    """Start with the top-ranked feature; add each next one, and keep it if the error falls.

    Each feature is tried once. A keyed learner starts with its key.

    Args:
        learner: A learner or a scikit-learn classifier.
        data: A labelled :class:`Dataset`, or any table.
        y: The table's labels.
        rank_by: ``"gain"`` or ``"gain_ratio"``, as in :func:`rank_features`.
        metric: What to judge by: ``"error"``, ``"macro_f1"``, ``"balanced_accuracy"``,
            ``"kappa"``, ``"log_loss"`` or ``"auc"``.
        folds: As in :func:`cross_validate`, like the five that follow.
        repeats: How many times a count of folds is dealt.
        random_state: The seed for dealing.
        n_jobs: How many processes to use.
        executor: An executor to use instead.
        progress: Whether to show a bar.

    Returns:
        Each step, the features that were kept, and their model.

    Example:
        >>> import cuelearn as cl
        >>> table = {"pause": [0.1, 0.9] * 20, "length": [1, 1, 2, 2] * 10}
        >>> cl.forward_search(cl.C45Classifier(), table, ["no", "yes"] * 20).kept
        ('pause',)
    """
    runner = Runner(_OWNER, n_jobs, executor, progress)
    MERIT.check(rank_by, "rank_by", _OWNER)
    measure = metric_named(metric, _OWNER)
    data = labelled_dataset(data, y)
    learner = searching_learner(learner, data, _OWNER)
    exam = set_exam(data, folds, repeats, random_state, _OWNER)
    chosen, lowest = needed_features(learner, data), np.inf
    needed = names_in(data, chosen[0])
    ranking = rank_features(data, by=rank_by)._led_by(needed)

    trials: list[Scores] = []
    kept: list[str] = []
    with runner.started(len(ranking.features) * len(exam.folds), len(exam.folds)) as run:
        for name in ranking.features:
            candidate = chosen.copy()
            candidate[0, data.schema.position(name)] = True
            (scores,) = score([Task(learner, exam, candidate, measure)], runner, run)
            trials.append(scores)
            loss = measure.loss(scores.estimate(0)._score(metric).value)
            if loss < lowest - TOLERANCE or not kept or name in needed:
                chosen, lowest = candidate, loss
                kept.append(name)
    return ForwardSearch(ranking, tuple(kept), tuple(trials), rank_by)


@frozen(eq=False, repr=False, slots=False)
class ForwardSearch(Selection):
    """The steps of a forward search, and the features that it kept.

    Attributes:
        ranking: The order in which the features were tried.
        kept: The chosen features, in that order.
    """

    ranking: FeatureRanking
    kept: tuple[str, ...]
    _trials: tuple[Scores, ...]
    _rank_by: Merit

    @cached_property
    def steps(self) -> dict[str, Estimate]:
        """For each feature in turn, the estimate with it and the features kept before it."""
        pairs = zip(self.ranking.features, self._trials, strict=True)
        return {name: scores.estimate(0, optimistic=True) for name, scores in pairs}

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each step."""
        pairs = zip(self.ranking.to_records(), self.steps.items(), strict=True)
        return [
            record | step._summary(self.metric) | {"kept": name in self.kept}
            for record, (name, step) in pairs
        ]

    @property
    def _chosen(self) -> tuple[Scores, int]:
        return self._trials[self.ranking.features.index(self.kept[-1])], 0

    def _blocks(self) -> list[Block]:
        title = (
            f"Kept {len(self.kept):,} of {counted(len(self.steps), 'feature')}, "
            f"on {self.estimate._exam}."
        )
        merits = self.ranking.gain if self._rank_by == "gain" else self.ranking.gain_ratio
        metric = METRICS[self.metric]
        columns = [
            ("feature added", list(self.steps)),
            (self._rank_by.replace("_", " "), [f"{merit:.4f}" for merit in merits.values()]),
            (metric.title, metric.column(e._score(self.metric) for e in self.steps.values())),
            ("kept", ["yes" if name in self.kept else "no" for name in self.steps]),
        ]
        return [title, Grid.of_columns(columns), *self._choice("ForwardSearchClassifier")]
