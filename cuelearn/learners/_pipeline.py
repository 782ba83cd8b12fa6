"""Features that are themselves learned: the pipeline, and its steps for words and rare values."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from attrs import define, evolve
from typing_extensions import Self

from cuelearn._arrays import TOLERANCE, Floats, sum_by_key, xlogx
from cuelearn._errors import DataError, quoted
from cuelearn._pickling import Pickled
from cuelearn._settings import Allowed, integer, number
from cuelearn.data import Column, Dataset, Feature, NominalColumn, Schema, TextColumn, Value
from cuelearn.learners._estimator import Estimator
from cuelearn.learners._learner import Learner, fit_model
from cuelearn.learners._scikit_learn import CLASSIFIER, adapted
from cuelearn.learners._weights import as_counts
from cuelearn.learners.rules._knowledge import Guidance, Knowledge
from cuelearn.models import (
    Condition,
    Lookup,
    Model,
    PipelineModel,
    Transform,
    WordPresence,
    conformed,
)

Learned: TypeAlias = tuple[Sequence[Transform], Dataset]
"""The transforms that a step learned, and the training data as the next step is to see them."""

_STEPS = Allowed(
    "a list of steps, such as [BestWords(k=100)]",
    lambda value: isinstance(value, list | tuple) and all(isinstance(s, Step) for s in value),
)
_POOL = "(other)"


@define(slots=False, eq=False, kw_only=True, repr=False)
class Step(Pickled, ABC):
    """The settings of one stage of a :class:`PipelineClassifier`. Fitting leaves it as it is.

    A step that only drops features needs no transform: it returns ``(), data.select(names)``.
    """

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {}

    # scikit-learn clones a step through these, but must not take it for a classifier.
    get_params = Estimator.get_params
    __repr__ = Estimator.__repr__

    @abstractmethod
    def learn(self, data: Dataset) -> Learned:
        """Learn the features, as :class:`PipelineClassifier` asks each step to do.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The recipes for the new features, and the data as the next step is to see them.
        """

    def _learn_keeping(self, data: Dataset, needed: Sequence[Condition]) -> Learned:
        """Learn, but drop no feature or value that these conditions of given rules test."""
        return self.learn(data)

    def _widest(self, data: Dataset) -> Dataset:
        """Return data with each feature and value that this step could leave. Only names count."""
        return self.learn(data)[1]


@define(slots=False, eq=False, kw_only=True, repr=False)
class PipelineClassifier(Learner[PipelineModel]):
    """Learn features from the training rows, step by step, and fit a learner on the result.

    Under cross-validation the steps are fitted again in each fold, so nothing leaks from its test
    rows. The model predicts from the raw columns; ``model_.final`` is the inner model.

    Args:
        steps: What to learn first, in order, such as :class:`BestWords` or :class:`PoolRareValues`.
        final: A learner or a scikit-learn classifier, which gets the features that the steps leave.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["how much is it", "how long is it", "it is ten", "it is late"]
        >>> data = cl.Dataset.from_table({"text": texts}, list("QQAA"), text=["text"])
        >>> words = cl.PipelineClassifier(steps=[cl.BestWords(k=1)], final=cl.C45Classifier())
        >>> words.fit(data).model_.final.features_used
        ('text:how',)
    """

    steps: Sequence[Step] = ()
    final: Any

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {"steps": _STEPS, "final": CLASSIFIER}

    def _check_settings(self) -> None:
        super()._check_settings()
        for step in self.steps:
            for name, allowed in step._ALLOWED.items():
                allowed.check(getattr(step, name), name, type(step).__name__)

    def learn(self, data: Dataset) -> PipelineModel:
        learner = inner(self, self.final)
        if any(isinstance(setting, Knowledge) for setting in learner.get_params().values()):
            learner = self._checked_final(data)
        needed = _given_conditions(learner)
        transforms: list[Transform] = []
        derived = data
        for step in self.steps:
            own, derived = step._learn_keeping(derived, needed) if needed else step.learn(derived)
            transforms += own
        final = fit_model(learner, derived)
        schema = outer_schema(data.schema, _raw_inputs(transforms, final))
        return PipelineModel(evolve(schema, target=final.schema.target), tuple(transforms), final)

    def _possible_classes(self, data: Dataset) -> tuple[Value, ...]:
        return inner(self, self.final)._possible_classes(data)

    def _for_parts_of(self, data: Dataset) -> Self:
        if type(inner(self, self.final))._for_parts_of is Learner._for_parts_of:
            return self  # which spares running the steps
        return self._unfitted(final=self._checked_final(as_counts(data)))

    def _checked_final(self, data: Dataset) -> Learner[Model]:
        """Return ``final``, with its settings checked against every feature it could get."""
        for step in self.steps:
            data = step._widest(data)
        return inner(self, self.final)._for_parts_of(data)


def _given_conditions(learner: Learner[Model]) -> list[Condition]:
    """Return the conditions of the rules that a person gave to a learner, or to one inside it."""
    given = (each for each in learner.get_params().values() if isinstance(each, Guidance))
    return [test for own in given for rule in (*own.keep, *own.refine) for test in rule.conditions]


def _raw_inputs(transforms: Sequence[Transform], final: Model) -> Iterator[Feature]:
    """Yield the features that are read, unless a learned one has by then taken the same name."""
    learned: set[str] = set()
    for transform in transforms:
        yield from (feature for feature in transform.inputs if feature.name not in learned)
        learned.update(feature.name for feature in transform.outputs)
    yield from (feature for feature in final.schema.features if feature.name not in learned)


def outer_schema(schema: Schema, readers: Iterable[Feature]) -> Schema:
    """Return a composite's schema, which must tell apart all the values that its parts do."""
    features = {feature.name: feature for feature in schema.features}
    for read in readers:
        if (own := features.get(read.name)) and own.kind == read.kind == "nominal":
            features[read.name] = _widened(own, read)
    return Schema(tuple(features.values()), schema.target)


def _widened(own: Feature, read: Feature) -> Feature:
    """Return a nominal feature that also knows the values of a part's, and is open if that is."""
    if new := [value for value in read.values if value not in own.codes]:
        is_whole_scale = read.ordered and len(read.values) == len(own.values) + len(new)
        own = evolve(own, values=read.values if is_whole_scale else (*own.values, *new))
    return evolve(own, open=True) if read.open and not own.open else own


def inner(owner: Learner[Model], given: Any, default: Any = None) -> Learner[Model]:
    """Return a composite's part, which may be a scikit-learn classifier, as a learner."""
    return adapted(default if given is None else given, type(owner).__name__)


def applied(transforms: Sequence[Transform], data: Dataset, drop: Iterable[str] = ()) -> Learned:
    """Return the usual result of a step, whose training rows are treated like any others."""
    columns = dict(zip(data.feature_names, data.encoded, strict=True))
    derived = [
        column
        for transform in transforms
        for column in transform.derive(
            conformed(columns, transform.inputs, len(data)),
            {feature.name for feature in transform.outputs},
        )
    ]
    return transforms, with_columns(data, derived, drop)


def with_columns(data: Dataset, added: Iterable[Column], drop: Iterable[str] = ()) -> Dataset:
    """Return the data with these columns, last or in the place of a dropped one of that name."""
    columns = dict(zip(data.feature_names, data.encoded, strict=True))
    dropped = set(drop)
    for column in added:
        name = column.feature.name
        if name in columns and name not in dropped:
            raise DataError(
                f"A learned feature is called {quoted(name)}, and so is a column. "
                "Rename the column.",
                column=name,
            )
        dropped.discard(name)
        columns[name] = column
    return evolve(data, columns=tuple(columns[name] for name in columns if name not in dropped))


@define(slots=False, eq=False, kw_only=True, repr=False)
class BestWords(Step):
    """Replace each text by the presence of its ``k`` words that say most about the class.

    Words are ranked by the mutual information between their presence and the class, as in Levin
    et al. (2003), and alphabetically on ties. The new features are named ``text:word``.
    This is a step for :class:`PipelineClassifier`.

    Args:
        k: How many words to keep from each text feature.
    """

    k: int = 250

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {"k": integer(at_least=1)}

    def learn(self, data: Dataset) -> Learned:
        return self._learn_keeping(data, ())

    def _learn_keeping(self, data: Dataset, needed: Sequence[Condition]) -> Learned:
        tested = [test.feature for test in needed if test.feature not in data.feature_names]
        transforms = []
        for text in data.encoded:
            if isinstance(text, TextColumn):
                levels = np.rint(mutual_information(text, data) / TOLERANCE)
                best = np.argsort(-levels, kind="stable")[: self.k].tolist()
                words, prefix = [text.words[code] for code in best], f"{text.feature.name}:"
                words += [name.removeprefix(prefix) for name in tested if name.startswith(prefix)]
                transforms.append(WordPresence(text.feature.name, tuple(dict.fromkeys(words))))
        return applied(transforms, data, drop=[transform.source for transform in transforms])

    def _widest(self, data: Dataset) -> Dataset:
        texts = {c.feature.name: c.words for c in data.encoded if isinstance(c, TextColumn)}
        blank, taken = np.zeros(len(data), dtype=np.int32), set(data.feature_names)
        features = (f for text in texts.items() for f in WordPresence(*text).outputs)
        added = (NominalColumn(f, blank) for f in features if f.name not in taken)
        return with_columns(data, added, drop=texts)


@define(slots=False, eq=False, kw_only=True, repr=False)
class PoolRareValues(Step):
    """Replace each nominal value that fewer than ``min_cases`` rows have by ``"(other)"``.

    Values that training never saw join that pool too. A feature with fewer than two rare values
    has nothing to pool, and is unchanged. This is a step for :class:`PipelineClassifier`.

    Args:
        min_cases: How many rows, by weight, a value needs to stay as it is.
    """

    min_cases: float = 5

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {"min_cases": number(above=0)}

    def learn(self, data: Dataset) -> Learned:
        return self._learn_keeping(data, ())

    def _learn_keeping(self, data: Dataset, needed: Sequence[Condition]) -> Learned:
        transforms = []
        for column in data.encoded:
            if not isinstance(column, NominalColumn):
                continue
            name, values = column.feature.name, column.feature.values
            counts = np.bincount(column.codes + 1, data.weights, minlength=len(values) + 1)[1:]
            named = [v for c in needed if c.feature == name for v in c.operands if v != _POOL]
            common = counts >= self.min_cases - TOLERANCE
            codes = column.feature.codes
            common[[codes[value] for value in named if value in codes]] = True
            if np.count_nonzero(counts[~common]) > 1:
                kept = [values[code] for code in common.nonzero()[0].tolist()] + named
                pooled = Feature(name, "nominal", tuple(dict.fromkeys([*kept, _POOL])))
                transforms.append(Lookup(name, pooled, {value: value for value in kept}, _POOL))
        return applied(transforms, data, drop=[transform.source for transform in transforms])

    def _widest(self, data: Dataset) -> Dataset:
        added = [
            evolve(column, feature=evolve(column.feature, values=(*column.feature.values, _POOL)))
            for column in data.encoded
            if isinstance(column, NominalColumn) and _POOL not in column.feature.values
        ]
        return with_columns(data, added, drop=[column.feature.name for column in added])


def mutual_information(text: TextColumn, data: Dataset) -> Floats:
    """Return each word's I(presence; class) in bits, over the rows whose text is known.

    With f(x) = x·log x and n the weight of rows: n·I = f(n) − f(n_w) − f(n − n_w)
    + Σ_c [f(n_wc) + f(n_c − n_wc) − f(n_c)], where a class without the word adds nothing.
    """
    n_words, n_classes = len(text.words), len(data.classes)
    if not n_words:
        return np.zeros(0)
    weights = np.where(text.missing, 0.0, 1.0 if data.weights is None else data.weights)
    rows, words = np.divmod(np.unique(text.token_rows * n_words + text.codes), n_words)
    keys = words * n_classes + data.class_codes[rows]
    keys, joint = sum_by_key(keys, weights[rows], n_words * n_classes)
    words, classes = np.divmod(keys, n_classes)
    in_class = np.bincount(data.class_codes, weights)[classes]
    cells = xlogx(joint) + xlogx((in_class - joint).clip(0)) - xlogx(in_class)
    total = weights.sum(keepdims=True)
    with_word = np.bincount(words, joint, n_words)
    margins = xlogx(total) - xlogx(with_word) - xlogx((total - with_word).clip(0))
    information: Floats = (margins + np.bincount(words, cells, n_words)) / total
    return information
