"""Learners made of other learners: stacked, chained, or one for each key."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from attrs import define, evolve
from typing_extensions import Self

from cuelearn._arrays import Ints, owners_of, ranges, starts_of
from cuelearn._errors import DataError, Option, SettingError, quoted, suggestion
from cuelearn._settings import NONE, SEED, STRING, Allowed, RandomState, integer, seed_of
from cuelearn.data import (
    Dataset,
    Feature,
    NominalColumn,
    NumericColumn,
    Schema,
    Value,
    as_value,
    encode,
    sorted_nominal,
    value_order,
)
from cuelearn.learners._baselines import BayesClassifier, MemoryClassifier
from cuelearn.learners._learner import Learner, fit_model
from cuelearn.learners._pipeline import (
    Learned,
    PipelineClassifier,
    Step,
    applied,
    inner,
    outer_schema,
    with_columns,
)
from cuelearn.learners._scikit_learn import CLASSIFIER
from cuelearn.learners._trials import inner_folds, places_among
from cuelearn.learners.tree.small._classifier import TreeClassifier
from cuelearn.models import (
    ChainedModel,
    Model,
    PerKeyModel,
    PipelineModel,
    Probabilities,
    can_compose,
    check_cells,
    decisions_from,
    is_pair,
    keyed,
)

_DECIMALS = 4
_SEPARATOR = Allowed("a string such as '+'", lambda value: isinstance(value, str) and value != "")
_PAIRS = Allowed(
    "a list or set of (first, second) tuples",
    lambda value: isinstance(value, Collection) and all(map(is_pair, value)),
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class StackedClassifier(Learner[PipelineModel]):
    """Give one learner the probabilities of another, named ``P(class)``, in place of any text.

    A training row's probabilities come from a model that did not see its fold, so ``final`` learns
    how far to trust them on new rows. Both parts may be scikit-learn classifiers.

    Args:
        first: The learner whose probabilities become features; by default ``BayesClassifier()``.
        final: The learner that reads them, with the features that are not text; by default
            ``MemoryClassifier(k=11, voting="inverse_distance")``. Levin et al. (2003) use inverse
            linear voting, under which all rows vote alike in a table with fewer than 11 distances.
        split_labels: What joins the parts of a label, such as the ``"+"`` of ``"date+price"``.
            ``first`` then learns single parts, and ``final`` gets one probability for each part.
        folds: Into how many folds the training rows are dealt for ``first``.
        random_state: Seeds those folds.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["what day", "what price", "what day and price"] * 4
        >>> labels = ["date", "price", "date+price"] * 4
        >>> data = cl.Dataset.from_table({"text": texts}, labels, text=["text"])
        >>> cl.StackedClassifier(split_labels="+").fit(data).model_.final.schema.feature_names
        ('P(date)', 'P(price)')
    """

    first: Any = None
    final: Any = None
    split_labels: str | None = None
    folds: int = 5
    random_state: RandomState = 0

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "first": CLASSIFIER | NONE,
        "final": CLASSIFIER | NONE,
        "split_labels": _SEPARATOR | NONE,
        "folds": integer(at_least=2),
        "random_state": SEED,
    }

    def learn(self, data: Dataset) -> PipelineModel:
        seed = seed_of(self.random_state)
        step = _OutOfFoldProbabilities(self._first, self.split_labels, self.folds, seed)
        return fit_model(PipelineClassifier(steps=[step], final=self._final), data)

    def _for_parts_of(self, data: Dataset) -> Self:
        first = self._first._for_parts_of(_by_parts(data, self.split_labels))
        final = self._final._for_parts_of(_with_blanks(data, first, self.split_labels))
        return self._unfitted(first=first, final=final)

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return self._final._possible_classes(data)

    @property
    def _first(self) -> Learner[Model]:
        return inner(self, self.first, BayesClassifier())

    @property
    def _final(self) -> Learner[Model]:
        return inner(self, self.final, MemoryClassifier(k=11, voting="inverse_distance"))


@define(slots=False, eq=False, repr=False)
class _OutOfFoldProbabilities(Step):
    learner: Learner[Model]
    split_labels: str | None
    folds: int
    seed: int

    def learn(self, data: Dataset) -> Learned:
        singles = _by_parts(data, self.split_labels)
        check_cells(len(data) * len(singles.classes), "rows × classes, for stacking,")
        whole = fit_model(self.learner, singles)
        transform = Probabilities(whole, _names(whole.schema.classes), _DECIMALS)
        if len(data) == 1:  # there is no other row to learn from
            return applied([transform], data, drop=_texts(data))

        probabilities = np.zeros((len(data), len(whole.schema.classes)))
        learner = self.learner._for_parts_of(singles)
        for train, test in inner_folds(data, self.folds, self.seed):
            model = fit_model(learner, _by_parts(data.take(train), self.split_labels))
            classes = places_among(model, whole.schema.classes)
            held_out = decisions_from(model, data.take(test))[0]
            probabilities[np.ix_(test, classes)] = held_out
        return [transform], with_columns(data, transform.columns(probabilities), drop=_texts(data))

    def _widest(self, data: Dataset) -> Dataset:
        return _with_blanks(data, self.learner, self.split_labels)


def _with_blanks(data: Dataset, first: Learner[Model], separator: str | None) -> Dataset:
    """Return the features that ``final`` gets, with 0 for every probability."""
    names, blank = _names(first._possible_classes(_by_parts(data, separator))), np.zeros(len(data))
    added = (NumericColumn(Feature(name, "numeric"), blank) for name in names)
    return with_columns(data, added, drop=_texts(data))


def _by_parts(data: Dataset, separator: str | None) -> Dataset:
    """Return each row once for each part of its label, with that part as the label."""
    if separator is None:
        return data
    parts = []
    for label in data.classes:
        if not isinstance(label, str):
            raise DataError(
                Option("split_labels"), f" needs labels that are text, not {quoted(label)}."
            )
        parts.append(list(dict.fromkeys(label.split(separator))))
    sizes, codes = np.array(list(map(len, parts))), data.class_codes
    places = ranges(starts_of(sizes)[codes], sizes[codes])
    target = sorted_nominal(data.schema.target.name, [p for own in parts for p in own], places)
    return evolve(data.take(owners_of(sizes[codes])), target=target)


def _texts(data: Dataset) -> list[str]:
    return [feature.name for feature in data.schema.features if feature.kind == "text"]


def _names(classes: Sequence[Value]) -> tuple[str, ...]:
    """Return a feature name for each class, with quotes only if 1 must be told from "1"."""
    show = str if len(set(map(str, classes))) == len(classes) else repr
    return tuple(f"P({show(label)})" for label in classes)


@define(slots=False, eq=False, kw_only=True, repr=False)
class ChainedClassifier(Learner[ChainedModel]):
    """Predict a pair's first part, then its second with the first as a further feature.

    The labels are pairs, such as a speech act and its concepts. The prediction is the allowed pair
    with the highest P(first) · P(second | first).

    Args:
        first: The learner or scikit-learn classifier of the first part; by default
            ``BayesClassifier()``.
        second: The same for the second part.
        allowed: The pairs that may be predicted; by default those seen in training. An allowed
            pair need not have been seen, if each of its parts has.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["how much", "what time", "ten euros", "at noon"]
        >>> pairs = [("ask", "price"), ("ask", "time"), ("tell", "price"), ("tell", "time")]
        >>> data = cl.Dataset.from_table({"text": texts}, pairs, text=["text"])
        >>> cl.ChainedClassifier().fit(data).predict_one({"text": "how much is it"})
        ('ask', 'price')
    """

    first: Any = None
    second: Any = None
    allowed: Collection[tuple[Value, Value]] | None = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "first": CLASSIFIER | NONE,
        "second": CLASSIFIER | NONE,
        "allowed": _PAIRS | NONE,
    }

    def learn(self, data: Dataset) -> ChainedModel:
        tasks = self._tasks(data)
        weights = np.bincount(data.class_codes, data.weights, len(data.classes)).tolist()
        seen = {c: weight for c, weight in zip(data.classes, weights, strict=True) if weight}
        allowed = set(seen) if self.allowed is None else self._usable(data)
        target = evolve(data.schema.target, values=self._possible_classes(data))
        least = min(seen.values()) / 2  # for an allowed pair that no row has
        priors = np.array([seen.get(c, least) if c in allowed else 0 for c in target.values])

        first, second = (fit_model(learner, own) for learner, own in tasks)
        readers = [*first.schema.features, *second.schema.features]
        schema = outer_schema(Schema(data.schema.features, target), readers)
        return ChainedModel(schema, first, second, priors / priors.sum())

    def _for_parts_of(self, data: Dataset) -> Self:
        first, second = (learner._for_parts_of(own) for learner, own in self._tasks(data))
        return self._unfitted(first=first, second=second)

    def _tasks(self, data: Dataset) -> list[tuple[Learner[Model], Dataset]]:
        """Return the learner of each part, and the data that it learns from."""
        firsts, seconds = _part(data, 0), _part(data, 1)
        linked = with_columns(data, [firsts])
        return [
            (inner(self, self.first, BayesClassifier()), evolve(data, target=firsts)),
            (inner(self, self.second, BayesClassifier()), evolve(linked, target=seconds)),
        ]

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        unseen = () if self.allowed is None else self._usable(data).difference(data.classes)
        return (*data.classes, *sorted(unseen, key=value_order))

    def _usable(self, data: Dataset) -> set[Value]:
        """Return the allowed pairs whose parts both occur in training."""
        first, second = _part(data, 0).feature, _part(data, 1).feature
        pairs = {as_value(pair, "allowed") for pair in self.allowed or ()}
        if not (usable := {pair for pair in pairs if can_compose(pair, first, second)}):
            raise SettingError(
                "ChainedClassifier: no ",
                Option("allowed"),
                " pair is made of parts that the training labels "
                f"have, such as {quoted(first.values[0])} and {quoted(second.values[0])}.",
            )
        return usable


def _part(data: Dataset, position: int) -> NominalColumn:
    """Return one part of each row's label, as a column named ``target[position]``."""
    parts: list[Any] = []
    for label in data.classes:
        if not is_pair(label):
            raise DataError(
                "ChainedClassifier needs labels that are pairs, such as ('request', 'price'), "
                f"not {quoted(label)}.",
                column=data.schema.target.name,
            )
        parts.append(label[position])
    return sorted_nominal(f"{data.schema.target.name}[{position}]", parts, data.class_codes)


@define(slots=False, eq=False, kw_only=True, repr=False)
class PerKeyClassifier(Learner[PerKeyModel]):
    """Learn a model for each value of a column, such as each homograph or each letter.

    The result is one :class:`PerKeyModel`, which prints, saves and exports as a whole.

    Args:
        key: The name of the feature that chooses the model. The models do not see it.
        learner: What learns each key's model: a learner or a scikit-learn classifier. By default
            a :class:`TreeClassifier`.
        fallback: What learns, from all the rows, a model for keys that training never saw and for
            rows without a key. By default such a row is an error.

    Example:
        >>> import cuelearn as cl
        >>> table = {"word": ["read", "bass"] * 20, "next": ["it", "it", "on", "on"] * 10}
        >>> labels = ["red", "base", "reed", "base"] * 10
        >>> learner = cl.PerKeyClassifier(key="word").fit(table, labels)
        >>> learner.predict_one({"word": "read", "next": "on"})
        'reed'
    """

    key: str
    learner: Any = None
    fallback: Any = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "key": STRING,
        "learner": CLASSIFIER | NONE,
        "fallback": CLASSIFIER | NONE,
    }

    def learn(self, data: Dataset) -> PerKeyModel:
        keys = self._keys(data)
        others = data.select([name for name in data.feature_names if name != self.key])
        learner = self._learner._for_parts_of(others)
        places = keys.codes + 1
        ends = np.bincount(places, minlength=len(keys.feature.values) + 1).cumsum()[:-1]
        _, *groups = np.split(places.argsort(kind="stable"), ends)
        models = {
            value: fit_model(learner, _with_own_classes(others, rows))
            for value, rows in zip(keys.feature.values, groups, strict=True)
            if len(rows)
        }
        fallback = None if self._fallback is None else fit_model(self._fallback, others)
        parts = [*models.values(), *filter(None, [fallback])]
        features = tuple(keys.feature if f.name == self.key else f for f in data.schema.features)
        classes = dict.fromkeys((*data.classes, *(c for m in parts for c in m.schema.classes)))
        target = evolve(data.schema.target, values=tuple(classes))
        readers = (feature for model in parts for feature in model.schema.features)
        return keyed(outer_schema(Schema(features, target), readers), self.key, models, fallback)

    @property
    def _learner(self) -> Learner[Model]:
        return inner(self, self.learner, TreeClassifier())

    @property
    def _fallback(self) -> Learner[Model] | None:
        return None if self.fallback is None else inner(self, self.fallback)

    @property
    def _needed_features(self) -> tuple[str, ...]:
        return (self.key,)

    def _for_parts_of(self, data: Dataset) -> Self:
        others = data.select([name for name in data.feature_names if name != self.key])
        fallback = self._fallback and self._fallback._for_parts_of(others)
        return self._unfitted(learner=self._learner._for_parts_of(others), fallback=fallback)

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        learners = filter(None, [self._learner, self._fallback])
        return tuple(dict.fromkeys(c for each in learners for c in each._possible_classes(data)))

    def _keys(self, data: Dataset) -> NominalColumn:
        if self.key not in data.feature_names:
            hint = suggestion(self.key, data.feature_names, "The features are")
            raise DataError(f"There is no feature {quoted(self.key)} to be the key. {hint}")
        column = data.column(self.key)
        if column.feature.kind == "numeric":  # numbers that name things, such as a letter's code
            cells = [int(x) if x is not None and x % 1 == 0 else x for x in column.cells()]
            column = encode(self.key, cells, "nominal")
        if not isinstance(column, NominalColumn):
            remedy = Option("nominal", [self.key])
            raise DataError(f"The key {quoted(self.key)} is text. Read the data with ", remedy, ".")
        n_missing = int(column.missing.sum())
        if n_missing == len(data) or (n_missing and self.fallback is None):
            raise DataError(
                f"{n_missing:,} of the rows have no {quoted(self.key)}. Leave them out, or learn "
                "from them with ",
                Option("fallback"),
                ".",
                column=self.key,
            )
        return column


def _with_own_classes(data: Dataset, rows: Ints) -> Dataset:
    """Return some rows, without the classes that they lack even if those are declared."""
    labels = NominalColumn(evolve(data.schema.target, declared=False), data.class_codes)
    return evolve(data, target=labels).take(rows)
