"""Choose a network's inputs, and train it for as long as that helps on held-out rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import ClassVar

import numpy as np
from attrs import define, evolve

from cuelearn._arrays import Bools, Ints
from cuelearn._settings import SEED, Allowed, RandomState, integer, seed_of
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
    """A network with one hidden layer, over nominal values, scaled numbers and runs of words.

    As in Levin et al. (2003), held-out training rows decide the number of epochs, and the network
    is then trained on all the rows for that many.

    Args:
        hidden: The number of hidden units.
        ngrams: The longest run of words that is an input, from 1 to 10.
        max_epochs: The most passes over the rows.
        random_state: Seeds the first weights, the batches and the held-out rows.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["How much is it?", "How long is it?", "It is ten euros.", "It is late."]
        >>> data = cl.Dataset.from_table({"text": texts}, ["ask"] * 2 + ["tell"] * 2, text=["text"])
        >>> cl.NetworkClassifier().fit(data).predict_one({"text": "How far?"})
        'ask'
    """

    hidden: int = 50
    ngrams: int = 2
    max_epochs: int = 200
    random_state: RandomState = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "hidden": integer(at_least=1),
        "ngrams": NGRAMS,
        "max_epochs": integer(at_least=1),
        "random_state": SEED,
    }

    def learn(self, data: Dataset) -> NetworkModel:
        warn_of_unread_text(data)
        inputs = tuple(self._inputs(column, data) for column in data.encoded)
        width = sum(own.size for own in inputs) + len(data.classes)
        check_cells(width * int(self.hidden), "(inputs + classes) × hidden")
        weights = row_weights(data) / row_weights(data).max()
        usual, rows = _usual_inputs(inputs, data), np.arange(len(data))
        x = _joined([_negated(block, usual).narrowed() for block in vectors(inputs, data, rows)])
        examples = Examples(x, data.class_codes, weights / weights.mean(), rows)
        trainer = Trainer(
            is_ngram=_of_kind(inputs, NgramInputs),
            n_features=len(inputs),
            n_hidden=int(self.hidden),
            n_classes=len(data.classes),
            seed=seed_of(self.random_state),
        )

        train, held_out = (evolve(examples, rows=own) for own in _split(data, trainer.seed))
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


def _split(data: Dataset, seed: int) -> tuple[Ints, Ints]:
    """Return the rows to train on and the rows to stop by: the same, if there are too few."""
    rows, classes = np.arange(len(data)), data.class_codes
    for train, test in islice(inner_folds(data, 10, seed), 1):
        test = test[np.isin(classes[test], classes[train])]  # the others' loss can only grow
        if len(test) >= _FEWEST_HELD_OUT:
            return train, test
    return rows, rows


def _usual_inputs(inputs: Sequence[Inputs], data: Dataset) -> Bools:
    """Mark the nominal values that most rows have, which training is to see negated.

    Hundreds of inputs that are nearly always on, such as the "no" of sparse yes/no features, would
    all take the same step at once and saturate the hidden units.
    """
    counts = (
        np.bincount(column.codes + 1, minlength=own.size + 1)[1 : own.size + 1]
        if isinstance(column, NominalColumn)
        else np.zeros(own.size)
        for own, column in zip(inputs, data.encoded, strict=True)
    )
    return np.concatenate([[], *counts]) > len(data) / 2


def _joined(blocks: Sequence[SparseRows]) -> SparseRows:
    parts = [(block.lengths, block.columns, block.values) for block in blocks]
    lengths, columns, values = map(np.concatenate, zip(*parts, strict=True))
    return SparseRows(np.append(0, lengths.cumsum()), columns, values)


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
    for column, end in zip(data.encoded, ends, strict=True):
        if isinstance(column, NominalColumn) and not column.missing.any():
            counts = np.bincount(column.codes, data.weights, len(column.feature.values))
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
