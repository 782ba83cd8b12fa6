"""Gather a file's cells column by column, keeping each distinct text once, and encode them."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress, count
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError, Option, Part, quoted, suggestion
from cuelearn.data._alignment import cell_reader, conform
from cuelearn.data._columns import UNKNOWN, Column, NominalColumn, NumericColumn
from cuelearn.data._encoding import in_order, numeric_column, sorted_nominal
from cuelearn.data._inference import (
    Strings,
    find_decimal,
    holds_numbers,
    infer,
    read_dates,
    read_numbers,
    read_text,
)
from cuelearn.data._schema import Feature, Kind
from cuelearn.data._spelling import (
    BOOLEANS,
    MARKS,
    booleans_or_words,
    spell,
    to_number,
    to_numbers,
    unknown_marks,
)
from cuelearn.data._values import Value, as_value
from cuelearn.data.files._source import LITERAL, Batch, Cell, Field, Source

_SURELY_NUMERIC = 1000
"""A column with more distinct numbers than this, and no word so far, is converted as it comes."""

Gathered: TypeAlias = "Strings | Floats"


class Gatherer:
    """Takes one column's cells, a batch at a time. With no kind, they will decide it.

    ``word_marks`` may mean unknown among its words, unless the model's feature ``like`` has them.
    """

    def __init__(
        self,
        source: Source,
        at: int,
        kind: Kind | None,
        word_marks: frozenset[str] | None,
        like: Feature | None = None,
    ) -> None:
        self._source, self._name, self._kind = source, source.fields[at].name, kind
        self._known = like.codes if like else {}
        self._word_marks = (
            None if source.is_typed or source.layout.missing is not None else word_marks
        )
        self._may_be_numeric = kind in (None, "numeric") and not holds_dates(source, at, like)
        self._places: dict[Cell, int] = defaultdict(count().__next__)
        # Buffers grow in place, where a list of arrays would be held twice while it is joined.
        self._codes, self._numbers = bytearray(), bytearray()
        self._stated: dict[Any, Any] = dict.fromkeys(source.layout.missing or ())

    def add(self, cells: Sequence[Cell], lines: list[Ints]) -> None:
        """Take a batch's cells. ``lines`` has an array for every batch so far."""
        if self._numbers:
            known = list(map(self._stated.get, cells, cells)) if self._stated else cells
            if (numbers := to_numbers(known, self._decimal())) is not None:
                self._numbers += numbers.data
                return
        self._codes += np.fromiter(map(self._places.__getitem__, cells), np.int32, len(cells)).data
        if self._numbers:
            self._convert(self._strings(lines[-1]))
        elif self._may_be_numeric and len(self._places) > _SURELY_NUMERIC:
            so_far = self._strings(np.concatenate(lines))
            decimal = find_decimal(so_far)
            # Whether 1.200 is 1200 may be shown only by another column, at the end.
            is_unclear = so_far.marked and not (decimal or so_far.notation.lists_with_commas)
            self._may_be_numeric = not is_unclear and to_numbers(so_far.texts, decimal) is not None
            if self._may_be_numeric:
                self._convert(so_far)

    def finish(self, lines: Ints) -> Gathered:
        return np.frombuffer(self._numbers) if self._numbers else self._strings(lines)

    def _decimal(self) -> str:
        return self._source.notation.decimals.get(self._name, "")

    def _convert(self, cells: Strings) -> None:
        try:
            self._numbers += read_numbers(cells, self._kind is None).numbers.data
        except DataError as error:
            raise DataError(error, *(() if self._kind else cells.as_it_stands())) from None
        self._places, self._codes = defaultdict(count().__next__), bytearray()

    def _strings(self, lines: Ints) -> Strings:
        source = self._source
        texts = [cell and source.text(cell) for cell in self._places]
        are_literal = [bool(cell and cell[-1] == LITERAL) for cell in self._places]
        marks = source.marks() - ({""} & self._known.keys())
        if self._word_marks and not MARKS.isdisjoint(filter(None, texts)):
            context = [*filter(None, texts), *map(spell, self._known)]
            marks |= unknown_marks(context, self._word_marks).difference(self._known)
        places: dict[str, int] = {}
        lookup = [
            UNKNOWN
            if text is None or (text in marks and not is_literal)
            else places.setdefault(text, len(places))
            for text, is_literal in zip(texts, are_literal, strict=True)
        ]
        codes = np.array(lookup, dtype=np.int32).take(np.frombuffer(self._codes, np.int32))
        literals = set(filter(None, compress(texts, are_literal)))
        return Strings(self._name, list(places), codes, source.notation, lines, literals)


def holds_dates(source: Source, at: int, like: Feature | None) -> bool:
    """Say whether the file or the model says that a column's cells spell dates."""
    field = source.fields[at]
    return field.dated or (like is not None and like.dated and field.kind != "numeric")


def gather(
    batches: Iterable[Batch], gatherers: dict[int, Gatherer]
) -> tuple[dict[int, Gathered], Ints, Floats | None]:
    """Return the columns at these positions, the line on which each row starts, and its weight."""
    lines: list[Ints] = [np.empty(0, dtype=np.intp)]
    weights: list[float] = []
    for batch in batches:
        lines.append(batch.lines)
        weights.extend(batch.weights or ())
        for position, gatherer in gatherers.items():
            gatherer.add(batch.columns[position], lines)
    all_lines = np.concatenate(lines)
    # Each gatherer is dropped as soon as it is done, so that only one column is held twice.
    columns = {position: gatherers.pop(position).finish(all_lines) for position in list(gatherers)}
    for cells in columns.values():  # one that shows the decimal mark settles it for the others
        if isinstance(cells, Strings) and holds_numbers(cells):
            find_decimal(cells)
    return columns, all_lines, np.array(weights) if set(weights) - {1} else None


def take_rows(cells: Gathered, rows: Bools) -> Gathered:
    if not isinstance(cells, Strings):
        return cells[rows]
    assert cells.lines is not None
    part = evolve(cells, codes=cells.codes[rows], lines=cells.lines[rows])
    return without(part, np.bincount(part.codes + 1, minlength=len(cells.texts) + 1)[1:] == 0)


def without(cells: Strings, are_dropped: Bools) -> Strings:
    """Return a column in which some of the texts are unknown."""
    lookup = np.append(np.where(are_dropped, UNKNOWN, (~are_dropped).cumsum() - 1), UNKNOWN)
    texts = list(compress(cells.texts, ~are_dropped))
    return evolve(cells, texts=texts, codes=lookup.astype(np.int32).take(cells.codes))


def encoded(
    source: Source, at: int, cells: Gathered, kind: Kind | None, like: Feature | None = None
) -> Column:
    """Return a column of this kind or of the one that it shows, maybe in a model's terms."""
    field = source.fields[at]
    name = like.name if like else field.name
    column: Column | None
    if not isinstance(cells, Strings):
        column = numeric_column(name, cells)
    elif kind == "text":
        return read_text(name, _decoded(cells) if field.as_json else cells.texts, cells.codes)
    elif kind == "numeric":
        column = read_dates(cells) if holds_dates(source, at, like) else read_numbers(cells)
    elif kind == "nominal" or (column := infer(cells)) is None:
        return _nominal(source, field, cells, like)
    if isinstance(column, NumericColumn) and not column.feature.dated:
        decimal = source.notation.decimals.get(field.name, "")
        if marks := {to_number(mark, decimal) for mark in source.marks()} - {None}:
            is_marked = np.isin(column.numbers, np.array(list(marks)))  # -999 is also -999.0
            column = numeric_column(name, np.where(is_marked, math.nan, column.numbers))
    return conform(column, like) if like else column


def _nominal(source: Source, field: Field, cells: Strings, like: Feature | None) -> NominalColumn:
    """Return a column with the values that its file declares, or else with those that occur."""
    listed = _declared(field, cells)
    if like is not None:
        found = map(cell_reader(like), _decoded(cells) if field.as_json else cells.texts)
        return sorted_nominal(like.name, [*found, None], cells.codes)
    texts = cells.texts if listed is None else listed
    if not source.is_typed:  # a spreadsheet changes the case of these two words
        texts = [text.lower() if text.lower() in BOOLEANS else text for text in texts]
    values = _decoded(cells, texts) if field.as_json else booleans_or_words(texts)
    if listed is None:
        return sorted_nominal(field.name, [*values, None], cells.codes)
    if len(set(values)) < len(values):  # such as {true, TRUE}
        values = list(listed)
    places = {text: place for place, text in enumerate(listed)}
    codes = np.array([*map(places.get, cells.texts), UNKNOWN], dtype=np.int32).take(cells.codes)
    feature = Feature(field.name, "nominal", tuple(values), declared=True, ordered=field.ordered)
    if not field.inferred:
        return NominalColumn(feature, codes)
    inferred = sorted_nominal(field.name, [*values, None], codes).take(np.arange(len(codes)))
    return in_order(inferred, values) if field.ordered else inferred


def _declared(field: Field, cells: Strings) -> Sequence[str] | None:
    """Return the values that the file declares, if it does, and refuse any other."""
    name, most = quoted(field.name), field.most_values
    if most is not None and len(cells.texts) > most:
        problem = f" is one value too many: {name} is declared as discrete {most}."
        raise cells.fault(cells.texts[most], quoted(cells.texts[most]), problem)
    if field.values is None:
        return None if most is None else cells.texts
    declared = set(field.values)
    for text in (text for text in cells.texts if text not in declared):
        advice: list[Part] = [suggestion(text, field.values)]
        if text == "N/A":
            advice = ["In C5.0's files it means 'not applicable'. To read it as unknown, pass "]
            advice += [Option("missing", [*sorted(cells.notation.missing or ()), text]), "."]
        raise cells.fault(text, f"{quoted(text)} is not a declared value of {name}. ", *advice)
    return field.values


def _decoded(cells: Strings, texts: Sequence[str] | None = None) -> list[Value]:
    """Return the values that a column's texts spell in JSON, with lists as tuples."""

    def decode(text: str) -> Value:
        with suppress(ValueError, RecursionError):
            return as_value(_with_tuples(json.loads(text)), cells.name)
        raise DataError(
            f"the comment above {quoted(cells.name)} says that its values are JSON, but "
            f"{quoted(text)} is not.",
            file=cells.notation.file,
            column=cells.name,
        )

    return list(map(decode, cells.texts if texts is None else texts))


def _with_tuples(parsed: Any) -> Any:
    return tuple(map(_with_tuples, parsed)) if isinstance(parsed, list) else parsed
