"""Write text as SSML in which discourse uses are set off."""

from __future__ import annotations

import re
from collections.abc import Iterable

from cuelearn._settings import Allowed
from cuelearn.discourse._model_checks import Classifier
from cuelearn.discourse._passages import DISCOURSE
from cuelearn.discourse._tokenizer import PARAGRAPH_BREAK, folded, mark_kind
from cuelearn.discourse.tagger._tagging import tag_cues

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
