"""The exported module is run, and must agree with the model."""

import ast
import enum
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings

import cuelearn as cl
from benchmarks import workloads
from cuelearn.export import to_dot, to_festival, to_html, to_python
from tests.models.strategies import chain, models, records_for


def run(model):
    source = to_python(model).encode()  # as a file would hold it
    assert not any(isinstance(n, ast.Import | ast.ImportFrom) for n in ast.walk(ast.parse(source)))
    exec(compile(source, "exported.py", "exec"), module := {})
    return module


def assert_agrees(model, records):
    module = run(model)
    expected = zip(model.predict(records).tolist(), model.predict_proba(records), strict=True)
    for record, (label, row) in zip(records, expected, strict=True):
        assert repr(module["predict"](record)) == repr(label)
        shares = module["predict_proba"](record)
        assert [shares[c] for c in model.classes] == pytest.approx(row, rel=0, abs=1e-12)


@settings(max_examples=120)
@given(models)
def test_any_model_agrees_on_any_record(model):
    assert_agrees(model, records_for(model))


@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
@settings(max_examples=30)
@given(models)
def test_so_does_a_hand_written_one_which_has_no_unseen_values(model):
    parsed = cl.parse_model(str(model))
    records = records_for(model, unknowns=False)
    assert_agrees(parsed, [*records, dict.fromkeys(records[0])])


@pytest.mark.parametrize("text", ["if x != a then b\ndefault c", "if x = a then c\nelse b"])
def test_a_value_that_a_hand_written_model_does_not_mention_is_known(text):
    assert run(cl.parse_model(text))["predict"]({"x": "other"}) == "b"


@pytest.mark.parametrize("learner", [cl.C45Classifier(grouping=True), cl.RuleClassifier()])
def test_a_learned_model_agrees_on_rows_with_missing_values(learner):
    data = cl.Dataset.from_table(*workloads.mixed_missing(600))
    assert_agrees(learner.fit(data).model_, data.records()[:150])


def test_a_tree_may_be_deeper_than_python_can_nest():
    assert_agrees(chain(1500), [{"x": x} for x in (0, 9, 10, 11, 1499, 1500, None)])


def test_a_rule_may_be_longer_than_python_can_nest():
    tests = " and ".join(f"x != {n}" for n in range(1500))
    assert_agrees(cl.parse_model(f"if {tests} then a\ndefault b"), [{"x": 1499}, {"x": 1500}])


def test_the_module_runs_without_any_package(tmp_path):
    model = cl.parse_model('if words has ŋ then "it\'s"\ndefault b')
    (tmp_path / "model.py").write_text(to_python(model), encoding="utf-8")
    script = "import json, model; print(json.dumps(model.predict({'words': 'a, \\u014a!'})))"
    command = [sys.executable, "-S", "-E", "-c", script]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path)) == "it's"


def test_a_bad_record_is_refused_and_a_dataframe_null_is_unknown():
    pandas = pytest.importorskip("pandas")
    predict = run(cl.parse_model("if x > 1 then a\ndefault b"))["predict"]
    assert (predict({"x": pandas.NA}), predict({"x": np.float32(2)})) == ("b", "a")
    with pytest.raises(KeyError, match="x"):
        predict({"X": 2})
    for cell in ("2", math.inf):
        with pytest.raises(ValueError, match="not a finite number"):
            predict({"x": cell})


@pytest.mark.parametrize("base", [int, str])
def test_an_enum_is_written_as_its_value(base):
    members = list(enum.Enum("Tone", {"LOW": base(1), "HIGH": base(2)}, type=base)) * 3
    model = cl.C45Classifier().fit({"x": [0, 1] * 3}, members).model_
    assert run(model)["predict"]({"x": 1}) == base(2)
    assert cl.parse_model(str(model)).predict_one({"x": 1}) == base(2)


@pytest.mark.parametrize("export", [to_python, to_festival, to_dot, to_html])
def test_every_export_takes_a_fitted_learner_and_refuses_other_models(export):
    X, y = {"x": [1, 2, 3, 4]}, list("aabb")
    tree = cl.C45Classifier()
    with pytest.raises(cl.NotFittedError):
        export(tree)
    assert export(tree.fit(X, y)) == export(tree.model_)
    with pytest.raises(cl.ModelError, match="not a MemoryModel"):
        export(cl.MemoryClassifier().fit(X, y))
    with pytest.raises(cl.ModelError, match=r"Its \.final model can be"):
        export(cl.PipelineClassifier(final=tree).fit(X, y))
