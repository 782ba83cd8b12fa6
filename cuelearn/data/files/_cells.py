"""Gather a file's cells column by column, keeping each distinct text once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import DataError
from cuelearn.data._columns import UNKNOWN
from cuelearn.data._schema import Kind
from cuelearn.data.files._spelling import is_code, plain_numbers, to_number
from cuelearn.data.formats._source import Batch, Cell, Field, Source, fault
from cuelearn.data.formats._spans import Spans

_SURELY_NUMERIC = 1000
"""A column with more distinct numbers than this, and no word so far, is converted as it comes."""


class NotANumberError(Exception):
    """A column that must be numeric has another text. The validator words the message."""

    def __init__(self, field: Field, text: str, line: int) -> None:
        self.field, self.text, self.line = field, text, line


@frozen(eq=False)
class Texts:
    """A column whose rows hold ``texts[codes]``, the texts in order of first appearance."""

    source: Source
    field: Field
    texts: list[str]
    codes: Ints
    lines: Ints

    @cached_property
    def counts(self) -> list[int]:
        """The number of rows that hold each text."""
        counts: list[int] = np.bincount(self.codes + 1, minlength=1)[1:].tolist()
        return counts

    @cached_property
    def numbers(self) -> list[float | None]:
        """The number that each text spells, if any."""
        return [to_number(text, self.source.decimal) for text in self.texts]

    def line_of(self, text: Cell) -> int:
        code = UNKNOWN if text is None else self.texts.index(text)
        return int(self.lines[(self.codes == code).argmax()])

    def fault(self, text: Cell, problem: str) -> DataError:
        """Return an error at the first line that holds this text."""
        return fault(self.source.path, self.line_of(text), problem)

    def as_numbers(self) -> Floats:
        for text, number in zip(self.texts, self.numbers, strict=True):
            if number is None or math.isinf(number):
                raise NotANumberError(self.field, text, self.line_of(text))
        return np.array([*self.numbers, math.nan]).take(self.codes)


@frozen(eq=False)
class Numbers:
    """A column that is surely numeric, and how its first rows are written."""

    numbers: Floats
    sample: Texts


@frozen(eq=False)
class Gathered:
    """Some rows of a file, by column, and the line on which each row starts."""

    columns: dict[int, Texts | Numbers]
    lines: Ints
    weights: Floats | None


def gather(source: Source, batches: Iterable[Batch], kinds: Mapping[int, Kind | None]) -> Gathered:
    """Read the columns at these positions, each of a known kind or of one yet to be inferred."""
    gatherers = {at: _Gatherer(source, source.fields[at], kind) for at, kind in kinds.items()}
    lines: list[Ints] = [np.empty(0, dtype=np.intp)]
    weights: list[float] = []
    for batch in batches:
        lines.append(batch.lines)
        weights.extend(batch.weights or ())
        for position, gatherer in gatherers.items():
            gatherer.add(batch.columns[position], lines)
    all_lines = np.concatenate(lines)
    # Each gatherer is dropped as soon as it is done, so that only one column is held twice.
    columns = {position: gatherers.pop(position).finish(all_lines) for position in kinds}
    return Gathered(columns, all_lines, np.array(weights) if set(weights) - {1} else None)


class _Gatherer:
    def __init__(self, source: Source, field: Field, kind: Kind | None) -> None:
        self._source, self._field, self._kind = source, field, kind
        self._may_be_numeric = kind in (None, "numeric")
        self._places: dict[Cell, int] = defaultdict(count().__next__)
        # Buffers grow in place, where a list of arrays would be held twice while it is joined.
        self._codes, self._numbers = bytearray(), bytearray()
        self._sample: Texts | None = None

    def add(self, cells: Sequence[Cell] | Spans, lines: list[Ints]) -> None:
        """Take a batch's cells. ``lines`` has an array for every batch so far."""
        if self._sample is not None:
            self._numbers += self._convert(cells, lines[-1]).data
            return
        self._codes += self._encode(cells).data
        if self._may_be_numeric and len(self._places) > _SURELY_NUMERIC:
            so_far = self._texts(np.concatenate(lines))
            self._may_be_numeric = self._kind == "numeric" or not (
                None in so_far.numbers or any(map(is_code, so_far.texts))
            )
            if self._may_be_numeric:
                self._numbers += so_far.as_numbers().data
                self._sample = so_far
                self._places.clear()

    def finish(self, lines: Ints) -> Texts | Numbers:
        if self._sample is not None:
            return Numbers(np.frombuffer(self._numbers), self._sample)
        texts = self._texts(lines)
        return Numbers(texts.as_numbers(), texts) if self._kind == "numeric" else texts

    def _encode(self, cells: Sequence[Cell] | Spans) -> Ints:
        if isinstance(cells, Spans):
            found, codes = cells.distinct()
            return self._encode(found).take(codes)
        return np.fromiter(map(self._places.__getitem__, cells), np.int32, len(cells))

    def _texts(self, lines: Ints) -> Texts:
        places: dict[str, int] = {}
        lookup = [
            UNKNOWN if text is None else places.setdefault(text, len(places))
            for text in map(self._source.clean, self._places)
        ]
        codes = np.array(lookup, dtype=np.int32).take(np.frombuffer(self._codes, np.int32))
        return Texts(self._source, self._field, list(places), codes, lines)

    def _convert(self, cells: Sequence[Cell] | Spans, lines: Ints) -> Floats:
        """Return cells as numbers, by the fastest of three ways that each cell allows."""
        if isinstance(cells, Spans):
            numbers, is_done = cells.decimals(self._source.decimal)
            others = (~is_done).nonzero()[0]
            numbers[others] = self._convert(cells.cells(others), lines[others])
            return numbers
        if (plain := plain_numbers(cells, self._source)) is not None:
            return plain
        return np.array(list(map(self._convert_one, cells, lines.tolist())))

    def _convert_one(self, cell: Cell, line: int) -> float:
        text = self._source.clean(cell)
        if text is None:
            return math.nan
        number = to_number(text, self._source.decimal)
        if number is None or math.isinf(number) or (self._kind is None and is_code(text)):
            raise NotANumberError(self._field, text, line)
        return number
