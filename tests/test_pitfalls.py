"""Faults that users have reported in other libraries of trees and rules."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cuelearn as cl
from cuelearn import discourse
from cuelearn.discourse import read_conllu
from cuelearn.export import to_python
from cuelearn.models._files import to_json
from tests.every_learner import LEARNERS, READABLE, each
from tests.models.strategies import AWKWARD

ALL = [cl.MajorityClassifier(), *LEARNERS]
RULE_LEARNERS = [learner for learner in READABLE if isinstance(learner, cl.RuleClassifier)]


def conditions_of(model):
    return list(model._all_conditions())


def noisy_table():
    rng = np.random.default_rng(0)
    X = {"x": rng.integers(0, 9, 90), "pos": rng.choice(["n", "v", "adj"], 90)}
    return X, np.where((X["x"] > 3) ^ (rng.random(90) < 0.1), "yes", "no")


@each(LEARNERS)
def test_any_number_of_classes(learner):
    y = list("aabbcc") * 10
    learner.fit({"x": y}, y)
    assert learner.classes_.tolist() == ["a", "b", "c"]
    assert learner.predict_proba({"x": ["c", "a", "b"]}).argmax(axis=1).tolist() == [2, 0, 1]


@each(READABLE)
def test_numbers_are_not_binned(learner):
    x = np.arange(1, 1001)
    model = learner.fit({"x": x}, x > 137).model_
    assert (model.predict({"x": x}) == (x > 137)).all()
    assert set(map(str, conditions_of(model))) <= {"x <= 137", "x > 137", "x >= 138"}


@pytest.mark.parametrize("prune", [True, False])
@each(RULE_LEARNERS)
def test_caps_hold_in_the_final_model(learner, prune):
    X = np.array(list(itertools.product([False, True], repeat=3)) * 30)
    y = X.all(axis=1)
    learner.set_params(prune=prune, max_conditions=None, max_rules=None)
    assert max(len(rule.conditions) for rule in learner.fit(X, y).model_.rules) == 3
    rules = learner.set_params(max_conditions=2).fit(X, y).model_.rules
    assert all(len(rule.conditions) <= 2 for rule in rules)
    assert len(learner.set_params(max_rules=1).fit(X, X.sum(axis=1) > 1).model_.rules) == 1


@each(ALL)
def test_the_callers_data_are_untouched(learner):
    pandas = pytest.importorskip("pandas")
    X, y = noisy_table()
    frame = pandas.DataFrame({**X, "gaps": [None, 1.5, 2.0] * 30})
    given = frame, pandas.Series(y), pandas.Series([0.0, 1.0, 2.0] * 30)
    copies = [each.copy(deep=True) for each in given]
    learner.fit(*given).predict(frame)
    assert all(each.equals(copy) for each, copy in zip(given, copies, strict=True))


@pytest.mark.parametrize("labels", [["NB", "B"], [7, -1], [True, False], [("a", 1), ("a", 2)]])
@each(LEARNERS)
def test_the_callers_labels_come_back_with_their_type(learner, labels):
    learner.fit({"x": ["u", "v"] * 20}, labels * 20)
    assert repr(learner.predict({"x": ["u", "v"]}).tolist()) == repr(labels)
    assert repr(learner.predict_one({"x": "u"})) == repr(labels[0])


@each(ALL)
def test_the_prediction_is_a_most_probable_class(learner):
    learner.fit({"x": [1] * 100}, ["pos"] * 30 + ["neg"] * 70)
    assert learner.predict({"x": [1]}).tolist() == ["neg"]
    assert learner.predict_proba({"x": [1]})[0, 0] > 0.5


@each(READABLE)
def test_printed_thresholds_are_exact(learner):
    X, y = {"x": [1e-6, 3e-6] * 20}, ["low", "high"] * 20
    assert cl.parse_model(str(learner.fit(X, y).model_)).predict(X).tolist() == y


@each(ALL)
def test_rows_of_weight_zero_do_not_count(learner):
    X, y = noisy_table()
    expected = to_json(learner.fit(X, y).model_)
    twice = {name: np.repeat(column, 2) for name, column in X.items()}
    flipped = np.column_stack([y, np.where(y == "yes", "no", "yes")]).ravel()
    assert to_json(learner.fit(twice, flipped, [1, 0] * 90).model_) == expected


@each(ALL)
def test_other_weights_do_count(learner):
    learner.fit({"x": [1] * 60}, list("aab") * 20, sample_weight=[1, 1, 9] * 20)
    assert learner.predict_one({"x": 1}) == "b"


@each(LEARNERS)
def test_an_unseen_value_is_unknown(learner):
    learner.fit({"pos": ["n", "n", "v"] * 20}, ["noun", "noun", "verb"] * 20)
    assert learner.predict_one({"pos": "adj"}) == learner.predict_one({"pos": None}) == "noun"
    if isinstance(learner.model_, cl.Tree | cl.RuleSet):
        explanation = learner.model_.explain({"pos": "adj"})
        assert "pos is 'adj', which the model has not seen" in str(explanation)


@each(READABLE)
def test_any_string_is_a_value_in_training_printing_and_generated_code(learner):
    values = AWKWARD * 12
    X, y = {"it's": values, "constant": [1] * len(values)}, [len(value) % 2 for value in values]
    model = learner.fit(X, y).model_
    expected = model.predict(X).tolist()
    assert len(set(expected)) == 2
    assert cl.parse_model(str(model)).predict(X).tolist() == expected
    exec(to_python(model), module := {})
    assert [module["predict"]({"it's": value}) for value in values] == expected


@each(LEARNERS)
def test_punctuation_and_the_empty_string_are_values_but_none_is_not(learner):
    marks, names = [",", ".", ":", ""], ["comma", "period", "colon", "nothing"]
    learner.fit({"punct": [*marks * 20, None]}, [*names * 20, "comma"])
    assert learner.predict({"punct": marks}).tolist() == names
    assert learner.model_.schema.feature("punct").values == tuple(sorted(marks))


@each(READABLE)
def test_of_two_identical_columns_the_first_is_used(learner):
    X, y = noisy_table()
    for names in ("ab", "ba"):
        model = learner.fit(dict.fromkeys(names, X["x"]), y).model_
        assert model.features_used == (names[0],)


@each(ALL)
def test_the_same_data_give_the_same_model(learner):
    assert len({to_json(learner.fit(*noisy_table()).model_) for _ in range(2)}) == 1


@each(READABLE)
def test_explanations_and_exports_agree_on_missing_values(learner):
    data = cl.read_dataset(Path(__file__).parents[1] / "docs" / "examples" / "cues.csv")
    model = learner.fit(data).model_
    blank = conditions_of(model)[0].feature
    records = [{**record, blank: None} for record in data.records()]
    exec(to_python(model), module := {})
    for record, label in zip(records, model.predict(records), strict=True):
        explanation = model.explain(record)
        assert explanation.label == module["predict"](record) == label
        assert (blank, None) in explanation.unknown


def test_a_hand_written_rule_names_an_absent_column():
    model = cl.parse_model("if x > 1 then b\nif pso = n then a\ndefault b")
    with pytest.raises(cl.DataError, match=r"'pso'.*if pso = n then a.*Did you mean 'pos'"):
        cl.evaluate(model, {"x": [1, 2], "pos": ["n", "v"]}, ["a", "b"])


@each(RULE_LEARNERS)
def test_negation_can_be_turned_off(learner):
    x = ["u", "v", "w", "w", "w"] * 20
    X, y = {"x": x}, [value != "w" for value in x]
    assert "!=" in str(learner.fit(X, y).model_)
    assert "!=" not in str(learner.set_params(negation=False).fit(X, y).model_)
    assert learner.score(X, y) == 1


def test_written_arff_reads_back(tmp_path):
    values = AWKWARD * 3
    data = cl.Dataset.from_table({"it's, {x}": [*values, None]}, ["?", *values])
    cl.write_arff(data, tmp_path / "odd.arff")
    again = cl.read_dataset(tmp_path / "odd.arff")
    assert (again.records(), again.labels.tolist()) == (data.records(), data.labels.tolist())


def test_files_are_utf_8_whatever_the_locale(tmp_path):
    (tmp_path / "in.csv").write_bytes(("phone,kind\n" + "ŋ,nasal\nə,vowel\n" * 3).encode())
    script = """if True:
        import cuelearn as cl
        cl.write_arff(cl.read_dataset("in.csv"), "out.arff")
        cl.save_model(cl.C45Classifier().fit(cl.read_dataset("out.arff")), "model.json")
        print(cl.load_model("model.json").predict_one({"phone": chr(0x259)}))
    """
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    environment = {**os.environ, **locale, "PYTHONPATH": str(Path(cl.__file__).parents[1])}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert output.strip() == b"vowel" and "ŋ".encode() in (tmp_path / "model.json").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_textgrid_labels_are_read_whole(tmp_path, encoding):
    pytest.importorskip("praatio")
    lines = [
        *['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, 2, "<exists>", 2],
        *['"IntervalTier"', '"words"', 0, 2, 2, 0, 1, '"say ""ŋ"""', 1, 2, '"two\nlines"'],
        *['"TextTier"', '"tones"', 0, 2, 1, 0.5, '"H*"', ""],
    ]
    (tmp_path / "a.TextGrid").write_text("\n".join(map(str, lines)), encoding=encoding)
    (passage,) = discourse.read_textgrid(tmp_path / "a.TextGrid")
    assert [token.text for token in passage.tokens] == ['say "ŋ"', "two\nlines"]


def test_conllu_ranges_and_empty_nodes_are_not_words(tmp_path):
    pytest.importorskip("conllu")

    def read(*rows):
        lines = [f"{id_}\t{form}\t_\tX\t_\t_\t{head}\tdep\t_\t_\n" for id_, form, head in rows]
        (tmp_path / "a.conllu").write_text("".join(lines), encoding="utf-8")
        return read_conllu(tmp_path / "a.conllu")

    rows = [("1-2", "don't", "_"), (1, "do", 0), (2, "n't", 1), (2.1, "go", "_"), (3, "now", 1)]
    assert [token.text for token in read(*rows)[0].tokens] == ["do", "n't", "now"]
    with pytest.raises(cl.DataError, match=r"a\.conllu, line 6"):
        read(*rows, ("4-", "then", 1))


def test_very_many_values_are_grouped_without_loss_of_accuracy():
    rng = np.random.default_rng(0)
    words, position = rng.integers(0, 1500, 8000), rng.integers(0, 4, 8000)
    y = np.where(position == 0, words % 3 == 0, position == 1) ^ (rng.random(8000) < 0.05)
    data = cl.Dataset.from_table({"word": words, "position": position}, y, nominal=["word"])
    train, test = data.take(range(4000)), data.take(range(4000, 8000))
    plain, grouped = (cl.C45Classifier(grouping=g).fit(train).score(test) for g in (False, True))
    assert grouped >= plain - 0.005
