"""Litman's features and feature sets, and the two models that were written by hand over them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn._errors import Option, SettingError
from cuelearn._settings import one_of
from cuelearn.discourse._datasets import EDGE, TIMING
from cuelearn.discourse._passages import COMPLEX_ACCENTS, Token
from cuelearn.discourse._sources import known_names
from cuelearn.discourse._tokenizer import ENCLOSING, is_word, mark_kind
from cuelearn.discourse.cues._contexts import Contexts, Extractor, normal_form, remembered
from cuelearn.discourse.cues._english import EXTRA
from cuelearn.models import Model, parse_model

_NO_MARK = "false"  # as the paper has it


def _mark(token: str) -> str:
    return mark_kind(token) or _NO_MARK


def _mark_or_break(token: str) -> str:
    return "paragraph" if token.isspace() else _mark(token)


@remembered
def _unenclosed(cues: Contexts) -> Bools:
    """Return all but quotation marks and the like, which would hide the mark behind them."""
    return ~cues.where(_mark, ENCLOSING)


def _word_or_edge(token: str) -> str:
    return EDGE if token.isspace() else normal_form(token)


def _preceding_orthography(cues: Contexts) -> NDArray[Any]:
    return cues.at(cues.before(_unenclosed(cues)), _mark_or_break)


def _succeeding_orthography(cues: Contexts) -> NDArray[Any]:
    return cues.at(cues.after(_unenclosed(cues)), _mark)


@remembered
def _words(cues: Contexts) -> Bools:
    return cues.where(_mark, _NO_MARK)


TEXTUAL: dict[str, Extractor] = {
    "preceding_cue": lambda cues: cues.in_cue()[cues.before(_words(cues))],
    "succeeding_cue": lambda cues: cues.in_cue()[cues.after(_words(cues))],
    "preceding_orthography": _preceding_orthography,
    "preceded_by_orthography": lambda cues: _preceding_orthography(cues) != _NO_MARK,
    "succeeding_orthography": _succeeding_orthography,
    "succeeded_by_orthography": lambda cues: _succeeding_orthography(cues) != _NO_MARK,
    "token": lambda cues: np.array(cues.phrases, dtype=object),
}

NEIGHBOURS: dict[str, Extractor] = {
    "word_before": lambda cues: cues.at(cues.before(_words(cues)), _word_or_edge),
    "word_after": lambda cues: cues.at(cues.after(_words(cues)), _word_or_edge),
}
"""Features beyond Litman's that suit any language."""


def has_prosody(token: Token | None) -> bool:
    return token is not None and (token.accent is not None or token.boundary is not None)


def prosodic_features(cues: Contexts, tokens: Sequence[Token | None]) -> dict[str, Any]:
    """Return the columns, given the stream's tokens. They are unknown in an unmarked passage."""
    words = cues.where(is_word, True)
    boundaries = np.array([token and token.boundary for token in tokens], dtype=object)
    ends_intonational = cues.is_break | (boundaries == "intonational")
    ends_intermediate = ends_intonational | (boundaries == "intermediate")
    intonational = _length_and_position(words, ends_intonational, cues.firsts)
    intermediate = _length_and_position(words, ends_intermediate, cues.firsts)

    others, _ = _length_and_position(words & ~cues.in_cue(), ends_intermediate, cues.firsts)
    is_alone = intermediate[0] <= cues.lasts - cues.firsts + 1
    composition = np.where(others > 0, "other", np.where(is_alone, "only", "only cue phrases"))

    spans = zip(cues.firsts.tolist(), cues.lasts.tolist(), strict=True)
    accents = [_last_accent(tokens[first : last + 1]) for first, last in spans]
    accent_types = ["complex" if accent in COMPLEX_ACCENTS else accent for accent in accents]

    marked = np.array([has_prosody(token) for token in tokens])
    is_known = _length_and_position(marked, cues.is_break, cues.firsts)[0] > 0
    columns = (*intonational, *intermediate, composition, accents, accent_types)
    return {
        name: np.where(is_known, np.array(column, dtype=object), np.array(None))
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


# Figure 2 of the paper.
_SINGLE = {
    "P-L": "intonational_length",
    "P-P": "intonational_position",
    "I-L": "intermediate_length",
    "I-P": "intermediate_position",
    "I-C": "intermediate_composition",
    "A": "accent",
    "A*": "accent_type",
    "C-P": "preceding_cue",
    "C-S": "succeeding_cue",
    "O-P": "preceding_orthography",
    "O-P*": "preceded_by_orthography",
    "O-S": "succeeding_orthography",
    "O-S*": "succeeded_by_orthography",
    "POS": "part_of_speech",
}
# Table 3.
_MULTIPLE = {
    "prosody": "P-L P-P I-L I-P I-C A A*",
    "hl93features": "I-P I-C A A*",
    "phrasing": "P-L P-P I-L I-P I-C",
    "length": "P-L I-L",
    "position": "P-P I-P",
    "intonational": "P-L P-P",
    "intermediate": "I-L I-P I-C",
    "text": "C-P C-S O-P O-P* O-S O-S* POS",
    "adjacency": "C-P C-S",
    "orthography": "O-P O-P* O-S O-S*",
    "preceding": "C-P O-P O-P*",
    "succeeding": "C-S O-S O-S*",
    "speech-text": " ".join(_SINGLE),
}
_PLAIN = {
    name: tuple(_SINGLE[member] for member in members.split())
    for name, members in ({name: name for name in _SINGLE} | _MULTIPLE).items()
}

CUE_FEATURE_SETS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    _PLAIN | {f"{name}+": (*features, "token") for name, features in _PLAIN.items()}
)
"""Litman's 27 feature sets, and their tokenized forms, whose names end in ``+``."""

LITMAN_FEATURES, PROSODIC = CUE_FEATURE_SETS["speech-text+"], CUE_FEATURE_SETS["prosody"]
FROM_RAW_TEXT = TEXTUAL | EXTRA | NEIGHBOURS


def feature_names(features: str | Iterable[str], others: Iterable[str]) -> list[str]:
    """Return the features meant by names of features, of sets, and of fields or metadata."""
    known = {name: (name,) for name in (*LITMAN_FEATURES, *FROM_RAW_TEXT, *TIMING, *others)}
    ours = {"extra": (*EXTRA,), "neighbours": (*NEIGHBOURS,), "timing": TIMING}
    meanings = {**known, **CUE_FEATURE_SETS, **ours}
    if not (names := known_names(features, meanings, "features", "there is no feature or set")):
        raise SettingError(Option("features"), ": name at least one feature or set.")
    return list(dict.fromkeys(feature for name in names for feature in meanings[name]))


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
