"""The words of an utterance, as the conjunction features see them."""

from __future__ import annotations

from typing import NamedTuple

from cuelearn.discourse._passages import Token
from cuelearn.discourse._tokenizer import folded
from cuelearn.discourse.corpora._treebank import CONJUNCTION_TAG

UNIVERSAL_TAGS = frozenset({
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN",
    "PUNCT", "SCONJ", "SYM", "VERB", "X",
})  # fmt: skip
FILTERED_TAGS = ("INTJ", CONJUNCTION_TAG, "X", "PUNCT")
"""These words fill no syntactic role."""


class Aspects(NamedTuple):
    word: str
    lemma: str | None
    pos: str | None

    @classmethod
    def of(cls, token: Token) -> Aspects:
        return cls(folded(token.text), token.lemma and folded(token.lemma), token.pos)

    @property
    def word_pos(self) -> str:
        return f"{self.word}/{self.pos}"


EDGE = Aspects("(edge)", "(edge)", "(edge)")
