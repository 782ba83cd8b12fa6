"""Learned features: frozen recipes that derive new columns from old ones."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import frozen

from cuelearn._arrays import Floats
from cuelearn._pickling import Pickled
from cuelearn.data import (
    UNKNOWN,
    Column,
    Dataset,
    Feature,
    NominalColumn,
    NumericColumn,
    TextColumn,
    Value,
    conform,
    encode,
)
from cuelearn.models._model import Model
from cuelearn.models.json._reader import JsonReader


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
    def _derive(self, data: Dataset, wanted: Collection[str]) -> Iterable[Column]:
        """Return at least the wanted outputs, for data aligned to the inputs."""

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

    def _derive(self, data: Dataset, wanted: Collection[str]) -> Iterator[Column]:
        (column,) = data.encoded
        assert isinstance(column, NominalColumn)
        results = self._results
        assert not isinstance(results, TextColumn)
        if isinstance(results, NumericColumn):
            yield NumericColumn(self.output, results.numbers.take(column.codes))
        else:
            yield NominalColumn(self.output, results.codes.take(column.codes))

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

    def _derive(self, data: Dataset, wanted: Collection[str]) -> Iterator[Column]:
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

    def _derive(self, data: Dataset, wanted: Collection[str]) -> Iterator[Column]:
        return self.columns(self.model._probabilities(data))

    def columns(self, probabilities: Floats) -> Iterator[Column]:
        """Return the outputs, given (rows, classes) probabilities."""
        return map(NumericColumn, self.outputs, probabilities.round(self.decimals).T.copy())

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
