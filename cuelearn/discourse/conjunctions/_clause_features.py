"""Features beyond Jørgensen's: does a clause follow, or something like what came before?"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile
from typing import Any

from cuelearn.discourse.conjunctions._words import FILTERED_TAGS, Aspects

REACH = 10
"""How many words are looked at on each side. As a distance, it stands for "there is none"."""

_ROLES = {"PRON": "pronoun", "NOUN": "noun", "PROPN": "noun", "VERB": "verb", "AUX": "verb"}
_LINKS = ("CCONJ", "SCONJ")
_OPENING = 3


def extra_features(before: Sequence[Aspects], after: Sequence[Aspects]) -> dict[str, Any]:
    """Return the features, given the tokens on each side, nearest first."""
    left, right = (
        [word for word in side if word.pos not in FILTERED_TAGS][:REACH] for side in (before, after)
    )
    conjunct = takewhile(lambda word: word.pos not in _LINKS, after)
    roles = [_ROLES[word.pos] for word in conjunct if word.pos in _ROLES]
    pairs = set(pairwise(roles[:_OPENING]))
    return {
        "words_before": len(left),
        "words_after": len(right),
        "after_pause": bool(before) and before[0].pos == "PUNCT",
        "first_role": roles[0] if roles else "none",
        "first_roles": " ".join(roles[:2]) or "none",
        "verb_follows": "verb" in roles,
        "subject_then_verb": bool(pairs & {("pronoun", "verb"), ("noun", "verb")}),
        "pronoun_beside_verb": bool(pairs & {("pronoun", "verb"), ("verb", "pronoun")}),
        "words_until_verb": _distance(map(_is_verb, right)),
        "words_until_pronoun": _distance(word.pos == "PRON" for word in right),
        "words_since_verb": _distance(map(_is_verb, left)),
        "words_since_next_pos": _distance(a.pos == b.pos for a in left for b in right[:1]),
        "words_since_next_word": _distance(a.word == b.word for a in left for b in right[:1]),
    }


def _is_verb(word: Aspects) -> bool:
    return word.pos in ("VERB", "AUX")


def _distance(matches: Iterable[bool]) -> int:
    return next((place for place, found in enumerate(matches) if found), REACH)
