"""Decide what to make of each column of a file: a feature, the labels, the groups or nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from attrs import frozen

from cuelearn._errors import DataError, listed, quoted, suggestion
from cuelearn.data._schema import Feature, Kind, Schema
from cuelearn.data._values import name_list
from cuelearn.data.formats._source import Source, composed


@frozen
class Plan:
    """What to make of each column, by position."""

    kinds: dict[int, Kind | None]
    """The features. None is a kind to infer."""
    like: dict[int, Feature]
    """The schema's feature for each of them, if there is a schema."""
    schema: Schema | None = None
    target: int | None = None
    group: int | None = None
    accepted: frozenset[int] = frozenset()
    """The columns that are not validated, such as those that the caller named as nominal."""
    needs_labels: bool = False
    metadata: tuple[int, ...] = ()


def make_plan(
    source: Source,
    schema: Schema | None,
    target: str | None = None,
    group: str | None = None,
    nominal: Iterable[str] = (),
    text: Iterable[str] = (),
    ignore: Iterable[str] = (),
    metadata: Iterable[str] = (),
) -> Plan:
    fields = dict(enumerate(source.fields))
    accepted = frozenset(positions(source, nominal, "nominal"))
    texts = set(positions(source, text, "text"))
    if both := accepted & texts:
        raise DataError(f"{quoted(fields[min(both)].name)} cannot be both nominal and text.")
    ignored = set(positions(source, ignore, "ignore"))
    ignored.update(at for at, field in fields.items() if field.is_ignored)
    group_at = next((at for at in fields if fields[at].is_group and at not in ignored), None)
    if group is not None:
        (group_at,) = positions(source, [group], "group")
    kept = tuple(dict.fromkeys(positions(source, metadata, "metadata")))
    free = [at for at in fields if at not in ignored and at != group_at and at not in kept]

    target_at: int | None
    if target is not None:
        (target_at,) = positions(source, [target], "target")
    elif schema is not None:
        target_at = match_target(source, schema)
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
        like = {at: f for at, f in match_features(source, schema.features).items() if at in kinds}
        if schema.features and not like:
            raise no_column(source, schema.features[0].name, ", nor any other of the model's")
        kinds = {at: feature.kind for at, feature in like.items()}
    return Plan(kinds, like, schema, target_at, group_at, accepted, schema is None, kept)


def positions(source: Source, names: Iterable[str], argument: str) -> list[int]:
    """Return where the columns are that the caller has named."""
    places: dict[object, int] = {name: at for at, name in enumerate(source.names)}
    names = name_list(names)
    for name in names:
        if not isinstance(name, str) or composed(name) not in places:
            raise no_column(source, name, f" (given as {argument})")
    return [places[composed(name)] for name in names]


def match_features(source: Source, features: Iterable[Feature]) -> dict[int, Feature]:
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


def match_target(source: Source, schema: Schema) -> int | None:
    """Return where a model's labels are. A feature may have the name that was made up for them."""
    found = match_features(source, [schema.target]).keys() - match_features(source, schema.features)
    return min(found, default=None)


def match_name(typed: str, names: Collection[str]) -> str:
    """Return the one name that differs from a typed one only in case or spacing, or else that."""
    alike = [name for name in names if _loosely(name) == _loosely(typed)]
    return alike[0] if len(alike) == 1 else typed


def _loosely(name: str) -> str:
    return (composed(name) or "").strip().casefold()


def no_column(source: Source, name: object, why: str) -> DataError:
    _check_first_rows(source)
    hint = suggestion(name, source.names, "The columns are")
    return DataError(f"{source.path}: there is no column {quoted(name)}{why}. {hint}")


def _check_first_rows(source: Source) -> None:
    """Before blaming the header, let the rows below it show that it is a title."""
    next(source.batches, None)
