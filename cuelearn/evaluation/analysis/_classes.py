"""The part of an estimate's report that goes class by class."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cuelearn._arrays import sum_by_key
from cuelearn.evaluation._tables import Block, Grid, amount, percent
from cuelearn.evaluation.estimates._measures import ERROR, METRICS

if TYPE_CHECKING:
    from cuelearn.evaluation.estimates._estimate import Estimate

_MOST_CLASSES_SHOWN = 20
_MOST_CONFUSIONS_SHOWN = 10
_WIDEST_MATRIX = 100


def class_blocks(estimate: Estimate) -> list[Block]:
    """Return each class's figures, the confusions, and the measures that need no second fit."""
    records = estimate.to_records()
    if len(records) > _MOST_CLASSES_SHOWN:
        records.sort(key=lambda record: -record["rows"])
    rates = ("precision", "recall", "f1")
    rows = [
        [str(r["class"]), amount(r["rows"]), *(percent(r[rate]) for rate in rates)] for r in records
    ]
    header = ["class", "rows", "precision", "recall", "F1"]
    measures = (
        f"{metric.title} {metric.text(estimate._pooled(name))}"
        for name, metric in METRICS.items()
        if metric is not ERROR and not metric.needs_probabilities
    )
    return [
        Grid(header, rows, most_on_screen=_MOST_CLASSES_SHOWN),
        *_confusions(estimate),
        ", ".join(measures),
    ]


def _confusions(estimate: Estimate) -> list[Block]:
    """Return the matrix if it fits on a screen, and otherwise its largest mistakes."""
    names = list(map(str, estimate.classes))
    corner = "true \\ predicted"
    width = max(map(len, [corner, *names])) + sum(max(len(name), 5) + 2 for name in names)
    if width <= _WIDEST_MATRIX:
        lines = zip(names, estimate.confusion.tolist(), strict=True)
        return [Grid([corner, *names], [[name, *map(amount, row)] for name, row in lines])]
    exam = estimate._exam
    mistaken = estimate._wrong & (exam.shares > 0)
    if not mistaken.any():
        return []
    weights = None if exam.weights is None else exam.weights[mistaken]
    cells, totals = sum_by_key(estimate._cells[mistaken], weights, len(names) ** 2)
    rows = [
        [*(names[code] for code in divmod(cells[n], len(names))), amount(totals[n])]
        for n in np.argsort(-totals, kind="stable")[:_MOST_CONFUSIONS_SHOWN]
    ]
    return ["The commonest confusions:", Grid(["true", "predicted", "rows"], rows, n_labels=2)]
