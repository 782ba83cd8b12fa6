"""What every model can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, wraps
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

from attrs import frozen
from numpy.typing import NDArray

from cuelearn._arrays import Floats, Ints, first_maximum
from cuelearn._errors import DataError, ModelError, quoted, suggestion
from cuelearn._pickling import Pickled, restore, state_of
from cuelearn.data import (
    Column,
    Dataset,
    Feature,
    Schema,
    Value,
    absent_key,
    align,
    as_value,
    conform,
    encode,
    find_columns,
    is_missing,
    match_record,
    name_list,
    value_array,
    value_order,
)
from cuelearn.models.json._reader import JsonReader

Record: TypeAlias = Mapping[str, Any]

Method = TypeVar("Method", bound=Callable[..., Any])

_KINDS: dict[str, type[Model]] = {}


def takes_any_keys(method: Method) -> Method:
    """Let a method take a record whose keys and cells are spelled as a table's may be."""

    @wraps(method)
    def tolerant(self: Model, record: Record, *arguments: Any, **options: Any) -> Any:
        if self._ordered_names and hasattr(record, "keys"):  # the intervals of pandas.cut
            found = ((name, record[name]) for name in self._ordered_names if name in record)
            record = {**record, **{n: as_value(c, n) for n, c in found if not is_missing(c)}}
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
    """

    # A subclass says which features it reads and gives their probabilities. Inside it, a class is
    # its place in schema.classes; this base turns those into labels and sorts the columns. To be
    # saved, it names its _KIND and implements _to_json and _from_json.
    _KIND: ClassVar[str]
    _PICKLES_FIELDS: ClassVar[bool] = False  # quicker, where they are all of public types

    schema: Schema

    def __init_subclass__(cls) -> None:
        if "_KIND" in vars(cls):
            _KINDS[cls._KIND] = cls

    def __getstate__(self) -> dict[str, Any]:
        """Return the saved form, which names no private class; or else the fields."""
        from cuelearn.models.json._files import as_document

        if not self._PICKLES_FIELDS and type(self) in _KINDS.values():
            with suppress(ModelError):  # it holds a model that cannot be saved
                return as_document(self)
        return state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        from cuelearn.models.json._files import FORMAT, from_document

        restore(self, state_of(from_document(state)) if state.get("format") == FORMAT else state)

    @property
    @abstractmethod
    def features_used(self) -> tuple[str, ...]:
        """The features that a prediction can depend on, in column order."""

    @property
    def size(self) -> int | None:
        """How much there is to read: a tree's leaves or a rule set's conditions; otherwise None."""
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
        return Dataset(
            tuple(conform(encode(f.name, cells[f.name], f.kind), f) for f in features), 1
        )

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
        return kind._from_json(saved["schema"].schema(), saved)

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
            encode(name, [record[name]], self.schema.feature(name).kind)  # refuses a bad value

    def _class_codes(self, labels: Iterable[Value]) -> set[int]:
        known = self.schema.target.codes
        labels = name_list(labels)
        for label in labels:
            if not isinstance(label, Hashable) or label not in known:
                raise DataError(f"There is no class {quoted(label)}. {suggestion(label, known)}")
        return {known[label] for label in labels}

    @cached_property
    def _ordered_names(self) -> list[str]:
        return [feature.name for feature in self.schema.features if feature.ordered]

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
    columns, _ = model._find(X, list(map(model.schema.feature, names)), "the model")
    cells = {name: column.take(rows).cells() for name, column in zip(names, columns, strict=True)}
    return [{name: cells[name][place] for name in cells} for place in range(len(rows))]
