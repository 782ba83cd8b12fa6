"""Litman's prosodic features, from the accents and phrase boundaries of tokens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from cuelearn._arrays import Bools, Ints
from cuelearn.discourse._passages import COMPLEX_ACCENTS, Token
from cuelearn.discourse._tokenizer import is_word
from cuelearn.discourse.cues._contexts import Contexts

PROSODIC = (
    "intonational_length",
    "intonational_position",
    "intermediate_length",
    "intermediate_position",
    "intermediate_composition",
    "accent",
    "accent_type",
)


def has_prosody(token: Token | None) -> bool:
    return token is not None and (token.accent is not None or token.boundary is not None)


def prosodic_features(cues: Contexts, tokens: Sequence[Token | None]) -> dict[str, list[Any]]:
    """Return the columns, given the stream's tokens. They are unknown in an unmarked passage."""
    words = cues.stream.where(is_word, True)
    boundaries = np.array([token and token.boundary for token in tokens], dtype=object)
    ends_intonational = cues.is_break | (boundaries == "intonational")
    ends_intermediate = ends_intonational | (boundaries == "intermediate")
    intonational = _length_and_position(words, ends_intonational, cues.firsts)
    intermediate = _length_and_position(words, ends_intermediate, cues.firsts)

    others, _ = _length_and_position(words & ~cues.in_cue, ends_intermediate, cues.firsts)
    is_alone = intermediate[0] <= cues.lasts - cues.firsts + 1
    composition = np.where(others > 0, "other", np.where(is_alone, "only", "only cue phrases"))

    spans = zip(cues.firsts.tolist(), cues.lasts.tolist(), strict=True)
    accents = [_last_accent(tokens[first : last + 1]) for first, last in spans]
    accent_types = ["complex" if accent in COMPLEX_ACCENTS else accent for accent in accents]

    marked = np.array([has_prosody(token) for token in tokens])
    is_known = _length_and_position(marked, cues.is_break, cues.firsts)[0] > 0
    columns = (*intonational, *intermediate, composition, accents, accent_types)
    return {
        name: np.where(is_known, np.array(column, dtype=object), None).tolist()  # type: ignore[call-overload]
        for name, column in zip(PROSODIC, columns, strict=True)
    }


def _length_and_position(counted: Bools, ends: Bools, positions: Ints) -> tuple[Ints, Ints]:
    """Return how many tokens count in each position's phrase, and how many up to the position."""
    so_far = counted.cumsum()
    last_tokens = np.flatnonzero(ends)
    phrases = np.searchsorted(last_tokens, positions)
    earlier = so_far[last_tokens[phrases - 1]]
    return so_far[last_tokens[phrases]] - earlier, so_far[positions] - earlier


def _last_accent(tokens: Sequence[Token | None]) -> str:
    accents = [t.accent for t in tokens if t and t.accent and t.accent != "deaccented"]
    return accents[-1] if accents else "deaccented"
