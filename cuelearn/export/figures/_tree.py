"""Draw a tree from left to right, so that its leaves are the rows of a table.

A test stands to the left of its branches. Where that would pass the page's edge, it stands above
them, as in an outline. Lengths are in points, and y runs down.
"""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import define, frozen

from cuelearn._errors import ModelError, Wording
from cuelearn._extras import require
from cuelearn._settings import NONE, integer
from cuelearn.evaluation import amount, shortened
from cuelearn.export._common import exportable, leaves_text
from cuelearn.export.figures._axes import PLAIN_TEXT, axes
from cuelearn.export.figures._outline import Branch, outline
from cuelearn.models import PatchedModel, PerKeyModel, Tree, literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAGE = 468, 648  # 6.5 by 9 inches
_ZOOMS = 1, 1.1, 1.2, 1.3, 1.45, 1.6, 1.8
_FONT, _LINE = 9, 10.8
_PAD, _STEM, _INDENT = 3, 8, 7  # around a test's text; from a line to a box; under a box
_BAR, _GAP = 72, 8
_LONGEST_LINE, _MOST_LINES, _LONGEST_CLASS = 30, 3, 22
_INK, _QUIET = "#1a1a1a", "#666666"
# Each differs from its neighbours in lightness, and the later ones in pattern, to read in grey.
_FILLS = (
    ("#14456e", ""), ("#f6c667", ""), ("#4a9fc8", ""), ("#ffffff", "/////"), ("#b5482a", ""),
    ("#d9d9d9", "....."),
)  # fmt: skip
_RANKS = {"the leaf's class": _FILLS[0], "the next commonest": _FILLS[1], "others": ("#ffffff", "")}
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_PARTS = {PatchedModel: "Pass its .model. ", PerKeyModel: "Pass one of its .models. "}

_Measure = Callable[..., float]


def plot_tree(
    model: Any, *, max_leaves: int = 48, max_depth: int | None = None, ax: Any = None
) -> Figure:
    """Draw a tree on at most one page, with each leaf's class, cases and bar of class shares.

    Leaves that no training case reached are left out.

    Args:
        model: A :class:`~cuelearn.Tree`, or a learner that has fitted one.
        max_leaves: The most rows to draw. A larger tree shows its heaviest tests, with one row
            for each subtree that is left, and one for a test's leaves of the same class.
        max_depth: The most tests to draw on a path; by default any number.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.

    Example:
        >>> from cuelearn import C45Classifier, export
        >>> learner = C45Classifier().fit({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"])
        >>> figure = export.plot_tree(learner)  # then figure.savefig("tree.pdf")
    """
    if not isinstance(tree := exportable(model), Tree):
        raise ModelError(
            f"Only one tree can be plotted, not a {type(tree).__name__}. ",
            Wording(_PARTS.get(type(tree), "")),
            "The DOT and HTML exports show it whole.",
        )
    integer(at_least=1).check(max_leaves, "max_leaves", "plot_tree")
    (integer(at_least=0) | NONE).check(max_depth, "max_depth", "plot_tree")
    drawn = outline(tree, max_leaves, max_depth)
    measure = _measurer()
    table = _Table.of(tree, [branch for branch in drawn if not branch.branches], measure)
    # Wider layouts are lower. Take the one whose type can be largest once it is on the page.
    layouts = [
        _Layout.of(drawn, _PAGE[0] * zoom - table.width, is_narrow, measure)
        for zoom in _ZOOMS
        for is_narrow in (False, True)
    ]
    layout = max(layouts, key=lambda each: (_scale(table.size(each), _PAGE), -each.height))
    width, height = size = table.size(layout)
    scale = _scale(size, _PAGE)
    is_own = ax is None
    figure, ax = axes(ax, width * scale / 72, height * scale / 72)
    if is_own:
        figure.set_layout_engine("none")
        ax.set_position((0, 0, 1, 1))
    else:
        scale = _scale(size, ax.get_window_extent().size * 72 / figure.dpi)
    ax.set(xlim=(-_PAD, width - _PAD), ylim=(height - 2 * _LINE, -2 * _LINE), aspect="equal")
    ax.set_axis_off()
    pen = _Pen(ax, scale)
    layout.draw(pen)
    table.draw(pen, layout)
    return figure


def _scale(size: tuple[float, float], room: Any) -> float:
    return float(min(1, room[0] / size[0], room[1] / size[1]))


def _measurer() -> _Measure:
    fonts = require("matplotlib.font_manager", extra="plot")
    paths = require("matplotlib.textpath", extra="plot").TextToPath()

    @cache
    def measure(text: str, weight: str = "normal") -> float:
        font = fonts.FontProperties(size=_FONT, weight=weight)
        widths = (
            paths.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")
        )
        return 1.05 * float(max(widths))  # hinting widens small type

    return measure


@frozen
class _Pen:
    ax: Any
    scale: float

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        style = {"color": _INK, "va": "center_baseline", **PLAIN_TEXT, **style}
        if "\n" in text:
            style["va"] = "center"
        self.ax.text(x, y, text, fontsize=_FONT * self.scale, linespacing=1.15, **style)

    def line(self, xs: list[float], ys: list[float], color: str = _QUIET) -> None:
        self.ax.plot(xs, ys, color=color, linewidth=0.7 * self.scale, zorder=1, snap=False)

    def box(self, x: float, y: float, width: float, height: float, **style: Any) -> None:
        """Draw a box from x rightwards, centred on y."""
        patch = require("matplotlib.patches", extra="plot").FancyBboxPatch
        style = {"boxstyle": "square,pad=0", "edgecolor": _INK, "zorder": 2, **style}
        self.ax.add_patch(patch((x, y - height / 2), width, height, lw=0.5 * self.scale, **style))


@define(eq=False)
class _Box:
    text: str
    width: float
    height: float
    is_above: bool = False  # its branches, and not to their left
    x: float = 0
    y: float = 0

    @classmethod
    def of(cls, text: str, measure: _Measure, is_above: bool = False) -> _Box:
        width = measure(text) + 2 * _PAD if text else 0
        return cls(text, width, _LINE * text.count("\n") + _FONT + 1.2 * _PAD, is_above)

    @property
    def stem(self) -> float:
        """Where the line that joins its branches runs."""
        return self.x + (_INDENT if self.is_above else self.width + _STEM * bool(self.text))


@frozen
class _Layout:
    boxes: dict[Branch, _Box]
    width: float
    height: float

    @classmethod
    def of(cls, drawn: list[Branch], room: float, is_narrow: bool, measure: _Measure) -> _Layout:
        boxes: dict[Branch, _Box] = {}
        spans: dict[Branch, float] = {}
        for branch in reversed(drawn):
            below = max((_STEM + spans[child] for child in branch.branches), default=0)
            # Beside two or more rows, there is room for the test under its feature.
            text = _wrapped(branch, is_narrow and bool(below)) if branch.depth or not below else ""
            box = _Box.of(text, measure)
            if below and text and branch.depth * (_INDENT + _STEM) + box.stem + below > room:
                box = _Box.of(_wrapped(branch), measure, is_above=True)
            boxes[branch], spans[branch] = box, max(box.width, box.stem + below)
        n_rows = sum(not branch.branches for branch in drawn)
        spacing = float(np.interp(n_rows, (6, 36), (10, 2)))
        bottom, pending = 0.0, [drawn[0]]
        while pending:
            box = boxes[branch := pending.pop()]
            if box.is_above or not branch.branches:
                box.y = bottom + (box.height + spacing) / 2
                bottom += box.height + spacing
            for child in reversed(branch.branches):
                boxes[child].x = box.stem + _STEM
                pending.append(child)
        for branch in reversed(drawn):
            if branch.branches and not boxes[branch].is_above:
                boxes[branch].y = (boxes[branch.branches[0]].y + boxes[branch.branches[-1]].y) / 2
        return cls(boxes, spans[drawn[0]] + 2 * _GAP, bottom)

    def draw(self, pen: _Pen) -> None:
        for branch, box in self.boxes.items():
            if box.text:
                shade = "#ffffff" if branch.is_leaf else "#ededed"
                style = {"boxstyle": "round,pad=0,rounding_size=3", "edgecolor": "#999999"}
                pen.box(box.x, box.y, box.width, box.height, facecolor=shade, **style)
                pen.text(box.x + _PAD, box.y, box.text)
            if not branch.branches:
                pen.line([box.x + box.width, self.width - _PAD], [box.y] * 2, "#cccccc")
                continue
            ends = [self.boxes[child] for child in branch.branches]
            pen.line([box.x, box.stem], [box.y] * 2)
            pen.line([box.stem] * 2, [min(box.y, ends[0].y), ends[-1].y])
            for end in ends:
                pen.line([box.stem, end.x], [end.y] * 2)


def _wrapped(branch: Branch, is_narrow: bool = False) -> str:
    """Return a test on a few lines. A long set of values is cut short."""
    sign, space, values = branch.test.partition(" ")
    feature, test = (
        shortened(branch.feature, _LONGEST_LINE),
        _SIGNS.get(sign, sign) + space + values,
    )
    if is_narrow and len(test) <= _LONGEST_LINE:
        return f"{feature}\n{test}".strip()
    text = f"{feature} {test}"[: 4 * _MOST_LINES * _LONGEST_LINE].strip()
    ending = " …" + "}" * test.endswith("}")
    options: Any = {"max_lines": _MOST_LINES, "placeholder": ending, "break_on_hyphens": False}
    return textwrap.fill(text, _LONGEST_LINE, **options)


@frozen
class _Table:
    """The columns to the right of the leaves, and the key below them."""

    names: dict[Branch, str]
    fills: dict[int, tuple[str, str]]  # by class; empty if there are too many to tell apart
    key: list[tuple[str, tuple[str, str], float]]  # each entry with its width
    columns: tuple[float, float, float]  # the right edges of the class, the cases and the share
    width: float

    @classmethod
    def of(cls, tree: Tree, rows: list[Branch], measure: _Measure) -> _Table:
        def name(code: int) -> str:
            return shortened(literal(tree.schema.classes[code]), _LONGEST_CLASS)

        names = {row: name(row.label) if row.is_leaf else leaves_text(row.n_leaves) for row in rows}
        totals = np.sum([row.counts for row in rows], axis=0)
        present = totals.nonzero()[0].tolist()
        fills = dict(zip(present, _FILLS, strict=False)) if len(present) <= len(_FILLS) else {}
        entries = [(name(code), fill) for code, fill in fills.items()] or list(_RANKS.items())
        key = [(text, fill, measure(text) + 3 * _GAP) for text, fill in entries if present]
        first = max(measure(text, "bold") for text in ("class", *names.values()))
        second = first + _GAP + max(measure(amount(totals.sum())), measure("cases"))
        third = second + _GAP + measure("100%")
        return cls(names, fills, key, (first, second, third), third + _GAP + _BAR if key else first)

    def size(self, layout: _Layout) -> tuple[float, float]:
        width = max(layout.width + self.width, sum(width for *_, width in self.key))
        return width + 2 * _PAD, layout.height + _LINE * (4.2 if self.key else 2.2)

    def draw(self, pen: _Pen, layout: _Layout) -> None:
        _, cases, right = (layout.width + edge for edge in self.columns)
        end = layout.width + self.width
        pen.text(layout.width, -_LINE, "class", color=_QUIET)
        pen.line([layout.width, end], [-_PAD] * 2)
        if self.key:
            pen.text(cases, -_LINE, "cases", color=_QUIET, ha="right")
            pen.text(right, -_LINE, "right", color=_QUIET, ha="right")
            pen.text(right + _GAP, -_LINE, "class shares", color=_QUIET)
        for row, name in self.names.items():
            y, total = layout.boxes[row].y, row.counts.sum()
            style = {"weight": "bold"} if row.is_leaf else {"style": "italic", "color": _QUIET}
            pen.text(layout.width, y, name, **style)
            if not total:
                continue
            pen.text(cases, y, amount(total), ha="right")
            if row.is_leaf:
                pen.text(right, y, f"{row.counts[row.label] / total:.0%}", ha="right")
            x = right + _GAP
            for weight, (colour, hatch) in self._segments(row):
                if weight > 0:
                    pen.box(x, y, _BAR * weight / total, _FONT, facecolor=colour, hatch=hatch)
                    x += _BAR * weight / total
        x, y = max(0, end - sum(width for *_, width in self.key) + _GAP), layout.height + _LINE
        for text, (colour, hatch), width in self.key:
            pen.box(x, y, 1.4 * _GAP, _FONT, facecolor=colour, hatch=hatch)
            pen.text(x + 2 * _GAP, y, text)
            x += width

    def _segments(self, row: Branch) -> list[tuple[float, tuple[str, str]]]:
        if self.fills:
            return [(row.counts[code], fill) for code, fill in self.fills.items()]
        *rest, second = np.sort(np.delete(row.counts, row.label))
        return list(zip((row.counts[row.label], second, sum(rest)), _RANKS.values(), strict=True))
