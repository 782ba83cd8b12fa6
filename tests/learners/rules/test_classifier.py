"""What RuleClassifier learns, under each of its settings."""

from itertools import product

import numpy as np
import pytest

import cuelearn as cl
from tests.learners.rules.tables import matching, table_with_text, weight_of

STRATEGIES = ["most_accurate", "first"]


def bodies(model):
    return {(frozenset(map(str, rule.conditions)), rule.label) for rule in model.rules}


def noise_columns(n, rng):
    return {f"x{place}": rng.choice(list("abc"), n) for place in range(5)}


@pytest.mark.parametrize("conflict", STRATEGIES)
def test_planted_rules_are_found_through_label_noise(conflict):
    rng = np.random.default_rng(0)
    x = noise_columns(3000, rng)
    truth = (x["x0"] == "a") & (x["x1"] == "b") | (x["x2"] == "c") & (x["x3"] == "a")
    labels = truth ^ (rng.random(3000) < 0.05)
    model = cl.RuleClassifier(conflict=conflict).fit(x, labels).model_
    assert bodies(model) == {
        (frozenset({"x0 = a", "x1 = b"}), True),
        (frozenset({"x2 = c", "x3 = a"}), True),
    }
    assert (model.default, model.conflict) == (False, conflict)


@pytest.mark.parametrize("conflict", STRATEGIES)
def test_pure_noise_gives_next_to_no_rules(conflict):
    rng = np.random.default_rng(1)
    x, labels = noise_columns(1000, rng), rng.random(1000) < 0.3
    pruned, unpruned = (
        cl.RuleClassifier(conflict=conflict, prune=prune).fit(x, labels).model_.n_conditions
        for prune in (True, False)
    )
    assert pruned < unpruned / 10


def test_an_ordered_list_goes_from_the_rarest_class_to_the_commonest():
    numbers = np.repeat(np.arange(10), 10)
    labels = np.select([numbers < 6, numbers < 7], ["common", "rare"], "middling")
    model = cl.RuleClassifier(conflict="first", negation=False).fit({"n": numbers}, labels).model_
    assert ([rule.label for rule in model.rules], model.default) == (["rare", "middling"], "common")


@pytest.mark.parametrize("seed", range(10))
def test_no_rule_of_a_list_is_wrong_about_most_rows_that_reach_it(seed):
    bits = np.random.default_rng(seed).integers(2, size=(600, 12))
    model = cl.RuleClassifier(conflict="first").fit(bits, bits[:, :4].sum(axis=1) % 2).model_
    assert [rule for rule in model.rules if 2 * rule.errors >= rule.covered] == []


def test_two_bounds_print_as_one_range():
    numbers = np.tile(np.arange(20), 10)
    model = cl.RuleClassifier().fit({"n": numbers}, (numbers >= 5) & (numbers <= 8)).model_
    assert str(model).startswith("if 5 <= n <= 8 then true")
    assert model.n_conditions == 2


@pytest.mark.parametrize("conflict", STRATEGIES)
def test_grouping_tests_a_set_of_values(conflict):
    rng = np.random.default_rng(2)
    tokens = rng.choice(["now", "ok", "so", "and", "but", "like", "say", "or"], 800)
    x = {"token": tokens, "first": rng.random(800) < 0.5}
    labels = np.isin(tokens, ["now", "ok", "so"]) & x["first"]
    (rule,) = cl.RuleClassifier(conflict=conflict, grouping=True).fit(x, labels).model_.rules
    assert cl.Condition("token", "in", ("now", "ok", "so")) in rule.conditions
    assert (
        len(cl.RuleClassifier(conflict=conflict, grouping=False).fit(x, labels).model_.rules) == 3
    )


def test_a_rule_may_need_one_word_and_lack_another():
    rng = np.random.default_rng(3)
    texts = [list(rng.choice([f"w{n}" for n in range(12)], 4)) for _ in range(600)]
    labels = ["w1" in words and "w2" not in words for words in texts]
    data = cl.Dataset.from_table({"said": list(map(" ".join, texts))}, labels, text=["said"])
    learner = cl.RuleClassifier().fit(data)
    assert bodies(learner.model_) == {(frozenset({"said has w1", "said lacks w2"}), True)}
    said = ["new w1", "w1 w2", None]
    assert [learner.predict_one({"said": text}) for text in said] == [True, False, False]


@pytest.mark.parametrize("conflict", STRATEGIES)
def test_without_pruning_the_rules_fit_any_consistent_table(conflict):
    rows = np.array(list(product(range(2), repeat=6)))
    for labels in (rows.sum(axis=1) % 2, np.random.default_rng(4).integers(3, size=len(rows))):
        learner = cl.RuleClassifier(conflict=conflict, prune=False).fit(rows, labels)
        assert learner.predict(rows).tolist() == labels.tolist()


@pytest.mark.parametrize("conflict", STRATEGIES)
@pytest.mark.parametrize("prune", [True, False])
def test_the_default_class_gets_no_rules(conflict, prune):
    numbers = np.tile(np.arange(10), 10)
    learner = cl.RuleClassifier(conflict=conflict, prune=prune, default_class="rare")
    model = learner.fit({"n": numbers}, np.where(numbers < 2, "rare", "common")).model_
    assert (bodies(model), model.default) == ({(frozenset({"n >= 2"}), "common")}, "rare")


def random_learner(seed):
    flags = np.random.default_rng([seed, 3]).random(4) < [0.5, 0.7, 0.5, 0.7]
    is_first, negation, grouping, prune = flags.tolist()
    return cl.RuleClassifier(
        conflict=STRATEGIES[is_first], negation=negation, grouping=grouping, prune=prune
    )


@pytest.mark.parametrize("seed", range(80))
def test_no_condition_is_redundant_and_the_counts_are_true(seed):
    data, columns = table_with_text(seed)
    model = random_learner(seed).fit(data).model_
    unmatched = set(range(len(data)))
    for rule in (*model.rules, model.default_rule):
        met = matching(rule.conditions, columns)
        for place in range(len(rule.conditions) if len(rule.conditions) > 1 else 0):
            assert matching(rule.conditions[:place] + rule.conditions[place + 1 :], columns) != met
        counted = met & unmatched if model.conflict == "first" or not rule.conditions else met
        wrong = {row for row in counted if data.labels[row] != rule.label}
        assert rule.covered == pytest.approx(weight_of(counted, data))
        assert rule.errors == pytest.approx(weight_of(wrong, data), abs=1e-9)
        unmatched -= met


@pytest.mark.parametrize("learner", [cl.RuleClassifier(), cl.C45RulesClassifier()], ids=repr)
@pytest.mark.parametrize(
    ("cells", "labels"), [("abab", "xxxx"), ("aaaaa", "yxxyx"), ([None] * 3, "yxx")]
)
def test_one_class_or_a_constant_column_leaves_only_the_default(learner, cells, labels):
    model = learner.fit({"only": list(cells)}, list(labels)).model_
    assert (model.rules, model.default) == ((), "x")


def test_an_unknown_default_class_gets_the_nearest_match():
    with pytest.raises(cl.SettingError, match="Did you mean 'rare'"):
        cl.RuleClassifier(default_class="rar").fit({"n": [1, 2]}, ["rare", "common"])
