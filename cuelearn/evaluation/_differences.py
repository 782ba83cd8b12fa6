"""What a retraining or an edit has changed in a model's behaviour."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn.data import Dataset, as_sequences, labelled_dataset
from cuelearn.evaluation._analysis import deciding_rules
from cuelearn.evaluation._inputs import as_labels
from cuelearn.evaluation._markup import Grid
from cuelearn.evaluation._sequences import changes
from cuelearn.evaluation._tables import Table, counted, percent
from cuelearn.models import Model, SequenceModel, answers_from, as_model, literal, records_for

_MOST_ON_SCREEN = 20
_KEYS = ("row", "old", "new", "true", "effect", "old_rule", "new_rule")


def diff_models(old: Any, new: Any, data: Any, y: Any = None) -> Table:
    """Return the rows whose class differs between two models, and the rules responsible.

    Where only one of two keyed models knows a row's key, the other's class is None. For
    models of sequences, a row is a ``sequence``, and the rules are those of its first change.

    Args:
        old: A model or a fitted learner.
        new: Another one.
        data: A :class:`Dataset` or a table. Each row counts once, whatever its weight.
        y: The true labels, to tell mended rows from broken ones. A labelled ``Dataset`` needs none.

    Returns:
        Each changed ``row`` with its ``old``, ``new`` and ``true`` class, the ``effect``, and the
        ``old_rule`` and ``new_rule``. They print grouped by rule, the most harmful first. The table
        has the ``rows``, ``n_rows`` and ``n_changed``. With labels, ``n_mended`` counts the rows
        that only the new model gets right, and ``n_broken`` those that only the old one does.

    Example:
        >>> import cuelearn as cl
        >>> old = cl.parse_model("if length <= 1 then cue\\ndefault plain")
        >>> new = cl.parse_model("if length <= 2 then cue\\ndefault plain")
        >>> diff = cl.diff_models(old, new, {"length": [1, 2, 3]}, ["cue", "cue", "plain"])
        >>> diff.n_changed, diff.n_mended, diff.n_broken
        (1, 1, 0)
    """
    models = as_model(old), as_model(new)
    if any(isinstance(model, SequenceModel) for model in models):
        sequences, records = as_sequences(data), []
        for row, was, now, true, *rules in changes(*models, sequences, y):
            cells = row, was, now, true, _effect(was, now, true), *rules
            records.append(dict(zip(_KEYS, cells, strict=True), sequence=sequences[row]))
        return _table(records, len(sequences), y is not None)
    answers = [answers_from(model, data) for model in models]
    if len(unknown := (_lacking(answers[0]) & _lacking(answers[1])).nonzero()[0]):
        (record,) = records_for(models[1], data, unknown[:1])
        models[1].predict_one(record)  # raises, naming the key
    table = data if isinstance(data, Dataset) else Dataset((), len(answers[0]))
    if y is not None or not len(table):
        table = labelled_dataset(table, y)
    # Both models' classes are put in the same terms: those of the labels, or else the new model's.
    news = as_labels(models[1].classes, table.classes, must_meet=False)
    olds = as_labels(models[0].classes, [*table.classes, *news.values()], must_meet=False)
    before = np.fromiter(map(olds.get, answers[0].tolist()), dtype=object)
    after, labels = np.fromiter(map(news.get, answers[1].tolist()), dtype=object), table.labels
    rows = (before != after).nonzero()[0]
    truths = [None] * len(rows) if labels is None else labels[rows].tolist()
    classes = before[rows].tolist(), after[rows].tolist(), truths
    reasons = (_reasons(model, data, rows, own) for model, own in zip(models, answers, strict=True))
    columns = rows.tolist(), *classes, map(_effect, *classes), *reasons
    records = [dict(zip(_KEYS, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return _table(records, len(table), labels is not None)


def _table(records: list[dict[str, Any]], n_rows: int, has_labels: bool) -> Table:
    rows = np.array([record["row"] for record in records], dtype=np.intp)
    effects = ("mended", "broken") if has_labels else ()
    tally, share = Counter(r["effect"] for r in records), percent(len(rows) / max(n_rows, 1))
    facts = {"rows": rows, "n_rows": n_rows, "n_changed": len(rows)}
    facts |= {f"n_{name}": tally[name] if effects else None for name in ("mended", "broken")}
    headline = f"{len(rows):,} of {counted(n_rows, 'row')} changed ({share})"
    if not records:
        return Table(records, [f"{headline}."], facts, _KEYS)
    if effects:
        headline += f": {tally['mended']:,} mended, {tally['broken']:,} broken"
    return Table(records, [f"{headline}.", _by_rule(records, effects)], facts)


def _lacking(answers: NDArray[np.object_]) -> Bools:
    return np.array([answer is None for answer in answers.tolist()], dtype=bool)


def _effect(old: Any, new: Any, true: Any) -> str | None:
    if true is None:
        return None
    return "mended" if new == true else "broken" if old == true else "still wrong"


def _reasons(model: Model, data: Any, rows: Ints, answers: NDArray[np.object_]) -> list[str | None]:
    is_refused = _lacking(answers[rows])
    answered = rows[~is_refused]
    rules = iter(deciding_rules(model, data, answered, answers[answered].tolist(), counts=False))
    return ["no model for this key" if refused else next(rules) for refused in is_refused]


def _by_rule(records: list[dict[str, Any]], effects: tuple[str, ...]) -> Grid:
    groups: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for record in records:
        rules = tuple(record[f"{side}_rule"] or literal(record[side]) for side in ("old", "new"))
        groups[rules][record["effect"]] += 1
    rows = []
    for (old, new), tally in sorted(groups.items(), key=lambda g: (-g[1]["broken"], -g[1].total())):
        counts = [f"{n:,}" for n in (tally.total(), *(tally[effect] for effect in effects))]
        rows += [[*counts, f"old: {old}"], [*[""] * len(counts), f"new: {new}"]]
    return Grid(["rows", *effects, "decided by"], rows, 0, _MOST_ON_SCREEN, n_notes=1)
