"""The baseline."""

from __future__ import annotations

from typing import Any

import numpy as np
from attrs import define

from cuelearn._arrays import first_maximum
from cuelearn.data import Dataset
from cuelearn.learners._learner import Learner
from cuelearn.models import Tree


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
