"""Rows that take every branch of a wide test, in groups, against one record at a time."""

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.models import Router, _tree_routing

pytestmark = pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")


def table(n, n_words, seed, missing=0.0):
    """Return a table on which each word has a subtree of its own."""
    rng = np.random.default_rng(seed)
    words, tags = rng.integers(n_words, size=n), rng.integers(4, size=n)
    x, z = rng.random(n).round(3), rng.integers(9, size=n)
    labels = (words + (x > words / n_words) + (words % 2) * (tags == z % 2) * (z > 2)) % 3
    columns = {"word": np.char.add("w", words.astype(str)), "tag": np.array([*"nvad"])[tags]}
    columns |= {"x": x, "z": z}
    holed = {k: np.where(rng.random(n) < missing, None, cells) for k, cells in columns.items()}
    return holed, labels


@pytest.mark.parametrize(
    ("members", "pairs", "at_once"), [(1, 1, 50), (2, 30, 500), (8, 4096, 10**5)]
)
@pytest.mark.parametrize("smoothing", [0, 2])
def test_groups_get_what_single_records_get(members, pairs, at_once, smoothing, monkeypatch):
    monkeypatch.setattr(_tree_routing, "_FEWEST_MEMBERS", members)
    monkeypatch.setattr(_tree_routing, "_FEWEST_PAIRS", pairs)
    monkeypatch.setattr(_tree_routing, "_PARTS_AT_ONCE", at_once)
    learner = cl.C45Classifier(criterion="gain", smoothing=smoothing)
    tree = learner.fit(*table(3000, 60, seed=0)).model_
    assert tree.root.feature == "word"
    assert len(tree.features_used) == 4
    columns, _ = table(150, 600, seed=1, missing=0.15)
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    expected = [[dict(tree.rank(record))[label] for label in tree.classes] for record in records]
    np.testing.assert_allclose(tree.predict_proba(columns), expected)


def test_unseen_words_do_not_cost_rows_times_subtrees(monkeypatch):
    tree = cl.C45Classifier(criterion="gain").fit(*table(20_000, 1000, seed=0)).model_
    assert sum(not child.is_leaf for child in tree.root.children) > 700
    steps, step = [], Router.step

    def counted(self, matrix, rows, nodes, *options):
        steps.append(len(nodes))
        return step(self, matrix, rows, nodes, *options)

    monkeypatch.setattr(Router, "step", counted)
    tree.predict(table(4000, 10**6, seed=1)[0])
    assert sum(steps) < 4000 * 700 / 2  # sending each row alone takes three steps in each subtree
