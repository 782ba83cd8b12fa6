"""A model of sequences prints, saves and takes patches like any other."""

import json
import pickle

import pytest

import cuelearn as cl
from tests.sequences import cases, speller


def test_its_text_its_file_and_its_pickle_answer_alike(tmp_path):
    for model, sequences in cases():
        cl.save_model(model, tmp_path / "model.json")
        copies = cl.load_model(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))
        texts = str(model), model.to_text(counts=False)
        expected = repr(model.predict(sequences))
        for copy in (*copies, *map(cl.parse_model, texts)):
            assert repr(copy.predict(sequences)) == expected, str(model)
        assert copies == (model, model)


def test_a_patch_is_a_rule_or_a_whole_word():
    text = "# mine\nif letter = x and from_start = 0 then k\ntab b a1 t\nif\tt o1\nta ta\tt a1\n"
    patched = cl.patch_model(speller(), text + 'patch "a\\"" = [n]')
    expected = [["k", "o1"], ["b", "a1", "t"], ["b", "a1", "t"], ["t", "o1"], ["t", "a1"], ["n"]]
    for model in (patched, cl.parse_model(str(patched))):
        assert model.predict(["xo", "tab", "TAB", "if", "ta ta", 'a"']) == expected
        assert model.predict_one("taba") == speller().predict_one("taba")
    again = cl.patch_model(patched, {"tab": ["t"]})
    assert again.predict(["tab", "xo"]) == [["t"], ["k", "o1"]]
    assert again.explain("tab") == ["patch tab = [t]"]


def test_a_slip_in_a_patch_is_refused():
    with pytest.raises(cl.ModelError, match=r"'tab': there is no label 'a2'.*new_classes"):
        cl.patch_model(speller(), "tab t a2 b")
    assert cl.patch_model(speller(), "tab a2", new_classes=True).predict_one("tab") == ["a2"]
    with pytest.raises(cl.ModelError, match=r"line 2.*letter_p5"):
        cl.patch_model(speller(), "tab t\nif letter_p5 = a then t")
    with pytest.raises(cl.ModelError, match="'tab' has no labels"):
        cl.patch_model(speller(), "tab")


def test_each_item_is_explained_in_the_order_of_the_word():
    reasons = speller().explain("knox")
    assert [reason.label for reason in reasons] == [(), "n", "o1", ("k", "s")]
    assert "letter_p1 = n" in str(reasons[0])


def test_sequences_of_another_kind_are_refused():
    words, dicts = (model for model, _ in cases()[-2:])
    for model, sequence, message in (
        (words, "the cat", "list of values"),
        (dicts, ["the"], "list of dicts"),
        (dicts, [{"word": "a", "paws": 1}] * 2, "pause"),
    ):
        with pytest.raises(cl.DataError, match=message):
            model.predict([sequence])
    with pytest.raises(cl.ModelError, match="whole sequences"):
        speller().predict_proba({"letter": ["a"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sequence of letters, width 1\nalways a", "line 1.*Expected a line such as"),
        ("sequence of letters, width 1, history 0, backwards\nalways a", "reversed"),
        ("sequence of letters, width 1, history 0\nif letter_p2 = a then a\nelse b", "letter_p2"),
        ("patch a = [b]\nalways a", "'sequence of' line"),
    ],
)
def test_a_wrong_text_is_refused(text, message):
    with pytest.raises(cl.ModelError, match=message):
        cl.parse_model(text)


@pytest.mark.parametrize("change", [{"width": 0}, {"pads": []}, {"items": "values"}])
def test_a_file_whose_window_does_not_fit_is_refused(tmp_path, change):
    cl.save_model(speller(), path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | change))
    with pytest.raises(cl.ModelError, match="not a model of the items in this window"):
        cl.load_model(path)
