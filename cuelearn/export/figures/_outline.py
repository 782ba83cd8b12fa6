"""Choose and word the parts of a model that a figure has room for."""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import zip_longest
from typing import Any

import numpy as np
from attrs import Factory, define, evolve

from cuelearn._arrays import Floats
from cuelearn._errors import ModelError
from cuelearn.data import Value
from cuelearn.evaluation import shortened
from cuelearn.models import (
    Condition,
    FirstMatch,
    Leaf,
    Part,
    ReadableModel,
    Split,
    Sum,
    among,
    conditions_in,
    literal,
    operand,
    parts_in,
    walk,
)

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


def outline(model: ReadableModel, max_leaves: int, max_depth: int | None) -> list[Branch]:
    """Return the branches to draw, each before its own. The heaviest tests are opened first."""
    root = _Branches(model, max_leaves).of(model.view, _ELSE)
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
                child.text = f"{'else if' if place else 'if'} {child.text}"
        for child in branch.branches:
            child.depth = branch.depth + 1
        found += branch.branches
    return found


def _has_else(branch: Branch) -> bool:
    return bool(branch.branches) and branch.branches[-1].text == _ELSE


class _Branches:
    """Makes the branches of a model, without those that no training case took."""

    def __init__(self, model: ReadableModel, max_leaves: int) -> None:
        self.places, self.max_leaves = model.schema.target.codes, max_leaves
        self.labeller = Labeller(model)
        self.counts: dict[Part, dict[Value, float]] = {}
        self.n_leaves: dict[Part, int] = {}
        for part in reversed(list(walk(model.view))):
            if isinstance(part, Sum) or (isinstance(part, FirstMatch) and part.reason != "patch"):
                raise ModelError("This draws trees. For rules or a scorecard, use plot_rules.")
            leaf = part.summary if isinstance(part, Split) else part
            counts = Counter(dict(leaf.counts or ()) if isinstance(leaf, Leaf) else {})
            for below in [] if isinstance(leaf, Leaf) else parts_in(part):
                counts.update(self.counts[below])
            self.counts[part] = dict(counts)
            self.n_leaves[part] = sum(self.n_leaves[p] for _, p in self._reached(part)) or 1
        self.is_crowded = self.n_leaves[model.view] > max_leaves

    def of(self, part: Part, text: str) -> Branch:
        counts = np.zeros(len(self.places))
        counts[[self.places[label] for label in self.counts[part]]] = [*self.counts[part].values()]
        if isinstance(part, Leaf):
            return Branch(text, part.label, counts)
        opener = partial(self._patches if isinstance(part, FirstMatch) else self._below, part)
        return Branch(text, None, counts, self.n_leaves[part], opener)

    def _reached(self, part: Part) -> list[tuple[Condition | None, Part]]:
        tests = conditions_in(part) if isinstance(part, Split) else []
        pairs: list[Any] = list(zip_longest(tests, parts_in(part)))
        if not isinstance(part, Split) or part.summary is None or not part.summary.covered:
            return pairs
        return [pair for pair in pairs if any(self.counts[pair[1]].values())] or pairs

    def _patches(self, part: Any) -> list[Branch]:
        """Return a leaf for each patch, but leave half the rows to the model."""
        nothing, most = np.zeros(len(self.places)), max(1, self.max_leaves // 2)
        n_shown = len(part.rules) if len(part.rules) <= most else most - 1
        leaves = []
        for patch in part.rules[:n_shown]:
            tests = " and ".join(map(self.labeller.test, patch.conditions))
            leaves.append(Branch(f"{_PATCH}if {tests}", patch.label, nothing))
        if n_left := len(part.rules) - n_shown:
            leaves.append(Branch(f"{_PATCH}{n_left:,} more", None, nothing, n_left))
        return [*leaves, self.of(part.otherwise, _ELSE)]

    def _below(self, split: Any) -> list[Branch]:
        """Return a split's branches; in a crowded tree, its leaves of one class as one set."""
        pairs = self._reached(split)
        branches = [self.of(part, self.labeller.test(c) if c else _ELSE) for c, part in pairs]
        if not self.is_crowded or len(branches) <= 2 or split.is_key:
            return branches
        groups: dict[Value | Branch, list[tuple[Branch, Condition]]] = {}
        for (condition, _), branch in zip(pairs, branches, strict=True):
            is_nominal = split.schema.feature(split.feature).kind == "nominal"
            if condition is None or not is_nominal or condition.operator not in ("=", "in"):
                return branches
            key = branch if branch.label is None else branch.label
            groups.setdefault(key, []).append((branch, condition))
        return list(map(self._joined, groups.values()))

    def _joined(self, group: list[tuple[Branch, Condition]]) -> Branch:
        group.sort(key=lambda pair: -pair[0].counts.sum())  # a long set is cut short
        (first, test), members = group[0], [branch for branch, _ in group]
        values = [value for _, condition in group for value in condition.operands]
        text = self.labeller.test(among(test.feature, values))
        return _pooled(text, members, first.label) if len(group) > 1 else first


_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_LONGEST_NUMBER, _LONGEST_CLASS, _LONGEST_FEATURE, _LONGEST_TEST = 7, 64, 32, 130
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_WORD = re.compile(r"['’]?\w[\w'’/+-]*")


class Labeller:
    """Rounds long thresholds, cuts long sets short, and drops the quotes that a word can spare."""

    def __init__(self, model: ReadableModel) -> None:
        self.model = model
        self._digits, self._is_words = cache(self._find_digits), cache(self._find_is_words)

    def test(self, condition: Condition) -> str:
        name, cut = condition.feature, condition.value
        is_numeric = self.model.schema.feature(name).kind == "numeric"
        if is_numeric and type(cut) is float and len(operand(cut)) > _LONGEST_NUMBER:
            condition = evolve(condition, value=_rounded(cut, self._digits(name)))
        sign, space, rest = str(condition).removeprefix(literal(name)).lstrip().partition(" ")
        test = _SIGNS.get(sign, sign) + space + (_bare(rest) if self._is_words(name) else rest)
        if len(test) > _LONGEST_TEST:
            kept = test[:_LONGEST_TEST]
            rest = f", … {condition.size:,} in all}}" if condition.takes_set else "…"
            test = (kept.rpartition(", ")[0] or kept) + rest
        return f"{shortened(_bare(literal(name)), _LONGEST_FEATURE)} {test}"

    def label(self, label: Value) -> str:
        text = literal(label)
        return shortened(_bare(text) if self._has_word_classes else text, _LONGEST_CLASS)

    @cached_property
    def _has_word_classes(self) -> bool:
        return _are_strings(self.model.classes)

    def _find_is_words(self, name: str) -> bool:
        """Return whether no value of a feature could be taken for another without its quotes."""
        return _are_strings(self.model.schema.feature(name).values)

    def _find_digits(self, name: str) -> int:
        """Return how many digits, at least four, keep a feature's thresholds apart."""
        conditions = (c for part in walk(self.model.view) for c in conditions_in(part))
        tests = (test for test in conditions if test.feature == name)
        cuts = {float(cut) for test in tests for cut in test.operands}
        return next(n for n in range(4, 18) if len({_rounded(x, n) for x in cuts}) == len(cuts))


def _are_strings(values: Iterable[Value]) -> bool:
    return all(isinstance(value, str) for value in values)


def _bare(text: str) -> str:
    return _QUOTED.sub(lambda found: found[1] if _WORD.fullmatch(found[1]) else found[0], text)


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.0f}" if abs(number) >= 10**digits else f"{number:.{digits}g}")
