"""Warn of a header that looks like data, and of a first or last row that does not."""

from __future__ import annotations

import math

import numpy as np

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import Option, listed, warn
from cuelearn._files import PathLike
from cuelearn.data._columns import Column, NominalColumn, NumericColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Feature
from cuelearn.data.formats._source import Source
from cuelearn.data.formats._spelling import spell, to_number

_FEWEST_ROWS = 8
_ROWS_PER_CLASS = 3  # with fewer, a label that occurs once is nothing unusual
_ROUNDING = 0.05  # how far a mean, as shown, may be from the true one, in standard deviations


def check_edge_rows(data: Dataset, source: Source, lines: Ints) -> None:
    """Check a labelled table whose rows start on these lines."""
    path = source.path
    if source.layout.header:
        _check_header(data, path)
    if len(data) < _FEWEST_ROWS:
        return
    if _stands_apart(data, 0):
        warn(
            "the row shares no value with the others. If it holds units, remove it; if it is the "
            "header, pass ",
            Option("skip_rows", int(lines[0]) - 1),
            ".",
            file=path,
            line=int(lines[0]),
        )
    if _stands_apart(data, -1) or _ends_with_sums(data):
        problem = "the last row looks like totals or a note. If so, remove it."
        warn(problem, file=path, line=int(lines[-1]))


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

    if len(data.classes) * _ROWS_PER_CLASS > len(data) or not is_alone(data.class_codes):
        return False
    return all(map(is_summary, data.encoded))


def _is_mean(numbers: Floats, row: int) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(abs(numbers[row] - np.nanmean(numbers)) <= _ROUNDING * np.nanstd(numbers))


def _ends_with_sums(data: Dataset) -> bool:
    """Say whether each number in the last row is the sum of those above, and not just by chance."""
    columns = [c.numbers for c in data.encoded if isinstance(c, NumericColumn)]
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
            "the first row is read as the header, but it looks like data: "
            f"{listed(data.feature_names)}. If so, pass ",
            Option("header", False),
            "; if the header is repeated further down, remove that row.",
            file=path,
        )
