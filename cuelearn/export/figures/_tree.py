"""Draw a tree with matplotlib. Lengths are in points, and y runs down."""

from __future__ import annotations

import re
from functools import cache
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from attrs import frozen

from cuelearn._extras import require
from cuelearn._settings import NONE, integer
from cuelearn.data import Value
from cuelearn.evaluation import amount
from cuelearn.export._common import exportable, leaves_text, share_interval
from cuelearn.export.figures._axes import PLAIN_TEXT, axes
from cuelearn.export.figures._layout import FONT, LINE, PAD, Layout, Measure, layouts
from cuelearn.export.figures._outline import Branch, Labeller, outline
from cuelearn.models import ReadableModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAGE = 468, 648  # 6.5 by 9 inches
_ZOOMS = 1, 1.06, 1.13, 1.2, 1.3, 1.45, 1.6, 1.8
_SMALLEST_GOOD = 0.88  # type of 8 points; down to there, the shape matters as well
_BAR, _GAP, _LEADER, _KEY_LINE = 64, 8, 14, 16
_DPI = 150  # with fewer, small type is stretched past its frame
_NAME_LINE = re.compile(r".{1,24}(?:$|(?<=[\W_]))|.{24}")  # ends after a sign or space if it can
_INK, _QUIET = "#1a1a1a", "#666666"
# Each differs from its neighbours in lightness, and the later ones in pattern, to read in grey.
_FILLS = (
    ("#14456e", ""), ("#f6c667", ""), ("#4a9fc8", ""), ("#ffffff", "/////"), ("#b5482a", ""),
    ("#d9d9d9", "....."),
)  # fmt: skip
_RANKS = {"the leaf's class": _FILLS[0], "the next commonest": _FILLS[1], "others": ("#ffffff", "")}


def plot_tree(
    model: Any, *, max_leaves: int = 48, max_depth: int | None = None, ax: Any = None
) -> Figure:
    """Draw a tree on at most one page, with a numbered row for each leaf.

    A row has the leaf's class, its cases, the share of them that is of that class with a 95%
    interval, and a bar of all the classes. Leaves that no training case reached are left out.

    Args:
        model: A tree, a keyed or patched model of trees, or a learner that has fitted one.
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
    model = exportable(model)
    integer(at_least=1).check(max_leaves, "max_leaves", "plot_tree")
    (integer(at_least=0) | NONE).check(max_depth, "max_depth", "plot_tree")
    drawn = outline(model, max_leaves, max_depth)
    measure = _measurer()
    table = _Table.of(model, [branch for branch in drawn if not branch.branches], measure)

    def merit(layout: Layout) -> tuple[float, ...]:
        scale = _scale(table.size(layout), _PAGE)
        return min(scale, _SMALLEST_GOOD), -layout.cost / scale

    rooms = [_PAGE[0] * zoom - table.width - 2 * PAD for zoom in _ZOOMS]
    layout = max(layouts(drawn, table.names, rooms, measure), key=merit)
    width, height = size = table.size(layout)
    scale = _scale(size, _PAGE)
    is_own = ax is None
    figure, ax = axes(ax, width * scale / 72, height * scale / 72, layout="none", dpi=_DPI)
    if is_own:
        ax.set_position((0, 0, 1, 1))
    else:
        scale = _scale(size, ax.get_window_extent().size * 72 / figure.dpi)
    ax.set(xlim=(-PAD, width - PAD), ylim=(height - 2 * LINE, -2 * LINE), aspect="equal")
    ax.set_axis_off()
    pen = _Pen(ax, scale)
    _draw_tests(pen, layout)
    table.draw(pen, layout)
    return figure


def _scale(size: tuple[float, float], room: Any) -> float:
    return float(min(1, room[0] / size[0], room[1] / size[1]))


def _measurer() -> Measure:
    fonts = require("matplotlib.font_manager", extra="plot")
    paths = require("matplotlib.textpath", extra="plot").TextToPath()

    @cache
    def advance(character: str, weight: str) -> float:
        font = fonts.FontProperties(size=FONT, weight=weight)
        texts = f"|{character}|", "||"
        around, bare = (paths.get_text_width_height_descent(text, font, False)[0] for text in texts)
        return 1.05 * float(around - bare)  # hinting widens small type

    @cache
    def measure(text: str, weight: str = "normal") -> float:
        return max(sum(advance(each, weight) for each in line) for line in text.split("\n"))

    return measure


@frozen
class _Pen:
    ax: Any
    scale: float

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        """Write lines centred on y, by the last one's baseline so that a row's texts line up."""
        style = {"color": _INK, "va": "baseline", **PLAIN_TEXT, **style}
        y += 0.3 * FONT + LINE / 2 * text.count("\n")
        self.ax.text(x, y, text, fontsize=FONT * self.scale, linespacing=1.15, **style)

    def line(self, xs: list[float], ys: list[float], color: str = _QUIET) -> None:
        self.ax.plot(xs, ys, color=color, linewidth=0.7 * self.scale, zorder=1, snap=False)

    def box(self, x: float, y: float, width: float, height: float, **style: Any) -> None:
        """Draw a box from x rightwards, centred on y."""
        patch = require("matplotlib.patches", extra="plot").FancyBboxPatch
        style = {"boxstyle": "square,pad=0", "edgecolor": _INK, "zorder": 2, **style}
        self.ax.add_patch(patch((x, y - height / 2), width, height, lw=0.5 * self.scale, **style))


def _draw_tests(pen: _Pen, layout: Layout) -> None:
    for branch, box in layout.boxes.items():
        if box.text:
            shade = "#ededed" if branch.label is None else "#ffffff"
            style = {"boxstyle": "round,pad=0,rounding_size=3", "edgecolor": "#999999"}
            pen.box(box.x, box.y, box.width, box.height, facecolor=shade, **style)
            pen.text(box.x + PAD, box.y, box.text)
        if not branch.branches:
            pen.line([box.x + box.width, layout.width + _LEADER - PAD], [box.y] * 2, "#cccccc")
            continue
        ends = [layout.boxes[child] for child in branch.branches]
        pen.line([box.x, box.stem], [box.y] * 2)
        pen.line([box.stem] * 2, [min(box.y, ends[0].y), ends[-1].y])
        for end in ends:
            pen.line([box.stem, end.x], [end.y] * 2)


class _Entry(NamedTuple):
    text: str
    fill: tuple[str, str]
    width: float


def _wrapped(name: str) -> str:
    return "\n".join(line.strip() for line in _NAME_LINE.findall(name))


def _width(line: list[_Entry]) -> float:
    return sum(entry.width for entry in line)


@frozen
class _Table:
    """The columns to the right of the leaves, and the key below them."""

    names: dict[Branch, str]  # each row's class, or the size of its subtree
    codes: dict[Value | None, int]
    fills: dict[int, tuple[str, str]]  # by class; empty if there are too many to tell apart
    key: list[list[_Entry]]  # by line
    columns: tuple[float, ...]  # where the class starts; where cases, share and interval end
    width: float

    @classmethod
    def of(cls, model: ReadableModel, rows: list[Branch], measure: Measure) -> _Table:
        name, classes = Labeller(model).label, model.schema.classes
        names = {
            row: leaves_text(row.n_leaves) if row.label is None else _wrapped(name(row.label))
            for row in rows
        }
        totals = np.sum([row.counts for row in rows], axis=0)
        present = totals.nonzero()[0].tolist()
        fills = dict(zip(present, _FILLS, strict=False)) if len(present) <= len(_FILLS) else {}
        entries = [(name(classes[code]), fill) for code, fill in fills.items()] or list(
            _RANKS.items()
        )
        key: list[list[_Entry]] = []
        for text, fill in entries if present else ():
            entry = _Entry(text, fill, measure(text) + 3 * _GAP)
            if not key or _width([*key[-1], entry]) > _PAGE[0] - 2 * PAD:
                key.append([])
            key[-1].append(entry)
        numbers = measure(str(len(rows))) + _GAP
        first = (
            _LEADER + numbers + max(measure(text, "bold") for text in ("class", *names.values()))
        )
        second = first + _GAP + max(measure(amount(totals.sum())), measure("cases"))
        third = second + _GAP + measure("correct")
        fourth = third + _GAP + measure("99–100")
        codes: dict[Value | None, int] = {label: code for code, label in enumerate(classes)}
        width = fourth + _GAP + _BAR if key else first
        return cls(names, codes, fills, key, (_LEADER + numbers, second, third, fourth), width)

    def size(self, layout: Layout) -> tuple[float, float]:
        width = max([layout.width + self.width, *map(_width, self.key)])
        return width + 2 * PAD, layout.height + 2.2 * LINE + _KEY_LINE * len(self.key) + PAD

    def draw(self, pen: _Pen, layout: Layout) -> None:
        start, cases, right, interval = (layout.width + edge for edge in self.columns)
        end, numbers = layout.width + self.width, count(1)
        pen.text(start, -LINE, "class", color=_QUIET)
        pen.line([layout.width + _LEADER, end], [-PAD] * 2)
        if self.key:
            pen.text(cases, -LINE, "cases", color=_QUIET, ha="right")
            pen.text(right, -LINE, "correct", color=_QUIET, ha="right")
            pen.text(interval, -LINE, "95% CI", color=_QUIET, ha="right")
            pen.text(interval + _GAP, -LINE, "class shares", color=_QUIET)
        for row in sorted(layout.boxes, key=lambda row: layout.boxes[row].y):
            if row.branches:
                continue
            y, total = layout.boxes[row].y, row.counts.sum()
            is_leaf = row.label is not None
            style = {"weight": "bold"} if is_leaf else {"style": "italic", "color": _QUIET}
            pen.text(start, y, self.names[row], **style)
            if is_leaf:
                pen.text(start - _GAP, y, str(next(numbers)), color=_QUIET, ha="right")
            if not total:
                continue
            pen.text(cases, y, amount(total), ha="right")
            if is_leaf:
                share = row.counts[self.codes[row.label]] / total
                ends = "–".join(f"{100 * each:.0f}" for each in share_interval(share, total))
                pen.text(right, y, f"{share:.0%}", ha="right")
                pen.text(interval, y, ends, color=_QUIET, ha="right")
            x = interval + _GAP
            for weight, (colour, hatch) in self._segments(row):
                if weight > 0:
                    pen.box(x, y, _BAR * weight / total, FONT, facecolor=colour, hatch=hatch)
                    x += _BAR * weight / total
        for number, line in enumerate(self.key):
            x, y = max(0, end - _width(line) + _GAP), layout.height + LINE + number * _KEY_LINE
            for text, (colour, hatch), width in line:
                pen.box(x, y, 1.4 * _GAP, FONT, facecolor=colour, hatch=hatch)
                pen.text(x + 2 * _GAP, y, text)
                x += width

    def _segments(self, row: Branch) -> list[tuple[float, tuple[str, str]]]:
        if self.fills:
            return [(row.counts[code], fill) for code, fill in self.fills.items()]
        own = self.codes.get(row.label, int(row.counts.argmax()))
        *rest, second = np.sort(np.delete(row.counts, own))
        return list(zip((row.counts[own], second, sum(rest)), _RANKS.values(), strict=True))
