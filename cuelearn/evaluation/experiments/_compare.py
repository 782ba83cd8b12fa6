"""Run learners and feature sets on the same folds, or on the same test corpus."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, overload

import numpy as np
from attrs import evolve, frozen
from typing_extensions import Unpack

from cuelearn._arrays import Bools
from cuelearn._errors import CuelearnError, SettingError, caller, quoted
from cuelearn._settings import SEED, RandomState, seed_of
from cuelearn.data import Dataset, FoldsLike, labelled_dataset
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._exam import Exam, Interval, exam_of_all_rows, set_exam
from cuelearn.evaluation.estimates._fold_models import columns_for
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._learners import (
    Fixed,
    as_learner,
    check_labels_meet,
    named_learners,
    needed_features,
)
from cuelearn.evaluation.estimates._measures import Metric, metric_named
from cuelearn.evaluation.estimates._scores import Task, score
from cuelearn.evaluation.estimates._validation import evaluate
from cuelearn.evaluation.experiments._comparison import Comparison
from cuelearn.evaluation.experiments._feature_sets import (
    FeatureSets,
    all_features,
    check_names,
    named_masks,
    names_in,
)
from cuelearn.evaluation.experiments._ranks import RankedComparison
from cuelearn.evaluation.statistics._significance import Method, check_method
from cuelearn.learners import (
    Learner,
    MajorityClassifier,
    fit_model,
    needed_by,
)
from cuelearn.models import Model

if TYPE_CHECKING:
    from concurrent.futures import Executor

_OWNER = "compare"
_USUAL_BASELINE = MajorityClassifier


class _Options(TypedDict, total=False):
    feature_sets: FeatureSets | None
    baseline: Any
    test: Any
    significance: Method
    metric: str
    interval: Interval
    folds: FoldsLike | Mapping[str, FoldsLike]
    repeats: int
    random_state: RandomState
    n_jobs: int | None
    executor: Executor | None
    progress: bool | None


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
    significance: Method = "intervals",
    metric: str = "error",
    interval: Interval = "wilson",
    folds: FoldsLike | Mapping[str, FoldsLike] = None,
    repeats: int = 1,
    random_state: RandomState = 0,
    n_jobs: int | None = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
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
        significance: The test behind the verdicts; see :func:`significance`.
        metric: What to judge by: ``"error"``, ``"macro_f1"``, ``"balanced_accuracy"``,
            ``"kappa"``, ``"log_loss"`` or ``"auc"``.
        interval: ``"normal"`` gives Litman's margins; see :func:`evaluate`.
        folds: As in :func:`cross_validate`, like the five that follow.
        repeats: How many times a count of folds is dealt.
        random_state: The seed for dealing.
        n_jobs: How many processes to use.
        executor: An executor to use instead.
        progress: Whether to show a bar.

    Returns:
        A :class:`Comparison`; or, for several data sets, a :class:`RankedComparison`.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"pause": [0.1, 0.2, 0.8, 0.9] * 10}, ["no", "no", "yes", "yes"] * 10
        >>> result = cl.compare({"tree": cl.TreeClassifier()}, table, labels, metric="kappa")
        >>> result["tree"].kappa, result.against_baseline["tree", "all"].verdict
        (1.0, 'better')
    """
    runner = Runner(_OWNER, n_jobs, executor, progress)
    measure = metric_named(metric, _OWNER)
    SEED.check(random_state, "random_state", _OWNER)
    seed = seed_of(random_state)
    if isinstance(y, Mapping):
        raise SettingError(f"{_OWNER}: the third argument is the labels. Write feature_sets=.")

    def prepare(data: Any, folds: Any, test: Any) -> _Experiment:
        data = labelled_dataset(data, y)
        if test is None:
            exam = set_exam(data, folds, repeats, seed, _OWNER, interval)
        elif folds is not None or repeats != 1:
            raise SettingError(caller(_OWNER), "with a test set there are no folds or repeats.")
        else:
            test = _test_set(test, data)
            exam = exam_of_all_rows(test, _OWNER, interval)
        check_method(significance, exam, measure, _OWNER)
        entrants = named_learners(learners, data, _OWNER)
        standard = _USUAL_BASELINE() if baseline is None else baseline
        standard = as_learner(standard, data, f"{_OWNER}, baseline")
        names, masks = named_masks(feature_sets, data, _OWNER)
        return _Experiment(
            entrants, standard, names, masks, data, exam, test, significance, measure
        )

    suite = _named_data_sets(data)
    if suite is None:
        return prepare(data, folds, test).run(runner)
    experiments = {}
    for name, each in suite.items():
        try:
            experiments[name] = prepare(each, _own(folds, name, "folds"), _own(test, name, "test"))
        except CuelearnError as error:
            raise type(error)(error, f" (In the data set {quoted(name)}.)") from None
    return RankedComparison({str(name): each.run(runner) for name, each in experiments.items()})


@frozen(eq=False)
class _Experiment:
    """A comparison on one data set, checked and ready to run."""

    learners: dict[str, Learner[Model]]
    baseline: Learner[Model]
    set_names: tuple[str, ...]
    masks: Bools
    data: Dataset
    exam: Exam
    test: Dataset | None
    method: Method
    metric: Metric

    def run(self, runner: Runner) -> Comparison:
        entries = [
            (learner, self.masks | needed_features(learner, self.data))
            for learner in self.learners.values()
        ]
        # The usual baseline reads no column, so none is copied for it.
        read = all_features(self.data) & (type(self.baseline) is not _USUAL_BASELINE)
        *estimates, standard = self._estimates([*entries, (self.baseline, read)], runner)
        if self.metric.name == "auc" and type(self.baseline) is _USUAL_BASELINE:
            standard = _unranked(standard)
        cells = [(learner, name) for learner in self.learners for name in self.set_names]
        features = [names_in(self.data, mask) for mask in self.masks]
        return Comparison(
            dict(zip(cells, estimates, strict=True)),
            dict(zip(self.set_names, features, strict=True)),
            standard,
            _baseline_name(self.baseline),
            self.method,
            self.metric.name,
        )

    def _estimates(
        self, entries: Sequence[tuple[Learner[Model], Bools]], runner: Runner
    ) -> list[Estimate]:
        if self.test is None:
            scores = score(
                [Task(each, self.exam, masks, self.metric) for each, masks in entries], runner
            )
            return [each.estimate(n) for each in scores for n in range(len(each.task.masks))]
        jobs = [
            _TrainAndTest(learner, self.data.select(names_in(self.data, mask)), self.test)
            for learner, masks in entries
            for mask in masks
        ]
        return [evolve(estimate, exam=self.exam) for estimate in runner.run(jobs)]


@frozen(eq=False)
class _TrainAndTest:
    learner: Learner[Model]
    train: Dataset
    test: Dataset
    n_fits: int = 1

    def run(self) -> Estimate:
        started = time.perf_counter()
        model = fit_model(self.learner, self.train)
        estimate = evaluate(model, columns_for(model, self.test))
        return evolve(estimate, fit_seconds=time.perf_counter() - started)


def _unranked(majority: Estimate) -> Estimate:
    """Return the majority class's estimate with the same probabilities in every fold.

    The more of a class a fold tests, the less it trained on. So the folds' own shares rank the rows
    backwards, and noise would beat their AUC.
    """
    own = majority._probabilities[:, majority._places]
    return evolve(majority, known_probabilities=np.tile(own.mean(axis=0), (len(own), 1)))


def _test_set(test: Any, data: Dataset) -> Dataset:
    if not isinstance(test, Dataset) and not (isinstance(test, tuple) and len(test) == 2):
        raise SettingError(
            f"{_OWNER}: test must be a labelled Dataset or an (X, y) pair, not {quoted(test)}. "
            "To choose a significance test, use significance=."
        )
    labelled = labelled_dataset(test) if isinstance(test, Dataset) else labelled_dataset(*test)
    check_labels_meet(data.classes, labelled.classes)
    return labelled


def _named_data_sets(data: Any) -> dict[Any, Dataset] | None:
    """Return the data sets by name if there is a dict or a list of them, and otherwise None."""
    if isinstance(data, list | tuple) and data and isinstance(data[0], Dataset):
        data = {f"data {number}": each for number, each in enumerate(data, start=1)}
    if not isinstance(data, Mapping) or not any(isinstance(v, Dataset) for v in data.values()):
        return None
    check_names(list(map(str, data)), "data set", _OWNER)
    return dict(data)


def _own(setting: Any, name: str, argument: str) -> Any:
    """Return one data set's value of a setting that may be given for each."""
    if not isinstance(setting, Mapping):
        return setting
    if name not in setting:
        raise SettingError(f"{_OWNER}: {argument} is a dict, but lacks an entry.")
    return setting[name]


def _baseline_name(baseline: Learner[Model]) -> str:
    if type(baseline) is _USUAL_BASELINE:
        return "majority class"
    if needed_by(baseline) and type(getattr(baseline, "learner", None)) is _USUAL_BASELINE:
        return f"majority class of each {' and '.join(needed_by(baseline))}"
    if isinstance(baseline, Fixed):
        return "the given model"
    return type(getattr(baseline, "estimator", baseline)).__name__
