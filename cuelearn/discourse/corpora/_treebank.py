"""Label the conjunctions of a spoken-language treebank, such as Norwegian LIA."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from cuelearn._errors import DataError, quoted
from cuelearn.discourse._passages import DISCOURSE, Passage, Token
from cuelearn.discourse._tokenizer import folded
from cuelearn.discourse.corpora._conllu import ROOT, Sentence, Word, read_conllu
from cuelearn.discourse.corpora._sources import Paths, corpus_files, with_suffix

SYNTACTIC, INDETERMINABLE = "syntactic", "indeterminable"
CONJUNCTION_TAG = "CCONJ"

_DOCUMENT = re.compile(r"\bspeakerid:\s*(\S+)|^newdoc id\s*=\s*(.+)")
_SUBJECTS = ("nsubj", "csubj", "expl")
_PRO_WORD = "sånn"  # "and stuff": what it is joined to cannot be told


def read_treebank(source: Paths) -> list[Passage]:
    """Return each sentence of CoNLL-U files as a passage with lemmas and tags, but no syntax.

    A ``CCONJ`` is labelled ``"indeterminable"`` before *sånn*, ``"syntactic"`` if it adds a
    conjunct without a subject, and otherwise ``"discourse"``. The document is the latest
    ``speakerid:`` or ``newdoc id`` in the comments, or else the file.
    """
    passages = []
    for path in corpus_files(source, with_suffix(".conllu"), ".conllu file"):
        document = path.stem
        sentences = read_conllu(path)
        _check_relations(sentences, path)
        for sentence in sentences:
            for found in filter(None, map(_DOCUMENT.search, sentence.comments)):
                document = found[1] or found[2]
            passages.append(Passage(_tokens(sentence.words), document))
    return passages


def _check_relations(sentences: list[Sentence], path: Path) -> None:
    """Refuse a parse in another scheme, in which every conjunction would seem a discourse one."""
    roots = [word for sentence in sentences for word in sentence.words if word.head == ROOT]
    if roots and all(word.relation != "root" for word in roots):
        raise DataError(
            f"{path}, line {roots[0].line}: labels come from the relations of Universal "
            f"Dependencies, in which this one would be 'root', not {quoted(roots[0].relation)}."
        )


def _tokens(words: tuple[Word, ...]) -> Iterator[Token]:
    clauses = {word.head for word in words if word.relation.partition(":")[0] in _SUBJECTS}
    for place, word in enumerate(words):
        label = _label(words, place, clauses) if word.pos == CONJUNCTION_TAG else None
        yield Token(word.form, pos=word.pos, lemma=word.lemma, label=label)


def _label(words: tuple[Word, ...], place: int, clauses: set[int]) -> str:
    if place + 1 < len(words) and folded(words[place + 1].form) == _PRO_WORD:
        return INDETERMINABLE
    word = words[place]
    if word.relation != "cc" or word.head == ROOT or word.head in clauses:
        return DISCOURSE
    conjunct = words[word.head]
    return SYNTACTIC if conjunct.relation == "conj" and ROOT < conjunct.head < place else DISCOURSE
