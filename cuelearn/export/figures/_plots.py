"""Draw evaluation results with matplotlib.

Each function returns a figure of its own, which pyplot does not know of, or draws on ``ax``.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelearn._errors import SettingError, one_line, quoted
from cuelearn._extras import require
from cuelearn._files import writing
from cuelearn.evaluation import (
    OPTIMISTIC,
    Comparison,
    Estimate,
    ForwardSearch,
    LabelCoverage,
    LearningCurve,
    RankedComparison,
    SubsetSearch,
    amount,
    cell_names,
    shortened,
)
from cuelearn.export._common import _COLOURS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = ".png", ".svg", ".pdf"

_WIDTH = 7.5  # inches, like every other length here
_TALLEST = 100
_MARKERS = "osD^vPX"  # seven, so that their pairing with eight colours does not soon repeat
PLAIN_TEXT = {"parse_math": False, "usetex": False}
_LONGEST_LABEL = 45
_MOST_SUBSETS = 20
_MOST_CLASSES = 20
_MOST_BANDS = 4

_Points = Mapping[tuple[str, str], Estimate]
"""Estimates by the names of their series and their row."""


def plot_intervals(result: Any, *, ax: Any = None) -> Figure:
    """Draw each error with its 95% interval.

    ``result`` is what ``compare``, ``search_subsets`` or ``forward_search`` returned, or a dict of
    estimates by name. Of a subset search, the twenty simplest equivalent subsets are drawn.
    """
    points = _points(result)
    series, rows = (list(dict.fromkeys(names)) for names in zip(*points, strict=True))
    height = 1.2 + len(rows) * (0.14 + 0.12 * len(series))
    figure, ax = axes(ax, _WIDTH, min(height, _TALLEST))
    key = []
    for number, name in enumerate(series):
        estimates = [points[name, row] for row in rows]
        errors, lows, highs = _errors_and_bounds(estimates)
        places = np.arange(len(rows)) + 0.75 * ((number + 0.5) / len(series) - 0.5)
        ax.hlines(places, lows, highs, color=_style(number)["color"])
        (dots,) = ax.plot(errors, places, linestyle="", clip_on=False, **_style(number))
        key += [(dots, name)] if len(series) > 1 else []
    if isinstance(result, Comparison):
        ax.axvspan(*result.baseline.interval, color="0.88", linewidth=0, zorder=0)
        line = ax.axvline(result.baseline.error, color="0.4", linestyle="--", linewidth=1, zorder=1)
        key.append((line, f"baseline ({result._baseline_name})"))
    ax.set_yticks(range(len(rows)), list(map(_label, rows)), **PLAIN_TEXT)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.hlines(
        np.arange(1, len(rows)) - 0.5, 0, 1, "0.8", lw=0.4, transform=ax.get_yaxis_transform()
    )
    ax.tick_params(axis="y", length=0)
    ax.set_xlim(left=0)
    caveat = f"\n({OPTIMISTIC})" if any(each.optimistic for each in points.values()) else ""
    _rates_along(ax.xaxis, f"error, with its 95% interval{caveat}")
    _legend(ax, key)
    return figure


def plot_learning_curve(curve: LearningCurve, *, ax: Any = None) -> Figure:
    """Draw the error against the number of training rows. Up to four curves get 95% bands."""
    _check_type(curve, LearningCurve, "plot_learning_curve", "learning_curve")
    figure, ax = axes(ax, _WIDTH, 4 + 0.1 * len(curve.curves))
    banded = len(curve.curves) <= _MOST_BANDS
    key = []
    for number, (cell, name) in enumerate(cell_names(curve.curves).items()):
        errors, lows, highs = _errors_and_bounds(curve.curves[cell])
        (line,) = ax.plot(curve.sizes, errors, clip_on=False, **_style(number))
        if banded:
            ax.fill_between(curve.sizes, lows, highs, color=line.get_color(), alpha=0.15, lw=0)
        key.append((line, name))
    ax.set_ylim(bottom=0)
    _counts_along(ax.xaxis, "training rows")
    _rates_along(ax.yaxis, "error, with its 95% interval" if banded else "error")
    _legend(ax, key)
    return figure


def plot_coverage(coverage: LabelCoverage, *, ax: Any = None) -> Figure:
    """Draw the share of new rows whose class has been seen, and the classes seen, as rows grow."""
    _check_type(coverage, LabelCoverage, "plot_coverage", "label_coverage")
    figure, ax = axes(ax, _WIDTH, 4)
    right = ax.twinx()
    (shares,) = ax.plot(coverage.sizes, coverage.coverage, clip_on=False, **_style(0))
    (classes,) = right.plot(coverage.sizes, coverage.n_classes, **_style(1))
    ax.set_ylim(0, 1)
    right.set_ylim(0, 1.25 * max(coverage.n_classes))
    right.spines["top"].set_visible(False)
    _counts_along(ax.xaxis, "rows seen")
    _rates_along(ax.yaxis, "other rows covered")
    _counts_along(right.yaxis, "classes seen")
    _legend(ax, [(shares, "other rows covered"), (classes, "classes seen")])
    return figure


def plot_confusion(estimate: Estimate, *, ax: Any = None) -> Figure:
    """Draw the confusion matrix, each cell shaded by its share of the true class.

    Past twenty classes, all but the commonest are pooled into a last row and column.
    """
    _check_type(estimate, Estimate, "plot_confusion", "cross_validate or evaluate")
    names, counts = _largest_classes(estimate)
    totals = counts.sum(axis=1, keepdims=True)
    shares = np.divide(counts, totals, out=np.zeros(counts.shape), where=totals > 0)
    side = max(2, len(names) * max(0.3, 0.1 + 0.07 * len(amount(counts.max()))))
    margin = 0.08 * max(map(len, names))
    figure, ax = axes(ax, side + margin + 1.8, side + 0.7 * margin + 0.8)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.55 else "black"
        text = amount(counts[row, column])
        ax.text(column, row, text, color=colour, fontsize=8, ha="center", va="center")
    slanted = {"rotation": 45, "rotation_mode": "anchor", "ha": "right", "va": "top"}
    ax.set_xticks(range(len(names)), names, **slanted, **PLAIN_TEXT)
    ax.set_yticks(range(len(names)), names, **PLAIN_TEXT)
    ax.set(xlabel="predicted class", ylabel="true class")
    if len(names) < len(estimate.classes):
        # Though on the diagonal, that cell also counts one pooled class taken for another.
        right = estimate._class_totals[2].sum() - counts.diagonal()[:-1].sum()
        note = f"Right in the last cell: {amount(abs(right))} of {amount(counts[-1, -1])}"
        ax.set_title(note, loc="right", fontsize="small")
    ax.spines[:].set_visible(True)
    scale = figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.12 / side, 1)))
    _rates_along(scale.ax.yaxis, "share of the true class")
    return figure


def _points(result: Any) -> _Points:
    if isinstance(result, Comparison):
        if len(result.feature_sets) > 1:
            return result.estimates
        named = {learner: result[learner] for learner in result.learners}
    elif isinstance(result, RankedComparison):
        return {
            (name, data): comparison[cell]
            for data, comparison in result.comparisons.items()
            for cell, name in cell_names(comparison.estimates).items()
        }
    elif isinstance(result, SubsetSearch):
        shown = result.equivalent[:_MOST_SUBSETS]
        named = {", ".join(subset): result.estimates[subset] for subset in shown}
    elif isinstance(result, ForwardSearch):
        named = {name + " (kept)" * (name in result.kept): e for name, e in result.steps.items()}
    elif isinstance(result, Mapping) and set(map(type, result.values())) == {Estimate}:
        named = dict(result)
    else:
        raise SettingError(
            "plot_intervals: expected a comparison, a feature search or a dict of estimates, "
            f"not {quoted(result)}."
        )
    return {("", str(name)): estimate for name, estimate in named.items()}


def _errors_and_bounds(estimates: Iterable[Estimate]) -> Any:
    return np.array([(estimate.error, *estimate.interval) for estimate in estimates]).T


def _largest_classes(estimate: Estimate) -> tuple[list[str], Any]:
    """Return the names and the confusion matrix of no more classes than can be read."""
    names = [_label(str(label)) for label in estimate.classes]
    if len(names) <= _MOST_CLASSES:
        return names, estimate.confusion
    kept = np.argsort(-estimate._class_totals[0], kind="stable")[: _MOST_CLASSES - 1]
    places = np.full(len(names), len(kept))
    places[kept] = np.arange(len(kept))
    true, predicted = (places[codes] for codes in np.divmod(estimate._cells, len(names)))
    counts = np.bincount(true * _MOST_CLASSES + predicted, estimate._exam.weights, _MOST_CLASSES**2)
    others = f"{len(names) - len(kept):,} others"
    return [*(names[code] for code in kept), others], counts.reshape(_MOST_CLASSES, -1)


def _check_type(given: object, expected: type, owner: str, maker: str) -> None:
    if not isinstance(given, expected):
        raise SettingError(f"{owner}: expected the result of {maker}, not {quoted(given)}.")


def axes(ax: Any, width: float, height: float) -> tuple[Figure, Any]:
    """Return the caller's axes and their figure, or else new ones."""
    if ax is not None:
        if not isinstance(ax, require("matplotlib.axes", extra="plot").Axes):
            raise SettingError(f"ax must be one matplotlib Axes, not {quoted(ax)}.")
        return ax.figure, ax
    figure = require("matplotlib.figure", extra="plot").Figure((width, height), layout="compressed")
    figure._repr_png_ = partial(_png, figure)  # or a notebook shows it only once pyplot is in use
    ax = figure.add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return figure, ax


def save_figure(figure: Figure, path: str) -> None:
    """Write a figure, atomically, in the format of the path's extension."""
    if (suffix := Path(path).suffix.lower()) not in PICTURES:
        raise SettingError(f"A picture needs a file that ends in one of {', '.join(PICTURES)}.")
    with writing(path) as file:
        figure.savefig(file.buffer, format=suffix[1:], dpi=200)


def _png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _style(number: int) -> dict[str, Any]:
    colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4.5}


def _label(name: str) -> str:
    return shortened(one_line(name), _LONGEST_LABEL)


def _rates_along(axis: Any, label: str) -> None:
    axis.get_major_locator().set_params(steps=[1, 2, 5, 10])
    axis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    axis.set_label_text(label)


def _counts_along(axis: Any, label: str) -> None:
    axis.get_major_locator().set_params(steps=[1, 2, 5, 10], integer=True)
    axis.set_major_formatter(lambda count, _: amount(count))
    axis.set_label_text(label)


def _legend(ax: Any, key: Sequence[tuple[Any, str]]) -> None:
    """Put (line, name) pairs above the plot, where they hide nothing."""
    if not key:
        return
    lines, names = [line for line, _ in key], [_label(name) for _, name in key]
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
