"""Cut raw text into words, marks and paragraph breaks."""

from __future__ import annotations

import re
from collections.abc import Iterable

from cuelearn._errors import SettingError, quoted

# A letter or digit, or an accent that is written as a character of its own.
_LETTER = r"[\w\u0300-\u036f]"
_LINE_END = r"(?:\r\n|\n|\r(?!\n))"

TOKEN = re.compile(
    rf"""
      (?:https?://|www\.)[^\s<>"]*[\w/]       # an address, whose parts are not words
    | {_LETTER}+(?:                           # a word, with what is joined to it:
          (?:[-‐‑'’@] | (?<=\d)[.,:](?=\d))   #   so-called, we'll, 3.5, 10:30
          {_LETTER}+
      )*
    | \.{{3,}} | -{{2,}}
    | {_LINE_END}[^\S\r\n]*{_LINE_END} | \u2029   # a blank line ends a paragraph
    | [^\s\ufeff]
    """,
    re.VERBOSE,
)
"""Matches each token. One that is all white space is a paragraph break."""


def tokenize(text: str) -> list[str]:
    """Return the words and marks of one paragraph."""
    return [token for token in TOKEN.findall(text) if not token.isspace()]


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
