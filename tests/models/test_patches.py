"""Hand-written exceptions in front of a model."""

import numpy as np
import pytest

import cuelearn as cl
from tests.models.test_per_key import DATA, RECORDS

PATCH = 'if next = yesterday then "read-0"\nif next != yesterday and place > 8 then bass-1'
LEARNERS = [cl.C45Classifier(), cl.RuleClassifier(), cl.PerKeyClassifier(key="word")]
PATCHED = [
    {"word": "unknown key", "next": "yesterday", "id": "w1", "place": 9},
    {"word": "read", "next": "unseen", "id": "w1", "place": 9},
]


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
def test_patches_win_and_survive(learner, tmp_path):
    model = learner.fit(DATA).model_
    patched = cl.patch_model(learner, PATCH)
    cl.save_model(patched, tmp_path / "model.json")
    assert cl.load_model(tmp_path / "model.json") == patched
    texts = [cl.parse_model(str(patched), schema) for schema in (None, DATA, patched.schema)]
    records = [*PATCHED, *RECORDS]
    expected = ["read-0", "bass-1", *model.predict(RECORDS).tolist()]
    for twin in (patched, patched.recount(DATA), *texts):
        assert twin.predict(records).tolist() == list(map(twin.predict_one, records)) == expected
        assert [twin.explain(record).label for record in records] == expected
        assert twin.patches == patched.patches
    probabilities = patched.predict_proba(records)
    assert probabilities[:2].max(axis=1).tolist() == [1, 1]
    assert np.allclose(probabilities[2:], model.predict_proba(RECORDS))


def test_later_patches_go_first():
    model = cl.patch_model(cl.MajorityClassifier().fit(DATA), "if place = 1 then read-0")
    model = cl.patch_model(model, "if place < 2 then read-1")
    assert [patch.label for patch in model.patches] == ["read-1", "read-0"]
    assert model.predict_one({"place": 1}) == "read-1"


@pytest.mark.parametrize(
    "below",
    [
        "if x <= 1 then a\nelseif x > 1 then b",
        "if x <= 1 then\n  if y = 1 then a\n  else a\nelse b",
        "if x <= 1 then a\nelse b\nunknown values: take else",
        "always a",
        "for k = 1\n  always a",
    ],
)
def test_a_rule_typed_above_a_tree_is_a_patch(below):
    model = cl.parse_model(f"if word = new and x = 0 then c\n{below}")
    assert model.predict_one({"word": "new", "x": 0}) == "c"
    assert model.predict_one({"word": "old", "x": 0, "y": 1, "k": 1}) == "a"
    assert str(model).startswith("patch if (word = new) and (x = 0) then c\n")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("if nxet = a then read-0", "line 1.*Did you mean 'next'"),
        ("if next = a then raed-0", "Did you mean 'read-0'.*new_classes=True"),
        ("if next = 1 then read-0", 'another type. Write "1"'),
        ("if next > 1 then read-0", "is nominal"),
        ("if next = a then read-0\ndefault read-1", "line 2.*A patch is a rule"),
    ],
)
def test_a_typo_in_a_patch_is_refused(rules, message):
    with pytest.raises(cl.ModelError, match=message):
        cl.patch_model(cl.MajorityClassifier().fit(DATA), rules)


def test_a_patch_can_bring_a_class_when_asked():
    model = cl.patch_model(
        cl.C45Classifier().fit(DATA), "if word = wind then air", new_classes=True
    )
    assert model.rank({**RECORDS[0], "word": "wind"})[0] == ("air", 1)


def test_only_a_readable_model_takes_patches():
    with pytest.raises(cl.ModelError, match="not a BayesModel"):
        cl.patch_model(cl.BayesClassifier().fit(DATA), PATCH)


def test_a_word_that_no_string_yields_is_pointed_out():
    model = cl.parse_model("if words has now then a\ndefault b")
    with pytest.warns(cl.CuelearnWarning, match="line 1.*'Yesterday'.*becomes: 'yesterday'"):
        cl.patch_model(model, "if words has Yesterday then a")


@pytest.mark.filterwarnings("error")
def test_a_new_key_is_taken_but_a_misspelt_one_is_pointed_out():
    model = cl.parse_model("for word = abstract\n  always noun\nfor word = lead\n  always verb")
    assert cl.patch_model(model, "if word = bass then noun").predict_one({"word": "bass"}) == "noun"
    with pytest.warns(cl.CuelearnWarning, match="Did you mean 'abstract'"):
        cl.patch_model(model, "if word = abstrct then verb")


def test_a_key_that_neither_patch_nor_model_takes_is_named():
    patched = cl.patch_model(LEARNERS[2].fit(DATA), PATCH)
    with pytest.raises(cl.DataError, match=r"'reed'. Did you mean 'read'"):
        patched.predict([*PATCHED, {**RECORDS[0], "word": "reed"}])


def test_patched_models_that_have_no_text_still_print():
    learner = cl.PerKeyClassifier(key="word", learner=cl.BayesClassifier())
    patched = cl.patch_model(learner.fit(DATA), PATCH)
    assert str(patched) == "<PatchedModel: 2 patches on 4 models by word>"
    assert patched._repr_html_() is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('["a", "b"]', '["b"]', "a value of 'x' that the outer model lacks"),
        ('[["x", "=", "b"]]', "[]", "a patch has conditions"),
    ],
)
def test_a_damaged_file_is_refused(old, new, cause, tmp_path):
    model = cl.patch_model(cl.parse_model("if x = a then p\ndefault q"), "if x = b then q")
    cl.save_model(model, path := tmp_path / "model.json")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(cl.ModelError, match=cause):
        cl.load_model(path)


WORDS = cl.Dataset.from_table({"token": ["like", "anyway"] * 9, "n": [1, 2] * 9}, ["s", "d"] * 9)


def test_a_known_value_in_another_case_is_refused_unless_it_is_meant():
    model = cl.TreeClassifier().fit(WORDS).model_
    with pytest.raises(cl.ModelError, match=r"has the value 'like', not 'Like'.*new_values"):
        cl.patch_model(model, "if token in {so, Like} then d")
    patched = cl.patch_model(model, "if token = Like then d", new_values=True)
    assert patched.predict({"token": ["Like", "like"]}).tolist() == ["d", "s"]


@pytest.mark.parametrize(
    ("patches", "cause"),
    [
        ("if token = anywya then s", "Did you mean 'anyway'"),
        ("if token = like and token = so then s", "No row meets"),
        ("if n > 2 and n <= 2 then s", "No row meets"),
        ("if n = 1 and n > 3 then s", "No row meets"),
        ("if token in {so, now} then s\nif token = so and n > 1 then d", "that of line 1"),
        ("if n > 1 then s\nif n > 2 then d", "never fires"),
    ],
)
def test_a_misspelt_or_idle_patch_is_pointed_out(patches, cause):
    with pytest.warns(cl.CuelearnWarning, match=cause):
        cl.patch_model(cl.TreeClassifier().fit(WORDS), patches)


@pytest.mark.filterwarnings("error")
def test_patches_that_overlap_are_fine():
    patches = "if n > 2 and token = so then s\nif token = so then d\nif 1 <= n <= 1 then s"
    assert len(cl.patch_model(cl.TreeClassifier().fit(WORDS), patches).patches) == 3
