"""Recast a rhetorical structure tree as segments, each a core with its contributors."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from attrs import frozen

from cuelearn._errors import DataError, quoted
from cuelearn.discourse._segments import (
    MINIMAL,
    SEGMENT,
    Contributor,
    Cueing,
    Segment,
    Syntax,
    Unit,
)
from cuelearn.discourse._sources import Paths
from cuelearn.discourse.corpora._conllu import ROOT
from cuelearn.discourse.corpora._gum import Document, Node, RstTree, read_documents


def read_rst(source: Paths) -> list[Segment]:
    """Read rhetorical structure trees as segments.

    Every satellite is a contributor, except for attributions, organisation and attributes of a
    noun. Its relation's class stands in for the intentional relation, and the full name for the
    informational one. Multinuclear relations and secondary edges have no contributor.

    Args:
        source: rs3 or rs4 files, or a folder. Cues come from their signals, and the syntactic
            relation from a CoNLL-U file of the same name. Without one, it is unknown.

    Returns:
        The segments side by side, with their embedding stated, and without text.
    """
    return read_segments_and_joints(source)[0]


def read_segments_and_joints(source: Paths) -> tuple[list[Segment], list[bool]]:
    """Return the segments and, for each multinuclear group, whether it is cued."""
    analyses = list(map(_Analysis, read_documents(source, needs_parse=False)))
    segments = [segment for analysis in analyses for segment in analysis.segments()]
    return segments, [is_cued for analysis in analyses for is_cued in analysis.joints()]


@frozen
class _Span:
    """The tokens of the nodes with these ranks, of which ``first`` and ``last`` are the ends."""

    ranks: range
    first: int
    last: int


class _Analysis:
    """What is needed to describe each satellite of one document, found in linear time.

    Nodes are ranked depth first with nuclei before satellites. A node with all that is under it
    (``full``), and the same without its own satellites (``own``), are then runs of ranks.
    """

    def __init__(self, document: Document) -> None:
        self.name, self.tree = document.name, document.tree
        self.children = _children(self.tree)
        self.order = _depth_first(self.tree, self.children)
        self.token_ranks = [0] * self.tree.n_tokens
        self.own: dict[str, _Span] = {}
        self.full: dict[str, _Span] = {}
        for rank in reversed(range(len(self.order))):
            self._measure(self.order[rank], rank)
        self.satellites_before = [0, *accumulate(node.is_satellite for node in self.order)]

        self.words = [word for sentence in document.sentences for word in sentence.words]
        self.heads: list[int] = []
        for sentence in document.sentences:
            start = len(self.heads)
            self.heads += [ROOT if w.head == ROOT else start + w.head for w in sentence.words]

    def segments(self) -> Iterator[Segment]:
        above: dict[str | None, int] = {None: 0}
        top: dict[str, str] = {}
        members: dict[str, list[tuple[int, bool, Contributor]]] = {}
        for node in self.order:
            above[node.id] = above[node.parent] + node.is_satellite
            top[node.id] = top[node.parent] if node.parent and node.relation == "span" else node.id
            if node.parent and node.is_satellite and _is_contributor(str(node.relation)):
                first = self.full[node.id].first
                contributor = self._contributor(node, node.parent, above[node.parent])
                precedes = first < self.own[node.parent].first
                members.setdefault(top[node.parent], []).append((first, precedes, contributor))
        for found in members.values():
            found.sort(key=lambda member: member[0])
            yield Segment(
                before=[contributor for _, precedes, contributor in found if precedes],
                after=[contributor for _, precedes, contributor in found if not precedes],
                document=self.name,
            )

    def joints(self) -> Iterator[bool]:
        for node in self.order:
            # The parts of an interrupted unit are grouped like nuclei, but have no relation.
            nuclei = [
                child.id
                for child in self.children[node.id]
                if not child.is_satellite and child.relation not in ("span", "same-unit")
            ]
            if len(nuclei) > 1:
                yield not (self.tree.cues or {}).keys().isdisjoint(nuclei)

    def _measure(self, node: Node, rank: int) -> None:
        children = self.children[node.id]
        parts = [self.full[child.id] for child in children if not child.is_satellite]
        if node.tokens:
            self.token_ranks[node.tokens.start : node.tokens.stop] = [rank] * len(node.tokens)
            parts.insert(0, _Span(range(rank, rank + 1), node.tokens[0], node.tokens[-1]))
        if not parts:
            raise DataError(f"{quoted(node.id)} has no text.", file=self.tree.path, line=node.line)
        satellites = [self.full[child.id] for child in children if child.is_satellite]
        self.own[node.id] = _joined(rank, parts)
        self.full[node.id] = _joined(rank, parts + satellites)

    def _contributor(self, node: Node, parent: str, above: int) -> Contributor:
        span, core = self.full[node.id], self.own[parent]
        is_minimal = node.tokens is not None and not self.children[node.id]
        satellites = self.satellites_before
        return Contributor(
            Unit(kind=MINIMAL if is_minimal else SEGMENT),
            intention=str(node.relation).partition("-")[0],
            information=str(node.relation),
            syntax=self._syntax(span, core),
            cue=self._cue(node, span, core),
            adjacent=self._holds(core, span.first - 1) or self._holds(core, span.last + 1),
            core_kind=SEGMENT if self.tree.nodes[parent].tokens is None else MINIMAL,
            above=above,
            below=satellites[span.ranks.stop] - satellites[span.ranks.start + 1],
            length=span.last - span.first + 1,
            core_length=core.last - core.first + 1,
        )

    def _cue(self, node: Node, span: _Span, core: _Span) -> Cueing | None:
        if self.tree.cues is None:
            return None
        if node.id not in self.tree.cues:
            return "none"
        on_contributor = any(self._holds(span, token) for token in self.tree.cues[node.id])
        if any(self._holds(core, token) for token in self.tree.cues[node.id]):
            return "both" if on_contributor else "core"
        return "contributor" if on_contributor else "elsewhere"

    def _syntax(self, span: _Span, core: _Span) -> Syntax | None:
        if not self.words:
            return None
        return (
            self._attachment(span, core, "contributor depends")
            or self._attachment(core, span, "core depends")
            or "independent"
        )

    def _attachment(self, span: _Span, other: _Span, subordinate: Syntax) -> Syntax | None:
        """Say how a span's head, its first word governed from outside, hangs on the other span."""
        for token in range(span.first, span.last + 1):
            word, head = self.words[token], self.heads[token]
            if self._holds(span, token) and word["UPOS"] != "PUNCT" and not self._holds(span, head):
                if not self._holds(other, head):
                    return None
                if word.relation == "conj":
                    return "coordinated"
                return "independent" if word.relation == "parataxis" else subordinate
        return None

    def _holds(self, span: _Span, token: int) -> bool:
        return span.first <= token <= span.last and self.token_ranks[token] in span.ranks


def _is_contributor(relation: str) -> bool:
    kind = relation.lower().partition("-")[0]
    return kind not in ("attribution", "organization") and not relation.endswith("-attribute")


def _joined(rank: int, parts: list[_Span]) -> _Span:
    first, last = min(part.first for part in parts), max(part.last for part in parts)
    return _Span(range(rank, parts[-1].ranks.stop), first, last)


def _children(tree: RstTree) -> dict[str | None, list[Node]]:
    children: dict[str | None, list[Node]] = {name: [] for name in (None, *tree.nodes)}
    for node in sorted(tree.nodes.values(), key=lambda node: node.is_satellite):
        children[node.parent].append(node)
    return children


def _depth_first(tree: RstTree, children: dict[str | None, list[Node]]) -> list[Node]:
    order: list[Node] = []
    pending = children[None][::-1]
    while pending:
        order.append(pending.pop())
        pending += reversed(children[order[-1].id])
    if unreached := set(tree.nodes.values()).difference(order):
        node = min(unreached, key=lambda node: node.line)
        raise DataError(
            f"the parents of {quoted(node.id)} form a circle.", file=tree.path, line=node.line
        )
    return order
