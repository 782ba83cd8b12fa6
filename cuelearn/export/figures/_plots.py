"""Draw evaluation results with matplotlib."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelearn._errors import SettingError, quoted
from cuelearn.evaluation import (
    METRICS,
    OPTIMISTIC,
    Comparison,
    Estimate,
    ForwardSearch,
    LabelCoverage,
    LearningCurve,
    RankedComparison,
    SizeCurve,
    SubsetSearch,
    amount,
    cell_names,
)
from cuelearn.export.figures._axes import (
    PLAIN_TEXT,
    add_legend,
    axes,
    counts_along,
    label_text,
    rates_along,
    series_style,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH = 7.5  # inches, like every other length here
_TALLEST = 100
_MOST_SUBSETS = 20
_MOST_CLASSES = 20
_MOST_BANDS = 4
_MOST_TICKS = 17

_Points = Mapping[tuple[str, str], Estimate]
"""Estimates by the names of their series and their row."""


def plot_intervals(result: Any, *, ax: Any = None) -> Figure:
    """Draw each estimate with its 95% interval, by the result's metric.

    Args:
        result: What :func:`~cuelearn.compare`, :func:`~cuelearn.search_subsets` or
            :func:`~cuelearn.forward_search` returned, or a dict of estimates by name. Of a subset
            search, the twenty simplest equivalent subsets are drawn.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.

    Example:
        >>> import cuelearn as cl
        >>> data = cl.Dataset.from_table({"x": list(range(40))}, ["a"] * 20 + ["b"] * 20)
        >>> result = cl.compare([cl.TreeClassifier(), cl.RuleClassifier()], data)
        >>> figure = cl.export.plot_intervals(result)
    """
    metric = getattr(result, "metric", "error")
    points = _points(result)
    series, rows = (list(dict.fromkeys(names)) for names in zip(*points, strict=True))
    height = 1.2 + len(rows) * (0.14 + 0.12 * len(series))
    figure, ax = axes(ax, _WIDTH, min(height, _TALLEST))
    key = []
    for number, name in enumerate(series):
        estimates = [points[name, row] for row in rows]
        values, lows, highs = _values_and_bounds(estimates, metric)
        places = np.arange(len(rows)) + 0.75 * ((number + 0.5) / len(series) - 0.5)
        ax.hlines(places, lows, highs, color=series_style(number)["color"])
        (dots,) = ax.plot(values, places, linestyle="", clip_on=False, **series_style(number))
        key += [(dots, name)] if len(series) > 1 else []
    if isinstance(result, Comparison):
        (value,), (low,), (high,) = _values_and_bounds([result.baseline], metric)
        ax.axvspan(low, high, color="0.88", linewidth=0, zorder=0)
        line = ax.axvline(value, color="0.4", linestyle="--", linewidth=1, zorder=1)
        key.append((line, f"baseline ({result._baseline_name})"))
    ax.set_yticks(range(len(rows)), list(map(label_text, rows)), **PLAIN_TEXT)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.hlines(
        np.arange(1, len(rows)) - 0.5, 0, 1, "0.8", lw=0.4, transform=ax.get_yaxis_transform()
    )
    ax.tick_params(axis="y", length=0)
    caveat = f"\n({OPTIMISTIC})" if any(each.optimistic for each in points.values()) else ""
    _metric_along(ax, "x", metric, f", with its 95% interval{caveat}")
    add_legend(ax, key)
    return figure


def plot_learning_curve(curve: LearningCurve, *, ax: Any = None) -> Figure:
    """Draw the curve's metric against the number of training rows.

    Args:
        curve: What :func:`~cuelearn.learning_curve` returned. Up to four curves get 95% bands.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.

    Example:
        >>> import cuelearn as cl
        >>> data = cl.Dataset.from_table({"x": list(range(40))}, ["a"] * 20 + ["b"] * 20)
        >>> result = cl.learning_curve(cl.TreeClassifier(), data)
        >>> figure = cl.export.plot_learning_curve(result)
    """
    _check_type(curve, LearningCurve, "plot_learning_curve", "learning_curve")
    figure, ax = axes(ax, _WIDTH, 4 + 0.1 * len(curve.curves))
    banded = len(curve.curves) <= _MOST_BANDS
    key = []
    for number, (cell, name) in enumerate(cell_names(curve.curves).items()):
        values, lows, highs = _values_and_bounds(curve.curves[cell], curve.metric)
        (line,) = ax.plot(curve.sizes, values, clip_on=False, **series_style(number))
        if banded:
            ax.fill_between(curve.sizes, lows, highs, color=line.get_color(), alpha=0.15, lw=0)
        key.append((line, name))
    counts_along(ax.xaxis, "training rows")
    _metric_along(ax, "y", curve.metric, ", with its 95% interval" * banded)
    add_legend(ax, key)
    return figure


def plot_size_curve(curve: SizeCurve, *, ax: Any = None) -> Figure:
    """Draw held-out quality against the size allowed, and ring the smallest size that will do.

    Args:
        curve: What :func:`~cuelearn.size_curve` returned.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.

    Example:
        >>> import cuelearn as cl
        >>> data = cl.Dataset.from_table({"x": list(range(40))}, ["a"] * 20 + ["b"] * 20)
        >>> result = cl.size_curve(cl.TreeClassifier(), data)
        >>> figure = cl.export.plot_size_curve(result)
    """
    _check_type(curve, SizeCurve, "plot_size_curve", "size_curve")
    figure, ax = axes(ax, _WIDTH, 4)
    values, lows, highs = _values_and_bounds(curve.estimates.values(), curve.metric)
    (line,) = ax.plot(curve.sizes, values, clip_on=False, **series_style(0))
    ax.fill_between(curve.sizes, lows, highs, color=line.get_color(), alpha=0.15, lw=0)
    best, smallest = (values[curve.sizes.index(size)] for size in (curve.best, curve.smallest))
    level = ax.axhline(best, color="0.4", linestyle="--", linewidth=1, zorder=1)
    (ring,) = ax.plot(
        curve.smallest, smallest, "ko", markersize=12, fillstyle="none", clip_on=False
    )
    if curve.sizes[-1] > 8 * curve.sizes[0]:
        ax.set_xscale("log")
        ax.minorticks_off()
    ticks = curve.sizes[:: 1 + len(curve.sizes) // _MOST_TICKS]
    ax.set_xticks(ticks, list(map(amount, ticks)))
    ax.set_xlabel(f"{curve.unit} allowed", **PLAIN_TEXT)
    _metric_along(ax, "y", curve.metric, ", with its 95% interval")
    add_legend(
        ax,
        [
            (level, f"best ({curve.best:,})"),
            (ring, f"smallest that is as good ({curve.smallest:,})"),
        ],
    )
    return figure


def plot_coverage(coverage: LabelCoverage, *, ax: Any = None) -> Figure:
    """Draw the share of new rows whose class has been seen, and the classes seen, as rows grow.

    Args:
        coverage: What :func:`~cuelearn.label_coverage` returned.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.

    Example:
        >>> import cuelearn as cl
        >>> data = cl.Dataset.from_table({"x": list(range(40))}, ["a"] * 20 + ["b"] * 20)
        >>> result = cl.label_coverage(data)
        >>> figure = cl.export.plot_coverage(result)
    """
    _check_type(coverage, LabelCoverage, "plot_coverage", "label_coverage")
    figure, ax = axes(ax, _WIDTH, 4)
    right = ax.twinx()
    (shares,) = ax.plot(coverage.sizes, coverage.coverage, clip_on=False, **series_style(0))
    (classes,) = right.plot(coverage.sizes, coverage.n_classes, **series_style(1))
    ax.set_ylim(0, 1)
    right.set_ylim(0, 1.25 * max(coverage.n_classes))
    right.spines["top"].set_visible(False)
    counts_along(ax.xaxis, "rows seen")
    rates_along(ax.yaxis, "other rows covered")
    counts_along(right.yaxis, "classes seen")
    add_legend(ax, [(shares, "other rows covered"), (classes, "classes seen")])
    return figure


def plot_confusion(estimate: Estimate, *, ax: Any = None) -> Figure:
    """Draw the confusion matrix, each cell shaded by its share of the true class.

    Past twenty classes, all but the commonest are pooled into a last row and column.

    Args:
        estimate: What :func:`~cuelearn.cross_validate` or :func:`~cuelearn.evaluate` returned.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.

    Example:
        >>> import cuelearn as cl
        >>> data = cl.Dataset.from_table({"x": list(range(40))}, ["a"] * 20 + ["b"] * 20)
        >>> result = cl.cross_validate(cl.TreeClassifier(), data)
        >>> figure = cl.export.plot_confusion(result)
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
    rates_along(scale.ax.yaxis, "share of the true class")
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


def _values_and_bounds(estimates: Iterable[Estimate], metric: str) -> Any:
    scores = (estimate._score(metric) for estimate in estimates)
    return np.array([(score.value, score.low, score.high) for score in scores]).T


def _metric_along(ax: Any, side: str, name: str, note: str) -> None:
    metric, axis = METRICS[name], getattr(ax, f"{side}axis")
    if not metric.higher_is_better:
        getattr(ax, f"set_{side}lim")(0, None)
    if metric.is_rate:
        rates_along(axis, metric.title + note)
    else:
        axis.set_label_text(metric.title + note)


def _largest_classes(estimate: Estimate) -> tuple[list[str], Any]:
    """Return the names and the confusion matrix of no more classes than can be read."""
    names = [label_text(str(label)) for label in estimate.classes]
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
