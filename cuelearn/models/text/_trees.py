"""Read a tree from the lines of its text form."""

from __future__ import annotations

import numpy as np
from attrs import evolve

from cuelearn._arrays import Floats, first_maximum
from cuelearn._errors import ModelError, warn
from cuelearn.data import Schema
from cuelearn.models._condition import Condition
from cuelearn.models._tree import Tree
from cuelearn.models._tree_storage import TreeBuilder, first_slip
from cuelearn.models.text._schema import checked_condition, checked_outcome
from cuelearn.models.text._syntax import Statement
from cuelearn.models.text._tokens import Token


def parse_tree(lines: list[Statement], schema: Schema, else_takes_unknown: bool) -> Tree:
    """Return the tree whose branches the lines are.

    If ``else`` takes unknown values, each ``elseif`` above one is a test inside an ``else``.
    """
    has_counts = any(line.outcome and line.outcome.counts is not None for line in lines)
    builder = TreeBuilder()

    def add(depth: int, condition: Condition | None, line: Statement | None) -> None:
        outcome = line and line.outcome
        label, counts = checked_outcome(outcome, schema) if outcome else (schema.classes[0], None)
        blame = (line or lines[0]).token.error
        builder.add(depth, condition, label, (counts or ()) if has_counts else None, blame)

    if len(lines) == 1 and lines[0].keyword == "always":
        add(0, None, lines[0])
        return Tree(schema, *builder.arrays(schema))
    add(0, None, None)
    depth = 0
    path: list[tuple[list[Condition], int]] = []  # each open test's conditions, and their depth
    for line, (level, siblings) in zip(lines, _levels(lines), strict=True):
        path[level:] = [] if level <= len(path) else [([], depth + 1)]
        earlier, depth = path[-1]
        is_two_way = else_takes_unknown and siblings[-1].keyword == "else"
        if is_two_way and line.keyword == "else":
            add(depth, None, line)
            continue
        if is_two_way and earlier:
            add(depth, None, line._replace(outcome=None))
            path[-1] = earlier, depth = [], depth + 1
        earlier.append(_branch_condition(line, earlier, schema))
        add(depth, earlier[-1], line)
    tree = Tree(schema, *builder.arrays(schema))
    if slip := first_slip(tree._branches):
        warn(builder.blame(*slip))
    return _with_inner_nodes_filled(tree)


def _levels(lines: list[Statement]) -> list[tuple[int, list[Statement]]]:
    """Return how deep each line is nested, which indentation shows, and the lines of its test."""
    levels: list[list[Statement]] = []  # the branches so far of each node on the path
    found = []
    for previous, line in zip([None, *lines], lines, strict=False):
        indent = line.token.indent
        if previous is None or previous.outcome is None:
            if previous is not None and indent <= previous.token.indent:
                raise _needs_branches(previous.token)
            if line.keyword != "if":
                raise line.token.unexpected("'if' to start a test")
            levels.append([])
        else:
            while len(levels) > 1 and indent < levels[-1][0].token.indent:
                _check_complete(levels.pop())
            if indent != levels[-1][0].token.indent:
                raise line.token.error(
                    "This line is not indented like any 'if' that it could continue."
                )
            if line.keyword == "always" or levels[-1][-1].keyword == "else":
                raise line.token.error("This branch cannot be reached from the one before it.")
        levels[-1].append(line)
        found.append((len(levels), levels[-1]))
    if lines[-1].outcome is None:
        raise _needs_branches(lines[-1].token)
    for branches in levels:
        _check_complete(branches)
    return found


def _needs_branches(token: Token) -> ModelError:
    return token.error("This branch needs a class after 'then', or an indented 'if' below it.")


def _check_complete(branches: list[Statement]) -> None:
    if len(branches) == 1:
        raise branches[0].token.error("This 'if' needs an 'elseif' or an 'else'.")


def _branch_condition(line: Statement, earlier: list[Condition], schema: Schema) -> Condition:
    """Return a branch's one condition, given that the first branch that holds is taken."""
    if line.keyword == "else":
        if len(earlier) > 1 and all(c.operator in ("=", "in") for c in earlier):
            values = dict.fromkeys(value for c in earlier for value in c.operands)
            return Condition(earlier[0].feature, "not in", tuple(values))
        return earlier[-1].opposite()
    conditions = [checked_condition(test, schema) for test in line.tests]
    if len(conditions) == 2 and earlier and earlier[-1].opposite() in conditions:
        conditions.remove(earlier[-1].opposite())  # x < 1, then 1 <= x < 3
    if len(conditions) > 1:
        raise line.tests[1].token.error(
            "A tree's branch has one condition. Nest this one, or make the text a rule set by "
            "ending it with a line such as 'default no'."
        )
    return conditions[0]


def _with_inner_nodes_filled(tree: Tree) -> Tree:
    """Give each test the sum of its leaves' counts and their heaviest class, or commonest label."""
    parents, is_leaf = tree._parents.tolist(), np.array([not b for b in tree._branches])
    if tree._counts is None:
        sums: Floats = np.zeros((tree.n_nodes, len(tree.schema.classes)))
        sums[is_leaf, tree._labels[is_leaf]] = 1.0
    else:
        sums = tree._counts.copy()
    for node in range(tree.n_nodes - 1, 0, -1):
        sums[parents[node]] += sums[node]
    labels = np.where(is_leaf, tree._labels, first_maximum(sums))
    return evolve(tree, labels=labels, counts=None if tree._counts is None else sums)
