"""Run learners and feature sets on the same folds, or on the same test corpus."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, overload

from attrs import evolve, frozen
from typing_extensions import Unpack

from cuelearn._arrays import Bools
from cuelearn._errors import CuelearnError, SettingError, quoted
from cuelearn.data import Dataset, FoldsLike, labelled_dataset
from cuelearn.evaluation.estimates._estimate import Estimate, Exam
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._learners import (
    Fixed,
    as_learner,
    check_labels_meet,
    named_learners,
)
from cuelearn.evaluation.estimates._scores import Task, score, set_exam
from cuelearn.evaluation.estimates._validation import evaluate
from cuelearn.evaluation.experiments._comparison import Comparison, RankedComparison
from cuelearn.evaluation.experiments._feature_sets import (
    FeatureSets,
    all_features,
    check_names,
    named_masks,
    names_in,
)
from cuelearn.evaluation.statistics._significance import Method, check_method
from cuelearn.learners import Learner, MajorityClassifier
from cuelearn.models import Model

if TYPE_CHECKING:
    from concurrent.futures import Executor

_OWNER = "compare"


class _Options(TypedDict, total=False):
    feature_sets: FeatureSets | None
    baseline: Any
    test: Any
    significance: Method
    folds: FoldsLike | Mapping[str, FoldsLike]
    repeats: int
    random_state: int
    n_jobs: int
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
    folds: FoldsLike | Mapping[str, FoldsLike] = None,
    repeats: int = 1,
    random_state: int = 0,
    n_jobs: int = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Comparison | RankedComparison:
    """Estimate the error of each learner with each feature set, all on the same folds.

    ``learners`` is a dict by name, a list or just one, of learners, finished models or
    scikit-learn classifiers. ``feature_sets`` maps a name to features; by default there is one
    set, ``"all"``. Each cell is judged against ``baseline`` (a model or a learner; by default the
    majority class) by the method ``significance``, as :func:`significance` describes.

    With ``test``, a labelled :class:`Dataset` or an ``(X, y)`` pair, each is trained on all of
    ``data`` and scored on that. The other arguments are those of :func:`cross_validate`.

    If ``data`` is a dict of Datasets, the result is a :class:`RankedComparison`, and ``folds`` and
    ``test`` may be dicts with the same keys.
    """
    runner = Runner(_OWNER, n_jobs, executor, progress)
    if isinstance(y, Mapping):
        raise SettingError(f"{_OWNER}: the third argument is the labels. Write feature_sets=.")

    def prepare(data: Any, folds: Any, test: Any) -> _Experiment:
        data = labelled_dataset(data, y)
        if test is None:
            exam = set_exam(data, folds, repeats, random_state, _OWNER)
        elif folds is not None or repeats != 1:
            raise SettingError(f"{_OWNER}: with a test set there are no folds or repeats.")
        else:
            test = _test_set(test, data)
            exam = Exam.of_all_rows(test)
        check_method(significance, exam, _OWNER)
        entrants = named_learners(learners, data, _OWNER)
        standard = MajorityClassifier() if baseline is None else baseline
        standard = as_learner(standard, data, f"{_OWNER}, baseline")
        names, masks = named_masks(feature_sets, data, _OWNER)
        return _Experiment(entrants, standard, names, masks, data, exam, test, significance)

    suite = _named_data_sets(data)
    if suite is None:
        return prepare(data, folds, test).run(runner)
    experiments = {}
    for name, each in suite.items():
        try:
            experiments[name] = prepare(each, _own(folds, name, "folds"), _own(test, name, "test"))
        except CuelearnError as error:
            raise type(error)(f"{error} (In the data set {quoted(name)}.)") from None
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

    def run(self, runner: Runner) -> Comparison:
        entries = [(learner, self.masks) for learner in self.learners.values()]
        *estimates, standard = self._estimates(
            [*entries, (self.baseline, all_features(self.data))], runner
        )
        cells = [(learner, name) for learner in self.learners for name in self.set_names]
        features = [names_in(self.data, mask) for mask in self.masks]
        return Comparison(
            dict(zip(cells, estimates, strict=True)),
            dict(zip(self.set_names, features, strict=True)),
            standard,
            _baseline_name(self.baseline),
            self.method,
        )

    def _estimates(
        self, entries: Sequence[tuple[Learner[Model], Bools]], runner: Runner
    ) -> list[Estimate]:
        if self.test is None:
            scores = score([self._task(learner, masks) for learner, masks in entries], runner)
            return [each.estimate(n) for each in scores for n in range(len(each.task.masks))]
        jobs = [
            _TrainAndTest(learner, self.data.select(names_in(self.data, mask)), self.test)
            for learner, masks in entries
            for mask in masks
        ]
        return runner.run(jobs)

    def _task(self, learner: Learner[Model], masks: Bools) -> Task:
        if isinstance(learner, MajorityClassifier):  # it reads no column, so none is copied for it
            return Task(learner, evolve(self.exam, data=self.data.select([])), masks[:, :0])
        return Task(learner, self.exam, masks)


@frozen(eq=False)
class _TrainAndTest:
    learner: Learner[Model]
    train: Dataset
    test: Dataset
    n_fits: int = 1

    def run(self) -> Estimate:
        started = time.perf_counter()
        model = self.learner._fit_model(self.train)
        names = model.schema.feature_names
        # Columns without names are matched by position, so they must be cut down as for training.
        test = self.test.select(names) if {*names} <= {*self.test.feature_names} else self.test
        return evolve(evaluate(model, test), fit_seconds=time.perf_counter() - started)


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
    if isinstance(baseline, MajorityClassifier):
        return "majority class"
    if isinstance(baseline, Fixed):
        return "the given model"
    return type(getattr(baseline, "estimator", baseline)).__name__
