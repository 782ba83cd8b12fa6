"""Naive Bayes: count each term in each class, and choose the smoothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import ClassVar, Literal

import numpy as np
from attrs import define, evolve

from cuelearn._arrays import TOLERANCE, Floats, Ints, first_maximum, sum_by_key
from cuelearn._settings import Allowed, integer, number, one_of
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn, TextColumn
from cuelearn.learners._learner import Learner
from cuelearn.models import (
    LARGEST,
    LONGEST_NGRAM,
    BayesModel,
    BinInputs,
    Inputs,
    Ngram,
    NgramInputs,
    SparseRows,
    ValueInputs,
    ngrams_of,
)

NGRAMS = Allowed(
    f"a whole number from 1 to {LONGEST_NGRAM}",
    lambda value: integer(at_least=1).accepts(value) and value <= LONGEST_NGRAM,
)

_SMOOTHINGS = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
_FEWEST_BINS = 10


@define(slots=False, eq=False, kw_only=True, repr=False)
class BayesClassifier(Learner[BayesModel]):
    """Multinomial naive Bayes over runs of words, nominal values and binned numbers.

    Args:
        ngrams: The longest run of words that is counted, from 1 to 10.
        smoothing: What is added to every count. The best amount falls steeply as classes grow many
            and small, so ``"auto"`` picks the one with the best leave-one-out accuracy on the
            training rows.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["How much is it?", "How long is it?", "It is ten euros.", "It is late."]
        >>> data = cl.Dataset.from_table({"text": texts}, ["ask"] * 2 + ["tell"] * 2, text=["text"])
        >>> cl.BayesClassifier().fit(data).predict_one({"text": "How far?"})
        'ask'
    """

    ngrams: int = 2
    smoothing: float | Literal["auto"] = "auto"

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "ngrams": NGRAMS,
        "smoothing": one_of("auto") | number(above=1 / LARGEST, at_most=LARGEST),
    }

    def learn(self, data: Dataset) -> BayesModel:
        inputs = tuple(self._inputs(column, data) for column in data.encoded)
        table = _counts(inputs, data)
        class_counts = np.bincount(data.class_codes, data.weights, len(data.classes)) * 1.0
        model = BayesModel(data.schema, inputs, class_counts, table, _SMOOTHINGS[0])
        if self.smoothing != "auto":
            return evolve(model, smoothing=float(self.smoothing))
        accuracies = model.left_out_accuracies(data, _SMOOTHINGS)
        return evolve(model, smoothing=_SMOOTHINGS[int(first_maximum(accuracies))])

    def _inputs(self, column: Column, data: Dataset) -> Inputs:
        if isinstance(column, NominalColumn):
            return ValueInputs(len(column.feature.values))
        if isinstance(column, NumericColumn):
            return _bins(column, data)
        return NgramInputs(tuple(vocabulary(column, self.ngrams)), counted=True)


def _counts(inputs: Sequence[Inputs], data: Dataset) -> SparseRows:
    """Return (terms, classes) counts, made one feature at a time to save memory."""
    n_classes, every_row = len(data.classes), np.arange(len(data))
    all_keys: list[Ints] = [np.zeros(0, np.intp)]
    all_counts: list[Floats] = [np.zeros(0)]
    n_terms = 0
    for own, column in zip(inputs, data.encoded, strict=True):
        rows, terms, values = own.encode(column, every_row)  # type: ignore[arg-type]
        cells = terms.astype(np.intp) * n_classes + data.class_codes[rows]
        weights = values if data.weights is None else values * data.weights[rows]
        keys, counts = sum_by_key(cells, weights, own.size * n_classes)
        all_keys.append(keys + n_terms * n_classes)
        all_counts.append(counts)
        n_terms += own.size
    terms, classes = np.divmod(np.concatenate(all_keys), n_classes)
    return SparseRows.of((terms, classes, np.concatenate(all_counts)), n_terms)


def vocabulary(column: TextColumn, longest: int) -> dict[Ngram, int]:
    """Return the n-grams of a text feature, sorted, and how often each occurs."""
    counts = Counter(chain.from_iterable(ngrams_of(tokens, longest) for tokens in column.cells()))
    return dict(sorted(counts.items()))


def _bins(column: NumericColumn, data: Dataset) -> BinInputs:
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
