"""The token, and those of Litman's textual features that need nothing but the tokens."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

from cuelearn._arrays import Bools
from cuelearn.discourse._cues._contexts import ORTHOGRAPHY, Contexts

Extractor: TypeAlias = Callable[[Contexts], Any]
"""Gives one feature's value for every cue."""


def _preceding_orthography(cues: Contexts) -> NDArray[Any]:
    return cues.stream.describe(
        cues.before(), lambda token: "paragraph" if token.isspace() else _orthography(token)
    )


def _succeeding_orthography(cues: Contexts) -> NDArray[Any]:
    return cues.stream.describe(cues.after(), _orthography)


def _orthography(token: str) -> str:
    return ORTHOGRAPHY.get(token, "false")


def _words(cues: Contexts) -> Bools:
    return ~cues.stream.where(ORTHOGRAPHY.__contains__)


TEXTUAL: dict[str, Extractor] = {
    "preceding_cue": lambda cues: cues.in_cue[cues.before(_words(cues))],
    "succeeding_cue": lambda cues: cues.in_cue[cues.after(_words(cues))],
    "preceding_orthography": _preceding_orthography,
    "preceded_by_orthography": lambda cues: _preceding_orthography(cues) != "false",
    "succeeding_orthography": _succeeding_orthography,
    "succeeded_by_orthography": lambda cues: _succeeding_orthography(cues) != "false",
    "token": lambda cues: cues.phrases,
}
