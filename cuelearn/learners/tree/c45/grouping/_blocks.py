"""Lists of blocks of values, as value grouping merges them."""

from __future__ import annotations

import numpy as np
from attrs import define

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, xlogx
from cuelearn.learners.tree.c45._problem import EPSILON


@define(eq=False)
class Blocks:
    """The blocks of many *tables*, a table being one feature at one site.

    Each value that occurs starts as a block. A merged block lives on under the number of one of
    its parts, to which the others point.
    """

    tables: Ints  # ascending
    counts: Floats  # (blocks, classes)
    weights: Floats
    infos: Floats  # T(counts)
    merged_into: Ints
    site_weights: Floats  # the rest are by table
    unknown_weights: Floats
    known_infos: Floats
    uses_ratio: bool

    @classmethod
    def of_values(
        cls, tables: Ints, counts: Floats, site_weights: Floats, uses_ratio: bool
    ) -> Blocks:
        known = np.stack(
            [np.bincount(tables, column, minlength=len(site_weights)) for column in counts.T],
            axis=1,
        )
        unknown = np.maximum(site_weights - sum_classes(known), 0)
        return cls(
            tables, counts, sum_classes(counts), info(counts), np.arange(len(tables)),
            site_weights, unknown, info(known), uses_ratio,
        )  # fmt: skip

    def merge(self, absorbed: Ints, into: Ints) -> None:
        np.add.at(self.counts, into, self.counts[absorbed])
        self.merged_into[absorbed] = into
        grown = self.counts[into]
        self.weights[into], self.infos[into] = sum_classes(grown), info(grown)

    def survivors(self) -> Ints:
        """Return the block that each value has ended in."""
        ends = self.merged_into
        while not np.array_equal(further := ends[ends], ends):
            ends = further
        return ends

    def figures(self, listed: Ints) -> tuple[Floats, Floats]:
        """Return each table's gain and split information with a branch for each listed block."""
        weights = self.weights[listed]
        gain = (self.known_infos - self.total(listed, self.infos[listed])) / self.site_weights
        gain[self.total(listed, weights >= 1 - TOLERANCE) < 2] = -EPSILON
        split = xlogx(self.unknown_weights + self.total(listed, weights))
        split -= xlogx(self.unknown_weights) + self.total(listed, xlogx(weights))
        return gain, split / self.site_weights

    def merit(self, gain: Floats, split_info: Floats) -> Floats:
        if not self.uses_ratio:
            return np.where(split_info > TOLERANCE, gain, -EPSILON)
        has_merit = (gain > TOLERANCE) & (split_info > EPSILON + TOLERANCE)
        return np.where(has_merit, gain / np.maximum(split_info, EPSILON), -EPSILON)

    def total(self, listed: Ints, amounts: Floats | Bools) -> Floats:
        """Return each table's sum of the amounts of its listed blocks."""
        sums = np.bincount(self.tables[listed], amounts, minlength=len(self.site_weights))
        return sums.astype(np.float64, copy=False)

    def lengths(self, listed: Ints) -> Ints:
        return np.bincount(self.tables[listed], minlength=len(self.site_weights))


def info(counts: Floats | Ints) -> Floats:
    """Return T(c) = f(Σ c) − Σ f(c), with f(x) = x·log2(x), over the last axis."""
    return xlogx(sum_classes(counts)) - sum_classes(xlogx(counts))


def sum_classes(counts: Floats | Ints) -> Floats:
    """Return ``counts.sum(axis=-1)``, which is several times slower for a short axis."""
    return counts @ np.ones(counts.shape[-1])
