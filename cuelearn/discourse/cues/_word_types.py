"""Tell an English word's type from closed lists and its spelling, without a tagger."""

from __future__ import annotations

import re
from collections.abc import Iterable

from cuelearn.discourse._tokenizer import ENCLOSING, is_word, mark_kind
from cuelearn.discourse.cues._lexicon import BREAK, normal_form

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
# Common verbs that are seldom nouns, and irregular past forms: no ending gives these away.
_VERBS = (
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
_PRESENT, _PAST = (words.split() for words in _VERBS)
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


def may_be_verb(token: str) -> bool:
    form = normal_form(token)
    return token.islower() and (form in _LIKELY_VERBS or _VERB_ENDING.search(form) is not None)


def closed_class_word(token: str) -> str:
    """Return a closed-class word itself, and any other token's type in brackets."""
    form = normal_form(token)
    return form if form in _TYPES else f"({word_type(token)})"
