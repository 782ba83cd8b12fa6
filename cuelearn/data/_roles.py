"""Make features, labels, groups, weights and metadata of the columns of a table in memory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cuelearn._arrays import Bools, Floats
from cuelearn._errors import DataConversionWarning, DataError, Wording, quoted, warn
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._encoding import (
    Cells,
    encode_nominal,
    encode_numeric,
    factorize,
    sorted_nominal,
)
from cuelearn.data._frames import as_cells, as_table
from cuelearn.data._inference import infer_cells, numbers_rows, warn_of_amounts
from cuelearn.data._schema import DEFAULT_TARGET, Kind
from cuelearn.data._values import name_list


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


def _encode_ids(name: str, cells: Cells) -> NominalColumn:
    return sorted_nominal(name, *factorize(name, cells))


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
