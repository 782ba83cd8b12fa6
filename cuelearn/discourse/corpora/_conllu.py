"""Read CoNLL-U: as sentences, for every reader of a treebank, and as passages."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from cuelearn._errors import DataError, Option, quoted, suggestion, warn
from cuelearn._extras import require
from cuelearn._files import reading
from cuelearn._settings import NONE, STRING
from cuelearn.discourse._passages import Passage, Token
from cuelearn.discourse._sources import Paths, corpus_files, stem, with_suffix

ROOT = -1
"""The head of a sentence's root, and of a word that is not parsed."""

is_conllu = with_suffix(".conllu", ".conllup")

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_EMPTY = "_"
_NEW_DOCUMENT = ("newdoc", "newdoc id", "newdoc_id")
_NOT_METADATA = re.compile(r"text|new(doc|par).*|global\..*")
_OF_DOCUMENT = "meta::"


@frozen
class Word:
    """A row with a whole-number id. ``extras`` are the rows with ids such as 6.1 after it."""

    cells: dict[str, str]
    line: int
    head: int = ROOT
    """A place in the sentence, counted from 0."""
    space_after: bool = True
    extras: tuple[Word, ...] = ()

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, _EMPTY)

    @property
    def relation(self) -> str:
        """The dependency relation without its subtype: ``conj`` for ``conj:coord``."""
        return self["DEPREL"].partition(":")[0].partition("@")[0]

    @property
    def misc(self) -> dict[str, str]:
        """The first value of each key."""
        return dict(reversed(self.misc_pairs()))

    def misc_pairs(self) -> list[tuple[str, str]]:
        items = (item.partition("=") for item in self["MISC"].split("|") if item != _EMPTY)
        return [(key, value if sign else key) for key, sign, value in items]


@frozen
class Sentence:
    """Words, their document, and the comments above them by key. A bare comment is a key."""

    words: tuple[Word, ...]
    document: str
    comments: dict[str, str]
    metadata: dict[str, str]


def read_conllu(
    source: Paths, *, label: str | None = None, default: str | None = None
) -> list[Passage]:
    """Read any CoNLL-U or CoNLL-U Plus, parsed or not.

    Only rows with a whole-number id are tokens. A document starts at a ``newdoc`` comment, or else
    is the file. Comments such as ``speaker = A`` become the sentence's metadata, and those such as
    ``meta::genre = news`` hold, as ``genre``, for the whole document.

    Args:
        source: A file, which may be gzipped, a folder or a list of files.
        label: Where the labels are: a key of MISC, such as ``"Conn"``, or a column, such as
            ``"DEPREL"``. A column that gives the labels is not also kept as the tag or lemma.
        default: The label of a word that has none there. By default it is only context.

    Returns:
        A passage for each sentence, whose tokens have their lemma and their UPOS tag.
    """
    (STRING | NONE).check(label, "label", "read_conllu")
    (STRING | NONE).check(default, "default", "read_conllu")
    files = {path: sentences_of(path) for path in conllu_files(source)}
    column = None if label is None else _label_column(label, files)
    passages = []
    for path, sentences in files.items():
        if label is not None and column is None:
            _warn_of_two_labels(label, sentences, path)
        for sentence in sentences:
            tokens = [_token(word, label, column, default) for word in sentence.words]
            passages.append(Passage(tokens, sentence.document, metadata=sentence.metadata))
    return passages


def _label_column(label: str, files: dict[Path, list[Sentence]]) -> str | None:
    """Return the column that a label names, or None for a key of MISC."""
    known: dict[str, str | None] = {}
    for path, sentences in files.items():
        words = [word for sentence in sentences for word in sentence.words]
        keys = {key: None for word in words for key, _ in word.misc_pairs()}
        columns = {name: name for name in words[0].cells if any(w[name] != _EMPTY for w in words)}
        here = {name.lower(): name for name in columns} | keys | columns
        if label not in here and len(files) > 1:
            warn(f"no word has a label under {quoted(label)}.", file=path)
        known |= here
    if label not in known:
        hint = suggestion(label, [name for name, column in known.items() if column in (None, name)])
        problem = f": no word has the MISC key or the column {quoted(label)}. {hint}"
        raise DataError(Option("label"), problem, file=next(iter(files)))
    return known[label]


def _warn_of_two_labels(key: str, sentences: list[Sentence], path: Path) -> None:
    for word in (word for sentence in sentences for word in sentence.words):
        if len({value for name, value in word.misc_pairs() if name == key}) > 1:
            problem = f"{quoted(key)} has several values. Here and below, the first is the label."
            warn(problem, file=path, line=word.line)
            return


def _token(word: Word, label: str | None, column: str | None, default: str | None) -> Token:
    found = word[column] if column else word.misc.get(label) if label else None
    pos, lemma = (None if n == column or word[n] == _EMPTY else word[n] for n in ("UPOS", "LEMMA"))
    labelled = default if found in (None, "", _EMPTY) else found
    return Token(word["FORM"], pos=pos, lemma=lemma, label=labelled)


def conllu_files(source: Paths) -> list[Path]:
    return corpus_files(source, is_conllu, ".conllu file")


def sentences_of(path: Path, *, parsed: bool = False) -> list[Sentence]:
    """Return a file's sentences. If they must be ``parsed``, every word has a head."""
    parser = require("conllu.parser", extra="corpora")
    with reading(path) as file:  # files that were joined have a byte-order mark each
        lines = [(n, line.removeprefix("\ufeff").strip()) for n, line in enumerate(file, start=1)]
    sentences: list[Sentence] = []
    columns: Sequence[str] = _COLUMNS
    document = stem(path)
    comments: dict[str, str] = {}
    shared: dict[str, str] = {}  # the metadata of the whole document
    for block in (list(block) for filled, block in groupby(lines, lambda n: bool(n[1])) if filled):
        for _, line in block:
            if line.startswith("#"):
                key, _, value = line[1:].partition("=")
                comments[key.strip()] = value.strip()
        columns = comments.get("global.columns", "").split() or columns
        rows = [_row(line, columns, path, n) for n, line in block if not line.startswith("#")]
        if not rows:
            continue
        for key in filter(comments.__contains__, _NEW_DOCUMENT):
            document, shared = comments[key] or f"{stem(path)}, line {rows[0].line}", {}
        own = {k: v for k, v in comments.items() if v and not _NOT_METADATA.fullmatch(k)}
        for key in [key for key in own if key.startswith(_OF_DOCUMENT)]:
            shared[key.removeprefix(_OF_DOCUMENT)] = own.pop(key)
        words = tuple(_words(rows, parser, path, parsed=parsed))
        sentences.append(Sentence(words, document, comments, shared | own))
        comments = {}
    if not sentences:
        raise DataError("there are no CoNLL-U sentences in this file.", file=path, line=1)
    return sentences


def _row(line: str, columns: Sequence[str], path: Path, number: int) -> Word:
    cells = [cell.strip() for cell in unicodedata.normalize("NFC", line).split("\t")]
    if len(cells) != len(columns) or not all(cells):
        problem = f"a CoNLL-U row has {len(columns)} filled columns with tabs between them"
        raise DataError(f"{problem}, unlike {quoted(line)}.", file=path, line=number)
    return Word(dict(zip(columns, cells, strict=True)), number)


def _words(rows: list[Word], parser: Any, path: Path, *, parsed: bool) -> Iterator[Word]:
    def number(row: Word, column: str, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(row[column])
        except (parser.ParseException, ValueError):
            problem = f"{quoted(row[column])} is not a valid {column.lower()}."
            raise DataError(problem, file=path, line=row.line) from None

    words: list[tuple[Word, list[Word]]] = []
    joined: set[int] = set()
    for row in rows:
        found = number(row, "ID", parser.parse_id_value)
        is_joined = "SpaceAfter=No" in row["MISC"].split("|")
        if isinstance(found, tuple) and found[1] == "-":  # a token that holds several words
            joined.update(range(found[0], min(found[2] + is_joined, len(rows) + 1)))
        elif isinstance(found, tuple):
            for _, extras in words[-1:]:
                extras.append(row)
        elif found == len(words) + 1:
            words.append((row, []))
            joined.update([found] * is_joined)
        else:
            problem = f"expected word {len(words) + 1} but found {quoted(row['ID'])}."
            raise DataError(
                f"{problem} A blank line must end each sentence.", file=path, line=row.line
            )
    if not words:
        raise DataError("this sentence has no word with the id 1.", file=path, line=rows[0].line)
    for place, (word, extras) in enumerate(words, start=1):
        head = number(word, "HEAD", parser.parse_int_value)
        if parsed if head is None else not 0 <= head <= len(words):
            problem = f"HEAD must be 0 or one of the sentence's {len(words)} words"
            raise DataError(f"{problem}, not {quoted(word['HEAD'])}.", file=path, line=word.line)
        head = ROOT if head is None else head - 1
        yield evolve(word, head=head, space_after=place not in joined, extras=tuple(extras))
