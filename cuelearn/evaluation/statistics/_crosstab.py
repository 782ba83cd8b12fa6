"""Count the rows for each pair of values of two columns, and test whether they are related."""

from __future__ import annotations

from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Floats, Ints
from cuelearn._errors import DataError, caller, quoted, suggestion
from cuelearn.data import Dataset, TextColumn, Value, as_table, find_name
from cuelearn.evaluation._tables import Block, Grid, Tabular, amount, cell_text, counted, p_phrase
from cuelearn.evaluation.analysis._errors_by import categories
from cuelearn.evaluation.statistics._distributions import chi_squared_tail, f_tail
from cuelearn.learners import row_weights

_MOST_CELLS = 1_000_000
_MOST_CELLS_OF_GROUPS = 10_000_000
_LEAST_EXPECTED = 5


def crosstab(data: Any, rows: str, columns: str) -> Crosstab:
    """Count the rows for each pair of values of two columns, with Pearson's χ² test.

    Rows count by their weights, which are scaled to a mean of 1 if they add up to 1 or less, as
    for a learner. Rows that lack either value are left out, and counted.

    Args:
        data: A :class:`Dataset`, or any table with named columns.
        rows: The column whose values head the rows: of a Dataset, a feature, the target, the group
            or a piece of metadata.
        columns: The column whose values head the columns.

    Returns:
        The counts, and the test of whether the two columns are independent.

    Example:
        >>> import cuelearn as cl
        >>> table = {"relation": ["joint"] * 20 + ["cluster"] * 20, "cued": [0] * 15 + [1] * 25}
        >>> result = cl.crosstab(table, "relation", "cued")
        >>> result.counts.tolist(), result.statistic
        ([[0, 20], [15, 5]], 24.0)
    """
    if not isinstance(data, Dataset):
        data = _two_columns(data, rows, columns)
    rows, columns = (data.column(name).feature.name for name in (rows, columns))
    (row_values, down), (column_values, across) = (_values(data, n) for n in (rows, columns))
    given = row_weights(data, None)
    weights = np.ones(len(data), dtype=np.intp) if given is None else given
    is_known = (down >= 0) & (across >= 0)
    used = is_known & (weights > 0)
    if not used.any():
        raise DataError(
            caller("crosstab"), f"no row has both {quoted(rows)} and {quoted(columns)}."
        )
    (found_down, down), (found_across, across) = (
        np.unique(codes[used], return_inverse=True) for codes in (down, across)
    )
    shape = len(found_down), len(found_across)
    if shape[0] * shape[1] > _MOST_CELLS:
        raise DataError(
            caller("crosstab"),
            f"{shape[0]:,} values of {quoted(rows)} and {shape[1]:,} of "
            f"{quoted(columns)} make more than the limit of {_MOST_CELLS:,} cells.",
        )
    cells = down * shape[1] + across
    counts = np.bincount(cells, weights[used], shape[0] * shape[1]).reshape(shape)
    grouped_p_value = None
    if data.grouping is not None and data.grouping.feature.name not in (rows, columns):
        grouped_p_value = _grouped_p_value(counts, data.grouping.codes[used], cells, weights[used])
    return Crosstab(
        tuple(row_values[code] for code in found_down.tolist()),
        tuple(column_values[code] for code in found_across.tolist()),
        counts.astype(weights.dtype),
        int((~is_known).sum()),
        grouped_p_value,
        (rows, columns),
    )


@frozen(eq=False, repr=False)
class Crosstab(Tabular):
    """The counts of two columns' values, with a χ² test, from :func:`crosstab`.

    Attributes:
        row_values: The values that head the rows.
        column_values: The values that head the columns.
        counts: The (row values, column values) array of counts.
        n_missing: How many rows were left out because they lack a value.
        grouped_p_value: If the data have groups, a p-value which allows for the likeness of a
            group's rows, by Rao and Scott's correction; otherwise None.
    """

    row_values: tuple[Value, ...]
    column_values: tuple[Value, ...]
    counts: NDArray[Any]
    n_missing: int
    grouped_p_value: float | None
    _names: tuple[str, str]

    @property
    def statistic(self) -> float:
        """Pearson's χ², without Yates's correction."""
        return _chi_squared(self.counts)

    @property
    def degrees_of_freedom(self) -> int:
        """(row values − 1) × (column values − 1)."""
        return (len(self.row_values) - 1) * (len(self.column_values) - 1)

    @property
    def p_value(self) -> float:
        """How likely so large a χ² is if the columns are unrelated and the rows independent."""
        degrees = self.degrees_of_freedom
        return chi_squared_tail(self.statistic, degrees) if degrees else 1.0

    def to_records(self) -> list[dict[str, Any]]:
        """Return each cell's ``row`` and ``column`` value, its ``count`` and the ``expected``."""
        counts, expected = self.counts.tolist(), _expected(self.counts).tolist()
        return [
            {"row": row, "column": column, "count": counts[i][j], "expected": expected[i][j]}
            for i, row in enumerate(self.row_values)
            for j, column in enumerate(self.column_values)
        ]

    def _blocks(self) -> list[Block]:
        header = [" \\ ".join(self._names), *map(cell_text, self.column_values), "total"]
        names = [*map(cell_text, self.row_values), "total"]
        lines = np.vstack([self.counts, self.counts.sum(axis=0)]).tolist()
        rows = [
            [name, *map(amount, [*line, sum(line)])]
            for name, line in zip(names, lines, strict=True)
        ]
        notes = [
            f"chi-squared = {self.statistic:,.2f}, df = {self.degrees_of_freedom:,}, "
            f"{p_phrase(self.p_value)}."
        ]
        if self.grouped_p_value is not None:
            notes.append(f"Allowing for the groups, {p_phrase(self.grouped_p_value)}.")
        if small := int((_expected(self.counts) < _LEAST_EXPECTED).sum()):
            notes.append(
                f"The test is rough: in {counted(small, 'cell')}, fewer than {_LEAST_EXPECTED} "
                "rows are expected."
            )
        if self.n_missing:
            notes.append(f"Left out for a missing value: {counted(self.n_missing, 'row')}.")
        return [Grid(header, rows), " ".join(notes)]


def _two_columns(given: Any, *names: str) -> Dataset:
    table = as_table(given)
    places = []
    for name in names:
        if (place := find_name(name, table.names)) is None:
            raise DataError(f"There is no column {quoted(name)}. {suggestion(name, table.names)}")
        places.append(place)
    return Dataset(tuple(map(table.encoded, dict.fromkeys(places))), table.n_rows)


def _values(data: Dataset, name: str) -> tuple[list[Any], Ints]:
    column = data.column(name)
    if isinstance(column, TextColumn):
        raise DataError(
            caller("crosstab"), f"{quoted(name)} is a text, with no single value.", column=name
        )
    return categories(column)


def _expected(counts: NDArray[Any]) -> Floats:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())


def _chi_squared(counts: NDArray[Any]) -> float:
    expected = _expected(counts)
    return float(((counts - expected) ** 2 / expected).sum())


def _grouped_p_value(
    counts: NDArray[Any], groups: Ints, cells: Ints, weights: NDArray[Any]
) -> float | None:
    """Return the tail of F = χ² / its mean under independence, as the groups estimate that mean.

    With p and q the shares of the row and column values, a row with values (r, c) adds
    (1[r = i] − pᵢ)(1[c = j] − qⱼ) / √expectedᵢⱼ to cell (i, j) of its group's residual. χ² is the
    squared length of the sum of the residuals, so its mean is the trace of their covariance V. The
    degrees of freedom are Satterthwaite's, (tr V)² / tr V².
    """
    groups = np.unique(groups, return_inverse=True)[1]
    count = int(groups.max()) + 1
    if count < 2 or min(counts.shape) < 2 or count * counts.size > _MOST_CELLS_OF_GROUPS:
        return None
    own = np.bincount(groups * counts.size + cells, weights, count * counts.size)
    own = own.reshape(count, *counts.shape)
    own -= counts.sum(axis=1, keepdims=True) / counts.sum() * own.sum(axis=1, keepdims=True)
    own -= counts.sum(axis=0) / counts.sum() * own.sum(axis=2, keepdims=True)
    residuals = (own / np.sqrt(_expected(counts))).reshape(count, -1)
    residuals -= residuals.mean(axis=0)
    gram = residuals @ residuals.T if count < counts.size else residuals.T @ residuals
    if (trace := float(gram.trace())) < TOLERANCE:  # the groups are all alike
        return None
    degrees = trace**2 / float((gram**2).sum())
    mean = trace * count / (count - 1)
    return f_tail(_chi_squared(counts) / mean, degrees, degrees * (count - 1))
