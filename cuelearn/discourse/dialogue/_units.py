"""Cut a parsed utterance into the units that each have one domain action."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cuelearn.discourse.dialogue._segmenter import Segmenter
from cuelearn.discourse.dialogue._utterances import Span, Utterance, is_word

_FINAL_MARK = re.compile(r"(?<!INVERTED )(FULL STOP|QUESTION MARK|EXCLAMATION MARK|DANDA|ELLIPSIS)")
_TITLES = frozenset({"Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt"})


class Stretch(NamedTuple):
    """A unit that is yet to be classified, unless a grammar's ``act`` covers all its words."""

    tokens: range
    words: list[str]
    spans: list[Span]
    act: str | None


def units(
    utterance: Utterance, spans: Sequence[Span], segmenter: Segmenter | None
) -> Iterator[Stretch]:
    """Cut between words, and never inside a phrase. Here words are numbered without the marks."""
    places = [place for place, token in enumerate(utterance.tokens) if is_word(token)]
    if not places:
        return
    extents = [(bisect_left(places, s.first), bisect_left(places, s.stop)) for s in spans]
    cuts = {0, len(places)}
    cuts.update(n for n, gap in enumerate(pairwise(places), 1) if _ends_sentence(utterance, *gap))
    if segmenter is not None:
        edges = sorted(cuts)
        sentences = [[utterance.words[p] for p in places[a:b]] for a, b in pairwise(edges)]
        for start, own in zip(edges, segmenter.boundaries(sentences), strict=False):
            cuts.update(start + number for number in own)
    cuts.difference_update(*(range(first + 1, stop) for first, stop in extents))

    acts, reach = {}, 0
    for span, extent in zip(spans, extents, strict=True):
        if span.kind == "act" and span.first >= reach:
            acts[extent] = span.name
        reach = max(reach, span.stop)
    for extent in (*acts, *reversed(acts)):  # peels acts off the starts of units, then the ends
        if not cuts.isdisjoint(extent):
            cuts.update(extent)

    edges = sorted(cuts)
    held = {place for span in spans for place in range(span.first + 1, span.stop)}
    firsts = [_with_opening_marks(utterance, places[n - 1], places[n], held) for n in edges[1:-1]]
    span_firsts = [span.first for span in spans]
    bounds = pairwise([0, *firsts, len(utterance.tokens)])
    for extent, (first, stop) in zip(pairwise(edges), bounds, strict=True):
        own_spans = spans[bisect_left(span_firsts, first) : bisect_left(span_firsts, stop)]
        shown = [place for place in range(first, stop) if not utterance.tokens[place].isspace()]
        words = [utterance.words[place] for place in shown]
        yield Stretch(range(shown[0], shown[-1] + 1), words, list(own_spans), acts.get(extent))


def _ends_sentence(utterance: Utterance, before: int, after: int) -> bool:
    """Say whether a sentence ends among the marks between two words."""
    tokens = utterance.tokens
    marks = tokens[before + 1 : after]
    if marks[:1] == ["."] and not any(map(str.isspace, marks)):
        word, following = tokens[before], tokens[after]
        if utterance.ends[before + 1] == utterance.starts[after]:  # a.m, example.com, "ok.Thanks"
            return following.istitle() and len(following) > 1
        if word in _TITLES:
            return False
        if len(word) == 1 and word.isalpha():
            if utterance.text.endswith(".", 0, utterance.starts[before]):  # p.m., D.C.
                return following[0].isupper()
            return not word.isupper() or word == "I"  # or it is an initial
    return any(
        mark.isspace() or _FINAL_MARK.search(unicodedata.name(mark[0], "")) for mark in marks
    )


def _with_opening_marks(utterance: Utterance, before: int, after: int, held: set[int]) -> int:
    """Return the first token of a unit that starts between two words: after the last space.

    ``held`` has the tokens that a phrase holds to the one before them.
    """
    free = [place for place in range(after, before, -1) if place not in held] or [after]
    spaced = (place for place in free if utterance.ends[place - 1] < utterance.starts[place])
    return next(spaced, free[0])
