"""Floors under TreeClassifier's results on real data."""

from functools import partial

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import language, language_suite, suite

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tables(shared):
    return list(language_suite.tables(shared / "data" / "language"))


def suite_mean(tables, **settings):
    fitter = partial(language.ours, cl.TreeClassifier(**settings))
    return language.mean([language.score(fitter, table) for table in tables])


def test_the_language_suite(tables):
    accuracy, leaves, log_loss, _ = suite_mean(tables)
    assert accuracy >= 0.861
    assert leaves <= 60
    assert log_loss <= 0.41


def test_the_language_suite_with_sixteen_leaves(tables):
    assert suite_mean(tables, max_leaves=16).accuracy >= 0.807


def test_shuffled_labels_give_one_leaf(tables):
    samples = [data for table in tables for data in language.shuffled(table, 5)]
    assert np.mean([cl.TreeClassifier().learn(data).n_leaves == 1 for data in samples]) >= 0.95


def test_the_uci_sets(shared):
    accuracies, leaves = [], []
    for name in suite.SUITE:
        data, right = suite.load(shared, name), 0
        folds = suite.fixed_folds(data)
        for fold in range(10):
            tree, test = (
                cl.TreeClassifier().learn(data.take(folds != fold)),
                data.take(folds == fold),
            )
            right += (tree.predict(test) == test.labels).sum()
            leaves.append(tree.n_leaves)
        accuracies.append(right / len(data))
    assert np.mean(accuracies) >= 0.865
    assert np.mean(leaves) <= 16
