"""Which features matter to an estimate's models, and what each does to the probabilities."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError, ModelError, Option, SettingError, caller, quoted, suggestion
from cuelearn._settings import SEED, RandomState, integer, seed_of
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn, as_cells, encode_as
from cuelearn.evaluation._description import MOST_UNCUT, plain_cells
from cuelearn.evaluation._distributions import NORMAL_95, t_95
from cuelearn.evaluation._held_out import HeldOut
from cuelearn.evaluation._inputs import check_names
from cuelearn.evaluation._markup import Block, Grid
from cuelearn.evaluation._measures import METRICS, Rates, surprises
from cuelearn.evaluation._tables import Table, amount, cell_text, counted, percent
from cuelearn.models import Model

if TYPE_CHECKING:
    from cuelearn.evaluation._estimate import Estimate

_MOST_ON_SCREEN = 60
_MOST_VALUES = 30
_N_QUANTILES = 10
_MOST_ROWS_AVERAGED = 10_000
_MOST_ROWS_AT_ONCE = 100_000
_N_BLOCKS = 10


def importance(
    estimate: Estimate, together: Any, shuffles: int, random_state: RandomState
) -> Table:
    integer(at_least=1).check(shuffles, "shuffles", "importance")
    SEED.check(random_state, "random_state", "importance")
    _check_models(estimate, "importance")
    held_out, sets = estimate._held_out, _shuffled_sets(together, estimate.data)
    rng, parts = np.random.default_rng(seed_of(random_state)), held_out.parts
    donors = np.array([_donors(estimate.data, rng) for _ in range(shuffles)])
    sums = np.zeros((len(sets), parts.max() + 1))  # of the rises in loss, for each set and part
    for number, tests, rises in _rises(estimate, list(sets.values()), donors):
        sums[number] += np.bincount(parts[tests], rises * held_out.counts[tests], sums.shape[1])

    records: list[dict[str, Any]] = []
    for name, means in zip(sets, sums / np.bincount(parts, held_out.counts), strict=True):
        value = float(np.average(means[parts], weights=held_out.counts))
        spread, degrees = held_out.spread(held_out.jackknife_of_mean(means[parts], parts))
        # Rows in which a feature happens to work both teach the models to lean on it and reward
        # them for it. That doubles the standard error, and the spread has only √2 of that.
        margin = float(t_95(degrees) * spread) * (1 if held_out.has_one_model else math.sqrt(2))
        records.append(
            {"feature": name, "importance": value, "low": value - margin, "high": value + margin}
        )
    records.sort(key=lambda record: -record["importance"])
    text = METRICS["log_loss"].text
    lines = [
        [r["feature"], text(r["importance"]), f"{text(r['low'])} to {text(r['high'])}"]
        for r in records
    ]
    table = Grid(["feature", "importance", "95% interval"], lines, 1, _MOST_ON_SCREEN)
    title = f"The rise in log loss when a feature is shuffled, on {held_out}."
    return Table(records, [title, table], {}, ("feature", "importance", "low", "high"))


def _rises(
    estimate: Estimate, sets: list[tuple[str, ...]], donors: Ints
) -> Iterator[tuple[int, Ints, Floats]]:
    """Yield a set's number, some tests, and their mean rise in loss over the donors' shuffles."""
    held_out, data, shuffles = estimate._held_out, estimate.data, len(donors)
    is_new = {column.feature.name: _is_new(column, held_out) for column in data.encoded}
    for model, own in estimate._by_fold(np.arange(len(held_out.rows))):
        for tests in np.array_split(own, 1 + len(own) * shuffles // _MOST_ROWS_AT_ONCE):
            rows, truth = held_out.rows[tests], estimate._outcomes.truth[tests]
            before = _losses(estimate, model, data.take(rows), truth)
            given, rows = donors[:, rows].ravel(), np.tile(rows, shuffles)
            copies, truth = data.take(rows), np.tile(truth, shuffles)
            for number, names in enumerate(sets):
                if not set(names).isdisjoint(model.features_used):
                    sources = (
                        np.where(is_new[n][rows] & is_new[n][given], rows, given) for n in names
                    )
                    columns = (data.column(n).take(s) for n, s in zip(names, sources, strict=True))
                    after = _losses(estimate, model, _with(copies, columns), truth)
                    yield number, tests, (after.reshape(shuffles, -1) - before).mean(axis=0)


def _shuffled_sets(together: Any, data: Dataset) -> dict[str, tuple[str, ...]]:
    """Return the features that are shuffled as one, and then each other one alone, by name."""
    lists = together.values() if isinstance(together, Mapping) else together
    given: list[Any] = list(lists) if isinstance(lists, Iterable) else [None]
    if not all(isinstance(each, Iterable) and not isinstance(each, str) for each in given):
        raise SettingError(
            caller("importance"),
            Option("together"),
            f" must hold lists of features, as in [['length', 'pause']], not {quoted(together)}.",
        )
    sets = [data.select(each).feature_names for each in given]
    names = list(map(str, together if isinstance(together, Mapping) else map(" + ".join, sets)))
    alone = [name for name in data.feature_names if not any(name in each for each in sets)]
    check_names([*names, *alone], "feature", "importance")
    return dict(zip(names, sets, strict=True)) | {name: (name,) for name in alone}


def _donors(data: Dataset, rng: np.random.Generator) -> Ints:
    """Return for each row one to take values from: a permutation, in which rows count by weight.

    Rows of all folds give values. Within a fold of one speaker, the speaker's age would not change.
    """
    weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
    ends = weights.cumsum()
    steps = (np.arange(len(data)) + rng.random()) * (ends[-1] / len(data))
    return rng.permutation(ends.searchsorted(steps, side="right").clip(max=len(data) - 1))


def _is_new(column: Column, held_out: HeldOut) -> Bools:
    """Say for each row whether only its own fold has its value, so that its model never saw it.

    One such value is as good as another. In another fold it would be a value that the model knows,
    and a column of ids would seem to matter.
    """
    if not isinstance(column, NominalColumn) or held_out.has_one_model:
        return np.zeros(len(column), dtype=bool)
    first, n_folds = held_out.first_tests, len(held_out.folds)
    codes = column.codes.astype(np.intp) + 1
    pairs = np.unique(codes[held_out.rows[first]] * n_folds + held_out.fold_of[first])
    is_new: Bools = (np.bincount(pairs // n_folds, minlength=codes.max() + 1) == 1)[codes]
    return is_new


def _losses(estimate: Estimate, model: Model, data: Dataset, truth: Ints) -> Floats:
    found = estimate._asked(model, data)
    return np.concatenate([surprises(shares, truth[rows]) for rows, _, shares in found])


def effects(estimate: Estimate, name: str, values: Iterable[Any] | None) -> Table:
    _check_models(estimate, "effects")
    held_out, data = estimate._held_out, estimate.data
    column = data.encoded[data.schema.position(name)]
    if not isinstance(column, NominalColumn | NumericColumn):
        raise DataError(caller("effects"), f"{quoted(name)} is a text, with no single value.")
    tried, nearest = _tried_values(column, values)
    places, repeats = nearest[held_out.rows] + 1, len(held_out.rows) / len(held_out.first_tests)
    counts = np.bincount(places, held_out.counts, len(tried) + 1)[1:]
    variances = np.bincount(places, held_out.variances, len(tried) + 1)[1:]

    # The jackknife that leaves out d of n rows has the variance (n − d) / d · mean (θᵢ − θ)².
    n_samples, (sums, squares) = 0, np.zeros((2, len(tried), len(estimate.classes)))
    for model, rows in _training_samples(estimate):
        means = np.array(list(_mean_shares(estimate, model, data.take(rows), tried)))
        n_samples, sums, squares = n_samples + 1, sums + means, squares + means**2
    means = np.clip(sums / n_samples, 0, 1)
    factor = n_samples - 1 if held_out.has_one_model else 1 / held_out.test_to_training_ratio
    spread = np.sqrt(factor * (squares / n_samples - means**2).clip(0))
    trials = (counts**2 / variances.clip(1e-300)).clip(1e-9)
    rates = Rates(means[..., np.newaxis], trials[:, np.newaxis, np.newaxis])
    degrees = held_out.spread(np.zeros(n_samples))[1]
    lows, highs = rates.interval(np.fmax(NORMAL_95, t_95(degrees) * spread / rates.standard_error))

    records = [
        {"value": value, "class": label, "probability": float(means[n, code])}
        | {
            "low": float(lows[n, code]),
            "high": float(highs[n, code]),
            "rows": float(counts[n] / repeats),
        }
        for code, label in enumerate(estimate.classes)
        for n, value in enumerate(plain_cells(tried))
    ]
    lines = [
        [
            *(str(r["class"]), cell_text(r["value"]), amount(r["rows"]), percent(r["probability"])),
            f"{percent(r['low'])} to {percent(r['high'])}",
        ]
        for r in records
    ]
    blocks: list[Block] = [
        f"The probabilities if every row had this {name}, on {held_out}.",
        Grid(["class", name, "rows", "probability", "95% interval"], lines, 2, _MOST_ON_SCREEN),
    ]
    if values is None and len(column.feature.values) > _MOST_VALUES:
        blocks.append(f"These are the commonest of {counted(len(column.feature.values), 'value')}.")
    return Table(records, blocks, {"feature": column.feature})


def _tried_values(column: NominalColumn | NumericColumn, values: Any) -> tuple[Column, Ints]:
    """Return a column of the values to try, and each row's place in it, or the nearest, or -1."""
    feature = column.feature
    given = None if values is None else list(as_cells(values, "values"))
    if isinstance(column, NominalColumn):
        found = np.bincount(column.codes + 1, minlength=len(feature.values) + 1)[1:]
        commonest = np.argsort(-found, kind="stable")[: min(_MOST_VALUES, np.count_nonzero(found))]
        codes = np.sort(commonest) if given is None else _codes_of(given, column)
        places = np.full(len(feature.values) + 1, -1)
        places[codes] = np.arange(len(codes))
        tried: Column = NominalColumn(feature, codes)
        nearest = places[column.codes]
    else:
        numbers = column.ranking.levels
        if given is not None:
            wanted: Any = encode_as(feature, given)
            numbers = np.unique(wanted.numbers[~wanted.missing])
        elif len(numbers) > MOST_UNCUT:
            steps = (np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES
            numbers = np.unique(np.nanquantile(column.numbers, steps, method="nearest"))
        tried = NumericColumn(feature, numbers, width=column.width)
        middles = numbers[:-1] / 2 + numbers[1:] / 2
        nearest = np.where(column.missing, -1, middles.searchsorted(column.numbers))
    if not len(tried):
        raise DataError(caller("effects"), f"{quoted(feature.name)} has no value to try.")
    return tried, nearest


def _codes_of(values: list[Any], column: NominalColumn) -> Ints:
    known = column.feature.codes
    for value in values:
        if value not in known:
            hint = suggestion(value, known)
            raise DataError(f"{quoted(column.feature.name)} has no value {quoted(value)}. {hint}")
    return np.array([known[value] for value in dict.fromkeys(values)], dtype=np.intp)


def _training_samples(estimate: Estimate) -> Iterator[tuple[Model, Ints]]:
    """Yield each fold's model with its training rows; or one model with all but a block of rows.

    Of large data, only one random sample of the rows is used.
    """
    held_out, rng = estimate._held_out, np.random.default_rng(0)
    counting = np.arange(len(estimate.data))
    if (weights := estimate.data.weights) is not None:
        counting = counting[weights > 0]
    sample = rng.permutation(counting)[:_MOST_ROWS_AVERAGED]
    if held_out.has_one_model:
        blocks = held_out.blocks % _N_BLOCKS
        kept = (held_out.rows[blocks != block] for block in range(blocks.max() + 1))
        pairs: Any = ((estimate._models[0], rows) for rows in kept)
    else:
        pairs = zip(estimate._models, (train for train, _ in held_out.folds), strict=True)
    for model, rows in pairs:
        yield model, found if len(found := np.intersect1d(rows, sample)) else sample


def _mean_shares(
    estimate: Estimate, model: Model, data: Dataset, tried: Column
) -> Iterator[Floats]:
    """Yield the classes' mean probabilities when every row has one of the tried values."""
    weights = np.ones(len(data)) if data.weights is None else data.weights
    for place in range(len(tried)):
        found = estimate._asked(model, _with(data, [tried.take(np.full(len(data), place))]))
        yield np.sum([weights[own] @ shares for own, _, shares in found], axis=0) / weights.sum()


def _with(data: Dataset, columns: Iterable[Column]) -> Dataset:
    """Return the data with these columns in place of those of the same names."""
    given = {column.feature.name: column for column in columns}
    return evolve(data, columns=tuple(given.get(c.feature.name, c) for c in data.encoded))


def _check_models(estimate: Estimate, owner: str) -> None:
    if not isinstance(model := estimate._models[0], Model):
        raise ModelError(
            f"{owner}: a fitted {type(model).__name__} cannot be given changed rows. Pass it "
            "unfitted to cross_validate, or to compare(..., test=...)."
        )
