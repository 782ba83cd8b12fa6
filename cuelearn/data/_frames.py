"""See dicts, records, arrays and dataframes as named columns, and give each column its role."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import pairwise
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike, NDArray

from cuelearn._arrays import Bools, Floats
from cuelearn._errors import (
    DataConversionWarning,
    DataError,
    Option,
    Wording,
    quoted,
    suggestion,
    warn,
)
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._encoding import (
    Cells,
    encode,
    encode_nominal,
    encode_numeric,
    factorize,
    in_order,
    sorted_nominal,
)
from cuelearn.data._inference import infer_cells, numbers_rows, warn_of_amounts
from cuelearn.data._schema import DEFAULT_TARGET, Kind, positional_names
from cuelearn.data._spelling import find_name, spell
from cuelearn.data._values import UNKNOWN_MARK, is_missing, name_list

_CATEGORICAL_TYPE = re.compile("categor|enum|dictionary", re.IGNORECASE)
_NUMERIC_TYPE = re.compile(r"(u?int|float)\d*|double|datetime64\[\w+\]", re.IGNORECASE)
_NARROW_TYPE = re.compile(r"(?:(float|float32)|float16|halffloat)(?:\[pyarrow\])?", re.IGNORECASE)
_RESHAPE = "Reshape your data so that it has one row for each case and one column for each feature."


@frozen(eq=False)
class Table:
    """A caller's table. Columns are fetched on demand, so an unused one is never examined."""

    names: tuple[str, ...]
    n_rows: int
    fetch: Callable[[int], Any]
    is_named: bool = True
    """False if the names are made up, as an array's are."""
    is_labelled: bool = True
    """The columns have labels of their own, if only 0, 1, 2 and so on."""

    def position(self, name: object, argument: str) -> int:
        """Return where the column is that an argument names."""
        if (at := find_name(name, self.names)) is None:
            hint = suggestion(name, self.names)
            raise DataError(Option(argument), f": there is no column {quoted(name)}. {hint}")
        return at

    def is_categorical(self, position: int) -> bool:
        return self.is_labelled and bool(_CATEGORICAL_TYPE.match(_type_name(self.fetch(position))))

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
        is_categorical = self.is_categorical(position)
        kind = kind or ("nominal" if is_categorical else None)
        column = encode(self.names[position], self.cells(position), kind)
        order = _order(self.fetch(position)) if is_categorical else None
        return in_order(column, order) if order and isinstance(column, NominalColumn) else column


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
        if _type_name(column).startswith("period["):  # pandas' months or years
            column = np.asarray(column.array.to_timestamp())
        if narrow := _NARROW_TYPE.fullmatch(_type_name(column)):
            return _narrow_cells(column, np.float32 if narrow[1] else np.float16)
        # np.asarray would turn the nulls of a dictionary column into one of its values.
        for method in ("to_pylist", "to_list"):
            if hasattr(column, method) and not _NUMERIC_TYPE.fullmatch(_type_name(column)):
                return list(getattr(column, method)())
        if not hasattr(column, "__array__"):
            return list(column)
        given, column = column, np.asarray(column)
        is_widened = column.dtype.kind == "f" and "int" in _type_name(given).lower()  # by a null
        if is_widened and (np.abs(column) >= 2**53).any():
            return list(given.to_pylist() if hasattr(given, "to_pylist") else given.to_list())
    if column.ndim != 1:
        raise DataError(f"{quoted(name)} must be one column, but its shape is {column.shape}.")
    if column.dtype.kind == "c":
        raise DataError(f"Complex data not supported, in {quoted(name)}.")
    if column.dtype.kind == "m":
        raise DataError(f"{quoted(name)} holds durations. Convert them to numbers.")
    if column.dtype.kind == "M":
        column = column.astype("M8[us]")  # in a finer unit, its items would be numbers
    if isinstance(column, np.ma.MaskedArray) and column.dtype.kind == "f":
        column = np.asarray(column.filled(np.nan))
    is_plain = type(column) is np.ndarray and column.dtype.kind in "biufMU" and column.itemsize > 0
    cells: Cells = column if is_plain else column.tolist()
    return cells


def _narrow_cells(column: Any, width: type[Any]) -> NDArray[Any]:
    """Return a frame's column at its own width, which its nulls may have made numpy forget."""
    cells = np.asarray(column)
    if cells.dtype == object:
        cells = np.array([None if is_missing(cell) else cell for cell in cells], dtype=np.float64)
    return cells.astype(width, copy=False)


def check_pairing(X: Any, metadata: Any = None, **columns: Any) -> None:
    """Refuse pandas objects whose indexes would pair their rows otherwise than positions do."""
    tables = X if isinstance(X, Mapping) else {"X": X}, columns, metadata
    indexes = [
        (name, column.index)
        for table in tables
        if isinstance(table, Mapping)
        for name, column in table.items()
        if hasattr(type(column), "iloc") and hasattr(column.index, "is_monotonic_increasing")
    ]
    for (first, one), (name, other) in pairwise(indexes):
        if len(one) != len(other) or one.equals(other):
            continue
        # An index that was reset says nothing, unless the other has the same labels.
        is_reset = list(range(len(one))) in (one.tolist(), other.tolist())
        if one.isin(other).all() or (not is_reset and one.isin(other).any()):
            raise DataError(
                f"{quoted(name)} and {quoted(first)} have their index labels in different places. "
                "To pair their rows by label, reindex one like the other; to pair them by "
                "position, call reset_index(drop=True) on both."
            )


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
    return Table(positional_names(n_columns), n_rows, fetch, is_named=False, is_labelled=False)


def _keyed(keys: Sequence[Any], n_rows: int, fetch: Callable[[int], Any]) -> Table:
    if keys and list(keys) == list(range(len(keys))):
        return Table(positional_names(len(keys)), n_rows, fetch, is_named=False)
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
        is_row = row.ndim > 0 if isinstance(row, np.ndarray) else isinstance(row, Sequence)
        if isinstance(row, str | bytes) or not is_row:
            raise DataError(f"Row {number} is {quoted(row)}, not a list or a dict. {_RESHAPE}")
        if len(row) != len(rows[0]):
            raise DataError(f"Row {number} has {len(row)} values, but row 0 has {len(rows[0])}.")
    first = rows[0] if rows else ()
    table = _nameless(len(first), len(rows), lambda position: [row[position] for row in rows])
    return _keyed(first._fields, len(rows), table.fetch) if hasattr(first, "_fields") else table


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
        f"{subject} has no key {quoted(key)}; write ",
        UNKNOWN_MARK,
        f" for an unknown value. {suggestion(key, record, 'Its keys are')}",
        column=str(key),
    )


class Roles:
    """A table from which columns are set aside. Those that are left are the features."""

    def __init__(
        self, X: Any, nominal: Iterable[str], text: Iterable[str], ignore: Iterable[str]
    ) -> None:
        self.table = as_table(X)
        self._kinds: dict[int, Kind] = dict.fromkeys(self._places(nominal, "nominal"), "nominal")
        for at in self._places(text, "text"):
            if self._kinds.setdefault(at, "text") != "text":
                raise DataError(f"{quoted(self.table.names[at])} cannot be both nominal and text.")
        self._aside = set(self._places(ignore, "ignore"))

    def labels(self, y: Any, target: str | int | None) -> NominalColumn | None:
        if target is None:
            self._set_labels_aside(y)
            return None if y is None else encode_y(DEFAULT_TARGET, y, self.table.n_rows)
        if y is not None:
            raise DataError("Give the labels either as y or as target, not both.")
        at = self._set_aside(target, "target")
        is_nominal = self._kinds.get(at) == "nominal"
        return _encode_labels(self.table.names[at], self.table.cells(at), is_nominal)

    def metadata(self, given: Iterable[str] | Mapping[str, Any]) -> tuple[NominalColumn, ...]:
        if isinstance(given, Mapping):
            columns = {str(name): self._beside(given[name], str(name)) for name in given}
        else:
            places = [self._set_aside(name, "metadata") for name in name_list(given)]
            columns = {self.table.names[at]: self.table.cells(at) for at in places}
        return tuple(encode_nominal(name, cells) for name, cells in columns.items())

    def groups(self, group: Any, metadata: Iterable[NominalColumn]) -> NominalColumn | None:
        if not isinstance(group, str | Integral):
            return None if group is None else _encode_ids("group", self._beside(group, "group"))
        for column in metadata:
            if column.feature.name == group:
                return column
        at = self._set_aside(group, "group")
        return _encode_ids(self.table.names[at], self.table.cells(at))

    def features(self) -> tuple[tuple[Column, ...], tuple[Column, ...]]:
        """Return the features, and the columns that only number the rows."""
        features, ids, table = list[Column](), list[Column](), self.table
        for at, name in enumerate(table.names):
            if at in self._aside:
                continue
            if at in self._kinds or table.is_categorical(at):
                features.append(table.encoded(at, self._kinds.get(at)))
            else:
                column = infer_cells(name, table.cells(at))
                (ids if numbers_rows(column) else features).append(column)
        return tuple(features), tuple(ids)

    def _set_labels_aside(self, y: Any) -> None:
        """Catch ``fit(frame, frame["usage"])``, whose model would only copy its answer."""
        name, names = getattr(y, "name", None), self.table.names
        if isinstance(name, str) and name in names:
            pairs = zip(self.table.cells(names.index(name)), as_cells(y, "y"), strict=False)
            if all(str(cell) == str(label) for cell, label in pairs):
                self._aside.add(names.index(name))

    def _places(self, names: Iterable[str], argument: str) -> list[int]:
        return [self.table.position(name, argument) for name in name_list(names)]

    def _set_aside(self, name: object, argument: str) -> int:
        self._aside.add(at := self.table.position(name, argument))
        return at

    def _beside(self, column: Any, name: str) -> Cells:
        cells = as_cells(column, name)
        if len(cells) != self.table.n_rows:
            what = "group ids" if name == "group" else f"values of {quoted(name)}"
            raise DataError(f"There are {self.table.n_rows} rows but {len(cells)} {what}.")
        return cells


def encode_y(name: str, y: Any, n_rows: int) -> NominalColumn:
    if isinstance(y, str):
        raise DataError(
            f"y must hold one label for each row. If {quoted(y)} names a column, "
            f"use Dataset.from_table(X, target={quoted(y)})."
        )
    if isinstance(y, list) and y and all(isinstance(row, list) and len(row) == 1 for row in y):
        y = np.array(y, dtype=object)
    if getattr(y, "shape", ())[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warn(message, kind=DataConversionWarning)
        y = as_table(y).fetch(0)
    labels = _encode_labels(name, as_cells(y, "y"), is_nominal=False)
    if len(labels) != n_rows:
        raise DataError(f"There are {n_rows} rows but {len(labels)} labels.")
    return labels


def _encode_labels(name: str, cells: Cells, is_nominal: bool) -> NominalColumn:
    column = _encode_ids(name, cells)
    if is_nominal:
        return column
    for label in column.feature.values:
        if isinstance(label, float) and not label.is_integer():
            raise DataError(
                f"Unknown label type: the target is continuous, with values such as {label}. "
                "Labels must be classes; convert them to strings if that is what they are.",
                column=name,
            )
    warn_of_amounts(column)
    return column


def with_own_groups(column: NominalColumn) -> NominalColumn:
    """Give each row without a group one of its own, named after the row.

    If no id has two rows, the ids may stand only at the top of their blocks, so the gaps stay.
    """
    known = column.codes[~column.missing]
    if len(known) in (len(column), len(np.unique(known))):
        return column
    cells = enumerate(column.cells())
    ids = [f"(row {row})" if cell is None else spell(cell) for row, cell in cells]
    return encode_nominal(column.feature.name, ids)


def check_complete(column: NominalColumn | None, what: str, among: Bools | bool = True) -> None:
    """Refuse labels or groups of which one is missing."""
    if column is None or not (missing := column.missing & among).any():
        return
    skip = ' To leave such rows out, pass unlabelled="skip" to Dataset.from_table.'
    raise DataError(
        f"The {what} of row {missing.argmax()} is missing (None or NaN). Every row needs a {what}.",
        Wording(skip if what == "label" else ""),
        column=column.feature.name,
    )


def encode_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = encode_numeric("sample_weight", as_cells(sample_weight, "sample_weight")).numbers
    if len(weights) != n_rows:
        raise DataError(f"There are {n_rows} rows but {len(weights)} values of sample_weight.")
    if not (weights >= 0).all():
        row = (weights >= 0).argmin()
        raise DataError(f"sample_weight is {weights[row]} in row {row}; it must be 0 or more.")
    return None if (weights == 1).all() else weights


def _encode_ids(name: str, cells: Cells) -> NominalColumn:
    return sorted_nominal(name, *factorize(name, cells))
