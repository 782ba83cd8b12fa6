"""Choose, from the training rows, the inputs that stand for a feature."""

from __future__ import annotations

from collections import Counter
from itertools import chain

import numpy as np

from cuelearn._arrays import TOLERANCE, Floats
from cuelearn._errors import Option, Wording, quoted, warn
from cuelearn._settings import Allowed, integer
from cuelearn.data import Dataset, NumericColumn, TextColumn
from cuelearn.models import LONGEST_NGRAM, BinInputs, Ngram, ScaledInputs, ngrams_of

NGRAMS = Allowed(
    f"a whole number from 1 to {LONGEST_NGRAM}",
    lambda value: integer(at_least=1).accepts(value) and value <= LONGEST_NGRAM,
)

_FEWEST_BINS = 10
_SAMPLED_VALUES = 20


def row_weights(data: Dataset) -> Floats:
    return np.ones(len(data)) if data.weights is None else data.weights


def warn_of_unread_text(data: Dataset) -> None:
    """Warn of a nominal feature whose values are mostly sentences, and mostly occur once."""
    for feature in data.schema.features:
        if feature.declared or len(feature.values) < max(_SAMPLED_VALUES, len(data) / 2):
            continue
        sample = feature.values[:: len(feature.values) // _SAMPLED_VALUES]
        if sum(isinstance(v, str) and len(v.split()) > 2 for v in sample) > len(sample) / 2:
            name = quoted(feature.name)
            warn(
                f"{name} looks like running text, but each of its strings is taken as one value. "
                "To use its words, pass ",
                Option("text", [feature.name]),
                Wording(" to read_dataset or Dataset.from_table"),
                ".",
                column=feature.name,
            )


def vocabulary(column: TextColumn, longest: int) -> dict[Ngram, int]:
    """Return the n-grams of a text feature, sorted, and how often each occurs."""
    counts = Counter(chain.from_iterable(ngrams_of(tokens, longest) for tokens in column.cells()))
    return dict(sorted(counts.items()))


def bins(column: NumericColumn, data: Dataset) -> BinInputs:
    """Return intervals of about equal weight: 2·∛(distinct numbers) of them, and at least 10.

    With no more distinct numbers than that, each has its own. A cut lies midway between two.
    """
    levels, codes = column.ranking.levels, column.ranking.codes
    n_bins = max(_FEWEST_BINS, round(2 * len(levels) ** (1 / 3)))
    cuts = levels[:-1] / 2 + levels[1:] / 2
    cuts = np.where(cuts < levels[1:], cuts, levels[:-1])  # neighbouring floats have no middle
    if len(levels) > n_bins:
        weights = np.bincount(codes + 1, data.weights)[1:]
        middles = (weights.cumsum() - weights / 2) / weights.sum()
        cuts = cuts[np.diff(np.floor(middles * n_bins + TOLERANCE)) > 0]
    return BinInputs(cuts)


def scaling(column: NumericColumn, data: Dataset) -> ScaledInputs:
    """Return the inputs that give the known numbers a mean of 0 and a variance of 1."""
    numbers, weights = column.numbers[~column.missing], row_weights(data)[~column.missing]
    if not len(numbers) or numbers.min() == numbers.max():
        # So wide that the feature stays silent, whatever numbers it has later.
        return ScaledInputs(float(numbers[0]) if len(numbers) else 0.0, np.finfo(float).max.item())
    unit = float(np.abs(numbers).max())  # squares in this unit cannot overflow
    mean = np.average(numbers / unit, weights=weights)
    deviation = np.average((numbers / unit - mean) ** 2, weights=weights) ** 0.5
    return ScaledInputs(float(mean * unit), float(deviation * unit) or unit)
