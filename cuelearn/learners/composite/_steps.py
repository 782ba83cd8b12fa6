"""Pipeline steps that make words and many-valued features fit for trees and rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from attrs import define

from cuelearn._arrays import TOLERANCE, Floats, sum_by_key, xlogx
from cuelearn._settings import Allowed, integer, number
from cuelearn.data import Dataset, Feature, NominalColumn, TextColumn
from cuelearn.learners.composite._pipeline import Learned, Step, applied
from cuelearn.learners.statistical._inputs import warn_of_unread_text
from cuelearn.models import Lookup, WordPresence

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
        warn_of_unread_text(data)
        transforms = []
        for text in data._columns:
            if isinstance(text, TextColumn):
                levels = np.rint(mutual_information(text, data) / TOLERANCE)
                best = np.argsort(-levels, kind="stable")[: self.k].tolist()
                transforms.append(
                    WordPresence(text.feature.name, tuple(text.words[code] for code in best))
                )
        return applied(transforms, data, drop=[transform.source for transform in transforms])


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
        transforms = []
        for column in data._columns:
            if not isinstance(column, NominalColumn):
                continue
            name, values = column.feature.name, column.feature.values
            counts = np.bincount(column.codes + 1, data._weights, minlength=len(values) + 1)[1:]
            common = counts >= self.min_cases - TOLERANCE
            if np.count_nonzero(counts[~common]) > 1:
                kept = [values[code] for code in common.nonzero()[0].tolist()]
                pooled = Feature(name, "nominal", tuple(dict.fromkeys([*kept, _POOL])))
                transforms.append(Lookup(name, pooled, {value: value for value in kept}, _POOL))
        return applied(transforms, data, drop=[transform.source for transform in transforms])


def mutual_information(text: TextColumn, data: Dataset) -> Floats:
    """Return each word's I(presence; class) in bits, over the rows whose text is known.

    With f(x) = x·log x and n the weight of rows: n·I = f(n) − f(n_w) − f(n − n_w)
    + Σ_c [f(n_wc) + f(n_c − n_wc) − f(n_c)], where a class without the word adds nothing.
    """
    n_words, n_classes = len(text.words), len(data.classes)
    if not n_words:
        return np.zeros(0)
    weights = ~text.missing * (1.0 if data._weights is None else data._weights)
    rows, words = np.divmod(np.unique(text.token_rows * n_words + text.codes), n_words)
    keys = words * n_classes + data._class_codes[rows]
    keys, joint = sum_by_key(keys, weights[rows], n_words * n_classes)
    words, classes = np.divmod(keys, n_classes)
    in_class = np.bincount(data._class_codes, weights)[classes]
    cells = xlogx(joint) + xlogx((in_class - joint).clip(0)) - xlogx(in_class)
    total = weights.sum(keepdims=True)
    with_word = np.bincount(words, joint, n_words)
    margins = xlogx(total) - xlogx(with_word) - xlogx((total - with_word).clip(0))
    information: Floats = (margins + np.bincount(words, cells, n_words)) / total
    return information
