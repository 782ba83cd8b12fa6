"""RIPPER (Cohen 1995): grow a class's rules on some rows, prune them on others, optimise."""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from math import log2

import numpy as np

from cuelearn._arrays import TOLERANCE
from cuelearn.learners.rules._growth import Grower
from cuelearn.learners.rules._row_sets import (
    Body,
    Draft,
    Rows,
    covered_before,
    first_highest,
    pack,
    union,
)

_PATIENCE_BITS = 64
"""Adding rules stops when the description is this much longer than the shortest so far."""
_LARGE_TABLE_TURNS = 32
"""In a large table only so many rules are optimised in all: the first, which cover the most."""
_LARGE_TABLE_RIVALS = 12
"""There, too, a variant is credited only with making this many of the next rules idle."""
EXACT_ROWS = 2500
_SHIFTS = 4096


class Ripper:
    """The search for one class's rules among the given rows."""

    def __init__(self, grower: Grower, label: int, rows: Rows, share: float) -> None:
        self._grower, self._cases, self._weigh = grower, grower.cases, grower.cases.weigh
        self._label, self._rows, self._share, self._random = label, rows, share, grower.random
        self._language, self._positives = (
            grower.languages[label],
            rows & grower.cases.of_class[label],
        )
        self._total, self._n_positives = self._weigh(rows), self._weigh(self._positives)
        self._is_exact = len(grower.cases.data) <= EXACT_ROWS
        self._turns = math.inf if self._is_exact else _LARGE_TABLE_TURNS

    def learn(self, rules: list[Draft]) -> list[Draft]:
        """Return the given rules, revised and completed, and then optimised twice."""
        rules = self._extend(self._revised(rules))
        for _ in range(2):
            rules = self._reduce(self._extend(self._optimise(rules)))
        # A deletion passes rows on to the later rules, which may be wrong about most of them.
        while any(map(self._is_poor, rules, covered_before(rules))):
            rules = self._reduce(rules)
        return rules

    def _revised(self, given: list[Draft]) -> list[Draft]:
        """Grow and prune each given rule, as if the search had got that far by itself."""
        rules: list[Draft] = []
        for rule in given:
            rules.append(self._new_rule(rule.body, union(rules)))
        return rules

    def _grown(self, start: Body, rows: Rows) -> Body:
        return self._grower.grow(start, self._label, rows).body

    def _new_rule(self, start: Body, covered: Rows) -> Draft:
        growing, pruning = self._split(self._rows & ~covered)
        return self._most_precise_prefix(self._grown(start, growing), pruning)

    def _extend(self, rules: list[Draft]) -> list[Draft]:
        """Add rules while positives remain and the new rule is worth having."""
        rules, covered = list(rules), union(rules)
        theory = sum(map(self._rule_bits, rules))
        shortest = theory + self._error_bits(covered)
        while self._positives & ~covered:
            rule = self._new_rule((), covered)
            theory += self._rule_bits(rule)
            length = theory + self._error_bits(covered | rule.rows)
            shortest = min(shortest, length)
            if length > shortest + _PATIENCE_BITS or self._is_poor(rule, covered):
                break
            rules.append(rule)
            covered |= rule.rows
        return rules

    def _optimise(self, rules: list[Draft]) -> list[Draft]:
        """Let each rule compete with a revision of itself and with a replacement."""
        kept: list[Draft] = []
        covered = 0
        for place, rule in enumerate(rules):
            if not self._positives & ~covered:
                break
            if self._turns and rule.rows & self._rows & ~covered:
                self._turns -= 1
                later = rules[place + 1 :]
                growing, pruning = self._split(self._rows & ~covered)
                pruning &= ~union(later)
                grown = [self._grown(body, growing) for body in (rule.body, ())]
                variants = [rule, *(self._most_accurate_prefix(body, pruning) for body in grown)]
                lengths = [self._length_with(variant, covered, later) for variant in variants]
                rule = variants[first_highest([-length for length in lengths])]
            kept.append(rule)
            covered |= rule.rows
        return kept

    def _reduce(self, rules: list[Draft]) -> list[Draft]:
        """Delete, from last to first, the rules that do not shorten the description."""
        kept, later = [], 0
        for rule, earlier in reversed(list(zip(rules, covered_before(rules), strict=False))):
            others = earlier | later
            saving = self._error_bits(others) - self._error_bits(others | rule.rows)
            if saving > self._rule_bits(rule) + TOLERANCE and not self._is_poor(rule, earlier):
                kept.append(rule)
                later |= rule.rows
        return kept[::-1]

    def _length_with(self, rule: Draft, covered: Rows, later: list[Draft]) -> float:
        """Return the description length from a rule on, less the later rules that it makes idle."""
        if not self._is_exact:
            covered |= union(later[_LARGE_TABLE_RIVALS:])
            later = later[:_LARGE_TABLE_RIVALS]
        after = covered_before(later[::-1])[::-1]
        covered |= rule.rows
        theory, errors = self._rule_bits(rule), self._error_bits(covered | after[0])
        for other, rest in zip(later, after[1:], strict=True):
            without, cost = self._error_bits(covered | rest), self._rule_bits(other)
            if without <= errors + cost:
                errors = without
            else:
                theory += cost
                covered |= other.rows
        return theory + errors

    def _split(self, rows: Rows) -> tuple[Rows, Rows]:
        """Deal the positives, and then the negatives, two for growing and one for pruning."""
        pruning = 0
        for part in (rows & self._positives, rows & ~self._positives):
            if self._is_exact or part.bit_count() <= EXACT_ROWS:
                numbers = self._cases.numbers(part)
                self._random.shuffle(numbers)
                pruning |= self._cases.with_numbers(numbers[2::3])
            else:
                pruning |= part & self._thirds >> int(self._random.integers(_SHIFTS))
        return rows & ~pruning, pruning

    @cached_property
    def _thirds(self) -> Rows:
        """Random bits, of which any shift picks another third of the rows."""
        return pack(self._random.random(len(self._cases.data) + _SHIFTS) < 1 / 3)

    def _most_precise_prefix(self, body: Body, rows: Rows) -> Draft:
        scores = [(right + 1) / (right + wrong + 2) for right, wrong in self._prefixes(body, rows)]
        return self._prefix(body, [0.0, *scores])

    def _most_accurate_prefix(self, body: Body, rows: Rows) -> Draft:
        scores = [right - wrong for right, wrong in self._prefixes(body, rows)]
        return self._prefix(body, [-np.inf, *scores])

    def _prefix(self, body: Body, scores: list[float]) -> Draft:
        missing = self._language.missing
        scores = [-np.inf if missing(body[:n]) else score for n, score in enumerate(scores)]
        return self._cases.draft(body[: first_highest(scores)], self._label)

    def _prefixes(self, body: Body, rows: Rows) -> list[tuple[float, float]]:
        """Return the positives and the negatives that each non-empty prefix matches."""
        counts = []
        for term in body:
            rows &= term.rows
            right = self._weigh(rows & self._positives)
            counts.append((right, self._weigh(rows) - right))
        return counts

    def _is_poor(self, rule: Draft, covered: Rows) -> bool:
        """Say whether a rule is empty, or wrong for at least half of the rows that reach it."""
        reached = rule.rows & self._rows & ~covered
        return not rule.body or 2 * self._weigh(reached & self._positives) <= self._weigh(reached)

    def _rule_bits(self, rule: Draft) -> float:
        return rule_bits(rule.size, self._language.n_possible)

    def _error_bits(self, covered: Rows) -> float:
        matched, right = self._weigh(covered & self._rows), self._weigh(covered & self._positives)
        missed = self._n_positives - right
        return error_bits(matched, self._total - matched, matched - right, missed, self._share)


_NEARLY_ONE = 1 - 1e-12


def subset_bits(n: float, k: float, share: float) -> float:
    """Return the cost of naming k of n things when each is expected with this probability."""
    if share <= 0:
        return 0.0
    share = min(share, _NEARLY_ONE)
    return -k * log2(share) - (n - k) * log2(1 - share)


@lru_cache(maxsize=1024)
def rule_bits(size: int, n_possible: int) -> float:
    """Return the cost of a rule's length and conditions, halved as conditions are redundant."""
    if size == 0:
        return 0.0
    n_possible = max(n_possible, size)
    length = log2(size) + (2 * log2(log2(size)) if size > 1 else 0)
    return (length + subset_bits(n_possible, size, size / n_possible)) / 2


def error_bits(
    covered: float, uncovered: float, wrong: float, missed: float, expected: float
) -> float:
    """Return the cost of naming the false positives and the false negatives (Quinlan 1995).

    ``expected`` is the share of all errors that are expected to be false positives.
    """
    errors = wrong + missed
    if covered > uncovered:
        shares = expected * errors / covered, missed / uncovered if uncovered > 0 else 0.0
    elif uncovered > 0:
        shares = wrong / covered if covered > 0 else 0.0, (1 - expected) * errors / uncovered
    else:
        return 0.0
    return (
        log2(covered + uncovered + 1)
        + subset_bits(covered, wrong, shares[0])
        + subset_bits(uncovered, missed, shares[1])
    )
