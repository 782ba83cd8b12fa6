"""Turn a model's view into one graph of a few kinds of question."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from attrs import Factory, define

from cuelearn.data import Feature, Schema, Value
from cuelearn.export._common import routes, verdicts
from cuelearn.models import (
    Condition,
    FirstMatch,
    Leaf,
    Part,
    Split,
    Sum,
    parts_in,
    walk,
)


class Ask(IntEnum):
    """What a question does. The first four take move 0 if the value is missing."""

    COMPARE = 0  # moves 1, 2 and 3: the number is below, at or above the key
    AMONG = 1  # move 2 if the value is one of the keys, else move 1
    SWITCH = 2  # move 2 + i if the value is key i, else move 1
    WORDS = 3  # move 2 if the text has one of the keys, else move 1
    FORK = 4  # all moves, each with its key as its share of the record
    REFUSE = 5  # no model has this key
    SUM = 6  # all moves, to leaves whose weights are points; the keys count classes and moves


class Question(NamedTuple):
    ask: Ask
    subject: str | tuple[int, ...]  # a feature; for a fork or a sum, the classes as they win ties
    keys: tuple[Any, ...]
    moves: tuple[int, ...]  # to question q, or to leaf ~q if negative


class Answer(NamedTuple):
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
    has_shares: bool = True  # without them, a leaf is only its label
    questions: list[Question] = Factory(list)
    leaves: dict[Answer, int] = Factory(dict)
    _moves: dict[Part, int] = Factory(dict)
    _sizes: dict[Part, int] = Factory(dict)

    def add(self, view: Part) -> int:
        """Add a model's view, and return the move that starts it."""
        for part in reversed(list(walk(view))):
            self._sizes[part] = 1 + sum(self._sizes[below] for below in parts_in(part))
            if isinstance(part, Leaf):
                self._add_leaf(part)
            elif isinstance(part, Split):
                self._moves[part] = self._split(part)
            elif isinstance(part, FirstMatch):
                later = self._moves[part.otherwise]
                for rule, leaf in zip(reversed(part.rules), reversed(part.leaves), strict=True):
                    later = self._all(part.schema, rule.conditions, self._moves[leaf], later)
                self._moves[part] = later
            else:
                self._moves[part] = self._sum(part)
        return self._moves[view]

    def _add_leaf(self, leaf: Leaf) -> None:
        """Add a leaf after the priors that it is smoothed towards."""
        if not self.has_shares:
            self._moves[leaf] = self._leaf(self._answer(leaf.label, {}))
            return
        chain = [leaf]
        while chain[-1].prior is not None and chain[-1].prior not in self._moves:
            chain.append(chain[-1].prior)
        for each in reversed(chain):
            answer = self._answer(each.label, each.weights)
            if each.prior is not None:
                answer = answer._replace(prior=each.smoothing, parent=~self._moves[each.prior])
            self._moves[each] = self._leaf(answer)

    def _answer(self, label: Value, weights: Mapping[Value, float]) -> Answer:
        classes = tuple(self.places[each] for each in weights)
        return Answer(self.places[label], classes, tuple(weights.values()))

    def _split(self, split: Split) -> int:
        if split.otherwise is not None:
            otherwise = self._moves[split.otherwise]
        elif split.shares is None:
            otherwise = self._ask(Ask.REFUSE, split.feature, ())
        else:
            # With the largest last, C can loop on it, and recurses at most log2(size) deep.
            pairs = zip(split.shares, parts_in(split), strict=True)
            taken = sorted((pair for pair in pairs if pair[0]), key=lambda p: self._sizes[p[1]])
            shares, moves = tuple(share for share, _ in taken), [self._moves[p] for _, p in taken]
            otherwise = moves[0]
            if len(moves) > 1:
                otherwise = self._ask(Ask.FORK, self._ties(split.schema), shares, *moves)
        branches = [(condition, self._moves[below]) for condition, below in split.branches]
        return self._test(split.schema.feature(split.feature), branches, otherwise)

    def _sum(self, part: Sum) -> int:
        points: dict[tuple[Condition, ...], Counter[Any]] = {}
        for term in part.terms:
            points.setdefault(tuple(term.conditions), Counter()).update({term.label: term.points})
        first = part.schema.classes[0]
        nothing = self._leaf(self._answer(first, {}))
        moves = (
            self._all(part.schema, conditions, self._leaf(self._answer(first, own)), nothing)
            for conditions, own in points.items()
        )
        ties = self._ties(part.schema)
        return self._ask(Ask.SUM, ties, (len(ties), len(points)), *moves)

    def _ties(self, schema: Schema) -> tuple[int, ...]:
        return tuple(self.places[label] for label in schema.classes)

    def _all(self, schema: Schema, conditions: Sequence[Condition], met: int, failed: int) -> int:
        for condition in reversed(conditions):
            met = self._test(schema.feature(condition.feature), [(condition, met)], failed)
        return met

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

    def _leaf(self, leaf: Answer) -> int:
        return ~self.leaves.setdefault(leaf, len(self.leaves))
