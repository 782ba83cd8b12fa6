"""One of each public learner, with settings that make it quick."""

import copy

import pytest

import cuelearn as cl

TREE, RULES = cl.C45Classifier(), cl.RuleClassifier()
READABLE = [
    TREE,
    RULES,
    cl.RuleClassifier(conflict="first"),
    cl.C45RulesClassifier(),
    cl.TreeClassifier(),
    cl.ScorecardClassifier(),
]
LEARNERS = [
    *READABLE,
    cl.MemoryClassifier(),
    cl.BayesClassifier(),
    cl.NetworkClassifier(hidden=16, max_epochs=3),
    cl.StackedClassifier(final=cl.MemoryClassifier(), folds=3),
    cl.PipelineClassifier(steps=[cl.PoolRareValues(min_cases=2)], final=TREE),
    cl.SubsetSearchClassifier(learner=TREE, folds=3, max_features=2),
    cl.ForwardSearchClassifier(learner=TREE, folds=3),
]
"""Those that take any features and labels: all but the majority, the chained and the keyed one."""


def each(learners):
    """Parametrize a test with a copy of each learner."""
    return pytest.mark.parametrize(
        "learner", copy.deepcopy(learners), ids=lambda learner: type(learner).__name__
    )
