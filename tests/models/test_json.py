"""Saving and loading, and what a damaged file is told."""

import copy
import difflib
import json
import random
import re
import warnings

import numpy as np
import pytest
from hypothesis import given

import cuelearn as cl
from cuelearn.models import _files as _json
from cuelearn.models._files import from_json, to_json
from cuelearn.models._model import _KINDS
from tests.models import kinds
from tests.models.strategies import chain, models

TREE = "if x <= 1.5 then a [a: 3]\nelse\n if pos = n then b [b: 2, a: 1]\n else a [a: 4]"
RULES = "if x > 1 and pos in {n, v} then a [a: 3]\ndefault b [b: 1]"


@given(models)
def test_a_readable_model_comes_back_equal_with_the_types_of_its_values(model):
    loaded = from_json(to_json(model).encode().decode())
    assert loaded == model and repr(loaded.schema.target) == repr(model.schema.target)
    for name in model.features_used:
        assert repr(loaded.schema.feature(name)) == repr(model.schema.feature(name))


def test_every_kind_of_model_comes_back_with_identical_probabilities(tmp_path):
    assert {model._KIND for model in kinds.models().values()} == set(_KINDS) - {
        "sequence"
    }  # which has none
    for model in kinds.models().values():
        cl.save_model(model, path := tmp_path / "model.json")
        loaded = cl.load_model(path)
        assert repr(loaded.predict(kinds.RECORDS)) == repr(model.predict(kinds.RECORDS))
        assert np.array_equal(*(each.predict_proba(kinds.RECORDS) for each in (loaded, model)))
        assert to_json(loaded) == path.read_text(encoding="utf-8")


def test_a_deep_tree_is_not_nested_json():
    assert from_json(to_json(chain(1100))) == chain(1100)


def test_a_fitted_learner_is_saved_as_its_model(tmp_path):
    learner = cl.MajorityClassifier()
    with pytest.raises(cl.NotFittedError):
        cl.save_model(learner, tmp_path / "model.json")
    cl.save_model(learner.fit({"x": [1]}, ["\ud800"]), tmp_path / "model.json")
    assert cl.load_model(tmp_path / "model.json") == learner.model_


def test_swapped_arguments_are_refused():
    with pytest.raises(cl.ModelError, match="Expected a model or a fitted learner"):
        cl.save_model("model.json", cl.parse_model(TREE))


def test_a_model_that_could_not_be_loaded_does_not_replace_a_file(tmp_path):
    model = cl.parse_model(RULES)
    cl.save_model(model, path := tmp_path / "model.json")
    with pytest.raises(cl.ModelError, match=r"not saved.*no class 'c'"):
        cl.save_model(cl.RuleSet(model.schema, (), cl.Rule((), "c")), path)
    assert cl.load_model(path) == model and list(tmp_path.iterdir()) == [path]


def test_one_changed_leaf_is_one_changed_line():
    before, after = (to_json(cl.parse_model(t)) for t in (TREE, TREE.replace("then b", "then a")))
    changes = difflib.ndiff(before.splitlines(), after.splitlines())
    assert [line[0] for line in changes if line[0] in "+-"] == ["-", "+"]


def test_a_file_that_an_editor_has_saved_again_loads(tmp_path):
    model = cl.parse_model(TREE.replace("pos", "ŋ"))
    text = json.dumps(json.loads(to_json(model)), indent="\t", sort_keys=True)
    (tmp_path / "model.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert cl.load_model(tmp_path / "model.json") == model


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (TREE, '"version": 3', '"version": 4', "in format 4, and this cuelearn reads formats up"),
        (TREE, '"version": 3', '"version": "1"', "at version: expected a whole number, not '1'"),
        (TREE, "cuelearn model", "other", 'it lacks "format"'),
        (TREE, '"tree"', '"tre"', "at kind: there is no kind of model 'tre'. Did you mean 'tree'"),
        (TREE, '"tree",', '"tree"', "line 5, column 3: this is not valid JSON"),
        (TREE, '"depth": 1', '"depth": 1, "depth": 1', "at nodes[1]: this has the key 'depth'"),
        (TREE, "  ]\n}\n", "  ]\n}\nmore", "not valid JSON (Extra data)"),
        (TREE, '"nodes"', '"node"', "at the top level: 'nodes' is missing"),
        (TREE, '"open"', '"opne"', "at schema.features[0]: 'opne' does not belong here"),
        (TREE, '["a", "b"]', '["a", "a"]', "at schema.target: 'a' is listed twice"),
        (TREE, "1.5", "NaN", "at nodes[1].if[2]: NaN is not a number"),
        (TREE, "1.5", "1e999", "at nodes[1].if[2]: expected a finite number"),
        (TREE, "1.5", '"1.5"', "at nodes[1].if: 'x' is numeric, but '1.5' is not"),
        (TREE, '"<="', '"=<"', "at nodes[1].if[1]: there is no operator '=<'"),
        (TREE, '["pos", "="', '["pso", "="', "at nodes[3].if: There is no feature 'pso'. Did you"),
        (TREE, '"=", "n"', '"=", "v"', "at nodes[3].if: 'pos' has no value 'v'"),
        (TREE, '"class": "b"', '"class": "B"', "at nodes[3].class: there is no class 'B'"),
        (TREE, '["a", 3]', '["a", -3]', "at nodes[1].counts[0][1]: expected at least 0, not -3"),
        (TREE, ', "counts": [["a", 3]]', "", "at nodes[1]: Either every node has counts"),
        (TREE, '"depth": 2', '"depth": 3', "at nodes[3]: A node at depth 3 cannot follow one at 1"),
        (TREE, '"depth": 2', '"depth": 1', "at nodes[3]: This branch tests 'pos'"),
        (RULES, '"first"', '"last"', "at conflict: there is no strategy 'last'"),
        (RULES, '["n", "v"]]]', '"n"]]', "at rules[0].if[1]: 'in' takes a tuple"),
        (RULES, '"default": {', '"default": {"if": [["x", ">", 1]], ', "cannot have conditions"),
    ],
)
def test_an_edited_file_is_told_where_and_why(tmp_path, text, old, new, message):
    (path := tmp_path / "model.json").write_text(to_json(cl.parse_model(text)).replace(old, new, 1))
    with pytest.raises(cl.ModelError, match=f"^{re.escape(str(path))}: .*{re.escape(message)}"):
        cl.load_model(path)


def test_a_file_that_is_cut_anywhere_is_told_so():
    text = to_json(cl.parse_model(TREE.replace("pos", '"}}}"'))).rstrip()
    for end in range(1, len(text)):
        with pytest.raises(cl.ModelError, match=r"^line \d+, column \d+: the file is cut short"):
            from_json(text[:end])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"", "the file is empty"),
        (RULES.encode(), "use parse_model"),
        (b"\x80\x04\x95", "not utf-8 text"),
        (b'{"a": ' + b"[" * 200_000, "nested more than 64 deep"),
    ],
    ids=["absent", "empty", "rules", "pickle", "nested"],
)
def test_another_kind_of_file_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(cl.CuelearnError, match=rf"model\.json: .*{message}"):
        cl.load_model(tmp_path / "model.json")


def test_a_file_past_a_limit_is_refused(monkeypatch):
    text = to_json(cl.parse_model(RULES))
    with pytest.raises(cl.ModelError, match="nested more than 64 deep"):
        from_json(text.replace('"b"', "[" * 70 + "]" * 70))
    wide = json.loads(text)
    wide["schema"]["target"]["values"] += range(10_000)
    wide["rules"] = [{"class": "a"}] * 5_000
    with pytest.raises(cl.ModelError, match="rules × classes is 50,010,000"):
        from_json(json.dumps(wide))
    monkeypatch.setattr(_json, "MAX_CHARACTERS", 100)
    with pytest.raises(cl.ModelError, match="at most 100 characters"):
        from_json(text)


JUNK = [None, True, 0, 1, -1, 2, 10**9, 10**30, 0.5, 1e-320, 1e308, "", "numeric", "text", [], {}]


def places(item):
    """Return (container, key) for every element of a document, but few from any one list."""
    keys = item if isinstance(item, dict) else range(len(item)) if isinstance(item, list) else ()
    keys = list(keys)[: 12 if isinstance(item, dict) else 5]
    return [place for key in keys for place in [(item, key), *places(item[key])]]


def fuzz_json(rng, text):
    """Damage a file. It must be refused with our own error, or give a model that works."""
    document = json.loads(text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        (container, key), (other, other_key) = rng.choices(places(document), k=2)
        if rng.random() < 0.25:
            del container[key]
        else:
            container[key] = copy.deepcopy(rng.choice([rng.choice(JUNK), other[other_key]]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cl.CuelearnWarning)
        try:
            model = from_json(damaged := json.dumps(document))
            probabilities = model.predict_proba(kinds.RECORDS)
            label = model.predict_one(kinds.RECORDS[-2])
        except cl.CuelearnError:
            return None
        assert np.allclose(probabilities.sum(axis=1), 1) and (probabilities >= 0).all(), damaged
        assert label in model.classes and str(model) and from_json(to_json(model)), damaged
    return model


def test_damaged_json_is_refused_or_works():
    rng = random.Random(0)
    texts = list(map(to_json, kinds.models().values()))
    results = [fuzz_json(rng, text) for text in texts * 80]
    assert 0 < results.count(None) < len(results)
