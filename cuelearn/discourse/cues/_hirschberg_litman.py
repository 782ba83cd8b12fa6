"""The two models that Hirschberg and Litman wrote by hand: Figure 1 of Litman (1996)."""

from __future__ import annotations

from typing import Literal

from cuelearn._settings import one_of
from cuelearn.models import Model, parse_model

_MODELS = {
    "prosodic": """\
feature intermediate_composition in {only, "only cue phrases", other}
feature accent_type in {H*, L*, complex, deaccented, ambiguous}
if intermediate_composition in {only, "only cue phrases"} then discourse
elseif intermediate_composition = other then
    if intermediate_position <= 1 then
        if accent_type in {deaccented, L*} then discourse
        elseif accent_type in {H*, complex, ambiguous} then sentential
    elseif intermediate_position > 1 then sentential
""",
    "textual": """\
if preceded_by_orthography = true then discourse
elseif preceded_by_orthography = false then sentential
""",
}


def hirschberg_litman_model(kind: Literal["prosodic", "textual"]) -> Model:
    """Return one of the two models that Hirschberg and Litman wrote by hand.

    For them a cue was also *first* in its phrase after other cues, which Litman's numeric position
    cannot show. They did not provide for an ambiguous accent, which here is sentential.

    Args:
        kind: ``"prosodic"`` or ``"textual"``.

    Returns:
        A model over the features of :func:`cue_phrase_dataset`.
    """
    one_of(*_MODELS).check(kind, "kind", "hirschberg_litman_model")
    return parse_model(_MODELS[kind])
