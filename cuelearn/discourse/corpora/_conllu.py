"""Read CoNLL-U: as sentences, for every reader of a treebank, and as passages."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from cuelearn._errors import DataError, Option, quoted, require, suggestion, warn
from cuelearn._files import reading
from cuelearn._settings import NONE, STRING
from cuelearn.discourse._passages import Passage, Token
from cuelearn.discourse._sources import Paths, corpus_files, stem, with_suffix

ROOT = -1
"""The head of a sentence's root, and of a word that is not parsed."""

is_conllu = with_suffix(".conllu", ".conllup", ".cupt")

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_EMPTY = "_"
_NEW_DOCUMENT = ("newdoc", "newdoc id", "newdoc_id")
_NOT_METADATA = re.compile(r"text|new(doc|par).*|global\..*")
_OF_DOCUMENT = "meta::"
_MILLISECONDS = re.compile(r"[0-9]{1,15}(\.[0-9]*)?")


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
        return _by_key(self["MISC"])

    @property
    def fields(self) -> dict[str, str]:
        """The keys of FEATS and MISC, and the columns that are filled."""
        filled = {name: cell for name, cell in self.cells.items() if cell != _EMPTY}
        return _by_key(self["FEATS"]) | self.misc | filled

    @property
    def times(self) -> tuple[float, float] | tuple[None, None]:
        """In seconds, from the milliseconds that spoken treebanks give."""
        misc = self.misc if "Align" in self["MISC"] else {}
        start, end = (misc.get(key, "") for key in ("AlignBegin", "AlignEnd"))
        if _MILLISECONDS.fullmatch(start) and _MILLISECONDS.fullmatch(end):
            return float(start) / 1000, float(end) / 1000
        return None, None

    def token(self, label: str | None, hidden: str | None = None) -> Token:
        """Return it as a token, which does not take its tag or lemma from the ``hidden`` column."""
        fields, (start, end) = self.fields, self.times
        pos, lemma = (None if n == hidden else fields.get(n) or None for n in ("UPOS", "LEMMA"))
        known: dict[str, Any] = {"fields": fields, "start": start, "end": end}
        return Token(self["FORM"], pos=pos, lemma=lemma, label=label, **known)


def _by_key(cell: str) -> dict[str, str]:
    """Read ``A=1|B``. A bare key is its own value; a repeated one's are joined, as in FEATS."""
    values: dict[str, str] = {}
    for item in dict.fromkeys(cell.split("|")) if cell != _EMPTY else ():
        key, sign, value = item.partition("=")
        values[key] = f"{values[key]},{value}" if key in values else value if sign else key
    return values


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

    Rows such as ``1-2`` and ``6.1`` are not tokens, and nor is white space. A document starts at a
    ``newdoc`` comment, or else is the file. Comments such as ``speaker = A`` become the sentence's
    metadata, and those such as ``meta::genre = news`` hold, as ``genre``, for the whole document.

    Args:
        source: A file, which may be gzipped, a folder or a list of files.
        label: Where the labels are: a column, such as ``"DEPREL"``, or a key of FEATS or MISC, such
            as ``"Tense"``. A column that gives the labels is not also kept as the tag or lemma.
        default: The label of a word that has none there. By default it is only context.

    Returns:
        A passage for each sentence, whose tokens have their lemma, UPOS tag and ``fields``, and
        their times if MISC has ``AlignBegin`` and ``AlignEnd``.
    """
    (STRING | NONE).check(label, "label", "read_conllu")
    (STRING | NONE).check(default, "default", "read_conllu")
    files = {path: sentences_of(path) for path in conllu_files(source)}
    name = None if label is None else _field_named(label, files)

    def token(word: Word) -> Token:
        found = word.fields.get(name) if name else None
        return word.token(default if found in (None, "", _EMPTY) else found, hidden=name)

    return [
        Passage([token(w) for w in each.words if w["FORM"]], each.document, metadata=each.metadata)
        for sentences in files.values()
        for each in sentences
    ]


def _field_named(label: str, files: dict[Path, list[Sentence]]) -> str:
    """Return the field that a label names. A column may be named in lower case."""
    names = {
        path: {name for each in sentences for word in each.words for name in word.fields}
        for path, sentences in files.items()
    }
    known = set().union(*names.values())
    name = label.upper() if label not in known and label.islower() else label
    if name not in known:
        problem = (
            f": no word has the column or key {quoted(label)}. {suggestion(label, sorted(known))}"
        )
        raise DataError(Option("label"), problem, file=next(iter(files)))
    for path in (path for path, own in names.items() if name not in own):
        warn(f"no word has a label under {quoted(label)}.", file=path)
    return name


def conllu_files(source: Paths) -> list[Path]:
    return corpus_files(source, is_conllu, ".conllu file")


def sentences_of(path: Path, *, parsed: bool = False) -> list[Sentence]:
    """Return a file's sentences. If they must be ``parsed``, every word has a head."""
    parser = require("conllu.parser", extra="corpora")
    with reading(path) as file:  # files that were joined have a byte-order mark each
        lines = [(n, line.removeprefix("\ufeff").rstrip()) for n, line in enumerate(file, start=1)]
    sentences: list[Sentence] = []
    columns: Sequence[str] = _COLUMNS
    document = stem(path)
    comments: dict[str, str] = {}
    shared: dict[str, str] = {}  # the metadata of the whole document
    for block in (list(block) for filled, block in groupby(lines, lambda n: bool(n[1])) if filled):
        rows = []
        for number, line in block:
            # Without ids, a row may begin with the word "#".
            is_row = columns[0] != "ID" and line.count("	") == len(columns) - 1 > 0
            if line.lstrip().startswith("#") and not is_row:
                key, _, value = line.lstrip()[1:].partition("=")
                comments[key.strip()] = value.strip()
                columns = comments.get("global.columns", "").split() or columns
            else:
                rows.append(_row(line, columns, path, number))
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
    if all(word["FORM"] == _EMPTY for sentence in sentences for word in sentence.words):
        raise DataError(
            "there are no words: the column FORM is absent or empty.", file=path, line=1
        )
    return sentences


def _row(line: str, columns: Sequence[str], path: Path, number: int) -> Word:
    cells = [cell.strip() for cell in unicodedata.normalize("NFC", line).split("\t")]
    row = dict(zip(columns, cells, strict=False))
    # A parser such as spaCy gives white space a row, in which the word and its lemma are blank.
    blank = {name for name, cell in row.items() if not cell} - {"FORM", "LEMMA"}
    if len(cells) != len(columns) or blank:
        problem = f"a CoNLL-U row has {len(columns)} filled columns with tabs between them"
        raise DataError(f"{problem}, unlike {quoted(line)}.", file=path, line=number)
    return Word(row, number)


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
        found = number(row, "ID", parser.parse_id_value) if "ID" in row.cells else len(words) + 1
        is_joined = "SpaceAfter=No" in row["MISC"].split("|")
        if isinstance(found, tuple) and found[1] == "-":  # a token that holds several words
            joined.update(
                range(found[0], min(found[2] + 1 if is_joined else found[2], len(rows) + 1))
            )
        elif isinstance(found, tuple):
            for _, extras in words[-1:]:
                extras.append(row)
        elif found == len(words) + 1:
            words.append((row, []))
            if is_joined:
                joined.add(found)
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
