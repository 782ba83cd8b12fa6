"""The token, and those of Litman's textual features that need nothing but the tokens."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

from cuelearn._arrays import Bools
from cuelearn.discourse._tokenizer import ENCLOSING, mark_kind
from cuelearn.discourse.cues._contexts import Contexts
from cuelearn.discourse.cues._lexicon import normal_form

Extractor: TypeAlias = Callable[[Contexts], Any]
"""Gives one feature's value for every cue."""

_NO_MARK = "false"  # as the paper has it


def _mark(token: str) -> str:
    return mark_kind(token) or _NO_MARK


def _mark_or_break(token: str) -> str:
    return "paragraph" if token.isspace() else _mark(token)


def _unenclosed(cues: Contexts) -> Bools:
    """Return all but quotation marks and the like, which would hide the mark behind them."""
    return ~cues.stream.where(_mark, ENCLOSING)


def _word_or_edge(token: str) -> str:
    return "(edge)" if token.isspace() else normal_form(token)


def _preceding_orthography(cues: Contexts) -> NDArray[Any]:
    return cues.stream.at(cues.before(_unenclosed(cues)), _mark_or_break)


def _succeeding_orthography(cues: Contexts) -> NDArray[Any]:
    return cues.stream.at(cues.after(_unenclosed(cues)), _mark)


def _words(cues: Contexts) -> Bools:
    return cues.stream.where(_mark, _NO_MARK)


TEXTUAL: dict[str, Extractor] = {
    "preceding_cue": lambda cues: cues.in_cue[cues.before(_words(cues))],
    "succeeding_cue": lambda cues: cues.in_cue[cues.after(_words(cues))],
    "preceding_orthography": _preceding_orthography,
    "preceded_by_orthography": lambda cues: _preceding_orthography(cues) != _NO_MARK,
    "succeeding_orthography": _succeeding_orthography,
    "succeeded_by_orthography": lambda cues: _succeeding_orthography(cues) != _NO_MARK,
    "token": lambda cues: cues.phrases,
}

NEIGHBOURS: dict[str, Extractor] = {
    "word_before": lambda cues: cues.stream.at(cues.before(_words(cues)), _word_or_edge),
    "word_after": lambda cues: cues.stream.at(cues.after(_words(cues)), _word_or_edge),
}
"""Features beyond Litman's that suit any language."""
