"""Folds that a learner makes inside its own training rows."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from cuelearn._arrays import Ints
from cuelearn.data import Dataset, count_units, make_folds


def divisible(data: Dataset) -> Dataset:
    """Return the data without their groups if there is only one, which could not be held out."""
    return data if count_units(data) > 1 else evolve(data, grouping=None)


def inner_folds(data: Dataset, count: int, random_state: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield up to ``count`` (train, test) pairs, as the data allow: none for a single row.

    Groups are kept whole, unless there is only one.
    """
    data = divisible(data)
    if len(data) > 1:
        yield from make_folds(data, min(count, count_units(data)), random_state=random_state)
