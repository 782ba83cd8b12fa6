"""Train and test learners on many folds and feature sets, and keep only the numbers."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

import numpy as np
from attrs import astuple, evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn.evaluation._tables import defined
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._exam import Exam
from cuelearn.evaluation.estimates._fold_models import judged
from cuelearn.evaluation.estimates._jobs import Run, Runner
from cuelearn.evaluation.estimates._measures import ERROR, Metric
from cuelearn.evaluation.experiments._feature_sets import names_in
from cuelearn.learners import (
    Learner,
    fit_model,
    possible_classes,
    run_trials,
    shares_work,
)
from cuelearn.models import Model

MOST_ROWS_IN_A_JOB = 2_000_000
"""A bound on sets × folds × rows, which keeps a job small and the progress bar moving."""
_FEWEST_SETS_IN_A_JOB = 64
"""On large data, this many sets stay together all the same, as they share much of their work."""
_JOBS_FOR_A_LOOP = 200
"""Enough for a smooth progress bar and busy workers, without sending the data too often."""


@frozen(eq=False)
class Marks:
    """A task's results: each is (sets, folds), unless it says otherwise."""

    errors: Floats
    estimated_errors: Floats
    sizes: Floats
    seconds: Floats
    answers: Ints
    """(sets, tests), or (sets, 0) if they are not kept."""
    probabilities: Floats
    """(sets, tests, classes). It is empty unless the task's metric needs them."""

    @classmethod
    def of_models(cls, task: Task, models: Iterable[Model]) -> Marks:
        """Return the marks of models that come, perhaps as they are learned, for a single fold."""
        exam, started = task.exam, time.perf_counter()
        possible = possible_classes(task.learner, exam.data)
        figures, results = [], []
        for model in models:
            figures.append((getattr(model, "estimated_error", None), model.size))
            results.append(
                judged(model, exam.data, exam.rows, possible, task.metric.needs_probabilities)
            )
        answers, probabilities = map(np.array, zip(*results, strict=True))
        estimated_errors, sizes = np.array(figures, dtype=np.float64).T[..., np.newaxis]
        seconds = np.full(sizes.shape, (time.perf_counter() - started) / len(sizes))
        errors = exam.fold_errors(answers != exam.truth)
        return cls(errors, estimated_errors, sizes, seconds, _compact(answers), probabilities)

    def of_set(self, number: int) -> Marks:
        return Marks(*(array[number : number + 1] for array in astuple(self, recurse=False)))

    def without_answers(self) -> Marks:
        nothing = np.empty((len(self.errors), 0, 0))
        return evolve(self, answers=self.answers[:, :0].copy(), probabilities=nothing)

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
    metric: Metric = ERROR
    keep_answers: bool = True

    @property
    def n_fits(self) -> int:
        return len(self.masks) * len(self.exam.folds)

    def run(self) -> Marks:
        marks = self._with_probabilities() if self.metric.needs_probabilities else self._trials()
        return marks if self.keep_answers else marks.without_answers()

    def for_fold(self, fold: int) -> Task:
        return evolve(self, exam=evolve(self.exam, folds=self.exam.folds.take([fold])))

    def model(self, number: int, fold: int) -> Model:
        """Learn the model of one feature set and one fold."""
        data = self.exam.data
        ((train, _),) = self.exam.folds.take([fold])
        features = names_in(data, self.masks[number])
        return fit_model(self.learner, data.select(features).take(train))

    def divided(self, n_workers: int) -> list[list[Task]]:
        """Return a grid of smaller tasks: blocks of feature sets down, and of folds across."""
        folds = self.exam.folds
        n_sets, n_folds = self._job_shape(n_workers)
        numbers = range(len(folds))
        exams = [
            evolve(self.exam, folds=folds.take(numbers[n : n + n_folds]))
            for n in numbers[::n_folds]
        ]
        return [
            [evolve(self, exam=exam, masks=self.masks[n : n + n_sets]) for exam in exams]
            for n in range(0, len(self.masks), n_sets)
        ]

    def _trials(self) -> Marks:
        exam = self.exam
        started = time.perf_counter()
        trials = run_trials(self.learner, exam.data, list(exam.folds), self.masks)
        seconds = (time.perf_counter() - started) / self.n_fits
        answers = np.concatenate(trials.predictions, axis=1)
        errors = exam.fold_errors(answers != exam.truth)
        return Marks(
            errors,
            trials.estimated_errors.T,
            trials.sizes.T,
            np.full(errors.shape, seconds),
            _compact(answers),
            np.empty((len(answers), 0, 0)),
        )

    def _with_probabilities(self) -> Marks:
        folds = [
            Marks.of_models(task, (task.model(n, 0) for n in range(len(self.masks))))
            for task in map(self.for_fold, range(len(self.exam.folds)))
        ]
        return Marks.join(folds, axis=1)

    def _job_shape(self, n_workers: int) -> tuple[int, int]:
        """Return how many feature sets and how many folds make one job."""
        most_fits = max(1, MOST_ROWS_IN_A_JOB // len(self.exam.data))
        if self.metric.needs_probabilities or not shares_work(self.learner):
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
        task = evolve(self.task, masks=self.task.masks[[number]], keep_answers=True)
        marks, place = self.marks, number
        if not self.task.keep_answers:
            marks, place = score([task], Runner("estimate"))[0].marks, 0
        return Estimate(
            task.exam,
            marks.answers[place].copy(),
            possible_classes(task.learner, task.exam.data),
            partial(task.model, 0),
            size=defined(float(self.marks.sizes[number].mean())),
            fit_seconds=float(self.marks.seconds[number].mean()),
            optimistic=optimistic,
            known_probabilities=marks.probabilities[place] if marks.probabilities.size else None,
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


def _compact(answers: Ints) -> Ints:
    return answers.astype(np.min_scalar_type(answers.max()))
