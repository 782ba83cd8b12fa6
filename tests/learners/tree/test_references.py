"""Our trees against those of the original C4.5."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

import cuelearn as cl
from benchmarks import suite
from cuelearn.learners.tree.c45._problem import Pessimism

pytestmark = pytest.mark.slow

SETTINGS = {
    "default": {},
    "grouping": {"grouping": True},
    "min1": {"min_cases": 1},
    "cf10": {"confidence": 0.1},
    "gain": {"criterion": "gain"},
}


def assert_same_node(node, expected, pessimism):
    if "children" not in expected:
        assert node.is_leaf
        assert node.covered == pytest.approx(expected["n"], abs=0.01)
        charge = pessimism.charge(node.covered, node.errors)
        assert charge == pytest.approx(expected["errors"], abs=0.01)
        if str(node.label) != expected["class"]:
            # On a tie C4.5 can print another class than the one it predicts; we show the latter.
            assert node.counts[expected["class"]] == pytest.approx(node.counts[node.label])
        return
    assert node.feature == expected["feature"]
    values = [child.condition.value for child in node.children]
    if "threshold" in expected:
        assert values == [pytest.approx(expected["threshold"], rel=1e-6)] * 2
    elif "groups" in expected:
        assert [list(child.condition.operands) for child in node.children] == expected["groups"]
    else:
        assert values == expected["values"]
    for child, expected_child in zip(node.children, expected["children"], strict=True):
        assert_same_node(child, expected_child, pessimism)


@pytest.mark.parametrize("key", SETTINGS)
@pytest.mark.parametrize("name", suite.SUITE)
def test_the_tree_is_that_of_release_8(shared, name, key):
    data = suite.load(shared, name)
    case = json.loads((shared / "reference" / "c45" / f"{name}.json").read_text())[key]
    case |= case.get("spec", {})
    unpruned = cl.C45Classifier(**SETTINGS[key], prune=False).fit(data).model_
    assert unpruned.n_nodes == case["unpruned_size"]

    learner = cl.C45Classifier(**SETTINGS[key]).fit(data)
    tree, predictions = learner.model_, learner.predict(data)
    assert_same_node(tree.root, case["tree"], Pessimism(learner.confidence))
    assert (tree.n_nodes, tree.n_leaves) == (case["size"], case["leaves"])
    assert 100 * tree.estimated_error == pytest.approx(case["estimated_error"], abs=0.01)
    assert predictions.tolist() == [data.classes[code] for code in case["predictions"]]
    assert (predictions != data.labels).sum() == case["train_errors"]


def test_the_manual_counts_the_trees_that_come_from_an_altered_release_8(shared):
    files = [shared / "reference" / "c45" / f"{name}.json" for name in suite.SUITE]
    sets = [json.loads(file.read_text()) for file in files]
    altered = [cases[key].get("spec", {}) for cases in sets for key in SETTINGS]
    kinds = Counter((bool(spec), "tree" in spec, "predictions" in spec) for spec in altered)
    page = (Path(__file__).parents[3] / "docs" / "c45.md").read_text("utf-8")
    listed = re.search(r"(\d+) of those.*?(\d+) are another.*?and (\d+)", page, re.DOTALL).groups()
    assert list(map(int, listed)) == [kinds[kind] for kind in sorted(kinds)[1:]]
    assert f"**{sum(map(bool, altered))} of them" in page
