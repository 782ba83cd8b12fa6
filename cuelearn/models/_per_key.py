"""One model for each value of a column, as one model."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import DataError, ModelError, Option, quoted, suggestion
from cuelearn.data import (
    Dataset,
    Feature,
    NominalColumn,
    Schema,
    Value,
    cell_reader,
    is_missing,
)
from cuelearn.models._condition import Condition
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._literals import counted, literal
from cuelearn.models._model import (
    Model,
    Record,
    class_places,
    inputs_of,
    labelled_rows_for,
    listing_only,
    rows_for,
    takes_any_keys,
)
from cuelearn.models._pipeline import opened
from cuelearn.models._readable import ReadableModel
from cuelearn.models._rule import OneLine
from cuelearn.models._rule_set import RuleSet
from cuelearn.models._scorecard import Scorecard
from cuelearn.models._tree import ELSE_LINE, Tree
from cuelearn.models._typos import MANY_VALUES
from cuelearn.models._view import Split


@frozen(eq=False, repr=False)
class PerKeyModel(ReadableModel):
    """A model for each value of one feature, such as a tree for each homograph.

    If its models are readable, it prints with a section for each, explains itself and
    can be exported. Get one from :class:`PerKeyClassifier`, :func:`parse_model` or
    :func:`load_model`.

    Attributes:
        schema: The features and the classes. To stay small, it lists only the values that matter.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
        key: The name of the feature that chooses the model.
        models: The model for each value of the key.
        fallback: The model for any other value, or None if that is an error.
    """

    _KIND: ClassVar[str] = "per_key"

    key: str
    models: Mapping[Value, Model]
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

    @cached_property
    def view(self) -> Split:
        branches = [
            (Condition(self.key, "=", value), self._readable(model).view)
            for value, model in self.models.items()
        ]
        rest = None if self.fallback is None else self._readable(self.fallback).view
        return Split(self.schema, branches, rest, is_key=True)

    @property
    def _summary(self) -> str:
        rest = "" if self.fallback is None else ", and a fallback"
        return f"{counted(len(self.models), 'model')} by {literal(self.key)}{rest}"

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
            raise ModelError(
                f"This needs trees, rules or scorecards, but a key's model is a {kind}."
            )
        return model

    @property
    def _has_counts(self) -> bool:
        return any(self._readable(model)._has_counts for model in self._sections)

    def _all_conditions(self) -> Iterator[Condition]:
        yield from (Condition(self.key, "=", value) for value in self.models)
        for model in self._sections:
            yield from self._readable(model)._all_conditions()

    def _lines(self, counts: bool) -> Iterator[str]:
        titles = [f"for {Condition(self.key, '=', value)}" for value in self.models]
        if self.fallback is not None:
            titles.append(f"for any other {literal(self.key)}")
        return section_lines(titles, list(map(self._readable, self._sections)), counts)

    def _recounted(self, data: Dataset) -> PerKeyModel:
        rows_of = {id(model): rows for model, rows in self._groups(data)}

        def recounted(model: Model) -> Model:
            rows = rows_of.get(id(model), np.empty(0, dtype=np.intp))
            return self._readable(model)._recounted(labelled_rows_for(model, data, rows))

        models = {value: recounted(model) for value, model in self.models.items()}
        schema = evolve(self.schema, target=data.schema.target)
        fallback = self.fallback and recounted(self.fallback)
        return evolve(self, schema=schema, models=models, fallback=fallback)

    def _trimmed(self) -> PerKeyModel:
        return evolve(
            keyed(self.schema, self.key, self.models, self.fallback), made_by=self.made_by
        )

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
            model = self.models.get(self._read_key(record[self.key]), self.fallback)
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

    @cached_property
    def _read_key(self) -> Callable[[Any], Any]:
        return cell_reader(self.schema.feature(self.key))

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

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        return self._probabilities(data), self._winners(data)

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


_Plain: TypeAlias = Tree | RuleSet | Scorecard
_KINDS: dict[str, type[_Plain]] = {"tree": Tree, "rules": RuleSet, "scorecard": Scorecard}
_UNSMOOTHED = "smoothing: 0"


def keyed(
    schema: Schema, key: str, models: Mapping[Value, Model], fallback: Model | None
) -> PerKeyModel:
    """Return a model whose parts share a schema of only the values that they need.

    So each part costs little to save.
    """
    parts = {id(m): m if _can_share(m) else m._trimmed() for m in (*models.values(), fallback) if m}
    needed: defaultdict[str, set[Value]] = defaultdict(set, {key: set(models)})
    for part in parts.values():
        for feature in inputs_of(part):
            values: Iterable[Value] = feature.values
            if isinstance(part, _Plain) and _can_share(part):
                values = part._mentioned(feature.name)
            needed[feature.name].update(values)
    for feature in map(schema.feature, list(needed)):
        if _is_listed_whole(feature):
            needed[feature.name].update(feature.values)
    features = listing_only(schema, needed).features
    shared = opened(evolve(schema, features=features), [f.name for f in features if not f.declared])

    def sharing(model: Model) -> Model:
        if not _can_share(model):
            return parts[id(model)]
        target = evolve(shared.target, values=model.schema.classes)
        return evolve(model, schema=evolve(shared, target=target))

    sections = {value: sharing(model) for value, model in models.items()}
    return PerKeyModel(shared, key, sections, fallback and sharing(fallback))


def section_lines(
    titles: list[str], models: Sequence[ReadableModel], counts: bool
) -> Iterator[str]:
    """Yield each model's text below its title. Shared settings stand once, at the end."""
    printed = (model._lines(counts and model._has_counts) for model in models)
    # In a section, an unseen value is always another value.
    texts = [[line for line in lines if not line.startswith("unseen")] for lines in printed]
    # A tree of one leaf has no else, so that line would change nothing in it.
    settings = [
        [line for line in text if line.startswith(("conflicts:", ELSE_LINE))]
        + ([ELSE_LINE] if isinstance(model, Tree) and model.size == 1 else [])
        for model, text in zip(models, texts, strict=True)
    ]
    common = [line for line in settings[0] if all(line in others for others in settings)]
    smoothings = [
        next((x for x in text if x.startswith("smoothing:")), _UNSMOOTHED) for text in texts
    ]
    usual = Counter(smoothings).most_common(1)[0][0]
    common = [line for line in (*common, usual) if any(line in text for text in texts)]
    for title, text, own in zip(titles, texts, smoothings, strict=True):
        yield title
        yield from (f"    {line}" for line in text if line not in common)
        if own == _UNSMOOTHED != usual and not text[0].startswith("start"):
            yield f"    {own}"
    yield from sorted(common, reverse=True)


def section_json(model: Model, schema: Schema, value: Value | None = None) -> dict[str, Any]:
    target = evolve(schema.target, values=model.schema.classes)
    if not isinstance(model, _Plain) or model.schema != evolve(schema, target=target):
        return {"for": value, "model": model}
    members = model._to_json(as_table=True) if isinstance(model, Tree) else model._to_json()
    classes = [schema.target.codes[label] for label in model.schema.classes]
    return OneLine({"for": value, "kind": model._KIND, "classes": classes, **members})


def read_section(saved: JsonReader, schema: Schema) -> Model:
    if (whole := saved.get("model")) is not None:
        return read_inner_model(whole, schema)
    codes = saved["classes"].integers(None, at_most=len(schema.classes) - 1).tolist()
    saved["classes"].check_distinct(codes)
    if not codes:
        raise saved["classes"].error("there must be at least one class.")
    target = evolve(schema.target, values=tuple(schema.classes[code] for code in codes))
    kind = _KINDS[saved["kind"].choice(_KINDS, "kind of model")]
    return kind._from_json(evolve(schema, target=target), saved)


def read_inner_model(saved: JsonReader, outer: Schema) -> Model:
    """Return a whole saved model, if the outer one has its features, values and classes."""
    model, kinds = Model._load(saved), {feature.name: feature.kind for feature in outer.features}
    for feature in map(model.schema.feature, model.features_used):
        if kinds.get(feature.name) != feature.kind:
            raise saved.error("it reads a feature that the outer model does not have.")
        if not feature.codes.keys() <= outer.feature(feature.name).codes.keys():
            raise saved.error(
                f"it has a value of {quoted(feature.name)} that the outer model lacks."
            )
    if not set(model.schema.classes) <= set(outer.classes):
        raise saved.error("it has a class that the outer model does not have.")
    return model


def _can_share(model: Model) -> bool:
    """Say whether the model treats every value that it does not mention as it does a new one."""
    if not isinstance(model, _Plain):
        return False
    asked = (c.feature for c in model._all_conditions() if c.is_negative or c._holds_for_unknown)
    features = map(model.schema.feature, set(asked))
    return all(f.kind != "nominal" or f.open or _is_listed_whole(f) for f in features)


def _is_listed_whole(feature: Feature) -> bool:
    return feature.declared and len(feature.values) < MANY_VALUES
