"""The ways in which a test can look at a column."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Ints, sum_by_key, unpack
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn, TextColumn

ViewKind: TypeAlias = Literal["values", "words", "missing", "rising", "falling"]
Family: TypeAlias = Literal["values", "words", "scales"]


@frozen(eq=False)
class View:
    """A column as numbered items that rows have. A test takes the rows that have certain items.

    ========  ==========================  ===============================================
    Kind      Items                       A test takes
    ========  ==========================  ===============================================
    values    a nominal feature's values  a few of them
    words     a text's words              a few of them
    missing   one, for a missing cell     that one
    rising    ordered values, ascending   all up to some item
    falling   ordered values, descending  all up to some item
    ========  ==========================  ===============================================

    Only in a ``missing`` view has a missing cell an item, so other tests send it to ``else``.
    Seeing a scale from both ends lets the search choose the side on which such cells belong.
    """

    column: Column
    kind: ViewKind
    n_items: int

    @property
    def family(self) -> Family:
        """Views of one family are counted and scored in the same way."""
        if self.kind in ("rising", "falling"):
            return "scales"
        return "words" if self.kind == "words" else "values"

    def entries(self) -> tuple[Ints, Ints]:
        """Return a row and an item for each item that a row has."""
        column = self.column
        if self.kind == "missing":
            rows = column.missing.nonzero()[0]
            return rows, np.zeros_like(rows)
        if isinstance(column, TextColumn):
            keys = column.token_rows * self.n_items + column.codes
            return unpack(sum_by_key(keys, None, len(column) * self.n_items)[0], self.n_items)
        codes = column.codes if isinstance(column, NominalColumn) else column.ranking.codes
        rows = (codes >= 0).nonzero()[0]
        items = codes[rows].astype(np.intp)
        return rows, self.n_items - 1 - items if self.kind == "falling" else items


def with_every_level(data: Dataset) -> Dataset:
    """Return data in which an ordered value that no row has can follow its neighbours."""
    columns = (c.with_every_level() if isinstance(c, NominalColumn) else c for c in data.encoded)
    return evolve(data, columns=tuple(columns))


def views_of(data: Dataset) -> list[View]:
    """Return the views of every column, in the order in which they win ties."""
    return [view for column in data.encoded for view in _views(column) if view.n_items]


def _views(column: Column) -> Iterator[View]:
    has_missing = bool(column.missing.any())
    if has_missing:
        yield View(column, "missing", 1)
    if isinstance(column, TextColumn):
        yield View(column, "words", len(column.words))
    elif isinstance(column, NumericColumn) or column.feature.ordered:
        n_items = len(
            column.ranking.levels if isinstance(column, NumericColumn) else column.feature.values
        )
        yield View(column, "rising", n_items)
        if has_missing:
            yield View(column, "falling", n_items)
    else:
        yield View(column, "values", len(column.feature.values))
