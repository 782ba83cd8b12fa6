"""Warn of a header that looks like data, and of a first or last row that does not."""

from __future__ import annotations

import math

import numpy as np

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import listed, warn
from cuelearn._files import PathLike
from cuelearn.data._columns import Column, NominalColumn, NumericColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Feature
from cuelearn.data.files._spelling import spell, to_number

_FEWEST_ROWS = 8
_ROWS_PER_CLASS = 3  # with fewer, a label that occurs once is nothing unusual
_ROUNDING = 0.05  # how far a mean, as shown, may be from the true one, in standard deviations


def check_edge_rows(data: Dataset, path: PathLike, lines: Ints) -> None:
    """Check a labelled table whose rows start on these lines."""
    _check_header(data, path)
    if len(data) < _FEWEST_ROWS:
        return
    if _stands_apart(data, 0):
        warn(
            f"{path}, line {lines[0]}: the row shares no value with the others. If it holds units, "
            f"remove it; if it is the header, pass skip_rows={lines[0] - 1}."
        )
    if _stands_apart(data, -1) or _ends_with_sums(data):
        warn(
            f"{path}, line {lines[-1]}: the last row looks like totals or a note. If so, remove it."
        )


def _stands_apart(data: Dataset, row: int) -> bool:
    """Say whether a row has no number but means, and a label and values that no other has."""

    def is_alone(codes: Ints) -> bool:
        return bool(codes[row] < 0 or np.count_nonzero(codes == codes[row]) == 1)

    def is_summary(column: Column) -> bool:
        if isinstance(column, NominalColumn):
            return is_alone(column.codes)
        return bool(column.missing[row]) or (
            isinstance(column, NumericColumn) and _is_mean(column.numbers, row)
        )

    if len(data.classes) * _ROWS_PER_CLASS > len(data) or not is_alone(data._class_codes):
        return False
    return all(map(is_summary, data._columns))


def _is_mean(numbers: Floats, row: int) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(abs(numbers[row] - np.nanmean(numbers)) <= _ROUNDING * np.nanstd(numbers))


def _ends_with_sums(data: Dataset) -> bool:
    """Say whether each number in the last row is the sum of those above, and not just by chance."""
    columns = [c.numbers for c in data._columns if isinstance(c, NumericColumn)]
    columns = [numbers for numbers in columns if not math.isnan(numbers[-1])]
    with np.errstate(over="ignore", invalid="ignore"):
        are_sums = all(math.isclose(np.nansum(n[:-1]), n[-1], rel_tol=1e-6) for n in columns)
    return are_sums and any(
        n[-1] and np.count_nonzero(np.abs(n) > 0) >= _FEWEST_ROWS for n in columns
    )


def _check_header(data: Dataset, path: PathLike) -> None:
    """Warn if the column names look like one more row."""

    def is_like_its_cells(feature: Feature) -> bool:
        if feature.kind == "numeric":
            return to_number(feature.name.replace(",", ".")) is not None
        return feature.name.lower() in (spell(value).lower() for value in feature.values)

    features = data.schema.features
    if is_like_its_cells(data.schema.target) and (
        2 * sum(map(is_like_its_cells, features)) >= len(features)
    ):
        warn(
            f"{path}: the first row is read as the header, but it looks like data: "
            f"{listed(data.feature_names)}. If so, add a row of column names above it; if the "
            "header is repeated further down, remove that row."
        )
