"""The batched engine against the slow C4.5, whichever kernels and batch sizes it uses."""

import tracemalloc

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import workloads
from cuelearn.learners import for_parts_of, run_trials
from cuelearn.learners.tree.c45 import _cases, _classifier, _counting, _grouping, _growing, _sorting
from cuelearn.models import _tree_routing
from tests.learners.tree.slow_c45 import SlowC45
from tests.learners.tree.tables import holed_words, marked_data, random_data, random_settings

pytestmark = pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")


def usual(monkeypatch):
    pass


def sorted_and_sparse(monkeypatch):
    monkeypatch.setattr(_growing, "_MOST_COUNTED_NUMBERS", 0)
    monkeypatch.setattr(_growing, "_MOST_COUNTED_VALUES", 0)
    monkeypatch.setattr(_growing, "_FEWEST_SPARSE_CELLS", 0)


def tiny_batches(monkeypatch):
    for module in (_grouping, _counting, _sorting):
        monkeypatch.setattr(module, "_CELLS_AT_ONCE", 40)
    monkeypatch.setattr(_growing, "_MOST_COUNTED_VALUES", 5)
    monkeypatch.setattr(_growing, "_FEWEST_PADDED_CELLS", 0)
    monkeypatch.setattr(_growing, "_CASES_AT_ONCE", 30)
    monkeypatch.setattr(_sorting, "_CASES_AT_ONCE", 20)
    monkeypatch.setattr(_classifier, "_ROWS_AT_ONCE", 500)
    monkeypatch.setattr(_tree_routing, "_FEWEST_MEMBERS", 1)
    monkeypatch.setattr(_tree_routing, "_FEWEST_PAIRS", 4)


ENGINES = [usual, sorted_and_sparse, tiny_batches]


def seeds(n):
    """Return n seeds, of which the first third run without --slow."""
    return [s if s < n / 3 else pytest.param(s, marks=pytest.mark.slow) for s in range(n)]


def assert_same_tree(node, expected, classes):
    assert [node.counts.get(label, 0) for label in classes] == pytest.approx(expected.counts)
    assert node.label == classes[expected.label]
    assert len(node.children) == len(expected.children)
    if test := expected.test:
        assert node.feature == test.feature
        operands = [set(child.condition.operands) for child in node.children]
        assert operands == (test.groups or [{test.threshold}] * 2)
    for child, expected_child in zip(node.children, expected.children, strict=True):
        assert_same_tree(child, expected_child, classes)


def assert_agrees_with_the_oracle(data, settings):
    slow = SlowC45(data, **settings)
    for engine in ENGINES:
        with pytest.MonkeyPatch.context() as monkeypatch:
            engine(monkeypatch)
            tree = cl.C45Classifier(**settings).fit(data).model_
        assert_same_tree(tree.root, slow.root, data.classes)
        assert tree.estimated_error == pytest.approx(slow.estimate / slow.total)
    rng = np.random.default_rng(0)
    records = [
        {name: None if rng.random() < 0.2 else cell for name, cell in record.items()}
        for record in data.records()
    ]
    np.testing.assert_allclose(tree.predict_proba(records), list(map(slow.distribution, records)))
    assert tree.predict(records).tolist() == list(map(slow.predict, records))


@pytest.mark.parametrize("seed", seeds(150))
def test_random_tables(seed):
    assert_agrees_with_the_oracle(random_data(seed), random_settings(seed))


@pytest.mark.parametrize("seed", seeds(12))
def test_indicators_and_close_numbers_are_judged_by_each_training_set_alone(seed, monkeypatch):
    data, folds = marked_data(seed), np.random.default_rng(seed).integers(4, size=200)
    assert_agrees_with_the_oracle(data, {"prune": False, "max_depth": 4})
    splits = [
        ((folds[: len(data)] != fold).nonzero()[0], np.arange(len(data))) for fold in range(4)
    ]
    ENGINES[seed % 2](monkeypatch)
    assert_same_trials(cl.C45Classifier(prune=False), data, splits, np.ones((1, 4), dtype=bool))


@pytest.mark.parametrize(
    ("workload", "rows", "settings"),
    [
        (workloads.cues, 500, {}),
        (workloads.cues, 150, {"grouping": True}),
        (workloads.cues, 700, {"min_cases": 30, "prune": False}),
        (workloads.numeric, 60, {}),
        (workloads.mixed_missing, 70, {}),
        (workloads.many_classes, 50, {}),
    ],
)
def test_workloads(workload, rows, settings):
    assert_agrees_with_the_oracle(cl.Dataset.from_table(*workload(rows)), settings)


@pytest.mark.parametrize("seed", seeds(45))
def test_trees_grown_together_equal_trees_grown_alone(seed, monkeypatch):
    data, learner = random_data(seed), cl.C45Classifier(**random_settings(seed), smoothing=seed % 2)
    if seed % 4 == 0:
        data = reweighted(data, np.arange(len(data)) % 3 / len(data) / 2)
    class_weight = [None, None, "balanced", {"c0": 2.5}, {"c1": 0}][seed % 5]
    learner = for_parts_of(learner.set_params(class_weight=class_weight), data)
    rng = np.random.default_rng(seed)
    folds = rng.integers(3, size=len(data))
    splits = [((folds != fold).nonzero()[0], (folds == fold).nonzero()[0]) for fold in range(3)]
    splits.append((rng.integers(len(data), size=len(data)), np.arange(seed % 2 * len(data))))
    feature_sets = rng.random((6, len(data.feature_names))) < 0.7
    ENGINES[seed % 3](monkeypatch)
    assert_same_trials(learner, data, splits, feature_sets)


def test_trees_that_sample_missing_values_equal_trees_grown_alone():
    data = cl.Dataset.from_table(*holed_words(6000, 600))
    folds = np.arange(len(data)) % 3
    splits = [((folds != fold).nonzero()[0], (folds == fold).nonzero()[0]) for fold in range(2)]
    feature_sets = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 0], [0, 1, 1]], dtype=bool)
    assert_same_trials(cl.C45Classifier(), data, splits, feature_sets)


def test_sampled_missing_values_leave_each_branch_its_weight_of_each_class(monkeypatch):
    data, learner = cl.Dataset.from_table(*holed_words(6000, 600)), cl.C45Classifier()
    sampled = learner.fit(data).model_
    assert str(learner.fit(data.take(np.arange(len(data))[::-1])).model_) == str(sampled)
    monkeypatch.setattr(_cases, "_COPIES_PER_ROW", np.inf)
    exact = learner.fit(data).model_
    assert exact != sampled
    assert len(exact.root.children) > 590
    for ours, theirs in zip(sampled.root.children, exact.root.children, strict=True):
        assert ours.counts == pytest.approx(theirs.counts)
    new, labels = holed_words(6000, 600, seed=1)
    assert (sampled.predict(new) == labels).mean() > (exact.predict(new) == labels).mean() - 0.02


def test_missing_values_in_equal_rows_are_shared_out_exactly(monkeypatch):
    columns, labels = holed_words(6000, 600)
    del columns["x"]
    merged = cl.C45Classifier().fit(columns, labels).model_
    monkeypatch.setattr(_cases, "_COPIES_PER_ROW", np.inf)
    assert str(cl.C45Classifier().fit(columns, labels).model_) == str(merged)
    assert merged.depth > 1


def test_missing_values_of_a_wide_column_do_not_multiply_the_memory():
    def peak(missing):
        data = cl.Dataset.from_table(*holed_words(20_000, 2000, missing))
        tracemalloc.start()
        try:
            cl.C45Classifier().fit(data)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(0.1) < 3 * peak(0)


def reweighted(data, weights):
    return cl.Dataset.from_table(data.records(), data.labels, sample_weight=weights)


def assert_same_trials(learner, data, splits, feature_sets):
    alone = cl.Learner._run_trials(learner, data, splits, feature_sets)
    together = run_trials(learner, data, splits, feature_sets)
    for found, expected in zip(together.predictions, alone.predictions, strict=True):
        np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(together.sizes, alone.sizes)
    np.testing.assert_array_equal(together.root_features, alone.root_features)
    np.testing.assert_allclose(together.estimated_errors, alone.estimated_errors)
