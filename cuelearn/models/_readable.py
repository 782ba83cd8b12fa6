"""What all models that are made of conditions have in common."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, frozen
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from cuelearn._arrays import Bools, Floats, Ints, information_gain
from cuelearn._errors import ModelError, Wording
from cuelearn.data import (
    Column,
    Dataset,
    Feature,
    NominalColumn,
    TextColumn,
    Value,
    as_row_counts,
    conform,
    find_columns,
    labelled_dataset,
    type_name,
    value_array,
    with_types_of,
)
from cuelearn.models._condition import Condition
from cuelearn.models._explanation import Explanation, explanation
from cuelearn.models._html import fragment, model_html
from cuelearn.models._literals import counts_text, literal, operand
from cuelearn.models._model import Model, Record, listing_only, rows_for, takes_any_keys
from cuelearn.models._typos import MANY_VALUES, check_values, warn_of_typos
from cuelearn.models._view import (
    FirstMatch,
    Leaf,
    Part,
    Split,
    Sum,
    chained,
    check_view,
    conditions_in,
    decisions,
    parts_in,
    rules_in,
    walk,
)

_MOST_IN_NOTEBOOK = 5000
_DEEPEST_INDENT = 40  # deeper lines state their depth, so that text grows no faster than a tree


@frozen(eq=False, repr=False)
class ReadableModel(Model):
    """A model that prints as text, explains itself, and can be drawn and exported.

    To make your own, subclass it and implement :attr:`view`. All else follows from that.

    Attributes:
        schema: The features and the classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
    """

    _PICKLES_FIELDS: ClassVar[bool] = True

    @property
    @abstractmethod
    def view(self) -> Part:
        """The whole model as the parts of :mod:`cuelearn.view`."""

    @property
    def size(self) -> int | None:
        """The leaves of its splits, the conditions of its rules and its terms, together."""
        parts = list(walk(self.view))
        rules = [rule for part in parts for rule in rules_in(part) if rule.conditions]
        below = [each for part in parts if isinstance(part, Split) for each in parts_in(part)]
        sizes = (sum(c.size for c in r.conditions) if r.points is None else 1 for r in rules)
        return sum(sizes) + sum(isinstance(part, Leaf) for part in (self.view, *below))

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        return tuple(name for name in self.schema.feature_names if name in self._tests_of)

    @property
    def feature_importances(self) -> dict[str, float]:
        """Each feature's share of the model's work on its training rows, largest first.

        In a tree that is the information gained by the feature's tests. A rule's information, or
        how much a term's points vary over the rows, is shared equally among its features.
        """
        if not self._has_counts:
            advice = Wording("call recount(data) first", "a model that was fitted has them")
            raise ModelError("Feature importances need counts: ", advice, ".")
        credits = dict.fromkeys(self.schema.feature_names, 0.0)
        for part in walk(self.view):
            for names, credit in _credits(part):
                for name in names:
                    credits[name] += credit / len(names)
        total = sum(credits.values()) or 1.0
        return {name: credits[name] / total for name in sorted(credits, key=lambda n: -credits[n])}

    @takes_any_keys
    def explain(self, record: Record) -> Explanation:
        """Return the prediction for one row, with its reasons.

        Args:
            record: A dict of feature values.
        """
        return explanation(self.view, record, self.rank(record))

    def recount(self, data: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Return this model with the counts of other labelled rows. Tests and outcomes stay.

        Args:
            data: A :class:`Dataset` or a table.
            y: A label for each row. A labelled ``Dataset`` needs none.
            sample_weight: How many rows each row counts as.
        """
        labelled = with_types_of(self.schema, labelled_dataset(data, y, sample_weight))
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

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._summary}>"

    def _repr_html_(self) -> str | None:
        """Return what Jupyter shows; nothing for a model that would stall the notebook."""
        is_shown = self._is_readable and (self.size or 0) <= _MOST_IN_NOTEBOOK
        return fragment(model_html(self)) if is_shown else None

    @property
    def _summary(self) -> str:
        return f"size {self.size:,}"

    @property
    def _is_readable(self) -> bool:
        """Whether all its parts are trees or rule sets. A keyed model may hold others."""
        return True

    @property
    def _has_counts(self) -> bool:
        return any(isinstance(part, Leaf) and part.counts is not None for part in walk(self.view))

    def _all_conditions(self) -> Iterable[Condition]:
        check_view(view := self.view, self.schema)  # the package's own kinds list theirs directly
        return (condition for part in walk(view) for condition in conditions_in(part))

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        return decisions(self.view, self.schema, data)

    def _probabilities(self, data: Dataset) -> Floats:
        return self._decide(data)[0]

    def _winners(self, data: Dataset) -> Ints:
        return self._decide(data)[1]

    def _trimmed(self) -> Self:
        return evolve(self, schema=listing_only(self.schema, self._needed_values()))

    def _needed_values(self, few: int = MANY_VALUES) -> dict[str, Collection[Value]]:
        """Return the values to list: all of a few, and all if that tells an unseen one apart."""
        needed: dict[str, Collection[Value]] = {}
        for name, tests in self._tests_of.items():
            feature = self.schema.feature(name)
            is_told_apart = any(c.is_negative or c._holds_for_unknown for c in tests)
            is_whole = len(feature.values) < few or (is_told_apart and not feature.open)
            needed[name] = feature.values if is_whole else self._mentioned(name)
        return needed

    def _lines(self, counts: bool) -> Iterable[str]:
        """Yield the lines of the text form."""
        return view_lines(self.view, counts)

    def _recounted(self, data: Dataset) -> Self:
        """Return this model with the counts of aligned data, whose classes extend the model's."""
        raise ModelError(f"A {type(self).__name__} cannot be recounted.")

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

    def _declarations(self) -> Iterator[str]:
        """Say what the conditions do not show: a text, or values of mixed type."""
        for feature in map(self.schema.feature, self.features_used):
            types = set(map(type_name, feature.values))
            tests = self._tests_of[feature.name]
            if feature.kind == "text" and all(c._meaning.takes == "nothing" for c in tests):
                yield f"feature {literal(feature.name)} is text"
            elif len(types) > 1 and types != set(map(type_name, self._mentioned(feature.name))):
                listing = Condition(feature.name, "in", feature.values)
                yield f"feature {listing} or other" if feature.open else f"feature {listing}"

    def _find(self, X: Any, features: list[Feature], owner: str) -> tuple[list[Column], int]:
        return find_columns(X, self.schema, features, owner, self._user_of)

    def _align(self, X: Any, owner: str = "the model") -> Dataset:
        """As for any model; but a hand-written one checks its values against the data's."""
        if not self.schema.hand_written:
            return super()._align(X, owner)
        features = list(map(self.schema.feature, self.features_used))
        columns, n_rows = self._find(X, features, owner)
        if isinstance(X, Dataset):
            labels = with_types_of(self.schema, X).classes
            warn_of_typos(
                X.schema.target.name, self.schema.classes, labels, n_rows, self._has_counts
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


def view_of(model: Model) -> Part:
    """Return a model's view, or say why it has none."""
    if not isinstance(model, ReadableModel):
        has_final = isinstance(getattr(model, "final", None), ReadableModel)
        raise ModelError(
            f"This needs a tree, rules or a scorecard, not a {type(model).__name__}.",
            Wording(" Its .final model is one, of the derived features." if has_final else ""),
        )
    _ = model.features_used  # checks a user's own parts
    return model.view


def has_view(model: object) -> bool:
    return isinstance(model, ReadableModel) and model._is_readable


def view_lines(view: Part, counts: bool) -> Iterator[str]:
    """Yield a line for each branch and rule. A two-way test in an ``else`` is an ``elseif``."""
    pending: list[tuple[str, Part, int]] = [("always", view, 0)]
    while pending:
        start, part, level = pending.pop()
        if isinstance(part, Leaf):
            shown = f"  {counts_text(part.counts or ())}" if counts else ""
            yield f"{_margin(level)}{start} {literal(part.label)}{shown}"
            continue
        if level:
            yield _margin(level) + start
        for rule in rules_in(part):
            yield f"{_margin(level + 1)}{(rule if counts else evolve(rule, counts=None))._text()}"
        if isinstance(part, FirstMatch):
            pending.append(("default", part.otherwise, level + 1))
        elif isinstance(part, Split):
            branches, rest = chained(part)
            pending += [] if rest is None else [("else", rest, level + 1)]
            for place, (condition, below) in reversed(list(enumerate(branches))):
                keyword = "elseif" if place else "if"
                pending.append((f"{keyword} {condition} then", below, level + 1))


def _margin(level: int) -> str:
    indent = "    " * (min(level, _DEEPEST_INDENT) - 1)
    return f"{indent}@{level} " if level > _DEEPEST_INDENT else indent


def settings_lines(
    smoothing: float, class_weights: Mapping[Value, float], exact: bool = False
) -> Iterator[str]:
    """Yield the lines that say how counts become probabilities."""
    if class_weights:
        digits = 17 if exact else 4
        shown = ((literal(c), float(f"{weight:.{digits}g}")) for c, weight in class_weights.items())
        yield f"class weights: [{', '.join(f'{c}: {operand(weight)}' for c, weight in shown)}]"
    if smoothing:
        yield f"smoothing: {operand(float(smoothing))}"


def _credits(part: Part) -> Iterator[tuple[set[str], float]]:
    """Yield the features of a part's tests or rules, each set with the work that it does."""
    if isinstance(part, Sum):
        for term, share in zip(part.terms, part.coverage or (), strict=False):
            spread = abs(term.points or 0.0) * math.sqrt(share * (1 - share))
            yield {condition.feature for condition in term.conditions}, spread
    elif isinstance(part, Split) and part.summary is not None:
        below = (each.summary if isinstance(each, Split) else each for each in parts_in(part))
        table = _weights([each for each in below if isinstance(each, Leaf)], part.schema.classes)
        yield {part.feature}, max(float(information_gain(table)), 0.0)
    elif isinstance(part, FirstMatch) and isinstance(part.otherwise, Leaf):
        table = _weights([*part.leaves, part.otherwise], part.schema.classes)
        whole = table.sum(axis=0)
        for rule, own in zip(part.rules, table, strict=False):
            gain = float(information_gain(np.array([own, whole - own])))
            yield {condition.feature for condition in rule.conditions}, max(gain, 0.0)


def _weights(leaves: list[Leaf], classes: tuple[Value, ...]) -> Floats:
    """Return the (leaves, classes) weights."""
    weights = [leaf.weights for leaf in leaves]
    rows = [[own.get(label, 0.0) for label in classes] for own in weights]
    return np.array(rows).reshape(len(leaves), len(classes))
