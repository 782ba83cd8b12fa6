"""Draw a model in Graphviz's DOT language."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any

from cuelearn.data import Value
from cuelearn.export._common import class_colours, exportable
from cuelearn.models import Node, Rule, RuleSet, Tree, literal, operand, rounded

_HEAD = """\
digraph model {
  graph [ordering=out, nodesep=0.25, ranksep=0.4];
  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=11];
  edge [fontname=Helvetica, fontsize=10, arrowsize=0.6, color="#666666"];"""
_LINE_WIDTH = 36
_MOST_LINES = 8
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def to_dot(model: Any) -> str:
    """Return a graph of a tree, or of rules in the order in which they win conflicts."""
    model = exportable(model)
    lines = _tree_lines(model) if isinstance(model, Tree) else _rule_lines(model)
    return "\n".join([_HEAD, *(f"  {line};" for line in lines), "}\n"])


def _tree_lines(tree: Tree) -> Iterator[str]:
    colours = class_colours(tree)
    for index, node in enumerate(tree.nodes()):
        if node.feature is None:
            yield f"n{index} {_outcome(node, colours)}"
        else:
            yield f"n{index} [label={_label(literal(node.feature))}]"
        if node.condition is not None:
            test = str(node.condition).removeprefix(literal(node.condition.feature))
            test = "else" if node.is_else else test
            yield f"n{tree._parents[index]} -> n{index} [label={_label(test)}]"


def _rule_lines(model: RuleSet) -> Iterator[str]:
    colours = class_colours(model)
    *rules, default = model._contenders
    for place, rule in enumerate(rules):
        tests = [f"{'and ' * bool(n)}{condition}" for n, condition in enumerate(rule.conditions)]
        yield f"n{place} [label={_label(*tests or ['always'])}, group=rules]"
        yield f"then{place} {_outcome(rule, colours)}"
        yield f'{{rank=same; n{place} -> then{place} [label="yes"]}}'
        yield f'n{place} -> n{place + 1} [label=" no", weight=10]'
    yield f"n{len(rules)} {_outcome(default, colours)}"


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
