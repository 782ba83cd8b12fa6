"""Propose changes to the selected rules, each in the light of what the other rules decide."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from cuelearn._arrays import TOLERANCE, Floats, Ints, distinct, owners_of
from cuelearn.data import NumericColumn
from cuelearn.learners.rules._row_sets import Draft, Rows, RowSets, pack, size_of
from cuelearn.learners.rules.growth._conditions import SIDES, bound, running_sums
from cuelearn.learners.rules.growth._grower import Grower
from cuelearn.learners.rules.growth._slots import Slots
from cuelearn.learners.rules.unordered._candidates import USUAL_BITS, Prices
from cuelearn.learners.rules.unordered._selection import Outcome
from cuelearn.models import Condition

_MOST_ADDED = 2


class Reviser:
    """A row's *benefit* for a rule is the loss that is saved if the rule matches it."""

    def __init__(self, cases: RowSets, slots: Slots, outcome: Outcome, prices: Prices) -> None:
        self._cases, self._slots, self._outcome, self._prices = cases, slots, outcome, prices
        self._deciders, self._heirs = np.full((2, len(cases.data)), len(outcome.rules))
        for place, rule in reversed(list(enumerate(outcome.rules))):
            self._heirs[rule.rows] = self._deciders.take(rule.rows)
            self._deciders[rule.rows] = place
        labels = np.array([*(rule.label for rule in outcome.rules), outcome.default])
        self.wrong: Rows = pack(labels.take(self._deciders) != cases.data.class_codes)
        """The rows that the rules get wrong."""

    def refits(self, place: int, grower: Grower) -> Iterator[Draft]:
        """Yield a rule as one condition after another is fitted again, or dropped."""
        cases, language, body = self._cases, grower.language, self._outcome.rules[place].body
        for old in body:
            at = body.index(old)
            rest = body[:at] + body[at + 1 :]
            wider = cases.matching(rest)
            condition = self._refitted(old.condition, *self._benefits(place, wider))
            if condition is None:
                if rest and not language.missing(rest):
                    yield Draft(body := rest, grower.label, wider)
                continue
            new = cases.term(condition)
            fits = size_of(rest) + new.size <= language.max_conditions
            if new not in body and fits and language.offers(new):
                body = (*body[:at], new, *body[at + 1 :])
                yield Draft(body, grower.label, wider & new.rows)

    def extensions(self, place: int, grower: Grower) -> list[Draft]:
        """Return a rule with further conditions against the rows that it spoils."""
        cases, body = self._cases, self._outcome.rules[place].body
        rows, benefits = self._benefits(place, cases.matching(body))
        harm = -benefits[cases.data.class_codes.take(rows) != grower.label].sum()
        if harm <= self._prices.of(USUAL_BITS, 1):
            return []
        steps = islice(grower.steps(body, cases.with_numbers(rows), least=2), _MOST_ADDED)
        longer = grower.prefixes((*body, *(term for term, _ in steps)))
        return [rule for rule in longer if len(rule.body) > len(body)]

    def _benefits(self, place: int, matched: Rows) -> tuple[Ints, Floats]:
        """Return those of the rows that no better rule decides, and their benefits."""
        data, rows, losses = self._cases.data, self._cases.numbers(matched), self._outcome.losses
        rivals = self._deciders.take(rows)
        rivals = np.where(rivals == place, self._heirs.take(rows), rivals)
        rows, rivals = rows[rivals > place], rivals[rivals > place]
        classes = data.class_codes.take(rows)
        benefits = losses[rivals, classes] - losses[place].take(classes)
        rows, benefits = rows[benefits != 0], benefits[benefits != 0]
        return rows, benefits if data.weights is None else benefits * data.weights.take(rows)

    def _refitted(self, old: Condition, rows: Ints, benefits: Floats) -> Condition | None:
        """Return the condition of the same kind that serves these rows best; None if none pays."""
        place = self._cases.data.schema.position(old.feature)
        column = self._slots.columns[place]
        if isinstance(column, NumericColumn) and old.operator in SIDES["numeric"]:
            new, worth = _best_bound(old, column, rows, benefits)
        elif old.operands and not isinstance(column, NumericColumn):
            new, worth = self._best_listing(old, place, rows, benefits)
        else:  # a given test of a kind that is not learned
            return old
        price = self._prices.of(self._slots.condition_bits(new), new.size)
        return new if worth - price > benefits.sum() else None

    def _best_listing(
        self, old: Condition, place: int, rows: Ints, benefits: Floats
    ) -> tuple[Condition, float]:
        """Return the test of every value or word that pays its price, and the benefits it keeps."""
        slots, is_negative = self._slots, old.is_negative
        is_known = slots.are_known(place, rows)
        rows, benefits = rows[is_known], benefits[is_known]
        keys, lengths = slots.occupied_by(place, rows)
        owners = owners_of(lengths)
        found, places = distinct(keys, len(slots))
        is_listed = np.isin(found, slots.named_by(old))
        # A word decides a row that has no other listed word.
        listed = is_listed.take(places)
        decides = np.bincount(owners, listed, len(rows)).take(owners) == listed
        worths = np.bincount(places, benefits.take(owners) * decides, len(found))
        prices = self._prices.per_bit * slots.bits.take(found) + self._prices.per_condition
        pays = (-worths if is_negative else worths) > prices
        new = old
        if pays.any():
            new, listed = slots.listing(found[pays].tolist(), is_negative), pays.take(places)
        has_any = np.bincount(owners, listed, len(rows)) > 0
        return new, float(benefits[has_any != is_negative].sum())


def _best_bound(
    old: Condition, column: NumericColumn, rows: Ints, benefits: Floats
) -> tuple[Condition, float]:
    """Return the bound on the same side that keeps the most benefits, and their sum."""
    worth = float(benefits[old.mask(column.take(rows))].sum())
    levels, within = running_sums(column, rows, benefits)
    if len(levels) < 2:
        return old, worth
    is_lower = old.operator == ">="
    worths = (within[-1] - within if is_lower else within)[:-1]
    cut = int(worths.argmax())
    if worths[cut] <= worth + TOLERANCE:
        return old, worth
    return bound(column, is_lower, levels.item(cut), levels.item(cut + 1)), worths.item(cut)
