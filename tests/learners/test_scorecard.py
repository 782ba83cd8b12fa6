"""The scorecard learner: its kernels against slow versions, and its cards on unseen rows."""

from itertools import groupby

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.learners.scorecard._fitting import Cells, Term
from cuelearn.learners.scorecard._search import starts
from cuelearn.learners.scorecard._simplifying import _drops
from cuelearn.learners.scorecard._table import Table

WORD_POINTS = dict(zip("abcdefghij", [1.5, 1.5, 1.5, 0, 0, 0, 0, -1.5, -1.5, -1.5], strict=True))


def factors(n, seed=0):
    """Return rows whose log odds are a sum, and their true probabilities."""
    rng = np.random.default_rng(seed)
    X = {f"f{k}": rng.choice(["no", "yes"], n) for k in range(6)}
    X |= {"word": rng.choice(list(WORD_POINTS), n), "pause": rng.integers(10, size=n) / 10}
    X["noise"] = rng.normal(size=n).round(2)
    odds = sum(np.where(X[f"f{k}"] == "yes", 0.9, 0) for k in range(6)) - 3.6
    odds = odds + np.array([WORD_POINTS[word] for word in X["word"]]) + 1.2 * (X["pause"] > 0.55)
    shares = 1 / (1 + np.exp(-odds))
    return cl.Dataset.from_table(X, np.where(rng.random(n) < shares, "cue", "word")), shares


def mixed(n=300):
    rng = np.random.default_rng(0)
    x, word = rng.integers(40, size=n).astype(float), rng.choice([*"abcd", None], n)
    said = [" ".join(rng.choice(list("uvwxyz"), 3)) for _ in range(n)]
    y = (x > 20) + (word == "a") + np.array(["u" in text for text in said]) * 1
    x[rng.random(n) < 0.1] = np.nan
    y = np.where(rng.random(n) < 0.2, rng.integers(4, size=n), y)
    return cl.Dataset.from_table({"x": x, "word": word, "said": said}, y, text=["said"])


@pytest.fixture(scope="module")
def card():
    return cl.ScorecardClassifier().fit(factors(6000)[0]).model_


@pytest.fixture(scope="module")
def table():
    return Table(data := mixed(), cl.TreeClassifier().fit(data).model_.view)


def test_sums_are_those_of_each_tests_own_rows(table):
    rng = np.random.default_rng(0)
    rows = np.sort(rng.integers(len(table), size=500))
    labels, amounts = rng.integers(3, size=500), rng.normal(size=500)
    tests, classes, (sums,) = table.sums(rows, labels, [amounts])
    assert len(tests) > 40
    for test, found in zip(tests.tolist(), sums, strict=True):
        if found.any():
            meets = np.isin(rows, table.rows((table.condition(test),)))
            assert found == pytest.approx([amounts[meets & (labels == c)].sum() for c in classes])


def test_a_fit_reaches_the_least_of_the_penalised_loss(table):
    bodies = [(cl.Condition("x", ">", 20),), (cl.Condition("said", "has", "u"),)]
    terms = [*starts(table), *(Term(b, c, 0.0, 1.0, 1) for b in bodies for c in (0, 2, 3))]
    every = terms
    for _ in range(5):
        terms = Cells(table, terms).fit(terms)
    totals = np.zeros((len(table), 4))
    for term in terms:
        totals[table.rows(term.body), term.label] += term.points
    shares = np.exp(totals) / np.exp(totals).sum(axis=1, keepdims=True)
    misses = (np.eye(4)[table.classes] - shares) * table.weights[:, np.newaxis]
    kept = {term[:2] for term in terms}
    assert len(starts(table)) < len(kept) < len(every)
    for term in every:
        pull = misses[table.rows(term.body), term.label].sum()
        assert pull < term.penalty + 0.25
        assert term[:2] not in kept or pull > term.penalty - 0.25


def test_a_drop_moves_the_other_points_as_least_squares_would():
    rng = np.random.default_rng(0)
    design, points = rng.random((4000, 5)) < [1, 0.5, 0.3, 0.2, 0.6], np.array([1, 2, 0.1, -1, 3])
    lost, moved = next(_drops(design.T @ design.astype(float), points, np.ones(5), np.inf))
    best, residual, *_ = np.linalg.lstsq(np.delete(design, 2, axis=1), design @ points, rcond=None)
    assert moved == pytest.approx(np.insert(best, 2, 0), abs=1e-3)
    assert lost == pytest.approx(residual[0] / 2, rel=0.01)


def test_it_adds_up_evidence_that_a_tree_cannot(card):
    unseen, shares = factors(3000, seed=1)
    tree = cl.TreeClassifier().fit(factors(6000)[0]).model_
    ours, its = (np.abs(m.predict_proba(unseen)[:, 0] - shares).mean() for m in (card, tree))
    assert ours < 0.035 and ours < its / 2
    assert "noise" not in card.features_used


def test_one_condition_gives_a_table_of_weights():
    model = cl.ScorecardClassifier(max_conditions=1, max_terms=9).fit(factors(6000)[0]).model_
    points = {term.conditions[0].feature: abs(term.points) for term in model.terms}
    assert {len(term.conditions) for term in model.terms} == {1}
    assert [points[f"f{k}"] for k in range(6)] == pytest.approx([0.9] * 6, abs=0.25)
    assert "word in {a, b, c}" in str(model) and "word in {h, i, j}" in str(model)


def test_terms_are_grouped_by_feature_and_the_strongest_comes_first(card):
    leading = [name for name, _ in groupby(term.conditions[0].feature for term in card.terms)]
    assert leading[0] == "word" and len(leading) == len(set(leading))


def test_no_two_terms_say_the_same_from_both_sides(card):
    alone = [term.conditions[0].feature for term in card.terms if len(term.conditions) == 1]
    assert [alone.count(f"f{k}") for k in range(6)] == [1] * 6


def test_a_size_curve_has_the_cards_that_max_terms_gives():
    data, sizes = mixed(), [1, 3, 6, 500]
    together = cl.ScorecardClassifier()._models_of_sizes(data, sizes)
    alone = [cl.ScorecardClassifier(max_terms=size).fit(data).model_ for size in sizes]
    assert list(map(str, together)) == list(map(str, alone))
    assert [model.n_terms for model in alone[:3]] == sizes[:3]
    curve = cl.size_curve(cl.ScorecardClassifier(), data, sizes=[1, 6], folds=3)
    assert curve.to_records()[0]["error"] > curve.to_records()[1]["error"]


def test_neither_the_order_of_rows_nor_weights_for_copies_change_the_card():
    data, rng = mixed(), np.random.default_rng(0)
    copies = rng.integers(1, 4, size=len(data))
    repeated = data.take(rng.permutation(np.arange(len(data)).repeat(copies)))
    weighted = cl.ScorecardClassifier().fit(data, sample_weight=copies).model_
    assert weighted.n_terms > 5
    assert str(cl.ScorecardClassifier().fit(repeated).model_) == str(weighted)


def test_the_text_is_the_whole_model():
    model, unseen = cl.ScorecardClassifier().fit(mixed()).model_, mixed(500)
    assert cl.parse_model(str(model)).predict_proba(unseen) == pytest.approx(
        model.predict_proba(unseen)
    )
    assert model.coverage == model.recount(mixed()).coverage


def test_class_weights_move_only_the_start(card):
    weighted = cl.ScorecardClassifier(class_weight={"cue": 3}).fit(factors(6000)[0]).model_
    lead = [model.start["cue"] - model.start["word"] for model in (card, weighted)]
    assert weighted.terms == card.terms
    assert lead[1] - lead[0] == pytest.approx(np.log(3), abs=0.011)


def test_too_many_rows_times_classes_are_refused():
    labels = np.char.add("c", (np.arange(60_000) % 10_000).astype(str))
    with pytest.raises(cl.DataError, match="500,000,000 rows times classes"):
        cl.ScorecardClassifier().fit(np.zeros((60_000, 1)), labels)


def test_a_small_card_keeps_the_sure_terms_that_decide_most_rows():
    rng = np.random.default_rng(0)
    letter, after = rng.choice(list("abcdefgh"), 4000), rng.choice(list("uvwxyz"), 4000)
    is_changed = (letter < "d") & (after < "w") & (rng.random(4000) < 0.6)
    X, y = {"letter": letter, "after": after}, np.where(is_changed, np.char.upper(letter), letter)
    assert cl.ScorecardClassifier(max_terms=9).fit(X, y).score(X, y) > 0.9


def test_a_start_that_is_far_too_low_does_not_overshoot_on_sampled_cells():
    rng = np.random.default_rng(0)
    data = cl.Dataset.from_table({"x": rng.random(40_000)}, rng.choice(list("abcde"), 40_000))
    large = Table(data, cl.MajorityClassifier().fit(data).model_.view)
    terms = [starts(large)[0]._replace(points=-14.0), *starts(large)[1:]]
    first, *others = (term.points for term in Cells(large, terms).fit(terms))
    assert first - np.mean(others) == pytest.approx(0, abs=0.2)
