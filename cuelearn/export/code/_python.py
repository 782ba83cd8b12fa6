"""Write a model as a Python module that imports nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from cuelearn._arrays import TOLERANCE
from cuelearn.data import PUNCTUATION, Value
from cuelearn.export._common import exportable
from cuelearn.export.code import _python_runtime as runtime
from cuelearn.models import Condition, Node, Rule, RuleSet, Tree, literal, operand, quote

_READERS = {"numeric": "number", "nominal": "value", "text": "words"}
_DEEPEST_NESTING = 10  # a deeper subtree gets a name, since Python limits nested brackets
_INDENT = "    "


def to_python(model: Any) -> str:
    """Return source that defines ``predict(record)`` and ``predict_proba(record)``.

    They agree with the model on every record, unknown and unseen values included.
    """
    model = exportable(model)
    kinds = {_reader(model, name) for name in model.features_used}
    used = kinds | {condition.operator for condition in model._all_conditions()}
    helpers = [
        runtime.LEAF,
        runtime.UNKNOWN,
        *(code for name, code in runtime.FUNCTIONS.items() if name in used),
    ]
    if isinstance(model, Tree):
        what = "A decision tree"
        engine = runtime.TREE.format(tolerance=TOLERANCE)
        parts = [_tree_function(model), engine, *helpers, "TREE = tree()"]
    else:
        what = "A rule set"
        parts = ["\n".join(_rule_lines(model)), runtime.RULES, *helpers]
    head = runtime.HEAD.format(what=what) + "\n" + "\n".join(_constants(model, kinds))
    return "\n\n\n".join(part.strip("\n") for part in [head, *parts]) + "\n"


def _constants(model: Tree | RuleSet, readers: set[str]) -> Iterator[str]:
    yield f"CLASSES = {_source(model.schema.classes)}"
    if "words" in readers:
        yield f"PUNCTUATION = {_source(PUNCTUATION)}"
    if "value" in readers:
        # Only a negative condition could hold for an unseen value.
        negated = [
            feature
            for feature in map(model.schema.feature, model.features_used)
            if feature.kind == "nominal" and not feature.open
            if any(condition._is_negative for condition in model._tests_of[feature.name])
        ]
        entries = [f"\n{_INDENT}{_source(f.name)}: {_set(f.values)}," for f in negated]
        yield "VALUES = {" + "".join(entries) + "\n" * bool(entries) + "}  # others are unseen"


def _rule_lines(model: RuleSet) -> Iterator[str]:
    yield "def decide(record):"
    yield f'{_INDENT}"""The rules, in the order in which they win conflicts."""'
    *rules, default = model._contenders
    for rule in rules:
        tests = [
            _expression(c, f"{_reader(model, c.feature)}(record, {_source(c.feature)})")
            for c in rule.conditions
        ]
        if len(tests) > 1:
            yield f"{_INDENT}if ("
            yield from (f"{_INDENT * 2}{'and ' * bool(n)}{test}" for n, test in enumerate(tests))
            yield f"{_INDENT}):"
        else:
            yield f"{_INDENT}if {tests[0] if tests else True}:"
        yield f"{_INDENT * 2}return {_leaf(rule)}"
    yield f"{_INDENT}return {_leaf(default)}"


def _tree_function(tree: Tree) -> str:
    """Return the function that builds the tree, its deepest parts first."""
    parts = [tree.root]
    blocks: list[str] = []
    for top in parts:  # grows as deep subtrees are put off
        start = "return " if top.depth == 0 else f"part_{len(blocks)} = "
        blocks.append("\n".join(_subtree_lines(tree, top, start, parts)))
    return "def tree():\n" + "\n".join(reversed(blocks))


def _subtree_lines(tree: Tree, top: Node, start: str, parts: list[Node]) -> Iterator[str]:
    pending: list[Node | str] = [top]
    while pending:
        if isinstance(node := pending.pop(), str):
            yield node
            continue
        level = node.depth - top.depth
        indent = _INDENT * (level + 1)
        before, after = start, ""
        if level and node.condition is not None:
            before, after = f"(lambda x: {_expression(node.condition, 'x')}, ", "),"
        if node.feature is None:
            yield f"{indent}{before}{_leaf(node)}{after}"
        elif level == _DEEPEST_NESTING:
            yield f"{indent}{before}part_{len(parts)}{after}"
            parts.append(node)
        else:
            cases = f"cases={operand(node.covered)}, " if node.covered else ""
            reader = _reader(tree, node.feature)
            yield f"{indent}{before}Test({_source(node.feature)}, {reader}, {cases}branches=["
            pending += [f"{indent}]){after}", *reversed(node.children)]


def _leaf(part: Node | Rule) -> str:
    counts = ", ".join(
        f"{_source(label)}: {operand(n)}" for label, n in dict(part.counts or ()).items()
    )
    return f"Leaf({_source(part.label)}{f', {{{counts}}}' if counts else ''})"


def _reader(model: Tree | RuleSet, name: str) -> str:
    return _READERS[model.schema.feature(name).kind]


def _expression(condition: Condition, x: str) -> str:
    if condition._takes_set:
        values = _set(condition.value)
        return f"{x} in {values}" if condition.operator == "in" else f"none_of({x}, {values})"
    value = _source(condition.value)
    if condition.operator in ("has", "lacks"):
        return f"{value} in {x}" if condition.operator == "has" else f"lacks({x}, {value})"
    return f"{x} {'==' if condition.operator == '=' else condition.operator} {value}"


def _set(values: Iterable[Value]) -> str:
    members = ", ".join(map(_source, values))
    return f"{{{members}}}" if members else "()"


def _source(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_source, value))}{',' * (len(value) == 1)})"
    if isinstance(value, str):
        return quote(value)
    return str(value) if isinstance(value, bool) else literal(value)
