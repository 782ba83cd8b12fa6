"""Separate and conquer without pruning: rules that fit the training rows."""

from __future__ import annotations

from cuelearn.learners.rules._row_sets import Draft, Rows, covered_before
from cuelearn.learners.rules.growth._grower import Grower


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
    earlier = covered_before(rules)
    needed, later = [], 0
    for place in reversed(range(len(rules))):
        if rules[place].rows & members & ~(earlier[place] | later):
            needed.append(rules[place])
            later |= rules[place].rows
    return needed[::-1]
