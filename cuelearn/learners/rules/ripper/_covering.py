"""Separate and conquer on all the rows, without holding any out."""

from __future__ import annotations

from itertools import accumulate
from operator import or_

from cuelearn.learners.rules._description_length import error_bits
from cuelearn.learners.rules._row_sets import Draft, Rows, first_highest
from cuelearn.learners.rules.ripper._growth import Grower

_PATIENCE = 3
"""Covering stops at this many rules that do not pay for their bits."""


def compressing_rules(grower: Grower, rows: Rows) -> list[Draft]:
    """Return rules that cover a class among these rows, each cut where it saves most bits."""
    cases, members = grower.cases, rows & grower.members
    total, n_members = cases.weigh(rows), cases.weigh(members)

    def exception_bits(covered: Rows) -> float:
        matched, right = cases.weigh(covered & rows), cases.weigh(covered & members)
        return error_bits(matched, total - matched, matched - right, n_members - right, 0.5)

    rules, covered, failures = [], 0, 0
    while members & ~covered and failures < _PATIENCE:
        prefixes = grower.prefixes(grower.grow((), rows & ~(members & covered), least=1))
        if not prefixes:
            break
        before = exception_bits(covered)
        savings = [before - exception_bits(covered | r.rows) - grower.bits(r) / 2 for r in prefixes]
        best = first_highest(savings)
        if savings[best] < 0:
            failures += 1
        else:
            rules.append(prefixes[best])
        covered |= prefixes[best].rows
    return rules


def consistent_rules(grower: Grower, rows: Rows, starts: list[Draft]) -> list[Draft]:
    """Return rules that cover a class among these rows, the first ones grown from ``starts``.

    A rule that cannot shed all other classes is kept only if its own class leads.
    """
    cases, rules = grower.cases, []
    waiting, left = [rule.body for rule in reversed(starts)], rows & grower.members
    negatives = rows ^ left
    while left and negatives:
        start = waiting.pop() if waiting else ()
        rule = cases.draft(grower.grow(start, left | negatives, least=None), grower.label)
        if rule.body and rule.rows & left:
            if cases.leads(rule.label, rule.rows & rows):
                rules.append(rule)
            left &= ~rule.rows
        elif not start:
            break
    return _without_covered(rules, rows & grower.members)


def _without_covered(rules: list[Draft], members: Rows) -> list[Draft]:
    """Drop, from the last to the first, each rule whose members the others all cover."""
    earlier = list(accumulate((rule.rows for rule in rules), or_, initial=0))
    needed, later = [], 0
    for place in reversed(range(len(rules))):
        if rules[place].rows & members & ~(earlier[place] | later):
            needed.append(rules[place])
            later |= rules[place].rows
    return needed[::-1]
