"""Try every subset of the features, and choose as Di Eugenio et al. (1997, §4.3) do."""

from __future__ import annotations

import math
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn._errors import Option, SettingError, Wording, caller
from cuelearn._settings import NONE, RandomState, integer, one_of
from cuelearn.data import Dataset, FoldsLike, labelled_dataset
from cuelearn.evaluation.estimates._exam import Exam, set_exam
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._learners import needed_features
from cuelearn.evaluation.estimates._measures import ERROR, metric_named
from cuelearn.evaluation.estimates._scores import (
    MOST_ROWS_IN_A_JOB,
    Task,
)
from cuelearn.evaluation.experiments._feature_sets import names_in
from cuelearn.evaluation.selection._results import searching_learner
from cuelearn.evaluation.selection._subset_results import Measure, SubsetSearch
from cuelearn.evaluation.selection._sweep import Figures, sweep
from cuelearn.learners import (
    Learner,
    Trials,
    fit_model,
    run_trials,
    shares_work,
)
from cuelearn.models import Model, Tree

if TYPE_CHECKING:
    from concurrent.futures import Executor

MOST_SUBSETS = 100_000
MEASURE = one_of("held_out", "held_out_overlap", "estimated")
MAX_FEATURES = integer(at_least=1) | NONE

_OWNER = "search_subsets"


def search_subsets(
    learner: Any,
    data: Any,
    y: Any = None,
    *,
    prefer_root: str | None = None,
    measure: Measure = "held_out",
    max_features: int | None = None,
    metric: str = "error",
    folds: FoldsLike = None,
    repeats: int = 1,
    random_state: RandomState = 0,
    n_jobs: int | None = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> SubsetSearch:
    """Cross-validate every non-empty subset of at most ``max_features`` features, and choose one.

    The leader is the subset with the lowest upper bound on its error. Of the subsets equivalent to
    it, the choice is the simplest: fewest features, then smallest model on all rows, then lowest
    error. If any of their trees tests ``prefer_root`` first, only those are considered.

    ``measure`` says which subsets are equivalent to the leader:

    - ``"held_out"``: those whose held-out error lies within its interval.
    - ``"held_out_overlap"``: those whose held-out interval overlaps its interval. On little data
      this is so lenient that a real signal is often dropped.
    - ``"estimated"``: the same for the trees' own estimated errors, whose intervals are narrow like
      the paper's. These come from training rows, and reward fitting noise.

    Args:
        learner: A learner or a scikit-learn classifier.
        data: A labelled :class:`Dataset`, or any table.
        y: The table's labels.
        prefer_root: The feature that a tree should test first.
        measure: Which subsets are equivalent to the leader.
        max_features: The size of the largest subsets to try; by default any. A keyed learner's key
            is in every subset, and is not counted.
        metric: What to judge by: ``"error"``, ``"macro_f1"``, ``"balanced_accuracy"``,
            ``"kappa"``, ``"log_loss"`` or ``"auc"``.
        folds: As in :func:`cross_validate`, like the five that follow.
        repeats: How many times a count of folds is dealt.
        random_state: The seed for dealing.
        n_jobs: How many processes to use.
        executor: An executor to use instead.
        progress: Whether to show a bar.

    Returns:
        Every subset's estimate, the choice, and its model.

    Example:
        >>> import cuelearn as cl
        >>> table = {"pause": [0.1, 0.9] * 20, "length": [1, 1, 2, 2] * 10}
        >>> cl.search_subsets(cl.C45Classifier(), table, ["no", "yes"] * 20).best
        ('pause',)
    """
    runner = Runner(_OWNER, n_jobs, executor, progress)
    MEASURE.check(measure, "measure", _OWNER)
    MAX_FEATURES.check(max_features, "max_features", _OWNER)
    judged_by = metric_named(metric, _OWNER)
    if measure == "estimated" and judged_by is not ERROR:
        raise SettingError(
            Option("measure", measure), " goes by errors, not by ", Option("metric", metric), "."
        )
    data = labelled_dataset(data, y)
    learner = searching_learner(learner, data, _OWNER)
    masks = _all_subsets(needed_features(learner, data), max_features)
    root = None if prefer_root is None else data.schema.position(prefer_root)
    exam = set_exam(data, folds, repeats, random_state, _OWNER)
    _check_tree_options(learner, exam, measure, prefer_root)

    scores, figures = sweep(Task(learner, exam, masks, judged_by), runner)
    if measure == "estimated":
        figures["estimated"] = Figures.of_fold_errors(scores.marks.estimated_errors, exam)
    deciding = figures.get(measure, figures[metric])
    losses, margins = judged_by.loss(deciding.values), deciding.spread_margins
    bound = (losses + margins).min() + TOLERANCE
    lowest_plausible = losses if measure == "held_out" else losses - margins
    equivalent = (lowest_plausible <= bound).nonzero()[0]

    sizes, roots = _fit_all_rows(learner, data, masks[equivalent], runner)
    lacks_root = np.zeros(len(roots)) if root is None else roots != root
    levels = np.rint(losses[equivalent] / TOLERANCE)
    order = np.lexsort((levels, np.nan_to_num(sizes), masks[equivalent].sum(axis=1), lacks_root))
    return SubsetSearch(
        scores, equivalent[order], sizes[order], roots[order], measure, prefer_root, figures
    )


def _all_subsets(needed: Bools, max_features: int | None) -> Bools:
    """Return the masks of the subsets, smallest first, each with the features that are needed."""
    free = (~needed[0]).nonzero()[0].tolist()
    n_features = len(free)
    sizes = range(1, min(n_features, max_features or n_features) + 1)
    count = 0
    for size in sizes:
        count += math.comb(n_features, size)
        if count > MOST_SUBSETS:
            cap: list[str | Option] = [", or set ", Option("max_features", size - 1)] * (size > 1)
            raise SettingError(
                caller(_OWNER),
                f"{n_features:,} features make more than the limit of {MOST_SUBSETS:,} "
                "subsets. Use ",
                Wording("forward_search", "--method forward"),
                *cap,
                ".",
            )
    blocks = [needed] if needed.any() else []
    for size in sizes:
        members = np.array(list(combinations(free, size)))
        blocks.append(needed.repeat(len(members), axis=0))
        np.put_along_axis(blocks[-1], members, True, axis=1)
    return np.concatenate(blocks)


def _check_tree_options(
    learner: Learner[Model], exam: Exam, measure: Measure, prefer_root: str | None
) -> None:
    """Fit one small model to see whether the options that are only for trees can be met."""
    if measure != "estimated" and prefer_root is None:
        return
    if measure == "estimated" and len(exam.folds) == 1:
        raise SettingError(caller(_OWNER), Option("measure", measure), " needs several folds.")
    features = names_in(exam.data, needed_features(learner, exam.data)[0])
    model = fit_model(learner, exam.data.select(features or exam.data.feature_names[:1]))
    if not isinstance(model, Tree):
        option = Option("prefer_root") if prefer_root is not None else Option("measure", measure)
        raise SettingError(caller(_OWNER), option, " needs a learner of trees.")
    if measure == "estimated" and model.estimated_error is None:
        raise SettingError(
            caller(_OWNER), "these trees have no estimated error; use another measure."
        )


@frozen(eq=False)
class _FitAllRows:
    learner: Learner[Model]
    data: Dataset
    masks: Bools

    @property
    def n_fits(self) -> int:
        return len(self.masks)

    def run(self) -> Trials:
        rows = np.arange(len(self.data))
        return run_trials(self.learner, self.data, [(rows, rows[:0])], self.masks)


def _fit_all_rows(
    learner: Learner[Model], data: Dataset, masks: Bools, runner: Runner
) -> tuple[Floats, Ints]:
    """Return the size and the root of each subset's model on all rows."""
    step = max(1, MOST_ROWS_IN_A_JOB // len(data)) if shares_work(learner) else 1
    jobs = [_FitAllRows(learner, data, masks[n : n + step]) for n in range(0, len(masks), step)]
    trials = runner.run(jobs)
    sizes = np.concatenate([each.sizes[0] for each in trials])
    return sizes, np.concatenate([each.root_features[0] for each in trials])
