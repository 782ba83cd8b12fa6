"""Turn any readable model into one graph of a few kinds of question.

Trees, rules, keys and patches differ only in where a failed question leads, so the exports need
not know them apart.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from attrs import Factory, define

from cuelearn._arrays import Floats, Ints
from cuelearn.data import Feature, Schema
from cuelearn.export._branches import routes, verdicts
from cuelearn.models import Condition, Model, PatchedModel, PerKeyModel, Rule, RuleSet, Tree


class Ask(IntEnum):
    """What a question does. The first four take move 0 if the value is missing."""

    COMPARE = 0  # moves 1, 2 and 3: the number is below, at or above the key
    AMONG = 1  # move 2 if the value is one of the keys, else move 1
    SWITCH = 2  # move 2 + i if the value is key i, else move 1
    WORDS = 3  # move 2 if the text has one of the keys, else move 1
    FORK = 4  # all moves, each with its key as its share of the record
    REFUSE = 5  # no model has this key


class Question(NamedTuple):
    ask: Ask
    subject: str | tuple[int, ...]  # a feature; for a fork, the classes as they win ties
    keys: tuple[Any, ...]
    moves: tuple[int, ...]  # to question q, or to leaf ~q if negative


class Leaf(NamedTuple):
    """Its class shares are (weights + prior · the parent's shares) / (Σ weights + prior).

    So smoothing keeps the weights sparse. The label is then lifted to be a most probable class.
    """

    label: int
    classes: tuple[int, ...]
    weights: tuple[float, ...]
    prior: float = 0.0
    parent: int = 0


@define
class Graph:
    """Questions and distinct leaves. A class is its place in the whole model's ``classes``."""

    places: dict[Any, int]
    questions: list[Question] = Factory(list)
    leaves: dict[Leaf, int] = Factory(dict)

    def add(self, model: Model) -> int:
        """Add a model, and return the move that starts it."""
        if isinstance(model, Tree):
            return self._tree(model)
        if isinstance(model, PerKeyModel):
            fallback = model.fallback
            other = self._ask(Ask.REFUSE, model.key, ()) if fallback is None else self.add(fallback)
            moves = map(self.add, model.models.values())
            return self._ask(Ask.SWITCH, model.key, tuple(model.models), other, other, *moves)
        if isinstance(model, PatchedModel):
            labels = (self.places[patch.label] for patch in model.patches)
            outcomes = [self._leaf(Leaf(label, (label,), (1.0,))) for label in labels]
            return self._rules(model.schema, model.patches, outcomes, self.add(model.model))
        assert isinstance(model, RuleSet)
        *outcomes, default = map(self._leaf, self._rule_leaves(model))
        return self._rules(model.schema, model._contenders[:-1], outcomes, default)

    def _rule_leaves(self, rules: RuleSet) -> list[Leaf]:
        leaves = self._sparse(rules.schema, rules._labels, rules._counts)
        if not rules.smoothing:
            return leaves
        (prior,) = self._sparse(rules.schema, rules._labels[:1], rules._prior[np.newaxis])
        parent = ~self._leaf(prior)
        return [
            leaf if rule.counts is None else leaf._replace(prior=rules.smoothing, parent=parent)
            for leaf, rule in zip(leaves, rules._contenders, strict=True)
        ]

    def _rules(self, schema: Schema, rules: Sequence[Rule], outcomes: list[int], later: int) -> int:
        for rule, met in zip(reversed(rules), reversed(outcomes), strict=True):
            for condition in reversed(rule.conditions):
                met = self._test(schema.feature(condition.feature), [(condition, met)], later)
            later = met
        return later

    def _tree(self, tree: Tree) -> int:
        shares, sizes, moves = tree._branch_shares.tolist(), [1] * tree.n_nodes, self._leaves(tree)
        ties = tuple(self.places[label] for label in tree.schema.classes)
        for node, below in reversed(list(enumerate(tree._branches))):
            if not below:
                continue
            children = [child for _, child in below]
            sizes[node] += sum(sizes[child] for child in children)
            branches = [(condition, moves[child]) for condition, child in below if condition]
            if len(branches) < len(below):
                otherwise = moves[children[-1]]
            elif node in tree._heirs:
                otherwise = moves[tree._heirs[node]]
            else:
                # With the largest last, C can loop on it, and recurses at most log2(size) deep.
                taken = sorted(filter(shares.__getitem__, children), key=sizes.__getitem__)
                parts = tuple(shares[child] for child in taken)
                otherwise = self._ask(Ask.FORK, ties, parts, *(moves[child] for child in taken))
            feature = tree.schema.feature(branches[0][0].feature)
            moves[node] = self._test(feature, branches, otherwise)
        return moves[0]

    def _leaves(self, tree: Tree) -> list[int]:
        """Return the move to each node as a leaf. A test needs one only as a smoothed parent."""
        counts = tree._raw_shares if tree._counts is None else tree._counts
        leaves = self._sparse(tree.schema, tree._labels, counts)
        if not tree.smoothing or tree._counts is None:
            pairs = zip(leaves, tree._branches, strict=True)
            return [0 if below else self._leaf(leaf) for leaf, below in pairs]
        (even,) = self._sparse(tree.schema, tree._labels[:1], np.ones_like(counts[:1]))
        moves: list[int] = []
        for leaf, parent in zip(leaves, tree._parents.tolist(), strict=True):
            above = moves[parent] if moves else self._leaf(even)
            moves.append(self._leaf(leaf._replace(prior=tree.smoothing, parent=~above)))
        return moves

    def _sparse(self, schema: Schema, labels: Ints, weights: Floats) -> list[Leaf]:
        """Return a leaf for each row of (rows, classes) weights."""
        places = np.array([self.places[label] for label in schema.classes])
        rows, codes = weights.nonzero()
        classes, amounts = tuple(places[codes].tolist()), tuple(weights[rows, codes].tolist())
        ends = np.searchsorted(rows, np.arange(len(labels) + 1)).tolist()
        return [
            Leaf(label, classes[start:end], amounts[start:end])
            for label, start, end in zip(places[labels].tolist(), ends, ends[1:], strict=False)
        ]

    def _test(self, feature: Feature, branches: list[tuple[Condition, int]], otherwise: int) -> int:
        """Add the questions that find the first branch whose condition holds."""
        if feature.kind == "nominal":
            return self._nominal_test(feature, branches, otherwise)
        missing = next((to for c, to in branches if verdicts(c, feature).missing), otherwise)
        if branches[-1][0].opposite() in (condition for condition, _ in branches):
            *branches, (_, otherwise) = branches
        for condition, met in reversed(branches):
            named, other, below, *_ = (
                met if holds else otherwise for holds in verdicts(condition, feature)
            )
            if feature.kind == "text":
                other = self._ask(
                    Ask.WORDS, feature.name, condition.operands, missing, other, named
                )
            else:
                for cut in sorted(condition.operands, reverse=True) or [0.0]:
                    other = self._ask(
                        Ask.COMPARE, feature.name, (cut,), missing, below, named, other
                    )
            otherwise = other
        return otherwise

    def _nominal_test(
        self, feature: Feature, branches: list[tuple[Condition, int]], otherwise: int
    ) -> int:
        to = routes(feature, branches, otherwise)
        other = to.other
        if len(to.named) == len(feature.values):
            other = to.unseen
        elif to.unseen != other:
            other = self._ask(Ask.AMONG, feature.name, feature.values, to.missing, to.unseen, other)
        named = {value: move for value, move in to.named.items() if move != other}
        if len(moves := set(named.values())) == 1:
            return self._ask(Ask.AMONG, feature.name, tuple(named), to.missing, other, *moves)
        return self._ask(Ask.SWITCH, feature.name, tuple(named), to.missing, other, *named.values())

    def _ask(
        self, ask: Ask, subject: str | tuple[int, ...], keys: tuple[Any, ...], *moves: int
    ) -> int:
        self.questions.append(Question(ask, subject, keys, moves))
        return len(self.questions) - 1

    def _leaf(self, leaf: Leaf) -> int:
        return ~self.leaves.setdefault(leaf, len(self.leaves))
