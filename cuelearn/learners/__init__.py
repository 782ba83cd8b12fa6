"""Settings plus a search that turns a Dataset into a model."""

from cuelearn._migrations import former_modules as _former_modules
from cuelearn.learners._baselines import BayesClassifier, MajorityClassifier, MemoryClassifier
from cuelearn.learners._composite import ChainedClassifier, PerKeyClassifier, StackedClassifier
from cuelearn.learners._evidence import worth_of as worth_of
from cuelearn.learners._learner import (
    Learner,
    check_settings as check_settings,
    check_some_weight as check_some_weight,
    fit_model as fit_model,
    for_parts_of as for_parts_of,
    models_of_sizes as models_of_sizes,
    needed_by as needed_by,
    possible_classes as possible_classes,
    run_trials as run_trials,
    shares_work as shares_work,
    size_setting_of as size_setting_of,
)
from cuelearn.learners._network import NetworkClassifier
from cuelearn.learners._pipeline import (
    BestWords,
    Learned as Learned,
    PipelineClassifier,
    PoolRareValues,
    Step as Step,
    applied as applied,
    mutual_information as mutual_information,
    outer_schema as outer_schema,
)
from cuelearn.learners._scikit_learn import (
    CLASSIFIER as CLASSIFIER,
    adapted as adapted,
    blaming as blaming,
    check_classifier as check_classifier,
    unfitted_copy as unfitted_copy,
)
from cuelearn.learners._sequence import SequenceClassifier
from cuelearn.learners._trials import (
    Split as Split,
    Trials as Trials,
    certain as certain,
    divisible as divisible,
    look_alikes as look_alikes,
    places_among as places_among,
)
from cuelearn.learners.rules._c45_rules import C45RulesClassifier
from cuelearn.learners.rules._classifier import RuleClassifier
from cuelearn.learners.rules._knowledge import Knowledge
from cuelearn.learners.scorecard._classifier import ScorecardClassifier
from cuelearn.learners.tree.c45._classifier import C45Classifier
from cuelearn.learners.tree.small._classifier import TreeClassifier

__all__ = [
    "BayesClassifier",
    "BestWords",
    "C45Classifier",
    "C45RulesClassifier",
    "ChainedClassifier",
    "Knowledge",
    "Learner",
    "MajorityClassifier",
    "MemoryClassifier",
    "NetworkClassifier",
    "PerKeyClassifier",
    "PipelineClassifier",
    "PoolRareValues",
    "RuleClassifier",
    "ScorecardClassifier",
    "SequenceClassifier",
    "StackedClassifier",
    "TreeClassifier",
]

__path__ += _former_modules(__name__)
