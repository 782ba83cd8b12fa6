"""One model for each value of a column, as one model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, field, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError, ModelError, Option, quoted, suggestion
from cuelearn.data import Dataset, Feature, NominalColumn, Schema, Value, is_missing
from cuelearn.models._condition import Condition
from cuelearn.models._explanation import Explanation
from cuelearn.models._model import Model, Record, takes_any_keys
from cuelearn.models._readable import ReadableModel
from cuelearn.models.composite._parts import class_places, labelled_rows_for, rows_for
from cuelearn.models.composite._sections import read_section, section_json, section_lines
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.text._literals import literal


@frozen(repr=False)
class PerKeyModel(ReadableModel):
    """A model for each value of one feature, such as a tree for each homograph.

    If its models are trees or rule sets, it prints with a section for each, explains itself and
    can be exported. Get one from :class:`PerKeyClassifier`, :func:`parse_model` or
    :func:`load_model`.

    Attributes:
        schema: The features and the classes. To stay small, it lists only the values that matter.
        key: The name of the feature that chooses the model.
        models: The model for each value of the key.
        fallback: The model for any other value, or None if that is an error.
    """

    _KIND: ClassVar[str] = "per_key"

    key: str
    models: Mapping[Value, Model] = field(hash=False)
    fallback: Model | None = None

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        used = {self.key}.union(*(model.features_used for model in self._sections))
        return tuple(name for name in self.schema.feature_names if name in used)

    @property
    def size(self) -> int | None:
        """The sum of the models' sizes; None if they have none."""
        sizes = [model.size for model in self._sections]
        return None if None in sizes else sum(filter(None, sizes))

    @takes_any_keys
    def predict_one(self, record: Record) -> Any:
        return self._model_for(record).predict_one(record)

    @takes_any_keys
    def explain(self, record: Record) -> Explanation:
        model, cell = self._readable(self._model_for(record)), record[self.key]
        inner = evolve(model.explain(record), ranking=tuple(self.rank(record)))
        if cell not in self.models:
            note = self._unknown_note(self.key, cell, "the fallback decided")
            unknown = ((self.key, cell), *inner.unknown)
            return evolve(inner, unknown=unknown, notes=(note, *inner.notes))
        chosen = Condition(self.key, "=", cell)._for(self.schema.feature(self.key))
        rules = (evolve(rule, conditions=(chosen, *rule.conditions)) for rule in inner.rules)
        return evolve(inner, rules=tuple(rules))

    def __repr__(self) -> str:
        return f"<PerKeyModel: {self._summary}>"

    @property
    def _summary(self) -> str:
        count = f"{len(self.models):,} model{'s' * (len(self.models) != 1)}"
        return f"{count} by {literal(self.key)}{', and a fallback' * (self.fallback is not None)}"

    @property
    def _sections(self) -> list[Model]:
        return [*self.models.values(), *filter(None, [self.fallback])]

    @property
    def _is_readable(self) -> bool:
        return all(isinstance(model, ReadableModel) for model in self._sections)

    @property
    def _refuses_rows(self) -> bool:
        return self.fallback is None

    def _refused(self, data: Dataset) -> Bools:
        return (self._places(data) < 0) & self._refuses_rows

    @staticmethod
    def _readable(model: Model) -> ReadableModel:
        if not isinstance(model, ReadableModel):
            kind = type(model).__name__
            raise ModelError(f"This needs trees or rule sets, but a key's model is a {kind}.")
        return model

    @property
    def _has_counts(self) -> bool:
        return any(self._readable(model)._has_counts for model in self._sections)

    def _all_conditions(self) -> Iterator[Condition]:
        yield from (Condition(self.key, "=", value) for value in self.models)
        for model in self._sections:
            yield from self._readable(model)._all_conditions()

    def _credits(self) -> Iterator[tuple[str, float]]:
        for model in map(self._readable, self._sections):
            yield from model._credits() if model._has_counts else ()

    def _lines(self, counts: bool) -> Iterator[str]:
        titles = [f"for {Condition(self.key, '=', value)}" for value in self.models]
        titles += [f"for any other {literal(self.key)}"] * (self.fallback is not None)
        return section_lines(titles, list(map(self._readable, self._sections)), counts)

    def _recounted(self, data: Dataset) -> PerKeyModel:
        rows_of = {id(model): rows for model, rows in self._groups(data)}

        def recounted(model: Model) -> Model:
            rows = rows_of.get(id(model), np.empty(0, dtype=np.intp))
            return self._readable(model)._recounted(labelled_rows_for(model, data, rows))

        models = {value: recounted(model) for value, model in self.models.items()}
        schema = evolve(self.schema, target=data.schema.target)
        return PerKeyModel(schema, self.key, models, self.fallback and recounted(self.fallback))

    def _to_json(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "models": [section_json(m, self.schema, value) for value, m in self.models.items()],
            "fallback": self.fallback and section_json(self.fallback, self.schema),
        }

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> PerKeyModel:
        nominal = [feature.name for feature in schema.features if feature.kind == "nominal"]
        key = saved["key"].choice(nominal, "nominal feature")
        known = schema.feature(key).codes
        values = [member["for"].choice(known, "key") for member in saved["models"]]
        saved["models"].check_distinct(values)
        if not values:
            raise saved["models"].error("there must be at least one model.")
        models = (read_section(member, schema) for member in saved["models"])
        fallback = (member := saved.get("fallback")) and read_section(member, schema)
        return cls(schema, key, dict(zip(values, models, strict=True)), fallback or None)

    def _model_for(self, record: Record) -> Model:
        try:
            model = self.models.get(record[self.key], self.fallback)
        except (LookupError, TypeError):
            self._check_record(record, [self.key])
            raise
        if model is None:
            cell = record[self.key]
            if is_missing(cell):
                raise self._no_model(f"a row in which {quoted(self.key)} is unknown.")
            hint = suggestion(cell, self.models, "There are models for")
            raise self._no_model(f"{quoted(self.key)} = {quoted(cell)}. {hint}")
        return model

    def _no_model(self, which: str) -> DataError:
        remedy = "To give such rows a class, fit with ", Option("fallback"), "."
        return DataError(f"There is no model for {which} ", *remedy, column=self.key)

    def _align(self, X: Any, owner: str = "the model") -> Dataset:
        data = super()._align(X, owner)
        self._refuse_keys(X, self._refused(data).nonzero()[0], owner)
        return data

    def _refuse_keys(self, X: Any, rows: Ints, owner: str) -> None:
        """Name the key of the first of these rows without a model. Aligned data have lost it."""
        if len(rows):
            column = self._find(X, [self.schema.feature(self.key)], owner)[0][0]
            self._model_for({self.key: column.take(rows[:1]).cells()[0]})

    def _places(self, data: Dataset) -> Ints:
        """Return the place among ``models`` of each row's key, or -1."""
        column = data.column(self.key)
        assert isinstance(column, NominalColumn)
        return self._lookup.take(column.codes)

    @cached_property
    def _lookup(self) -> Ints:
        feature: Feature = self.schema.feature(self.key)
        lookup = np.full(len(feature.values) + 2, -1)
        lookup[[feature.codes[value] for value in self.models]] = range(len(self.models))
        return lookup

    def _groups(self, data: Dataset) -> Iterator[tuple[Model, Ints]]:
        """Yield each model that has rows, with those rows."""
        places, models = self._places(data) + 1, [self.fallback, *self.models.values()]
        ends = np.bincount(places, minlength=len(models)).cumsum()[:-1]
        for model, rows in zip(models, np.split(places.argsort(kind="stable"), ends), strict=True):
            if len(rows):
                if model is None:
                    raise self._no_model(f"the {quoted(self.key)} of {len(rows):,} of the rows.")
                yield model, rows

    def _judge(self, record: Record) -> tuple[Floats, int]:
        model = self._model_for(record)
        (shares, winner), places = model._judge(record), class_places(model, self.schema)
        probabilities = np.zeros(len(self.schema.classes))
        probabilities[places] = shares
        return probabilities, int(places[winner])

    def _probabilities(self, data: Dataset) -> Floats:
        probabilities = np.zeros((len(data), len(self.schema.classes)))
        for model, rows in self._groups(data):
            cells = np.ix_(rows, class_places(model, self.schema))
            probabilities[cells] = model._probabilities(rows_for(model, data, rows))
        return probabilities

    def _winners(self, data: Dataset) -> Ints:
        winners = np.empty(len(data), dtype=np.intp)
        for model, rows in self._groups(data):
            places = class_places(model, self.schema)
            winners[rows] = places[model._winners(rows_for(model, data, rows))]
        return winners
