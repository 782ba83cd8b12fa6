"""Running text or speech: tokens and passages, utterances and the phrases in them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, get_args

from attrs import field, frozen

from cuelearn._errors import DataError, quoted
from cuelearn._files import PathLike
from cuelearn._pickling import Pickled
from cuelearn._settings import STRING, Allowed, number, one_of
from cuelearn.discourse._tokenizer import PARAGRAPH_BREAK, folded, located_tokens, tokenize

Boundary: TypeAlias = Literal["intermediate", "intonational"]

DISCOURSE, SENTENTIAL, UNKNOWN = "discourse", "sentential", "unknown"
SIMPLE_ACCENTS = ("H*", "L*")
COMPLEX_ACCENTS = ("L*+H", "L+H*", "H*+L", "H+L*")

_TOKEN_FIELDS = {
    "pos": STRING,
    "lemma": STRING,
    "accent": one_of(*SIMPLE_ACCENTS, *COMPLEX_ACCENTS, "deaccented", "ambiguous"),
    "boundary": one_of(*get_args(Boundary)),
    "fields": Allowed("a dict such as {'Tense': 'Past'}", lambda value: isinstance(value, dict)),
    **dict.fromkeys(["start", "end"], number(above=-math.inf)),
}


@frozen
class Token(Pickled):
    """A word or a punctuation mark, and whatever is known about it.

    Args:
        text: The word or mark.
        pos: Its part of speech.
        lemma: Its dictionary form.
        label: The class to learn, such as ``"discourse"``. A token without one is context.
        accent: Its pitch accent: ``"H*"``, ``"L*"``, ``"L*+H"``, ``"L+H*"``, ``"H*+L"``,
            ``"H+L*"``, ``"deaccented"`` or ``"ambiguous"``. In a passage with any accent or
            boundary, a word without an accent is deaccented.
        boundary: The largest prosodic phrase that ends with it: ``"intermediate"`` or
            ``"intonational"``.
        fields: A CoNLL-U word's columns and features by name, such as ``"DEPREL"`` and
            ``"Tense"``. Like the times, they do not count when tokens are compared.
        start: When it starts, in seconds.
        end: When it ends.
    """

    text: str
    pos: str | None = field(default=None, kw_only=True)
    lemma: str | None = field(default=None, kw_only=True)
    label: str | None = field(default=None, kw_only=True)
    accent: str | None = field(default=None, kw_only=True)
    boundary: Boundary | None = field(default=None, kw_only=True)
    fields: dict[str, str] = field(factory=dict, kw_only=True, eq=False, repr=False)
    start: float | None = field(default=None, kw_only=True, eq=False)
    end: float | None = field(default=None, kw_only=True, eq=False)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise DataError(f"A token must be a word or a mark, not {quoted(self.text)}.")
        for name, allowed in _TOKEN_FIELDS.items():
            if (value := getattr(self, name)) is not None:
                allowed.check(value, name, "Token")
        try:
            hash(self.label)
        except TypeError:
            raise DataError(
                f"A token's label is one class, such as 'discourse', not {quoted(self.label)}."
            ) from None


def _as_tokens(given: str | Iterable[Token | str]) -> tuple[Token, ...]:
    if not isinstance(given, Iterable):
        raise DataError(f"A passage takes a string or a list of tokens, not {quoted(given)}.")
    if isinstance(given, str) and re.search(PARAGRAPH_BREAK, given.strip()):
        raise DataError(
            f"A passage is one paragraph, but {quoted(given)} has a blank line. Split it there."
        )
    items = tokenize(given) if isinstance(given, str) else given
    return tuple(item if isinstance(item, Token) else Token(item) for item in items)


def _as_metadata(given: Mapping[str, Any] | None) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise DataError(
            f"A passage's metadata is a dict such as {{'speaker': 'A'}}, not {quoted(given)}."
        )
    return dict(given)


@frozen
class Passage(Pickled):
    """A paragraph, turn or utterance: no feature looks beyond it.

    Args:
        tokens: :class:`Token` objects or plain words, or one string to cut into them.
        document: The text or recording that it is from. Folds keep a document together.
        metadata: Facts about the whole passage, such as its speaker. Data sets keep them for
            folds and error analysis, and make them features only on request.
        node: In a line of a concordance, the start and end of the slice of ``tokens`` that the
            line is about. The other tokens are context.

    Example:
        >>> from cuelearn.discourse import Passage
        >>> turn = Passage("Well, it works.", "call 1", metadata={"speaker": "A"})
        >>> print(turn, turn.metadata)
        Well , it works . {'speaker': 'A'}
    """

    tokens: tuple[Token, ...] = field(converter=_as_tokens)
    document: str | None = None
    metadata: dict[str, Any] = field(factory=dict, converter=_as_metadata, kw_only=True, hash=False)
    node: tuple[int, int] | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        match self.node:
            case None:
                pass
            case tuple((int(start), int(end))) if 0 <= start < end <= len(self.tokens):
                pass
            case _:
                raise DataError(
                    f"A passage's node is a slice (start, end) of its {len(self.tokens)} tokens, "
                    f"not {quoted(self.node)}."
                )

    def __str__(self) -> str:
        return " ".join(token.text for token in self.tokens)


Passages: TypeAlias = "PathLike | Passage | Iterable[PathLike] | Iterable[Passage]"
"""A corpus's files, or passages that were read or built before."""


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
