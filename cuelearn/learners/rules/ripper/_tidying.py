"""Say a rule in fewer conditions, without changing the training rows that it matches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from cuelearn.data import Value
from cuelearn.learners.rules._row_sets import Body, Draft, RowSets, Term, size_of
from cuelearn.learners.rules.ripper._growth import Grower
from cuelearn.models import Condition


def tidied(rule: Draft, grower: Grower) -> Draft:
    """Return a rule without idle conditions and values, and with one test for each nominal."""
    body, language = rule.body, grower.language
    while True:
        shorter = (
            other
            for other in _rewordings(body, grower.cases)
            if other
            and (size_of(other), len(other)) < (size_of(body), len(body))
            and all(term in body or language.offers(term) for term in other)
            and not language.missing(other)
        )
        if (found := next(shorter, None)) is None:
            return rule._replace(body=body)
        body = found


def _rewordings(body: Body, cases: RowSets) -> Iterator[Body]:
    rows, wider = cases.matching(body), cases.matching_all_but_one(body)
    for place in reversed(range(len(body))):
        if wider[place] == rows:
            yield body[:place] + body[place + 1 :]
    for place, term in enumerate(body):
        name, is_negative = term.condition.feature, term.condition._is_negative
        feature = cases.data.schema.feature(name)
        if feature.kind != "nominal":
            continue
        if term.size > 1:
            values = term.condition.value
            met = [v for v in values if cases.term(Condition(name, "=", v)).rows & wider[place]]
            if 0 < len(met) < len(values):
                yield (*body[:place], _test(name, met, is_negative, cases), *body[place + 1 :])
        alike = [other for other in body if other.condition.feature == name]
        if alike[0] is term and size_of(tuple(alike)) > 1:
            accepted = np.all([other.condition._accepted(feature) for other in alike], axis=0)
            rest = [other for other in body[place:] if other not in alike]
            sides = [(list(compress(feature.values, accepted != no)), no) for no in (False, True)]
            for chosen, is_negative in sorted(sides, key=lambda side: len(side[0])):
                if chosen:
                    yield (*body[:place], _test(name, chosen, is_negative, cases), *rest)


def _test(name: str, values: Sequence[Value], is_negative: bool, cases: RowSets) -> Term:
    if len(values) == 1:
        return cases.term(Condition(name, "!=" if is_negative else "=", values[0]))
    return cases.term(Condition(name, "not in" if is_negative else "in", tuple(values)))
