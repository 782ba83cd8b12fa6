"""How held-out quality changes with the size of model that is allowed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import TOLERANCE
from cuelearn._errors import Option, SettingError, Wording, caller, quoted, suggestion
from cuelearn._settings import RandomState, integer
from cuelearn.data import Dataset, FoldsLike, labelled_dataset
from cuelearn.evaluation._tables import Block, Grid, Tabular, UnknownName, amount
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._exam import set_exam
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._learners import as_learner
from cuelearn.evaluation.estimates._measures import METRICS, metric_named
from cuelearn.evaluation.estimates._scores import Marks, Scores, Task, score
from cuelearn.evaluation.experiments._feature_sets import all_features
from cuelearn.learners import (
    Learner,
    fit_model,
    models_of_sizes,
    size_setting_of,
    unfitted_copy,
)
from cuelearn.models import Model, PerKeyModel

if TYPE_CHECKING:
    from concurrent.futures import Executor

_OWNER = "size_curve"
_LIMITS = {
    "max_leaves": ("leaves", 1),
    "max_rules": ("rules", 1),
    "max_leaf_nodes": ("leaves", 2),
    "max_depth": ("depth", 1),
}
"""The usual names of a limit on size, best first, with what it counts and its least value."""
_LEAST_TOP_SIZE = 16


def size_curve(
    learner: Any,
    data: Any,
    sizes: Iterable[int] | None = None,
    *,
    y: Any = None,
    setting: str | None = None,
    metric: str = "error",
    folds: FoldsLike = None,
    repeats: int = 1,
    random_state: RandomState = 0,
    n_jobs: int | None = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> SizeCurve:
    """Cross-validate with each limit on the model's size, and find the smallest that will do.

    A learner whose one fit holds every size, as :class:`TreeClassifier`'s does, is fitted once for
    each fold.

    Args:
        learner: A learner or a scikit-learn classifier.
        data: A labelled :class:`Dataset`, or any table.
        sizes: The numbers of leaves or rules to allow. By default they are 1, 2, 3, 4, 6, 8, 12
            and so on, until past the size of the learner's own model of all rows. They replace
            the learner's own limit. In a keyed learner they limit each key's model.
        y: The table's labels.
        setting: The learner's setting that takes the sizes. By default it is the first that it,
            or a learner inside it, has of ``max_leaves``, ``max_rules``, ``max_leaf_nodes`` and
            ``max_depth``.
        metric: What to judge by: ``"error"``, ``"macro_f1"``, ``"balanced_accuracy"``,
            ``"kappa"``, ``"log_loss"`` or ``"auc"``.
        folds: As in :func:`cross_validate`, like the five that follow.
        repeats: How many times a count of folds is dealt.
        random_state: The seed for dealing.
        n_jobs: How many processes to use.
        executor: An executor to use instead.
        progress: Whether to show a bar.

    Returns:
        An estimate for each size, with the best size and the smallest that is as good.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"length": [1, 2, 3] * 20}, ["short", "middle", "long"] * 20
        >>> cl.size_curve(cl.TreeClassifier(), table, sizes=[2, 3, 4], y=labels).smallest
        3
    """
    runner = Runner(_OWNER, n_jobs, executor, progress)
    measure = metric_named(metric, _OWNER)
    if y is None and not isinstance(data, Dataset):
        raise SettingError(f"{_OWNER}: give a table's labels as y=; the third argument is sizes.")
    data = labelled_dataset(data, y)
    if isinstance(learner, Model):
        raise SettingError(f"{_OWNER}: a finished model has its size already; give a learner.")
    whole = as_learner(learner, data, _OWNER)
    setting = _size_setting(whole if isinstance(learner, Learner) else learner, setting)
    exam = set_exam(data, folds, repeats, random_state, _OWNER)
    unit, least = _LIMITS.get(setting.rpartition("__")[2], (setting, 1))
    sizes = tuple(_ladder(whole, data, unit, least)) if sizes is None else _checked(sizes)

    path = setting if isinstance(learner, Learner) else f"estimator__{setting}"
    sized = [unfitted_copy(whole).set_params(**{path: size}) for size in sizes]
    tasks = [
        Task(as_learner(each, data, _OWNER), exam, all_features(data), measure) for each in sized
    ]
    if _holds_every_size(whole, setting):
        task = evolve(tasks[0], learner=whole)
        jobs = [_EverySize(task.for_fold(fold), sizes) for fold in range(len(exam.folds))]
        marks = Marks.join(runner.run(jobs), axis=1)
        scores = [Scores(task, marks.of_set(number)) for number, task in enumerate(tasks)]
    else:
        scores = score(tasks, runner)
    estimates = {size: each.estimate(0) for size, each in zip(sizes, scores, strict=True)}
    return SizeCurve(estimates, unit, metric)


@frozen(eq=False, repr=False)
class SizeCurve(Tabular):
    """An estimate for each limit on the model's size. ``curve[8]`` is one of them.

    Attributes:
        estimates: The estimate at each size.
        unit: What a size counts: ``"leaves"``, ``"rules"``, ``"depth"``, or the setting's name.
        metric: The name of the measure that is shown and judged.
    """

    estimates: Mapping[int, Estimate]
    unit: str
    metric: str

    @property
    def sizes(self) -> tuple[int, ...]:
        """The sizes that were allowed, ascending."""
        return tuple(self.estimates)

    @property
    def best(self) -> int:
        """The size that does best, the smallest model's on ties. Its figure is optimistic."""
        return self._smallest_within(0.0)

    @property
    def smallest(self) -> int:
        """The size with the smallest model that is as good as the best: within a standard error."""
        return self._smallest_within(self[self.best]._score(self.metric).standard_error)

    def __getitem__(self, size: int) -> Estimate:
        if size not in self.sizes:
            raise UnknownName(f"The size {quoted(size)} was not tried; see sizes.")
        return self.estimates[size]

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each size ``allowed``, which says if it is the best or smallest."""
        best, smallest = self.best, self.smallest
        return [
            {"allowed": size}
            | estimate._summary(self.metric)
            | {"best": size == best, "smallest": size == smallest}
            for size, estimate in self.estimates.items()
        ]

    def _blocks(self) -> list[Block]:
        metric, estimates = METRICS[self.metric], self.estimates.values()
        notes = {self.smallest: "smallest as good as the best", self.best: "best"}
        if len(notes) == 1:
            notes[self.best] = "best, and the smallest as good"
        columns = [
            (f"{self.unit} allowed", list(map(amount, self.sizes))),
            ("mean size", [amount(estimate.size) for estimate in estimates]),
            (metric.title, metric.column(estimate._score(self.metric) for estimate in estimates)),
            ("", [notes.get(size, "") for size in self.sizes]),
        ]
        return [
            f"{metric.heading} on {self[self.best]._exam}.",
            evolve(Grid.of_columns(columns, n_labels=0), n_notes=1),
            "As good means within one standard error. Mean size counts leaves or conditions.",
        ]

    def _smallest_within(self, allowance: float) -> int:
        values = np.array([each._score(self.metric).value for each in self.estimates.values()])
        losses = METRICS[self.metric].loss(values)
        is_good = losses <= losses.min() + np.nan_to_num(allowance) + TOLERANCE
        return min(compress(self.sizes, is_good), key=lambda size: self[size].size or 0)


@frozen(eq=False)
class _EverySize:
    """One fold's models of all sizes, from a single fit."""

    task: Task
    sizes: Sequence[int]
    n_fits: int = 1

    def run(self) -> Marks:
        return Marks.of_models(self.task, self._models())

    def _models(self) -> Iterator[Model]:
        learner: Any = self.task.learner
        ((train, _),) = self.task.exam.folds
        data = self.task.exam.data.take(train)
        yield from models_of_sizes(learner, data, self.sizes)


def _holds_every_size(learner: Learner[Model], setting: str) -> bool:
    return setting == size_setting_of(learner)


def _size_setting(learner: Any, given: str | None) -> str:
    known = list(learner.get_params()) if hasattr(learner, "get_params") else []
    kind = type(learner).__name__
    if given is not None:
        if given not in known:
            hint = suggestion(given, known)
            raise SettingError(
                caller(_OWNER),
                Wording(kind, "this learner"),
                f" has no setting {quoted(given)}. {hint}",
            )
        return given
    for limit in (size_setting_of(learner), *_LIMITS):
        # The last of several inner learners is the one that decides.
        if found := [name for name in known if name.rpartition("__")[2] == limit]:
            return str(limit if limit in found else found[-1])
    raise SettingError(
        caller(_OWNER),
        Wording(kind, "this learner"),
        " has no limit on leaves, rules or depth. Choose a learner that has, or "
        "name a whole-number ",
        Option("setting"),
        " to vary.",
    )


def _ladder(learner: Learner[Model], data: Dataset, unit: str, least: int) -> Iterator[int]:
    """Yield 1, 2, 3, 4, 6, 8, 12 and so on, up to the size without a limit."""
    top = _LEAST_TOP_SIZE
    if unit in ("leaves", "rules"):
        model = fit_model(learner, data)
        parts = model.models.values() if isinstance(model, PerKeyModel) else [model]
        top = max(top, *(part.size or 0 for part in parts))
    size = least
    while size < top:
        yield size
        size += max(1, 2 ** (size.bit_length() - 1) // 2)
    yield size


def _checked(sizes: Any) -> tuple[int, ...]:
    given = list(sizes) if isinstance(sizes, Iterable) else []
    if not given or not all(map(integer(at_least=1).accepts, given)):
        raise SettingError(
            caller(_OWNER),
            Option("sizes"),
            f" must list whole numbers of at least 1, not {quoted(given or sizes)}.",
        )
    return tuple(sorted(set(map(int, given))))
