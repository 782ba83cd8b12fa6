import numpy as np
import pytest
from scipy import stats

import cuelearn as cl
from cuelearn.evaluation import _resampling
from tests.evaluation.tables import HAND_WRITTEN, cue_columns, cues, untimed

SETS = {"both": ["accent", "position"], "token": ["token"], "three": ["pause", "token", "accent"]}
LEARNERS = {
    "tree": cl.C45Classifier(),
    "grouped": cl.C45Classifier(grouping=True),
    "rules": cl.RuleClassifier(),
}


@pytest.fixture(scope="module")
def comparison():
    return cl.compare(LEARNERS, cues(missing=0.1), feature_sets=SETS, folds=5, random_state=3)


def test_every_cell_is_what_cross_validate_gives_alone(comparison):
    data = cues(missing=0.1)
    assert list(comparison.estimates) == [(learner, name) for learner in LEARNERS for name in SETS]
    for (learner, name), cell in comparison.estimates.items():
        subset = data.select(comparison.feature_sets[name])
        alone = cl.cross_validate(LEARNERS[learner], subset, folds=5, random_state=3)
        assert cell.predictions.tolist() == alone.predictions.tolist()
        assert (cell.error, cell.margin, cell.size) == (alone.error, alone.margin, alone.size)
        assert cell.fit_seconds > 0
    majority = cl.cross_validate(cl.MajorityClassifier(), data, folds=5, random_state=3)
    assert comparison.baseline.fold_errors.tolist() == majority.fold_errors.tolist()
    assert comparison.feature_sets["both"] == ("position", "accent")


def test_the_division_into_jobs_changes_nothing(comparison, monkeypatch):
    monkeypatch.setattr(_resampling, "MOST_ROWS_IN_A_JOB", 1)
    monkeypatch.setattr(_resampling, "_FEWEST_SETS_IN_A_JOB", 2)
    divided = cl.compare(LEARNERS, cues(missing=0.1), feature_sets=SETS, folds=5, random_state=3)
    assert untimed(divided) == untimed(comparison)


def test_cells_are_marked_by_litmans_rule():
    sets = {"both": SETS["both"], "position": ["position"], "token": ["token"]}
    model = cl.parse_model(HAND_WRITTEN)
    papers = {"significance": "intervals", "interval": "normal", "baseline": model}
    result = cl.compare({"tree": cl.C45Classifier()}, cues(600), feature_sets=sets, **papers)
    verdicts = [record["verdict"] for record in result.to_records()]
    assert verdicts == ["better", "indistinguishable", "worse"]
    assert result["tree", "both"].interval[1] < result.baseline.interval[0]
    assert result.baseline.pooled_error == cl.evaluate(model, cues(600)).error
    assert [line.split()[4] for line in str(result).splitlines()[3:6]] == ["+", "=", "-"]
    assert result.best == ("tree", "both")


@pytest.mark.parametrize("method", ["paired_t", "corrected_t", "mcnemar"])
def test_p_values_are_corrected_for_the_whole_table(comparison, method):
    judged = comparison.judged_by(method)
    alone = [
        cl.significance(cell, judged.baseline, method=method).p_value
        for cell in judged.estimates.values()
    ]
    results = list(judged.against_baseline.values())
    assert [result.p_value for result in results] == cl.holm_correction(alone)
    assert [r.verdict != "indistinguishable" for r in results] == [
        r.p_value < 0.05 for r in results
    ]
    assert "Holm" in str(judged)


def test_learners_are_tested_against_each_other():
    learners = {"majority": cl.MajorityClassifier(), "tree": cl.C45Classifier()}
    result = cl.compare(learners, cues(), significance="paired_t")
    (record,) = result.pairwise().to_records()
    expected = stats.ttest_rel(result["majority"].fold_errors, result["tree"].fold_errors)
    assert (record["first"], record["second"], record["verdict"]) == ("majority", "tree", "worse")
    assert record["p_value"] == pytest.approx(expected.pvalue)
    assert "worse" in str(result.pairwise())


def test_training_on_one_corpus_and_testing_on_another():
    train, test = cues(seed=1), cues(80, seed=2, missing=0.1)
    shuffled = test.select(test.feature_names[::-1])
    result = cl.compare(LEARNERS, train, feature_sets=SETS, test=shuffled, significance="mcnemar")
    for (learner, name), cell in result.estimates.items():
        fitted = type(LEARNERS[learner])(**LEARNERS[learner].get_params())
        alone = cl.evaluate(fitted.fit(train.select(result.feature_sets[name])), test)
        assert (cell.error, cell.margin, cell.size) == (alone.error, alone.margin, alone.size)
    assert str(result).startswith("Error on 80 test rows.")


def test_a_test_set_of_unnamed_columns_is_cut_down_like_the_training_set():
    X = np.random.default_rng(0).integers(2, size=(60, 3))
    sets = cl.single_feature_sets(X)
    result = cl.compare(cl.C45Classifier(), X, X[:, 2], feature_sets=sets, test=(X, X[:, 2]))
    assert [cell.error == 0 for cell in result.estimates.values()] == [False, False, True]


def test_single_features_and_their_plus_token_variants():
    singles = cl.single_feature_sets(cues())
    assert singles == {name: (name,) for name in ("token", "position", "accent", "pause")}
    assert singles == cl.single_feature_sets(cue_columns()[0]) == cl.single_feature_sets([*singles])
    assert cl.plus_feature(singles, "token") == {
        f"{name}+": (name, "token") for name in ("position", "accent", "pause")
    }
    with pytest.raises(cl.SettingError, match="a feature's name"):
        cl.plus_feature(singles, ["token"])


def test_learners_in_a_list_are_named_after_their_kinds():
    learners = [cl.C45Classifier(), cl.MajorityClassifier(), cl.C45Classifier(prune=False)]
    names = ("C45Classifier 1", "MajorityClassifier", "C45Classifier 2")
    assert cl.compare(learners, cues(), folds=2).learners == names


def test_several_data_sets_give_mean_ranks_and_friedmans_test():
    learners = LEARNERS | {"rules": cl.MajorityClassifier(), "same": cl.C45Classifier()}
    suite = {f"set {seed}": cues(60, seed) for seed in range(5)}
    result = cl.compare(learners, suite, folds=dict.fromkeys(suite, 3))
    errors = np.array([[result[d][learner].error for learner in learners] for d in suite]).round(9)
    expected = stats.friedmanchisquare(*errors.T)
    assert (result.statistic, result.p_value) == pytest.approx(tuple(expected))
    ranks = stats.rankdata(errors, axis=1).mean(axis=0)
    assert result.mean_ranks == pytest.approx(dict(zip(learners, ranks, strict=True)))
    assert [record["mean_rank"] for record in result.to_records()] == pytest.approx([*ranks] * 5)
    assert "Friedman's test over 5 data sets" in str(result)
    with pytest.raises(cl.SettingError, match=r"200 folds .*In the data set 'data 2'"):
        cl.compare(learners, [cues(200), cues(60)], folds=200)


def test_a_mistyped_cell_gets_the_nearest_name(comparison):
    with pytest.raises(KeyError, match="Did you mean 'rules'"):
        comparison["rule", "both"]
    with pytest.raises(cl.CuelearnError, match="Name a learner and a feature set"):
        comparison["rules"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": {}}, "at least one learner"),
        ({"feature_sets": ["token"]}, "must be a dict"),
        ({"y": {"a": ["token"]}}, "Write feature_sets="),
        ({"feature_sets": {}}, "at least one feature set"),
        ({"feature_sets": {"a": []}}, "'a' is empty"),
        ({"feature_sets": {"a": ["tokn"]}}, "set 'a'.*Did you mean 'token'"),
        ({"feature_sets": {1: ["token"], "1": ["pause"]}}, "more than one feature set"),
        ({"baseline": "majority"}, "expected a learner"),
        ({"significance": "t"}, "'paired_t'"),
        ({"test": "mcnemar"}, "use significance="),
        ({"test": cues(), "folds": 5}, "no folds"),
        ({"test": cues(), "significance": "paired_t"}, "use significance='mcnemar'"),
        ({"test": (cue_columns()[0], [0] * 120)}, "every prediction would be wrong"),
        ({"data": {"a": cues()}, "folds": {"b": 2}}, "lacks an entry"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(cl.CuelearnError, match=message):
        cl.compare(**{"learners": cl.C45Classifier(), "data": cues()} | options)


def test_single_feature_sets_take_an_array_of_names():
    assert cl.single_feature_sets(np.array(["a", "b"])) == {"a": ("a",), "b": ("b",)}


def test_a_comparison_is_not_taken_for_a_sequence():
    with pytest.raises(TypeError, match="not iterable"):
        list(cl.compare(cl.MajorityClassifier(), cues()))


def test_the_usual_baseline_has_the_auc_of_chance():
    result = cl.compare(cl.parse_model("always discourse"), cues(30), metric="auc", folds=7)
    assert result.baseline.auc == pytest.approx(0.5)
    assert result.to_records()[0]["verdict"] == "indistinguishable"


def test_each_pair_gets_the_test_that_suits_it():
    hand, guess = cl.parse_model(HAND_WRITTEN), cl.parse_model("always discourse")
    result = cl.compare({"tree": cl.C45Classifier(), "hand": hand}, cues(), baseline=guess)
    assert [r.method for r in result.against_baseline.values()] == ["corrected_t", "mcnemar"]
    assert "t-test or, between finished models, McNemar's test with Holm's" in str(result)
    tested = cl.compare(cl.C45Classifier(), cues(), test=cues(seed=1))
    assert [r.method for r in tested.against_baseline.values()] == ["mcnemar"]


def test_a_mistyped_argument_is_refused():
    with pytest.raises(TypeError, match=r"compare.. got an unexpected keyword argument 'fold'"):
        cl.compare(cl.C45Classifier(), cues(), fold=3)
