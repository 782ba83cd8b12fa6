"""Train the layers of a network, epoch after epoch."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn.models import Layers, SparseRows, dense_block, softmax

_BATCH = 64
_BLOCK_CELLS = 2**18
_FEWEST_BATCHES = 16  # in an epoch; a small data set is passed through several times
_HIDDEN_RATE, _OUTPUT_RATE = 0.05, 0.1
_NGRAM_DROPOUT, _HIDDEN_DROPOUT = 0.3, 0.2
_NGRAM_START = 0.05  # small, since a rare n-gram keeps much of its random start
_AVERAGING = 0.4  # the latest epoch's share in the running average of the weights


@frozen(eq=False)
class Examples:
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
class Trainer:
    """AdaGrad on small batches, with dropout. A step touches only the inputs that its batch has."""

    is_ngram: Bools
    """For each input."""
    n_features: int
    n_hidden: int
    n_classes: int
    seed: int

    def epochs(self, examples: Examples) -> Iterator[Layers]:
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

    def _start(self, examples: Examples, rng: np.random.Generator) -> Layers:
        """Return random weights under which each class has about its share of the rows."""
        rows = examples.rows
        spreads = np.where(self.is_ngram, _NGRAM_START, max(self.n_features, 1) ** -0.5)
        is_trained = np.zeros(len(spreads), dtype=bool)
        for _, x in examples.blocks():
            is_trained[x.columns[x.values != 0]] = True
        spreads *= is_trained  # the others stay silent
        totals = np.bincount(examples.classes[rows], examples.weights[rows], self.n_classes)
        arrays = (
            rng.standard_normal((len(spreads), self.n_hidden), np.float32) * spreads[:, np.newaxis],
            rng.normal(0, 0.5 * (not self.is_ngram.all()), self.n_hidden),
            rng.normal(0, self.n_hidden**-0.5, (self.n_hidden, self.n_classes)),
            np.log(totals / len(rows) + 1e-12),
        )
        return Layers(*(array.astype(np.float32) for array in arrays))

    def _step(
        self,
        layers: Layers,
        squares: Layers,
        examples: Examples,
        rows: Ints,
        rng: np.random.Generator,
    ) -> None:
        x, classes, weights = examples.x.take(rows), examples.classes[rows], examples.weights[rows]
        rates = self.is_ngram[x.columns] * _NGRAM_DROPOUT
        x = evolve(x, values=x.values * _dropout(rates.shape, rates, rng))
        kept = _dropout((len(x), self.n_hidden), _HIDDEN_DROPOUT, rng)
        used, (first, *others) = _gradients(layers, x, classes, weights / _BATCH, kept)

        squares.hidden_weights[used] += np.square(first).mean(axis=1, keepdims=True)
        layers.hidden_weights[used] -= first * (
            _HIDDEN_RATE / np.sqrt(squares.hidden_weights[used])
        )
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
    blame = (errors @ layers.output_weights.T) * kept * (1 - np.square(activity))
    return used, Layers(block.T @ blame, blame.sum(axis=0), hidden.T @ errors, errors.sum(axis=0))


def _dropout(shape: tuple[int, ...], rate: Floats | float, rng: np.random.Generator) -> Floats:
    """Return random factors with a mean of 1, of which a share ``rate`` are 0."""
    return np.divide(rng.random(shape, np.float32) >= rate, 1 - rate, dtype=np.float32)
