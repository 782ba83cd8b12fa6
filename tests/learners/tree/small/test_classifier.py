"""What TreeClassifier learns, and what its settings promise."""

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn.cli import main
from tests.learners.tree.small.tables import LEVELS, mixed, mixed_columns


def fit(*table, sample_weight=None, **settings):
    return cl.TreeClassifier(**settings).fit(*table, sample_weight=sample_weight).model_


def conditions(tree):
    return [node.condition for node in tree.nodes() if node.condition and not node.is_else]


def leaves(tree):
    return [node for node in tree.nodes() if not node.children]


def accuracy(tree, X, y):
    return (tree.predict(X) == y).mean()


def parity(order, kind, seed, n=600):
    """Return ten features and the parity of the last few, of which none says anything alone."""
    x = np.random.default_rng(seed).random((n, 10))
    cells = {"numbers": x, "booleans": x > 0.5, "words": np.where(x > 0.5, "yes", "no")}[kind]
    return cells, (x[:, -order:] > 0.5).sum(axis=1) % 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["numbers", "booleans", "words"])
@pytest.mark.parametrize("order", [2, 3])
def test_xor_and_parity_are_learned_through_noise(order, kind, seed):
    X, y = parity(order, kind, seed)
    tree = fit(X, y ^ (np.arange(len(y)) % 20 == 0))
    assert accuracy(tree, *parity(order, kind, 99)) > 0.93
    assert tree.n_leaves <= 2**order + 3


@pytest.mark.parametrize("order", [2, 3])
def test_a_full_truth_table_is_learned_though_no_test_gains_anything(order):
    X = np.tile(np.indices([2] * order).reshape(order, -1).T, (8, 1))
    tree = fit(X, X.sum(axis=1) % 2)
    assert (tree.n_leaves, accuracy(tree, X, X.sum(axis=1) % 2)) == (2**order, 1)


def test_a_budget_too_small_for_an_interaction_goes_to_the_best_single_test():
    X, y = parity(2, "booleans", 0, n=2000)
    X[:, 0] = y ^ (np.arange(len(y)) % 3 == 0)
    assert accuracy(fit(X, y), X, y) == 1
    assert fit(X, y, max_leaves=2).features_used == ("x0",)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_shuffled_labels_give_one_leaf(n_classes):
    rng, X = np.random.default_rng(0), mixed(0, n=400)
    sizes = [fit(X, rng.integers(n_classes, size=400)).n_leaves for _ in range(20)]
    assert sizes.count(1) >= 18


def test_rare_unseen_and_missing_words_take_else():
    words = ["the", "a", "an"] * 20 + [f"verb{number}" for number in range(100)]
    tree = fit({"next": words}, ["preposition"] * 60 + ["marker"] * 100)
    [test] = conditions(tree)
    assert (test.operator, set(test.value)) == ("in", {"the", "a", "an"})
    assert tree.predict({"next": ["verb3", "new", None]}).tolist() == ["marker"] * 3


def test_a_text_is_tested_for_any_of_a_few_words():
    rng = np.random.default_rng(0)
    cues = rng.choice(["thanks", "cheers", "ta", "", "", ""], 200)
    texts = [f"w{rng.integers(30)} {cue} w{rng.integers(30)}" for cue in cues]
    tree = fit(cl.Dataset.from_table({"said": texts}, cues != "", text=["said"]))
    [test] = conditions(tree)
    assert (test.operator, set(test.value)) == ("has any of", {"thanks", "cheers", "ta"})
    assert tree.predict({"said": ["oh ta", "oh", "", None]}).tolist() == [True, False, False, False]


def test_a_set_is_as_long_as_pays():
    words = np.arange(2000) % 100
    tree = fit({"word": [f"w{word}" for word in words]}, words < 40)
    assert [len(test.value) for test in conditions(tree) if test.operator == "in"] == [40]
    assert sum(leaf.errors for leaf in leaves(tree)) == 0


@pytest.mark.parametrize("with_holes", ["low", "high"])
def test_missing_numbers_join_the_side_that_they_resemble(with_holes):
    X = {"x": [*range(40), *[None] * 10]}
    y = np.array(["low"] * 20 + ["high"] * 20 + [with_holes] * 10)
    tree = fit(X, y)
    assert (tree.n_leaves, accuracy(tree, X, y)) == (2, 1)


@pytest.mark.parametrize("cut", [10, 30])
def test_a_missing_number_that_training_never_saw_follows_the_majority(cut):
    x = np.arange(40)
    assert fit({"x": x}, x < cut).predict_one({"x": None}) == (cut > 20)


@pytest.mark.parametrize("known", [range(40), [f"w{number}" for number in range(40)]])
def test_being_missing_can_be_the_test(known):
    tree = fit({"x": [*known, *[None] * 20]}, ["known"] * 40 + ["missing"] * 20)
    assert [test.operator for test in conditions(tree)] == ["has no value"]


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(1, 2, 1), (0.31, 0.52, 0.4), (-7, 9, 0), (1.0, np.nextafter(1.0, 2), 1), (-1e308, 1e308, 0)],
)
def test_thresholds_are_round(low, high, cut):
    [test] = conditions(fit({"x": [low, high] * 20}, ["a", "b"] * 20))
    assert test.value == cut


def test_dense_numbers_are_cut():
    x = np.random.default_rng(0).uniform(0, 0.01, 20_000)
    assert accuracy(fit({"x": x}, x > 0.005), {"x": x}, x > 0.005) == 1


@pytest.mark.parametrize("holes", [0, 30])
def test_sets_of_ordered_values_hold_only_neighbours(holes):
    X = pd.DataFrame({"level": pd.Categorical(LEVELS * 30 + [None] * holes, LEVELS, ordered=True)})
    y = X["level"].isin(["none", "mid", "high"]).to_numpy()
    tree = fit(X, y)
    assert accuracy(tree, X, y) == 1
    sets = [test.value for test in conditions(tree) if test.operator == "in"]
    assert sets
    assert all(" ".join(values) in " ".join(LEVELS) for values in sets)


def test_an_ordered_value_that_no_row_has_follows_its_neighbours():
    levels = ["xs", "s", "m", "l", "xl", "xxl"]
    X = pd.DataFrame({"size": pd.Categorical(levels * 10, levels, ordered=True)})
    y = X["size"] > "l"
    seen = X["size"].isin(["s", "l", "xl"]).to_numpy()
    for data in (cl.Dataset.from_table(X[seen], y[seen]), cl.Dataset.from_table(X, y).take(seen)):
        assert fit(data).predict(X).tolist() == y.tolist()
        assert cl.C45Classifier().fit(data).model_.n_leaves == 3


@pytest.mark.parametrize("seed", range(5))
def test_the_counts_in_a_tree_are_those_of_the_rows_that_it_sends_there(seed):
    tree = fit(data := mixed(seed, n=600))
    assert tree.n_leaves > 5
    assert str(tree.recount(data)) == str(tree)
    new = mixed(99)
    assert (cl.parse_model(str(tree)).predict(new) == tree.predict(new)).all()


def test_the_order_of_the_rows_does_not_matter():
    X, y = mixed_columns(0)
    one, other = (cl.Dataset.from_table(X[::by], y[::by], text=["text"]) for by in (1, -1))
    assert fit(one).predict_proba(mixed(1)) == pytest.approx(fit(other).predict_proba(mixed(1)))


def test_more_leaves_make_fewer_training_errors_up_to_the_free_tree():
    free = fit(data := mixed(0, n=600))
    trees = [fit(data, max_leaves=size) for size in range(1, free.n_leaves + 2)]
    assert all(tree.n_leaves <= size for size, tree in enumerate(trees, 1))
    accuracies = [accuracy(tree, data, data.labels) for tree in trees]
    assert accuracies == sorted(accuracies)
    assert str(trees[-1]) == str(trees[-2]) == str(free)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_max_depth_holds(depth):
    assert fit(mixed(0, n=600), max_depth=depth).depth == depth
    assert fit(*parity(3, "words", 0), max_depth=depth).depth <= depth


def test_min_cases_holds():
    sizes = [leaf.covered for leaf in leaves(fit(mixed(0, n=600), min_cases=25))]
    assert len(sizes) > 2
    assert min(sizes) >= 25


def test_a_whole_weight_is_so_many_rows():
    data, weights = mixed(0), np.random.default_rng(0).integers(4, size=300)
    copies = data.take(np.arange(300).repeat(weights))
    weighted = fit(data, sample_weight=weights)
    assert weighted.predict_proba(mixed(1)) == pytest.approx(fit(copies).predict_proba(mixed(1)))


def test_class_weight_finds_more_of_a_rare_class():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 1))
    y = rng.random(2000) < np.where(X[:, 0] > 0.7, 0.25, 0.01)
    plain, balanced = (fit(X, y, class_weight=one).predict(X)[y] for one in (None, "balanced"))
    assert plain.mean() < 0.2 < 0.8 < balanced.mean()


@pytest.mark.parametrize("smoothing", [1e-3, 8, 1e6])
def test_smoothing_leaves_no_zero_and_changes_no_prediction(smoothing):
    tree, new = fit(mixed(0), smoothing=smoothing), mixed(1)
    shares = tree.predict_proba(new)
    assert shares.min() > 0
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (np.array(tree.classes)[shares.argmax(axis=1)] == tree.predict(new)).all()
    assert (tree.predict(new) == fit(mixed(0), smoothing=0).predict(new)).all()


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ({"x": [1]}, ["a"]),
        ({"x": range(30)}, ["a"] * 30),
        ({"x": [1] * 30, "word": ["w"] * 30}, ["a", "a", "b"] * 10),
        ({"x": [None] * 30}, ["a", "a", "b"] * 10),
        ({"id": [f"row{number}" for number in range(30)]}, ["a", "a", "b"] * 10),
    ],
    ids=["one row", "one class", "constants", "no values", "names"],
)
def test_a_table_with_nothing_to_learn_gives_one_leaf(X, y):
    tree = fit(X, y)
    assert (tree.n_leaves, tree.root.label) == (1, "a")


@pytest.mark.parametrize(
    "settings",
    [{"max_leaves": 0}, {"max_leaves": 2.5}, {"max_depth": 0}, {"min_cases": 0}],
    ids=str,
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(cl.SettingError, match=next(iter(settings))):
        fit(mixed(0), **settings)


def test_size_curve_grows_one_tree_for_each_fold(monkeypatch):
    from cuelearn.learners.tree.small import _classifier

    grown, grow = [], _classifier.grow
    monkeypatch.setattr(_classifier, "grow", lambda task: grown.append(task) or grow(task))
    cl.size_curve(cl.TreeClassifier(), mixed(0), [2, 3, 4, 6, 8], folds=3)
    assert 3 <= len(grown) <= 4


def test_the_command_line_learns_the_same_tree(tmp_path, capsys):
    X, y = mixed_columns(0)
    X.assign(y=y).to_csv(path := tmp_path / "table.csv", index=False)
    main(["fit", str(path), "--learner", "tree", "--max-leaves", "4", "--text", "text"])
    assert str(fit(cl.read_dataset(path, text=["text"]), max_leaves=4)) in capsys.readouterr().out


def test_the_few_words_that_matter_are_found_among_thousands():
    words = np.random.default_rng(0).permutation(np.arange(20_000) % 2000)
    tree = fit({"word": [f"w{word}" for word in words]}, words % 200 == 7)
    [test] = conditions(tree)
    assert set(test.value) == {f"w{word}" for word in range(7, 2000, 200)}
