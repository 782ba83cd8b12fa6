"""Accuracy and size on real tables, for one seed. The floors are just under the manual's."""

from functools import partial

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import language, language_suite, suite

SLOW_TABLES = ("letter-to-sound", "speech-acts", "unit-starts")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "least_percent", "most_conditions"),
    [
        (cl.RuleClassifier(), 87.4, 30),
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


@pytest.mark.slow
def test_the_rules_hold_on_language_data(shared):
    fitter = partial(language.ours, cl.RuleClassifier())
    tables = language_suite.tables(shared / "data" / "language")
    scores = [language.score(fitter, table) for table in tables if table.name not in SLOW_TABLES]
    accuracy, size, log_loss, _ = language.mean(scores)
    assert accuracy >= 0.848
    assert size <= 35
    assert log_loss <= 0.4
