"""Gather a file's cells column by column, keeping each distinct text once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError, Option, Part, quoted
from cuelearn.data._columns import UNKNOWN
from cuelearn.data._schema import Feature, Kind
from cuelearn.data.formats._source import LITERAL, Batch, Cell, Field, Source
from cuelearn.data.formats._spelling import decimal_mark, is_code, to_number, to_numbers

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
    marks: Mapping[str, int]
    """The marks that were read as unknown values, each with its first line."""
    literals: Collection[str]
    """The texts that quotes have shown to be no such marks."""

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

    def fault(self, text: Cell, *parts: Part) -> DataError:
        """Return an error at the first line that holds this text."""
        line = self.line_of(text)
        return DataError(*parts, file=self.source.path, line=line, column=self.field.name)

    def warn(self, topic: Hashable, text: str, *parts: Part) -> None:
        """Warn at the first line that holds this text, starting with the column's name."""
        name, line = self.field.name, self.marks.get(text) or self.line_of(text)
        self.source.warn_once(topic, f"{quoted(name)} ", *parts, line=line, column=name)

    def without(self, marks: Collection[str]) -> Texts:
        """Return the column with these texts read as unknown."""
        lines = {text: self.line_of(text) for text in marks if text in self.texts}
        kept = np.array([text not in lines for text in self.texts], dtype=bool)
        return evolve(self._keeping(kept), marks={**self.marks, **lines}) if lines else self

    def take(self, rows: Bools) -> Texts:
        part = evolve(self, codes=self.codes[rows], lines=self.lines[rows])
        return part._keeping(np.bincount(part.codes + 1, minlength=len(self.texts) + 1)[1:] > 0)

    def as_numbers(self) -> Floats:
        for text, number in zip(self.texts, self.numbers, strict=True):
            if number is None or not math.isfinite(number):
                _check_unknown(self.source, self.field, text, self.line_of(text))
        return np.array([*self.numbers, math.nan]).take(self.codes)

    def _keeping(self, kept: Bools) -> Texts:
        lookup = np.append(np.where(kept, kept.cumsum() - 1, UNKNOWN), UNKNOWN).astype(np.int32)
        texts = [self.texts[code] for code in kept.nonzero()[0].tolist()]
        return evolve(self, texts=texts, codes=lookup.take(self.codes))


@frozen(eq=False)
class Numbers:
    """A column that is surely numeric, and how its first rows are written."""

    numbers: Floats
    sample: Texts

    def take(self, rows: Bools) -> Numbers:
        return Numbers(self.numbers[rows], self.sample)


@frozen(eq=False)
class Gathered:
    """Some rows of a file, by column, and the line on which each row starts."""

    columns: dict[int, Texts | Numbers]
    lines: Ints
    weights: Floats | None

    def take(self, rows: Bools) -> Gathered:
        columns = {at: column.take(rows) for at, column in self.columns.items()}
        return Gathered(
            columns, self.lines[rows], None if self.weights is None else self.weights[rows]
        )


def gather(
    source: Source,
    batches: Iterable[Batch],
    kinds: Mapping[int, Kind | None],
    like: Mapping[int, Feature],
) -> Gathered:
    """Read the columns at these positions, each of a known kind or of one yet to be inferred."""
    gatherers = {
        at: _Gatherer(source, source.fields[at], kind, source.marks(like.get(at)))
        for at, kind in kinds.items()
    }
    numeric = [at for at, kind in kinds.items() if kind in (None, "numeric")]
    lines: list[Ints] = [np.empty(0, dtype=np.intp)]
    weights: list[float] = []
    for batch in batches:
        if source.seeks_decimal:
            _find_decimal(source, [batch.columns[at] for at in numeric], int(batch.lines[0]))
        lines.append(batch.lines)
        weights.extend(batch.weights or ())
        for position, gatherer in gatherers.items():
            gatherer.add(batch.columns[position], lines)
    all_lines = np.concatenate(lines)
    # Each gatherer is dropped as soon as it is done, so that only one column is held twice.
    columns = {position: gatherers.pop(position).finish(all_lines) for position in kinds}
    return Gathered(columns, all_lines, np.array(weights) if set(weights) - {1} else None)


def _find_decimal(source: Source, columns: Iterable[Sequence[Cell]], line: int) -> None:
    if mark := decimal_mark(columns):
        source.decimal, source.seeks_decimal = mark, False
        if mark == "," and source.delimiter != ";":  # with semicolons it is the rule
            parts = "commas in numbers are read as decimal marks. If that is right, pass "
            source.warn_once("decimal", parts, Option("decimal", ","), ".", line=line)


def _check_unknown(source: Source, field: Field, text: str, line: int) -> None:
    """Refuse a text among numbers that is not a usual mark for an unknown one."""
    number = to_number(text, source.decimal)
    if number is None or not math.isnan(number):
        raise NotANumberError(field, text, line)
    if text != "NA" and "nan" not in text.lower():
        source.warn_once(
            "unknown",
            f"{quoted(field.name)} has {quoted(text)} among numbers, which is read as unknown. "
            "If that is right, pass ",
            source.with_mark(text),
            ".",
            line=line,
            column=field.name,
        )


class _Gatherer:
    def __init__(
        self, source: Source, field: Field, kind: Kind | None, marks: frozenset[str]
    ) -> None:
        self._source, self._field, self._kind, self._marks = source, field, kind, marks
        self._may_be_numeric = kind in (None, "numeric")
        self._places: dict[Cell, int] = defaultdict(count().__next__)
        # Buffers grow in place, where a list of arrays would be held twice while it is joined.
        self._codes, self._numbers = bytearray(), bytearray()
        self._sample: Texts | None = None

    def add(self, cells: Sequence[Cell], lines: list[Ints]) -> None:
        """Take a batch's cells. ``lines`` has an array for every batch so far."""
        if self._sample is not None:
            numbers = to_numbers(cells, self._marks, self._source.decimal)
            if numbers is None:
                numbers = np.array(list(map(self._number, cells, lines[-1].tolist())))
            self._numbers += numbers.data
            return
        self._codes += np.fromiter(map(self._places.__getitem__, cells), np.int32, len(cells)).data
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

    def _texts(self, lines: Ints) -> Texts:
        codes = np.frombuffer(self._codes, np.int32)
        places: dict[str, int] = {}
        lookup, marks, literals = [], dict[str, int](), set()
        for code, cell in enumerate(self._places):
            text = cell and self._source.text(cell)
            if cell and text and cell[-1] == LITERAL:
                literals.add(text)
            elif text is not None and text in self._marks:
                if text not in marks:
                    marks[text] = int(lines[(codes == code).argmax()])
                text = None
            lookup.append(UNKNOWN if text is None else places.setdefault(text, len(places)))
        recoded = np.array(lookup, dtype=np.int32).take(codes)
        return Texts(self._source, self._field, list(places), recoded, lines, marks, literals)

    def _number(self, cell: Cell, line: int) -> float:
        if cell is None or (text := self._source.text(cell)) in self._marks:
            return math.nan
        number = to_number(text, self._source.decimal)
        if number is None or not math.isfinite(number) or (self._kind is None and is_code(text)):
            _check_unknown(self._source, self._field, text, line)
            return math.nan
        return number
