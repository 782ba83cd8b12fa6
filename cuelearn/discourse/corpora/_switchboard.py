"""Read telephone calls in Switchboard's disfluency markup."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from cuelearn._errors import DataError, quoted
from cuelearn._files import reading
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, Passage, Token
from cuelearn.discourse.corpora._sources import Paths, corpus_files

_TURN = re.compile(r"\W*([AB])\. ?0*([0-9]+) ?:", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!<)<+[^<>]*>+")
_PIECE = re.compile(r"\{[A-Z]|\}|-?/|--|\.\.\.|[^\W_][\w'&]*(?:-[\w'&]+)*-?|[,.?!;:-]")
_UNKNOWN_BRACE = re.compile(r"\{(?![ACDEF])")
_AS_TYPED = str.maketrans({"’": "'", "–": "--", "—": "--"})  # undoes a word processor's changes
_DISCOURSE_BRACES = ("{D", "{C")  # a discourse marker, and a conjunction that links utterances


def read_switchboard(source: Paths) -> list[Passage]:
    """Return each turn as a passage, and each call as a document.

    A token is labelled ``"discourse"`` if its innermost brace is ``{D`` or ``{C``, and otherwise
    ``"sentential"``. No markup is kept, because braces and slashes would give the label away.
    A brace that is left open, as a few in the corpus are, runs to the end of its turn.
    """
    files = corpus_files(source, is_switchboard, "Switchboard file named 'disfluency'")
    passages: list[Passage] = []
    n_calls = 0
    for path in files:
        turns = list(_turns(path))
        if not any("{" in markup for *_, markup in turns):
            raise DataError(
                f"{path}, line 1: this has no disfluency markup, such as '{{D Well, }}', from "
                "which labels could be read. Switchboard's is in the file named 'disfluency'."
            )
        for place, (speaker, number, markup) in enumerate(turns):
            n_calls += place == 0 or number == "1"
            call = f"call {n_calls:04}"
            passages.append(Passage(_tokens(markup), call, metadata={"speaker": speaker}))
    return passages


def is_switchboard(path: Path) -> bool:
    return path.stem.lower() == "disfluency"


def _turns(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each turn's speaker, number and markup. A line without a speaker continues a turn."""
    turns: list[tuple[str, str, list[str]]] = []
    with reading(path) as file:
        for line_number, line in enumerate(file, start=1):
            typed = unicodedata.normalize("NFKC", line).translate(_AS_TYPED)
            text = typed.partition("*")[0].strip()  # the rest is a transcriber's note
            if brace := _UNKNOWN_BRACE.search(text):
                raise DataError(
                    f"{path}, line {line_number}: a brace opens with the capital letter A, C, D, E "
                    f"or F, as in '{{D Well, }}', unlike {quoted(text[brace.start() :])}."
                )
            if start := _TURN.match(text):
                turns.append((start[1].upper(), start[2], [text[start.end() :]]))
            elif turns:
                turns[-1][2].append(text)
            elif text:
                raise DataError(
                    f"{path}, line {line_number}: expected a Switchboard turn, which begins like "
                    f"'A.1:', but found {quoted(text)}."
                )
    return ((speaker, number, " ".join(lines)) for speaker, number, lines in turns)


def _tokens(markup: str) -> Iterator[Token]:
    braces: list[str] = []
    for piece in _PIECE.findall(_COMMENT.sub(" ", markup)):
        if piece.startswith("{"):
            braces.append(piece)
        elif piece == "}":
            del braces[-1:]  # the corpus has a few that close nothing
        elif not piece.endswith("/"):
            is_discourse = bool(braces) and braces[-1] in _DISCOURSE_BRACES
            yield Token(piece, label=DISCOURSE if is_discourse else SENTENTIAL)
