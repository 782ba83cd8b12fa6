"""Describe the columns of a table, and test whether two of them are related."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Floats, Ints
from cuelearn._errors import DataError, Option, SettingError, caller, quoted, suggestion
from cuelearn._settings import NONE, integer
from cuelearn.data import (
    Column,
    Dataset,
    Date,
    NominalColumn,
    NumericColumn,
    TextColumn,
    as_numeric,
    as_row_counts,
    as_table,
    count_units,
    find_name,
)
from cuelearn.evaluation._distributions import chi_squared_tail, f_tail
from cuelearn.evaluation._markup import Grid, shortened
from cuelearn.evaluation._tables import Table, amount, cell_text, counted, p_phrase, percent
from cuelearn.learners import worth_of

BINS = integer(at_least=2) | NONE
MOST_UNCUT = 12
"""A number with more values than this is not shown value by value."""

_USUAL_BINS = 4
_MOST_CELLS = 1_000_000
_MOST_CELLS_OF_GROUPS = 10_000_000
_LEAST_EXPECTED = 5
_MOST_VALUES_NAMED = 4
_LONGEST_VALUE = 24
_SUMMARY_KEYS = ("commonest", "share", "mean", "sd", "min", "median", "max")


def describe(data: Any) -> Table:
    """Describe every column in one table: the labels, the groups, the features and the metadata.

    Rows count by their weights, as for a learner.

    Args:
        data: A :class:`Dataset`, or any table.

    Returns:
        Each ``column`` with its ``role`` and ``kind``, its rows that are ``missing``, and the
        number of its ``values`` or words. Words have the ``commonest`` and its ``share``, and
        numbers their ``mean``, ``sd``, ``min``, ``median`` and ``max``.

    Example:
        >>> import cuelearn as cl
        >>> print(cl.describe({"word": ["so", "so", "now", None], "pause": [1, 2, 3, 6]}))
        4 rows.
        <BLANKLINE>
        column  kind     missing  values  summary
        word    nominal        1       2  so 66.7%, now 33.3%
        pause   numeric        0       4  mean 3, SD 2.16, median 2.5, from 1 to 6
    """
    data = data if isinstance(data, Dataset) else Dataset.from_table(data)
    roles = dict.fromkeys(data.metadata, "metadata")
    roles = dict.fromkeys(data.feature_names, "feature") | roles
    title, weights = counted(len(data), "row"), _row_counts(data)
    if data.weights is not None:
        title += f", which count as {amount(weights.sum())}"
    columns = [(role, data.column(name)) for name, role in roles.items()]
    if data.grouping is not None:
        title += f", in {counted(count_units(data), 'group')}"
        columns.insert(0, ("group", data.grouping))
    if data.classes:
        columns.insert(0, ("target", NominalColumn(data.schema.target, data.class_codes)))
    records, rows = [], []
    for role, column in columns:
        figures, summary = _summary(column, weights)
        name, kind = column.feature.name, "date" if column.feature.dated else column.feature.kind
        missing = weights[column.missing].sum().item()
        record = {"column": name, "role": role, "kind": kind, "missing": missing, "values": 0}
        records.append(record | dict.fromkeys(_SUMMARY_KEYS) | figures)
        shown = kind if role == "feature" else role
        rows.append([name, shown, amount(missing), amount(records[-1]["values"]), summary])
    table = Grid(["column", "kind", "missing", "values", "summary"], rows, 2, 100, n_notes=1)
    return Table(records, [f"{title}.", table])


def _summary(column: Column, weights: NDArray[Any]) -> tuple[dict[str, Any], str]:
    """Return a column's figures, and the same in words."""
    if isinstance(column, TextColumn):
        values, codes, weights = list(column.words), column.codes, weights[column.token_rows]
    else:
        values, codes = categories(column)
    counts = np.bincount(codes[codes >= 0], weights[codes >= 0], len(values))
    if not (total := float(counts.sum())):
        return {}, ""
    figures: dict[str, Any] = {"values": int(np.count_nonzero(counts))}
    if not isinstance(column, NumericColumn):
        order = np.argsort(-counts, kind="stable")[: min(figures["values"], _MOST_VALUES_NAMED)]
        named = [
            f"{shortened(str(values[n]), _LONGEST_VALUE)} {percent(counts[n] / total)}"
            for n in order
        ]
        if figures["values"] > len(named):
            named.append("...")
        figures |= {"commonest": values[order[0]], "share": float(counts[order[0]] / total)}
        return figures, ", ".join(named)
    numbers, counts = column.ranking.levels[counts > 0], counts[counts > 0]
    middle = counts.cumsum().searchsorted([total / 2 - TOLERANCE, total / 2 + TOLERANCE])
    median = numbers[middle.clip(max=len(numbers) - 1)].mean()
    low, median, high = (_plain_number(x, column) for x in (numbers[0], median, numbers[-1]))
    figures |= {"min": low, "median": median, "max": high}
    spread = f"median {_rounded(median)}, from {_rounded(low)} to {_rounded(high)}"
    if column.feature.dated or total <= 1:
        return figures, spread
    mean = float(np.average(numbers, weights=counts))
    sd = math.sqrt(counts @ (numbers - mean) ** 2 / (total - 1))
    return figures | {"mean": mean, "sd": sd}, f"mean {_rounded(mean)}, SD {_rounded(sd)}, {spread}"


def _rounded(number: Any) -> str:
    if isinstance(number, str):  # a date
        return number
    return f"{number:.3g}" if abs(number) < 100 else f"{number:.1f}".removesuffix(".0")


def crosstab(data: Any, rows: str, columns: str, *, bins: int | None = None) -> Table:
    """Count the rows for each pair of values of two columns, with Pearson's χ² test.

    Whole weights count as so many rows. Other weights are relative, and the test allows for them.
    Rows that lack either value are left out, and counted.

    Args:
        data: A :class:`Dataset`, or any table with named columns.
        rows: The column whose values head the rows: of a Dataset, a feature, the target, the group
            or a piece of metadata.
        columns: The column whose values head the columns.
        bins: Cut numbers into at most so many ranges, with about as many rows each. By default, a
            number with more than twelve values is cut into four.

    Returns:
        Each cell's ``row`` and ``column`` value, its ``count``, its ``row_share`` and the
        ``expected`` count. The table has the arrays ``counts`` and ``row_shares``, their
        ``row_values`` and ``column_values``, and ``n_missing``. It has χ² without Yates's
        correction as ``statistic``, with its ``degrees_of_freedom``, ``p_value`` and ``cramers_v``.
        If the data have groups, ``grouped_p_value`` allows for them, by Rao and Scott's correction.

    Example:
        >>> import cuelearn as cl
        >>> table = {"relation": ["joint"] * 20 + ["cluster"] * 20, "cued": [0] * 15 + [1] * 25}
        >>> result = cl.crosstab(table, "relation", "cued")
        >>> result.counts.tolist(), result.statistic
        ([[0, 20], [15, 5]], 24.0)
    """
    BINS.check(bins, "bins", "crosstab")
    data = data if isinstance(data, Dataset) else _named_columns(data, rows, columns)
    pair = [data.column(name) for name in (rows, columns)]
    rows, columns = (column.feature.name for column in pair)
    if bins is not None and all(as_numeric(column) is None for column in pair):
        raise SettingError(Option("bins"), " cuts numeric columns, and neither of these is one.")
    (row_values, down), (column_values, across) = (_headings(column, bins) for column in pair)
    weights, is_known = _row_counts(data), (down >= 0) & (across >= 0)
    if not (used := is_known & (weights > 0)).any():
        raise DataError(
            caller("crosstab"), f"no row has both {quoted(rows)} and {quoted(columns)}."
        )
    found_down, down = np.unique(down[used], return_inverse=True)
    found_across, across = np.unique(across[used], return_inverse=True)
    shape, weights = (len(found_down), len(found_across)), weights[used]
    if math.prod(shape) > _MOST_CELLS:
        raise DataError(
            caller("crosstab"),
            f"{shape[0]:,} values of {quoted(rows)} and {shape[1]:,} of "
            f"{quoted(columns)} make more than the limit of {_MOST_CELLS:,} cells.",
        )
    cells = down * shape[1] + across
    counts = np.bincount(cells, weights, math.prod(shape)).reshape(shape).astype(weights.dtype)
    expected = _expected(counts)
    pearsons, degrees = (
        float(((counts - expected) ** 2 / expected).sum()),
        (shape[0] - 1) * (shape[1] - 1),
    )
    statistic = pearsons / _design_effect(counts, cells, weights) if degrees else 0.0
    facts: dict[str, Any] = {
        "row_values": tuple(row_values[code] for code in found_down.tolist()),
        "column_values": tuple(column_values[code] for code in found_across.tolist()),
        "counts": counts,
        "row_shares": counts / counts.sum(axis=1, keepdims=True),
        "n_missing": int((~is_known).sum()),
        "statistic": statistic,
        "degrees_of_freedom": degrees,
        "p_value": chi_squared_tail(statistic, degrees),
        "cramers_v": math.sqrt(pearsons / counts.sum() / max(1, min(shape) - 1)),
        "grouped_p_value": None,
    }
    if data.grouping is not None and data.grouping.feature.name not in (rows, columns):
        groups = data.grouping.codes[used]
        facts["grouped_p_value"] = _grouped_p_value(pearsons, counts, groups, cells, weights)
    records = [
        {"row": row, "column": column, "count": counts[i, j].item()}
        | {"row_share": facts["row_shares"][i, j].item(), "expected": expected[i, j].item()}
        for i, row in enumerate(facts["row_values"])
        for j, column in enumerate(facts["column_values"])
    ]
    return Table(
        records, [_crosstab_grid(f"{rows} \\ {columns}", facts), _crosstab_note(facts)], facts
    )


def _crosstab_grid(corner: str, facts: dict[str, Any]) -> Grid:
    names = [*map(cell_text, facts["row_values"]), "total"]
    lines = np.vstack([facts["counts"], facts["counts"].sum(axis=0)]).tolist()
    rows = [
        [name, *(f"{amount(n)} {f'({percent(n / total)})':>8}" for n in line), amount(total)]
        for name, line, total in zip(names, lines, map(sum, lines), strict=True)
    ]
    return Grid([corner, *map(cell_text, facts["column_values"]), "total"], rows)


def _crosstab_note(facts: dict[str, Any]) -> str:
    test = p_phrase(facts["p_value"])
    if (grouped := facts["grouped_p_value"]) is not None:
        test = f"{p_phrase(grouped)} allowing for the groups ({test} if rows were independent)"
    notes = [
        f"chi-squared = {facts['statistic']:,.2f}, df = {facts['degrees_of_freedom']:,}, {test}.",
        f"Cramér's V = {facts['cramers_v']:.3f}.",
    ]
    if small := int((_expected(facts["counts"]) < _LEAST_EXPECTED).sum()):
        cells = counted(small, "cell")
        notes.append(
            f"The test is rough: in {cells}, fewer than {_LEAST_EXPECTED} rows are expected."
        )
    if facts["n_missing"]:
        notes.append(f"Left out for a missing value: {counted(facts['n_missing'], 'row')}.")
    return " ".join(notes)


def _named_columns(given: Any, *names: str) -> Dataset:
    table = as_table(given)
    places = []
    for name in names:
        if (place := find_name(name, table.names)) is None:
            raise DataError(f"There is no column {quoted(name)}. {suggestion(name, table.names)}")
        places.append(place)
    return Dataset(tuple(map(table.encoded, dict.fromkeys(places))), table.n_rows)


def _headings(column: Column, bins: int | None) -> tuple[list[Any], Ints]:
    if isinstance(column, TextColumn):
        name = column.feature.name
        problem = f"{quoted(name)} is a text, with no single value."
        raise DataError(caller("crosstab"), problem, column=name)
    if bins is not None and (numbers := as_numeric(column)) is not None:
        return categories(numbers, bins)
    is_long = isinstance(column, NumericColumn) and len(column.ranking.levels) > MOST_UNCUT
    return categories(column, _USUAL_BINS if is_long else None)


def _expected(counts: NDArray[Any]) -> Floats:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())


def _design_effect(counts: NDArray[Any], cells: Ints, weights: NDArray[Any]) -> float:
    """Return by how much relative weights inflate χ²; 1 for whole ones, which count rows.

    With p and q the shares of its two values, a row of weight w adds w²·(1/p − 1)(1/q − 1) / total
    to the mean of χ² under independence. As w rows it would add w times that. The rows are never
    worth more than they are to a learner.
    """
    if (weights == np.rint(weights)).all():
        return 1.0
    odds = [counts.sum() / counts.sum(axis=axis) - 1 for axis in (1, 0)]
    effect = np.average(weights, weights=weights * np.outer(*odds).ravel()[cells])
    return max(float(effect), 1 / worth_of(weights))


def _grouped_p_value(
    statistic: float, counts: NDArray[Any], groups: Ints, cells: Ints, weights: NDArray[Any]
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
    return f_tail(statistic / mean, degrees, degrees * (count - 1))


def categories(
    column: NominalColumn | NumericColumn, bins: int | None = None
) -> tuple[list[Any], Ints]:
    """Return a column's values, or at most so many ranges, and each row's place or UNKNOWN."""
    if isinstance(column, NominalColumn):
        return list(column.feature.values), column.codes
    levels, codes = column.ranking.levels, column.ranking.codes
    if bins is None or len(levels) <= bins:
        return [_plain_number(level, column) for level in levels.tolist()], codes
    # A range ends after the value at its quantile, so a very common value gets one to itself.
    known = np.sort(codes[codes >= 0])
    ends = known[np.arange(1, bins) * len(known) // bins - 1].clip(max=len(levels) - 2)
    starts = np.union1d([0], ends + 1)
    pairs = ((levels[a], levels[b - 1]) for a, b in pairwise([*starts.tolist(), len(levels)]))
    names = [" to ".join(str(_plain_number(x, column)) for x in dict.fromkeys(p)) for p in pairs]
    return names, starts.searchsorted(codes, side="right") - 1


def plain_cells(column: Column) -> list[Any]:
    """Return a column's cells for records, in which a text and a date are strings."""
    if isinstance(column, NumericColumn):
        return [
            None if math.isnan(x) else _plain_number(x, column) for x in column.numbers.tolist()
        ]
    if isinstance(column, TextColumn):
        return [None if words is None else " ".join(words) for words in column.cells()]
    return column.cells()


def _plain_number(number: Any, column: NumericColumn) -> float | str:
    if column.feature.dated:
        return repr(Date(number))
    number = float(number if column.width is None else str(column.width(number)))
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _row_counts(data: Dataset) -> NDArray[Any]:
    weights = data.weights
    return np.ones(len(data), dtype=np.intp) if weights is None else as_row_counts(weights)
