import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import cuelearn as cl
from cuelearn.learners import _scikit_learn
from tests.evaluation.tables import cues


def test_numbers_reach_a_rival_as_they_are_with_the_training_median_for_a_gap():
    rng = np.random.default_rng(0)
    X = rng.exponential(size=(90, 3))
    y = np.where(X[:, 0] > X[:, 1], "yes", "no")
    X[rng.random(X.shape) < 0.2] = np.nan
    numbers = np.arange(90) % 3
    by_hand = make_pipeline(SimpleImputer(strategy="median"), GaussianNB())
    expected = cross_val_predict(by_hand, X, y, cv=PredefinedSplit(numbers))
    estimate = cl.cross_validate(GaussianNB(), X, y, folds=numbers)
    assert estimate.predictions.tolist() == expected.tolist()


def test_the_matrix_knows_only_the_training_values_and_words():
    table = {"token": ["so", "now", None, "well"], "words": ["a b a", "b", "a", "c a"]}
    data = cl.Dataset.from_table(table, [0, 1, 0, 1], text="words")
    (model,) = cl.cross_validate(GaussianNB(), data, folds=[([0, 1, 2], [3])]).models
    matrix = model._encoder.encode(model._align(data))
    assert matrix.tolist() == [[0, 1, 2, 1], [1, 0, 0, 1], [0, 0, 1, 0], [0, 0, 1, 0]]
    assert model.predict_proba(data).tolist() == model.estimator.predict_proba(matrix).tolist()


def test_estimators_of_many_kinds_learn_from_nominal_and_missing_values():
    rivals = [
        LogisticRegression(class_weight={"discourse": 1.1}),
        KNeighborsClassifier(),
        DecisionTreeClassifier(max_depth=3),
        make_pipeline(StandardScaler(), SVC()),
    ]
    result = cl.compare(rivals, cues(200, missing=0.05), folds=3)
    assert max(estimate.error for estimate in result.estimates.values()) < 0.33
    assert result["DecisionTreeClassifier"].size > 3
    assert not hasattr(rivals[0], "coef_")


def test_a_wide_matrix_is_sparse_with_the_same_results(monkeypatch):
    words = [f"w{row % 40} class{row % 2}" for row in range(80)]
    data = cl.Dataset.from_table({"words": words}, np.arange(80) % 2, text="words")
    dense = cl.cross_validate(MultinomialNB(), data, folds=2)
    monkeypatch.setattr(_scikit_learn, "_LARGEST_DENSE", 10)
    sparse = cl.cross_validate(MultinomialNB(), data, folds=2)
    assert sparse.models[0]._encoder.sparse
    assert sparse.error == dense.error == 0
    assert not cl.cross_validate(GaussianNB(), data, folds=2).models[0]._encoder.sparse


@pytest.mark.parametrize(
    "wrap",
    [
        lambda final: make_pipeline(StandardScaler(), "passthrough", final),
        lambda final: make_pipeline(make_pipeline(StandardScaler()), make_pipeline(final)),
        lambda final: GridSearchCV(make_pipeline(StandardScaler(), final), {}, cv=2),
    ],
)
def test_weights_reach_every_step_of_a_pipeline(wrap):
    rng = np.random.default_rng(0)
    X, y, weights = rng.random((40, 2)), np.arange(40) % 2, rng.integers(1, 9, 40)
    data = cl.Dataset.from_table(X, y, sample_weight=weights)
    rival = wrap(LogisticRegression(tol=1e-9))
    (model,) = cl.cross_validate(rival, data, folds=[(range(30), range(30, 40))]).models
    repeated = np.arange(30).repeat(weights[:30])
    expected = rival.fit(X[repeated], y[repeated]).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-5)


def test_an_unseeded_rival_repeats_itself():
    first, second = (cl.cross_validate(DummyClassifier(strategy="uniform"), cues()) for _ in "12")
    assert first.predictions.tolist() == second.predictions.tolist()


def test_a_rival_can_be_searched_and_nested():
    rival = DecisionTreeClassifier(max_depth=3)
    assert cl.search_subsets(rival, cues(), folds=3, max_features=2).best == ("position", "accent")
    search = cl.ForwardSearchClassifier(learner=rival, folds=3).fit(cues())
    assert search.features_ == cl.forward_search(rival, cues(), folds=3).best
    assert search.score(cues(seed=1)) > 0.75


def test_a_fitted_estimator_is_evaluated_on_its_own_kind_of_table():
    X, y = np.arange(10.0)[:, np.newaxis], np.arange(10) % 3
    fitted = GaussianNB().fit(X, y)
    assert cl.evaluate(fitted, X, y).error == pytest.approx(1 - fitted.score(X, y))
    with pytest.raises(cl.SettingError, match="not a Dataset"):
        cl.evaluate(fitted, cues())
    with pytest.raises(cl.SettingError, match=r"GaussianNB could not predict.*not fitted"):
        cl.evaluate(GaussianNB(), X, y)
    with pytest.raises(cl.SettingError, match="Only classifiers"):
        cl.evaluate(KMeans(3).fit(X), X, y)


def picking(column):
    return make_pipeline(make_column_transformer((StandardScaler(), [column])), GaussianNB())


@pytest.mark.parametrize("column", [1, "position"])
def test_a_rival_that_picks_columns_gets_them_as_they_are(column):
    alone = cl.cross_validate(GaussianNB(), cues().select(["position"]), folds=2)
    picked = cl.cross_validate(picking(column), cues(), folds=2)
    assert picked.predictions.tolist() == alone.predictions.tolist()
    assert picked.importance().to_records()[0]["feature"] == "position"


@pytest.mark.parametrize(
    ("rival", "weights", "message"),
    [
        (LinearRegression(), None, "Only classifiers"),
        (KNeighborsClassifier(), [2] * 20, "could not be fitted to 18 weighted rows"),
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), [2] * 20, "no sample_weight"),
        (VotingClassifier([("a", make_pipeline(SVC()))]), [2] * 20, "use data without weights"),
        (picking("z"), None, "could not be fitted"),
        (KMeans(2), None, "Only classifiers"),
        (make_pipeline(CountVectorizer(), SVC()), None, "needs one text feature"),
        (KNeighborsClassifier(50), None, "KNeighborsClassifier could not predict"),
    ],
)
def test_a_rival_that_fails_is_named(rival, weights, message):
    data = cl.Dataset.from_table({"x": range(20)}, [0, 1] * 10, sample_weight=weights)
    with pytest.raises(cl.SettingError, match=message):
        cl.cross_validate(rival, data)
