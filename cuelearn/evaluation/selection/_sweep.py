"""Score very many feature sets in bounded memory."""

from __future__ import annotations

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import TOLERANCE, Floats
from cuelearn.evaluation.estimates._exam import Exam
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._measures import ERROR
from cuelearn.evaluation.estimates._scores import Marks, Scores, Task, score
from cuelearn.evaluation.statistics._distributions import t_95

_MOST_ANSWERS_KEPT = 10_000_000


@frozen(eq=False)
class Figures:
    """One measure's value, margin and standard error for each feature set."""

    values: Floats
    margins: Floats
    standard_errors: Floats

    @classmethod
    def of_fold_errors(cls, errors: Floats, exam: Exam) -> Figures:
        """Return what ``exam.score`` gives for each row of (sets, folds) errors."""
        spreads, degrees = exam.student(errors)
        values, margins = errors.mean(axis=1), t_95(degrees) * spreads
        for number in (spreads < TOLERANCE).nonzero()[0]:
            margins[number] = exam.score(values[number], errors[number], ERROR.limits).margin
        return cls(values, margins, spreads)

    @property
    def spread_margins(self) -> Floats:
        """The margins, but 0 where folds do not vary: a flawless set ties with no flawed one."""
        return np.where(self.standard_errors > TOLERANCE, self.margins, 0.0)


def sweep(task: Task, runner: Runner) -> tuple[Scores, dict[str, Figures]]:
    """Return the task's scores, and its figures by error and by its metric."""
    exam, n_sets = task.exam, len(task.masks)
    # A probability takes the room of eight answers.
    room = len(exam.rows) * (8 * len(exam.data.classes) if task.metric.needs_probabilities else 1)
    final = evolve(task, keep_answers=n_sets * room <= _MOST_ANSWERS_KEPT)
    if task.metric is ERROR and len(exam.folds) > 1:
        (scores,) = score([final], runner)
        return scores, {"error": Figures.of_fold_errors(scores.marks.errors, exam)}

    # Other figures need the answers, so the sets are scored a batch at a time.
    step, batches = max(1, _MOST_ANSWERS_KEPT // room), []
    found: dict[str, list[tuple[float, ...]]] = {"error": [], task.metric.name: []}
    with runner.started(task.n_fits, task.n_fits) as run:
        for start in range(0, n_sets, step):
            (batch,) = score([evolve(task, masks=task.masks[start : start + step])], runner, run)
            for estimate in map(batch.estimate, range(len(batch.task.masks))):
                for name, rows in found.items():
                    each = estimate._score(name)
                    rows.append((each.value, each.margin, each.standard_error))
            batches.append(batch.marks if final.keep_answers else batch.marks.without_answers())
    figures = {name: Figures(*np.array(rows).T) for name, rows in found.items()}
    return Scores(final, Marks.join(batches, axis=0)), figures
