"""Every way of asking a model agrees, and its view says the same as its fast predictor."""

import pickle
from functools import cached_property

import attrs
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import cuelearn as cl
from cuelearn import export
from cuelearn.view import FirstMatch, Leaf, Split, Sum
from tests.export.composites import composite_cases
from tests.export.running import assert_agree, run_python
from tests.models import kinds
from tests.models.strategies import every_kind, records_for

pytestmark = pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")


@attrs.frozen
class Viewed(cl.ReadableModel):
    """A user's model, which has nothing but a view."""

    parts: object

    @cached_property
    def view(self):
        return self.parts


def check_view(model, records):
    viewed = Viewed(model.schema, model.view)
    assert viewed.predict(records).tolist() == model.predict(records).tolist()
    np.testing.assert_allclose(
        viewed.predict_proba(records), model.predict_proba(records), atol=1e-9
    )
    assert (viewed.size, viewed.features_used) == (model.size, model.features_used)


@settings(max_examples=150)
@given(every_kind)
def test_a_view_predicts_as_its_model(model):
    check_view(model, records_for(model))


def test_so_do_those_of_keyed_and_patched_models():
    for model, records in composite_cases():
        check_view(model, records)


def words(seed, n_rows, values):
    rng = np.random.default_rng(seed)
    table = {name: rng.choice(values, n_rows).tolist() for name in ("key", "a", "b")}
    table["x"] = rng.choice([0.0, 1.0, 2.0], n_rows).tolist()
    labels = [
        ("p", "q", "r")[(hash_of(a) + (x > 0) * hash_of(b)) % 3]
        for _, a, b, x in zip(*table.values(), strict=True)
    ]
    return table, labels


def hash_of(word):
    return sum(map(ord, word or ""))


LEARNERS = [
    cl.TreeClassifier(),
    cl.C45Classifier(grouping=True),
    cl.RuleClassifier(),
    cl.ScorecardClassifier(),
    cl.PerKeyClassifier(key="key", learner=cl.TreeClassifier(), fallback=cl.RuleClassifier()),
    cl.PipelineClassifier(steps=[cl.PoolRareValues(min_cases=3)], final=cl.RuleClassifier()),
]


@settings(max_examples=25)
@given(
    st.sampled_from(LEARNERS),
    st.sampled_from([5, 70]),
    st.lists(st.sampled_from([*(f"w{n}" for n in range(1, 8)), "new", "a0"]), min_size=1),
    st.booleans(),
)
def test_every_way_of_asking_agrees_on_rows_with_other_values(
    tmp_path_factory, learner, n_words, values, is_patched
):
    train = cl.Dataset.from_table(
        *words(0, 250, [*"cde"[:n_words]] * 9 + [f"w{n}" for n in range(n_words)])
    )
    model = learner.fit(train).model_
    is_readable = isinstance(model, cl.ReadableModel)
    if is_patched and is_readable:
        model = cl.patch_model(model, "if a = new and b != w1 then r")
    table, labels = words(1, 30, [*values, None])
    data = cl.Dataset.from_table(table, labels, nominal=["key", "a", "b"])
    expected, shares = model.predict(table).tolist(), model.predict_proba(table)
    wrong = [row for row, label in enumerate(labels) if label != expected[row]]

    assert [model.predict_one(record) for record in data.records()] == expected
    explanations = list(map(model.explain, data.records()))
    assert [explanation.label for explanation in explanations] == expected
    if not isinstance(learner, cl.ScorecardClassifier):  # whose winner may have no points at all
        assert all(e.label in {rule.label for rule in e.rules} for e in explanations)
    estimate = cl.evaluate(model, data)
    assert estimate.error == pytest.approx(len(wrong) / len(labels))
    assert sorted(row["row"] for row in estimate.mistakes().to_records()) == wrong
    always = cl.parse_model("always p")
    changes = cl.diff_models(always, model, data).to_records()
    assert [(c["row"], c["new"]) for c in changes] == [
        p for p in enumerate(expected) if p[1] != "p"
    ]

    cl.save_model(model, path := tmp_path_factory.mktemp("saved") / "model.json")
    copies = [cl.load_model(path), pickle.loads(pickle.dumps(model))]
    for copy in copies:
        assert copy == model and cl.diff_models(model, copy, data).n_changed == 0
        np.testing.assert_allclose(copy.predict_proba(data), shares)
    for schema in (None, train, copies[0].schema) if is_readable else ():
        assert cl.parse_model(str(model), schema).predict(data).tolist() == expected


@pytest.mark.parametrize(
    "learner",
    [
        *LEARNERS,
        cl.ForwardSearchClassifier(learner=cl.TreeClassifier(), folds=2),
        cl.PipelineClassifier(steps=[cl.PoolRareValues(min_cases=2)], final=cl.TreeClassifier()),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_nothing_saved_holds_values_that_the_model_can_spare(learner, tmp_path):
    word = [f"rare{n}" if n % 2 else "common" for n in range(240)]
    mail = [f"name{n // 4}@example.org" for n in range(240)]
    table = {"key": ["k"] * 240, "mail": mail, "word": word}
    fitted = learner.fit(table, [n % 2 for n in range(240)])
    model = fitted.model_
    assert model.predict_one({"key": "k", "mail": "?", "word": "common"}) == 0
    cl.save_model(model, tmp_path / "m.json")
    saved = [(tmp_path / "m.json").read_text(), repr(pickle.dumps(fitted))]
    if isinstance(model, cl.ReadableModel):
        saved += [to(model) for to in (export.to_c, export.to_python, export.to_html)]
    is_c45 = isinstance(learner, cl.C45Classifier)  # it names every value of its test
    assert not [text for text in saved if "example.org" in text or ("rare1" in text and not is_c45)]


def test_a_value_that_resembles_a_tested_one_stays_apart_when_saved(tmp_path):
    words = ["true", "TRUE", *(f"word{n}" for n in range(300))]
    rows = {"word": words + ["true"] * 200}
    model = cl.TreeClassifier().fit(rows, [word == "true" for word in rows["word"]]).model_
    cl.save_model(model, tmp_path / "m.json")
    assert "word7" not in (tmp_path / "m.json").read_text()
    assert (cl.load_model(tmp_path / "m.json").predict(rows) == model.predict(rows)).all()


def test_a_model_says_what_made_it(tmp_path):
    model = cl.TreeClassifier(max_leaves=4).fit(kinds.data()).model_
    cl.save_model(cl.patch_model(model, "if token = x then cue"), tmp_path / "m.json")
    expected = f"TreeClassifier(max_leaves=4) in cuelearn {cl.__version__}"
    assert cl.load_model(tmp_path / "m.json").made_by == expected
    assert expected in export.to_html(model)


@pytest.mark.parametrize(
    ("record", "path"),
    [
        ({"rel": "c", "x": 0}, "rel = c"),
        ({"rel": "e", "x": 7}, "(rel not in {a, b, c, d}) and (5 < x <= 9)"),
    ],
)
def test_a_path_is_simplified(record, path):
    tree = cl.parse_model(
        """
        if rel in {a, b, c, d} then
            if rel in {a, b, c} then
                if rel in {a, b} then one
                else two
            else three
        elseif x has no value then one
        elseif x <= 1 then one
        elseif x <= 5 then two
        elseif x > 9 then two
        else three
        unknown values: take else
        """
    )
    assert str(tree.explain(record).rules[0]).startswith(f"if {path} then")


SCHEMA = kinds.data().schema
NOW, FIRST = cl.Condition("token", "=", "now"), cl.Condition("position", "<=", 1)


def test_a_users_own_mixture_of_parts(tmp_path):
    card = Sum(SCHEMA, [cl.Rule((), "plain", points=1), cl.Rule((FIRST,), "cue", points=2)])
    rules = FirstMatch(SCHEMA, [cl.Rule((cl.Condition("words", "has", "oh"),), "other")], card)
    model = Viewed(SCHEMA, Split(SCHEMA, [(NOW, Leaf("cue", (("cue", 3), ("plain", 1))))], rules))
    assert model.predict(kinds.RECORDS[:4]).tolist() == ["cue", "cue", "cue", "plain"]
    assert [str(rule) for rule in model.explain(kinds.RECORDS[1]).rules] == [
        "if (token != now) and (position <= 1) then cue +2",
        "if token != now then plain +1",
    ]
    assert_agree(run_python, [(model, kinds.RECORDS)], tmp_path)
    assert "words has oh" in str(model) and "words has oh" in export.to_html(model)
    assert len(export.to_table(model).to_records()) == 4 and "+2" in export.to_dot(model)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (Leaf("Cue"), "Did you mean 'cue'"),
        (Split(SCHEMA, [(NOW, "cue")], Leaf("cue")), "parts in cuelearn.view"),
        (Split(SCHEMA, [(NOW, Leaf("cue")), (FIRST, Leaf("cue"))]), "one feature"),
        (Split(SCHEMA, [(NOW, Leaf("cue"))], shares=[0.5]), "add up to 1"),
        (Split(SCHEMA, [(NOW, Sum(SCHEMA, []))], shares=[1]), "below a Split with shares"),
        (Sum(SCHEMA, [cl.Rule((NOW,), "cue")]), "needs points"),
    ],
)
def test_parts_that_do_not_fit_are_refused(parts, cause):
    with pytest.raises(cl.ModelError, match=cause):
        export.to_c(Viewed(SCHEMA, parts))
