"""Train and test learners on many folds and feature sets, and keep only the numbers."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np
from attrs import astuple, evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError, quoted, warn
from cuelearn.data import Dataset, Folds, FoldsLike, make_folds
from cuelearn.evaluation.estimates._estimate import Estimate, Exam
from cuelearn.evaluation.estimates._jobs import Run, Runner
from cuelearn.evaluation.experiments._feature_sets import names_in
from cuelearn.learners import Learner
from cuelearn.models import Model

MOST_ROWS_IN_A_JOB = 2_000_000
"""A bound on sets × folds × rows, which keeps a job small and the progress bar moving."""
_FEWEST_SETS_IN_A_JOB = 64
"""On large data, this many sets stay together all the same, as they share much of their work."""
_JOBS_FOR_A_LOOP = 200
"""Enough for a smooth progress bar and busy workers, without sending the data too often."""


def set_exam(data: Dataset, folds: FoldsLike, repeats: int, random_state: int, owner: str) -> Exam:
    """Return the exam on these folds, without any whose test rows all weigh nothing."""
    made = make_folds(data, folds, repeats, random_state, owner)
    _warn_of_split_group(data, made, owner)
    if (weights := data._weights) is not None:
        made = made.take(n for n, test in enumerate(made.tests) if weights[test].any())
        if not len(made):
            raise DataError(f"{owner}: every test row has a weight of zero.")
    return Exam(data, made)


def _warn_of_split_group(data: Dataset, folds: Folds, owner: str) -> None:
    if (grouping := data._grouping) is None:
        return
    codes, n_groups = grouping.codes, len(grouping.feature.values)
    for train, test in folds:
        is_trained = np.bincount(codes[train], minlength=n_groups) > 0
        if len(shared := codes[test][is_trained[codes[test]]]):
            warn(
                f"{owner}: these folds both train and test on the group "
                f"{quoted(grouping.feature.values[shared[0]])}, which can make the error too low. "
                "Give a count of folds to keep groups whole."
            )
            return


def shares_work(learner: Learner[Model]) -> bool:
    """Say whether a learner does many fits together faster than it does them one by one."""
    return type(learner)._run_trials is not Learner._run_trials


@frozen(eq=False)
class Marks:
    """A task's results: each is (sets, folds), but ``answers`` is (sets, tested rows)."""

    errors: Floats
    estimated_errors: Floats
    sizes: Floats
    seconds: Floats
    answers: Ints

    @classmethod
    def join(cls, parts: Sequence[Marks], axis: int) -> Marks:
        arrays = zip(*(astuple(part, recurse=False) for part in parts), strict=True)
        # In one memory order, sums round alike however the work was divided.
        return cls(*(np.ascontiguousarray(np.concatenate(same, axis=axis)) for same in arrays))


@frozen(eq=False)
class Task:
    """One learner on an exam's folds, with each row of a (sets, features) mask."""

    learner: Learner[Model]
    exam: Exam
    masks: Bools
    keep_answers: bool = True

    @property
    def n_fits(self) -> int:
        return len(self.masks) * len(self.exam.folds)

    def run(self) -> Marks:
        exam = self.exam
        started = time.perf_counter()
        trials = self.learner._run_trials(exam.data, list(exam.folds), self.masks)
        seconds = (time.perf_counter() - started) / self.n_fits
        answers = np.concatenate(trials.predictions, axis=1)
        errors = exam.fold_errors(answers != exam.truth)
        kept = answers if self.keep_answers else answers[:, :0]
        return Marks(
            errors,
            trials.estimated_errors.T,
            trials.sizes.T,
            np.full(errors.shape, seconds),
            kept.astype(np.min_scalar_type(answers.max())),
        )

    def divided(self, n_workers: int) -> list[list[Task]]:
        """Return a grid of smaller tasks: blocks of feature sets down, and of folds across."""
        data, folds = self.exam.data, self.exam.folds
        n_sets, n_folds = self._job_shape(n_workers)
        numbers = range(len(folds))
        exams = [Exam(data, folds.take(numbers[n : n + n_folds])) for n in numbers[::n_folds]]
        return [
            [evolve(self, exam=exam, masks=self.masks[n : n + n_sets]) for exam in exams]
            for n in range(0, len(self.masks), n_sets)
        ]

    def _job_shape(self, n_workers: int) -> tuple[int, int]:
        """Return how many feature sets and how many folds make one job."""
        most_fits = max(1, MOST_ROWS_IN_A_JOB // len(self.exam.data))
        if not shares_work(self.learner):
            return 1, min(most_fits, math.ceil(self.n_fits / _JOBS_FOR_A_LOOP))
        # Sets share more work than folds do, so the folds are divided first.
        sets = min(len(self.masks), max(most_fits, _FEWEST_SETS_IN_A_JOB))
        return sets, max(1, min(most_fits // sets, math.ceil(len(self.exam.folds) / n_workers)))


@frozen(eq=False)
class Scores:
    """How a task's learner did with each of its feature sets."""

    task: Task
    marks: Marks

    def estimate(self, number: int, optimistic: bool = False) -> Estimate:
        """Return one set's estimate. If its answers were not kept, it is run again."""
        learner, exam, mask = self.task.learner, self.task.exam, self.task.masks[number]
        answers = self.marks.answers[number].copy()
        if not self.task.keep_answers:
            again = score([Task(learner, exam, mask[np.newaxis])], Runner("estimate"))
            answers = again[0].marks.answers[0]
        size = float(self.marks.sizes[number].mean())
        return Estimate(
            exam,
            answers,
            learner._possible_classes(exam.data),
            partial(_fold_models, learner, exam, mask),
            size=None if math.isnan(size) else size,
            fit_seconds=float(self.marks.seconds[number].mean()),
            optimistic=optimistic,
        )


def score(tasks: Sequence[Task], runner: Runner, run: Run | None = None) -> list[Scores]:
    """Return each task's scores, by way of ``run`` if the runner has been started already."""
    grids = [task.divided(runner.n_workers) for task in tasks]
    results = iter((run or runner.run)([job for grid in grids for line in grid for job in line]))
    scores = []
    for task, grid in zip(tasks, grids, strict=True):
        lines = [Marks.join(list(islice(results, len(line))), axis=1) for line in grid]
        scores.append(Scores(task, Marks.join(lines, axis=0)))
    return scores


def _fold_models(learner: Learner[Model], exam: Exam, mask: Bools) -> list[Model]:
    data = exam.data.select(names_in(exam.data, mask))
    return [learner._fit_model(data.take(train)) for train, _ in exam.folds]
