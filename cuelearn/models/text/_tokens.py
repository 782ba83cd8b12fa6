"""Cut a model's text into tokens that know their place."""

from __future__ import annotations

import re
import sys
from collections import deque
from collections.abc import Iterator
from itertools import repeat
from typing import Literal, NamedTuple

from cuelearn._errors import ModelError, Part, quoted
from cuelearn.models._json_reader import MAX_TEXT
from cuelearn.models._literals import ESCAPES

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<comment>\#.*)
      | (?P<string>"[^"\\]*(?:\\.[^"\\]*)*" | '[^'\\]*(?:\\.[^'\\]*)*' | “[^”]*” | ‘[^’]*’)
      | (?P<sign>=\s?¬ | [=!<>]= | <> | && | [-=]> | [=<>≠≤≥∧&→(){}\[\],:])
      | (?P<word>(?!['‘])[^\s=!<>≠≤≥∧&→¬(){}\[\],:\#"“”]+(?!(?<=-)>))  # not the - of ->
      | (?P<stray>\S)
    )""",
    re.VERBOSE,
)
_DEPTH_MARK = re.compile(r"@([0-9]{1,9})\s")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_SPELLINGS = {
    "==": "=", "<>": "!=", "≠": "!=", "=¬": "!=", "≤": "<=", "≥": ">=",
    "&": "and", "&&": "and", "∧": "and", "->": "then", "=>": "then", "→": "then",
}  # fmt: skip


class Token(NamedTuple):
    kind: Literal["word", "string", "sign", "end"]
    text: str
    """As typed; for a string, what it stands for."""
    key: str
    """What the grammar compares: a word in lower case, a sign's usual spelling, or nothing."""
    line: int
    column: int
    indent: int

    def error(self, *problem: Part) -> ModelError:
        error = ModelError(f"line {self.line}, column {self.column}: ", *problem)
        error.line = self.line
        return error

    def unexpected(self, wanted: str) -> ModelError:
        found = "the text ends" if self.kind == "end" else f"found {quoted(self.text)}"
        return self.error(f"Expected {wanted}, but {found}.")


class Cursor:
    """A place in a text. Tokens are cut as they are needed, so a fault is found without delay."""

    def __init__(self, text: str) -> None:
        self._source = _tokenize(text)
        self._coming = deque[Token]()
        self._passed = deque[Token](maxlen=2)

    def _peek(self, ahead: int = 0) -> Token:
        while len(self._coming) <= ahead:
            self._coming.append(next(self._source))
        return self._coming[ahead]

    def _next(self) -> Token:
        self._passed.append(self._peek())
        return self._coming.popleft()

    def _accept(self, *keys: str) -> bool:
        if found := self._peek().key in keys:
            self._next()
        return found

    def _starts_line(self) -> bool:
        return not self._passed or self._peek().line > self._passed[-1].line


def _tokenize(text: str) -> Iterator[Token]:
    """Yield the tokens, and then for ever one of kind ``end``."""
    if not isinstance(text, str):
        raise ModelError(f"Expected a model's text as a string, not {quoted(text)}.")
    if len(text) > MAX_TEXT:
        raise ModelError(f"A model's text may have at most {MAX_TEXT:,} characters.")
    end = (1, 1)
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), start=1):
        line = line.rstrip()
        start = len(line) - len(line.lstrip())
        indent = len(line[:start].expandtabs())
        if mark := _DEPTH_MARK.match(line, start):
            start, indent = mark.end(), indent + int(mark[1])
        token = None
        for match in _TOKEN.finditer(line, start):
            if match.lastgroup != "comment":
                yield (token := _token(match, number, indent))
                end = (number, match.end() + 1)
            elif token and (token.key in ("=", "!=") or (token.kind, match[0][0]) == ("word", "#")):
                raise token._replace(column=match.start("comment") + 1).error(
                    "A # starts a comment, after a space. Quote a name or a value that has one."
                )
    yield from repeat(Token("end", "", "", *end, 0))


def _token(match: re.Match[str], line: int, indent: int) -> Token:
    kind = str(match.lastgroup)
    text, place = match[kind], (line, match.start(kind) + 1, indent)
    if kind == "word":
        return Token("word", text, text.lower(), *place)
    if kind == "sign":
        return Token("sign", text, _SPELLINGS.get("".join(text.split()), text), *place)
    token = Token("string", text[1:-1], "", *place)
    if kind == "string":
        return token._replace(
            text=_ESCAPE.sub(lambda found: _unescape(found[1], token), token.text)
        )
    if text in "\"'“‘":
        raise token.error("This quotation mark is not closed on its line.")
    raise token.error(f"{quoted(text)} means nothing here. If it is part of a value, quote it.")


def _unescape(code: str, token: Token) -> str:
    if code in ESCAPES:
        return ESCAPES[code]
    if len(code) > 1 and int(code[1:], 16) <= sys.maxunicode:
        return chr(int(code[1:], 16))
    raise token.error(f"There is no escape \\{code}. Write \\\\ for a backslash.")
