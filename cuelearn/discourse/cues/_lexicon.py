"""Lexicons of cue phrases, and the spellings in which their entries are found."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from cuelearn._errors import quoted, warn
from cuelearn.discourse._tokenizer import folded, lexicon_entries

CUE_PHRASES = (
    "actually", "also", "although", "and", "basically", "because", "but", "essentially", "except",
    "finally", "first", "further", "generally", "however", "indeed", "like", "look", "next", "no",
    "now", "ok", "or", "otherwise", "right", "say", "second", "see", "similarly", "since", "so",
    "then", "therefore", "well", "yes",
)  # fmt: skip
"""The 34 cue phrases of Hirschberg and Litman."""

FRENCH_CUE_PHRASES = (
    "alors", "après", "aussi", "bien", "bon", "car", "comme", "disons", "donc", "déjà", "enfin",
    "ensuite", "et", "finalement", "là", "maintenant", "mais", "non", "ou", "oui", "parce", "puis",
    "puisque", "quoi", "sinon", "voilà",
)  # fmt: skip
"""The 26 French cue phrases that :func:`read_rhapsodie` labels."""

CONJUNCTS = ("and", "or", "but", "et", "ou", "mais")

BREAK = "\n"
"""The token that stands between passages."""

_ELIDES = re.compile(r"([cdjlmnst]|\w*qu)e|(s)i")
_LONGEST_UNSPACED_WORD = 4  # characters


def normal_form(token: str) -> str:
    """Return a token as the features see it."""
    if token.isspace():
        return BREAK
    word = folded(token)
    return "ok" if word == "okay" else word


def phrase_name(tokens: Iterable[str]) -> str:
    """Return a phrase as the feature ``token`` spells it."""
    return re.sub(r"(?<=\w') ", "", " ".join(map(normal_form, tokens)))


def phrase_names(lexicon: Iterable[str], argument: str = "lexicon") -> list[str]:
    return list(map(phrase_name, lexicon_entries(lexicon, argument)))


def phrases_by_spelling(names: Sequence[str]) -> dict[tuple[str, ...], str]:
    """Return each run of normal forms that spells a phrase. An exact spelling goes first."""
    exact = dict(zip(map(tuple, lexicon_entries(names)), names, strict=True))
    return {other: name for words, name in exact.items() for other in _variants(words)} | exact


def _variants(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    yield tuple(phrase_name(words).split())  # a corpus may keep d'abord as one token
    yield tuple(folded(word.upper()) for word in words)  # capitals lose the Turkish ı and the ß
    if elided := _ELIDES.fullmatch(words[-1]):
        yield (*words[:-1], f"{elided[1] or elided[2]}'")  # parce qu'il


def warn_of_hidden_cue(spellings: Iterable[str], names: Sequence[str]) -> None:
    """Warn of a token such as "Well," or "you know", or of Chinese without spaces.

    A final period may be an abbreviation's.
    """
    known, unspaced = set(names), [name for name in names if _has_no_spaces(name[0])]
    for spelling in spellings:
        bare = spelling.rstrip(",?!;:")
        if (bare != spelling or " " in bare) and normal_form(bare) in known:
            warn(
                f"The token {quoted(spelling)} is not found as a cue. Give each word and each mark "
                "as a token of its own, or give the passage as one string."
            )
            return
        if unspaced and len(spelling) > _LONGEST_UNSPACED_WORD and spelling not in known:
            for name in filter(spelling.__contains__, unspaced):
                warn(
                    f"{quoted(name)} is not found as a cue inside {quoted(spelling)}. "
                    "Put spaces between the words."
                )
                return


def _has_no_spaces(letter: str) -> bool:
    scripts = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
    return unicodedata.name(letter, "").startswith(scripts)
