"""Classify the cue phrases in a string, and write it as SSML."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from cuelearn._errors import DataError, ModelError, listed, quoted
from cuelearn._files import read_text
from cuelearn._settings import Allowed
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, UNKNOWN
from cuelearn.discourse._sources import Classifier, checked_model, known_words
from cuelearn.discourse._tokenizer import folded, is_word, located_tokens, mark_kind
from cuelearn.discourse.cues._contexts import CUE_PHRASES, Lexicon, find_cues, phrase_names
from cuelearn.discourse.cues._english import word_type
from cuelearn.discourse.cues._features import FROM_RAW_TEXT
from cuelearn.models import Model, decisions_from, parse_model

MODEL_FILE = Path(__file__).with_name("model.txt")

_FEW_CUES = 20  # up to here, asking cue by cue is quicker than encoding a table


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

    It is a tree, trained on model-labelled sentences and on the CC BY genres of the Georgetown
    University Multilayer corpus (GUM), which that university's students and staff annotated.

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
    chosen = None if only is None else phrase_names(only, "only")
    if lexicon is not None:
        phrases = phrase_names(lexicon)
    else:
        phrases = _own_lexicon(fitted) if chosen is None else CUE_PHRASES
    known = Lexicon.of((*phrases, *(chosen or ())))
    tokens, starts, ends = located_tokens(text)
    cues = find_cues(tokens, known)
    known.check_spaces(cues.spellings)
    wanted = [row for row, phrase in enumerate(cues.phrases) if chosen is None or phrase in chosen]
    if not wanted:
        return []
    names = fitted.features_used or ("token",)  # a table needs a column
    rows = np.array(wanted)
    columns = {name: FROM_RAW_TEXT[name](cues)[rows] for name in names}
    # The stream begins with a break.
    spans = zip(
        starts[cues.firsts[rows] - 1].tolist(), ends[cues.lasts[rows] - 1].tolist(), strict=True
    )
    return [
        Cue(text[start:end], start, end, *answer)
        for (start, end), answer in zip(spans, _answers(fitted, columns, len(rows)), strict=True)
    ]


def _answers(model: Model, columns: dict[str, Any], n_rows: int) -> list[tuple[str, float]]:
    """Return each row's class and its probability."""
    if n_rows <= _FEW_CUES:
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        records = (tuple(zip(columns, row, strict=True)) for row in rows)
        if model is tagger_model():
            return list(map(_default_answer, records))
        return [model.rank(dict(record))[0] for record in records]
    shares, winners = decisions_from(model, columns)
    labels: list[Any] = [model.schema.classes[winner] for winner in winners.tolist()]
    return list(zip(labels, shares.max(axis=1).tolist(), strict=True))


@lru_cache(maxsize=4096)  # its features have few values, so the same records come again and again
def _default_answer(record: tuple[tuple[str, Any], ...]) -> tuple[str, float]:
    return tagger_model().rank(dict(record))[0]


def _own_lexicon(model: Model) -> tuple[str, ...]:
    known = known_words(model, "token", CUE_PHRASES)
    return phrase_names(known) if known else CUE_PHRASES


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
_CLAUSE_OPENERS = ("although", "because", "but")
_PAUSING_MARKS = ("comma", "period", "dash")
_COMMA_BEFORE_MORE = re.compile(r"[,،、，](?=[^\S\r\n]*(?:\r?\n[^\S\r\n]*)?\w)")
_WORDS_BEFORE, _WORDS_AFTER = 8, 5  # without punctuation, readers mostly pause only between so many
_REACH = 200  # characters, which hold those words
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

    Each is lowered, as Hirschberg and Litman found it with a low accent or none. One that commas
    set off gets a longer pause after it. Without punctuation readers seldom pause, so a pause is
    added only before a conjunction that joins two long clauses. Characters that XML forbids become
    spaces.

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
    pieces = []
    written = 0
    for cue in (cue for cue in tagged if cue.usage == DISCOURSE):
        is_conjunction = folded(cue.token) in _CONJUNCTIONS
        pieces.append(_escaped(text[written : cue.start]))
        if is_conjunction and _joins_long_clauses(text, cue):
            pieces.append(_SHORT_PAUSE)
        pieces.append(_LOW.format(_escaped(cue.token)))
        written = cue.end
        comma = None if is_conjunction else _COMMA_BEFORE_MORE.match(text, written)
        if comma and not _words_before(text, cue):
            pieces += [comma[0], _LONG_PAUSE]
            written = comma.end()
    pieces.append(_escaped(text[written:]))
    return _DOCUMENT.format(language, "".join(pieces))


def _joins_long_clauses(text: str, cue: Cue) -> bool:
    following = text[cue.end : cue.end + _REACH]
    opening = "".join(following.split(maxsplit=1)[:1])
    has_subject = bool(opening) and word_type(opening) in ("subject", "pronoun")
    return (
        (has_subject or folded(cue.token) in _CLAUSE_OPENERS)
        and _words_before(text, cue) >= _WORDS_BEFORE
        and _words_until_pause(located_tokens(following)[0]) >= _WORDS_AFTER
    )


def _words_before(text: str, cue: Cue) -> int:
    tokens, _, _ = located_tokens(text[max(cue.start - _REACH, 0) : cue.start])
    return _words_until_pause(reversed(tokens))


def _words_until_pause(tokens: Iterable[str]) -> int:
    run = takewhile(lambda t: not t.isspace() and mark_kind(t) not in _PAUSING_MARKS, tokens)
    return sum(map(is_word, run))


def _escaped(text: str) -> str:
    text = _NOT_XML.sub(" ", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # espeak-ng reads what follows [[ as phonemes, even if the brackets are character references.
    return _DOUBLE_BRACKET.sub("[<!---->", text)
