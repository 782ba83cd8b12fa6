"""A model for labels that are pairs, made of a model for each part."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, TypeGuard

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints, first_maximum
from cuelearn._errors import quoted
from cuelearn.data import Dataset, Feature, NominalColumn, Schema, Value
from cuelearn.models._inputs import BlockwiseModel
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._model import Model, inputs_of, listing_only, values_read
from cuelearn.models._pipeline import check_supplied, conformed

# Far below any probability that matters. They rank the allowed pairs when the two models, as trees
# may, give them all 0: by the first part if they can, and then by the pair's prior.
_FIRST_FLOOR, _SECOND_FLOOR = 1e-15, 1e-6
_BLOCK_CELLS = 2**20


@frozen(eq=False, repr=False)
class ChainedModel(BlockwiseModel):
    """P((a, b) | row) ∝ P(a | row) · P(b | row, a), over the allowed pairs.

    :class:`ChainedClassifier` learns it.

    Attributes:
        schema: The features, and the pairs as classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
        first: The model that gives P(a | row).
        second: The model that gives P(b | row, a). It reads a as one more feature, which is named
            as the target of ``first``.
    """

    _KIND: ClassVar[str] = "chained"

    first: Model
    second: Model
    _priors: Floats
    """For each class, at most 1; 0 for a pair that is not allowed."""

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        used = {*self.first.features_used, *self.second.features_used}
        return tuple(name for name in self.schema.feature_names if name in used)

    @property
    def size(self) -> int | None:
        first, second = self.first.size, self.second.size
        return None if first is None or second is None else first + second

    def _decisions(self, data: Dataset) -> Iterator[tuple[Floats, Ints]]:
        allowed, firsts, seconds = self._pairs
        link = self.first.schema.target
        n_firsts = len(link.values)
        step = max(1, _BLOCK_CELLS // (n_firsts * (len(self.second.classes) + len(data.encoded))))
        for start in range(0, len(data), step):
            rows = np.arange(start, min(start + step, len(data)))
            of_first = _ask(self.first, data.take(rows))[:, firsts] + _FIRST_FLOOR
            # The second model sees each row once with each first part.
            supposed = NominalColumn(link, np.tile(np.arange(n_firsts), len(rows)))
            of_second = _ask(self.second, data.take(rows.repeat(n_firsts)), supposed)
            given = of_second.reshape(len(rows), n_firsts, -1)[:, firsts, seconds]
            scores = np.zeros((len(rows), len(self.schema.classes)))
            scores[:, allowed] = of_first * (given + _SECOND_FLOOR * self._priors[allowed])
            scores /= scores.sum(axis=1, keepdims=True)
            yield scores, first_maximum(scores)

    def _trimmed(self) -> ChainedModel:
        first, second = self.first._trimmed(), self.second._trimmed()
        schema = listing_only(self.schema, values_read([*inputs_of(first), *inputs_of(second)]))
        return evolve(self, schema=schema, first=first, second=second)

    def _to_json(self) -> dict[str, Any]:
        return {"priors": self._priors, "first": self.first, "second": self.second}

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> ChainedModel:
        first, second = Model._load(saved["first"]), Model._load(saved["second"])
        link = first.schema.target
        available = {feature.name: feature for feature in schema.features}
        if link.name in available:
            raise saved["first"].error("its target must not have the name of a feature.")
        check_supplied(first.schema.features, available, saved["first"])
        check_supplied(second.schema.features, {**available, link.name: link}, saved["second"])
        priors = saved["priors"].floats(len(schema.classes), at_least=0)
        if not 1e-100 <= priors.max() <= 1:
            raise saved["priors"].error("the largest prior must be above 0 and at most 1.")
        for label, prior in zip(schema.classes, priors, strict=True):
            if prior and not can_compose(label, link, second.schema.target):
                raise saved.error(f"{quoted(label)} is not a class of first and one of second.")
        return cls(schema, first, second, priors)

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints, Ints]:
        """The allowed classes, and their parts' places among the classes of the two models."""
        allowed = self._priors.nonzero()[0]
        pairs: list[Any] = [self.schema.classes[code] for code in allowed]
        firsts = np.array([self.first.schema.target.codes[a] for a, _ in pairs])
        seconds = np.array([self.second.schema.target.codes[b] for _, b in pairs])
        return allowed, firsts, seconds


def is_pair(label: object) -> TypeGuard[tuple[Value, Value]]:
    return isinstance(label, tuple) and len(label) == 2


def can_compose(label: Value, first: Feature, second: Feature) -> bool:
    """Say whether a label is a pair of a value of each of two targets."""
    return is_pair(label) and label[0] in first.codes and label[1] in second.codes


def _ask(model: Model, data: Dataset, *extra: NominalColumn) -> Floats:
    columns = {column.feature.name: column for column in (*data.encoded, *extra)}
    features = map(model.schema.feature, model.features_used)
    return model._probabilities(conformed(columns, features, len(data)))
