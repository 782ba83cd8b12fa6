"""The structure of an explanation, as in Moser and Moore's Relational Discourse Analysis."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from attrs import field, frozen

from cuelearn._errors import DataError, quoted
from cuelearn._settings import BOOLEAN, NONE, STRING, integer, one_of

Syntax: TypeAlias = Literal["independent", "coordinated", "contributor depends", "core depends"]
Cueing: TypeAlias = Literal["none", "contributor", "core", "both", "elsewhere"]

MINIMAL, SEGMENT = "minimal unit", "segment"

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

    ``kind`` may be finer than the default, such as the paper's action, state and matrix.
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

    ``intention`` is the intentional relation, such as "convince", and ``information`` the
    informational one, such as "causality". ``cue`` says where the relation's cue is; leave it out
    when that is what you want to know. The later fields follow from how the segments nest and from
    the number of tokens in their text, and need stating only where they do not.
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

    An ``implicit`` core is never said. Folds keep the segments of one ``document`` together; a
    segment inside another belongs to the outer one's.
    """

    core: Unit | Segment = field(default=Unit(), converter=_as_content)
    before: tuple[Contributor, ...] = field(default=(), converter=_as_contributors, kw_only=True)
    after: tuple[Contributor, ...] = field(default=(), converter=_as_contributors, kw_only=True)
    implicit: bool = field(default=False, kw_only=True)
    document: str | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        BOOLEAN.check(self.implicit, "implicit", "Segment")
