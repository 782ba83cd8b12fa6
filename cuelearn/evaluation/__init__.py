"""Error estimates, significance, experiments and feature selection."""

from cuelearn._migrations import former_modules as _former_modules
from cuelearn.evaluation._comparison import (
    Comparison as Comparison,
    RankedComparison as RankedComparison,
    cell_names as cell_names,
)
from cuelearn.evaluation._curves import (
    Curve as Curve,
    LearningCurve as LearningCurve,
    SizeCurve as SizeCurve,
    learning_curve,
    size_curve,
)
from cuelearn.evaluation._description import crosstab, describe
from cuelearn.evaluation._differences import diff_models
from cuelearn.evaluation._estimate import OPTIMISTIC as OPTIMISTIC, Estimate
from cuelearn.evaluation._experiments import compare, cross_validate, evaluate
from cuelearn.evaluation._held_out import INTERVALS as INTERVALS
from cuelearn.evaluation._inputs import plus_feature, single_feature_sets
from cuelearn.evaluation._labels import coder_agreement, label_coverage, merge_judgments
from cuelearn.evaluation._markup import (
    Block as Block,
    Grid as Grid,
    as_html as as_html,
    as_text as as_text,
    shortened as shortened,
)
from cuelearn.evaluation._measures import METRICS as METRICS
from cuelearn.evaluation._ranking import rank_features
from cuelearn.evaluation._selection import (
    ForwardSearch as ForwardSearch,
    ForwardSearchClassifier,
    features_by_level,
    forward_search,
)
from cuelearn.evaluation._sequences import SequenceEstimate as SequenceEstimate
from cuelearn.evaluation._significance import METHODS as METHODS, holm_correction, significance
from cuelearn.evaluation._subsets import (
    SubsetSearch as SubsetSearch,
    SubsetSearchClassifier,
    search_subsets,
)
from cuelearn.evaluation._tables import (
    Table,
    Tabular as Tabular,
    amount as amount,
    blocks_of as blocks_of,
    cell_text as cell_text,
    counted as counted,
    on_screen as on_screen,
    percent as percent,
)

__all__ = [
    "Estimate",
    "ForwardSearchClassifier",
    "SubsetSearchClassifier",
    "Table",
    "coder_agreement",
    "compare",
    "cross_validate",
    "crosstab",
    "describe",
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
