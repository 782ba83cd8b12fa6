"""Accuracy and size on the 24-set suite, for one seed. The benchmarks average three."""

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import suite


@pytest.mark.parametrize(
    ("learner", "least_percent", "most_conditions"),
    [
        (cl.RuleClassifier(), 86.2, 40),
        (cl.RuleClassifier(conflict="first", negation=False), 85.62 - 0.5, 27),  # JRip
        (cl.C45RulesClassifier(), 86.18 - 0.3, 70),  # the original c4.5rules
    ],
    ids=repr,
)
def test_the_rules_keep_up_with_their_peers(shared, learner, least_percent, most_conditions):
    percents, sizes = [], []
    for name in suite.SUITE:
        data = suite.load(shared, name)
        folds, right = suite.fixed_folds(data), 0
        for fold in range(10):
            model, test = learner.fit(data.take(folds != fold)).model_, data.take(folds == fold)
            right += (model.predict(test) == test.labels).sum()
            sizes.append(model.n_conditions)
        percents.append(100 * right / len(data))
    assert np.mean(percents) >= least_percent
    assert np.mean(sizes) <= most_conditions
