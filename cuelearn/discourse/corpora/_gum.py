"""Read documents that have both a CoNLL-U parse and a rhetorical structure tree, as in GUM."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from attrs import frozen

from cuelearn._errors import DataError
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, Passage, Token
from cuelearn.discourse._tokenizer import located_tokens
from cuelearn.discourse.corpora._conllu import Sentence, Word, read_conllu
from cuelearn.discourse.corpora._rs3 import RstTree, read_rs3
from cuelearn.discourse.corpora._sources import Paths, corpus_files, with_suffix

is_gum = with_suffix(".conllu", ".rs4", ".rs3")

# Where a file's partner may be: beside it, or where GUM keeps it.
_PARSE_PLACES = ("{}.conllu", "../../dep/{}.conllu", "../dep/{}.conllu")
_TREE_PLACES = ("{}.rs4", "{}.rs3", "../rst/rstweb/{}.rs4", "../rst/rstweb/{}.rs3")


@frozen(eq=False)
class Document:
    """A parse and a tree over the same tokens."""

    name: str
    sentences: list[Sentence]
    tree: RstTree

    def paragraphs(self) -> list[list[tuple[Word, str]]]:
        """Return the words of each paragraph, each with its usage as a cue."""
        if self.tree.cues is None:
            raise DataError(
                f"{self.tree.path}, line 1: this has no <signals>, from which cue phrases take "
                "their labels. GUM's are in its .rs4 files."
            )
        signalled = set().union(*self.tree.cues.values())
        paragraphs: list[list[tuple[Word, str]]] = []
        position = 0
        for sentence in self.sentences:
            if not paragraphs or any(c.split()[:1] == ["newpar"] for c in sentence.comments):
                paragraphs.append([])
            for word in sentence.words:
                is_discourse = position in signalled or word.relation == "discourse"
                paragraphs[-1].append((word, DISCOURSE if is_discourse else SENTENTIAL))
                position += 1
        return paragraphs


def read_gum(source: Paths, *, retokenize: bool = False) -> list[Passage]:
    """Return each paragraph of CoNLL-U files and their rs4 files as a passage.

    A token is labelled ``"discourse"`` if a ``dm`` or ``orphan`` signal covers it or its dependency
    relation is ``discourse``. Its gold tags are left out, because they would give the label away.
    ``retokenize`` cuts the text as :func:`tag_cues` does, for training a model to use there.
    """
    return [
        Passage(_cut_again(paragraph) if retokenize else _as_cut(paragraph), document.name)
        for document in read_documents(source)
        for paragraph in document.paragraphs()
    ]


def _as_cut(paragraph: list[tuple[Word, str]]) -> list[Token]:
    return [Token(word.form, label=usage) for word, usage in paragraph]


def _cut_again(paragraph: list[tuple[Word, str]]) -> list[Token]:
    """Return the raw text's tokens, each labelled like the word in which it starts."""
    spaced = [word.form + " " * word.space_after for word, _ in paragraph]
    tokens, starts, _ = located_tokens("".join(spaced))
    words = np.searchsorted(np.cumsum([len(text) for text in spaced]), starts, side="right")
    return [
        Token(token, label=paragraph[word][1])
        for token, word in zip(tokens, words.tolist(), strict=True)
    ]


def read_documents(source: Paths) -> Iterator[Document]:
    """Yield the documents in order of name, pairing the files that share one."""
    by_name: dict[str, list[Path]] = {}
    for path in corpus_files(source, is_gum, ".conllu, .rs3 or .rs4 file"):
        if not is_gum(path):
            raise DataError(f"{path}: expected a .conllu, .rs3 or .rs4 file.")
        by_name.setdefault(path.stem, []).append(path)
    for name, paths in sorted(by_name.items()):
        parse = _choose(paths, (".conllu",), _PARSE_PLACES)
        tree = read_rs3(_choose(paths, (".rs4", ".rs3"), _TREE_PLACES))
        sentences = read_conllu(parse)
        n_words = sum(len(sentence.words) for sentence in sentences)
        if n_words != tree.n_tokens:
            raise DataError(
                f"{parse}, line {sentences[-1].words[-1].line}: the parse ends after {n_words:,} "
                f"words, but {tree.path} has {tree.n_tokens:,}. They must have the same tokens."
            )
        yield Document(name, sentences, tree)


def _choose(paths: list[Path], suffixes: tuple[str, ...], places: tuple[str, ...]) -> Path:
    """Return a document's file of one kind, from those given or else from the usual places."""
    for suffix in suffixes:
        given = list(filter(with_suffix(suffix), paths))
        if len(given) > 1:
            raise DataError(f"{given[0]} and {given[1]} are two files for one document.")
        if given:
            return given[0]
    for place in places:
        if (path := paths[0].parent / place.format(paths[0].stem)).is_file():
            return path
    raise DataError(
        f"{paths[0]}: this document also needs a {' or '.join(suffixes)} file of the same name."
    )
