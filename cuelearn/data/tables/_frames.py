"""See dicts, records, arrays and dataframes as named columns, by duck typing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from os import PathLike
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from cuelearn._errors import DataError, quoted, suggestion
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._schema import Kind, positional_names
from cuelearn.data.tables._encoding import Cells, encode, in_order

_CATEGORICAL_TYPE = re.compile("categor|enum|dictionary", re.IGNORECASE)
_NUMERIC_TYPE = re.compile(r"(u?int|float)\d*|double", re.IGNORECASE)
_RESHAPE = "Reshape your data so that it has one row for each case and one column for each feature."


@frozen(eq=False)
class Table:
    """A caller's table. Columns are fetched on demand, so an unused one is never examined."""

    names: tuple[str, ...]
    n_rows: int
    fetch: Callable[[int], Any]
    is_named: bool = True
    """False if the names are made up, as an array's are."""

    def cells(self, position: int) -> Cells:
        name = self.names[position]
        cells = as_cells(self.fetch(position), name)
        if len(cells) != self.n_rows:
            raise DataError(
                f"Column {quoted(name)} has {len(cells)} rows, "
                f"but {quoted(self.names[0])} has {self.n_rows}."
            )
        return cells

    def encoded(self, position: int, kind: Kind | None = None) -> Column:
        """Return a column as a feature of this kind, or of the kind that its type shows."""
        given = self.fetch(position)
        is_categorical = bool(_CATEGORICAL_TYPE.match(_type_name(given)))
        kind = kind or ("nominal" if is_categorical else None)
        column = encode(self.names[position], self.cells(position), kind)
        if is_categorical and isinstance(column, NominalColumn) and (order := _order(given)):
            return in_order(column, order)
        return column


def as_table(table: Any) -> Table:
    if isinstance(table, str | bytes | PathLike):
        raise DataError(f"Expected a table, not {quoted(table)}. Use read_dataset to read a file.")
    if hasattr(table, "tocsr"):
        raise DataError(
            "A sparse matrix is not supported: call its toarray(), or use a text column."
        )
    if isinstance(table, Mapping):
        return _from_columns(table, table, _first_length(table))
    if hasattr(type(table), "collect") and not isinstance(table, Sized):
        raise DataError("A lazy table is not supported: call its collect().")
    # pyarrow's `columns` are the arrays themselves, so its names come first.
    for attribute in ("column_names", "columns"):
        if hasattr(type(table), attribute):
            return _from_columns(table, getattr(table, attribute), len(table))
    if hasattr(table, "__array__"):
        return _from_array(table if isinstance(table, np.ma.MaskedArray) else np.asarray(table))
    if not isinstance(table, Iterable):
        raise DataError(f"Expected a table, not {quoted(table)}.")
    rows = list(table)
    return _from_records(rows) if rows and isinstance(rows[0], Mapping) else _from_rows(rows)


def as_cells(column: Any, name: str) -> Cells:
    """Return one column as a list or a plain array."""
    if not isinstance(column, np.ndarray):
        if isinstance(column, str | bytes | Mapping | set) or not (
            isinstance(column, Iterable) or hasattr(column, "__array__")
        ):
            raise DataError(
                f"{quoted(name)} must be a sequence with a value for each row, "
                f"not {quoted(column)}. For a single record, use predict_one."
            )
        # np.asarray would turn the nulls of a dictionary column into one of its values.
        for method in ("to_pylist", "to_list"):
            if hasattr(column, method) and not _NUMERIC_TYPE.fullmatch(_type_name(column)):
                return list(getattr(column, method)())
        if not hasattr(column, "__array__"):
            return list(column)
        column = np.asarray(column)
    if column.ndim != 1:
        raise DataError(f"{quoted(name)} must be one column, but its shape is {column.shape}.")
    if column.dtype.kind == "c":
        raise DataError(f"Complex data not supported, in {quoted(name)}.")
    if column.dtype.kind in "mM":
        raise DataError(f"{quoted(name)} holds dates or times. Convert them to numbers or strings.")
    is_plain = type(column) is np.ndarray and column.dtype.kind in "biufU" and column.itemsize > 0
    cells: Cells = column if is_plain else column.tolist()
    return cells


def _type_name(column: Any) -> str:
    if isinstance(column, np.ndarray):
        return ""
    return str(column.dtype if hasattr(column, "dtype") else getattr(column, "type", ""))


def _order(column: Any) -> list[Any] | None:
    """Return the categories of a categorical from lowest to highest, if they have an order."""
    dtype = column.dtype if hasattr(column, "dtype") else column.type
    if hasattr(dtype, "pyarrow_dtype"):  # pandas, holding a pyarrow column
        column, dtype = column.array.__arrow_array__(), dtype.pyarrow_dtype
    if not getattr(dtype, "ordered", type(dtype).__name__ == "Enum"):
        return None
    if hasattr(dtype, "categories"):
        return list(dtype.categories)
    whole = column.combine_chunks() if hasattr(column, "chunks") else column
    return list(whole.dictionary.to_pylist())


def _first_length(columns: Mapping[Any, Any]) -> int:
    """Return the length of the first column, whose cells may be of no use and stay unexamined."""
    for key, column in columns.items():
        if isinstance(column, Iterator):
            raise DataError(f"{quoted(key)} is an iterator. Make a list of it.")
        is_array = len(getattr(column, "shape", ())) > 0
        return len(column if is_array or isinstance(column, list) else as_cells(column, str(key)))
    return 0


def _nameless(n_columns: int, n_rows: int, fetch: Callable[[int], Any]) -> Table:
    return Table(positional_names(n_columns), n_rows, fetch, is_named=False)


def _keyed(keys: Sequence[Any], n_rows: int, fetch: Callable[[int], Any]) -> Table:
    if keys and list(keys) == list(range(len(keys))):
        return _nameless(len(keys), n_rows, fetch)
    names = tuple(map(str, keys))
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise DataError(f"Two columns are named {quoted(repeated)}.")
    return Table(names, n_rows, fetch)


def _from_columns(table: Any, columns: Iterable[Any], n_rows: int) -> Table:
    keys = list(columns)
    return _keyed(keys, n_rows, lambda position: table[keys[position]])


def _from_array(array: NDArray[Any]) -> Table:
    if array.dtype.names is not None and array.ndim == 1:
        names = array.dtype.names
        return Table(names, len(array), lambda position: array[names[position]])
    if array.ndim != 2:
        raise DataError(f"Expected a 2-D table, but the shape is {array.shape}. {_RESHAPE}")
    return _nameless(array.shape[1], len(array), lambda position: array[:, position])


def _from_rows(rows: list[Any]) -> Table:
    for number, row in enumerate(rows):
        if isinstance(row, str | bytes) or not isinstance(row, Sequence | np.ndarray):
            raise DataError(f"Row {number} is {quoted(row)}, not a list or a dict. {_RESHAPE}")
        if len(row) != len(rows[0]):
            raise DataError(f"Row {number} has {len(row)} values, but row 0 has {len(rows[0])}.")
    first = rows[0] if rows else ()
    keys = getattr(first, "_fields", range(len(first)))
    return _keyed(keys, len(rows), lambda position: [row[position] for row in rows])


def _from_records(records: list[Any]) -> Table:
    seen: dict[Any, Any] = {}
    for number, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise DataError(f"Record {number} is {quoted(record)}, but record 0 is a dict.")
        seen.update(record)
    keys = list(seen)

    def fetch(position: int) -> list[Any]:
        key = keys[position]
        for number, record in enumerate(records):
            if key not in record:
                raise absent_key(key, record, f"Record {number}")
        return [record[key] for record in records]

    return _keyed(keys, len(records), fetch)


def absent_key(key: object, record: Iterable[object], subject: str = "The record") -> DataError:
    """Return the error for a record that lacks a key that is needed."""
    return DataError(
        f"{subject} has no key {quoted(key)}; write None for an unknown value. "
        + suggestion(key, record, "Its keys are")
    )
