"""Folds that a learner makes inside its own training rows."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from cuelearn._arrays import Ints
from cuelearn.data._dataset import Dataset
from cuelearn.data._folds import count_units, make_folds


def inner_folds(data: Dataset, count: int, random_state: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield up to ``count`` (train, test) pairs, as the data allow: none for a single row.

    Groups are kept whole, unless there is only one.
    """
    if count_units(data) < 2:
        data = evolve(data, grouping=None)
    if len(data) > 1:
        yield from make_folds(data, min(count, count_units(data)), random_state=random_state)
