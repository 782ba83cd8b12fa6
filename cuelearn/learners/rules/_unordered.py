"""The search for an unordered rule set: propose candidates and select among them, in turns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee

from cuelearn._arrays import TOLERANCE
from cuelearn.learners.rules._growth import Grower, Task
from cuelearn.learners.rules._refinements import Measure, Query, best_refinements
from cuelearn.learners.rules._row_sets import Draft, Rows, first_highest
from cuelearn.learners.rules._selection import UNDECIDED, Prices, Selector
from cuelearn.models import Condition, Leaf, Part, Split, simplified

_OPENINGS = 4
"""Each class has rules grown from so many different features."""
_FIRST_TURNS = 9
"""And so many by covering, before any are selected."""
_PATIENCE = 2
"""Covering stops at this many rules that do not pay."""
_MOST_ROUNDS = 4
_LEAST_PROGRESS, _MANY_ROWS = 0.005, 5000
"""A round must save this share of the cost to earn another, and more with over so many rows."""
_USUAL_NATS = 2.5
"""About what it takes to name the value of a condition that is not yet known."""
_COMMON_SHARE = 0.2
"""A class with this share of the rows is tried as the default."""


class UnorderedSearch:
    """Starts from a tree's paths and some grown rules, and then revises what it has selected."""

    def __init__(
        self, grower: Grower, tree: Part, kept: Sequence[Draft], default: int | None
    ) -> None:
        self._grower, self._cases, self._evidence = grower, grower.cases, grower.evidence
        self._kept, self._default, cases = {rule.key: rule for rule in kept}, default, grower.cases
        self._labels = [n for n, rows in enumerate(cases.of_class) if rows and n != default]
        self._paths = list(self._paths_of(tree))
        errors = sum(cases.weigh(rows & ~cases.of_class[rule.label]) for rule, rows in self._paths)
        self._prices = prices = Prices(cases, self._evidence, errors)
        self._usual_price = prices.per_nat * _USUAL_NATS + prices.per_condition + prices.per_value

    def rules(self, given: list[Draft]) -> list[Draft]:
        """Return the learned rules, the most accurate first."""
        cases, everything = self._cases, self._cases.everything
        grown = self._grown([Task(rule, everything) for rule in (*given, *self._openings())])
        turns = islice(self._covering(everything, everything), _FIRST_TURNS)
        self._candidates = self._admitted([
            *(rule for rule, _ in self._paths),
            *(shorter for rule, rows in self._paths if rows for shorter in self._generalised(rule)),
            *(prefix for rule in grown for prefix in cases.prefixes(rule)),
            *chain(*turns),
        ])  # fmt: skip
        selector, cost = self._selected(self._candidates, [], is_first=True)
        least_progress = _LEAST_PROGRESS * max(len(cases.data) / _MANY_ROWS, 1)
        for _ in range(_MOST_ROUNDS):
            mending = chain(*self._covering(selector.wrong, everything ^ selector.wrong))
            new = self._admitted([*self._variants(selector), *mending])
            old, (selector, cost) = cost, self._selected(new, self._learned(selector))
            if cost > (1 - least_progress) * old:
                break
        rules = self._with_best_default(selector, cost)
        if len(self._paths) > 1 or self._evidence.beats_chance([*rules, *self._candidates]):
            return rules
        self._candidates = self._admitted(given)  # these were not picked from among many
        return self._learned(self._selected(self._candidates, [])[0])

    def fewer(self, rules: list[Draft], most: int) -> list[Draft]:
        """Return rules within a cap. A few must be broad ones, which trimming would not find."""
        found = (self._selected(self._candidates, start, most) for start in ([], rules))
        selector, _ = min(found, key=lambda pair: pair[1])
        variants = self._admitted(self._variants(selector))
        return self._learned(self._selected(variants, self._learned(selector), most)[0])

    def _selected(
        self,
        candidates: list[Draft],
        start: list[Draft],
        most: float = math.inf,
        is_first: bool = False,
    ) -> tuple[Selector, float]:
        """Select among the rules that open with a preferred condition, and then add others."""
        cases, prices, fixed = self._cases, self._prices, list(self._kept.values())
        by_price = sorted([*start, *candidates], key=prices.of)[::-1]
        favoured = list(filter(self._is_favoured, by_price))
        for members in (favoured, by_price) if favoured else (by_price,):
            self._fixed = fixed
            pool = {rule.key: rule for rule in (*members, *fixed)}  # the cheapest of each kind
            selector = Selector(cases, pool.values(), prices)
            own = [rule for rule in start if rule.key in pool]
            own = own if len({rule.key for rule in (*own, *fixed)}) <= most else []
            if is_first and self._default is None:
                selector.select(fixed, own, UNDECIDED, most)
                own = selector.rules
            cost, fixed = selector.select(fixed, own, self._default, most), selector.rules
        return selector, cost

    def _with_best_default(self, selector: Selector, cost: float) -> list[Draft]:
        """Let each common class shed all its rules at once. On a tie the commonest does."""
        shares, best = self._cases.class_shares, self._learned(selector)
        rules = list(best)
        for label in sorted(range(len(shares)), key=shares.__getitem__)[-2:]:
            if shares[label] > _COMMON_SHARE:
                start = [rule for rule in rules if rule.label != label]
                other = selector.select(self._fixed, start, self._default, math.inf)
                if other < cost + TOLERANCE:
                    best, cost = self._learned(selector), other
        return best

    def _is_favoured(self, rule: Draft) -> bool:
        first, preferred = rule.body[0], self._grower.languages[rule.label].preferred
        return first.condition.feature in preferred and self._evidence.favours(
            first, rule.label, self._cases.everything
        )

    def _learned(self, selector: Selector) -> list[Draft]:
        return [rule for rule in selector.rules if rule.key not in self._kept]

    def _admitted(self, rules: Iterable[Draft]) -> list[Draft]:
        """Return the rules that may be learned, less their conditions without evidence."""
        cases, languages = self._cases, self._grower.languages

        def is_eligible(rule: Draft) -> bool:
            leads = rule.body and cases.leads(rule.label, rule.rows, cases.counts(rule))
            return bool(leads) and rule.label != self._default

        named = {(rule.label, frozenset(rule.body)): rule for rule in rules}
        return [
            rule
            for given in filter(is_eligible, named.values())
            if (rule := self._evidence.supported(given)) is given or is_eligible(rule)
            if not languages[rule.label].fault(rule.body)
        ]

    def _paths_of(self, tree: Part) -> Iterator[tuple[Draft, Rows]]:
        """Yield what the language can say of the way to each node, and the rows that end there."""
        cases, slots = self._cases, self._grower.slots
        pending: list[tuple[Part | None, tuple[Condition, ...], Rows]] = [
            (tree, (), cases.everything)
        ]
        while pending:
            part, path, rows = pending.pop()
            answer = part.summary if isinstance(part, Split) else part
            assert isinstance(answer, Leaf)
            label = cases.data.schema.target.codes[answer.label]
            body = filter(self._grower.languages[label].offers, map(cases.term, path))
            yield cases.draft(tuple(body), label), rows if answer is part else 0
            if isinstance(part, Split):
                [(test, below)] = part.branches
                yes, no = (simplified((*path, slots.worded(c))) for c in (test, test.opposite()))
                met = rows & cases.term(slots.worded(test)).rows
                pending += [(part.otherwise, no, rows ^ met), (below, yes, met)]

    def _generalised(self, rule: Draft) -> Iterator[Draft]:
        """Drop conditions while that raises a rule's accuracy net of its price, and one more."""
        cases, prices = self._cases, self._prices
        most = self._grower.languages[rule.label].max_conditions

        def net_accuracy(rule: Draft) -> float:
            right, wrong = cases.counts(rule)
            return (right - prices.of(rule) / prices.per_error) / (right + wrong + 2)

        while len(rule.body) > 1:
            shorter = max(cases.generalisations(rule), key=net_accuracy)
            if net_accuracy(shorter) < net_accuracy(rule) and rule.size <= most:
                yield shorter
                break
            rule = shorter
        yield rule

    def _openings(self) -> Iterator[Draft]:
        """Yield each class's best conditions on different features."""
        cases = self._cases
        tasks = [Task(cases.draft((), label), cases.everything) for label in self._labels]
        for _ in range(_OPENINGS):
            tasks, old = [], tasks
            for task, offer in zip(old, self._grower.offers(old), strict=True):
                if offer:
                    yield cases.draft((cases.term(offer.condition),), task.rule.label)
                    tasks.append(task._replace(avoided=task.avoided | {offer.condition.feature}))

    def _grown(self, tasks: list[Task]) -> list[Draft]:
        return self._grower.grown(tasks, least_gain=self._usual_price)

    def _covering(self, wrong: Rows, right: Rows) -> Iterator[list[Draft]]:
        """In turns, grow a rule for each class's wrong rows against the others' right ones."""
        cases, prices = self._cases, self._prices

        def profit(rule: Draft, rows: Rows) -> float:
            mended = cases.weigh(rule.rows & rows & cases.of_class[rule.label])
            return prices.per_error * (2 * mended - cases.weigh(rule.rows & rows)) - prices.of(rule)

        left = {n: wrong & cases.of_class[n] | right & ~cases.of_class[n] for n in self._labels}
        patience = dict.fromkeys(left, _PATIENCE)
        while left:
            tasks, left = [Task(cases.draft((), label), rows) for label, rows in left.items()], {}
            grown = list(map(cases.prefixes, self._grown(tasks)))
            yield [rule for prefixes in grown for rule in prefixes]
            for ((_, label, _), rows, _), prefixes in zip(tasks, grown, strict=True):
                profits = [profit(rule, rows) for rule in prefixes]
                if max(profits, default=0) <= 0:
                    patience[label] -= 1
                if prefixes and patience[label]:
                    best = prefixes[first_highest(profits)]
                    left[label] = rows & ~(best.rows & cases.of_class[label])

    def _variants(self, selector: Selector) -> Iterator[Draft]:
        """Yield each rule with a condition refitted, dropped or added, given the other rules."""
        cases, rules = self._cases, self._learned(selector)
        measure = Measure(False, self._prices.per_nat, self._prices.per_value)
        for language in dict.fromkeys(self._grower.languages):
            own = (rule for rule in rules if self._grower.languages[rule.label] is language)
            changes, asked = tee(c for rule in own for c in self._changes(rule, selector))
            offers = best_refinements(
                (query for *_, query in asked), language, language.slots, measure
            )
            for (rest, place, _), offer in zip(changes, offers, strict=True):
                if offer is None or offer.score < self._usual_price:
                    yield rest
                if offer and offer.gain > 0:
                    term = cases.term(offer.condition)
                    body = (*rest.body[:place], term, *rest.body[place:])
                    yield Draft(body, rest.label, rest.rows & term.rows)

    def _changes(self, rule: Draft, selector: Selector) -> Iterator[tuple[Draft, int, Query]]:
        """Yield a rule with a gap at each place, and at its end, and the query that fills it."""
        most = self._grower.languages[rule.label].max_conditions
        rests = [*self._cases.generalisations(rule), rule]
        features = [*(frozenset([term.condition.feature]) for term in rule.body), None]
        benefits = selector.benefits(rule, (rest.rows for rest in rests))
        for place, (rest, (rows, amounts)) in enumerate(zip(rests, benefits, strict=True)):
            yield rest, place, Query(rows, amounts, most - rest.size, features[place])
