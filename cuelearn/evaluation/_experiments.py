"""Estimate the error of one learner or model, or of several on the same rows."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from itertools import product
from typing import Any, overload

import numpy as np
from attrs import evolve, frozen
from typing_extensions import Unpack

from cuelearn._errors import CuelearnError, DataError, SettingError, caller, quoted
from cuelearn.data import Dataset, as_table, encode, labelled_dataset, positional_names
from cuelearn.evaluation._comparison import Comparison, RankedComparison
from cuelearn.evaluation._estimate import Estimate, FoldModels
from cuelearn.evaluation._held_out import HeldOut, Interval
from cuelearn.evaluation._inputs import (
    FeatureSets,
    Fixed,
    all_features,
    as_labels,
    as_learner,
    check_names,
    class_places,
    columns_for,
    named_learners,
    named_masks,
    names_in,
    needed_features,
    places_in,
    refuse_sequences,
)
from cuelearn.evaluation._measures import metric_named
from cuelearn.evaluation._resampling import Plan, Resampling, Task, estimates_of
from cuelearn.evaluation._sequences import tested, validated
from cuelearn.evaluation._significance import Method, check_method
from cuelearn.learners import (
    Learner,
    MajorityClassifier,
    SequenceClassifier,
    blaming,
    check_classifier,
    fit_model,
    needed_by,
)
from cuelearn.models import Model, SequenceModel


def cross_validate(learner: Any, data: Any, y: Any = None, **resampling: Unpack[Resampling]) -> Any:
    """Train on all folds but one and test on that one, for each fold in turn.

    Every function that resamples takes these seven keyword arguments:

    - ``folds``: A count (stratified; whole groups if the data have them), ``"leave_one_out"``, one
      fold number for each row, or (train, test) pairs of row numbers. By default 10, or one for
      each group or row if there are fewer. Pairs that test rows several times count as repeats.
    - ``repeats``: How many times a count of folds is dealt; by default once.
    - ``random_state``: The seed for dealing: a whole number (by default 0), None, or a numpy
      generator.
    - ``interval``: By default every row counts once, and the interval allows for the training rows
      that folds share. ``"normal"`` gives the papers' figures: the mean of the folds' errors with
      Student's interval, which is too narrow for a learner. So does ``"wilson"``, except that
      folds which do not vary get Wilson's interval.
    - ``n_jobs``: How many processes to use; by default one. -1 is one for each core, and -2 is one
      fewer.
    - ``executor``: A ``concurrent.futures`` executor or a Dask client, to use instead.
    - ``progress``: Whether to show a bar; by default only for a long run on a terminal.

    Args:
        learner: A learner or a scikit-learn classifier, which is left as it is; or a finished
            model, which is only tested.
        data: A labelled :class:`Dataset`, or any table.
        y: The table's labels.
        **resampling: The arguments above.

    Returns:
        An :class:`Estimate`: the held-out error, and all else that can be asked of the predictions.
        For sequences, a :class:`~cuelearn.evaluation.SequenceEstimate`.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"pause": [0.1, 0.2, 0.8, 0.9] * 10}, ["no", "no", "yes", "yes"] * 10
        >>> estimate = cl.cross_validate(cl.TreeClassifier(), table, labels)
        >>> print(estimate)
        error 0.0% ± 8.8
        >>> estimate.macro_f1
        1.0
    """
    plan = Plan.of("cross_validate", resampling)
    if isinstance(learner, SequenceModel):
        return tested(learner, data, y, plan.interval)
    if isinstance(learner, SequenceClassifier):
        return validated(learner, data, y, plan)
    data = labelled_dataset(data, y)
    task = Task(as_learner(learner, data, plan.owner), plan.held_out(data), all_features(data))
    return estimates_of([task], plan.runner)[0]


def evaluate(model: Any, data: Any, y: Any = None, *, interval: Interval = None) -> Any:
    """Test a finished model on labelled rows.

    Args:
        model: A model, a fitted learner or a fitted scikit-learn classifier.
        data: A labelled :class:`Dataset`, or any table that the model can predict from.
        y: The table's labels.
        interval: The default, like ``"wilson"``, holds also near 0 and 1, and widens if the data
            have groups whose errors differ. ``"normal"`` is the approximation of Litman (1996,
            §3.3), which does neither.

    Returns:
        An :class:`Estimate`: the error, and all else that can be asked of the predictions. For
        sequences, a :class:`~cuelearn.evaluation.SequenceEstimate`.

    Example:
        >>> import cuelearn as cl
        >>> model = cl.parse_model("if pause > 0.5 then yes\\nelse no")
        >>> cl.evaluate(model, {"pause": [0.1, 0.6, 0.7, 0.9]}, ["no", "no", "yes", "yes"]).error
        0.25
    """
    if isinstance(model, SequenceClassifier) or (
        isinstance(model, Learner) and _answers_as_its_model(model)
    ):
        model = model.model_
    if isinstance(model, SequenceModel):
        return tested(model, data, y, interval)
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
    held_out = HeldOut.checked(labelled_dataset(rows, y), None, interval, "evaluate")
    if isinstance(model, Model):
        classes = model.schema.classes
    else:
        classes = tuple(dict.fromkeys(np.asarray(getattr(model, "classes_", predictions)).tolist()))
    labels = as_labels(tuple(dict.fromkeys([*classes, *predictions])), held_out.data.classes)
    possible = tuple(dict.fromkeys([*held_out.data.classes, *labels.values()]))
    answers = places_in(possible, map(labels.__getitem__, predictions))
    models = FoldModels(1, [model].__getitem__, partial(class_places, possible, labels), model)
    if isinstance(model, Model):
        return Estimate(held_out, answers, possible, models, model.size)
    # Unlike a model, an estimator may be fitted again before anyone asks for these.
    probabilities = None
    if hasattr(model, "predict_proba") and hasattr(model, "classes_"):
        probabilities = np.zeros((len(answers), len(possible)))
        places = places_in(possible, map(labels.__getitem__, classes))
        probabilities[:, places] = model.predict_proba(data)
    size = getattr(getattr(model, "model_", None), "size", None) if is_ours else None
    return Estimate(held_out, answers, possible, models, size, known_probabilities=probabilities)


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


class _Options(Resampling, total=False):
    feature_sets: FeatureSets | None
    baseline: Any
    test: Any
    significance: Method | None
    metric: str


@overload
def compare(
    learners: Any, data: Mapping[str, Dataset] | Sequence[Dataset], **options: Unpack[_Options]
) -> RankedComparison: ...


@overload
def compare(learners: Any, data: Any, y: Any = None, **options: Unpack[_Options]) -> Comparison: ...


def compare(
    learners: Any,
    data: Any,
    y: Any = None,
    *,
    feature_sets: FeatureSets | None = None,
    baseline: Any = None,
    test: Any = None,
    significance: Method | None = None,
    metric: str = "error",
    **resampling: Unpack[Resampling],
) -> Comparison | RankedComparison:
    """Estimate the error of each learner with each feature set, all on the same folds.

    Args:
        learners: A dict by name, a list or just one, of learners, finished models or scikit-learn
            classifiers.
        data: A labelled :class:`Dataset`, or any table; or a dict or a list of Datasets, and then
            ``folds`` and ``test`` may be dicts with the same keys.
        y: The table's labels.
        feature_sets: A dict from a name to features. By default there is one set, ``"all"``.
            A keyed learner gets its key with every set.
        baseline: The model or learner that each cell is judged against; by default the majority
            class.
        test: A labelled :class:`Dataset` or an ``(X, y)`` pair. With it, each cell is trained on
            all of ``data`` and scored on these rows.
        significance: The test behind the verdicts; by default the one that suits each pair. See
            :func:`significance`.
        metric: The name of the measure to judge by; see :meth:`Estimate.measure`.
        **resampling: ``folds`` and the other arguments of :func:`cross_validate`.

    Returns:
        A table of the cells, in which ``result[learner, feature_set]`` is an :class:`Estimate`. It
        has the ``estimates``, the ``baseline``, the ``best`` cell, each cell's test
        ``against_baseline``, and the methods ``judged_by`` and ``pairwise``. For several data sets
        it has such ``comparisons``, the ``mean_ranks``, and Friedman's ``statistic`` and
        ``p_value``.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"pause": [0.1, 0.2, 0.8, 0.9] * 10}, ["no", "no", "yes", "yes"] * 10
        >>> result = cl.compare({"tree": cl.TreeClassifier()}, table, labels, metric="kappa")
        >>> result["tree"].kappa, result.against_baseline["tree", "all"].verdict
        (1.0, 'better')
    """
    plan, measure = Plan.of("compare", resampling), metric_named(metric, "compare")
    refuse_sequences(learners, "compare")
    if isinstance(y, Mapping):
        raise SettingError("compare: the third argument is the labels. Write feature_sets=.")

    def prepared(data: Any, folds: Any, test: Any) -> Callable[[], Comparison]:
        """Check all that is given for one data set, and return the function that does the work."""
        data = labelled_dataset(data, y)
        if test is None:
            held_out = evolve(plan, folds=folds).held_out(data)
        elif folds is not None or plan.repeats != 1:
            raise SettingError(caller("compare"), "with a test set there are no folds or repeats.")
        else:
            held_out = HeldOut.checked(_test_set(test), None, plan.interval, "compare")
            as_labels(data.classes, held_out.data.classes)
        check_method(significance, held_out, measure, "compare")
        entrants = named_learners(learners, data, "compare")
        standard = MajorityClassifier() if baseline is None else baseline
        standard = as_learner(standard, data, "compare, baseline")
        names, masks = named_masks(feature_sets, data, "compare")
        tasks = [
            Task(learner, held_out, masks | needed_features(learner, data), measure)
            for learner in entrants.values()
        ]
        # The usual baseline reads no column, so none is copied for it.
        read = all_features(data) & (type(standard) is not MajorityClassifier)
        tasks.append(Task(standard, held_out, read, measure))

        def run() -> Comparison:
            if test is None:
                *found, last = estimates_of(tasks, plan.runner)
            else:
                jobs = [
                    _TrainAndTest(task.learner, data.select(names_in(data, mask)), held_out)
                    for task in tasks
                    for mask in task.masks
                ]
                *found, last = plan.runner.run(jobs)
            cells = dict(zip(product(entrants, names), found, strict=True))
            sets = {name: names_in(data, mask) for name, mask in zip(names, masks, strict=True)}
            return Comparison(cells, sets, last, _baseline_name(standard), significance, metric)

        return run

    if (suite := _named_data_sets(data)) is None:
        return prepared(data, plan.folds, test)()
    runs = {}
    for name, each in suite.items():
        try:
            runs[name] = prepared(each, _own(plan.folds, name, "folds"), _own(test, name, "test"))
        except CuelearnError as error:
            raise type(error)(error, f" (In the data set {quoted(name)}.)") from None
    return RankedComparison({str(name): run() for name, run in runs.items()})


@frozen(eq=False)
class _TrainAndTest:
    learner: Learner[Model]
    train: Dataset
    held_out: HeldOut
    n_fits: int = 1

    def run(self) -> Estimate:
        started = time.perf_counter()
        model = fit_model(self.learner, self.train)
        estimate: Estimate = evaluate(model, columns_for(model, self.held_out.data))
        maker = model if isinstance(self.learner, Fixed) else self.learner
        models, seconds = evolve(estimate._models, maker=maker), time.perf_counter() - started
        return evolve(estimate, held_out=self.held_out, models=models, fit_seconds=seconds)


def _test_set(test: Any) -> Dataset:
    if isinstance(test, Dataset):
        return labelled_dataset(test)
    if isinstance(test, tuple) and len(test) == 2:
        return labelled_dataset(*test)
    raise SettingError(
        f"compare: test must be a labelled Dataset or an (X, y) pair, not {quoted(test)}. "
        "To choose a significance test, use significance=."
    )


def _named_data_sets(data: Any) -> dict[Any, Dataset] | None:
    """Return the data sets by name if there is a dict or a list of them, and otherwise None."""
    if isinstance(data, list | tuple) and data and isinstance(data[0], Dataset):
        data = {f"data {number}": each for number, each in enumerate(data, start=1)}
    if not isinstance(data, Mapping) or not any(isinstance(v, Dataset) for v in data.values()):
        return None
    check_names(list(map(str, data)), "data set", "compare")
    return dict(data)


def _own(setting: Any, name: str, argument: str) -> Any:
    """Return one data set's value of a setting that may be given for each."""
    if not isinstance(setting, Mapping):
        return setting
    if name not in setting:
        raise SettingError(f"compare: {argument} is a dict, but lacks an entry.")
    return setting[name]


def _baseline_name(baseline: Learner[Model]) -> str:
    if type(baseline) is MajorityClassifier:
        return "majority class"
    if needed_by(baseline) and type(getattr(baseline, "learner", None)) is MajorityClassifier:
        return f"majority class of each {' and '.join(needed_by(baseline))}"
    if isinstance(baseline, Fixed):
        return "the given model"
    return type(getattr(baseline, "estimator", baseline)).__name__
