"""An utterance as words, and the phrases that a parser finds in it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypeAlias

from attrs import frozen

from cuelearn._errors import DataError, quoted
from cuelearn.discourse._tokenizer import folded, located_tokens

PhraseKind: TypeAlias = Literal["argument", "pseudo", "act"]


@frozen
class Phrase:
    """Some words of an utterance that a parser has recognised.

    Attributes:
        name: The name of the grammar's rule, or of the slot that was learned.
        start: Where the phrase starts in the utterance, in characters from 0.
        end: Where it ends, so that ``utterance[start:end]`` is its text.
        text: The phrase as it is written.
        kind: ``"argument"``, ``"pseudo"`` or ``"act"``, as in :class:`PhraseGrammar`.
    """

    name: str
    start: int
    end: int
    text: str
    kind: PhraseKind = "argument"


@frozen
class Span:
    """A phrase by the numbers of its tokens, from ``first`` up to but without ``stop``."""

    name: str
    first: int
    stop: int
    kind: PhraseKind = "argument"


@frozen(eq=False)
class Utterance:
    """A text, its tokens as they are written and in lower case, and where each lies."""

    text: str
    tokens: list[str]
    words: list[str]
    starts: list[int]
    ends: list[int]

    @classmethod
    def of(cls, text: str) -> Utterance:
        if not isinstance(text, str):
            raise DataError(f"An utterance must be a string, not {quoted(text)}.")
        tokens, starts, ends = located_tokens(text)
        return cls(text, tokens, list(map(folded, tokens)), starts.tolist(), ends.tolist())

    def phrases(self, spans: Iterable[Span]) -> list[Phrase]:
        places = ((span, self.starts[span.first], self.ends[span.stop - 1]) for span in spans)
        return [
            Phrase(s.name, start, end, self.text[start:end], s.kind) for s, start, end in places
        ]


def is_word(token: str) -> bool:
    """Say whether a token has a letter or a digit, unlike a mark or a paragraph break."""
    return token.isalnum() or any(map(str.isalnum, token))
