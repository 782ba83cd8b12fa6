"""The batched engine against the slow C4.5, whichever kernels and batch sizes it uses."""

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import workloads
from cuelearn.learners._trials import run_one_by_one
from cuelearn.learners.tree.c45 import _growing, _trials
from cuelearn.learners.tree.c45.grouping import _kernel as _grouping
from cuelearn.learners.tree.c45.scoring import _histogram, _kernels, _sorting, _sparse
from tests.learners.tree.slow_c45 import SlowC45
from tests.learners.tree.tables import random_data, random_settings


def usual(monkeypatch):
    pass


def sorted_and_sparse(monkeypatch):
    monkeypatch.setattr(_kernels, "_MOST_COUNTED_NUMBERS", 0)
    monkeypatch.setattr(_kernels, "_MOST_COUNTED_VALUES", 0)
    monkeypatch.setattr(_kernels, "_FEWEST_SPARSE_CELLS", 0)


def tiny_batches(monkeypatch):
    for module in (_grouping, _histogram, _sorting, _sparse):
        monkeypatch.setattr(module, "_CELLS_AT_ONCE", 40)
    monkeypatch.setattr(_kernels, "_MOST_COUNTED_VALUES", 5)
    monkeypatch.setattr(_kernels, "_FEWEST_PADDED_CELLS", 0)
    monkeypatch.setattr(_growing, "_CASES_AT_ONCE", 30)
    monkeypatch.setattr(_sorting, "_CASES_AT_ONCE", 20)
    monkeypatch.setattr(_trials, "_ROWS_AT_ONCE", 500)


ENGINES = [usual, sorted_and_sparse, tiny_batches]


def assert_same_tree(node, expected, classes):
    assert [node.counts.get(label, 0) for label in classes] == pytest.approx(expected.counts)
    assert node.label == classes[expected.label]
    assert len(node.children) == len(expected.children)
    if test := expected.test:
        assert node.feature == test.feature
        operands = [set(child.condition._operands) for child in node.children]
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


@pytest.mark.parametrize("seed", range(150))
def test_random_tables(seed):
    assert_agrees_with_the_oracle(random_data(seed), random_settings(seed))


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


@pytest.mark.filterwarnings("ignore:The sample weights add up to")
@pytest.mark.parametrize("seed", range(45))
def test_trees_grown_together_equal_trees_grown_alone(seed, monkeypatch):
    data, learner = random_data(seed), cl.C45Classifier(**random_settings(seed))
    rng = np.random.default_rng(seed)
    folds = rng.integers(3, size=len(data))
    splits = [((folds != fold).nonzero()[0], (folds == fold).nonzero()[0]) for fold in range(3)]
    splits.append((rng.integers(len(data), size=len(data)), np.arange(seed % 2 * len(data))))
    feature_sets = rng.random((6, len(data.feature_names))) < 0.7

    alone = run_one_by_one(learner, data, splits, feature_sets)
    ENGINES[seed % 3](monkeypatch)
    together = learner._run_trials(data, splits, feature_sets)
    for found, expected in zip(together.predictions, alone.predictions, strict=True):
        np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(together.sizes, alone.sizes)
    np.testing.assert_array_equal(together.root_features, alone.root_features)
    np.testing.assert_allclose(together.estimated_errors, alone.estimated_errors)
