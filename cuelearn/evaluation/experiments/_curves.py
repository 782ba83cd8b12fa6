"""How the error falls as the training data grow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import asdict, field, frozen

from cuelearn._arrays import Ints, ranges
from cuelearn._errors import Option, SettingError, caller, quoted
from cuelearn._settings import SEED, RandomState, integer, seed_of
from cuelearn.data import Dataset, Folds, FoldsLike, labelled_dataset, stratified_order
from cuelearn.evaluation._tables import Block, Grid, Tabular, amount
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._exam import Exam, set_exam
from cuelearn.evaluation.estimates._jobs import Runner
from cuelearn.evaluation.estimates._learners import named_learners, needed_features
from cuelearn.evaluation.estimates._measures import METRICS, metric_named
from cuelearn.evaluation.estimates._scores import Task, score
from cuelearn.evaluation.experiments._comparison import Cell, cell_names, find_cell
from cuelearn.evaluation.experiments._feature_sets import FeatureSets, named_masks

if TYPE_CHECKING:
    from concurrent.futures import Executor

_OWNER = "learning_curve"
_DEFAULT_POINTS = 10


def learning_curve(
    learners: Any,
    data: Any,
    y: Any = None,
    *,
    sizes: Iterable[int] | None = None,
    feature_sets: FeatureSets | None = None,
    metric: str = "error",
    folds: FoldsLike = None,
    repeats: int = 1,
    random_state: RandomState = 0,
    n_jobs: int | None = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> LearningCurve:
    """Cross-validate with at most so many training rows in each fold, for each of ``sizes``.

    The test rows stay the same. Each sample of training rows is stratified and contains the smaller
    ones. By default there are ten even steps, of which the last equals :func:`cross_validate`.

    Args:
        learners: A dict by name, a list or just one, as in :func:`compare`.
        data: A labelled :class:`Dataset`, or any table.
        y: The table's labels.
        sizes: The numbers of training rows.
        feature_sets: A dict from a name to features, for a curve each.
        metric: What to judge by: ``"error"``, ``"macro_f1"``, ``"balanced_accuracy"``,
            ``"kappa"``, ``"log_loss"`` or ``"auc"``.
        folds: As in :func:`cross_validate`, like the five that follow.
        repeats: How many times a count of folds is dealt.
        random_state: The seed for dealing.
        n_jobs: How many processes to use.
        executor: An executor to use instead.
        progress: Whether to show a bar.

    Returns:
        An estimate for each learner, feature set and size.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"pause": [0.1, 0.9] * 20}, ["no", "yes"] * 20
        >>> curve = cl.learning_curve({"tree": cl.C45Classifier()}, table, labels, sizes=[2, 20])
        >>> [estimate.error for estimate in curve["tree"]]
        [0.5, 0.0]
    """
    runner = Runner(_OWNER, n_jobs, executor, progress)
    measure = metric_named(metric, _OWNER)
    SEED.check(random_state, "random_state", _OWNER)
    seed = seed_of(random_state)
    data = labelled_dataset(data, y)
    named = named_learners(learners, data, _OWNER)
    set_names, masks = named_masks(feature_sets, data, _OWNER)
    whole = set_exam(data, folds, repeats, seed, _OWNER).folds
    sizes = checked_sizes(sizes, max(len(train) for train, _ in whole), _OWNER)
    turns = _turns(data, seed)
    same = asdict(whole, recurse=False)
    exams = [Exam(data, _Thinned(**same, turns=turns, size=size)) for size in sizes]
    tasks = [
        Task(learner, exam, masks | needed_features(learner, data), measure)
        for learner in named.values()
        for exam in exams
    ]
    scores = iter(score(tasks, runner))
    curves = {}
    for learner in named:
        points = [next(scores) for _ in sizes]
        for number, name in enumerate(set_names):
            curves[learner, name] = tuple(point.estimate(number) for point in points)
    return LearningCurve(sizes, curves, metric)


@frozen(eq=False, repr=False)
class LearningCurve(Tabular):
    """For each learner and feature set, an estimate at each of ``sizes``.

    Look one curve up as in a :class:`Comparison`.

    Attributes:
        sizes: The numbers of training rows, ascending.
        curves: The estimates, by the names of the learner and the feature set.
        metric: The name of the measure that is shown.
    """

    sizes: tuple[int, ...]
    curves: Mapping[Cell, tuple[Estimate, ...]]
    metric: str = "error"

    def __getitem__(self, cell: Cell | str) -> tuple[Estimate, ...]:
        return self.curves[find_cell(cell, self.curves)]

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each point of each curve."""
        return [
            {"learner": learner, "feature_set": name, "training_rows": size}
            | estimate._summary(self.metric)
            for (learner, name), curve in self.curves.items()
            for size, estimate in zip(self.sizes, curve, strict=True)
        ]

    def _blocks(self) -> list[Block]:
        metric = METRICS[self.metric]
        columns = [("training rows", list(map(amount, self.sizes)))]
        for cell, name in cell_names(self.curves).items():
            columns.append((name, metric.column(e._score(self.metric) for e in self.curves[cell])))
        exam = next(iter(self.curves.values()))[0]._exam
        return [f"{metric.heading} on {exam}.", Grid.of_columns(columns, n_labels=0)]


def checked_sizes(sizes: Iterable[int] | None, most: int, owner: str) -> tuple[int, ...]:
    """Return numbers of rows in ascending order; by default, even steps up to the most."""
    if sizes is None:
        sizes = [-(-most * step // _DEFAULT_POINTS) for step in range(1, _DEFAULT_POINTS + 1)]
    if not isinstance(sizes, Iterable) or not (sizes := list(sizes)):
        raise SettingError(f"{owner}: sizes must list numbers of rows, not {quoted(sizes)}.")
    for size in sizes:
        if not integer(at_least=1).accepts(size):
            raise SettingError(
                caller(owner),
                "each of ",
                Option("sizes"),
                ", being a number of rows, must be a whole number of at least 1, "
                f"not {quoted(size)}.",
            )
        if size > most:
            raise SettingError(
                caller(owner),
                Option("sizes"),
                f" has {size:,}, but only {most:,} rows can be used.",
            )
    return tuple(sorted(set(map(int, sizes))))


@frozen(eq=False)
class _Thinned(Folds):
    """Folds that train on the ``size`` rows whose turns come first."""

    turns: Ints = field(kw_only=True)
    size: int = field(kw_only=True)

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        for train, test in super().__iter__():
            yield train[np.sort(self.turns[train].argsort()[: self.size])], test


def _turns(data: Dataset, random_state: int) -> Ints:
    """Return each row's place in a random order that spreads every class evenly."""
    rng = np.random.default_rng([random_state, 1])  # independent of the folds
    counts = np.bincount(data.class_codes)
    rows = stratified_order(data.class_codes, rng)
    offsets = rng.random(len(counts)).repeat(counts)
    positions = np.empty(len(data))
    positions[rows] = (ranges(np.zeros_like(counts), counts) + offsets) / counts.repeat(counts)
    if data.weights is not None:
        positions[data.weights == 0] += 1
    return positions.argsort(kind="stable").argsort()
