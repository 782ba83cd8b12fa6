from itertools import product

import numpy as np
import pytest
from scipy import stats

import cuelearn as cl
from tests.evaluation.tables import HAND_WRITTEN, cues


def two_estimates(data=None, **options):
    entrants = cl.C45Classifier(), cl.parse_model(HAND_WRITTEN)
    return [cl.cross_validate(entrant, data or cues(), **options) for entrant in entrants]


def test_the_paired_t_test():
    tree, hand = two_estimates()
    expected = stats.ttest_rel(tree.fold_errors, hand.fold_errors)
    result = cl.significance(tree, hand, method="paired_t")
    assert (result.statistic, result.p_value) == pytest.approx(tuple(expected))
    assert (result.verdict, result.difference) == ("better", pytest.approx(tree.error - hand.error))
    assert cl.significance(hand, tree, method="paired_t").verdict == "worse"


def test_the_corrected_resampled_t_test():
    tree, hand = two_estimates(folds=5, repeats=3)
    differences = tree.fold_errors - hand.fold_errors
    t = differences.mean() / np.sqrt((1 / 15 + 1 / 4) * differences.var(ddof=1))
    result = cl.significance(tree, hand, method="corrected_t")
    assert (result.statistic, result.p_value) == pytest.approx((t, 2 * stats.t.sf(abs(t), 14)))
    assert cl.significance(tree, hand).p_value > result.p_value  # repeats are no new evidence


def test_by_default_learners_get_the_corrected_test_and_finished_models_mcnemars():
    pair = two_estimates()
    assert cl.significance(*pair).p_value == pytest.approx(
        cl.significance(*pair, method="corrected_t").p_value
    )
    models = cl.parse_model(HAND_WRITTEN), cl.parse_model("always discourse")
    for n_groups, method in ((120, "mcnemar"), (12, "mcnemar"), (5, "paired_t")):
        pair = [cl.evaluate(model, cues(group=np.arange(120) % n_groups)) for model in models]
        assert (cl.significance(*pair).method, cl.significance(*pair).verdict) == (method, "better")
    assert cl.significance(*pair, metric="kappa").method == "paired_t"


def test_mcnemars_test_takes_weights_as_a_learner_does():
    models, weights = (HAND_WRITTEN, "always discourse"), np.arange(120) % 3

    def p_value(data):
        return cl.significance(*(cl.evaluate(cl.parse_model(m), data) for m in models)).p_value

    copied = cues().take(np.arange(120).repeat(weights))
    assert p_value(cues(sample_weight=weights)) == pytest.approx(p_value(copied))
    relative = [p_value(cues(sample_weight=weights * scale)) for scale in (0.5, 1000.5)]
    assert relative[0] == pytest.approx(relative[1]) and relative[0] > p_value(copied)


@pytest.mark.parametrize("repeats", [1, 3])
def test_mcnemars_test_counts_each_row_once(repeats):
    estimates = two_estimates(repeats=repeats)
    tree, hand = (estimate.predictions != cues().labels for estimate in estimates)
    expected = stats.binomtest(int((tree & ~hand).sum()), int((tree != hand).sum()))
    assert cl.significance(*estimates, method="mcnemar").p_value == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("method", [None, "intervals", "paired_t", "corrected_t", "mcnemar"])
def test_estimates_without_variance(method):
    table, labels = {"x": [0, 1] * 20}, [0, 1] * 20
    perfect = cl.cross_validate(cl.C45Classifier(), table, labels)
    guessing = cl.cross_validate(cl.MajorityClassifier(), table, labels)
    assert cl.significance(perfect, perfect, method=method).verdict == "indistinguishable"
    assert str(cl.significance(perfect, guessing, method=method)).startswith("better (-50.0 points")


def test_holms_correction():
    corrected = cl.holm_correction([0.01, 0.04, 0.03, 0.005, 0.6, 0.7])
    assert corrected == pytest.approx([0.05, 0.12, 0.12, 0.03, 1, 1])
    assert cl.holm_correction([]) == []


@pytest.mark.parametrize("p_values", [0.3, ["a"], [1.5], [float("nan")], [[0.1]]])
def test_only_p_values_are_corrected(p_values):
    with pytest.raises(cl.SettingError, match="from 0 to 1"):
        cl.holm_correction(p_values)


def test_a_test_that_does_not_apply_is_refused():
    tree, _ = two_estimates()
    reshuffled, _ = two_estimates(random_state=1)
    assert cl.significance(tree, reshuffled).verdict == "indistinguishable"
    with pytest.raises(cl.SettingError, match="same rows and folds"):
        cl.significance(tree, reshuffled, method="paired_t")
    with pytest.raises(cl.SettingError, match="expected two Estimates"):
        cl.significance(tree, 0.2)


@pytest.mark.parametrize("method", ["paired_t", "mcnemar"])
def test_rows_that_are_weighted_differently_are_not_paired(method):
    plain, _ = two_estimates()
    weighted, _ = two_estimates(cues(sample_weight=np.arange(1, 121)))
    with pytest.raises(cl.SettingError, match="weighted alike"):
        cl.significance(plain, weighted, method=method)


@pytest.mark.parametrize("seed", range(4))
def test_with_groups_mcnemars_test_flips_whole_groups(seed):
    speakers = np.random.default_rng(seed).integers(9, size=120)
    data = cues(seed=seed, group=speakers)
    pair = two_estimates(data, folds=3)
    tree, hand = (estimate.predictions != data.labels for estimate in pair)
    differences = np.bincount(speakers, tree.astype(int) - hand)
    sums = np.array(list(product([-1, 1], repeat=9))) @ differences
    expected = np.mean(abs(sums) >= abs(differences.sum()))
    assert cl.significance(*pair, method="mcnemar").p_value == pytest.approx(expected)


def test_with_very_many_groups_it_nears_the_exact_test_of_one_row_each():
    data = cues(6000)
    models = [
        cl.parse_model(f"if pause {sign} 0.5 then discourse\nelse sentential") for sign in "<>"
    ]
    doubled = cl.Dataset.from_table(
        data.records() * 2, [*data.labels] * 2, group=[*range(6000)] * 2
    )
    p_values = [
        cl.significance(*(cl.evaluate(m, rows) for m in models), method="mcnemar").p_value
        for rows in (data, doubled)
    ]
    assert p_values[1] == pytest.approx(p_values[0], rel=0.05) and p_values[0] < 0.9


@pytest.mark.parametrize("test", [cl.evaluate, cl.cross_validate])
def test_ten_rows_without_an_error_prove_little(test):
    table, labels = {"x": [0, 1] * 5}, [0, 1] * 5
    perfect = test(cl.parse_model("if x > 0 then 1\nelse 0"), table, labels)
    guessing = cl.evaluate(cl.parse_model("always 0"), table, labels)
    assert str(perfect) == "error 0.0% ± 27.8"
    assert cl.significance(perfect, guessing).verdict == "indistinguishable"
    assert perfect.measure("macro_f1").low == pytest.approx(1 - 0.278, abs=1e-3)


def test_two_folds_that_differ_alike_by_chance_prove_little():
    table, labels = {"x": [0, 1] * 10}, [0, 1] * 10
    table["z"] = [1, 0, *table["x"][2:]]
    pair = [
        cl.cross_validate(cl.parse_model(f"if {x} > 0 then 1\nelse 0"), table, labels, folds=labels)
        for x in "xz"
    ]
    assert pair[1].fold_errors.tolist() == [0.1, 0.1]
    assert cl.significance(*pair, method="paired_t").p_value > 0.1


def test_two_learners_that_split_four_data_sets_one_way_prove_little():
    result = cl.compare([cl.C45Classifier(), cl.MajorityClassifier()], [cues()] * 4, folds=2)
    assert result.p_value == pytest.approx(2 / 2**4)
