"""What a release saved still opens, and answers as it did.

`record.py` wrote each folder here with that release installed. Never edit them.
"""

import gzip
import inspect
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cuelearn as cl
from tests.every_learner import LEARNERS, each
from tests.release import record

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/pickles.gz"))
DATA = cl.Dataset.from_table(record.TABLE, record.LABELS, text=["words"])

pytestmark = pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")


def recorded(part):
    """Parametrize a test with each release's folder, and each of its names and answers."""
    paths = [path for folder in FOLDERS if (path := folder / f"{part}.json").exists()]
    rows = [(p.parent, *item) for p in paths for item in json.loads(p.read_text("utf-8")).items()]
    ids = [f"{folder.name}-{name[:20]}" for folder, name, _ in rows]
    return pytest.mark.parametrize(("folder", "name", "expected"), rows, ids=ids)


def pickles(folder):
    return pickle.loads(gzip.decompress((folder / "pickles.gz").read_bytes()))


def check_answers(model, expected):
    labels, probabilities = record.answers(model)
    assert labels == expected[0]
    assert np.allclose(probabilities, expected[1], rtol=0, atol=1e-8)


@recorded("pickles")
def test_a_pickle_answers_as_it_did(folder, name, expected):
    loaded = pickle.loads(pickles(folder)[name])
    check_answers(loaded, expected)
    check_answers(pickle.loads(pickle.dumps(loaded)), expected)
    if isinstance(loaded, cl.Learner):
        assert repr(type(loaded)(**loaded.get_params(deep=False))) == repr(loaded)
        data = pickle.loads(pickles(folder)["data"]).select(loaded.model_.schema.feature_names)
        loaded.fit(data, record.PAIRS if name == "chained" else None)


@recorded("pickles")
def test_a_file_answers_as_it_did(folder, name, expected, tmp_path):
    files = json.loads(gzip.decompress((folder / "files.gz").read_bytes()))
    if name == "rival":  # it holds a scikit-learn estimator, which only pickles
        assert name not in files
        return
    (path := tmp_path / "model.json").write_text(files[name], encoding="utf-8")
    check_answers(model := cl.load_model(path), expected)
    cl.save_model(model, path)
    check_answers(cl.load_model(path), expected)
    assert model.schema.hand_written == ("hand" in name)


@recorded("texts")
def test_a_text_answers_as_it_did(folder, name, expected):
    check_answers(cl.parse_model(name), expected)


@recorded("texts-with-data")
def test_a_text_that_is_read_with_data_answers_as_it_did(folder, name, expected):
    check_answers(model := cl.parse_model(name, DATA), expected)
    check_answers(cl.parse_model(str(model), DATA), expected)


@recorded("sequences")
def test_a_model_of_sequences_answers_as_it_did(folder, name, expected, tmp_path):
    files = json.loads(gzip.decompress((folder / "files.gz").read_bytes()))
    (path := tmp_path / "model.json").write_text(files[name], encoding="utf-8")
    saved = pickle.loads(pickles(folder)[name]), cl.load_model(path)
    for model in (*saved, cl.parse_model(files[f"{name} as text"])):
        assert model.predict(record.WORDS) == expected


@recorded("analyzers")
def test_a_pickled_analyzer_answers_as_it_did(folder, name, expected):
    assert record.analysis(pickle.loads(pickles(folder)[name])) == expected


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_pickled_data_and_steps_open(folder):
    assert pickle.loads(pickles(folder)["data"]).labels.tolist() == record.LABELS
    (passage,) = pickle.loads(pickles(folder)["frequencies"]).passages
    assert passage == cl.discourse.Passage([cl.discourse.Token("and")])


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("evaluation._rivals", "MatrixEncoder"),
        ("evaluation._rivals", "RivalModel"),
        ("learners._subclass_model", "SubclassModel"),
    ],
)
def test_what_a_pickle_with_an_outside_learner_names_is_found(module, name):
    assert pickle.Unpickler(io.BytesIO()).find_class(f"cuelearn.{module}", name).__name__ == name


@pytest.mark.parametrize("name", ["stacked", "frequencies"])
def test_a_pickle_opens_before_cuelearn_is_imported(name):
    command = [sys.executable, "-c", "import pickle, sys; pickle.load(sys.stdin.buffer)"]
    subprocess.run(command, input=pickles(FOLDERS[0])[name], cwd=FOLDERS[0].parents[2], check=True)


class NoMovableNames(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("cuelearn") or name == "blank"
        return super().find_class(module, name)


@each([*LEARNERS, cl.RuleClassifier(knowledge=cl.Knowledge(keep="if token = so then plain"))])
def test_a_new_pickle_names_no_class_by_its_module(learner):
    learner.fit({name: record.TABLE[name] for name in ("token", "position")}, record.LABELS)
    loaded = NoMovableNames(io.BytesIO(pickle.dumps(learner))).load()
    assert record.answers(loaded) == record.answers(learner)


def test_a_public_class_shows_its_source():
    assert "class Tree(" in inspect.getsource(cl.Tree)
