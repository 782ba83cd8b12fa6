"""Grow a rule one condition at a time, by FOIL's information gain."""

from __future__ import annotations

import math

import numpy as np

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn.data._columns import NominalColumn, NumericColumn
from cuelearn.learners.rules._cases import Body, Cases, Rows, Term, size_of
from cuelearn.learners.rules._slots import Slots
from cuelearn.models._condition import Condition


class Grower:
    """Finds the conditions of rules."""

    def __init__(self, cases: Cases, negation: bool, max_conditions: int | None) -> None:
        self.cases = cases
        self.slots = slots = Slots(cases.data)
        self.max_conditions = max_conditions or math.inf
        self.allowed = np.zeros((2, len(slots)), dtype=bool)
        for place, column in enumerate(slots.columns):
            kind = column.feature.kind
            self.allowed[0, slots.of_column(place)] = True
            self.allowed[1, slots.of_column(place)] = kind == "numeric" or (
                negation and (kind == "text" or slots.widths[place] > 2)
            )
        self.n_possible = int(self.allowed.sum())

    def grow(self, body: Body, label: int, rows: Rows, least: float = 2.0) -> Body:
        """Add conditions until the body matches none of the rows of other classes."""
        cases = self.cases
        rows &= cases.matching(body)
        members = cases.of_class[label]
        while rows & members and rows & ~members and size_of(body) < self.max_conditions:
            term, gain = self.best(rows & members, rows & ~members, self.allowed)
            if term is None:
                break
            rows &= term.rows
            if least and (gain <= TOLERANCE or cases.weigh(rows & members) < least - TOLERANCE):
                break
            body += (term,)
        return body

    def best(self, positives: Rows, negatives: Rows, allowed: Bools) -> tuple[Term | None, float]:
        cases = self.cases
        slots, (kept, covered) = self.slots.tally(
            cases.numbers(positives), cases.numbers(negatives)
        )
        if not len(slots):
            return None, 0.0
        before = cases.weigh(positives), cases.weigh(negatives)
        gains = foil_gain(kept, covered, *before)
        gains = np.where(allowed.take(slots, axis=1), gains, -np.inf)
        top = gains.max()
        if top == -np.inf:
            return None, 0.0
        side, place = divmod(int((gains >= top - TOLERANCE).argmax()), len(slots))
        return cases.term(self._condition(side, slots, place)), top

    def _condition(self, side: int, slots: Ints, place: int) -> Condition:
        owner = self.slots.owners[slots[place]]
        column, start = self.slots.columns[owner], self.slots.starts[owner]
        name, code = column.feature.name, slots[place] - start
        if isinstance(column, NominalColumn):
            return Condition(name, "!=" if side else "=", column.feature.values[code])
        if not isinstance(column, NumericColumn):
            return Condition(name, "lacks" if side else "has", column.words[code])
        levels = column.ranking.levels
        following = slots[place + 1] - start if place + 1 < len(slots) else len(levels)
        if following >= len(levels):
            return Condition(name, "<=", float(levels[-1]))
        middle = levels[code] / 2 + levels[following] / 2
        if side:
            return Condition(name, ">=", float(levels[max(levels.searchsorted(middle), code + 1)]))
        nearest = min(levels.searchsorted(middle, "right"), following) - 1
        return Condition(name, "<=", float(levels[nearest]))


def foil_gain(kept: Floats, covered: Floats, positives: float, negatives: float) -> Floats:
    """Return p·(lg (p+1)/(t+1) − lg (p₀+1)/(t₀+1)) for tests that keep p positives among t rows.

    A test that keeps no positive, or all the negatives, is of no use and gets −∞.
    """
    gains: Floats = np.log2((kept + 1) / (covered + 1))
    gains -= math.log2((positives + 1) / (positives + negatives + 1))
    gains *= kept
    slack = TOLERANCE * (positives + negatives)
    gains[(kept <= slack) | (covered - kept >= negatives - slack)] = -np.inf
    return gains
