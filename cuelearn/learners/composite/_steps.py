"""Pipeline steps that make words and many-valued features fit for trees and rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from attrs import define, evolve

from cuelearn._arrays import TOLERANCE, Floats, sum_by_key, xlogx
from cuelearn._settings import Allowed, integer, number
from cuelearn.data import Dataset, Feature, NominalColumn, TextColumn
from cuelearn.learners.composite._pipeline import Learned, Step, applied, with_columns
from cuelearn.learners.statistical._inputs import warn_of_unread_text
from cuelearn.models import Condition, Lookup, WordPresence

_POOL = "(other)"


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
        warn_of_unread_text(data)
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
            common[[code for v in named if (code := column.feature.codes.get(v)) is not None]] = (
                True
            )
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
    weights = ~text.missing * (1.0 if data.weights is None else data.weights)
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
