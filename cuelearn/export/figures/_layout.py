"""Place a tree's tests from left to right, so that its leaves are the rows of a table.

A test stands to the left of its branches. Where that would pass the page's edge, it stands above
them, as in an outline. Lengths are in points, and y runs down.
"""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from attrs import define, frozen

from cuelearn.export.figures._outline import Branch, chained

FONT, LINE = 9, 10.8
PAD, _STEM, _INDENT = 3, 8, 7  # around a test's text; from a line to a box; under a box
_LINE_LENGTHS = 16, 24, 32, 44, 60, 80  # characters
_LONGEST_TEXT = 130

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
    def of(cls, text: str, measure: Measure, is_above: bool = False) -> Box:
        width = measure(text) + 2 * PAD if text else 0
        return cls(text, width, LINE * text.count("\n") + FONT + 1.2 * PAD, is_above)

    @property
    def stem(self) -> float:
        """Where the line that joins its branches runs."""
        return self.x + (_INDENT if self.is_above else self.width + _STEM * bool(self.text))


@frozen
class Layout:
    boxes: dict[Branch, Box]
    width: float
    height: float
    n_liberties: int  # tests that stand above their branches or in a chain: less like a tree


def layouts(drawn: list[Branch], rooms: list[float], measure: Measure) -> Iterator[Layout]:
    """Yield ways to lay the branches out within each of these widths, if they can be."""
    wrapped = cache(_wrapped)
    for branches in (drawn, chained(drawn)):
        for length in _LINE_LENGTHS:
            for room in rooms:
                boxes, width = _boxes(branches, room, length, measure, wrapped)
                height = _place(branches, boxes)
                n_above = sum(box.is_above for box in boxes.values())
                yield Layout(boxes, width, height, 2 * n_above + len(drawn) - len(branches))


def _boxes(
    drawn: list[Branch], room: float, length: int, measure: Measure, wrapped: Callable[..., str]
) -> tuple[dict[Branch, Box], float]:
    boxes: dict[Branch, Box] = {}
    spans: dict[Branch, float] = {}
    for branch in reversed(drawn):
        below = max((_STEM + spans[child] for child in branch.branches), default=0)
        words = (branch.feature, branch.test) if branch.depth or not below else ("", "")
        # Beside two or more rows, a test has room for more lines.
        box = Box.of(wrapped(*words, length // 2 if below else length), measure)
        left = room - branch.depth * (_INDENT + _STEM)
        if below and box.text and box.stem + below > left:
            box = Box.of(wrapped(*words, max(length, int(1.6 * left / FONT))), measure, True)
        boxes[branch], spans[branch] = box, max(box.width, box.stem + below)
    return boxes, spans[drawn[0]]


def _place(drawn: list[Branch], boxes: dict[Branch, Box]) -> float:
    """Give each box its x and y, and return the height of them all."""
    spacing = float(np.interp(sum(not branch.branches for branch in drawn), (6, 36), (10, 2)))
    extents: dict[Branch, tuple[float, float]] = {}  # of each subtree, above and below its box
    for branch in reversed(drawn):
        half, total = (boxes[branch].height + spacing) / 2, 0.0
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
            boxes[child].x = boxes[branch].stem + _STEM
            boxes[child].y += boxes[branch].y
    return sum(extents[drawn[0]])


def _wrapped(feature: str, test: str, length: int) -> str:
    """Return a test on lines of about this length. A long set of values is cut short."""
    if len(test) > _LONGEST_TEXT:
        kept = test[:_LONGEST_TEXT]
        test = (kept.rpartition(", ")[0] or kept) + (", …}" if test.endswith("}") else "…")
    if len(text := f"{feature} {test}".strip()) <= length:
        return text
    length = max(length, len(feature), _LINE_LENGTHS[0], len(test) // 5)
    if len(test) <= length:
        return f"{feature}\n{test}".strip()
    return textwrap.fill(text, length, break_on_hyphens=False)
