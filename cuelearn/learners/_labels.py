"""Notice labels that were meant to be the same, but differ in type or spelling."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from cuelearn._errors import DataError, quoted, warn
from cuelearn.data import Value, likeness


def refuse_look_alikes(classes: Sequence[Value], labels: Sequence[Value]) -> None:
    """Refuse a test label that a model's class seems to stand for, but does not equal."""
    for problem in _mismatches(classes, labels):
        raise DataError(problem, " Spell them alike.")


def warn_of_look_alikes(classes: Sequence[Value], labels: Sequence[Value]) -> None:
    """Warn of each such label, where no result depends on it."""
    for problem in _mismatches(classes, labels):
        warn(problem)


def _mismatches(classes: Sequence[Value], labels: Sequence[Value]) -> Iterator[str]:
    known = set(classes)
    strangers = (label for label in labels if label not in known)
    for label, twin in look_alikes(strangers, known.difference(labels)):
        yield f"The label {quoted(label)} is not the model's class {quoted(twin)}."


def look_alikes(labels: Iterable[Value], others: Collection[Value]) -> list[tuple[Value, Value]]:
    """Pair each label that is not among the others with one that differs only in type or case."""
    by_spelling = {likeness(other): other for other in others}
    return [
        (label, by_spelling[likeness(label)])
        for label in labels
        if label not in others and likeness(label) in by_spelling
    ]
