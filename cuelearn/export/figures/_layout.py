"""Place a tree's tests from left to right, so that its leaves are the rows of a table.

A test stands to the left of its branches. Where that would pass the page's edge, it stands above
them, as in an outline. Lengths are in points, and y runs down.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

import numpy as np
from attrs import define, evolve, frozen

from cuelearn.export.figures._outline import Branch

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
