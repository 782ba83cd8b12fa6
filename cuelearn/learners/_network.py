"""Choose a network's inputs, and train it for as long as that helps on held-out rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import ClassVar

import numpy as np
from attrs import define, evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._settings import SEED, Allowed, RandomState, integer, seed_of
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn
from cuelearn.learners._baselines import NGRAMS, vocabulary
from cuelearn.learners._learner import Learner
from cuelearn.learners._trials import inner_folds
from cuelearn.models import (
    Inputs,
    Layers,
    NetworkModel,
    NgramInputs,
    ScaledInputs,
    SparseRows,
    ValueInputs,
    check_cells,
    dense_block,
    softmax,
    vectors,
)

_PATIENCE = 5  # epochs
_LEAST_GAIN = 1e-3  # in log-loss
_FEWEST_HELD_OUT = 5
_DECIMALS = 6  # halves the size of a saved model
_BATCH = 64
_BLOCK_CELLS = 2**18
_FEWEST_BATCHES = 16  # in an epoch; a small data set is passed through several times
_HIDDEN_RATE, _OUTPUT_RATE = 0.05, 0.1
_NGRAM_DROPOUT, _HIDDEN_DROPOUT = 0.3, 0.2
_NGRAM_START = 0.05  # small, since a rare n-gram keeps much of its random start
_AVERAGING = 0.4  # the latest epoch's share in the running average of the weights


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
        inputs = tuple(self._inputs(column, data) for column in data.encoded)
        sizes = np.array([own.size for own in inputs], dtype=np.intp)
        check_cells(
            (int(sizes.sum()) + len(data.classes)) * int(self.hidden), "(inputs + classes) × hidden"
        )
        weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
        usual, rows = _usual_inputs(inputs, data), np.arange(len(data))
        x = _joined([_negated(block, usual).narrowed() for block in vectors(inputs, data, rows)])
        examples = _Examples(x, data.class_codes, weights / weights.mean(), rows)
        trainer = _Trainer(
            is_ngram=np.array([isinstance(own, NgramInputs) for own in inputs], bool).repeat(sizes),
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
            return _scaling(column, data)
        counts = vocabulary(column, self.ngrams)
        kept = tuple(ngram for ngram, count in counts.items() if count > 1 or len(ngram) == 1)
        return NgramInputs(kept, counted=False)


def _scaling(column: NumericColumn, data: Dataset) -> ScaledInputs:
    """Return the inputs that give the known numbers a mean of 0 and a variance of 1."""
    numbers = column.numbers[~column.missing]
    weights = None if data.weights is None else data.weights[~column.missing]
    if not len(numbers) or numbers.min() == numbers.max():
        # So wide that the feature stays silent, whatever numbers it has later.
        return ScaledInputs(float(numbers[0]) if len(numbers) else 0.0, np.finfo(float).max.item())
    unit = float(np.abs(numbers).max())  # squares in this unit cannot overflow
    mean = np.average(numbers / unit, weights=weights)
    deviation = np.average((numbers / unit - mean) ** 2, weights=weights) ** 0.5
    return ScaledInputs(float(mean * unit), float(deviation * unit) or unit)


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
    numbers = np.append(others.columns, columns[places])
    values = np.append(others.values, np.ones(len(rows)))
    return SparseRows.of((np.append(others.rows, rows), numbers, values), len(x))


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


def _best_epoch(epochs: Iterator[Layers], held_out: _Examples) -> int:
    best, lowest = 1, math.inf
    for epoch, layers in enumerate(epochs, 1):
        if (loss := held_out.loss(layers)) < lowest - _LEAST_GAIN:
            best, lowest = epoch, loss
        elif epoch >= best + _PATIENCE:
            break
    return best


@frozen(eq=False)
class _Examples:
    """Some ``rows`` of a table, which is shared, as it may be large."""

    x: SparseRows
    classes: Ints
    weights: Floats
    rows: Ints

    def blocks(self) -> Iterator[tuple[Ints, SparseRows]]:
        """Yield some of the rows at a time: their numbers and their inputs."""
        step = _BATCH * max(1, _BLOCK_CELLS // _BATCH * len(self.x) // (len(self.x.columns) + 1))
        for start in range(0, len(self.rows), step):
            yield (rows := self.rows[start : start + step]), self.x.take(rows)

    def loss(self, layers: Layers) -> float:
        """Return the weighted mean of −log P(the row's class)."""
        own = [
            shares[np.arange(len(places)), self.classes[rows[places]]]
            for rows, x in self.blocks()
            for places, shares in layers.probabilities(x)
        ]
        losses = -np.log(np.concatenate(own) + 1e-12)
        return float(np.average(losses, weights=self.weights[self.rows]))


@frozen(eq=False)
class _Trainer:
    """AdaGrad on small batches, with dropout. A step touches only the inputs that its batch has."""

    is_ngram: Bools
    """For each input."""
    n_features: int
    n_hidden: int
    n_classes: int
    seed: int

    def epochs(self, examples: _Examples) -> Iterator[Layers]:
        """Yield, after each epoch, a running average of the weights, which is steadier."""
        rng = np.random.default_rng(self.seed)
        layers = self._start(examples, rng)
        average = Layers(*(array.copy() for array in layers))
        # Summed squares of gradients. The weights from one input share theirs, which is quicker.
        shapes = [(len(self.is_ngram), 1), *(array.shape for array in layers[1:])]
        squares = Layers(*(np.full(shape, 1e-8, dtype=np.float32) for shape in shapes))
        n_rows = len(examples.rows)
        passes = math.ceil(_FEWEST_BATCHES * _BATCH / n_rows)
        share = 1.0
        while True:
            order = examples.rows[rng.permutation(passes * n_rows) % n_rows]
            for start in range(0, len(order), _BATCH):
                self._step(layers, squares, examples, order[start : start + _BATCH], rng)
            for mean, array in zip(average, layers, strict=True):
                mean += share * (array - mean)
            share = _AVERAGING
            yield average

    def _start(self, examples: _Examples, rng: np.random.Generator) -> Layers:
        """Return random weights under which each class has about its share of the rows."""
        rows = examples.rows
        spreads = np.where(self.is_ngram, _NGRAM_START, max(self.n_features, 1) ** -0.5)
        is_trained = np.zeros(len(spreads), dtype=bool)
        for _, x in examples.blocks():
            is_trained[x.columns[x.values != 0]] = True
        spreads[~is_trained] = 0  # they are to have no effect
        totals = np.bincount(examples.classes[rows], examples.weights[rows], self.n_classes)
        arrays = (
            rng.standard_normal((len(spreads), self.n_hidden), np.float32) * spreads[:, np.newaxis],
            rng.normal(0, 0 if self.is_ngram.all() else 0.5, self.n_hidden),
            rng.normal(0, self.n_hidden**-0.5, (self.n_hidden, self.n_classes)),
            np.log(totals / len(rows) + 1e-12),
        )
        return Layers(*(array.astype(np.float32) for array in arrays))

    def _step(
        self,
        layers: Layers,
        squares: Layers,
        examples: _Examples,
        rows: Ints,
        rng: np.random.Generator,
    ) -> None:
        x, classes, weights = examples.x.take(rows), examples.classes[rows], examples.weights[rows]
        rates = np.where(self.is_ngram[x.columns], _NGRAM_DROPOUT, 0)
        x = evolve(x, values=x.values * _dropout(rates.shape, rates, rng))
        kept = _dropout((len(x), self.n_hidden), _HIDDEN_DROPOUT, rng)
        used, (first, *others) = _gradients(layers, x, classes, weights / _BATCH, kept)

        squares.hidden_weights[used] += np.square(first).mean(axis=1, keepdims=True)
        steps = _HIDDEN_RATE / np.sqrt(squares.hidden_weights[used])
        layers.hidden_weights[used] -= first * steps
        for array, summed, gradient in zip(layers[1:], squares[1:], others, strict=True):
            summed += np.square(gradient)
            array -= _OUTPUT_RATE * gradient / np.sqrt(summed)


def _gradients(
    layers: Layers, x: SparseRows, classes: Ints, weights: Floats, kept: Floats
) -> tuple[Ints, Layers]:
    """Return the inputs in use, and the gradients of Σ weight · −log P(class) for those inputs.

    ``kept`` is a (rows, hidden units) factor on the hidden units' outputs.
    """
    used, block = dense_block(x, layers.hidden_weights)
    activity = np.tanh(block @ layers.hidden_weights[used] + layers.hidden_biases)
    hidden = activity * kept
    errors = softmax(hidden @ layers.output_weights + layers.output_biases)
    errors[np.arange(len(x)), classes] -= 1
    errors *= weights.astype(errors.dtype)[:, np.newaxis]
    errors[np.abs(errors) < 1e-15] = 0  # processors are very slow on the tiniest floats
    hidden_errors = (errors @ layers.output_weights.T) * kept * (1 - np.square(activity))
    return used, Layers(
        block.T @ hidden_errors, hidden_errors.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
    )


def _dropout(shape: tuple[int, ...], rate: Floats | float, rng: np.random.Generator) -> Floats:
    """Return random factors with a mean of 1, of which a share ``rate`` are 0."""
    return np.divide(rng.random(shape, np.float32) >= rate, 1 - rate, dtype=np.float32)
