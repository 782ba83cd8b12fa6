"""The learners that need no search: the majority class, naive Bayes and nearest neighbours."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar, Literal

import numpy as np
from attrs import define, evolve

from cuelearn._arrays import TOLERANCE, Floats, Ints, first_maximum, information, sum_by_key, totals
from cuelearn._errors import Option, Wording
from cuelearn._settings import Allowed, integer, number, one_of
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn, TextColumn
from cuelearn.learners._estimator import refuse_text
from cuelearn.learners._learner import Learner
from cuelearn.models import (
    LARGEST,
    LONGEST_NGRAM,
    METRICS,
    VOTINGS,
    BayesModel,
    BinInputs,
    Inputs,
    MemoryModel,
    Ngram,
    NgramInputs,
    SparseRows,
    Tree,
    ValueInputs,
    ngrams_of,
    opened,
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class MajorityClassifier(Learner[Tree]):
    """Always predict the heaviest training class, the first declared on ties.

    Its model is a tree of one leaf.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

    def learn(self, data: Dataset) -> Tree:
        counts = np.bincount(data.class_codes, data.weights, minlength=len(data.classes))
        root = counts.astype(np.float64)[np.newaxis]
        return Tree(data.schema, np.array([-1]), (None,), first_maximum(root), root)


NGRAMS = Allowed(
    f"a whole number from 1 to {LONGEST_NGRAM}",
    lambda value: integer(at_least=1).accepts(value) and value <= LONGEST_NGRAM,
)

_SMOOTHINGS = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
_FEWEST_BINS = 10


@define(slots=False, eq=False, kw_only=True, repr=False)
class BayesClassifier(Learner[BayesModel]):
    """Multinomial naive Bayes over runs of words, nominal values and binned numbers.

    Args:
        ngrams: The longest run of words that is counted, from 1 to 10.
        smoothing: What is added to every count. The best amount falls steeply as classes grow many
            and small, so ``"auto"`` picks the one with the best leave-one-out accuracy on the
            training rows.

    Example:
        >>> import cuelearn as cl
        >>> texts = ["How much is it?", "How long is it?", "It is ten euros.", "It is late."]
        >>> data = cl.Dataset.from_table({"text": texts}, ["ask"] * 2 + ["tell"] * 2, text=["text"])
        >>> cl.BayesClassifier().fit(data).predict_one({"text": "How far?"})
        'ask'
    """

    ngrams: int = 2
    smoothing: float | Literal["auto"] = "auto"

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "ngrams": NGRAMS,
        "smoothing": one_of("auto") | number(above=1 / LARGEST, at_most=LARGEST),
    }

    def learn(self, data: Dataset) -> BayesModel:
        inputs = tuple(self._inputs(column, data) for column in data.encoded)
        table = _counts(inputs, data)
        class_counts = np.bincount(data.class_codes, data.weights, len(data.classes)) * 1.0
        model = BayesModel(data.schema, inputs, class_counts, table, _SMOOTHINGS[0])
        if self.smoothing != "auto":
            return evolve(model, smoothing=float(self.smoothing))
        accuracies = model.left_out_accuracies(data, _SMOOTHINGS)
        return evolve(model, smoothing=_SMOOTHINGS[int(first_maximum(accuracies))])

    def _inputs(self, column: Column, data: Dataset) -> Inputs:
        if isinstance(column, NominalColumn):
            return ValueInputs(len(column.feature.values))
        if isinstance(column, NumericColumn):
            return _bins(column, data)
        return NgramInputs(tuple(vocabulary(column, self.ngrams)), counted=True)


def _counts(inputs: Sequence[Inputs], data: Dataset) -> SparseRows:
    """Return (terms, classes) counts, made one feature at a time to save memory."""
    n_classes, every_row = len(data.classes), np.arange(len(data))
    all_keys: list[Ints] = [np.zeros(0, np.intp)]
    all_counts: list[Floats] = [np.zeros(0)]
    n_terms = 0
    for own, column in zip(inputs, data.encoded, strict=True):
        rows, terms, values = own.encode(column, every_row)  # type: ignore[arg-type]
        cells = terms.astype(np.intp) * n_classes + data.class_codes[rows]
        weights = values if data.weights is None else values * data.weights[rows]
        keys, counts = sum_by_key(cells, weights, own.size * n_classes)
        all_keys.append(keys + n_terms * n_classes)
        all_counts.append(counts)
        n_terms += own.size
    terms, classes = np.divmod(np.concatenate(all_keys), n_classes)
    return SparseRows.of((terms, classes, np.concatenate(all_counts)), n_terms)


def vocabulary(column: TextColumn, longest: int) -> dict[Ngram, int]:
    """Return the n-grams of a text feature, sorted, and how often each occurs."""
    counts = Counter(chain.from_iterable(ngrams_of(tokens, longest) for tokens in column.cells()))
    return dict(sorted(counts.items()))


def _bins(column: NumericColumn, data: Dataset) -> BinInputs:
    """Return intervals of about equal weight: 2·∛(distinct numbers) of them, and at least 10.

    With no more distinct numbers than that, each has its own. A cut lies midway between two.
    """
    levels, codes = column.ranking.levels, column.ranking.codes
    n_bins = max(_FEWEST_BINS, round(2 * len(levels) ** (1 / 3)))
    cuts = levels[:-1] / 2 + levels[1:] / 2
    cuts = np.where(cuts < levels[1:], cuts, levels[:-1])  # neighbouring floats have no middle
    if len(levels) > n_bins:
        weights = np.bincount(codes + 1, data.weights)[1:]
        middles = (weights.cumsum() - weights / 2) / weights.sum()
        cuts = cuts[np.diff(np.floor(middles * n_bins + TOLERANCE)) > 0]
    return BinInputs(cuts)


_READER_OF_TEXT = Option("learner", "stacked", "StackedClassifier or a pipeline with BestWords")
_BINS = 20
_NOISE = 1e-13  # bits; rounding leaves less than this where the true figure is 0


@define(slots=False, eq=False, kw_only=True, repr=False)
class MemoryClassifier(Learner[MemoryModel]):
    """Classify by the nearest training rows, as TiMBL's IB1 does.

    Args:
        k: All rows at the ``k`` smallest distances vote. It counts distances, not rows.
        metric: How nominal values differ: under ``"overlap"`` by 0 or 1, and under ``"mvdm"`` by
            how unlike the classes are that they occur with.
        weighting: How much each feature counts: by its ``"gain_ratio"``, by its information
            ``"gain"``, or, with ``"none"``, all alike.
        voting: ``"majority"`` counts the rows alike. ``"inverse_linear"`` and
            ``"inverse_distance"`` give nearer rows more weight.

    Example:
        >>> import cuelearn as cl
        >>> table = {"token": ["so", "so", "now"], "position": [1, 7, 1]}
        >>> memory = cl.MemoryClassifier().fit(table, ["cue", "plain", "cue"])
        >>> memory.predict_one({"token": "so", "position": 6})
        'plain'
    """

    k: int = 1
    metric: Literal["overlap", "mvdm"] = "overlap"
    weighting: Literal["gain_ratio", "gain", "none"] = "gain_ratio"
    voting: Literal["majority", "inverse_linear", "inverse_distance"] = "majority"

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "k": integer(at_least=1),
        "metric": one_of(*METRICS),
        "voting": one_of(*VOTINGS),
        "weighting": one_of("gain_ratio", "gain", "none"),
    }

    def learn(self, data: Dataset) -> MemoryModel:
        owner = Wording("MemoryClassifier", "--learner memory")
        refuse_text(data.schema.features, owner, _READER_OF_TEXT)
        weights = tuple(self._weigh(column, data) for column in data.encoded)
        examples = evolve(data, grouping=None, metadata=())
        # A missing value is a value here, so one that training never saw must not pass for it.
        with_missing = {
            c.feature.name for c in data.encoded if isinstance(c, NominalColumn) and c.missing.any()
        }
        schema = opened(data.schema, with_missing)
        return MemoryModel(schema, examples, weights, int(self.k), self.metric, self.voting)

    def _weigh(self, column: Column, data: Dataset) -> float:
        """Return H(class) + H(value) − H(value, class), over H(value) for the gain ratio."""
        if self.weighting == "none":
            return 1.0
        values = _categories(column)
        n_classes, classes, weights = len(data.classes), data.class_codes, data.weights
        bound = (int(values.max()) + 1) * n_classes
        keys, joint = sum_by_key(values * n_classes + classes, weights, bound)
        joint = joint / joint.sum()
        own_entropy = float(information(totals(keys // n_classes, joint)))
        gain = own_entropy + float(
            information(totals(keys % n_classes, joint)) - information(joint)
        )
        if gain < _NOISE:
            return 0.0
        return gain if self.weighting == "gain" else gain / own_entropy


def _categories(column: Column) -> Ints:
    """Return each row's value or bin, with 0 for missing. Bins share out the distinct numbers."""
    if not isinstance(column, NumericColumn):
        return column.codes.astype(np.intp) + 1
    size, larger = divmod(len(column.ranking.levels), _BINS)
    bins = np.arange(1, _BINS + 1).repeat(size + (np.arange(_BINS) < larger))
    return np.append(bins, 0).take(column.ranking.codes)
