"""Give each feature to the kernel that scores it fastest. All kernels give the same answers."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from cuelearn._arrays import Bools, Ints
from cuelearn.learners.tree.c45._problem import Problem
from cuelearn.learners.tree.c45.grouping._kernel import GroupingKernel
from cuelearn.learners.tree.c45.scoring._histogram import HistogramKernel
from cuelearn.learners.tree.c45.scoring._offers import Kernel
from cuelearn.learners.tree.c45.scoring._sorting import SortingKernel
from cuelearn.learners.tree.c45.scoring._sparse import SparseKernel

_MOST_COUNTED_NUMBERS = 48
_MOST_COUNTED_VALUES = 64
_MOST_UNUSUAL_SHARE = 0.1
_MOST_PADDING = 2
# Below these, the calls of one more kernel cost more than it saves.
_FEWEST_SPARSE_CELLS = 100_000
_FEWEST_PADDED_CELLS = 500_000


def kernels_for(problem: Problem) -> list[Kernel]:
    widths = problem.widths
    numeric = problem.is_numeric & (widths > 1)
    is_sorted = numeric & (widths > _MOST_COUNTED_NUMBERS)
    is_sorted[list(problem.least_steps)] = True
    nominal = ~problem.is_numeric & ((problem.n_values > 1) & ~problem.is_grouped).any(axis=0)

    is_sparse = nominal & (widths > _MOST_COUNTED_VALUES)
    usual = np.zeros(len(widths), dtype=np.intp)
    if nominal.sum() * len(problem.data) >= _FEWEST_SPARSE_CELLS:
        is_skewed = np.zeros_like(nominal)
        for feature in nominal.nonzero()[0].tolist():
            sample = problem.codes[feature, :: len(problem.data) // 1000 + 1]
            counts = np.bincount(sample + 1, minlength=2)[1:]
            usual[feature] = counts.argmax()
            is_skewed[feature] = counts.max() >= (1 - _MOST_UNUSUAL_SHARE) * len(sample)
        if is_skewed.sum() * len(problem.data) >= _FEWEST_SPARSE_CELLS:
            is_sparse |= is_skewed

    blocks = [
        *_of_like_width(problem, nominal & ~is_sparse),
        *_of_like_width(problem, numeric & ~is_sorted),
    ]
    kernels: list[Kernel] = [HistogramKernel(problem, blocks)] if blocks else []
    if is_sparse.any():
        kernels.append(SparseKernel.build(problem, is_sparse.nonzero()[0], usual[is_sparse]))
    if is_sorted.any():
        kernels.append(SortingKernel(problem, is_sorted.nonzero()[0]))
    if problem.is_grouped.any():  # last: it overrides the others at the roots where it applies
        kernels.append(GroupingKernel(np.flatnonzero(problem.is_grouped.any(axis=0))))
    return kernels


def _of_like_width(problem: Problem, is_chosen: Bools) -> Iterator[Ints]:
    """Yield sets of the chosen features that can be padded to one width without much waste."""
    features, n_rows = is_chosen.nonzero()[0], sum(map(len, problem.root_rows))
    while len(features):
        widths = problem.widths[features]
        if (widest := widths.max()) * len(features) * n_rows < _FEWEST_PADDED_CELLS:
            yield features
            return
        is_alike = _MOST_PADDING * widths > widest
        yield features[is_alike]
        features = features[~is_alike]
