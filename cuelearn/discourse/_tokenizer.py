"""Cut raw text in any script into words, marks and paragraph breaks, by Unicode's categories."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain, groupby

import numpy as np

from cuelearn._arrays import Ints
from cuelearn._errors import Option, SettingError, quoted

_LINE_END = r"(?:\r\n|\n|\r(?!\n))"
_BROKEN_LINE = rf"[-‐\xad][ \t]*{_LINE_END}[ \t\f]*"  # a hyphen at the end of a line
PARAGRAPH_BREAK = rf"{_LINE_END}[^\S\r\n]*{_LINE_END}|\u2029"

WORDS_REMEMBERED = 4096
"""Short texts come one by one, and have the same common words over and over."""

ENCLOSING = "enclosing"
"""The kind of quotation marks, brackets and the Spanish ¿ and ¡."""

# A category says that a character is punctuation, and only its name says which mark it is.
_MARK_NAMES = {
    ENCLOSING: "INVERTED|QUOTATION MARK|APOSTROPHE",
    "comma": "COMMA",
    "period": "FULL STOP|QUESTION|EXCLAMATION|INTERROBANG|COLON|ELLIPSIS|DANDA|SHAD|SECTION$|KHAN",
}
_MARK_CATEGORIES = {"Pd": "dash", **dict.fromkeys(["Ps", "Pe", "Pi", "Pf"], ENCLOSING)}
_ZERO_WIDTH_SPACE = "\u200b"  # a format character, but one that parts words
_PLANES_WITH_MARKS = (range(0x20000), range(0xE0000, 0xE1000))


@cache
def characters_of(category: str) -> str:
    """Return what stands between a pattern's brackets for a category, as ``re`` knows none."""
    codes = [
        code
        for code in chain(*_PLANES_WITH_MARKS)
        if unicodedata.category(chr(code)).startswith(category) and chr(code) != _ZERO_WIDTH_SPACE
    ]
    runs = (list(run) for _, run in groupby(enumerate(codes), lambda pair: pair[1] - pair[0]))
    return "".join(f"{chr(run[0][1])}-{chr(run[-1][1])}" for run in runs)


@cache
def _token_pattern(*, is_ascii: bool) -> re.Pattern[str]:
    """Return the pattern of a token. ASCII text spares the search for all of Unicode's marks."""
    # Marks are accents and vowel signs. Format characters, such as a soft hyphen, are invisible.
    marks, formats = ("\u0300", "\xad") if is_ascii else map(characters_of, ("M", "Cf"))
    letters = rf"\w[\w{marks}]*"
    return re.compile(
        rf"""(?![ ])(                               # this and the next line are only for speed
          \w+(?=[ ])
        | (?:https?://|www\.)[^\s<>"]*[\w/]       # an address, whose parts are not words
        | (?i:[cdjlmnst]|(?:lors|puis|quoi|jus)?qu)['’]  # a French elision: qu'il is two words
          (?=(?i:[aeiouhàâéèêîôœ])|(?<=[uU].)(?:[\syY]|\Z))
        | {letters}(?:                            # a word, with what is joined to it:
              (?:[-‐‑'’·@] | (?<=\d)[.,:](?=\d))  #   so-called, we'll, 3.5, 10:30
              {letters}
            | (?:{_BROKEN_LINE}|[{formats}]+)[\w{marks}]+
          )*
        | \.\.\. | --                             # longer runs are several of the known marks
        | {PARAGRAPH_BREAK}
        | [^\s{formats}{_ZERO_WIDTH_SPACE}][{marks}]*
        )""",
        re.VERBOSE,
    )


def folded(word: str) -> str:
    """Return a word in lower case and without what is invisible, spelled in just one way."""
    if word.isascii() and word.isprintable():
        return word.lower()
    formats = "\xad" if word.isascii() else characters_of("Cf")
    visible = re.sub(rf"{_BROKEN_LINE}|[{formats}]", "", word) or word
    lower = visible.lower().replace("i\u0307", "i")  # Turkish İ would keep its dot as an accent
    return unicodedata.normalize("NFC", lower).replace("’", "'")


@lru_cache(maxsize=WORDS_REMEMBERED)
def mark_kind(token: str) -> str | None:
    """Return "comma", "period", "dash" or ENCLOSING for such a mark of any script, or else None."""
    if token in ("``", "''"):  # as treebanks write quotation marks
        return ENCLOSING
    category = unicodedata.category(token[0])
    if category[0] != "P" or not all(unicodedata.category(c)[0] == "P" for c in token):
        return None
    name = unicodedata.name(token[0], "")
    by_name = (kind for kind, pattern in _MARK_NAMES.items() if re.search(pattern, name))
    return _MARK_CATEGORIES.get(category) or next(by_name, None)


def is_word(token: str) -> bool:
    """Say whether a token has a letter or a digit, unlike a mark or a paragraph break."""
    return token.isalnum() or any(map(str.isalnum, token))


def tokenize(text: str) -> list[str]:
    """Return the words and marks of one paragraph."""
    tokens = _token_pattern(is_ascii=text.isascii()).findall(text)
    return [token for token in tokens if not token.isspace()]


def located_tokens(text: str) -> tuple[list[str], Ints, Ints]:
    """Return the tokens, and where each starts and ends. White space is a paragraph break."""
    pieces = _token_pattern(is_ascii=text.isascii()).split(text)  # a gap, a token, ..., a gap
    ends = np.fromiter(map(len, pieces), np.intp, len(pieces)).cumsum()
    return pieces[1::2], ends[:-1:2], ends[1::2]


def lexicon_entries(lexicon: Iterable[str], argument: str = "lexicon") -> list[list[str]]:
    """Return the tokens of each phrase in a user's lexicon."""
    if isinstance(lexicon, str) or not isinstance(lexicon, Iterable):
        raise SettingError(
            Option(argument), f" must be a list of words or phrases, not {quoted(lexicon)}."
        )
    entries = []
    for phrase in lexicon:
        if not isinstance(phrase, str) or not (tokens := tokenize(phrase)):
            raise SettingError(Option(argument), f": {quoted(phrase)} is not a word or a phrase.")
        entries.append(tokens)
    return entries
