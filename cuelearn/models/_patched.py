"""A model with hand-written exceptions in front of it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn.data import Dataset, Schema
from cuelearn.models._condition import Condition
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._literals import counted
from cuelearn.models._model import (
    Record,
    class_places,
    inputs_of,
    labelled_rows_for,
    listing_only,
    rows_for,
    takes_any_keys,
    values_read,
)
from cuelearn.models._per_key import PerKeyModel, read_inner_model
from cuelearn.models._readable import ReadableModel
from cuelearn.models._rule import Rule
from cuelearn.models._rule_set import RuleSet
from cuelearn.models._view import FirstMatch


@frozen(eq=False, repr=False)
class PatchedModel(ReadableModel):
    """A model with rules that are asked first. Get one from :func:`patch_model`.

    Attributes:
        schema: The model's features and classes, with the values that the patches add.
        made_by: What made the model below the patches, or None.
        patches: The rules. The first that matches decides, with probability 1.
        model: The model that decides when no patch matches.
    """

    _KIND: ClassVar[str] = "patched"

    patches: tuple[Rule, ...]
    model: ReadableModel

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        used = {*self._front.features_used, *self.model.features_used}
        return tuple(name for name in self.schema.feature_names if name in used)

    @property
    def size(self) -> int | None:
        """The model's size, plus the conditions of the patches."""
        return None if self.model.size is None else self.model.size + self._front.size

    @takes_any_keys
    def predict_one(self, record: Record) -> Any:
        patch = self._patch_for(record)
        return self.model.predict_one(record) if patch is None else patch.label

    @cached_property
    def view(self) -> FirstMatch:
        return FirstMatch(self.schema, self.patches, self.model.view, reason="patch")

    @property
    def _summary(self) -> str:
        return f"{counted(len(self.patches), 'patch', 'patches')} on {self.model._summary}"

    @property
    def _is_readable(self) -> bool:
        return self.model._is_readable

    @property
    def _has_counts(self) -> bool:
        return self.model._has_counts

    def _all_conditions(self) -> Iterator[Condition]:
        yield from self._front._all_conditions()
        yield from self.model._all_conditions()

    def _lines(self, counts: bool) -> Iterator[str]:
        yield from (f"patch {patch}" for patch in self.patches)
        yield from self.model._lines(counts)

    def _recounted(self, data: Dataset) -> PatchedModel:
        """Count all rows in the model, as if it had no patches, unless it may refuse some."""
        rows = np.arange(len(data))
        if self.model._refuses_rows:
            rows = rows[self._front._deciders(data) == len(self.patches)]
        model = self.model._recounted(labelled_rows_for(self.model, data, rows))
        return evolve(self, schema=evolve(self.schema, target=data.schema.target), model=model)

    def _trimmed(self) -> PatchedModel:
        model = self.model._trimmed()
        front = self._front._needed_values(few=0)
        needed = values_read(inputs_of(model))
        for name, values in front.items():
            needed.setdefault(name, set()).update(values)
        return evolve(self, schema=listing_only(self.schema, needed), model=model)

    def _to_json(self) -> dict[str, Any]:
        return {"patches": [patch._to_json() for patch in self.patches], "model": self.model}

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> PatchedModel:
        patches = tuple(Rule._from_json(schema, member) for member in saved["patches"])
        if any(patch.counts is not None or not patch.conditions for patch in patches):
            raise saved["patches"].error("a patch has conditions, and no counts.")
        model = read_inner_model(saved["model"], schema)
        if not isinstance(model, ReadableModel) or isinstance(model, PatchedModel):
            raise saved["model"].error("this must be a readable model without patches.")
        return cls(schema, patches, model)

    @cached_property
    def _front(self) -> RuleSet:
        """The patches as an ordered list, whose default stands for the model."""
        return RuleSet(self.schema, self.patches, Rule((), self.schema.classes[0]), "first")

    def _patch_for(self, record: Record) -> Rule | None:
        place = self._front._first_match(record)
        return self.patches[place] if place < len(self.patches) else None

    def _judge(self, record: Record) -> tuple[Floats, int]:
        probabilities = np.zeros(len(self.schema.classes))
        if (patch := self._patch_for(record)) is not None:
            probabilities[winner := self.schema.target.codes[patch.label]] = 1.0
            return probabilities, winner
        places = class_places(self.model, self.schema)
        probabilities[places], winner = self.model._judge(record)
        return probabilities, int(places[winner])

    def _align(self, X: Any, owner: str = "the model") -> Dataset:
        data = super()._align(X, owner)
        if isinstance(keyed := self.model, PerKeyModel) and keyed.fallback is None:
            keyed._refuse_keys(X, self._refused(data).nonzero()[0], owner)
        return data

    def _refused(self, data: Dataset) -> Bools:
        rest, refused = self._patched(data)[1], np.zeros(len(data), dtype=bool)
        refused[rest] = self.model._refused(rows_for(self.model, data, rest))
        return refused

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        return self._probabilities(data), self._winners(data)

    def _probabilities(self, data: Dataset) -> Floats:
        winners, rest = self._patched(data)
        probabilities = np.zeros((len(data), len(self.schema.classes)))
        probabilities[np.arange(len(data)), winners] = 1.0
        probabilities[rest] = 0.0
        cells = np.ix_(rest, class_places(self.model, self.schema))
        probabilities[cells] = self.model._probabilities(rows_for(self.model, data, rest))
        return probabilities

    def _winners(self, data: Dataset) -> Ints:
        winners, rest = self._patched(data)
        places = class_places(self.model, self.schema)
        winners[rest] = places[self.model._winners(rows_for(self.model, data, rest))]
        return winners

    def _patched(self, data: Dataset) -> tuple[Ints, Ints]:
        """Return each row's class by the patches, and the rows that none matches."""
        deciders = self._front._deciders(data)
        return self._front._labels.take(deciders), (deciders == len(self.patches)).nonzero()[0]
