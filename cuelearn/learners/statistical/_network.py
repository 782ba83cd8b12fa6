"""Choose a network's inputs, and train it for as long as that helps on held-out rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import ClassVar

import numpy as np
from attrs import define

from cuelearn._arrays import Bools, Ints
from cuelearn._settings import Allowed, integer
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn
from cuelearn.learners._holdout import inner_folds
from cuelearn.learners._learner import Learner
from cuelearn.learners.statistical._backpropagation import Examples, Trainer
from cuelearn.learners.statistical._inputs import (
    NGRAMS,
    row_weights,
    scaling,
    vocabulary,
    warn_of_unread_text,
)
from cuelearn.models import (
    Inputs,
    Layers,
    NetworkModel,
    NgramInputs,
    SparseRows,
    ValueInputs,
    check_cells,
    vectors,
)

_PATIENCE = 5  # epochs
_LEAST_GAIN = 1e-3  # in log-loss
_FEWEST_HELD_OUT = 5
_DECIMALS = 6  # halves the size of a saved model


@define(slots=False, eq=False, kw_only=True, repr=False)
class NetworkClassifier(Learner[NetworkModel]):
    """A network with one layer of ``hidden`` units, over values, scaled numbers and n-grams.

    As in Levin et al. (2003), held-out training rows decide the number of epochs, up to
    ``max_epochs``, and the network is then trained on all the rows for that many.
    """

    hidden: int = 50
    ngrams: int = 2
    max_epochs: int = 200
    random_state: int = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "hidden": integer(at_least=1),
        "ngrams": NGRAMS,
        "max_epochs": integer(at_least=1),
        "random_state": integer(at_least=0),
    }

    def learn(self, data: Dataset) -> NetworkModel:
        warn_of_unread_text(data)
        inputs = tuple(self._inputs(column, data) for column in data._columns)
        width = sum(own.size for own in inputs) + len(data.classes)
        check_cells(width * int(self.hidden), "(inputs + classes) × hidden")
        weights = row_weights(data) / row_weights(data).max()
        x = vectors(inputs, data)
        usual = _usual_inputs(inputs, x)
        examples = Examples(_negated(x, usual), data._class_codes, weights / weights.mean())
        trainer = Trainer(
            is_ngram=_of_kind(inputs, NgramInputs),
            n_features=len(inputs),
            n_hidden=int(self.hidden),
            n_classes=len(data.classes),
            seed=int(self.random_state),
        )

        train, held_out = map(examples.take, self._split(data))
        epochs = _best_epoch(islice(trainer.epochs(train), self.max_epochs), held_out)
        layers = next(islice(trainer.epochs(examples), epochs - 1, None))
        _undo_negation(layers, usual)
        _make_unknown_average(layers, inputs, data)
        rounded = (array.astype(np.float64).round(_DECIMALS) for array in layers)
        return NetworkModel(data.schema, inputs, Layers(*rounded), epochs)

    def _inputs(self, column: Column, data: Dataset) -> Inputs:
        if isinstance(column, NominalColumn):
            return ValueInputs(len(column.feature.values))
        if isinstance(column, NumericColumn):
            return scaling(column, data)
        counts = vocabulary(column, self.ngrams)
        kept = tuple(ngram for ngram, count in counts.items() if count > 1 or len(ngram) == 1)
        return NgramInputs(kept, counted=False)

    def _split(self, data: Dataset) -> tuple[Ints, Ints]:
        """Return the rows to train on and the rows to stop by: the same, if there are too few."""
        rows, classes = np.arange(len(data)), data._class_codes
        for train, test in islice(inner_folds(data, 10, self.random_state), 1):
            test = test[np.isin(classes[test], classes[train])]  # the others' loss can only grow
            if len(test) >= _FEWEST_HELD_OUT:
                return train, test
        return rows, rows


def _usual_inputs(inputs: Sequence[Inputs], x: SparseRows) -> Bools:
    """Mark the nominal values that most rows have, which training is to see negated.

    Hundreds of inputs that are nearly always on, such as the "no" of sparse yes/no features, would
    all take the same step at once and saturate the hidden units.
    """
    is_value = _of_kind(inputs, ValueInputs)
    usual: Bools = is_value & (np.bincount(x.columns, minlength=len(is_value)) > len(x) / 2)
    return usual


def _negated(x: SparseRows, marked: Bools) -> SparseRows:
    """Return the table with 1 − x in the marked columns, which hold only 0 and 1."""
    columns = marked.nonzero()[0]
    ones, others = x.keep(marked[x.columns]), x.keep(~marked[x.columns])
    is_zero = np.ones((len(x), len(columns)), dtype=bool)
    is_zero[ones.rows, columns.searchsorted(ones.columns)] = False
    rows, places = is_zero.nonzero()
    entries = (
        np.append(others.rows, rows),
        np.append(others.columns, columns[places]),
        np.append(others.values, np.ones(len(rows))),
    )
    return SparseRows.of(entries, len(x))


def _undo_negation(layers: Layers, marked: Bools) -> None:
    """Change the weights in place to read x itself: w · (1 − x) = w − w · x."""
    layers.hidden_biases[:] += layers.hidden_weights[marked].sum(axis=0)
    layers.hidden_weights[marked] *= -1


def _make_unknown_average(layers: Layers, inputs: Sequence[Inputs], data: Dataset) -> None:
    """Let an unknown value act as the average one, where training had none to learn from.

    Each training row has one value of such a feature, so moving the mean of the values' weights
    into the biases changes nothing for those rows.
    """
    ends = np.cumsum([own.size for own in inputs], dtype=np.intp)
    for column, end in zip(data._columns, ends, strict=True):
        if isinstance(column, NominalColumn) and not column.missing.any():
            counts = np.bincount(column.codes, data._weights, len(column.feature.values))
            weights = layers.hidden_weights[end - len(counts) : end]
            mean = (counts / counts.sum()) @ weights
            weights[counts > 0] -= mean
            layers.hidden_biases[:] += mean


def _of_kind(inputs: Sequence[Inputs], kind: type) -> Bools:
    """Return, for each single input, whether its feature's inputs are of this kind."""
    sizes = np.array([own.size for own in inputs], dtype=np.intp)
    return np.array([isinstance(own, kind) for own in inputs], dtype=bool).repeat(sizes)


def _best_epoch(epochs: Iterator[Layers], held_out: Examples) -> int:
    best, lowest = 1, math.inf
    for epoch, layers in enumerate(epochs, 1):
        if (loss := held_out.loss(layers)) < lowest - _LEAST_GAIN:
            best, lowest = epoch, loss
        elif epoch >= best + _PATIENCE:
            break
    return best
