"""Grow rules a condition at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import tee
from typing import NamedTuple

import numpy as np

from cuelearn._arrays import TOLERANCE, Ints
from cuelearn.learners.rules._chance import Evidence
from cuelearn.learners.rules._language import Language
from cuelearn.learners.rules._refinements import (
    Measure,
    Query,
    Refinement,
    best_refinements,
)
from cuelearn.learners.rules._row_sets import Body, Draft, Rows, RowSets
from cuelearn.learners.rules._slots import SIDES, Slots

_LEAST_SCALE = 1.5  # a larger share of the rows saves too little time
_FREE_STEPS = 3
"""A rule's first conditions may gain next to nothing, as those of an interaction do."""


class Task(NamedTuple):
    """A rule to grow, the rows among which it is to pick out its class, and features to avoid."""

    rule: Draft
    rows: Rows
    avoided: frozenset[str] = frozenset()


class Grower(NamedTuple):
    """Makes rules by FOIL's gain, and only such as the language of their class has."""

    cases: RowSets
    slots: Slots
    refits: bool
    """Whether a bound that was found in the slots' bins is at once sought among all cuts."""
    languages: Sequence[Language]
    evidence: Evidence
    measure: Measure
    most_rows: int
    """A condition is chosen on so many of the positives, and of the negatives."""
    random: np.random.Generator

    def grow(self, body: Body, label: int, rows: Rows, least: float | None = 2) -> Draft:
        return self.grown([Task(self.cases.draft(body, label), rows)], least)[0]

    def grown(
        self, tasks: Sequence[Task], least: float | None = 2, least_gain: float = 0
    ) -> list[Draft]:
        """Add conditions to each rule until it matches none of its task's rows of other classes.

        Stop sooner if the best condition gains too little, or leaves less than ``least`` of the
        class. If that is None, go on while any condition loses a row of another class.
        """
        cases, tasks, growing = self.cases, list(tasks), list(range(len(tasks)))
        while growing := [number for number in growing if self._can_grow(tasks[number])]:
            offers = list(zip(growing, self.offers([tasks[n] for n in growing]), strict=True))
            growing = []
            for number, offer in ((number, offer) for number, offer in offers if offer):
                (body, label, matched), rows, _ = tasks[number]
                matched &= (term := cases.term(offer.condition)).rows
                if least is None or (
                    offer.gain > TOLERANCE + (0 if len(body) < _FREE_STEPS else least_gain)
                    and cases.weigh(matched & rows & cases.of_class[label]) >= least - TOLERANCE
                ):
                    tasks[number] = Task(Draft((*body, term), label, matched), rows)
                    growing.append(number)
        return [self.languages[task.rule.label].repaired(task.rule) for task in tasks]

    def offers(self, tasks: Sequence[Task]) -> list[Refinement | None]:
        """Return the next condition for each rule: a preferred one if it is real, or the best."""
        offers: dict[int, Refinement | None] = {}
        for language in dict.fromkeys(self.languages):
            own = {n: t for n, t in enumerate(tasks) if self.languages[t.rule.label] is language}
            offers.update(zip(own, self._best(own, language, language.names), strict=True))
            preferred = self._best(own, language, language.preferred) if language.preferred else ()
            for (number, (rule, rows, _)), offer in zip(own.items(), preferred, strict=False):
                if offer and self.evidence.favours(
                    self.cases.term(offer.condition), rule.label, rows & rule.rows
                ):
                    offers[number] = offer
        return [offers[number] for number in range(len(tasks))]

    def _can_grow(self, task: Task) -> bool:
        rule, rows = task.rule, task.rows & task.rule.rows
        is_mixed = rows & self.cases.of_class[rule.label] not in (0, rows)
        return is_mixed and rule.size < self.languages[rule.label].max_conditions

    def _best(
        self, tasks: dict[int, Task], language: Language, names: frozenset[str]
    ) -> Iterator[Refinement | None]:
        queries, asked = tee(self._query(task, language, names) for task in tasks.values())
        offers = best_refinements(asked, language, self.slots, self.measure)
        for query, offer in zip(queries, offers, strict=True):
            if self.refits and offer and offer.condition.operator in SIDES["numeric"]:
                narrowed = query._replace(features=frozenset([offer.condition.feature]))
                yield from best_refinements([narrowed], language, language.slots, self.measure)
            else:
                yield offer

    def _query(self, task: Task, language: Language, names: frozenset[str]) -> Query:
        rule, weights = task.rule, self.cases.weights
        positives = task.rows & rule.rows & self.cases.of_class[rule.label]
        ours, own_scale = self._sample(positives)
        theirs, other_scale = self._sample(task.rows & rule.rows ^ positives)
        amounts = own_scale * weights.take(ours), -other_scale * weights.take(theirs)
        features = language.next_features(rule.body) & names - task.avoided
        return Query(
            np.concatenate([ours, theirs]),
            np.concatenate(amounts),
            language.max_conditions - rule.size,
            None if features == language.names else features,
            other_scale,
        )

    def _sample(self, rows: Rows) -> tuple[Ints, float]:
        """Return these rows, or one from each of many equal stretches, and what each stands for."""
        numbers = self.cases.numbers(rows)
        if (scale := len(numbers) / self.most_rows) <= _LEAST_SCALE:
            return numbers, 1.0
        places = (np.arange(self.most_rows) + self.random.random(self.most_rows)) * scale
        return numbers.take(places.astype(np.intp), mode="clip"), scale
