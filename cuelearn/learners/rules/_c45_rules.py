"""c4.5rules: generalise the paths of a tree, and keep the rules that are shortest to describe."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import ClassVar, NamedTuple

import numpy as np
from attrs import define, evolve
from typing_extensions import Self

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    first_maximum,
    gather,
    ranges,
    starts_of,
    xlogx,
)
from cuelearn._settings import SEED, Allowed, RandomState, seed_of
from cuelearn.data import Column, Dataset, Feature, NominalColumn, NumericColumn
from cuelearn.learners._learner import Learner
from cuelearn.learners._weights import (
    ClassWeight,
    class_factors,
    class_weighted,
    with_every_class_weight,
)
from cuelearn.learners.rules._row_sets import (
    Body,
    Draft,
    RowSets,
    Term,
    assemble,
    default_label,
    first_highest,
    union,
)
from cuelearn.learners.tree.c45._classifier import C45Classifier, warn_of_poor_fit
from cuelearn.learners.tree.c45._problem import Pessimism
from cuelearn.models import RuleSet, Tree, with_real_counts

_WORST_ERROR = 0.7


@define(slots=False, eq=False, kw_only=True, repr=False)
class C45RulesClassifier(Learner[RuleSet]):
    """An ordered list of rules drawn from an unpruned tree, as c4.5rules does it (Quinlan 1993).

    Each path loses the tests that it does as well without. Each class keeps the subset of its rules
    with the shortest description, and the classes that claim the fewest other rows go first.

    Args:
        confidence: The confidence factor for dropping tests, as a fraction. Lower values drop more.
        min_cases: The weight that at least two branches of a test in the tree must have.
        grouping: Whether a test may take a set of nominal values.
        smoothing: How many rows with the class shares of all the rules are added to each rule's
            counts. Above 0, no probability is 0. It changes no prediction.
        class_weight: A mapping from classes to the factor on their rows' weights, ``"balanced"``
            to give every class the same total weight, or None.
        random_state: Seeds the search for a subset, which is random only for a class with over
            ten rules. A whole number, None, or a numpy ``RandomState`` or ``Generator``.

    Example:
        >>> from cuelearn import C45RulesClassifier
        >>> columns = {"position": [1] * 10 + [2, 3] * 5}
        >>> labels = ["discourse"] * 10 + ["sentential"] * 10
        >>> C45RulesClassifier().fit(columns, labels).predict_one({"position": 1})
        'discourse'
    """

    confidence: float = 0.25
    min_cases: float = 2
    grouping: bool = False
    smoothing: float = 0
    class_weight: ClassWeight = None
    random_state: RandomState = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        **{
            name: C45Classifier._ALLOWED[name]
            for name in ("confidence", "min_cases", "grouping", "smoothing", "class_weight")
        },
        "random_state": SEED,
    }

    def learn(self, data: Dataset) -> RuleSet:
        """Grow a tree, and draw rules from it.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The rules, of which the first that matches wins.
        """
        factors = class_factors(data, self.class_weight)
        data = class_weighted(data, self.class_weight)
        grower = C45Classifier(min_cases=self.min_cases, grouping=self.grouping, prune=False)
        cases = RowSets(data)
        rated = rules_of(grower.learn(data), cases, Pessimism(self.confidence), self.grouping)
        rules = _ordered(self._chosen_by_class(rated, cases), cases)
        default = default_label(cases, cases.everything & ~union(rules))
        model = assemble(cases, _polished(rules, default, cases), default, "first")
        return evolve(with_real_counts(model, factors), smoothing=float(self.smoothing))

    def _review(self, data: Dataset) -> None:
        warn_of_poor_fit(self.model_, data, self.class_weight, self.min_cases, self.grouping)

    def _for_parts_of(self, data: Dataset) -> Self:
        return with_every_class_weight(self, data)

    def _chosen_by_class(self, rated: list[Rated], cases: RowSets) -> list[list[Draft]]:
        """Return the rules that each class keeps, the most accurate first."""
        bits = condition_bits(cases, self.grouping)
        random = np.random.default_rng(seed_of(self.random_state))
        by_class: dict[int, dict[Draft, float]] = {}
        for rule, error in rated:
            if error <= _WORST_ERROR:
                by_class.setdefault(rule.label, {})[rule] = round(error, 9)
        return [
            sorted(cheapest_subset(list(errors), cases, bits, random), key=errors.__getitem__)
            for _, errors in sorted(by_class.items())
        ]


def _ordered(by_class: list[list[Draft]], cases: RowSets) -> list[Draft]:
    """Keep taking the class that would claim the fewest unmatched rows of other classes."""
    waiting = [(rules, union(rules)) for rules in by_class if rules]
    ordered, unmatched = [], cases.everything
    while waiting:
        claims = [rows & unmatched & ~cases.of_class[rules[0].label] for rules, rows in waiting]
        rules, rows = waiting.pop(first_highest([-cases.weigh(claim) for claim in claims]))
        ordered += rules
        unmatched &= ~rows
    return ordered


def _polished(rules: list[Draft], default: int, cases: RowSets) -> list[Draft]:
    """Keep dropping the earliest rule that does more harm than good."""
    rules, benefits = list(rules), np.array(cases.benefits(rules, default), dtype=float)
    while len(harmful := (benefits < -TOLERANCE).nonzero()[0]):
        # Only the dropped rule's rows change hands, so the other rows need no recount.
        dropped = int(harmful[0])
        rows = rules[dropped].rows
        parts = {
            place: rule._replace(rows=shared)
            for place, rule in enumerate(rules)
            if (shared := rule.rows & rows)
        }
        benefits[list(parts)] -= cases.benefits(list(parts.values()), default)
        del parts[dropped], rules[dropped]
        benefits[list(parts)] += cases.benefits(list(parts.values()), default)
        benefits = np.delete(benefits, dropped)
    return rules


class Rated(NamedTuple):
    rule: Draft
    error: float
    """The pessimistic error rate."""


class _Path(NamedTuple):
    """The tests on the way to a leaf, those of them that are still needed, and the leaf's class."""

    tests: Body
    needed: list[Term]
    label: int


def rules_of(tree: Tree, cases: RowSets, pessimism: Pessimism, grouping: bool) -> list[Rated]:
    """Return the distinct generalised paths that beat a guess, in the order of their leaves."""
    paths = list(_paths(tree, cases))
    guess_errors = [1 - (cases.weigh(rows) + 1) / (cases.total + 2) for rows in cases.of_class]
    rules: dict[tuple[int, frozenset[Term]], Rated] = {}
    for path, error in zip(paths, _generalise(paths, cases, pessimism, guess_errors), strict=True):
        key = path.label, frozenset(path.needed)
        if path.needed and key not in rules and error < guess_errors[path.label] - TOLERANCE:
            rules[key] = Rated(cases.draft(_in_order(path, cases, grouping), path.label), error)
    return list(rules.values())


def is_grouped(feature: Feature, grouping: bool) -> bool:
    return grouping and len(feature.values) > 2


def _paths(tree: Tree, cases: RowSets) -> Iterator[_Path]:
    tests: list[Term] = []
    for node in tree.nodes():
        if node.condition is not None and (node.covered or 0) >= 1 - TOLERANCE:
            tests[node.depth - 1 :] = [cases.term(node.condition)]
            if node.is_leaf:
                yield _Path(tuple(tests), list(tests), tree.schema.target.codes[node.label])


def _generalise(
    paths: list[_Path], cases: RowSets, pessimism: Pessimism, guess_errors: list[float]
) -> list[float]:
    """Delete the tests that each path does as well without, and return the paths' error rates.

    All the paths take each step together, so that their rates are computed in one call.
    """
    errors = [1.0] * len(paths)
    changing = list(enumerate(paths))
    while changing:
        variants = [
            (cases.weigh(rows), cases.weigh(rows & cases.of_class[path.label]), path.label)
            for _, path in changing
            for rows in (cases.matching(path.needed), *cases.matching_all_but_one(path.needed))
        ]
        covered, right, labels = map(np.array, zip(*variants, strict=True))
        wrong, divisors = covered - right, np.where(covered > 0, covered, 1)
        charged = pessimism.charge(covered, wrong) / divisors
        pessimistic = np.where(covered > 0, charged, np.take(guess_errors, labels)).tolist()
        observed = (wrong / divisors).tolist()

        shortened, whole = [], 0
        for place, path in changing:
            others = slice(whole + 1, whole + 1 + len(path.needed))
            errors[place], rates = pessimistic[whole], pessimistic[others]
            ceiling = min(rates) + TOLERANCE
            if (
                min(rates) <= pessimistic[whole] + TOLERANCE
                or min(observed[others]) <= observed[whole] + TOLERANCE
            ):
                del path.needed[max(i for i, rate in enumerate(rates) if rate <= ceiling)]
                if path.needed:
                    shortened.append((place, path))
            whole = others.stop
        changing = shortened
    return errors


def _in_order(path: _Path, cases: RowSets, grouping: bool) -> Body:
    """Return the needed tests as Release 8 lists them: a selection sort that is not quite one."""
    schema = cases.data.schema

    def kind(term: Term) -> int:
        feature = schema.feature(term.condition.feature)
        return 1 if feature.kind == "numeric" else 2 * is_grouped(feature, grouping)

    def precedes(one: Term, other: Term) -> bool:
        first, second = one.condition, other.condition
        return (
            schema.position(first.feature) < schema.position(second.feature)
            or kind(one) < kind(other)
            or (first.feature == second.feature and kind(one) == 1 and first.value < second.value)
        )

    slots, waiting = list(path.tests), set(path.needed)
    for slot in range(len(waiting)):
        held, *others = (place for place in range(slot, len(slots)) if slots[place] in waiting)
        for place in others:
            if precedes(slots[place], slots[held]):
                held = place
        slots[slot], slots[held] = slots[held], slots[slot]
        waiting.remove(slots[slot])
    return tuple(slots[: len(path.needed)])


_MOST_TRIED_IN_FULL = 10
_MOST_MOVED_SINGLY = 200
_FEWEST_MOVES_AT_ONCE = 3
_STARTING_SHARES = np.arange(11) / 10
_NEGLIGIBLE = 1e-6
_IMPOSSIBLE_BITS = 1e6


def condition_bits(cases: RowSets, grouping: bool) -> dict[str, float]:
    """Return the cost of a condition on each feature: naming the feature, and then the value."""
    columns = cases.data.encoded
    value_bits = np.array([_value_bits(column, cases) for column in columns])
    naming = -xlogx(value_bits / (value_bits.sum() or 1)).sum()
    features = (column.feature for column in columns)
    return {
        feature.name: naming + (len(feature.values) if is_grouped(feature, grouping) else bits)
        for feature, bits in zip(features, value_bits.tolist(), strict=True)
    }


def cheapest_subset(
    rules: Sequence[Draft], cases: RowSets, bits: dict[str, float], random: np.random.Generator
) -> list[Draft]:
    """Return the best of all subsets of one class's rules or, if they are many, of descents."""
    search = _Search(rules, cases, bits)
    if len(rules) <= _MOST_TRIED_IN_FULL:
        subsets, costs = search.all_subsets()
    else:
        subsets = random.random((len(_STARTING_SHARES), len(rules))) < _STARTING_SHARES[:, None]
        if len(rules) > _MOST_MOVED_SINGLY:  # one move at a time costs rules²
            subsets = np.array(list(map(search.approach, subsets[1::3])))
        costs = search.descend(subsets)
    return list(compress(rules, subsets[first_maximum(-costs)]))


class _Search:
    """The costs of subsets of R rules, each given as a row of R booleans."""

    def __init__(self, rules: Sequence[Draft], cases: RowSets, bits: dict[str, float]) -> None:
        positives = cases.of_class[rules[0].label]
        self._total, self._n_positives = cases.total, cases.weigh(positives)
        log_factorials = np.log2(np.arange(1, max(len(rules), *(len(r.body) for r in rules)) + 1))
        self._ordering_bits = np.append(0, log_factorials.cumsum())
        self._bits = np.array([
            sum(bits[term.condition.feature] for term in rule.body)
            - self._ordering_bits[len(rule.body) - 1]
            for rule in rules
        ])  # fmt: skip
        self._rows_of = [cases.numbers(rule.rows) for rule in rules]
        self._is_positive = cases.data.class_codes == rules[0].label
        self._weights = np.ones(len(cases.data)) if (w := cases.data.weights) is None else w
        self._rows = np.concatenate(self._rows_of)
        self._row_weights = None if w is None else w[self._rows]
        self._n_matches = np.bincount(self._rows, minlength=len(cases.data))
        self._first_match = starts_of(self._n_matches)
        self._owners = np.arange(len(rules)).repeat(list(map(len, self._rows_of)))
        self._matches = self._owners[self._rows.argsort(kind="stable")]

    def all_subsets(self) -> tuple[Bools, Floats]:
        """Return every subset, in binary counting order, and its cost."""
        n_rules = len(self._bits)
        codes = np.arange(2**n_rules)
        subsets = (codes[:, None] >> np.arange(n_rules) & 1).astype(bool)
        patterns = np.zeros(len(self._weights), dtype=np.intp)
        for place, rows in enumerate(self._rows_of):
            patterns[rows] += 1 << place
        # within[c, s] becomes the weight of the rows that match no rule outside subset s.
        within = np.bincount(
            self._is_positive * len(codes) + patterns, self._weights, 2 * len(codes)
        )
        for place in range(n_rules):
            within = within.reshape(-1, 2, 1 << place).cumsum(axis=1)
        unmatched = within.reshape(2, -1)[:, ::-1]
        wrong, right = unmatched[:, :1] - unmatched
        return subsets, self._cost(subsets @ self._bits, subsets.sum(axis=1), wrong, right)

    def descend(self, subsets: Bools) -> Floats:
        """In each subset, add or remove the rule that saves most until none does; return costs."""
        depths, tallies, covered = map(np.array, zip(*map(self._measure, subsets), strict=True))
        costs = self._cost(subsets @ self._bits, subsets.sum(axis=1), *covered.T)
        while True:
            signs, changes, after = self._neighbours(subsets, tallies, covered)
            moves = [
                (start, place)
                for start, place in enumerate(first_maximum(-after).tolist())
                if after[start, place] < costs[start] - TOLERANCE
            ]
            if not moves:
                return costs
            for start, place in moves:
                rows, depth, sign = self._rows_of[place], depths[start], signs[start, place]
                shallow = rows[depth[rows] + min(sign, 0) < 2]
                tallies[start] -= self._tally(shallow, depth)
                depth[rows] += sign
                tallies[start] += self._tally(shallow, depth)
                subsets[start, place] = sign > 0
                covered[start] += changes[start, :, place]
                costs[start] = after[start, place]

    def approach(self, subset: Bools) -> Bools:
        """Return a subset near a local minimum, by making many of the best moves at a time."""
        most_moves, best, least = len(subset) // 4, subset, math.inf
        while True:
            _, tally, covered = self._measure(subset)
            [cost] = self._cost(subset[None] @ self._bits, subset[None].sum(1), *covered[:, None])
            if cost < least - TOLERANCE:
                [after] = self._neighbours(subset[None], tally[None], covered[None])[2]
                moves = after.round(6).argsort(kind="stable")[
                    : (after < cost - TOLERANCE).sum() // 2
                ]
                best, least, moves = subset, cost, moves[:most_moves]
            else:  # the moves got in each other's way
                moves = moves[: (most_moves := len(moves) // 2)]
            if len(moves) < _FEWEST_MOVES_AT_ONCE:
                return best
            subset = best.copy()
            subset[moves] ^= True

    def _measure(self, subset: Bools) -> tuple[Ints, Floats, Floats]:
        """Return how many chosen rules match each row, the tally, and (wrong, right) covered."""
        chosen = np.concatenate([np.empty(0, np.intp), *compress(self._rows_of, subset)])
        depth = np.bincount(chosen, minlength=len(self._weights))
        keys = gather((2 * np.minimum(depth, 2) + self._is_positive) * len(subset), self._rows)
        keys += self._owners
        tally = np.bincount(keys, self._row_weights, 6 * len(subset)).astype(np.float64)
        return depth, tally.reshape(3, 2, -1), self._weigh(depth.nonzero()[0])

    def _neighbours(
        self, subsets: Bools, tallies: Floats, covered: Floats
    ) -> tuple[Ints, Floats, Floats]:
        """Return for each subset and rule: +1 to add or -1 to remove, the change, and the cost."""
        signs = np.where(subsets, -1, 1)
        changes = np.where(subsets[:, None], -tallies[:, 1], tallies[:, 0])
        after = self._cost(
            (subsets @ self._bits)[:, None] + signs * self._bits,
            subsets.sum(axis=1, keepdims=True) + signs,
            *(covered[:, :, None] + changes).swapaxes(0, 1),
        )
        return signs, changes, after

    def _tally(self, rows: Ints, depth: Ints) -> Floats:
        """Return how much of the given rows each rule matches, as (3, 2, R).

        The first axis is the depth, the number of chosen rules that match a row: 0, 1 or more. The
        second is negative or positive.
        """
        n_rules, lengths = len(self._bits), self._n_matches[rows]
        offsets = (2 * np.minimum(depth[rows], 2) + self._is_positive[rows]) * n_rules
        keys = self._matches[ranges(self._first_match[rows], lengths)] + offsets.repeat(lengths)
        sums = np.bincount(keys, self._weights[rows].repeat(lengths), 6 * n_rules)
        return sums.reshape(3, 2, n_rules).astype(np.float64, copy=False)

    def _weigh(self, rows: Ints) -> Floats:
        return np.bincount(self._is_positive[rows], self._weights[rows], 2).astype(np.float64)

    def _cost(self, bits: Floats, n_rules: Ints, wrong: Floats, right: Floats) -> Floats:
        """Return half the bits of the rules, in any order, plus the bits of their exceptions."""
        covered, missed = wrong + right, self._n_positives - right
        mean, is_most = (wrong + missed) / 2, covered > self._total / 2 + TOLERANCE
        costs: Floats = (
            (bits - self._ordering_bits[n_rules]) / 2
            + _exception_bits(covered, wrong, np.where(is_most, mean, wrong))
            + _exception_bits(self._total - covered, missed, np.where(is_most, missed, mean))
        )
        return costs


def _exception_bits(n: Floats, errors: Floats, expected: Floats) -> Floats:
    """Return −e·lg(x/n) − (n−e)·lg(1 − x/n), the cost of e errors in n when x are expected."""
    is_none, is_all = expected <= _NEGLIGIBLE, expected >= n - _NEGLIGIBLE
    is_certain = is_none | is_all
    share = np.divide(expected, n, out=np.full(n.shape, 0.5), where=~is_certain)
    bits = -errors * np.log2(share) - (n - errors) * np.log2(1 - share)
    is_surprise = np.where(is_none, errors, n - errors) > _NEGLIGIBLE
    return np.where(is_certain, is_surprise * _IMPOSSIBLE_BITS, bits)


def _value_bits(column: Column, cases: RowSets) -> float:
    if isinstance(column, NominalColumn):
        counts = np.bincount(column.codes + 1, cases.data.weights)[1:]
        return max(float(-xlogx(counts / cases.total).sum()), 0.0) * (
            len(column.feature.values) > 1
        )
    if isinstance(column, NumericColumn):
        n_values = len(column.ranking.levels) + column.missing.any()
        return 1 + math.log2(n_values) / 2 if n_values > 1 else 0.0
    return 0.0
