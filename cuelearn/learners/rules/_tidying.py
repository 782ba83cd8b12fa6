"""Say a rule more plainly, without changing the training rows that it matches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress

import numpy as np

from cuelearn.data import Feature, NominalColumn, NumericColumn
from cuelearn.learners.rules._language import Language
from cuelearn.learners.rules._row_sets import Body, Draft, Rows, RowSets, Term, size_of
from cuelearn.learners.rules._slots import SIDES, bound, bound_at, listing
from cuelearn.models import Condition


def tidied(rule: Draft, language: Language) -> Draft:
    """Return a rule without idle conditions and values, with sets for chains, and round bounds."""
    body, cases = rule.body, language.cases
    while True:
        shorter = (
            other
            for other in _rewordings(body, language)
            if other
            and (size_of(other), len(other)) < (size_of(body), len(body))
            and all(term in body or language.offers(term) for term in other)
            and not language.missing(other)
        )
        if (found := next(shorter, None)) is None:
            break
        body = found
    for place, term in enumerate(body):
        if term.condition.operator in SIDES["numeric"] and term not in language.listed:
            before, after = body[:place], body[place + 1 :]
            if language.offers(new := _centred(term, cases.matching(before + after), cases)):
                body = (*before, new, *after)
    # A bound that has moved inwards can leave another condition idle.
    is_idle = len(body) > 1 and rule.rows in cases.matching_all_but_one(body)
    moved = rule._replace(body=body)
    return tidied(moved, language) if is_idle and body != rule.body else moved


def _rewordings(body: Body, language: Language) -> Iterator[Body]:
    cases = language.cases
    rows, wider = cases.matching(body), cases.matching_all_but_one(body)
    for place in reversed(range(len(body))):
        if wider[place] == rows:
            yield body[:place] + body[place + 1 :]
    for place, term in enumerate(body):
        feature = cases.data.schema.feature(term.condition.feature)
        if feature.kind == "numeric":
            continue
        if term.size > 1 and (fewer := _without_idle_values(term, wider[place], language)):
            yield (*body[:place], cases.term(fewer), *body[place + 1 :])
        alike = [other for other in body if _can_join(other.condition, feature)]
        if alike and alike[0] is term and size_of(tuple(alike)) > 1:
            rest = [other for other in body[place:] if other not in alike]
            for joined in _joined([other.condition for other in alike], feature):
                yield (*body[:place], cases.term(joined), *rest)


def _without_idle_values(term: Term, reaching: Rows, language: Language) -> Condition | None:
    """Return a set without each value that only rows with an earlier one have, or that none has."""
    slots, numbers = language.slots, language.cases.numbers(reaching)
    occupied, rows = slots.occupied(numbers, numbers, [term.condition.feature])
    is_listed = np.isin(occupied, slots.named_by(term.condition))
    needed = np.unique(occupied[is_listed][np.unique(rows[is_listed], return_index=True)[1]])
    return slots.listing(needed.tolist(), term.condition.is_negative) if len(needed) else None


def _can_join(condition: Condition, feature: Feature) -> bool:
    is_own = condition.feature == feature.name and bool(condition.operands)
    return is_own and (feature.kind == "nominal" or condition.is_negative)


def _joined(conditions: list[Condition], feature: Feature) -> list[Condition]:
    """Return the ways to say several conditions on one feature as one, the shortest first."""
    if feature.kind == "text":
        return [listing(feature, sorted({w for c in conditions for w in c.operands}), True)]
    every = NominalColumn(feature, np.arange(len(feature.values)))
    accepted = np.all([condition.mask(every) for condition in conditions], axis=0)
    sides = [(list(compress(feature.values, accepted != no)), no) for no in (False, True)]
    sides.sort(key=lambda side: len(side[0]))
    return [listing(feature, values, is_negative) for values, is_negative in sides if values]


def _centred(term: Term, reaching: Rows, cases: RowSets) -> Term:
    """Return a bound in the middle of the gap that it leaves among these rows, with few digits."""
    column, is_lower = cases.data.column(term.condition.feature), term.condition.operator == ">="
    assert isinstance(column, NumericColumn)
    inside, outside = (
        column.ranking.codes.take(cases.numbers(reaching & rows))
        for rows in (term.rows, ~term.rows)
    )
    outside = outside[outside >= 0]
    if not len(inside) or not len(outside):
        return term
    low, high = (outside, inside) if is_lower else (inside, outside)
    below, above = int(low.max()), int(high.min())
    ends = column.ranking.levels[[below, above]].tolist()
    cut = column.round_cut(ends[0], ends[1], is_lower)
    choices = [bound(column, is_lower, below, above), bound_at(column, is_lower, cut)]
    choices.sort(key=lambda condition: len(str(condition)))
    terms = (cases.term(condition) for condition in choices)
    return next((new for new in terms if not (new.rows ^ term.rows) & reaching), term)
