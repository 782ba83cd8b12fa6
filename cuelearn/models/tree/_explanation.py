"""Explain a tree's prediction by the paths that a record takes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from cuelearn.models._condition import Condition, tightest
from cuelearn.models._explanation import Explanation
from cuelearn.models._model import Record
from cuelearn.models.rules._rule import Rule
from cuelearn.models.tree._compiler import tested
from cuelearn.models.tree._node import Node

if TYPE_CHECKING:
    from cuelearn.models.tree._tree import Tree


def explanation(tree: Tree, record: Record) -> Explanation:
    stops = tree._stops(record, partial(_followed, tree))
    forks = [node for node, _ in stops if tree._branches[node]]
    reached = sorted((s for s in stops if not tree._branches[s[0]]), key=lambda s: -s[1])
    leaves, weights = zip(*reached, strict=True)
    how = "in proportion to its counts" if tree._has_counts else "equally"
    handled = {_feature_at(tree, fork): f"every branch on it was followed, {how}" for fork in forks}
    for name in _elses_above(tree, leaves):
        if tree._is_unknown(name, record[name]):
            handled.setdefault(name, "it took the else branch")
    unknown = tuple((name, record[name]) for name in handled)
    notes = tuple(tree._unknown_note(name, cell, handled[name]) for name, cell in unknown)
    ranking, paths = tuple(tree.rank(record)), tuple(_paths_to(tree, leaves, forks))
    return Explanation(ranking[0][0], ranking, paths, weights, (), unknown, notes)


def _followed(tree: Tree, node: int) -> list[tuple[int, float]]:
    shares = ((child, tree._branch_shares.item(child)) for _, child in tree._branches[node])
    return [(child, share) for child, share in shares if share > 0]


def _paths_to(tree: Tree, leaves: tuple[int, ...], forks: list[int]) -> Iterator[Rule]:
    """Yield the path to each leaf as a rule. What lies above a fork is walked only once."""
    paths: dict[int, tuple[Condition, ...]] = {0: ()}
    for end in (*forks, *leaves):
        steps, node = [], end
        while node not in paths and (condition := Node(tree, node).condition) is not None:
            steps.append(condition)
            node = int(tree._parents[node])
        paths[end] = tightest((*paths[node], *reversed(steps)))
    for leaf in leaves:
        counts = Node(tree, leaf).counts
        pairs = None if counts is None else tuple(counts.items())
        yield Rule(paths[leaf], tree._node_labels[leaf], pairs)


def _elses_above(tree: Tree, leaves: tuple[int, ...]) -> Iterator[str]:
    """Yield the features of the tests whose else branch leads to one of the leaves."""
    passed = {0}
    for node in leaves:
        while node not in passed:
            passed.add(node)
            is_else, node = tree._conditions[node] is None, int(tree._parents[node])
            if is_else:
                yield _feature_at(tree, node)


def _feature_at(tree: Tree, node: int) -> str:
    return tested(tree._branches[node]).feature
