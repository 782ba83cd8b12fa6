"""Rank features by what each alone says about the class."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from cuelearn._arrays import (
    TOLERANCE,
    Floats,
    Ints,
    first_maximum,
    information,
    run_starts,
    sum_by_key,
    totals,
    xlogx,
)
from cuelearn._settings import one_of
from cuelearn.data import UNKNOWN, Column, Dataset, NominalColumn, NumericColumn, labelled_dataset
from cuelearn.evaluation._markup import Grid
from cuelearn.evaluation._tables import Table
from cuelearn.learners import check_some_weight, mutual_information

Merit: TypeAlias = Literal["gain", "gain_ratio"]
MERIT = one_of("gain", "gain_ratio")


def rank_features(data: Any, y: Any = None, *, by: Merit = "gain") -> Table:
    """Rank the features by information gain or by gain ratio.

    A nominal feature splits the rows by value, a numeric one at its most informative threshold,
    and a text by its most informative word. As in C4.5, the gain is that of the rows with a known
    value times their share, and the ratio's split information counts the others as one more part.

    Args:
        data: A labelled :class:`Dataset`, or any table.
        y: The table's labels.
        by: ``"gain"`` or ``"gain_ratio"``.

    Returns:
        Each ``feature``, best first, with its ``gain`` in bits and its ``gain_ratio``. The table
        has the ``features`` in that order, and both figures as dicts.
    """
    MERIT.check(by, "by", "rank_features")
    data = labelled_dataset(data, y)
    check_some_weight(data)
    if data.weights is not None:
        data = data.take(data.weights > 0)
    weights = np.ones(len(data)) if data.weights is None else data.weights
    gains, ratios = {}, {}
    for name, column in zip(data.feature_names, data.encoded, strict=True):
        parts = _best_split(column, data, weights)
        gains[name] = _gain(parts, data.class_codes, weights)
        split_information = float(information(totals(parts + 1, weights)) / weights.sum())
        ratios[name] = gains[name] / split_information if gains[name] else 0.0
    merits = gains if by == "gain" else ratios
    order = sorted(merits, key=lambda name: -round(merits[name] / TOLERANCE))
    records = [{"feature": name, "gain": gains[name], "gain_ratio": ratios[name]} for name in order]
    rows = [[name, f"{gains[name]:.4f}", f"{ratios[name]:.4f}"] for name in order]
    facts = {"gain": {n: gains[n] for n in order}, "gain_ratio": {n: ratios[n] for n in order}}
    table = Grid(["feature", "gain", "gain ratio"], rows, most_on_screen=60)
    return Table(records, [table], facts | {"features": tuple(order)})


def _gain(parts: Ints, classes: Ints, weights: Floats) -> float:
    """Return H(part) + H(class) − H(part, class) over the known rows, times their share."""
    total, known = float(weights.sum()), parts != UNKNOWN
    parts, classes, weights = parts[known].astype(np.intp), classes[known], weights[known]
    if not len(parts):
        return 0.0
    n_classes = int(classes.max()) + 1
    _, joint = sum_by_key(parts * n_classes + classes, weights, (int(parts.max()) + 1) * n_classes)
    apart = information(totals(parts, weights)) + information(totals(classes, weights))
    gain = float(apart - information(joint)) / total
    return gain if gain > TOLERANCE else 0.0


def _best_split(column: Column, data: Dataset, weights: Floats) -> Ints:
    """Return the part of the split that each row falls in."""
    if isinstance(column, NominalColumn):
        return column.codes
    parts = np.zeros(len(column), dtype=np.intp)
    if isinstance(column, NumericColumn):
        parts[column.numbers > _best_threshold(column, data.class_codes, weights)] = 1
    elif column.words:
        word = first_maximum(mutual_information(column, data))
        parts[column.token_rows[column.codes == word]] = 1
    parts[column.missing] = UNKNOWN
    return parts


def _best_threshold(column: NumericColumn, classes: Ints, weights: Floats) -> float:
    rows = column.numbers.argsort(kind="stable")[: np.count_nonzero(~column.missing)]
    numbers, classes, weights = column.numbers[rows], classes[rows], weights[rows]
    cuts = (numbers[:-1] < numbers[1:]).nonzero()[0]
    if not len(cuts):
        return np.inf
    below = _running_information(classes, weights)
    above = _running_information(classes[::-1], weights[::-1])[::-1]
    return float(numbers[cuts[first_maximum(-(below[cuts] + above[cuts + 1]) / weights.sum())]])


def _running_information(classes: Ints, weights: Floats) -> Floats:
    """Return the information of the classes of the first 1, 2, ... rows.

    A row changes only its own class's term of Σ n·log n, so no (rows, classes) table is needed.
    """
    order = classes.argsort(kind="stable")
    starts = run_starts(classes[order])
    running = weights[order].cumsum()
    earlier_classes = (running - weights[order])[starts].repeat(np.diff(starts, append=len(order)))
    own_class = np.empty(len(order))
    own_class[order] = running - earlier_classes
    changes = xlogx(own_class) - xlogx((own_class - weights).clip(0))
    bits: Floats = xlogx(weights.cumsum()) - changes.cumsum()
    return bits
