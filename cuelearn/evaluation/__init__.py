"""Error estimates, significance, experiments and feature selection."""

from cuelearn.evaluation._agreement import Agreement, coder_agreement, merge_judgments
from cuelearn.evaluation._compare import compare
from cuelearn.evaluation._comparison import Comparison, PairwiseTests, RankedComparison
from cuelearn.evaluation._coverage import LabelCoverage, label_coverage
from cuelearn.evaluation._curves import LearningCurve, learning_curve
from cuelearn.evaluation._estimate import Estimate
from cuelearn.evaluation._feature_sets import plus_feature, single_feature_sets
from cuelearn.evaluation._forward import ForwardSearch, forward_search
from cuelearn.evaluation._ranking import FeatureRanking, rank_features
from cuelearn.evaluation._search_learners import ForwardSearchClassifier, SubsetSearchClassifier
from cuelearn.evaluation._selection import features_by_level
from cuelearn.evaluation._significance import Significance, holm_correction, significance
from cuelearn.evaluation._subsets import SubsetSearch, search_subsets
from cuelearn.evaluation._validation import cross_validate, evaluate

__all__ = [
    "Agreement",
    "Comparison",
    "Estimate",
    "FeatureRanking",
    "ForwardSearch",
    "ForwardSearchClassifier",
    "LabelCoverage",
    "LearningCurve",
    "PairwiseTests",
    "RankedComparison",
    "Significance",
    "SubsetSearch",
    "SubsetSearchClassifier",
    "coder_agreement",
    "compare",
    "cross_validate",
    "evaluate",
    "features_by_level",
    "forward_search",
    "holm_correction",
    "label_coverage",
    "learning_curve",
    "merge_judgments",
    "plus_feature",
    "rank_features",
    "search_subsets",
    "significance",
    "single_feature_sets",
]
