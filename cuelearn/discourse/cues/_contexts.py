"""Find a lexicon's cues in a stream of tokens, and look around all of them at once."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn._errors import quoted, warn
from cuelearn.data import factorize
from cuelearn.discourse._passages import Passage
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


@frozen(eq=False)
class Stream:
    """Tokens as codes: ``spellings[codes[i]]`` is token i. It begins and ends with a break."""

    spellings: list[str]
    codes: Ints
    _described: dict[object, NDArray[Any]] = field(factory=dict, init=False)

    @classmethod
    def of(cls, tokens: Iterable[str]) -> Stream:
        """Encode tokens, each of which is then one place later than it was."""
        return cls(*factorize("tokens", [BREAK, *tokens, BREAK]))

    @classmethod
    def of_passages(cls, passages: Iterable[Passage]) -> Stream:
        texts = [text for each in passages for text in (*(t.text for t in each.tokens), BREAK)]
        return cls.of(texts[:-1])

    def where(self, describe: Callable[[str], Any], *values: Any) -> Bools:
        """Return the tokens for which a function has one of these values."""
        found = map(set(values).__contains__, self.each(describe).tolist())
        return np.fromiter(found, bool, len(self.spellings)).take(self.codes)

    def ends_of(self, words: Sequence[str]) -> Bools:
        """Return the tokens at which a run of these normal forms ends."""
        found = np.ones(len(self.codes), dtype=bool)
        for word in words:
            found = np.roll(found, 1) & (self.each(normal_form) == word).take(self.codes)
        return found

    def each(self, describe: Callable[[str], Any]) -> NDArray[Any]:
        """Return a function's value for each spelling, which is worked out only once."""
        if describe not in self._described:
            self._described[describe] = np.array(list(map(describe, self.spellings)), dtype=object)
        return self._described[describe]

    def at(self, positions: Ints, describe: Callable[[str], Any]) -> NDArray[Any]:
        """Return a function's value for the token at each position."""
        return self.each(describe).take(self.codes.take(positions))


@frozen(eq=False)
class Contexts:
    """Cue i is ``phrases[i]``, and runs from ``firsts[i]`` to ``lasts[i]`` in the stream."""

    stream: Stream
    phrases: list[str]
    firsts: Ints
    lasts: Ints

    @cached_property
    def in_cue(self) -> Bools:
        """Which tokens are part of a cue."""
        steps = np.zeros(len(self.stream.codes), dtype=np.int8)
        steps[self.firsts] += 1
        steps[self.lasts + 1] -= 1
        return steps.cumsum() > 0

    @cached_property
    def is_break(self) -> Bools:
        return self.stream.where(normal_form, BREAK)

    def before(self, among: Bools | None = None, steps: int = 1) -> Ints:
        """Return where the token so many steps before each cue is, counting only some tokens.

        A break always counts, and is never passed.
        """
        return self._walk(self.firsts, among, -1, steps)

    def after(self, among: Bools | None = None, steps: int = 1) -> Ints:
        """Return the mirror image of :meth:`before`."""
        return self._walk(self.lasts, among, 1, steps)

    def _walk(self, positions: Ints, among: Bools | None, direction: int, steps: int) -> Ints:
        stops = None if among is None else np.flatnonzero(among | self.is_break)
        for _ in range(steps):
            positions = np.where(self.is_break[positions], positions, positions + direction)
            if stops is not None and direction > 0:
                positions = stops[np.searchsorted(stops, positions)]
            elif stops is not None:
                positions = stops[np.searchsorted(stops, positions, side="right") - 1]
        return positions


Extractor: TypeAlias = Callable[[Contexts], Any]
"""Gives one feature's value for every cue."""


def find_cues(
    stream: Stream, lexicon: Sequence[str], nodes: Mapping[int, int] | None = None
) -> Contexts:
    """Find a lexicon's phrases from left to right, taking the longest that fits.

    ``nodes`` gives the first and last token of spans that are cues whatever the lexicon says.
    """
    names = phrases_by_spelling(lexicon)
    by_first_word: dict[str, list[tuple[list[str], str]]] = {}
    for spelling in sorted(names, key=len, reverse=True):
        by_first_word.setdefault(spelling[0], []).append((list(spelling), names[spelling]))
    forms = stream.each(normal_form).take(stream.codes).tolist()
    found = []
    for first, last in (nodes or {}).items():
        node = tuple(forms[first : last + 1])
        found.append((first, last, names.get(node) or phrase_name(node)))
        forms[first : last + 1] = [BREAK] * len(node)  # no other cue reaches into it
    last = 0
    for first in np.flatnonzero(stream.where(normal_form, *by_first_word)).tolist():
        for words, name in by_first_word.get(forms[first], ()) if first > last else ():
            if forms[first : first + len(words)] == words:
                last = first + len(words) - 1
                found.append((first, last, name))
                break
    firsts, lasts, phrases = zip(*sorted(found), strict=True) if found else ((), (), ())
    return Contexts(stream, list(phrases), np.array(firsts, np.intp), np.array(lasts, np.intp))
