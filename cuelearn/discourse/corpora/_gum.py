"""Read rhetorical structure trees in rs3 or rs4, and the parses that go with them, as in GUM."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

import numpy as np
from attrs import Factory, define, frozen

from cuelearn._errors import DataError, Wording, quoted, warn
from cuelearn._files import reading_bytes
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, Passage, Token
from cuelearn.discourse._sources import Paths, corpus_files, stem, with_suffix
from cuelearn.discourse._tokenizer import located_tokens
from cuelearn.discourse.corpora._conllu import Sentence, Word, sentences_of

_CUE_SIGNALS = ("dm", "orphan")  # the discourse marker of a primary and of a secondary relation


@frozen(eq=False)
class Node:
    """An elementary unit, which has tokens, or a group, which has none."""

    id: str
    parent: str | None
    relation: str | None
    is_satellite: bool
    tokens: range | None
    line: int


@frozen(eq=False)
class RstTree:
    """A document's nodes by id, and the tokens that cue each node's relation, counted from 0.

    ``cues`` is None if the file does not annotate signals.
    """

    path: Path
    nodes: dict[str, Node]
    n_tokens: int
    cues: dict[str, set[int]] | None


@define
class _Element:
    path: Path
    line: int
    tag: str
    attributes: dict[str, str]
    text: list[str] = Factory(list)

    def __getitem__(self, name: str) -> str:
        if name not in self.attributes:
            self.refuse(f"<{self.tag}> has no {name}")
        return self.attributes[name]

    def refuse(self, fault: str) -> NoReturn:
        raise DataError(f"{fault}.", file=self.path, line=self.line)


def read_rs3(path: Path) -> RstTree:
    elements = _elements(path)
    nodes = _nodes(elements)
    n_tokens = sum(len(node.tokens or ()) for node in nodes.values())
    if not n_tokens:
        elements[0].refuse("this is not an rs3 or rs4 file: it has no <segment> with text")
    has_signals = any(element.tag in ("signals", "sigtypes") for element in elements)
    return RstTree(path, nodes, n_tokens, _cues(elements, n_tokens) if has_signals else None)


def _elements(path: Path) -> list[_Element]:
    """Return the elements in document order. ElementTree would lose their line numbers."""
    parser = expat.ParserCreate()
    parser.specified_attributes = True  # a DTD's long default would be copied into every element
    elements: list[_Element] = []
    unclosed: list[_Element] = []

    def refuse_entity(name: str, *_: object) -> NoReturn:
        raise DataError(
            f"the XML entity {quoted(name)} is not expanded, because entities can exhaust memory "
            "or read other files.",
            file=path,
            line=parser.CurrentLineNumber,
        )

    def start(tag: str, attributes: dict[str, str]) -> None:
        elements.append(_Element(path, parser.CurrentLineNumber, tag, attributes))
        # The text of markup inside a segment is the segment's.
        is_markup = tag != "segment" and bool(unclosed) and unclosed[-1].tag == "segment"
        unclosed.append(unclosed[-1] if is_markup else elements[-1])

    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: unclosed.pop()
    parser.CharacterDataHandler = lambda text: unclosed[-1].text.append(text)
    with reading_bytes(path) as file:  # XML names its own encoding
        content = file.read()
    try:
        parser.Parse(content, True)
    except DataError:
        raise
    except expat.ExpatError as error:
        problem = f"this is not valid XML: {expat.ErrorString(error.code)}."
        raise DataError(problem, file=path, line=error.lineno) from error
    except (LookupError, ValueError) as error:
        raise DataError(f"its encoding cannot be read: {error}.", file=path, line=1) from error
    return elements


def _nodes(elements: list[_Element]) -> dict[str, Node]:
    kinds: dict[str, set[str]] = {"span": set()}
    for element in elements:
        if element.tag == "rel":
            kinds.setdefault(element["name"], set()).add(element.attributes.get("type", ""))
    members = [element for element in elements if element.tag in ("segment", "group")]
    types = {element["id"]: element.attributes.get("type") for element in members}
    nodes: dict[str, Node] = {}
    n_tokens = 0
    for element in members:
        name, parent = element["id"], element.attributes.get("parent") or None
        if name in nodes:
            element.refuse(f"the id {quoted(name)} is used twice")
        relation, is_satellite = None, False
        if parent is not None:
            relation = element["relname"]
            if parent not in types:
                element.refuse(f"the parent {quoted(parent)} does not exist")
            if relation not in kinds:
                element.refuse(f"the relation {quoted(relation)} is not declared in the header")
            # One name may be declared both ways; under a multinuclear group it is then a nucleus.
            is_nucleus = "multinuc" in kinds[relation] and types[parent] == "multinuc"
            is_satellite = "rst" in kinds[relation] and not is_nucleus
        tokens = None
        if element.tag == "segment":
            tokens = range(n_tokens, n_tokens + len("".join(element.text).split()))
            n_tokens = tokens.stop
        nodes[name] = Node(name, parent, relation, is_satellite, tokens, element.line)
    return nodes


def _cues(elements: list[_Element], n_tokens: int) -> dict[str, set[int]]:
    cues: dict[str, set[int]] = {}
    ids = {element.attributes.get("id") for element in elements}
    for element in elements:
        if element.tag == "signal" and element["type"] in _CUE_SIGNALS:
            if element["source"] not in ids:
                problem = f"this signal cues no relation: there is no {quoted(element['source'])}."
                warn(problem, file=element.path, line=element.line)
            tokens = cues.setdefault(element["source"], set())
            for number in element["tokens"].replace(",", " ").split():
                if not (number.isdecimal() and len(number) < 20 and 1 <= int(number) <= n_tokens):
                    element.refuse(f"{quoted(number)} is not a token from 1 to {n_tokens}")
                tokens.add(int(number) - 1)
    return cues


is_gum = with_suffix(".conllu", ".rs4", ".rs3")

# Where a file's partner may be: beside it, or where GUM keeps it.
_PARSE_PLACES = ("{}.conllu", "../../dep/{}.conllu", "../dep/{}.conllu")
_TREE_PLACES = ("{}.rs4", "{}.rs3", "../rst/rstweb/{}.rs4", "../rst/rstweb/{}.rs3")
_METADATA = ("genre", "speaker")


@frozen(eq=False)
class Document:
    """A parse and a tree over the same tokens. Without a parse, there are no sentences."""

    name: str
    sentences: list[Sentence]
    tree: RstTree

    def passages(self, retokenize: bool) -> Iterator[Passage]:
        """Yield the paragraphs, in which each word has its usage as a cue."""
        if self.tree.cues is None:
            raise DataError(
                "this has no <signals>, from which cue phrases take their labels. "
                "GUM's are in its .rs4 files.",
                file=self.tree.path,
                line=1,
            )
        signalled = set().union(*self.tree.cues.values())
        paragraphs: list[list[Sentence]] = []
        for sentence in self.sentences:
            if not paragraphs or not sentence.comments.keys().isdisjoint(["newpar", "newpar id"]):
                paragraphs.append([])
            paragraphs[-1].append(sentence)
        n_before = 0
        for sentences in paragraphs:
            words = [
                (word, DISCOURSE if n in signalled or word.relation == "discourse" else SENTENTIAL)
                for n, word in enumerate((w for each in sentences for w in each.words), n_before)
            ]
            n_before += len(words)
            as_cut = (Token(word["FORM"], label=usage) for word, usage in words if word["FORM"])
            tokens = _cut_again(words) if retokenize else as_cut
            yield Passage(tokens, self.name, metadata=_shared_metadata(sentences))


def read_gum(source: Paths, *, retokenize: bool = False) -> list[Passage]:
    """Read documents of the Georgetown University Multilayer corpus, and label their tokens.

    A token is ``"discourse"`` if a ``dm`` or ``orphan`` signal covers it or its dependency relation
    is ``discourse``, and otherwise ``"sentential"``. The corpus's tags are left out, because they
    would give the label away.

    Args:
        source: CoNLL-U files and their rs4 files, or a folder that holds them.
        retokenize: True cuts the text as :func:`tag_cues` does, for training a model to use there.

    Returns:
        A passage for each paragraph, with its ``genre`` and, if it has just one, its ``speaker``.
    """
    return [passage for each in read_documents(source) for passage in each.passages(retokenize)]


def _shared_metadata(sentences: list[Sentence]) -> dict[str, str]:
    found = {name: {each.metadata.get(name, "") for each in sentences} for name in _METADATA}
    return {name: min(values) for name, values in found.items() if len(values) == 1 and all(values)}


def _cut_again(paragraph: list[tuple[Word, str]]) -> list[Token]:
    """Return the raw text's tokens, each labelled like the word in which it starts."""
    spaced = [word["FORM"] + (" " if word.space_after else "") for word, _ in paragraph]
    tokens, starts, _ = located_tokens("".join(spaced))
    words = np.searchsorted(np.cumsum([len(text) for text in spaced]), starts, side="right")
    return [
        Token(token, label=paragraph[word][1])
        for token, word in zip(tokens, words.tolist(), strict=True)
    ]


def read_documents(source: Paths, *, needs_parse: bool = True) -> Iterator[Document]:
    """Yield the documents in order of name, pairing the files that share one."""
    by_name: dict[str, list[Path]] = {}
    for path in corpus_files(source, is_gum, ".conllu, .rs3 or .rs4 file"):
        if not is_gum(path):
            raise DataError("expected a .conllu, .rs3 or .rs4 file.", file=path)
        by_name.setdefault(stem(path), []).append(path)
    unparsed = []
    for name, paths in sorted(by_name.items()):
        parse = _choose(paths, (".conllu",), _PARSE_PLACES)
        analysis = _choose(paths, (".rs4", ".rs3"), _TREE_PLACES)
        if analysis is None:
            raise DataError(
                "this document also needs a .rs4 or .rs3 file of the same name.",
                " If its labels are in the file itself, ",
                Wording("use read_conllu.", "name their key or column with --label."),
                file=paths[0],
            )
        if parse is None and needs_parse:
            problem = "this document also needs a .conllu file of the same name."
            raise DataError(problem, file=paths[0])
        tree = read_rs3(analysis)
        if parse is None:
            unparsed.append(analysis)
        yield Document(name, [] if parse is None else _parse_of(tree, parse), tree)
    if 0 < len(unparsed) < len(by_name):
        problem = f"{len(unparsed):,} of {len(by_name):,} documents have no .conllu file, like this"
        warn(f"{problem} one. Their syntactic relations are unknown.", file=unparsed[0])


def _parse_of(tree: RstTree, path: Path) -> list[Sentence]:
    sentences = sentences_of(path, parsed=True)
    n_words = sum(len(sentence.words) for sentence in sentences)
    if n_words != tree.n_tokens:
        raise DataError(
            f"the parse ends after {n_words:,} words, but {tree.path} has {tree.n_tokens:,}. "
            "They must have the same tokens.",
            file=path,
            line=sentences[-1].words[-1].line,
        )
    return sentences


def _choose(paths: list[Path], suffixes: tuple[str, ...], places: tuple[str, ...]) -> Path | None:
    """Return a document's file of one kind, from those given or else from the usual places."""
    for suffix in suffixes:
        given = list(filter(with_suffix(suffix), paths))
        if len(given) > 1:
            raise DataError(f"{given[0]} and {given[1]} are two files for one document.")
        if given:
            return given[0]
    names = (place.format(stem(paths[0])) + end for place in places for end in ("", ".gz"))
    usual = (paths[0].parent / name for name in names)
    return next(filter(Path.is_file, usual), None)
