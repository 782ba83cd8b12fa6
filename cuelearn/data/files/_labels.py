"""Check a file's labels, and refuse a row or a column that would make false classes."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable

import numpy as np
from attrs import evolve

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError, Option, Part, listed, quoted, warn
from cuelearn.data._columns import Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._dates import date_readings
from cuelearn.data._inference import FEW, SPREADSHEET_ERRORS, Strings, are_amounts, warn_of_amounts
from cuelearn.data._spelling import MARKS, spell, to_number, two_spellings
from cuelearn.data._values import Value
from cuelearn.data.files._cells import encoded, without
from cuelearn.data.files._plan import Plan
from cuelearn.data.files._source import Source

_FEWEST_ROWS = 8  # for a pattern to be more than chance
_MOST_APART = 3  # rows, as a title or some totals have
_ROUNDING = 0.05  # how far a mean, as shown, may be from the true one, in standard deviations
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|(sum|mean|average):?", re.IGNORECASE)


def labelled_rows(source: Source, plan: Plan, cells: Strings) -> tuple[Strings, Bools]:
    """Return the labels and which rows have one. Refuse a row without, unless told to skip it."""
    name = quoted(cells.name)
    if source.layout.missing is None and not source.is_typed and plan.target not in plan.accepted:
        # Unlike a feature's NA, this one would make a class, so it must be plainly meant.
        meant = {*cells.literals, *(plan.schema.classes if plan.schema else ())}
        cells = without(cells, np.isin(cells.texts, list({"NA", "nan"} - meant)))
    has_label = cells.codes >= 0
    if (
        plan.is_target_assumed
        and not source.is_typed
        and 2 * np.count_nonzero(has_label) < len(has_label)
    ):
        raise _no_target(source, cells.name, "is mostly empty")
    if has_label.all() or not (cells.texts or plan.needs_labels):
        return cells, has_label
    if not cells.texts:
        raise cells.fault(None, f"no row has a label in {name}.")
    if plan.skips_unlabelled:
        problem = f"skipped {(~has_label).sum():,} of {len(has_label):,} rows, which have no label."
        warn(cells.fault(None, problem, " This is the first."))
        return cells, has_label
    advice: list[Part] = [
        " To leave out such rows, or one of totals, pass ",
        Option("unlabelled", "skip"),
        ".",
    ]
    if source.is_from_r:
        advice.append(" If NA is a class, put it in quotes as the other words are.")
    elif source.layout.missing is None and not source.is_typed:
        advice += [" If a mark such as ? or NA is a class, pass ", Option("missing", [""]), "."]
    if plan.needs_labels:
        raise cells.fault(None, f"the label, {name}, is missing.", *advice)
    warn(cells.fault(None, f"the label, {name}, is missing, so no labels are read.", *advice))
    return cells, has_label


def label_column(source: Source, plan: Plan, cells: Strings) -> NominalColumn:
    assert plan.target is not None
    field, like = source.fields[plan.target], plan.schema.target if plan.schema else None
    labels = encoded(source, plan.target, cells, "nominal", like and evolve(like, name=field.name))
    assert isinstance(labels, NominalColumn)
    if field.values is None and plan.target not in plan.accepted:
        classes, known = map(spell, labels.feature.values), map(spell, like.values if like else ())
        _check_labels(cells, classes, list(known), field.kind == "numeric")
        if not like and (source.is_typed or not plan.is_target_assumed):
            warn_of_amounts(labels, source.path)
    return labels


def check_default_target(data: Dataset, source: Source, plan: Plan) -> None:
    """Refuse a last column that is like remarks, ids or measurements, and not like classes."""
    name, classes = data.schema.target.name, data.classes
    if len(classes) == 1 < len(data):
        raise _no_target(source, name, f"is {quoted(classes[0])} in every row")
    if len(classes) >= max(_FEWEST_ROWS, 0.95 * len(data)):
        raise _no_target(source, name, "has another value in nearly every row")
    if plan.target not in plan.accepted and are_amounts(data.schema.target, len(data)):
        raise _no_target(source, name, "holds amounts, and cuelearn does no regression")


def _no_target(source: Source, name: str, flaw: str) -> DataError:
    problem = f"the last column, {quoted(name)}, {flaw}, so it may not hold the labels. "
    advice = "If it does, or another does, name it as ", Option("target"), "."
    return DataError(problem, *advice, file=source.path, column=name)


def _check_labels(
    cells: Strings, classes: Iterable[str], known: list[str], is_numeric: bool
) -> None:
    """Refuse labels that are measurements, or slips for one another or for ``known`` classes."""
    advice = cells.as_it_stands()
    if pair := two_spellings(filter(set(classes).__contains__, cells.texts), known):
        problem = f"the labels {quoted(pair[0])} and {quoted(pair[1])} differ only in spelling."
        raise cells.fault(pair[1], problem, " Spell them alike.", *advice)
    for text in sorted(SPREADSHEET_ERRORS.intersection(cells.texts).difference(known)):
        raise cells.fault(text, f"the label {quoted(text)} is a spreadsheet's error.")
    numbers = {text: _number(text) for text in cells.texts if text not in MARKS}
    for text, number in numbers.items() if not known and None not in numbers.values() else ():
        if is_numeric or not (number or 0.0).is_integer():
            problem = f"the target {quoted(cells.name)} holds numbers, such as {text[:20]}, not "
            raise cells.fault(text, problem, "classes. Name another column as the target.", *advice)


def _number(text: str) -> float | None:
    return to_number(text.replace(",", "."))


def check_header(data: Dataset, path: object) -> None:
    """Refuse column names that look more like one more row than like names."""
    columns = [*data.encoded, NominalColumn(data.schema.target, data.class_codes)]
    if len(columns) > 2 and all(c.feature.name == str(at) for at, c in enumerate(columns)):
        return  # as pandas names them
    if sum(map(_votes_for_data, columns)) > 0:
        raise DataError(
            f"the first row looks like data, not like names: {listed(data.feature_names)}. Pass ",
            Option("header", False),
            " if it is data, or else ",
            Option("header", True),
            ".",
            file=path,
        )


def _votes_for_data(column: Column) -> float:
    """Return how far a column's name is like its cells (above 0), or unlike them (below 0)."""
    name, values = column.feature.name, column.feature.values
    if isinstance(column, NominalColumn):
        if len(values) <= FEW**2 and name.lower() in (spell(value).lower() for value in values):
            return 1
        n_single = np.count_nonzero(np.bincount(column.codes + 1, minlength=1)[1:] == 1)
        return -1 if FEW * n_single < len(column) else 0  # would a new value be a surprise?
    if not isinstance(column, NumericColumn) or name in MARKS or column.missing.all():
        return 0
    if column.feature.dated:
        return 2 if date_readings(name) else -math.inf
    if (number := _number(name)) is None:
        return -math.inf
    low, high = float(np.nanmin(column.numbers)), float(np.nanmax(column.numbers))
    is_near = 2 * low - high <= number <= 2 * high - low
    return int(is_near) if number.is_integer() else 2


def check_edge_rows(data: Dataset, source: Source, lines: Ints, known: Collection[Value]) -> None:
    """Refuse a first or last row that holds a header, units, totals or a note."""
    counts = np.bincount(data.class_codes).astype(float)
    counts[[label in known for label in data.classes]] = math.inf
    is_apart = _rows_apart(data, counts)
    if is_apart[:2].any():
        line = int(lines[is_apart.argmax()])
        problem: list[Part] = ["the row shares no value with the others. If it holds units or "]
        problem += ["types, remove it. If it is the header, pass ", Option("skip_rows", line - 1)]
    elif _ends_with_totals(data, counts, is_apart[-1]):
        line, problem = int(lines[-1]), ["the last row looks like totals or a note. Remove it"]
    else:
        return
    advice = ". If it is data, pass ", Option("nominal", [data.schema.target.name]), "."
    raise DataError(*problem, *advice, file=source.path, line=line)


def _rows_apart(data: Dataset, counts: Floats) -> Bools:
    """Say which rows share neither their label nor a value with others, if that is unusual."""
    is_apart: Bools = (counts == 1).take(data.class_codes) & (np.count_nonzero(counts > 1) > 1)
    for column in data.encoded if is_apart[:2].any() or is_apart[-1] else ():
        is_apart &= _says_nothing(column)
    return is_apart if np.count_nonzero(is_apart) <= _MOST_APART else np.zeros_like(is_apart)


def _ends_with_totals(data: Dataset, counts: Floats, is_apart: bool) -> bool:
    label, n_alike = str(data.classes[data.class_codes[-1]]), counts[data.class_codes[-1]]
    (record,) = data.take([-1]).records()
    numbers = [column.numbers for column in data.encoded if isinstance(column, NumericColumn)]
    if is_apart and (numbers or None in record.values() or _number(label) is not None):
        return True
    says_total = any(_TOTAL.fullmatch(str(cell)) for cell in (label, *record.values()))
    is_rare = n_alike == 1 or (_TOTAL.fullmatch(label) and 3 * n_alike < counts.max())
    if says_total and is_rare and counts.max() > 1:
        return True
    # Each number is the sum of those above, and not just by chance.
    numbers = [column for column in numbers if not math.isnan(column[-1])]
    fewest = 3 if says_total else _FEWEST_ROWS
    return all(map(_is_sum, numbers)) and any(
        column[-1] and np.count_nonzero(np.abs(column) > 0) >= fewest for column in numbers
    )


def _says_nothing(column: Column) -> Bools:
    """Say which rows have no value, one that no other has, no sentence, or the mean or the sum."""
    found = column.missing.copy()
    if isinstance(column, NominalColumn):
        found |= np.bincount(column.codes + 1).take(column.codes + 1) == 1
    elif isinstance(column, TextColumn):
        found |= np.diff(column.offsets) < 3
    elif not found[-1]:
        with np.errstate(over="ignore", invalid="ignore"):
            distance = abs(column.numbers[-1] - np.nanmean(column.numbers))
            found[-1] = distance <= _ROUNDING * np.nanstd(column.numbers) or _is_sum(column.numbers)
    return found


def _is_sum(numbers: Floats) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return math.isclose(np.nansum(numbers[:-1]), numbers[-1], rel_tol=1e-6)
