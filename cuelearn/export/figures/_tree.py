"""Draw a tree from left to right, so that its leaves are the rows of a table.

A test stands to the left of its branches. Where that would pass the page's edge, it stands above
them, as in an outline. Lengths are in points, and y runs down.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from attrs import define, evolve, frozen

from cuelearn._errors import require
from cuelearn._settings import NONE, integer
from cuelearn.data import Value
from cuelearn.evaluation import amount
from cuelearn.export._common import exportable, leaves_text, share_interval
from cuelearn.export.figures._axes import PLAIN_TEXT, axes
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
    With more than six classes, a bar shows the leaf's class, the next commonest, and the rest.

    Long thresholds are rounded, long sets are cut short, and words lose their quotes. A long class
    name is wrapped, and past 64 characters it loses its middle. Patches are drawn as the first
    rows, and keys as branches. For one key, pass ``model.models[key]``.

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


def _wrapped_name(name: str) -> str:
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
            row: leaves_text(row.n_leaves) if row.label is None else _wrapped_name(name(row.label))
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


FONT, LINE = 9, 10.8
PAD, _STEM, _INDENT = 3, 8, 7  # around a test's text; from a line to a box; under a box
_LINE_LENGTHS = 16, 22, 30, 40, 54  # characters
_MOST_LINES, _LONGEST_WORD = 5, 40
_FINE = 2.5 * LINE
_UNBROKEN = re.compile(r"(^if|^else(?= if)|\bin(?= \{)|[=≠<≤>≥]) ")

Measure = Callable[..., float]


@define(eq=False)
class Box:
    """A test's text in its frame, which starts at x and is centred on y."""

    text: str
    width: float
    height: float
    is_above: bool = False  # its branches, and not to their left
    x: float = 0
    y: float = 0

    @classmethod
    def of(cls, text: str, measure: Measure) -> Box:
        width = measure(text) + 2 * PAD if text else 0
        return cls(text, width, LINE * text.count("\n") + FONT + 1.2 * PAD)

    @property
    def stem(self) -> float:
        """Where the line that joins its branches runs."""
        return self.x + (_INDENT if self.is_above else self.width + _STEM * bool(self.text))


@frozen
class Layout:
    boxes: dict[Branch, Box]
    width: float
    height: float

    @property
    def cost(self) -> float:
        """Its height, with a fine for each test above its branches, which is less like a tree."""
        return self.height + _FINE * sum(box.is_above for box in self.boxes.values())


def layouts(
    drawn: list[Branch], names: Mapping[Branch, str], rooms: list[float], measure: Measure
) -> Iterator[Layout]:
    """Yield ways to lay the branches out within each width, in rows as high as their names."""
    heights = {row: Box.of(name, measure).height for row, name in names.items()}
    for length in _LINE_LENGTHS:
        for room in rooms:
            boxes = _boxes(drawn, room, length, measure)
            width = _place_across(drawn, boxes, room, measure)
            yield Layout(boxes, width, _place_down(drawn, boxes, heights))


def _boxes(drawn: list[Branch], room: float, length: int, measure: Measure) -> dict[Branch, Box]:
    """Return boxes with lines of this length, each beside its branches if there is room."""
    boxes: dict[Branch, Box] = {}
    spans: dict[Branch, float] = {}
    for branch in reversed(drawn):
        below = max((_STEM + spans[child] for child in branch.branches), default=0)
        box = Box.of(_wrapped(branch.text, length) if branch.depth or not below else "", measure)
        left = room - branch.depth * (_INDENT + _STEM)
        is_outline = any(boxes[child].is_above for child in branch.branches)
        box.is_above = bool(below and box.text) and (is_outline or box.stem + below > left)
        boxes[branch], spans[branch] = box, max(box.width, box.stem + below)
    return boxes


def _place_across(
    drawn: list[Branch], boxes: dict[Branch, Box], room: float, measure: Measure
) -> float:
    """Give each box its x, widen those with nothing to their right, and return the whole width."""
    for branch in drawn:
        if (box := boxes[branch]).is_above or not branch.branches:
            for n_lines in range(1, box.text.count("\n") + 1):
                wider = Box.of(on_lines(branch.text, n_lines), measure)
                if box.x + wider.width <= room:
                    boxes[branch] = evolve(wider, x=box.x, is_above=box.is_above)
                    break
        for child in branch.branches:
            boxes[child].x = boxes[branch].stem + _STEM
    return max(box.x + box.width for box in boxes.values())


def _place_down(drawn: list[Branch], boxes: dict[Branch, Box], least: dict[Branch, float]) -> float:
    """Give each box its y, and return the height of them all."""
    spacing = float(np.interp(sum(not branch.branches for branch in drawn), (6, 36), (10, 2)))
    extents: dict[Branch, tuple[float, float]] = {}  # of each subtree, above and below its box
    for branch in reversed(drawn):
        half, total = (max(boxes[branch].height, least.get(branch, 0)) + spacing) / 2, 0.0
        below = [boxes[child] for child in branch.branches]
        for child, box in zip(branch.branches, below, strict=True):
            box.y = total + extents[child][0]
            total += sum(extents[child])
        own = (below[0].y + below[-1].y) / 2 if below and not boxes[branch].is_above else -half
        for box in below:
            box.y -= own
        extents[branch] = max(half, own), max(half, total - own)
    boxes[drawn[0]].y = extents[drawn[0]][0]
    for branch in drawn:
        for child in branch.branches:
            boxes[child].y += boxes[branch].y
    return sum(extents[drawn[0]])


def _wrapped(text: str, length: int) -> str:
    """Return a text on lines of about this length, but on no more than five."""
    return on_lines(text, min(-(-len(text) // length), _MOST_LINES))


@lru_cache(maxsize=1024)
def on_lines(text: str, n_lines: int) -> str:
    """Return a text on at most so many lines, as short as can be. A sign stays with its value."""
    glued = _UNBROKEN.sub("\\1\0", text)
    length = max(len(text) // n_lines - 1, min(_LONGEST_WORD, max(map(len, glued.split()))))
    while len(lines := textwrap.wrap(glued, length, break_on_hyphens=False)) > n_lines:
        length += 1
    return "\n".join(lines).replace("\0", " ")
