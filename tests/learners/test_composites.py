"""What all the learners that hold other learners, or arrays, must do."""

import tracemalloc

import numpy as np
import pytest

import cuelearn as cl
from tests.every_learner import each


def table(n_rows=40):
    """One row has the token "rare". The labels are pairs, so that all composites can learn them."""
    rng = np.random.default_rng(0)
    tokens = ["rare", *rng.choice(["so", "now"], n_rows - 1).tolist()]
    columns = {"token": tokens, "pause": [None, *rng.random(n_rows - 1)]}
    return cl.Dataset.from_table(columns, [(token == "so", "x") for token in tokens])


WRAPPERS = {
    "pipeline": lambda inner: cl.PipelineClassifier(steps=[cl.PoolRareValues()], final=inner),
    "stacked first": lambda inner: cl.StackedClassifier(first=inner, folds=2),
    "stacked final": lambda inner: cl.StackedClassifier(final=inner, folds=2),
    "chained": lambda inner: cl.ChainedClassifier(first=inner, second=inner),
}
wrapped = pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=list(WRAPPERS))


@wrapped
def test_knowledge_may_name_what_a_fold_or_a_feature_set_lacks(wrap):
    def compared(*forbid):
        rules = cl.RuleClassifier(knowledge=cl.Knowledge(forbid=forbid))
        sets = {"token": ["token"], "pause": ["pause"]}
        return cl.compare({"it": wrap(rules)}, table(), feature_sets=sets, folds=2)

    assert compared("token = rare", "pause")["it", "token"].error < 0.1
    with pytest.raises(cl.SettingError, match="Did you mean 'pause'"):
        compared("pauze")


def test_knowledge_may_name_learned_features():
    texts = [["hi"], ["hi", "rare"], *[["hi"], ["bye"]] * 9]
    data = cl.Dataset.from_table({"text": texts}, [text[0] for text in texts])

    def used(wrap, *allow):
        rules = cl.RuleClassifier(knowledge=cl.Knowledge(allow=allow))
        models = cl.cross_validate(wrap(rules), data, folds=2).models
        return {name for model in models for name in model.final.features_used}

    def pipeline(final):
        return cl.PipelineClassifier(steps=[cl.BestWords()], final=final)

    assert used(pipeline, "text:hi", "text:rare") == {"text:hi"}
    assert used(WRAPPERS["stacked final"], "P(bye)") == {"P(bye)"}


def test_knowledge_may_name_what_a_step_would_drop():
    tokens = ["rare", "odd", "queer", *["so", "now"] * 9]
    texts = [[token] for token in tokens]
    data = cl.Dataset.from_table({"token": tokens, "text": texts}, ["a"] * 3 + ["a", "b"] * 9)

    def pipeline(**knowledge):
        rules = cl.RuleClassifier(knowledge=cl.Knowledge(**knowledge), conflict="first")
        return cl.PipelineClassifier(steps=[cl.BestWords(k=1), cl.PoolRareValues()], final=rules)

    forbidding = pipeline(forbid=["token = rare", "text:odd", 'token = "(other)"'])
    assert forbidding.fit(data).model_ == pipeline().fit(data).model_
    for condition in ("token = rare", '"text:rare" = true'):
        learner = pipeline(keep=f"if {condition} then b")
        assert learner.fit(data).predict(data)[:3].tolist() == ["b", "a", "a"]
        (model,) = cl.cross_validate(learner, data, folds=[(range(1, 21), [0])]).models
        assert model.predict(data)[:3].tolist() == ["b", "a", "a"]
    with pytest.raises(cl.SettingError, match="Did you mean 'text:rare'"):
        pipeline(forbid="text:raer").fit(data)


@pytest.mark.parametrize("name", ["pipeline", "stacked final", "chained"])  # it has the last word
def test_a_given_rule_holds_for_a_value_that_only_the_test_fold_has(name):
    label = "true" if name == "chained" else '(true, "x")'
    rules = cl.RuleClassifier(knowledge=cl.Knowledge(keep=f"if token = rare then {label}"))
    learner = cl.ChainedClassifier(first=rules) if name == "chained" else WRAPPERS[name](rules)
    (model,) = cl.cross_validate(learner, table(), folds=[(range(1, 40), [0])]).models
    assert model.predict_one({"token": "rare", "pause": None}) == (True, "x")
    assert model.predict_one({"token": "now", "pause": None}) == (False, "x")


@wrapped
def test_a_part_may_be_a_scikit_learn_classifier(wrap):
    ensemble = pytest.importorskip("sklearn.ensemble")
    forest = ensemble.RandomForestClassifier(3, max_features=None)  # it has no truth until fitted
    assert cl.cross_validate(wrap(forest), table(), folds=2).error < 0.1
    assert wrap(forest).fit(table()).score(table()) > 0.9 and not hasattr(forest, "estimators_")
    with pytest.raises(cl.SettingError, match="regressor"):
        wrap(ensemble.RandomForestRegressor()).fit(table())


@wrapped
def test_a_parts_own_fit_is_respected(wrap):
    seen = []

    class Counting(cl.C45Classifier):
        def fit(self, X, y=None, sample_weight=None):
            seen.append(len(X))
            return super().fit(X, y, sample_weight)

    wrap(Counting()).fit(table())
    assert seen[0] == 40


@each(
    [
        cl.BayesClassifier(),
        cl.NetworkClassifier(max_epochs=1),
        cl.MemoryClassifier(),
        cl.PipelineClassifier(steps=[cl.PoolRareValues(min_cases=30)], final=cl.C45Classifier()),
        cl.StackedClassifier(folds=2),
        cl.ChainedClassifier(),
    ]
)
def test_a_reloaded_model_equals_the_original_and_no_other(learner, tmp_path):
    model = learner.fit(table()).model_
    cl.save_model(model, tmp_path / "model.json")
    loaded = cl.load_model(tmp_path / "model.json")
    assert loaded == model and hash(loaded) == hash(model)
    other = learner.fit(table(), sample_weight=[2] + [1] * 39).model_
    assert other.schema == model.schema and other != model and model != "model"


@pytest.mark.parametrize("kind", [cl.NetworkClassifier, cl.StackedClassifier])
def test_every_kind_of_random_state(kind):
    def model(random_state):
        learner = kind(random_state=random_state)
        return learner.set_params(**{"max_epochs": 1} if kind is cl.NetworkClassifier else {}).fit(
            table()
        )

    for make in (np.random.default_rng, np.random.RandomState):
        assert model(make(1)).model_ == model(make(1)).model_ != model(make(2)).model_
    assert model(None).score(table()) > 0.9


@pytest.mark.slow
@each([cl.BayesClassifier(), cl.NetworkClassifier(max_epochs=1), cl.MemoryClassifier()])
def test_memory_grows_by_a_few_numbers_for_each_cell(learner, monkeypatch):
    for module in ("models._inputs.", "learners._network._"):
        monkeypatch.setattr(f"cuelearn.{module}BLOCK_CELLS", 2**12)
    rng = np.random.default_rng(0)
    data = cl.Dataset.from_table(rng.random((1000, 200)) > 0.3, np.arange(1000) % 3)
    tracemalloc.start()
    learner.fit(data).predict(data.take(np.arange(100)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 * 1000 * 200


@each([cl.BayesClassifier(), cl.NetworkClassifier(max_epochs=2)])
def test_blocks_of_rows_change_nothing(learner, monkeypatch):
    whole = learner.fit(table(200)).model_
    expected = whole.predict_proba(table(200))
    monkeypatch.setattr("cuelearn.models._inputs.BLOCK_CELLS", 1)
    assert learner.fit(table(200)).model_ == whole
    assert np.allclose(whole.predict_proba(table(200)), expected)


@pytest.mark.parametrize(
    "learner",
    [
        cl.PerKeyClassifier(key="key"),
        cl.PipelineClassifier(final=cl.TreeClassifier()),
        cl.ForwardSearchClassifier(learner=cl.TreeClassifier(), folds=3),
        cl.ChainedClassifier(first=cl.TreeClassifier(), second=cl.TreeClassifier()),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_an_ordered_value_that_no_row_has_reaches_the_tree_inside(learner, tmp_path):
    pd = pytest.importorskip("pandas")
    levels = ["xs", "s", "m", "l", "xl", "xxl", "3xl"]
    X = pd.DataFrame({"size": pd.Categorical(levels * 12, levels, ordered=True), "key": "k"})
    y = [("big" if is_big else "small", "shirt") for is_big in X["size"] > "l"]
    seen = X["size"].isin(["s", "l", "xl", "3xl"]).to_numpy()
    model = learner.fit(cl.Dataset.from_table(X, y).take(seen)).model_
    cl.save_model(model, tmp_path / "model.json")
    for twin in (model, cl.load_model(tmp_path / "model.json")):
        assert twin.predict(X).tolist() == list(map(twin.predict_one, X.to_dict("records"))) == y


def test_a_value_that_only_a_given_rule_names_reaches_each_keys_rules(tmp_path):
    X = {"key": [*"pq" * 20, "p"], "word": [*"aabb" * 10, "zebra"]}
    data = cl.Dataset.from_table(X, [*"xxyy" * 10, "y"])
    rules = cl.RuleClassifier(knowledge=cl.Knowledge(keep="if word = zebra then y"))
    folds = [(list(range(40)), [40])]
    [model] = cl.cross_validate(
        cl.PerKeyClassifier(key="key", learner=rules), data, folds=folds
    ).models
    cl.save_model(model, tmp_path / "model.json")
    for twin in (model, cl.load_model(tmp_path / "model.json")):
        assert twin.predict(X)[40] == twin.predict_one({"key": "p", "word": "zebra"}) == "y"
