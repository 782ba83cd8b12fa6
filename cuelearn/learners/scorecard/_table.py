"""A table as numbered items, so that a sum over the rows of every single test is one pass."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints, distinct, gather, ranges, sum_by_key, totals, unpack
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn, TextColumn
from cuelearn.learners._evidence import Clusters, groups_of, worth_of
from cuelearn.models import Condition, Part, among, conditions_in, simplified, walk

Body: TypeAlias = tuple[Condition, ...]
"""The conditions of a rule, in the order of their features."""

_LEAST_ROWS = 2 - 1e-9  # that have a value, or meet a rule
_RANGES = 16  # of a number, besides those that the tree makes


@frozen(eq=False)
class _Items:
    """A column's items: its values, words or ranges, and then one for a missing cell."""

    column: Column
    first: int
    count: int
    cuts: Sequence[Condition] = ()
    """On a scale, the upper bound of each range but the last."""

    def condition(self, item: int, is_above: bool) -> Condition:
        column, name = self.column, self.column.feature.name
        if item == self.count - 1:
            return Condition(name, "has no value", None)
        if isinstance(column, TextColumn):
            return among(name, [column.words[item]], is_text=True)
        if not self.cuts:
            return among(name, [column.feature.values[item]])
        if is_above and isinstance(column, NominalColumn):
            return among(name, column.feature.values[item + 1 :])
        return self.cuts[item].opposite() if is_above else self.cuts[item]


class Table:
    """The distinct rows of labelled data, in an order that depends only on what they hold.

    Row r has ``items[offsets[r]:offsets[r + 1]]``. Rows with the same cells, class and group are
    one row, which weighs as much as they do as evidence.
    """

    def __init__(self, data: Dataset, tree: Part) -> None:
        tests = [condition for part in walk(tree) for condition in conditions_in(part)]
        weights = np.ones(len(data)) if data.weights is None else data.weights
        self._items: list[_Items] = []
        self.n_items, entries = 0, []
        for column in data.encoded:
            own, rows, items = _itemised(column, self.n_items, weights, tests)
            self._items.append(own)
            entries.append((rows, items + self.n_items))
            self.n_items += own.count
        hashes = _hashes(data, entries, self.n_items)
        _, kept, row_of = np.unique(hashes, return_index=True, return_inverse=True)
        self._data, self._kept, self._counts = data, kept, totals(row_of, weights)

        self.schema, self._worth = data.schema, worth_of(data.weights)
        self.columns = {name: _rows_of(data.column(name), kept) for name in data.feature_names}
        self.weights = self._counts * self._worth
        self.classes, self.n_classes = data.class_codes[kept].astype(np.intp), len(data.classes)
        self.weights_of_classes = totals(self.classes, self.weights, self.n_classes)
        self._clusters = None
        if (groups := groups_of(data)) is not None:
            self._clusters = Clusters.of(groups[kept], self.classes, self.weights)
        self._rows: dict[Body, Ints] = {(): np.arange(len(kept), dtype=np.int32)}
        self._effects: dict[Body, float] = {}

        place = np.full(len(data), -1)
        place[kept] = np.arange(len(kept))
        keys = [(place[rows] * self.n_items + items)[place[rows] >= 0] for rows, items in entries]
        rows, items = unpack(np.sort(np.concatenate([place[:0], *keys])), max(self.n_items, 1))
        self.items = items.astype(np.int32)
        self.offsets = rows.searchsorted(np.arange(len(kept) + 1))
        self._index_features(totals(self.items, self.weights[rows], self.n_items))

    def _index_features(self, support: Floats) -> None:
        self._owners = np.repeat(np.arange(len(self._items)), [own.count for own in self._items])
        self.is_scale = np.array([bool(own.cuts) for own in self._items])
        used = totals(self._owners[support >= _LEAST_ROWS * self._worth], None, len(self._items))
        used = np.maximum(np.where(used == 2, 1, used), 1)
        self._n_tests = np.where(self.is_scale, np.ceil(np.sqrt(used)), used)  # near cuts are alike
        scales = [own for own in self._items if own.cuts]
        self._range_counts = np.array([own.count - 1 for own in scales], dtype=np.intp)
        firsts = np.array([own.first for own in scales], dtype=np.intp)
        self._ranges = ranges(firsts, self._range_counts)

    def __len__(self) -> int:
        return len(self.classes)

    def body(self, conditions: Sequence[Condition]) -> Body:
        """Return conditions simplified, and in one order."""
        places = self.schema.positions
        return tuple(
            sorted(
                simplified(conditions),
                key=lambda c: (places[c.feature], c.operator[0] == "<", str(c)),
            )
        )

    def rows(self, body: Body) -> Ints:
        """Return the rows that meet a rule, ascending."""
        if body not in self._rows:
            parts = [body[:n] + body[n + 1 :] for n in range(len(body))]
            known = [n for n, part in enumerate(parts) if part in self._rows] or [len(body) - 1]
            last = min(known, key=lambda n: len(self.rows(parts[n])))
            rows, column = self.rows(parts[last]), self.columns[body[last].feature]
            if not parts[last]:
                self._rows[body] = body[last].mask(column).nonzero()[0].astype(np.int32)
            elif isinstance(column, TextColumn):
                self._rows[body] = np.intersect1d(rows, self.rows(body[last : last + 1]), True)
            else:
                self._rows[body] = rows[body[last].mask(_rows_of(column, rows))]
        return self._rows[body]

    def keep_only(self, bodies: Sequence[Body]) -> None:
        """Forget the rows of all other rules."""
        self._rows = {body: self._rows[body] for body in ((), *bodies) if body in self._rows}

    def sample(self, share: float, rng: np.random.Generator) -> Dataset:
        """Return a share of the data, the same however its rows are ordered or repeated."""
        counts = self._counts
        weights: Floats
        if self._worth == 1 and (counts == np.rint(counts)).all() and counts.max() < 2**53:
            weights = rng.binomial(counts.astype(np.int64), share).astype(np.float64)
        else:
            weights = counts * (rng.random(len(counts)) < share)
        return evolve(self._data.take(self._kept[weights > 0]), weights=weights[weights > 0])

    def design_effect(self, body: Body) -> float:
        """Return the factor by which the groups inflate a rule's gain."""
        if self._clusters is None or not self._clusters.correlation[0] or not body:
            return 1.0
        if body not in self._effects:
            tests = np.zeros(len(rows := self.rows(body)), dtype=np.intp)
            effects = self._clusters.design_effects(tests, rows, np.zeros(1, np.intp))
            self._effects[body] = float(effects[0])
        return self._effects[body]

    def sums(
        self, rows: Ints, labels: Ints, amounts: Sequence[Floats]
    ) -> tuple[Ints, Ints, list[Floats]]:
        """Add up amounts, each of a row and a class, over the rows that meet each single test.

        Returns:
            The tests that these rows can meet, their classes, and the (tests, classes) sums of
            each amount. A test is an item or, from ``n_items`` on, all that lies above a range.
        """
        firsts = gather(self.offsets, rows)
        lengths = gather(self.offsets[1:], rows) - firsts
        items = gather(self.items, ranges(firsts, lengths))
        tests, places = distinct(np.concatenate([self._ranges, items]), self.n_items)
        classes, columns = distinct(labels, self.n_classes)
        ranged, places = places[: len(self._ranges)], places[len(self._ranges) :]
        keys = places * len(classes) + columns.repeat(lengths)
        ends = self._range_counts.cumsum() - 1
        found = []
        for amount in amounts:
            table = totals(keys, amount.repeat(lengths), len(tests) * len(classes))
            table = table.reshape(len(tests), len(classes))
            running = table[ranged].cumsum(axis=0)
            above = running[ends].repeat(self._range_counts, axis=0) - running
            before = (running - table[ranged])[ends - self._range_counts + 1]
            table[ranged] = running - before.repeat(self._range_counts, axis=0)
            table[ranged[ends]] = 0  # the last range has no upper bound
            found.append(np.concatenate([table, above]))
        return np.concatenate([tests, self._ranges + self.n_items]), classes, found

    def features_of(self, tests: Ints) -> Ints:
        """Return the place of each test's feature."""
        return self._owners[tests % self.n_items]

    def n_tests(self, name: str) -> int:
        """Return among how many tests, that two rows meet, one on this feature is chosen."""
        return int(self._n_tests[self.schema.positions[name]])

    def has_enough(self, rows: Ints) -> bool:
        """Say whether these rows are enough for a term."""
        return bool(gather(self.weights, rows).sum() >= _LEAST_ROWS * self._worth)

    def condition(self, test: int) -> Condition:
        """Return a test that :meth:`sums` has named."""
        own = self._items[int(self._owners[item := test % self.n_items])]
        return own.condition(item - own.first, test >= self.n_items)


def _rows_of(column: Column, rows: Ints) -> Column:
    """Return some rows of a column, which keeps all its values."""
    if isinstance(column, NominalColumn):
        return NominalColumn(column.feature, gather(column.codes, rows))
    if isinstance(column, NumericColumn):
        return NumericColumn(column.feature, gather(column.numbers, rows), width=column.width)
    return column.take(rows)


def _itemised(
    column: Column, first: int, weights: Floats, tests: Sequence[Condition]
) -> tuple[_Items, Ints, Ints]:
    """Return a column's items, and a row and an item for each item that a row has."""
    feature, rows = column.feature, np.arange(len(column))
    if isinstance(column, TextColumn):
        count = len(column.words) + 1
        keys = np.append(
            column.token_rows * count + column.codes, rows[column.missing] * count + count - 1
        )
        return _Items(column, first, count), *unpack(
            sum_by_key(keys, None, len(rows) * count)[0], count
        )
    if isinstance(column, NominalColumn):
        codes, count = column.codes, len(feature.values) + 1
        lows = range(1, count - 1) if feature.ordered else ()
        cuts = [among(feature.name, feature.values[:end]) for end in lows]
    else:
        cuts = _cuts(column, weights, [test for test in tests if test.feature == feature.name])
        bounds = [column.comparable(cut.value) for cut in cuts]
        codes, count = np.searchsorted(bounds, column.numbers), len(cuts) + 2
        rows = rows if cuts else rows[column.missing]
    return (
        _Items(column, first, count, cuts),
        rows,
        np.where(column.missing, count - 1, codes)[rows],
    )


def _cuts(column: NumericColumn, weights: Floats, tests: Sequence[Condition]) -> list[Condition]:
    """Return ascending upper bounds: at the quantiles, and where the tree cuts."""
    levels, codes = column.ranking.levels, column.ranking.codes
    below = totals(codes + 1, weights, len(levels) + 1)[1:].cumsum()
    gaps = set(range(len(levels) - 1))
    if len(levels) > _RANGES:
        gaps = set(below.searchsorted(below[-1] * np.arange(1, _RANGES) / _RANGES - 1e-6).tolist())
    cuts = {
        gap: column.upper_bound(column.round_cut(*levels[gap : gap + 2].tolist()))
        for gap in gaps - {len(levels) - 1}
    }
    for test in tests:
        if test.operands:
            cuts[int(levels.searchsorted(column.comparable(test.value), "right")) - 1] = test.value
    return [Condition(column.feature.name, "<=", cuts[gap]) for gap in sorted(cuts)]


def _hashes(data: Dataset, entries: Sequence[tuple[Ints, Ints]], n_items: int) -> Ints:
    """Return for each row the sum, in 64 bits, of random marks for its cells, class and group."""
    rng, groups = np.random.default_rng(0), groups_of(data)
    marks = rng.integers(2**63, size=n_items + len(data.classes))
    hashes: Ints = marks[n_items + data.class_codes]
    for rows, items in entries:
        np.add.at(hashes, rows, gather(marks, items))
    for column in data.encoded:
        if isinstance(column, NumericColumn):  # a rule may cut a range anywhere
            hashes += rng.integers(2**63, size=len(column.ranking.levels) + 1)[column.ranking.codes]
    if groups is not None:
        hashes += rng.integers(2**63, size=len(data))[groups]
    return hashes
