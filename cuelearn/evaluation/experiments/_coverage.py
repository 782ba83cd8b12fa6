"""How well the labels seen so far cover new data, as in Levin et al. (2003, §4)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from attrs import frozen

from cuelearn._arrays import TOLERANCE, Ints
from cuelearn._errors import DataError, caller
from cuelearn._settings import SEED, RandomState, integer, number, seed_of
from cuelearn.data import Dataset, as_cells, labelled_dataset
from cuelearn.evaluation._tables import Block, Grid, Tabular, amount, counted, percent
from cuelearn.evaluation.experiments._curves import checked_sizes

_OWNER = "label_coverage"


def label_coverage(
    labels: Any,
    *,
    sizes: Iterable[int] | None = None,
    repeats: int = 10,
    random_state: RandomState = 0,
) -> LabelCoverage:
    """Draw rows at random; count their classes, and the share of the other rows that has those.

    Args:
        labels: A labelled :class:`Dataset`, or a sequence of labels.
        sizes: The numbers of rows to draw; by default ten even steps up to nine tenths of them.
        repeats: How many draws to average over.
        random_state: The seed: a whole number, None, or a numpy generator.

    Returns:
        The classes seen and the coverage, for each size.
    """
    integer(at_least=1).check(repeats, "repeats", _OWNER)
    SEED.check(random_state, "random_state", _OWNER)
    if isinstance(labels, Dataset):
        codes = labelled_dataset(labels).class_codes
    else:
        cells = as_cells(labels, "labels")
        codes = labelled_dataset(Dataset((), len(cells)), cells).class_codes
    if len(codes) < 2:
        raise DataError(caller(_OWNER), "there is one row, so none is left to cover.")
    most = len(codes) * 9 // 10 if sizes is None else len(codes) - 1
    drawn = np.array(checked_sizes(sizes, most, _OWNER))

    rng = np.random.default_rng(seed_of(random_state))
    n_classes, n_missed = np.zeros((2, len(drawn)))
    for _ in range(repeats):
        _, first, counts = np.unique(rng.permutation(codes), return_index=True, return_counts=True)
        arrival = first.argsort()
        seen = first[arrival].searchsorted(drawn)
        n_classes += seen
        n_missed += len(codes) - counts[arrival].cumsum()[seen - 1]
    coverage = 1 - n_missed / repeats / (len(codes) - drawn)
    return LabelCoverage(
        tuple(drawn.tolist()),
        tuple((n_classes / repeats).tolist()),
        tuple(coverage.tolist()),
        np.sort(counts)[::-1],
    )


@frozen(eq=False, repr=False)
class LabelCoverage(Tabular):
    """For each of ``sizes``, the classes seen in so many rows, and how much else they cover.

    Attributes:
        sizes: The numbers of rows drawn.
        n_classes: The mean number of classes among them.
        coverage: The share of the other rows whose class is among them: 1 less Levin's no-tag rate.
    """

    sizes: tuple[int, ...]
    n_classes: tuple[float, ...]
    coverage: tuple[float, ...]
    _counts: Ints
    """The rows of each class, commonest first."""

    def classes_needed(self, share: float) -> int:
        """Return how many of the commonest classes it takes to cover this share of all rows.

        Args:
            share: A fraction above 0.
        """
        number(above=0, at_most=1).check(share, "share", "classes_needed")
        covered = self._counts.cumsum() / self._counts.sum()
        return int(covered.searchsorted(share - TOLERANCE)) + 1

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each size."""
        points = zip(self.sizes, self.n_classes, self.coverage, strict=True)
        return [{"rows": rows, "n_classes": n, "coverage": share} for rows, n, share in points]

    def _blocks(self) -> list[Block]:
        columns = [
            ("rows seen", map(amount, self.sizes)),
            ("classes seen", map(amount, self.n_classes)),
            ("other rows covered", map(percent, self.coverage)),
        ]
        summary = (
            f"It takes {self.classes_needed(0.8):,} of {counted(len(self._counts), 'class')} "
            f"to cover 80% of the {self._counts.sum():,} rows."
        )
        return [Grid.of_columns(columns, n_labels=0), summary]
