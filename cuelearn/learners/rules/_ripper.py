"""RIPPER (Cohen 1995): grow a class's rules on some rows, prune them on others, optimise."""

from __future__ import annotations

import numpy as np

from cuelearn._arrays import TOLERANCE
from cuelearn.learners.rules._description_length import error_bits, rule_bits
from cuelearn.learners.rules._row_sets import Body, Draft, Rows, first_highest, pack, union
from cuelearn.learners.rules.growth._grower import Grower

_PATIENCE_BITS = 64
"""Adding rules stops when the description is this much longer than the shortest so far."""


class Ripper:
    """The search for one class's rules among the given rows."""

    def __init__(
        self, grower: Grower, rows: Rows, share: float, random: np.random.Generator
    ) -> None:
        self._grower, self._cases, self._weigh = grower, grower.cases, grower.cases.weigh
        self._label, self._rows, self._share, self._random = grower.label, rows, share, random
        self._positives = rows & grower.members
        self._total, self._n_positives = self._weigh(rows), self._weigh(self._positives)

    def learn(self, rules: list[Draft]) -> list[Draft]:
        """Return the given rules, revised and completed, and then optimised twice."""
        rules = self._extend(self._revised(rules))
        for _ in range(2):
            rules = self._reduce(self._extend(self._optimise(rules)))
        # A deletion passes rows on to the later rules, which may be wrong about most of them.
        while any(self._is_poor(rule, union(rules[:place])) for place, rule in enumerate(rules)):
            rules = self._reduce(rules)
        return rules

    def _revised(self, given: list[Draft]) -> list[Draft]:
        """Grow and prune each given rule, as if the search had got that far by itself."""
        rules: list[Draft] = []
        for rule in given:
            rules.append(self._new_rule(rule.body, union(rules)))
        return rules

    def _new_rule(self, start: Body, covered: Rows) -> Draft:
        growing, pruning = self._split(self._rows & ~covered)
        return self._most_precise_prefix(self._grower.grow(start, growing), pruning)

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
            if rule.rows & self._rows & ~covered:
                later = rules[place + 1 :]
                growing, pruning = self._split(self._rows & ~covered)
                pruning &= ~union(later)
                grown = [self._grower.grow(body, growing) for body in (rule.body, ())]
                variants = [rule, *(self._most_accurate_prefix(body, pruning) for body in grown)]
                lengths = [self._length_with(variant, covered, later) for variant in variants]
                rule = variants[first_highest([-length for length in lengths])]
            kept.append(rule)
            covered |= rule.rows
        return kept

    def _reduce(self, rules: list[Draft]) -> list[Draft]:
        """Delete, from last to first, the rules that do not shorten the description."""
        rules = list(rules)
        for place in reversed(range(len(rules))):
            rule, earlier = rules[place], union(rules[:place])
            others = earlier | union(rules[place + 1 :])
            saving = self._error_bits(others) - self._error_bits(others | rule.rows)
            if saving <= self._rule_bits(rule) + TOLERANCE or self._is_poor(rule, earlier):
                del rules[place]
        return rules

    def _length_with(self, rule: Draft, covered: Rows, later: list[Draft]) -> float:
        """Return the description length from a rule on, less the later rules that it makes idle."""
        after = [0] * (len(later) + 1)
        for place in reversed(range(len(later))):
            after[place] = after[place + 1] | later[place].rows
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
        held = np.zeros(len(self._cases.data), dtype=bool)
        for part in (rows & self._positives, rows & ~self._positives):
            numbers = self._cases.numbers(part)
            self._random.shuffle(numbers)
            held[numbers[2::3]] = True
        pruning = pack(held)
        return rows & ~pruning, pruning

    def _most_precise_prefix(self, body: Body, rows: Rows) -> Draft:
        scores = [(right + 1) / (right + wrong + 2) for right, wrong in self._prefixes(body, rows)]
        return self._prefix(body, [0.0, *scores])

    def _most_accurate_prefix(self, body: Body, rows: Rows) -> Draft:
        scores = [right - wrong for right, wrong in self._prefixes(body, rows)]
        return self._prefix(body, [-np.inf, *scores])

    def _prefix(self, body: Body, scores: list[float]) -> Draft:
        missing = self._grower.language.missing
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
        language = self._grower.language
        bits = rule_bits(rule.size, language.n_possible)
        # RIPPER charges half, but a large table has endless runs of noise that pay that much.
        return bits / 2 if language.slots.is_exact else bits

    def _error_bits(self, covered: Rows) -> float:
        matched, right = self._weigh(covered & self._rows), self._weigh(covered & self._positives)
        missed = self._n_positives - right
        return error_bits(matched, self._total - matched, matched - right, missed, self._share)
