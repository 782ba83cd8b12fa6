"""Train and test learners on many folds and feature sets, and keep only the numbers."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from functools import partial
from itertools import compress, islice
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError
from cuelearn.data._dataset import Dataset
from cuelearn.data._folds import FoldsLike, make_folds
from cuelearn.evaluation._entrants import possible_classes
from cuelearn.evaluation._estimate import Estimate, Exam
from cuelearn.evaluation._running import Runner
from cuelearn.learners._learner import Learner
from cuelearn.models._model import Model

_MOST_ROWS_IN_A_JOB = 2_000_000
"""A bound on folds × rows, and on sets × tested rows, which keeps a job small and short."""
_JOBS_FOR_A_LOOP = 200
"""Enough for a smooth progress bar and busy workers, without sending the data too often."""


def set_exam(data: Dataset, folds: FoldsLike, repeats: int, random_state: int, owner: str) -> Exam:
    """Return the exam on these folds, without any whose test rows all weigh nothing."""
    made = make_folds(data, folds, repeats, random_state, owner)
    if (weights := data._weights) is not None:
        made = made.take(n for n, test in enumerate(made.tests) if weights[test].any())
        if not len(made):
            raise DataError(f"{owner}: every test row has a weight of zero.")
    return Exam(data, made)


def all_features(data: Dataset) -> Bools:
    """Return the (1, features) mask of the one set that leaves nothing out."""
    return np.ones((1, len(data.feature_names)), dtype=bool)


def names_in(data: Dataset, mask: Bools) -> tuple[str, ...]:
    return tuple(compress(data.feature_names, mask.tolist()))


@frozen(eq=False)
class Marks:
    """One learner's results: each is (sets, folds), but ``answers`` is (sets, tested rows)."""

    errors: Floats
    sizes: Floats
    seconds: Floats
    answers: Ints


@frozen(eq=False)
class TrialJob:
    """Some of one learner's folds and feature sets."""

    learner: Learner[Model]
    exam: Exam
    masks: Bools
    keep_answers: bool

    @property
    def n_fits(self) -> int:
        return len(self.masks) * len(self.exam.folds)

    def run(self) -> Marks:
        exam = Exam(self.exam.data, self.exam.folds)  # a copy, so that its caches are soon freed
        started = time.perf_counter()
        trials = self.learner._run_trials(exam.data, list(exam.folds), self.masks)
        seconds = (time.perf_counter() - started) / self.n_fits
        answers = np.concatenate(trials.predictions, axis=1)
        errors = exam.fold_errors(answers != exam.truth)
        kept = answers if self.keep_answers else answers[:, :0]
        compact = kept.astype(np.min_scalar_type(answers.max()))
        return Marks(errors, trials.sizes.T, np.full(errors.shape, seconds), compact)


@frozen(eq=False)
class Scores:
    """How one learner did with each of many feature sets."""

    learner: Learner[Model]
    exam: Exam
    masks: Bools
    marks: Marks

    @property
    def errors(self) -> Floats:
        errors: Floats = self.marks.errors.mean(axis=1)
        return errors

    @property
    def margins(self) -> Floats:
        return self.exam.margins(self.marks.errors)

    def estimate(self, number: int, optimistic: bool = False) -> Estimate:
        """Return one set's estimate. If its answers were not kept, it is run again."""
        mask, answers = self.masks[number], self.marks.answers[number]
        if not len(answers):
            again = score([self.learner], self.exam, mask[np.newaxis], Runner("estimate"))[0]
            answers = again.marks.answers[0]
        size = float(self.marks.sizes[number].mean())
        return Estimate(
            self.exam,
            answers,
            possible_classes(self.learner, self.exam.data),
            partial(_fold_models, self.learner, self.exam, mask),
            size=None if math.isnan(size) else size,
            fit_seconds=float(self.marks.seconds[number].mean()),
            optimistic=optimistic,
        )


def score(
    learners: Sequence[Learner[Model]],
    exam: Exam,
    masks: Bools,
    runner: Runner,
    keep_answers: bool = True,
) -> list[Scores]:
    """Return each learner's scores with each row of the (sets, features) mask."""
    plans = [_plan(learner, exam, masks, runner.n_workers, keep_answers) for learner in learners]
    results = iter(runner.run([job for plan in plans for line in plan for job in line]))
    scores = []
    for learner, plan in zip(learners, plans, strict=True):
        lines = [_join(list(islice(results, len(line))), axis=1) for line in plan]
        scores.append(Scores(learner, exam, masks, _join(lines, axis=0)))
    return scores


def job_shape(learner: Learner[Model], exam: Exam, n_sets: int, n_workers: int) -> tuple[int, int]:
    """Return how many feature sets and how many folds make one job."""
    n_folds = len(exam.folds)
    most_folds = max(1, min(n_folds, _MOST_ROWS_IN_A_JOB // len(exam.data)))
    if type(learner)._run_trials is Learner._run_trials:  # nothing is shared between its fits
        return 1, min(most_folds, math.ceil(n_sets * n_folds / _JOBS_FOR_A_LOOP))
    # Sets share more work than folds do, so the folds are what is divided among workers.
    folds = min(most_folds, math.ceil(n_folds / n_workers))
    tested = math.ceil(len(exam.rows) * folds / n_folds)
    return max(1, _MOST_ROWS_IN_A_JOB // tested), folds


def _plan(
    learner: Learner[Model], exam: Exam, masks: Bools, n_workers: int, keep_answers: bool
) -> list[list[TrialJob]]:
    """Return a grid of jobs: blocks of feature sets down, and blocks of folds across."""
    n_sets, n_folds = job_shape(learner, exam, len(masks), n_workers)
    numbers = range(len(exam.folds))
    parts = [Exam(exam.data, exam.folds.take(numbers[n : n + n_folds])) for n in numbers[::n_folds]]
    return [
        [TrialJob(learner, part, masks[n : n + n_sets], keep_answers) for part in parts]
        for n in range(0, len(masks), n_sets)
    ]


def _join(parts: Sequence[Marks], axis: int) -> Marks:
    def joined(name: str) -> NDArray[Any]:
        # In one memory order, sums round alike however the work was divided.
        return np.ascontiguousarray(np.concatenate([getattr(p, name) for p in parts], axis=axis))

    return Marks(*map(joined, ("errors", "sizes", "seconds", "answers")))


def _fold_models(learner: Learner[Model], exam: Exam, mask: Bools) -> list[Model]:
    data = exam.data.select(names_in(exam.data, mask))
    return [learner._fit_model(data.take(train)) for train, _ in exam.folds]
