"""Multinomial naive Bayes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints, first_maximum, owners_of, run_starts
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Feature, Schema
from cuelearn.models._blockwise import BLOCK_CELLS, BlockwiseModel
from cuelearn.models._inputs import (
    BinInputs,
    Inputs,
    NgramInputs,
    SparseRows,
    ValueInputs,
    softmax,
    vectors,
)
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._limits import check_cells

LARGEST = 1e100
"""Counts are at most this, and smoothing is between it and its inverse, so ratios are finite."""


@frozen(eq=False, repr=False)
class BayesModel(BlockwiseModel):
    """P(class | row) ∝ P(class) Π P(term | class), over the row's known terms.

    A term is an n-gram, a nominal value or an interval of a number. For a feature with V terms,
    P(term | class) = (n(term, class) + smoothing) / (n(any of the V, class) + smoothing · V).
    """

    _KIND: ClassVar[str] = "bayes"

    _inputs: tuple[Inputs, ...]
    _class_counts: Floats
    _counts: SparseRows
    """(terms, classes)"""
    smoothing: float

    def __attrs_post_init__(self) -> None:
        check_cells(len(self._inputs) * len(self._class_counts), "features × classes")

    def _decisions(self, data: Dataset) -> Iterator[tuple[Floats, Ints]]:
        terms = vectors(self._inputs, data)
        for rows in self._blocks(terms):
            (probabilities,) = map(softmax, self._scores(terms.take(rows), [self.smoothing]))
            yield probabilities, first_maximum(probabilities)

    def _blocks(self, terms: SparseRows) -> list[Ints]:
        """Split the rows into runs whose scores need a bounded amount of memory."""
        cells = np.bincount(terms.rows, self._counts.lengths[terms.columns], len(terms))
        blocks = (cells + sum(self._totals.shape)).cumsum() // BLOCK_CELLS
        return np.split(np.arange(len(terms)), run_starts(blocks.astype(np.intp))[1:])

    def _scores(self, terms: SparseRows, smoothings: Sequence[float]) -> Iterator[Floats]:
        """Yield, for each smoothing s, (rows, classes) log-probabilities up to a row's constant.

        They are log n(class) + Σ_terms log(1 + n(term, class) / s) − Σ_terms log(n(any, class) +
        s·V). Only the classes that a term has occurred with add to the first sum.
        """
        n_rows, (n_features, n_classes) = len(terms), self._totals.shape
        seen = self._counts.take(terms.columns)
        keys = (terms.rows * n_classes).repeat(seen.lengths) + seen.columns
        times = terms.values.repeat(seen.lengths)
        by_feature = terms.rows * n_features + self._feature_of_term[terms.columns]
        lengths = np.bincount(by_feature, terms.values, n_rows * n_features)
        for smoothing in smoothings:
            support = np.bincount(
                keys, times * np.log1p(seen.values / smoothing), n_rows * n_classes
            )
            denominators = np.log(self._totals + smoothing * self._sizes[:, np.newaxis])
            scores = support.reshape(n_rows, n_classes) + self._log_priors
            yield scores - lengths.reshape(n_rows, n_features) @ denominators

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
        items = saved["inputs"].items(len(schema.features))
        inputs = tuple(map(_read_inputs, items, schema.features))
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
        totals = np.bincount(keys, self._counts.values, shape[0] * shape[1])
        return totals.astype(np.float64).reshape(shape)

    @cached_property
    def _log_priors(self) -> Floats:
        with np.errstate(divide="ignore"):  # a declared class may have no rows
            return np.log(self._class_counts)


def _read_inputs(saved: JsonReader, feature: Feature) -> Inputs:
    if feature.kind == "nominal":
        return ValueInputs.from_json(saved, feature)
    if feature.kind == "numeric":
        return BinInputs.from_json(saved)
    return NgramInputs.from_json(saved, counted=True)
