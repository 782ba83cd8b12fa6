"""Draw a model in Graphviz's DOT language."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import frozen

from cuelearn._settings import NONE, integer
from cuelearn.data import Value
from cuelearn.evaluation import counted
from cuelearn.export._common import class_colours, exportable, leaves_text
from cuelearn.models import (
    Model,
    Node,
    PatchedModel,
    PerKeyModel,
    Rule,
    RuleSet,
    Tree,
    literal,
    operand,
    rounded,
)

_HEAD = """\
digraph model {
  graph [ordering=out, nodesep=0.25, ranksep=0.4];
  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=11];
  edge [fontname=Helvetica, fontsize=10, arrowsize=0.6, color="#666666"];"""
_LINE_WIDTH = 36
_MOST_LINES = 8
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def to_dot(model: Any, *, max_depth: int | None = None) -> str:
    """Draw a model as a graph in Graphviz's DOT language.

    Rules are drawn in the order in which they win conflicts.

    Args:
        model: A tree, a rule set, a keyed or patched model, or a learner that has fitted one.
        max_depth: The most tests on a tree's path, or the most rules of a list, to draw. One
            dashed box stands for the rest. By default all are drawn; keys and patches always are.

    Returns:
        The text for the ``dot`` program.

    Example:
        >>> from cuelearn import export, parse_model
        >>> model = parse_model("if length > 3 then long\\nelse short")
        >>> export.to_dot(model).splitlines()[0]
        'digraph model {'
    """
    model = exportable(model)
    (integer(at_least=0) | NONE).check(max_depth, "max_depth", "to_dot")
    lines = _Graph(class_colours(model), math.inf if max_depth is None else max_depth).lines(
        model, "n"
    )
    return "\n".join([_HEAD, *(f"  {line};" for line in lines), "}\n"])


@frozen
class _Graph:
    colours: dict[Value, str]
    max_depth: float

    def lines(self, model: Model, n: str) -> Iterator[str]:
        """Yield a model's statements. Its nodes' names start with `n`, and the first ends in 0."""
        if isinstance(model, Tree):
            yield from self._tree_lines(model, n)
        elif isinstance(model, PerKeyModel):
            yield f"{n}0 [label={_label(literal(model.key))}]"
            tests = [*(f"= {operand(value)}" for value in model.models), "else"]
            for place, (test, inner) in enumerate(zip(tests, model._sections, strict=False)):
                yield from self.lines(inner, f"{n}key{place}n")
                yield f"{n}0 -> {n}key{place}n0 [label={_label(test)}]"
        elif isinstance(model, PatchedModel):
            rest = f"{n}model" if model.patches else n
            yield from self._rule_lines(model.patches, n, f"{rest}0", len(model.patches))
            yield from self.lines(model.model, rest)
        else:
            assert isinstance(model, RuleSet)
            *rules, default = model._contenders
            yield from self._rule_lines(rules, n, f"{n}{len(rules)}", self.max_depth)
            if len(rules) <= self.max_depth:
                yield f"{n}{len(rules)} {_outcome(default, self.colours)}"

    def _tree_lines(self, tree: Tree, n: str) -> Iterator[str]:
        n_leaves = [int(not branches) for branches in tree._branches]
        for index in range(tree.n_nodes - 1, 0, -1):
            n_leaves[tree._parents[index]] += n_leaves[index]
        for index, node in enumerate(tree.nodes()):
            if node.depth > self.max_depth:
                continue
            if node.feature is None:
                yield f"{n}{index} {_outcome(node, self.colours)}"
            elif node.depth == self.max_depth:
                yield f"{n}{index} {_rest(leaves_text(n_leaves[index]))}"
            else:
                yield f"{n}{index} [label={_label(literal(node.feature))}]"
            if node.condition is not None:
                test = str(node.condition).removeprefix(literal(node.condition.feature))
                label = _label("else" if node.is_else else test)
                yield f"{n}{tree._parents[index]} -> {n}{index} [label={label}]"

    def _rule_lines(
        self, rules: Sequence[Rule], n: str, default: str, most: float
    ) -> Iterator[str]:
        for place, rule in enumerate(rules):
            if place == most:
                yield f"{n}{place} {_rest(counted(len(rules) - place, 'more rule'))}"
                return
            tests = [
                f"{'and ' * bool(i)}{condition}" for i, condition in enumerate(rule.conditions)
            ]
            later = default if place + 1 == len(rules) else f"{n}{place + 1}"
            yield f"{n}{place} [label={_label(*tests or ['always'])}, group={n}]"
            yield f"{n}{place}then {_outcome(rule, self.colours)}"
            yield f'{{rank=same; {n}{place} -> {n}{place}then [label="yes"]}}'
            yield f'{n}{place} -> {later} [label=" no", weight=10]'


def _rest(text: str) -> str:
    return f'[label={_label(text)}, style="rounded,dashed"]'


def _outcome(part: Node | Rule, colours: dict[Value, str]) -> str:
    texts = [literal(part.label)]
    if part.covered is not None and part.errors is not None:
        right, covered = (operand(rounded(n)) for n in (part.covered - part.errors, part.covered))
        texts.append(f"{right} of {covered}" if part.covered else "no cases")
    colour = colours[part.label]
    return f'[label={_label(*texts)}, color="{colour}", fillcolor="{colour}33"]'


def _label(*texts: str) -> str:
    """Return texts, wrapped and cut to a size that can be drawn, as one string of DOT."""
    wrapper = textwrap.TextWrapper(
        _LINE_WIDTH, max_lines=_MOST_LINES, placeholder=" …", break_on_hyphens=False
    )
    lines = [line.translate(_ESCAPES) for text in texts for line in wrapper.wrap(text)]
    return '"' + "\\n".join(lines) + '"'
