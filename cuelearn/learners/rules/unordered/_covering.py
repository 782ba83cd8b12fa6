"""Cover a class with rules, for the candidates that come up on the way."""

from __future__ import annotations

import math
from typing import NamedTuple

from cuelearn.learners.rules._description_length import split_saving
from cuelearn.learners.rules._row_sets import Body, Draft, Rows, first_highest
from cuelearn.learners.rules.growth._grower import Grower
from cuelearn.learners.rules.unordered._candidates import USUAL_BITS, Pool, Prices

_PATIENCE = 3.0
"""Covering stops at this many rules that do not pay."""
_PATIENCE_PER_SURE_RULE = 0.25
_DOUBTFUL_RULE = 0.4
"""A rule that pays, but that chance could explain, uses up this much patience."""
_FREE_STEPS = 3
"""A rule's first conditions may gain next to nothing, as those of an interaction do."""


class Manner(NamedTuple):
    """How much a wrong row counts against a rule, and the most values in one of its sets."""

    strictness: float
    widest: float = math.inf


def cover(grower: Grower, rows: Rows, manner: Manner, prices: Prices, pool: Pool) -> list[Draft]:
    """Return rules that cover a class among these rows, and put all their prefixes in the pool.

    Each rule is cut where right − strictness × wrong − price is highest.
    """
    weigh, slots = grower.cases.weigh, grower.language.slots
    positives = rows & grower.members
    negatives = unspoiled = rows ^ positives
    rules, patience = [], _PATIENCE
    while positives and patience > 0:
        body = _grown(grower, positives | negatives, prices, manner.widest)
        if not (prefixes := grower.prefixes(body)):
            break
        pool.add(prefixes)
        rights = [weigh(rule.rows & positives) for rule in prefixes]
        wrongs = [weigh(rule.rows & unspoiled) for rule in prefixes]
        costs = [prices.of(slots.body_bits(rule.body), rule.size) for rule in prefixes]
        figures = list(zip(rights, wrongs, costs, strict=True))
        best = first_highest([p - manner.strictness * n - cost for p, n, cost in figures])
        rule, (right, wrong, cost) = prefixes[best], figures[best]
        if right - wrong <= cost:
            patience -= 1
        else:
            left = weigh(positives)
            saving = split_saving(left + weigh(unspoiled), left, right + wrong, right)
            is_sure = saving > slots.body_bits(rule.body)
            patience += _PATIENCE_PER_SURE_RULE if is_sure else -_DOUBTFUL_RULE
            rules.append(rule)
            unspoiled ^= unspoiled & rule.rows
        positives ^= positives & rule.rows
    return rules


def _grown(grower: Grower, rows: Rows, prices: Prices, widest: float) -> Body:
    body: Body = ()
    for term, gain in grower.steps(body, rows, max(1, prices.per_condition), widest):
        if len(body) >= _FREE_STEPS and gain < prices.of(USUAL_BITS, term.size):
            break
        body += (term,)
    return body
