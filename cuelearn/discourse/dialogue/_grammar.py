"""Phrase-level semantic grammars, and a parser that skips what they do not cover."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import field, frozen

from cuelearn._errors import ModelError, SettingError, quoted
from cuelearn._files import PathLike, read_text
from cuelearn.discourse._passages import Phrase, Span, Utterance
from cuelearn.discourse.dialogue._grammar_text import (
    BUILT_IN,
    LONGEST_PHRASE,
    GrammarRule,
    State,
    read_rules,
    with_skips,
)

MOST_CHARACTERS = 5_000_000

_Trail: TypeAlias = "tuple[_Trail, str, int, int, _Trail] | None"
"""The rules matched so far: those before the last, then its name, first, stop and own trail."""
_Matches: TypeAlias = dict[str, dict[int, _Trail]]
"""For each rule that matches from one token, the places where it can stop."""


@frozen(repr=False)
class PhraseGrammar:
    """Rules that find the phrases of an utterance, as in Levin et al. (2003, §5).

    A rule is written ``kind name: alternative | alternative``. An ``argument`` is a value such as a
    city. A ``pseudo`` rule groups phrases that are no argument but hint at the meaning. An ``act``
    is a whole speech act, such as a greeting. A ``shared`` rule is only a part of others.

    An alternative is a row of words, ``<rule>`` references, ``(groups)`` and ``[optional parts]``.
    After any of these, ``+`` means once or more and ``*`` any number of times. ``<digits>`` is a
    token that starts with a digit, and ``<word>`` is any word. Case does not matter in words, and
    ``#`` starts a comment.

    Args:
        text: The rules. Each starts on a new line, and may go on in lines that begin with ``|``.

    Raises:
        ModelError: If a rule is malformed, refers to one that does not exist, would never end, or
            has an alternative of over 40 tokens. The error has the number of the line.

    Example:
        >>> from cuelearn.discourse import PhraseGrammar
        >>> grammar = PhraseGrammar('''
        ...     argument city: paris | new york
        ...     pseudo unavailable: sold out | [fully] booked
        ... ''')
        >>> [(phrase.name, phrase.text) for phrase in grammar.parse("New York is, uh, sold out")]
        [('city', 'New York'), ('unavailable', 'sold out')]
    """

    text: str
    _network: _Network = field(init=False, eq=False)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise SettingError(
                f"PhraseGrammar takes the rules as a string, not {quoted(self.text)}. "
                "For a file, use PhraseGrammar.read."
            )
        if len(self.text) > MOST_CHARACTERS:
            raise ModelError(f"a grammar may have at most {MOST_CHARACTERS:,} characters.")
        object.__setattr__(self, "_network", _Network.of(read_rules(self.text)))

    @classmethod
    def read(cls, path: PathLike) -> PhraseGrammar:
        """Read a grammar from a file.

        Args:
            path: A text file in UTF-8.

        Returns:
            The grammar.
        """
        text = read_text(path, most=MOST_CHARACTERS)
        try:
            return cls(text)
        except ModelError as error:
            raise ModelError(error, file=path) from None

    def parse(self, text: str) -> list[Phrase]:
        """Find the phrases of an utterance, and skip the words that no rule covers.

        The parse that covers the most tokens wins, then the one with the fewest phrases, and then
        the rule that comes first. A phrase has at most 40 tokens.

        Args:
            text: The utterance.

        Returns:
            The phrases from left to right, each followed by any that lie inside it. Those of
            ``shared`` rules are left out.
        """
        utterance = Utterance.of(text)
        return utterance.phrases(self._network.spans(utterance.words))

    def _spans(self, utterances: Sequence[Utterance]) -> list[list[Span]]:
        return [self._network.spans(utterance.words) for utterance in utterances]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<PhraseGrammar: {len(self._network.rules):,} rules>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text,)  # the states link too deeply for pickle


@frozen(eq=False)
class _Network:
    """The rules, indexed by what they begin with, so that a token tries only those it can start."""

    rules: Mapping[str, GrammarRule]
    by_first_word: Mapping[str, set[tuple[int, str]]]
    """Each rule as its rank and name. It ranks after all the rules that it may begin with."""
    by_first_rule: Mapping[str, set[tuple[int, str]]]

    @classmethod
    def of(cls, rules: Sequence[GrammarRule]) -> _Network:
        by_word, by_rule = defaultdict(set), defaultdict(set)
        for rank, rule in enumerate(rules):
            for state in rule.openings:
                for word in state.words:
                    by_word[word].add((rank, rule.name))
                for name, _ in state.calls:
                    by_rule[name].add((rank, rule.name))
        return cls({rule.name: rule for rule in rules}, dict(by_word), dict(by_rule))

    def spans(self, words: Sequence[str]) -> list[Span]:
        """Parse from right to left, so that whatever a rule refers to is already in the chart."""
        chart: dict[int, _Matches] = {}
        costs = [(0, 0)] * (len(words) + 1)  # tokens skipped and phrases used, from each token on
        choices: list[_Trail] = [None] * len(words)
        for first in reversed(range(len(words))):
            self._fill(chart, words, first)
            chart.pop(first + LONGEST_PHRASE, None)
            options = [
                ((costs[stop][0], costs[stop][1] + 1), -stop, self.rules[name].line, name)
                for name, stops in chart[first].items()
                if name in self.rules and self.rules[name].kind != "shared"
                for stop in stops
            ]
            costs[first] = costs[first + 1][0] + 1, costs[first + 1][1]
            if options and (best := min(options))[0] <= costs[first]:
                costs[first], stop, name = best[0], -best[1], best[3]
                choices[first] = None, name, first, stop, chart[first][name][stop]
        spans: list[Span] = []
        first = 0
        while first < len(words):
            spans += self._flattened(choice := choices[first])
            first = first + 1 if choice is None else choice[3]
        return spans

    def _fill(self, chart: dict[int, _Matches], words: Sequence[str], first: int) -> None:
        """Enter every rule that matches from this token."""
        built_in = [n for n, fits in BUILT_IN.items() if n not in self.rules and fits(words[first])]
        chart[first] = {name: {first + 1: None} for name in built_in}
        tried = set(self.by_first_word.get(words[first], ()))
        tried.update(*(self.by_first_rule.get(name, ()) for name in built_in))
        agenda = sorted(tried)
        while agenda:
            _, name = heapq.heappop(agenda)
            if stops := _stops(self.rules[name], chart, words, first):
                chart[first][name] = stops
                for entry in self.by_first_rule.get(name, set()) - tried:
                    tried.add(entry)
                    heapq.heappush(agenda, entry)

    def _flattened(self, trail: _Trail) -> Iterator[Span]:
        """Yield the phrases of a trail in the order of the text, each before those inside it."""
        stack = []
        while True:
            while trail is not None:
                stack.append(trail)
                trail = trail[0]
            if not stack:
                return
            _, name, first, stop, trail = stack.pop()
            if name in self.rules and self.rules[name].kind != "shared":
                yield Span(name, first, stop, self.rules[name].kind)


def _stops(
    rule: GrammarRule, chart: Mapping[int, _Matches], words: Sequence[str], first: int
) -> dict[int, _Trail]:
    """Return where a rule that starts at this token can stop, each with one way to get there."""
    last = min(first + LONGEST_PHRASE, len(words))
    ahead: dict[int, dict[State, _Trail]] = defaultdict(dict, {first: {rule.start: None}})
    stops = {}
    while ahead and (place := min(ahead)) <= last:
        states = with_skips(ahead.pop(place))
        if rule.end in states:
            stops[place] = states[rule.end]
        for state, trail in states.items() if place < last else ():
            for target in state.words.get(words[place], ()):
                ahead[place + 1].setdefault(target, trail)
            for name, target in state.calls:
                for stop, inner in chart[place].get(name, {}).items():
                    ahead[stop].setdefault(target, (trail, name, place, stop, inner))
    return stops
