"""Choose the parts of a tree that a figure has room for. Keys and patches are drawn as tests."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from attrs import Factory, define, evolve

from cuelearn._arrays import Floats
from cuelearn._errors import ModelError
from cuelearn.data import Value
from cuelearn.export._branches import verdicts
from cuelearn.export.figures._labels import Labeller
from cuelearn.models import Condition, Model, PatchedModel, PerKeyModel, Tree

_ELSE = "else"
_PATCH = "patch: "


@define(eq=False)
class Branch:
    """One node as it is drawn, or several siblings drawn as one."""

    text: str
    label: Value | None  # None unless it is a leaf
    counts: Floats  # by the whole model's classes; all 0 without counts
    n_leaves: int = 1  # in the whole model, below here
    opener: Callable[[], list[Branch]] | None = None  # gives all its branches
    depth: int = 0
    branches: list[Branch] = Factory(list)  # those that are drawn


def outline(model: Model, max_leaves: int, max_depth: int | None) -> list[Branch]:
    """Return the branches to draw, each before its own. The heaviest tests are opened first."""
    root = _Roots(model, max_leaves).of(model)
    drawn, room = [evolve(root, text="all cases")], max_leaves - 1
    waiting = [(0.0, 0)]
    while waiting and room:
        branch = drawn[heapq.heappop(waiting)[1]]
        if branch.opener is None or branch.depth == max_depth:
            continue
        branch.branches = _at_most(room + 1, branch.opener())
        room -= len(branch.branches) - 1
        for child in branch.branches:
            child.depth = branch.depth + 1
            heapq.heappush(waiting, (-child.counts.sum(), len(drawn)))
            drawn.append(child)
    return _chained(drawn)


def _at_most(most: int, branches: list[Branch]) -> list[Branch]:
    if len(branches) <= most:
        return branches
    kept = set(sorted(branches, key=lambda branch: -branch.counts.sum())[: most - 1])
    rest = [branch for branch in branches if branch not in kept]
    return [*filter(kept.__contains__, branches), _pooled(f"{len(rest):,} other branches", rest)]


def _pooled(text: str, branches: Sequence[Branch], label: Value | None = None) -> Branch:
    counts = np.sum([branch.counts for branch in branches], axis=0)
    return Branch(text, label, counts, sum(branch.n_leaves for branch in branches))


def _chained(drawn: list[Branch]) -> list[Branch]:
    """Make the tests inside an else its siblings, as the model's text does with ``elseif``."""
    for branch in reversed(drawn):
        if _has_else(branch) and _has_else(branch.branches[-1]):
            branch.branches[-1:] = branch.branches[-1].branches
    found = drawn[:1]
    for branch in found:  # grows
        tests = branch.branches[:-1] if _has_else(branch) else []
        for place, child in enumerate(tests):
            if not child.text.startswith(_PATCH):
                child.text = f"{'else ' * bool(place)}if {child.text}"
        for child in branch.branches:
            child.depth = branch.depth + 1
        found += branch.branches
    return found


def _has_else(branch: Branch) -> bool:
    return bool(branch.branches) and branch.branches[-1].text == _ELSE


class _Roots:
    """Makes the top branch of a model, or of a model inside it."""

    def __init__(self, whole: Model, max_leaves: int) -> None:
        self.places = {label: place for place, label in enumerate(whole.schema.classes)}
        self.labeller, self.max_leaves = Labeller(whole), max_leaves

    def of(self, model: Model, text: str = _ELSE) -> Branch:
        if isinstance(model, Tree):
            return evolve(_Nodes(model, self).branch(0), text=text)
        if isinstance(model, PerKeyModel):
            keys = (self.labeller.test(Condition(model.key, "=", key)) for key in model.models)
            branches = list(map(self.of, model._sections, [*keys, _ELSE]))
        elif isinstance(model, PatchedModel):
            branches = [*self._patches(model), self.of(model.model)]
        else:
            raise ModelError(
                f"Only trees can be plotted, not a {type(model).__name__}. "
                "The DOT and HTML exports show it."
            )
        if len(branches) == 1 and branches[0].text == _ELSE:
            return evolve(branches[0], text=text)
        return evolve(_pooled(text, branches), opener=lambda: branches)

    def _patches(self, model: PatchedModel) -> list[Branch]:
        """Return a leaf for each patch, but leave half the rows to the model."""
        nothing, most = np.zeros(len(self.places)), max(1, self.max_leaves // 2)
        n_shown = len(model.patches) if len(model.patches) <= most else most - 1
        leaves = []
        for patch in model.patches[:n_shown]:
            tests = " and ".join(map(self.labeller.test, patch.conditions))
            leaves.append(Branch(f"{_PATCH}if {tests}", patch.label, nothing))
        if n_left := len(model.patches) - n_shown:
            leaves.append(Branch(f"{_PATCH}{n_left:,} more", None, nothing, n_left))
        return leaves


class _Nodes:
    """Makes the branches of one tree, without those that no training case took."""

    def __init__(self, tree: Tree, roots: _Roots) -> None:
        self.tree, self.roots = tree, roots
        self.places = [roots.places[label] for label in tree.schema.classes]
        self.below = [[child for _, child in each] for each in tree._branches]
        counts = np.ones((tree.n_nodes, 1)) if tree._counts is None else tree._counts
        is_reached = (counts.sum(axis=1) > 0).tolist()
        self.n_leaves = [1] * tree.n_nodes
        for node, below in reversed(list(enumerate(self.below))):
            if below:
                reached = [child for child in below if is_reached[child]]
                self.below[node] = reached or below
                self.n_leaves[node] = sum(self.n_leaves[child] for child in self.below[node])

    def branch(self, node: int) -> Branch:
        tree, counts = self.tree, np.zeros(len(self.roots.places))
        if tree._counts is not None:
            counts[self.places] = tree._counts[node]
        condition = tree._conditions[node]
        text = self.roots.labeller.test(condition) if condition else _ELSE
        if self.below[node]:
            return Branch(text, None, counts, self.n_leaves[node], partial(self._branches, node))
        return Branch(text, tree.schema.classes[tree._labels[node]], counts)

    def _branches(self, node: int) -> list[Branch]:
        """Return a node's branches; in a crowded tree, its leaves of one class as one set."""
        branches = list(map(self.branch, self.below[node]))
        if self.n_leaves[0] <= self.roots.max_leaves or len(branches) <= 2:
            return branches
        groups: dict[Value | Branch, list[tuple[Branch, Condition]]] = {}
        for child, branch in zip(self.below[node], branches, strict=True):
            if (condition := self.tree._conditions[child]) is None:
                return branches
            feature = self.tree.schema.feature(condition.feature)
            if feature.kind != "nominal" or not verdicts(condition, feature).named:
                return branches
            key = branch if branch.label is None else branch.label
            groups.setdefault(key, []).append((branch, condition))
        return list(map(self._joined, groups.values()))

    def _joined(self, group: list[tuple[Branch, Condition]]) -> Branch:
        group.sort(key=lambda pair: -pair[0].counts.sum())  # a long set is cut short
        (first, test), members = group[0], [branch for branch, _ in group]
        if len(group) == 1:
            return first
        values = tuple(value for _, condition in group for value in condition.operands)
        text = self.roots.labeller.test(Condition(test.feature, "in", values))
        return _pooled(text, members, first.label)
