"""Every experiment scores the learner that it was given, whichever method that overrides."""

import ast
import inspect
from pathlib import Path

import numpy as np
import pytest

import cuelearn as cl
from tests.evaluation.tables import cues

NUMBERS = np.arange(120) % 3


def weights(data, factor):
    return np.where(data.labels == "discourse", factor, 1.0)


class OwnFit(cl.C45Classifier):
    def __init__(self, factor=1.0, **settings):
        super().__init__(**settings)
        self.factor = factor

    def fit(self, X, y=None, sample_weight=None):
        return super().fit(X, y, weights(X, self.factor))


class OwnLearn(cl.TreeClassifier):
    def learn(self, data):
        return cl.C45Classifier(max_depth=2).fit(data, sample_weight=weights(data, 12)).model_


class OwnPredict(cl.C45Classifier):
    def predict(self, X):
        return np.where(self.predict_proba(X)[:, 0] > 0.02, "discourse", "sentential")


@pytest.fixture(params=[lambda: OwnFit(12), OwnLearn, OwnPredict])
def make(request):
    return request.param


def by_hand(learner, data):
    predictions, probabilities = np.empty(120, dtype=object), np.empty((120, 2))
    for fold in range(3):
        learner.fit(data.take(fold != NUMBERS))
        predictions[fold == NUMBERS] = learner.predict(data.take(fold == NUMBERS))
        probabilities[fold == NUMBERS] = learner.predict_proba(data.take(fold == NUMBERS))
    return predictions.tolist(), probabilities.tolist()


@pytest.mark.parametrize("metric", ["error", "auc"])
def test_over_folds(make, metric):
    data, options = cues().select(["position", "accent"]), {"folds": NUMBERS, "metric": metric}
    expected = by_hand(make(), data)
    assert expected[0] != by_hand(type(make()).__base__(), data)[0]
    comparison = cl.compare({"own": make()}, data, baseline=make(), **options)
    estimates = [
        cl.cross_validate(make(), data, folds=NUMBERS),
        comparison["own"],
        comparison.baseline,
        cl.search_subsets(make(), data, **options).estimates["position", "accent"],
        [*cl.forward_search(make(), data, **options).steps.values()][-1],
        cl.learning_curve({"own": make()}, data, sizes=[80], **options)["own"][0],
        cl.size_curve(make(), data, [50], **options)[50],
    ]
    for estimate in estimates:
        assert (estimate.predictions.tolist(), estimate.probabilities.tolist()) == expected


def test_on_a_test_set(make):
    train, test = cues(), cues(seed=1)
    fitted = make().fit(train)
    for estimate in (
        cl.evaluate(fitted, test),
        cl.compare({"own": make()}, train, test=test)["own"],
    ):
        assert estimate.predictions.tolist() == fitted.predict(test).tolist()
        assert estimate.probabilities.tolist() == fitted.predict_proba(test).tolist()
        assert any(record["rule"] for record in estimate.mistakes().to_records())


def test_inside_a_search(make):
    search = cl.ForwardSearchClassifier(learner=make(), folds=3).fit(cues())
    expected = make().fit(cues().select(search.features_)).predict(cues())
    assert search.predict(cues()).tolist() == expected.tolist()
    chosen = cl.forward_search(make(), cues(), folds=3)
    assert chosen.model.predict(cues()).tolist() == expected.tolist()


def test_evaluation_names_no_learner_but_its_baseline_and_the_wrapper_for_sequences():
    imported = {
        alias.name
        for path in Path(inspect.getfile(cl.compare)).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cuelearn.learners")
        for alias in node.names
    }
    assert imported & {*cl.learners.__all__} == {
        "Learner",
        "MajorityClassifier",
        "SequenceClassifier",
    }
