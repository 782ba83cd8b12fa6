"""Naive Bayes: count each term in each class, and choose the smoothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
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
    """Multinomial naive Bayes over runs of up to ``ngrams`` words, values and binned numbers.

    ``smoothing`` is added to every count. The best amount falls steeply as classes grow many and
    small, so ``"auto"`` picks the one with the best leave-one-out accuracy on the training rows.
    """

    ngrams: int = 2
    smoothing: float | Literal["auto"] = "auto"

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "ngrams": NGRAMS,
        "smoothing": one_of("auto") | number(above=1 / LARGEST, at_most=LARGEST),
    }

    def learn(self, data: Dataset) -> BayesModel:
        warn_of_unread_text(data)
        inputs = tuple(self._inputs(column, data) for column in data._columns)
        terms, classes, weights = vectors(inputs, data), data._class_codes, row_weights(data)
        n_terms, n_classes = sum(own.size for own in inputs), len(data.classes)
        keys, counts = sum_by_key(
            terms.columns * n_classes + classes[terms.rows],
            terms.values * weights[terms.rows],
            n_terms * n_classes,
        )
        table = SparseRows.of((keys // n_classes, keys % n_classes, counts), n_terms)
        class_counts = np.bincount(classes, weights, n_classes).astype(np.float64)
        model = BayesModel(data.schema, inputs, class_counts, table, _SMOOTHINGS[0])
        if self.smoothing != "auto":
            return evolve(model, smoothing=float(self.smoothing))
        accuracies = _left_out_accuracies(model, terms, classes, weights)
        return evolve(model, smoothing=_SMOOTHINGS[int(first_maximum(accuracies))])

    def _inputs(self, column: Column, data: Dataset) -> Inputs:
        if isinstance(column, NominalColumn):
            return ValueInputs(len(column.feature.values))
        if isinstance(column, NumericColumn):
            return bins(column, data)
        return NgramInputs(tuple(vocabulary(column, self.ngrams)), counted=True)


def _left_out_accuracies(
    model: BayesModel, terms: SparseRows, classes: Ints, weights: Floats
) -> Floats:
    """Return each smoothing's accuracy on training rows that are taken out of the counts in turn.

    A weight above 1 stands for copies of a row, and only one of them is taken out.
    """
    sample = np.random.default_rng(0).permutation(len(terms))[:_MOST_LEFT_OUT]
    terms, classes, weights = terms.take(sample), classes[sample], weights[sample]
    removed = np.minimum(weights, 1.0)
    # A term that no other row has would be unknown.
    known = model._term_totals[terms.columns] > terms.values * removed[terms.rows] * (1 + TOLERANCE)
    own_scores = _own_scores(model, terms, known, classes, removed)
    known_terms = evolve(terms, values=terms.values * known)
    correct = np.zeros(len(_SMOOTHINGS))
    for trial, (smoothing, own) in enumerate(zip(_SMOOTHINGS, own_scores, strict=True)):
        for rows, scores in evolve(model, smoothing=smoothing)._scores(known_terms):
            scores[np.arange(len(rows)), classes[rows]] = -np.inf
            correct[trial] += weights[rows][own[rows] > scores.max(axis=1) + TOLERANCE].sum()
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
