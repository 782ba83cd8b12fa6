"""Share out a turn's actions among its units, as Schema-Guided Dialogue labels only whole turns.

A classifier that has seen only whole turns gives "I found three." the concepts of the offer that
usually follows it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve

from cuelearn._arrays import Floats, Ints, owners_of, ranges, starts_of
from cuelearn.data import Dataset, sorted_nominal
from cuelearn.discourse.dialogue._corpora import Action, Example
from cuelearn.discourse.dialogue._units import Stretch, units
from cuelearn.discourse.dialogue._utterances import Span
from cuelearn.learners import BayesClassifier

_ROUNDS = 3
_BLOCK = 2000  # units whose probabilities are held at once


def unit_examples(
    turns: Sequence[Example], parses: Sequence[list[Span]]
) -> Iterator[tuple[Example, Stretch]]:
    """Yield each unit of the turns that have several, with its turn cut down to its own actions."""
    cut = [list(units(t.utterance, spans, None)) for t, spans in zip(turns, parses, strict=True)]
    pairs = [(turn, own) for turn, own in zip(turns, cut, strict=True) if own and turn.actions]
    if all(len(own) == 1 for _, own in pairs):
        return
    homes = iter(_homes(pairs).tolist())
    for turn, own in pairs:
        shares: list[list[Action]] = [[] for _ in own]
        for action in turn.actions:
            shares[next(homes)].append(action)
        # A unit without an action, such as "Is that right?", carries on the act beside it.
        act = next(filter(None, shares))[0][0]
        for unit, actions in zip(own, shares, strict=True) if len(own) > 1 else ():
            act = actions[-1][0] if actions else act
            yield evolve(turn, actions=tuple(actions or [(act, "")])), unit


def _homes(turns: Sequence[tuple[Example, list[Stretch]]]) -> Ints:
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
    candidates = evolve(
        table.take(rows), target=sorted_nominal("action", range(len(numbers)), labels)
    )
    weights = possible.astype(np.float64)
    for _ in range(_ROUNDS):
        weights /= np.bincount(actions, weights)[actions]
        bayes = BayesClassifier(ngrams=1, smoothing=1).fit(candidates, sample_weight=weights)
        weights = possible * (_probabilities(bayes, table, rows, labels) + 1e-100)
    best = np.lexsort((-weights, actions))[starts_of(choices)]
    homes: Ints = best - starts_of(choices)
    return homes


def _possible(turn: Example, own: Sequence[Stretch]) -> Iterator[bool]:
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
