"""Read a phrase grammar's text as a recursive transition network, and refuse a faulty one."""

from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import Any, NamedTuple, TypeAlias, TypeVar

from attrs import define, field, frozen

from cuelearn._errors import ModelError, quoted, suggestion
from cuelearn.discourse._tokenizer import folded, is_word, tokenize

T = TypeVar("T")

KINDS = ("argument", "pseudo", "act", "shared")
BUILT_IN: Mapping[str, Callable[[str], bool]] = {
    "digits": lambda token: token[0].isdigit(),
    "word": is_word,
}

_DEEPEST = 20
_LINE_END = re.compile(r"\r\n?|\n")
_NAME = r"""[^\s:<>|()\[\]"#]+"""
_HEAD = re.compile(rf"\s*({_NAME})\s+({_NAME})\s*:")
_TIME_OF_DAY = re.compile(rf"\s*{_NAME}\s+\d+:\d")  # "at 8:45" starts no rule
_PIECE = re.compile(
    rf"""\#.* | "(?:[^"]|"")+" | <{_NAME}> | [^\s|()\[\]<>+*?{{}}"\#]+ | \S""", re.X
)
_CLOSERS = {"(": ")", "[": "]"}
_ADVICE = {
    "<": "Write a rule's name as <name>, without spaces",
    ">": "Write a rule's name as <name>, without spaces",
    "?": "Put what is optional in [square brackets]",
    '"': "Close the quotation on the same line",
}


@define(eq=False)
class State:
    """A place in a rule, and the ways on: by a word, by another rule's phrase, or for free."""

    words: dict[str, list[State]] = field(factory=dict)
    calls: list[tuple[str, State]] = field(factory=list)
    skips: list[State] = field(factory=list)
    line: int = 0
    """Of the word or reference that leads here, if one does."""


@frozen(eq=False)
class GrammarRule:
    kind: Any
    name: str
    line: int
    start: State
    end: State
    references: list[str]

    @property
    def openings(self) -> dict[State, None]:
        """The states that it can be in before it has read anything."""
        return with_skips({self.start: None})


_Steps: TypeAlias = dict[State, list[tuple[State, int]]]


class _Piece(NamedTuple):
    text: str
    line: int


def with_skips(states: dict[State, T]) -> dict[State, T]:
    """Add the states that are reached for free, each with the value of the one that leads to it."""
    found = list(states)
    for state in found:
        for target in state.skips:
            if target not in states:
                states[target] = states[state]
                found.append(target)
    return states


def read_rules(text: str) -> list[GrammarRule]:
    """Return the rules, each after those that it may begin with."""
    rules: dict[str, GrammarRule] = {}
    references: list[_Piece] = []
    for kind, name, line, pieces in _definitions(text):
        if name in rules:
            raise ModelError(
                f"{quoted(name)} is already a rule, on line {rules[name].line}. Join the two with "
                "'|', or rename one.",
                line=line,
            )
        own = [
            _Piece(piece.text[1:-1], piece.line) for piece in pieces if _is_reference(piece.text)
        ]
        end = _Body(pieces, line).read(start := State())
        rules[name] = rule = GrammarRule(kind, name, line, start, end, [text for text, _ in own])
        if rule.end in rule.openings:
            raise ModelError(
                f"{quoted(name)} can match no words at all. Make some part of it required.",
                line=line,
            )
        references += own
    for name, line in references:
        if name not in rules and name not in BUILT_IN:
            hint = suggestion(name, [*rules, *BUILT_IN], "The rules are")
            raise ModelError(f"there is no rule {quoted(name)}. {hint}", line=line)
    if all(rule.kind == "shared" for rule in rules.values()):
        raise ModelError(
            "the grammar can find nothing. It needs an argument, pseudo or act rule, such as "
            "'argument city: paris | new york'.",
            line=1,
        )
    before, sources = _shortest_ways(list(rules.values()))
    _check_all_end(rules, before)
    ordered = _in_order(rules)
    _check_lengths(ordered, before, sources)
    return ordered


def _definitions(text: str) -> Iterator[tuple[str, str, int, list[_Piece]]]:
    """Yield each rule's kind, name, line and pieces."""
    head: tuple[str, str, int] | None = None
    pieces: list[_Piece] = []
    for number, line in enumerate(_LINE_END.split(text.removeprefix("\ufeff")), 1):
        start = None if _TIME_OF_DAY.match(line) else _HEAD.match(line)
        own = list(_pieces(line[start.end() :] if start else line, number))
        is_awaited = head is not None and (not pieces or pieces[-1].text in ("|", "(", "["))
        if start and start[1] in KINDS:
            if head:
                yield *head, pieces
            head, pieces = (start[1], start[2], number), own
        elif start:
            hint = suggestion(start[1], KINDS, "The kinds are")
            raise ModelError(f"there is no kind of rule {quoted(start[1])}. {hint}", line=number)
        elif not own or is_awaited or (head and own[0].text in ("|", ")", "]")):
            pieces += own
        else:
            raise ModelError(
                f"expected a rule such as 'argument city: paris | new york', not {quoted(line)}. "
                "To go on with the rule above, begin the line with '|'.",
                line=number,
            )
    if head:
        yield *head, pieces


def _pieces(text: str, line: int) -> Iterator[_Piece]:
    for piece in _PIECE.finditer(text):
        if piece[0][0] != "#":
            yield _Piece(piece[0], line)
        elif text[piece.start() - 1 : piece.start()].isalnum():
            raise ModelError(
                'a # starts a comment, after a space. To match one, quote it, as in "C#".',
                line=line,
            )


def _is_reference(piece: str) -> bool:
    return piece[0] == "<" and len(piece) > 1


@define(eq=False)
class _Body:
    """Builds the states of one rule. Each method goes on from a state, and returns the last."""

    pieces: list[_Piece]
    line: int
    place: int = 0

    def read(self, start: State) -> State:
        self._accept("|")  # a list with one alternative on each line may begin with it
        end = self._choice(start, depth=0)
        if self._next:
            raise self._error(f"{quoted(self._next)} closes no bracket.")
        return end

    def _choice(self, start: State, depth: int) -> State:
        end = State()
        while True:
            if self._next in ("", "|", ")", "]"):
                raise self._error("expected a word or a <rule>, but an alternative is empty.")
            state = start
            while self._next not in ("", "|", ")", "]"):
                state = self._item(state, depth)
            state.skips.append(end)
            if not self._accept("|"):
                return end

    def _item(self, start: State, depth: int) -> State:
        """Read a word, a reference or brackets, and any sign of repetition after it."""
        is_repeated = any(
            p.text in ("+", "*") for p in self.pieces[self.place + 1 : self.place + 2]
        )
        if self._next not in _CLOSERS and not is_repeated:
            return self._atom(start)
        entry, end = State(), State()  # of its own, so that a loop cannot lead into a neighbour
        start.skips.append(entry)
        last = self._brackets(entry, depth) if self._next in _CLOSERS else self._atom(entry)
        last.skips.append(end)
        if self._next == "*":
            start.skips.append(end)
        if self._accept("+") or self._accept("*"):
            last.skips.append(entry)
        return end

    def _brackets(self, start: State, depth: int) -> State:
        opener, line = self.pieces[self.place]
        if depth == _DEEPEST:
            raise self._error(f"brackets may be nested at most {_DEEPEST} deep.")
        self.place += 1
        end = self._choice(start, depth + 1)
        if not self._accept(closer := _CLOSERS[opener]):
            raise ModelError(f"this '{opener}' is not closed by a '{closer}'.", line=line)
        if opener == "[":
            start.skips.append(end)
        return end

    def _atom(self, state: State) -> State:
        text, line = self.pieces[self.place]
        if _is_reference(text):
            state.calls.append((text[1:-1], target := State(line=line)))
            state = target
        elif text in ("<", ">", "+", "*", "?", "{", "}", '"'):
            advice = f"{_ADVICE[text]}. " if text in _ADVICE else ""
            raise self._error(
                f"{quoted(text)} cannot stand here. {advice}To match a sign, put it in double "
                'quotes, as in "+".'
            )
        elif not (tokens := tokenize(text[1:-1].replace('""', '"') if text[0] == '"' else text)):
            raise self._error(f"{quoted(text)} holds no word or mark.")
        else:
            for token in tokens:
                target = State(line=line)
                for word in {folded(token), folded(token.upper())}:  # capitals lose ı and ß
                    state.words.setdefault(word, []).append(target)
                state = target
        self.place += 1
        return state

    @property
    def _next(self) -> str:
        return self.pieces[self.place].text if self.place < len(self.pieces) else ""

    def _accept(self, sign: str) -> bool:
        found = self._next == sign
        if found:
            self.place += 1
        return found

    def _error(self, problem: str) -> ModelError:
        near = self.pieces[: self.place + 1]
        return ModelError(problem, line=near[-1].line if near else self.line)


def _check_all_end(rules: Mapping[str, GrammarRule], reached: Mapping[State, int]) -> None:
    """Refuse a rule that needs itself in every alternative, directly or through others."""
    endless = {name: rule for name, rule in rules.items() if rule.end not in reached}
    name, passed = next(iter(endless), None), set()
    while name is not None and name not in passed:  # on to a rule of the loop itself
        passed.add(name)
        name = next(other for other in endless[name].references if other in endless)
    if name is not None:
        raise ModelError(
            f"{quoted(name)} never ends: each of its alternatives leads back to it, or to another "
            "such rule. Give it one that does not.",
            line=rules[name].line,
        )


def _in_order(rules: Mapping[str, GrammarRule]) -> list[GrammarRule]:
    firsts = {
        name: [other for state in rule.openings for other, _ in state.calls if other in rules]
        for name, rule in rules.items()
    }
    try:
        return [rules[name] for name in TopologicalSorter(firsts).static_order()]
    except CycleError as error:
        rule = min(map(rules.__getitem__, error.args[1]), key=lambda rule: rule.line)
        raise ModelError(
            f"{quoted(rule.name)} can begin with itself, so matching it would never end. To repeat "
            "something, write '+' after it, as in '<city> (and <city>)+'.",
            line=rule.line,
        ) from None


LONGEST_PHRASE = 40
"""In tokens. The limit keeps the time linear in the utterance, whatever the grammar."""


def _check_lengths(rules: Sequence[GrammarRule], before: dict[State, int], sources: _Steps) -> None:
    """Refuse a word or reference that lies on no way through its rule within the limit."""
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


def _shortest_ways(rules: Sequence[GrammarRule]) -> tuple[dict[State, int], _Steps]:
    """Return the fewest tokens that lead to each state, and the steps into it with their lengths.

    This is Dijkstra's search in all rules at once. A reference waits for its rule's length.
    """
    ends = {rule.end: rule for rule in rules}
    lengths = dict.fromkeys(BUILT_IN.keys() - {rule.name for rule in rules}, 1)
    waiting: dict[str, list[tuple[State, State]]] = defaultdict(list)
    before: dict[State, int] = {}
    sources: _Steps = defaultdict(list)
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
