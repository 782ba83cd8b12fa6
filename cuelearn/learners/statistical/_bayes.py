"""Naive Bayes: count each term in each class, and choose the smoothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np
from attrs import define, evolve

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, first_maximum, sum_by_key
from cuelearn._settings import Allowed, number, one_of
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn
from cuelearn.learners._learner import Learner
from cuelearn.learners.statistical._inputs import (
    NGRAMS,
    bins,
    row_weights,
    vocabulary,
    warn_of_unread_text,
)
from cuelearn.models import (
    LARGEST,
    BayesModel,
    Inputs,
    NgramInputs,
    SparseRows,
    ValueInputs,
    vectors,
)

_SMOOTHINGS = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
_MOST_LEFT_OUT = 5000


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
        warn_of_unread_text(data)
        inputs = tuple(self._inputs(column, data) for column in data.encoded)
        table = _counts(inputs, data)
        class_counts = np.bincount(data.class_codes, data.weights, len(data.classes)) * 1.0
        model = BayesModel(data.schema, inputs, class_counts, table, _SMOOTHINGS[0])
        if self.smoothing != "auto":
            return evolve(model, smoothing=float(self.smoothing))
        accuracies = _left_out_accuracies(model, data)
        return evolve(model, smoothing=_SMOOTHINGS[int(first_maximum(accuracies))])

    def _inputs(self, column: Column, data: Dataset) -> Inputs:
        if isinstance(column, NominalColumn):
            return ValueInputs(len(column.feature.values))
        if isinstance(column, NumericColumn):
            return bins(column, data)
        return NgramInputs(tuple(vocabulary(column, self.ngrams)), counted=True)


def _counts(inputs: Sequence[Inputs], data: Dataset) -> SparseRows:
    """Return (terms, classes) counts, made one feature at a time to save memory."""
    n_classes, weights, every_row = len(data.classes), row_weights(data), np.arange(len(data))
    all_keys: list[Ints] = [np.zeros(0, np.intp)]
    all_counts: list[Floats] = [np.zeros(0)]
    n_terms = 0
    for own, column in zip(inputs, data.encoded, strict=True):
        rows, terms, values = own.encode(column, every_row)  # type: ignore[arg-type]
        cells = terms.astype(np.intp) * n_classes + data.class_codes[rows]
        keys, counts = sum_by_key(cells, values * weights[rows], own.size * n_classes)
        all_keys.append(keys + n_terms * n_classes)
        all_counts.append(counts)
        n_terms += own.size
    terms, classes = np.divmod(np.concatenate(all_keys), n_classes)
    return SparseRows.of((terms, classes, np.concatenate(all_counts)), n_terms)


def _left_out_accuracies(model: BayesModel, data: Dataset) -> Floats:
    """Return each smoothing's accuracy on training rows that are taken out of the counts in turn.

    A weight above 1 stands for copies of a row, and only one of them is taken out.
    """
    sample = np.random.default_rng(0).permutation(len(data))[:_MOST_LEFT_OUT]
    classes, weights = data.class_codes[sample], row_weights(data)[sample]
    blocks, start = [], 0
    for terms in vectors(model._inputs, data, sample):
        own = slice(start, start + len(terms))
        removed = np.minimum(weights[own], 1.0)
        # A term that no other row has would be unknown.
        taken = terms.values * removed[terms.rows] * (1 + TOLERANCE)
        known = model._term_totals[terms.columns] > taken
        own_scores = list(_own_scores(model, terms, known, classes[own], removed))
        blocks.append((start, terms.keep(known).narrowed(), own_scores))
        start += len(terms)
    correct = np.zeros(len(_SMOOTHINGS))
    for trial, smoothing in enumerate(_SMOOTHINGS):
        smoothed = evolve(model, smoothing=smoothing)
        for start, terms, own_scores in blocks:
            for rows, scores in smoothed._scores(evolve(terms)):  # a copy takes what is cached
                scores[np.arange(len(rows)), classes[start + rows]] = -np.inf
                wins = own_scores[trial][rows] > scores.max(axis=1) + TOLERANCE
                correct[trial] += weights[start + rows][wins].sum()
    shares: Floats = correct / weights.sum()
    return shares


def _own_scores(
    model: BayesModel, terms: SparseRows, known: Bools, classes: Ints, removed: Floats
) -> Iterator[Floats]:
    """Yield, for each smoothing, ``model._scores`` of each row's class with the row taken out."""
    table, (n_features, n_classes) = model._counts, model._totals.shape
    rows, taken = terms.rows, terms.values * removed[terms.rows]
    keys = table.rows * n_classes + table.columns
    counts = table.values[keys.searchsorted(terms.columns * n_classes + classes[rows])] - taken
    features = model._feature_of_term[terms.columns]
    by_feature = rows * n_features + features
    totals = model._totals[features, classes[rows]] - np.bincount(by_feature, taken)[by_feature]
    with np.errstate(divide="ignore"):  # the only row of its class cannot be classified
        priors = np.log(model._class_counts[classes] - removed)
    for smoothing in _SMOOTHINGS:
        support = np.log1p(counts.clip(0) / smoothing)
        denominators = np.log(totals.clip(0) + smoothing * model._sizes[features])
        yield priors + np.bincount(
            rows, terms.values * known * (support - denominators), len(terms)
        )
