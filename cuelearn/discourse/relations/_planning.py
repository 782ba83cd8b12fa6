"""Decide the cues of a planned segment, for text generation."""

from __future__ import annotations

from attrs import frozen

from cuelearn._errors import DataError, SettingError, quoted
from cuelearn.discourse._model_checks import Classifier, checked_model
from cuelearn.discourse._segments import Contributor, Segment
from cuelearn.discourse.relations._dataset import CUED, PLACES, UNCUED
from cuelearn.discourse.relations._features import relations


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
