"""Multinomial naive Bayes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    first_maximum,
    owners_of,
    run_starts,
    totals,
)
from cuelearn.data import Dataset, Schema
from cuelearn.models._inputs import (
    BLOCK_CELLS,
    BlockwiseModel,
    Inputs,
    SparseRows,
    read_inputs,
    vectors,
)
from cuelearn.models._json_reader import JsonReader, check_cells
from cuelearn.models._shares import softmax

LARGEST = 1e100
"""Counts are at most this, and smoothing is between it and its inverse, so ratios are finite."""

_MOST_LEFT_OUT = 5000
_DENSE_SPEEDUP = 32  # a matrix product handles about this many cells in the time of a sparse one


@frozen(eq=False, repr=False)
class BayesModel(BlockwiseModel):
    """P(class | row) ∝ P(class) Π P(term | class), over the row's known terms.

    A term is an n-gram, a nominal value or an interval of a number. For a feature with V terms,
    P(term | class) = (n(term, class) + smoothing) / (n(any of the V, class) + smoothing · V).
    :class:`BayesClassifier` learns it.

    Attributes:
        schema: The features and the classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
        smoothing: What is added to every count.
    """

    _KIND: ClassVar[str] = "bayes"

    _inputs: tuple[Inputs, ...]
    _class_counts: Floats
    _counts: SparseRows
    """(terms, classes)"""
    smoothing: float

    def __attrs_post_init__(self) -> None:
        check_cells(len(self._inputs) * len(self._class_counts), "features × classes")

    def left_out_accuracies(self, data: Dataset, smoothings: Sequence[float]) -> Floats:
        """Return the accuracy on up to 5,000 training rows, each taken out of the counts in turn.

        Args:
            data: The training rows. Of a row that weighs more than 1, one copy is taken out.
            smoothings: The amounts of smoothing to try. Each gets one accuracy.
        """
        sample = np.random.default_rng(0).permutation(len(data))[:_MOST_LEFT_OUT]
        weights = np.ones(len(sample)) if data.weights is None else data.weights[sample]
        blocks, start = [], 0
        for terms in vectors(self._inputs, data, sample):
            block = slice(start, start := start + len(terms))
            classes, removed = data.class_codes[sample[block]], np.minimum(weights[block], 1.0)
            # A term that no other row has would be unknown.
            taken = terms.values * removed[terms.rows] * (1 + TOLERANCE)
            known = self._term_totals[terms.columns] > taken
            own_scores = list(self._own_scores(terms, known, classes, removed, smoothings))
            blocks.append((terms.keep(known).narrowed(), classes, weights[block], own_scores))
        correct = np.zeros(len(smoothings))
        for trial, smoothing in enumerate(smoothings):
            model = evolve(self, smoothing=smoothing)
            for terms, classes, own_weights, own_scores in blocks:
                for rows, scores in model._scores(evolve(terms)):  # a copy takes what is cached
                    scores[np.arange(len(rows)), classes[rows]] = -np.inf
                    wins = own_scores[trial][rows] > scores.max(axis=1) + TOLERANCE
                    correct[trial] += own_weights[rows][wins].sum()
        return correct / float(weights.sum())

    def _own_scores(
        self,
        terms: SparseRows,
        known: Bools,
        classes: Ints,
        removed: Floats,
        smoothings: Sequence[float],
    ) -> Iterator[Floats]:
        """Yield, for each smoothing, the score of each row's class with the row taken out."""
        table, (n_features, n_classes) = self._counts, self._totals.shape
        rows, taken = terms.rows, terms.values * removed[terms.rows]
        keys = table.rows * n_classes + table.columns
        counts = table.values[keys.searchsorted(terms.columns * n_classes + classes[rows])] - taken
        features = self._feature_of_term[terms.columns]
        by_feature = rows * n_features + features
        others = self._totals[features, classes[rows]] - np.bincount(by_feature, taken)[by_feature]
        with np.errstate(divide="ignore"):  # the only row of its class cannot be classified
            priors = np.log(self._class_counts[classes] - removed)
        for smoothing in smoothings:
            support = np.log1p(counts.clip(0) / smoothing)
            support -= np.log(others.clip(0) + smoothing * self._sizes[features])
            yield priors + np.bincount(rows, np.where(known, terms.values * support, 0), len(terms))

    def _decisions(self, data: Dataset) -> Iterator[tuple[Floats, Ints]]:
        for terms in vectors(self._inputs, data, np.arange(len(data))):
            for _, scores in self._scores(terms):
                probabilities = softmax(scores)
                yield probabilities, first_maximum(probabilities)

    def _scores(self, terms: SparseRows) -> Iterator[tuple[Ints, Floats]]:
        """Yield a few rows' numbers at a time, and their (rows, classes) scores.

        With s the smoothing, a score is the log-probability up to a constant of the row:
        log n(class) + Σ_terms log(1 + n(term, class) / s) − Σ_terms log(n(any, class) + s·V).
        """
        support, (n_features, n_classes) = self._support, self._totals.shape
        cells = support.cells_needed(terms) + n_features + n_classes
        blocks = (cells.cumsum() // BLOCK_CELLS).astype(np.intp)
        for rows in np.split(np.arange(len(terms)), run_starts(blocks)[1:]):
            block = terms.take(rows)
            by_feature = block.rows * n_features + self._feature_of_term[block.columns]
            lengths = np.bincount(by_feature, block.values, len(rows) * n_features)
            penalties = lengths.reshape(len(rows), n_features) @ self._log_denominators
            yield rows, self._log_priors + support.sums(block) - penalties

    def _to_json(self) -> dict[str, Any]:
        return {
            "smoothing": self.smoothing,
            "class_counts": self._class_counts,
            "inputs": [own.to_json() for own in self._inputs],
            "terms": self._counts.rows,
            "classes": self._counts.columns,
            "counts": self._counts.values,
        }

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> BayesModel:
        inputs = read_inputs(saved["inputs"], schema, counted=True)
        n_terms, n_classes = sum(own.size for own in inputs), len(schema.classes)
        class_counts = saved["class_counts"].floats(n_classes, at_least=0)
        if not class_counts.any():
            raise saved["class_counts"].error("some class must have a count above 0.")
        terms = saved["terms"].integers(None, at_most=n_terms - 1)
        classes = saved["classes"].integers(len(terms), at_most=n_classes - 1)
        if len(np.unique(terms * n_classes + classes)) < len(terms):
            raise saved["terms"].error("a term is counted twice for one class.")
        counts = saved["counts"].floats(len(terms), at_least=0)
        if (counts > LARGEST).any():
            raise saved["counts"].error(f"a count may be at most {LARGEST:g}.")
        table = SparseRows.of((terms, classes, counts), n_terms)
        smoothing = saved["smoothing"].number(1 / LARGEST, LARGEST)
        return cls(schema, inputs, class_counts, table, smoothing)

    @cached_property
    def _sizes(self) -> Ints:
        """Each feature's V; 1 for a feature without terms, so that its logarithm is finite."""
        return np.array([max(own.size, 1) for own in self._inputs], dtype=np.intp)

    @cached_property
    def _feature_of_term(self) -> Ints:
        return owners_of(np.array([own.size for own in self._inputs], dtype=np.intp))

    @cached_property
    def _totals(self) -> Floats:
        """(features, classes): n(any of the feature's terms, class)."""
        shape = len(self._inputs), len(self._class_counts)
        keys = self._feature_of_term[self._counts.rows] * shape[1] + self._counts.columns
        return totals(keys, self._counts.values, shape[0] * shape[1]).reshape(shape)

    @cached_property
    def _term_totals(self) -> Floats:
        """n(term, any class)."""
        return totals(self._counts.rows, self._counts.values, len(self._counts))

    @cached_property
    def _support(self) -> TermTable:
        """log(1 + n(term, class) / s), which is 0 where the two never met."""
        logarithms = evolve(self._counts, values=np.log1p(self._counts.values / self.smoothing))
        shares = self._term_totals / np.maximum(self._term_totals, self._class_counts.sum())
        return TermTable.of(logarithms, len(self._class_counts), shares)

    @cached_property
    def _log_denominators(self) -> Floats:
        logarithms: Floats = np.log(self._totals + self.smoothing * self._sizes[:, np.newaxis])
        return logarithms

    @cached_property
    def _log_priors(self) -> Floats:
        with np.errstate(divide="ignore"):  # a declared class may have no rows
            return np.log(self._class_counts)


@frozen(eq=False)
class TermTable:
    """Terms that are in many rows and have many classes are held dense, and the others sparse."""

    sparse: SparseRows
    """(terms, classes), without entries for the dense terms."""
    dense: Floats
    """(dense terms, classes)"""
    places: Ints
    """Each term's row of ``dense``, or -1."""

    @classmethod
    def of(cls, table: SparseRows, n_classes: int, shares: Floats) -> TermTable:
        """Split a table, given about what share of all rows has each term."""
        is_dense = shares * table.lengths > 1 + n_classes / _DENSE_SPEEDUP
        common = table.take(is_dense.nonzero()[0])
        dense = np.zeros((len(common), n_classes))
        dense[common.rows, common.columns] = common.values
        places = np.where(is_dense, is_dense.cumsum() - 1, -1)
        return cls(table.keep(~is_dense[table.rows]), dense, places)

    def cells_needed(self, terms: SparseRows) -> Floats:
        """Return about how many numbers :meth:`sums` holds for each row, besides its result."""
        entries = totals(terms.rows, 1.0 + self.sparse.lengths[terms.columns], len(terms))
        return entries + len(self.dense)

    def sums(self, terms: SparseRows) -> Floats:
        """Return (rows, classes): Σ_term terms[row, term] · table[term, class]."""
        n_rows, (n_dense, n_classes) = len(terms), self.dense.shape
        block = np.zeros((n_rows, n_dense + 1))  # the last column takes the sparse terms
        block[terms.rows, self.places[terms.columns]] = terms.values
        met = self.sparse.take(terms.columns)
        keys = terms.rows[met.rows] * n_classes + met.columns
        rare = np.bincount(keys, terms.values[met.rows] * met.values, n_rows * n_classes)
        sums: Floats = block[:, :-1] @ self.dense + rare.reshape(n_rows, n_classes)
        return sums
