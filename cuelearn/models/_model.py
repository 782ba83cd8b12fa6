"""What every model can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, wraps
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray
from typing_extensions import Self

from cuelearn._arrays import Floats, Ints, first_maximum
from cuelearn._errors import DataError, ModelError, quoted, suggestion
from cuelearn._pickling import Pickled, restore, state_of
from cuelearn.data import (
    Column,
    Dataset,
    Feature,
    NominalColumn,
    Schema,
    Value,
    absent_key,
    align,
    conform,
    encode_as,
    find_columns,
    match_record,
    name_list,
    value_array,
    value_order,
    with_fewer_values,
)
from cuelearn.models._json_reader import JsonReader

Record: TypeAlias = Mapping[str, Any]

ModelT = TypeVar("ModelT", bound="Model")
Method = TypeVar("Method", bound=Callable[..., Any])

_KINDS: dict[str, type[Model]] = {}


def takes_any_keys(method: Method) -> Method:
    """Let a method take a record whose keys are spelled as a table's may be."""

    @wraps(method)
    def tolerant(self: Model, record: Record, *arguments: Any, **options: Any) -> Any:
        try:
            return method(self, record, *arguments, **options)
        except DataError:
            if not hasattr(record, "keys"):
                raise
            if (matched := match_record(record, self.schema)).keys() == set(record.keys()):
                raise
        return tolerant(self, matched, *arguments, **options)

    return cast(Method, tolerant)


@frozen(eq=False, repr=False)
class Model(Pickled, ABC):
    """A frozen classifier. Prediction changes nothing, so threads can share one.

    Attributes:
        schema: The features and the classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
    """

    # A subclass says which features it reads and gives their probabilities. Inside it, a class is
    # its place in schema.classes; this base turns those into labels and sorts the columns. To be
    # saved, it names its _KIND and implements _to_json and _from_json.
    _KIND: ClassVar[str]
    _PICKLES_FIELDS: ClassVar[bool] = False  # quicker, where they are all of public types

    schema: Schema
    made_by: str | None = field(default=None, kw_only=True)

    def __init_subclass__(cls) -> None:
        if "_KIND" in vars(cls):
            _KINDS[cls._KIND] = cls

    def __getstate__(self) -> dict[str, Any]:
        """Return the saved form, which names no private class; or else the fields."""
        from cuelearn.models._files import as_document

        if not self._PICKLES_FIELDS and self._is_saved:
            with suppress(ModelError):  # it holds a model that cannot be saved
                return as_document(self)
        return state_of(self._trimmed() if self._is_saved else self)

    def __eq__(self, other: object) -> bool:
        """Two models are equal if they would be saved alike, whoever made them."""
        from cuelearn.models._files import as_document

        if self is not other and type(other) is type(self) and self._is_saved:
            with suppress(ModelError):
                return as_document(self, signed=False) == as_document(other, signed=False)
        return self is other

    def __hash__(self) -> int:
        return hash(self.schema.classes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        from cuelearn.models._files import FORMAT, from_document

        restore(self, state_of(from_document(state)) if state.get("format") == FORMAT else state)

    @property
    @abstractmethod
    def features_used(self) -> tuple[str, ...]:
        """The features that a prediction can depend on, in column order."""

    @property
    def size(self) -> int | None:
        """How much there is to read, in leaves, conditions or terms; otherwise None."""
        return None

    @property
    def classes(self) -> tuple[Value, ...]:
        """The classes, sorted: the order of the columns of ``predict_proba``."""
        return tuple(self.schema.classes[code] for code in self._sorted_codes)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a most probable class for each row.

        Args:
            X: A :class:`Dataset` or a table. Columns are matched by name, or by position if they
                have no names.
        """
        return labels_from(self, X)

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each class, in sorted order, for each row.

        Args:
            X: A :class:`Dataset` or a table. Columns are matched by name, or by position if they
                have no names.
        """
        return shares_from(self, X)

    @takes_any_keys
    def predict_one(self, record: Record) -> Any:
        """Return a most probable class for one row.

        Args:
            record: A dict of feature values, with None for an unknown one.
        """
        return self.schema.classes[self._judge(record)[1]]

    @takes_any_keys
    def rank(
        self, record: Record, allowed: Iterable[Value] | None = None
    ) -> list[tuple[Any, float]]:
        """Return (class, probability) pairs, best first, of all classes or only the allowed ones.

        The probabilities are those of ``predict_proba``; leaving classes out does not rescale them.

        Args:
            record: A dict of feature values.
            allowed: The classes to list; by default all.
        """
        array, winner = self._judge(record)
        shares = array.tolist()
        codes = range(len(shares)) if allowed is None else self._class_codes(allowed)
        order = sorted(codes, key=lambda code: (code != winner, -shares[code], code))
        return [(self.schema.classes[code], shares[code]) for code in order]

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {len(self.features_used):,} features, "
            f"{len(self.schema.classes):,} classes>"
        )

    def _repr_html_(self) -> str | None:
        """Return what Jupyter shows, or None for it to show the ``repr``."""
        return None

    @abstractmethod
    def _probabilities(self, data: Dataset) -> Floats:
        """Return (rows, classes) probabilities for aligned data."""

    def _winners(self, data: Dataset) -> Ints:
        """Return each row's class for aligned data: by default the first of the most probable."""
        return first_maximum(self._probabilities(data))

    def _judge(self, record: Record) -> tuple[Floats, int]:
        """Return one record's probabilities and class: by default, as a table of one row."""
        shares, codes = self._decide(self._one_row(record))
        return shares[0], int(codes[0])

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        """Return the probabilities and the winners, for a model that finds both in one pass."""
        return self._probabilities(data), self._winners(data)

    def _one_row(self, record: Record) -> Dataset:
        try:
            cells = {name: [record[name]] for name in self.features_used}
        except (LookupError, TypeError):
            self._check_record(record, self.features_used)
            raise
        features = map(self.schema.feature, cells)
        return Dataset(tuple(conform(encode_as(f, cells[f.name]), f) for f in features), 1)

    @property
    def _is_saved(self) -> bool:
        return _KINDS.get(getattr(self, "_KIND", "")) is type(self)

    def _trimmed(self) -> Self:
        """Return a model that answers alike, and lists no value of the data that it can spare."""
        return self

    def _to_json(self) -> dict[str, Any]:
        """Return all but the schema, as JSON's types, tuples, arrays, features and models."""
        raise ModelError(f"A {type(self).__name__} cannot be saved.")

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> Model:
        """Return the model that ``_to_json`` described, refusing any that could not predict."""
        raise NotImplementedError

    @staticmethod
    def _load(saved: JsonReader) -> Model:
        """Return a saved model of any kind: the whole file's, or one inside another."""
        kind = _KINDS[saved["kind"].choice(_KINDS, "kind of model")]
        model, maker = kind._from_json(saved["schema"].schema(), saved), saved.get("made_by")
        return model if maker is None else signed(model, maker.string())

    def _align(self, X: Any, owner: str = "the model") -> Dataset:
        return align(X, self.schema, self.features_used, owner)

    def _find(self, X: Any, features: list[Feature], owner: str) -> tuple[list[Column], int]:
        """Return these features' columns, with their own values, and the number of rows."""
        return find_columns(X, self.schema, features, owner)

    def _check_record(self, record: Any, names: Iterable[str]) -> None:
        """Say what is wrong with a record in which looking up these features has failed."""
        if not hasattr(record, "keys"):
            message = f"A record must be a dict of feature values, not {quoted(record)}."
            raise DataError(message) from None
        for name in names:
            if name not in record:
                raise absent_key(name, record.keys()) from None
            encode_as(self.schema.feature(name), [record[name]])  # refuses a bad value

    def _class_codes(self, labels: Iterable[Value]) -> set[int]:
        known = self.schema.target.codes
        labels = name_list(labels)
        for label in labels:
            if not isinstance(label, Hashable) or label not in known:
                raise DataError(f"There is no class {quoted(label)}. {suggestion(label, known)}")
        return {known[label] for label in labels}

    @cached_property
    def _sorted_codes(self) -> list[int]:
        classes = self.schema.classes
        return sorted(range(len(classes)), key=lambda code: value_order(classes[code]))


def as_model(given: Any) -> Model:
    """Return a model, or a fitted learner's model."""
    model = given.model_ if hasattr(type(given), "model_") else given
    if not isinstance(model, Model):
        raise ModelError(f"Expected a model or a fitted learner, not {quoted(given)}.")
    return model


def labels_from(model: Model, X: Any, owner: str = "the model") -> NDArray[Any]:
    """Return ``model.predict(X)``. An error names ``owner`` as the one who was asked."""
    return value_array(model.schema.classes).take(codes_from(model, X, owner))


def shares_from(model: Model, X: Any, owner: str = "the model") -> Floats:
    """Return ``model.predict_proba(X)``. An error names ``owner`` as the one who was asked."""
    return model._probabilities(model._align(X, owner)).take(model._sorted_codes, axis=1)


def codes_from(model: Model, X: Any, owner: str = "the model") -> Ints:
    """Return each row's prediction as a place in ``model.schema.classes``."""
    return model._winners(model._align(X, owner))


def decisions_from(model: Model, X: Any) -> tuple[Floats, Ints]:
    """Return the probabilities and the winners, both by ``model.schema.classes``."""
    return model._decide(model._align(X))


def records_for(model: Model, X: Any, rows: Ints) -> list[dict[str, Any]]:
    """Return some rows of a table as records for a model, with unseen values as they are."""
    names = model.features_used
    columns, _ = model._find(X, inputs_of(model), "the model")
    cells = {name: column.take(rows).cells() for name, column in zip(names, columns, strict=True)}
    return [{name: cells[name][place] for name in cells} for place in range(len(rows))]


def rows_for(model: Model, data: Dataset, rows: Ints) -> Dataset:
    """Return some rows of data that are aligned with the outer model, aligned with this one."""
    features = inputs_of(model)
    return Dataset(tuple(conform(data.column(f.name).take(rows), f) for f in features), len(rows))


def labelled_rows_for(model: Model, data: Dataset, rows: Ints) -> Dataset:
    """As :func:`rows_for`, with labels whose classes are the model's and then any others."""
    found = [data.classes[code] for code in sorted(set(data.class_codes[rows].tolist()))]
    target = evolve(
        model.schema.target, values=tuple(dict.fromkeys((*model.schema.classes, *found)))
    )
    labels = conform(NominalColumn(data.schema.target, data.class_codes[rows]), target)
    assert isinstance(labels, NominalColumn)
    weights = None if data.weights is None else data.weights[rows]
    return evolve(rows_for(model, data, rows), target=labels, weights=weights)


def class_places(model: Model, outer: Schema) -> Ints:
    """Return the outer model's code for each class of this one."""
    return np.array([outer.target.codes[label] for label in model.schema.classes])


def signed(model: ModelT, made_by: str) -> ModelT:
    """Return a copy of a model that says who made it."""
    copy = object.__new__(type(model))
    restore(copy, state_of(model) | {"made_by": made_by})
    return copy


def listing_only(schema: Schema, needed: Mapping[str, Collection[Value]]) -> Schema:
    """Return a schema without the other values of its features, which then count as unseen."""
    features = (with_fewer_values(each, needed.get(each.name, ())) for each in schema.features)
    return evolve(schema, features=tuple(features))


def values_read(features: Iterable[Feature]) -> dict[str, set[Value]]:
    """Return, by name, all the values of the features that some inner models read."""
    values: dict[str, set[Value]] = {}
    for feature in features:
        values.setdefault(feature.name, set()).update(feature.values)
    return values


def inputs_of(model: Model) -> list[Feature]:
    return list(map(model.schema.feature, model.features_used))
