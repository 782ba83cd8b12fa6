"""An error rate with its interval, and the predictions and the models behind it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import astuple, frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Floats, Ints, run_starts
from cuelearn._errors import Option, warn
from cuelearn._settings import RandomState
from cuelearn._version import __version__
from cuelearn.data import Dataset, Value, value_array, value_order
from cuelearn.evaluation import _analysis, _effects
from cuelearn.evaluation._held_out import HeldOut
from cuelearn.evaluation._inputs import decisions, places_in
from cuelearn.evaluation._markup import Block
from cuelearn.evaluation._measures import ERROR, METRICS, Metric, Outcomes, Score, metric_named
from cuelearn.evaluation._tables import Table, Tabular, defined
from cuelearn.learners import certain
from cuelearn.models import Model

OPTIMISTIC = "optimistic: measured on the folds that chose the features"

_MOST_MODELS_KEPT = 100
"""With more folds, as in leave-one-out, the models are looked at one at a time."""
_MOST_CELLS = 500_000
"""Of the probabilities that are found at once."""


@frozen(eq=False, slots=False)
class FoldModels:
    """The models behind an estimate. They are learned again when needed, so sweeps stay small."""

    count: int
    build: Callable[[int], Any]
    """Returns the model of a fold, given its number."""
    places: Callable[[Any], Ints]
    """Returns the place of each of a model's classes among the estimate's possible ones."""
    maker: Any
    """The learner, or the finished model."""

    @cached_property
    def kept(self) -> tuple[Any, ...]:
        return tuple(map(self.build, range(self.count)))

    def __getitem__(self, fold: int) -> Any:
        return self.kept[fold] if self.count <= _MOST_MODELS_KEPT else self.build(fold)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self.count))


@frozen(eq=False, repr=False, slots=False)
class Estimate(Tabular):
    """How well a learner or a model does on rows that it was not trained on.

    ``print`` gives the error and its margin, and :meth:`report` adds the figures for each class.
    Rows count by their weights. Whatever is indexed by class follows :attr:`classes`. What needs
    the folds' models, as :attr:`probabilities` does, learns them again when it is first used.

    Attributes:
        size: The mean size of the models: a tree's leaves, a rule set's conditions or a
            scorecard's terms.
        fit_seconds: The mean time to train and test one model. Fits that share their work share
            its time.
        optimistic: Whether these same folds chose the features, which makes the error too low.
    """

    _held_out: HeldOut
    _answers: Ints
    """For each test, a place in ``_possible``, which begins with the data's classes."""
    _possible: tuple[Value, ...]
    _models: FoldModels
    size: float | None = None
    fit_seconds: float | None = None
    optimistic: bool = False
    _known_probabilities: Floats | None = None
    """(tests, ``_possible``), if they were found along with the answers."""

    @property
    def error(self) -> float:
        """The share of all tests that failed; with a named ``interval``, the mean of the folds."""
        is_pooled = self._held_out.interval is None
        return self.pooled_error if is_pooled else float(self.fold_errors.mean())

    @property
    def margin(self) -> float:
        """How far the 95% :attr:`interval` reaches from the error, on its longer side."""
        return float(self.measure("error").margin)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the error."""
        score = self.measure("error")
        return score.low, score.high

    @property
    def pooled_error(self) -> float:
        """The share of all tests that failed, whichever ``interval`` was named."""
        return float(np.average(self._wrong, weights=self._held_out.counts))

    @property
    def fold_errors(self) -> Floats:
        """The error rate of each fold, repeat after repeat."""
        return self._held_out.fold_errors(self._wrong)

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that are tested or predicted."""
        return self._value(METRICS["macro_f1"])

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that are tested."""
        return self._value(METRICS["balanced_accuracy"])

    @property
    def kappa(self) -> float:
        """Cohen's kappa of the predictions and the labels; NaN if all are one class."""
        return self._value(METRICS["kappa"])

    @property
    def log_loss(self) -> float:
        """The mean of −ln p(true class). A probability of 0 counts as 2⁻⁵², and so costs 36."""
        return self._value(METRICS["log_loss"])

    @property
    def auc(self) -> float:
        """The area under the ROC curve, within each fold; NaN if only one class is tested.

        With more than two classes, it is the mean of each tested class's area against the rest.
        It is refused if no fold tests two classes, as under leave-one-out.
        """
        return self._value(METRICS["auc"])

    @property
    def data(self) -> Dataset:
        """The rows that were dealt into folds, or the test set."""
        return self._held_out.data

    @property
    def predictions(self) -> NDArray[Any]:
        """Each row's class as predicted when it was first tested; None if it never was."""
        return self._by_row(value_array(self._possible).take(self._answers), None)

    @property
    def probabilities(self) -> Floats:
        """Each row's probability of each class when it was first tested; NaN if it never was."""
        return self._by_row(self._probabilities, np.nan)

    @property
    def models(self) -> tuple[Any, ...]:
        """The model of each fold."""
        return self._models.kept

    @property
    def made_by(self) -> str | None:
        """The learner with its settings, and the version; None for a model that does not say."""
        if isinstance(maker := self._models.maker, Model):
            return maker.made_by
        settings = re.sub(r" at 0x\w+", "", repr(getattr(maker, "estimator", maker)))
        return f"{' '.join(settings.split())} in cuelearn {__version__}"

    @cached_property
    def classes(self) -> tuple[Value, ...]:
        """The classes of the data and of the model, sorted."""
        return tuple(sorted(self._possible, key=value_order))

    @property
    def confusion(self) -> NDArray[Any]:
        """The number of tests for each true class (row) and predicted class (column)."""
        outcomes, count = self._outcomes, len(self.classes)
        cells = outcomes.truth * count + outcomes.predicted
        return np.bincount(cells, self._held_out.weights, count * count).reshape(count, count)

    @property
    def precision(self) -> dict[Value, float]:
        """For each class, the share of its predictions that are right; 0 if there are none."""
        _, predicted, correct = self._class_totals
        return self._by_class(correct, predicted)

    @property
    def recall(self) -> dict[Value, float]:
        """For each class, the share of its rows that are found; 0 if there are none."""
        actual, _, correct = self._class_totals
        return self._by_class(correct, actual)

    @property
    def f1(self) -> dict[Value, float]:
        """For each class, the harmonic mean of precision and recall."""
        actual, predicted, correct = self._class_totals
        return self._by_class(2 * correct, actual + predicted)

    def measure(self, name: str) -> Score:
        """Return a measure's ``value``, and the ``low``, ``high`` and ``margin`` of its interval.

        Except for the error, a learner's has at least twice the variance of independent rows.

        Args:
            name: ``"error"``, ``"macro_f1"``, ``"balanced_accuracy"``, ``"kappa"``, ``"log_loss"``
                or ``"auc"``.
        """
        metric, held_out = metric_named(name, "measure"), self._held_out
        if name not in self._scores:
            held_out.check_metric(metric)
            if metric is ERROR:
                score = held_out.error_score(self._wrong)
            else:
                rates = metric.compute(self._outcomes, held_out.counts, held_out.variances)
                # A few rows of a rare class sway both the models and these measures, and the folds
                # are too small to show it.
                score = held_out.score(
                    rates, lambda: self._by_part(metric, held_out.parts), least=2
                )
            self._scores[name] = Score(*map(float, astuple(score)))
        return self._scores[name]

    def measures(self) -> Table:
        """Return each ``measure`` with its ``value``, ``margin``, ``low`` and ``high``."""
        return _analysis.measures(self)

    def confusions(self) -> Table:
        """Return each pair of a ``true`` and a wrongly ``predicted`` class, most ``rows`` first."""
        return _analysis.confusions(self)

    def errors_by(self, name: Any, *, bins: int | None = None) -> Table:
        """Break the error down by the values of a column.

        Args:
            name: A feature, the group, a piece of metadata or the target; or else one value for
                each row. The models need not have used it. A text is broken down by its words.
            bins: Cut a numeric feature into at most so many ranges, with about as many rows each.

        Returns:
            Each ``value`` with its ``rows`` and their ``error``, and the ``majority`` class of
            those same rows with its ``majority_error``. The commonest values come first, unless
            values have an order. None is the missing value. The table has the column's ``name``.
        """
        return _analysis.errors_by(self, name, bins)

    def mistakes(self, limit: int | None = None, *, file_rows: bool = False) -> Table:
        """List the rows that were misclassified when they were first tested.

        Args:
            limit: The most rows to list; by default all.
            file_rows: Number the records as a file's rows: from 1, and skipped rows count too.

        Returns:
            Each ``row``, the most confident first, with its ``true`` and ``predicted`` class, the
            latter's probability as ``confidence``, the ``rule`` or path that decided, and all its
            columns. A column with one of these five names gets `` (column)`` after it. The table's
            ``rows`` can go to :meth:`Dataset.take`.
        """
        return _analysis.mistakes(self, limit, file_rows)

    def stability(self) -> Table:
        """Count the folds' models that have each feature, test and rule.

        A test and its opposite count as one. The parts of a keyed model count for each key apart.

        Returns:
            Each piece's ``kind`` and ``name``, and the ``models`` and their ``share`` that have
            it. The table has ``n_models``.
        """
        return _analysis.stability(self._models)

    def importance(
        self,
        together: Mapping[str, Iterable[str]] | Iterable[Iterable[str]] = (),
        *,
        shuffles: int = 5,
        random_state: RandomState = 0,
    ) -> Table:
        """Measure how much the held-out log loss rises when a feature is shuffled among the rows.

        The interval is Student's over the folds or groups, with twice the standard error of
        independent folds, since the same rows both teach the models and test them.

        Args:
            together: Lists of related features, or a dict of them by name. Each list is shuffled
                as one, since either of two such features can stand in for the other.
            shuffles: How many shuffles to average over.
            random_state: Their seed: a whole number, None, or a numpy generator.

        Returns:
            Each ``feature``, most important first, with its ``importance`` and the ``low`` and
            ``high`` ends of its 95% interval.
        """
        return _effects.importance(self, together, shuffles, random_state)

    def effects(self, name: str, values: Iterable[Any] | None = None) -> Table:
        """Find each class's mean probability if all rows had a value, and the rest as observed.

        The interval is from the jackknife over the folds' models, and is never narrower than the
        rows with that value allow. Of large data, 10,000 rows are averaged.

        Args:
            name: A nominal or numeric feature.
            values: The values to try. By default they are the thirty commonest or, of a number
                with more than twelve, ten that are spread evenly over the rows.

        Returns:
            Each ``class`` and ``value`` with its ``probability``, the ``low`` and ``high`` ends of
            its 95% interval, and the ``rows`` that have the value or lie nearest to it. The table
            has the ``feature``.
        """
        return _effects.effects(self, name, values)

    def report(self) -> str:
        """Return the error, each class's precision, recall and F1, and the confusions, as text."""
        return Tabular.__str__(self)

    def to_records(self) -> list[dict[str, Any]]:
        """Return each class with its number of tests, precision, recall and F1."""
        precision, recall, f1 = self.precision, self.recall, self.f1
        return [
            {"class": c, "rows": rows, "precision": precision[c], "recall": recall[c], "f1": f1[c]}
            for c, rows in zip(self.classes, self._class_totals[0].tolist(), strict=True)
        ]

    def __str__(self) -> str:
        (figures,) = ERROR.column([self.measure("error")])
        return f"error {figures} ({OPTIMISTIC})" if self.optimistic else f"error {figures}"

    def __repr__(self) -> str:
        return f"<Estimate: {self}, on {self._held_out}>"

    def _blocks(self) -> list[Block]:
        return [f"{self}, on {self._held_out}", *_analysis.class_blocks(self)]

    def _summary(self, metric: str) -> dict[str, Any]:
        """Return the fields that stand for this estimate in the record of a larger result."""
        names = ("error", "margin", "pooled_error", "size", "fit_seconds")
        summary = {name: getattr(self, name) for name in names}
        if metric != "error":
            score = self.measure(metric)
            summary |= {metric: defined(score.value), f"{metric}_margin": defined(score.margin)}
        return summary

    def _value(self, metric: Metric, kept: Any = 1.0) -> float:
        """Return a measure over all tests, or over those that are kept."""
        self._held_out.check_metric(metric)
        weights = self._held_out.counts * kept
        return float(metric.compute(self._outcomes, weights, weights).value)

    def _by_part(self, metric: Metric, parts: Ints) -> Floats:
        return self._held_out.jackknife(lambda kept: self._value(metric, kept), parts)

    def _by_fold(self, tests: Ints) -> Iterator[tuple[Any, Ints]]:
        """Yield each model with its own of these tests, which ascend."""
        folds = self._held_out.fold_of[tests]
        for own in np.split(tests, run_starts(folds)[1:]) if len(tests) else ():
            yield self._models[self._held_out.fold_of[own[0]]], own

    def _asked(self, model: Model, data: Dataset) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yield some rows at a time, with a fold's model's answers and probabilities by class."""
        places, count = self._places[self._models.places(model)], len(self.classes)
        step = max(1, _MOST_CELLS // count)
        for start in range(0, len(data), step):
            rows = np.arange(start, min(start + step, len(data)))
            yield (
                rows,
                *decisions(model, data if step >= len(data) else data.take(rows), places, count),
            )

    def _probabilities_of(self, tests: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield some of these ascending tests at a time, with their probabilities by class."""
        predicted, is_repeatable = self._outcomes.predicted, True
        if self._known_probabilities is not None:
            yield tests, self._known_probabilities[tests][:, self._places.argsort()]
            return
        for model, own in self._by_fold(tests):
            if not isinstance(model, Model):  # a fitted estimator that gave evaluate none
                yield own, certain(model, predicted[own], len(self.classes))
                continue
            for rows, answers, found in self._asked(
                model, self.data.take(self._held_out.rows[own])
            ):
                is_repeatable &= np.array_equal(answers, predicted[own[rows]])
                yield own[rows], found
        if not is_repeatable:
            warn(
                "Learned again for their probabilities, the models predicted otherwise than at "
                "first. Let the learner take a ",
                Option("random_state"),
                ", so that both describe the same models.",
            )

    def _by_row(self, by_test: NDArray[Any], untested: Any) -> NDArray[Any]:
        first, n_rows = self._held_out.first_tests, len(self.data)
        if len(first) == n_rows:
            return by_test[first]
        by_row = np.full((n_rows, *by_test.shape[1:]), untested)
        by_row[self._held_out.rows[first]] = by_test[first]
        return by_row

    def _by_class(self, parts: NDArray[Any], wholes: NDArray[Any]) -> dict[Value, float]:
        shares = np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)
        return dict(zip(self.classes, shares.tolist(), strict=True))

    def _all_probabilities(self) -> Floats:
        return self._probabilities

    @cached_property
    def _probabilities(self) -> Floats:
        probabilities = np.empty((len(self._answers), len(self.classes)))
        for tests, found in self._probabilities_of(np.arange(len(self._answers))):
            probabilities[tests] = found
        return probabilities

    @cached_property
    def _outcomes(self) -> Outcomes:
        held_out = self._held_out
        truth, predicted = self._places[held_out.truth], self._places[self._answers]
        sources = None if held_out.has_one_model else held_out.fold_of
        return Outcomes(truth, predicted, len(self.classes), sources, self._all_probabilities)

    @cached_property
    def _scores(self) -> dict[str, Score]:
        return {}

    @cached_property
    def _wrong(self) -> Bools:
        wrong: Bools = self._answers != self._held_out.truth
        return wrong

    @cached_property
    def _places(self) -> Ints:
        """The place of each of ``_possible`` among the sorted classes."""
        return places_in(self.classes, self._possible)

    @cached_property
    def _class_totals(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        return self._outcomes.totals(self._held_out.weights)
