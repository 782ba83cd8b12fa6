"""Read a data set from a file: whole, or in chunks to predict from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Floats
from cuelearn._errors import DataError, SettingError, listed, quoted, suggestion, warn
from cuelearn._files import PathLike
from cuelearn.data import _validation as validation
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._dataset import Dataset, name_list
from cuelearn.data._formats import open_source
from cuelearn.data._gathering import NotANumberError, Texts, gather
from cuelearn.data._interpreting import (
    nominal_column,
    nominal_column_like,
    numeric_column,
    text_column,
)
from cuelearn.data._schema import Feature, Kind, Schema
from cuelearn.data._source import Batch, Cell, Source, composed
from cuelearn.data._spelling import spell


def read_dataset(
    path: PathLike,
    *,
    target: str | None = None,
    group: str | None = None,
    nominal: Iterable[str] = (),
    text: Iterable[str] = (),
    ignore: Iterable[str] = (),
    schema: Schema | None = None,
    encoding: str = "utf-8-sig",
    skip_rows: int = 0,
    decimal: str = ".",
    delimiter: str | None = None,
) -> Dataset:
    """Read a CSV or TSV file with a header, an ARFF file, or C4.5's .names, .data or .test.

    ``target`` is the column of labels, by default the last. ``group`` is a column of ids that folds
    must not split. ``nominal`` and ``text`` name columns to read as those kinds, and ``ignore``
    columns to leave out. With ``schema=model.schema``, the model's features are read as its types,
    other columns are left out, and labels are optional.

    For CSV, ``skip_rows`` counts the lines above the header, ``decimal`` is ``"."`` or ``","``, and
    ``delimiter`` overrides the one detected.
    """
    if schema is not None and not isinstance(schema, Schema):
        raise SettingError(f"schema must be a model's schema, not {quoted(schema)}.")
    with open_source(
        path, encoding=encoding, skip_rows=skip_rows, decimal=decimal, delimiter=delimiter
    ) as source:
        plan = _make_plan(source, schema, target, group, nominal, text, ignore)
        data = _read(source, source.batches, plan)
    if schema is not None:
        unseen = validation.UnseenValues(schema, source.path)
        unseen.add(data)
        unseen.report()
    elif not source.is_typed:
        validation.check_for_header(data, source.path)
    return data


def read_chunks(
    source: Source, schema: Schema, keep: Sequence[str] = ()
) -> Iterator[tuple[Dataset, list[Sequence[Cell]]]]:
    """Yield a file's rows, a few thousand at a time, with every feature of the schema.

    With each unlabelled chunk come the cells, as written, of the columns named in ``keep``.
    """
    features = _match_features(source, schema.features)
    if absent := [feature for feature in schema.features if feature not in features.values()]:
        raise _no_column(source, absent[0].name, ", which the model tests")
    plan = _Plan({at: feature.kind for at, feature in features.items()}, features, schema=schema)
    kept = _positions(source, keep, "keep")
    unseen = validation.UnseenValues(schema, source.path)
    for batch in source.batches:
        data = _read(source, [batch], plan)
        unseen.add(data)
        yield data, [batch.cells(at) for at in kept]
    unseen.report()


@frozen
class _Plan:
    """What to make of each column, by position."""

    kinds: dict[int, Kind | None]
    """The features. None is a kind to infer."""
    like: dict[int, Feature]
    """The schema's feature for each of them, if there is a schema."""
    schema: Schema | None = None
    target: int | None = None
    group: int | None = None
    accepted: frozenset[int] = frozenset()
    """The columns that the caller named as nominal, which are not validated."""


def _make_plan(
    source: Source,
    schema: Schema | None,
    target: str | None,
    group: str | None,
    nominal: Iterable[str],
    text: Iterable[str],
    ignore: Iterable[str],
) -> _Plan:
    fields = dict(enumerate(source.fields))
    accepted = frozenset(_positions(source, nominal, "nominal"))
    texts = set(_positions(source, text, "text"))
    if both := accepted & texts:
        raise DataError(f"{quoted(fields[min(both)].name)} cannot be both nominal and text.")
    ignored = set(_positions(source, ignore, "ignore"))
    ignored.update(at for at, field in fields.items() if field.is_ignored)
    group_at = next((at for at in fields if fields[at].is_group and at not in ignored), None)
    if group is not None:
        (group_at,) = _positions(source, [group], "group")
    free = [at for at in fields if at not in ignored and at != group_at]

    target_at: int | None
    if target is not None:
        (target_at,) = _positions(source, [target], "target")
    elif schema is not None:
        target_at = next(iter(_match_features(source, [schema.target])), None)
        target_at = target_at if target_at in free else None
    elif len(fields) > 1 or source.is_typed:
        target_at = free[-1] if free else None
    else:
        _check_first_rows(source)
        raise DataError(
            f"{source.path}: there is only one column, {quoted(fields[0].name)}. If the columns "
            "are not separated by commas, semicolons, tabs or bars, name the delimiter."
        )
    if schema is None and target_at is None:
        raise DataError(f"{source.path}: no column is left to be the target.")

    kinds = {at: fields[at].kind for at in free if at != target_at}
    like: dict[int, Feature] = {}
    if schema is None:
        kinds.update({at: "nominal" for at in accepted if at in kinds})
        kinds.update({at: "text" for at in texts if at in kinds})
    else:
        like = {at: f for at, f in _match_features(source, schema.features).items() if at in kinds}
        if schema.features and not like:
            raise _no_column(source, schema.features[0].name, ", nor any other of the model's")
        kinds = {at: feature.kind for at, feature in like.items()}
    return _Plan(kinds, like, schema, target_at, group_at, accepted)


def _positions(source: Source, names: Iterable[str], argument: str) -> list[int]:
    """Return where the columns are that the caller has named."""
    places: dict[object, int] = {name: at for at, name in enumerate(source.names)}
    names = name_list(names)
    for name in names:
        if not isinstance(name, str) or composed(name) not in places:
            raise _no_column(source, name, f" (given as {argument})")
    return [places[composed(name)] for name in names]


def _match_features(source: Source, features: Iterable[Feature]) -> dict[int, Feature]:
    """Return the features that the file has, by position. Case matters only where it must."""
    features = list(features)
    exact = {name: at for at, name in enumerate(source.names)}
    taken = {feature.name for feature in features}
    loose: dict[str, list[int]] = {}
    for name, at in exact.items():
        if name not in taken:
            loose.setdefault(_loosely(name), []).append(at)
    found = {}
    for feature in features:
        name = feature.name
        matches = [exact[name]] if name in exact else loose.pop(_loosely(name), [])
        if len(matches) > 1:
            names = listed(source.fields[at].name for at in matches)
            raise DataError(f"{source.path}: {names} could each be the column {quoted(name)}.")
        found.update(dict.fromkeys(matches, feature))
    return found


def _loosely(name: str) -> str:
    return (composed(name) or "").strip().casefold()


def _no_column(source: Source, name: object, why: str) -> DataError:
    _check_first_rows(source)
    hint = suggestion(name, source.names).replace("The choices are", "The columns are")
    return DataError(f"{source.path}: there is no column {quoted(name)}{why}. {hint}")


def _check_first_rows(source: Source) -> None:
    """Before blaming the header, let the rows below it show that it is a title."""
    next(source.batches, None)


def _read(source: Source, batches: Iterable[Batch], plan: _Plan) -> Dataset:
    ids: dict[int, Kind] = {at: "nominal" for at in (plan.target, plan.group) if at is not None}
    with _wording_stray_texts(source, plan):
        rows = gather(source, batches, {**plan.kinds, **ids})
        if rows.n_rows == 0:
            raise DataError(f"{source.path}: there are no rows below the header.")
        texts = {at: column for at in ids if isinstance(column := rows.columns[at], Texts)}
        features = [_feature(source, plan, at, rows.columns.pop(at)) for at in plan.kinds]
    labels = None if plan.target is None else _labels(texts[plan.target], plan)
    groups = None if plan.group is None else _groups(texts[plan.group])
    columns = tuple(column for column in features if column is not None)
    return Dataset(columns, rows.n_rows, labels, groups, rows.weights)


@contextmanager
def _wording_stray_texts(source: Source, plan: _Plan) -> Iterator[None]:
    try:
        yield
    except NotANumberError as found:
        raise validation.not_a_number(source, found, is_inferred=plan.schema is None) from None


def _feature(source: Source, plan: _Plan, at: int, cells: Texts | Floats) -> Column | None:
    """Return the column at a position, or None for one with neither a name nor values."""
    field, kind = source.fields[at], plan.kinds[at]
    name = plan.like[at].name if plan.like else field.name
    if field.is_unnamed and kind is None:
        if isinstance(cells, Texts) and not cells.texts:
            return None
        raise DataError(
            f"{source.path}: {name} has no name in the header. Name it, pass "
            f"ignore=[{quoted(name)}] if it numbers the rows, or skip a title with skip_rows."
        )
    column: Column
    if isinstance(cells, np.ndarray):
        column = numeric_column(name, cells)
    elif kind == "text":
        column = text_column(name, cells)
    elif plan.like:
        column = nominal_column_like(plan.like[at], cells)
    elif kind is None and validation.is_numeric(cells):
        column = numeric_column(name, cells.as_numbers())
    else:
        if kind is None:
            validation.check_values(cells)
        column = nominal_column(name, cells)
    if not plan.like and at not in plan.accepted:
        validation.check_for_ids(column, source.path)
    return column


def _labels(cells: Texts, plan: _Plan) -> NominalColumn | None:
    name = cells.field.name
    if (cells.codes < 0).any():
        problem = f"the label, {quoted(name)}, is missing"
        if plan.schema is None:
            advice = "Every row needs one; remove any row of units, totals or notes."
            raise cells.fault(None, f"{problem}. {advice}")
        if cells.texts:
            warn(str(cells.fault(None, f"{problem}, so no labels are read.")))
        return None
    is_checked = plan.target not in plan.accepted and cells.field.values is None
    if plan.schema is not None:
        if is_checked:
            validation.check_labels(cells, known=map(spell, plan.schema.classes))
        return nominal_column_like(evolve(plan.schema.target, name=name), cells)
    labels = nominal_column(name, cells)
    if is_checked:
        validation.check_labels(cells)
        validation.check_for_ids(labels, cells.source.path, is_target=True)
    return labels


def _groups(cells: Texts) -> NominalColumn:
    if (cells.codes < 0).any():
        raise cells.fault(None, f"the group id, {quoted(cells.field.name)}, is missing.")
    return nominal_column(cells.field.name, cells)
