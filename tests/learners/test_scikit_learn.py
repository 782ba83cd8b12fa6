"""Every learner is a scikit-learn estimator, and their estimators work among ours."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import cuelearn as cl
from tests.every_learner import LEARNERS, RULES, TREE, each

ALL = [cl.MajorityClassifier(), *LEARNERS]
WEIGHTS_AS_COPIES = "check_sample_weight_equivalence_on_dense_data"
CANNOT_APPLY = {
    kind: {WEIGHTS_AS_COPIES: f"Rows are dealt at random into {parts}, which parts copies."}
    for kind, parts in [
        (cl.RuleClassifier, "growing and pruning sets"),
        (cl.NetworkClassifier, "batches"),
        (cl.StackedClassifier, "inner folds"),
        (cl.SubsetSearchClassifier, "inner folds"),
        (cl.ForwardSearchClassifier, "inner folds"),
    ]
}

y = np.array(["c", "a", "b"] * 20)
X = np.random.default_rng(0).normal(size=(60, 2))
X[:, 0] += 8 * (np.arange(60) % 3)


def test_no_public_learner_is_left_out():
    public = {name for name in dir(cl) if name.endswith("Classifier")}
    # The checks never give a ChainedClassifier the pairs that it needs as labels, nor a key,
    # nor sequences.
    left_out = {"ChainedClassifier", "PerKeyClassifier", "SequenceClassifier"}
    assert public - {type(learner).__name__ for learner in ALL} == left_out


@pytest.mark.filterwarnings("ignore:.*(does not inherit|Skipping check)")
@each(ALL)
def test_check_estimator(learner):
    excused = CANNOT_APPLY.get(type(learner))
    results = check_estimator(learner, expected_failed_checks=excused, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("routing", [False, True])
@each(LEARNERS)
def test_a_grid_search_over_a_pipeline(learner, routing):
    pipeline = Pipeline([("scale", StandardScaler()), ("learn", cl.MajorityClassifier())])
    grid = {"learn": [cl.MajorityClassifier(), learner]}
    with sklearn.config_context(enable_metadata_routing=routing):
        search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_index_ == 1 and search.score(X, y) > 0.9


@each(LEARNERS)
def test_bagging(learner):
    bag = BaggingClassifier(learner, n_estimators=3, random_state=0).fit(X, y)
    assert bag.score(X, y) > 0.9


@pytest.mark.parametrize(
    "ensemble",
    [
        VotingClassifier([("tree", TREE), ("rules", RULES)], voting="soft"),
        StackingClassifier([("tree", TREE), ("rules", RULES)], cv=2),
        CalibratedClassifierCV(TREE, cv=2),
        OneVsRestClassifier(RULES),
    ],
    ids=lambda ensemble: type(ensemble).__name__,
)
def test_other_ensembles(ensemble):
    assert clone(ensemble).fit(X, y).score(X, y) > 0.9


def test_a_scorer_finds_the_right_column_of_probabilities():
    assert cross_val_score(TREE, X, y, cv=2, scoring="roc_auc_ovr").min() > 0.8


def test_a_dataframe_of_strings_goes_through_a_grid_search_of_inner_settings():
    frame = pytest.importorskip("pandas").DataFrame({"word": y, "number": X[:, 1]})
    learner = cl.PipelineClassifier(final=cl.C45Classifier())
    search = GridSearchCV(learner, {"final__min_cases": [100, 2]}, cv=2).fit(frame, y)
    assert search.best_params_ == {"final__min_cases": 2} and learner.final.min_cases == 2
    assert search.feature_names_in_.tolist() == ["word", "number"]


def test_a_chained_learner_can_be_cloned_and_searched():
    pairs = np.fromiter(zip(y, y == "a", strict=True), dtype=object)
    grid = {"first": [cl.MajorityClassifier(), TREE], "second": [cl.MajorityClassifier()]}
    halves = [(np.arange(30), np.arange(30, 60))]
    search = GridSearchCV(cl.ChainedClassifier(), grid, cv=halves, error_score="raise")
    assert is_classifier(search) and search.fit(X, pairs).best_index_ == 1


@pytest.mark.parametrize(
    ("request_", "name", "expected"),
    [
        (None, "sample_weight", "b"),
        (True, "sample_weight", "b"),
        ("importance", "importance", "b"),
        (False, "sample_weight", "a"),
    ],
)
def test_weights_are_routed_unless_they_are_declined(request_, name, expected):
    with sklearn.config_context(enable_metadata_routing=True):
        learner = cl.MajorityClassifier()
        if request_ is not None:
            learner.set_fit_request(sample_weight=request_)
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        pipeline = clone(Pipeline([("scale", scaler), ("learn", learner)]))
        pipeline.fit(X, y, **{name: 1.0 + (y == "b")})
        assert pipeline.predict(X)[0] == expected


def test_weights_for_scoring_can_be_declined():
    weights = {"sample_weight": 1.0 + (y == "b")}
    with sklearn.config_context(enable_metadata_routing=True):
        learners = [
            cl.MajorityClassifier().set_score_request(sample_weight=w) for w in (True, False)
        ]
        scores = [cross_val_score(each, X, y, cv=2, params=weights)[0] for each in learners]
    assert scores == pytest.approx([1 / 2, 1 / 3])


def test_the_error_before_fitting_is_theirs_and_ours_and_can_be_pickled():
    with pytest.raises(NotFittedError, match="C45Classifier is not fitted") as caught:
        cl.C45Classifier().predict_one({})
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), cl.NotFittedError)


def test_a_misspelt_setting_gets_the_nearest_match():
    with pytest.raises(cl.SettingError, match="Did you mean 'final__min_cases'"):
        cl.PipelineClassifier(final=cl.C45Classifier()).set_params(final__mincases=3)


def speech(n=150, **options):
    rng = np.random.default_rng(0)
    word, pause = rng.choice(["so", "now", "well"], n), rng.random(n)
    labels = np.where((word == "so") | (pause > 0.8), "cue", "plain")
    said = [f"{each} it is w{row % 7}" for row, each in enumerate(word)]
    table = {"word": word, "pause": np.where(rng.random(n) < 0.03, np.nan, pause), "said": said}
    return cl.Dataset.from_table(table, labels, text=["said"], **options)


PARTS = [("linear", LogisticRegression()), ("tree", DecisionTreeClassifier())]
STACK = StackingClassifier(PARTS)


@pytest.mark.parametrize("weights", [None, np.arange(150) % 3 + 1], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "rival",
    [
        STACK,
        make_pipeline(StandardScaler(), STACK),
        GridSearchCV(STACK, {"cv": [2]}, cv=2),
        VotingClassifier(PARTS, voting="soft"),
        StackingClassifier(PARTS[1:], passthrough=True),
        BaggingClassifier(),
        CalibratedClassifierCV(),
    ],
    ids=lambda rival: type(rival).__name__,
)
def test_their_ensembles_can_be_parts_of_ours(rival, weights):
    learner = cl.PipelineClassifier(final=rival)
    estimate = cl.cross_validate(learner, speech(sample_weight=weights), folds=2)
    assert estimate.error < 0.2 and estimate.auc > 0.85


@pytest.mark.parametrize(
    "rival", [STACK, make_pipeline(StandardScaler(), STACK)], ids=["alone", "in a pipeline"]
)
def test_a_stack_is_a_rival_though_it_hides_predict_until_fitted(rival):
    assert cl.compare({"stack": rival}, speech(), folds=2)["stack"].error < 0.2


def test_lightgbm_gets_the_missing_numbers_and_the_weights():
    rival = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=9, n_jobs=1, verbose=-1)
    numbers, weights = np.where(y == "a", np.nan, X[:, 1])[:, np.newaxis], np.arange(60) % 4 + 1
    ours = cl.PipelineClassifier(final=rival).fit(numbers, y, weights).predict_proba(numbers)
    np.testing.assert_allclose(ours, rival.fit(numbers, y, weights).predict_proba(numbers))


def test_weights_that_would_reach_only_the_calibration_are_refused():
    rival = CalibratedClassifierCV(make_pipeline(StandardScaler(), LogisticRegression()))
    with pytest.raises(cl.SettingError, match="takes no sample_weight"):
        cl.cross_validate(rival, speech(sample_weight=np.arange(150) % 3 + 1), folds=2)


@pytest.mark.parametrize(("word", "pause", "said"), [("word", "pause", "said"), (0, 1, 2)])
def test_a_rival_that_picks_columns_gets_them_as_they_are(word, pause, said):
    data = speech()
    columns = make_column_transformer(
        (OneHotEncoder(), [word]), (SimpleImputer(), [pause]), (CountVectorizer(), said)
    )
    rival = make_pipeline(columns, LogisticRegression())
    (model,) = cl.cross_validate(rival, data, folds=[(range(100), range(100, 150))]).models
    frame = pytest.importorskip("pandas").DataFrame(data.records())
    frame["said"] = frame["said"].map(" ".join)
    expected = rival.fit(frame[:100], data.labels[:100]).predict_proba(frame)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(data), expected)


def test_columns_are_picked_by_position_without_pandas(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    rival = make_pipeline(make_column_transformer((OneHotEncoder(), [0])), LogisticRegression())
    assert cl.cross_validate(rival, speech(), folds=2).error < 0.2


def test_a_vectoriser_gets_the_texts_or_is_refused():
    rival = make_pipeline(CountVectorizer(), LogisticRegression())
    assert cl.cross_validate(rival, speech().select(["said"]), folds=2).error < 0.2
    for names in (["said", "pause"], ["word"]):
        with pytest.raises(cl.SettingError, match="needs one text feature"):
            cl.cross_validate(rival, speech().select(names), folds=2)
