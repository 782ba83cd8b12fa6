"""Make the labels of a file's column, and find the rows that have none."""

from __future__ import annotations

import math

from attrs import evolve

from cuelearn._errors import DataError, Option, Part, listed, quoted, warn
from cuelearn.data._columns import NominalColumn
from cuelearn.data.checks._columns import are_codes, check_for_ids, check_labels
from cuelearn.data.checks._quantities import check_for_regression
from cuelearn.data.files._cells import Texts
from cuelearn.data.files._conversion import nominal_column, nominal_column_like
from cuelearn.data.files._roles import Plan
from cuelearn.data.formats._spelling import spell

_NO_LABEL = ("NA", "NaN", "nan")  # as R and Python write it


def without_false_labels(cells: Texts, plan: Plan) -> Texts:
    """Return the labels with R's NA and the like read as missing, unless they may be classes."""
    if cells.field.values is not None:
        return cells
    known = set(map(spell, plan.schema.classes)) if plan.schema else set()
    pairs = list(zip(cells.texts, cells.numbers, strict=True))
    unknown = [text for text, number in pairs if number is not None and math.isnan(number)]
    is_numeric = None not in cells.numbers and len(unknown) < len(pairs)
    marks = [text for text in unknown if is_numeric or text in _NO_LABEL]
    marks = [text for text in marks if text not in known and text not in cells.literals]
    is_stated = cells.source.layout.missing is not None or plan.target in plan.accepted
    if is_stated or (cells.source.is_typed and not is_numeric):
        return cells
    if marks and are_codes(cells.texts) and not known and not plan.skips_unlabelled:
        advice = "has 'NA', which is read as a class. If it marks rows without a label, pass "
        cells.warn("NA", "NA", advice, Option("missing", ["?", "NA"]), ".")
        return cells
    return cells.without(marks)


def warn_of_skipped(cells: Texts, plan: Plan) -> None:
    count, marks = int((cells.codes < 0).sum()), sorted(set(cells.marks) - {""})
    if count == len(cells.codes):
        raise cells.fault(
            None, f"no row has a label in {quoted(cells.field.name)}.", *_other_target(cells, plan)
        )
    warn(
        f"skipped {count:,} of {len(cells.codes):,} rows, which have no label"
        + f" ({listed(marks)})" * bool(marks)
        + f". The first is on line {cells.line_of(None)}.",
        *_other_target(cells, plan),
        file=cells.source.path,
        column=cells.field.name,
    )


def label_column(cells: Texts, plan: Plan) -> NominalColumn | None:
    name = cells.field.name
    if (cells.codes < 0).any():
        if plan.needs_labels:
            advice = _other_target(cells, plan) or [" Remove any row of units, totals or notes."]
            raise _no_label(cells, ".", *advice)
        if cells.texts:
            warn(_no_label(cells, ", so no labels are read."))
        return None
    is_checked = plan.target not in plan.accepted and cells.field.values is None
    if plan.schema is not None:
        if is_checked:
            check_labels(cells, known=map(spell, plan.schema.classes))
        return nominal_column_like(evolve(plan.schema.target, name=name), cells)
    labels = nominal_column(name, cells)
    if is_checked:
        check_labels(cells)
        if not check_for_ids(labels, cells.source.path, is_target=True):
            check_for_regression(labels, cells.source.path)
    return labels


def _other_target(cells: Texts, plan: Plan) -> list[Part]:
    """Return advice for a last column that is mostly empty, as one of comments is."""
    if not plan.is_target_assumed or (cells.codes < 0).mean() <= 0.5:
        return []
    lead = f" {quoted(cells.field.name)} is the target because it comes last, but is mostly empty."
    return [lead, " If another column has the labels, name it as ", Option("target"), "."]


def _no_label(cells: Texts, *consequence: Part) -> DataError:
    name, line = quoted(cells.field.name), cells.line_of(None)
    mark = next((text for text, first in cells.marks.items() if first == line), "")
    parts: list[Part] = [
        f"the label is missing: {name} has {quoted(mark)}"
        if mark
        else f"the label, {name}, is missing",
        *consequence,
        " To leave out the rows without one, pass ",
        Option("unlabelled", "skip"),
        ".",
    ]
    if mark == "NA" and cells.source.is_from_r:
        parts.append(" If 'NA' is a class, put it in quotes as the other words are.")
    elif mark and cells.source.layout.missing is None:
        parts += [f" If {quoted(mark)} is a class, pass ", Option("missing", [""]), "."]
    return cells.fault(None, *parts)
