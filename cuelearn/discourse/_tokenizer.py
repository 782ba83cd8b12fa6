"""Cut raw text into words, marks and paragraph breaks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from cuelearn._arrays import Ints
from cuelearn._errors import SettingError, quoted

# A letter or digit, or an accent that is written as a character of its own.
_LETTER = r"[\w\u0300-\u036f]"
_LINE_END = r"(?:\r\n|\n|\r(?!\n))"
PARAGRAPH_BREAK = rf"{_LINE_END}[^\S\r\n]*{_LINE_END}|\u2029"

_TOKEN = re.compile(
    rf"""(
      (?:https?://|www\.)[^\s<>"]*[\w/]       # an address, whose parts are not words
    | {_LETTER}+(?:                           # a word, with what is joined to it:
          (?:[-‐‑'’@] | (?<=\d)[.,:](?=\d))   #   so-called, we'll, 3.5, 10:30
          {_LETTER}+
      )*
    | \.\.\. | --                             # longer runs are several of the known marks
    | {PARAGRAPH_BREAK}
    | [^\s\ufeff]
    )""",
    re.VERBOSE,
)


def folded(word: str) -> str:
    """Return a word in lower case, with its accents and apostrophes written in one way."""
    return unicodedata.normalize("NFC", word.lower()).replace("’", "'")


def tokenize(text: str) -> list[str]:
    """Return the words and marks of one paragraph."""
    return [token for token in _TOKEN.findall(text) if not token.isspace()]


def located_tokens(text: str) -> tuple[list[str], Ints, Ints]:
    """Return the tokens, and where each starts and ends. White space is a paragraph break."""
    pieces = _TOKEN.split(text)  # a gap, a token, a gap, ..., a gap
    ends = np.fromiter(map(len, pieces), np.intp, len(pieces)).cumsum()
    return pieces[1::2], ends[:-1:2], ends[1::2]


def lexicon_entries(lexicon: Iterable[str]) -> list[list[str]]:
    """Return the tokens of each phrase in a user's lexicon."""
    if isinstance(lexicon, str) or not isinstance(lexicon, Iterable):
        raise SettingError(f"lexicon must be a list of words or phrases, not {quoted(lexicon)}.")
    entries = []
    for phrase in lexicon:
        if not isinstance(phrase, str) or not (tokens := tokenize(phrase)):
            raise SettingError(f"lexicon: {quoted(phrase)} is not a word or a phrase.")
        entries.append(tokens)
    return entries
