"""Memory-based learning: weigh the features, and keep the rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from attrs import define, evolve

from cuelearn._arrays import Ints, information, sum_by_key, totals
from cuelearn._errors import Option, Wording
from cuelearn._settings import Allowed, integer, one_of
from cuelearn.data import Column, Dataset, NominalColumn, NumericColumn
from cuelearn.learners._estimator import refuse_text
from cuelearn.learners._learner import Learner
from cuelearn.models import METRICS, VOTINGS, MemoryModel, opened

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
