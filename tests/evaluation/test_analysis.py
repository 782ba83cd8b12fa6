import pickle
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import cuelearn as cl
from tests.evaluation.tables import HAND_WRITTEN, cue_columns, cues

TREE = cl.C45Classifier()
BAYES = cl.BayesClassifier()
SPEAKERS, GENRES = np.arange(120) % 8, ["talk", "essay", None] * 40


def spoken(**options):
    columns, labels = cue_columns(missing=0.05)
    table = columns | {"speaker": SPEAKERS, "genre": GENRES}
    return cl.Dataset.from_table(table, labels, group="speaker", metadata=["genre"], **options)


@pytest.mark.parametrize("name", ["token", "position", "speaker", "genre"])
def test_errors_by_a_column_are_what_pandas_finds(name):
    weights = np.arange(120) % 3 + 0.5
    data = spoken(sample_weight=weights)
    estimate = cl.cross_validate(TREE, data, folds=4)
    frame = pd.DataFrame(data.records()).assign(speaker=SPEAKERS, genre=GENRES, weight=weights)
    frame = frame.assign(label=data.labels, wrong=estimate.predictions != data.labels)
    expected = {}
    for value, rows in frame.groupby(name, dropna=False):
        total, classes = rows.weight.sum(), rows.groupby("label").weight.sum()
        expected[None if pd.isna(value) else value] = {
            "rows": total,
            "error": pytest.approx(rows.weight[rows.wrong].sum() / total),
            "majority": classes.idxmax(),
            "majority_error": pytest.approx(1 - classes.max() / total),
        }
    assert {r.pop("value"): r for r in estimate.errors_by(name).to_records()} == expected


def test_errors_by_says_for_how_many_values_the_model_is_worth_having():
    table = {"word": list("aaaabbbccc"), "x": [1, 1, 0, 0, 0, 0, 0, 1, 0, 0]}
    estimate = cl.evaluate(cl.parse_model("if x > 0 then y\nelse n"), table, list("yynnnnnnnn"))
    assert str(estimate.errors_by("word")).splitlines() == [
        "word  majority class  rows  error  majority's error",
        "a     n                  4   0.0%             50.0%",
        "b     n                  3   0.0%              0.0%",
        "c     n                  3  33.3%              0.0%",
        "",
        "The model beats the value's own majority class for 1 of 3 values, ties for 1 and loses "
        "for 1.",
    ]


def test_errors_by_words_ranges_and_given_values():
    table = {"x": [1, 2, 3, 4, None], "said": [["so", "so"], ["so", "now"], ["now"], None, []]}
    estimate = cl.evaluate(cl.parse_model("if x > 1 then y\ndefault n"), table, list("nnyyn"))

    def errors(*name, **options):
        records = estimate.errors_by(*name, **options).to_records()
        return [(record["value"], record["rows"], record["error"]) for record in records]

    assert errors("said") == [("now", 2, 0.5), ("so", 2, 0.5), (None, 1, 0)]
    assert errors("x", bins=2) == [("1 to 2", 2, 0.5), ("3 to 4", 2, 0), (None, 1, 0)]
    assert errors(list("abbbb")) == [("b", 4, 0.25), ("a", 1, 0)]
    assert errors("class") == [("n", 3, pytest.approx(1 / 3)), ("y", 2, 0)]


def test_a_row_counts_once_however_often_it_is_tested():
    estimate = cl.cross_validate(TREE, cues(), folds=3, repeats=3)
    records = estimate.errors_by("token").to_records()
    assert sum(record["rows"] for record in records) == 120
    errors = sum(record["rows"] * record["error"] for record in records)
    assert errors == pytest.approx(120 * estimate.pooled_error)
    assert len(estimate.mistakes()) == (estimate.predictions != cues().labels).sum()


@pytest.mark.parametrize("learner", [TREE, cl.TreeClassifier(), cl.RuleClassifier()], ids=repr)
def test_each_mistake_has_its_values_and_the_rule_of_its_own_folds_model(learner):
    data, numbers = spoken(), SPEAKERS % 3
    estimate = cl.cross_validate(learner, data, folds=numbers)
    records = estimate.mistakes().to_records()
    assert sorted(r["row"] for r in records) == [
        *np.flatnonzero(estimate.predictions != data.labels)
    ]
    confidences = [record["confidence"] for record in records]
    assert confidences == sorted(confidences, reverse=True)
    for record in records:
        row, values = record["row"], data.records()[record["row"]]
        assert record.items() >= (values | {"speaker": SPEAKERS[row], "genre": GENRES[row]}).items()
        why = estimate.models[numbers[row]].explain(values)
        assert (record["true"], record["predicted"]) == (data.labels[row], why.label)
        assert record["confidence"] == pytest.approx(why.ranking[0][1])
        texts = [str(rule).replace("always", "default") for rule in why.rules]
        assert record["rule"].partition(", one of")[0] in texts
    assert estimate.mistakes(3).to_records() == records[:3]
    assert estimate.mistakes(3).rows.tolist() == [record["row"] for record in records[:3]]


def test_a_mistakes_reason_knows_an_unseen_value_and_keeps_columns_apart():
    model = cl.parse_model("if rule != a then y\ndefault n")
    mistakes = cl.evaluate(model, {"rule": ["a", "new", None]}, list("nny")).mistakes()
    assert [(r["rule (column)"], r["rule"]) for r in mistakes.to_records()] == [
        ("new", "if rule != a then y"),
        (None, "default n"),
    ]


def test_a_screen_shows_the_first_mistakes_and_the_columns_that_matter():
    table = {f"x{number}": range(30) for number in range(12)}
    estimate = cl.evaluate(cl.parse_model("if x11 >= 1 then y\ndefault n"), table, ["n"] * 30)
    lines = str(estimate.mistakes()).splitlines()
    assert lines[0].startswith("29 mistakes on 30 test rows")
    assert lines[2].split()[4:] == [*list(table)[:7], "x11", "decided", "by"]
    assert lines[-1].startswith("... and 9 more")
    assert str(estimate.mistakes(0)) == "29 mistakes on 30 test rows."


def test_a_few_mistakes_among_many_classes_take_little_memory():
    keys = np.arange(6000) % 1500
    model = cl.MajorityClassifier()
    estimate = cl.evaluate(model.fit({"x": keys}, keys), {"x": keys}, keys)
    tracemalloc.start()
    assert len(estimate.mistakes(5).to_records()) == 5
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000 * 1500 * 8 / 3


def test_a_scorecard_has_reasons_and_recurring_terms():
    card = cl.parse_model("start with b +1\nif x > 0 then b -3\nif z > 0 then a +0.5")
    estimate = cl.cross_validate(card, {"x": [1, 0], "z": [1, 0]}, ["b", "b"])
    (record,) = estimate.mistakes().to_records()
    assert record["rule"] == "if x > 0 then b -3, one of 3 terms"
    rules = [r["name"] for r in estimate.stability().to_records() if r["kind"] == "rule"]
    assert rules == ["if x > 0 then b -", "if z > 0 then a +"]


def test_stability_counts_the_models_that_have_each_piece():
    estimate = cl.cross_validate(cl.RuleClassifier(), cues(seed=2), folds=5)
    found = {(r["kind"], r["name"]): r["models"] for r in estimate.stability().to_records()}
    features = Counter(name for model in estimate.models for name in model.features_used)
    assert {name: n for (kind, name), n in found.items() if kind == "feature"} == features
    rules = Counter((frozenset(r.conditions), r.label) for m in estimate.models for r in m.rules)
    assert sorted(n for (kind, _), n in found.items() if kind == "rule") == sorted(rules.values())
    assert len(set(rules.values())) > 1


def test_a_test_and_its_opposite_count_once_and_keys_apart():
    table = {"word": list("ab") * 20, "x": [0, 0, 1, 1] * 10}
    stability = cl.cross_validate(TREE, table, table["x"], folds=4).stability()
    assert stability.to_records() == [
        {"kind": "feature", "name": "x", "models": 4, "share": 1},
        {"kind": "test", "name": "x <= 0", "models": 4, "share": 1},
    ]
    keyed = cl.PerKeyClassifier(learner=TREE, key="word")
    records = cl.cross_validate(keyed, table, table["x"], folds=4).stability().to_records()
    assert {"word = a: x <= 0", "word = b: x <= 0"} <= {record["name"] for record in records}


@pytest.mark.parametrize("on_test_set", [False, True])
def test_every_cell_of_a_comparison_can_be_analysed(on_test_set):
    data, hand = spoken(), cl.parse_model(HAND_WRITTEN)
    learners = {
        "tree": TREE,
        "pipeline": cl.PipelineClassifier(final=TREE),
        "keyed": cl.PerKeyClassifier(learner=TREE, key="accent", fallback=TREE),
        "patched": cl.patch_model(hand, "if accent = L then discourse"),
        "memory": cl.MemoryClassifier(),
        "keyed Bayes": cl.PerKeyClassifier(learner=BAYES, key="accent", fallback=BAYES),
        "piped Bayes": cl.PipelineClassifier(final=BAYES),
        "rival": GaussianNB(),
    }
    options = {"test": data} if on_test_set else {"folds": 2}
    result = cl.compare(learners, data, feature_sets={"two": ["accent", "position"]}, **options)
    result = pickle.loads(pickle.dumps(result))
    for place, estimate in enumerate([result.baseline, *result.estimates.values()]):
        for name in ("token", "speaker", "genre"):
            errors = [r["rows"] * r["error"] for r in estimate.errors_by(name).to_records()]
            assert sum(errors) == pytest.approx(len(estimate.mistakes()))
        assert all(bool(r["rule"]) == (place < 5) for r in estimate.mistakes().to_records())
        kinds = {record["kind"] for record in estimate.stability().to_records()}
        assert ("test" in kinds) == (0 < place < 5)
        assert estimate.probabilities.sum(axis=1) == pytest.approx(1)


def test_unnamed_columns_get_the_models_names():
    X, y = np.array([[0, 5], [0, 6], [1, 7], [1, 8]]), [0, 0, 1, 1]
    fitted = cl.C45Classifier().fit({"a": X[:, 0], "b": X[:, 1]}, y)
    (record,) = cl.evaluate(fitted, X, [0, 0, 1, 0]).mistakes().to_records()
    assert (record["a"], record["b"]) == (1, 8) and record["rule"].startswith("if a > 0 then 1")
    (record,) = cl.evaluate(GaussianNB().fit(X, y), X, [0, 0, 1, 0]).mistakes().to_records()
    assert (record["x1"], record["rule"]) == (8, None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda estimate: estimate.errors_by("tokn"), "Did you mean 'token'"),
        (lambda estimate: estimate.errors_by([1, 2]), "120 rows but 2 values"),
        (lambda estimate: estimate.errors_by("token", bins=3), "cuts numeric columns"),
        (lambda estimate: estimate.mistakes(-1), "limit must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cl.CuelearnError, match=message):
        call(cl.evaluate(cl.parse_model(HAND_WRITTEN), cues()))
