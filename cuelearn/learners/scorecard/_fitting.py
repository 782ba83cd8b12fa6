"""Fit the points of some terms: softmax loss, plus a penalty on each term's points."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cuelearn._arrays import Bools, Floats, Ints, gather, ranges, starts_of, totals
from cuelearn.learners.scorecard._table import Body, Table

_EXACT_CELLS = 50_000  # rows × classes, up to which every cell is kept
_EPSILON = 0.02
_STEPS = 25  # of L-BFGS in one fit
_MEMORY = 8  # steps that L-BFGS remembers
_TOLERANCE = 0.02  # nats, for up to 10,000 rows
_RIDGE = 0.002  # more would spread the points of one sure rule over its near copies


class Term(NamedTuple):
    """A rule with points for one class."""

    body: Body
    label: int
    points: float
    penalty: float
    """For each point, in nats."""
    sign: int
    """That the points keep in a fit. A start, which has no conditions, has none."""

    def with_points(self, points: float) -> Term:
        return self._replace(points=points, sign=int(np.sign(points)) if self.body else 0)


class Cells:
    """The pairs of a row and a class that matter to a card, with their probabilities.

    Of two classes only one gets terms, so the other has no cells. In a large table, a wrong class
    with a probability p below ε is kept with chance p / ε, and then stands for ε.

    ``row``, ``label``, ``is_true``, ``slopes`` and ``curvatures`` have the shape (cells,), by
    row. With w the row's weight, a cell's slope is w·(p − is_true), and its curvature w·p·(1 − p).
    Row r has the cells ``offsets[r]:offsets[r + 1]``. ``wholes`` sums each class's curvatures.
    """

    def __init__(self, table: Table, terms: Sequence[Term]) -> None:
        self.table = table
        self.labels = sorted({term.label for term in terms if not term.body})
        shares = np.zeros((table.n_classes, len(table)), dtype=np.float32)
        shares[table.weights_of_classes == 0] = -np.inf
        for term in terms:
            shares[term.label][table.rows(term.body)] += term.points
        shares -= shares.max(axis=0)
        np.exp(shares, out=shares)
        shares /= shares.sum(axis=0)
        # A class that has just lost its terms must rise a long way, and would meet no resistance.
        expected = [shares[label] @ table.weights for label in self.labels]
        least = np.zeros(table.n_classes)
        least[self.labels] = np.minimum(1, 4 * (expected / table.weights_of_classes[self.labels]))
        least *= _EPSILON * max(0, 1 - _EXACT_CELLS / shares.size)
        rng, found = np.random.default_rng(0), []
        for label in self.labels:
            is_kept = shares[label] >= float(least[label]) * rng.random(
                len(table), dtype=np.float32
            )
            found.append((is_kept | (table.classes == label)).nonzero()[0])
        self.row = np.concatenate(found)
        self.label = np.repeat(self.labels, list(map(len, found)))
        order = self.row.argsort(kind="stable")
        self.row, self.label = self.row[order], self.label[order]
        self.is_true = gather(table.classes, self.row) == self.label
        own = shares[self.label, self.row].astype(np.float64)
        self._masses = np.maximum(own, np.where(self.is_true, 1e-30, least[self.label]))
        self._rest = np.delete(shares, self.labels, axis=0).sum(axis=0, dtype=np.float64) + 1e-30
        self._weights = gather(table.weights, self.row)
        self._places = shares.view(np.int32)
        self._places.fill(-1)
        self._places[self.label, self.row] = np.arange(len(self.row))
        self.offsets = self.row.searchsorted(np.arange(len(table) + 1))
        self._update(self._masses)
        self.curvatures = self._weights * self._shares * (1 - self._shares)
        self.wholes = totals(self.label, self.curvatures, table.n_classes) + 1e-300

    def of(self, body: Body, label: int) -> Ints:
        """Return the cells that a term reaches."""
        cells = gather(self._places[label], self.table.rows(body))
        return cells[cells >= 0]

    def _update(self, masses: Floats) -> float:
        """Set each cell's probability and slope of the loss, and return Σ weight · ln Σ masses."""
        sums = self._rest + totals(self.row, masses, len(self._rest))
        shares = masses / gather(sums, self.row)
        self.slopes = self._weights * (shares - self.is_true)
        self._shares = shares
        return float(self.table.weights @ np.log(sums))

    def within(self, body: Body) -> Ints:
        """Return the cells of the rows that meet a rule."""
        firsts = gather(self.offsets, rows := self.table.rows(body))
        return ranges(firsts, gather(self.offsets, rows + 1) - firsts)

    def spread(self, curvatures: Any, labels: Any) -> Any:
        """Return the variance of terms' slopes by chance, once their classes' starts are fitted."""
        return curvatures * np.maximum(1 - curvatures / self.wholes[labels], 0)

    def steepness(self, term: Term) -> float:
        """Return by what factor the curvature understates the loss of all a term's points.

        A term that makes its rows sure has almost no curvature. Without its x points, the loss
        rises by Σ weight · (ln(1 − p + p·e^−x) + p·x), and not just by Σ curvature · x² / 2.
        """
        own, x = self.of(term.body, term.label), float(np.clip(term.points, -30, 30))
        p, weights = gather(self._shares, own), gather(self._weights, own)
        exact = weights @ (np.log1p(p.clip(0, 1) * np.expm1(-x)) + p * x)
        return max(1.0, float(exact / (gather(self.curvatures, own).sum() * x**2 / 2 + 1e-9)))

    def fit(self, terms: Sequence[Term]) -> list[Term]:
        """Return these terms with the points that lower the penalised loss, without any at 0.

        The terms are among those that the cells were made for, or have no points yet. The loss is
        Σ weight · −ln P(true class) + Σ (penalty · |points| + ridge · points² / 2).
        """
        reached = [self.of(term.body, term.label) for term in terms]
        lengths = np.array(list(map(len, reached)))
        entries, starts = np.concatenate([*reached, [0]]).astype(np.intp), starts_of(lengths)
        start, penalties, signs = np.array([term[2:] for term in terms], dtype=np.float64).T

        def sums(amounts: Floats) -> Floats:
            spread = gather(amounts, entries)
            spread[-1] = 0
            return np.where(lengths > 0, np.add.reduceat(spread, starts), 0)

        truths = sums(self._weights * self.is_true)

        def loss(points: Floats) -> tuple[float, Floats]:
            rises = totals(entries[:-1], (points - start).repeat(lengths), len(self.row))
            value = self._update(self._masses * np.exp(rises.clip(-60, 60)))
            value += (penalties * signs - truths) @ points + _RIDGE / 2 * points @ points
            return value, sums(self.slopes) + penalties * signs + _RIDGE * points

        scales = 1 / (sums(self.curvatures) + np.abs(sums(self.slopes)) + 0.1)
        tolerance = _TOLERANCE * max(1, len(self.table) / 10_000)
        found = _minimum(loss, start, signs, scales, tolerance)
        fitted = (term._replace(points=x) for term, x in zip(terms, found.tolist(), strict=True))
        return [term for term in fitted if term.points or not term.body]


def _minimum(
    loss: Callable[[Floats], tuple[float, Floats]],
    x: Floats,
    signs: Floats,
    scales: Floats,
    tolerance: float,
) -> Floats:
    """Return where a loss is least while x · signs >= 0, by projected L-BFGS.

    ``loss`` gives the value and the gradient. ``scales`` is about the inverse of the curvature.
    """
    value, gradient = loss(x)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    for _ in range(_STEPS):
        is_free = (x != 0) | (gradient * signs <= 0)
        direction = _direction(gradient * is_free, history, scales, is_free)
        size = min(1.0, 3 / max(np.abs(direction).max(), 1e-12))
        for _ in range(12):
            new = x + size * direction
            new[new * signs < 0] = 0
            new_value, new_gradient = loss(new)
            if new_value <= value + 1e-4 * gradient @ (new - x):
                break
            size /= 3
        else:
            return x
        history.append((new - x, new_gradient - gradient))
        fall, x, value, gradient = value - new_value, new, new_value, new_gradient
        if fall < tolerance and len(history) > 2:
            break
    return x


def _direction(
    gradient: Floats, history: Sequence[tuple[Floats, Floats]], scales: Floats, is_free: Bools
) -> Floats:
    """Return L-BFGS's step among the free variables, by its two loops."""
    free = [(step * is_free, change * is_free) for step, change in history]
    pairs = [
        (step, change, 1 / product) for step, change in free if (product := step @ change) > 1e-12
    ]
    direction, factors = -gradient, []
    for step, change, inverse in reversed(pairs):
        factors.append(inverse * (step @ direction))
        direction -= factors[-1] * change
    direction *= scales
    if pairs:
        direction /= pairs[-1][2] * (pairs[-1][1] @ (scales * pairs[-1][1]))
    for step, change, inverse in pairs:
        direction += (factors.pop() - inverse * (change @ direction)) * step
    return direction
