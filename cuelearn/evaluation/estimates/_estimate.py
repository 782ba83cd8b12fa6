"""An error rate with its margin, and the predictions behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Floats, Ints, sum_by_key
from cuelearn.data import Dataset, Folds, Value, value_array, value_order
from cuelearn.evaluation._tables import (
    Block,
    Table,
    Tabular,
    amount,
    counted,
    percent,
    with_margins,
)
from cuelearn.evaluation.statistics._distributions import NORMAL_95, t_95

OPTIMISTIC = "optimistic: measured on the folds that chose the features"
_MOST_CLASSES_SHOWN = 20
_MOST_CONFUSIONS_SHOWN = 10
_WIDEST_MATRIX = 100


@frozen(eq=False)
class Exam:
    """The rows that are tested, fold after fold, and how answers on them are marked."""

    data: Dataset
    folds: Folds

    @classmethod
    def of_all_rows(cls, data: Dataset) -> Exam:
        return cls(data.select([]), Folds(len(data), (np.arange(len(data)),)))

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate(self.folds.tests)

    @cached_property
    def truth(self) -> Ints:
        return self.data._class_codes[self.rows]

    @cached_property
    def weights(self) -> Floats | None:
        return None if self.data._weights is None else self.data._weights[self.rows]

    @cached_property
    def shares(self) -> Floats:
        """The weights over the largest, so that their squares cannot overflow."""
        return (
            np.ones(len(self.rows)) if self.weights is None else self.weights / self.weights.max()
        )

    @cached_property
    def test_to_training_ratio(self) -> float:
        return len(self.rows) / sum(len(train) for train, _ in self.folds)

    def tests_same_rows(self, other: Exam) -> bool:
        ours, theirs = self.folds.tests, other.folds.tests
        return (
            len(ours) == len(theirs)
            and all(map(np.array_equal, ours, theirs))
            and np.array_equal(np.asarray(self.data.labels), np.asarray(other.data.labels))
            and np.array_equal(self.shares, other.shares)
        )

    def fold_errors(self, wrong: Bools) -> Floats:
        """Return (..., folds) error rates, by weight, from (..., tested rows) mistakes."""
        lengths = np.array([len(test) for test in self.folds.tests])
        starts = lengths.cumsum() - lengths
        errors: Floats
        if self.weights is None:
            errors = np.add.reduceat(wrong, starts, axis=-1, dtype=np.int32) / lengths
        else:
            totals = np.add.reduceat(self.weights, starts)
            errors = np.add.reduceat(wrong * self.weights, starts, axis=-1) / totals
        return errors

    def margins(self, fold_errors: Floats) -> Floats:
        """Return the 95% margins of the means of (..., folds) error rates.

        That is t·s / √k for the k folds of one repeat: repeats reuse the same rows, so they steady
        the estimate without narrowing it. A single test set has the binomial z·√(e(1 − e) / n).
        """
        if len(self.folds) == 1:
            effective_rows = self.shares.sum() ** 2 / (self.shares**2).sum()
            errors = fold_errors[..., 0]
            margins = NORMAL_95 * np.sqrt(errors * (1 - errors) / effective_rows)
        else:
            k = max(2, round(len(self.folds) / self.folds.repeats))
            margins = t_95(k - 1) * fold_errors.std(axis=-1, ddof=1) / np.sqrt(k)
        return np.asarray(margins)

    def __str__(self) -> str:
        if len(self.folds) == 1:
            return counted(len(self.rows), "test row")
        is_even = len(self.rows) == self.folds.repeats * len(self.data)
        repeats = self.folds.repeats if is_even and len(self.folds) % self.folds.repeats == 0 else 1
        folds = f"{len(self.folds) // repeats:,} folds of {counted(len(self.data), 'row')}"
        return folds if repeats == 1 else f"{repeats} × {folds}"


@frozen(eq=False, repr=False, slots=False)
class Estimate(Tabular):
    """How often a learner or a model is wrong on rows that it was not trained on.

    ``print`` gives the error and its margin, and :meth:`report` adds the figures for each class.
    Rows count by their weights. Whatever is indexed by class follows :attr:`classes`.
    """

    _exam: Exam
    _answers: Ints
    """For each tested row, a place in ``_possible``, which begins with the data's classes."""
    _possible: tuple[Value, ...]
    _build_models: Callable[[], Sequence[Any]]
    size: float | None = None
    """The mean size of the models: a tree's nodes or a rule set's conditions."""
    fit_seconds: float | None = None
    """The mean time to train and test one model. Fits that share their work share its time."""
    optimistic: bool = False
    """Whether these same folds chose the features, which makes the error too low."""

    @property
    def error(self) -> float:
        """The mean of the folds' error rates."""
        return float(self.fold_errors.mean())

    @property
    def margin(self) -> float:
        """Half of the 95% interval: Student's t over folds, or binomial for one test set."""
        return float(self._exam.margins(self.fold_errors))

    @property
    def interval(self) -> tuple[float, float]:
        """The error less and plus its margin, kept between 0 and 1."""
        return max(0.0, self.error - self.margin), min(1.0, self.error + self.margin)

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
        rows, first = np.unique(self._exam.rows, return_index=True)
        labels = value_array(self._possible).take(self._answers[first])
        if len(rows) == len(self._exam.data):
            return labels
        predictions = np.full(len(self._exam.data), None)
        predictions[rows] = labels
        return predictions

    @cached_property
    def models(self) -> tuple[Any, ...]:
        """The model of each fold. They are not stored, but learned again when first asked for."""
        return tuple(self._build_models())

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

    def _summary(self) -> dict[str, Any]:
        """Return the fields that stand for this estimate in the record of a larger result."""
        names = ("error", "margin", "pooled_error", "size", "fit_seconds")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        caveat = f" ({OPTIMISTIC})" if self.optimistic else ""
        return f"error {error_column([self])[0]}{caveat}"

    def __repr__(self) -> str:
        return f"<Estimate: {self}, on {self._exam}>"

    def _blocks(self) -> list[Block]:
        records = self.to_records()
        if len(records) > _MOST_CLASSES_SHOWN:
            records.sort(key=lambda record: -record["rows"])
        rates = ("precision", "recall", "f1")
        rows = [
            [str(r["class"]), amount(r["rows"]), *(percent(r[rate]) for rate in rates)]
            for r in records
        ]
        header = ["class", "rows", "precision", "recall", "F1"]
        return [
            f"{self}, on {self._exam}",
            Table(header, rows, most_on_screen=_MOST_CLASSES_SHOWN),
            *self._confusion_blocks(),
        ]

    def _confusion_blocks(self) -> list[Block]:
        """Return the matrix if it fits on a screen, and otherwise its largest mistakes."""
        names = list(map(str, self.classes))
        corner = "true \\ predicted"
        width = max(map(len, [corner, *names])) + sum(max(len(name), 5) + 2 for name in names)
        if width <= _WIDEST_MATRIX:
            lines = zip(names, self.confusion.tolist(), strict=True)
            return [Table([corner, *names], [[name, *map(amount, row)] for name, row in lines])]
        weights = np.ones(len(self._cells)) if self._exam.weights is None else self._exam.weights
        mistaken = self._wrong & (weights > 0)
        if not mistaken.any():
            return []
        cells, totals = sum_by_key(self._cells[mistaken], weights[mistaken], len(names) ** 2)
        rows = [
            [*(names[code] for code in divmod(cells[n], len(names))), amount(totals[n])]
            for n in np.argsort(-totals, kind="stable")[:_MOST_CONFUSIONS_SHOWN]
        ]
        return ["The commonest confusions:", Table(["true", "predicted", "rows"], rows, n_labels=2)]

    @cached_property
    def _wrong(self) -> Bools:
        wrong: Bools = self._answers != self._exam.truth
        return wrong

    @cached_property
    def _cells(self) -> Ints:
        """Each test's place in the flattened confusion matrix."""
        sorted_places = {label: place for place, label in enumerate(self.classes)}
        places = np.array([sorted_places[label] for label in self._possible])
        cells: Ints = places[self._exam.truth] * len(places) + places[self._answers]
        return cells

    @cached_property
    def _class_totals(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """The weight of each class's rows, of its predictions and of its right predictions."""
        count, weights = len(self.classes), self._exam.weights
        actual, predicted = np.divmod(self._cells, count)
        right = ~self._wrong
        return (
            np.bincount(actual, weights, count),
            np.bincount(predicted, weights, count),
            np.bincount(actual[right], None if weights is None else weights[right], count),
        )

    def _by_class(self, parts: NDArray[Any], wholes: NDArray[Any]) -> dict[Value, float]:
        shares = np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)
        return dict(zip(self.classes, shares.tolist(), strict=True))


def error_column(estimates: Iterable[Estimate]) -> list[str]:
    return with_margins((estimate.error, estimate.margin) for estimate in estimates)
