"""Draw a model in Graphviz's DOT language."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from cuelearn._settings import NONE, integer
from cuelearn.data import Value
from cuelearn.evaluation import counted
from cuelearn.export._common import exportable, leaves_text
from cuelearn.models import (
    Condition,
    FirstMatch,
    Leaf,
    Part,
    Sum,
    class_colours,
    literal,
    operand,
    parts_in,
    points_text,
    rounded,
    walk,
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
        model: A readable model, or a learner that has fitted one.
        max_depth: The most tests on a tree's path, or the most rules or terms, to draw. One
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
    depth = math.inf if max_depth is None else max_depth
    lines = _lines(model.view, class_colours(model.classes), depth)
    return "\n".join([_HEAD, *(f"  {line};" for line in lines), "}\n"])


def _lines(view: Part, colours: dict[Value, str], max_depth: float) -> Iterator[str]:
    names, pending = (f"n{number}" for number in count()), [(view, "n", 0)]
    while pending:
        part, n, depth = pending.pop()
        if isinstance(part, Leaf):
            yield f"{n} {_outcome(part, colours)}"
        elif isinstance(part, Sum):
            yield from _sum_lines(part, n, colours, max_depth)
        elif isinstance(part, FirstMatch):
            most = len(part.rules) if part.reason == "patch" else max_depth
            for place, (rule, leaf) in enumerate(zip(part.rules, part.leaves, strict=True)):
                if place == most:
                    yield f"{n} {_rest(counted(len(part.rules) - place, 'more rule'))}"
                    break
                yield f"{n} [label={_label(*_tests(rule.conditions))}, group=rules]"
                yield f"{n}then {_outcome(leaf, colours)}"
                yield f'{{rank=same; {n} -> {n}then [label="yes"]}}'
                yield f'{n} -> {(n := next(names))} [label=" no", weight=10]'
            else:
                pending.append((part.otherwise, n, depth))
        elif depth == max_depth and not part.is_key:
            yield f"{n} {_rest(leaves_text(sum(isinstance(p, Leaf) for p in walk(part))))}"
        else:
            name = literal(part.feature)
            yield f"{n} [label={_label(name)}]"
            tests = [*(str(condition).removeprefix(name) for condition, _ in part.branches), "else"]
            below = [(each, next(names), depth + (not part.is_key)) for each in parts_in(part)]
            for test, (_, child, _) in zip(tests, below, strict=False):
                yield f"{n} -> {child} [label={_label(test)}]"
            pending += reversed(below)


def _sum_lines(part: Sum, n: str, colours: dict[Value, str], most: float) -> Iterator[str]:
    """Yield the terms as one column, below the start."""
    starts = [term for term in part.terms if not term.conditions]
    terms = [term for term in part.terms if term.conditions]
    points = (f"{literal(term.label)} {points_text(term.points or 0)}" for term in starts)
    yield f"{n} [label={_label('start with', *points)}, group=terms]"
    for place, term in enumerate(terms):
        above, own = f"{n}term{place - 1}" if place else n, f"{n}term{place}"
        yield f'{above} -> {own} [label=" and", weight=10]'
        if place == most:
            yield f"{own} {_rest(counted(len(terms) - place, 'more term'))}"
            return
        text = f"{literal(term.label)} {points_text(term.points or 0)}"
        yield f"{own} [label={_label(*_tests(term.conditions))}, group=terms]"
        yield f"{own}then {_box(colours[term.label], text)}"
        yield f'{{rank=same; {own} -> {own}then [label="yes"]}}'


def _tests(conditions: Sequence[Condition]) -> list[str]:
    return [f"and {test}" if n else str(test) for n, test in enumerate(conditions)] or ["always"]


def _rest(text: str) -> str:
    return f'[label={_label(text)}, style="rounded,dashed"]'


def _outcome(leaf: Leaf, colours: dict[Value, str]) -> str:
    texts = [literal(leaf.label)]
    if leaf.counts is not None:
        counts = dict(leaf.counts).get(leaf.label, 0), leaf.covered or 0
        right, covered = (operand(rounded(n)) for n in counts)
        texts.append(f"{right} of {covered}" if leaf.covered else "no cases")
    return _box(colours[leaf.label], *texts)


def _box(colour: str, *texts: str) -> str:
    return f'[label={_label(*texts)}, color="{colour}", fillcolor="{colour}33"]'


def _label(*texts: str) -> str:
    """Return texts, wrapped and cut to a size that can be drawn, as one string of DOT."""
    wrapper = textwrap.TextWrapper(
        _LINE_WIDTH, max_lines=_MOST_LINES, placeholder=" …", break_on_hyphens=False
    )
    lines = [line.translate(_ESCAPES) for text in texts for line in wrapper.wrap(text)]
    return '"' + "\\n".join(lines) + '"'
