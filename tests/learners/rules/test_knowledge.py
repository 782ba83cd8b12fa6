"""Prior knowledge and caps hold in the final model."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import cuelearn as cl
from tests.learners.rules.tables import matching, single_conditions, table_with_text

OPERATORS = ["=", "!=", "in", "not in", "<=", ">=", "has", "lacks", "has any of"]
NEGATIONS = {"!=", "not in", "lacks", "has none of"}

tables = st.integers(0, 10_000).map(table_with_text)
searches = st.fixed_dictionaries(
    {
        "conflict": st.sampled_from(["most_accurate", "first"]),
        "negation": st.booleans(),
        "grouping": st.sampled_from([False, True, "auto"]),
        "prune": st.booleans(),
        "max_conditions": st.none() | st.integers(2, 4),
        "max_rules": st.none() | st.integers(2, 5),
        "random_state": st.integers(0, 3),
    }
)


def some(items, most=3):
    return st.lists(st.sampled_from(list(items)), max_size=most, unique=True)


def given_rules(data, columns):
    conditions = st.sampled_from(list(single_conditions(data, columns)))
    body = st.lists(conditions, min_size=1, max_size=2, unique_by=lambda c: c.feature).map(tuple)
    return st.lists(
        st.builds(cl.Rule, body, st.sampled_from(data.classes)), max_size=2, unique=True
    )


def fit(data, search, **knowledge):
    model = cl.RuleClassifier(**search, knowledge=cl.Knowledge(**knowledge)).fit(data).model_
    assert len(model.rules) <= (search["max_rules"] or np.inf)
    for rule in model.rules:
        assert 0 < sum(c.size for c in rule.conditions) <= (search["max_conditions"] or np.inf)
    return model


@pytest.mark.slow
@settings(max_examples=50)
@given(tables, searches, st.data())
def test_every_rule_obeys_all_constraints_at_once(table, search, draws):
    (data, columns), draw = table, draws.draw
    names, label = data.feature_names, draw(st.sampled_from(data.classes))
    allowed = draw(st.none() | st.lists(st.sampled_from(names), min_size=1))
    no_features, no_operators = draw(some(names, 1)), draw(some(OPERATORS))
    no_conditions = draw(some(single_conditions(data, columns), 6))
    requires = draw(st.dictionaries(st.sampled_from(names), some(names, 2), max_size=2))
    model = fit(
        data,
        search,
        refine=draw(given_rules(data, columns)),
        allow=allowed and {label: allowed},
        forbid={label: no_features + no_operators, None: no_conditions},
        requires=requires,
        prefer=draw(some(names)),
    )
    for rule in model.rules:
        tested = {condition.feature for condition in rule.conditions}
        assert all(set(requires.get(name, ())) <= tested for name in tested)
        assert not set(rule.conditions) & set(no_conditions)
        if rule.label == label:
            assert tested <= set(allowed or names) - set(no_features)
            assert not {condition.operator for condition in rule.conditions} & set(no_operators)


@settings(max_examples=30)
@given(tables, searches, st.data())
def test_kept_rules_stay_as_given_and_settings_bind_the_others(table, search, draws):
    data, columns = table
    kept = [(rule.conditions, rule.label) for rule in draws.draw(given_rules(data, columns))]
    model = fit(data, search, keep=[cl.Rule(*rule) for rule in kept])
    found = [(rule.conditions, rule.label) for rule in model.rules]
    assert set(kept) <= set(found)
    if search["conflict"] == "first":
        assert found[: len(kept)] == kept
    learned = {c.operator for body, _ in set(found) - set(kept) for c in body}
    assert search["negation"] or not learned & NEGATIONS
    assert search["grouping"] or not learned & {"in", "not in", "has any of", "has none of"}


@settings(max_examples=30)
@given(tables, searches, st.data())
def test_only_listed_conditions_are_used(table, search, draws):
    data, columns = table
    listed = draws.draw(
        st.lists(st.sampled_from(list(single_conditions(data, columns))), max_size=9)
    )
    model = fit(data, search, allow=listed)
    assert {condition for rule in model.rules for condition in rule.conditions} <= set(listed)


@pytest.fixture(scope="module")
def cues():
    """A cue is first and low. `initial` repeats `position`, but for a few rows."""
    rng = np.random.default_rng(0)
    columns = {"position": rng.integers(1, 4, 600), "accent": rng.choice(["H", "L"], 600)}
    columns["initial"] = (columns["position"] == 1) ^ (rng.random(600) < 0.02)
    is_cue = (columns["position"] == 1) & (columns["accent"] == "L")
    return cl.Dataset.from_table(columns, np.where(is_cue, "discourse", "sentential")), columns


def learn(data, conflict="most_accurate", **knowledge):
    learner = cl.RuleClassifier(conflict=conflict, knowledge=cl.Knowledge(**knowledge))
    return learner.fit(data).model_


@pytest.mark.parametrize("conflict", ["most_accurate", "first"])
def test_a_rule_to_refine_leads_to_what_greedy_search_misses(conflict):
    bits = np.random.default_rng(0).integers(2, size=(600, 40))
    columns = {f"b{place}": column for place, column in enumerate(bits.T)}
    data = cl.Dataset.from_table(columns, bits[:, :4].sum(axis=1) % 2)

    def bodies(**knowledge):
        rules = learn(data, conflict, **knowledge).rules
        return [list(map(str, rule.conditions)) for rule in rules if rule.errors == 0]

    wanted = ["b0 <= 0", "b1 <= 0", "b2 <= 0", "b3 >= 1"]
    assert sorted(wanted) not in map(sorted, bodies())
    assert wanted in bodies(refine="if b0 <= 0 and b1 <= 0 and b2 <= 0 then 1")


@pytest.mark.parametrize("conflict", ["most_accurate", "first"])
def test_a_preferred_feature_is_used_before_a_slightly_better_one(conflict):
    rng = np.random.default_rng(0)
    good = rng.random(600) < 0.4
    labels = good ^ (rng.random(600) < 0.1)
    better = np.where(np.arange(600) < 8, labels, good)
    assert (better != good).any()
    data = cl.Dataset.from_table({"better": better, "good": good}, labels)
    assert list(learn(data, conflict).features_used) == ["better"]
    assert "good" in learn(data, conflict, prefer="good").features_used


@pytest.mark.parametrize("conflict", ["most_accurate", "first"])
def test_a_preferred_feature_that_is_noise_is_passed_over(conflict):
    rng = np.random.default_rng(0)
    columns = {"signal": rng.random(5000) < 0.4, "noise": rng.random(5000)}
    data = cl.Dataset.from_table(columns, columns["signal"] ^ (rng.random(5000) < 0.1))
    assert learn(data, conflict, prefer="noise").rules[0].conditions[0].feature == "signal"


def test_a_forbidden_condition_does_not_return_in_other_words(cues):
    banned = matching([cl.Condition("position", "<", 2)], cues[1])
    model = learn(cues[0], forbid="position < 2")
    assert model.rules
    assert all(matching([c], cues[1]) != banned for rule in model.rules for c in rule.conditions)


def test_knowledge_serves_folds_and_feature_sets_that_lack_what_it_names():
    columns = {"token": ["now"] + ["so", "and"] * 15, "n": list(range(31))}
    data = cl.Dataset.from_table(columns, ["cue"] + ["cue", "word"] * 15)
    learner = cl.RuleClassifier(knowledge=cl.Knowledge(keep="if token = now then cue"))
    assert cl.cross_validate(learner, data).error == 0
    found = cl.compare({"rules": learner}, data, feature_sets={"n": ["n"], "token": ["token"]})
    assert [row["error"] == 0 for row in found.to_records()][-2:] == [False, True]


WORDS = {"token": ["well", "so", "and", "or", "but"] * 12}, ["cue", "cue", "x", "x", "x"] * 12


@pytest.mark.parametrize("conflict", ["most_accurate", "first"])
def test_knowledge_may_name_words_that_training_never_saw(conflict):
    model = learn(
        cl.Dataset.from_table(*WORDS),
        conflict,
        keep="if token in {anyway, now} then cue",
        refine="if token = okay then cue",
        forbid="token = like",
    )
    words = {"token": ["anyway", "so", "and"]}
    assert model.predict(words).tolist() == ["cue", "cue", "x"]
    assert cl.parse_model(str(model)).predict(words).tolist() == ["cue", "cue", "x"]


def test_a_new_word_that_is_nearly_a_known_one_gets_a_warning():
    with pytest.warns(cl.CuelearnWarning, match="'wel'.*Did you mean 'well'") as caught:
        learn(cl.Dataset.from_table(*WORDS), keep="if token = wel then cue")
    assert caught[0].filename == __file__


def test_declared_values_are_all_that_knowledge_may_name(tmp_path):
    header = "@relation r\n@attribute token {so,and}\n@attribute class {cue,x}\n@data\n"
    (tmp_path / "words.arff").write_text(f"{header}so,cue\nand,x\n")
    data = cl.read_dataset(tmp_path / "words.arff")
    with pytest.raises(cl.SettingError, match="'token' has no value 'anyway'"):
        learn(data, keep="if token = anyway then cue")


@pytest.mark.parametrize(("grouping", "operators"), [("auto", {"in"}), (True, {"not in"})])
def test_only_grouping_that_is_asked_for_gets_round_a_forbidden_operator(grouping, operators):
    knowledge = cl.Knowledge(forbid="!=")
    learner = cl.RuleClassifier(grouping=grouping, default_class="cue", knowledge=knowledge)
    assert {c.operator for r in learner.fit(*WORDS).model_.rules for c in r.conditions} == operators


def test_a_test_for_a_missing_value_can_be_allowed():
    data = cl.Dataset.from_table({"accent": ["H", "L", None] * 10}, list("xxy") * 10)
    (rule,) = learn(data, allow="accent has no value").rules
    assert str(rule) == "if accent has no value then y  [y: 10]"


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"forbid": "postion"}, "forbid.*Did you mean 'position'"),
        ({"allow": {"discours": "accent"}}, "allow.*Did you mean 'discourse'"),
        ({"forbid": "accent = l"}, "Did you mean 'L'"),
        ({"forbid": "accent = L and position <= 1"}, "one by one"),
        ({"prefer": "acent"}, "prefer.*Did you mean 'accent'"),
        ({"requires": ["accent"]}, "Expected a dict"),
        ({"keep": "if accent = L discourse"}, "keep: line 1, column 1[45]"),
        ({"refine": [3]}, "Expected a rule's text"),
        ({"keep": "if accent = L then discourse", "forbid": "accent"}, "cannot be kept"),
        ({"keep": "if accent = L then discourse", "requires": {"accent": "initial"}}, "requires"),
    ],
)
def test_bad_knowledge_is_explained(cues, knowledge, message):
    with pytest.raises(cl.SettingError, match=message):
        learn(cues[0], **knowledge)


def test_caps_below_the_kept_rules_are_refused(cues):
    rules = ["if accent = L and position = 1 then discourse", "if accent = H then sentential"]
    for cap in ("max_rules", "max_conditions"):
        with pytest.raises(cl.SettingError, match=f"{cap} is 1"):
            cl.RuleClassifier(knowledge=cl.Knowledge(keep=rules), **{cap: 1}).fit(cues[0])
