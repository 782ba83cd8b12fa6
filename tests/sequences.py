"""Made-up lexicons and sentences, and models of each kind of sequence."""

import functools
import random

import cuelearn as cl

SOUNDS = {
    "b": "b",
    "k": "k",
    "n": "n",
    "t": "t",
    "x": "k s",
    "é": "e j",
    "ж": "ʒ",
    "h": "",
    "𐌰": "ɐ",
}
STRANGE = [
    "",
    "Knox",
    "ÉTÉ",
    "e\u0301te\u0301",
    "ñaqa",
    "日本語",
    "a b",
    "😀a",
    "한국",
    "taxo" * 150,
]


def pronounced(word):
    """The last vowel is stressed, and k is silent before n."""
    phones, last = [], max(map(word.rfind, "ao"))
    for place, letter in enumerate(word):
        if letter in "ao":
            phones.append(letter + ("1" if place == last else "0"))
        elif word[place : place + 2] != "kn":
            phones += SOUNDS[letter].split()
    return phones


def lexicon(count, seed=0):
    rng, letters = random.Random(seed), [*SOUNDS, *"aaoo"]
    words = sorted({"".join(rng.choices(letters, k=rng.randint(2, 11))) for _ in range(count)})
    return words, list(map(pronounced, words))


def sentences(count, seed=0):
    """A word is 1 between quotation marks, which only the history can tell."""
    rng, X, y = random.Random(seed), [], []
    for _ in range(count):
        X.append(rng.choices(["the", "cat", "été", "sat on", '"'], k=rng.randint(1, 12)))
        y.append([X[-1][: place + 1].count('"') % 2 for place in range(len(X[-1]))])
    return X, y


def records(count, seed=0):
    rng, X, y = random.Random(seed), [], []
    for words in sentences(count, seed)[0]:
        X.append([{"word": word, "pause": rng.choice([0.1, 0.4, 0.9, None])} for word in words])
        after = [*X[-1][1:], {"word": "", "pause": 0}]
        y.append(["B" if a["word"] == "" or (a["pause"] or 0) > 0.5 else "NB" for a in after])
    return X, y


@functools.cache
def speller(**settings):
    return cl.SequenceClassifier(align=True, **settings).fit(*lexicon(500)).model_


@functools.cache
def cases():
    """Return (model, unseen sequences) pairs."""
    words = [*lexicon(40, seed=1)[0], *STRANGE, "Tab", "tab", "über"]
    patches = "if letter = q then (k, s)\ntab b a1 t\nüber o1 b"
    few = lexicon(150)
    lengths = [["long" if len(word) > 6 else letter for letter in word] for word in few[0]]
    korean = ["한국", "국한", "하나", "구간"], ["hanguk", "gukhan", "hana", "gugan"]
    fit = lambda data, *learner, **more: cl.SequenceClassifier(*learner, **more).fit(*data).model_  # noqa: E731
    card = "sequence of letters, width 1, history 1\nstart with a 0\nstart with b -1\n"
    card += "if letter_p1 = t then b +2\nif labels_so_far has b then a +0.5"
    return [
        (cl.patch_model(speller(), patches), words),
        (speller(reverse=False, width=1), words),
        (fit(few, cl.C45Classifier(), align=True, reverse=True), words),
        (fit(few, cl.RuleClassifier(), align=True, reverse=True, width=1), words),
        (fit(few, cl.ScorecardClassifier(), align=True, reverse=True, width=1), words),
        (fit((few[0], lengths), reverse=True), words),
        (fit(korean, align=True), ["간구", "낙", "\u1112\u1161\u11ab", "뭐"]),
        (cl.parse_model(card), words),
        (fit(sentences(150)), [*sentences(20, seed=1)[0], ["dog", '"', "dog"], []]),
        (fit(records(150), width=1), records(20, seed=1)[0]),
    ]
