"""The first half of c4.5rules: turn each path of a tree into a rule, and generalise it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cuelearn._arrays import TOLERANCE
from cuelearn.data import Feature
from cuelearn.learners.rules._row_sets import Body, Draft, RowSets, Term
from cuelearn.learners.tree.c45._problem import Pessimism
from cuelearn.models import Tree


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
