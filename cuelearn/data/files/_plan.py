"""Decide what to make of each column of a file: a feature, the labels, the groups or nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from attrs import frozen

from cuelearn._errors import DataError, Option, Part, quoted, suggestion
from cuelearn.data._dataset import UNLABELLED
from cuelearn.data._inference import is_index_name
from cuelearn.data._schema import Feature, Kind, Schema
from cuelearn.data._spelling import composed, find_name, match_names
from cuelearn.data._values import name_list
from cuelearn.data.files._source import Role, Source

Name = str | int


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
    metadata: tuple[int, ...] = ()
    weight: int | None = None
    accepted: frozenset[int] = frozenset()
    """The columns that are not validated, such as those that the caller named as nominal."""
    needs_labels: bool = False
    skips_unlabelled: bool = False
    is_target_assumed: bool = False
    """Whether the target is the last column, for want of a name."""


def make_plan(
    source: Source,
    schema: Schema | None = None,
    *,
    target: Name | None = None,
    group: Name | None = None,
    nominal: Iterable[Name] = (),
    text: Iterable[Name] = (),
    ignore: Iterable[Name] = (),
    metadata: Iterable[Name] = (),
    unlabelled: str = "error",
    has_labels: bool = True,
    only: Sequence[str] | None = None,
) -> Plan:
    UNLABELLED.check(unlabelled, "unlabelled", "read_dataset")
    fields = source.fields
    accepted = frozenset(positions(source, nominal, "nominal"))
    texts = set(positions(source, text, "text"))
    if both := accepted & texts:
        raise DataError(f"{quoted(fields[min(both)].name)} cannot be both nominal and text.")
    ignored = set(positions(source, ignore, "ignore"))
    known = set(schema.feature_names if schema else ())

    def with_role(role: Role) -> list[int]:
        places = (at for at, field in enumerate(fields) if role in field.roles)
        return [at for at in places if at not in ignored and fields[at].name not in known]

    ignored.update(with_role("ignored"))
    groups = positions(source, group, "group") or with_role("group")
    kept = tuple(dict.fromkeys([*positions(source, metadata, "metadata"), *with_role("metadata")]))
    weights = [at for at in with_role("weight") if at not in (*kept, *groups)]
    targets = positions(source, target, "target") or with_role("target")[: int(has_labels)]
    for name, places in (("target", targets), ("group", groups if group is not None else [])):
        if len(places) > 1:
            raise DataError(Option(name), " must be one column.")
    aside = {*ignored, *groups[:1], *kept, *weights, *targets}
    free = [at for at in range(len(fields)) if at not in aside]
    if only is not None:
        wanted = {_position(source, name) for name in only}
        free = [at for at in free if at in wanted]

    like: dict[int, Feature] = {}
    is_target_assumed = schema is None and has_labels and not targets
    if schema is None:
        if is_target_assumed:
            targets = [_last_column(source, free)]
        kinds = {at: fields[at].kind for at in free if at not in targets}
        kinds.update({at: "nominal" for at in accepted if at in kinds})
        kinds.update({at: "text" for at in texts if at in kinds})
    else:
        like, found = match_schema(source, schema, free)
        if schema.features and not like:
            raise no_column(source, schema.features[0].name, ", nor any other of the model's")
        kinds, targets = {at: feature.kind for at, feature in like.items()}, targets or found
    target_at, group_at, weight_at = (next(iter(p), None) for p in (targets, groups, weights))
    return Plan(
        *(kinds, like, schema, target_at, group_at, kept, weight_at, accepted),
        needs_labels=schema is None,
        skips_unlabelled=unlabelled == "skip",
        is_target_assumed=is_target_assumed,
    )


def _last_column(source: Source, free: Sequence[int]) -> int:
    if len(source.fields) == 1 and not source.is_typed:
        _check_first_rows(source)
        raise DataError(
            f"there is only one column, {quoted(source.names[0])}. ",
            "If the columns are not separated by commas, semicolons, tabs or bars, name the "
            if source.delimiter
            else "If the table is elsewhere, name the ",
            Option("delimiter" if source.delimiter else "sheet"),
            ".",
            file=source.path,
        )
    named = [at for at in free if not is_index_name(source.fields[at].name)]
    if not named:
        raise DataError("no column is left to be the target.", file=source.path)
    return named[-1]


def positions(source: Source, names: Iterable[Name] | Name | None, argument: str) -> list[int]:
    """Return where the columns are that the caller has named."""
    why: tuple[Part, ...] = " (given as ", Option(argument), ")"
    return [_position(source, name, *why) for name in name_list(names)]


def _position(source: Source, name: Name, *why: Part) -> int:
    if (at := find_name(composed(name) if isinstance(name, str) else name, source.names)) is None:
        raise no_column(source, name, *why)
    return at


def match_schema(
    source: Source, schema: Schema, among: Collection[int]
) -> tuple[dict[int, Feature], list[int]]:
    """Return a model's features among these columns, by position, and its labels if they are there.

    Without a header, the columns are those of the training file, whose last may be absent, or
    else the features in their order and then maybe the labels.
    """
    places = list(among)
    names, features = [source.fields[at].name for at in places], schema.features
    found = match_names([*schema.feature_names, schema.target.name], names, file=source.path)
    # A feature may have the name that was made up for the labels.
    has_labels = schema.target.name in found and schema.target.name not in schema.feature_names
    by_name = {places[found[f.name]]: f for f in features if f.name in found}
    lacks_only_labels = schema.target.name == f"x{len(source.fields)}"
    is_like_training = len(by_name) == len(features) and (has_labels or lacks_only_labels)
    if source.layout.has_header or schema.hand_written or is_like_training:
        return by_name, [places[found[schema.target.name]]] if has_labels else []
    if len(places) - len(features) not in (0, 1):
        raise DataError(
            f"there are {len(places)} columns for the model's {len(features)} features. Without a "
            "header they are matched by position, and only the labels may follow them.",
            file=source.path,
        )
    return dict(zip(places, features, strict=False)), places[len(features) :]


def no_column(source: Source, name: object, *why: Part) -> DataError:
    _check_first_rows(source)
    hint = suggestion(name, source.names, "The columns are")
    problem = f"there is no column {quoted(name)}"
    return DataError(problem, *why, f". {hint}", file=source.path, column=str(name))


def _check_first_rows(source: Source) -> None:
    """Before blaming the header, let the rows below it show that it is a title."""
    next(source.batches, None)
