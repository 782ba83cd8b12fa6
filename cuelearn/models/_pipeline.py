"""A model that derives learned features and hands them to another model."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Feature, Schema
from cuelearn.models._model import Model
from cuelearn.models._transforms import Transform, conformed


@frozen(eq=False, repr=False)
class PipelineModel(Model):
    """Predicts from the raw columns. ``final`` is the model of the derived ones."""

    _transforms: tuple[Transform, ...]
    final: Model

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        _, needed = self._plan
        return tuple(name for name in self.schema.feature_names if name in needed)

    @property
    def size(self) -> int | None:
        return self.final.size

    def __str__(self) -> str:
        return str(self.final)

    def _probabilities(self, data: Dataset) -> Floats:
        return self.final._probabilities(self._derive(data))

    def _winners(self, data: Dataset) -> Ints:
        return self.final._winners(self._derive(data))

    def _derive(self, data: Dataset) -> Dataset:
        """Return aligned data as the final model reads them."""
        columns = dict(zip(data.feature_names, data._columns, strict=True))
        for transform, wanted in self._plan[0]:
            derived = transform._derive(conformed(columns, transform.inputs, len(data)), wanted)
            columns.update({column.feature.name: column for column in derived})
        features = map(self.final.schema.feature, self.final.features_used)
        return conformed(columns, features, len(data))

    @cached_property
    def _plan(self) -> tuple[list[tuple[Transform, set[str]]], set[str]]:
        """The transforms that matter, each with the outputs that do, and the raw features read."""
        needed = set(self.final.features_used)
        stages = []
        for transform in reversed(self._transforms):
            wanted = needed.intersection(feature.name for feature in transform.outputs)
            if wanted:
                stages.append((transform, wanted))
                needed = (needed - wanted) | {feature.name for feature in transform.inputs}
        return stages[::-1], needed


def opened(schema: Schema, readers: Iterable[Feature]) -> Schema:
    """Return the schema, open wherever a part of the model tells unseen values from missing."""
    names = {feature.name for feature in readers if feature.open}
    features = (
        evolve(feature, open=True) if feature.name in names else feature
        for feature in schema.features
    )
    return Schema(tuple(features), schema.target)
