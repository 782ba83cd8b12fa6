"""Error estimates, significance, experiments and feature selection."""

from cuelearn.evaluation._compare import compare
from cuelearn.evaluation._comparison import Comparison, PairwiseTests, RankedComparison
from cuelearn.evaluation._estimate import Estimate
from cuelearn.evaluation._feature_sets import plus_feature, single_feature_sets
from cuelearn.evaluation._significance import Significance, holm_correction, significance
from cuelearn.evaluation._validation import cross_validate, evaluate

__all__ = [
    "Comparison",
    "Estimate",
    "PairwiseTests",
    "RankedComparison",
    "Significance",
    "compare",
    "cross_validate",
    "evaluate",
    "holm_correction",
    "plus_feature",
    "significance",
    "single_feature_sets",
]
