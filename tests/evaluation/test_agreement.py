import math
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import cuelearn as cl


def test_agreement_and_kappa_on_the_items_that_both_coded():
    rng = np.random.default_rng(0)
    truth = rng.choice(list("abc"), 80)
    table = pd.DataFrame(
        {
            name: np.where(rng.random(80) < 0.3, rng.choice([*labels, None], 80), truth)
            for name, labels in {"x": "abc", "y": "bd", "z": "c"}.items()
        }
    )
    result = cl.coder_agreement(table)
    expected = []
    for first, second in combinations(table, 2):
        ours, theirs = table[[first, second]].dropna().to_numpy().T
        expected.append([len(ours), np.mean(ours == theirs), cohen_kappa_score(ours, theirs)])
    figures = [[r["items"], r["agreement"], r["kappa"]] for r in result.to_records()]
    np.testing.assert_allclose(figures, expected)
    assert [result.agreement, result.kappa] == pytest.approx(np.mean(expected, axis=0)[1:])
    assert str(result).splitlines()[-1].startswith("mean")


def test_kappa_is_undefined_with_one_label():
    result = cl.coder_agreement(["a", "a"], ["a", "a"])
    assert result.agreement == 1 and math.isnan(result.kappa)
    assert str(result).endswith("100.0%      -")


def test_two_judges_are_merged_as_in_litmans_table_2():
    first, second = zip(
        *product(["discourse", "sentential", "ambiguous", None], repeat=2), strict=True
    )
    expected = ["discourse", *["unknown"] * 4, "sentential", *["unknown"] * 10]
    assert cl.merge_judgments(first, second, min_judges=2).tolist() == expected


def test_other_names_for_the_ambiguous_and_the_unknown():
    judges = {"x": [1, 0, 9], "y": [1, 1, 9], "z": [1, 0, 9]}
    assert cl.merge_judgments(judges, ambiguous=9, unknown=-1).tolist() == [1, -1, -1]
    assert cl.merge_judgments(judges, ambiguous=()).tolist() == [1, "unknown", 9]


@pytest.mark.parametrize("second", [["Yes", "no", 1], ["yes", "no", "1"]])
def test_labels_that_differ_only_in_spelling_are_refused(second):
    with pytest.raises(cl.DataError, match="would count as different"):
        cl.coder_agreement(["yes", "no", 1], second)


def test_a_coder_may_use_two_labels_that_look_alike():
    assert cl.coder_agreement(list("eee"), list("eeE")).agreement == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("coders", "message"),
    [
        ([["a"]], "at least two coders"),
        ([["a"], ["a", "b"]], "1, 2 labels"),
        ([["a", None], [None, "a"]], "no item"),
    ],
)
def test_bad_input(coders, message):
    with pytest.raises(cl.CuelearnError, match=message):
        cl.coder_agreement(*coders)


def test_a_blank_is_an_item_left_out():
    first, second = ["a", "b", "", "a", " ", "b"], ["a", "b", "a", "b", "", ""]
    result = cl.coder_agreement(first, second)
    assert result.kappa == cl.coder_agreement(list("aba"), list("abb")).kappa
    assert result.n_single == 2 and "only one coder gave a label: 2 items" in str(result)
    assert cl.coder_agreement(first[:4], second[:4], missing=()).to_records()[0]["items"] == 4


def test_items_that_some_judges_left_out_need_a_choice():
    judges = ["a", "a", "", "a", None], ["a", "a", "b", "b", ""], ["a", None, None, None, None]
    with pytest.raises(cl.DataError, match=r"labelled 2 items.*min_judges=1.*min_judges=3"):
        cl.merge_judgments(*judges)
    assert "".join(cl.merge_judgments(*judges, unknown="?", min_judges=3)) == "a????"
    assert "".join(cl.merge_judgments(*judges, unknown="?", min_judges=2)) == "aa???"
    assert "".join(cl.merge_judgments(*judges, unknown="?", min_judges=1)) == "aab??"


def test_none_stands_for_the_usual_missing_mark_as_in_read_dataset():
    assert cl.coder_agreement(["a", "b", ""], ["a", "b", "a"], missing=None).kappa == 1
