"""Read a tree or a rule set from its text form."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy as np
from attrs import evolve

from cuelearn._arrays import Floats, first_maximum
from cuelearn._errors import ModelError, SettingError, quoted, warn
from cuelearn.data import Dataset, Schema
from cuelearn.models._condition import Condition
from cuelearn.models._limits import check_cells
from cuelearn.models.rules._rule import Rule
from cuelearn.models.rules._rule_set import Conflict, RuleSet
from cuelearn.models.text._schema import checked_condition, checked_outcome, infer_schema
from cuelearn.models.text._syntax import Statement, Syntax
from cuelearn.models.text._tokens import Token
from cuelearn.models.tree._branch_checks import first_slip
from cuelearn.models.tree._builder import TreeBuilder
from cuelearn.models.tree._tree import Tree

_NO_DEFAULT = (
    "A rule set ends with a line such as 'default no', "
    "and a tree's 'if' needs an 'elseif' or an 'else'."
)


def parse_model(text: str, schema: Schema | Dataset | None = None) -> Tree | RuleSet:
    """Return the tree or rule set that ``str(model)`` printed, or that a person typed.

    With a schema, or a data set to take it from, every name, value and class is checked against
    it. Without one, the features are open, and are checked when the model meets data.
    """
    statements = list(Syntax(text).statements())
    schema = _schema(statements, schema)
    lines = _deciding_lines(statements)
    if not lines:
        raise ModelError("line 1, column 1: The text has no rules. " + _NO_DEFAULT)
    strategies = [statement for statement in statements if statement.keyword == "conflicts"]
    if len(strategies) > 1:
        raise strategies[1].token.error("There can be only one 'conflicts' line.")
    is_flat = all(line.outcome is not None for line in lines)
    has_default = any(line.keyword == "default" for line in lines) or lines[-1].keyword == "else"
    if not is_flat and (strategies or any(line.keyword == "default" for line in lines)):
        nested = next(line for line in lines if line.outcome is None)
        raise nested.token.error(
            "A rule needs a class after 'then'. Only a tree has nested branches, and a tree has "
            "'else' in place of 'default'."
        )
    if is_flat and (has_default or strategies):
        return _rule_set(lines, schema, strategies[0].strategy if strategies else "first")
    if (
        is_flat
        and lines[0].keyword != "always"
        and "elseif" not in {line.keyword for line in lines}
    ):
        raise lines[-1].token.error(_NO_DEFAULT)
    return _tree(lines, schema)


def parse_conditions(text: str, schema: Schema | None = None) -> tuple[Condition, ...]:
    """Return the conditions of a text such as ``1 < position <= 3 and token = now``."""
    tests = Syntax(text).only_tests()
    schema = _schema([Statement("if", tests[0].token, tests)], schema)
    return tuple(checked_condition(test, schema) for test in tests)


def parse_rules(text: str, schema: Schema | None = None) -> tuple[Rule, ...]:
    """Return the rules of a rule set's text, which need not have a default."""
    statements = list(Syntax(text).statements())
    schema = _schema(statements, schema)
    lines = _deciding_lines(statements)
    return tuple(_rule(line, schema) for line in lines if line.keyword not in ("default", "else"))


def _schema(statements: Sequence[Statement], given: Schema | Dataset | None) -> Schema:
    if given is None:
        return infer_schema(statements)
    if not isinstance(given, Schema | Dataset):
        raise SettingError(f"schema must be a Schema, a Dataset or None, not {quoted(given)}.")
    schema = given.schema if isinstance(given, Dataset) else given
    # Unlabelled data know the features, and leave the classes to the text.
    return schema if schema.classes else evolve(schema, target=infer_schema(statements).target)


def _deciding_lines(statements: Sequence[Statement]) -> list[Statement]:
    return [line for line in statements if line.keyword not in ("conflicts", "feature")]


def _rule(line: Statement, schema: Schema) -> Rule:
    if line.outcome is None:
        raise line.token.error("This rule needs a class after 'then'.")
    conditions = tuple(checked_condition(test, schema) for test in line.tests)
    return Rule(conditions, *checked_outcome(line.outcome, schema))


def _rule_set(lines: list[Statement], schema: Schema, strategy: str) -> RuleSet:
    for line, following in pairwise(lines):
        if line.keyword in ("default", "else"):
            raise following.token.error(
                f"No rule can follow the default of line {line.token.line}."
            )
        if following.token.indent != line.token.indent and following.keyword != "else":
            raise following.token.error("Indent every rule alike: rules are not nested.")
    if lines[-1].keyword not in ("default", "else"):
        raise lines[-1].token.error(_NO_DEFAULT)
    check_cells(len(lines) * len(schema.classes), "rules × classes")
    *rules, default = (_rule(line, schema) for line in lines)
    return RuleSet(schema, tuple(rules), default, cast(Conflict, strategy))


def _tree(lines: list[Statement], schema: Schema) -> Tree:
    has_counts = any(line.outcome and line.outcome.counts is not None for line in lines)
    builder = TreeBuilder()

    def add(depth: int, condition: Condition | None, line: Statement | None) -> None:
        outcome = line and line.outcome
        label, counts = checked_outcome(outcome, schema) if outcome else (schema.classes[0], None)
        try:
            builder.add(depth, condition, label, (counts or ()) if has_counts else None)
        except ModelError as error:
            raise (line or lines[0]).token.error(error) from None

    if len(lines) == 1 and lines[0].keyword == "always":
        add(0, None, lines[0])
        return Tree(schema, *builder.arrays(schema))
    depths = _depths(lines)
    add(0, None, None)
    siblings: list[list[Condition]] = []
    for depth, line in zip(depths, lines, strict=True):
        siblings[depth:] = [] if depth <= len(siblings) else [[]]
        siblings[-1].append(_branch_condition(line, siblings[-1], schema))
        add(depth, siblings[-1][-1], line)
    tree = Tree(schema, *builder.arrays(schema))
    if slip := first_slip(tree._branches):
        warn(str(lines[slip[0] - 1].token.error(slip[1])))  # the root has no line
    return _with_inner_nodes_filled(tree)


def _depths(lines: list[Statement]) -> list[int]:
    """Return the depth of each branch, which indentation shows."""
    levels: list[list[Statement]] = []  # the branches so far of each node on the path
    depths = []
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
        depths.append(len(levels))
    if lines[-1].outcome is None:
        raise _needs_branches(lines[-1].token)
    for branches in levels:
        _check_complete(branches)
    return depths


def _needs_branches(token: Token) -> ModelError:
    return token.error("This branch needs a class after 'then', or an indented 'if' below it.")


def _check_complete(branches: list[Statement]) -> None:
    if len(branches) == 1:
        raise branches[0].token.error("This 'if' needs an 'elseif' or an 'else'.")


def _branch_condition(line: Statement, earlier: list[Condition], schema: Schema) -> Condition:
    """Return a branch's one condition, given that the first branch that holds is taken."""
    if line.keyword == "else":
        if len(earlier) > 1 and all(c.operator in ("=", "in") for c in earlier):
            values = dict.fromkeys(value for c in earlier for value in c._operands)
            return Condition(earlier[0].feature, "not in", tuple(values))
        return earlier[-1]._opposite()
    conditions = [checked_condition(test, schema) for test in line.tests]
    if len(conditions) == 2 and earlier and earlier[-1]._opposite() in conditions:
        conditions.remove(earlier[-1]._opposite())  # x < 1, then 1 <= x < 3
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
        sums: Floats = np.zeros((tree.size, len(tree.schema.classes)))
        sums[is_leaf, tree._labels[is_leaf]] = 1.0
    else:
        sums = tree._counts.copy()
    for node in range(tree.size - 1, 0, -1):
        sums[parents[node]] += sums[node]
    labels = np.where(is_leaf, tree._labels, first_maximum(sums))
    return evolve(tree, labels=labels, counts=None if tree._counts is None else sums)
