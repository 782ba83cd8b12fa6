"""A model that derives learned features for another model, and the recipes for those features."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import ModelError, quoted
from cuelearn._pickling import Pickled
from cuelearn.data import (
    UNKNOWN,
    Column,
    Dataset,
    Feature,
    NominalColumn,
    NumericColumn,
    Schema,
    TextColumn,
    Value,
    conform,
    encode,
)
from cuelearn.models._explanation import Explanation
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._model import (
    Model,
    Record,
    inputs_of,
    listing_only,
    takes_any_keys,
    values_read,
)
from cuelearn.models._readable import ReadableModel


@frozen(eq=False, repr=False)
class PipelineModel(Model):
    """Derives learned features from the raw columns, and asks another model about them.

    :class:`PipelineClassifier` and :class:`StackedClassifier` learn it.

    Attributes:
        schema: The raw features and the classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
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

    @takes_any_keys
    def explain(self, record: Record) -> Explanation:
        """Say why a record gets its class, if ``final`` is readable.

        Args:
            record: A dict of the raw features' values.

        Returns:
            The reasons, in terms of the derived features.
        """
        if not isinstance(self.final, ReadableModel | PipelineModel):
            kind = type(self.final).__name__
            raise ModelError(
                f"Only a tree, rules or a scorecard can explain; this ends in a {kind}."
            )
        columns = self._columns(row := self._one_row(record))
        derived = {
            n: c.cells()[0] for n, c in columns.items() if all(c is not r for r in row.encoded)
        }
        return self.final.explain({**record, **derived})

    def __str__(self) -> str:
        return str(self.final)

    def _probabilities(self, data: Dataset) -> Floats:
        return self.final._probabilities(self._derive(data))

    def _winners(self, data: Dataset) -> Ints:
        return self.final._winners(self._derive(data))

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        return self.final._decide(self._derive(data))

    def _trimmed(self) -> PipelineModel:
        final, used = self.final._trimmed(), [transform for transform, _ in self._plan[0]]
        transforms = tuple(each._trimmed(each in used) for each in self._transforms)
        read = [*inputs_of(final), *(f for each in transforms for f in each.inputs)]
        needed = values_read(feature for feature in read if feature.name in self.features_used)
        schema = listing_only(self.schema, needed)
        return evolve(self, schema=schema, transforms=transforms, final=final)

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
        return conformed(self._columns(data), inputs_of(self.final), len(data))

    def _columns(self, data: Dataset) -> dict[str, Column]:
        columns = dict(zip(data.feature_names, data.encoded, strict=True))
        for transform, wanted in self._plan[0]:
            derived = transform.derive(conformed(columns, transform.inputs, len(data)), wanted)
            columns.update({column.feature.name: column for column in derived})
        return columns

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


class Transform(Pickled, ABC):
    """A recipe for features. An output that has an input's name takes its place."""

    __slots__ = ()

    _KIND: ClassVar[str]

    @property
    @abstractmethod
    def inputs(self) -> tuple[Feature, ...]:
        """The features that it reads, with the values that it knows."""

    @property
    @abstractmethod
    def outputs(self) -> tuple[Feature, ...]:
        """The features that it makes."""

    @abstractmethod
    def derive(self, data: Dataset, wanted: Collection[str]) -> Iterable[Column]:
        """Return at least the wanted outputs, for data aligned to the inputs."""

    def _trimmed(self, is_used: bool) -> Transform:
        """Return this recipe without the values of the data that its model can spare."""
        return self

    @abstractmethod
    def _to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def _from_json(cls, saved: JsonReader) -> Transform: ...


@frozen(eq=False)
class Lookup(Transform):
    """A table from the values of a nominal feature to numbers, or to other nominal values.

    A value that is not in the table gives ``default``, and a missing one stays missing. A result
    of None is unknown.
    """

    _KIND: ClassVar[str] = "lookup"

    source: str
    output: Feature
    table: Mapping[Value, Value | None]
    default: Value | None = None

    @cached_property
    def inputs(self) -> tuple[Feature, ...]:
        return (Feature(self.source, "nominal", tuple(self.table), open=True),)

    @property
    def outputs(self) -> tuple[Feature, ...]:
        return (self.output,)

    def derive(self, data: Dataset, wanted: Collection[str]) -> Iterator[Column]:
        (column,) = data.encoded
        assert isinstance(column, NominalColumn)
        results = self._results
        assert not isinstance(results, TextColumn)
        if isinstance(results, NumericColumn):
            yield NumericColumn(self.output, results.numbers.take(column.codes))
        else:
            yield NominalColumn(self.output, results.codes.take(column.codes))

    def _trimmed(self, is_used: bool) -> Lookup:
        return self if is_used else Lookup(self.source, evolve(self.output, values=()), {})

    def _to_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "output": self.output,
            "table": [{"value": value, "result": result} for value, result in self.table.items()],
            "default": self.default,
        }

    @classmethod
    def _from_json(cls, saved: JsonReader) -> Lookup:
        output = saved["output"].feature()
        if output.kind == "text":
            raise saved["output"].error("a lookup's output must be nominal or numeric.")

        def result(given: JsonReader | None) -> Value | None:
            if given is None:
                return None
            return (
                given.number() if output.kind == "numeric" else given.choice(output.codes, "value")
            )

        pairs = [(entry["value"].value(), result(entry.get("result"))) for entry in saved["table"]]
        saved["table"].check_distinct(value for value, _ in pairs)
        return cls(saved["source"].string(), output, dict(pairs), result(saved.get("default")))

    @cached_property
    def _results(self) -> Column:
        """The result for each code of the source, then for another value, then for unknown."""
        cells = [*self.table.values(), self.default, None]
        return conform(encode(self.output.name, cells, self.output.kind), self.output)


@frozen(eq=False)
class WordPresence(Transform):
    """A True or False feature, named ``source:word``, for each of some words of a text."""

    _KIND: ClassVar[str] = "words"

    source: str
    words: tuple[str, ...]

    @property
    def inputs(self) -> tuple[Feature, ...]:
        return (Feature(self.source, "text"),)

    @cached_property
    def outputs(self) -> tuple[Feature, ...]:
        return tuple(
            Feature(f"{self.source}:{word}", "nominal", (False, True), declared=True)
            for word in self.words
        )

    def derive(self, data: Dataset, wanted: Collection[str]) -> Iterator[Column]:
        (text,) = data.encoded
        assert isinstance(text, TextColumn)
        absent = np.where(text.missing, UNKNOWN, 0).astype(np.int32)
        for word, feature in zip(self.words, self.outputs, strict=True):
            if feature.name in wanted:
                codes = absent.copy()
                if word in text.word_codes:
                    codes[text.token_rows[text.codes == text.word_codes[word]]] = 1
                yield NominalColumn(feature, codes)

    def _to_json(self) -> dict[str, Any]:
        return {"source": self.source, "words": self.words}

    @classmethod
    def _from_json(cls, saved: JsonReader) -> WordPresence:
        return cls(saved["source"].string(), read_words(saved["words"]))


@frozen(eq=False)
class Probabilities(Transform):
    """A numeric feature for each class of a model: the probability that the model gives it.

    Rounding makes the negligible ones equal. Otherwise a learner that ranks or scales a feature
    would take 1e-40 against 1e-30 for evidence.
    """

    _KIND: ClassVar[str] = "probabilities"

    model: Model
    names: tuple[str, ...]
    """One for each of ``model.schema.classes``."""
    decimals: int

    @cached_property
    def inputs(self) -> tuple[Feature, ...]:
        return tuple(map(self.model.schema.feature, self.model.features_used))

    @cached_property
    def outputs(self) -> tuple[Feature, ...]:
        return tuple(Feature(name, "numeric") for name in self.names)

    def derive(self, data: Dataset, wanted: Collection[str]) -> Iterator[Column]:
        return self.columns(self.model._probabilities(data))

    def columns(self, probabilities: Floats) -> Iterator[Column]:
        """Return the outputs, given (rows, classes) probabilities."""
        return map(NumericColumn, self.outputs, probabilities.round(self.decimals).T.copy())

    def _trimmed(self, is_used: bool) -> Probabilities:
        return evolve(self, model=self.model._trimmed())

    def _to_json(self) -> dict[str, Any]:
        return {"names": self.names, "decimals": self.decimals, "model": self.model}

    @classmethod
    def _from_json(cls, saved: JsonReader) -> Probabilities:
        model = Model._load(saved["model"])
        saved["names"].items(len(model.schema.classes))
        return cls(model, read_words(saved["names"]), saved["decimals"].integer(1, 15))


TRANSFORMS: dict[str, type[Transform]] = {
    kind._KIND: kind for kind in (Lookup, WordPresence, Probabilities)
}


def read_words(saved: JsonReader) -> tuple[str, ...]:
    """Return a saved list of distinct strings."""
    words = tuple(word.string() for word in saved)
    saved.check_distinct(words)
    return words


def conformed(columns: Mapping[str, Column], features: Iterable[Feature], n_rows: int) -> Dataset:
    """Return the columns of these names as a data set that is aligned to these features."""
    return Dataset(tuple(conform(columns[feature.name], feature) for feature in features), n_rows)
