"""Evaluation by whole sequences."""

import pytest

import cuelearn as cl
from tests.sequences import lexicon, sentences, speller

ALIGNED = "sequence of letters, width 0, history 0, aligned\n"
ALIGNED += "if letter = x then (k, s)\nif letter = h then ()\ndefault a"


def test_errors_by_sequence_by_item_and_by_edit_distance():
    words, phones = ["ax", "ax", "aha", "xa"], ["aks", "az", "ahha", "sab"]
    estimate = cl.evaluate(cl.parse_model(ALIGNED), words, phones)
    assert (estimate.error, estimate.item_error) == (3 / 4, (0 + 1 + 1 + 2) / 9)
    assert estimate.edit_error == (0 + 2 + 2 + 2) / 12
    assert estimate.interval[0] < 0.75 < estimate.interval[1]
    assert [r["measure"] for r in estimate.to_records()] == ["error", "item_error", "edit_error"]
    assert estimate.mistakes(1).to_csv() == "row,sequence,true,predicted\n1,ax,a z,a k s\n"


def test_a_model_is_tested_with_its_own_history():
    text = "sequence of letters, width 0, history 1\nif label_m1 = 1 then 1\ndefault 0"
    for labels in ([1, 1, 1, 1], "1111"):  # the true history would get three of them right
        assert cl.evaluate(cl.parse_model(text), ["aaaa"], [labels]).item_error == 1
    with pytest.raises(cl.DataError, match="None of the labels"):
        cl.evaluate(cl.parse_model(text), ["a"], ["x"])


def test_folds_hold_out_whole_sequences_with_their_copies():
    words = [chr(0x4E00 + n) * 4 for n in range(12)]  # only a leak could get one right
    estimate = cl.cross_validate(cl.SequenceClassifier(history=0), words * 2, words * 2, folds=3)
    assert (estimate.error, estimate.item_error, len(estimate.models)) == (1, 1, 3)
    learner = cl.SequenceClassifier(reverse=False)
    estimate = cl.cross_validate(learner, *sentences(150), folds=3, repeats=2)
    assert estimate.error < 0.05
    assert "2 × 3 folds of 150 sequences" in str(estimate)


def test_the_mistakes_are_the_exceptions_that_make_a_model_right():
    model, entries = speller(history=0), lexicon(100, seed=1)
    mistakes = cl.evaluate(model, *entries).mistakes().to_records()
    patched = cl.patch_model(model, {r["sequence"]: r["true"] for r in mistakes})
    assert cl.evaluate(patched, *entries).error == 0
    diff = cl.diff_models(model, patched, *entries)
    assert (diff.n_changed, diff.n_mended, diff.n_broken) == (len(mistakes), len(mistakes), 0)
    assert len(mistakes) > 3


def test_a_diff_names_the_rules_of_the_first_change():
    old = cl.parse_model(ALIGNED)
    new = cl.patch_model(old, "if letter = h then a")
    (record,) = cl.diff_models(old, new, ["ax", "xh"]).to_records()
    assert (record["sequence"], record["old"], record["new"]) == ("xh", [*"ks"], [*"ksa"])
    assert record["old_rule"] == "if letter = h then ()"
    with pytest.raises(cl.ModelError, match="only with another"):
        cl.diff_models(old, cl.parse_model("always a"), ["a"])


def test_an_experiment_on_tables_says_what_to_use():
    with pytest.raises(cl.CuelearnError, match="cross_validate"):
        cl.compare([cl.SequenceClassifier()], {"a": [1, 2] * 9}, [0, 1] * 9)


@pytest.mark.parametrize(
    "run", [cl.compare, cl.learning_curve, cl.size_curve, cl.forward_search, cl.search_subsets]
)
def test_what_takes_only_tables_says_so(run):
    with pytest.raises(cl.SettingError, match="takes tables, not sequences"):
        run(cl.SequenceClassifier(), ["ab", "ba"] * 5, y=[["x", "y"], ["y", "x"]] * 5)
