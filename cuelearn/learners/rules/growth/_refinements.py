"""Score every condition that could be added to a rule, by FOIL's information gain."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from cuelearn._arrays import TOLERANCE, Bools, Floats, run_lengths, run_starts
from cuelearn.data import NumericColumn
from cuelearn.learners.rules._row_sets import Rows, Term
from cuelearn.learners.rules.growth._conditions import bound, running_sums
from cuelearn.learners.rules.growth._language import Language
from cuelearn.learners.rules.growth._slots import Sample
from cuelearn.models import Condition

_CHARGE = 0.25
_FREE_BITS = 5.0
"""A value is charged that share of its bits over these, so that a column of words has no edge."""
_SET_CHARGE = 0.6
"""The share of its bits that each further value of a set is charged."""
_SET_SMOOTHING = 2.0
"""Values are ranked as if each had this many more average rows, so rare ones join a set last."""
_TIE_BREAKER = 1e-5
_NO_GAIN = 64.0
_WORDS_TRIED = 12
_SAMPLE_CELLS = 40_000
_SAMPLE_ROWS = 500, 2000
_HURRIED_ROWS = 50_000


class Refinement(NamedTuple):
    """A condition, its gain, and that gain less the charge for naming the condition."""

    condition: Condition
    gain: float
    score: float


class Refinements:
    """The conditions of at most ``room`` values that would keep a positive and lose a negative.

    In a large table they are scored on a sample of the positives and one of the negatives.
    """

    def __init__(
        self,
        language: Language,
        positives: Rows,
        negatives: Rows,
        room: float,
        random: np.random.Generator,
    ) -> None:
        self._language, self._cases, self._slots = language, language.cases, language.slots
        self._rows, self._room = (positives, negatives), room
        (ours, n_positives), (theirs, n_negatives) = (self._sample(r, random) for r in self._rows)
        self._samples, self._before = (ours, theirs), (n_positives, n_negatives)
        self._log_share = math.log2((n_positives + 1) / (n_positives + n_negatives + 1))
        self._counts = self._slots.count(ours, theirs)
        self._bits = self._slots.bits.take(self._counts.slots)
        charges = _CHARGE * np.maximum(self._bits - _FREE_BITS, _TIE_BREAKER * self._bits)
        self._charges = charges * language.is_charged

    def best(self, features: frozenset[str] | None) -> Refinement | None:
        """Return the best refinement on any of these features, or on any at all if they are None.

        Ties go to the value that takes fewer bits to name, if those are charged. Then they go to
        one value before a set, to ``=``, ``<=`` and ``has`` before their opposites, and to the
        first feature and the first value.
        """
        language, occupied = self._language, self._counts.slots
        is_wanted = None if features is None else self._slots.belong_to(features, occupied)

        def allowed(table: Bools) -> Bools:
            cells = table.take(occupied, axis=1)
            return cells if is_wanted is None else cells & is_wanted

        kept, covered = self._counts.sides
        gains = self._gains(kept, covered)
        best = self._best_single(gains, allowed(language.singles)) if len(occupied) else None
        if language.value_sets is not None and self._room > 1:
            best = better(best, self._best_values(allowed(language.value_sets)))
        if language.word_sets is not None and self._room > 1:
            for side, usable in enumerate(allowed(language.word_sets)):
                best = better(best, self._best_words(bool(side), np.where(usable, gains[side], 0)))
        for term in language.listed:
            if term.size <= self._room and (features is None or term.condition.feature in features):
                best = better(best, self._listed(term))
        return best

    def _best_single(self, gains: Floats, allowed: Bools) -> Refinement | None:
        scores = np.where(allowed, gains, -np.inf)
        if self._language.is_charged:
            # A condition that gains anything beats one that does not, however dear it is.
            scores -= np.where(gains > TOLERANCE, self._charges, _NO_GAIN)
        scores = scores.ravel()
        while (top := scores.item(scores.argmax())) > -math.inf:
            first = int((scores >= top - TOLERANCE).argmax())
            side, place = divmod(first, gains.shape[1])
            condition, gain = self._single(side, place, gains.item(first))
            if self._language.clears(condition):
                return Refinement(condition, gain, top)
            scores[first] = -math.inf
        return None

    def _single(self, side: int, place: int, gain: float) -> tuple[Condition, float]:
        """Return the test for (0) or against (1) an occupied slot, and its gain."""
        slots = self._slots
        slot, *others = self._counts.slots[place : place + 2].tolist()
        owner = slots.owners.item(slot)
        if not isinstance(column := slots.columns[owner], NumericColumn):
            return slots.listing([slot], bool(side)), gain
        if slots.is_binned[owner]:
            return self._best_bound(column, bool(side))
        start = slots.starts.item(owner)
        is_last = not others or others[0] - start >= slots.widths.item(owner)
        return bound(column, bool(side), slot - start, None if is_last else others[0] - start), gain

    def _best_bound(self, column: NumericColumn, is_lower: bool) -> tuple[Condition, float]:
        """Try every cut of a binned column, as the best one seldom lies between two bins."""
        ours, theirs = self._samples
        rows = np.concatenate([ours.rows, theirs.rows])
        weights = np.full((2, len(rows)), ours.scale)
        weights[:, len(ours.rows) :] = [[0], [theirs.scale]]
        if (row_weights := self._cases.data.weights) is not None:
            weights *= row_weights.take(rows)
        levels, within = running_sums(column, rows, weights)
        gains = self._gains(*(within[:, -1:] - within if is_lower else within))
        cut = int(gains.argmax())
        above = levels.item(cut + 1) if cut + 1 < len(levels) else None
        return bound(column, is_lower, levels.item(cut), above), gains.item(cut)

    def _best_values(self, allowed: Bools) -> Refinement | None:
        """Try each feature's k best values as a set to be in, and its k worst as one to avoid."""
        occupied, counts = self._counts
        (positives, negatives), (right, total) = self._before, counts[:, 0]
        excess = right - total * (positives / (positives + negatives))
        # Most rare values could not gain what it takes to name them.
        prices = _SET_CHARGE * self._bits
        allowed[0] &= (excess > 0) & (right * -self._log_share > prices)
        allowed[1] &= (excess < 0) & (total - right > prices)
        sides, places = allowed.nonzero()
        if len(places) < 2:
            return None
        lift = np.abs(excess.take(places)) / (total.take(places) + _SET_SMOOTHING)
        runs = sides * len(self._slots.columns) + self._slots.owners.take(occupied.take(places))
        places = places.take(np.lexsort((-lift.round(12), runs)))

        starts = run_starts(runs)
        firsts = starts.repeat(run_lengths(starts, len(runs)))
        alone = np.empty((3, len(places)))  # positives, all rows, bits
        alone[:2], alone[2] = counts[:, 0].take(places, axis=1), self._bits.take(places)
        within = alone.cumsum(axis=1)
        within -= (within - alone).take(firsts, axis=1)
        known = alone[:2] + counts[:, 1].take(places, axis=1)
        gains = self._gains(*np.where(sides, known - within[:2], within[:2]))
        charges = _SET_CHARGE * (within[2] - alone[2].take(firsts))
        scores = gains - charges - self._charges.take(places).take(firsts)
        further = np.arange(len(runs)) - firsts
        scores[(further == 0) | (further >= self._room) | (gains <= TOLERANCE)] = -np.inf
        if (top := scores.item(scores.argmax())) == -math.inf:
            return None
        last = int((scores >= top - TOLERANCE).argmax())
        members = occupied.take(places[firsts[last] : last + 1]).tolist()
        condition = self._slots.listing(members, bool(sides[last]))
        is_clear = self._language.clears(condition)
        return Refinement(condition, gains.item(last), top) if is_clear else None

    def _best_words(self, is_negative: bool, gains: Floats) -> Refinement | None:
        """Start from the best word of a text, and keep adding the one that raises the score most.

        A row can have several words, so each set is counted anew.
        """
        slots, scores = self._slots, gains - self._charges
        useful = (scores > 0).nonzero()[0]
        places = useful[np.argsort(-scores[useful], kind="stable")[:_WORDS_TRIED]]
        words = self._counts.slots[places]
        words = words[slots.owners[words] == slots.owners[words[:1]]].tolist()
        if len(words) < 2:
            return None
        met = {word: self._cases.term(slots.listing([word], is_negative)).rows for word in words}
        chosen, rows = words[:1], met.pop(words[0])
        gain, paid = self._gain_of(rows), self._charges.item(places[0])
        while met and len(chosen) < self._room:
            joined = {w: rows & other if is_negative else rows | other for w, other in met.items()}
            rises = {
                w: self._gain_of(joined[w]) - gain - _SET_CHARGE * slots.bits.item(w) for w in met
            }
            met = {word: met[word] for word, rise in rises.items() if rise > 0}
            if met:
                chosen.append(word := max(met, key=rises.__getitem__))
                rows, paid = joined[word], paid + _SET_CHARGE * slots.bits.item(word)
                gain = self._gain_of(rows)
                del met[word]
        if len(chosen) < 2:
            return None
        return Refinement(slots.listing(chosen, is_negative), gain, gain - paid)

    def _listed(self, term: Term) -> Refinement | None:
        gain = self._gain_of(term.rows)
        return Refinement(term.condition, gain, gain) if gain > -math.inf else None

    def _gain_of(self, rows: Rows) -> float:
        """Return the gain of a test that keeps these rows, as ``_gains`` defines it."""
        positives, negatives = self._rows
        if not rows & positives or rows & negatives == negatives:
            return -math.inf
        right, wrong = self._cases.weigh(rows & positives), self._cases.weigh(rows & negatives)
        return right * (math.log2((right + 1) / (right + wrong + 1)) - self._log_share)

    def _gains(self, kept: Floats, covered: Floats) -> Floats:
        """Return p·(lg (p+1)/(t+1) − lg (p₀+1)/(t₀+1)) for tests that keep p positives in t rows.

        A test that keeps no positive or keeps all the negatives gets −∞. A sample can miss
        negatives, so t counts those that one more sampled row would stand for.
        """
        positives, negatives = self._before
        gains: Floats = np.log2((kept + 1) / (covered + self._samples[1].scale))
        gains -= self._log_share
        gains *= kept
        slack = TOLERANCE * (positives + negatives)
        np.putmask(gains, (kept <= slack) | (covered - kept >= negatives - slack), -np.inf)
        return gains

    def _sample(self, rows: Rows, random: np.random.Generator) -> tuple[Sample, float]:
        """Return all of these rows or one from each of many equal stretches, and their weight."""
        numbers, scale = self._cases.numbers(rows), 1.0
        fewest, most = _SAMPLE_ROWS
        size = min(max(_SAMPLE_CELLS // self._slots.row_length, fewest), most)
        # RIPPER saves time, as does a very large table unless it has bounds to place.
        is_hurried = len(self._cases.data) > _HURRIED_ROWS and not self._slots.is_binned.any()
        if is_hurried or not self._language.is_charged:
            size = max(size // 2, fewest)
        if not self._slots.is_exact and len(numbers) > 1.5 * size:
            scale = len(numbers) / size
            places = (np.arange(size) + random.random(size)) * scale
            numbers = numbers.take(places.astype(np.intp), mode="clip")
        weights = self._cases.data.weights
        weight = len(numbers) if weights is None else float(weights.take(numbers).sum())
        return Sample(numbers, scale), scale * weight


def better(first: Refinement | None, second: Refinement | None) -> Refinement | None:
    """Return the refinement with the higher score, the first on ties."""
    if first is None or (second is not None and second.score > first.score + TOLERANCE):
        return second
    return first
