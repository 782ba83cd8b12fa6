"""What a tree or a rule set says about its predictions, its features and new data."""

import math

import pytest

import cuelearn as cl
from tests.models import kinds

X = {"x": [1, 1, 2, 2, 3, 3, 3, 3], "pos": ["n", "v"] * 4, "unused": [0] * 8}
DATA = cl.Dataset.from_table(X, list("aaabbbab"))
TREE = """
if x <= 1 then a
else
    if x <= 2 then
        if pos = n then a
        else b
    else b
"""
RULES = "if x >= 2 then b\nif pos = n and x <= 2 then a\ndefault a\nconflicts: "


def counted(text):
    return cl.parse_model(text, DATA).recount(DATA)


def test_a_path_is_one_rule_without_its_looser_bounds():
    assert str(counted(TREE).explain({"x": 3})).splitlines() == [
        "b  (b 75.0%, a 25.0%)",
        "  by: if x > 2 then b  [b: 3, a: 1]",
    ]


def test_an_unknown_value_follows_every_path():
    explanation = counted(TREE).explain({"x": None, "pos": "adj"})
    assert explanation.unknown == (("x", None), ("pos", "adj"))
    assert str(explanation).splitlines() == [
        "a  (a 50.0%, b 50.0%)",
        "  50.0% by: if x > 2 then b  [b: 3, a: 1]",
        "  25.0% by: if x <= 1 then a  [a: 2]",
        "  12.5% by: if (1 < x <= 2) and (pos = n) then a  [a: 1]",
        "  12.5% by: if (1 < x <= 2) and (pos != n) then b  [b: 1]",
        "  x is unknown, so every branch on it was followed, in proportion to its counts.",
        "  pos is 'adj', which the model has not seen, so every branch on it was followed, in "
        "proportion to its counts.",
    ]


def test_the_rules_that_lost_a_conflict_are_shown():
    record = {"x": 2, "pos": "n"}
    assert str(counted(RULES + "most accurate").explain(record)).splitlines() == [
        "a  (a 100.0%)",
        "  by: if (pos = n) and (x <= 2) then a  [a: 2]",
        "  overruled: if x >= 2 then b  [b: 4, a: 2]",
        "  The most accurate rule wins.",
    ]
    first = counted(RULES + "first")
    assert first.explain(record).overruled == (first.rules[1],)


def test_the_default_is_explained():
    assert str(counted(RULES + "first").explain({"x": None, "pos": "v"})).splitlines()[1:] == [
        "  by: default a  [a: 1]",
        "  x is unknown, so every condition on it failed.",
    ]


def test_a_long_explanation_is_cut_in_print_only():
    rules = "".join(f"if x > 0 then c{n}\n" for n in range(20))
    explanation = cl.parse_model(rules + "default a").explain({"x": 1})
    assert len(explanation.overruled) == 19 and "and 11 more" in str(explanation)


def test_a_trees_importances_are_its_shares_of_information_gain():
    def bits(*counts):
        return sum(-n * math.log2(n / sum(counts)) for n in counts)

    by_pos, by_x = bits(1, 1), bits(4, 4) - bits(1, 1) - bits(1, 3)
    total = by_x + by_pos
    importances = counted(TREE).feature_importances
    assert importances == pytest.approx({"x": by_x / total, "pos": by_pos / total, "unused": 0})
    assert list(importances) == ["x", "pos", "unused"]


def test_a_large_rule_that_says_nothing_new_has_no_importance():
    rules = cl.parse_model(
        "if strong = y and also = y then a [a: 40]\n"
        "if idle = y then b [a: 300, b: 700]\n"
        "default b [a: 260, b: 700]"
    )
    importances = rules.feature_importances
    assert importances == pytest.approx({"strong": 0.5, "also": 0.5, "idle": 0}, abs=1e-6)


def test_importances_need_counts():
    with pytest.raises(cl.ModelError, match="recount"):
        _ = cl.parse_model(TREE).feature_importances


def test_a_learner_has_importances_in_column_order_if_its_model_has_any():
    learner = cl.C45Classifier().fit({"noise": [0] * 4, "x": [1, 2, 3, 4]}, list("aabb"))
    assert learner.feature_importances_.tolist() == [0, 1]
    assert not hasattr(cl.MemoryClassifier().fit(DATA), "feature_importances_")


def test_an_ordered_rule_counts_only_the_rows_that_reach_it():
    first, unordered = counted(RULES + "first"), counted(RULES + "most accurate")
    assert [(rule.covered, rule.errors) for rule in first.rules] == [(6, 2), (1, 0)]
    assert [(rule.covered, rule.errors) for rule in unordered.rules] == [(6, 2), (2, 0)]


@pytest.mark.parametrize("name", ["tree", "unordered-rules"])
def test_recounting_the_training_rows_gives_the_learned_counts(name):
    model = kinds.models()[name]
    assert str(model.recount(kinds.data())) == str(model)


@pytest.mark.parametrize("text", ["if x > 1 then a\nelse b", "if x > 1 then a\ndefault b"])
def test_recounting_keeps_the_labels_and_takes_weights_and_new_classes(text):
    model = cl.parse_model(text).recount({"x": [2, 2, 0]}, ["a", "c", "b"], [1, 3, 2])
    assert "then a  [c: 3, a: 1]" in str(model) and model.classes == ("a", "b", "c")
    assert model.rank({"x": 2}) == [("a", 0.5), ("c", 0.5), ("b", 0.0)]


def test_recounting_gives_a_test_its_heaviest_class_but_a_leaf_keeps_its_own():
    tree = cl.parse_model("if x > 1 then\n  if x > 2 then a\n  else a\nelse b")
    counted = tree.recount({"x": [1, 2, 3]}, ["b", "b", "b"])
    assert [node.label for node in tree.nodes()] == list("aaaab")
    assert [node.label for node in counted.nodes()] == list("bbaab")
