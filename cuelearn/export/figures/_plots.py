"""Draw evaluation results with matplotlib."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelearn._arrays import Floats
from cuelearn._errors import SettingError, listed, quoted
from cuelearn.data import name_list
from cuelearn.evaluation import (
    METRICS,
    OPTIMISTIC,
    Comparison,
    Curve,
    Estimate,
    ForwardSearch,
    LearningCurve,
    RankedComparison,
    SizeCurve,
    SubsetSearch,
    Table,
    amount,
    cell_names,
    cell_text,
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
_MOST_FEATURES = 30
_MOST_EFFECTS = 4
_INTERVAL = ", with its 95% interval"
_GUIDE = {"color": "0.4", "linestyle": "--", "linewidth": 1, "zorder": 1}
_LINES = "-", "--", ":", "-."

_Points = Mapping[tuple[str, str], Estimate]
"""Estimates by the names of their series and their row."""
_Drawn = tuple["Figure", Any, list[tuple[Any, str]]]
"""A figure, its axes, and the (line, name) pairs of a legend."""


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
    found = {name: _bounds((points[name, row] for row in rows), metric) for name in series}
    figure, ax, key = _dots(ax, rows, found)
    if isinstance(result, Comparison):
        (value,), (low,), (high,) = _bounds([result.baseline], metric)
        ax.axvspan(low, high, color="0.88", linewidth=0, zorder=0)
        key.append((ax.axvline(value, **_GUIDE), f"baseline ({result.baseline_name})"))
    caveat = f"\n({OPTIMISTIC})" if any(each.optimistic for each in points.values()) else ""
    _metric_along(ax, "x", metric, f"{_INTERVAL}{caveat}")
    add_legend(ax, key)
    return figure


def plot_importance(importance: Table, *, ax: Any = None) -> Figure:
    """Draw the importance of the first thirty features, each with its 95% interval.

    Args:
        importance: What :meth:`~cuelearn.Estimate.importance` returned.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.
    """
    records = _records(importance, "importance", "plot_importance", "Estimate.importance")
    shown = records[:_MOST_FEATURES]
    figure, ax, _ = _dots(ax, [r["feature"] for r in shown], {"": _ends(shown, "importance")})
    ax.axvline(0, **_GUIDE)
    ax.set_xlabel(f"rise in log loss when shuffled{_INTERVAL}")
    if len(shown) < len(records):
        ax.set_title(f"The first {len(shown)} of {len(records):,}", loc="right", fontsize="small")
    return figure


def plot_effects(effects: Table, classes: Iterable[Any] | None = None, *, ax: Any = None) -> Figure:
    """Draw the classes' probabilities at each value of a feature, or along a number.

    Args:
        effects: What :meth:`~cuelearn.Estimate.effects` returned.
        classes: The classes to draw. By default the second of two, as the first mirrors it, or
            else the four that the feature changes most.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.
    """
    by_class = defaultdict(list)
    for record in _records(effects, "probability", "plot_effects", "Estimate.effects"):
        by_class[record["class"]].append(record)
    found = {label: _ends(records, "probability") for label, records in by_class.items()}
    if classes is None:
        changed = sorted(found, key=lambda label: -np.ptp(found[label][0]))[:_MOST_EFFECTS]
        classes = list(found)[1:] if len(found) == 2 else [c for c in found if c in changed]
    if not (classes := name_list(classes)) or not all(label in found for label in classes):
        raise SettingError(
            f"plot_effects: classes must be among {listed(found)}, not {quoted(classes)}."
        )
    series, feature = {str(label): found[label] for label in classes}, effects.feature
    values = [record["value"] for record in by_class[classes[0]]]
    if feature.kind == "numeric":
        figure, ax, key = _lines(ax, np.array(values, "M8[ms]" if feature.dated else float), series)
        rates, other = "y", ax.xaxis
    else:
        figure, ax, key = _dots(ax, list(map(cell_text, values)), series)
        rates, other = "x", ax.yaxis
    other.set_label_text(label_text(feature.name), **PLAIN_TEXT)
    whose = f" of {label_text(str(classes[0]))}" if len(classes) == 1 else ""
    rates_along(getattr(ax, f"{rates}axis"), f"probability{whose}{_INTERVAL}")
    getattr(ax, f"set_{rates}lim")(0, None)
    add_legend(ax, key if len(classes) > 1 else [])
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
    figure, ax, key = _curves(ax, curve)
    counts_along(ax.xaxis, curve.heading)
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
    figure, ax, _ = _curves(ax, curve)
    best, smallest = (curve[n].measure(curve.metric).value for n in (curve.best, curve.smallest))
    level = ax.axhline(best, **_GUIDE)
    (ring,) = ax.plot(
        curve.smallest, smallest, "ko", markersize=12, fillstyle="none", clip_on=False
    )
    if curve.sizes[-1] > 8 * curve.sizes[0]:
        ax.set_xscale("log")
        ax.minorticks_off()
    ticks = curve.sizes[:: 1 + len(curve.sizes) // _MOST_TICKS]
    ax.set_xticks(ticks, list(map(amount, ticks)))
    ax.set_xlabel(curve.heading, **PLAIN_TEXT)
    names = f"best ({curve.best:,})", f"smallest that is as good ({curve.smallest:,})"
    add_legend(ax, list(zip((level, ring), names, strict=True)))
    return figure


def plot_coverage(coverage: Table, *, ax: Any = None) -> Figure:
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
    _records(coverage, "coverage", "plot_coverage", "label_coverage")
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
    names, counts, right = _largest_classes(estimate)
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
        note = f"Right in the last cell: {amount(right)} of {amount(counts[-1, -1])}"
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
        named = {f"{n} (kept)" if n in result.kept else n: e for n, e in result.steps.items()}
    elif isinstance(result, Mapping) and set(map(type, result.values())) == {Estimate}:
        named = dict(result)
    else:
        raise SettingError(
            "plot_intervals: expected a comparison, a feature search or a dict of estimates, "
            f"not {quoted(result)}."
        )
    return {("", str(name)): estimate for name, estimate in named.items()}


def _bounds(estimates: Iterable[Estimate], metric: str) -> Floats:
    scores = (estimate.measure(metric) for estimate in estimates)
    return np.array([(score.value, score.low, score.high) for score in scores]).T


def _ends(records: Iterable[Mapping[str, Any]], key: str) -> Floats:
    return np.array([(record[key], record["low"], record["high"]) for record in records]).T


def _dots(ax: Any, rows: Sequence[str], series: Mapping[str, Floats]) -> _Drawn:
    """Draw each series' (values, lows, highs) as a dot and a bar in each row."""
    height = 1.2 + len(rows) * (0.14 + 0.12 * len(series))
    figure, ax = axes(ax, _WIDTH, min(height, _TALLEST))
    key = []
    for number, (name, (values, lows, highs)) in enumerate(series.items()):
        places = np.arange(len(rows)) + 0.75 * ((number + 0.5) / len(series) - 0.5)
        ax.hlines(places, lows, highs, color=series_style(number)["color"])
        (dots,) = ax.plot(values, places, linestyle="", clip_on=False, **series_style(number))
        key.append((dots, name))
    ax.set_yticks(range(len(rows)), list(map(label_text, rows)), **PLAIN_TEXT)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    between = np.arange(1, len(rows)) - 0.5
    ax.hlines(between, 0, 1, "0.8", lw=0.4, transform=ax.get_yaxis_transform())
    ax.tick_params(axis="y", length=0)
    return figure, ax, key if len(series) > 1 else []


def _lines(ax: Any, places: Any, series: Mapping[str, Floats]) -> _Drawn:
    """Draw each series' (values, lows, highs) as a line; up to four get a band too."""
    figure, ax = axes(ax, _WIDTH, 4 + 0.1 * len(series))
    key = []
    for number, (name, (values, lows, highs)) in enumerate(series.items()):
        style = series_style(number) | {"linestyle": _LINES[number % len(_LINES)]}
        (line,) = ax.plot(places, values, clip_on=False, **style)
        if len(series) <= _MOST_BANDS:
            ax.fill_between(places, lows, highs, color=line.get_color(), alpha=0.12, lw=0)
        if 1 < len(series) <= _MOST_BANDS:  # in grey, only its edge tells whose band it is
            edge = {"edgecolor": line.get_color(), "linestyle": style["linestyle"], "lw": 0.5}
            ax.fill_between(places, lows, highs, facecolor="none", **edge)
        key.append((line, name))
    return figure, ax, key


def _curves(ax: Any, curve: Curve) -> _Drawn:
    names = cell_names(curve.curves)
    series = {names[cell]: _bounds(points, curve.metric) for cell, points in curve.curves.items()}
    figure, ax, key = _lines(ax, curve.sizes, series)
    _metric_along(ax, "y", curve.metric, _INTERVAL if len(series) <= _MOST_BANDS else "")
    return figure, ax, key


def _metric_along(ax: Any, side: str, name: str, note: str) -> None:
    metric, axis = METRICS[name], getattr(ax, f"{side}axis")
    if not metric.higher_is_better:
        getattr(ax, f"set_{side}lim")(0, None)
    if metric.is_rate:
        rates_along(axis, metric.title + note)
    else:
        axis.set_label_text(metric.title + note)


def _largest_classes(estimate: Estimate) -> tuple[list[str], Any, float]:
    """Return no more classes than can be read, their confusions, and the last one's right rows."""
    records = estimate.to_records()
    if len(records) > _MOST_CLASSES:
        records.sort(key=lambda record: -record["rows"])
    last = min(len(records), _MOST_CLASSES) - 1
    places = {record["class"]: min(place, last) for place, record in enumerate(records)}
    names = [label_text(str(record["class"])) for record in records[: last + 1]]
    if len(records) > len(names):
        names[-1] = f"{len(records) - last:,} others"
    right = np.bincount(list(places.values()), [r["rows"] * r["recall"] for r in records])
    counts = np.diag(right)
    for record in estimate.confusions().to_records():
        counts[places[record["true"]], places[record["predicted"]]] += record["rows"]
    return names, counts, right[-1]


def _records(table: Any, key: str, owner: str, maker: str) -> list[dict[str, Any]]:
    records = table.to_records() if isinstance(table, Table) else []
    if not records or key not in records[0]:
        raise SettingError(f"{owner}: expected the result of {maker}, not {quoted(table)}.")
    return records


def _check_type(given: object, expected: type, owner: str, maker: str) -> None:
    if not isinstance(given, expected):
        raise SettingError(f"{owner}: expected the result of {maker}, not {quoted(given)}.")
