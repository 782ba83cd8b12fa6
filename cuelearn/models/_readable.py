"""What trees and rule sets, the models made of conditions, have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, frozen
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from cuelearn._arrays import Bools
from cuelearn._errors import ModelError, Wording, quoted
from cuelearn.data import (
    Column,
    Dataset,
    Feature,
    NominalColumn,
    TextColumn,
    as_row_counts,
    conform,
    find_columns,
    is_missing,
    labelled_dataset,
    type_name,
    value_array,
)
from cuelearn.models._condition import Condition
from cuelearn.models._explanation import Explanation
from cuelearn.models._model import Model, Record
from cuelearn.models._typos import check_values, warn_of_typos
from cuelearn.models.composite._parts import rows_for
from cuelearn.models.text._literals import literal, operand

_MOST_IN_NOTEBOOK = 5000


@frozen(eq=False, repr=False)
class ReadableModel(Model):
    """A model that prints as text, explains itself and can be exported."""

    _PICKLES_FIELDS: ClassVar[bool] = True

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        return tuple(name for name in self.schema.feature_names if name in self._tests_of)

    @property
    def feature_importances(self) -> dict[str, float]:
        """Each feature's share of the model's work on its training rows, largest first.

        In a tree that is the information gained by the feature's tests. In a rule set, the rows
        that a rule gets right are shared equally among its features.
        """
        if not self._has_counts:
            advice = Wording("call recount(data) first", "a model that was fitted has them")
            raise ModelError("Feature importances need counts: ", advice, ".")
        credits = dict.fromkeys(self.schema.feature_names, 0.0)
        for name, credit in self._credits():
            credits[name] += credit
        total = sum(credits.values()) or 1.0
        return {name: credits[name] / total for name in sorted(credits, key=lambda n: -credits[n])}

    @abstractmethod
    def explain(self, record: Record) -> Explanation:
        """Return the prediction for one row, with its reasons.

        Args:
            record: A dict of feature values.
        """

    def recount(self, data: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Return this model with the counts of other labelled rows. Tests and outcomes stay.

        Args:
            data: A :class:`Dataset` or a table.
            y: A label for each row. A labelled ``Dataset`` needs none.
            sample_weight: How many rows each row counts as.
        """
        labelled = labelled_dataset(data, y, sample_weight)
        aligned = self._align(labelled)
        known = self.schema.target
        found = evolve(labelled.schema.target, declared=False)
        check_values(known.values, found, len(labelled), self._has_counts)
        target = evolve(known, values=tuple(dict.fromkeys((*known.values, *labelled.classes))))
        labels = conform(NominalColumn(labelled.schema.target, labelled.class_codes), target)
        assert isinstance(labels, NominalColumn)
        weights = None if labelled.weights is None else as_row_counts(labelled.weights)
        return self._recounted(evolve(aligned, target=labels, weights=weights))

    def to_text(self, *, counts: bool = True) -> str:
        """Return the text form, which :func:`parse_model` reads.

        Args:
            counts: Show the training rows of each class beside each outcome.
        """
        return "\n".join([*self._declarations(), *self._lines(counts and self._has_counts)])

    def __str__(self) -> str:
        return self.to_text() if self._is_readable else repr(self)

    def _repr_html_(self) -> str | None:
        """Return what Jupyter shows; nothing for a model that would stall the notebook."""
        from cuelearn.export import exportable, fragment, model_html

        is_shown = self._is_readable and (self.size or 0) <= _MOST_IN_NOTEBOOK
        return fragment(model_html(exportable(self))) if is_shown else None

    @property
    def _is_readable(self) -> bool:
        """Whether all its parts are trees or rule sets. A keyed model may hold others."""
        return True

    @property
    @abstractmethod
    def _has_counts(self) -> bool: ...

    @abstractmethod
    def _all_conditions(self) -> Iterable[Condition]: ...

    @abstractmethod
    def _credits(self) -> Iterable[tuple[str, float]]:
        """Yield features, in any order and with repeats, each with some importance."""

    @abstractmethod
    def _lines(self, counts: bool) -> Iterable[str]:
        """Yield the lines of the text form."""

    @abstractmethod
    def _recounted(self, data: Dataset) -> Self:
        """Return this model with the counts of aligned data, whose classes extend the model's."""

    @property
    def _refuses_rows(self) -> bool:
        """Whether some valid rows are an error, as those of an unknown key can be."""
        return False

    def _refused(self, data: Dataset) -> Bools:
        """Return which of the aligned rows are such an error."""
        return np.zeros(len(data), dtype=bool)

    def _user_of(self, name: str) -> str:
        """Return a part of the model that tests this feature, for a message."""
        return str(self._tests_of[name][0])

    @cached_property
    def _tests_of(self) -> dict[str, list[Condition]]:
        tests: dict[str, list[Condition]] = {}
        for condition in self._all_conditions():
            tests.setdefault(condition.feature, []).append(condition)
        return tests

    def _mentioned(self, name: str) -> list[Any]:
        return list(dict.fromkeys(value for c in self._tests_of[name] for value in c.operands))

    def _smoothing_lines(self, smoothing: float, counts: bool) -> list[str]:
        return [f"smoothing: {operand(float(smoothing))}"] if smoothing and counts else []

    def _declarations(self) -> Iterator[str]:
        """Say what the conditions do not show: a text, or values of mixed type."""
        for feature in map(self.schema.feature, self.features_used):
            types = set(map(type_name, feature.values))
            tests = self._tests_of[feature.name]
            if feature.kind == "text" and all(c._meaning.takes == "nothing" for c in tests):
                yield f"feature {literal(feature.name)} is text"
            elif len(types) > 1 and types != set(map(type_name, self._mentioned(feature.name))):
                listing = Condition(feature.name, "in", feature.values)
                yield f"feature {listing}" + " or other" * feature.open

    def _is_unknown(self, name: str, cell: Any) -> bool:
        """Say whether a cell is missing, or is not among all the values that training saw."""
        feature = self.schema.feature(name)
        is_closed = feature.kind == "nominal" and not feature.open
        return is_missing(cell) or (is_closed and cell not in feature.codes)

    def _unknown_note(self, name: str, cell: Any, consequence: str) -> str:
        if is_missing(cell):
            return f"{literal(name)} is unknown, so {consequence}."
        return f"{literal(name)} is {quoted(cell)}, which the model has not seen, so {consequence}."

    def _find(self, X: Any, features: list[Feature], owner: str) -> tuple[list[Column], int]:
        return find_columns(X, self.schema, features, owner, self._user_of)

    def _align(self, X: Any, owner: str = "the model") -> Dataset:
        """As for any model; but a hand-written one checks its values against the data's."""
        if not self.schema.hand_written:
            return super()._align(X, owner)
        features = list(map(self.schema.feature, self.features_used))
        columns, n_rows = self._find(X, features, owner)
        if isinstance(X, Dataset):
            warn_of_typos(
                X.schema.target.name, self.schema.classes, X.classes, n_rows, self._has_counts
            )
        return Dataset(tuple(map(self._checked, columns, features)), n_rows)

    def _checked(self, column: Column, feature: Feature) -> Column:
        if isinstance(column, NominalColumn):
            if feature.open:
                check_values(feature.values, column.feature, len(column), self._has_counts)
            return conform(column, feature)
        if isinstance(column, TextColumn) and feature.open:
            words = self._mentioned(feature.name)
            warn_of_typos(feature.name, words, column.words, len(column), self._has_counts)
        return conform(column, feature)


def answers_from(model: Model, X: Any) -> NDArray[np.object_]:
    """Return each row's class, or None for a row whose key has no model."""
    if not isinstance(model, ReadableModel):
        return model.predict(X).astype(object)
    data = ReadableModel._align(model, X)
    rows, answers = (~model._refused(data)).nonzero()[0], np.full(len(data), None)
    winners = model._winners(rows_for(model, data, rows))
    answers[rows] = value_array(model.schema.classes).take(winners)
    return answers
