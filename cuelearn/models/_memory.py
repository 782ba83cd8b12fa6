"""A classifier that remembers its training rows: IB1, as in TiMBL (Daelemans et al.)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, distinct, run_starts, totals, unpack
from cuelearn.data import (
    UNKNOWN,
    Column,
    Dataset,
    Feature,
    NominalColumn,
    NumericColumn,
    Schema,
    Value,
)
from cuelearn.models._inputs import BLOCK_CELLS, BlockwiseModel
from cuelearn.models._json_reader import JsonReader, check_cells
from cuelearn.models._model import Record

METRICS = ("overlap", "mvdm")
VOTINGS = ("majority", "inverse_linear", "inverse_distance")

_EPSILON = float(np.finfo(np.float64).eps)
_HEAVIEST = 1e100  # of a saved weight, so that distances and votes stay finite
_FEWEST_QUERIES = 16  # in a block; numpy is slow on shorter rows


@frozen
class Neighbour:
    """A training row near a record, from :meth:`MemoryModel.neighbours`.

    Attributes:
        row: Its number among the training rows of positive weight, from 0.
        distance: The weighted sum of its differences from the record.
        label: Its class.
        record: Its features by name.
    """

    row: int
    distance: float
    label: Value
    record: dict[str, Any]


@frozen(eq=False)
class _Rings:
    """Pairs of a query and an exemplar near it, sorted by query and then by distance.

    A ring is all the exemplars at one distance from a query. The nearest ring is number 0.
    """

    queries: Ints
    exemplars: Ints
    distances: Floats
    """The distance of the pair's ring."""
    numbers: Ints
    n_queries: int

    def keep(self, pairs: Bools) -> _Rings:
        return _Rings(
            self.queries[pairs],
            self.exemplars[pairs],
            self.distances[pairs],
            self.numbers[pairs],
            self.n_queries,
        )

    def distance_of(self, number: int) -> Floats:
        """Return, for each pair, the distance of its query's ring of this number, or else NaN."""
        distances = np.full(self.n_queries, np.nan)
        chosen = self.numbers == number
        distances[self.queries[chosen]] = self.distances[chosen]
        return distances[self.queries]


@frozen(eq=False, repr=False)
class MemoryModel(BlockwiseModel):
    """The training rows at the ``k`` smallest distances from a record vote on its class.

    A tie is put to a vote with one more distance. If that has no single winner either, the tied
    class that is heaviest in training wins, and then the one that training met first.
    :class:`MemoryClassifier` learns it, and explains the settings.

    Attributes:
        schema: The features and the classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
        k: How many of the smallest distances vote.
        metric: How nominal values are compared.
        voting: How votes are weighted.
    """

    _KIND: ClassVar[str] = "memory"

    _examples: Dataset
    _feature_weights: tuple[float, ...]
    k: int
    metric: str
    voting: str

    def __attrs_post_init__(self) -> None:
        if self.metric == "mvdm":
            n_values = sum(len(feature.values) for feature in self.schema.features)
            check_cells(n_values * len(self.schema.classes), "values × classes, for mvdm,")

    @property
    def feature_weights(self) -> dict[str, float]:
        """How much a difference in each feature adds to a distance."""
        return dict(zip(self.schema.feature_names, self._feature_weights, strict=True))

    def neighbours(self, record: Record) -> list[Neighbour]:
        """Find the training rows that vote on a record.

        Args:
            record: A dict of feature values.

        Returns:
            The rows at the ``k`` smallest distances, nearest first.
        """
        _, rings = next(self._blocks(self._align([record])))
        rings = rings.keep(rings.numbers < self.k)
        of_exemplar = np.full(len(self._exemplars.rows), np.inf)
        of_exemplar[rings.exemplars] = rings.distances
        distances = of_exemplar[self._exemplars.of_row]
        rows = distances.argsort(kind="stable")[: np.isfinite(distances).sum()]
        near = self._examples.take(rows)
        labels = [near.classes[code] for code in near.class_codes]
        return list(map(Neighbour, rows.tolist(), distances[rows].tolist(), labels, near.records()))

    def _decisions(self, data: Dataset) -> Iterator[tuple[Floats, Ints]]:
        for cells, rings in self._blocks(data):
            votes, winners = self._elect(cells, rings)
            yield votes / votes.sum(axis=1, keepdims=True), winners

    def _blocks(self, data: Dataset) -> Iterator[tuple[list[Floats | Ints], _Rings]]:
        """Yield, for a few rows at a time, each feature's cells and the k + 1 nearest rings."""
        widest = max(len(self._exemplars.rows), len(self.schema.classes))
        step = max(_FEWEST_QUERIES, BLOCK_CELLS // widest)
        tolerance = 1e-12 * max(1.0, sum(self._feature_weights))
        columns = list(map(cells_of, data.encoded))
        for start in range(0, len(data), step):
            cells = [column[start : start + step] for column in columns]
            distances = self._exemplars.distances(cells, min(step, len(data) - start))
            yield cells, _nearest_rings(distances, min(self.k + 1, len(distances)), tolerance)

    def _elect(self, cells: Sequence[Floats | Ints], rings: _Rings) -> tuple[Floats, Ints]:
        """Return a block's (queries, classes) votes, and each query's class."""
        voters = self._prefer_copies(cells, rings) if self.k == 1 else rings
        votes = self._votes(voters, self.k)
        leaders = self._leaders(votes)
        tied = leaders.sum(axis=1) > 1
        if tied.any():
            wider = self._votes(rings, self.k + 1)
            wider_leaders = self._leaders(wider)
            settled = tied & (wider_leaders.sum(axis=1) == 1)
            votes[settled], leaders[settled] = wider[settled], wider_leaders[settled]
            votes = np.where(leaders, votes.max(axis=1, keepdims=True), votes)
        return votes, self._precedence[leaders[:, self._precedence].argmax(axis=1)]

    def _prefer_copies(self, cells: Sequence[Floats | Ints], rings: _Rings) -> _Rings:
        """Keep, for a query that training has verbatim, only those copies of it."""
        pairs = (rings.distances == 0).nonzero()[0]
        points = self._exemplars.points[rings.exemplars[pairs]]
        if not np.diff(points)[np.diff(rings.queries[pairs]) == 0].any():
            return rings  # no query has a copy and also another row at distance 0
        for column, asked in zip(self._examples.encoded, cells, strict=True):
            ours = cells_of(column)[self._exemplars.rows[rings.exemplars[pairs]]]
            theirs = asked[rings.queries[pairs]]
            pairs = pairs[(ours == theirs) | ((ours != ours) & (theirs != theirs))]
        kept = ~np.isin(rings.queries, rings.queries[pairs])
        kept[pairs] = True
        return rings.keep(kept)

    def _votes(self, rings: _Rings, k: int) -> Floats:
        """Return the (queries, classes) votes of the nearest ``k`` rings."""
        rings = rings.keep(rings.numbers < k)
        votes = self._exemplars.weights[rings.exemplars]
        if self.voting == "inverse_distance":
            votes = votes / (rings.distances + _EPSILON)
        elif self.voting == "inverse_linear" and k > 1:
            nearest, farthest = rings.distance_of(0), rings.distance_of(k - 1)
            # With fewer than k rings the farthest is NaN, and all vote alike.
            closeness = (farthest - rings.distances) / (farthest - nearest)
            votes = votes * np.nan_to_num(closeness, nan=1)
        n_classes = len(self.schema.classes)
        keys = rings.queries * n_classes + self._exemplars.classes[rings.exemplars]
        return totals(keys, votes, rings.n_queries * n_classes).reshape(-1, n_classes)

    def _leaders(self, votes: Floats) -> Bools:
        # Not relative to a huge vote: under inverse distance, small ones decide between copies.
        most = votes.max(axis=1, keepdims=True)
        leaders: Bools = votes >= most - TOLERANCE * np.minimum(most, 1.0)
        return leaders

    def _to_json(self) -> dict[str, Any]:
        return {
            "k": self.k,
            "metric": self.metric,
            "voting": self.voting,
            "feature_weights": self._feature_weights,
            "labels": self._examples.class_codes,
            "row_weights": self._examples.weights,
            "columns": list(map(cells_of, self._examples.encoded)),
        }

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> MemoryModel:
        labels = saved["labels"].integers(None, at_most=len(schema.classes) - 1)
        n_rows, n_features = len(labels), len(schema.features)
        if not n_rows:
            raise saved["labels"].error("there must be at least one row.")
        row_weights = None
        if given := saved.get("row_weights"):
            row_weights = np.array([item.number(0, _HEAVIEST) for item in given.items(n_rows)])
            if not row_weights.all():
                raise given.error("every row must weigh more than 0.")
        cells = saved["columns"].items(n_features)
        columns = tuple(map(_read_column, cells, schema.features, [n_rows] * n_features))
        return cls(
            schema,
            Dataset(columns, n_rows, NominalColumn(schema.target, labels), None, row_weights),
            tuple(item.number(0, _HEAVIEST) for item in saved["feature_weights"].items(n_features)),
            saved["k"].integer(at_least=1),
            saved["metric"].choice(METRICS, "metric"),
            saved["voting"].choice(VOTINGS, "kind of voting"),
        )

    @cached_property
    def _exemplars(self) -> Exemplars:
        return Exemplars.of(self._examples, self.metric, self._feature_weights)

    @cached_property
    def _precedence(self) -> Ints:
        """The classes that training has, in the order in which they win ties."""
        codes = self._examples.class_codes
        classes, first_rows = np.unique(codes, return_index=True)
        weights = np.bincount(codes, self._examples.weights)[classes]
        return classes[np.lexsort((first_rows, -np.rint(weights / weights.max() / TOLERANCE)))]


def _read_column(saved: JsonReader, feature: Feature, n_rows: int) -> Column:
    if feature.kind == "text":
        raise saved.error("a memory-based model cannot have a text feature.")
    if feature.kind == "numeric":
        return NumericColumn(feature, saved.floats(n_rows, missing=True))
    codes = saved.integers(n_rows, at_least=UNKNOWN, at_most=len(feature.values) - 1)
    return NominalColumn(feature, codes)


def _nearest_rings(distances: Floats, count: int, tolerance: float) -> _Rings:
    """Return each query's ``count`` nearest rings, given (exemplars, queries) distances.

    Distances share a ring when no gap above the tolerance parts them.
    """
    n_exemplars, n_queries = distances.shape
    reach = _reach(distances, count, gap=tolerance * n_exemplars)
    pairs = np.flatnonzero(distances <= reach)
    near = distances.take(pairs)
    order = np.lexsort((near, pairs % n_queries))
    near = near[order]
    exemplars, queries = np.divmod(pairs[order], n_queries)

    firsts = run_starts(queries)
    begins = np.diff(near, prepend=0.0) > tolerance
    begins[firsts] = True
    ring = begins.cumsum() - 1
    rings = _Rings(queries, exemplars, near[begins][ring], ring - ring[firsts][queries], n_queries)
    return rings.keep(rings.numbers < count)


def _reach(distances: Floats, count: int, gap: float) -> Floats:
    """Return, for each query, a distance within which its ``count`` nearest rings lie.

    Any ``count`` distances that are a gap apart lie in different rings, so the last is such a
    bound. Taking them from the minima of groups of exemplars makes it tight, and spares a sort.
    """
    n_groups = 16 * count
    whole = len(distances) // n_groups * n_groups
    if whole:
        distances = distances[:whole].reshape(-1, n_groups, distances.shape[1]).min(axis=0)
    sample = np.sort(distances.T, axis=1)
    rings_passed = (np.diff(sample, axis=1, prepend=-np.inf) > gap).cumsum(axis=1)
    reach: Floats = np.where(rings_passed >= count, sample, np.inf).min(axis=1) + gap
    return reach


_MOST_TABULATED_LEVELS = 64
_FARTHEST = 1e100  # in training ranges; sums of such differences cannot overflow


@frozen(eq=False)
class _Feature:
    """One feature, as a part of the distance. Its levels are the values that training has.

    The missing value is one of them, if it occurs. Given every feature's cells, a part's
    ``differences`` are (levels, queries), and weighted.
    """

    position: int
    weight: float
    n_levels: int


@frozen(eq=False)
class _Overlap(_Feature):
    """Two nominal values differ by 0 if they are the same, and otherwise by 1."""

    codes: Ints

    def differences(self, cells: Sequence[Any]) -> Floats:
        return np.where(self.codes[:, np.newaxis] == cells[self.position], 0.0, self.weight)


@frozen(eq=False)
class _ValueDifference(_Feature):
    """Values a and b differ by ½ Σ_c |P(c | a) − P(c | b)| = Σ_c max(P(c | a) − P(c | b), 0).

    A value that training lacks differs from all others by 1.
    """

    level_of_code: Ints
    """``n_levels`` for a value that training lacks."""
    profiles: Floats
    """(classes, levels): P(class | value)."""

    def differences(self, cells: Sequence[Any]) -> Floats:
        levels: Ints = self.level_of_code.take(cells[self.position])
        if self.n_levels <= _MOST_TABULATED_LEVELS:
            return self._all_pairs.take(levels, axis=1)
        asked, places = distinct(levels, self.n_levels + 1)
        return self._table(asked).take(places, axis=1)

    @cached_property
    def _all_pairs(self) -> Floats:
        return self._table(np.arange(self.n_levels + 1))

    def _table(self, asked: Ints) -> Floats:
        table = np.empty((len(asked), self.n_levels))
        step = max(1, BLOCK_CELLS // self.profiles.size)
        for start in range(0, len(asked), step):
            theirs = self.profiles.take(asked[start : start + step], axis=1, mode="clip")
            classes = theirs.any(axis=1)  # no other class adds to the second form of the sum
            excess = theirs[classes, :, np.newaxis] - self.profiles[classes, np.newaxis]
            np.maximum(excess, 0.0, out=excess).sum(axis=0, out=table[start : start + step])
        table[asked == self.n_levels] = 1.0
        return np.multiply(table.T, self.weight, order="C")


@frozen(eq=False)
class _Interval(_Feature):
    """Numbers differ by |a − b| / training range, and a number and a missing value by 1."""

    halves: Floats
    """Half of each distinct training number, ascending. A missing value is the next level."""

    def differences(self, cells: Sequence[Any]) -> Floats:
        asked = cells[self.position] / 2
        table = np.empty((len(self.halves) + 1, len(asked)))
        known, missing = table[:-1], np.isnan(asked)
        # The difference of two halves cannot overflow.
        span = float(self.halves[-1] - self.halves[0]) if len(self.halves) else 0.0
        if span > 0:
            with np.errstate(over="ignore"):
                theirs = ((asked - self.halves[0]) / span).clip(-_FARTHEST, _FARTHEST)
            ours = (self.halves - self.halves[0]) / span
            np.subtract((ours * self.weight)[:, np.newaxis], theirs * self.weight, out=known)
            np.abs(known, out=known)
            known[:, missing] = self.weight
        else:
            known[:] = np.where(self.halves[:, np.newaxis] == asked, 0.0, self.weight)
        table[-1] = np.where(missing, 0.0, self.weight)
        return table[: self.n_levels]


@frozen(eq=False)
class _Joined:
    """Two parts of the distance. Its levels are the pairs of theirs that training has.

    Rows that agree on a part share the sum over it, which saves most of the work where features
    have few values or one common value.
    """

    left: _Part
    right: _Part
    left_levels: Ints
    """Ascending, so that they are 0, 1, 2, ... if ``left`` alone tells the levels apart."""
    right_levels: Ints
    n_levels: int

    def differences(self, cells: Sequence[Any]) -> Floats:
        table = self.left.differences(cells)
        if len(table) < self.n_levels:
            table = table.take(self.left_levels, axis=0)
        table += self.right.differences(cells).take(self.right_levels, axis=0)
        return table


_Part: TypeAlias = _Overlap | _ValueDifference | _Interval | _Joined


@frozen(eq=False)
class Exemplars:
    """The distinct training rows, each with its class and the weight of all its copies."""

    _all_features: _Part | None
    points: Ints
    """Ascending numbers that exemplars share if they differ only in their class."""
    rows: Ints
    """A training row that is a copy of each exemplar."""
    of_row: Ints
    """The exemplar of each training row."""
    classes: Ints
    weights: Floats
    """Scaled so that the heaviest is about 1."""

    @classmethod
    def of(cls, data: Dataset, metric: str, feature_weights: Sequence[float]) -> Exemplars:
        def part(start: int, stop: int) -> tuple[_Part, Ints]:
            """Return the part for a run of features, and each training row's level in it."""
            if stop - start == 1:
                single, levels = _single(data, start, metric, feature_weights[start])
                return single, levels.astype(np.intp)
            middle = (start + stop) // 2
            (left, lefts), (right, rights) = part(start, middle), part(middle, stop)
            keys = lefts * right.n_levels + rights
            pairs, levels = distinct(keys, left.n_levels * right.n_levels)
            return _Joined(left, right, *unpack(pairs, right.n_levels), len(pairs)), levels

        n_features, n_classes = len(data.encoded), len(data.classes)
        whole, levels = part(0, n_features) if n_features else (None, np.zeros(len(data), np.intp))
        keys = levels * n_classes + data.class_codes
        keys, rows, of_row = np.unique(keys, return_index=True, return_inverse=True)
        points, classes = unpack(keys, n_classes)
        weights = np.bincount(of_row, data.weights).astype(np.float64)
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])  # exact, and at most 1
        return cls(whole, points, rows, of_row, classes, weights)

    def distances(self, cells: Sequence[Floats | Ints], n_queries: int) -> Floats:
        """Return (exemplars, queries) sums of weight × difference, given each feature's cells."""
        if self._all_features is None:
            return np.zeros((len(self.rows), n_queries))
        return self._all_features.differences(cells).take(self.points, axis=0)


def cells_of(column: Column) -> Floats | Ints:
    """Return a numeric column's numbers, or a nominal one's codes."""
    return column.numbers if isinstance(column, NumericColumn) else column.codes


def _single(data: Dataset, position: int, metric: str, weight: float) -> tuple[_Part, Ints]:
    """Return how a feature's values differ, and each training row's level."""
    if isinstance(column := data.encoded[position], NumericColumn):
        numbers, codes = column.ranking.levels, column.ranking.codes
        n_levels = len(numbers) + bool(column.missing.any())
        return _Interval(position, weight, n_levels, numbers / 2), codes % n_levels
    assert isinstance(column, NominalColumn)
    n_codes = len(column.feature.values) + 2  # with an unseen value, and the missing one
    found, levels = distinct(column.codes + 1, n_codes)
    codes, n_levels, n_classes = found - 1, len(found), len(data.classes)
    if metric == "overlap":
        return _Overlap(position, weight, n_levels, codes), levels
    level_of_code = np.full(n_codes, n_levels)
    level_of_code[codes] = np.arange(n_levels)
    keys = data.class_codes.astype(np.intp) * n_levels + levels
    counts = np.bincount(keys, data.weights, n_classes * n_levels).reshape(n_classes, n_levels)
    profiles = counts / counts.sum(axis=0)
    return _ValueDifference(position, weight, n_levels, level_of_code, profiles), levels
