"""Should a relation be cued, and where? (Di Eugenio, Moore and Paolucci 1997)"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, get_args

from attrs import frozen

from cuelearn._errors import DataError, SettingError, quoted
from cuelearn._settings import BOOLEAN, one_of
from cuelearn.data import Dataset
from cuelearn.discourse._datasets import as_dataset
from cuelearn.discourse._segments import (
    LENGTHS,
    PLACES,
    Contributor,
    CorePosition,
    Relation,
    Segment,
    relations,
)
from cuelearn.discourse._sources import Classifier, Paths, checked_model, given_or_read
from cuelearn.discourse.corpora._rst_segments import read_rst

Segments: TypeAlias = "Paths | Segment | Iterable[Segment]"

CUED, UNCUED = "cued", "uncued"


def cue_occurrence_dataset(
    source: Segments, *, core: CorePosition | Literal["any"], extra: bool = False
) -> Dataset:
    """Make a row for each relation, with the paper's 11 features and whether it is cued.

    Args:
        source: What :func:`read_rst` takes, or :class:`Segment` objects.
        core: Chooses the relations whose core comes ``"first"``, comes ``"second"`` or is
            ``"implicit"``. ``"any"`` takes all. That position is the metadata ``core``.
        extra: True adds the lengths of contributor and core.

    Returns:
        A data set grouped by document. Its target ``occurrence`` is ``"cued"`` or ``"uncued"``.
    """
    one_of(*get_args(CorePosition), "any").check(core, "core", "cue_occurrence_dataset")
    BOOLEAN.check(extra, "extra", "cue_occurrence_dataset")
    rows = [row for row in _located(source) if core in (row[0].core, "any")]
    if not rows:
        which = "" if core == "any" else f" whose core is {core}"
        raise DataError(f"The corpus has no relation{which}.")
    cues = (relation.contributor.cue for relation, _ in rows)
    labels = [cue and (UNCUED if cue == "none" else CUED) for cue in cues]
    return _dataset(rows, "occurrence", labels, extra=extra)


def cue_placement_dataset(source: Segments) -> Dataset:
    """Make a row for each relation whose core comes second, and whose cue is on one of its parts.

    Args:
        source: What :func:`read_rst` takes, or :class:`Segment` objects.

    Returns:
        A data set with the paper's 11 features, grouped by document. Its target ``placement`` is
        ``"contributor"`` or ``"core"``.
    """
    if not (rows := [row for row in _located(source) if row[0].has_choice_of_place]):
        raise DataError("The corpus has no cued relation whose core is second.")
    return _dataset(rows, "placement", [r.contributor.cue for r, _ in rows], extra=False)


def _located(source: Segments) -> list[tuple[Relation, str | None]]:
    """Return each relation with its document."""
    segments = given_or_read(source, Segment, read_rst)
    return [(relation, each.document) for each in segments for relation in relations(each)]


def _dataset(
    rows: list[tuple[Relation, str | None]], target: str, labels: list[Any], *, extra: bool
) -> Dataset:
    def describe(row: int) -> str:
        relation, document = rows[row]
        where = f" in {quoted(document)}" if document else ""
        return f"A {quoted(relation.contributor.information)} relation{where}"

    names = [name for name in rows[0][0].features if extra or name not in LENGTHS]
    return as_dataset(
        {name: [relation.features[name] for relation, _ in rows] for name in names},
        target=target,
        labels=labels,
        documents=[document for _, document in rows],
        describe=describe,
        metadata={"core": [relation.core for relation, _ in rows]},
    )


@frozen
class PlannedCue:
    """What :func:`plan_cues` decided for one relation.

    Attributes:
        contributor: The contributor whose relation to its core this is.
        placement: Where the cue goes: on the ``"contributor"`` or the ``"core"``, or None.
    """

    contributor: Contributor
    placement: str | None

    @property
    def cued(self) -> bool:
        """Whether the relation gets a cue."""
        return self.placement is not None


def plan_cues(
    segment: Segment,
    *,
    core_first: Classifier,
    core_second: Classifier,
    placement: Classifier,
    core_implicit: Classifier | None = None,
) -> list[PlannedCue]:
    """Say for each relation of a segment whether to cue it, and where.

    As in the paper, a cue goes on the contributor unless the core comes second.

    Args:
        segment: What is to be said.
        core_first: A model or a learner fitted on :func:`cue_occurrence_dataset`, for relations
            whose core comes first.
        core_second: The same, for those whose core comes second.
        placement: One fitted on :func:`cue_placement_dataset`.
        core_implicit: One for implicit cores, if the segment has any.

    Returns:
        The plans for the segment's own relations, and then for those of inner segments.
    """
    if not isinstance(segment, Segment):
        raise DataError(f"plan_cues takes a Segment, not {quoted(segment)}.")
    given = {"first": core_first, "second": core_second, "implicit": core_implicit}
    occurrence = {
        core: checked_model(model, f"core_{core}", (CUED, UNCUED))
        for core, model in given.items()
        if model is not None
    }
    placer = checked_model(placement, "placement", PLACES)
    plan = []
    for relation in relations(segment):
        if relation.core not in occurrence:
            raise SettingError(f"plan_cues: this segment needs a model as core_{relation.core}.")
        place = None
        if occurrence[relation.core].predict_one(relation.features) == CUED:
            has_choice = relation.core == "second"
            place = placer.predict_one(relation.features) if has_choice else "contributor"
        plan.append(PlannedCue(relation.contributor, place))
    return plan
