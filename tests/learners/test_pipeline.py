import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

import cuelearn as cl
from cuelearn.learners import mutual_information
from tests.learners.texts import mixed_records, spoken

TREE = cl.C45Classifier()


def with_words(k, final=TREE):
    return cl.PipelineClassifier(steps=[cl.BestWords(k=k)], final=final)


def chosen_words(model):
    return [name.removeprefix("text:") for name in model.final.schema.feature_names]


def test_mutual_information_is_scikit_learns_on_the_rows_with_a_text():
    rng = np.random.default_rng(0)
    texts = [record["text"] for record in mixed_records(rng, 60)]
    labels, weights = rng.integers(3, size=60), rng.integers(1, 4, 60)
    data = cl.Dataset.from_table({"text": texts}, labels, sample_weight=weights)
    rows = [row for row in np.arange(60).repeat(weights) if texts[row] is not None]
    nats = [mutual_info_score(labels[rows], [w in texts[row] for row in rows]) for w in "abcd"]
    assert mutual_information(data.column("text"), data) == pytest.approx(nats / np.log(2))


def test_the_best_words_come_first_and_ties_are_alphabetical():
    texts = ["yes the z", "yes the y", "no the", "no the"]
    data = cl.Dataset.from_table({"text": texts}, [1, 1, 0, 0], text=["text"])
    assert chosen_words(with_words(3).fit(data).model_) == ["no", "yes", "y"]
    assert chosen_words(with_words(99).fit(data).model_) == ["no", "yes", "y", "z", "the"]


@pytest.mark.parametrize("final", [TREE, cl.MemoryClassifier(k=2), cl.RuleClassifier()], ids=repr)
def test_it_equals_the_final_learner_on_columns_made_by_hand(final):
    data = spoken(120, 4)
    model = with_words(6, final).fit(data).model_
    new = [*spoken(30, 4, seed=1).records(), {"text": None}, {"text": []}]

    def by_hand(records):
        return {
            f"text:{word}": [None if r["text"] is None else word in r["text"] for r in records]
            for word in chosen_words(model)
        }

    alone = type(final)(**final.get_params()).fit(by_hand(data.records()), data.labels)
    assert np.allclose(model.predict_proba(new), alone.predict_proba(by_hand(new)))
    assert list(map(model.predict_one, new)) == alone.predict(by_hand(new)).tolist()


def test_words_are_chosen_inside_each_training_fold():
    """Words chosen on all rows would include those that fit the test rows' random labels."""
    rng = np.random.default_rng(0)
    texts = [[f"w{word}" for word in rng.choice(600, 100)] for _ in range(80)]
    data = cl.Dataset.from_table({"text": texts}, np.arange(80) % 2)
    bayes = cl.BayesClassifier()
    leaked = chosen_words(with_words(30, bayes).fit(data).model_)
    columns = {word: [word in text for text in texts] for word in leaked}
    assert cl.cross_validate(bayes, columns, data.labels).error < 0.2
    assert cl.cross_validate(with_words(30, bayes), data).error > 0.35


def test_the_model_reads_only_the_raw_columns_that_its_tree_needs():
    columns = {"text": ["yes", "no"] * 5, "aside": ["hm"] * 10, "size": [1] * 10}
    data = cl.Dataset.from_table(columns, [1, 0] * 5, text=["text", "aside"])
    model = with_words(1).fit(data).model_
    assert model.features_used == ("text",) and model.size == 2
    assert model.predict_one({"text": "Oh, no!"}) == 0
    assert "text:no" in str(model.explain({"text": "no"})) and "text:no" in str(model)
    with pytest.raises(cl.DataError, match="'text'"):
        model.predict_one({"txet": "no"})


def test_only_a_readable_final_model_explains():
    model = with_words(2, cl.BayesClassifier()).fit(spoken(20, 2)).model_
    with pytest.raises(cl.ModelError, match="ends in a BayesModel"):
        model.explain({"text": "w1"})


def test_rare_and_unseen_values_are_pooled_and_missing_ones_are_not():
    tokens = ["now"] * 9 + ["so"] * 5 + ["ah", "eh", "oh", "uh"]
    columns = {"token": tokens, "kept": ["x"] * 17 + ["y"]}
    learner = cl.PipelineClassifier(steps=[cl.PoolRareValues()], final=TREE)
    model = learner.fit(columns, [token if token in ("now", "so") else "hm" for token in tokens])
    features = model.model_.final.schema.features
    assert [f.values for f in features] == [("now", "so", "(other)"), ("x", "y")]
    assert model.predict({"token": ["so", "ah", "um", None]}).tolist() == ["so", "hm", "hm", "now"]


def test_rarity_goes_by_weight():
    learner = cl.PipelineClassifier(steps=[cl.PoolRareValues(min_cases=2)], final=TREE)
    learner.fit({"token": list("abbc")}, [0, 1, 1, 0], sample_weight=[2, 0.5, 0.5, 1])
    assert learner.model_.final.schema.feature("token").values == ("a", "(other)")


def test_a_learned_feature_does_not_overwrite_a_column():
    data = cl.Dataset.from_table({"text": [["a"], []], "text:a": [1, 2]}, [0, 1])
    with pytest.raises(cl.DataError, match="'text:a', and so is a column"):
        with_words(1).fit(data)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"steps": cl.BestWords()}, "steps must be a list of steps"),
        ({"steps": [cl.BestWords(k=0)]}, "BestWords: k must be"),
        ({"steps": [cl.PoolRareValues(min_cases=0)]}, "min_cases must be"),
        ({"final": cl.C45Classifier}, "final must be a learner"),
        ({"final": cl.ChainedClassifier(allowed=5)}, "allowed must be"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(cl.SettingError, match=message):
        cl.cross_validate(cl.PipelineClassifier(**{"final": TREE} | settings), spoken(20, 2))
