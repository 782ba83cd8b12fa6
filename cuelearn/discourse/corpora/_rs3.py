"""Read rhetorical structure trees in rstWeb's rs3 and rs4 formats."""

from __future__ import annotations

from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from attrs import Factory, define, frozen

from cuelearn._errors import DataError, quoted, warn
from cuelearn._files import reading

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
    with reading(path, "latin-1", newline="") as file:  # the bytes: XML names its own encoding
        content = file.read().encode("latin-1")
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
