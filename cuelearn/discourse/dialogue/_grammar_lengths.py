"""Refuse an alternative of a phrase grammar that is too long ever to match."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from cuelearn._errors import ModelError, quoted
from cuelearn.discourse.dialogue._grammar_text import BUILT_IN, GrammarRule, State

LONGEST_PHRASE = 40
"""In tokens. The limit keeps the time linear in the utterance, whatever the grammar."""


def check_lengths(rules: Sequence[GrammarRule]) -> None:
    """Refuse a word or reference that lies on no way through its rule within the limit."""
    before, sources = _shortest_ways(rules)
    for rule in rules:
        after: dict[State, int] = {}
        order = count()
        agenda = [(0, next(order), rule.end)]
        while agenda:
            tokens, _, state = heapq.heappop(agenda)
            if state not in after:
                after[state] = tokens
                for source, step in sources[state]:
                    heapq.heappush(agenda, (tokens + step, next(order), source))
        ways = ((state.line, before[state] + tokens) for state, tokens in after.items())
        if too_long := [(line, n) for line, n in ways if line and n > LONGEST_PHRASE]:
            raise _too_long(rule, *min(too_long))


def _shortest_ways(
    rules: Sequence[GrammarRule],
) -> tuple[dict[State, int], dict[State, list[tuple[State, int]]]]:
    """Return the fewest tokens that lead to each state, and the steps into it with their lengths.

    This is Dijkstra's search in all rules at once. A reference waits for its rule's length.
    """
    ends = {rule.end: rule for rule in rules}
    lengths = dict.fromkeys(BUILT_IN.keys() - {rule.name for rule in rules}, 1)
    waiting: dict[str, list[tuple[State, State]]] = defaultdict(list)
    before: dict[State, int] = {}
    sources: dict[State, list[tuple[State, int]]] = defaultdict(list)
    order = count()
    agenda = [(0, next(order), rule.start) for rule in rules]

    def steps(state: State) -> Iterator[tuple[State, State, int]]:
        yield from ((state, target, 0) for target in state.skips)
        yield from ((state, target, 1) for targets in state.words.values() for target in targets)
        for name, target in state.calls:
            if name in lengths:
                yield state, target, lengths[name]
            else:
                waiting[name].append((state, target))
        if rule := ends.get(state):
            if before[state] > LONGEST_PHRASE:  # now, so that the rules that use it get no blame
                raise _too_long(rule, rule.line, before[state])
            lengths[rule.name] = before[state]
            yield from ((*step, before[state]) for step in waiting.pop(rule.name, ()))

    while agenda:
        tokens, _, state = heapq.heappop(agenda)
        if state not in before:
            before[state] = tokens
            for source, target, length in steps(state):
                sources[target].append((source, length))
                heapq.heappush(agenda, (before[source] + length, next(order), target))
    return before, sources


def _too_long(rule: GrammarRule, line: int, tokens: int) -> ModelError:
    return ModelError(
        f"an alternative of {quoted(rule.name)} needs at least {tokens:,} tokens, but a phrase has "
        f"at most {LONGEST_PHRASE}, so it could never match. Shorten it, or cut it into phrases.",
        line=line,
    )
