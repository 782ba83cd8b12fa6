"""What RuleClassifier learns, under each of its settings."""

from itertools import product

import numpy as np
import pytest
from attrs import evolve

import cuelearn as cl
from benchmarks import workloads
from cuelearn.learners.rules import _search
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


@pytest.mark.slow
@pytest.mark.parametrize("conflict", STRATEGIES)
def test_random_labels_seldom_give_a_rule(conflict):
    rng, learner, n_models = np.random.default_rng(1), cl.RuleClassifier(conflict=conflict), 0
    for run in range(20):
        x = {
            **noise_columns(150, rng),
            "n": rng.random(150),
            "word": [f"w{n}" for n in rng.zipf(1.5, 150)],
        }
        n_models += bool(learner.fit(x, rng.integers(2 + run % 2, size=150)).model_.rules)
    assert n_models <= 2


def test_an_ordered_list_goes_from_the_rarest_class_to_the_commonest():
    numbers = np.repeat(np.arange(10), 10)
    labels = np.select([numbers < 6, numbers < 7], ["common", "rare"], "middling")
    model = cl.RuleClassifier(conflict="first", negation=False).fit({"n": numbers}, labels).model_
    assert ([rule.label for rule in model.rules], model.default) == (["rare", "middling"], "common")


@pytest.mark.parametrize("seed", range(4))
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


@pytest.mark.parametrize("conflict", STRATEGIES)
def test_a_new_word_satisfies_a_negation_and_a_missing_one_does_not(conflict, tmp_path):
    tokens = ["but", "so", "say", *(f"word{n}" for n in range(9))] * 10
    labels = ["cue" if token.startswith("word") else "other" for token in tokens]
    learner = cl.RuleClassifier(conflict=conflict, default_class="other")
    model = learner.fit({"token": tokens}, labels).model_
    assert bodies(model) == {(frozenset({"token not in {but, say, so}"}), "cue")}
    cl.save_model(model, tmp_path / "model.json")
    for copy in (model, cl.parse_model(str(model)), cl.load_model(tmp_path / "model.json")):
        assert copy.predict({"token": ["new", "so", None]}).tolist() == ["cue", "other", "other"]
        assert copy.predict_one({"token": "new"}) == "cue"


def test_one_of_two_values_is_named_and_not_negated():
    table = {"word": list("aab" * 20), "tone": list("HL" * 30)}
    model = cl.RuleClassifier().fit(table, list("xyyyxy" * 10)).model_
    assert bodies(model) == {(frozenset({"word = a", "tone = H"}), "x")}


def test_a_list_of_words_pays_however_many_errors_the_table_has():
    rng, word = np.random.default_rng(0), np.arange(75_000) % 15_000
    table, labels = {"word": [f"w{n}" for n in word]}, word % 2 == 0
    learner = cl.RuleClassifier().fit(table, labels ^ (rng.random(len(word)) < 0.08))
    assert learner.score(table, labels) > 0.98


def test_a_list_keeps_conditions_that_matter_only_after_its_earlier_rules():
    rows = np.array(list(product(range(4), repeat=4)) * 2)
    labels = np.digitize(rows[:, :3].min(axis=1) + (rows[:, 3] > 1), [1, 2, 3])
    assert cl.RuleClassifier(conflict="first").fit(rows, labels).score(rows, labels) > 0.97


def test_ripper_uses_sets_only_when_asked():
    table = {"token": list("abcdefg") * 10}, list("xxyyyyy") * 10
    for grouping, wanted in (("auto", {"token = a", "token = b"}), (True, {"token in {a, b}"})):
        learner = cl.RuleClassifier(conflict="first", negation=False, grouping=grouping)
        assert {str(c) for r in learner.fit(*table).model_.rules for c in r.conditions} == wanted


def test_a_rule_may_take_any_of_several_words():
    rng = np.random.default_rng(3)
    texts = [list(rng.choice([f"w{n}" for n in range(30)], 3)) for _ in range(400)]
    labels = [not {"w1", "w2", "w3"}.isdisjoint(words) for words in texts]
    data = cl.Dataset.from_table({"said": list(map(" ".join, texts))}, labels, text=["said"])
    model = cl.RuleClassifier().fit(data).model_
    assert bodies(model) == {(frozenset({"said has any of {w1, w2, w3}"}), True)}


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


@pytest.mark.parametrize("seed", range(40))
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


@pytest.mark.parametrize("conflict", STRATEGIES)
@pytest.mark.parametrize("trained", [np.float32, np.float64])
@pytest.mark.parametrize("default", ["low", "high"])
def test_the_width_of_floats_moves_no_row_across_a_threshold(conflict, trained, default):
    learner = cl.RuleClassifier(conflict=conflict, default_class=default)
    for pair in ([0.7, 0.9], [0.1, 0.2], [0.3, 0.31], [-0.7, -0.6], [1 / 3, 0.33334]):
        learner.fit({"x": np.array(pair * 10, trained)}, ["low", "high"] * 10)
        for asked in (np.float32, np.float64):
            cells = np.array(pair, asked)
            assert learner.predict({"x": cells}).tolist() == ["low", "high"]
            assert [learner.predict_one({"x": cell}) for cell in cells] == ["low", "high"]


def test_a_bound_is_a_short_number_in_the_middle_of_the_gap():
    numbers = [0.10234, 0.21871, 0.79125, 0.93312] * 5
    model = cl.RuleClassifier(default_class="b").fit({"x": numbers}, list("aabb") * 5).model_
    assert bodies(model) == {(frozenset({"x <= 0.5"}), "a")}


@pytest.mark.parametrize("seed", range(6))
def test_smoothing_leaves_no_probability_at_0_and_changes_no_prediction(seed):
    data, _ = table_with_text(seed)
    smooth, raw = (cl.RuleClassifier(smoothing=rows).fit(data) for rows in (4, 0))
    assert smooth.predict_proba(data).min() > 0
    assert smooth.model_.rules == raw.model_.rules
    assert (smooth.classes_[smooth.predict_proba(data).argmax(axis=1)] == raw.predict(data)).all()


def test_a_class_weight_gives_a_rare_class_its_rule():
    table = {"token": ["so"] * 50 + ["and"] * 150}, ["cue"] * 20 + ["word"] * 180
    for class_weight, wanted in ((None, "word"), ("balanced", "cue"), ({"cue": 3}, "cue")):
        learner = cl.RuleClassifier(class_weight=class_weight).fit(*table)
        assert learner.predict({"token": ["so", "and"]}).tolist() == [wanted, "word"]


@pytest.mark.parametrize("conflict", STRATEGIES)
def test_a_size_curve_has_the_errors_of_separate_fits(conflict):
    data = cl.Dataset.from_table(*workloads.cues(200))
    curve = cl.size_curve(cl.RuleClassifier(conflict=conflict), data, sizes=[1, 2, 50], folds=2)
    for size in (1, 2, 50):
        learner = cl.RuleClassifier(conflict=conflict, max_rules=size)
        assert curve[size].error == cl.cross_validate(learner, data, folds=2).error


def test_the_rules_are_listed_as_they_win_and_each_is_needed():
    data = cl.Dataset.from_table(*workloads.mixed_missing(600))
    model = cl.RuleClassifier().fit(data).model_
    accuracies = [rule.accuracy for rule in model.rules]
    assert len(accuracies) > 3
    assert accuracies == sorted(accuracies, reverse=True)

    def scores(rules):
        other = evolve(model, rules=tuple(rules)).recount(data)
        shares = other.predict_proba(data)[np.arange(len(data)), data.class_codes]
        return np.array([(other.predict(data) == data.labels).sum(), np.log(shares).sum()])

    for rule in model.rules:
        assert (scores(r for r in model.rules if r is not rule) < scores(model.rules)).any()


@pytest.mark.parametrize("conflict", STRATEGIES)
def test_a_search_on_samples_finds_planted_rules_and_counts_every_row(conflict, monkeypatch):
    monkeypatch.setattr(_search, "_WHOLE_ROWS", 10_000)
    rng = np.random.default_rng(5)
    x = {**noise_columns(30_000, rng), "n": rng.random(30_000)}
    truth = (x["x0"] == "a") & (x["n"] > 0.4) | (x["x1"] == "b") & (x["x2"] == "c")
    labels = np.where(truth ^ (rng.random(30_000) < 0.1), "yes", "no")
    labels[7] = "lone"
    model = cl.RuleClassifier(conflict=conflict).fit(x, labels).model_
    assert model.n_conditions <= 8
    assert ((model.predict(x) == "yes") == truth).mean() > 0.995
    assert model.rules[0].covered == len(matching(model.rules[0].conditions, x))
