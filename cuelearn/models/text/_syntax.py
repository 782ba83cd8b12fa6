"""The grammar of the text form: from tokens to statements, without asking what they mean."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, cast

from cuelearn._errors import quoted
from cuelearn.data import HEAVIEST, WIDEST, Value, iso_date
from cuelearn.models._condition import (
    INEQUALITIES,
    MEANINGS,
    MIRRORED,
    OPERATORS,
    Condition,
    Operator,
    is_number,
)
from cuelearn.models._json_reader import MAX_COUNT, MAX_GROUPING, MAX_POINTS, MAX_TUPLE_NESTING
from cuelearn.models._literals import Counts
from cuelearn.models._sequence import ITEM_NAMES, Window
from cuelearn.models.text._tokens import Cursor, Token

Keyword = Literal[
    "if", "elseif", "else", "default", "always", "conflicts", "feature", "smoothing", "unknown",
    "for", "patch", "start", "class", "unseen", "sequence", "entry",
]  # fmt: skip

_KEYWORDS: dict[str, Keyword] = {
    "if": "if", "elseif": "elseif", "elif": "elseif", "else": "else", "otherwise": "else",
    "default": "default", "always": "always", "conflict": "conflicts", "conflicts": "conflicts",
    "feature": "feature",
}  # fmt: skip
SETTINGS: tuple[Keyword, ...] = ("conflicts", "smoothing", "unknown", "class", "unseen")
# These came later, so they are keywords only where a class or a value cannot stand.
_LINE_STARTS: dict[str, Keyword] = {k: k for k in (*SETTINGS, "for", "patch", "start", "sequence")}
_PHRASES = [operator.split() for operator in OPERATORS if " " in operator]
_COMPARISONS = ("=", "!=", *INEQUALITIES)
_WORD_OPERATORS = {"is": "=", "in": "in", "has": "has", "contains": "has", "lacks": "lacks"}
_BRACKETS = {"{": "}", "[": "]", "(": ")"}
# No leading zeros: 007 is a word.
_NUMBER = re.compile(r"[-+−]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 400
_MOST_WORDS_IN_NAME = 100  # unless it is quoted


class Test(NamedTuple):
    condition: Condition
    token: Token


class Outcome(NamedTuple):
    label: Value
    counts: Counts | None
    token: Token
    points: float | None = None


class Statement(NamedTuple):
    keyword: Keyword
    token: Token
    tests: tuple[Test, ...] = ()
    outcome: Outcome | None = None
    """None where branches follow instead of a class."""
    setting: Any = ""


class Syntax(Cursor):
    """Reads one text, from left to right."""

    def statements(self) -> Iterator[Statement]:
        while self._peek().kind != "end":
            yield self._statement()

    def only_tests(self) -> tuple[Test, ...]:
        tests = self._tests()
        if self._peek().kind != "end":
            raise self._peek().unexpected("'and' or the end of the conditions")
        return tests

    def _statement(self) -> Statement:
        starts_line, token = self._starts_line(), self._next()
        keyword = _KEYWORDS.get(token.key) or (_LINE_STARTS.get(token.key) if starts_line else None)
        if keyword is None:
            if not starts_line:
                raise token.unexpected("the end of the line (quote a class of several words)")
            raise token.unexpected("a line that starts with 'if', 'elseif', 'else' or 'default'")
        if keyword == "else" and self._peek().line == token.line and self._accept("if"):
            keyword = "elseif"
        if keyword == "conflicts":
            return Statement(keyword, token, setting=self._strategy())
        if keyword == "smoothing":
            return Statement(keyword, token, setting=self._smoothing())
        if keyword == "unknown":
            if self._rest_of_line("values", "value", ":", "take", "the", "branch") != ["else"]:
                raise token.error("Expected the line 'unknown values: take else'.")
            return Statement(keyword, token)
        if keyword == "unseen":
            words = self._rest_of_line("values", "value", ":", "count", "as")
            if words not in (["other"], ["missing"]):
                raise token.error(
                    "Expected 'unseen values: count as other values' or 'as missing'."
                )
            return Statement(keyword, token, setting=words[0])
        if keyword == "class":
            if not all(map(self._accept, ("weights", ":", "["))):
                raise token.error("Expected a line such as 'class weights: [yes: 4, no: 1]'.")
            return Statement(keyword, token, setting=self._counts(HEAVIEST))
        if keyword == "start":
            self._accept("with")
            return Statement(keyword, token, outcome=self._outcome())
        if keyword == "for":
            return self._section(token)
        if keyword == "sequence":
            return Statement(keyword, token, setting=self._window(token))
        if keyword == "patch" and (self._peek(1).key, self._peek(2).key) == ("=", "["):
            word, _, _ = (self._next().text for _ in range(3))
            labels = [self._value("a label") for _ in self._members("]")]
            return Statement("entry", token, setting=(word, labels))
        if keyword == "patch" and not self._accept("if"):
            raise self._peek().unexpected("'if' after 'patch'")
        if keyword == "feature":
            return self._declaration(token)
        tests = self._tests() if keyword in ("if", "elseif", "patch") else ()
        if not self._accept("then", ":", "=") and tests:
            raise self._peek().unexpected("'and' or 'then' (quote a value of several words)")
        for filler in ("is", "on") if keyword == "default" else ():  # as CGRENDEL prints it
            if self._peek(1).line == token.line and self._peek(1).kind in ("word", "string"):
                self._accept(filler)
        has_branches = self._peek().key in _KEYWORDS and self._starts_line()
        if has_branches and keyword not in ("default", "always"):
            return Statement(keyword, token, tests)
        return Statement(keyword, token, tests, self._outcome())

    def _strategy(self) -> str:
        self._accept(":", "=")
        start = self._peek()
        strategy = "_".join(self._rest_of_line("the", "rule", "wins"))
        if strategy not in ("first", "most_accurate"):
            raise start.unexpected("'first rule wins' or 'most accurate rule wins'")
        return strategy

    def _section(self, token: Token) -> Statement:
        """Read the rest of ``for word = read``, or of ``for any other word``."""
        is_other = [self._peek(ahead).key for ahead in range(2)] == ["any", "other"]
        tests: tuple[Test, ...] = ()
        if is_other and self._accept("any") and self._accept("other"):
            name = self._name(in_range=True)
        else:
            tests = self._comparison()
            if len(tests) > 1 or tests[0].condition.operator != "=":
                raise token.error("A section is for one value, as in: for word = read")
            name = tests[0].condition.feature
        self._accept(":")
        return Statement("for", token, tests, setting=name)

    def _window(self, token: Token) -> Window:
        """Read the rest of ``sequence of letters, width 4, history 3, reversed, aligned``."""
        self._accept("of")
        kind = "dicts" if self._peek().key == "{" else self._next().key
        keys = self._set() if kind == "dicts" else [ITEM_NAMES.get(kind)]
        found: dict[str, Any] = {}
        while self._accept(","):
            if (name := self._next().key) in ("width", "history"):
                found[name] = _number(self._next())
            elif name in ("reversed", "aligned", "unpadded"):
                found[name] = self._set() if name == "unpadded" else True
            else:
                raise self._passed[-1].unexpected("width, history, reversed, aligned or unpadded")
        pads = {key: None if key in found.get("unpadded", ()) else "" for key in keys}
        sizes = found.get("width"), found.get("history")
        if not all(type(n) is int and 0 <= n <= WIDEST for n in sizes) or None in pads:
            raise token.error("Expected a line such as 'sequence of letters, width 4, history 3'.")
        pads = {str(key): pad for key, pad in pads.items()}
        return Window(kind, pads, *sizes, "reversed" in found, "aligned" in found)  # type: ignore[arg-type]

    def _declaration(self, token: Token) -> Statement:
        tests = self._comparison()
        if not self._accept("or"):
            return Statement("feature", token, tests)
        if not self._accept("other"):
            raise self._peek().unexpected("'other', as in: feature x in {1, a} or other")
        return Statement("feature", token, tests, setting="open")

    def _smoothing(self) -> float:
        self._accept(":", "=")
        if (rows := _number(token := self._next())) is None or not 0 <= rows <= MAX_COUNT:
            raise token.unexpected("a number of 0 or more, as in 'smoothing: 8'")
        return float(rows)

    def _rest_of_line(self, *fillers: str) -> list[str]:
        words = []
        while self._peek().kind != "end" and not self._starts_line():
            words += self._next().text.lower().replace("-", "_").split()
        return [word for word in words if word not in fillers]

    def _outcome(self) -> Outcome:
        token = self._peek()
        if token.key == "if":
            raise token.error("Start a nested 'if' on a line of its own, indented.")
        label = self._value("a class")
        if not self._starts_line() and (points := _number(self._peek())) is not None:
            if abs(points) > MAX_POINTS:
                raise self._peek().error(f"A term has at most {MAX_POINTS:,.0f} points.")
            self._next()
            return Outcome(label, None, token, float(points))
        return Outcome(label, self._counts(MAX_COUNT) if self._accept("[") else None, token)

    def _counts(self, most: float) -> Counts:
        counts: dict[Value, float] = {}
        for start in self._members("]"):
            counted = self._value("a class")
            self._accept(":", "=")
            weight = _number(self._peek())
            if weight is None or not 0 <= weight <= most:
                raise self._peek().unexpected("a count of 0 or more, as in [yes: 12, no: 1]")
            if counted in counts:
                raise start.error(f"{quoted(counted)} is counted twice.")
            counts[counted] = float(weight)
            self._next()
        return tuple(counts.items())

    def _tests(self) -> tuple[Test, ...]:
        """Read conditions joined by ``and``. Parentheses only group, so they need only match."""
        tests: list[Test] = []
        unclosed = 0
        while not tests or self._accept("and"):
            while self._accept("("):
                if (unclosed := unclosed + 1) > MAX_GROUPING:
                    problem = f"Parentheses may be nested at most {MAX_GROUPING:,} deep."
                    raise self._passed[-1].error(problem)
            tests += self._comparison()
            while unclosed and self._accept(")"):
                unclosed -= 1
        if self._peek().key == "or":
            raise self._peek().error(
                "There is no 'or': write two rules, or a set as in x in {a, b}."
            )
        if self._peek().key == "," and self._peek(1).text[:1].isdigit():
            raise self._peek().error(
                "A number has no comma: write 1.5 and 1000. Several values are a set: x in {1, 5}."
            )
        if unclosed:
            raise self._peek().unexpected("')' (quote a value of several words)")
        return tuple(tests)

    def _comparison(self) -> tuple[Test, ...]:
        """Read ``name operator value``, or a range such as ``1 < name <= 3``."""
        start, tests = self._peek(), []
        bound: float | str | None = None
        if self._peek(1).key in INEQUALITIES:
            is_date = self._peek(3).key in INEQUALITIES and iso_date(start.text) is not None
            bound = start.text if is_date else _number(start)
        if bound is not None:
            self._next()
            sign = self._next().key
        name = self._name(in_range=bound is not None)
        if bound is not None:
            tests.append(Test(Condition(name, MIRRORED[sign], bound), start))
            if self._peek().key not in INEQUALITIES:
                return tuple(tests)
            if self._peek().key[0] != sign[0]:
                raise self._peek().error("Both signs of a range point one way, as in 1 < x <= 3.")
        operator = self._operator()
        takes = MEANINGS[operator].takes
        value: Value | None = self._set() if takes == "set" else None
        value = self._value("a value") if takes == "value" else value
        return (*tests, Test(Condition(name, operator, value), start))

    def _name(self, in_range: bool) -> str:
        """Read a quoted name, or all the words up to the operator."""
        start = self._peek()
        if start.kind == "string":
            return self._next().text
        if start.key == "not" and self._peek(1).key not in _COMPARISONS:
            raise start.error("To negate a condition, write '!=', 'not in' or 'lacks'.")
        keys: list[str] = []
        while (word := self._peek(len(keys))).kind == "word" and word.line == start.line:
            if word.key in ("and", "or", "then") or len(keys) == _MOST_WORDS_IN_NAME:
                break
            keys.append(word.key)
        if not keys:
            raise start.unexpected("the name of a feature")
        length = len(keys)
        if word.key in _BRACKETS and keys[-1] == "in":
            length -= 2 if keys[-2:] == ["not", "in"] else 1
        elif word.key not in _COMPARISONS and not in_range:
            length = next((n for n in range(1, length) if keys[n] in _WORD_OPERATORS), 1)
        return " ".join(self._next().text for _ in range(max(length, 1)))

    def _operator(self) -> Operator:
        for words in _PHRASES:
            if all(self._peek(place).key == word for place, word in enumerate(words)):
                return cast(Operator, " ".join(self._next().key for _ in words))
        token = self._next()
        if token.key == "is" and self._accept("not"):
            return "!="
        if token.key not in _COMPARISONS and token.key not in _WORD_OPERATORS:
            raise token.unexpected("an operator (=, !=, <, <=, >, >=, in, not in, has, lacks, ...)")
        return cast(Operator, _WORD_OPERATORS.get(token.key, token.key))

    def _set(self) -> tuple[Value, ...]:
        opening = self._next()
        if opening.key not in _BRACKETS:
            raise opening.unexpected("a set of values, such as {a, b}")
        values = [self._value("a value") for _ in self._members(_BRACKETS[opening.key])]
        return tuple(dict.fromkeys(values))

    def _value(self, what: str, nesting: int = 0) -> Value:
        token = self._next()
        if token.kind == "string":
            return token.text
        if token.key == "(":
            if nesting == MAX_TUPLE_NESTING:
                raise token.error(f"Tuples may be nested at most {MAX_TUPLE_NESTING} deep.")
            parts = tuple(self._value("a value", nesting + 1) for _ in self._members(")"))
            is_grouped = len(parts) == 1 and self._passed[-2].key != ","
            return parts[0] if is_grouped else parts
        if token.kind != "word":
            raise token.unexpected(what)
        if token.text in ("?", "None"):
            raise token.error(
                f"An unknown value cannot be tested or predicted. Quote {quoted(token.text)} if "
                "it is an ordinary value."
            )
        if token.key in ("true", "false"):
            return token.key == "true"
        return token.text if (number := _number(token)) is None else number

    def _members(self, closing: str) -> Iterator[Token]:
        """Yield the first token of each member of a list, for the caller to read the member."""
        while not self._accept(closing):
            yield self._peek()
            if not self._accept(",") and self._peek().key != closing:
                raise self._peek().unexpected(f"',' or '{closing}'")


def _number(token: Token) -> int | float | None:
    if token.kind != "word" or not _NUMBER.fullmatch(token.text):
        return None
    text = token.text.replace("−", "-")
    is_whole = len(text) <= _LONGEST_NUMBER and text.lstrip("+-").isdigit()
    number = int(text) if is_whole else float(text)
    if not is_number(number):
        raise token.error(f"The number {quoted(token.text)} is too large.")
    return number
