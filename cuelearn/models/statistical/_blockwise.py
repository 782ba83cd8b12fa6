"""The base of the models that score every class for a few rows at a time."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints
from cuelearn.data import Dataset
from cuelearn.models.statistical._equality import ComparedAsSaved

BLOCK_CELLS = 2**18
"""How many numbers a temporary table should hold, so that it stays in the processor's cache."""


@frozen(eq=False, repr=False)
class BlockwiseModel(ComparedAsSaved):
    """``predict`` keeps only each block's winners, so it needs no (rows, classes) table."""

    @property
    def features_used(self) -> tuple[str, ...]:
        return self.schema.feature_names

    @abstractmethod
    def _decisions(self, data: Dataset) -> Iterator[tuple[Floats, Ints]]:
        """Yield the probabilities and the winners of successive runs of aligned rows."""

    def _probabilities(self, data: Dataset) -> Floats:
        return self._decide(data)[0]

    def _winners(self, data: Dataset) -> Ints:
        return np.concatenate([np.zeros(0, np.intp), *(own for _, own in self._decisions(data))])

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        probabilities = np.empty((len(data), len(self.schema.classes)))
        winners = np.empty(len(data), dtype=np.intp)
        start = 0
        for shares, own in self._decisions(data):
            rows = slice(start, start := start + len(own))
            probabilities[rows], winners[rows] = shares, own
        return probabilities, winners
