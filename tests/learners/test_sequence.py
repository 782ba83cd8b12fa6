"""SequenceClassifier: its history, its direction, its alignment and its errors."""

import gzip
import itertools
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import cuelearn as cl
from cuelearn.learners import _alignment, _sequence
from tests.sequences import lexicon, records, sentences, speller


def test_it_learns_silent_letters_double_phones_and_stress_from_an_unaligned_list():
    words, phones = lexicon(200, seed=1)
    assert speller().window.reverse  # only from the right can it know which vowel is the last
    right = [found == true for found, true in zip(speller().predict(words), phones, strict=True)]
    assert np.mean(right) > 0.97
    assert speller().runs(["knox"]) == [[(), ("n",), ("o1",), ("k", "s")]]


def test_two_words_are_enough_where_letters_are_spelled_as_phones():
    phones = [["n", "ih", "t"], ["b", "aa", "k", "s"]]
    learner = cl.SequenceClassifier(align=True).fit(["knit", "box"], phones)
    assert learner.predict(["knox"]) == [["n", "aa", "k", "s"]]


def test_history_carries_what_no_window_sees_and_labels_keep_their_type():
    train, test = sentences(200), sentences(50, seed=1)
    learner = cl.SequenceClassifier().fit(*train)
    assert not learner.model_.window.reverse
    assert repr(learner.predict(test[0])) == repr(test[1])
    assert cl.SequenceClassifier(history=0, width=1).fit(*train).score(*test) < 0.8


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("data", [sentences(30), records(30)], ids=["words", "dicts"])
def test_the_training_table_has_the_records_that_prediction_builds(data, reverse):
    class Teacher:
        def predict_one(self, record):
            return next(answers)

    model = cl.SequenceClassifier(reverse=reverse, width=2, history=2).fit(*data).model_
    table = _sequence._table(model.window, [(*e, 1) for e in zip(*data, strict=True)], True)
    Teacher.features_used, order = table.feature_names, -1 if reverse else 1
    taught, built = type(model)(model.schema, Teacher(), model.window), []
    for items, labels in zip(*data, strict=True):
        answers = iter(labels[::order])
        built += [record for record, _ in taught._steps(items)][::order]
    assert built == [r | {"labels_so_far": {*r["labels_so_far"]}} for r in table.records()]


def test_the_alignment_agrees_with_a_list_of_all_cuts():
    odds = np.random.default_rng(0).random((4, 3, 6, 2))
    for entry in range(2):
        weights, expected = {}, np.zeros(odds.shape[:3])
        for cut in itertools.product(range(3), repeat=4):
            if sum(cut) == 5:
                cells = range(4), cut, np.cumsum(cut)
                weights[cut] = odds[(*cells, entry)].prod()
                expected[cells] += weights[cut]
        found = _alignment._posteriors(odds)[..., entry]
        np.testing.assert_allclose(found, expected / sum(weights.values()))
        assert tuple(_alignment._best_cuts(np.log(odds))[:, entry]) == max(weights, key=weights.get)


def test_entries_that_cannot_be_aligned_are_counted_listed_and_can_be_patched():
    words, phones = lexicon(100)
    odd = [("tx", list("tbknbtkbnt")), ("", ["t"]), ("t" * 201, ["t"] * 201)]
    with pytest.warns(cl.CuelearnWarning, match=r"3 of \d+ entries cannot be aligned.*'tx'"):
        learner = cl.SequenceClassifier(align=True, reverse=True).fit(
            [*words, *dict(odd)], [*phones, *dict(odd).values()]
        )
    assert learner.unaligned_ == odd
    assert cl.patch_model(learner, dict(odd[:1])).predict_one("tx") == odd[0][1]


def test_an_unseen_letter_is_read_as_its_nearest_relative_or_is_silent():
    model = speller()
    assert model.predict(["KNÖX", "kn?ox", list("knox")]) == [["n", "o1", "k", "s"]] * 3
    assert model.predict(["e\u0301", "É", "", "日"]) == [["e", "j"], ["e", "j"], [], []]
    plain = cl.SequenceClassifier().fit(["aab"], [["x", "x", "y"]])
    assert plain.predict(["bq"]) == [["y", "x"]]


def test_korean_syllables_are_read_as_their_letters():
    learner = cl.SequenceClassifier(align=True).fit(["하나", "구", "노"], ["hana", "gu", "no"])
    assert learner.predict(["호누"]) == [list("honu")]


@pytest.mark.parametrize(
    "inner",
    [
        cl.C45Classifier(),
        cl.RuleClassifier(),
        cl.MemoryClassifier(),
        cl.ScorecardClassifier(),
        cl.PerKeyClassifier(key="word", fallback=cl.TreeClassifier()),
        LogisticRegression(C=100, max_iter=1000),
    ],
    ids=lambda inner: type(inner).__name__,
)
def test_it_wraps_any_learner(inner):
    learner = clone(cl.SequenceClassifier(inner, width=1, history=1, reverse=False))
    learner = pickle.loads(pickle.dumps(learner.fit(*records(120))))
    assert cl.evaluate(learner, *records(10, seed=1)).item_error < 0.1


def test_a_weight_counts_as_so_many_sequences():
    X, y = ["a", "a", "b"], [["x"], ["y"], ["z"]]
    learner = cl.SequenceClassifier().fit(X, y, sample_weight=[1, 3, 0])
    assert learner.predict(["a", "b"]) == [["y"], ["y"]]
    assert learner.score(X, y, sample_weight=[1, 3, 0]) == 0.75


@pytest.mark.parametrize(
    ("X", "y", "align", "message"),
    [
        (
            ["at", "knit"],
            ["at", "nit"],
            False,
            "Sequence 1, 'knit', has 4 items, but 3 .*align=True",
        ),
        (["at"], ["a t"], True, "labels as one string"),
        (["at"], [["a", None]], False, "unknown"),
        (["at", "a"], ["at"], False, "2 sequences, but labels for 1"),
        (["at"], None, False, "need labels"),
        ("at", ["a", "t"], False, "Put a single one in a list"),
        ([""], [[]], False, "some items"),
        ([], [], False, "no rows"),
        (["a"], ["abcde"], True, "at most four"),
        (["at", ["the"]], ["at", "d"], False, "must all be lists"),
        ([[{"a": 1}]], ["x"], True, "cannot be aligned"),
        ([[{"from_end": 1}]], ["x"], False, "Two features would be named 'from_end'"),
    ],
)
def test_bad_input_is_named(X, y, align, message):
    with pytest.raises(cl.DataError, match=message):
        cl.SequenceClassifier(align=align).fit(X, y)


@pytest.mark.slow
def test_it_pronounces_english(shared):
    def read(name):
        with gzip.open(shared / "data" / "lexicon" / f"cmu-{name}.txt.gz", "rt") as file:
            entries = list(map(str.split, file))
        return [word for word, *_ in entries], [phones for _, *phones in entries]

    assert cl.SequenceClassifier(align=True).fit(*read("train")).score(*read("test")) > 0.595
