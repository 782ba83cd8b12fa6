"""Estimate the error of one learner or one model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve

from cuelearn._errors import DataError, SettingError, quoted
from cuelearn._settings import RandomState
from cuelearn.data import Dataset, FoldsLike, as_table, encode, labelled_dataset, positional_names
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._exam import Interval, exam_of_all_rows, set_exam
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._learners import as_learner, check_labels_meet
from cuelearn.evaluation.estimates._scores import Task, score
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
    random_state: RandomState = 0,
    interval: Interval = "wilson",
    n_jobs: int | None = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Train on all folds but one and test on that one, for each fold in turn.

    Args:
        learner: A learner or a scikit-learn classifier, which is left as it is; or a finished
            model, which is only tested.
        data: A labelled :class:`Dataset`, or any table.
        y: The table's labels.
        folds: A count (stratified; whole groups if the data have them), ``"leave_one_out"``, one
            fold number for each row, or (train, test) pairs of row numbers. None means 10, or one
            for each group or row if there are fewer.
        repeats: How many times a count of folds is dealt.
        random_state: The seed for dealing: a whole number, None, or a numpy generator.
        interval: Over folds the interval is Student's. With ``"wilson"``, folds that do not vary
            get Wilson's instead, and so does a single test set; see :func:`evaluate`.
        n_jobs: How many processes to use. -1 is one for each core, and None is 1.
        executor: A ``concurrent.futures`` executor or a Dask client, to use instead.
        progress: Whether to show a bar; by default only for a long run on a terminal.

    Returns:
        The held-out error, and all else that can be asked of the predictions.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"pause": [0.1, 0.2, 0.8, 0.9] * 10}, ["no", "no", "yes", "yes"] * 10
        >>> estimate = cl.cross_validate(cl.TreeClassifier(), table, labels)
        >>> print(estimate)
        error 0.0% ± 8.8
        >>> estimate.macro_f1
        1.0
    """
    owner = "cross_validate"
    runner = Runner(owner, n_jobs, executor, progress)
    data = labelled_dataset(data, y)
    learner = as_learner(learner, data, owner)
    exam = set_exam(data, folds, repeats, random_state, owner, interval)
    return score([Task(learner, exam, all_features(data))], runner)[0].estimate(0)


def evaluate(model: Any, data: Any, y: Any = None, *, interval: Interval = "wilson") -> Estimate:
    """Test a finished model on labelled rows.

    Args:
        model: A model, a fitted learner or a fitted scikit-learn classifier.
        data: A labelled :class:`Dataset`, or any table that the model can predict from.
        y: The table's labels.
        interval: ``"wilson"`` holds also near 0 and 1, and widens if the data have groups whose
            errors differ. ``"normal"`` is the approximation of Litman (1996, §3.3), which does
            neither.

    Returns:
        The error, and all else that can be asked of the predictions.

    Example:
        >>> import cuelearn as cl
        >>> model = cl.parse_model("if pause > 0.5 then yes\\nelse no")
        >>> cl.evaluate(model, {"pause": [0.1, 0.6, 0.7, 0.9]}, ["no", "no", "yes", "yes"]).error
        0.25
    """
    if isinstance(model, Learner) and _answers_as_its_model(model):
        model = model.model_
    if isinstance(model, type) or not hasattr(model, "predict"):
        raise SettingError(f"evaluate: expected a model or a fitted learner, not {quoted(model)}.")
    is_ours = isinstance(model, Model | Learner)
    if isinstance(data, Dataset) and not is_ours:
        raise SettingError(
            f"evaluate: {type(model).__name__} needs the kind of table that it was fitted to, "
            "not a Dataset. To train and test it on Datasets, use compare(..., test=...)."
        )
    check_classifier(model, "evaluate")
    data = list(data) if isinstance(data, Iterator) else data
    with nullcontext() if is_ours else blaming(model, "predict"):
        predictions = np.asarray(model.predict(data)).tolist()
    rows = data if isinstance(data, Dataset) else _kept_columns(data, len(predictions), model)
    exam = exam_of_all_rows(labelled_dataset(rows, y), "evaluate", interval)
    if isinstance(model, Model):
        classes = model.schema.classes
    else:
        classes = tuple(dict.fromkeys(np.asarray(getattr(model, "classes_", predictions)).tolist()))
    check_labels_meet(classes, exam.data.classes)
    possible = tuple(dict.fromkeys([*exam.data.classes, *classes, *predictions]))
    places = {label: place for place, label in enumerate(possible)}
    answers = np.array([places[label] for label in predictions])
    estimate = Estimate(exam, answers, possible, [model].__getitem__)
    if isinstance(model, Model):
        return evolve(estimate, size=model.size)
    # Unlike a model, an estimator may be fitted again before anyone asks for these.
    probabilities = None
    if hasattr(model, "predict_proba") and hasattr(model, "classes_"):
        probabilities = np.zeros((len(answers), len(possible)))
        probabilities[:, [places[label] for label in classes]] = model.predict_proba(data)
    size = getattr(getattr(model, "model_", None), "size", None) if is_ours else None
    return evolve(estimate, size=size, known_probabilities=probabilities)


def _answers_as_its_model(learner: Learner[Model]) -> bool:
    kind = type(learner)
    return kind.predict is Learner.predict and kind.predict_proba is Learner.predict_proba


def _kept_columns(given: Any, n_rows: int, model: Any) -> Dataset:
    """Return a copy of a table's columns, as a model reads them, without any that is unusable."""
    try:
        table = as_table(given)
    except DataError:  # another library's input, such as a sparse matrix
        return Dataset((), n_rows)
    names, kinds = table.names, {}
    if isinstance(model, Model):
        kinds = {feature.name: feature.kind for feature in model.schema.features}
        made_up = positional_names(len(kinds))
        if (
            len(names) == len(kinds)
            and made_up in (names, tuple(kinds))
            and not kinds.keys() & names
        ):
            names = tuple(kinds)
    columns = []
    for position, name in enumerate(names if table.n_rows == n_rows else ()):
        with suppress(DataError):
            if name in kinds:
                columns.append(encode(name, table.cells(position), kinds[name]))
            else:
                columns.append(table.encoded(position))
    return Dataset(tuple(columns), n_rows)
