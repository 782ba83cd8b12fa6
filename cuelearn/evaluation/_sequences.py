"""Test models of sequences on whole sequences, with the labels that they chose themselves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, count
from operator import ne
from typing import Any

import numpy as np
from attrs import evolve, frozen

from cuelearn._errors import DataError, ModelError, listed
from cuelearn._settings import NONE, integer
from cuelearn.data import Dataset, encode, labelled_dataset
from cuelearn.evaluation._held_out import HeldOut, Interval
from cuelearn.evaluation._inputs import as_labels
from cuelearn.evaluation._markup import Block, Grid
from cuelearn.evaluation._measures import ERROR
from cuelearn.evaluation._resampling import Plan
from cuelearn.evaluation._tables import Table, Tabular, percent
from cuelearn.learners import unfitted_copy
from cuelearn.models import SequenceModel, has_view, labelled_sequences

_MOST_ON_SCREEN = 20


@frozen(eq=False, repr=False, slots=False)
class SequenceEstimate(Tabular):
    """How well a model labels sequences that it was not trained on.

    Attributes:
        models: The model of each fold, or the one that was tested.
    """

    models: tuple[SequenceModel, ...]
    _held_out: HeldOut
    _sequences: list[Any]
    _labels: list[list[Any]]
    _runs: list[list[tuple[Any, ...]]]
    """For each test, the labels that each item got."""

    @property
    def error(self) -> float:
        """The share of the sequences with any wrong label."""
        return float(self._score.value)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of :attr:`error`."""
        return float(self._score.low), float(self._score.high)

    @cached_property
    def item_error(self) -> float:
        """The share of the items that are wrong; if aligned, of the fewest that must change."""
        is_aligned = self.models[0].window.align
        wrong = (
            _edits(runs, true, True)
            if is_aligned
            else sum((t,) != run for t, run in zip(true, runs, strict=True))
            for runs, (_, true, found) in zip(self._runs, self._tests, strict=True)
            if true != found
        )
        return sum(wrong) / max(1, sum(map(len, self._runs)))

    @cached_property
    def edit_error(self) -> float:
        """The labels to insert, delete or replace, for each true one: the phone error rate."""
        edits = (
            _edits([(label,) for label in found], true, False)
            for _, true, found in self._tests
            if true != found
        )
        return sum(edits) / max(1, sum(len(true) for _, true, _ in self._tests))

    def mistakes(self, limit: int | None = None) -> Table:
        """List each wrong ``sequence`` with its ``row`` and its ``true`` and ``predicted`` labels.

        Args:
            limit: The most to list; by default all.
        """
        (integer(at_least=0) | NONE).check(limit, "limit", "mistakes")
        records = [
            {"row": row, "sequence": self._sequences[row], "true": true, "predicted": found}
            for row, true, found in map(self._tests.__getitem__, self._held_out.first_tests)
            if true != found
        ][:limit]
        keys = ("row", "sequence", "true", "predicted")
        rows = [[_shown(record[key]) for key in keys[1:]] for record in records]
        return Table(records, [Grid(keys[1:], rows, 3, _MOST_ON_SCREEN)], {}, keys)

    def to_records(self) -> list[dict[str, Any]]:
        """Return each ``measure`` with its ``value``."""
        names = ["error", "item_error", "edit_error"][: 3 if self.models[0].window.align else 2]
        return [{"measure": name, "value": getattr(self, name)} for name in names]

    def _blocks(self) -> list[Block]:
        rows = [["sequences", *ERROR.column([self._score])], ["items", percent(self.item_error)]]
        if self.models[0].window.align:
            rows.append(["labels, by edit distance", percent(self.edit_error)])
        return [Grid([f"on {self._held_out}".replace("row", "sequence"), "error"], rows)]

    @cached_property
    def _tests(self) -> list[tuple[int, list[Any], list[Any]]]:
        pairs = zip(self._held_out.rows.tolist(), self._runs, strict=True)
        return [(row, self._labels[row], list(chain(*runs))) for row, runs in pairs]

    @cached_property
    def _score(self) -> Any:
        return self._held_out.error_score(
            np.array([true != found for _, true, found in self._tests])
        )


@frozen
class _Fold:
    learner: Any
    entries: tuple[list[Any], list[Any]]
    rows: tuple[Any, Any]
    n_fits: int = 1

    def run(self) -> tuple[SequenceModel, list[Any]]:
        train = ([own[row] for row in self.rows[0]] for own in self.entries)
        model = unfitted_copy(self.learner).fit(*train).model_
        return model, model.runs(self.entries[0][row] for row in self.rows[1])


def validated(learner: Any, X: Any, y: Any, plan: Plan) -> SequenceEstimate:
    """Return what ``cross_validate`` does. Copies of a sequence stay in one fold."""
    entries = labelled_sequences(X, y, learner.align)
    held_out = plan.held_out(_rows(entries[0]))
    done = plan.runner.run([_Fold(learner, entries, rows) for rows in held_out.folds])
    models, runs = zip(*done, strict=True)
    return SequenceEstimate(models, held_out, *entries, list(chain(*runs)))


def tested(model: SequenceModel, X: Any, y: Any, interval: Interval) -> SequenceEstimate:
    """Return what ``evaluate`` does."""
    sequences, labels = _labelled(model, X, y)
    held_out = HeldOut.checked(_rows(sequences), None, interval, "evaluate")
    return SequenceEstimate((model,), held_out, sequences, labels, model.runs(sequences))


def _labelled(model: SequenceModel, X: Any, y: Any) -> tuple[list[Any], list[list[Any]]]:
    """Return the sequences, and their labels with the model's types: ``1`` for ``"1"``."""
    sequences, labels = labelled_sequences(X, y, model.window.align)
    found = list(dict.fromkeys(chain(*labels)))
    own = as_labels(found, model.labels, must_meet=False)
    if found and {*own.values()}.isdisjoint(model.labels):
        raise DataError(
            f"None of the labels ({listed(found)}) is the model's ({listed(model.labels)})."
        )
    return sequences, [[own[label] for label in each] for each in labels]


def _rows(sequences: list[Any]) -> Dataset:
    data = labelled_dataset(Dataset((), len(sequences)), np.zeros(len(sequences), dtype=int))
    copies: Any = encode("spelling", list(map(repr, sequences)), "nominal")
    return evolve(data, grouping=copies) if len(copies.feature.values) < len(data) else data


def _edits(runs: Sequence[tuple[Any, ...]], true: list[Any], is_any_run: bool) -> int:
    """Return Levenshtein's distance. With ``is_any_run``, one edit gives an item any labels."""
    costs = [0, *([len(runs) + 1] * len(true) if is_any_run else range(1, len(true) + 1))]
    for run in runs:
        before, costs, least = costs, [], costs[0]
        for end, cost in enumerate(before):
            least = (
                min(least, cost) if is_any_run else min(cost, before[max(end - 1, 0)], *costs[-1:])
            )
            is_met = end >= len(run) and tuple(true[end - len(run) : end]) == run
            costs.append(min(least + 1, before[end - len(run)]) if is_met else least + 1)
    return costs[-1]


def _shown(sequence: Any) -> str:
    return sequence if isinstance(sequence, str) else " ".join(map(str, sequence))


def changes(old: Any, new: Any, sequences: list[Any], y: Any) -> Iterator[tuple[Any, ...]]:
    """Yield each changed sequence's row, its labels, and the rules of its first changed item."""
    if not (isinstance(old, SequenceModel) and isinstance(new, SequenceModel)):
        raise ModelError("A model of sequences can be compared only with another one.")
    labels = None if y is None else _labelled(new, sequences, y)[1]
    for row, (before, after) in enumerate(
        zip(old.runs(sequences), new.runs(sequences), strict=True)
    ):
        if (was := list(chain(*before))) != (now := list(chain(*after))):
            places = list(compress(count(), map(ne, before, after))) or [0]
            place = places[-1 if new.window.reverse else 0]
            rules = (_rule(model, sequences[row], place) for model in (old, new))
            yield row, was, now, labels and labels[row], *rules


def _rule(model: SequenceModel, sequence: Any, place: int) -> str:
    reason = model.explain(sequence)[: place + 1][-1] if has_view(model) else repr(model)
    return reason if isinstance(reason, str) else str(evolve(reason.rules[0], counts=None))
