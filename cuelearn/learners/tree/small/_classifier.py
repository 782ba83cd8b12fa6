"""The tree learner, and how a grown tree becomes a model that reads well."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeAlias

import numpy as np
from attrs import define, evolve
from typing_extensions import Self

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, first_maximum
from cuelearn._settings import NONE, Allowed, integer, number
from cuelearn.data import Dataset, Feature, NumericColumn, Schema, TextColumn
from cuelearn.learners._learner import Learner
from cuelearn.learners._weights import (
    CLASS_WEIGHT,
    SMOOTHING,
    ClassWeight,
    class_factors,
    with_every_class_weight,
)
from cuelearn.learners.tree.small._choosing import Test
from cuelearn.learners.tree.small._growing import GrownTree, grow, leaf_loss
from cuelearn.learners.tree.small._level import Task
from cuelearn.learners.tree.small._pruning import Subtrees, prune
from cuelearn.learners.tree.small._tallies import View, with_every_level
from cuelearn.models import Condition, Tree, among, with_unseen_values


@define(slots=False, eq=False, kw_only=True, repr=False)
class TreeClassifier(Learner[Tree]):
    """A small decision tree for tables of words, numbers and texts with noisy labels.

    Each test has two branches. It asks about a threshold, a value, a set of values, the
    words of a text, or whether a value is missing. Every other row takes ``else``, so rare, unseen
    and missing values need no special care. Labels that the features do not explain give one leaf.

    Nothing is random, and the order of the rows does not matter. A row of weight 2 counts as two
    rows. If the data have groups, a trait of the groups needs evidence from the groups. The model
    is a :class:`Tree`.

    Args:
        max_leaves: The most leaves. The whole tree is grown, and then the part of it is kept that
            makes the fewest training errors with this many. None lets the data decide.
        max_depth: The most tests on the way to a leaf, or None for no limit.
        min_cases: The fewest rows in a leaf, and with a value or word that a test names.
        smoothing: How many rows with its parent's class shares are added to each node's counts.
            Above 0, no probability is 0. It changes no prediction.
        class_weight: What an error on each class costs, as a mapping; ``"balanced"`` to make all
            classes cost the same in total; or None. Only the ratios matter.

    Example:
        >>> import cuelearn as cl
        >>> X = {"next": ["the", "a", "go", "run", "see", "be"] * 10}
        >>> y = ["preposition", "preposition", "marker", "marker", "marker", "marker"] * 10
        >>> tree = cl.TreeClassifier(max_leaves=8).fit(X, y)
        >>> tree.model_.n_leaves
        2
        >>> tree.predict({"next": ["the", "swim"]}).tolist()
        ['preposition', 'marker']
    """

    max_leaves: int | None = None
    max_depth: int | None = None
    min_cases: float = 2
    smoothing: float = 8
    class_weight: ClassWeight = None

    _SIZE_SETTING: ClassVar[str] = "max_leaves"
    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "max_leaves": integer(at_least=1) | NONE,
        "max_depth": integer(at_least=1) | NONE,
        "min_cases": number(above=0),
        "smoothing": SMOOTHING,
        "class_weight": CLASS_WEIGHT,
    }

    def learn(self, data: Dataset) -> Tree:
        """Return the tree for labelled data, and leave this learner as it is.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The tree.
        """
        return self._models_of_sizes(data, [self.max_leaves or len(data)])[0]

    def _models_of_sizes(self, data: Dataset, sizes: Sequence[int]) -> list[Tree]:
        """Return the tree for each of these values of ``max_leaves``, from one search."""
        data, factors = with_every_level(data), class_factors(data, self.class_weight)
        task = Task.of(data, float(self.min_cases), self.max_depth, factors)
        grown = grow(task)
        keeps = prune(grown)
        limits = [size for size in sizes if size <= keeps.sum()]
        rivals = [Subtrees(grown, keeps, max(limits))] if limits else []
        if limits and grown.has_interactions:  # half an interaction is worth nothing
            greedy = grow(evolve(task, looks_ahead=False))
            rivals.append(Subtrees(greedy, prune(greedy), max(limits)))

        def model(size: int) -> Tree:
            tree, kept = grown, keeps
            if size in limits:
                least = min(rival.errors(size) for rival in rivals)
                best = next(one for one in rivals if one.errors(size) <= least + TOLERANCE)
                tree, kept = best.tree, best.keeps(size)
            found = extract(tree, kept, task, data.schema)
            return evolve(found, smoothing=float(self.smoothing), class_weights=factors)

        return list(map(model, sizes))

    def _for_parts_of(self, data: Dataset) -> Self:
        return with_every_class_weight(self, data)


_Spans: TypeAlias = dict[str, range]
"""The codes of each ordered feature that can reach a node."""


def extract(grown: GrownTree, keeps: Bools, task: Task, schema: Schema) -> Tree:
    """Return the model that has the tests of the marked nodes."""
    nodes: list[int] = []
    parents: list[int] = []
    conditions: list[Condition | None] = []
    pending: list[tuple[int, int, Condition | None, _Spans]] = [(0, -1, None, {})]
    while pending:
        node, parent, condition, spans = pending.pop()
        nodes.append(node)
        parents.append(parent)
        conditions.append(condition)
        if not keeps[node]:
            continue
        test, first = grown.tests[node], int(grown.first_child[node])
        view, other, first_spans = task.views[test.view], first + 1, spans
        if view.family != "scales":
            condition = _naming(view, test)
        else:
            # Where no training row lacks a value, later rows that do should follow the majority.
            swaps = test.is_complete and grown.counts[first].sum() > grown.counts[other].sum()
            if swaps:
                first, other = other, first
            condition, first_spans, spans = _cutting(view, test, swaps, spans)
        pending += [(other, len(nodes) - 1, None, spans)]
        pending += [(first, len(nodes) - 1, condition, first_spans)]

    counts = grown.counts[nodes]
    return Tree(
        with_unseen_values(schema, filter(None, conditions)),
        np.array(parents),
        tuple(conditions),
        _labels(counts * task.costs, parents),
        counts / task.worth,
        float(leaf_loss(counts[~keeps[nodes]]).sum() / counts[0].sum()),
    )


def _labels(counts: Floats, parents: list[int]) -> Ints:
    """Return each node's heaviest class. A tie goes to the one that is heavier in the parent."""
    is_heaviest = counts >= counts.max(axis=1, keepdims=True) - TOLERANCE
    return first_maximum(np.where(is_heaviest, counts[np.maximum(parents, 0)], -1))


def _naming(view: View, test: Test) -> Condition:
    column, name = view.column, view.column.feature.name
    if view.kind == "missing":
        return Condition(name, "has no value", None)
    if not isinstance(column, TextColumn):
        return _among(column.feature, test.items)
    return among(name, [column.words[item] for item in test.items], is_text=True)


def _among(feature: Feature, codes: Sequence[int]) -> Condition:
    return among(feature.name, [feature.values[code] for code in codes])


def _cutting(
    view: View, test: Test, swaps: bool, spans: _Spans
) -> tuple[Condition, _Spans, _Spans]:
    """Return the condition for a cut on a scale, and the spans of its branch and of else."""
    column, name = view.column, view.column.feature.name
    is_rising = view.kind == "rising"
    below, above = test.items if is_rising else [view.n_items - 1 - i for i in test.items[::-1]]
    takes_low = is_rising != swaps
    if isinstance(column, NumericColumn):
        levels = column.ranking.levels
        cut = column.upper_bound(column.round_cut(levels.item(below), levels.item(above)))
        return Condition(name, "<=" if takes_low else ">", cut), spans, spans
    span, middle = spans.get(name, range(view.n_items)), (below + above) // 2 + 1
    low, high = range(span.start, middle), range(middle, span.stop)
    taken, rest = (low, high) if takes_low else (high, low)
    return _among(column.feature, taken), spans | {name: taken}, spans | {name: rest}
