"""Features beyond Litman's that raw English text also gives.

They are few-valued on purpose. Given the open-class words themselves, a tree that groups values
finds chance differences among the rare ones, and grows larger and worse.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn.discourse.cues._contexts import Contexts
from cuelearn.discourse.cues._lexicon import normal_form
from cuelearn.discourse.cues._textual import Extractor
from cuelearn.discourse.cues._word_types import closed_class_word, may_be_verb, word_type

_INNER_MARKS = ("comma", "dash", "other mark")
_MARKS = ("period", *_INNER_MARKS)
_VERBS = ("auxiliary", "verb", "ends in ed")
_LINKS = ("coordinator", "subordinator", "as", "wh-word")
_OBJECTS = ("article", "possessive", "object", "pronoun", "indefinite")
_LEAD_INS = ("filler", "interjection", "coordinator", "connective")
_PARENTHETICALS = ("you know", "i mean")
_FIXED_EXPRESSIONS = (
    "all but, all right, and all, and everything, and forth, and so forth, and so on, and stuff, "
    "and such, and things, anything but, as well, at first, back then, because of, by now, "
    "by then, did so, do so, doing so, except for, feel like, feels like, felt like, for now, "
    "from now, guess so, hope so, if so, like that, like this, like to, look like, looked like, "
    "looks like, next to, no longer, no one, nothing but, now and then, or anything, or less, "
    "or more, or not, or so, or something, or two, or whatever, pretty well, right now, "
    "seem like, seemed like, seems like, since then, so far, so long, so many, so much, "
    "something like, sound like, sounded like, sounds like, stuff like, things like, think so, "
    "until now, until then, very well, would like"
)
_FARTHEST = 10
"""Distances stop here, which also stands for "there is none"."""
_LONGEST_CONJUNCT = 5


def _of_type(cues: Contexts, *types: str) -> Bools:
    return cues.stream.where(word_type, *types)


def _type(cues: Contexts, positions: Ints) -> NDArray[Any]:
    return cues.stream.at(positions, word_type)


def _except(cues: Contexts, *types: str) -> Bools:
    """Return the tokens that are neither of these types nor in an aside such as "you know,"."""
    skipped = _of_type(cues, *types)
    before_mark = np.roll(_of_type(cues, *_MARKS, "edge"), -1)
    for aside in _PARENTHETICALS:
        ends = cues.stream.ends_of(aside.split()) & before_mark
        skipped |= ends | np.roll(ends, -1)
    return ~skipped


def _words(cues: Contexts) -> Bools:
    return _except(cues, *_MARKS, "filler")


def _opening(cues: Contexts, steps: int = 1) -> Ints:
    """Return where what the cue introduces really begins, after any lead-in and adverbs."""
    skipped = (*_INNER_MARKS, *_LEAD_INS, "adverb", "ends in ly", "fragment")
    return cues.after(_except(cues, *skipped), steps)


def _opens_sentence(cues: Contexts) -> Bools:
    return _of_type(cues, "period", "edge")[cues.before(_except(cues, *_INNER_MARKS, *_LEAD_INS))]


def _clause_follows(cues: Contexts) -> Bools:
    follows: Bools = (
        _of_type(cues, "subject", "pronoun", *_VERBS)[_opening(cues)]
        | _of_type(cues, "auxiliary", "verb")[_opening(cues, 2)]
        | _of_type(cues, "auxiliary")[_opening(cues, 3)]
    )
    return follows


def _verb_follows(cues: Contexts) -> Bools:
    """Say whether a verb comes before anything that would end the phrase after the cue."""
    stops = _of_type(cues, *_VERBS, *_MARKS, *_LINKS, "preposition", "to")
    return _of_type(cues, *_VERBS)[cues.after(stops)]


def _verb_precedes(cues: Contexts) -> Bools:
    """Say whether the clause so far has a verb. If not, a conjunction is inside its subject."""
    stops = _of_type(cues, *_VERBS, "subject", "period", "subordinator", "wh-word")
    return _of_type(cues, *_VERBS, "subject")[cues.before(stops)]


def _what_follows(cues: Contexts) -> NDArray[Any]:
    """Say what kind of phrase the cue introduces: the first of these that fits."""
    first, following = _opening(cues), cues.after()
    second = np.minimum(first + 1, len(cues.stream.codes) - 1)
    is_parallel = _type(cues, cues.before()) == _type(cues, following)
    has_ending = _of_type(cues, "ends in ly", "ends in ed", "ends in ing", "ends in s")[following]
    is_open = _of_type(cues, "other word", "ends in s", "ends in ing", "ends in ed", "verb")[first]
    stop = cues.after(_of_type(cues, *_VERBS, "subject", *_MARKS, *_LINKS, "to"))
    has_verb = _of_type(cues, *_VERBS, "subject")[stop]
    is_verb = _of_type(cues, *_VERBS, "nonfinite auxiliary", "negation")[first]
    is_unclear = (
        cues.stream.where(may_be_verb, True)[first]
        | _of_type(cues, "subordinator", "wh-word", "ends in ing", "to")[first]
        | (has_verb & _verb_precedes(cues) & ~is_parallel)  # perhaps a noun and its verb
    )
    kinds = {
        "clause": _of_type(cues, "subject", "pronoun")[first],
        "other phrase": is_parallel & has_ending,  # as in "tried and tested"
        "verb phrase": is_verb | (is_open & _of_type(cues, *_OBJECTS)[second]),
        "unclear": is_unclear,
    }
    return np.select(list(kinds.values()), list(kinds), "other phrase").astype(object)


def _in_fixed_expression(cues: Contexts) -> Bools:
    covered = np.zeros(len(cues.stream.codes), dtype=bool)
    for expression in _FIXED_EXPRESSIONS.split(", "):
        words = expression.split()
        ends = np.flatnonzero(cues.stream.ends_of(words))
        covered[ends[:, None] - np.arange(len(words))] = True
    return covered[cues.firsts]


def _is_repeated(cues: Contexts) -> Any:
    following = cues.after(_words(cues))
    return cues.stream.at(cues.firsts, normal_form) == cues.stream.at(following, normal_form)


def _words_since_like_type(cues: Contexts) -> Ints:
    """Return how far back a word of the opening word's type is: conjuncts tend to be parallel."""
    words, opening = _words(cues), _type(cues, _opening(cues))
    distances = np.full(len(opening), _FARTHEST)
    for steps in range(_LONGEST_CONJUNCT, 0, -1):
        distances[_type(cues, cues.before(words, steps)) == opening] = steps
    return distances


def _is_capitalized(token: str) -> bool:
    return token[0].isupper()


def _distance_to(cues: Contexts, *types: str) -> Ints:
    """Return how many tokens ahead in the same sentence the first of these types is."""
    wanted = _of_type(cues, *types)
    found = cues.after(wanted | _of_type(cues, "period"))
    return np.where(wanted[found], found - cues.lasts, _FARTHEST).clip(max=_FARTHEST)


def _tokens_since(cues: Contexts, *types: str) -> Ints:
    return (cues.firsts - cues.before(_of_type(cues, *types)) - 1).clip(max=_FARTHEST)


def _tokens_until(cues: Contexts, *types: str) -> Ints:
    return (cues.after(_of_type(cues, *types)) - cues.lasts - 1).clip(max=_FARTHEST)


EXTRA: dict[str, Extractor] = {
    "capitalized": lambda c: c.stream.at(c.firsts, _is_capitalized),
    "in_fixed_expression": _in_fixed_expression,
    "repeated": _is_repeated,
    "previous_word": lambda c: c.stream.at(c.before(), closed_class_word),
    "previous_type": lambda c: _type(c, c.before()),
    "next_type": lambda c: _type(c, c.after()),
    "opening_type": lambda c: _type(c, _opening(c)),
    "between_like_types": lambda c: _type(c, c.before(_words(c))) == _type(c, c.after(_words(c))),
    "words_since_like_type": _words_since_like_type,
    "opens_sentence": _opens_sentence,
    "subject_follows": lambda c: _of_type(c, "subject", "pronoun")[_opening(c)],
    "clause_follows": _clause_follows,
    "verb_follows": _verb_follows,
    "distance_to_subject": lambda c: _distance_to(c, "subject", "pronoun"),
    "distance_to_auxiliary": lambda c: _distance_to(c, "auxiliary"),
    "distance_to_verb": lambda c: _distance_to(c, *_VERBS),
    "tokens_since_mark": lambda c: _tokens_since(c, *_MARKS),
    "tokens_until_mark": lambda c: _tokens_until(c, *_MARKS),
    "tokens_since_period": lambda c: _tokens_since(c, "period"),
    "tokens_until_period": lambda c: _tokens_until(c, "period"),
    "what_follows": _what_follows,
}
