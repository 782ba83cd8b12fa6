"""Features beyond Litman's that raw English text gives, from closed word lists and spelling.

They are few-valued on purpose. Given the open-class words themselves, a tree that groups values
finds chance differences among the rare ones, and grows larger and worse.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Ints
from cuelearn.discourse._tokenizer import ENCLOSING, WORDS_REMEMBERED, is_word, mark_kind
from cuelearn.discourse.cues._contexts import BREAK, Contexts, Extractor, normal_form, remembered

_CLOSED_CLASSES = {
    "subject": "i he she we they",
    "pronoun": "it you there",
    "indefinite": "someone somebody something everyone everybody everything anyone "
    "anybody anything nobody nothing",
    "object": "me him us them myself yourself himself herself itself ourselves themselves",
    "demonstrative": "this that these those",
    "article": "a an the",
    "possessive": "my your his her its our their",
    "quantifier": "all any both each either enough every few less least many more most much "
    "neither other others another several some such",
    "auxiliary": "am is are was were have has had do does did will would shall should can cannot "
    "could may might must",
    "nonfinite auxiliary": "be been being having",
    "negation": "not n't never no",
    "preposition": "about above across against along among around at behind below between beyond "
    "by down during except for from in inside into like near of off on onto out outside over per "
    "through throughout toward towards under up upon with within without",
    "to": "to",
    "coordinator": "and or but nor",
    "as": "as",
    "subordinator": "after although because before if once since than though unless until "
    "whereas whether while",
    "wh-word": "how what whatever when whenever where which who whom whose why",
    "connective": "also anyway besides consequently furthermore hence however instead meanwhile "
    "moreover nevertheless now otherwise so then therefore thus yet",
    "adverb": "again almost already always even ever here just maybe often only perhaps quite "
    "rather sometimes soon still too very",
    "filler": "uh um er erm",
    "interjection": "ah hey huh oh ok uh-huh um-hum well wow yeah yep yes",
    "number": "one two three four five six seven eight nine ten eleven twelve twenty thirty forty "
    "fifty sixty seventy eighty ninety hundred thousand million billion",
}
_TYPES = {word: kind for kind, words in _CLOSED_CLASSES.items() for word in words.split()}
_CUE_GROUPS = {
    "and/or": "and or",
    "connective": "also although because therefore",
    "so/then": "so then",
    "adverb": "actually basically essentially finally generally indeed otherwise similarly",
    "ordinal": "first further next second",
    "like/except": "except like",
    "look/see": "look see",
    "reply": "no ok right well yes",
}
_CUE_GROUP = {word: group for group, words in _CUE_GROUPS.items() for word in words.split()}
_CUE_GROUP |= {word: word for word in ("but", "however", "now", "say", "since")}
_TYPE_GROUPS = {
    "mark": ("edge", "period", "comma", "dash", "other mark"),
    "pronoun": ("subject", "pronoun", "indefinite"),
    "determiner": ("article", "possessive", "demonstrative"),
    "link": ("coordinator", "subordinator", "wh-word", "connective", "interjection", "filler"),
    "auxiliary": ("auxiliary", "nonfinite auxiliary", "negation"),
    "verb": ("verb",),
    "participle": ("ends in ed", "ends in ing"),
    "preposition": ("preposition", "to", "as"),
}
_TYPE_GROUP = {kind: group for group, kinds in _TYPE_GROUPS.items() for kind in kinds}
# "Now let's" begins a clause as "Now we" does, and "Right after" a phrase, unlike "First of all".
_WORD_GROUP = dict.fromkeys(["let", "let's", "here", "here's"], "pronoun")
_WORD_GROUP |= {"after": "preposition", "before": "preposition", "of": "of"}
# Common verbs that are seldom nouns, and irregular past forms: no ending gives these away.
_COMMON_VERBS = (
    "accept add agree allow appear apply ask avoid become begin believe bring build buy carry "
    "choose come consider continue create decide describe develop die discuss eat enjoy explain "
    "feel find follow forget get give go grow guess happen hear hold improve include keep know "
    "learn leave let listen live look lose make mean meet offer pay prevent provide put read "
    "receive reduce remain remember require say see seem sell send serve sit speak spend stand "
    "start stay stop suggest take talk teach tell think try understand use wait walk want wear "
    "win write",
    "ate became began bought broke brought built came caught chose did drew drove fell felt flew "
    "forgot fought found gave got grew heard held kept knew led left lost made meant met paid ran "
    "rose said sang sat saw sent sold spent spoke stood taught thought threw told took understood "
    "went woke won wore wrote",
)
_PRESENT, _PAST = (words.split() for words in _COMMON_VERBS)
_VERB_FORMS = {*_PRESENT, *_PAST, *(verb + "s" for verb in _PRESENT), "goes", "tries"}
# Verbs that are also nouns, or are less common. They count only where a verb could stand.
_MORE_VERBS = (
    "achieve act adopt affect answer argue arrive assess assign assume attend avoid bear beat "
    "break call catch change check close collect combine compare conduct confirm connect contain "
    "convert cook cover cut define deliver deny determine discover draw drink drive drop earn "
    "enable encourage engage enhance ensure enter establish examine exist expand expect explore "
    "express extend fail fall fight fill finish fly gain gather help hit hope increase inform "
    "introduce involve join kill lead lie limit love maintain manage marry measure move need "
    "observe obtain occur open pass perform pick play prepare produce promote propose protect "
    "prove publish pull push raise reach reflect refuse remove replace represent retain return "
    "reveal ride run save seek set share show sing sleep solve succeed suffer support survive "
    "throw travel treat turn visit watch wish work",
    "born broken chosen done drawn driven given gone grown known seen shown taken written",
)
_LIKELY_VERBS = {
    *(verb + ending for verb in _MORE_VERBS[0].split() for ending in ("", "s", "es")),
    *_MORE_VERBS[1].split(),
}
_VERB_ENDING = re.compile(r"\w{3}(?:i[sz]es?|ates?|if(?:y|ies))$")
_CAN_BE_SUBJECTS = ("subject", "pronoun", "indefinite", "demonstrative")
_ENDINGS = ("ly", "ing", "ed", "s")
_SHORTEST_STEM = 3
_ENGLISH_SHARE = 0.25  # about half of English words are in the lists; of French ones, a twentieth


def is_english(tokens: Iterable[str]) -> bool:
    """Say whether enough of the words are in the closed lists for their types to mean anything."""
    words = [normal_form(token) for token in tokens if is_word(token)]
    return sum(word in _TYPES for word in words) > _ENGLISH_SHARE * len(words)


@lru_cache(maxsize=WORDS_REMEMBERED)
def word_type(token: str) -> str:
    """Return a token's closed class, its kind of mark, or else what its spelling shows."""
    form = normal_form(token)
    if form == BREAK:
        return "edge"
    if form in _TYPES:
        return _TYPES[form]
    if not is_word(form):
        kind = mark_kind(form)
        return "other mark" if kind is None or kind == ENCLOSING else kind
    host, apostrophe, _ = form.partition("'")
    if form.endswith("n't"):
        return "auxiliary"
    if apostrophe and _TYPES.get(host) in _CAN_BE_SUBJECTS:
        return "subject"  # it's, that'll: the verb shows that this is one
    if apostrophe and host in _TYPES:
        return _TYPES[host]
    if form in _VERB_FORMS:
        return "verb"
    if form[0].isdigit():
        return "number"
    if form.endswith("-"):
        return "fragment"
    if token[0].isupper():
        return "capitalized"
    for ending in _ENDINGS:
        if form.endswith(ending) and len(form) >= len(ending) + _SHORTEST_STEM:
            return f"ends in {ending}"
    return "other word"


@lru_cache(maxsize=WORDS_REMEMBERED)
def _type_group(token: str) -> str:
    """Return a token's type more broadly, so that a model's sets of them stay short."""
    return _WORD_GROUP.get(normal_form(token)) or _TYPE_GROUP.get(word_type(token), "other word")


@lru_cache(maxsize=WORDS_REMEMBERED)
def may_be_verb(token: str) -> bool:
    form = normal_form(token)
    return token.islower() and (form in _LIKELY_VERBS or _VERB_ENDING.search(form) is not None)


def closed_class_word(token: str) -> str:
    """Return a closed-class word itself, and any other token's type in brackets."""
    form = normal_form(token)
    return form if form in _TYPES else f"({word_type(token)})"


_INNER_MARKS = ("comma", "dash", "other mark")
_MARKS = ("period", *_INNER_MARKS)
_VERBS = ("auxiliary", "verb", "ends in ed")
_LINKS = ("coordinator", "subordinator", "as", "wh-word")
_OBJECTS = ("article", "possessive", "object", "pronoun", "indefinite")
_LEAD_INS = ("filler", "interjection", "coordinator", "connective")
_ASIDES = {"know": "you", "mean": "i"}  # the second word of each, and the first
_FIXED_EXPRESSIONS = (
    "all but, all right, and all, and everything, and forth, and so forth, and so on, and stuff, "
    "and such, and things, anything but, as well, at first, back then, because of, by now, "
    "by then, did so, do so, doing so, except for, feel like, feels like, felt like, for now, "
    "from now, guess so, hope so, if so, like that, like this, like to, look like, looked like, "
    "looks like, next to, no longer, no matter, no one, nothing but, now and again, now and then, "
    "now that, or anything, or less, or more, or not, or so, or something, or two, or whatever, "
    "pretty well, right away, right here, right now, right there, seem like, seemed like, "
    "seems like, since then, so far, so few, so long, so many, so much, something like, "
    "sound like, sounded like, sounds like, stuff like, then on, things like, think so, until now, "
    "until then, very well, would like"
)
_FIXED_RUNS = {tuple(expression.split()) for expression in _FIXED_EXPRESSIONS.split(", ")}
_FARTHEST = 10
"""Distances stop here, which also stands for "there is none"."""
_LONGEST_CONJUNCT = 5


def _of_type(cues: Contexts, *types: str) -> Bools:
    return cues.where(word_type, *types)


def _type(cues: Contexts, positions: Ints) -> NDArray[Any]:
    return cues.at(positions, word_type)


def _except(cues: Contexts, *types: str) -> Bools:
    """Return the tokens that are neither of these types nor in an aside such as "you know,"."""
    kept = ~_of_type(cues, *types)
    for last in _ends_of_asides(cues):
        kept[last - 1 : last + 1] = False
    return kept


@remembered
def _ends_of_asides(cues: Contexts) -> list[int]:
    forms = cues.forms
    ends = cues.where(normal_form, *_ASIDES).nonzero()[0].tolist()
    ends = [place for place in ends if forms[place - 1] == _ASIDES[forms[place]]]
    return [place for place in ends if word_type(forms[place + 1]) in (*_MARKS, "edge")]


@remembered
def _words(cues: Contexts) -> Bools:
    return _except(cues, *_MARKS, "filler")


@remembered
def _opening(cues: Contexts, steps: int = 1) -> Ints:
    """Return where what the cue introduces really begins, after any lead-in and adverbs."""
    skipped = (*_INNER_MARKS, *_LEAD_INS, "adverb", "ends in ly", "fragment")
    return cues.after(_except(cues, *skipped), steps)


def _opens_sentence(cues: Contexts) -> Bools:
    return _of_type(cues, "period", "edge")[cues.before(_except(cues, *_INNER_MARKS, *_LEAD_INS))]


def _place_in_phrase(cues: Contexts) -> NDArray[Any]:
    """Say where the cue is between two marks, as Litman does within an intermediate phrase."""
    marks = _of_type(cues, "period", "comma", "dash", "edge")
    lead_ins = _of_type(cues, "other mark", *_LEAD_INS) | cues.where(normal_form, "all", "right")
    is_first = marks[cues.before(~lead_ins)]
    is_last = marks[cues.after(~_of_type(cues, "other mark"))]
    return np.array(["inside", "last", "first", "alone"], dtype=object)[2 * is_first + is_last]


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
    """Say what kind of phrase the cue introduces."""
    first = _opening(cues)
    stop = cues.after(_of_type(cues, *_VERBS, "subject", *_MARKS, *_LINKS, "to"))
    second = np.minimum(first + 1, len(cues.codes) - 1)
    types = (_type(cues, at) for at in (cues.before(), cues.after(), first, second, stop))
    kinds = map(_phrase_kind, *types, cues.at(first, may_be_verb), _verb_precedes(cues).tolist())
    return np.array(list(kinds), dtype=object)


@lru_cache(maxsize=WORDS_REMEMBERED)
def _phrase_kind(
    before: str, after: str, first: str, second: str, stop: str, is_verblike: bool, has_verb: bool
) -> str:
    """Take the types of the cue's neighbours, and of the phrase's first, second and last words."""
    if first in ("subject", "pronoun"):
        return "clause"
    if before == after and after.startswith("ends in"):  # as in "tried and tested"
        return "other phrase"
    is_open = first in ("other word", "ends in s", "ends in ing")
    if first in (*_VERBS, "nonfinite auxiliary", "negation") or (is_open and second in _OBJECTS):
        return "verb phrase"
    may_be_subject = stop in (*_VERBS, "subject") and has_verb and before != after
    if is_verblike or may_be_subject or first in ("subordinator", "wh-word", "ends in ing", "to"):
        return "unclear"
    return "other phrase"


def _in_fixed_expression(cues: Contexts) -> Bools:
    forms = [*cues.forms, BREAK]  # so that each cue has two tokens on either side
    windows = ((forms[n - 2], *forms[n - 1 : n + 3]) for n in cues.firsts.tolist())
    return np.array(list(map(_has_fixed_middle, windows)), dtype=bool)


def _has_fixed_middle(five: tuple[str, ...]) -> bool:
    return not _FIXED_RUNS.isdisjoint((five[1:3], five[2:4], five[:3], five[1:4], five[2:]))


def _is_repeated(cues: Contexts) -> Any:
    following = cues.after(_words(cues))
    return cues.at(cues.firsts, normal_form) == cues.at(following, normal_form)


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
    "capitalized": lambda c: c.at(c.firsts, _is_capitalized),
    "in_fixed_expression": _in_fixed_expression,
    "repeated": _is_repeated,
    "previous_word": lambda c: c.at(c.before(), closed_class_word),
    "previous_type": lambda c: _type(c, c.before()),
    "next_type": lambda c: _type(c, c.after()),
    "opening_type": lambda c: _type(c, _opening(c)),
    "between_like_types": lambda c: _type(c, c.before(_words(c))) == _type(c, c.after(_words(c))),
    "words_since_like_type": _words_since_like_type,
    "opens_sentence": _opens_sentence,
    "place_in_phrase": _place_in_phrase,
    "cue_group": lambda c: np.array([_CUE_GROUP.get(p, "other") for p in c.phrases], dtype=object),
    "previous_group": lambda c: c.at(c.before(), _type_group),
    "next_group": lambda c: c.at(c.after(), _type_group),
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
