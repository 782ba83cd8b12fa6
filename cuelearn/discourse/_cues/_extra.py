"""Features beyond Litman's that raw English text also gives."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn.discourse._cues._contexts import Contexts
from cuelearn.discourse._cues._textual import Extractor
from cuelearn.discourse._cues._word_types import closed_class_word, word_type

_MARKS = ("comma", "period", "dash", "other mark")
_FARTHEST = 10
"""Distances stop here, which also stands for "there is none"."""


def _of_type(cues: Contexts, *types: str) -> Bools:
    return cues.stream.where(word_type, *types)


def _words(cues: Contexts) -> Bools:
    return ~_of_type(cues, *_MARKS, "filler")


def _type(cues: Contexts, positions: Ints) -> NDArray[Any]:
    return cues.stream.at(positions, word_type)


def _word(cues: Contexts, positions: Ints) -> NDArray[Any]:
    return cues.stream.at(positions, closed_class_word)


def _is_capitalized(token: str) -> bool:
    return token[0].isupper()


def _distance_to(cues: Contexts, *types: str) -> Ints:
    """Return how many tokens ahead in the same sentence the first of these types is."""
    wanted = _of_type(cues, *types)
    found = cues.after(wanted | _of_type(cues, "period"))
    return np.where(wanted[found], found - cues.lasts, _FARTHEST).clip(max=_FARTHEST)


def _tokens_since(cues: Contexts, *types: str) -> Ints:
    return (cues.firsts - cues.before(_of_type(cues, *types)) - 1).clip(max=_FARTHEST)


def _tokens_until(cues: Contexts, *types: str) -> Ints:
    return (cues.after(_of_type(cues, *types)) - cues.lasts - 1).clip(max=_FARTHEST)


EXTRA: dict[str, Extractor] = {
    "capitalized": lambda c: c.stream.at(c.firsts, _is_capitalized),
    "previous_word": lambda c: _word(c, c.before(_words(c))),
    "next_word": lambda c: _word(c, c.after(_words(c))),
    "previous_token": lambda c: _word(c, c.before()),
    "next_token": lambda c: _word(c, c.after()),
    "previous_token_type": lambda c: _type(c, c.before()),
    "next_token_type": lambda c: _type(c, c.after()),
    "previous_type": lambda c: _type(c, c.before(_words(c))),
    "next_type": lambda c: _type(c, c.after(_words(c))),
    "second_previous_type": lambda c: _type(c, c.before(_words(c), steps=2)),
    "second_next_type": lambda c: _type(c, c.after(_words(c), steps=2)),
    "between_like_types": lambda c: _type(c, c.before(_words(c))) == _type(c, c.after(_words(c))),
    "distance_to_subject": lambda c: _distance_to(c, "subject", "pronoun"),
    "distance_to_auxiliary": lambda c: _distance_to(c, "auxiliary"),
    "tokens_since_mark": lambda c: _tokens_since(c, *_MARKS),
    "tokens_until_mark": lambda c: _tokens_until(c, *_MARKS),
    "tokens_since_period": lambda c: _tokens_since(c, "period"),
    "tokens_until_period": lambda c: _tokens_until(c, "period"),
}
