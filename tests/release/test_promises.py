"""What a release offered still works, and what it saved still answers alike.

`record.py` wrote each folder here with that release installed. Never edit them.
"""

import gzip
import io
import json
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import attrs
import numpy as np
import pytest

import cuelearn as cl
from tests.every_learner import LEARNERS, each
from tests.release import record

FOLDER = Path(__file__).with_name("aa2a2f2")
PICKLES = pickle.loads(gzip.decompress((FOLDER / "pickles.gz").read_bytes()))
MAY_IMPROVE = {("cuelearn.RuleClassifier", "grouping")}  # it may learn a better model
MAY_IMPROVE |= {("cuelearn.read_dataset", name) for name in ("skip_rows", "decimal")}  # detected

pytestmark = pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")


def recorded(part):
    return json.loads((FOLDER / f"{part}.json").read_text(encoding="utf-8"))


def broken_calls(name, old, new):
    """Yield what is wrong with each parameter that can no longer be passed, or left out."""
    now = {parameter[0]: (place, *parameter[1:]) for place, parameter in enumerate(new)}
    for place, (parameter, kind, *default) in enumerate(old):
        if parameter not in now:
            yield f"{name} has lost {parameter}"
        elif kind != "KEYWORD_ONLY" and now[parameter][:2] != (place, kind):
            yield f"{name} has moved {parameter}"
        elif default and [*now[parameter][2:]] != default and (name, parameter) not in MAY_IMPROVE:
            yield f"{name} has another default for {parameter}"
    known = {parameter[0] for parameter in old}
    for parameter, kind, *default in new:
        if parameter not in known and not default and not kind.startswith("VAR"):
            yield f"{name} now needs {parameter}"


def test_every_name_takes_the_arguments_that_it_took():
    old, new = recorded("names"), record.names()
    assert sorted(old.keys() - new.keys()) == []
    callable_ = (name for name in old if old[name] is not None and new[name] is not None)
    assert [f for name in callable_ for f in broken_calls(name, old[name], new[name])] == []


@pytest.mark.parametrize(
    "new", [lambda b=1: 0, lambda b=1, a=0: 0, lambda a, b=2: 0, lambda a, b=1, *, c: 0]
)
def test_a_broken_signature_is_noticed(new):
    old = record.parameters(lambda a, b=1: 0)
    assert list(broken_calls("f", old, record.parameters(new)))
    assert not list(broken_calls("f", old, record.parameters(lambda a, b=1, c=2: 0)))


def test_every_flag_takes_the_choices_that_it_took():
    new = record.flags()
    for flag, choices in recorded("flags").items():
        assert not new[flag] or set(choices) <= set(new[flag]), flag


def check_answers(model, expected):
    labels, probabilities = record.answers(model)
    assert labels == expected[0]
    assert np.allclose(probabilities, expected[1], rtol=0, atol=1e-8)


@pytest.mark.parametrize(("name", "expected"), recorded("pickles").items())
def test_a_pickle_answers_as_it_did(name, expected):
    loaded = pickle.loads(PICKLES[name])
    check_answers(loaded, expected)
    check_answers(pickle.loads(pickle.dumps(loaded)), expected)
    if isinstance(loaded, cl.Learner):
        assert repr(type(loaded)(**loaded.get_params(deep=False))) == repr(loaded)
        data = pickle.loads(PICKLES["data"]).select(loaded.model_.schema.feature_names)
        loaded.fit(data, record.PAIRS if name == "chained" else None)


@pytest.mark.parametrize("name", ["MatrixEncoder", "RivalModel"])
def test_what_a_pickled_search_over_a_scikit_learn_estimator_names_is_found(name):
    found = pickle.Unpickler(io.BytesIO()).find_class("cuelearn.evaluation._rivals", name)
    assert found.__name__ == name


def test_the_packages_of_trees_and_rules_offer_what_they_did():
    assert import_module("cuelearn.learners.tree").C45Classifier is cl.C45Classifier
    for name in ("C45RulesClassifier", "Knowledge", "RuleClassifier"):
        assert getattr(import_module("cuelearn.learners.rules"), name) is getattr(cl, name)


def test_pickled_data_and_steps_open():
    assert pickle.loads(PICKLES["data"]).labels.tolist() == record.LABELS
    (passage,) = pickle.loads(PICKLES["frequencies"]).passages
    assert passage == cl.discourse.Passage([cl.discourse.Token("and")])


@pytest.mark.parametrize("name", ["stacked", "frequencies"])
def test_a_pickle_opens_before_cuelearn_is_imported(name):
    script = "import pickle, sys; pickle.load(sys.stdin.buffer)"
    command = [sys.executable, "-c", script]
    subprocess.run(command, input=PICKLES[name], cwd=FOLDER.parents[2], check=True)


@pytest.mark.parametrize(("text", "expected"), recorded("texts").items())
def test_a_text_answers_as_it_did(text, expected):
    check_answers(cl.parse_model(text), expected)


@pytest.mark.parametrize("smoothing", [0, 8])
def test_rules_read_with_a_data_set_take_unseen_values_as_their_source_did(smoothing):
    data, new = cl.Dataset.from_table({"word": [*"aabc"]}, [*"xxyy"]), {"word": "new"}
    released = "if word != a then y  [y: 2]\ndefault x  [x: 2]\nconflicts: first rule wins"
    old = cl.parse_model(released, data)
    assert (old.predict_one(new), str(old)) == ("x", released)
    rules = cl.parse_model("if word != a then y\ndefault x", data).recount(data)
    again = cl.parse_model(str(attrs.evolve(rules, smoothing=smoothing)), data)
    assert rules.predict_one(new) == again.predict_one(new) == "y"


class PublicNamesOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("cuelearn") or (module == "cuelearn" and name in cl.__all__)
        return super().find_class(module, name)


@each([*LEARNERS, cl.RuleClassifier(knowledge=cl.Knowledge(keep="if token = so then plain"))])
def test_a_new_pickle_names_only_what_is_public(learner):
    learner.fit({name: record.TABLE[name] for name in ("token", "position")}, record.LABELS)
    loaded = PublicNamesOnly(io.BytesIO(pickle.dumps(learner))).load()
    assert record.answers(loaded) == record.answers(learner)
