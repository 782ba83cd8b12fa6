"""Where an estimate's models go wrong, and how much they have in common."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import TOLERANCE, Floats, Ints, run_starts, sum_by_key
from cuelearn._errors import DataError, ModelError, Option, SettingError, quoted
from cuelearn._settings import NONE, integer
from cuelearn.data import Column, NumericColumn, TextColumn, as_cells, as_numeric, encode
from cuelearn.evaluation._description import BINS, categories, plain_cells
from cuelearn.evaluation._inputs import columns_for
from cuelearn.evaluation._markup import Block, Grid
from cuelearn.evaluation._measures import ERROR, METRICS, Score
from cuelearn.evaluation._tables import Table, amount, cell_text, counted, defined, percent
from cuelearn.models import Condition, Model, Split, conditions_in, parts_in, records_for, rules_in

if TYPE_CHECKING:
    from cuelearn.evaluation._estimate import Estimate

_MOST_SHOWN = 20
_MOST_CONFUSIONS_SHOWN = 10
_MOST_COLUMNS_SHOWN = 8
_WIDEST_MATRIX = 100
_MISTAKE_KEYS = ("row", "true", "predicted", "confidence", "rule")
_PIECES = ("feature", "test", "rule")


def measures(estimate: Estimate) -> Table:
    records, rows, notes = [], [], []
    for name, metric in METRICS.items():
        if estimate._held_out.can_measure(metric):
            score = estimate.measure(name)
        else:
            score = Score(*[math.nan] * 5)
            notes.append(f"There is no {metric.title}, as no fold tests two classes.")
        figures = {key: defined(getattr(score, key)) for key in ("value", "margin", "low", "high")}
        records.append({"measure": name} | figures)
        value, low, high = map(metric.text, (score.value, score.low, score.high))
        rows.append([metric.title, value, "-" if value == "-" else f"{low} to {high}"])
    table = Grid(["measure", "value", "95% interval"], rows)
    return Table(records, [f"Measures on {estimate._held_out}.", table, *notes])


def confusions(estimate: Estimate) -> Table:
    outcomes, weights, classes = estimate._outcomes, estimate._held_out.weights, estimate.classes
    wrong = estimate._wrong & (estimate._held_out.counts > 0)
    cells: Ints = (outcomes.truth * len(classes) + outcomes.predicted)[wrong]
    cells, totals = sum_by_key(
        cells, None if weights is None else weights[wrong], len(classes) ** 2
    )
    order = np.argsort(-totals, kind="stable")
    counts = totals.astype(int) if weights is None else totals
    records = [
        {
            "true": classes[cell // len(classes)],
            "predicted": classes[cell % len(classes)],
            "rows": n,
        }
        for cell, n in zip(cells[order].tolist(), counts[order].tolist(), strict=True)
    ]
    table = _confusions_grid(records)
    return Table(records, [table], {}, table.header)


def _confusions_grid(records: list[dict[str, Any]]) -> Grid:
    rows = [[str(r["true"]), str(r["predicted"]), amount(r["rows"])] for r in records]
    return Grid(["true", "predicted", "rows"], rows, 2, _MOST_SHOWN)


def class_blocks(estimate: Estimate) -> list[Block]:
    """Return each class's figures, the confusions, and the measures that need no second fit."""
    records, rates = estimate.to_records(), ("precision", "recall", "f1")
    if len(records) > _MOST_SHOWN:
        records.sort(key=lambda record: -record["rows"])
    rows = [
        [str(r["class"]), amount(r["rows"]), *(percent(r[rate]) for rate in rates)] for r in records
    ]
    blocks: list[Block] = [
        Grid(["class", "rows", "precision", "recall", "F1"], rows, 1, _MOST_SHOWN)
    ]
    names, corner = list(map(str, estimate.classes)), "true \\ predicted"
    width = max(map(len, [corner, *names])) + sum(max(len(name), 5) + 2 for name in names)
    if width <= _WIDEST_MATRIX:
        lines = zip(names, estimate.confusion.tolist(), strict=True)
        blocks.append(Grid([corner, *names], [[name, *map(amount, row)] for name, row in lines]))
    elif worst := confusions(estimate).to_records()[:_MOST_CONFUSIONS_SHOWN]:
        blocks += ["The commonest confusions:", _confusions_grid(worst)]
    if len(estimate._held_out.rows) > len(estimate._held_out.first_tests):
        blocks.append("A row counts here each time that it is tested.")
    others = [m for m in METRICS.values() if m is not ERROR and not m.needs_probabilities]
    return [*blocks, ", ".join(f"{m.title} {m.text(estimate._value(m))}" for m in others)]


def errors_by(estimate: Estimate, name: Any, bins: int | None) -> Table:
    BINS.check(bins, "bins", "errors_by")
    data, tested = estimate.data, estimate._held_out.rows
    is_named = isinstance(name, str | int)
    column = data.column(str(name)) if is_named else encode("value", as_cells(name, "name"))
    if len(column) != len(data):
        raise DataError(f"errors_by: there are {len(data):,} rows but {len(column):,} values.")
    name = column.feature.name
    if bins is not None:
        if (numbers := as_numeric(column)) is None:
            problem = f" cuts numeric columns, and {quoted(name)} is not one."
            raise SettingError(Option("bins"), problem)
        column = numbers
    values, rows, codes = _memberships(column, bins)

    # A row that was tested several times counts once, with the share of its tests that failed.
    n_tests = np.bincount(tested, minlength=len(data))
    failed = np.bincount(tested, estimate._wrong, len(data)) / n_tests.clip(1)
    weights = (n_tests > 0) * (1 if data.weights is None else data.weights)
    rows, codes = rows[weights[rows] > 0], codes[weights[rows] > 0].astype(np.intp)
    totals = np.bincount(codes, weights[rows], len(values))
    errors = np.bincount(codes, (weights * failed)[rows], len(values))
    records = [
        {
            "value": values[code],
            "rows": int(totals[code]) if data.weights is None else float(totals[code]),
            "error": float(errors[code] / totals[code]),
            "majority": data.classes[label],
            "majority_error": max(0.0, float(1 - weight / totals[code])),
        }
        for code, label, weight in _majorities(codes, data.class_codes[rows], weights[rows])
    ]
    if not isinstance(column, NumericColumn) and not column.feature.ordered:
        records.sort(key=lambda record: -record["rows"])
    return Table(records, _errors_by_blocks(name, records), {"name": name})


def _errors_by_blocks(name: str, records: list[dict[str, Any]]) -> list[Block]:
    header = [name, "majority class", "rows", "error", "majority's error"]
    rows = [
        [cell_text(value), str(majority), amount(n), percent(error), percent(majoritys)]
        for value, n, error, majority, majoritys in map(dict.values, records)
    ]
    gains = np.array([record["majority_error"] - record["error"] for record in records])
    better, worse = int((gains > TOLERANCE).sum()), int((gains < -TOLERANCE).sum())
    summary = (
        f"The model beats the value's own majority class for {better:,} of "
        f"{counted(len(rows), 'value')}, ties for {len(rows) - better - worse:,} "
        f"and loses for {worse:,}."
    )
    return [Grid(header, rows, 2, 2 * _MOST_SHOWN), summary]


def _memberships(column: Column, bins: int | None) -> tuple[list[Any], Ints, Ints]:
    """Return the values, with None last, and the (row, value) pairs: several for a text's row."""
    if isinstance(column, TextColumn):
        width = len(column.words) + 1
        missing = column.missing.nonzero()[0] * width + width - 1
        pairs = np.union1d(column.token_rows.astype(np.intp) * width + column.codes, missing)
        return [*column.words, None], *np.divmod(pairs, width)
    values, codes = categories(column, bins)
    return [*values, None], np.arange(len(codes)), np.where(codes < 0, len(values), codes)


def _majorities(codes: Ints, classes: Ints, weights: Floats) -> Iterator[tuple[int, int, float]]:
    """Yield each value that occurs, with its heaviest class and the weight of that."""
    width = int(classes.max(initial=0)) + 1
    keys, totals = sum_by_key(codes * width + classes, weights, (codes.max(initial=0) + 1) * width)
    owners, labels = np.divmod(keys, width)
    heaviest = np.lexsort((-totals, owners))[run_starts(owners)]
    return zip(owners[heaviest], labels[heaviest], totals[heaviest], strict=True)


def mistakes(estimate: Estimate, limit: int | None, file_rows: bool) -> Table:
    (integer(at_least=0) | NONE).check(limit, "limit", "mistakes")
    held_out, data = estimate._held_out, estimate.data
    first = held_out.first_tests
    wrong = first[estimate._wrong[first] & (held_out.counts[first] > 0)]
    confidences = np.zeros(len(held_out.rows))
    for tests, found in estimate._probabilities_of(np.sort(wrong)):
        confidences[tests] = found[np.arange(len(tests)), estimate._outcomes.predicted[tests]]
    tests = wrong[np.argsort(-confidences[wrong], kind="stable")[:limit]]
    numbers: Ints = np.arange(len(data))
    if file_rows:
        numbers = 1 + (numbers if data.file_rows is None else data.file_rows)

    groups = [] if data.grouping is None else [data.grouping]
    columns = {
        f"{name} (column)" if (name := column.feature.name) in _MISTAKE_KEYS else name: column
        for column in (*groups, *map(data.column, data.metadata), *data.encoded)
    }
    records = _Lazy(tests, partial(_mistake_records, estimate, columns, numbers, confidences))
    title = f"{counted(len(wrong), 'mistake')} on {held_out}"
    blocks: list[Block] = [f"{title}."]
    if len(tests):
        title += f", the most confident first. Rows count from {int(file_rows)}."
        blocks = [title, _mistake_grid(estimate, columns, records)]
    return Table(records, blocks, {"rows": held_out.rows[tests]}, [*_MISTAKE_KEYS, *columns])


@frozen(eq=False)
class _Lazy(Sequence[Any]):
    """Items that are made when they are read, as a screen shows only the first."""

    keys: Ints
    make: Callable[[Ints], list[Any]]

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, place: Any) -> Any:
        is_slice = isinstance(place, slice)
        return self.make(self.keys[place]) if is_slice else self.make(self.keys[[place]])[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.make(self.keys))


def _mistake_records(
    estimate: Estimate, columns: dict[str, Column], numbers: Ints, confidences: Floats, tests: Ints
) -> list[dict[str, Any]]:
    rows, rules = estimate._held_out.rows, dict[int, str | None]()
    for model, own in estimate._by_fold(np.sort(tests)):
        if isinstance(model := _beneath(model), Model):
            places = estimate._models.places(model).tolist()
            labels = dict(zip(places, model.schema.classes, strict=True))
            predicted = [labels.get(code) for code in estimate._answers[own].tolist()]
            found = deciding_rules(model, columns_for(model, estimate.data), rows[own], predicted)
            rules |= dict(zip(own.tolist(), found, strict=True))
    fields = [
        numbers[rows[tests]].tolist(),
        [estimate._possible[code] for code in estimate._held_out.truth[tests].tolist()],
        [estimate._possible[code] for code in estimate._answers[tests].tolist()],
        confidences[tests].tolist(),
        list(map(rules.get, tests.tolist())),
        *(plain_cells(column.take(rows[tests])) for column in columns.values()),
    ]
    keys = [*_MISTAKE_KEYS, *columns]
    return [dict(zip(keys, cells, strict=True)) for cells in zip(*fields, strict=True)]


def _mistake_grid(estimate: Estimate, columns: dict[str, Column], records: _Lazy) -> Grid:
    """Return a table with a few columns: first those that the models use, then any metadata."""
    shown = estimate._by_fold(np.sort(records.keys[:_MOST_SHOWN]))
    used = {name for model, _ in shown for name in getattr(_beneath(model), "features_used", ())}
    features = set(estimate.data.feature_names)
    useful = sorted(columns, key=lambda name: (name not in used, name in features))
    keys = [*_MISTAKE_KEYS[:4], *(name for name in columns if name in useful[:_MOST_COLUMNS_SHOWN])]
    header = list(keys)
    if any(record["rule"] for record in records[:_MOST_SHOWN]):
        keys.append("rule")
        header.append("decided by")
    rows = _Lazy(records.keys, partial(_mistake_rows, records.make, keys))
    return Grid(header, rows, 3, _MOST_SHOWN, n_notes=len(header) - 4)


def _mistake_rows(make: Callable[[Ints], list[Any]], keys: list[str], tests: Ints) -> list[Any]:
    records = make(tests)
    for record in records:
        record.update(confidence=percent(record["confidence"]), rule=record["rule"] or "-")
    return [[cell_text(record[key]) for key in keys] for record in records]


def deciding_rules(
    model: Any, data: Any, rows: Ints, labels: Sequence[Any], *, counts: bool = True
) -> list[str | None]:
    """Return the rule or path that gives each row its label; None if the model has no reason."""

    def reason(record: dict[str, Any], label: Any) -> str | None:
        try:
            explanation = model.explain(record)
        except ModelError:  # it ends in a model without reasons
            return None
        if explanation.label != label:  # something else had the last word
            return None
        # This is a scorecard's strongest term, or the heaviest of a tree's paths to the label.
        rules, is_sum = explanation.rules, explanation.rules[0].points is not None
        rule = next((each for each in rules if is_sum or each.label == label), rules[0])
        if not counts:
            return str(evolve(rule, counts=None))
        others = f", one of {len(rules):,} {'terms' if is_sum else 'paths'}"
        return f"{rule}{others}" if len(rules) > 1 else str(rule)

    if not hasattr(model, "explain"):
        return [None] * len(rows)
    return list(map(reason, records_for(model, data, rows), labels))


def _beneath(model: Any) -> Any:
    """Return the model under a learner that predicts in its own way, or else the model itself."""
    return getattr(getattr(model, "learner", model), "model_", model)


def stability(models: Iterable[Any]) -> Table:
    counts: Counter[tuple[str, Hashable]] = Counter()
    names: dict[tuple[str, Hashable], str] = {}
    n_models = 0
    for model in map(_beneath, models):
        n_models += 1
        pieces = [("feature", name, name) for name in getattr(model, "features_used", ())]
        pieces += _tests_and_rules(model)
        for kind, identity, name in pieces:
            names.setdefault((kind, identity), name)
        counts.update(dict.fromkeys((piece[:2] for piece in pieces), 1))
    records, blocks = [], list[Block]()
    for kind in _PIECES:
        if not (found := [(names[key], n) for key, n in counts.most_common() if key[0] == kind]):
            continue
        records += [
            {"kind": kind, "name": name, "models": n, "share": n / n_models} for name, n in found
        ]
        title = f"{counted(len(found), kind)} in {counted(n_models, 'model')}"
        if n_models > 1:
            spread = Counter(n for _, n in found)
            title += f": {spread[n_models]:,} in all, {spread[1]:,} in only one"
        rows = [[amount(n), percent(n / n_models), name] for name, n in found]
        blocks += [f"{title}.", Grid(["models", "share", kind], rows, 0, _MOST_SHOWN, n_notes=1)]
    keys = ("kind", "name", "models", "share")
    return Table(records, blocks or ["The models name no features."], {"n_models": n_models}, keys)


def _tests_and_rules(model: Any) -> Iterator[tuple[str, Hashable, str]]:
    """Yield the kind, the identity and the text of each piece of a model's view, if it has one."""
    while hasattr(model, "final"):  # a pipeline shows the model of its derived features
        model = _beneath(model.final)
    try:
        pending = [("", model.view)]
    except (AttributeError, ModelError):
        return
    while pending:
        where, part = pending.pop()
        if isinstance(part, Split) and part.is_key:
            below = [(f"{where}{key}: ", own) for key, own in part.branches]
            if part.otherwise is not None:
                below.append((f"{where}other {part.feature}: ", part.otherwise))
            pending += reversed(below)
            continue
        pending += [(where, own) for own in reversed(parts_in(part))]
        for condition in conditions_in(part):
            both = frozenset(map(_identity, (condition, condition.opposite())))
            yield "test", (where, both), f"{where}{condition}"
        for rule in rules_in(part):
            if rule.conditions:  # a term is the same while its points keep their sign
                sign = "" if rule.points is None else " +" if rule.points > 0 else " -"
                identity = where, frozenset(map(_identity, rule.conditions)), rule.label, sign
                yield "rule", identity, f"{where}{evolve(rule, counts=None, points=None)}{sign}"


def _identity(condition: Condition) -> Hashable:
    return condition.feature, condition.operator, frozenset(condition.operands)
