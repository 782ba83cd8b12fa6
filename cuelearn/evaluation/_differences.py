"""What a retraining or an edit has changed in a model's behaviour."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn._errors import ModelError
from cuelearn.data import Dataset, Value, labelled_dataset
from cuelearn.evaluation._tables import Block, Grid, Tabular, counted, percent
from cuelearn.learners import warn_of_look_alikes
from cuelearn.models import (
    Model,
    answers_from,
    as_model,
    literal,
    records_for,
)

_MOST_ON_SCREEN = 20


@frozen(eq=False, repr=False)
class ModelDiff(Tabular):
    """The rows to which two models give different classes. Get one from :func:`diff_models`.

    It prints them grouped by the old and the new rule that decided, the most harmful first.

    Attributes:
        n_rows: The number of rows that were compared.
        rows: The numbers of the changed rows, from 0.
    """

    n_rows: int
    rows: Ints
    _changes: tuple[dict[str, Any], ...]
    _is_labelled: bool

    @property
    def n_changed(self) -> int:
        """The number of rows whose class has changed."""
        return len(self.rows)

    @property
    def n_mended(self) -> int | None:
        """The number of rows that only the new model gets right; None without labels."""
        return _count(self._changes, "mended") if self._is_labelled else None

    @property
    def n_broken(self) -> int | None:
        """The number of rows that only the old model gets right; None without labels."""
        return _count(self._changes, "broken") if self._is_labelled else None

    def to_records(self) -> list[dict[str, Any]]:
        """Return each changed row's number, old, new and true class, effect, and the two rules."""
        return [dict(change) for change in self._changes]

    def _blocks(self) -> list[Block]:
        share = percent(self.n_changed / self.n_rows)
        headline = f"{self.n_changed:,} of {counted(self.n_rows, 'row')} changed ({share})"
        if not self._changes:
            return [f"{headline}."]
        if self._is_labelled:
            headline += f": {self.n_mended:,} mended, {self.n_broken:,} broken"
        groups: defaultdict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
        for change in self._changes:
            old, new = (change[f"{side}_rule"] or literal(change[side]) for side in ("old", "new"))
            groups[old, new].append(change)
        ranked = sorted(groups.items(), key=lambda g: (-_count(g[1], "broken"), -len(g[1])))
        effects = ["mended", "broken"] * self._is_labelled
        rows = []
        for (old, new), changes in ranked:
            counts = len(changes), *(_count(changes, effect) for effect in effects)
            rows += [
                [*(f"{n:,}" for n in counts), f"old: {old}"],
                [*[""] * len(counts), f"new: {new}"],
            ]
        header = ["rows", *effects, "decided by"]
        table = Grid(header, rows, n_labels=0, most_on_screen=_MOST_ON_SCREEN, n_notes=1)
        return [f"{headline}.", table]


def diff_models(old: Any, new: Any, data: Any, y: Any = None) -> ModelDiff:
    """Return the rows whose class differs between two models, and the rules responsible.

    Where only one of two keyed models knows a row's key, the other's class is None.

    Args:
        old: A model or a fitted learner.
        new: Another one.
        data: A :class:`Dataset` or a table. Each row counts once, whatever its weight.
        y: The true labels, to tell mended rows from broken ones. A labelled ``Dataset`` needs none.

    Example:
        >>> import cuelearn as cl
        >>> old = cl.parse_model("if length <= 1 then cue\\ndefault plain")
        >>> new = cl.parse_model("if length <= 2 then cue\\ndefault plain")
        >>> diff = cl.diff_models(old, new, {"length": [1, 2, 3]}, ["cue", "cue", "plain"])
        >>> diff.n_changed, diff.n_mended, diff.n_broken
        (1, 1, 0)
    """
    models = as_model(old), as_model(new)
    before, after = (answers_from(model, data) for model in models)
    if len(unknown := (_lacking(before) & _lacking(after)).nonzero()[0]):
        models[1].predict_one(
            records_for(models[1], data, unknown[:1])[0]
        )  # raises, naming the key
    table = data if isinstance(data, Dataset) else Dataset((), len(before))
    labels = labelled_dataset(table, y).labels if y is not None or not len(table) else table.labels
    warn_of_look_alikes(models[0].classes, models[1].classes)
    if labels is not None:
        warn_of_look_alikes(models[1].classes, tuple(dict.fromkeys(labels.tolist())))
    rows = (before != after).nonzero()[0]
    truths = [None] * len(rows) if labels is None else labels[rows].tolist()
    reasons = _reasons(models[0], data, rows, before), _reasons(models[1], data, rows, after)
    columns = rows.tolist(), before[rows].tolist(), after[rows].tolist(), truths, *reasons
    changes = tuple(_change(*cells) for cells in zip(*columns, strict=True))
    return ModelDiff(len(before), rows, changes, labels is not None)


def _lacking(answers: NDArray[np.object_]) -> Bools:
    return np.array([answer is None for answer in answers.tolist()], dtype=bool)


def _reasons(model: Model, data: Any, rows: Ints, answers: NDArray[np.object_]) -> list[str]:
    is_refused = _lacking(answers[rows])
    rules = iter(_deciding_rules(model, data, rows[~is_refused]))
    return ["no model for this key" if refused else next(rules) for refused in is_refused]


def _change(
    row: int, old: Value | None, new: Value | None, true: Value | None, old_rule: str, new_rule: str
) -> dict[str, Any]:
    effect = "mended" if new == true else "broken" if old == true else "still wrong"
    return {
        "row": row,
        "old": old,
        "new": new,
        "true": true,
        "effect": None if true is None else effect,
        "old_rule": old_rule or None,
        "new_rule": new_rule or None,
    }


def _deciding_rules(model: Model, data: Any, rows: Ints) -> list[str]:
    """Return the rule or path that decides each of the rows; nothing if the model has none."""
    if not hasattr(model, "explain"):
        return [""] * len(rows)
    try:
        rules = [model.explain(record).rules[0] for record in records_for(model, data, rows)]
    except ModelError:  # it ends in a model that cannot explain
        return [""] * len(rows)
    return [str(evolve(rule, counts=None)) for rule in rules]


def _count(changes: Any, effect: str) -> int:
    return int(np.sum([change["effect"] == effect for change in changes]))
