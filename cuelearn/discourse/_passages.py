"""Running text or speech, in the form that every word-level feature extractor takes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from attrs import field, frozen

from cuelearn._errors import DataError, quoted
from cuelearn._files import PathLike
from cuelearn._settings import STRING, one_of
from cuelearn.discourse._tokenizer import PARAGRAPH_BREAK, tokenize

Boundary: TypeAlias = Literal["intermediate", "intonational"]

DISCOURSE, SENTENTIAL = "discourse", "sentential"
SIMPLE_ACCENTS = ("H*", "L*")
COMPLEX_ACCENTS = ("L*+H", "L+H*", "H*+L", "H+L*")

_TOKEN_FIELDS = {
    "pos": STRING,
    "lemma": STRING,
    "accent": one_of(*SIMPLE_ACCENTS, *COMPLEX_ACCENTS, "deaccented", "ambiguous"),
    "boundary": one_of(*get_args(Boundary)),
}


@frozen
class Token:
    """A word or a punctuation mark, and whatever is known about it.

    ``label`` is the class to learn, such as ``"discourse"``. ``accent`` is the word's pitch accent,
    and ``boundary`` the largest prosodic phrase that ends with it. In a passage with any accent or
    boundary, a word without an accent is deaccented.
    """

    text: str
    pos: str | None = field(default=None, kw_only=True)
    lemma: str | None = field(default=None, kw_only=True)
    label: str | None = field(default=None, kw_only=True)
    accent: str | None = field(default=None, kw_only=True)
    boundary: Boundary | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise DataError(f"A token must be a word or a mark, not {quoted(self.text)}.")
        for name, allowed in _TOKEN_FIELDS.items():
            if (value := getattr(self, name)) is not None:
                allowed.check(value, name, "Token")


def _as_tokens(given: str | Iterable[Token | str]) -> tuple[Token, ...]:
    if not isinstance(given, Iterable):
        raise DataError(f"A passage takes a string or a list of tokens, not {quoted(given)}.")
    if isinstance(given, str) and re.search(PARAGRAPH_BREAK, given.strip()):
        raise DataError(
            f"A passage is one paragraph, but {quoted(given)} has a blank line. Split it there."
        )
    items = tokenize(given) if isinstance(given, str) else given
    return tuple(item if isinstance(item, Token) else Token(item) for item in items)


@frozen
class Passage:
    """A paragraph, turn or utterance: no feature looks beyond it.

    ``tokens`` are :class:`Token` objects or plain words, or one string to cut into them. Folds keep
    the passages of one ``document`` together.
    """

    tokens: tuple[Token, ...] = field(converter=_as_tokens)
    document: str | None = None

    def __str__(self) -> str:
        return " ".join(token.text for token in self.tokens)


Passages: TypeAlias = "PathLike | Passage | Iterable[PathLike] | Iterable[Passage]"
"""A corpus's files, or passages that were read or built before."""
