"""Error estimates, significance, experiments and feature selection."""

from cuelearn._migrations import former_modules as _former_modules
from cuelearn.evaluation._differences import ModelDiff, diff_models
from cuelearn.evaluation._tables import (
    Block as Block,
    Grid as Grid,
    Table as Table,
    Tabular as Tabular,
    amount as amount,
    as_html as as_html,
    blocks_of as blocks_of,
    counted as counted,
    percent as percent,
    shortened as shortened,
)
from cuelearn.evaluation.analysis._errors_by import ErrorsBy
from cuelearn.evaluation.analysis._mistakes import Mistakes
from cuelearn.evaluation.analysis._stability import Stability
from cuelearn.evaluation.estimates._estimate import OPTIMISTIC as OPTIMISTIC, Estimate
from cuelearn.evaluation.estimates._exam import INTERVALS as INTERVALS
from cuelearn.evaluation.estimates._measures import METRICS as METRICS, Measures
from cuelearn.evaluation.estimates._validation import cross_validate, evaluate
from cuelearn.evaluation.experiments._compare import compare
from cuelearn.evaluation.experiments._comparison import (
    Comparison,
    PairwiseTests,
    cell_names as cell_names,
)
from cuelearn.evaluation.experiments._coverage import LabelCoverage, label_coverage
from cuelearn.evaluation.experiments._curves import LearningCurve, learning_curve
from cuelearn.evaluation.experiments._feature_sets import plus_feature, single_feature_sets
from cuelearn.evaluation.experiments._ranks import RankedComparison
from cuelearn.evaluation.experiments._size_curve import SizeCurve, size_curve
from cuelearn.evaluation.selection._forward import ForwardSearch, forward_search
from cuelearn.evaluation.selection._learners import ForwardSearchClassifier, SubsetSearchClassifier
from cuelearn.evaluation.selection._ranking import FeatureRanking, rank_features
from cuelearn.evaluation.selection._results import Selection as Selection, features_by_level
from cuelearn.evaluation.selection._subset_results import SubsetSearch
from cuelearn.evaluation.selection._subsets import search_subsets
from cuelearn.evaluation.statistics._agreement import Agreement, coder_agreement, merge_judgments
from cuelearn.evaluation.statistics._crosstab import Crosstab, crosstab
from cuelearn.evaluation.statistics._significance import (
    METHODS as METHODS,
    Significance,
    holm_correction,
    significance,
)

__all__ = [
    "Agreement",
    "Comparison",
    "Crosstab",
    "ErrorsBy",
    "Estimate",
    "FeatureRanking",
    "ForwardSearch",
    "ForwardSearchClassifier",
    "LabelCoverage",
    "LearningCurve",
    "Measures",
    "Mistakes",
    "ModelDiff",
    "PairwiseTests",
    "RankedComparison",
    "Significance",
    "SizeCurve",
    "Stability",
    "SubsetSearch",
    "SubsetSearchClassifier",
    "coder_agreement",
    "compare",
    "cross_validate",
    "crosstab",
    "diff_models",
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
    "size_curve",
]

__path__ += _former_modules(__name__)
