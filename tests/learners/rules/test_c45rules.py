"""Our rules against those of the original c4.5rules, and its search against a slow one."""

import json
from itertools import combinations
from math import factorial, log2

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import suite, workloads
from cuelearn.learners.rules import _c45_rules
from cuelearn.learners.rules._row_sets import RowSets
from tests.learners.tree.tables import random_data, random_table

STABLE = (
    "audiology", "autos", "breast-w", "car", "colic", "hypothyroid", "iris", "kr-vs-kp", "lymph",
    "segment", "vote",
)  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize("name", STABLE)
def test_the_rules_are_those_of_release_8(shared, name):
    data = suite.load(shared, name)
    case = json.loads((shared / "reference" / "c45" / f"{name}.json").read_text())["rules"]
    assert case["stable"]
    model = cl.C45RulesClassifier().fit(data).model_

    ours = [
        (rule.label, [(c.feature, c.operator, c.value) for c in rule.conditions])
        for rule in model.rules
    ]
    theirs = [
        (
            rule["class"],
            [(c["feature"], c["op"], pytest.approx(c["value"])) for c in rule["conditions"]],
        )
        for rule in case["rules"]
    ]
    assert ours == theirs
    assert (model.default, model.n_conditions) == (case["default_class"], case["n_conditions"])
    assert model.predict(data).tolist() == [data.classes[code] for code in case["predictions"]]


@pytest.mark.parametrize("seed", range(20))
def test_the_text_read_back_predicts_as_the_model_does(seed):
    columns, labels, weights = random_table(seed, most_rows=300)
    learner = cl.C45RulesClassifier(grouping=seed % 2 == 1, smoothing=seed % 3)
    model = learner.fit(columns, labels, weights).model_
    rng = np.random.default_rng(seed)
    for cells in columns.values():
        stranger = "unseen" if any(isinstance(cell, str) for cell in cells) else 1e6
        for row in range(len(cells)):
            cells[row] = [None, stranger, cells[row]][min(rng.integers(6), 2)]
    assert cl.parse_model(str(model)).predict(columns).tolist() == model.predict(columns).tolist()


def test_many_moves_at_a_time_lose_no_accuracy(monkeypatch):
    table, new = workloads.cues(1500), workloads.cues(3000, seed=1)
    one_by_one = cl.C45RulesClassifier().fit(*table).score(*new)
    monkeypatch.setattr(_c45_rules, "_MOST_MOVED_SINGLY", 10)
    assert cl.C45RulesClassifier().fit(*table).score(*new) > one_by_one - 0.01


def exception_bits(n, errors, expected):
    if expected <= 1e-6:
        return 0 if errors <= 1e-6 else 1e6
    if expected >= n - 1e-6:
        return 0 if errors >= n - 1e-6 else 1e6
    return -errors * log2(expected / n) - (n - errors) * log2(1 - expected / n)


def description_length(rules, data, bits):
    weights = np.ones(len(data)) if data.weights is None else data.weights
    covered = np.array([any(r.rows >> row & 1 for r in rules) for row in range(len(data))])
    own = data.labels == data.classes[0]
    inside, outside, wrong, missed = (
        weights[rows].sum() for rows in (covered, ~covered, covered & ~own, own & ~covered)
    )
    mean = (wrong + missed) / 2
    theory = sum(
        sum(bits[term.condition.feature] for term in rule.body)
        - log2(factorial(len(rule.body) - 1))
        for rule in rules
    )
    return (
        (theory - log2(factorial(len(rules)))) / 2
        + exception_bits(inside, wrong, mean if inside > outside else wrong)
        + exception_bits(outside, missed, missed if inside > outside else mean)
    )


def random_rules(data, cases, seed, number):
    rng = np.random.default_rng(seed)
    conditions = [
        cl.Condition(name, "=" if isinstance(cell, str) else "<=", cell)
        for record in data.records()
        for name, cell in record.items()
        if cell is not None
    ]
    bodies = (rng.choice(len(conditions), rng.integers(1, 3)) for _ in range(number))
    rules = (cases.draft(tuple(cases.term(conditions[n]) for n in body), 0) for body in bodies)
    return list(dict.fromkeys(rules))


@pytest.mark.parametrize("n_rules", [6, 25, 60])
@pytest.mark.parametrize("seed", range(10))
def test_the_subset_is_the_cheapest_or_of_many_rules_a_local_minimum(seed, n_rules, monkeypatch):
    monkeypatch.setattr(_c45_rules, "_MOST_MOVED_SINGLY", 25)
    data = random_data(seed)
    cases = RowSets(data)
    rules, bits = random_rules(data, cases, seed, n_rules), _c45_rules.condition_bits(cases, False)
    kept = _c45_rules.cheapest_subset(rules, cases, bits, np.random.default_rng(0))
    rivals = (
        [subset for size in range(len(rules) + 1) for subset in combinations(rules, size)]
        if len(rules) <= 10
        else [set(kept) ^ {rule} for rule in rules]
    )
    least = min(description_length(rival, data, bits) for rival in rivals)
    assert description_length(kept, data, bits) <= least + 1e-6


def test_the_earliest_harmful_rule_is_dropped_until_none_is_left():
    n_dropped = 0
    for seed in range(30):
        data = random_data(seed)
        cases, rng = RowSets(data), np.random.default_rng(seed)
        drafts = random_rules(data, cases, seed, 25)
        rules = [rule._replace(label=int(rng.integers(2))) for rule in drafts]
        polished = _c45_rules._polished(rules, 0, cases)
        while harmful := [n for n, gain in enumerate(cases.benefits(rules, 0)) if gain < -1e-9]:
            del rules[harmful[0]]
            n_dropped += 1
        assert polished == rules
    assert n_dropped > 50
