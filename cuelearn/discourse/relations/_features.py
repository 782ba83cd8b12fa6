"""Di Eugenio, Moore and Paolucci's 11 features of a relation between core and contributor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from attrs import frozen

from cuelearn.discourse._segments import SEGMENT, Contributor, Segment, Unit
from cuelearn.discourse._tokenizer import tokenize

CorePosition: TypeAlias = Literal["first", "second", "implicit"]
T = TypeVar("T")

EXTRA = ("contributor_length", "core_length")
"""Features beyond the paper's, in tokens. They are unknown where there is no text."""


class _Size(NamedTuple):
    relations: int
    tokens: int


@frozen(eq=False)
class Relation:
    """A contributor, where its core stands, and the features of their relation."""

    contributor: Contributor
    core: CorePosition
    features: dict[str, Any]


def relations(segment: Segment) -> Iterator[Relation]:
    """Yield the relations of a segment, and then of those inside it, from left to right."""
    segments = _nested(segment)
    sizes: dict[int, _Size] = {}  # by the id of a unit or a segment
    for inner, _ in reversed(segments):
        parts = [part for part, _ in _parts(inner)]
        for part in parts:
            if isinstance(part, Unit):
                sizes[id(part)] = _Size(0, len(tokenize(part.text)))
        within, tokens = map(sum, zip(*(sizes[id(part)] for part in parts), strict=True))
        sizes[id(inner)] = _Size(within + len(inner.before) + len(inner.after), tokens)
    for inner, above in segments:
        yield from _own_relations(inner, above, sizes)


def _own_relations(segment: Segment, above: int, sizes: dict[int, _Size]) -> Iterator[Relation]:
    contributors = (*segment.before, *segment.after)
    n_before = len(segment.before)
    shape = f"B{n_before}A{len(segment.after)}"
    intentions = _pattern(contributor.intention for contributor in contributors)
    informations = _pattern(contributor.information for contributor in contributors)
    for place, contributor in enumerate(contributors):
        precedes = place < n_before
        position = f"{place + 1}pre" if precedes else f"{place - n_before + 1}after"
        touches = not segment.implicit and place in (n_before - 1, n_before)
        size = sizes[id(contributor.content)]
        features = {
            "contributor_position": f"{shape}-{position}",
            "intentional_structure": intentions,
            "informational_structure": informations,
            "intentional_relation": contributor.intention,
            "informational_relation": contributor.information,
            "syntactic_relation": contributor.syntax,
            "adjacent": _stated(contributor.adjacent, touches),
            "core_type": _stated(contributor.core_kind, _kind(segment.core)),
            "contributor_type": _kind(contributor.content),
            "above": _stated(contributor.above, above),
            "below": _stated(contributor.below, size.relations),
            "contributor_length": _stated(contributor.length, size.tokens or None),
            "core_length": _stated(contributor.core_length, sizes[id(segment.core)].tokens or None),
        }
        core: CorePosition = "implicit" if segment.implicit else "second" if precedes else "first"
        yield Relation(contributor, core, features)


def _nested(segment: Segment) -> list[tuple[Segment, int]]:
    """Return a segment and all inside it, outer ones first, each with the relations above it."""
    found = []
    pending = [(segment, 0)]
    while pending:
        outer, above = pending.pop()
        found.append((outer, above))
        parts = reversed(_parts(outer))
        pending += [(part, above + step) for part, step in parts if isinstance(part, Segment)]
    return found


def _parts(segment: Segment) -> list[tuple[Unit | Segment, int]]:
    """Return a segment's parts in order, each with the number of relations that lead to it."""
    return [
        *((contributor.content, 1) for contributor in segment.before),
        (segment.core, 0),
        *((contributor.content, 1) for contributor in segment.after),
    ]


def _pattern(names: Iterable[str]) -> str:
    """Show which contributors share a relation: convince, enable, convince gives ``ABA``."""
    numbers: dict[str, int] = {}
    found = [numbers.setdefault(name, len(numbers)) for name in names]
    return "".join(chr(ord("A") + n) if n < 26 else f"({n + 1})" for n in found)


def _kind(content: Unit | Segment) -> str:
    return SEGMENT if isinstance(content, Segment) else content.kind


def _stated(stated: T | None, derived: T) -> T:
    return derived if stated is None else stated
