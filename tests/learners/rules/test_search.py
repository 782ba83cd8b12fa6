"""The kernels of the rule learners against slow, obvious versions."""

from math import inf, log

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.learners.rules import _refinements, _selection
from cuelearn.learners.rules._chance import Evidence
from cuelearn.learners.rules._language import Language, Limits
from cuelearn.learners.rules._row_sets import RowSets
from cuelearn.learners.rules._slots import Slots
from tests.learners.rules.tables import matching, single_conditions, table_with_text, weight_of


def members(data, label):
    return set(np.flatnonzero(data.labels == data.classes[label]).tolist())


def foil_gain(met, positives, negatives, data):
    if not met & positives or negatives <= met:
        return -inf
    p, n, p0, n0 = (
        weight_of(rows, data) for rows in (met & positives, met & negatives, positives, negatives)
    )
    return p * (log((p + 1) / (p + n + 1)) - log((p0 + 1) / (p0 + n0 + 1)))


def best_offers(data, sides, negation=True, grouping=False):
    """Return the best condition for each pair of positives and negatives, from one call."""
    cases, slots = RowSets(data), Slots(data)
    limits = Limits(negation, grouping, False, None, cl.Knowledge()._checked(data.schema, None))
    language, queries = Language(cases, slots, limits, data.classes[0]), []
    for positives, negatives in sides:
        rows = np.array([*positives, *negatives], dtype=int)
        signs = np.where(np.arange(len(rows)) < len(positives), 1, -1)
        queries.append(_refinements.Query(rows, signs * cases.weights[rows], inf, None))
    measure = _refinements.Measure(is_foil=True, per_value=float(grouping))
    return list(_refinements.best_refinements(queries, language, slots, measure))


def some_rows(data, seed):
    rows = set(np.flatnonzero(np.random.default_rng(seed).random(len(data)) < 0.7).tolist())
    return rows & members(data, 0), rows - members(data, 0)


@pytest.mark.parametrize("block_cells", [1, 10**6])
@pytest.mark.parametrize("seed", range(20))
def test_the_condition_offered_has_the_highest_gain(monkeypatch, block_cells, seed):
    monkeypatch.setattr(_refinements, "_BLOCK_CELLS", block_cells)
    (data, columns), negation = table_with_text(seed), bool(seed % 3)
    sides = [some_rows(data, [seed, part]) for part in range(3)]
    for rows, offer in zip(sides, best_offers(data, sides, negation), strict=True):
        highest = max(
            foil_gain(matching([condition], columns), *rows, data)
            for condition in single_conditions(data, columns)
            if negation or condition.operator not in ("!=", "lacks")
        )
        if highest <= 0:  # a test that no row here passes, or fails, need not be offered
            assert offer is None or offer.gain <= 1e-9
            continue
        assert offer.gain == pytest.approx(highest)
        assert foil_gain(matching([offer.condition], columns), *rows, data) == pytest.approx(
            highest
        )


@pytest.mark.parametrize("seed", range(20))
def test_a_set_is_offered_at_its_gain_and_charged_for_its_further_values(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(10, size=400)
    columns = {"token": [f"w{code}" if code else None for code in codes]}
    labels = (codes > rng.integers(3, 8)) ^ (rng.random(400) < 0.1)
    data = cl.Dataset.from_table(columns, labels, sample_weight=rng.random(400) + 0.5)
    positives, negatives = some_rows(data, seed)
    [offer] = best_offers(data, [(positives, negatives)], grouping=True)
    met = matching([offer.condition], columns)
    assert offer.gain == pytest.approx(foil_gain(met, positives, negatives, data))
    assert offer.gain > offer.score > best_offers(data, [(positives, negatives)])[0].gain


@pytest.mark.parametrize("seed", range(10))
def test_a_set_of_words_counts_a_row_once(seed):
    rng = np.random.default_rng(seed)
    texts = [rng.choice([f"w{n}" for n in range(15)], 4).tolist() for _ in range(300)]
    columns = {"said": [" ".join(words) if rng.random() < 0.9 else None for words in texts]}
    labels = [{"w1", "w2", "w3"}.isdisjoint(words) == bool(seed % 2) for words in texts]
    data = cl.Dataset.from_table(columns, labels, text=["said"])
    positives, negatives = some_rows(data, seed)
    [offer] = best_offers(data, [(positives, negatives)], grouping=True)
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
def test_a_bound_found_in_bins_is_refitted_to_the_best_cut(seed):
    numbers = np.random.default_rng([seed, 1]).random((700, 2))
    labels = (numbers[:, 0] > 0.3 + seed / 10) & (numbers[:, 1] < 0.77)
    learner = cl.RuleClassifier(default_class=False).fit(numbers, labels)
    assert (learner.model_.size, learner.score(numbers, labels)) == (2, 1)


def random_rules(data, columns, cases, seed, number):
    rng, conditions = np.random.default_rng(seed), list(single_conditions(data, columns))
    bodies = (rng.choice(len(conditions), rng.integers(1, 3)) for _ in range(number))
    return [
        cases.draft(
            tuple(cases.term(conditions[place]) for place in body),
            int(rng.integers(len(data.classes))),
        )
        for body in bodies
    ]


def total_cost(rules, default_losses, prices, cases):
    """Let the most accurate matching rule decide each row, and add the prices of the rules."""
    cost, left = sum(map(prices.of, rules)), set(range(len(cases.data)))
    classes = cases.data.class_codes
    for rule in rules:
        rows = {row for row in range(len(cases.data)) if rule.rows >> row & 1}
        counts = np.array([cases.class_weights(rule.rows)], dtype=float)
        [losses] = prices.losses(counts, np.array([rule.label]))
        cost += sum(cases.weights[row] * losses[classes[row]] for row in rows & left)
        left -= rows
    return cost + sum(cases.weights[row] * default_losses[classes[row]] for row in left)


@pytest.mark.parametrize("seed", range(16))
def test_no_rule_can_be_added_to_the_selection_or_dropped_with_profit(monkeypatch, seed):
    monkeypatch.setattr(_selection, "_SETTLED_SHARE", 0)
    monkeypatch.setattr(_selection, "_BLOCK_CELLS", 10 ** (2 + seed % 3))
    data, columns = table_with_text(seed)
    cases = RowSets(data)
    pool = {rule.key: rule for rule in random_rules(data, columns, cases, seed, 40)}
    rules = sorted(pool.values(), key=cases.accuracy, reverse=True)
    prices = _selection.Prices(cases, Evidence(cases, Slots(data), np.ones(len(data.classes))), 3)
    selector = _selection.Selector(cases, rules, prices)
    found = selector.select([], rules[:3], None, inf)
    chosen = set(selector.rules)

    def cost(some):
        return total_cost([r for r in rules if r in some], selector._losses[-1], prices, cases)

    assert found == pytest.approx(cost(chosen))
    assert all(found <= cost(chosen ^ {rule}) + 1e-5 for rule in rules)
