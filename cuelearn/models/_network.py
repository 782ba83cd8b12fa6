"""A neural network with one hidden layer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats, Ints, distinct, first_maximum
from cuelearn.data import Dataset, Schema
from cuelearn.models._inputs import BlockwiseModel, Inputs, SparseRows, read_inputs, vectors
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._shares import softmax

_BLOCK_ROWS = 64
_LARGEST = 1e30  # of a saved weight, so that sums stay finite


class Layers(NamedTuple):
    """scores = tanh(x · hidden_weights + hidden_biases) · output_weights + output_biases"""

    hidden_weights: Floats
    """(inputs, hidden units)"""
    hidden_biases: Floats
    output_weights: Floats
    """(hidden units, classes)"""
    output_biases: Floats

    def probabilities(self, x: SparseRows) -> Iterator[tuple[Ints, Floats]]:
        """Yield a few rows' numbers at a time, and their (rows, classes) probabilities."""
        for start in range(0, len(x), _BLOCK_ROWS):
            rows = np.arange(start, min(start + _BLOCK_ROWS, len(x)))
            used, block = dense_block(x.take(rows), self.hidden_weights)
            hidden = np.tanh(block @ self.hidden_weights[used] + self.hidden_biases)
            yield rows, softmax(hidden @ self.output_weights + self.output_biases)


@frozen(eq=False, repr=False)
class NetworkModel(BlockwiseModel):
    """Inputs feed a layer of tanh units, and these a softmax.

    :class:`NetworkClassifier` learns it.

    Attributes:
        schema: The features and the classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
        epochs: For how many passes over the rows it was trained.
    """

    _KIND: ClassVar[str] = "network"

    _inputs: tuple[Inputs, ...]
    _layers: Layers
    epochs: int

    def _decisions(self, data: Dataset) -> Iterator[tuple[Floats, Ints]]:
        for x in vectors(self._inputs, data, np.arange(len(data))):
            for _, probabilities in self._layers.probabilities(x):
                yield probabilities, first_maximum(probabilities)

    def _to_json(self) -> dict[str, Any]:
        inputs = [own.to_json() for own in self._inputs]
        return {"epochs": self.epochs, "inputs": inputs, **self._layers._asdict()}

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> NetworkModel:
        inputs = read_inputs(saved["inputs"], schema, counted=False)
        n_inputs, n_classes = sum(own.size for own in inputs), len(schema.classes)
        n_hidden = len(saved["hidden_biases"].floats(None))
        shapes = (n_inputs, n_hidden), (n_hidden,), (n_hidden, n_classes), (n_classes,)
        arrays = []
        for key, shape in zip(Layers._fields, shapes, strict=True):
            arrays.append(saved[key].floats(*shape))
            if (np.abs(arrays[-1]) > _LARGEST).any():
                raise saved[key].error(f"a weight must lie within ±{_LARGEST:g}.")
        return cls(schema, inputs, Layers(*arrays), saved["epochs"].integer())


def dense_block(x: SparseRows, weights: Floats) -> tuple[Ints, Floats]:
    """Return the inputs that a few rows use, and a (rows, those inputs) table of their values."""
    used, places = distinct(x.columns, len(weights))
    block = np.zeros((len(x), len(used)), dtype=weights.dtype)
    block[x.rows, places] = x.values
    return used, block
