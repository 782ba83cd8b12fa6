"""Every way to predict agrees with a slow, obvious one."""

import copy
import math
import operator
import pickle

import attrs
import numpy as np
import pytest
from hypothesis import given, settings

import cuelearn as cl
from cuelearn.data._values import as_tokens
from tests.models.strategies import chain, models, records_for

MEANINGS = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "in": lambda x, s: x in s, "not in": lambda x, s: x not in s,
    "has": lambda x, word: word in as_tokens(x, ""),
    "lacks": lambda x, word: word not in as_tokens(x, ""),
    "has any of": lambda x, words: any(word in as_tokens(x, "") for word in words),
    "has none of": lambda x, words: all(word not in as_tokens(x, "") for word in words),
    "has no value": lambda x, _: False, "has a value": lambda x, _: True,
}  # fmt: skip


def holds(condition, record, schema):
    cell, feature = record[condition.feature], schema.feature(condition.feature)
    if cell is None or cell != cell or (feature.kind == "nominal" and cell not in feature.values):
        return condition.operator == "has no value"
    return MEANINGS[condition.operator](cell, condition.value)


def shares(label, counts, classes):
    weights = {**dict.fromkeys(classes, 0.0), **dict(counts or ())}
    weights[label] = max(weights.values()) or 1.0
    return np.array([weights[c] for c in classes]) / sum(weights.values())


def leaves(node, record, model, above=()):
    """Yield each leaf that a record reaches, as its path from the root, and its weight."""
    path = (*above, node)
    for child in node.children:
        if child.is_else or holds(child.condition, record, model.schema):
            yield from leaves(child, record, model, path)
            return
    if node.is_leaf:
        yield path, 1.0
    weights = [child.covered if node.covered else 1 for child in node.children]
    for child, weight in zip(node.children, weights, strict=True):
        for end, part in leaves(child, record, model, path) if weight else ():
            yield end, part * weight / sum(weights)


def ahead(probabilities, place):
    others = np.delete(probabilities, place).max()
    probabilities[place] = max(probabilities[place], others * (1 + 1e-6))
    return probabilities / probabilities.sum()


def smoothed(path, model):
    shares = np.full(len(model.classes), 1 / len(model.classes))
    for node in path:
        counts = np.array([node.counts.get(label, 0) for label in model.classes])
        shares = (counts + model.smoothing * shares) / (node.covered + model.smoothing)
        shares = np.maximum(shares, 1e-12)
    return ahead(shares, model.classes.index(path[-1].label))


def by_tree(record, model):
    reached = list(leaves(model.root, record, model))
    if not model.smoothing:
        return sum(w * shares(end.label, end.counts, model.classes) for (*_, end), w in reached)
    winner = attrs.evolve(model, smoothing=0.0).predict_one(record)
    blended = sum(weight * smoothed(path, model) for path, weight in reached)
    return ahead(blended, model.classes.index(winner))


def by_rules(record, model):
    matching = [r for r in model.rules if all(holds(c, record, model.schema) for c in r.conditions)]
    merit = (lambda rule: 0) if model.conflict == "first" else (lambda rule: rule.accuracy)
    rule = max(matching, key=merit, default=model.default_rule)
    return shares(rule.label, rule.counts, model.classes)


def with_weighted_counts(model):
    """Return the model that class weights stand for."""
    factors = {label: model.class_weights.get(label, 1) for label in model.schema.classes}
    if not model.class_weights:
        return model
    if isinstance(model, cl.Tree):
        return attrs.evolve(model, counts=model._counts * [*factors.values()], class_weights={})
    *rules, default = (
        attrs.evolve(rule, counts=tuple((c, n * factors[c]) for c, n in rule.counts))
        for rule in (*model.rules, model.default_rule)
    )
    return cl.RuleSet(model.schema, tuple(rules), default, model.conflict)


@settings(max_examples=120)
@given(models)
def test_tables_records_ranks_and_explanations_agree_with_the_definition(model):
    plain = with_weighted_counts(model)
    records = records_for(model)
    probabilities, labels = model.predict_proba(records), model.predict(records).tolist()
    for record, row, label in zip(records, probabilities, labels, strict=True):
        is_tree = isinstance(model, cl.Tree)
        expected = by_tree(record, plain) if is_tree else by_rules(record, plain)
        assert np.allclose(row, expected, rtol=0, atol=1e-12)
        assert row[model.classes.index(label)] >= row.max() - 1e-9
        ranking, explanation = model.rank(record), model.explain(record)
        assert model.predict_one(record) == ranking[0][0] == explanation.label == label
        assert np.allclose([dict(ranking)[c] for c in model.classes], row, rtol=0, atol=1e-12)
        assert math.fsum(explanation.weights) == pytest.approx(1)
        if not explanation.unknown and "never seen" not in record.values():
            (rule,) = explanation.rules
            assert all(holds(condition, record, model.schema) for condition in rule.conditions)


@settings(max_examples=20)
@given(models)
def test_a_model_that_has_predicted_can_be_copied_and_pickled(model):
    records = records_for(model)
    labels = list(map(model.predict_one, records))
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert twin == model and hash(twin) == hash(model)
        assert list(map(twin.predict_one, records)) == labels


def test_depth_is_not_limited_by_recursion():
    tree = chain(2000)
    assert (tree.n_nodes, tree.n_leaves, tree.depth) == (4001, 2001, 2000)
    assert tree.predict_one({"x": 1999}) == tree.explain({"x": 1999}).label == "odd"
    assert tree.predict({"x": [1998, 1999, None]}).tolist() == ["even", "odd", "even"]
    assert tree.recount({"x": [1998, 1999]}, ["even", "odd"]).root.covered == 2


RULES = "if (x > 1) and (pos = n) then a  [a: 6, b: 3, c: 1]\ndefault b"
TREE = "if x > 1 then\n if pos = n then a [a: 6, b: 3, c: 1]\n else b\nelse b"


@pytest.mark.parametrize("text", [RULES, TREE])
class TestOneRecord:
    def test_rank_keeps_the_allowed_classes_without_rescaling(self, text):
        model, record = cl.parse_model(text), {"x": 2, "pos": "n"}
        assert model.rank(record) == [("a", 0.6), ("b", 0.3), ("c", 0.1)]
        assert model.rank(record, allowed=["c", "b"]) == [("b", 0.3), ("c", 0.1)]
        with pytest.raises(cl.DataError, match=r"no class 'B'. Did you mean 'b'"):
            model.rank(record, allowed=["B"])

    def test_a_key_is_needed_only_when_it_is_tested(self, text):
        model = cl.parse_model(text)
        assert model.predict_one({"x": 0}) == model.explain({"x": 0}).label == "b"
        for ask in (model.predict_one, model.rank, model.explain):
            with pytest.raises(cl.DataError, match=r"no key 'pos'.*Did you mean 'pso'"):
                ask({"x": 2, "pso": "n"})

    @pytest.mark.parametrize(
        ("record", "message"),
        [
            ([2, "n"], "must be a dict"),
            (None, "must be a dict"),
            ({"x": "two", "pos": "n"}, "'two' is not a number"),
            ({"x": math.inf, "pos": "n"}, "infinite"),
            ({"x": 10**400, "pos": "n"}, "infinite"),
            ({"x": 2, "pos": ["n"]}, "a list"),
        ],
    )
    def test_a_bad_record_is_refused(self, text, record, message):
        with pytest.raises(cl.DataError, match=message):
            cl.parse_model(text).predict_one(record)

    def test_numpy_scalars_and_a_row_of_a_dataframe_are_records_too(self, text):
        pandas = pytest.importorskip("pandas")
        model = cl.parse_model(text)
        assert model.predict_one({"x": np.float32(2), "pos": np.str_("n")}) == "a"
        assert model.explain(pandas.Series({"x": 2, "pos": "n"})).label == "a"
        assert model.rank({"x": pandas.NA, "pos": pandas.NA}) == model.rank(
            {"x": None, "pos": None}
        )

    def test_no_rows_give_no_predictions(self, text):
        assert cl.parse_model(text).predict_proba([]).shape == (0, 3)
