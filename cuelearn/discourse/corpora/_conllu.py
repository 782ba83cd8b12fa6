"""Read dependency parses in CoNLL-U."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from attrs import frozen

from cuelearn._errors import DataError, quoted
from cuelearn._extras import require
from cuelearn._files import reading

ROOT = -1
"""The head of a sentence's root."""

_N_COLUMNS = 10


@frozen
class Word:
    """A row with a whole-number id. ``head`` is a place in the sentence, counted from 0."""

    form: str
    lemma: str
    pos: str
    head: int
    relation: str
    space_after: bool
    line: int


@frozen
class Sentence:
    """Words, and the comments above them without their ``#``."""

    words: tuple[Word, ...]
    comments: tuple[str, ...]


def read_conllu(path: Path) -> list[Sentence]:
    """Return a file's sentences. Multiword tokens and empty nodes are not words."""
    parser = require("conllu.parser", extra="corpora")
    with reading(path) as file:
        lines = [(number, line.strip()) for number, line in enumerate(file, start=1)]
    blocks = (list(block) for filled, block in groupby(lines, lambda n: bool(n[1])) if filled)
    sentences = []
    comments: list[str] = []
    for block in blocks:
        comments += [line[1:].strip() for _, line in block if line.startswith("#")]
        rows = [(n, _row(parser, line, path, n)) for n, line in block if not line.startswith("#")]
        if words := tuple(_words(rows, path)):
            sentences.append(Sentence(words, tuple(comments)))
            comments = []
    if not sentences:
        raise DataError(f"{path}, line 1: there are no CoNLL-U sentences in this file.")
    return sentences


def _row(parser: Any, line: str, path: Path, number: int) -> dict[str, Any]:
    cells = line.split("\t")
    if len(cells) != _N_COLUMNS or not all(cell.strip() for cell in cells):
        raise DataError(
            f"{path}, line {number}: a CoNLL-U row has {_N_COLUMNS} filled columns with tabs "
            f"between them, unlike {quoted(line)}."
        )
    # conllu would also cut a row at two spaces in a row.
    tidy = "\t".join(" ".join(cell.split()) for cell in cells) if " " in line else line
    numbers = {name: parser.DEFAULT_FIELD_PARSERS[name] for name in ("id", "head")}
    try:
        return dict(parser.parse_line(tidy, parser.DEFAULT_FIELDS, numbers))
    except (parser.ParseException, ValueError) as error:
        raise DataError(f"{path}, line {number}: {error}") from error


def _words(rows: list[tuple[int, dict[str, Any]]], path: Path) -> Iterator[Word]:
    multiwords = [row for _, row in rows if isinstance(row["id"], tuple) and row["id"][1] == "-"]
    words = [(line, row) for line, row in rows if not isinstance(row["id"], tuple)]
    joined = {row["id"] for _, row in words if _is_joined(row)}
    for row in multiwords:
        first, _, last = row["id"]
        joined.update(range(first, min(last + _is_joined(row), len(words) + 1)))
    for expected, (line, row) in enumerate(words, start=1):
        if row["id"] != expected:
            raise DataError(
                f"{path}, line {line}: expected word {expected} but found {row['id'] or '_'}. "
                "A blank line must end each sentence."
            )
        if row["head"] is None or not 0 <= row["head"] <= len(words):
            raise DataError(
                f"{path}, line {line}: HEAD must be 0 or one of the sentence's {len(words)} words, "
                f"not {row['head'] or '_'}."
            )
        head, spaced = row["head"] - 1, expected not in joined
        yield Word(row["form"], row["lemma"], row["upos"], head, row["deprel"], spaced, line)


def _is_joined(row: dict[str, Any]) -> bool:
    return "SpaceAfter=No" in row["misc"].split("|")
