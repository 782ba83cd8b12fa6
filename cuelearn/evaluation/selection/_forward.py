"""Add features one at a time, as Jørgensen (2007, §3) does."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE
from cuelearn.data import FoldsLike, labelled_dataset
from cuelearn.evaluation._tables import Block, Table, counted
from cuelearn.evaluation.estimates._estimate import Estimate, error_column
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._scores import Scores, Task, score, set_exam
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
    folds: FoldsLike = None,
    repeats: int = 1,
    random_state: int = 0,
    n_jobs: int = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> ForwardSearch:
    """Start with the top-ranked feature; add each next one, and keep it if the error falls.

    Features are ranked as by :func:`rank_features`, and each is tried once. The other arguments
    are those of :func:`cross_validate`.
    """
    runner = Runner(_OWNER, n_jobs, executor, progress)
    MERIT.check(rank_by, "rank_by", _OWNER)
    data = labelled_dataset(data, y)
    learner = searching_learner(learner, data, _OWNER)
    exam = set_exam(data, folds, repeats, random_state, _OWNER)
    ranking = rank_features(data, by=rank_by)

    trials, kept = [], []
    chosen, lowest = np.zeros((1, len(data.feature_names)), dtype=bool), np.inf
    with runner.started(len(ranking.features) * len(exam.folds), len(exam.folds)) as run:
        for name in ranking.features:
            candidate = chosen.copy()
            candidate[0, data.schema.position(name)] = True
            (scores,) = score([Task(learner, exam, candidate)], runner, run)
            trials.append(scores)
            if (error := float(scores.marks.errors.mean())) < lowest - TOLERANCE:
                chosen, lowest = candidate, error
                kept.append(name)
    return ForwardSearch(ranking, tuple(kept), tuple(trials), rank_by)


@frozen(eq=False, repr=False, slots=False)
class ForwardSearch(Selection):
    """The steps of a forward search, and the features that it kept."""

    ranking: FeatureRanking
    kept: tuple[str, ...]
    """The chosen features in the order of the ranking."""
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
            record | step._summary() | {"kept": name in self.kept} for record, (name, step) in pairs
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
        columns = [
            ("feature added", list(self.steps)),
            (self._rank_by.replace("_", " "), [f"{merit:.4f}" for merit in merits.values()]),
            ("error", error_column(self.steps.values())),
            ("kept", ["yes" if name in self.kept else "no" for name in self.steps]),
        ]
        return [title, Table.of_columns(columns), *self._choice("ForwardSearchClassifier")]
