"""Read telephone calls in Switchboard's disfluency markup."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from cuelearn._errors import DataError, quoted, warn
from cuelearn._files import reading
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, Passage, Token
from cuelearn.discourse.corpora._sources import Paths, corpus_files, stem

_TURN = re.compile(r"\W*([A-Z])\. ?0*([0-9]+) ?:", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!<)<+[^<>]*>+")
_PIECE = re.compile(r"\{[A-Z]|\}|-?/|--|\.\.\.|[^\W_][\w'&]*(?:-[\w'&]+)*-?|[,.?!;:-]")
_NOT_MARKUP = re.compile(r"[^][\s+#()<>'\ufeff]")  # repairs, overlaps and what is unclear
_UNKNOWN_BRACE = re.compile(r"\{(?![ACDEF])")
_AS_TYPED = str.maketrans({"’": "'", "–": "--", "—": "--"})  # undoes a word processor's changes
_DISCOURSE_BRACES = ("{D", "{C")  # a discourse marker, and a conjunction that links utterances


def read_switchboard(source: Paths) -> list[Passage]:
    """Read Switchboard's disfluency annotation, and label its tokens.

    A token is ``"discourse"`` if its innermost brace is ``{D`` or ``{C``, and otherwise
    ``"sentential"``. A brace that is left open, as a few in the corpus are, runs to the end of its
    turn. No markup is kept, because braces and slashes would give the label away. Nor are noises
    such as ``<laughter>``, or notes after ``*``. Anything else that is left out gives a warning.

    Args:
        source: A file, a list of files, or a folder that holds a file named ``disfluency``.

    Returns:
        A passage for each turn, with its ``speaker`` as metadata. A call is a document.
    """
    files = corpus_files(source, is_switchboard, "Switchboard file named 'disfluency'")
    passages: list[Passage] = []
    n_calls = 0
    for path in files:
        turns = list(_turns(path))
        if not any("{" in markup for *_, markup in turns):
            raise DataError(
                "this has no disfluency markup, such as '{D Well, }', from which labels could be "
                "read. Switchboard's is in the file named 'disfluency'.",
                file=path,
                line=1,
            )
        for place, (speaker, number, markup) in enumerate(turns):
            n_calls += place == 0 or number == "1"
            call = f"call {n_calls:04}"
            passages.append(Passage(_tokens(markup), call, metadata={"speaker": speaker}))
    return passages


def is_switchboard(path: Path) -> bool:
    return stem(path).lower() == "disfluency"


def _turns(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each turn's speaker, number and markup. A line without a speaker continues a turn."""
    turns: list[tuple[str, str, list[str]]] = []
    left_out: list[tuple[int, str]] = []
    with reading(path) as file:
        for number, line in enumerate(file, start=1):
            typed = unicodedata.normalize("NFKC", line).translate(_AS_TYPED)
            text, _, note = typed.strip().partition("*")
            if brace := _UNKNOWN_BRACE.search(text):
                raise DataError(
                    "a brace opens with the capital letter A, C, D, E or F, as in '{D Well, }', "
                    f"unlike {quoted(text[brace.start() :])}.",
                    file=path,
                    line=number,
                )
            if start := _TURN.match(text):
                text = text[start.end() :]
                turns.append((start[1].upper(), start[2], []))
            if turns:
                turns[-1][2].append(text)
            elif text:
                problem = "expected a Switchboard turn, which begins like 'A.1:'"
                raise DataError(f"{problem}, but found {quoted(text)}.", file=path, line=number)
            if "{" in note or note.endswith("/"):  # speech, by its markup
                left_out.append((number, f"*{note}"))
            elif odd := _NOT_MARKUP.search(_PIECE.sub("", _COMMENT.sub("", text))):
                left_out.append((number, odd[0]))
    for number, piece in left_out[:1]:
        problem = f"{quoted(piece)} is left out. Lines that lose something so: {len(left_out):,}."
        warn(problem, file=path, line=number)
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
