"""Rows as sparse vectors of numbered inputs, which naive Bayes and the network read."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any, ClassVar, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, owners_of, ranges, sum_by_key
from cuelearn.data import Dataset, Feature, NominalColumn, NumericColumn, Schema, TextColumn
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._model import Model

Ngram: TypeAlias = tuple[str, ...]
Entries: TypeAlias = tuple[Ints, Ints, Floats]
"""The row, the column and the value of each cell that is not zero."""

LONGEST_NGRAM = 10
BLOCK_CELLS = 2**18
"""How many numbers a temporary table should hold, so that it stays in the processor's cache."""

_FEWEST_ROWS = 64  # in a block, as each block costs a call for each feature
_MOST_SPREADS = 100.0  # a wilder number would only swamp the other inputs


@frozen(eq=False)
class SparseRows:
    """A table whose row r holds the entries from ``offsets[r]`` up to ``offsets[r + 1]``."""

    offsets: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, entries: Entries, n_rows: int) -> SparseRows:
        rows, columns, values = entries
        order = rows.argsort(kind="stable")
        offsets = np.append(0, np.bincount(rows, minlength=n_rows).cumsum())
        return cls(offsets, columns[order], values[order])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def rows(self) -> Ints:
        """The row of each entry."""
        return owners_of(self.lengths)

    def take(self, rows: Ints) -> SparseRows:
        lengths = self.lengths[rows]
        entries = ranges(self.offsets[rows], lengths)
        offsets = np.append(0, lengths.cumsum())
        return SparseRows(offsets, self.columns[entries], self.values[entries])

    def narrowed(self) -> SparseRows:
        """Return a copy of half the size, for a table that is kept while a model is trained."""
        columns, values = self.columns.astype(np.int32), self.values.astype(np.float32)
        return SparseRows(self.offsets, columns, values)

    def keep(self, entries: Bools) -> SparseRows:
        offsets = np.append(0, entries.cumsum())[self.offsets]
        return SparseRows(offsets, self.columns[entries], self.values[entries])


@frozen(eq=False)
class ValueInputs:
    """One input for each value of a nominal feature."""

    size: int

    def encode(self, column: NominalColumn, rows: Ints) -> Entries:
        codes = column.codes[rows]
        known = ((codes >= 0) & (codes < self.size)).nonzero()[0]
        return known, codes[known], np.ones(len(known))

    def to_json(self) -> dict[str, Any]:
        return {}


@frozen(eq=False)
class BinInputs:
    """One input for each interval of a numeric feature. A cut belongs to the interval below it."""

    cuts: Floats

    @property
    def size(self) -> int:
        return len(self.cuts) + 1

    def encode(self, column: NumericColumn, rows: Ints) -> Entries:
        numbers = column.numbers[rows]
        known = (~np.isnan(numbers)).nonzero()[0]
        return known, self.cuts.searchsorted(numbers[known]), np.ones(len(known))

    def to_json(self) -> dict[str, Any]:
        return {"cuts": self.cuts}


@frozen(eq=False)
class ScaledInputs:
    """Two inputs for a numeric feature: (number − centre) / spread, and 1 if it is missing."""

    centre: float
    spread: float
    size: ClassVar[int] = 2

    def encode(self, column: NumericColumn, rows: Ints) -> Entries:
        with np.errstate(over="ignore"):
            scaled = (column.numbers[rows] - self.centre) / self.spread
        missing = np.isnan(scaled)
        values = np.where(missing, 1.0, scaled.clip(-_MOST_SPREADS, _MOST_SPREADS))
        return np.arange(len(rows)), missing.astype(np.intp), values

    def to_json(self) -> dict[str, Any]:
        return {"centre": self.centre, "spread": self.spread}


@frozen(eq=False)
class NgramInputs:
    """One input for each of some runs of words: its count in a text, or else its presence."""

    ngrams: tuple[Ngram, ...]
    counted: bool

    @property
    def size(self) -> int:
        return len(self.ngrams)

    def encode(self, column: TextColumn, rows: Ints) -> Entries:
        texts = [
            list(map(self._numbers.get, ngrams_of(tokens, self._longest), repeat(-1)))
            for tokens in column.take(rows).cells()
        ]
        numbers = np.fromiter(chain.from_iterable(texts), dtype=np.intp)
        places = owners_of(np.fromiter(map(len, texts), dtype=np.intp))
        known = (places * self.size + numbers)[numbers >= 0]
        keys, counts = sum_by_key(known, None, len(rows) * self.size)
        places, numbers = np.divmod(keys, max(self.size, 1))
        return places, numbers, counts if self.counted else np.ones(len(keys))

    def to_json(self) -> dict[str, Any]:
        return {"ngrams": self.ngrams}

    @cached_property
    def _numbers(self) -> dict[Ngram, int]:
        return {ngram: number for number, ngram in enumerate(self.ngrams)}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.ngrams), default=0)


Inputs: TypeAlias = ValueInputs | BinInputs | ScaledInputs | NgramInputs


def read_inputs(saved: JsonReader, schema: Schema, *, counted: bool) -> tuple[Inputs, ...]:
    """Return each feature's saved inputs: counts and intervals, or else presence and scales."""
    pairs = zip(saved.items(len(schema.features)), schema.features, strict=True)
    return tuple(_read(item, feature, counted) for item, feature in pairs)


def _read(saved: JsonReader, feature: Feature, counted: bool) -> Inputs:
    if feature.kind == "nominal":
        if saved.content != {}:
            raise saved.error("expected {} for a nominal feature, whose values are its inputs.")
        return ValueInputs(len(feature.values))
    if feature.kind == "numeric" and counted:
        cuts = saved["cuts"].floats(None)
        if (cuts[1:] <= cuts[:-1]).any():
            raise saved["cuts"].error("the cuts must ascend.")
        return BinInputs(cuts)
    if feature.kind == "numeric":
        if not (spread := saved["spread"].number(at_least=0)):
            raise saved["spread"].error("the spread must be above 0.")
        return ScaledInputs(saved["centre"].number(), spread)
    ngrams = []
    for item in saved["ngrams"]:
        ngrams.append(ngram := tuple(word.string() for word in item))
        if not 1 <= len(ngram) <= LONGEST_NGRAM:
            raise item.error(f"an n-gram must have from 1 to {LONGEST_NGRAM} words.")
    saved["ngrams"].check_distinct(ngrams)
    return NgramInputs(tuple(ngrams), counted)


def ngrams_of(tokens: Sequence[str] | None, longest: int) -> Iterator[Ngram]:
    """Return every run of up to ``longest`` tokens."""
    tails = [tokens[start:] for start in range(longest)] if tokens else []
    return chain.from_iterable(zip(*tails[: n + 1], strict=False) for n in range(len(tails)))


def vectors(inputs: Sequence[Inputs], data: Dataset, rows: Ints) -> Iterator[SparseRows]:
    """Yield these rows of aligned data, a block at a time, as (rows, inputs) tables.

    A whole table would take several times the memory of the data.
    """
    tokens = sum(len(column.codes) for column in data.encoded if isinstance(column, TextColumn))
    step = max(_FEWEST_ROWS, BLOCK_CELLS // (1 + len(inputs) + 2 * tokens // max(len(data), 1)))
    for start in range(0, len(rows), step):
        block, first = rows[start : start + step], 0
        parts: list[Entries] = [(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))]
        for own, column in zip(inputs, data.encoded, strict=True):
            places, numbers, values = own.encode(column, block)  # type: ignore[arg-type]
            parts.append((places, numbers + first, values))
            first += own.size
        places, numbers, values = map(np.concatenate, zip(*parts, strict=True))
        del parts
        yield SparseRows.of((places, numbers, values), len(block))


@frozen(eq=False, repr=False)
class BlockwiseModel(Model):
    """``predict`` keeps only each block's winners, so it needs no (rows, classes) table."""

    @property
    def features_used(self) -> tuple[str, ...]:
        return self.schema.feature_names

    @abstractmethod
    def _decisions(self, data: Dataset) -> Iterator[tuple[Floats, Ints]]:
        """Yield the probabilities and the winners of successive runs of aligned rows."""

    def _probabilities(self, data: Dataset) -> Floats:
        return self._decide(data)[0]

    def _winners(self, data: Dataset) -> Ints:
        return np.concatenate([np.zeros(0, np.intp), *(own for _, own in self._decisions(data))])

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        probabilities = np.empty((len(data), len(self.schema.classes)))
        winners = np.empty(len(data), dtype=np.intp)
        start = 0
        for shares, own in self._decisions(data):
            rows = slice(start, start := start + len(own))
            probabilities[rows], winners[rows] = shares, own
        return probabilities, winners
