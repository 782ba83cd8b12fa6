"""The misclassified rows, each with its values and the reason for its prediction."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import ModelError
from cuelearn._settings import NONE, integer
from cuelearn.data import Column, TextColumn
from cuelearn.evaluation._tables import Block, Grid, Tabular, cell_text, counted, percent
from cuelearn.evaluation.estimates._fold_models import beneath, columns_for
from cuelearn.models import (
    Model,
    records_for,
)

if TYPE_CHECKING:
    from cuelearn.evaluation.estimates._estimate import Estimate

_FIELDS = ("row", "true", "predicted", "confidence", "rule")
_MOST_SHOWN = 20
_MOST_COLUMNS_SHOWN = 8


def mistakes(estimate: Estimate, limit: int | None) -> Mistakes:
    (integer(at_least=0) | NONE).check(limit, "limit", "mistakes")
    first = estimate._exam.first_tests
    tests = first[estimate._wrong[first] & (estimate._exam.shares[first] > 0)]
    confidences: Floats = np.empty(0)
    if len(tests):
        confidences = estimate._probabilities[tests, estimate._places[estimate._answers[tests]]]
    order = np.argsort(-confidences, kind="stable")[:limit]
    return Mistakes(estimate, tests[order], confidences[order], len(tests))


@frozen(eq=False, repr=False)
class Mistakes(Tabular):
    """Misclassified rows, the most confident first, from :meth:`Estimate.mistakes`.

    ``len`` counts them. A printed table has at most eight of the data's columns, and prefers those
    that the models test; the records have all.
    """

    _estimate: Estimate
    _tests: Ints
    _confidences: Floats
    _total: int
    _numbers: Ints | None = None
    """What to call each row of the data, where a command counts a file's rows from 1."""

    @property
    def rows(self) -> Ints:
        """The numbers of the rows, counted from 0, as :meth:`Dataset.take` wants them."""
        return self._estimate._exam.rows[self._tests]

    def __len__(self) -> int:
        return len(self._tests)

    def to_records(self) -> list[dict[str, Any]]:
        """Return each ``row`` with its ``true`` and ``predicted`` class, and all its columns.

        ``confidence`` is the probability of the predicted class. ``rule`` is the rule or path that
        decided, or None if the model gives no reasons. A column with one of these five names gets
        `` (column)`` after it.
        """
        return self._records(self._reasons()[0], self._columns())

    def _blocks(self) -> list[Block]:
        title = f"{counted(self._total, 'mistake')} on {self._estimate._exam}"
        if not len(self):
            return [f"{title}."]
        rules, used = self._reasons()
        columns, data = self._columns(), self._estimate._exam.data
        useful = sorted(columns, key=lambda n: 2 * (n in data.feature_names) - 3 * (n in used))
        columns = {name: columns[name] for name in columns if name in useful[:_MOST_COLUMNS_SHOWN]}
        header = [*_FIELDS[:4], *columns, *["decided by"] * any(rules)]
        rows = []
        for record in self._records(rules, columns):
            row, true, predicted, confidence, rule, *values = record.values()
            cells = [str(row), str(true), str(predicted), percent(confidence)]
            rows.append([*cells, *map(cell_text, values), rule or "-"][: len(header)])
        return [
            f"{title}, the most confident first. Rows count from {int(self._numbers is not None)}.",
            Grid(header, rows, n_labels=3, n_notes=len(header) - 4),
        ]

    def _screen_blocks(self) -> Iterable[Block]:
        """Return the first rows, without finding the reasons for the rest."""
        shown = slice(_MOST_SHOWN)
        first = evolve(self, tests=self._tests[shown], confidences=self._confidences[shown])
        return first._blocks() + [self._and_more(len(self) - len(first))] * (len(self) > len(first))

    def _columns(self) -> dict[str, Column]:
        data = self._estimate._exam.data
        groups = [] if data.grouping is None else [data.grouping]
        kept = map(data.column, data.metadata)
        return {c.feature.name: c for c in (*groups, *kept, *data.encoded)}

    def _records(self, rules: list[str | None], columns: dict[str, Column]) -> list[dict[str, Any]]:
        estimate, rows = self._estimate, self.rows
        true, predicted = (
            [estimate._possible[code] for code in codes[self._tests].tolist()]
            for codes in (estimate._exam.truth, estimate._answers)
        )
        fields = [
            (rows if self._numbers is None else self._numbers[rows]).tolist(),
            true,
            predicted,
            self._confidences.tolist(),
            rules,
        ]
        table: dict[str, list[Any]] = dict(zip(_FIELDS, fields, strict=True))
        for name, column in columns.items():
            cells = column.take(rows).cells()
            if isinstance(column, TextColumn):
                cells = [None if tokens is None else " ".join(tokens) for tokens in cells]
            table[f"{name} (column)" if name in _FIELDS else name] = cells
        return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]

    def _reasons(self) -> tuple[list[str | None], set[str]]:
        """Return the deciding rule of each mistake, and the features that their models use."""
        estimate, exam = self._estimate, self._estimate._exam
        folds = np.searchsorted([span.stop for span in exam.spans], self._tests, side="right")
        rules: list[str | None] = [None] * len(self)
        used: set[str] = set()
        for fold in np.unique(folds).tolist():
            model = beneath(estimate._models[fold])
            if not isinstance(model, Model):
                continue
            used.update(model.features_used)
            if hasattr(model, "explain"):
                own = (folds == fold).nonzero()[0]
                records = records_for(
                    model, columns_for(model, exam.data), exam.rows[self._tests[own]]
                )
                for place, record in zip(own.tolist(), records, strict=True):
                    predicted = estimate._possible[estimate._answers[self._tests[place]]]
                    rules[place] = _deciding_rule(model, record, predicted)
        return rules, used


def _deciding_rule(model: Any, record: dict[str, Any], predicted: Any) -> str | None:
    try:
        explanation = model.explain(record)
    except ModelError:  # it ends in a model without reasons
        return None
    if explanation.label != predicted:  # something else had the last word
        return None
    # With an unknown value a tree follows several paths; the heaviest for this class is shown.
    rule = next((r for r in explanation.rules if r.label == predicted), explanation.rules[0])
    shared = f", one of {len(explanation.rules):,} paths" * (len(explanation.rules) > 1)
    return str(str(rule)) + shared
