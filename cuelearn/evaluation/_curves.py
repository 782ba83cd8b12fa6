"""How held-out quality changes with the training rows, and with the size of model allowed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, product
from typing import Any

import numpy as np
from attrs import asdict, evolve, field, frozen
from typing_extensions import Unpack

from cuelearn._arrays import TOLERANCE, Ints, ranges
from cuelearn._errors import Option, SettingError, Wording, caller, quoted, suggestion
from cuelearn._settings import integer
from cuelearn.data import Dataset, Folds, labelled_dataset, stratified_order
from cuelearn.evaluation._comparison import Cell, cell_names, find_cell
from cuelearn.evaluation._estimate import Estimate
from cuelearn.evaluation._inputs import (
    FeatureSets,
    all_features,
    as_learner,
    named_learners,
    named_masks,
    needed_features,
    refuse_sequences,
)
from cuelearn.evaluation._markup import Block, Grid
from cuelearn.evaluation._measures import METRICS, metric_named
from cuelearn.evaluation._resampling import Plan, Resampling, Results, Task, estimates_of
from cuelearn.evaluation._tables import Tabular, UnknownName, amount
from cuelearn.learners import Learner, fit_model, models_of_sizes, size_setting_of, unfitted_copy
from cuelearn.models import Model, PerKeyModel

_USUAL_POINTS = 10
_LIMITS = {
    "max_leaves": "leaves",
    "max_rules": "rules",
    "max_terms": "terms",
    "max_leaf_nodes": "leaves",
    "max_depth": "depth",
}
"""The usual names of a limit on size, best first, with what it counts."""
_LEAST_TOP_SIZE = 16


@frozen(eq=False, repr=False)
class Curve(Tabular):
    """An estimate at each of some sizes, for each learner and feature set.

    Attributes:
        sizes: The sizes, ascending.
        curves: The estimates, by the names of the learner and the feature set.
        metric: The name of the measure that is shown.
        heading: What the sizes are, in words.
    """

    sizes: tuple[int, ...]
    curves: Mapping[Cell, tuple[Estimate, ...]]
    metric: str
    heading: str

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each point of each curve."""
        return [
            self._point(cell, size) | estimate._summary(self.metric)
            for cell, curve in self.curves.items()
            for size, estimate in zip(self.sizes, curve, strict=True)
        ]

    def _point(self, cell: Cell, size: int) -> dict[str, Any]:
        return {"learner": cell[0], "feature_set": cell[1], "training_rows": size}

    def _columns(self) -> list[tuple[str, list[str]]]:
        figures = METRICS[self.metric].column
        return [(self.heading, list(map(amount, self.sizes)))] + [
            (name, figures(estimate.measure(self.metric) for estimate in self.curves[cell]))
            for cell, name in cell_names(self.curves).items()
        ]

    def _blocks(self) -> list[Block]:
        held_out = next(iter(self.curves.values()))[0]._held_out
        title = f"{METRICS[self.metric].heading} on {held_out}."
        return [title, Grid.of_columns(self._columns(), n_labels=0)]


class LearningCurve(Curve):
    """Curves over the number of training rows. Look one up as in a comparison."""

    def __getitem__(self, cell: Cell | str) -> tuple[Estimate, ...]:
        return self.curves[find_cell(cell, self.curves)]


class SizeCurve(Curve):
    """One curve over the limit on a model's size. ``curve[8]`` is one limit's estimate."""

    @property
    def estimates(self) -> dict[int, Estimate]:
        """The estimate at each size."""
        return dict(zip(self.sizes, *self.curves.values(), strict=True))

    @property
    def unit(self) -> str:
        """What a size counts: leaves, rules, terms, depth, or else the setting's name."""
        return self.heading.removesuffix(" allowed")

    @property
    def best(self) -> int:
        """The size that does best, the smallest model's on ties. Its figure is optimistic."""
        return self._smallest_within(0.0)

    @property
    def smallest(self) -> int:
        """The size with the smallest model that is as good as the best: within a standard error."""
        return self._smallest_within(self[self.best].measure(self.metric).standard_error)

    def __getitem__(self, size: int) -> Estimate:
        if size not in self.sizes:
            raise UnknownName(f"The size {quoted(size)} was not tried; see sizes.")
        return self.estimates[size]

    def _point(self, cell: Cell, size: int) -> dict[str, Any]:
        return {"allowed": size, "best": size == self.best, "smallest": size == self.smallest}

    def _blocks(self) -> list[Block]:
        notes = {self.smallest: "smallest as good as the best", self.best: "best"}
        if len(notes) == 1:
            notes[self.best] = "best, and the smallest as good"
        allowed, (_, figures) = self._columns()
        columns = [
            allowed,
            ("mean size", [amount(estimate.size) for estimate in self.estimates.values()]),
            (METRICS[self.metric].title, figures),
            ("", [notes.get(size, "") for size in self.sizes]),
        ]
        return [
            super()._blocks()[0],
            Grid.of_columns(columns, n_labels=0, n_notes=1),
            "As good means within one standard error. "
            "Mean size counts leaves, conditions or terms.",
        ]

    def _smallest_within(self, allowance: float) -> int:
        values = np.array([each.measure(self.metric).value for each in self.estimates.values()])
        losses = METRICS[self.metric].loss(values)
        is_good = losses <= losses.min() + np.nan_to_num(allowance) + TOLERANCE
        return min(compress(self.sizes, is_good), key=lambda size: self[size].size or 0)


def learning_curve(
    learners: Any,
    data: Any,
    y: Any = None,
    *,
    sizes: Iterable[int] | None = None,
    feature_sets: FeatureSets | None = None,
    metric: str = "error",
    **resampling: Unpack[Resampling],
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
        metric: The name of the measure to show; see :meth:`Estimate.measure`.
        **resampling: ``folds`` and the other arguments of :func:`cross_validate`.

    Returns:
        A table with the ``sizes``, in which ``result[learner, feature_set]`` is an estimate for
        each.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"pause": [0.1, 0.9] * 20}, ["no", "yes"] * 20
        >>> curve = cl.learning_curve({"tree": cl.C45Classifier()}, table, labels, sizes=[2, 20])
        >>> [estimate.error for estimate in curve["tree"]]
        [0.5, 0.0]
    """
    plan = Plan.of("learning_curve", resampling)
    refuse_sequences(learners, plan.owner)
    measure, data = metric_named(metric, plan.owner), labelled_dataset(data, y)
    named = named_learners(learners, data, plan.owner)
    set_names, masks = named_masks(feature_sets, data, plan.owner)
    whole = plan.held_out(data)
    sizes = row_counts(sizes, max(len(train) for train, _ in whole.folds), plan.owner)
    same: dict[str, Any] = asdict(whole.folds, recurse=False) | {"turns": _turns(data, plan.seed)}
    samples = [evolve(whole, folds=_Thinned(**same, size=size)) for size in sizes]
    tasks = [
        Task(learner, held_out, masks | needed_features(learner, data), measure)
        for learner in named.values()
        for held_out in samples
    ]
    points = dict(
        zip(product(named, sizes, set_names), estimates_of(tasks, plan.runner), strict=True)
    )
    curves = {
        (learner, name): tuple(points[learner, size, name] for size in sizes)
        for learner, name in product(named, set_names)
    }
    return LearningCurve(sizes, curves, metric, "training rows")


def row_counts(sizes: Iterable[int] | None, most: int, owner: str) -> tuple[int, ...]:
    """Return numbers of rows in ascending order; by default, even steps up to the most."""
    if sizes is None:
        sizes = [-(-most * step // _USUAL_POINTS) for step in range(1, _USUAL_POINTS + 1)]
    if (sizes := _checked_sizes(sizes, owner))[-1] > most:
        problem = f" has {sizes[-1]:,}, but only {most:,} rows can be used."
        raise SettingError(caller(owner), Option("sizes"), problem)
    return sizes


def _checked_sizes(sizes: Any, owner: str) -> tuple[int, ...]:
    given = list(sizes) if isinstance(sizes, Iterable) else []
    if not given or not all(map(integer(at_least=1).accepts, given)):
        problem = f" must list whole numbers of at least 1, not {quoted(given or sizes)}."
        raise SettingError(caller(owner), Option("sizes"), problem)
    return tuple(sorted(set(map(int, given))))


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


def size_curve(
    learner: Any,
    data: Any,
    sizes: Iterable[int] | None = None,
    *,
    y: Any = None,
    setting: str | None = None,
    metric: str = "error",
    **resampling: Unpack[Resampling],
) -> SizeCurve:
    """Cross-validate with each limit on the model's size, and find the smallest that will do.

    A learner whose one fit holds every size, as :class:`TreeClassifier`'s does, is fitted once for
    each fold.

    Args:
        learner: A learner or a scikit-learn classifier.
        data: A labelled :class:`Dataset`, or any table.
        sizes: The numbers of leaves, rules or terms to allow. By default they are 1, 2, 3, 4, 6, 8
            and so on, until past the size of the learner's own model of all rows. They replace
            the learner's own limit. In a keyed learner they limit each key's model.
        y: The table's labels.
        setting: The learner's setting that takes the sizes. By default it is the first that it,
            or a learner inside it, has of ``max_leaves``, ``max_rules``, ``max_terms``,
            ``max_leaf_nodes`` and ``max_depth``.
        metric: The name of the measure to judge by; see :meth:`Estimate.measure`.
        **resampling: ``folds`` and the other arguments of :func:`cross_validate`.

    Returns:
        A table with the ``sizes``, the ``best`` of them and the ``smallest`` that is as good.
        ``result[size]`` is an :class:`Estimate`.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"length": [1, 2, 3] * 20}, ["short", "middle", "long"] * 20
        >>> cl.size_curve(cl.TreeClassifier(), table, sizes=[2, 3, 4], y=labels).smallest
        3
    """
    plan, measure = Plan.of("size_curve", resampling), metric_named(metric, "size_curve")
    refuse_sequences(learner, plan.owner)
    if y is None and not isinstance(data, Dataset):
        raise SettingError("size_curve: give a table's labels as y=; the third argument is sizes.")
    if isinstance(learner, Model):
        raise SettingError("size_curve: a finished model has its size already; give a learner.")
    data = labelled_dataset(data, y)
    whole, is_ours = as_learner(learner, data, plan.owner), isinstance(learner, Learner)
    setting = _size_setting(whole if is_ours else learner, setting)
    task = Task(whole, plan.held_out(data), all_features(data), measure)
    unit = _LIMITS.get(setting.rpartition("__")[2], setting)
    path = setting if is_ours else f"estimator__{setting}"
    sizes = _checked_sizes(_ladder(whole, data, path, unit) if sizes is None else sizes, plan.owner)

    sized = [unfitted_copy(whole).set_params(**{path: size}) for size in sizes]
    tasks = [evolve(task, learner=as_learner(each, data, plan.owner)) for each in sized]
    if setting == size_setting_of(whole):
        task.held_out.check_metric(measure)
        jobs = [_EverySize(task.for_folds([n]), sizes) for n in range(len(task.held_out.folds))]
        results = Results.join(plan.runner.run(jobs), axis=1)
        estimates = [each.estimate(results, number) for number, each in enumerate(tasks)]
    else:
        estimates = estimates_of(tasks, plan.runner)
    curves = {(type(learner).__name__, "all"): tuple(estimates)}
    return SizeCurve(sizes, curves, metric, f"{unit} allowed")


@frozen(eq=False)
class _EverySize:
    """One fold's models of all sizes, from a single fit."""

    task: Task
    sizes: Sequence[int]
    n_fits: int = 1

    def run(self) -> Results:
        return Results.of_models(self.task, self._models())

    def _models(self) -> Iterator[Model]:
        ((train, _),) = self.task.held_out.folds
        data = self.task.held_out.data.take(train)
        yield from models_of_sizes(self.task.learner, data, self.sizes)


def _size_setting(learner: Any, given: str | None) -> str:
    known = list(learner.get_params()) if hasattr(learner, "get_params") else []
    subject = caller("size_curve"), Wording(type(learner).__name__, "this learner")
    if given is not None:
        if given not in known:
            raise SettingError(
                *subject, f" has no setting {quoted(given)}. {suggestion(given, known)}"
            )
        return given
    for limit in (size_setting_of(learner), *_LIMITS):
        # The last of several inner learners is the one that decides.
        if found := [name for name in known if name.rpartition("__")[2] == limit]:
            return str(limit if limit in found else found[-1])
    problem = " has no limit on leaves, rules or depth. Choose a learner that has, or name a "
    raise SettingError(*subject, problem, "whole-number ", Option("setting"), " to vary.")


def _ladder(learner: Learner[Model], data: Dataset, path: str, unit: str) -> Iterator[int]:
    """Yield 1, 2, 3, 4, 6, 8, 12 and so on, up to the size of the learner's own model."""
    top = _LEAST_TOP_SIZE
    if unit in ("leaves", "rules", "terms"):
        model = fit_model(learner, data)
        parts = model.models.values() if isinstance(model, PerKeyModel) else [model]
        top = max(top, *(getattr(part, f"n_{unit}", part.size) or 0 for part in parts))
    size = 2 if path.endswith("max_leaf_nodes") else 1  # the least that scikit-learn takes
    while size < top:
        yield size
        size += max(1, 2 ** (size.bit_length() - 1) // 2)
    yield size
