"""The error for each value of a column, beside that of the value's own majority class."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Floats, Ints, run_starts, sum_by_key
from cuelearn._errors import DataError, Option, SettingError, quoted
from cuelearn._settings import NONE, integer
from cuelearn.data import (
    Column,
    Dataset,
    NominalColumn,
    NumericColumn,
    as_cells,
    as_numeric,
    encode,
)
from cuelearn.evaluation._tables import Block, Grid, Tabular, amount, cell_text, counted, percent

if TYPE_CHECKING:
    from cuelearn.evaluation.estimates._estimate import Estimate

_OWNER = "errors_by"
_MOST_SHOWN = 40


def errors_by(estimate: Estimate, name: Any, bins: int | None) -> ErrorsBy:
    (integer(at_least=2) | NONE).check(bins, "bins", _OWNER)
    exam, data = estimate._exam, estimate._exam.data
    column = _column(data, name)
    if bins is not None:
        if (numbers := as_numeric(column)) is None:
            problem = f" cuts numeric columns, and {quoted(column.feature.name)} is not one."
            raise SettingError(Option("bins"), problem)
        column = numbers
    values, rows, codes = _memberships(column, bins)

    # A row that was tested several times counts once, with the share of its tests that failed.
    n_tests = np.bincount(exam.rows, minlength=len(data))
    failed = np.bincount(exam.rows, estimate._wrong, len(data)) / n_tests.clip(1)
    weights = (n_tests > 0) * (1 if data.weights is None else data.weights)
    counts = weights[rows] > 0
    rows, codes = rows[counts], codes[counts].astype(np.intp)
    totals = np.bincount(codes, weights[rows], len(values))
    errors = np.bincount(codes, (weights * failed)[rows], len(values))
    present, majority, held = _majorities(codes, data.class_codes[rows], weights[rows])

    order = np.arange(len(present))
    if not isinstance(column, NumericColumn) and not column.feature.ordered:
        order = np.argsort(-totals[present], kind="stable")
    records = [
        {
            "value": values[code],
            "rows": int(totals[code]) if data.weights is None else float(totals[code]),
            "error": float(errors[code] / totals[code]),
            "majority": data.classes[label],
            "majority_error": max(0.0, float(1 - weight / totals[code])),
        }
        for code, label, weight in zip(present[order], majority[order], held[order], strict=True)
    ]
    return ErrorsBy(column.feature.name, tuple(records))


@frozen(eq=False, repr=False)
class ErrorsBy(Tabular):
    """The held-out error for each value of a column, from :meth:`Estimate.errors_by`.

    A value's majority class is the commonest among its own tested rows, so it has seen the answers.

    Attributes:
        name: The column's name.
    """

    name: str
    _records: tuple[dict[str, Any], ...]

    def to_records(self) -> list[dict[str, Any]]:
        """Return each ``value`` with its ``rows``, ``error``, ``majority`` and ``majority_error``.

        The commonest values come first, unless values have an order. None is the missing value.
        """
        return list(map(dict, self._records))

    def _blocks(self) -> list[Block]:
        records = self._records
        header = [self.name, "majority class", "rows", "error", "majority's error"]
        rows = [
            [
                *(cell_text(record["value"]), str(record["majority"]), amount(record["rows"])),
                *(percent(record["error"]), percent(record["majority_error"])),
            ]
            for record in records
        ]
        gains = np.array([record["majority_error"] - record["error"] for record in records])
        better, worse = int((gains > TOLERANCE).sum()), int((gains < -TOLERANCE).sum())
        summary = (
            f"The model beats the value's own majority class for {better:,} of "
            f"{counted(len(rows), 'value')}, ties for {len(rows) - better - worse:,} "
            f"and loses for {worse:,}."
        )
        return [Grid(header, rows, n_labels=2, most_on_screen=_MOST_SHOWN), summary]


def _column(data: Dataset, name: Any) -> Column:
    if isinstance(name, str | int):
        return data.column(str(name))
    column = encode("value", as_cells(name, "name"))
    if len(column) != len(data):
        raise DataError(f"{_OWNER}: there are {len(data):,} rows but {len(column):,} values.")
    return column


def categories(column: NominalColumn | NumericColumn) -> tuple[list[Any], Ints]:
    """Return a column's values, and each row's place among them or UNKNOWN."""
    if isinstance(column, NominalColumn):
        return list(column.feature.values), column.codes
    levels = column.ranking.levels.tolist()
    return [int(x) if x.is_integer() else x for x in levels], column.ranking.codes


def _memberships(column: Column, bins: int | None) -> tuple[list[Any], Ints, Ints]:
    """Return the values, with None last, and the (row, value) pairs: several for a text's row."""
    if not isinstance(column, NominalColumn | NumericColumn):
        width = len(column.words) + 1
        missing = column.missing.nonzero()[0] * width + width - 1
        pairs = np.union1d(column.token_rows.astype(np.intp) * width + column.codes, missing)
        return [*column.words, None], *np.divmod(pairs, width)
    values, codes = categories(column)
    if bins is not None and len(values) > bins:
        known = np.sort(codes[codes >= 0])
        starts = np.unique(known[np.arange(bins) * len(known) // bins])
        ends = [(values[a], values[b - 1]) for a, b in pairwise([*starts.tolist(), len(values)])]
        values = [str(low) if low == high else f"{low} to {high}" for low, high in ends]
        codes = starts.searchsorted(codes, side="right") - 1
    return [*values, None], np.arange(len(codes)), np.where(codes < 0, len(values), codes)


def _majorities(codes: Ints, classes: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
    """Return the values that occur, with the heaviest class of each and its weight."""
    width = int(classes.max(initial=0)) + 1
    keys, totals = sum_by_key(codes * width + classes, weights, (codes.max(initial=0) + 1) * width)
    owners, labels = np.divmod(keys, width)
    heaviest = np.lexsort((-totals, owners))[run_starts(owners)]
    return owners[heaviest], labels[heaviest], totals[heaviest]
