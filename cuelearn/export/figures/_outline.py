"""Choose the parts of a tree that a figure has room for."""

from __future__ import annotations

import heapq
from collections.abc import Sequence

import numpy as np
from attrs import Factory, define, evolve

from cuelearn._arrays import Floats
from cuelearn.evaluation import shortened
from cuelearn.export._branches import verdicts
from cuelearn.models import Condition, Tree, literal, operand

_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_ELSE = "else"
_LONGEST_NUMBER, _LONGEST_FEATURE = 7, 32


@define(eq=False)
class Branch:
    """One node as it is drawn, or several siblings drawn as one."""

    feature: str
    test: str
    label: int
    counts: Floats  # by class; all 0 in a tree without counts
    n_leaves: int  # in the whole tree, below here
    is_leaf: bool
    node: int
    depth: int
    branches: list[Branch] = Factory(list)


def outline(tree: Tree, max_leaves: int, max_depth: int | None) -> list[Branch]:
    """Return the branches to draw, each before its own. The heaviest tests are opened first."""
    pruner = _Pruner(tree, max_leaves)
    drawn, room = [pruner.branch(0, 0)], max_leaves - 1
    waiting = [(0.0, 0)]
    while waiting:
        branch = drawn[heapq.heappop(waiting)[1]]
        if branch.is_leaf or branch.node < 0 or branch.depth == max_depth or not room:
            continue
        branch.branches = pruner.branches(branch, room + 1)
        room -= len(branch.branches) - 1
        for child in branch.branches:
            heapq.heappush(waiting, (-child.counts.sum(), len(drawn)))
            drawn.append(child)
    return drawn


def chained(drawn: list[Branch]) -> list[Branch]:
    """Return copies in which a test inside an else is its sibling's "else if", as in the text."""
    copies: dict[Branch, Branch] = {}
    for branch in reversed(drawn):
        branches = [copies[child] for child in branch.branches]
        if branches and branches[-1].test == _ELSE:
            *inner, last = branches[-1].branches or [branches[-1]]
            if inner and last.test == _ELSE:
                inner[0].feature = f"else if {inner[0].feature}"
                branches[-1:] = [*inner, last]
        copies[branch] = evolve(branch, branches=branches)
    found = [copies[drawn[0]]]
    for branch in found:  # grows
        for child in branch.branches:
            child.depth = branch.depth + 1
            found.append(child)
    return found


class _Pruner:
    def __init__(self, tree: Tree, max_leaves: int) -> None:
        self.tree, self.below = tree, [[child for _, child in each] for each in tree._branches]
        shape = tree.size, len(tree.schema.classes)
        self.counts = np.zeros(shape) if tree._counts is None else tree._counts
        is_reached = (self.counts.sum(axis=1) > 0).tolist()
        self.n_leaves = [1] * tree.size
        for node, below in reversed(list(enumerate(self.below))):
            if below:
                self.below[node] = [child for child in below if is_reached[child]] or below
                self.n_leaves[node] = sum(self.n_leaves[child] for child in self.below[node])
        self.digits: dict[str, int] = {}
        self.is_crowded = self.n_leaves[0] > max_leaves

    def branch(self, node: int, depth: int) -> Branch:
        condition = self.tree._conditions[node]
        words = self._words(condition) if condition else ("", _ELSE if node else "all cases")
        label, is_leaf = int(self.tree._labels[node]), not self.below[node]
        return Branch(*words, label, self.counts[node], self.n_leaves[node], is_leaf, node, depth)

    def branches(self, parent: Branch, most: int) -> list[Branch]:
        branches = [self.branch(node, parent.depth + 1) for node in self.below[parent.node]]
        if self.is_crowded and len(branches) > 2:
            branches = self._joined_by_class(branches)
        if len(branches) <= most:
            return branches
        kept = set(sorted(branches, key=lambda branch: -branch.counts.sum())[: most - 1])
        rest = [branch for branch in branches if branch not in kept]
        pooled = _pooled(("", f"{len(rest):,} other branches"), rest, is_leaf=False)
        return [*filter(kept.__contains__, branches), pooled]

    def _words(self, condition: Condition) -> tuple[str, str]:
        """Return the feature and its test, with a long threshold rounded."""
        name, cut = condition.feature, condition.value
        if self.tree.schema.feature(name).kind == "numeric" and isinstance(cut, float):
            if name not in self.digits:
                self.digits[name] = _digits(self.tree._mentioned(name))
            if len(operand(cut)) > _LONGEST_NUMBER:
                condition = evolve(condition, value=_rounded(cut, self.digits[name]))
        sign, space, values = str(condition).removeprefix(literal(name)).lstrip().partition(" ")
        return shortened(literal(name), _LONGEST_FEATURE), _SIGNS.get(sign, sign) + space + values

    def _joined_by_class(self, branches: list[Branch]) -> list[Branch]:
        """Return the branches with the leaves of one class as one set of values."""
        groups: dict[int | Branch, list[tuple[Branch, Condition]]] = {}
        for branch in branches:
            if (condition := self.tree._conditions[branch.node]) is None:
                return branches
            feature = self.tree.schema.feature(condition.feature)
            if feature.kind != "nominal" or not verdicts(condition, feature).named:
                return branches
            key = branch.label if branch.is_leaf else branch
            groups.setdefault(key, []).append((branch, condition))
        joined = []
        for group in groups.values():
            group.sort(key=lambda pair: -pair[0].counts.sum())  # a long set is cut short
            values = tuple(value for _, condition in group for value in condition._operands)
            words = self._words(Condition(feature.name, "in", values))
            members = [branch for branch, _ in group]
            joined.append(members[0] if len(group) == 1 else _pooled(words, members, is_leaf=True))
        return joined


def _pooled(words: tuple[str, str], branches: Sequence[Branch], is_leaf: bool) -> Branch:
    counts = np.sum([branch.counts for branch in branches], axis=0)
    label = branches[0].label if is_leaf or not counts.any() else int(counts.argmax())
    n_leaves = sum(branch.n_leaves for branch in branches)
    return Branch(*words, label, counts, n_leaves, is_leaf, -1, branches[0].depth)


def _digits(cuts: list[float]) -> int:
    """Return how many digits, at least four, keep these thresholds apart."""
    return next(n for n in range(4, 18) if len({_rounded(cut, n) for cut in cuts}) == len(cuts))


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.0f}" if abs(number) >= 10**digits else f"{number:.{digits}g}")
