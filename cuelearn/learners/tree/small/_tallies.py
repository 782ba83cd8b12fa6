"""Columns as numbered items, and the weight of each class with each item at each node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints, distinct, gather, sum_by_key, totals, unpack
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


# In one tally, so that a step's arrays are reused and not fetched from the system each time. Values
# get more, because growing sets takes many numpy calls for each tally.
_MOST_ENTRIES: dict[Family, int] = {"values": 1 << 21, "words": 0, "scales": 1 << 17}


@frozen(eq=False)
class Tally:
    """Counts for some views, at all the nodes of one level of the tree.

    A *pair* is an item that occurs at a node, and a *cell* is a pair with a class. Pairs are in
    the order (node, view, item) and cells in the order (node, view, class, item). An *entry* says
    that a row counts towards a cell. Splitting a level keeps these orders, so nothing is sorted
    after the root, and a level costs time in proportion to its entries.
    """

    family: Family
    row_weight: Floats | None
    pair_node: Ints
    pair_view: Ints
    pair_item: Ints
    pair_weight: Floats
    cell_pair: Ints
    cell_class: Ints
    cell_weight: Floats
    entry_row: Ints
    entry_cell: Ints

    def rows_with(self, pairs: Bools) -> Ints:
        """Return the rows that count towards the marked pairs."""
        entries = gather(gather(pairs, self.cell_pair), self.entry_cell).nonzero()[0]
        return gather(self.entry_row, entries)

    def split(self, goes_else: Bools, children: Ints, min_cases: float) -> Tally:
        """Return the tally of the next level.

        Args:
            goes_else: For each row, whether it fails its node's test.
            children: (2, nodes): each child's number in the next level, or -1 if it is a leaf.
                The numbers ascend in this layout.
            min_cases: Values and words that weigh less can never be tested, and are dropped.
        """
        n_pairs, n_cells = len(self.pair_node), len(self.cell_pair)
        # Each pair and cell gets two copies: one for the first branch, then one for else.
        entry_cell = gather(goes_else, self.entry_row) * n_cells
        entry_cell += self.entry_cell
        cell_weight = _weigh(entry_cell, self.entry_row, self.row_weight, 2 * n_cells)
        cell_pair = np.concatenate([self.cell_pair, self.cell_pair + n_pairs])
        both = evolve(
            self,
            pair_node=children.take(self.pair_node, axis=1).ravel(),
            pair_weight=totals(cell_pair, cell_weight, 2 * n_pairs),
            cell_pair=cell_pair,
            cell_weight=cell_weight,
            entry_cell=entry_cell,
        )
        counts = both.pair_weight > 0 if self.family == "scales" else both.pair_weight >= min_cases
        return both.keeping(counts & (both.pair_node >= 0))

    def keeping(self, keeps_pair: Bools) -> Tally:
        """Return the tally of the marked pairs, without empty cells.

        Views, items and classes are read cyclically, so that ``split`` need not copy them.
        """
        keeps_cell = gather(keeps_pair, self.cell_pair) & (self.cell_weight > 0)
        pairs, cells = keeps_pair.nonzero()[0], keeps_cell.nonzero()[0]
        entries = gather(keeps_cell, self.entry_cell).nonzero()[0]
        return Tally(
            self.family,
            self.row_weight,
            gather(self.pair_node, pairs),
            self.pair_view.take(pairs, mode="wrap"),
            self.pair_item.take(pairs, mode="wrap"),
            gather(self.pair_weight, pairs),
            _renumbered(gather(self.cell_pair, cells), pairs, len(keeps_pair)),
            self.cell_class.take(cells, mode="wrap"),
            gather(self.cell_weight, cells),
            gather(self.entry_row, entries),
            _renumbered(gather(self.entry_cell, entries), cells, len(keeps_cell)),
        )

    def without_rows_with(self, pairs: Bools) -> Tally:
        """Return the tally in which each view has lost the rows that have its marked pairs."""
        if self.family == "values":  # a row has one value, so the other pairs lose nothing
            cell_weight = self.cell_weight * ~gather(pairs, self.cell_pair)
            return evolve(self, pair_weight=self.pair_weight * ~pairs, cell_weight=cell_weight)
        is_gone = np.zeros(self.entry_row.max() + 1, dtype=bool)
        is_gone[self.rows_with(pairs)] = True
        stays = (~gather(is_gone, self.entry_row)).nonzero()[0]
        rows, cells = gather(self.entry_row, stays), gather(self.entry_cell, stays)
        cell_weight = _weigh(cells, rows, self.row_weight, len(self.cell_pair))
        return evolve(
            self,
            pair_weight=totals(self.cell_pair, cell_weight),
            cell_weight=cell_weight,
            entry_row=rows,
            entry_cell=cells,
        )


def root_tallies(views: Sequence[View], classes: Ints, weights: Floats | None) -> Iterator[Tally]:
    """Yield tallies that cover all the views: one for each text, and others for many columns."""
    for family, most in _MOST_ENTRIES.items():
        own = [(number, view) for number, view in enumerate(views) if view.family == family]
        step = max(1, most // len(classes))
        for start in range(0, len(own), step):
            yield root_tally(family, dict(own[start : start + step]), classes, weights)


def root_tally(
    family: Family, views: dict[int, View], classes: Ints, weights: Floats | None
) -> Tally:
    parts = []
    n_classes, n_pairs, n_cells = int(classes.max()) + 1, 0, 0
    for number, view in views.items():
        rows, items = view.entries()
        keys = gather(classes, rows) * view.n_items + items
        cells, entry_cell = distinct(keys, n_classes * view.n_items)
        cell_class, cell_item = unpack(cells, view.n_items)
        pair_item, cell_pair = distinct(cell_item, view.n_items)
        pair_view = np.full(len(pair_item), number)
        parts.append(
            (pair_view, pair_item, cell_pair + n_pairs, cell_class, rows, entry_cell + n_cells)
        )
        n_pairs, n_cells = n_pairs + len(pair_item), n_cells + len(cells)
    pair_view, pair_item, cell_pair, cell_class, entry_row, entry_cell = map(
        np.concatenate, zip(*parts, strict=True)
    )
    cell_weight = _weigh(entry_cell, entry_row, weights, n_cells)
    return Tally(
        family,
        weights,
        np.zeros(n_pairs, dtype=np.intp),
        pair_view,
        pair_item,
        totals(cell_pair, cell_weight),
        cell_pair,
        cell_class,
        cell_weight,
        entry_row,
        entry_cell,
    )


def _weigh(cells: Ints, rows: Ints, row_weight: Floats | None, n_cells: int) -> Floats:
    """Return the weight that these entries give each cell."""
    weights = None if row_weight is None else gather(row_weight, rows)
    return totals(cells, weights, n_cells)


def _renumbered(numbers: Ints, kept: Ints, bound: int) -> Ints:
    """Return the place in ``kept`` of each number; all are in it, and below ``bound``."""
    places = np.empty(bound, dtype=np.intp)
    places[kept] = np.arange(len(kept))
    return gather(places, numbers)
