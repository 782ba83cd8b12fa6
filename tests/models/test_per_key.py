"""One model for each value of a column."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import cuelearn as cl

RNG = np.random.default_rng(0)
TABLE = {
    "word": RNG.choice(["read", "bass", "a b", "lead"], 400).tolist(),
    "next": RNG.choice(["it", "on", "up", "by"], 400).tolist(),
    "id": [f"w{number}" for number in RNG.integers(0, 150, 400)],
    "place": RNG.integers(0, 6, 400).tolist(),
}
LABELS = [
    f"{word}-{int({'read': after != 'on', 'bass': place > 2, 'lead': after == 'up'}.get(word, 0))}"
    for word, after, _, place in zip(*TABLE.values(), strict=True)
]
DATA = cl.Dataset.from_table(TABLE, LABELS)
RECORDS = [
    {"word": word, "next": after, "id": "new", "place": place}
    for word in ("read", "bass", "a b", "lead")
    for after in ("it", "on", "up", "unseen", None)
    for place in (0, 5, None)
]
READABLE = [None, cl.C45Classifier(), cl.RuleClassifier(), cl.C45RulesClassifier()]


def fitted(learner=None, **settings):
    return cl.PerKeyClassifier(key="word", learner=learner, **settings).fit(DATA).model_


@pytest.mark.parametrize("learner", [*READABLE[1:], cl.BayesClassifier()], ids=repr)
def test_it_answers_as_the_separate_models_do(learner, tmp_path):
    model, others = fitted(learner), DATA.select(["next", "id", "place"])
    cl.save_model(model, tmp_path / "model.json")
    loaded = cl.load_model(tmp_path / "model.json")
    assert loaded == model == pickle.loads(pickle.dumps(model))
    for word in model.models:
        alone = learner.fit(others.take(np.array(TABLE["word"]) == word)).model_
        records = [record for record in RECORDS if record["word"] == word]
        columns = [model.classes.index(label) for label in alone.classes]
        assert np.allclose(loaded.predict_proba(records)[:, columns], alone.predict_proba(records))
        labels = alone.predict(records).tolist()
        assert loaded.predict(records).tolist() == list(map(loaded.predict_one, records)) == labels
        assert [loaded.rank(record)[0][0] for record in records] == labels


@pytest.mark.parametrize("learner", READABLE, ids=repr)
@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
def test_it_is_what_it_prints(learner):
    model = fitted(learner, fallback=cl.MajorityClassifier())
    records = [*RECORDS, {**RECORDS[0], "word": "new"}]
    for schema in (None, DATA, model.schema):
        parsed = cl.parse_model(str(model), schema)
        assert str(parsed) == str(model)
        assert parsed.predict(records).tolist() == model.predict(records).tolist()
        assert np.allclose(parsed.predict_proba(records), model.predict_proba(records))


def test_the_usual_smoothing_stands_once():
    lines = str(fitted(fallback=cl.MajorityClassifier())).splitlines()
    assert [line for line in lines if "smoothing" in line] == ["    smoothing: 0", "smoothing: 8"]


def test_an_unknown_key_is_an_error_or_goes_to_the_fallback():
    model, record = fitted(), {**RECORDS[0], "word": "reed"}
    for ask in (model.predict_one, model.explain, lambda r: model.predict([RECORDS[0], r])):
        with pytest.raises(cl.DataError, match=r"'reed'. Did you mean 'read'.*fallback"):
            ask(record)
    model = fitted(fallback=cl.MajorityClassifier())
    commonest = max(LABELS, key=LABELS.count)
    assert model.predict([record, {**record, "word": None}]).tolist() == [commonest] * 2
    assert "the fallback decided" in model.explain(record).notes[0]


def test_it_explains_and_recounts():
    model = fitted(cl.C45Classifier())
    assert str(model.explain(RECORDS[0]).rules[0]).startswith("if (word = read) and (next = it)")
    recounted = model.recount(DATA.take(range(100)))
    assert sum(tree.root.covered for tree in recounted.models.values()) == 100
    assert str(model.recount(DATA)) == str(model)
    assert model.feature_importances["id"] == 0


def test_its_file_is_small_however_large_the_vocabulary(tmp_path):
    keys = [f"word{number % 60}" for number in range(3000)]
    table = {"word": keys, "next": [f"n{number}" for number in range(3000)]}
    model = cl.PerKeyClassifier(key="word").fit(table, [f"{key}_noun" for key in keys]).model_
    cl.save_model(model, tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 3 * len(str(model))


@pytest.mark.parametrize("learner", [None, LogisticRegression(C=100)], ids=repr)
def test_it_cross_validates(learner):
    data = DATA.select(["word", "next", "place"]).take(np.array(TABLE["word"]) != "a b")
    assert cl.cross_validate(cl.PerKeyClassifier(key="word", learner=learner), data).error == 0


def test_numbers_can_be_keys():
    table = {"code": [1, 2] * 10, "x": [0] * 20}
    model = cl.PerKeyClassifier(key="code").fit(table, ["a", "b"] * 10).model_
    for twin in (model, cl.parse_model(str(model))):
        assert twin.predict({"code": [2.0, 1.0]}).tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("for w = a\n  always x\nfor w = a\n  always y", "line 3.*twice"),
        ("for w = a\n  always x\nfor v = b\n  always y", "line 3.*same feature"),
        ("for w = a\nfor w = b\n  always y", "line 1.*no rules"),
        ("for w in {a, b}\n  always y", "one value"),
        ("for any other w\n  always y", "nominal key"),
        ("default x\nfor w = a\n  always y", "line 1.*a patch or"),
    ],
)
def test_a_bad_section_is_refused(text, message):
    with pytest.raises(cl.ModelError, match=message):
        cl.parse_model(text)


def test_a_bad_key_is_refused():
    with pytest.raises(cl.DataError, match="Did you mean 'word'"):
        cl.PerKeyClassifier(key="wrod").fit(DATA)
    with pytest.raises(cl.DataError, match="1 of the rows have no 'word'"):
        cl.PerKeyClassifier(key="word").fit({"word": ["a", None], "x": [1, 2]}, ["p", "q"])
