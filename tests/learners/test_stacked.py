import numpy as np
import pytest

import cuelearn as cl
from cuelearn.data import make_folds
from tests.learners.texts import spoken, utterances


@pytest.mark.parametrize("group", [None, np.arange(80) // 4], ids=["rows", "groups"])
def test_agrees_with_stacking_by_hand(group):
    """Some classes have one row, so that a fold's first model lacks them."""
    texts, labels = utterances(80, 20)
    data = cl.Dataset.from_table({"text": texts, "turn": np.arange(80) % 3}, labels, group=group)
    bayes, memory = cl.BayesClassifier(), cl.MemoryClassifier(k=3)
    stacked = cl.StackedClassifier(first=bayes, final=memory, folds=4, random_state=1).fit(data)

    def derived(model, records):
        for record in records:
            shares = dict(model.rank(record))
            own = {f"P({label})": round(shares.get(label, 0), 4) for label in data.classes}
            yield {"turn": record["turn"], **own}

    rows = {}
    for train, test in make_folds(data, 4, random_state=1):
        assert group is None or set(group[train]).isdisjoint(group[test])
        model = bayes.fit(data.take(train)).model_
        rows.update(zip(test, derived(model, data.take(test).records()), strict=True))
    memory.fit([rows[row] for row in range(80)], labels)
    new = [{"text": text, "turn": 1} for text in utterances(20, 20, seed=1)[0]]
    expected = memory.predict_proba(list(derived(bayes.fit(data).model_, new)))
    assert np.allclose(stacked.predict_proba(new), expected)


def test_a_first_learner_that_only_memorises_is_not_trusted():
    rng = np.random.default_rng(0)
    signal = rng.random(400) < 0.5
    columns = {"signal": signal} | {f"noise{j}": rng.random(400) * 1000 for j in range(30)}
    data = cl.Dataset.from_table(columns, signal ^ (rng.random(400) < 0.15))
    first = cl.MemoryClassifier(weighting="none")
    assert first.fit(data).score(data) == 1
    model = cl.StackedClassifier(first=first, final=cl.C45Classifier()).fit(data).model_
    assert model.final.root.feature == "signal"


def test_it_joins_a_text_to_another_feature():
    texts, labels = utterances(300, 2)
    speaker = np.arange(300) % 2
    columns = {"text": texts, "speaker": speaker.astype(str)}
    data = cl.Dataset.from_table(columns, labels + 2 * speaker)
    learners = [cl.StackedClassifier(), cl.StackedClassifier(final=cl.C45Classifier())]
    assert all(cl.cross_validate(each, data, folds=2).error < 0.15 for each in learners)


def test_classes_that_print_alike_get_distinct_features():
    model = cl.StackedClassifier().fit({"x": list("abab")}, [1, "1", 1, "1"]).model_
    assert model.final.schema.feature_names == ("x", "P(1)", "P('1')")


def test_stacks_can_be_stacked_and_saved(tmp_path):
    data = spoken(40, 3)
    inner = cl.StackedClassifier(folds=2)
    model = cl.StackedClassifier(first=inner, folds=2).fit(data).model_
    cl.save_model(model, tmp_path / "model.json")
    loaded = cl.load_model(tmp_path / "model.json")
    assert loaded.predict_proba(data).tolist() == model.predict_proba(data).tolist()


def test_too_many_rows_times_classes_are_refused_at_once():
    with pytest.raises(cl.CuelearnError, match="rows × classes"):
        cl.StackedClassifier().fit({"x": np.arange(8000)}, [f"c{n}" for n in range(8000)])


def test_split_labels_give_one_probability_for_each_part():
    texts = [["day"], ["fare"], ["day", "fare"], ["hi"]] * 3
    labels = ["date", "price", "date+price", ""] * 3
    bayes = cl.BayesClassifier(smoothing=1)
    stacked = cl.StackedClassifier(first=bayes, split_labels="+", folds=3)
    assert stacked.fit({"text": texts}, labels).score({"text": texts}, labels) == 1

    pairs = zip(texts, labels, strict=True)
    singles, parts = zip(
        *((t, part) for t, label in pairs for part in label.split("+")), strict=True
    )
    shares = bayes.fit({"text": list(singles)}, list(parts)).predict_proba({"text": [["day"]]})
    derived = dict(zip(["P()", "P(date)", "P(price)"], shares[0].round(4), strict=True))
    assert stacked.model_.final.schema.feature_names == tuple(derived)
    assert stacked.model_.rank({"text": ["day"]}) == stacked.model_.final.rank(derived)
    with pytest.raises(cl.DataError, match="split_labels needs labels that are text"):
        stacked.fit({"text": texts}, [0, 1] * 6)
