"""Find the cues in a stream of tokens, and look around all of them at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn.data import factorize
from cuelearn.discourse._passages import Passage
from cuelearn.discourse.cues._lexicon import BREAK, normal_form, phrase_name, phrases_by_spelling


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
