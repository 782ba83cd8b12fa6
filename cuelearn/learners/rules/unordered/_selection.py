"""Select, among candidate rules of all classes, the unordered set that is best as a whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cuelearn._arrays import Floats, Ints, first_maximum, gather, ranges, starts_of
from cuelearn.learners.rules._row_sets import RowSets
from cuelearn.learners.rules.unordered._candidates import Candidate, Prices

_LEAST_SAVING = 1e-6  # savings are running sums, whose rounding errors add up
_BLOCK_CELLS = 1 << 16
_SETTLED_SHARE = 0.05
"""The search ends with a pass that changes at most this share of the rules."""


class Outcome(NamedTuple):
    """Rules in the order in which they win conflicts, their default class, and their cost."""

    rules: list[Candidate]
    default: int
    cost: float
    losses: Floats
    """(rules + 1, classes): what a row costs under each rule, and then under the default."""


class Selector:
    """A local search for the rules with the lowest loss on the training rows + their price.

    Rules are numbered by falling accuracy, and the default comes last, so a row's *decider* is the
    lowest chosen number that matches it. Each row lists the rules that match it. That keeps up to
    date what every rule would save if it were added, at a cost only for rows whose decider changes.
    """

    def __init__(
        self,
        cases: RowSets,
        fixed: Sequence[Candidate],
        candidates: Iterable[Candidate],
        prices: Prices,
        default: int | None,
    ) -> None:
        self._cases, self._prices, self._given_default = cases, prices, default
        self._classes, self._weights = cases.data.class_codes, cases.data.weights
        taken = {rule.key for rule in fixed}
        others = (rule for rule in candidates if rule.key not in taken)
        self._rules = sorted([*fixed, *others], key=lambda rule: -rule.accuracy)
        self._places = {rule.key: place for place, rule in enumerate(self._rules)}
        given = set(map(id, fixed))
        self._fixed = {place for place, rule in enumerate(self._rules) if id(rule) in given}
        self._last = len(self._rules)
        self._labels = np.array([*(rule.label for rule in self._rules), 0])
        self._costs = np.array([*(prices.of_rule(rule) for rule in self._rules), 0])
        counts = np.array([*(rule.counts for rule in self._rules), np.ones(len(cases.of_class))])
        self._losses = prices.losses(counts, self._labels)

        self._lengths = np.ones(len(cases.data), dtype=np.intp)
        for rule in self._rules:
            self._lengths[rule.rows] += 1
        self._starts = starts_of(self._lengths)
        self._matches = np.full(self._lengths.sum(), self._last, np.min_scalar_type(self._last))
        free = self._starts.copy()
        for place, rule in enumerate(self._rules):
            cells = free.take(rule.rows)
            self._matches[cells], free[rule.rows] = place, cells + 1

    def improved(
        self, start: Iterable[Candidate], most: float, default: int | None, passes: int
    ) -> Outcome:
        """Add, drop and swap rules while that lowers the cost. The fixed ones stay.

        The search sets out from these rules and, if one is given, this default class.
        """
        places = self._fixed | {self._places[r.key] for r in start if r.key in self._places}
        self._is_chosen = np.zeros(self._last + 1, dtype=bool)
        self._is_chosen[[*places, self._last]] = True
        self._deciders = np.full(len(self._classes), self._last)
        for place in sorted(places, reverse=True):
            self._deciders[self._rules[place].rows] = place
        self._set_default(default)
        self._savings = self._saved(np.arange(len(self._classes)), self._deciders)
        for _ in range(passes):
            before, old_default = self._is_chosen.copy(), self._labels.item(-1)
            self._extend(most)
            for place in reversed(self._chosen()):
                if place not in self._fixed:
                    self._reconsider(place)
            rows = (self._deciders == self._last).nonzero()[0]
            self._savings -= self._saved(rows, self._deciders.take(rows))
            self._set_default(None)
            self._savings += self._saved(rows, self._deciders.take(rows))
            n_changes = np.count_nonzero(before != self._is_chosen)
            if self._labels[-1] == old_default and n_changes <= _SETTLED_SHARE * before.sum():
                break
        loss = np.average(self._losses[self._deciders, self._classes], weights=self._weights)
        cost = float(loss * self._cases.total + self._costs[self._is_chosen].sum())
        rules = [self._rules[place] for place in self._chosen()]
        return Outcome(rules, self._labels.item(-1), cost, self._losses[self._is_chosen])

    def _chosen(self) -> list[int]:
        places: list[int] = self._is_chosen[:-1].nonzero()[0].tolist()
        return places

    def _set_default(self, wanted: int | None) -> None:
        counts = self._cases.count_classes((self._deciders == self._last).nonzero()[0])
        choices = self._given_default, wanted, int(first_maximum(counts))
        self._labels[-1] = next(label for label in choices if label is not None)
        self._losses[-1] = self._prices.losses(counts[None], self._labels[-1:])[0]

    def _extend(self, most: float) -> None:
        for _ in range(int(min(most, self._last)) - len(self._chosen())):
            profits = self._savings - self._costs
            if profits.item(best := int(first_maximum(profits))) <= _LEAST_SAVING:
                return
            self._add(best)

    def _add(self, place: int) -> None:
        rows = self._rules[place].rows
        rows = rows[self._deciders.take(rows) > place]
        self._savings += self._change(rows, np.full(len(rows), place))
        self._deciders[rows], self._is_chosen[place] = place, True

    def _reconsider(self, place: int) -> None:
        """Take a rule out, and put in the one that then pays best, if any pays."""
        rows = self._rules[place].rows
        rows = rows[self._deciders.take(rows) == place]
        self._is_chosen[place] = False
        heirs = np.empty(len(rows), dtype=np.intp)
        for block, rivals, lengths in self._rivals(rows):
            chosen = np.where(gather(self._is_chosen, rivals), rivals, self._last)
            heirs[block] = np.minimum.reduceat(chosen, starts_of(lengths))
        savings = self._savings + self._change(rows, heirs)
        profits = savings - self._costs
        best = int(first_maximum(profits))
        if profits.item(place) > max(profits.item(best) - _LEAST_SAVING, _LEAST_SAVING):
            self._is_chosen[place] = True
            return
        self._savings, self._deciders[rows] = savings, heirs
        if profits.item(best) > _LEAST_SAVING:
            self._add(best)

    def _change(self, rows: Ints, deciders: Ints) -> Floats:
        """Return by how much each rule's saving rises if these rows get new deciders."""
        return self._saved(rows, deciders, self._deciders.take(rows))

    def _saved(self, rows: Ints, deciders: Ints, former: Ints | None = None) -> Floats:
        """Return what each rule would save on these rows, less what it would under ``former``.

        A rule r saves Σ weight · (loss[decider, class] − loss[r, class]) where r < decider.
        """
        total, width = np.zeros(self._last + 1), self._losses.shape[1]
        losses = self._losses.ravel()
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
            if self._weights is not None:
                amounts *= self._weights.take(rows[block]).repeat(lengths)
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
