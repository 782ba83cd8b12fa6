"""Multiply sparse rows of terms by a sparse (terms, classes) table."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints
from cuelearn.models.statistical._inputs import SparseRows

_DENSE_SPEEDUP = 32  # a matrix product handles about this many cells in the time of a sparse one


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
        entries = np.bincount(terms.rows, 1 + self.sparse.lengths[terms.columns], len(terms))
        return entries.astype(np.float64) + len(self.dense)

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
