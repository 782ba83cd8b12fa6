"""An argument parser that is learned from marked spans: their words, and their contexts.

One network tags each token as beginning an argument, inside one or outside. A second names each
argument, for which it reads the whole utterance: "Boston" may be an origin or a destination.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate, groupby
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn.data import Dataset
from cuelearn.discourse._passages import Span, Utterance
from cuelearn.discourse.dialogue._corpora import Example
from cuelearn.learners import NetworkClassifier
from cuelearn.models import Model

Words: TypeAlias = tuple[str, ...]

TAGS = BEGIN, INSIDE, OUTSIDE = "begin", "inside", "outside"
TOKEN_FEATURES = (
    *("word-2", "word-1", "word", "word+1", "word+2", "pair before", "pair after"),
    *("shape", "shapes before", "shapes after", "match-1", "match", "match+1", "match name"),
)
SPAN_FEATURES = ("phrase", "edges", "before", "after", "utterance")

_DIGITS = re.compile(r"\d+")
_LONGEST = 12  # tokens of a phrase that is looked up
_PLAIN_AFTER = 10  # times that a word was seen, never in an argument
_CONTEXT = 4
_UTTERANCE = 40  # tokens on each side, so that time stays linear in a very long text
_OTHER_ARGUMENT, _RARE = "<argument>", "<rare>"


@frozen(eq=False)
class Lexicon:
    phrases: Mapping[Words, str]
    """The words of each training argument, with digits folded, and its usual name."""
    words: frozenset[str]
    """The words that several dialogues have. The tagger sees only the shape of any other."""
    plain: frozenset[str]
    """Common words that were never part of an argument. The tagger is not asked about them."""

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """The lengths of the phrases that begin with each word, longest first."""
        lengths = defaultdict(set)
        for phrase in self.phrases:
            lengths[phrase[0]].add(len(phrase))
        return {word: sorted(own, reverse=True) for word, own in lengths.items()}

    def matches(self, words: Words, hidden: Callable[[Words], bool]) -> list[Span]:
        """Return the longest known phrases, from left to right."""
        spans: list[Span] = []
        for first, word in enumerate(words):
            if spans and first < spans[-1].stop:
                continue
            for length in self._lengths.get(word, ()):
                phrase = words[first : first + length]
                if len(phrase) == length and phrase in self.phrases and not hidden(phrase):
                    spans.append(Span(self.phrases[phrase], first, first + length))
                    break
        return spans


@frozen(eq=False)
class LearnedParser:
    lexicon: Lexicon
    tagger: Model
    namer: Model

    def _spans(self, utterances: Sequence[Utterance]) -> list[list[Span]]:
        """Return the arguments of each utterance."""
        asked = [dict(_token_rows(each, self.lexicon, lambda _: False)) for each in utterances]
        table = _columns(TOKEN_FEATURES, (row for own in asked for row in own.values()))
        shares = np.zeros((len(table["word"]), len(TAGS)))
        shares[:, list(map(TAGS.index, self.tagger.classes))] = self.tagger.predict_proba(table)
        rows = iter(shares.tolist())
        found = [_decoded((place, next(rows)) for place in own) for own in asked]
        contexts = (
            row for pair in zip(utterances, found, strict=True) for row in _span_rows(*pair)
        )
        names = iter(self.namer.predict(_columns(SPAN_FEATURES, contexts)).tolist())
        return [[Span(next(names), span.first, span.stop) for span in own] for own in found]


def learn_parser(examples: Sequence[Example], seed: int) -> LearnedParser | None:
    """Return the parser of these examples' arguments, or None if they mark none."""
    if not any(example.arguments for example in examples):
        return None
    # Or it would lean on capitals and punctuation, which speech lacks.
    spoken = ((each, each.as_spoken()) for each in examples)
    examples = [*examples, *(b for a, b in spoken if b.utterance.tokens != a.utterance.tokens)]
    lexicon, documents = _lexicon(examples)
    tagger = NetworkClassifier(hidden=16, max_epochs=4, random_state=seed)
    namer = NetworkClassifier(max_epochs=12, random_state=seed)
    return LearnedParser(
        lexicon,
        tagger.fit(_token_data(examples, lexicon, documents)).model_,
        namer.fit(_span_data(examples)).model_,
    )


def _token_data(
    examples: Sequence[Example], lexicon: Lexicon, documents: Mapping[Words, set[str]]
) -> Dataset:
    tokens: list[Words] = []
    tags, groups = [], []
    for example in examples:
        # A phrase that only this dialogue has is hidden, or the tagger would never meet a new one.
        hidden = partial(_is_only_in, example.document, documents)
        rows = dict(_token_rows(example.utterance, lexicon, hidden))
        truth = _tags(example.arguments, len(example.utterance.words))
        tokens += rows.values()
        tags += [truth[place] for place in rows]
        groups += [example.document] * len(rows)
    return Dataset.from_table(
        _columns(TOKEN_FEATURES, tokens), tags, group=groups, nominal=TOKEN_FEATURES
    )


def _is_only_in(document: str, documents: Mapping[Words, set[str]], phrase: Words) -> bool:
    return documents[phrase] == {document}


def _span_data(examples: Sequence[Example]) -> Dataset:
    rows = (row for each in examples for row in _span_rows(each.utterance, each.arguments))
    names = [span.name for each in examples for span in each.arguments]
    groups = [each.document for each in examples for _ in each.arguments]
    return Dataset.from_table(_columns(SPAN_FEATURES, rows), names, group=groups)


def _lexicon(examples: Sequence[Example]) -> tuple[Lexicon, dict[Words, set[str]]]:
    """Return the lexicon, and the dialogues in which each of its phrases is an argument."""
    names: dict[Words, Counter[str]] = defaultdict(Counter)
    documents, word_documents = defaultdict(set), defaultdict(set)
    counts: Counter[str] = Counter()
    for example in examples:
        words = _words(example.utterance)
        counts.update(words)
        for word in words:
            word_documents[word].add(example.document)
        for span in example.arguments:
            names[words[span.first : span.stop]][span.name] += 1
            documents[words[span.first : span.stop]].add(example.document)
    inside = {word for phrase in names for word in phrase}
    lexicon = Lexicon(
        {p: own.most_common(1)[0][0] for p, own in names.items() if len(p) <= _LONGEST},
        frozenset(word for word, own in word_documents.items() if len(own) > 1),
        frozenset(word for word, n in counts.items() if n >= _PLAIN_AFTER and word not in inside),
    )
    return lexicon, documents


def _words(utterance: Utterance) -> Words:
    return tuple(word if word.isalpha() else _DIGITS.sub("0", word) for word in utterance.words)


def _shape(token: str) -> str:
    """Return "Xx" for "Boston", "X" for "LAX" and "0:0" for "8:45"."""
    if token.isalpha():
        return "X" if token.isupper() else "Xx" if token[0].isupper() else "x"
    kinds = (
        "0" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in token
    )
    return "".join(kind for kind, _ in groupby(kinds))


def _tags(spans: Iterable[Span], n_tokens: int) -> list[str]:
    tags = [OUTSIDE] * n_tokens
    for span in spans:
        tags[span.first : span.stop] = [BEGIN] + [INSIDE] * (span.stop - span.first - 1)
    return tags


def _token_rows(
    utterance: Utterance, lexicon: Lexicon, hidden: Callable[[Words], bool]
) -> Iterator[tuple[int, Words]]:
    """Yield the number and the TOKEN_FEATURES of each token that may be part of an argument."""
    words = _words(utterance)
    matches = lexicon.matches(words, hidden)
    names = {place: span.name for span in matches for place in range(span.first, span.stop)}
    w = ["", "", *(word if word in lexicon.words else _RARE for word in words), "", ""]
    s = ["", "", *map(_shape, utterance.tokens), "", ""]
    m = ["", "", *_tags(matches, len(words)), "", ""]
    for i, word in enumerate(words, 2):
        # A capital inside a sentence may make any word part of a name.
        is_possible = word not in lexicon.plain or (s[i] == "Xx" and s[i - 1][:1].isalnum())
        if is_possible and not word.isspace():
            pairs = f"{w[i - 1]} {w[i]}", f"{w[i]} {w[i + 1]}"
            shapes = s[i], " ".join(s[i - 2 : i + 1]), " ".join(s[i : i + 3])
            known = *m[i - 1 : i + 2], f"{m[i]} {names.get(i - 2, '')}"
            yield i - 2, (*w[i - 2 : i + 3], *pairs, *shapes, *known)


def _decoded(tokens: Iterable[tuple[int, list[float]]]) -> list[Span]:
    """Return spans without names, given some tokens' numbers and their probabilities of TAGS."""
    spans: list[Span] = []
    for place, (begin, inside, outside) in tokens:
        if outside >= 0.5:
            continue
        continues = spans and spans[-1].stop == place and inside > begin
        spans.append(Span("", spans.pop().first if continues else place, place + 1))
    return spans


def _span_rows(utterance: Utterance, spans: Sequence[Span]) -> Iterator[tuple[list[str], ...]]:
    """Yield the SPAN_FEATURES of each span. In its context, any other span is one token."""
    words, tags = _words(utterance), _tags(spans, len(utterance.words))
    pairs = list(zip(words, tags, strict=True))
    context = [w if tag == OUTSIDE else _OTHER_ARGUMENT for w, tag in pairs if tag != INSIDE]
    places = [0, *accumulate(tag != INSIDE for tag in tags)]
    for span in spans:
        first, stop = places[span.first], places[span.stop]
        before, after = (
            context[max(first - _UTTERANCE, 0) : first],
            context[stop : stop + _UTTERANCE],
        )
        shapes = map(_shape, utterance.tokens[span.first : span.stop])
        yield (
            ["<", *words[span.first : span.stop], ">", " ".join(shapes)],
            [*before[-1:], "<>", *after[:1]],
            [*before[-_CONTEXT:], "<>"],
            ["<>", *after[:_CONTEXT]],
            [*before, "<>", *after],
        )


def _columns(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, list[Any]]:
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    return dict(zip(names, map(list, columns), strict=True))
