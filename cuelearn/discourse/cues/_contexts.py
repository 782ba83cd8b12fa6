"""Find a lexicon's cues in a stream of tokens, and look around all of them at once."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, wraps
from itertools import accumulate
from statistics import fmean
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn._errors import DataError, quoted
from cuelearn.discourse._passages import Passage
from cuelearn.discourse._tokenizer import WORDS_REMEMBERED, folded, lexicon_entries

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
# Scripts that are written without spaces, and a mean length that their words stay below.
_UNSPACED = {"CJK": 4, "HIRAGANA": 4, "THAI": 10, "LAO": 10, "KHMER": 10, "MYANMAR": 10}

Function = TypeVar("Function", bound=Callable[..., Any])


@lru_cache(maxsize=WORDS_REMEMBERED)
def normal_form(token: str) -> str:
    """Return a token as the features see it."""
    if token.isspace():
        return BREAK
    word = folded(token)
    return "ok" if word == "okay" else word


def phrase_name(tokens: Iterable[str]) -> str:
    """Return a phrase as the feature ``token`` spells it."""
    return re.sub(r"(?<=\w') ", "", " ".join(map(normal_form, tokens)))


def phrase_names(lexicon: Iterable[str], argument: str = "lexicon") -> tuple[str, ...]:
    return tuple(map(phrase_name, lexicon_entries(lexicon, argument)))


@frozen(eq=False)
class Lexicon:
    """Phrases by each run of normal forms that spells them."""

    names: Mapping[tuple[str, ...], str]
    lengths: Mapping[str, list[int]]
    """The lengths of the runs that begin with each word, longest first."""
    unspaced: Mapping[str, str]
    """The phrases in a script without spaces, each with that script."""

    @staticmethod
    @lru_cache(maxsize=8)
    def of(phrases: tuple[str, ...]) -> Lexicon:
        exact = dict(zip(map(tuple, lexicon_entries(phrases)), phrases, strict=True))
        names = {other: name for words, name in exact.items() for other in _variants(words)} | exact
        lengths: dict[str, set[int]] = {}
        for words in names:
            lengths.setdefault(words[0], set()).add(len(words))
        unspaced = {name: _script(name) for name in phrases if _script(name) in _UNSPACED}
        return Lexicon(names, {w: sorted(n, reverse=True) for w, n in lengths.items()}, unspaced)

    def check_spaces(self, spellings: Sequence[str]) -> None:
        """Refuse a text whose tokens are whole clauses, in which no cue would be found."""
        for name, script in self.unspaced.items():
            hiding = [spelling for spelling in spellings if name in spelling and name != spelling]
            lengths = [len(each) for each in spellings if hiding and _script(each) in _UNSPACED]
            if lengths and fmean(lengths) > _UNSPACED[script]:
                problem = f"{quoted(name)} cannot be found as a cue inside {quoted(hiding[0])}."
                raise DataError(f"{problem} Put spaces between the words.")


def _variants(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    yield (phrase_name(words),)  # a corpus may keep "you know" as one token
    yield tuple(phrase_name(words).split())  # or d'abord
    yield tuple(folded(word.upper()) for word in words)  # capitals lose the Turkish ı and the ß
    if elided := _ELIDES.fullmatch(words[-1]):
        yield (*words[:-1], f"{elided[1] or elided[2]}'")  # parce qu'il


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def remembered(function: Function) -> Function:
    """Work a function of :class:`Contexts` out only once, however many features ask for it."""

    @wraps(function)
    def remembering(cues: Contexts, *arguments: Any) -> Any:
        if (found := cues.memory.get(key := (function, arguments))) is None:
            found = cues.memory[key] = function(cues, *arguments)
        return found

    return cast(Function, remembering)


@frozen(eq=False)
class Contexts:
    """The cues of a stream of tokens, which begins and ends with a break.

    Token t is ``spellings[codes[t]]``, with the normal form ``forms[t]``. Cue i is ``phrases[i]``,
    and runs from token ``firsts[i]`` to token ``lasts[i]``.
    """

    spellings: list[str]
    codes: Ints
    forms: list[str]
    is_break: Bools
    phrases: Sequence[str]
    firsts: Ints
    lasts: Ints
    memory: dict[object, Any] = field(factory=dict)

    @remembered
    def in_cue(self) -> Bools:
        """Return which tokens are part of a cue."""
        steps = np.zeros(len(self.codes), dtype=np.int8)
        steps[self.firsts] += 1
        steps[self.lasts + 1] -= 1
        return steps.cumsum() > 0

    @remembered
    def _described(self, describe: Callable[[str], Any]) -> tuple[NDArray[Any], Ints]:
        """Return a function's distinct values, and each token's place among them."""
        numbers: dict[Any, int] = {}
        found = [numbers.setdefault(value, len(numbers)) for value in map(describe, self.spellings)]
        return np.array(list(numbers), dtype=object), np.array(found).take(self.codes)

    def where(self, describe: Callable[[str], Any], *values: Any) -> Bools:
        """Return the tokens for which a function has one of these values."""
        distinct, places = self._described(describe)
        return np.array([each in values for each in distinct.tolist()]).take(places)

    def at(self, positions: Ints, describe: Callable[[str], Any]) -> NDArray[Any]:
        """Return a function's value for the token at each position."""
        distinct, places = self._described(describe)
        return distinct.take(places[positions])

    def before(self, among: Bools | None = None, steps: int = 1) -> Ints:
        """Return where the token so many steps before each cue is, counting only some tokens.

        A break always counts, and is never passed.
        """
        return self.firsts - 1 if among is None else self._walk(among, steps, "left")

    def after(self, among: Bools | None = None, steps: int = 1) -> Ints:
        """Return the mirror image of :meth:`before`."""
        return self.lasts + 1 if among is None else self._walk(among, steps, "right")

    def _walk(self, among: Bools, steps: int, side: Any) -> Ints:
        stops = (among | self.is_break).nonzero()[0]
        if side == "right":
            places, direction = stops.searchsorted(self.lasts, side), 1
        else:
            places, direction = stops.searchsorted(self.firsts) - 1, -1
        for _ in range(steps - 1):
            places = np.where(self.is_break[stops[places]], places, places + direction)
        return stops[places]


Extractor: TypeAlias = Callable[[Contexts], NDArray[Any]]
"""Gives one feature's value for every cue."""


def stream_of(passages: Sequence[Passage]) -> tuple[list[str], list[int]]:
    """Return the tokens for :func:`find_cues`, and where each passage will start in its stream."""
    texts = [text for each in passages for text in (*(t.text for t in each.tokens), BREAK)]
    return texts[:-1], list(accumulate((len(each.tokens) + 1 for each in passages[:-1]), initial=1))


def find_cues(
    tokens: Sequence[str], lexicon: Lexicon, nodes: Mapping[int, int] | None = None
) -> Contexts:
    """Find a lexicon's phrases from left to right, taking the longest that fits.

    A break goes in front, so each token is then one place later than it was. ``nodes`` gives the
    first and last token of spans that are cues whatever the lexicon says.
    """
    stream = [BREAK, *tokens, BREAK]
    numbers = {spelling: number for number, spelling in enumerate(dict.fromkeys(stream))}
    codes = np.fromiter(map(numbers.__getitem__, stream), np.intp, len(stream))
    distinct = np.array(list(map(normal_form, numbers)), dtype=object)
    forms = distinct[codes].tolist()
    found = []
    free = list(forms) if nodes else forms
    for first, last in (nodes or {}).items():
        node = tuple(forms[first : last + 1])
        found.append((first, last, lexicon.names.get(node) or phrase_name(node)))
        free[first : last + 1] = [BREAK] * len(node)  # no other cue reaches into it
    may_start = np.array([form in lexicon.lengths for form in distinct.tolist()])
    last = 0
    for first in may_start[codes].nonzero()[0].tolist():
        for length in lexicon.lengths.get(free[first], ()) if first > last else ():
            if name := lexicon.names.get(tuple(free[first : first + length])):
                last = first + length - 1
                found.append((first, last, name))
                break
    firsts, lasts, phrases = zip(*sorted(found), strict=True) if found else ((), (), ())
    ends = np.array([firsts, lasts], np.intp)
    return Contexts(list(numbers), codes, forms, (distinct == BREAK)[codes], phrases, *ends)
