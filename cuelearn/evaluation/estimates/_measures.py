"""The measures of held-out quality.

To add one, write its function, its line in ``METRICS`` and its property in ``Measured``. Intervals,
tests, tables and every ``metric=`` then have it.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Floats, Ints
from cuelearn._settings import one_of
from cuelearn.evaluation._tables import Block, Grid, Tabular, defined
from cuelearn.evaluation.estimates._exam import Score

_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


@frozen(eq=False)
class Outcomes:
    """For each test, the true and the predicted class, as places among the sorted classes."""

    truth: Ints
    predicted: Ints
    n_classes: int
    probabilities: Callable[[], Floats] = field(default=lambda: np.empty((0, 0)))
    """Returns (tests, classes). It may have to learn the models again."""

    def totals(self, weights: Floats | None) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Return the weight of each class's rows, of its predictions and of its right ones."""
        right, count = self.truth == self.predicted, self.n_classes
        return (
            np.bincount(self.truth, weights, count),
            np.bincount(self.predicted, weights, count),
            np.bincount(self.truth[right], None if weights is None else weights[right], count),
        )

    @cached_property
    def surprises(self) -> Floats:
        """−ln p(true class) for each test."""
        shares = self.probabilities()[np.arange(len(self.truth)), self.truth]
        surprises: Floats = -np.log(shares.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
        return surprises

    @cached_property
    def ranks(self) -> dict[int, Ints]:
        """For each true class, the rank of each test's probability of it. Of two, the second."""
        classes = np.unique(self.truth).tolist()
        return {
            code: np.unique(self.probabilities()[:, code], return_inverse=True)[1].astype(np.int32)
            for code in (classes[1:] if len(classes) == 2 else classes)
        }


def _error(outcomes: Outcomes, weights: Floats) -> float:
    return float(np.average(outcomes.truth != outcomes.predicted, weights=weights))


def _macro_f1(outcomes: Outcomes, weights: Floats) -> float:
    actual, predicted, correct = outcomes.totals(weights)
    occurs = actual + predicted > 0
    return float(np.mean(2 * correct[occurs] / (actual + predicted)[occurs]))


def _balanced_accuracy(outcomes: Outcomes, weights: Floats) -> float:
    actual, _, correct = outcomes.totals(weights)
    return float(np.mean(correct[actual > 0] / actual[actual > 0]))


def cohens_kappa(outcomes: Outcomes, weights: Floats | None) -> float:
    """Return κ = (p − c) / (1 − c), where p is the agreement and c the agreement by chance."""
    actual, predicted, correct = outcomes.totals(weights)
    total = actual.sum()
    chance = float((actual / total) @ (predicted / total))
    return float(correct.sum() / total - chance) / (1 - chance) if chance < 1 else math.nan


def _log_loss(outcomes: Outcomes, weights: Floats) -> float:
    return float(np.average(outcomes.surprises, weights=weights))


def _auc(outcomes: Outcomes, weights: Floats) -> float:
    """Return the mean over classes of P(a row of it outranks another row), a tie being half."""
    areas = []
    for code, ranks in outcomes.ranks.items():
        is_own = outcomes.truth == code
        own, others = np.bincount(ranks, weights * is_own), np.bincount(ranks, weights * ~is_own)
        if own.any() and others.any():
            areas.append((own / own.sum()) @ ((others.cumsum() - others / 2) / others.sum()))
    return float(np.mean(areas)) if areas else math.nan


@frozen
class Metric:
    """A measure: how it is computed from outcomes and their weights, judged and printed."""

    name: str
    title: str
    compute: Callable[[Outcomes, Floats], float]
    higher_is_better: bool = True
    is_rate: bool = False
    """Whether it prints as a percentage."""
    needs_probabilities: bool = False
    limits: tuple[float, float] = (0.0, 1.0)

    def loss(self, values: Any) -> Any:
        """Return values turned so that lower is better. An undefined one is the worst."""
        return np.where(np.isnan(values), np.inf, -values if self.higher_is_better else values)

    def text(self, value: float) -> str:
        return self.figure(value) + "%" * (self.is_rate and not math.isnan(value))

    def figure(self, value: float, sign: str = "") -> str:
        """Return a margin or a difference: in points, for a rate."""
        if math.isnan(value):
            return "-"
        value = 0.0 if abs(value) < TOLERANCE else value
        return f"{100 * value:{sign}.1f}" if self.is_rate else f"{value:{sign}.3f}"

    def column(self, scores: Iterable[Score]) -> list[str]:
        return self.with_margins((score.value, score.margin) for score in scores)

    def with_margins(self, pairs: Iterable[tuple[float, float]]) -> list[str]:
        """Return values and their margins, padded so that the ± signs line up."""
        texts = [(self.text(value), self.figure(margin)) for value, margin in pairs]
        width = max((len(margin) for _, margin in texts), default=0)
        return [f"{value} ± {margin:>{width}}" for value, margin in texts]

    @property
    def unit(self) -> str:
        """The words that follow a :meth:`figure`."""
        return f"points of {self.title}" if self.is_rate else f"in {self.title}"

    @property
    def heading(self) -> str:
        return self.title[0].upper() + self.title[1:]


ERROR = Metric("error", "error", _error, higher_is_better=False, is_rate=True)
METRICS = {
    metric.name: metric
    for metric in (
        ERROR,
        Metric("macro_f1", "macro F1", _macro_f1, is_rate=True),
        Metric("balanced_accuracy", "balanced accuracy", _balanced_accuracy, is_rate=True),
        Metric("kappa", "kappa", cohens_kappa, limits=(-1.0, 1.0)),
        Metric(
            "log_loss",
            "log loss",
            _log_loss,
            higher_is_better=False,
            needs_probabilities=True,
            limits=(0.0, math.inf),
        ),
        Metric("auc", "AUC", _auc, needs_probabilities=True),
    )
}
METRIC = one_of(*METRICS)


def metric_named(name: str, owner: str) -> Metric:
    METRIC.check(name, "metric", owner)
    return METRICS[name]


class Measured(ABC):
    """The measures of an estimate, each over all tested rows together, by their weights."""

    @abstractmethod
    def _pooled(self, metric: str) -> float: ...

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that are tested or predicted."""
        return self._pooled("macro_f1")

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that are tested."""
        return self._pooled("balanced_accuracy")

    @property
    def kappa(self) -> float:
        """Cohen's kappa of the predictions and the labels; NaN if all are one class."""
        return self._pooled("kappa")

    @property
    def log_loss(self) -> float:
        """The mean of −ln p(true class). A probability of 0 counts as 2⁻⁵², and so costs 36."""
        return self._pooled("log_loss")

    @property
    def auc(self) -> float:
        """The area under the ROC curve; NaN if only one class is tested.

        With more than two classes, it is the mean of each tested class's area against the rest.
        """
        return self._pooled("auc")


@frozen(eq=False, repr=False)
class Measures(Tabular):
    """Every measure of an :class:`Estimate`, with its 95% interval."""

    _scores: Mapping[str, Score]
    _tested: str

    def to_records(self) -> list[dict[str, Any]]:
        """Return each ``measure`` with its ``value``, ``margin``, ``low`` and ``high``."""
        figures = ("value", "margin", "low", "high")
        return [
            {"measure": name} | {figure: defined(getattr(score, figure)) for figure in figures}
            for name, score in self._scores.items()
        ]

    def _blocks(self) -> list[Block]:
        rows = []
        for name, score in self._scores.items():
            value, low, high = map(METRICS[name].text, (score.value, score.low, score.high))
            rows.append([METRICS[name].title, value, f"{low} to {high}"])
        return [f"Measures on {self._tested}.", Grid(["measure", "value", "95% interval"], rows)]
