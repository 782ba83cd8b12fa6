"""Estimate the error of one learner or one model."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelearn._errors import DataError, SettingError, quoted
from cuelearn.data import Dataset, FoldsLike, labelled_dataset
from cuelearn.evaluation.estimates._estimate import Estimate, Exam
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._learners import as_learner, check_labels_meet
from cuelearn.evaluation.estimates._scores import Task, score, set_exam
from cuelearn.evaluation.experiments._feature_sets import all_features
from cuelearn.learners import Learner, blaming, check_classifier
from cuelearn.models import Model

if TYPE_CHECKING:
    from concurrent.futures import Executor


def cross_validate(
    learner: Any,
    data: Any,
    y: Any = None,
    *,
    folds: FoldsLike = None,
    repeats: int = 1,
    random_state: int = 0,
    n_jobs: int = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Train on all folds but one and test on that one, for each fold in turn.

    ``learner`` is a learner or a scikit-learn classifier, which is left as it is, or a finished
    model, which is only tested.

    ``folds`` is a count (stratified; whole groups if the data have them), ``"leave_one_out"``, one
    fold number for each row, or (train, test) pairs of row numbers. None means 10, or one for each
    group or row if there are fewer. ``repeats`` deals a count of folds that many times.

    The work runs in ``n_jobs`` processes (-1 for one on each core) or on an ``executor``, with the
    same results. ``progress`` shows a bar; by default only for a long run on a terminal.
    """
    owner = "cross_validate"
    runner = Runner(owner, n_jobs, executor, progress)
    data = labelled_dataset(data, y)
    learner = as_learner(learner, data, owner)
    exam = set_exam(data, folds, repeats, random_state, owner)
    return score([Task(learner, exam, all_features(data))], runner)[0].estimate(0)


def evaluate(model: Any, data: Any, y: Any = None) -> Estimate:
    """Test a model, a fitted learner or a fitted scikit-learn classifier on labelled rows.

    The margin is the normal approximation to the binomial, as in Litman (1996, §3.3).
    """
    model = model.model_ if isinstance(model, Learner) else model
    if isinstance(model, type) or not hasattr(model, "predict"):
        raise SettingError(f"evaluate: expected a model or a fitted learner, not {quoted(model)}.")
    is_ours = isinstance(model, Model)
    if isinstance(data, Dataset) and not is_ours:
        raise SettingError(
            f"evaluate: {type(model).__name__} needs the kind of table that it was fitted to, "
            "not a Dataset. To train and test it on Datasets, use compare(..., test=...)."
        )
    check_classifier(model, "evaluate")
    with nullcontext() if is_ours else blaming(model, "predict"):
        predictions = np.asarray(model.predict(data)).tolist()
    truth = labelled_dataset(
        data if isinstance(data, Dataset) else Dataset((), len(predictions)), y
    )
    if truth._weights is not None and not truth._weights.any():
        raise DataError("evaluate: every test row has a weight of zero.")
    theirs = getattr(model, "classes_", predictions)
    classes = model.schema.classes if is_ours else list(dict.fromkeys(np.asarray(theirs).tolist()))
    check_labels_meet(classes, truth.classes)
    possible = tuple(dict.fromkeys([*truth.classes, *classes]))
    places = {label: place for place, label in enumerate(possible)}
    answers = np.array([places[label] for label in predictions])
    size = model.size if is_ours else None
    return Estimate(Exam.of_all_rows(truth), answers, possible, partial(list, [model]), size)
