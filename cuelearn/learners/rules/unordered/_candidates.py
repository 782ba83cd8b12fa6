"""The candidate rules of all classes, and what each would cost."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from cuelearn._arrays import TOLERANCE, Floats, Ints, xlogx
from cuelearn.learners.rules._description_length import split_saving
from cuelearn.learners.rules._row_sets import Body, Draft, RowSets
from cuelearn.learners.rules.growth._slots import Slots

USUAL_BITS = 6.0
"""About what it takes to name a condition that is not yet known."""

_THEORY_WEIGHT = 0.3
"""The share of its bits that a condition is charged, as many conditions say much the same."""
_READING_BITS = 1.0
"""A further charge for each value that a person must read, however common it is."""
_BITS_PER_ROOT_ERROR = 0.12
"""And one that grows with the errors, without which large noisy tables give endless rules."""
_MANY_ERRORS = 2500
"""Beyond these it grows more slowly, so that more rows still buy more accuracy."""
_WEAK_SURCHARGE = 2.0
_SURE_ACCURACY = 0.75
"""A rule's price rises by that factor times the accuracy that it lacks to this."""
_LOG_LOSS_SHARE = 0.4
_MARGIN_BITS = 2.0
"""By this much a rule must beat chance, unless it matches all its class and nothing else."""
_USUAL_ERROR_BITS = 5.0
_USUAL_ERROR_RATE = 0.2

_Key: TypeAlias = tuple[int, bytes]


class Candidate(NamedTuple):
    """A rule with its rows, their weight in each class, and the bits that name it."""

    body: Body
    label: int
    packed_rows: bytes
    counts: Floats
    accuracy: float
    bits: float
    size: int

    @classmethod
    def of(cls, rule: Draft, cases: RowSets, slots: Slots) -> Candidate:
        numbers = cases.numbers(rule.rows)
        counts = cases.count_classes(numbers)
        accuracy = round((counts.item(rule.label) + 1) / (float(counts.sum()) + 2), 12)
        packed, bits = numbers.astype(np.int32).tobytes(), slots.body_bits(rule.body)
        return cls(rule.body, rule.label, packed, counts, accuracy, bits, rule.size)

    @property
    def rows(self) -> Ints:
        """The numbers of the rows that it matches, ascending."""
        return np.frombuffer(self.packed_rows, np.int32)

    @property
    def key(self) -> _Key:
        """What is equal for two rules that say the same of the training rows."""
        return self.label, self.packed_rows


class Pool:
    """Candidates whose class leads among their rows. Of those that match alike, the shortest."""

    def __init__(self, cases: RowSets, slots: Slots, members: Iterable[Candidate] = ()) -> None:
        self._cases, self._slots = cases, slots
        self._members = {rule.key: rule for rule in members}
        self._keys: dict[object, _Key | None] = {_name(r): key for key, r in self._members.items()}

    @property
    def members(self) -> list[Candidate]:
        return list(self._members.values())

    def add(self, rules: Iterable[Draft]) -> None:
        for rule in rules:
            if (name := _name(rule)) in self._keys:
                continue
            new, self._keys[name] = Candidate.of(rule, self._cases, self._slots), None
            if np.count_nonzero(new.counts >= new.counts[new.label] - TOLERANCE) == 1:
                old = self._members.setdefault(new.key, new)
                self._keys[name] = old.key
                if (new.size, new.bits) < (old.size, old.bits - TOLERANCE):
                    self._members[old.key] = new._replace(packed_rows=old.packed_rows)

    def find(self, rules: Iterable[Draft | Candidate]) -> list[Candidate]:
        """Return the members that stand for these rules, where there are any."""
        keys = dict.fromkeys(self._keys.get(_name(rule)) for rule in rules)
        return [self._members[key] for key in keys if key is not None]

    def beats_chance(self) -> bool:
        """Say whether some member tells more of its class than it takes to name the rule.

        Under random labels a rule saves b bits with a probability below 2⁻ᵇ, so the bits that name
        it allow for all the rules that the search could have tried.
        """
        totals, total = self._cases.class_weights(self._cases.everything), self._cases.total
        label_bits = math.log2(np.count_nonzero(totals))
        for rule in self._members.values():
            covered, right = float(rule.counts.sum()), rule.counts.item(rule.label)
            saving = split_saving(total, totals[rule.label], covered, right)
            is_perfect = max(covered, totals[rule.label]) - right <= TOLERANCE
            if saving > rule.bits + label_bits + (0 if is_perfect else _MARGIN_BITS) - TOLERANCE:
                return True
        return False


class Prices(NamedTuple):
    """The cost of rules, and of their predictions, in training errors."""

    per_bit: float
    per_condition: float
    error_bits: float
    """What it takes to name one error and its true class."""
    log_loss_share: float

    @classmethod
    def for_errors(cls, errors: float, cases: RowSets) -> Prices:
        """Errors are cheap to name where they are common, so rules are dear in noisy data."""
        error_bits = math.log2((cases.total + 2) / (errors + 1) * _n_other_classes(cases))
        return cls._at(errors, error_bits, cases)

    @classmethod
    def first_guess(cls, cases: RowSets) -> Prices:
        """Return low prices, for collecting candidates before the noise is known."""
        return cls._at(_USUAL_ERROR_RATE * cases.total, _USUAL_ERROR_BITS, cases)

    @classmethod
    def _at(cls, errors: float, error_bits: float, cases: RowSets) -> Prices:
        root = math.sqrt(min(errors, math.sqrt(errors * _MANY_ERRORS)))
        bits = _READING_BITS + _BITS_PER_ROOT_ERROR * root / _n_other_classes(cases)
        error_bits = max(error_bits, 1)
        return cls(_THEORY_WEIGHT / error_bits, bits / error_bits, error_bits, _LOG_LOSS_SHARE)

    def of(self, bits: float, size: int) -> float:
        return self.per_bit * bits + self.per_condition * size

    def of_rule(self, rule: Candidate) -> float:
        surcharge = _WEAK_SURCHARGE * max(_SURE_ACCURACY - rule.accuracy, 0)
        return self.of(rule.bits, rule.size) * (1 + surcharge)

    def losses(self, counts: Floats, labels: Ints) -> Floats:
        """Return what a row of each class costs under each rule, for (rules, classes) counts.

        That is (1 − s)·[it is wrong] − s·lg(p) / error_bits, for its smoothed share p. The second
        term tells apart rules that make equally many errors, and favours the broad and sure ones.
        """
        wrong = np.ones(counts.shape)
        wrong[np.arange(len(labels)), labels] = 0
        shares = (counts + 2 / counts.shape[1]) / (counts.sum(axis=1, keepdims=True) + 2)
        surprise: Floats = -np.log2(shares) / self.error_bits
        return wrong + self.log_loss_share * (surprise - wrong)


def class_entropy(cases: RowSets) -> float:
    return -float(xlogx(np.array(cases.class_shares)).sum())


def _n_other_classes(cases: RowSets) -> float:
    """Return in effect how many classes a wrong row can have."""
    return max(math.pow(2, class_entropy(cases)) - 1, 1)


def _name(rule: Draft | Candidate) -> object:
    return rule.label, frozenset(rule.body)
