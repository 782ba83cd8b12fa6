"""A model that derives learned features and hands them to another model."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar

from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import ModelError, quoted
from cuelearn.data import Dataset, Feature, Schema
from cuelearn.models._explanation import Explanation
from cuelearn.models._model import Model, Record
from cuelearn.models._readable import ReadableModel
from cuelearn.models.composite._transforms import TRANSFORMS, Transform, conformed
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.statistical._equality import ComparedAsSaved


@frozen(eq=False, repr=False)
class PipelineModel(ComparedAsSaved):
    """Derives learned features from the raw columns, and asks another model about them.

    :class:`PipelineClassifier` and :class:`StackedClassifier` learn it.

    Attributes:
        schema: The raw features and the classes.
        final: The model of the derived features.
    """

    _KIND: ClassVar[str] = "pipeline"

    _transforms: tuple[Transform, ...]
    final: Model

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        _, needed = self._plan
        return tuple(name for name in self.schema.feature_names if name in needed)

    @property
    def size(self) -> int | None:
        return self.final.size

    def explain(self, record: Record) -> Explanation:
        """Say why a record gets its class, if ``final`` is a tree or a rule set.

        Args:
            record: A dict of the raw features' values.

        Returns:
            The reasons, in terms of the derived features.
        """
        if not isinstance(self.final, ReadableModel | PipelineModel):
            kind = type(self.final).__name__
            raise ModelError(f"Only a tree or a rule set can explain; this ends in a {kind}.")
        return self.final.explain(self._derive(self._one_row(record)).records()[0])

    def __str__(self) -> str:
        return str(self.final)

    def _probabilities(self, data: Dataset) -> Floats:
        return self.final._probabilities(self._derive(data))

    def _winners(self, data: Dataset) -> Ints:
        return self.final._winners(self._derive(data))

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        return self.final._decide(self._derive(data))

    def _to_json(self) -> dict[str, Any]:
        transforms = [{"kind": each._KIND, **each._to_json()} for each in self._transforms]
        return {"transforms": transforms, "final": self.final}

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> PipelineModel:
        available = {feature.name: feature for feature in schema.features}
        transforms = []
        for item in saved["transforms"]:
            kind = TRANSFORMS[item["kind"].choice(TRANSFORMS, "kind of transform")]
            transforms.append(transform := kind._from_json(item))
            check_supplied(transform.inputs, available, item)
            available.update({feature.name: feature for feature in transform.outputs})
        final = Model._load(saved["final"])
        check_supplied(final.schema.features, available, saved["final"])
        if final.schema.classes != schema.classes:
            raise saved["final"].error("its classes must be the pipeline's, in the same order.")
        return cls(schema, tuple(transforms), final)

    def _derive(self, data: Dataset) -> Dataset:
        """Return aligned data as the final model reads them."""
        columns = dict(zip(data.feature_names, data.encoded, strict=True))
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


def check_supplied(
    needed: Iterable[Feature], available: Mapping[str, Feature], saved: JsonReader
) -> None:
    """Refuse a saved part of a model that reads a feature which nothing gives it."""
    for feature in needed:
        if feature.name not in available or available[feature.name].kind != feature.kind:
            raise saved.error(f"there is no {feature.kind} feature {quoted(feature.name)} to read.")


def opened(schema: Schema, names: Container[str]) -> Schema:
    """Return the schema, with these features open: their unseen values are told from missing."""
    features = (
        evolve(feature, open=True)
        if feature.name in names and feature.kind == "nominal"
        else feature
        for feature in schema.features
    )
    return evolve(schema, features=tuple(features))
