import pickle
import warnings

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.model_selection import ShuffleSplit

import cuelearn as cl
from tests.evaluation.tables import HAND_WRITTEN, cue_columns, cues
from tests.learners.tree.tables import random_settings, random_table


def raw_rows(columns, rows):
    return {name: [cells[row] for row in rows] for name, cells in columns.items()}


@pytest.mark.parametrize("seed", range(24))
def test_each_fold_is_learned_from_its_raw_training_rows_alone(seed):
    """So no threshold, value or class of a test fold has reached training."""
    columns, labels, weights = random_table(seed, most_rows=80)
    learner = cl.C45Classifier(**random_settings(seed)) if seed % 6 else cl.RuleClassifier()
    numbers, labels = np.arange(len(labels)) % 3, np.array(labels)
    data = cl.Dataset.from_table(columns, labels, sample_weight=weights)
    estimate = cl.cross_validate(learner, data, folds=numbers)
    for fold, model in enumerate(estimate.models):
        train, test = np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold)
        train_weights, test_weights = (
            None if weights is None else weights[rows] for rows in (train, test)
        )
        learner.fit(raw_rows(columns, train), labels[train], train_weights)
        predictions = learner.predict(raw_rows(columns, test))
        assert str(model) == str(learner.model_)
        assert estimate.predictions[test].tolist() == predictions.tolist()
        error = np.average(predictions != labels[test], weights=test_weights)
        assert estimate.fold_errors[fold] == pytest.approx(error)
    assert estimate.size == pytest.approx(np.mean([model.size for model in estimate.models]))


def test_a_test_rows_value_does_not_become_a_threshold():
    # C4.5 lowers the midpoint 50 to the largest value it knows, which must be 3, not 49.
    x, y = [1, 2, 3, 97, 98, 99, 49], list("aaabbba")
    estimate = cl.cross_validate(cl.C45Classifier(), {"x": x}, y, folds=[(range(6), [6])])
    assert estimate.predictions.tolist() == [None] * 6 + ["b"]


def test_the_interval_over_folds_allows_for_their_shared_training_rows():
    estimate = cl.cross_validate(cl.C45Classifier(), cues(seed=3))
    variance = estimate.fold_errors.var(ddof=1) * (1 / 10 + 1 / 9)
    for bound in estimate.interval:  # Wilson's, for a rate with that variance
        scaled = variance * bound * (1 - bound) / (estimate.error * (1 - estimate.error))
        assert abs(bound - estimate.error) == pytest.approx(stats.t.ppf(0.975, 9) * scaled**0.5)


def test_folds_that_hardly_vary_are_no_surer_than_their_rows():
    estimate = cl.cross_validate(cl.MajorityClassifier(), cues())
    wilsons = stats.binomtest(round(120 * estimate.error), 120).proportion_ci(method="wilson")
    assert estimate.interval == pytest.approx(tuple(wilsons))


def test_every_row_counts_once_however_unequal_the_groups():
    data = cues(seed=1, group=np.r_[np.zeros(80, int), 1 + np.arange(40) % 4])
    estimate = cl.cross_validate(cl.C45Classifier(), data)
    assert estimate.error == pytest.approx(1 - estimate.confusion.trace() / 120)
    assert abs(estimate.error - estimate.fold_errors.mean()) > 0.01
    assert "on 5 folds of 120 rows, grouped by group" in estimate.report()
    (record,) = cl.search_subsets(cl.C45Classifier(), data).to_records()[-1:]
    assert (record["error"], record["margin"]) == pytest.approx((estimate.error, estimate.margin))


@pytest.mark.parametrize("name", ["normal", "wilson"])
def test_the_papers_figures_are_the_mean_of_the_folds_and_students_margin(name):
    data = cues(123)
    estimate = cl.cross_validate(cl.C45Classifier(), data, interval=name)
    errors = estimate.fold_errors
    interval = stats.t.interval(0.95, 9, errors.mean(), stats.sem(errors))
    assert estimate.interval == pytest.approx(interval)
    assert estimate.error == pytest.approx(errors.mean())
    assert estimate.pooled_error == np.mean(estimate.predictions != data.labels) != estimate.error
    assert str(estimate) == f"error {errors.mean():.1%} ± {50 * np.ptp(interval):.1f}"


def test_repeats_do_not_narrow_the_margin():
    once, often = (
        cl.cross_validate(cl.C45Classifier(), cues(), repeats=n, interval="normal") for n in (1, 5)
    )
    assert often.fold_errors[:10].tolist() == once.fold_errors.tolist()
    assert often.predictions.tolist() == once.predictions.tolist()
    assert often.confusion.sum() == 600
    deviation = often.fold_errors.std(ddof=1)
    assert often.margin == pytest.approx(stats.t.ppf(0.975, 9) * deviation / 10**0.5)
    assert "5 × 10 folds of 120 rows" in often.report()


def test_shuffled_splits_that_test_rows_again_do_not_narrow_the_margin():
    splits = ShuffleSplit(8, test_size=0.5, random_state=0).split(range(120))
    estimate = cl.cross_validate(cl.C45Classifier(), cues(), folds=splits, interval="normal")
    deviation = estimate.fold_errors.std(ddof=4)
    assert estimate.margin == pytest.approx(stats.t.ppf(0.975, 4) * deviation / 2**0.5)
    splits = ShuffleSplit(10, test_size=0.3, random_state=0).split(range(120))
    assert "on 10 folds" in cl.cross_validate(cl.C45Classifier(), cues(), folds=splits).report()
    with pytest.raises(cl.SettingError, match="fold 0 tests a row more than once"):
        cl.cross_validate(cl.C45Classifier(), cues(), folds=[(range(100), [100, 101] * 50)])


@pytest.mark.parametrize("run", [cl.cross_validate, cl.compare, cl.search_subsets])
def test_folds_that_split_a_group_are_warned_of(run):
    speakers = np.arange(120) // 20
    columns, labels = cue_columns()
    data = cl.Dataset.from_table(columns | {"speaker": speakers}, labels, group="speaker")
    for folds in (np.arange(120) % 3, [(range(10), range(10, 120))]):
        with pytest.warns(cl.CuelearnWarning, match="both train and test on the group 0"):
            run(cl.MajorityClassifier(), data, folds=folds)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for folds in (3, speakers % 2, [(range(20), range(20, 120))]):
            run(cl.MajorityClassifier(), data, folds=folds)


def test_leaving_one_out_makes_the_majority_of_an_even_split_always_wrong():
    estimate = cl.cross_validate(
        cl.MajorityClassifier(), {"x": range(12)}, [0, 1] * 6, folds="leave_one_out"
    )
    assert estimate.fold_errors.tolist() == [1] * 12


def test_the_margin_on_a_test_set_is_binomial():
    columns, labels = cue_columns(200)
    model = cl.parse_model(HAND_WRITTEN)
    error = np.mean((np.array(columns["position"]) == 1) != (labels == "discourse"))
    estimate = cl.evaluate(model, columns, labels)
    spread = stats.binom(200, error).std() / 200
    litmans = cl.evaluate(model, columns, labels, interval="normal")
    assert litmans.interval == pytest.approx(stats.norm.interval(0.95, error, spread))
    wilsons = stats.binomtest(round(200 * error), 200).proportion_ci(method="wilson")
    assert estimate.interval == pytest.approx(tuple(wilsons))
    assert estimate.margin == pytest.approx(wilsons.high - error)
    assert estimate.models == (model,)
    heavy = cl.Dataset.from_table(columns, labels, sample_weight=[1e12 + 0.5] * 200)
    assert cl.evaluate(model, heavy).margin == pytest.approx(estimate.margin)
    assert cl.cross_validate(model, columns, labels).pooled_error == pytest.approx(error)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_for_each_class_are_scikit_learns(weighted):
    rng = np.random.default_rng(0)
    x = rng.integers(4, size=150)
    labels = np.where(rng.random(150) < 0.3, rng.integers(5, size=150), x)
    weights = rng.random(150) * 3 if weighted else None
    data = cl.Dataset.from_table({"x": x}, labels, sample_weight=weights)
    estimate = cl.cross_validate(cl.C45Classifier(), data)
    pair = labels, estimate.predictions
    matrix = metrics.confusion_matrix(*pair, sample_weight=weights)
    np.testing.assert_allclose(estimate.confusion, matrix)
    ours = [list(each.values()) for each in (estimate.precision, estimate.recall, estimate.f1)]
    theirs = metrics.precision_recall_fscore_support(
        *pair, average=None, sample_weight=weights, zero_division=0
    )
    np.testing.assert_allclose(ours, theirs[:3])
    assert [record["rows"] for record in estimate.to_records()] == pytest.approx(theirs[3])


def test_declared_classes_are_reported_in_sorted_order(tmp_path):
    path = tmp_path / "a.arff"
    header = "@relation r\n@attribute x numeric\n@attribute c {z,unused,a}\n@data\n"
    path.write_text(header + "1,z\n" * 4 + "2,a\n" * 2)
    estimate = cl.cross_validate(cl.MajorityClassifier(), cl.read_dataset(path), folds=2)
    assert estimate.classes == ("a", "unused", "z")
    assert estimate.confusion.tolist() == [[0, 0, 2], [0, 0, 0], [0, 0, 4]]


@pytest.mark.parametrize("test", [cl.evaluate, cl.cross_validate])
def test_a_class_that_only_the_model_or_only_the_data_have_is_an_error(test):
    model = cl.parse_model(HAND_WRITTEN)
    estimate = test(model, {"position": [1, 2, 2]}, ["discourse", "discourse", "unknown"])
    assert estimate.classes == ("discourse", "sentential", "unknown")
    assert estimate.confusion.tolist() == [[1, 1, 0], [0, 0, 0], [0, 1, 0]]


def test_many_classes_are_reported_by_their_commonest_confusions():
    labels = ["common"] * 50 + [f"rare{number}" for number in range(40)] + ["rare7"] * 2
    report = cl.cross_validate(cl.MajorityClassifier(), {"x": range(92)}, labels).report()
    assert "... and 21 more" in report
    assert report.partition("confusions:")[2].split()[3:6] == ["rare7", "common", "3"]


def test_folds_that_weigh_nothing_are_left_out():
    numbers = np.arange(120) % 3
    data = cues(sample_weight=1.0 * (numbers > 0))
    estimate = cl.cross_validate(cl.C45Classifier(), data, folds=numbers)
    rest = cl.cross_validate(cl.C45Classifier(), cues().take(numbers > 0), folds=[1, 2] * 40)
    assert estimate.fold_errors == pytest.approx(rest.fold_errors)


def test_the_learner_is_neither_fitted_nor_followed_afterwards():
    learner = cl.C45Classifier()
    estimate = pickle.loads(pickle.dumps(cl.cross_validate(learner, cues())))
    later = cl.cross_validate(learner, cues())
    learner.set_params(min_cases=1000)
    assert not hasattr(learner, "model_")
    assert list(map(str, later.models)) == list(map(str, estimate.models))


def test_labels_that_cannot_match_or_only_look_alike_are_refused():
    model = cl.parse_model(HAND_WRITTEN)
    with pytest.raises(cl.DataError, match="every prediction would be wrong"):
        cl.evaluate(model, {"position": [1, 2]}, [0, 1])
    with pytest.raises(cl.DataError, match="'Sentential' is not the model's class"):
        cl.evaluate(model, {"position": [1, 2]}, ["discourse", "Sentential"])


@pytest.mark.parametrize(("known", "given"), [([1, 0], ["1", "0"]), (["1", "0"], [1, 0])])
def test_a_label_is_its_class_whether_number_or_text(known, given):
    table, labels = {"x": [0, 1] * 10}, given * 9 + given[::-1]
    model = cl.C45Classifier().fit(table, known * 10).model_
    tested = cl.compare(cl.C45Classifier(), table, known * 10, test=(table, labels))
    estimates = cl.evaluate(model, table, labels), cl.cross_validate(model, table, labels)
    for estimate in (*estimates, tested["C45Classifier"]):
        assert (estimate.error, estimate.auc) == pytest.approx((0.1, 0.9))
        assert estimate.classes == tuple(given[::-1])
        assert all(record["rule"] for record in estimate.mistakes().to_records())
    other = cl.C45Classifier().fit(table, given * 10)
    assert cl.diff_models(model, other, table).n_changed == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.cross_validate(cl.C45Classifier, cues()), r"write C45Classifier\(\)"),
        (lambda: cl.cross_validate("tree", cues()), "expected a learner"),
        (lambda: cl.cross_validate(cl.C45Classifier(confidence=25), cues()), "confidence"),
        (lambda: cl.cross_validate(cl.C45Classifier(), cues().take([])), "no rows"),
        (lambda: cl.cross_validate(cl.C45Classifier(), cue_columns()[0]), "give the labels"),
        (lambda: cl.cross_validate(cl.C45Classifier(), cues(sample_weight=[0] * 120)), "zero"),
        (lambda: cl.evaluate(cl.C45Classifier(), cues()), "not fitted"),
        (lambda: cl.evaluate("tree.json", cues()), "expected a model"),
        (lambda: cl.evaluate(cl.parse_model(HAND_WRITTEN), cues().select("token")), "'position'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cl.CuelearnError, match=message):
        call()
