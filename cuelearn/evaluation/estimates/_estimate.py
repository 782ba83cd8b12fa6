"""An error rate with its margin, and the predictions behind it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import Option, warn
from cuelearn.data import Value, value_array, value_order
from cuelearn.evaluation._tables import Block, Tabular, defined
from cuelearn.evaluation.analysis._classes import class_blocks
from cuelearn.evaluation.analysis._errors_by import ErrorsBy, errors_by
from cuelearn.evaluation.analysis._mistakes import Mistakes, mistakes
from cuelearn.evaluation.analysis._stability import Stability, stability
from cuelearn.evaluation.estimates._exam import Exam, Score
from cuelearn.evaluation.estimates._fold_models import FoldModels, judged
from cuelearn.evaluation.estimates._measures import ERROR, METRICS, Measured, Measures, Outcomes
from cuelearn.learners import certain
from cuelearn.models import Model

OPTIMISTIC = "optimistic: measured on the folds that chose the features"


@frozen(eq=False, repr=False, slots=False)
class Estimate(Measured, Tabular):
    """How well a learner or a model does on rows that it was not trained on.

    ``print`` gives the error and its margin, and :meth:`report` adds the figures for each class.
    Rows count by their weights. Whatever is indexed by class follows :attr:`classes`. What needs
    the folds' models, as :attr:`probabilities` does, learns them again when it is first used.

    Attributes:
        size: The mean size of the models: a tree's nodes or a rule set's conditions.
        fit_seconds: The mean time to train and test one model. Fits that share their work share
            its time.
        optimistic: Whether these same folds chose the features, which makes the error too low.
    """

    _exam: Exam
    _answers: Ints
    """For each test, a place in ``_possible``, which begins with the data's classes."""
    _possible: tuple[Value, ...]
    _build_models: Callable[[int], Any]
    """Returns the model of a fold, given its number."""
    size: float | None = None
    fit_seconds: float | None = None
    optimistic: bool = False
    _known_probabilities: Floats | None = None
    """(tests, ``_possible``), if they were found along with the answers."""

    @property
    def error(self) -> float:
        """The mean of the folds' error rates."""
        return float(self.fold_errors.mean())

    @property
    def margin(self) -> float:
        """How far the 95% :attr:`interval` reaches from the error, on its longer side."""
        return self._score("error").margin

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the error: Student's over folds that vary, otherwise Wilson's."""
        score = self._score("error")
        return score.low, score.high

    @property
    def pooled_error(self) -> float:
        """The error rate over all tested rows together."""
        return float(np.average(self._wrong, weights=self._exam.weights))

    @property
    def fold_errors(self) -> Floats:
        """The error rate of each fold, repeat after repeat."""
        return self._exam.fold_errors(self._wrong)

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

    @cached_property
    def classes(self) -> tuple[Value, ...]:
        """The classes of the data and of the model, sorted."""
        return tuple(sorted(self._possible, key=value_order))

    @property
    def confusion(self) -> NDArray[Any]:
        """The number of tests for each true class (row) and predicted class (column)."""
        count = len(self.classes)
        return np.bincount(self._cells, self._exam.weights, count * count).reshape(count, count)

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

    def measures(self) -> Measures:
        """Return a table of the error and every other measure, each with its 95% interval."""
        return Measures({name: self._score(name) for name in METRICS}, str(self._exam))

    def errors_by(self, name: Any, *, bins: int | None = None) -> ErrorsBy:
        """Break the error down by the values of a column.

        Args:
            name: A feature, the group, a piece of metadata or the target; or else one value for
                each row. The models need not have used it. A text is broken down by its words.
            bins: Cut a numeric feature into at most so many ranges, with about as many rows each.

        Returns:
            For each value, its rows, their error, and the error of its own majority class.
        """
        return errors_by(self, name, bins)

    def mistakes(self, limit: int | None = None) -> Mistakes:
        """List the rows that were misclassified when they were first tested.

        Args:
            limit: The most rows to list; by default all.

        Returns:
            The rows, the most confident first, with their values and the rule or path that decided.
        """
        return mistakes(self, limit)

    def stability(self) -> Stability:
        """Return how often each feature, test and rule recurs among the folds' models."""
        return stability(self._models)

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
        return self._headline("error")

    def __repr__(self) -> str:
        return f"<Estimate: {self}, on {self._exam}>"

    def _headline(self, metric: str) -> str:
        (figures,) = METRICS[metric].column([self._score(metric)])
        return f"{METRICS[metric].title} {figures}" + f" ({OPTIMISTIC})" * self.optimistic

    def _blocks(self) -> list[Block]:
        return [f"{self}, on {self._exam}", *class_blocks(self)]

    def _summary(self, metric: str) -> dict[str, Any]:
        """Return the fields that stand for this estimate in the record of a larger result."""
        names = ("error", "margin", "pooled_error", "size", "fit_seconds")
        summary = {name: getattr(self, name) for name in names}
        if metric != "error":
            score = self._score(metric)
            summary |= {metric: defined(score.value), f"{metric}_margin": defined(score.margin)}
        return summary

    def _pooled(self, metric: str) -> float:
        return METRICS[metric].compute(self._outcomes(), self._exam.shares)

    def _score(self, metric: str) -> Score:
        """Return a measure with its interval."""
        if metric not in self._scores:
            if metric != "error":
                value, limits = self._pooled(metric), METRICS[metric].limits
                score = self._exam.score(value, self._by_part(metric), limits)
            elif len(self._exam.folds) > 1:
                score = self._exam.score(self.error, self.fold_errors, ERROR.limits)
            else:
                score = self._exam.test_set_error(self._wrong)
            self._scores[metric] = score
        return self._scores[metric]

    def _by_part(self, metric: str, parts: Ints | None = None) -> Floats:
        """Return a measure's value for each of the exam's parts, or for each of these."""
        if metric == "error" and parts is None and len(self._exam.folds) > 1:
            return self.fold_errors
        measure = partial(METRICS[metric].compute, self._outcomes())
        return self._exam.pseudo_values(measure, self._exam.parts if parts is None else parts)

    def _outcomes(self) -> Outcomes:
        truth, predicted = self._places[self._exam.truth], self._places[self._answers]
        return Outcomes(truth, predicted, len(self.classes), lambda: self._probabilities)

    def _by_row(self, by_test: NDArray[Any], untested: Any) -> NDArray[Any]:
        exam = self._exam
        if len(exam.first_tests) == len(exam.data):
            return by_test[exam.first_tests]
        by_row = np.full((len(exam.data), *by_test.shape[1:]), untested)
        by_row[exam.rows[exam.first_tests]] = by_test[exam.first_tests]
        return by_row

    def _by_class(self, parts: NDArray[Any], wholes: NDArray[Any]) -> dict[Value, float]:
        shares = np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)
        return dict(zip(self.classes, shares.tolist(), strict=True))

    @cached_property
    def _models(self) -> FoldModels:
        return FoldModels(len(self._exam.folds), self._build_models)

    @cached_property
    def _scores(self) -> dict[str, Score]:
        return {}

    @cached_property
    def _probabilities(self) -> Floats:
        """(tests, classes)."""
        order = self._places.argsort()
        if self._known_probabilities is not None:
            return self._known_probabilities.take(order, axis=1)
        exam, is_repeatable = self._exam, True
        probabilities = np.empty((len(exam.rows), len(order)))
        for model, span in zip(self._models, exam.spans, strict=True):
            if not isinstance(model, Model):  # a fitted estimator that gave evaluate none
                return certain(model, self._places[self._answers], len(order))
            answers, found = judged(model, exam.data, exam.rows[span], self._possible, True)
            probabilities[span] = found.take(order, axis=1)
            is_repeatable &= np.array_equal(answers, self._answers[span])
        if not is_repeatable:
            warn(
                "Learned again for their probabilities, the models predicted otherwise than at "
                "first. Let the learner take a ",
                Option("random_state"),
                ", so that both describe the same models.",
            )
        return probabilities

    @cached_property
    def _wrong(self) -> Bools:
        wrong: Bools = self._answers != self._exam.truth
        return wrong

    @cached_property
    def _places(self) -> Ints:
        """The place of each of ``_possible`` among the sorted classes."""
        places = {label: place for place, label in enumerate(self.classes)}
        return np.array([places[label] for label in self._possible])

    @property
    def _cells(self) -> Ints:
        """Each test's place in the flattened confusion matrix."""
        outcomes = self._outcomes()
        return outcomes.truth * outcomes.n_classes + outcomes.predicted

    @cached_property
    def _class_totals(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        return self._outcomes().totals(self._exam.weights)
