"""Importance and effects."""

import numpy as np
import pytest
from scipy import stats
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression

import cuelearn as cl
from tests.evaluation.tables import HAND_WRITTEN, cues

BAYES = cl.BayesClassifier()


def logistic(n=1500):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3))
    return X, rng.logistic(size=n) < X @ [0.7, 0, 1.5]


def by_feature(table):
    return {record["feature"]: record for record in table.to_records()}


def test_importance_is_scikit_learns_on_the_held_out_rows():
    (X, y), folds = logistic(), np.arange(1500) % 3
    found = by_feature(cl.cross_validate(LogisticRegression(), X, y, folds=folds).importance())
    expected = np.zeros(3)
    for test in (folds == fold for fold in range(3)):
        fitted = LogisticRegression().fit(X[~test], y[~test])
        options = {"scoring": "neg_log_loss", "random_state": 0}
        expected += permutation_importance(fitted, X[test], y[test], **options).importances_mean / 3
    assert list(found) == ["x2", "x0", "x1"]
    assert [found[f"x{n}"]["importance"] for n in range(3)] == pytest.approx(expected, abs=0.02)
    assert found["x2"]["low"] > 0 > found["x1"]["low"]


def test_related_features_are_shuffled_as_one():
    X, y = logistic()
    table = {"a": X[:, 2], "copy": X[:, 2], "b": X[:, 0]}
    estimate = cl.cross_validate(LogisticRegression(), table, y, folds=3)
    joint = by_feature(estimate.importance([["a", "copy"]]))
    assert list(joint) == ["a + copy", "b"]
    assert (
        joint["a + copy"]["importance"] > 3 * by_feature(estimate.importance())["a"]["importance"]
    )
    assert list(by_feature(estimate.importance({"both": ["a", "copy"]}))) == ["both", "b"]


def test_a_trait_of_speakers_matters_with_one_speaker_in_each_fold_and_their_names_do_not():
    rng, speakers = np.random.default_rng(0), np.arange(600) // 50
    labels = rng.random(600) < np.where(speakers % 2, 0.85, 0.15)
    table = {"age": speakers % 2, "name": speakers}
    data = cl.Dataset.from_table(table, labels, group=speakers, nominal=list(table))
    found = by_feature(cl.cross_validate(BAYES, data, folds="leave_one_out").importance())
    assert found["age"]["low"] > 0 and found["name"]["importance"] == 0


def test_intervals_widen_when_speakers_differ():
    rng, speakers = np.random.default_rng(0), np.arange(2000) // 100
    x = rng.integers(2, size=2000)
    labels = rng.logistic(size=2000) < (2 * x - 1) * np.where(speakers % 3, 2.5, -1)
    widths = []
    for group in (None, speakers):
        data = cl.Dataset.from_table({"x": x}, labels, group=group, nominal=["x"])
        estimate = cl.cross_validate(BAYES, data, folds=10 if group is None else "leave_one_out")
        records = estimate.importance().to_records()[0], estimate.effects("x").to_records()[0]
        widths.append([record["high"] - record["low"] for record in records])
    assert (np.divide(widths[1], widths[0]) > 2).all()


def test_effects_are_scikit_learns_partial_dependence():
    X, y = logistic()
    records = cl.cross_validate(LogisticRegression(), X, y).effects("x0").to_records()[10:]
    values = [record["value"] for record in records]
    assert values == pytest.approx(np.quantile(X[:, 0], np.arange(0.05, 1, 0.1)), abs=0.02)
    expected = partial_dependence(LogisticRegression().fit(X, y), X, [0], custom_values={0: values})
    assert [r["probability"] for r in records] == pytest.approx(expected.average[0], abs=1e-3)
    assert all(r["class"] and r["low"] < r["probability"] < r["high"] for r in records)


def test_a_finished_models_effects_count_rows_by_their_weights():
    model = cl.parse_model("if a = x and b = x then yes\ndefault no")
    table, weights = {"a": list("xxyy") * 10, "b": list("xyxy") * 10}, [3, 1] * 20
    data = cl.Dataset.from_table(table, ["yes", "no"] * 20, sample_weight=weights)
    records = cl.evaluate(model, data).effects("a", ["y", "x"]).to_records()[2:]
    assert [(r["value"], r["rows"]) for r in records] == [("y", 40), ("x", 40)]
    assert [r["probability"] for r in records] == pytest.approx([0, 0.75], abs=0.01)


def test_a_rare_value_has_a_wide_interval_though_the_models_ignore_it():
    table = {"word": ["rare"] * 3 + ["common"] * 297}
    estimate = cl.cross_validate(cl.MajorityClassifier(), table, np.arange(300) % 2)
    common, rare, *_ = (r["high"] - r["low"] for r in estimate.effects("word").to_records())
    assert common < 0.15 and rare > 0.7


def test_dates_are_shown_as_dates():
    table = {"day": np.datetime64("2020-01-01") + np.arange(60)}
    labels = (np.arange(60) > 30) ^ (np.arange(60) == 5)
    estimate = cl.cross_validate(cl.TreeClassifier(), table, labels, folds=3)
    early, late = estimate.effects("day", ["2020-01-09", "2020-02-20"]).to_records()[2:]
    assert early["value"] == "2020-01-09" and early["probability"] < 0.5 < late["probability"]
    assert "2020-01-06" in [record["day"] for record in estimate.mistakes().to_records()]
    assert cl.describe(table).to_records()[0]["max"] == "2020-02-29"
    assert cl.crosstab(estimate.data, "day", "class").row_values[0] == "2020-01-01 to 2020-01-15"


def test_of_many_values_the_commonest_are_tried():
    table = {"word": [f"w{n}" for n in range(50)] + ["w49"] * 10}
    effects = cl.cross_validate(BAYES, table, np.arange(60) % 2, folds=2).effects("word")
    assert len(effects) == 60 and "w49" in str(effects) and "commonest of 50" in str(effects)


@pytest.mark.slow
def test_a_forests_ranking_on_datives_is_scikit_learns(shared):
    from sklearn.ensemble import RandomForestClassifier

    from benchmarks.language_suite import tables

    table = next(each for each in tables(shared / "data" / "variation") if each.name == "dative")
    codes = {n: np.unique(cells, return_inverse=True)[1] for n, cells in table.columns.items()}
    X, y, test = (
        np.column_stack(list(codes.values())),
        np.array(table.labels),
        np.array(table.folds) < 2,
    )
    forest = RandomForestClassifier(30, min_samples_leaf=5, random_state=0)
    result = cl.compare(forest, X[~test], y[~test], test=(X[test], y[test]))
    found = by_feature(result["RandomForestClassifier"].importance())
    options = {"scoring": "neg_log_loss", "random_state": 0}
    expected = permutation_importance(forest.fit(X[~test], y[~test]), X[test], y[test], **options)
    ours = [found[f"x{n}"]["importance"] for n in range(X.shape[1])]
    assert stats.spearmanr(ours, expected.importances_mean).statistic > 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.importance(["token", "accent"]), "must hold lists"),
        (lambda e: e.importance([["tokn"]]), "Did you mean 'token'"),
        (lambda e: e.importance({"pause": ["token"]}), "more than one feature"),
        (lambda e: e.importance(shuffles=0), "shuffles must be"),
        (lambda e: e.effects("acent"), "Did you mean 'accent'"),
        (lambda e: e.effects("token", ["sso"]), "Did you mean 'so'"),
        (lambda e: e.effects("pause", []), "no value to try"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cl.CuelearnError, match=message):
        call(cl.evaluate(cl.parse_model(HAND_WRITTEN), cues()))


def test_what_cannot_be_changed_is_refused():
    X, y = logistic(40)
    with pytest.raises(cl.ModelError, match="unfitted"):
        cl.evaluate(LogisticRegression().fit(X, y), X, y).importance()
    data = cl.Dataset.from_table({"said": ["so now", "well"] * 5}, [0, 1] * 5, text=["said"])
    estimate = cl.cross_validate(BAYES, data, folds=2)
    assert estimate.importance().to_records()[0]["importance"] > 0
    with pytest.raises(cl.DataError, match="is a text"):
        estimate.effects("said")
