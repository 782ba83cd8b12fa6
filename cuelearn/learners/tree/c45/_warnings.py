"""Notice the tables on which C4.5's own rules give a poor model, and say what to do instead."""

from __future__ import annotations

from collections import Counter

import numpy as np

from cuelearn._arrays import TOLERANCE, Floats
from cuelearn._errors import Wording, listed, quoted, warn
from cuelearn.data import Dataset, NominalColumn, NumericColumn
from cuelearn.learners._weights import ClassWeight, row_weights
from cuelearn.learners.tree.c45._offers import side_minimum
from cuelearn.models import ReadableModel

_FEWEST_WORDS = 50
_FEWEST_SHARDS = 100  # branches on one column, which shatter a model if they are thin
_THIN_ROWS = 10
_MOST_BRANCHES = 1000  # however thick they are
_LEAST_LOST_SHARE = 0.02

_SMALL_TREE = Wording("TreeClassifier", "--learner tree")


def warn_of_poor_fit(
    model: ReadableModel, data: Dataset, class_weight: ClassWeight, min_cases: float, grouping: bool
) -> None:
    """Warn of word columns and one-hot columns, if the model shows that they did harm."""
    weights = row_weights(data, class_weight)
    weights = np.ones(len(data)) if weights is None else weights
    branches = Counter(condition.feature for condition in model._all_conditions())
    if not grouping:
        _warn_of_words(data, weights, branches, min_cases)
    _warn_of_one_hot(model, data, weights, branches, min_cases)


def _warn_of_words(data: Dataset, weights: Floats, branches: Counter[str], least: float) -> None:
    for column in data.encoded:
        if not isinstance(column, NominalColumn) or len(column.feature.values) < _FEWEST_WORDS:
            continue
        name = column.feature.name
        if (n := branches[name]) >= _FEWEST_SHARDS and (
            n >= _MOST_BRANCHES or np.median(_value_weights(column, weights)) < _THIN_ROWS
        ):
            effect = "breaks the model into a great many small parts"
        elif not branches and _could_be_tested(column, data, weights, least):
            effect = "leaves the model without a single test"
        else:
            continue
        warn(
            f"C4.5 gives each value of {quoted(name)} a branch of its own, which {effect}. "
            "For words, use ", _SMALL_TREE, ".", column=name,
        )  # fmt: skip
        return


def _could_be_tested(column: NominalColumn, data: Dataset, weights: Floats, least: float) -> bool:
    """Say whether there are classes to tell apart, and values that recur, unlike those of an id."""
    n_classes = np.count_nonzero(np.bincount(data.class_codes, weights))
    n_large = np.count_nonzero(_value_weights(column, weights) >= least - TOLERANCE)
    return bool(n_classes > 1 and n_large > 1)


def _value_weights(column: NominalColumn, weights: Floats) -> Floats:
    return np.bincount(column.codes + 1, weights, 2)[1:].astype(np.float64)


def _warn_of_one_hot(
    model: ReadableModel, data: Dataset, weights: Floats, branches: Counter[str], least: float
) -> None:
    """Warn if most training errors are in rows that only a cut below the floor could single out."""
    names, is_marked = [], np.zeros(len(data), dtype=bool)
    for column in data.encoded:
        if isinstance(column, NumericColumn) and len(column.ranking.levels) == 2:
            sides = np.bincount(column.ranking.codes + 1, weights)[1:]
            floor = side_minimum(sides.sum(), len(data.classes), least)
            if least - TOLERANCE <= sides.min() < floor and not branches[column.feature.name]:
                names.append(column.feature.name)
                is_marked |= column.ranking.codes == sides.argmin()
    if len(names) < 2:
        return
    errors = weights * (model.predict(data).astype(object) != data.labels)
    if errors[is_marked].sum() >= max(errors.sum() / 2, _LEAST_LOST_SHARE * weights.sum()):
        warn(
            "C4.5 cuts a number only where many rows lie on each side, so it could not test the "
            f"one-hot columns {listed(names)}. Give the category as one column, or give these as ",
            Wording("booleans", "nominal columns"), ", or use ", _SMALL_TREE, ".", column=names[0],
        )  # fmt: skip
