"""Show a tree as collapsible rows, and a rule set as a table."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import frozen

from cuelearn.data import Value
from cuelearn.export._common import class_colours, exportable, leaves_text
from cuelearn.export.html._page import escape, page
from cuelearn.models import (
    STRATEGIES,
    Condition,
    Model,
    Node,
    PatchedModel,
    PerKeyModel,
    Rule,
    RuleSet,
    Tree,
    conditions_text,
    literal,
    operand,
    rounded,
)

_TITLES: dict[type, str] = {Tree: "Decision tree", RuleSet: "Rule set"}
_ROWS_OPEN = 50
_MOST_EMPTY = 8  # leaves of one test that get a row each
_DEEPEST_NESTING = 30  # a deeper subtree continues below: browsers limit nesting, screens width
_MOST_IN_LEGEND = 8
_MOST_IN_BAR = 12


def to_html(model: Any, title: str | None = None) -> str:
    """Show a model on one HTML page, which loads nothing and has no script.

    Args:
        model: A tree, a rule set, a keyed or patched model, or a learner that has fitted one.
        title: The page's title; by default the kind of model.

    Returns:
        The page, with a tree as rows that fold, and rules as a table.

    Example:
        >>> from cuelearn import export, parse_model
        >>> page = export.to_html(parse_model("always a"), title="Cues")
        >>> "<h1>Cues</h1>" in page
        True
    """
    model = exportable(model)
    return page(_TITLES.get(type(model), "Model") if title is None else title, model_html(model))


def model_html(model: Model) -> str:
    """Return the HTML of an exportable model, to go inside a ``page`` or a ``fragment``."""
    painter = _Painter(class_colours(model))
    is_short = len(model.classes) <= _MOST_IN_LEGEND
    legend = "".join(map(painter.label, model.classes)) if is_short else ""
    return "\n".join([f"<p>{legend} {_summary(model)}</p>", *_lines(model, painter)])


def _summary(model: Any) -> str:
    conflicts = f"; the {STRATEGIES[model.conflict]}" if isinstance(model, RuleSet) else ""
    return f'<span class="cl-quiet">{escape(model._summary)}{conflicts}</span>'


def _lines(model: Model, painter: _Painter) -> Iterator[str]:
    if isinstance(model, Tree):
        yield from _tree_lines(model, painter)
    elif isinstance(model, PatchedModel):
        yield "<p><b>Patches</b>, of which the first that matches wins:</p>"
        yield from _rule_lines(model.patches, None, painter)
        yield f"<p><b>Otherwise</b> {_summary(model.model)}</p>"
        yield from _lines(model.model, painter)
    elif isinstance(model, PerKeyModel):
        titles = [str(Condition(model.key, "=", value)) for value in model.models]
        titles.append(f"any other {literal(model.key)}")
        is_small = (model.size or 0) <= 2 * _ROWS_OPEN
        for title, inner in zip(titles, model._sections, strict=False):
            yield f'<details{" open" * is_small}><summary class="cl-row">'
            yield f"<span><b>{_code(title)}</b> {_summary(inner)}</span></summary>"
            yield from ('<div class="cl-branches">', *_lines(inner, painter), "</div></details>")
    else:
        assert isinstance(model, RuleSet)
        yield from _rule_lines(model.rules, model.default_rule, painter)


@frozen
class _Painter:
    colours: dict[Value, str]

    def label(self, label: Value) -> str:
        swatch = f'<i style="background:{self.colours[label]}"></i>'
        return f'<span class="cl-class">{swatch}<bdi>{escape(literal(label))}</bdi></span>'

    def figures(self, part: Node | Rule) -> list[str]:
        """Return the cases covered, the share of them that is right, and a bar of class shares."""
        covered, errors = part.covered, part.errors
        if not covered or errors is None:
            return ["" if covered is None else "0", "", '<span class="cl-bar"></span>']
        heaviest = sorted(dict(part.counts or ()).items(), key=lambda pair: -pair[1])[:_MOST_IN_BAR]
        tip = ", ".join(f"{literal(label)}: {_amount(weight)}" for label, weight in heaviest)
        segments = "".join(
            f'<i style="width:{weight / covered:.1%};background:{self.colours[label]}"></i>'
            for label, weight in sorted(heaviest, key=lambda pair: self.colours[pair[0]])
        )
        bar = f'<span class="cl-bar" role="img" title="{escape(tip)}">{segments}</span>'
        return [_amount(covered), f"{1 - errors / covered:.0%}", bar]


def _tree_lines(tree: Tree, painter: _Painter) -> Iterator[str]:
    headings = (
        _figure_cells("Cases", "Correct", "<span>Class shares</span>") if tree._has_counts else ""
    )
    yield f'<div class="cl-row cl-head"><span>Test</span>{headings}</div>'
    opened = _opened(tree)
    parts = [tree.root]
    for number, top in enumerate(parts, start=1):  # grows as deep subtrees are put off
        heading = "all cases" if number == 1 else f"<b>Part {number}</b>"
        pending: list[tuple[str, Node, int] | str] = [(heading, top, 0)]
        while pending:
            if isinstance(item := pending.pop(), str):
                yield item
                continue
            test, node, depth = item
            if node.is_leaf:
                yield _row("div", f"{test} → {painter.label(node.label)}", node, painter)
            elif depth == _DEEPEST_NESTING:
                parts.append(node)
                yield _row("div", f"{test} → see part {len(parts)}", node, painter)
            else:
                yield f"<details{' open' * (node._index in opened)}>"
                if node.covered:  # the class that "Correct" speaks of
                    test += f' <bdi class="cl-quiet">({escape(literal(node.label))})</bdi>'
                yield _row("summary", test, node, painter) + '<div class="cl-branches">'
                shown, empty = _branches(node)
                pending.append("".join(_empty_lines(empty, painter)) + "</div></details>")
                pending += [(test, child, depth + 1) for test, child in reversed(shown)]


def _branches(node: Node) -> tuple[list[tuple[str, Node]], list[Node]]:
    """Return the branches that get a row, each with its test, and those that are only listed."""
    *children, last = node.children
    if not last.is_else:
        empty = [child for child in node.children if child.is_leaf and child.covered == 0]
        empty = empty if len(empty) > _MOST_EMPTY else []
        listed = {child._index for child in empty}
        rest = (child for child in node.children if child._index not in listed)
        return [(_code(child.condition), child) for child in rest], empty
    while not last.is_leaf and last.children[-1].is_else:  # a chain, as in the model's text
        *more, last = last.children
        children += more
    tests = [f"{'else ' * bool(n)}if {child.condition}" for n, child in enumerate(children)]
    return list(zip(map(_code, [*tests, "else"]), [*children, last], strict=True)), []


def _empty_lines(leaves: list[Node], painter: _Painter) -> Iterator[str]:
    """Yield a folded list of the leaves that no training case reached, for each class."""
    tests: dict[Value, list[str]] = {}
    for leaf in leaves:
        tests.setdefault(leaf.label, []).append(str(leaf.condition))
    for label, texts in tests.items():
        title = f"{leaves_text(len(texts))} without cases → {painter.label(label)}"
        yield f'<details><summary class="cl-row"><span>{title}</span></summary>'
        yield f'<div class="cl-branches">{_code("; ".join(texts))}</div></details>'


def _code(text: object) -> str:
    return f"<code>{escape(text)}</code>"


def _opened(tree: Tree) -> set[int]:
    """Return the tests that start unfolded: the heaviest, as far as about one screen goes."""
    opened: set[int] = set()
    waiting, room = [(0.0, 0, 0, tree.root)], _ROWS_OPEN
    while waiting:
        if (node := heapq.heappop(waiting)[-1]).is_leaf:
            continue
        shown, _ = _branches(node)
        if len(shown) <= room or not opened:
            opened.add(node._index)
            room -= len(shown)
            for _, child in shown:
                heapq.heappush(waiting, (-(child.covered or 0), child.depth, child._index, child))
    return opened


def _row(tag: str, text: str, node: Node, painter: _Painter) -> str:
    figures = "" if node.counts is None else _figure_cells(*painter.figures(node))
    return f'<{tag} class="cl-row"><span>{text}</span>{figures}</{tag}>'


def _figure_cells(covered: str, right: str, bar: str) -> str:
    return f'<span class="cl-number">{covered}</span><span class="cl-number">{right}</span>{bar}'


def _rule_lines(rules: Sequence[Rule], default: Rule | None, painter: _Painter) -> Iterator[str]:
    has_counts = any(rule and rule.counts is not None for rule in (*rules, default))

    def row(tag: str, *cells: str) -> str:
        styles = [' class="cl-number"' * (place in (0, 3, 4)) for place in range(len(cells))]
        tagged = [
            f"<{tag}{style}>{cell}</{tag}>" for style, cell in zip(styles, cells, strict=True)
        ]
        return f"<tr>{''.join(tagged if has_counts else tagged[:3])}</tr>"

    yield "<table>" + row("th", "#", "If", "Then", "Cases", "Correct", "Class shares")
    for number, rule in enumerate(rules, start=1):
        test = _code(conditions_text(rule.conditions) or "always")
        yield row("td", str(number), test, painter.label(rule.label), *painter.figures(rule))
    if default is not None:
        outcome = painter.label(default.label), *painter.figures(default)
        yield row("td", "", "no rule matches", *outcome)
    yield "</table>"


def _amount(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0") if weight >= 1 else operand(rounded(weight))
