"""Classify the cue phrases in a string, and write it as SSML."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from attrs import evolve, frozen

from cuelearn._errors import DataError, ModelError, listed, quoted
from cuelearn._files import read_text
from cuelearn._settings import Allowed
from cuelearn.data import Dataset
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, UNKNOWN
from cuelearn.discourse._sources import Classifier, checked_model, lexicon_of
from cuelearn.discourse._tokenizer import PARAGRAPH_BREAK, folded, located_tokens, mark_kind
from cuelearn.discourse.cues._contexts import (
    CUE_PHRASES,
    Stream,
    find_cues,
    phrase_names,
    warn_of_hidden_cue,
)
from cuelearn.discourse.cues._features import FROM_RAW_TEXT
from cuelearn.models import Model, parse_model

MODEL_FILE = Path(__file__).with_name("model.txt")


@frozen
class Cue:
    """A cue phrase that :func:`tag_cues` found.

    Attributes:
        token: The phrase as it is written, which is ``text[start:end]``.
        start: Where it starts, in characters.
        end: Where it ends.
        usage: ``"discourse"`` or ``"sentential"``, or ``"unknown"`` if the model has that class.
        confidence: The model's probability of that usage.
    """

    token: str
    start: int
    end: int
    usage: str
    confidence: float


@cache
def tagger_model() -> Model:
    """Return the model that :func:`tag_cues` uses by default.

    It was trained on the CC BY genres of the Georgetown University Multilayer corpus (GUM), which
    was annotated by Georgetown University's students and staff.

    Returns:
        A model of :func:`cue_phrase_dataset`, which ``print`` shows.
    """
    return parse_model(read_text(MODEL_FILE))


def tag_cues(
    text: str,
    model: Classifier | None = None,
    *,
    lexicon: Iterable[str] | None = None,
    only: Iterable[str] | None = None,
) -> list[Cue]:
    """Find the cue phrases of a text, and say how each is used.

    Args:
        text: Raw text, in which a blank line ends a paragraph.
        model: A model or a learner fitted on :func:`cue_phrase_dataset`, which needs neither tags
            nor prosody. By default :func:`tagger_model`, which is for English.
        lexicon: What counts as a cue. By default Litman's list, unless the model knows others.
        only: The cues to return. If the model's data set had a ``lexicon`` or ``only``, pass the
            same here.

    Returns:
        The cues in order.

    Example:
        >>> from cuelearn.discourse import tag_cues
        >>> [(cue.token, cue.usage) for cue in tag_cues("Well, it works well.")]
        [('Well', 'discourse'), ('well', 'sentential')]
    """
    if not isinstance(text, str):
        raise DataError(f"The text must be a string, not {quoted(text)}.")
    fitted = tagger_model() if model is None else _checked(model)
    tokens, starts, ends = located_tokens(text)
    chosen = None if only is None else phrase_names(only, "only")
    if lexicon is None:
        lexicon = lexicon_of(fitted, "token", CUE_PHRASES) if chosen is None else CUE_PHRASES
    known, stream = [*phrase_names(lexicon), *(chosen or ())], Stream.of(tokens)
    warn_of_hidden_cue(stream.spellings, known)
    cues = find_cues(stream, known)
    if not set(cues.phrases).intersection(known if chosen is None else chosen):
        return []
    names = fitted.features_used or ("token",)  # a table needs a column
    data = Dataset.from_table({name: FROM_RAW_TEXT[name](cues) for name in names})
    if chosen is not None:
        rows = np.flatnonzero([phrase in chosen for phrase in cues.phrases])
        data, cues = data.take(rows), evolve(cues, firsts=cues.firsts[rows], lasts=cues.lasts[rows])
    found = zip(
        starts[cues.firsts - 1].tolist(),  # the stream begins with a break
        ends[cues.lasts - 1].tolist(),
        fitted.predict(data).tolist(),
        np.max(fitted.predict_proba(data), axis=1).tolist(),
        strict=True,
    )
    return [Cue(text[start:end], start, end, usage, share) for start, end, usage, share in found]


def _checked(given: Classifier) -> Model:
    model = checked_model(given, "model", (DISCOURSE, SENTENTIAL, UNKNOWN))
    if lacking := [name for name in model.features_used if name not in FROM_RAW_TEXT]:
        raise ModelError(f"The model tests {listed(lacking)}, which raw text does not give.")
    return model


_DOCUMENT = (
    '<speak version="1.0" xmlns="http://www.w3.org/2001/10/synthesis" xml:lang="{}">{}</speak>'
)
_LANGUAGE = Allowed(
    "a language tag, such as 'fr' or 'en-GB'",
    lambda value: isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z][-A-Za-z0-9]+", value)),
)
# espeak-ng ignores contours, fractions of a second and pitch in hertz, and misplaces weak breaks.
_LOW = '<prosody pitch="low">{}</prosody>'
_SHORT_PAUSE = '<break time="200ms"/>'  # espeak-ng itself pauses for 110 ms before "and"
_LONG_PAUSE = '<break time="250ms"/>'

_CONJUNCTIONS = ("although", "and", "because", "but", "except", "or", "since", "so", "then")
_PAUSING_MARKS = ("comma", "period", "dash")
_BEFORE_MORE_WORDS = re.compile(r"([,،、，]?)[^\S\r\n]*(?:\r?\n[^\S\r\n]*)?\w")
_DOUBLE_BRACKET = re.compile(r"\[(?=\[)")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_ssml(
    text: str,
    model: Classifier | None = None,
    *,
    lexicon: Iterable[str] | None = None,
    only: Iterable[str] | None = None,
    language: str = "en-US",
) -> str:
    """Mark up the discourse uses of a text for a speech synthesizer.

    Hirschberg and Litman found a discourse use first in its phrase with a low accent or none, or
    else alone in it. So each is lowered and has a pause before it, and one that opens a clause has
    a pause after it too, unless it is a conjunction. None is added next to a full stop, whose
    longer pause it would replace. Characters that XML forbids become spaces.

    Args:
        text: Raw text.
        model: As for :func:`tag_cues`.
        lexicon: As for :func:`tag_cues`.
        only: As for :func:`tag_cues`.
        language: The document's language, by which a synthesizer chooses its voice.

    Returns:
        A whole SSML document.
    """
    _LANGUAGE.check(language, "language", "to_ssml")
    tagged = tag_cues(text, model, lexicon=lexicon, only=only)
    cues = [cue for cue in tagged if cue.usage == DISCOURSE]
    pieces = []
    written = 0
    for cue in cues:
        gap = text[written : cue.start]
        opens_phrase = _opens_phrase(gap)
        pieces += [_escaped(gap), "" if opens_phrase else _SHORT_PAUSE]
        pieces.append(_LOW.format(_escaped(cue.token)))
        written = cue.end
        rest = _BEFORE_MORE_WORDS.match(text, written)
        if opens_phrase and rest and folded(cue.token) not in _CONJUNCTIONS:
            pieces += [rest[1], _LONG_PAUSE]
            written = rest.end(1)
    pieces.append(_escaped(text[written:]))
    return _DOCUMENT.format(language, "".join(pieces))


def _opens_phrase(gap: str) -> bool:
    """Say whether the text since the last cue has no word, or has a pause after its last."""
    words_end = len(gap)
    while words_end and not gap[words_end - 1].isalnum():
        words_end -= 1
    rest = gap[words_end:]
    has_mark = any(mark_kind(character) in _PAUSING_MARKS for character in rest)
    return not words_end or has_mark or re.search(PARAGRAPH_BREAK, rest) is not None


def _escaped(text: str) -> str:
    text = _NOT_XML.sub(" ", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # espeak-ng reads what follows [[ as phonemes, even if the brackets are character references.
    return _DOUBLE_BRACKET.sub("[<!---->", text)
