"""Choose the terms of a scorecard, in rounds that each add the most promising and fit them all."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cuelearn._arrays import Floats, Ints, gather, totals
from cuelearn.learners._evidence import RESTS_ON_GROUPS, gain_of, luck, naming_cost
from cuelearn.learners._learner import fit_model
from cuelearn.learners.scorecard._fitting import Cells, Term
from cuelearn.learners.scorecard._table import Body, Table
from cuelearn.learners.tree.small._classifier import TreeClassifier
from cuelearn.models import INEQUALITIES, Leaf, Part, Split, simplified

# A term pays for each point: 0.13 · (rows for each two classes)^0.3 · (values that it names)^0.35,
# or if that is more, some standard deviations of the slope that it would have by chance.
_PENALTY, _ROW_POWER, _SIZE_POWER = 0.13, 0.3, 0.35
_SINGLE, _FROM_TREE, _WIDENED = 0.7, 1.7, 2.2  # the more rules of a kind are tried, the more
_DIFFUSE = 2.5  # standard deviations by which the χ² of all a feature's values admits it

_MORE_TREES, _TREE_SHARE = 5, 0.7  # each sees this share of the rows and of the features
_TREE_PASSES = 300  # the rows of all the trees' rules, in tables
_MOVED_CLASSES = 4  # that a rule is offered to

_ROUNDS = 8
_FEWEST_NEW = 60  # terms that a round may add; it may also add twice the card
_REACH = 100  # the terms that a row meets on average, which is what a fit's time goes by
_WIDENING_PASSES = 6  # the rows of the rules that a round widens, in tables
_SMALL_RULE = 200  # rows that cost as much to widen as a call does


class _Offer(NamedTuple):
    """A term that the card lacks, with the slope and the curvature of the loss in its points."""

    promise: float
    parent: Body
    test: int | None
    """The table's test that is added to ``parent``."""
    label: int
    slope: float
    curvature: float


def starts(table: Table) -> list[Term]:
    """Return a term without conditions for each class that gets terms: of two, the rarer."""
    rows = table.weights_of_classes
    labels = rows.nonzero()[0].tolist()
    if len(labels) == 2:
        labels = [min(reversed(labels), key=rows.__getitem__)]
    return [Term((), label, math.log(rows[label] / rows.max()), 0, 0) for label in labels]


def tree_rules(table: Table, tree: Split, most: int) -> dict[Body, set[int]]:
    """Return rules from this tree and some more, each with the classes that its test moves most.

    The tests that gain most come first. A rule has at ``most`` so many conditions.
    """
    found, rng = list(_tests_in(tree, table, most)), np.random.default_rng(0)
    for _ in range(_MORE_TREES):
        names = [name for name in table.schema.feature_names if rng.random() < _TREE_SHARE]
        if names and len(sample := table.sample(_TREE_SHARE, rng)):
            found += _tests_in(fit_model(TreeClassifier(), sample.select(names)).view, table, most)
    rules: dict[Body, set[int]] = {}
    budget = _TREE_PASSES * (len(table) + 1000)
    for _, bodies, labels in sorted(found, key=lambda each: -each[0]):
        for body in map(table.body, bodies):
            if len(body) <= most and budget > 0:
                budget -= 0 if body in rules else len(table.rows(body))
                rules.setdefault(body, set()).update(labels)
    return rules


def _tests_in(tree: Part, table: Table, most: int) -> Iterator[tuple[float, list[Body], list[int]]]:
    """Yield each test's gain, its rules, and the classes that it moves most.

    A test comes alone, after its whole path, and with one or two of the last tests that held.
    """

    def counts(part: Part) -> Floats:
        leaf = part.summary if isinstance(part, Split) else part
        assert isinstance(leaf, Leaf)
        own = dict(leaf.counts or ())
        return np.array([own.get(label, 0.0) for label in table.schema.classes])

    pending: list[tuple[Part, Body, Body]] = [(tree, (), ())]
    while pending:
        split, path, held = pending.pop()
        if not isinstance(split, Split) or split.otherwise is None:
            continue
        ((test, below),) = split.branches
        whole, taken = counts(split), counts(below)
        moves = np.abs(taken - whole * taken.sum() / whole.sum()) / np.sqrt(whole + 1)
        labels = np.argsort(-moves.round(6), kind="stable")[: np.count_nonzero(whole)]
        contexts = [path, *((each,) for each in held), *combinations(held, 2), ()]
        bodies = [(*context, test) for context in contexts if len(context) <= most]
        gain = round(float(gain_of(taken[np.newaxis], whole)[0]), 6)
        yield gain, bodies, labels[:_MOVED_CLASSES].tolist()
        other = (test.opposite(),)
        held_else = held[-2:] + other if test.operator in INEQUALITIES else held
        pending.append((below, simplified((*path, test))[: most + 1], (*held[-2:], test)))
        pending.append((split.otherwise, simplified(path + other)[: most + 1], held_else))


class Search:
    """A search among single tests, some trees' rules, and the card's rules with one more test.

    A term pays a penalty for each point, so it enters only if the loss falls faster than that.
    That alone would let weak terms on noise in. So a feature may be used only once some term on it
    has been real by the shared measure of evidence.
    """

    def __init__(self, table: Table, given: Mapping[Body, set[int]], first: str, most: int) -> None:
        """``first`` is a feature that is known to be real. A rule has at ``most`` so many tests."""
        self._table, self._most = table, most
        self._given = dict(given)
        self._widened: Counter[Body] = Counter()
        self._is_real = np.array([name == first for name in table.schema.feature_names])
        n_classes = int(np.count_nonzero(table.weights_of_classes))
        self._base = _PENALTY * (2 * table.weights.sum() / n_classes) ** _ROW_POWER
        self._margin = float(luck(np.ones(2))) + math.log(max(n_classes - 1, 1))  # for any class

    def run(self) -> list[Term]:
        """Return the fitted terms, with the starts."""
        terms = starts(self._table)
        for turn in range(_ROUNDS):
            cells = Cells(self._table, terms)
            terms = [self._repriced(cells, term) for term in terms]
            offers = list(self._offers(cells, terms))
            self._admit_features(cells, offers, with_conjunctions=turn > 1)
            new = self._new_terms(cells, terms, offers)
            terms = cells.fit([*terms, *new])
            self._table.keep_only([*self._given, *(term.body for term in terms)])
            if not new and turn > 1:
                break
        return terms

    def _penalty(self, body: Body, spread: Floats | float, effect: float = 1) -> Floats:
        """Return what a term pays for each point, given the variance of its slope by chance."""
        deviations = _SINGLE if len(body) == 1 else _FROM_TREE if body in self._given else _WIDENED
        return self._penalty_of(sum(c.size for c in body), deviations, spread * effect)

    def _penalty_of(
        self, size: Ints | int, deviations: Floats | float, spread: Floats | float
    ) -> Floats:
        penalty: Floats = np.maximum(self._base * size**_SIZE_POWER, deviations * np.sqrt(spread))
        return penalty

    def _repriced(self, cells: Cells, term: Term) -> Term:
        if not term.body:
            return term
        own = gather(cells.curvatures, cells.of(term.body, term.label)).sum()
        spread, effect = cells.spread(own, term.label), self._table.design_effect(term.body)
        return term._replace(penalty=float(self._penalty(term.body, spread, effect)))

    def _offers(self, cells: Cells, terms: Sequence[Term]) -> Iterator[_Offer]:
        """Yield the terms whose slope is steeper than their penalty."""
        pairs = [
            (b, label) for b, own in self._given.items() for label in sorted(own & {*cells.labels})
        ]
        amounts = np.stack([cells.slopes, cells.curvatures], axis=1)
        sums = [amounts.take(cells.of(*pair), axis=0).sum(axis=0) for pair in pairs]
        slopes, curvatures = np.array(sums).reshape(-1, 2).T
        sizes = np.array([sum(c.size for c in body) for body, _ in pairs])
        deviations = np.array([_SINGLE if len(body) == 1 else _FROM_TREE for body, _ in pairs])
        spread = cells.spread(curvatures, np.array([label for _, label in pairs], dtype=np.intp))
        promises = _promise(slopes, spread, self._penalty_of(sizes, deviations, spread))
        for at in promises.nonzero()[0].tolist():
            yield _Offer(promises[at], pairs[at][0], None, pairs[at][1], slopes[at], curvatures[at])
        yield from self._widenings(cells, (), 3 * self._room(terms))
        for parent in self._parents(terms):
            yield from self._widenings(cells, parent, 2 * min(len(cells.labels), _MOVED_CLASSES))

    def _room(self, terms: Sequence[Term]) -> int:
        return max(_FEWEST_NEW, 2 * len(terms), 4 * self._table.n_classes)

    def _parents(self, terms: Sequence[Term]) -> Iterator[Body]:
        """Yield the strong rules that have waited longest, up to some passes over the rows."""
        strength: Counter[Body] = Counter()
        for term in terms:
            if 0 < len(term.body) < self._most:
                strength[term.body] += abs(term.points) * len(self._table.rows(term.body)) ** 0.5
        budget = _WIDENING_PASSES * len(self._table) + 100 * _SMALL_RULE
        for body in sorted(strength, key=lambda b: -strength[b] / (1 + self._widened[b]) ** 2):
            if (budget := budget - len(self._table.rows(body)) - _SMALL_RULE) < 0:
                return
            self._widened[body] += 1
            yield body

    def _widenings(self, cells: Cells, parent: Body, most: int) -> Iterator[_Offer]:
        """Yield the best tests to add to a rule, and the best on each feature that is not real."""
        if not len(own := cells.within(parent)):
            return
        amounts = gather(cells.slopes, own), gather(cells.curvatures, own)
        tests, labels, (slopes, curvatures) = self._table.sums(
            gather(cells.row, own), gather(cells.label, own), amounts
        )
        curvatures = curvatures.clip(0)
        spread = curvatures if parent else cells.spread(curvatures, labels)
        size = sum(condition.size for condition in parent) + 1
        penalties = self._penalty_of(size, _WIDENED if parent else _SINGLE, spread)
        promises = _promise(slopes, spread, penalties)
        if not parent:
            self._admit_diffuse(tests, slopes, spread)
        rows, columns = promises.nonzero()
        order = np.argsort(-promises[rows, columns].round(6), kind="stable")
        features = self._table.features_of(tests[rows[order]])
        is_real = self._is_real[features]
        firsts = np.unique(features, return_index=True)[1]
        unproven = order[firsts[~is_real[firsts]]]
        for place in [*order[is_real][:most].tolist(), *unproven[: 1 if parent else None].tolist()]:
            at = rows[place], columns[place]
            test, label = int(tests[at[0]]), int(labels[at[1]])
            yield _Offer(promises[at], parent, test, label, slopes[at], curvatures[at])

    def _admit_diffuse(self, tests: Ints, slopes: Floats, spread: Floats) -> None:
        """Admit the features whose values are real together, though none is alone.

        For (tests, classes) slopes and variances v, Σ slope² / v over a feature has by chance the
        mean of its number of cells, and the variance Σ (2 + 1/v) of Poisson counts.
        """
        table, features = self._table, self._table.features_of(tests)
        counts = (spread > 0.1) & ~table.is_scale[features, np.newaxis]
        squares, n_cells, variances = (
            np.where(counts, each, 0).sum(axis=1)
            for each in (slopes**2 / (spread + 1e-9), 1, 2 + 1 / (spread + 1e-9))
        )
        chi, mean, variance = (
            totals(features, each, len(self._is_real)) for each in (squares, n_cells, variances)
        )
        bars = mean + _DIFFUSE * np.sqrt(variance) + 2
        has_many = totals(features[n_cells > 0], None, len(chi)) > 2
        for feature in ((chi > bars) & has_many & ~self._is_real).nonzero()[0]:
            best = int(tests[np.where(features == feature, squares, -1).argmax()])
            effect = table.design_effect((table.condition(best),))
            self._is_real[feature] = chi[feature] > bars[feature] * effect

    def _body(self, offer: _Offer) -> Body:
        if offer.test is None:
            return offer.parent
        return self._table.body((*offer.parent, self._table.condition(offer.test)))

    def _features(self, offer: _Offer) -> list[int]:
        places = [self._table.schema.positions[c.feature] for c in offer.parent]
        return (
            places
            if offer.test is None
            else [*places, int(self._table.features_of(np.array(offer.test)))]
        )

    def _evidence(self, cells: Cells, offer: _Offer, body: Body) -> float:
        """Return a term's gain, as if its errors were a Poisson count, less its cost and luck."""
        slope, spread = abs(offer.slope), cells.spread(offer.curvature, offer.label) + 1e-9
        gain = (spread + slope) * math.log1p(slope / spread) - slope
        choices = np.array([self._table.n_tests(c.feature) for c in body])
        cost = naming_cost(choices, np.array([c.size for c in body])).sum()
        cost += (len(body) - 1) * math.log(len(self._is_real))
        return float(gain / self._table.design_effect(body) - cost - self._margin)

    def _admit_features(self, cells: Cells, offers: list[_Offer], with_conjunctions: bool) -> None:
        """Admit the features of real single tests, and of the best conjunction.

        A conjunction can owe its gain to a part that the card still lacks, so those wait.
        """
        best: tuple[float, list[int]] = (0, [])
        for offer in offers:
            features = self._features(offer)
            if self._is_real[features].all() or not (with_conjunctions or len(features) == 1):
                continue
            if (evidence := self._evidence(cells, offer, self._body(offer))) > 0:
                if len(features) == 1:
                    self._is_real[features] = True
                else:
                    best = max(best, (evidence, features))
        self._is_real[best[1]] = True

    def _new_terms(self, cells: Cells, terms: Sequence[Term], offers: list[_Offer]) -> list[Term]:
        """Take the best offers in turn. Each uses up the slope that it shares with others."""
        table, new = self._table, list[Term]()
        taken = {(_fingerprint(table.rows(term.body)), term.label) for term in terms}
        most = _REACH * (len(table) + 2000)
        budget: float = most - sum(len(cells.of(term.body, term.label)) for term in terms)
        budget = max(budget, most / _ROUNDS)
        slopes, shifts = cells.slopes.copy(), np.zeros(table.n_classes)

        def merit(offer: _Offer) -> float:  # of two that promise as much, the narrower costs less
            share = float(offer.curvature / cells.wholes[offer.label])
            return round(offer.promise / (0.1 + share), 6)

        for offer in sorted(offers, key=merit, reverse=True):
            if budget < 0 or len(new) == self._room(terms):
                break
            if not self._is_real[self._features(offer)].all():
                continue
            rows, label = table.rows(body := self._body(offer)), offer.label
            if (mark := (_fingerprint(rows), label)) in taken or not table.has_enough(rows):
                continue
            effect = table.design_effect(body)
            if effect > RESTS_ON_GROUPS and self._evidence(cells, offer, body) < 0:
                continue
            own, sign = cells.of(body, label), -1 if offer.slope > 0 else 1
            spread = cells.spread(offer.curvature, label)
            penalty = float(self._penalty(body, spread, effect))
            pull = -sign * (gather(slopes, own).sum() + shifts[label] * offer.curvature)
            budget -= len(own) if pull > penalty else len(own) / 10
            if pull > penalty:
                taken.add(mark)
                new.append(Term(body, label, 0.0, penalty, sign))
                step = sign * (pull - penalty) / (spread + 1e-9 + pull / 2)
                slopes[own] += step * gather(cells.curvatures, own)
                shifts[label] -= step * offer.curvature / cells.wholes[label]  # as its start would
        return new


def _promise(slopes: Floats, curvatures: Floats, penalties: Floats) -> Floats:
    """Return about twice what terms would gain beyond their penalties; 0 if they would not."""
    excess = np.maximum(np.abs(slopes) - penalties, 0)
    promises: Floats = excess**2 / (curvatures + np.abs(slopes) / 2 + 1e-9)
    return promises


def _fingerprint(rows: Ints) -> int:
    return hash(rows.tobytes())
