"""Notice the columns of words that C4.5 is no learner for, and say what to use instead."""

from __future__ import annotations

import numpy as np

from cuelearn._arrays import TOLERANCE
from cuelearn._errors import Wording, quoted, warn
from cuelearn.data import Dataset, NominalColumn
from cuelearn.learners._weights import ClassWeight, row_weights
from cuelearn.models import Model

_FEWEST_WORDS = 50
_FEWEST_BRANCHES = 100  # which are too many if they have few rows each
_FEWEST_ROWS = 10
_MOST_BRANCHES = 1000  # however many rows they have


def warn_of_poor_fit(
    model: Model, data: Dataset, class_weight: ClassWeight, min_cases: float, grouping: bool
) -> None:
    """Warn of a column of words, if the model shows that a branch for each did harm."""
    for column in data.encoded:
        name, n_values = column.feature.name, len(column.feature.values)
        if grouping or not isinstance(column, NominalColumn) or n_values < _FEWEST_WORDS:
            continue
        weights = row_weights(data, class_weight)
        sizes = np.bincount(column.codes + 1, weights, 2)[1:]
        n_branches = min(n_values, model.size or 0) if name in model.features_used else 0
        is_thin = n_branches >= _FEWEST_BRANCHES and np.median(sizes) < _FEWEST_ROWS
        has_classes = np.count_nonzero(np.bincount(data.class_codes, weights)) > 1
        recurs = np.count_nonzero(sizes >= min_cases - TOLERANCE) > 1  # unlike an id
        if is_thin or n_branches >= _MOST_BRANCHES:
            effect = "breaks the model into a great many small parts"
        elif not model.features_used and has_classes and recurs:
            effect = "leaves the model without a single test"
        else:
            continue
        warn(
            f"C4.5 gives each value of {quoted(name)} a branch of its own, which {effect}. For "
            "words, use ", Wording("TreeClassifier", "--learner tree"), ".", column=name,
        )  # fmt: skip
        return
