"""Segments, as in Moser and Moore's Relational Discourse Analysis, and their features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, get_args

from attrs import field, frozen

from cuelearn._errors import DataError, quoted
from cuelearn._settings import BOOLEAN, NONE, STRING, integer, one_of
from cuelearn.discourse._tokenizer import tokenize

Syntax: TypeAlias = Literal["independent", "coordinated", "contributor depends", "core depends"]
Cueing: TypeAlias = Literal["none", "contributor", "core", "both", "elsewhere"]

MINIMAL, SEGMENT = "minimal unit", "segment"
PLACES = ("contributor", "core")

_CONTRIBUTOR_FIELDS = {
    "intention": STRING,
    "information": STRING,
    "syntax": one_of(*get_args(Syntax)) | NONE,
    "cue": one_of(*get_args(Cueing)) | NONE,
    "adjacent": BOOLEAN | NONE,
    "core_kind": STRING | NONE,
    "above": integer(at_least=0) | NONE,
    "below": integer(at_least=0) | NONE,
    "length": integer(at_least=0) | NONE,
    "core_length": integer(at_least=0) | NONE,
}


@frozen
class Unit:
    """A core or a contributor whose inner structure is not given.

    Args:
        text: What is said. Only its number of tokens is used.
        kind: The value of ``core_type`` or ``contributor_type``. It may be finer than the default,
            such as the paper's action, state and matrix.
    """

    text: str = ""
    kind: str = field(default=MINIMAL, kw_only=True)

    def __attrs_post_init__(self) -> None:
        STRING.check(self.text, "text", "Unit")
        STRING.check(self.kind, "kind", "Unit")


def _as_content(given: str | Unit | Segment) -> Unit | Segment:
    if isinstance(given, str):
        return Unit(given)
    if not isinstance(given, Unit | Segment):
        raise DataError(f"Expected a string, a Unit or a Segment, not {quoted(given)}.")
    return given


@frozen
class Contributor:
    """Something said in support of a core, and its relation to that core.

    The arguments from ``adjacent`` on are worked out from the text and from how the segments nest.
    Give them only where that is not possible.

    Args:
        content: A string, a :class:`Unit` or a :class:`Segment`.
        intention: The intentional relation, such as ``"convince"``.
        information: The informational relation, such as ``"causality"``.
        syntax: ``"independent"``, ``"coordinated"``, ``"contributor depends"``, ``"core depends"``,
            or None if it is unknown.
        cue: The label, which says where the cue is: ``"none"``, ``"contributor"``, ``"core"``,
            ``"both"`` or ``"elsewhere"``. Leave it out if that is what you want to know.
        adjacent: Whether it is next to the core.
        core_kind: The kind of its core, as for :class:`Unit`.
        above: The number of relations above this one in the tree.
        below: The number of relations below it.
        length: Its number of tokens.
        core_length: The core's number of tokens.
    """

    content: Unit | Segment = field(default=Unit(), converter=_as_content)
    intention: str = field(kw_only=True)
    information: str = field(kw_only=True)
    syntax: Syntax | None = field(default="independent", kw_only=True)
    cue: Cueing | None = field(default=None, kw_only=True)
    adjacent: bool | None = field(default=None, kw_only=True)
    core_kind: str | None = field(default=None, kw_only=True)
    above: int | None = field(default=None, kw_only=True)
    below: int | None = field(default=None, kw_only=True)
    length: int | None = field(default=None, kw_only=True)
    core_length: int | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        for name, allowed in _CONTRIBUTOR_FIELDS.items():
            allowed.check(getattr(self, name), name, "Contributor")


def _as_contributors(given: Iterable[Contributor]) -> tuple[Contributor, ...]:
    items = tuple(given) if isinstance(given, Iterable) else None
    if items is None or not all(isinstance(item, Contributor) for item in items):
        raise DataError(f"Expected a list of Contributor objects, not {quoted(given)}.")
    return items


@frozen
class Segment:
    """A core, which expresses the segment's purpose, and the contributors before and after it.

    Args:
        core: A string, a :class:`Unit` or another segment.
        before: The :class:`Contributor` objects before the core, in the order of the text.
        after: Those after it.
        implicit: True if the core is never said.
        document: The text that it is from, which folds keep together. A segment inside another
            belongs to the outer one's document.
    """

    core: Unit | Segment = field(default=Unit(), converter=_as_content)
    before: tuple[Contributor, ...] = field(default=(), converter=_as_contributors, kw_only=True)
    after: tuple[Contributor, ...] = field(default=(), converter=_as_contributors, kw_only=True)
    implicit: bool = field(default=False, kw_only=True)
    document: str | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        BOOLEAN.check(self.implicit, "implicit", "Segment")


CorePosition: TypeAlias = Literal["first", "second", "implicit"]
T = TypeVar("T")

LENGTHS = ("contributor_length", "core_length")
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

    @property
    def has_choice_of_place(self) -> bool:
        return self.core == "second" and self.contributor.cue in PLACES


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
