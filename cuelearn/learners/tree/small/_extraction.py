"""Turn a grown tree into a model that reads well."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, first_maximum
from cuelearn.data import Feature, NumericColumn, Schema, TextColumn
from cuelearn.learners.tree.small._choosing import Test
from cuelearn.learners.tree.small._growing import GrownTree
from cuelearn.learners.tree.small._loss import leaf_loss
from cuelearn.learners.tree.small._tallies import View
from cuelearn.models import Condition, Tree, with_unseen_values

_Spans: TypeAlias = dict[str, range]
"""The codes of each ordered feature that can reach a node."""


def extract(
    grown: GrownTree, keeps: Bools, views: list[View], schema: Schema, smoothing: float
) -> Tree:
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
        view, other, first_spans = views[test.view], first + 1, spans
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
        _labels(counts, parents),
        counts,
        float(leaf_loss(counts[~keeps[nodes]]).sum() / counts[0].sum()),
        smoothing=smoothing,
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
    words = tuple(column.words[item] for item in test.items)
    return Condition(name, "has any of", words) if words[1:] else Condition(name, "has", words[0])


def _among(feature: Feature, codes: Sequence[int]) -> Condition:
    values = tuple(feature.values[code] for code in codes)
    if values[1:]:
        return Condition(feature.name, "in", values)
    return Condition(feature.name, "=", values[0])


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
