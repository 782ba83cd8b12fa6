"""Train and test learners on many folds and feature sets, and keep only the numbers."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from attrs import astuple, evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import quoted, warn
from cuelearn._settings import SEED, RandomState, seed_of
from cuelearn.data import Dataset, FoldsLike, make_folds
from cuelearn.evaluation._estimate import Estimate, FoldModels
from cuelearn.evaluation._held_out import HeldOut, Interval
from cuelearn.evaluation._inputs import Fixed, class_places, decisions, names_in
from cuelearn.evaluation._jobs import Run, Runner
from cuelearn.evaluation._measures import ERROR, Metric
from cuelearn.evaluation._tables import defined
from cuelearn.learners import (
    Learner,
    fit_model,
    places_among,
    possible_classes,
    run_trials,
    shares_work,
)
from cuelearn.models import Model

if TYPE_CHECKING:
    from concurrent.futures import Executor

MOST_ROWS_IN_A_JOB = 2_000_000
"""A bound on sets × folds × rows, which keeps a job small and the progress bar moving."""
_FEWEST_SETS_IN_A_JOB = 64
"""On large data, this many sets stay together all the same, as they share much of their work."""
_JOBS_FOR_A_LOOP = 200
"""Enough for a smooth progress bar and busy workers, without sending the data too often."""


class Resampling(TypedDict, total=False):
    """The arguments of every function that resamples; :func:`cross_validate` explains them."""

    folds: FoldsLike | Mapping[str, FoldsLike]
    repeats: int
    random_state: RandomState
    interval: Interval
    n_jobs: int | None
    executor: Executor | None
    progress: bool | None


@frozen(eq=False)
class Plan:
    """Those arguments with their defaults, and the name of the function that got them."""

    owner: str
    runner: Runner
    folds: Any
    repeats: int
    seed: int
    interval: Interval

    @classmethod
    def of(cls, owner: str, given: Resampling) -> Plan:
        if unknown := given.keys() - Resampling.__optional_keys__:
            raise TypeError(f"{owner}() got an unexpected keyword argument {min(unknown)!r}")
        runner = Runner(owner, given.get("n_jobs"), given.get("executor"), given.get("progress"))
        SEED.check(random_state := given.get("random_state", 0), "random_state", owner)
        folds, repeats = given.get("folds"), given.get("repeats", 1)
        return cls(owner, runner, folds, repeats, seed_of(random_state), given.get("interval"))

    def held_out(self, data: Dataset) -> HeldOut:
        folds = make_folds(data, self.folds, self.repeats, self.seed, self.owner)
        held_out = HeldOut.checked(data, folds, self.interval, self.owner)
        if data.grouping is not None and (code := held_out.split_group) is not None:
            warn(
                f"{self.owner}: these folds both train and test on the group "
                f"{quoted(data.grouping.feature.values[code])}, so the error is not that on new "
                "groups. Give a count of folds to keep groups whole."
            )
        return held_out


@frozen(eq=False)
class Results:
    """What a task found: each array is (sets, folds), unless it says otherwise."""

    errors: Floats
    estimated_errors: Floats
    sizes: Floats
    seconds: Floats
    answers: Ints
    """(sets, tests), or (sets, 0) if they are not kept."""
    probabilities: Floats
    """(sets, tests, classes). It is empty unless the task's metric needs them."""

    @classmethod
    def of_models(cls, task: Task, models: Iterable[Model]) -> Results:
        """Return the results of one fold's models, which may come as they are learned."""
        held_out, started = task.held_out, time.perf_counter()
        possible = possible_classes(task.learner, held_out.data)
        n_columns = len(possible) if task.metric.needs_probabilities else 0
        tested, figures, found = held_out.data.take(held_out.rows), [], []
        for model in models:
            figures.append((getattr(model, "estimated_error", None), model.size))
            found.append(decisions(model, tested, task.places(model), n_columns))
        answers, probabilities = map(np.array, zip(*found, strict=True))
        estimated_errors, sizes = np.array(figures, dtype=np.float64).T[..., np.newaxis]
        seconds = np.full(sizes.shape, (time.perf_counter() - started) / len(sizes))
        errors = held_out.fold_errors(answers != held_out.truth)
        return cls(errors, estimated_errors, sizes, seconds, _compact(answers), probabilities)

    @classmethod
    def join(cls, parts: Sequence[Results], axis: int) -> Results:
        arrays = zip(*(astuple(part, recurse=False) for part in parts), strict=True)
        # In one memory order, sums round alike however the work was divided.
        return cls(*(np.ascontiguousarray(np.concatenate(same, axis=axis)) for same in arrays))

    def without_answers(self) -> Results:
        nothing = np.empty((len(self.errors), 0, 0))
        return evolve(self, answers=self.answers[:, :0].copy(), probabilities=nothing)


@frozen(eq=False)
class Task:
    """One learner on some folds, with each row of a (sets, features) mask."""

    learner: Learner[Model]
    held_out: HeldOut
    masks: Bools
    metric: Metric = ERROR
    keep_answers: bool = True

    @property
    def n_fits(self) -> int:
        return len(self.masks) * len(self.held_out.folds)

    def run(self) -> Results:
        results = self._with_probabilities() if self.metric.needs_probabilities else self._trials()
        return results if self.keep_answers else results.without_answers()

    def for_folds(self, numbers: Iterable[int]) -> Task:
        folds = self.held_out.folds.take(numbers)
        return evolve(self, held_out=evolve(self.held_out, folds=folds))

    def for_set(self, number: int) -> Task:
        return evolve(self, masks=self.masks[[number]], keep_answers=True)

    def model(self, number: int, fold: int) -> Model:
        """Learn the model of one feature set and one fold."""
        data = self.held_out.data
        ((train, _),) = self.held_out.folds.take([fold])
        return fit_model(self.learner, data.select(names_in(data, self.masks[number])).take(train))

    def places(self, model: Model) -> Ints:
        """Return the place of each of a fold's model's classes among the possible ones."""
        possible = possible_classes(self.learner, self.held_out.data)
        if isinstance(self.learner, Fixed):
            return class_places(possible, self.learner.labels, model)
        return places_among(model, possible)

    def estimate(self, results: Results, number: int, optimistic: bool = False) -> Estimate:
        """Return the estimate of a task with one set, which is this one of the results."""
        held_out = self.held_out.finished if isinstance(self.learner, Fixed) else self.held_out
        maker = self.learner.model if isinstance(self.learner, Fixed) else self.learner
        return Estimate(
            held_out,
            results.answers[number].copy(),
            possible_classes(self.learner, held_out.data),
            FoldModels(len(held_out.folds), partial(self.model, 0), self.places, maker),
            size=defined(float(results.sizes[number].mean())),
            fit_seconds=float(results.seconds[number].mean()),
            optimistic=optimistic,
            known_probabilities=results.probabilities[number]
            if results.probabilities.size
            else None,
        )

    def divided(self, n_workers: int) -> list[list[Task]]:
        """Return a grid of smaller tasks: blocks of feature sets down, and of folds across."""
        most_fits = max(1, MOST_ROWS_IN_A_JOB // len(self.held_out.data))
        folds = range(len(self.held_out.folds))
        if self.metric.needs_probabilities or not shares_work(self.learner):
            n_sets, n_folds = 1, min(most_fits, math.ceil(self.n_fits / _JOBS_FOR_A_LOOP))
        else:  # sets share more work than folds do, so the folds are divided first
            n_sets = min(len(self.masks), max(most_fits, _FEWEST_SETS_IN_A_JOB))
            n_folds = max(1, min(most_fits // n_sets, math.ceil(len(folds) / n_workers)))
        across = [self.for_folds(folds[n : n + n_folds]) for n in folds[::n_folds]]
        return [
            [evolve(task, masks=self.masks[n : n + n_sets]) for task in across]
            for n in range(0, len(self.masks), n_sets)
        ]

    def _trials(self) -> Results:
        held_out, started = self.held_out, time.perf_counter()
        trials = run_trials(self.learner, held_out.data, list(held_out.folds), self.masks)
        seconds = (time.perf_counter() - started) / self.n_fits
        answers = np.concatenate(trials.predictions, axis=1)
        errors = held_out.fold_errors(answers != held_out.truth)
        return Results(
            errors,
            trials.estimated_errors.T,
            trials.sizes.T,
            np.full(errors.shape, seconds),
            _compact(answers),
            np.empty((len(answers), 0, 0)),
        )

    def _with_probabilities(self) -> Results:
        tasks = (self.for_folds([fold]) for fold in range(len(self.held_out.folds)))
        sets = range(len(self.masks))
        folds = [Results.of_models(task, (task.model(n, 0) for n in sets)) for task in tasks]
        return Results.join(folds, axis=1)


def results_of(tasks: Sequence[Task], runner: Runner, run: Run | None = None) -> list[Results]:
    """Return each task's results, by way of ``run`` if the runner has been started already."""
    for task in tasks:
        if not isinstance(task.learner, Fixed):
            task.held_out.check_metric(task.metric)
    grids = [task.divided(runner.n_workers) for task in tasks]
    done = iter((run or runner.run)([job for grid in grids for line in grid for job in line]))
    return [
        Results.join([Results.join(list(islice(done, len(line))), axis=1) for line in grid], axis=0)
        for grid in grids
    ]


def estimates_of(tasks: Sequence[Task], runner: Runner, run: Run | None = None) -> list[Estimate]:
    """Return an estimate for each feature set of each task."""
    return [
        task.for_set(number).estimate(results, number)
        for task, results in zip(tasks, results_of(tasks, runner, run), strict=True)
        for number in range(len(task.masks))
    ]


def _compact(answers: Ints) -> Ints:
    return answers.astype(np.min_scalar_type(answers.max()))
