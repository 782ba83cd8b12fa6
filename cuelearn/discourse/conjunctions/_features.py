"""Jørgensen's features 1 to 35: the words around a conjunction."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from cuelearn.discourse._passages import Token
from cuelearn.discourse.conjunctions._clause_features import REACH, extra_features
from cuelearn.discourse.conjunctions._words import EDGE, FILTERED_TAGS, Aspects
from cuelearn.discourse.corpora._treebank import CONJUNCTION_TAG

CONJUNCTIONS = ("og", "men", "eller", "så", "for")
"""Norwegian for and, but, or, so and because."""

_HORIZON = 2 * REACH  # tokens, of which some are filtered out
_WINDOW = (-4, -3, -2, -1, 1, 2, 3, 4)
_BASIC = (
    "conjunction",
    *(
        f"{aspect}_{'before' if n < 0 else 'after'}_{abs(n)}"
        for aspect in ("word", "lemma", "pos")
        for n in _WINDOW
    ),
)
_MATCH = ("same_word", "same_pos")
_FILTER = (
    "previous_word", "next_word", "previous_pos", "next_pos", "previous_word_pos", "next_word_pos",
    "same_filtered_word", "same_filtered_pos",
)  # fmt: skip
PAPER_FEATURES = _BASIC + _MATCH + _FILTER
PAPER_SETS = {"basic": _BASIC, "+match": _BASIC + _MATCH, "+filter": PAPER_FEATURES}
_WORDS = ("word_", "lemma_", "previous_word", "next_word")
_COMPACT = (*(n for n in PAPER_FEATURES if not n.startswith(_WORDS)), *extra_features([], []))

CONJUNCTION_FEATURE_SETS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    PAPER_SETS | {"compact": _COMPACT}
)
"""The first three of Jørgensen's cumulative sets; :class:`RelativeFrequencies` adds the fourth.

``"compact"`` has the extra features in place of the neighbouring words, most of which are too rare
to learn from.
"""


def conjunction_records(
    tokens: Sequence[Token], lexicon: frozenset[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the place and the features, with the extra ones, of each conjunction."""
    words = [Aspects.of(token) for token in tokens]
    kept = [word for word in words if word.pos not in FILTERED_TAGS] + [EDGE]
    n_kept = 0
    for place, word in enumerate(words):
        is_kept = word.pos not in FILTERED_TAGS
        if word.word in lexicon and word.pos in (CONJUNCTION_TAG, None):
            window = [words[place + n] if 0 <= place + n < len(words) else EDGE for n in _WINDOW]
            values = _values(word, window, kept[n_kept - 1], kept[n_kept + is_kept])
            record = dict(zip(PAPER_FEATURES, values, strict=True))
            before = words[max(place - _HORIZON, 0) : place][::-1]
            yield place, record | extra_features(before, words[place + 1 : place + 1 + _HORIZON])
        n_kept += is_kept


def _values(
    conjunction: Aspects, window: list[Aspects], left: Aspects, right: Aspects
) -> list[Any]:
    """Return the features in the order of the paper's Table 1."""
    return [
        conjunction.word,
        *(value for aspect in zip(*window, strict=True) for value in aspect),
        *_matches(window[_WINDOW.index(-1)], window[_WINDOW.index(1)]),
        *(left.word, right.word, left.pos, right.pos, left.word_pos, right.word_pos),
        *_matches(left, right),
    ]


def _matches(left: Aspects, right: Aspects) -> tuple[bool, bool | None]:
    if left is EDGE or right is EDGE:
        return False, False
    return left.word == right.word, None if None in (left.pos, right.pos) else left.pos == right.pos
