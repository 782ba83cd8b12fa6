"""Sample weights that are shares, and class weights."""

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.cli import main
from tests.every_learner import LEARNERS, each

WEIGHING = [learner for learner in LEARNERS if "class_weight" in learner.get_params(deep=False)]


def table(n=120):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3)).round(2)
    return X, np.digitize(X[:, 0] + X[:, 1] + rng.normal(size=n) / 2, [0.3, 1.5])


def shares(learner, X, y, weights=None, **settings):
    return learner.set_params(**settings).fit(X, y, sample_weight=weights).predict_proba(X)


@each(LEARNERS)
def test_equal_shares_are_no_weights(learner):
    X, y = table()
    plain = shares(learner, X, y)
    for total in (1, 1e-200):
        assert np.array_equal(shares(learner, X, y, np.full(len(y), total / len(y))), plain)


@each(LEARNERS)
def test_weights_that_could_overflow_are_refused(learner):
    X, y = table()
    with pytest.raises(cl.DataError, match=r"weight of 1e\+308, but the most is 1e\+100"):
        shares(learner, X, y, np.full(len(y), 1e308))


@each(WEIGHING)
def test_class_weights_do_not_overflow(learner):
    X, y = table(30)
    with pytest.raises(cl.SettingError, match=r"from 0 to 1e\+100"):
        shares(learner, X, y, class_weight={0: 1e308})
    assert np.isfinite(shares(learner, X, y, np.full(len(y), 1e80), class_weight={0: 1e80})).all()
    faint = np.where(y == 0, 1e-320, 1)
    assert np.isfinite(shares(learner, X, y, faint, class_weight="balanced")).all()


@each(LEARNERS)
def test_unequal_shares_get_a_mean_of_one(learner):
    X, y = table(128)
    weights = np.tile([0.5, 0.5, 1, 2], 32)
    np.testing.assert_allclose(shares(learner, X, y, weights / 128), shares(learner, X, y, weights))


@pytest.mark.parametrize(
    "learner",
    [
        cl.C45Classifier(),
        cl.C45Classifier(max_depth=1),
        cl.C45Classifier(min_cases=2 / 75),  # as the first release advised
        cl.C45RulesClassifier(),
        cl.TreeClassifier(),
        cl.RuleClassifier(),
    ],
    ids=repr,
)
def test_adaboost_works_with_the_usual_settings(learner):
    ensemble = pytest.importorskip("sklearn.ensemble")
    X, y = pytest.importorskip("sklearn.datasets").load_iris(return_X_y=True)
    boosted = ensemble.AdaBoostClassifier(learner, n_estimators=8, random_state=0)
    assert boosted.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


@each(WEIGHING)
def test_only_the_ratios_of_class_weights_matter(learner):
    X, y = table(128)
    expected = shares(learner, X, y, class_weight={0: 0.4, 1: 0.4})
    assert np.array_equal(shares(learner, X, y, class_weight={2: 2.5}), expected)
    assert not np.array_equal(shares(learner, X, y, class_weight=None), expected)


@pytest.mark.parametrize("class_weight", ["balanced", {2: 4.5}, {0: 0.5, 1: 2, 2: 0}], ids=str)
def test_c45_weighs_classes_as_scikit_learn_does(class_weight):
    utilities = pytest.importorskip("sklearn.utils.class_weight")
    (X, y), learner = table(128), cl.C45Classifier()
    weights = utilities.compute_sample_weight(class_weight, y)
    expected = shares(learner, X, y, weights, class_weight=None)
    if isinstance(class_weight, str) or all(class_weight.values()):
        np.testing.assert_allclose(shares(learner, X, y, class_weight=class_weight), expected)
    else:
        assert not shares(learner, X, y, class_weight=class_weight)[:, 2:].any()


def test_balanced_classes_weigh_the_same_whatever_the_sample_weights():
    learner = cl.C45Classifier(class_weight="balanced")
    learner.fit({"x": [0] * 4}, list("aaab"), sample_weight=[1, 2, 3, 10])
    assert learner.predict_proba({"x": [0]})[0] == pytest.approx([0.5, 0.5])


@each(WEIGHING)
def test_an_unknown_class_is_named(learner):
    columns, labels = {"x": list(range(12))}, ["yes", "no"] * 6
    learner.set_params(class_weight={"Yes": 3})
    with pytest.raises(cl.SettingError, match=r"names 'Yes'.*Did you mean 'yes'"):
        learner.fit(columns, labels)
    with pytest.raises(cl.SettingError, match="names 'Yes'"):
        cl.cross_validate(learner, cl.Dataset.from_table(columns, labels), folds=2)


@each(WEIGHING)
@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
def test_a_fold_may_lack_a_class(learner):
    data = cl.Dataset.from_table({"x": [0] * 10 + [1] * 10 + [2]}, [*"a" * 10, *"b" * 10, "c"])
    estimate = cl.cross_validate(learner.set_params(class_weight={"c": 1.5}), data, folds=3)
    assert estimate.error < 0.1
    learner.set_params(class_weight={"a": 1, "b": 2, "c": 3}).fit(data.take(range(20)))
    assert learner.classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize("wrong", ["even", {0: -1}, {0: np.nan}, {0: "2"}, [1, 2], {0: 0, 1: 0}])
def test_impossible_class_weights_are_refused(wrong):
    with pytest.raises(cl.SettingError, match="class_weight"):
        cl.C45Classifier(class_weight=wrong).fit({"x": [1, 2]}, [0, 1])


@pytest.mark.parametrize(("typed", "label"), [("1=9", "1"), ("0=9,1=2", "0"), ("balanced", "0")])
def test_the_command_line_weighs_classes(tmp_path, typed, label):
    rows, saved = tmp_path / "rows.csv", tmp_path / "model.json"
    rows.write_text("x,class\n" + "5,0\n" * 6 + "5,1\n" * 2)
    flags = ["--learner", "tree", "--class-weight", typed, "--max-depth", "2"]
    assert main(["fit", str(rows), *flags, "--save", str(saved)]) == 0
    assert cl.load_model(saved).predict_one({"x": 5}) == label
