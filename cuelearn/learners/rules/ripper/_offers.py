"""Score every condition that could be added to a rule, by FOIL's information gain."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, run_lengths, run_starts
from cuelearn.learners.rules._row_sets import Rows, RowSets, Term
from cuelearn.learners.rules.ripper._language import Language
from cuelearn.learners.rules.ripper._slots import Slots
from cuelearn.models import Condition

_SET_SMOOTHING = 2.0
"""Values are ranked as if each had this many more average rows, so rare ones join a set last."""


class Offer(NamedTuple):
    term: Term
    gain: float


class Offers:
    """The conditions of at most ``room`` values that would keep a positive and lose a negative."""

    def __init__(
        self,
        cases: RowSets,
        slots: Slots,
        language: Language,
        positives: Rows,
        negatives: Rows,
        room: float,
    ) -> None:
        self._cases, self._slots, self._language, self._room = cases, slots, language, room
        self._positives, self._negatives = positives, negatives
        self._before = cases.weigh(positives), cases.weigh(negatives)
        self._tally = slots.tally(cases.numbers(positives), cases.numbers(negatives))

    def best(self, features: frozenset[str] | None) -> Offer | None:
        """Return the best offer on any of these features, or on any at all if they are None.

        Ties go to one value before a set, to ``=``, ``<=`` and ``has`` before their opposites, and
        then to the first feature and the first value.
        """
        occupied = self._tally.slots
        is_wanted = None if features is None else self._slots.belong_to(features, occupied)

        def allowed(table: Bools) -> Bools:
            cells = table.take(occupied, axis=1)
            return cells if is_wanted is None else cells & is_wanted

        best = self._best_single(allowed(self._language.singles)) if len(occupied) else None
        if self._language.has_sets and self._room > 1:
            best = better(best, self._best_set(allowed(self._language.sets)))
        for term in self._language.listed:
            if term.size <= self._room and (features is None or term.condition.feature in features):
                best = better(best, self._listed(term))
        return best

    def _best_single(self, allowed: Bools) -> Offer | None:
        occupied, (kept, covered) = self._tally
        gains = self._gains(kept, covered, allowed).ravel()
        while (top := gains.item(gains.argmax())) > -math.inf:
            first = int((gains >= top - TOLERANCE).argmax())
            side, place = divmod(first, len(occupied))
            term = self._cases.term(self._slots.condition(side, occupied[place : place + 2]))
            if self._language.clears(term):
                return Offer(term, top)
            gains[first] = -math.inf
        return None

    def _best_set(self, allowed: Bools) -> Offer | None:
        """Try each feature's k best values as a set to be in, and its k worst as one to avoid.

        Each value after the first is charged the bits that it takes to name it.
        """
        occupied, counts = self._tally
        sides, places = allowed.nonzero()
        if not len(places):
            return None
        positives, negatives = self._before
        right, total = counts[:, 0, places]
        lift = (right - total * positives / (positives + negatives)) / (total + _SET_SMOOTHING)
        owners = self._slots.owners[occupied[places]]
        runs = sides * len(self._slots.columns) + owners
        places = places[np.lexsort((np.where(sides, lift, -lift).round(12), runs))]

        starts = run_starts(runs)
        firsts = starts.repeat(run_lengths(starts, len(runs)))
        alone = counts[:, 0, places]
        within = alone.cumsum(axis=1)
        within -= (within - alone)[:, firsts]
        kept, covered = np.where(sides, alone + counts[:, 1, places] - within, within)
        sizes = np.arange(1, len(runs) + 1) - firsts
        gains = self._gains(kept, covered, (sizes > 1) & (sizes <= self._room))
        gains -= (sizes - 1) * np.log2(self._slots.widths[owners] / sizes)
        if (top := gains.max()) == -math.inf:
            return None
        last = int((gains >= top - TOLERANCE).argmax())
        members = np.sort(occupied[places[firsts[last] : last + 1]])
        return Offer(self._cases.term(self._set_condition(sides[last], members)), top)

    def _set_condition(self, side: int, members: Ints) -> Condition:
        owner = self._slots.owners[members[0]]
        feature = self._slots.columns[owner].feature
        values = tuple(feature.values[code] for code in members - self._slots.starts[owner])
        return Condition(feature.name, "not in" if side else "in", values)

    def _listed(self, term: Term) -> Offer | None:
        right, wrong = (
            self._cases.weigh(term.rows & r) for r in (self._positives, self._negatives)
        )
        gain = self._gains(np.array([right]), np.array([right + wrong]), np.array([True])).item()
        return Offer(term, gain) if gain > -math.inf else None

    def _gains(self, kept: Floats, covered: Floats, allowed: Bools) -> Floats:
        """Return p·(lg (p+1)/(t+1) − lg (p₀+1)/(t₀+1)) for tests that keep p positives in t rows.

        A test that is not allowed, keeps no positive or keeps all the negatives gets −∞.
        """
        positives, negatives = self._before
        gains: Floats = np.log2((kept + 1) / (covered + 1))
        gains -= math.log2((positives + 1) / (positives + negatives + 1))
        gains *= kept
        slack = TOLERANCE * (positives + negatives)
        is_useless = (kept <= slack) | (covered - kept >= negatives - slack)
        np.putmask(gains, is_useless | ~allowed, -np.inf)
        return gains


def better(first: Offer | None, second: Offer | None) -> Offer | None:
    """Return the offer with the higher gain, the first on ties."""
    if first is None or (second is not None and second.gain > first.gain + TOLERANCE):
        return second
    return first
