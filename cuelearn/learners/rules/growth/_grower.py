"""Grow one class's rules a condition at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from cuelearn._arrays import TOLERANCE
from cuelearn.learners.rules._description_length import split_saving
from cuelearn.learners.rules._row_sets import Body, Draft, Rows, Term, size_of
from cuelearn.learners.rules.growth._language import Language
from cuelearn.learners.rules.growth._refinements import Refinement, Refinements, better


class Grower:
    """Makes rules for one class, and only such as its language has."""

    def __init__(self, language: Language, label: int, random: np.random.Generator) -> None:
        self.cases, self.language, self.label = language.cases, language, label
        self.members = self.cases.of_class[label]
        self._random = random

    def grow(self, body: Body, rows: Rows, least: float | None = 2.0) -> Body:
        """Add conditions until the body matches none of the given rows of other classes.

        Stop sooner if the best condition gains nothing, or leaves less than ``least`` of the
        class. If that is None, go on while any condition loses a row of another class.
        """
        return self.completed((*body, *(term for term, _ in self.steps(body, rows, least))))

    def steps(
        self, body: Body, rows: Rows, least: float | None, widest: float = math.inf
    ) -> Iterator[tuple[Term, float]]:
        """Yield each condition that ``grow`` would add, and its gain. No set is over ``widest``."""
        rows &= self.cases.matching(body)
        positives, negatives = rows & self.members, rows & ~self.members
        while positives and negatives and (offer := self._next(body, positives, negatives, widest)):
            term = self.cases.term(offer.condition)
            positives &= term.rows
            if least is not None and (
                offer.gain <= TOLERANCE or self.cases.weigh(positives) < least - TOLERANCE
            ):
                return
            negatives &= term.rows
            body += (term,)
            yield term, offer.gain

    def repaired(self, rule: Draft) -> Draft:
        """Return as much of a given rule as the language can say."""
        body: Body = ()
        for term in filter(self.language.permits, rule.body):
            if size_of(body) + term.size <= self.language.max_conditions:
                body += (term,)
        return self.cases.draft(self.completed(body), self.label)

    def prefixes(self, body: Body) -> list[Draft]:
        """Return the rules that a body starts with, from the shortest that has a condition."""
        rules, rows = [], self.cases.everything
        for length, term in enumerate(body, start=1):
            rows &= term.rows
            if not self.language.missing(body[:length]):
                rules.append(Draft(body[:length], self.label, rows))
        return rules

    def generalisations(self, body: Body) -> list[Draft]:
        """Return the rules that lack one condition of a body."""
        shorter = (body[:place] + body[place + 1 :] for place in range(len(body)))
        return [
            Draft(rest, self.label, rows)
            for rest, rows in zip(shorter, self.cases.matching_all_but_one(body), strict=True)
            if rest and not self.language.missing(rest)
        ]

    def favours(self, term: Term, rows: Rows) -> bool:
        """Say whether a condition is preferred, and tells more of the class than noise would.

        It must raise the class's share of the rows, and save more bits than it takes to name it.
        """
        if term.condition.feature not in self.language.preferred:
            return False
        weigh, members = self.cases.weigh, rows & self.members
        total, own, met, right = map(weigh, (rows, members, rows & term.rows, members & term.rows))
        saving = split_saving(total, own, met, right)
        return right * total > own * met and saving > math.log2(self.language.n_possible + 1)

    def completed(self, body: Body) -> Body:
        """Return the longest prefix that tests all the features that it requires."""
        while self.language.missing(body):
            body = body[:-1]
        return body

    def _next(
        self, body: Body, positives: Rows, negatives: Rows, widest: float
    ) -> Refinement | None:
        language = self.language
        if (room := min(language.max_conditions - size_of(body), widest)) < 1:
            return None
        offers = Refinements(language, positives, negatives, room, self._random)
        features = language.next_features(body)
        if not language.preferred:
            return offers.best(features)
        first = offers.best(language.preferred & (language.names if features is None else features))
        if first and self.favours(self.cases.term(first.condition), positives | negatives):
            return first
        return better(first, offers.best(features))
