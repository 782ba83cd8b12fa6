"""Select, among candidate rules of all classes, the unordered set that is best as a whole."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cuelearn._arrays import (
    Floats,
    Ints,
    first_maximum,
    gather,
    ranges,
    starts_of,
)
from cuelearn.learners.rules._chance import Evidence
from cuelearn.learners.rules._row_sets import Draft, Rows, RowSets, pack

_LOG_LOSS_SHARE = 0.5
_PRIOR_ROWS = 2
_VALUE_SHARE, _FEATURE_SHARE = 0.65, 0.1
"""Rules pay only so much of the cost of naming these, as many conditions say much the same."""
_NATS_PER_ROOT_ERROR = 0.16
"""A further price for each value, without which large noisy tables give endless rules."""
_MANY_ERRORS = 2500
"""Beyond these it grows more slowly, so that more rows still buy more accuracy."""
_LONG_SET = 100
"""A longer set pays by the root of its length, so that a list of words pays in any table."""
_LEAST_SAVING = 1e-6  # savings are running sums, whose rounding errors add up
_BLOCK_CELLS = 1 << 16
_MOST_PASSES = 10
_SETTLED_SHARE = 0.05
"""The search ends with a pass that changes at most this share of the rules."""
_UNDECIDED_ERROR = 0.4

UNDECIDED = -1
"""A default that names no class and costs part of an error, so that every class needs rules."""


class Prices:
    """What rules and their predictions cost, in nats, in a table with about so many errors."""

    def __init__(self, cases: RowSets, evidence: Evidence, errors: float) -> None:
        self._evidence, rivals = evidence, evidence.rivals
        # Unequal class weights tell less than their sum, as any relative weights do.
        worth = evidence.worth / float(cases.class_shares @ evidence.factors)
        error_rate = (worth * errors + 1) / (worth * cases.total + 2)
        self.per_error = worth * math.log(max(rivals / error_rate, 2))
        """Errors are cheap to name where they are common, so rules are dear in noisy data."""
        root = math.sqrt(min(worth * errors, math.sqrt(worth * errors * _MANY_ERRORS)))
        self.per_value = _NATS_PER_ROOT_ERROR * root / rivals
        self.per_nat = _VALUE_SHARE
        self.per_condition = _FEATURE_SHARE * evidence.feature_cost

    def of(self, rule: Draft) -> float:
        naming = self.per_nat * self._evidence.value_cost(rule.body)
        values = sum(min(term.size, math.sqrt(term.size * _LONG_SET)) for term in rule.body)
        return naming + self.per_condition * len(rule.body) + self.per_value * values

    def losses(self, counts: Floats, labels: Ints) -> Floats:
        """Return what a unit of each class's weight costs under rules with (rules, classes) counts.

        That is (1 − s)·per_error·[it is wrong] − s·ln p, for its smoothed share p of the real
        rows. So a rule can pay by changing probabilities alone, and class weights only steer.
        """
        factors, n_classes = self._evidence.factors, counts.shape[1]
        real = counts / factors * self._evidence.worth + _PRIOR_ROWS / n_classes
        surprise = np.log(real.sum(axis=1, keepdims=True) / real) * self._evidence.worth / factors
        errors = np.where(labels[:, np.newaxis] == np.arange(n_classes), 0, self.per_error)
        errors[labels == UNDECIDED] *= _UNDECIDED_ERROR
        losses: Floats = errors + _LOG_LOSS_SHARE * (surprise - errors)
        return losses


class Selector:
    """A local search for the rules with the lowest loss on the training rows + their price.

    Rules are numbered by falling accuracy, and the default comes last, so a row's *decider* is the
    lowest chosen number that matches it. Each row lists the rules that match it. That keeps up to
    date what every rule would save if it were added, at a cost only for rows whose decider changes.
    """

    def __init__(self, cases: RowSets, candidates: Iterable[Draft], prices: Prices) -> None:
        self._cases, self._prices, self._classes = cases, prices, cases.data.class_codes
        self._rules = sorted(candidates, key=cases.accuracy, reverse=True)
        self._places = {rule.key: place for place, rule in enumerate(self._rules)}
        self._rows = [cases.numbers(rule.rows).astype(np.int32) for rule in self._rules]
        self._last = len(self._rules)
        self._labels = np.array([*(rule.label for rule in self._rules), 0])
        self._costs = np.array([*map(prices.of, self._rules), 0])
        counts = np.array([*map(cases.count_classes, self._rows), np.ones(len(cases.of_class))])
        self._losses = prices.losses(counts, self._labels)

        self._lengths = np.ones(len(cases.data), dtype=np.intp)
        for rows in self._rows:
            self._lengths[rows] += 1
        self._starts = starts_of(self._lengths)
        self._matches = np.full(self._lengths.sum(), self._last, np.min_scalar_type(self._last))
        free = self._starts.copy()
        for place, rows in enumerate(self._rows):
            cells = free.take(rows)
            self._matches[cells], free[rows] = place, cells + 1

    @property
    def rules(self) -> list[Draft]:
        """The chosen rules, in the order in which they win conflicts."""
        return [self._rules[place] for place in self._is_chosen[:-1].nonzero()[0]]

    @property
    def wrong(self) -> Rows:
        return pack(self._labels.take(self._deciders) != self._classes)

    def select(
        self, fixed: Sequence[Draft], start: Sequence[Draft], default: int | None, most: float
    ) -> float:
        """Add, drop and swap rules while that lowers the cost, and return it. Fixed rules stay."""
        self._default, self._is_chosen = default, np.arange(self._last + 1) == self._last
        self._deciders = np.full(len(self._classes), self._last)
        for place in sorted((self._places[rule.key] for rule in (*fixed, *start)), reverse=True):
            self._deciders[self._rows[place]], self._is_chosen[place] = place, True
        self._fit_default()
        self._savings = self._saved(np.arange(len(self._classes)), self._deciders)
        stays = {self._last, *(self._places[rule.key] for rule in fixed)}
        for _ in range(_MOST_PASSES):
            before = self._is_chosen.copy()
            for _ in range(int(min(most, self._last)) + 1 - before.sum()):
                if not self._add_best(self._savings):
                    break
            for place in reversed(self._is_chosen.nonzero()[0].tolist()):
                if place not in stays:
                    self._reconsider(place)
            self._refit_default()
            if self._is_chosen.sum() <= most and self._add_best(self._savings + self._freed()):
                self._refit_default()
            if np.count_nonzero(before != self._is_chosen) <= _SETTLED_SHARE * before.sum():
                break
        loss = self._losses[self._deciders, self._classes] @ self._cases.weights
        return float(loss + self._costs[self._is_chosen].sum())

    def benefits(self, rule: Draft, matched: Iterable[Rows]) -> Iterator[tuple[Ints, Floats]]:
        """Yield of each set the rows that a chosen rule could win, and what that saves on each."""
        place = self._places[rule.key]
        _, successors = self._decided_by(place)
        for rows in map(self._cases.numbers, matched):
            rivals = self._deciders.take(rows)
            rows, rivals = rows[rivals >= place], rivals[rivals >= place]
            rivals[rivals == place] = successors
            classes = self._classes.take(rows)
            saved = self._losses[rivals, classes] - self._losses[place].take(classes)
            yield rows, saved * self._cases.weights.take(rows)

    def _fit_default(self) -> None:
        self._left = self._cases.count_classes((self._deciders == self._last).nonzero()[0])
        self._labels[-1:], self._losses[-1:] = self._as_default(self._left[np.newaxis])

    def _as_default(self, counts: Floats) -> tuple[Ints, Floats]:
        given = self._default
        labels = first_maximum(counts) if given is None else np.full(len(counts), given)
        return labels, self._prices.losses(counts, labels)

    def _refit_default(self) -> None:
        """Fit the default to its rows, and count how much of each class every rule has of them."""
        rows, old = (self._deciders == self._last).nonzero()[0], self._losses[-1].copy()
        self._fit_default()
        self._taken = np.zeros_like(self._losses)
        for block, rivals, lengths in self._rivals(rows):
            keys = rivals * len(old) + self._classes.take(rows[block]).repeat(lengths)
            np.add.at(
                self._taken.ravel(), keys, self._cases.weights.take(rows[block]).repeat(lengths)
            )
        self._savings[:-1] += self._taken[:-1] @ (self._losses[-1] - old)

    def _freed(self) -> Floats:
        """Return what each rule would save by leaving the default fewer rows to be fitted to."""
        left = (self._left - self._taken).clip(0)
        freed: Floats = (left * (self._losses[-1] - self._as_default(left)[1])).sum(axis=1)
        return freed

    def _add_best(self, savings: Floats) -> bool:
        """Add the rule that pays best, if any pays."""
        profits = np.where(self._is_chosen, 0, savings - self._costs)
        if profits.item(place := int(first_maximum(profits))) <= _LEAST_SAVING:
            return False
        rows = self._rows[place][self._deciders.take(self._rows[place]) > place]
        self._savings += self._saved(rows, np.full(len(rows), place), self._deciders.take(rows))
        self._deciders[rows], self._is_chosen[place] = place, True
        return True

    def _reconsider(self, place: int) -> None:
        """Take a rule out, and put in the one that then pays best, if any pays."""
        rows, successors = self._decided_by(place)
        savings = self._savings + self._saved(rows, successors, self._deciders.take(rows))
        profits = savings - self._costs
        if profits.item(place) <= max(profits.max() - _LEAST_SAVING, _LEAST_SAVING):
            self._savings, self._deciders[rows], self._is_chosen[place] = savings, successors, False
            self._add_best(savings)

    def _decided_by(self, place: int) -> tuple[Ints, Ints]:
        """Return the rows that a rule decides, and the rule that would decide each without it."""
        rows = self._rows[place][self._deciders.take(self._rows[place]) == place]
        successors = np.empty(len(rows), dtype=np.intp)
        for block, rivals, lengths in self._rivals(rows):
            later = np.where(gather(self._is_chosen, rivals) & (rivals > place), rivals, self._last)
            successors[block] = np.minimum.reduceat(later, starts_of(lengths))
        return rows, successors

    def _saved(self, rows: Ints, deciders: Ints, former: Ints | None = None) -> Floats:
        """Return what each rule would save on these rows, less what it would under ``former``.

        A rule r saves Σ weight · (loss[decider, class] − loss[r, class]) where r < decider.
        """
        total, width, losses = np.zeros(self._last + 1), self._losses.shape[1], self._losses.ravel()
        for block, rivals, lengths in self._rivals(rows):
            classes = self._classes.take(rows[block])
            own = gather(losses, rivals * width + classes.repeat(lengths))
            amounts, *earlier = (
                (losses.take(each[block] * width + classes).repeat(lengths) - own)
                * (rivals < each[block].repeat(lengths))
                for each in (deciders, former)
                if each is not None
            )
            if earlier:
                amounts -= earlier[0]
            if self._cases.data.weights is not None:
                amounts *= self._cases.weights.take(rows[block]).repeat(lengths)
            total += np.bincount(rivals, amounts, len(total))
        return total

    def _rivals(self, rows: Ints) -> Iterator[tuple[slice, Ints, Ints]]:
        """Yield blocks of the rows, each with the rules that match them and how many each has."""
        step = max(_BLOCK_CELLS * len(self._classes) // len(self._matches), 1)
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            lengths = self._lengths.take(rows[block])
            cells = ranges(self._starts.take(rows[block]), lengths)
            yield block, gather(self._matches, cells).astype(np.intp), lengths
