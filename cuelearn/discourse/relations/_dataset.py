"""Data sets for cue occurrence and cue placement."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypeAlias, get_args

from cuelearn._errors import DataError, quoted
from cuelearn._settings import BOOLEAN, one_of
from cuelearn.data import Dataset
from cuelearn.discourse._datasets import as_dataset
from cuelearn.discourse._segments import Cueing, Segment
from cuelearn.discourse.corpora._rst_segments import read_rst
from cuelearn.discourse.corpora._sources import Paths, given_or_read
from cuelearn.discourse.relations._features import EXTRA, CorePosition, Relation, relations

Segments: TypeAlias = "Paths | Segment | Iterable[Segment]"

CUED, UNCUED = "cued", "uncued"
PLACES = ("contributor", "core")

_OCCURRENCE = {**dict.fromkeys(get_args(Cueing), CUED), "none": UNCUED}


def cue_occurrence_dataset(
    source: Segments, *, core: CorePosition | Literal["any"], extra: bool = False
) -> Dataset:
    """Make a row for each relation, with the paper's 11 features and whether it is cued.

    Args:
        source: What :func:`read_rst` takes, or :class:`Segment` objects.
        core: Chooses the relations whose core comes ``"first"``, comes ``"second"`` or is
            ``"implicit"``. ``"any"`` takes all. That position is the metadata ``core``.
        extra: True adds the lengths of contributor and core.

    Returns:
        A data set grouped by document. Its target ``occurrence`` is ``"cued"`` or ``"uncued"``.
    """
    one_of(*get_args(CorePosition), "any").check(core, "core", "cue_occurrence_dataset")
    BOOLEAN.check(extra, "extra", "cue_occurrence_dataset")
    wanted = "relation" if core == "any" else f"relation whose core is {core}"
    return _dataset(
        source, lambda r: core in (r.core, "any"), wanted, "occurrence", _OCCURRENCE, extra
    )


def cue_placement_dataset(source: Segments) -> Dataset:
    """Make a row for each relation whose core comes second, and whose cue is on one of its parts.

    Args:
        source: What :func:`read_rst` takes, or :class:`Segment` objects.

    Returns:
        A data set with the paper's 11 features, grouped by document. Its target ``placement`` is
        ``"contributor"`` or ``"core"``.
    """
    return _dataset(
        source,
        has_choice_of_place,
        "cued relation whose core is second",
        "placement",
        {place: place for place in PLACES},
    )


def has_choice_of_place(relation: Relation) -> bool:
    return relation.core == "second" and relation.contributor.cue in PLACES


def _dataset(
    source: Segments,
    is_wanted: Callable[[Relation], bool],
    wanted: str,
    target: str,
    labels: Mapping[str, str],
    extra: bool = False,
) -> Dataset:
    rows = [
        (relation, segment.document)
        for segment in given_or_read(source, Segment, read_rst)
        for relation in filter(is_wanted, relations(segment))
    ]
    if not rows:
        raise DataError(f"The corpus has no {wanted}.")

    def describe(row: int) -> str:
        relation, document = rows[row]
        where = f" in {quoted(document)}" if document else ""
        return f"A {quoted(relation.contributor.information)} relation{where}"

    names = [name for name in rows[0][0].features if extra or name not in EXTRA]
    return as_dataset(
        {name: [relation.features[name] for relation, _ in rows] for name in names},
        target=target,
        labels=[labels.get(relation.contributor.cue or "") for relation, _ in rows],
        documents=[document for _, document in rows],
        describe=describe,
        metadata={"core": [relation.core for relation, _ in rows]},
    )
