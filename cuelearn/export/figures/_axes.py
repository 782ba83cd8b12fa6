"""What the matplotlib figures share: axes, scales, legends and files.

A figure is one of its own, which pyplot does not know of, or else the one of the caller's ``ax``.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cuelearn._errors import SettingError, one_line, quoted, require
from cuelearn._files import writing
from cuelearn.evaluation import amount, shortened
from cuelearn.export._common import COLOURS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = ".png", ".svg", ".pdf"
PLAIN_TEXT = {"parse_math": False, "usetex": False}
_MARKERS = "osD^vPX"  # seven, so that their pairing with eight colours does not soon repeat
_LONGEST_LABEL = 45


def axes(ax: Any, width: float, height: float, **settings: Any) -> tuple[Figure, Any]:
    """Return the caller's axes and their figure, or else new ones."""
    if ax is not None:
        if not isinstance(ax, require("matplotlib.axes", extra="plot").Axes):
            raise SettingError(f"ax must be one matplotlib Axes, not {quoted(ax)}.")
        return ax.figure, ax
    settings = {"layout": "compressed", **settings}
    figure = require("matplotlib.figure", extra="plot").Figure((width, height), **settings)
    figure._repr_png_ = partial(_png, figure)  # or a notebook shows it only once pyplot is in use
    ax = figure.add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return figure, ax


def save_figure(figure: Figure, path: str) -> None:
    """Write a figure, atomically, in the format of the path's extension."""
    if (suffix := Path(path).suffix.lower()) not in PICTURES:
        raise SettingError(f"A picture needs a file that ends in one of {', '.join(PICTURES)}.")
    true_type = {"pdf.fonttype": 42}  # publishers refuse the default, Type 3
    with writing(path) as file, require("matplotlib", extra="plot").rc_context(true_type):
        figure.savefig(file.buffer, format=suffix[1:], dpi=200)


def _png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def series_style(number: int) -> dict[str, Any]:
    colour, marker = COLOURS[number % len(COLOURS)], _MARKERS[number % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4.5}


def label_text(name: str) -> str:
    return shortened(one_line(name), _LONGEST_LABEL)


def rates_along(axis: Any, label: str) -> None:
    axis.get_major_locator().set_params(steps=[1, 2, 5, 10])
    axis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    axis.set_label_text(label, **PLAIN_TEXT)


def counts_along(axis: Any, label: str) -> None:
    axis.get_major_locator().set_params(steps=[1, 2, 5, 10], integer=True)
    axis.set_major_formatter(lambda count, _: amount(count))
    axis.set_label_text(label)


def add_legend(ax: Any, key: Sequence[tuple[Any, str]]) -> None:
    """Put (line, name) pairs above the plot, where they hide nothing."""
    if not key:
        return
    lines, names = [line for line, _ in key], [label_text(name) for _, name in key]
    per_line = len(names) if sum(len(name) + 6 for name in names) <= 70 else 2
    legend = ax.legend(
        lines,
        ["-"] * len(lines),  # named below, as matplotlib hides a name that starts with _
        ncols=per_line,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **PLAIN_TEXT)
