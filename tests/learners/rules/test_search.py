"""The kernels of the rule learners against slow, obvious versions."""

from itertools import combinations
from math import factorial, inf, log2

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.learners.rules._row_sets import RowSets
from cuelearn.learners.rules.c45rules._subsets import cheapest_subset, condition_bits
from cuelearn.learners.rules.growth import _refinements, _slots
from cuelearn.learners.rules.growth._language import Language, Limits
from cuelearn.learners.rules.unordered import _selection
from cuelearn.learners.rules.unordered._candidates import Pool, Prices
from tests.learners.rules.tables import matching, single_conditions, table_with_text, weight_of


def as_bits(rows):
    return sum(1 << row for row in rows)


def as_set(bits):
    return {row for row in range(bits.bit_length()) if bits >> row & 1}


def members(data, label):
    return set(np.flatnonzero(data.labels == data.classes[label]).tolist())


def foil_gain(met, positives, negatives, data):
    if not met & positives or negatives <= met:
        return -inf
    p, n, p0, n0 = (
        weight_of(rows, data) for rows in (met & positives, met & negatives, positives, negatives)
    )
    return p * (log2((p + 1) / (p + n + 1)) - log2((p0 + 1) / (p0 + n0 + 1)))


def best_offer(data, positives, negatives, negation=True, grouping=False, is_exact=True):
    cases, slots = RowSets(data), _slots.Slots(data, is_exact)
    limits = Limits(negation, grouping, False, None, cl.Knowledge()._checked(data.schema, None))
    language = Language(cases, slots, limits, data.classes[0])
    rows = as_bits(positives), as_bits(negatives)
    return _refinements.Refinements(language, *rows, inf, np.random.default_rng(0)).best(None)


def some_rows(data, seed):
    rows = set(np.flatnonzero(np.random.default_rng(seed).random(len(data)) < 0.7).tolist())
    return rows & members(data, 0), rows - members(data, 0)


@pytest.mark.parametrize("counting", [{}, {"_SPARSE_RATIO": 0}, {"_BLOCK_CELLS": 1}], ids=str)
@pytest.mark.parametrize("seed", range(20))
def test_the_condition_offered_has_the_highest_gain(monkeypatch, counting, seed):
    for name, value in counting.items():
        monkeypatch.setattr(_slots, name, value)
    (data, columns), negation = table_with_text(seed), bool(seed % 3)
    positives, negatives = some_rows(data, seed)
    highest = max(
        foil_gain(matching([condition], columns), positives, negatives, data)
        for condition in single_conditions(data, columns)
        if negation or condition.operator not in ("!=", "lacks")
    )
    offer = best_offer(data, positives, negatives, negation)
    if highest <= 0:  # a test that no row here passes, or fails, need not be offered
        assert offer is None or offer.gain <= 1e-9
        return
    met = matching([offer.condition], columns)
    assert offer.gain == pytest.approx(highest)
    assert foil_gain(met, positives, negatives, data) == pytest.approx(highest)


@pytest.mark.parametrize("seed", range(20))
def test_a_set_is_offered_at_its_gain_and_charged_for_its_further_values(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(10, size=400)
    columns = {"token": [f"w{code}" if code else None for code in codes]}
    labels = (codes > rng.integers(3, 8)) ^ (rng.random(400) < 0.1)
    data = cl.Dataset.from_table(columns, labels, sample_weight=rng.random(400) + 0.5)
    positives, negatives = some_rows(data, seed)
    offer = best_offer(data, positives, negatives, grouping=True)
    met = matching([offer.condition], columns)
    assert offer.gain == pytest.approx(foil_gain(met, positives, negatives, data))
    assert offer.gain > offer.score > best_offer(data, positives, negatives).gain


@pytest.mark.parametrize("seed", range(10))
def test_a_set_of_words_counts_a_row_once(seed):
    rng = np.random.default_rng(seed)
    texts = [rng.choice([f"w{n}" for n in range(15)], 4).tolist() for _ in range(300)]
    columns = {"said": [" ".join(words) if rng.random() < 0.9 else None for words in texts]}
    labels = [{"w1", "w2", "w3"}.isdisjoint(words) == bool(seed % 2) for words in texts]
    data = cl.Dataset.from_table(columns, labels, text=["said"])
    positives, negatives = some_rows(data, seed)
    offer = best_offer(data, positives, negatives, grouping=True)
    assert offer.condition.value == ("w1", "w2", "w3")
    met = matching([offer.condition], columns)
    assert offer.gain == pytest.approx(foil_gain(met, positives, negatives, data))


@pytest.mark.parametrize("share", [0.001, 0.05, 0.5])
def test_row_sets_list_and_weigh_their_rows(share):
    rng = np.random.default_rng(0)
    numbers = np.flatnonzero(rng.random(40_000) < share)
    for weights in (rng.choice([0.5, 2, 3], 40_000), rng.random(40_000) + 1):
        zeros = np.zeros(40_000, dtype=int)
        cases = RowSets(cl.Dataset.from_table({"x": zeros}, zeros, sample_weight=weights))
        rows = cases.with_numbers(numbers)
        assert cases.numbers(rows).tolist() == numbers.tolist()
        assert cases.weigh(rows) == pytest.approx(weights[numbers].sum())


@pytest.mark.parametrize("seed", range(5))
def test_a_bound_found_in_bins_is_refined_to_the_best_cut(seed):
    numbers = np.random.default_rng([seed, 1]).random(700)
    data = cl.Dataset.from_table({"x": numbers}, numbers > 0.3 + seed / 10)
    rows = some_rows(data, seed)
    assert best_offer(data, *rows, is_exact=False)[:2] == best_offer(data, *rows)[:2]


def random_rules(data, columns, cases, seed, number, label=None):
    rng, conditions = np.random.default_rng(seed), list(single_conditions(data, columns))
    bodies = (rng.choice(len(conditions), rng.integers(1, 3)) for _ in range(number))
    return [
        cases.draft(
            tuple(cases.term(conditions[place]) for place in body),
            int(rng.integers(len(data.classes))) if label is None else label,
        )
        for body in bodies
    ]


def total_cost(rules, default_losses, prices, data):
    """Let the most accurate matching rule decide each row, and add the prices of the rules."""
    cost = sum(prices.of_rule(rule) for rule in rules)
    for row, label in enumerate(data.labels):
        losses = next(
            (prices.losses(r.counts[None], [r.label])[0] for r in rules if row in r.rows),
            default_losses,
        )
        cost += weight_of({row}, data) * losses[data.classes.index(label)]
    return cost


@pytest.mark.parametrize("seed", range(16))
def test_no_rule_can_be_added_to_the_selection_or_dropped_with_profit(monkeypatch, seed):
    monkeypatch.setattr(_selection, "_SETTLED_SHARE", 0)
    monkeypatch.setattr(_selection, "_BLOCK_CELLS", 10 ** (2 + seed % 3))
    data, columns = table_with_text(seed)
    cases = RowSets(data)
    pool = Pool(cases, _slots.Slots(data, is_exact=True))
    pool.add(random_rules(data, columns, cases, seed, 40))
    prices = Prices(0.03, 0.1, 3, seed % 2 * 0.4)
    selector = _selection.Selector(cases, [], pool.members, prices, None)
    outcome = selector.improved(pool.members[:3], inf, None, passes=50)
    chosen = {rule.key for rule in outcome.rules}

    def cost(keys):
        rules = sorted((r for r in pool.members if r.key in keys), key=lambda r: -r.accuracy)
        return total_cost(rules, outcome.losses[-1], prices, data)

    assert outcome.cost == pytest.approx(cost(chosen))
    assert all(outcome.cost <= cost(chosen ^ {rule.key}) + 1e-5 for rule in pool.members)


def exception_bits(n, errors, expected):
    if expected <= 1e-6:
        return 0 if errors <= 1e-6 else 1e6
    if expected >= n - 1e-6:
        return 0 if errors >= n - 1e-6 else 1e6
    return -errors * log2(expected / n) - (n - errors) * log2(1 - expected / n)


def description_length(rules, data, bits):
    covered, everything = set().union(*(as_set(r.rows) for r in rules)), set(range(len(data)))
    inside, outside = weight_of(covered, data), weight_of(everything - covered, data)
    wrong = weight_of(covered - members(data, 0), data)
    missed = weight_of(members(data, 0) - covered, data)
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


@pytest.mark.parametrize("n_rules", [6, 25])
@pytest.mark.parametrize("seed", range(15))
def test_c45rules_keeps_the_cheapest_subset_or_of_many_rules_a_local_minimum(seed, n_rules):
    data, columns = table_with_text(seed)
    cases = RowSets(data)
    rules = list(dict.fromkeys(random_rules(data, columns, cases, seed, n_rules, label=0)))
    bits = condition_bits(cases, grouping=False)
    kept = cheapest_subset(rules, cases, bits, np.random.default_rng(0))
    rivals = (
        [subset for size in range(len(rules) + 1) for subset in combinations(rules, size)]
        if len(rules) <= 10
        else [set(kept) ^ {rule} for rule in rules]
    )
    least = min(description_length(rival, data, bits) for rival in rivals)
    assert description_length(kept, data, bits) <= least + 1e-6
