"""Users' own learners keep their settings and their fit, and are the ones that get scored."""

import copy
import pickle

import attrs
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.class_weight import compute_sample_weight

import cuelearn as cl

RNG = np.random.default_rng(0)
X = {"a": RNG.integers(0, 4, 200).tolist(), "b": RNG.integers(0, 2, 200).tolist()}
Y = np.where(RNG.random(200) < 0.02 + 0.35 * np.array(X["b"]), "rare", "common")
DATA = cl.Dataset.from_table(X, Y)


def on_one_feature(self, data):
    return cl.C45Classifier(prune=False).learn(data.select([self.feature]))


class Plain(cl.Learner):
    def __init__(self, feature="a"):
        self.feature = feature

    learn = on_one_feature


class PlainSlots(Plain):
    __slots__ = ("feature",)


@attrs.define
class Slotted(cl.Learner):
    feature: str = "a"
    learn = on_one_feature


class PassesSettingsOn(cl.C45Classifier):
    def __init__(self, feature="a", **settings):
        super().__init__(**settings)
        self.feature = feature

    def learn(self, data):
        return super().learn(data.select([self.feature]))


@pytest.mark.parametrize("kind", [Plain, PlainSlots, Slotted, PassesSettingsOn])
def test_settings_and_fit_survive(kind):
    data = cl.Dataset.from_table(X, X["b"])
    learner = kind(feature="b").fit(data)
    assert "feature='b'" in repr(learner)
    assert clone(learner).get_params() == learner.get_params()
    for twin in (pickle.loads(pickle.dumps(learner)), copy.deepcopy(learner)):
        assert (twin.feature, twin.score(data)) == ("b", 1)
    assert cl.cross_validate(learner, data).error == 0
    assert cl.cross_validate(kind(), data).error > 0.3


def test_settings_passed_on_to_a_base_are_settings_too():
    assert clone(PassesSettingsOn(min_cases=9)).min_cases == 9


def test_a_setting_that_is_not_kept_is_named():
    class Forgetful(Plain):
        def __init__(self, depth=1):
            self._depth = depth

    with pytest.raises(cl.SettingError, match=r"keep its argument depth as self\.depth"):
        Forgetful().get_params()


class Balanced(cl.C45Classifier):
    def fit(self, X, y=None, sample_weight=None):
        return super().fit(X, y, compute_sample_weight("balanced", y))


class Cautious(cl.C45Classifier):
    def predict(self, X):
        return np.where(self.predict_proba(X)[:, 1] > 0.1, "rare", "common")


@pytest.mark.parametrize("kind", [Balanced, Cautious])
def test_an_overridden_method_is_what_gets_scored(kind):
    folds = [(np.arange(100), np.arange(100, 200)), (np.arange(100, 200), np.arange(100))]
    by_hand = [
        1 - kind().fit(DATA.take(train), Y[train]).score(DATA.take(test)) for train, test in folds
    ]
    error = cl.cross_validate(kind(), DATA, folds=folds).error
    assert error == pytest.approx(np.mean(by_hand))
    assert error != pytest.approx(cl.cross_validate(cl.C45Classifier(), DATA, folds=folds).error)


class Selects(cl.Learner):
    def __init__(self, names=()):
        self.names = names

    def learn(self, data):
        return cl.C45Classifier().learn(data.select(self.names))


@pytest.mark.parametrize("names", [["x1"], ["x1", "x0"]])
def test_positions_are_those_that_fit_saw_whatever_columns_the_model_has(names):
    rows = np.column_stack([X["a"], X["b"]])
    learner = Selects(names).fit(rows, X["b"])
    for table in (rows, X, DATA):
        assert learner.predict(table).tolist() == X["b"]
    assert learner.predict_proba(rows)[:, 1].tolist() == X["b"]
    assert (learner.n_features_in_, learner.feature_importances_.tolist()) == (2, [0, 1])


@pytest.mark.parametrize("metric", ["error", "auc"])
def test_a_learned_class_that_the_data_lack_is_named(metric):
    class Abstains(cl.Learner):
        def learn(self, data):
            return cl.parse_model("if b > 0 then unsure\nelse common")

    with pytest.raises(cl.ModelError, match="has the class 'unsure', but the data's classes"):
        cl.compare(Abstains(), DATA, metric=metric)
