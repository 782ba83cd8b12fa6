"""What the tree learner promises, on tables whose answer is known."""

import pickle
import re
import sys

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import workloads
from cuelearn.cli import main
from tests.learners.tree.tables import random_settings, random_table


def tree(columns, labels, weights=None, **settings):
    return cl.C45Classifier(**settings).fit(columns, labels, sample_weight=weights).model_


@pytest.mark.parametrize(
    ("columns", "labels", "label"),
    [
        ({"x": [1, 2, 3, 4, 5, 6]}, "aaaaaa", "a"),
        ({"x": [7] * 6, "y": ["k"] * 6}, "abbbab", "b"),
        ({"x": [None] * 6}, "abbbab", "b"),
        ({"x": [1]}, "a", "a"),
    ],
    ids=["one class", "constant", "all missing", "one row"],
)
def test_nothing_to_learn_gives_one_leaf(columns, labels, label):
    model = tree(columns, list(labels))
    assert (model.size, model.depth, model.root.label) == (1, 0, label)
    assert model.predict(columns).tolist() == [label] * len(labels)


@pytest.mark.parametrize("seed", range(25))
def test_a_weight_of_k_is_k_copies_of_the_row(seed):
    columns, labels, _ = random_table(seed)
    counts = np.random.default_rng(seed).integers(4, size=len(labels))
    rows = np.arange(len(labels)).repeat(counts)
    data, settings = cl.Dataset.from_table(columns, labels), random_settings(seed)
    weighted, repeated = (
        tree(data, None, counts, **settings),
        tree(data.take(rows), None, **settings),
    )
    assert weighted.to_text(counts=False) == repeated.to_text(counts=False)
    np.testing.assert_allclose(weighted.predict_proba(data), repeated.predict_proba(data))
    assert weighted.estimated_error == pytest.approx(repeated.estimated_error)


@pytest.mark.parametrize("seed", range(25))
def test_the_order_of_the_rows_does_not_matter(seed):
    columns, labels, weights = random_table(seed)
    data = cl.Dataset.from_table(columns, labels, sample_weight=weights)
    shuffled = data.take(np.random.default_rng(seed).permutation(len(data)))
    first, second = (tree(one, None, **random_settings(seed)) for one in (data, shuffled))
    assert first.to_text(counts=False) == second.to_text(counts=False)


@pytest.mark.parametrize("scale", [1e-300, 1e-12, 1, 1e12, 1e307])
def test_any_scale_is_split_at_a_value_of_the_data(scale):
    numbers = np.arange(-10, 10) * scale
    model = tree({"x": numbers}, numbers > 3.5 * scale)
    assert [child.condition.value for child in model.root.children] == [3 * scale] * 2


def test_adjacent_floats_are_cut_apart():
    low = 1e17
    numbers = [low] * 5 + [np.nextafter(low, np.inf)] * 5
    assert tree({"x": numbers}, [0] * 5 + [1] * 5).predict({"x": numbers}).sum() == 5


@pytest.mark.parametrize("learner", [cl.C45Classifier(), cl.C45RulesClassifier()], ids=repr)
@pytest.mark.parametrize(
    ("start", "width", "stray"),
    [(0, 0.01, 0), (48.85, 0.02, 48.85), (48.85, 0.001, -999), (0, 1e-9, 1), (1e9, 0.01, 0)],
)
def test_dense_numbers_are_cut(learner, start, width, stray):
    shares = np.random.default_rng(0).random(10_000)
    numbers = np.append(stray, start + width * shares[1:])
    assert learner.fit({"x": numbers}, shares > 0.5).score({"x": numbers}, shares > 0.5) > 0.999


@pytest.mark.parametrize("make", [cl.C45Classifier, cl.C45RulesClassifier])
@pytest.mark.parametrize(
    ("start", "step", "far", "n_far"),
    [(0, 1e-6, 1, 1), (0, 1e-30, 1e9, 400), (0, -1e-7, -1, 3000), (48.85, 1e-6, -999, 50)],
)
def test_a_few_close_values_are_cut_whatever_lies_far_from_them(make, start, step, far, n_far):
    steps = np.arange(80) % 4
    numbers = np.append(start + step * (steps + 1), np.linspace(far, 2 * far, n_far))
    labels = np.append(steps > 1, np.ones(n_far, dtype=bool))
    assert cl.cross_validate(make(), {"x": numbers}, labels, folds=3).error < 4 / len(labels)


def test_a_few_rows_of_close_numbers_count_as_one_as_in_release_8():
    def errors(low, high):
        numbers = np.concatenate([np.arange(-50, 0), [low] * 4, [high] * 4, np.arange(2, 52)])
        return (
            tree({"x": numbers}, numbers > low).predict({"x": numbers}) != (numbers > low)
        ).sum()

    assert (errors(1.5, 1.500005), errors(1.5, 1.50002), errors(1e-6, 6e-6)) == (4, 0, 0)


def test_numbers_that_only_rounding_parts_are_one():
    assert tree({"x": [0.3] * 50 + [0.1 + 0.2] * 50}, [0] * 50 + [1] * 50).size == 1


@pytest.mark.parametrize("make", [cl.C45Classifier, cl.C45RulesClassifier])
@pytest.mark.parametrize("kind", ["integers", "standardised", "counts", "weights", "missing"])
def test_numbers_that_mark_a_few_rows_each_are_tested(make, kind):
    rng, category = np.random.default_rng(0), np.arange(600) % 40
    marks = (category[:, None] == np.arange(40)).astype(int)
    X = {
        "integers": marks,
        "standardised": (marks - marks.mean()) / marks.std(),
        "counts": marks * rng.integers(1, 4, marks.shape),
        "weights": marks * rng.uniform(0.5, 1, marks.shape),
        "missing": np.where(rng.random(marks.shape) < 0.01, np.nan, marks),
    }[kind]
    learner = make().fit(X[:480], category[:480] % 2)
    assert learner.score(X[480:], category[480:] % 2) > 0.9


@pytest.mark.parametrize("make", [cl.C45Classifier, cl.C45RulesClassifier])
@pytest.mark.parametrize("seed", range(8))
def test_smoothing_leaves_no_zero_and_changes_no_prediction(make, seed):
    columns, labels, weights = random_table(seed)
    plain, smooth = (make(smoothing=s).fit(columns, labels, weights) for s in (0, 4))
    rng = np.random.default_rng(seed)
    new = {k: [None if rng.random() < 0.2 else x for x in cells] for k, cells in columns.items()}
    assert smooth.predict(new).tolist() == plain.predict(new).tolist()
    assert smooth.predict_proba(new).min() > 0


@pytest.mark.parametrize("max_depth", [1, 2, 3])
def test_max_depth_holds(max_depth):
    assert tree(*workloads.cues(878), max_depth=max_depth, prune=False).depth == max_depth


@pytest.mark.parametrize("learner", [cl.C45Classifier(), cl.C45RulesClassifier()], ids=repr)
@pytest.mark.parametrize("trained", [np.float32, np.float64])
def test_the_width_of_floats_moves_no_row_across_a_threshold(learner, trained):
    for low in (0.7, 0.1):
        learner.fit({"x": np.array([low, 0.9] * 10, trained)}, ["a", "b"] * 10)
        for asked in (np.float32, np.float64):
            assert learner.predict({"x": np.array([low, 0.9], asked)}).tolist() == ["a", "b"]


def test_minus_999_is_a_number():
    model = tree({"x": [-999] * 5 + [0] * 5}, list("aaaaabbbbb"))
    assert model.predict_proba({"x": [-999]}).tolist() == [[1, 0]]


def test_depth_is_not_limited_by_recursion():
    depth = 150
    groups = np.array([f"c{number}" for number in range(depth + 1)]).repeat(2)
    columns = {f"x{number}": groups == f"c{number}" for number in range(depth)}
    limit = sys.getrecursionlimit()
    frame, used = sys._getframe(), 0
    while frame := frame.f_back:
        used += 1
    sys.setrecursionlimit(used + depth // 2)
    try:
        model = pickle.loads(pickle.dumps(tree(columns, groups)))
        predicted = cl.parse_model(str(model)).predict(columns)
    finally:
        sys.setrecursionlimit(limit)
    assert model.depth == depth
    assert predicted.tolist() == groups.tolist()


def test_an_unknown_value_takes_every_branch_in_proportion():
    model = tree({"x": list("aaaaaabb")}, list("yyyyyynn"))
    assert model.predict_proba({"x": [None, "c", "b"]}).tolist() == [
        [0.25, 0.75],
        [0.25, 0.75],
        [1, 0],
    ]


def test_lower_confidence_prunes_more():
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(4, size=600).astype(str) for name in "abcde"}
    labels = (columns["a"] == "0") ^ (rng.random(600) < 0.3)
    sizes = [tree(columns, labels, confidence=level).size for level in (0.01, 0.25, 0.9)]
    assert sizes[0] < sizes[1] < sizes[2] <= tree(columns, labels, prune=False).size


def test_grouping_finds_a_set_among_thousands_of_values():
    rng = np.random.default_rng(0)
    words = rng.integers(2000, size=30_000)
    model = tree({"word": np.char.add("w", words.astype(str))}, words % 3 == 0, grouping=True)
    assert model.n_nodes <= 7
    assert (
        model.predict({"word": np.char.add("w", words.astype(str))}) == (words % 3 == 0)
    ).mean() > 0.99


def test_grouping_does_not_learn_rare_values_by_heart():
    rng = np.random.default_rng(0)
    signal, words = rng.integers(2, size=4000), rng.integers(3000, size=4000)
    labels = signal ^ (rng.random(4000) < 0.2)
    model = tree(
        {"word": np.char.add("w", words.astype(str)), "signal": signal}, labels, grouping=True
    )
    assert model.feature_importances == {"word": 0, "signal": 1}


@pytest.mark.parametrize("make", [cl.C45Classifier, cl.C45RulesClassifier])
def test_text_is_refused_wherever_it_would_be_read(make):
    data = cl.Dataset.from_table({"x": ["a b", "c d"] * 5, "n": [0, 1] * 5}, [0, 1] * 5, text=["x"])
    for run in (make().fit, lambda data: cl.cross_validate(make(), data)):
        with pytest.raises(cl.DataError, match=r"words of 'x'.*TreeClassifier.*nominal=\['x'\]"):
            run(data)
    assert (
        cl.compare(make(), data, feature_sets={"n": ["n"]}, folds=2).to_records()[0]["error"] == 0
    )


@pytest.mark.parametrize("learner", ["c45", "c45rules", "memory"])
def test_each_remedy_for_text_works_on_the_command_line(learner, tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text("said,n,y\n" + "how far,1,ask\nten miles,2,tell\n" * 9)
    fit = ["fit", str(path), "--learner", learner]
    assert main([*fit, "--text", "said"]) == 2
    reader, *others = re.findall(r"(--\w+) '(\w+)'", capsys.readouterr().err)
    assert others == [("--ignore", "said"), ("--nominal", "said")]
    assert main([*fit[:2], *reader, "--text", "said"]) == 0
    assert [main([*fit, *flags]) for flags in others] == [0, 0]


def test_too_many_values_times_classes_are_refused():
    numbers = np.arange(16_000)
    with pytest.raises(cl.DataError, match="'id' has 16,000 values and there are 8,000 classes"):
        tree({"id": [f"r{n}" for n in numbers]}, [f"c{n // 2}" for n in numbers])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("confidence", 25),
        ("confidence", 0),
        ("confidence", float("nan")),
        ("min_cases", 0),
        ("min_cases", "2"),
        ("grouping", "yes"),
        ("criterion", "gini"),
        ("smoothing", -1),
        ("max_depth", 0),
    ],
)
def test_an_impossible_setting_is_named(name, value):
    with pytest.raises(cl.SettingError, match=name):
        tree({"x": [1, 2]}, [0, 1], **{name: value})
