"""Try every subset of the features, and choose as Di Eugenio et al. (1997, §4.3) do."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from attrs import astuple, define, evolve, frozen
from typing_extensions import Unpack

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn._errors import Option, SettingError, Wording, caller, quoted
from cuelearn._settings import NONE, Allowed, integer, one_of
from cuelearn.data import Dataset, labelled_dataset
from cuelearn.evaluation._distributions import NORMAL_95, t_95
from cuelearn.evaluation._estimate import Estimate
from cuelearn.evaluation._inputs import FEATURE_NAME, names_in, refuse_sequences
from cuelearn.evaluation._jobs import Runner
from cuelearn.evaluation._markup import Block, Grid
from cuelearn.evaluation._measures import ERROR, Score
from cuelearn.evaluation._resampling import (
    MOST_ROWS_IN_A_JOB,
    Plan,
    Resampling,
    Results,
    Task,
    results_of,
)
from cuelearn.evaluation._selection import SearchClassifier, Selection, nested, search_task
from cuelearn.evaluation._tables import UnknownName, amount, counted, defined
from cuelearn.learners import Learner, Trials, fit_model, run_trials, shares_work
from cuelearn.models import Model, Tree

Measure: TypeAlias = Literal["held_out", "held_out_overlap", "estimated"]
Subset: TypeAlias = tuple[str, ...]

_OWNER = "search_subsets"
_SETTINGS = {
    "prefer_root": FEATURE_NAME | NONE,
    "measure": one_of("held_out", "held_out_overlap", "estimated"),
    "max_features": integer(at_least=1) | NONE,
}
_MOST_SUBSETS = 100_000
_MOST_ANSWERS_KEPT = 10_000_000
_MOST_SHOWN = 10


def search_subsets(
    learner: Any,
    data: Any,
    y: Any = None,
    *,
    prefer_root: str | None = None,
    measure: Measure = "held_out",
    max_features: int | None = None,
    metric: str = "error",
    **resampling: Unpack[Resampling],
) -> SubsetSearch:
    """Cross-validate every non-empty subset of at most ``max_features`` features, and choose one.

    The leader is the subset with the lowest upper bound on its error. Of the subsets equivalent to
    it, the choice is the simplest: fewest features, then smallest model on all rows, then lowest
    error. If any of their trees tests ``prefer_root`` first, only those are considered.

    As in the paper, the intervals of this choice are Student's over the folds, which are narrower
    than those printed. ``measure`` says which subsets are equivalent to the leader:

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
        metric: The name of the measure to judge by; see :meth:`Estimate.measure`.
        **resampling: ``folds`` and the other arguments of :func:`cross_validate`.

    Returns:
        A table with the ``best`` features, their ``model``, and an honest ``estimate``, for which
        the search is run again in each fold when it is first asked for. It also has the
        ``equivalent`` subsets, and every subset's own ``estimates``. A subset is a tuple of names
        in column order.

    Example:
        >>> import cuelearn as cl
        >>> table = {"pause": [0.1, 0.9] * 20, "length": [1, 1, 2, 2] * 10}
        >>> cl.search_subsets(cl.C45Classifier(), table, ["no", "yes"] * 20).best
        ('pause',)
    """
    plan = Plan.of(_OWNER, resampling)
    settings = {"prefer_root": prefer_root, "measure": measure, "max_features": max_features}
    for name, allowed in _SETTINGS.items():
        allowed.check(settings[name], name, _OWNER)
    refuse_sequences(learner, plan.owner)
    data = labelled_dataset(data, y)
    task = search_task(learner, data, metric, plan)
    root = None if prefer_root is None else data.schema.position(prefer_root)
    masks, held_out = _all_subsets(task.masks, max_features), task.held_out
    _check_tree_options(task, measure, prefer_root)

    task, results, scores = _sweep(evolve(task, masks=masks), plan.runner)
    if measure == "estimated":
        scores[measure] = evolve(held_out, interval="wilson").fold_score(results.estimated_errors)
    deciding, is_one = scores.get(measure, scores[metric]), held_out.has_one_model
    quantile = NORMAL_95 if is_one else t_95(held_out.plain_spread(results.errors[0])[1])
    losses = task.metric.loss(deciding.value)
    margins = quantile * np.nan_to_num(deciding.standard_error)
    lowest_plausible = losses if measure == "held_out" else losses - margins
    equivalent = (lowest_plausible <= (losses + margins).min() + TOLERANCE).nonzero()[0]

    sizes, roots = _fit_all_rows(task.learner, data, masks[equivalent], plan.runner)
    lacks_root = np.zeros(len(roots)) if root is None else roots != root
    levels = np.rint(losses[equivalent] / TOLERANCE)
    order = np.lexsort((levels, np.nan_to_num(sizes), masks[equivalent].sum(axis=1), lacks_root))
    search, runner = nested(SubsetSearchClassifier, task, plan, **settings)
    ranked = equivalent[order], sizes[order], roots[order]
    best = names_in(data, masks[equivalent[order[0]]])
    return SubsetSearch(best, task, search, runner, results, scores, *ranked, prefer_root)


@define(slots=False, eq=False, kw_only=True, repr=False)
class SubsetSearchClassifier(SearchClassifier):
    """Run :func:`search_subsets` on the training rows, and fit ``learner`` on its choice.

    Args:
        learner: A learner or a scikit-learn classifier.
        folds: The search's folds; it has fewer if the training rows have fewer groups.
        repeats: How many times they are dealt.
        random_state: The seed for dealing: a whole number, None, or a numpy generator.
        metric: What the search judges by, as in :func:`compare`.
        prefer_root: The feature that a tree should test first, if one that does is as good.
        measure: Which subsets count as equivalent; see :func:`search_subsets`.
        max_features: The size of the largest subsets to try.
    """

    prefer_root: str | None = None
    measure: Measure = "held_out"
    max_features: int | None = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {**SearchClassifier._ALLOWED, **_SETTINGS}

    def _search(self, data: Dataset, **resampling: Any) -> Selection:
        settings = {name: getattr(self, name) for name in _SETTINGS}
        return search_subsets(self.learner, data, **settings, **resampling)


@frozen(eq=False, repr=False, slots=False)
class SubsetSearch(Selection):
    """The scores of all subsets, and the choice among them."""

    _results: Results
    _scores: Mapping[str, Score]
    """Arrays for all subsets, by the measure's name. The trees' own errors are "estimated"."""
    _equivalent: Ints
    """The numbers of the equivalent subsets, in order of preference."""
    _sizes: Floats
    _roots: Ints
    """The size and the root of each equivalent subset's model on all rows."""
    _prefer_root: str | None

    @property
    def equivalent(self) -> list[Subset]:
        """The subsets that are as good as the leader, from the chosen one to the least simple."""
        return [self._subset(number) for number in self._equivalent]

    @cached_property
    def estimates(self) -> Mapping[Subset, Estimate]:
        """Each subset's estimate, built when it is looked up. The chosen one's is optimistic."""
        numbers = {self._subset(number): number for number in range(len(self._task.masks))}
        return _Estimates(self, numbers)

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each subset, from the smallest subsets to the largest."""
        numbers = np.arange(len(self._task.masks))
        columns = {
            "n_features": self._task.masks.sum(axis=1),
            "error": self._scores["error"].value,
            "margin": self._scores["error"].margin,
            "estimated_error": self._results.estimated_errors.mean(axis=1),
            "size": self._results.sizes.mean(axis=1),
            "equivalent": np.isin(numbers, self._equivalent),
            "chosen": numbers == self._equivalent[0],
        }
        if self.metric != "error":
            columns[self.metric] = self._scores[self.metric].value
            columns[f"{self.metric}_margin"] = self._scores[self.metric].margin
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [
            {"features": self._subset(number)}
            | {name: defined(v) for name, v in zip(columns, row, strict=True)}
            for number, row in enumerate(rows)
        ]

    def _subset(self, number: int) -> Subset:
        return names_in(self._task.held_out.data, self._task.masks[number])

    def _blocks(self) -> list[Block]:
        task, shown = self._task, self._equivalent[:_MOST_SHOWN]
        names = [*task.held_out.data.feature_names, "-"]
        columns = [("features", [", ".join(self._subset(number)) for number in shown])]
        if (self._roots >= 0).any():
            columns.append(("root", [names[root] for root in self._roots[:_MOST_SHOWN]]))
        n_labels = len(columns)
        columns.append((task.metric.title, self._column(self.metric, shown)))
        if "estimated" in self._scores:
            columns.append(("estimated", self._column("estimated", shown)))
        if not np.isnan(self._sizes).any():
            columns.append(("size", list(map(amount, self._sizes[:_MOST_SHOWN]))))
        title = (
            f"Tried {counted(len(task.masks), 'subset')} on {task.held_out}. "
            f"Equivalent to the best: {len(self._equivalent):,}. The simplest"
        )
        if self._prefer_root is None:
            title += ":"
        elif names[self._roots[0]] == self._prefer_root:
            title += f", preferring {self._prefer_root} at the root:"
        else:
            title += f" (none has {self._prefer_root} at the root):"
        return [title, Grid.of_columns(columns, n_labels), *self._choice()]

    def _column(self, name: str, numbers: Ints) -> list[str]:
        figures = np.array(astuple(self._scores[name]))[:, numbers]
        return self._task.metric.column(Score(*each) for each in figures.T)


class _Estimates(Mapping[Subset, Estimate]):
    def __init__(self, search: SubsetSearch, numbers: dict[Subset, int]) -> None:
        self._search, self._numbers = search, numbers

    def __getitem__(self, subset: Subset) -> Estimate:
        if subset not in self:
            raise UnknownName(
                f"No subset {quoted(subset)} was tried. Give a tuple of names in column order."
            )
        search, number = self._search, self._numbers[subset]
        task, results = search._task.for_set(number), search._results
        if not search._task.keep_answers:
            (results,), number = results_of([task], Runner("estimate")), 0
        return task.estimate(results, number, optimistic=subset == search.best)

    def __contains__(self, subset: object) -> bool:
        return isinstance(subset, tuple) and subset in self._numbers

    def __iter__(self) -> Iterator[Subset]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return f"<the estimates of {counted(len(self), 'subset')}>"


def _sweep(task: Task, runner: Runner) -> tuple[Task, Results, dict[str, Score]]:
    """Score very many sets in bounded memory, by error and by the task's metric."""
    held_out, n_sets = task.held_out, len(task.masks)
    room = len(held_out.rows)
    if task.metric.needs_probabilities:
        room *= 8 * len(held_out.data.classes)  # a probability takes the room of eight answers
    final = evolve(task, keep_answers=n_sets * room <= _MOST_ANSWERS_KEPT)
    if task.metric is ERROR and not held_out.has_one_model:
        (results,) = results_of([final], runner)
        return final, results, {"error": held_out.fold_score(results.errors)}

    # Other figures need the answers, so the sets are scored a batch at a time.
    step, batches = max(1, _MOST_ANSWERS_KEPT // room), []
    found: dict[str, list[tuple[float, ...]]] = {task.metric.name: []}
    if held_out.has_one_model:
        found["error"] = []
    with runner.started(task.n_fits, task.n_fits) as run:
        for start in range(0, n_sets, step):
            batch = evolve(task, masks=task.masks[start : start + step])
            (results,) = results_of([batch], runner, run)
            for number in range(len(batch.masks)):
                estimate = batch.for_set(number).estimate(results, number)
                for name, rows in found.items():
                    rows.append(astuple(estimate.measure(name)))
            batches.append(results if final.keep_answers else results.without_answers())
    scores = {name: Score(*np.array(rows).T) for name, rows in found.items()}
    results = Results.join(batches, axis=0)
    return (
        final,
        results,
        {"error": scores.get("error") or held_out.fold_score(results.errors)} | scores,
    )


def _all_subsets(needed: Bools, max_features: int | None) -> Bools:
    """Return the masks of the subsets, smallest first, each with the features that are needed."""
    free = (~needed[0]).nonzero()[0].tolist()
    n_features = len(free)
    sizes = range(1, min(n_features, max_features or n_features) + 1)
    count = 0
    for size in sizes:
        count += math.comb(n_features, size)
        if count > _MOST_SUBSETS:
            cap: Any = (", or set ", Option("max_features", size - 1)) if size > 1 else ()
            raise SettingError(
                caller(_OWNER),
                f"{n_features:,} features make more than the limit of {_MOST_SUBSETS:,} "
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


def _check_tree_options(task: Task, measure: Measure, prefer_root: str | None) -> None:
    """Fit one small model to see whether the options that are only for trees can be met."""
    if measure != "estimated" and prefer_root is None:
        return
    option = Option("measure", measure) if measure == "estimated" else Option("prefer_root")
    if measure == "estimated" and task.metric is not ERROR:
        raise SettingError(
            option, " goes by errors, not by ", Option("metric", task.metric.name), "."
        )
    if measure == "estimated" and task.held_out.has_one_model:
        raise SettingError(caller(_OWNER), option, " needs several folds.")
    data = task.held_out.data
    model = fit_model(
        task.learner, data.select(names_in(data, task.masks[0]) or data.feature_names[:1])
    )
    if not isinstance(model, Tree):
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
