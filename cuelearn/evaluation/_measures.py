"""The measures of held-out quality.

Each is a mean of rates, such as the recalls of the classes. So each gets its interval from
Wilson's for those rates, which holds near 0 and 1 and on a few rows. To add a measure, write its
function, its line in ``METRICS`` and its property in ``Estimate``.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Floats, Ints
from cuelearn._settings import one_of
from cuelearn.evaluation._distributions import wilson_interval

_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


@frozen
class Score:
    """A measure's value and its 95% interval. In a sweep, each field is an array."""

    value: Any
    low: Any
    high: Any
    margin: Any
    """The longer side of the interval, which need not lie evenly around the value."""
    standard_error: Any
    """Over folds, that of their spread alone, by which the searches choose."""


@frozen(eq=False)
class Outcomes:
    """For each test, the true and the predicted class, as places among the sorted classes."""

    truth: Ints
    predicted: Ints
    n_classes: int
    sources: Ints | None = None
    """The number of the model that made each test, if there are several."""
    probabilities: Callable[[], Floats] = lambda: np.empty((0, 0))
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
        return surprises(self.probabilities(), self.truth)

    @cached_property
    def ranks(self) -> dict[int, tuple[Ints, Ints]]:
        """For each true class (of two, the second): each test's rank, and each rank's model.

        Tests are ranked by their model, and then by its probability of the class.
        """
        classes, n_tests = np.unique(self.truth).tolist(), len(self.truth)
        ranks: dict[int, tuple[Ints, Ints]] = {}
        for code in classes[1:] if len(classes) == 2 else classes:
            keys = np.unique(self.probabilities()[:, code], return_inverse=True)[1]
            if self.sources is not None:
                keys += self.sources * n_tests
            found, places = np.unique(keys, return_inverse=True)
            ranks[code] = places.astype(np.int32), (found // n_tests).astype(np.int32)
        return ranks


def surprises(probabilities: Floats, truth: Ints) -> Floats:
    """Return −ln p(true class) for each row of (rows, classes) probabilities."""
    shares = probabilities[np.arange(len(truth)), truth]
    losses: Floats = -np.log(shares.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    return losses


@frozen(eq=False, slots=False)
class Rates:
    """A measure as the mean of ``scale(rate)`` over the last axis; ``scale`` is monotone."""

    rates: Floats
    trials: Any
    """On how many independent rows each rate rests."""
    scale: Callable[[Floats], Floats] = np.positive
    overlap: int = 1
    """In how many of the rates one mistake counts."""

    @cached_property
    def value(self) -> Any:
        return self.scale(self.rates).sum(axis=-1) / self.rates.shape[-1]

    @cached_property
    def standard_error(self) -> Any:
        """That of independent rows. A rate of 0 or 1 counts as half a row away from it."""
        variance = np.maximum(self.rates * (1 - self.rates), 0.5 / (self.trials + 1)) / self.trials
        step = np.maximum(np.sqrt(variance), 1e-12)  # a smaller one would be rounded away
        return self._together(self.scale(self.rates + step) - self.scale(self.rates))

    def interval(self, quantile: Any) -> tuple[Any, Any]:
        """Return the bounds that Wilson's intervals give, joined by their squared distances."""
        ends = wilson_interval(self.rates, self.trials, np.expand_dims(quantile, -1))
        below, above = np.sort(self.scale(np.array(ends)) - self.scale(self.rates), axis=0)
        return self.value - self._together(below), self.value + self._together(above)

    def _together(self, distances: Floats) -> Any:
        if distances.shape[-1] == 1:
            return abs(distances[..., 0])
        joint = np.sqrt(self.overlap * (distances**2).sum(axis=-1))
        return np.minimum(joint, abs(distances).sum(axis=-1)) / distances.shape[-1]


# Each function takes the tests' weights w and their variances v, which are w for counts and w² for
# relative weights. Some tests are then worth (Σw)² / Σv independent rows.
_UNDEFINED = Rates(np.array([math.nan]), 1)


def _error(outcomes: Outcomes, w: Floats, v: Floats) -> Rates:
    wrong = outcomes.truth != outcomes.predicted
    return Rates(np.array([np.average(wrong, weights=w)]), w.sum() ** 2 / v.sum())


def _macro_f1(outcomes: Outcomes, w: Floats, v: Floats) -> Rates:
    """F1 = 2J / (1 + J), with J the share of right ones among a class's rows and predictions."""
    actual, predicted, correct = outcomes.totals(w)
    either = actual + predicted - correct
    variances = either if v is w else np.dot([1, 1, -1], outcomes.totals(v))
    correct, either, variances = (each[either > 0] for each in (correct, either, variances))
    return Rates(correct / either, either**2 / variances, lambda j: 2 * j / (1 + j), overlap=2)


def _balanced_accuracy(outcomes: Outcomes, w: Floats, v: Floats) -> Rates:
    actual, _, correct = outcomes.totals(w)
    variances = np.bincount(outcomes.truth, v, outcomes.n_classes)
    correct, actual, variances = (each[actual > 0] for each in (correct, actual, variances))
    return Rates(correct / actual, actual**2 / variances)


def _kappa(outcomes: Outcomes, w: Floats, v: Floats) -> Rates:
    """κ = 1 − mistakes / those of chance. So (1 − κ) / 2 is a rate among twice the latter."""
    actual, predicted, correct = outcomes.totals(w)
    total = actual.sum()
    if (by_chance := 1 - (actual / total) @ (predicted / total)) < TOLERANCE:
        return _UNDEFINED
    rate = max(0.0, 1 - correct.sum() / total) / (2 * by_chance)
    return Rates(np.array([rate]), 2 * by_chance * total**2 / v.sum(), lambda x: 1 - 2 * x)


def _log_loss(outcomes: Outcomes, w: Floats, v: Floats) -> Rates:
    """The mean of losses s has the variance of a rate of losses that are all Σs² / Σs.

    A loss is taken to be at least that of a mistake at the mean confidence, though none occurred.
    """
    mean, square = (float(np.average(outcomes.surprises**n, weights=w)) for n in (1, 2))
    size = max(square / mean, -math.log(mean), mean)
    return Rates(np.array([mean / size]), w.sum() ** 2 / v.sum(), lambda rate: rate * size)


def _auc(outcomes: Outcomes, w: Floats, v: Floats) -> Rates:
    found = [_area(outcomes.truth == code, *ranks, w, v) for code, ranks in outcomes.ranks.items()]
    if not (areas := [area for area in found if area is not None]):
        return _UNDEFINED
    return Rates(*np.array(areas).T, overlap=2)  # type: ignore[misc]


def _area(
    is_own: Any, ranks: Ints, models: Ints, w: Floats, v: Floats
) -> tuple[float, float] | None:
    """Return P(a row of the class outranks another row), a tie being half, and its trials.

    Only rows of one model are compared: the more of a class a fold tests, the less it trained on,
    so pairs across folds would be ranked backwards. A model that tests m rows of the class and n
    others has the weight mn / (m + n). The trials are those that give DeLong's variance, or at
    most 3mn / (m + n + 1), as for ranks at random.
    """
    sides = is_own, ~is_own
    weights = np.array([np.bincount(ranks, w * side) for side in sides])  # (2, ranks)
    totals = np.array([np.bincount(models, side) for side in weights])  # (2, models)
    if not (pairs := totals.prod(axis=0) / totals.sum(axis=0).clip(TOLERANCE)).any():
        return None
    below = weights.cumsum(axis=1) - weights / 2 - (totals.cumsum(axis=1) - totals)[:, models]
    below /= totals.clip(TOLERANCE)[:, models]
    wins = np.array([below[1], 1 - below[0]])  # the share of its pairs that a row has in order
    influence = (pairs / pairs.sum() / totals.clip(TOLERANCE))[:, models]
    area = float((influence * weights * wins)[0].sum().clip(0, 1))
    variances = influence**2 * [np.bincount(ranks, v * side) for side in sides]
    m, n = 1 / variances.sum(axis=1)
    variance, trials = (variances * (wins - area) ** 2).sum(), 3 * m * n / (m + n + 1)
    return area, min(trials, area * (1 - area) / variance) if variance > 1e-18 else trials


@frozen
class Metric:
    """A measure: how it is computed from outcomes and their weights, judged and printed."""

    name: str
    title: str
    compute: Callable[[Outcomes, Floats, Floats], Rates]
    higher_is_better: bool = True
    is_rate: bool = False
    """Whether it prints as a percentage."""
    needs_probabilities: bool = False

    def loss(self, values: Any) -> Any:
        """Return values turned so that lower is better. An undefined one is the worst."""
        return np.where(np.isnan(values), np.inf, -values if self.higher_is_better else values)

    def text(self, value: float) -> str:
        return self.figure(value) + ("%" if self.is_rate and not math.isnan(value) else "")

    def figure(self, value: float, sign: str = "") -> str:
        """Return a margin or a difference: in points, for a rate."""
        if math.isnan(value):
            return "-"
        value = 0.0 if abs(value) < TOLERANCE else value
        return f"{100 * value:{sign}.1f}" if self.is_rate else f"{value:{sign}.3f}"

    def column(self, scores: Iterable[Score]) -> list[str]:
        """Return values and their margins, padded so that the ± signs line up."""
        texts = [(self.text(score.value), self.figure(score.margin)) for score in scores]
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
        Metric("kappa", "kappa", _kappa),
        Metric("log_loss", "log loss", _log_loss, higher_is_better=False, needs_probabilities=True),
        Metric("auc", "AUC", _auc, needs_probabilities=True),
    )
}
METRIC = one_of(*METRICS)


def metric_named(name: str, owner: str) -> Metric:
    METRIC.check(name, "metric", owner)
    return METRICS[name]
