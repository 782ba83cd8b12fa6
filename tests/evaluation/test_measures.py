import math
import warnings

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import cuelearn as cl
from tests.evaluation.tables import HAND_WRITTEN, cue_columns, cues

NAMES = ["macro_f1", "balanced_accuracy", "kappa", "log_loss", "auc"]
TREE = cl.C45Classifier()


def area_within_folds(labels, probabilities, folds, weights):
    weights, areas = np.ones(len(labels)) if weights is None else weights, []
    for code, label in enumerate(np.unique(labels)):
        found, pairs = [], []
        for own in (folds == fold for fold in np.unique(folds)):
            is_it, w = labels[own] == label, weights[own]
            found.append(metrics.roc_auc_score(is_it, probabilities[own, code], sample_weight=w))
            pairs.append(w[is_it].sum() * w[~is_it].sum() / w.sum())
        areas.append(np.average(found, weights=pairs))
    return np.mean(areas[1:] if len(areas) == 2 else areas)


def scikit_learns(labels, predictions, probabilities, folds, weights=None):
    options = {"sample_weight": weights}
    return [
        metrics.f1_score(labels, predictions, average="macro", **options),
        metrics.balanced_accuracy_score(labels, predictions, **options),
        metrics.cohen_kappa_score(labels, predictions, **options),
        metrics.log_loss(labels, probabilities, **options),
        area_within_folds(labels, probabilities, folds, weights),
    ]


def ours(estimate):
    return [getattr(estimate, name) for name in NAMES]


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_measures_are_scikit_learns(n_classes, weighted):
    rng = np.random.default_rng(0)
    x = rng.integers(n_classes, size=150)
    labels = np.where(rng.random(150) < 0.4, rng.integers(n_classes, size=150), x)
    weights = rng.random(150) * 3 if weighted else None
    data = cl.Dataset.from_table({"x": x, "z": rng.random(150)}, labels, sample_weight=weights)
    folds = np.arange(150) % 5 // 2
    estimate = cl.cross_validate(TREE, data, folds=folds)
    expected = scikit_learns(labels, estimate.predictions, estimate.probabilities, folds, weights)
    assert ours(estimate) == pytest.approx(expected)
    assert [r["value"] for r in estimate.measures().to_records()[1:]] == pytest.approx(expected)


def test_a_weight_counts_as_so_many_copies_of_a_row():
    model, weights = cl.C45Classifier().fit(cues(seed=1)), np.arange(120) % 4
    weighted = cl.evaluate(model, cues(sample_weight=weights))
    copied = cl.evaluate(model, cues().take(np.arange(120).repeat(weights)))
    for pair in zip(*(each.measures().to_records() for each in (weighted, copied)), strict=True):
        assert pair[0] == pytest.approx(pair[1])


def test_relative_weights_widen_an_interval_alike_at_any_scale():
    model = cl.parse_model(HAND_WRITTEN)
    plain = cl.evaluate(model, cues())
    weights = np.where(plain.predictions == cues().labels, 0.5, 5.5)
    small, large = (cl.evaluate(model, cues(sample_weight=weights * n)) for n in (1, 1001))
    assert small.interval == pytest.approx(large.interval)
    assert np.ptp(small.interval) > np.ptp(plain.interval)


def test_repeats_are_measured_together():
    data = cues()
    first = cl.cross_validate(TREE, data, folds=np.arange(120) % 2)
    second = cl.cross_validate(TREE, data, folds=np.arange(120) // 60)
    halves = [range(0, 120, 2), range(1, 120, 2), range(60), range(60, 120)]
    both = cl.cross_validate(TREE, data, folds=[(halves[n ^ 1], halves[n]) for n in range(4)])
    assert both.probabilities.tolist() == first.probabilities.tolist()
    parts = [(data.labels, e.predictions, e.probabilities) for e in (first, second)]
    folds = np.r_[np.arange(120) % 2, 2 + np.arange(120) // 60]
    assert ours(both) == pytest.approx(
        scikit_learns(*map(np.concatenate, zip(*parts, strict=True)), folds)
    )


@pytest.mark.parametrize("metric", ["error", "log_loss"])
def test_probabilities_follow_the_classes_though_a_fold_lacks_one(metric):
    table = {"x": [0, 0, 1, 1, 1, 0, 1, 0, 7]}
    labels = ["m", "m", "z", "z", "m", "a", "z", "m", "z"]
    folds = [(range(5), [6, 5]), ([0, 1, 2, 3, 5, 6], [7])]
    estimate = cl.compare(cl.C45Classifier(prune=False), table, labels, folds=folds, metric=metric)
    found = estimate["C45Classifier"].probabilities
    np.testing.assert_allclose(found[5:8], [[0, 1, 0], [0, 1 / 3, 2 / 3], [1 / 3, 2 / 3, 0]])
    assert np.isnan(found[[0, 4, 8]]).all()


def test_a_finished_models_probabilities_are_its_own_though_the_table_changes():
    columns, labels = cue_columns(missing=0.1)
    model = cl.BayesClassifier().fit(columns, labels).model_
    expected = model.predict_proba(columns)
    estimates = [cl.evaluate(model, columns, labels), cl.cross_validate(model, columns, labels)]
    columns["position"].reverse()
    for estimate in estimates:
        np.testing.assert_allclose(estimate.probabilities, expected)


def test_a_fitted_estimators_probabilities_outlast_its_next_fit():
    X, y = np.random.default_rng(0).random((30, 2)), np.arange(30) % 3
    fitted = LogisticRegression().fit(X, y)
    expected, estimate = fitted.predict_proba(X), cl.evaluate(fitted, X, y)
    fitted.fit(X, y[::-1])
    assert estimate.probabilities.tolist() == expected.tolist()


def test_a_rival_without_probabilities_is_certain_and_says_so_when_they_are_needed():
    X, y = np.random.default_rng(0).random((30, 2)), np.arange(30) % 3
    for each in (cl.evaluate(LinearSVC().fit(X, y), X, y), cl.cross_validate(LinearSVC(), X, y)):
        each.report()
        with pytest.warns(cl.CuelearnWarning, match="LinearSVC has no predict_proba"):
            assert each.probabilities.tolist() == np.eye(3)[each.predictions].tolist()


def test_a_measure_without_meaning_is_nan():
    estimate = cl.evaluate(cl.parse_model("always a"), {"x": [1, 2]}, ["a", "a"])
    assert math.isnan(estimate.auc) and math.isnan(estimate.kappa)
    assert estimate.measures().to_records()[-1]["value"] is None


@pytest.mark.parametrize("seed", [None, np.random.default_rng(0), np.random.RandomState(0)])
def test_a_seed_left_to_chance_gives_the_same_models_again(seed):
    learner = cl.PipelineClassifier(final=cl.RuleClassifier(random_state=seed))
    estimate = cl.cross_validate(learner, cues(), folds=4, random_state=seed, n_jobs=None)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert estimate.probabilities.shape == (120, 2)
    assert learner.final.random_state is seed


def test_a_learner_that_cannot_repeat_itself_is_warned_of():
    answers = iter(["discourse", "discourse", "sentential", "sentential"])

    class Fickle(cl.Learner):
        def learn(self, data):
            return cl.parse_model(f"always {next(answers)}", data.schema)

    estimate = cl.cross_validate(Fickle(), cues(), folds=2)
    with pytest.warns(cl.CuelearnWarning, match="predicted otherwise") as caught:
        assert estimate.probabilities[:, 1].all()
    assert caught[0].filename == __file__


@pytest.mark.parametrize("metric", NAMES)
def test_a_comparison_is_judged_by_its_metric(metric):
    learners = {"hand": cl.parse_model(HAND_WRITTEN), "Bayes": cl.BayesClassifier()}
    result = cl.compare(learners, cues(200), metric=metric, significance="paired_t", folds=5)
    alone = cl.cross_validate(learners["Bayes"], cues(200), folds=5)
    record = result.to_records()[1]
    assert record[metric] == pytest.approx(getattr(alone, metric))
    assert record[f"baseline_{metric}"] == getattr(result.baseline, metric)
    assert (result.best, record["verdict"]) == (("Bayes", "all"), "better")
    assert result.judged_by("intervals").to_records()[1]["verdict"] == "better"
    assert result.pairwise().to_records()[0]["verdict"] == "worse"
    ranked = cl.compare(learners, [cues(200), cues(200, 1)], metric=metric, folds=3)
    assert ranked.mean_ranks == {"hand": 2, "Bayes": 1}


@pytest.mark.parametrize("metric", ["macro_f1", "balanced_accuracy", "kappa", "auc"])
def test_a_mistake_never_raises_a_lower_bound(metric):
    model, labels = cl.parse_model("if x > 0 then 1\nelse 0"), np.arange(200) < 6
    for start in (0, 6):
        flipped = (np.isin(np.arange(200), range(start, start + n)) for n in range(5))
        estimates = (
            cl.evaluate(model, {"x": 1.0 * (labels ^ each)}, 1 * labels) for each in flipped
        )
        lows = [estimate.measure(metric).low for estimate in estimates]
        assert lows == sorted(lows, reverse=True) and lows[0] < 0.95


def test_a_rare_class_bounds_balanced_accuracy_as_its_recall_does():
    labels = 1 * (np.arange(5000) < 4)
    estimate = cl.evaluate(cl.parse_model("if x > 0 then 1\nelse 0"), {"x": labels}, labels)
    recall = stats.binomtest(4, 4).proportion_ci(method="wilson").low
    assert estimate.measure("balanced_accuracy").low == pytest.approx((1 + recall) / 2, abs=1e-4)


@pytest.mark.parametrize("learner", [cl.MajorityClassifier(), cl.TreeClassifier()], ids=repr)
def test_knowing_nothing_of_speakers_who_differ_gives_an_auc_of_one_half(learner):
    speakers = np.arange(400) // 40
    labels = np.arange(400) % 40 < 4 + 3 * speakers
    data = cl.Dataset.from_table({"x": speakers * 0}, labels, group=speakers)
    assert cl.cross_validate(learner, data).auc == pytest.approx(0.5)


def test_when_each_fold_is_one_row_only_a_finished_model_has_an_auc():
    estimate = cl.cross_validate(TREE, cues(40), folds="leave_one_out")
    *others, auc = estimate.measures().to_records()
    assert all(record["low"] < record["value"] < record["high"] for record in others)
    assert auc["value"] is None and "There is no AUC" in str(estimate.measures())
    with pytest.raises(cl.DataError, match="no fold tests two classes"):
        cl.compare(TREE, cues(40), folds="leave_one_out", metric="auc")
    model = cl.parse_model(HAND_WRITTEN)
    tested = cl.cross_validate(model, cues(40), folds="leave_one_out")
    assert tested.auc == pytest.approx(cl.evaluate(model, cues(40)).auc)


@pytest.mark.parametrize("search", [cl.search_subsets, cl.forward_search])
@pytest.mark.parametrize("metric", ["log_loss", "auc"])
def test_a_search_by_probabilities_finds_what_the_error_cannot_see(search, metric):
    """The risk of the rare class depends on both features, but never passes a half."""
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(["low", "high"], 4000) for name in ("first", "second")}
    risk = 0.02 * np.prod([np.where(cells == "high", 4, 1) for cells in columns.values()], axis=0)
    labels = rng.random(4000) < risk
    assert len(search(cl.BayesClassifier(), columns, labels, folds=4).best) == 1
    result = search(cl.BayesClassifier(), columns, labels, metric=metric, folds=4)
    assert result.best == ("first", "second")
    assert all(0 < record[metric] < 1 for record in result.to_records())
    assert len({record["error"] for record in result.to_records()}) == 1


def test_a_search_learner_passes_its_metric_on():
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(["low", "high"], 400) for name in ("first", "risk")}
    labels = rng.random(400) < np.where(columns["risk"] == "high", 0.35, 0.02)
    search = cl.SubsetSearchClassifier(learner=cl.BayesClassifier(), folds=3)
    assert search.fit(columns, labels).features_ == ("first",)
    assert search.set_params(metric="log_loss").fit(columns, labels).features_ == ("risk",)


def test_a_learning_curve_shows_its_metric():
    curve = cl.learning_curve(TREE, cues(), sizes=[10, 80], metric="kappa", folds=3)
    kappas = [estimate.kappa for estimate in curve["C45Classifier"]]
    assert [record["kappa"] for record in curve.to_records()] == kappas
    assert f"{kappas[1]:.3f} ±" in str(curve)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.compare(TREE, cues(), metric="f1"), "metric must be 'error' or 'macro_f1'"),
        (lambda: cl.compare(TREE, cues(), metric="auc", significance="mcnemar"), "counts errors"),
        (lambda: cl.search_subsets(TREE, cues(), metric="auc", measure="estimated"), "by errors"),
        (lambda: cl.cross_validate(TREE, cues(), interval="exact"), "'wilson' or 'normal'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cl.SettingError, match=message):
        call()
