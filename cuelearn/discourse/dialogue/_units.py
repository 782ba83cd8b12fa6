"""Cut a parsed utterance into units, and share out a training turn's actions among them."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from attrs import evolve

from cuelearn._arrays import Floats, Ints, owners_of, ranges, starts_of
from cuelearn.data import Dataset, labelled_dataset
from cuelearn.discourse._passages import Span, Utterance
from cuelearn.discourse._tokenizer import is_word
from cuelearn.discourse.dialogue._corpora import Action, Example
from cuelearn.discourse.dialogue._segmenter import Segmenter
from cuelearn.learners import BayesClassifier

_FINAL_MARK = re.compile(r"(?<!INVERTED )(FULL STOP|QUESTION MARK|EXCLAMATION MARK|DANDA|ELLIPSIS)")
_TITLES = frozenset({"Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt"})


class UnitTokens(NamedTuple):
    """A unit that is yet to be classified, unless a grammar's ``act`` covers all its words."""

    tokens: range
    words: list[str]
    spans: list[Span]
    act: str | None


def units(
    utterance: Utterance, spans: Sequence[Span], segmenter: Segmenter | None
) -> Iterator[UnitTokens]:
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
        yield UnitTokens(range(shown[0], shown[-1] + 1), words, list(own_spans), acts.get(extent))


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


_ROUNDS = 3
_BLOCK = 2000  # units whose probabilities are held at once


def unit_examples(
    turns: Sequence[Example], parses: Sequence[list[Span]]
) -> Iterator[tuple[Example, UnitTokens]]:
    """Yield each unit of the turns that have several, with its turn cut down to its own actions.

    Schema-Guided Dialogue labels only whole turns. A classifier that has seen only those gives
    "I found three." the concepts of the offer that usually follows it.
    """
    cut = [list(units(t.utterance, spans, None)) for t, spans in zip(turns, parses, strict=True)]
    pairs = [(turn, own) for turn, own in zip(turns, cut, strict=True) if own and turn.actions]
    if all(len(own) == 1 for _, own in pairs):
        return
    chosen = iter(_units_of_actions(pairs).tolist())
    for turn, own in pairs:
        shares: list[list[Action]] = [[] for _ in own]
        for action in turn.actions:
            shares[next(chosen)].append(action)
        # A unit without an action, such as "Is that right?", carries on the act beside it.
        act = next(filter(None, shares))[0][0]
        for unit, actions in zip(own, shares, strict=True) if len(own) > 1 else ():
            act = actions[-1][0] if actions else act
            yield evolve(turn, actions=tuple(actions or [(act, "")])), unit


def _units_of_actions(turns: Sequence[tuple[Example, list[UnitTokens]]]) -> Ints:
    """Return, for each action of each turn, the number of its unit within the turn.

    An action whose argument is marked belongs to the unit that has the argument. For the others,
    expectation maximisation weighs each unit by P(action | its words), under naive Bayes.
    """
    texts = [unit.words for _, own in turns for unit in own]
    n_units, n_actions = np.array([(len(own), len(turn.actions)) for turn, own in turns]).T
    choices = n_units.repeat(n_actions)
    # A candidate is an action with one of its turn's units.
    actions, rows = owners_of(choices), ranges(starts_of(n_units).repeat(n_actions), choices)
    named = [action for turn, _ in turns for action in turn.actions]
    numbers = {action: number for number, action in enumerate(dict.fromkeys(named))}
    labels = np.array([numbers[action] for action in named])[actions]
    possible = np.array([fits for turn, own in turns for fits in _possible(turn, own)])

    table = Dataset.from_table({"text": texts}, text=["text"])
    candidates = labelled_dataset(table.take(rows), labels)
    weights = possible.astype(np.float64)
    for _ in range(_ROUNDS):
        weights /= np.bincount(actions, weights)[actions]
        bayes = BayesClassifier(ngrams=1, smoothing=1).fit(candidates, sample_weight=weights)
        weights = possible * (_probabilities(bayes, table, rows, labels) + 1e-100)
    best = np.lexsort((-weights, actions))[starts_of(choices)]
    chosen: Ints = best - starts_of(choices)
    return chosen


def _possible(turn: Example, own: Sequence[UnitTokens]) -> Iterator[bool]:
    """Yield, for each action and each unit, whether no marked argument puts it elsewhere."""
    for _, concept in turn.actions:
        marked = [span.first for span in turn.arguments if span.name == concept]
        holds = [any(first in unit.tokens for first in marked) for unit in own]
        yield from holds if any(holds) else [True] * len(own)


def _probabilities(bayes: BayesClassifier, table: Dataset, rows: Ints, labels: Ints) -> Floats:
    """Return P(label | row) for each pair."""
    shares = np.empty(len(rows))
    for start in range(0, len(table), _BLOCK):
        block = bayes.predict_proba(table.take(np.arange(start, min(start + _BLOCK, len(table)))))
        own = (start <= rows) & (rows < start + _BLOCK)
        shares[own] = block[rows[own] - start, labels[own]]
    return shares
