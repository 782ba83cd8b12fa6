"""Show a model as HTML, for a notebook or a page: splits as rows that fold, rules as tables."""

from __future__ import annotations

import heapq
import html
from collections.abc import Iterator, Sequence
from itertools import count, zip_longest
from typing import TYPE_CHECKING

from attrs import frozen

from cuelearn.data import Value
from cuelearn.models._condition import conditions_text
from cuelearn.models._literals import counted, literal, operand, points_text, rounded, visible
from cuelearn.models._rule import Rule
from cuelearn.models._view import FirstMatch, Leaf, Part, Split, Sum, chained, rules_in, walk

if TYPE_CHECKING:
    from cuelearn.models._readable import ReadableModel

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
_ROWS_OPEN = 50
_MOST_EMPTY = 8  # leaves of one test that get a row each
_DEEPEST_NESTING = 30  # a deeper subtree continues below: browsers limit nesting, screens width
_MOST_IN_LEGEND = 8
_MOST_IN_BAR = 12
_ORDERS = {
    "first": "The first rule that matches wins:",
    "most_accurate": "The most accurate rule that matches wins:",
    "patch": "<b>Patches</b>, of which the first that matches wins:",
}

# Text takes its colour from the host, and greys are translucent, so dark themes work too.
STYLE = """\
.cuelearn { font: 14px/1.5 system-ui, sans-serif; max-width: 72em; overflow-x: auto; }
.cuelearn p { margin: 0.4em 0; }
.cuelearn code { font: 13px/1.6 ui-monospace, monospace; color: inherit; background: none;
  padding: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.cuelearn table { border-collapse: collapse; table-layout: auto; margin: 0.6em 0; font: inherit; }
.cuelearn th, .cuelearn td { padding: 0.25em 0.7em; text-align: left; vertical-align: baseline;
  border-bottom: 1px solid #8884; max-width: 40em; overflow-wrap: break-word; }
.cuelearn td > code { display: inline-block; min-width: 14em; }
.cuelearn .cl-number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.cuelearn .cl-quiet { opacity: 0.7; }
.cuelearn .cl-class { display: inline-flex; align-items: baseline; font-weight: 600;
  margin-right: 0.6em; }
.cuelearn .cl-class i { flex: none; width: 0.75em; height: 0.75em; margin-right: 0.35em;
  border-radius: 2px; }
.cuelearn .cl-bar { display: inline-flex; flex: none; width: 8em; height: 0.75em; overflow: hidden;
  gap: 1px; border-radius: 2px; background: #8882; }
.cuelearn .cl-row { display: flex; align-items: baseline; gap: 0.7em; padding: 1px 0.3em; }
.cuelearn .cl-row:hover { background: #8882; }
.cuelearn .cl-row::before { content: ""; flex: none; width: 0.6em; }
.cuelearn .cl-row > :first-child { flex: 1; min-width: 14em; }
.cuelearn .cl-row > .cl-number { flex: none; width: 4.5em; }
.cuelearn .cl-head { font-weight: 600; border-bottom: 1px solid #8884; }
.cuelearn .cl-head > :last-child:not(:first-child) { flex: none; width: 8em; }
.cuelearn summary { cursor: pointer; list-style: none; }
.cuelearn summary::-webkit-details-marker { display: none; }
.cuelearn summary.cl-row::before { content: "▸"; }
.cuelearn details[open] > summary.cl-row::before { content: "▾"; }
.cuelearn .cl-branches { margin-left: 0.55em; padding-left: 0.55em; border-left: 1px solid #8885; }
@media (max-width: 45em) {
  .cuelearn .cl-row > :first-child { min-width: 6em; }
  .cuelearn .cl-row > .cl-number { width: 4em; }
  .cuelearn .cl-row > :nth-child(4) { display: none; }
}
"""


def escape(text: object) -> str:
    """Return anything as HTML that shows just its text, on one line."""
    return html.escape(visible(str(text)))


def fragment(body: str) -> str:
    """Return HTML with the style that it needs, which touches nothing around it."""
    return f"<style>\n{STYLE}</style>\n{scoped(body)}"


def scoped(body: str) -> str:
    # Without the last two classes, a notebook would typeset what lies between two dollar signs.
    return f'<div class="cuelearn tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def class_colours(classes: Sequence[Value]) -> dict[Value, str]:
    """Return a colour for each class; they repeat after eight."""
    return {label: COLOURS[place % len(COLOURS)] for place, label in enumerate(classes)}


def model_html(model: ReadableModel) -> str:
    """Return the HTML of a model, to go inside a page or a :func:`fragment`."""
    painter = _Painter(class_colours(model.classes))
    is_short = len(model.classes) <= _MOST_IN_LEGEND
    legend = "".join(map(painter.label, model.classes)) if is_short else ""
    lines = [f'<p>{legend} <span class="cl-quiet">{escape(model._summary)}</span></p>']
    lines += _lines(model.view, painter)
    if model.made_by is not None:
        lines.append(f'<p class="cl-quiet">Made by {escape(model.made_by)}</p>')
    return "\n".join(lines)


@frozen
class _Painter:
    colours: dict[Value, str]

    def label(self, label: Value) -> str:
        swatch = f'<i style="background:{self.colours[label]}"></i>'
        return f'<span class="cl-class">{swatch}<bdi>{escape(literal(label))}</bdi></span>'

    def figures(self, leaf: Leaf) -> list[str]:
        """Return the cases covered, the share of them that is right, and a bar of class shares."""
        covered, counts = leaf.covered, dict(leaf.counts or ())
        if not covered:
            return ["" if covered is None else "0", "", '<span class="cl-bar"></span>']
        heaviest = sorted(counts.items(), key=lambda pair: -pair[1])[:_MOST_IN_BAR]
        tip = ", ".join(f"{literal(label)}: {_amount(weight)}" for label, weight in heaviest)
        segments = "".join(
            f'<i style="width:{weight / covered:.1%};background:{self.colours[label]}"></i>'
            for label, weight in sorted(heaviest, key=lambda pair: self.colours[pair[0]])
        )
        bar = f'<span class="cl-bar" role="img" title="{escape(tip)}">{segments}</span>'
        return [_amount(covered), f"{counts.get(leaf.label, 0) / covered:.0%}", bar]


def _lines(view: Part, painter: _Painter) -> Iterator[str]:
    while isinstance(view, FirstMatch | Sum):
        yield from _table_lines(view, painter)
        if (rest := _rest_of(view)) is None:
            return
        view = rest
    has_counts = any(isinstance(part, Leaf) and part.counts is not None for part in walk(view))
    headings = _figure_cells("Cases", "Correct", "<span>Class shares</span>") if has_counts else ""
    yield f'<div class="cl-row cl-head"><span>Test</span>{headings}</div>'
    opened, tops = _opened(view), [view]
    for number, top in enumerate(tops, start=1):  # grows as deep subtrees are put off
        heading = "all cases" if number == 1 else f"<b>Part {number}</b>"
        pending: list[tuple[str, Part, int] | str] = [(heading, top, 0)]
        while pending:
            if isinstance(item := pending.pop(), str):
                yield item
                continue
            test, part, depth = item
            summary = _summary_of(part)
            if isinstance(part, Leaf):
                yield _row("div", f"{test} → {painter.label(part.label)}", part, painter)
                continue
            if depth == _DEEPEST_NESTING and isinstance(part, Split):
                tops.append(part)
                yield _row("div", f"{test} → see part {len(tops)}", summary, painter)
                continue
            yield "<details open>" if part in opened else "<details>"
            if summary and summary.covered:  # the class that "Correct" speaks of
                test += f' <bdi class="cl-quiet">({escape(literal(summary.label))})</bdi>'
            yield _row("summary", test, summary, painter) + '<div class="cl-branches">'
            if isinstance(part, Split):
                shown, empty = _branches(part)
                pending.append("".join(_empty_lines(empty, painter)) + "</div></details>")
                pending += [(test, below, depth + 1) for test, below in reversed(shown)]
            else:
                yield from (*_lines(part, painter), "</div></details>")


def _summary_of(part: Part) -> Leaf | None:
    return part if isinstance(part, Leaf) else part.summary if isinstance(part, Split) else None


def _branches(split: Split) -> tuple[list[tuple[str, Part]], list[tuple[str, Leaf]]]:
    """Return the branches that get a row, each with its test, and those that are only listed."""
    branches, rest = chained(split)
    tests = [(str(condition), part) for condition, part in branches]
    if rest is not None and split.is_key:
        tests.append((f"any other {literal(split.feature)}", rest))
    elif rest is not None:
        tests = [
            (f"{'else if' if n else 'if'} {test}", part) for n, (test, part) in enumerate(tests)
        ]
        tests.append(("else", rest))
    empty = [(test, part) for test, part in tests if isinstance(part, Leaf) and part.covered == 0]
    if rest is not None or len(empty) <= _MOST_EMPTY:
        empty = []
    listed = {leaf for _, leaf in empty}
    return [(_code(test), part) for test, part in tests if part not in listed], empty


def _empty_lines(leaves: list[tuple[str, Leaf]], painter: _Painter) -> Iterator[str]:
    """Yield a folded list of the leaves that no training case reached, for each class."""
    tests: dict[Value, list[str]] = {}
    for test, leaf in leaves:
        tests.setdefault(leaf.label, []).append(test)
    for label, texts in tests.items():
        title = f"{counted(len(texts), 'leaf', 'leaves')} without cases → {painter.label(label)}"
        yield f'<details><summary class="cl-row"><span>{title}</span></summary>'
        yield f'<div class="cl-branches">{_code("; ".join(texts))}</div></details>'


def _opened(view: Part) -> set[Part]:
    """Return the parts that start unfolded: the heaviest, as far as about one screen goes."""
    opened: set[Part] = set()
    waiting, room, turns = [(0.0, 0, view)], _ROWS_OPEN, count(1)
    while waiting:
        if isinstance(part := heapq.heappop(waiting)[-1], Leaf):
            continue
        below = [each for _, each in _branches(part)[0]] if isinstance(part, Split) else []
        if (n_rows := len(below) + len(rules_in(part))) <= room or not opened:
            opened.add(part)
            room -= n_rows
            for each in below:
                weight = summary.covered or 0 if (summary := _summary_of(each)) else 0
                heapq.heappush(waiting, (-weight, next(turns), each))
    return opened


def _row(tag: str, text: str, leaf: Leaf | None, painter: _Painter) -> str:
    figures = "" if leaf is None or leaf.counts is None else _figure_cells(*painter.figures(leaf))
    return f'<{tag} class="cl-row"><span>{text}</span>{figures}</{tag}>'


def _figure_cells(covered: str, right: str, bar: str) -> str:
    return f'<span class="cl-number">{covered}</span><span class="cl-number">{right}</span>{bar}'


def _rest_of(part: FirstMatch | Sum) -> Part | None:
    """Return what follows a table of rules, unless that is a default in its last row."""
    if isinstance(part, Sum) or (isinstance(part.otherwise, Leaf) and part.reason != "patch"):
        return None
    return part.otherwise


def _table_lines(part: FirstMatch | Sum, painter: _Painter) -> Iterator[str]:
    def test(rule: Rule, otherwise: str) -> str:
        return _code(conditions_text(rule.conditions)) if rule.conditions else otherwise

    if isinstance(part, Sum):
        yield "<p>Every term that matches adds its points, and the highest total wins:</p>"
        rows = [["#", "If", "Then", "Points", "Of all cases"]]
        shares = [f"{share:.1%}" for share in part.coverage or ()]
        numbers = count(1)
        for term, share in zip_longest(part.terms, shares, fillvalue=""):
            assert isinstance(term, Rule)
            cells = (
                test(term, "at the start"),
                painter.label(term.label),
                points_text(term.points or 0),
            )
            rows.append([str(next(numbers)) if term.conditions else "", *cells, str(share)])
        width = 5 if shares else 4
    else:
        yield f"<p>{_ORDERS[part.reason]}</p>"
        rows = [["#", "If", "Then", "Cases", "Correct", "Class shares"]]
        heads = [
            [str(n), test(rule, _code("always"))] for n, rule in enumerate(part.rules, start=1)
        ]
        leaves = list(part.leaves)
        if _rest_of(part) is None and isinstance(part.otherwise, Leaf):
            heads.append(["", "no rule matches"])
            leaves.append(part.otherwise)
        for head, leaf in zip(heads, leaves, strict=True):
            rows.append([*head, painter.label(leaf.label), *painter.figures(leaf)])
        width = 6 if any(leaf.counts is not None for leaf in leaves) else 3
    yield "<table>"
    for number, row in enumerate(rows):
        tag = "td" if number else "th"
        starts = (
            f'<{tag} class="cl-number">' if n in (0, 3, 4) else f"<{tag}>" for n in range(width)
        )
        tagged = (f"{start}{cell}</{tag}>" for start, cell in zip(starts, row, strict=False))
        yield f"<tr>{''.join(tagged)}</tr>"
    yield "</table>" if _rest_of(part) is None else "</table><p><b>Otherwise</b></p>"


def _code(text: object) -> str:
    return f"<code>{escape(text)}</code>"


def _amount(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0") if weight >= 1 else operand(rounded(weight))
