"""Find the best condition to add to a rule, for many rules in each numpy call."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cuelearn._arrays import TOLERANCE, Floats, Ints, run_lengths, run_starts, totals, unpack
from cuelearn.learners.rules._language import Language
from cuelearn.learners.rules._slots import Slots
from cuelearn.models import Condition

_BLOCK_CELLS = 1 << 15
_NO_GAIN = 1e6


class Query(NamedTuple):
    """Rows, of which a condition should keep those with a positive amount and lose the others."""

    rows: Ints
    amounts: Floats
    room: float
    """The most values that the condition may name."""
    features: frozenset[str] | None
    """Those that it may test, or None for all."""
    unit: float = 1.0
    """How many negatives a sampled one stands for, and so how many a sample can miss."""


class Measure(NamedTuple):
    """How a condition is scored: by its gain in nats, less its charges."""

    is_foil: bool
    """Whether the gain is FOIL's, or the rise in the sum of the amounts."""
    per_nat: float = 0.0
    """The charge for each nat that names its values."""
    per_value: float = 0.0
    """The charge for each value after the first."""


class Refinement(NamedTuple):
    condition: Condition
    gain: float
    score: float


def best_refinements(
    queries: Iterable[Query], language: Language, slots: Slots, measure: Measure
) -> Iterator[Refinement | None]:
    """Yield the best condition for each query, of those that keep a positive and lose a negative.

    Ties go to one value before a set, to ``=``, ``<=`` and ``has`` before their opposites, and to
    the first feature and the first value.
    """
    block, cells, n_cells = [], [], 0
    for query in queries:
        block.append(query)
        cells.append(slots.occupied(query.rows, query.amounts, query.features))
        if (n_cells := n_cells + len(cells[-1][0])) > _BLOCK_CELLS:
            yield from _Block(block, cells, language, slots, measure).best()
            block, cells, n_cells = [], [], 0
    if block:
        yield from _Block(block, cells, language, slots, measure).best()


class _Block:
    """Some queries, counted together. An *entry* is a query and a slot that its rows occupy.

    The k entries ascend, so those of one query and column form a *run*. Weights are (2, k): of
    the positives, and of the negatives.
    """

    def __init__(
        self,
        queries: list[Query],
        cells: list[tuple[Ints, Floats]],
        language: Language,
        slots: Slots,
        measure: Measure,
    ) -> None:
        self._queries, self._measure = queries, measure
        self._language, self._slots = language, slots
        offsets = np.arange(len(queries)) * len(slots)
        keys, amounts = map(np.concatenate, zip(*cells, strict=True))
        keys = keys + offsets.repeat([len(own) for own, _ in cells])
        keys, self._weights = _sums_by_sign(keys, amounts, len(queries) * len(slots))
        self._query, self._slot = unpack(keys, len(slots))
        self._edges = keys.searchsorted([*offsets, len(queries) * len(slots)]).tolist()
        amounts = np.concatenate([query.amounts for query in queries])
        owners = np.arange(0, 2 * len(queries), 2).repeat([len(query.rows) for query in queries])
        self._before = (
            totals(owners + (amounts < 0), abs(amounts), 2 * len(queries)).reshape(-1, 2).T
        )
        self._log_share = np.log((self._before[0] + 1) / (self._before.sum(axis=0) + 1))
        self._units = np.array([query.unit for query in queries])
        self._runs = self._query * len(slots.columns) + slots.owners.take(self._slot)
        starts = run_starts(self._runs)
        self._firsts = starts.repeat(run_lengths(starts, len(keys)))
        is_unknown = slots.is_unknown.take(self._slot)
        self._unknown = (self._weights * is_unknown).take(self._firsts, axis=1)
        self._known = self._before.take(self._query, axis=1) - self._unknown
        self._is_unknown = is_unknown
        self._may_be_single, self._may_be_listed = language.tables(slots)

    def best(self) -> Iterator[Refinement | None]:
        language, slots, measure = self._language, self._slots, self._measure
        inside = self._weights
        if (is_number := slots.is_number.take(self._slot)).any():
            inside = np.where(is_number, _running(inside, self._firsts) - self._unknown, inside)
        outside = self._known - np.where(self._is_unknown, 0, inside)
        gains = np.array([self._gains(kept, self._query) for kept in (inside, outside)])
        gains[~self._may_be_single.take(self._slot, axis=1)] = -np.inf
        scores = gains
        if measure.per_nat:
            # A condition that gains anything beats one that does not, however dear it is.
            charges = measure.per_nat * slots.costs.take(self._slot)
            scores = gains - np.where(gains > TOLERANCE, charges, _NO_GAIN)
        sets = self._value_sets() if language.has_value_sets else {}
        for number, query in enumerate(self._queries):
            best = self._single(number, gains, scores)
            if number in sets and (best is None or sets[number][0] > best.score + TOLERANCE):
                best = self._set(*sets[number]) or best
            elif best and best.condition.operator in ("has", "lacks"):
                best = _better(best, self._word_set(number, best.condition))
            for term in language.listed:
                if term.size <= query.room and term.condition.feature in (
                    query.features or language.names
                ):
                    is_met = term.condition.mask(language.cases.data.column(term.condition.feature))
                    kept = query.amounts[is_met.take(query.rows)]
                    gain = self._gains(
                        _by_sign(kept).sum(axis=1, keepdims=True), np.array([number])
                    ).item()
                    if gain > -math.inf:
                        best = _better(best, Refinement(term.condition, gain, gain))
            yield best

    def _single(self, number: int, gains: Floats, scores: Floats) -> Refinement | None:
        start, end = self._edges[number : number + 2]
        own = scores[:, start:end].flatten()
        while end > start and (top := own.item(own.argmax())) > -math.inf:
            first = int((own >= top - TOLERANCE).argmax())
            side, place = divmod(first, end - start)
            slot, *later = self._slot[start + place : min(start + place + 2, end)].tolist()
            if self._slots.is_number[slot]:
                condition = self._slots.bound(slot, next(iter(later), None), bool(side))
            else:
                condition = self._slots.listing([slot], bool(side))
            if self._language.clears(condition):
                return Refinement(condition, gains.item(side, start + place), top)
            own[first] = -math.inf
        return None

    def _value_sets(self) -> dict[int, tuple[float, float, int, Ints]]:
        """Try each feature's k best values as a set to be in, and its k worst as one to avoid."""
        worths = self._worths(self._weights, self._query)
        is_listed = self._may_be_listed.take(self._slot, axis=1) & ~self._slots.is_word.take(
            self._slot
        )
        sides, entries = (
            is_listed & (np.array([worths, -worths]) > self._least(self._slot))
        ).nonzero()
        if len(entries) < 2:
            return {}
        runs = 2 * self._runs.take(entries) + sides
        order = np.lexsort((-abs(worths.take(entries)).round(9), runs))
        runs, sides, entries = runs.take(order), sides.take(order), entries.take(order)
        starts = run_starts(runs)
        firsts = starts.repeat(run_lengths(starts, len(runs)))
        gains, scores = self._prefixes(entries, self._weights.take(entries, axis=1), sides, firsts)
        queries = self._query.take(entries)
        order = np.lexsort((-scores.round(9), queries))
        return {
            queries.item(last): (
                scores.item(last),
                gains.item(last),
                sides.item(last),
                entries[firsts[last] : last + 1],
            )
            for last in order.take(run_starts(queries)).tolist()
        }

    def _word_set(self, number: int, best: Condition) -> Refinement | None:
        """Try a text's k best words. A row has several, and counts for the first of them only."""
        slots, query, side = self._slots, self._queries[number], int(best.is_negative)
        entries, sign = np.arange(*self._edges[number : number + 2]), 1 - 2 * side
        own = self._slot.take(entries)
        is_own = slots.owners.take(own) == slots.owners[slots.named_by(best)[0]]
        entries = entries[is_own & self._may_be_listed[side].take(own)]
        weights = self._weights.take(entries, axis=1)
        words, places = slots.occupied(query.rows, np.arange(len(query.rows)), [best.feature])
        for _ in range(2):
            worths = sign * self._worths(weights, self._query.take(entries))
            margins = worths - self._least(self._slot.take(entries))
            entries = entries.take(
                np.argsort(-margins.round(9), kind="stable")[: (margins > 0).sum()]
            )
            if len(entries) < 2:
                return None
            ranks = np.full(len(slots), len(entries))
            ranks[self._slot.take(entries)] = np.arange(len(entries))
            first = np.full(len(query.rows), len(entries))
            np.minimum.at(first, places, ranks.take(words))
            weights = np.array(
                [totals(first, w, len(entries) + 1)[:-1] for w in _by_sign(query.amounts)]
            )
        gains, scores = self._prefixes(entries, weights, side, np.zeros_like(entries))
        last = int(scores.argmax())
        return self._set(scores.item(last), gains.item(last), side, entries[: last + 1])

    def _prefixes(
        self, entries: Ints, weights: Floats, sides: Ints | int, firsts: Ints
    ) -> tuple[Floats, Floats]:
        """Return the gain and the score of the set that runs from ``firsts`` to each entry."""
        measure, queries = self._measure, self._query.take(entries)
        further = np.arange(len(entries)) - firsts
        within = _running(weights, firsts)
        gains = self._gains(
            np.where(sides, self._known.take(entries, axis=1) - within, within), queries
        )
        costs = _running(
            self._slots.costs.take(self._slot.take(entries)) - np.log(further + 1), firsts
        )
        scores = gains - measure.per_nat * costs.clip(0) - measure.per_value * further
        rooms = np.array([query.room for query in self._queries]).take(queries)
        scores[(further == 0) | (further >= rooms) | (gains <= TOLERANCE)] = -np.inf
        return gains, scores

    def _set(self, score: float, gain: float, side: int, entries: Ints) -> Refinement | None:
        if score == -math.inf:
            return None
        condition = self._slots.listing(self._slot.take(entries).tolist(), bool(side))
        return Refinement(condition, gain, score) if self._language.clears(condition) else None

    def _least(self, slots: Ints) -> Floats:
        """Return the least worth that a value needs to pay for its place in a set."""
        costs = self._slots.costs.take(slots)
        return self._measure.per_value + self._measure.per_nat * np.minimum(costs, 1) + TOLERANCE

    def _worths(self, weights: Floats, queries: Ints) -> Floats:
        """Return about what rows add to the gain of a condition that keeps them.

        For FOIL that is the gain's slope where the share of positives has gone half way to 1.
        """
        worths: Floats = weights[0] - weights[1]
        if self._measure.is_foil:
            shares = (1 + np.exp(self._log_share)) / 2
            slopes = np.log(shares) - self._log_share + 1 - shares
            worths = weights[0] * slopes.take(queries) - weights[1] * shares.take(queries)
        return worths

    def _gains(self, kept: Floats, queries: Ints) -> Floats:
        """Return the gains of tests that keep p of p₀ positives and n of n₀ negatives.

        FOIL's is p·(ln (p+1)/(p+n+1) − ln (p₀+1)/(p₀+n₀+1)). It is −∞ if p = 0 or n = n₀.
        """
        (right, wrong), (positives, negatives) = kept, self._before
        if self._measure.is_foil:
            gains: Floats = np.log(
                (abs(right) + 1) / (abs(right + wrong) + self._units.take(queries))
            )
            gains -= self._log_share.take(queries)
            gains *= right
        else:
            gains = right - wrong - (positives - negatives).take(queries)
        slack = TOLERANCE * (positives + negatives)
        is_idle = (right <= slack.take(queries)) | (wrong >= (negatives - slack).take(queries))
        np.putmask(gains, is_idle, -np.inf)
        return gains


def _better(first: Refinement | None, second: Refinement | None) -> Refinement | None:
    """Return the refinement with the higher score, the first on ties."""
    if first is None or (second is not None and second.score > first.score + TOLERANCE):
        return second
    return first


def _by_sign(amounts: Floats) -> Floats:
    """Return (2, n) weights: of the positives, and of the negatives."""
    return np.maximum([amounts, -amounts], 0)


def _running(amounts: Floats, firsts: Ints) -> Floats:
    """Return the sums, along the last axis, from each element's first to itself."""
    sums = amounts.cumsum(axis=-1)
    sums -= (sums - amounts).take(firsts, axis=-1)
    return sums


def _sums_by_sign(keys: Ints, amounts: Floats, bound: int) -> tuple[Ints, Floats]:
    """Return the k distinct keys, ascending, and their (2, k) weights; 0 <= key < bound."""
    if bound < 3 * len(keys):
        sums = totals(keys + bound * (amounts < 0), abs(amounts), 2 * bound).reshape(2, bound)
        found = (sums[0] + sums[1] > 0).nonzero()[0]
        return found, sums.take(found, axis=1)
    # Sorting packed integers is several times faster than argsort.
    shift = len(keys).bit_length()
    packed = np.sort(keys << shift | np.arange(len(keys)))
    starts = run_starts(keys := packed >> shift)
    weights = _by_sign(amounts.take(packed & (1 << shift) - 1))
    return keys.take(starts), np.add.reduceat(weights, starts, axis=1)
