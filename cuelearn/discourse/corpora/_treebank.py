"""Label the conjunctions of a spoken-language treebank, such as Norwegian LIA."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from cuelearn._errors import DataError, quoted
from cuelearn.discourse._passages import DISCOURSE, Passage, Token
from cuelearn.discourse._tokenizer import folded
from cuelearn.discourse.corpora._conllu import ROOT, Sentence, Word, conllu_files, sentences_of
from cuelearn.discourse.corpora._sources import Paths, stem

SYNTACTIC, INDETERMINABLE = "syntactic", "indeterminable"
CONJUNCTION_TAG = "CCONJ"

_LIA_COMMENT = re.compile(r"\b(speakerid|dialect):\s*(\S+)")
_SUBJECTS = ("nsubj", "csubj", "expl", "subj")  # the last is Surface-syntactic UD's
_PRO_WORD = "sånn"  # "and stuff": what it is joined to cannot be told


def read_treebank(source: Paths) -> list[Passage]:
    """Read a treebank in Universal Dependencies, and label its conjunctions.

    A ``CCONJ`` is ``"indeterminable"`` before *sånn*, ``"syntactic"`` if it adds a conjunct without
    a subject, and otherwise ``"discourse"``. A relation such as ``conj:coord`` counts as ``conj``.

    Args:
        source: A CoNLL-U file, a folder or a list of files.

    Returns:
        A passage for each sentence, with lemmas and tags but no syntax. Its document is the latest
        ``speakerid:`` or ``newdoc`` in the comments, or else the file. The comments are also its
        metadata, as for :func:`read_conllu`.
    """
    passages = []
    for path in conllu_files(source):
        sentences = sentences_of(path, parsed=True)
        _check_relations(sentences, path)
        document = latest = stem(path)
        for sentence in sentences:
            if sentence.document != latest:
                document = latest = sentence.document
            comments = " ".join(chain.from_iterable(sentence.comments.items()))
            noted = dict(_LIA_COMMENT.findall(comments))
            document = noted.get("speakerid", document)
            metadata = sentence.metadata | noted
            passages.append(Passage(_tokens(sentence.words), document, metadata=metadata))
    return passages


def _check_relations(sentences: list[Sentence], path: Path) -> None:
    """Refuse a parse in another scheme, in which every conjunction would seem a discourse one."""
    roots = [word for sentence in sentences for word in sentence.words if word.head == ROOT]
    if roots and all(word.relation != "root" for word in roots):
        raise DataError(
            "labels come from the relations of Universal Dependencies, in which this one would "
            f"be 'root', not {quoted(roots[0]['DEPREL'])}.",
            file=path,
            line=roots[0].line,
        )


def _tokens(words: tuple[Word, ...]) -> Iterator[Token]:
    clauses = {word.head for word in words if word.relation in _SUBJECTS}
    for place, word in enumerate(words):
        label = _label(words, place, clauses) if word["UPOS"] == CONJUNCTION_TAG else None
        yield Token(word["FORM"], pos=word["UPOS"], lemma=word["LEMMA"], label=label)


def _label(words: tuple[Word, ...], place: int, clauses: set[int]) -> str:
    if place + 1 < len(words) and folded(words[place + 1]["FORM"]) == _PRO_WORD:
        return INDETERMINABLE
    word = words[place]
    if word.relation != "cc" or word.head == ROOT or word.head in clauses:
        return DISCOURSE
    conjunct = words[word.head]
    return SYNTACTIC if conjunct.relation == "conj" and ROOT < conjunct.head < place else DISCOURSE
