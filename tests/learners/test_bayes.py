import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import CategoricalNB, MultinomialNB

import cuelearn as cl
from tests.learners.texts import mixed_records, spoken, utterances


def terms(cell):
    if isinstance(cell, list):
        return [tuple(cell[n : n + size]) for size in (1, 2) for n in range(len(cell) - size + 1)]
    return [] if cell is None else [cell]


def slow_scores(rows, record, smoothing, vocabulary_rows):
    """Return each class's log-probability, up to a constant, from (record, label, weight) rows."""
    scores = {}
    for label in sorted({label for _, label, _ in rows}):
        own = [(other, weight) for other, theirs, weight in rows if theirs == label]
        scores[label] = math.log(sum(weight for _, weight in own))
        for name, cell in record.items():
            size = len({term for other, _, _ in vocabulary_rows for term in terms(other[name])})
            known = {term for other, _, _ in rows for term in terms(other[name])}
            counts = Counter()
            for other, weight in own:
                for term in terms(other[name]):
                    counts[term] += weight
            for term in filter(known.__contains__, terms(cell)):
                share = (counts[term] + smoothing) / (counts.total() + smoothing * size)
                scores[label] += math.log(share)
    return scores


def random_rows(seed, n_rows):
    rng = np.random.default_rng(seed)
    records = mixed_records(rng, n_rows)
    labels = [int(r["size"] or 0) // 2 if rng.random() < 0.7 else rng.integers(4) for r in records]
    return list(zip(records, labels, rng.choice([1, 2, 3], n_rows), strict=True))


def fitted(rows, **settings):
    return cl.BayesClassifier(**settings).fit(*map(list, zip(*rows, strict=True))).model_


@pytest.mark.parametrize(("ngrams", "smoothing"), [(1, 1), (2, 0.01), (3, 0.5)])
def test_on_text_it_is_scikit_learns_multinomial_bayes(ngrams, smoothing):
    texts, labels = utterances(200, 8)
    texts = list(map(" ".join, texts))
    counter = CountVectorizer(ngram_range=(1, ngrams)).fit(texts[:150])
    theirs = MultinomialNB(alpha=smoothing).fit(counter.transform(texts[:150]), labels[:150])
    data = cl.Dataset.from_table({"text": texts[:150]}, labels[:150], text=["text"])
    ours = cl.BayesClassifier(ngrams=ngrams, smoothing=smoothing).fit(data)
    expected = theirs.predict_proba(counter.transform(texts[150:]))
    assert np.allclose(ours.predict_proba({"text": texts[150:]}), expected)


def test_on_nominal_features_it_is_scikit_learns_categorical_bayes():
    rng = np.random.default_rng(0)
    X, y = rng.integers((2, 3, 7), size=(100, 3)), rng.integers(3, size=100)
    ours = cl.BayesClassifier(smoothing=0.5).fit(X.astype(str), y).predict_proba(X.astype(str))
    assert np.allclose(ours, CategoricalNB(alpha=0.5).fit(X, y).predict_proba(X))


@given(st.integers(0, 10**6), st.integers(1, 25), st.sampled_from([0.01, 1, 7]))
def test_agrees_with_a_slow_obvious_version(seed, n_rows, smoothing):
    rows = random_rows(seed, n_rows)
    model = fitted(rows, smoothing=smoothing)
    strange = {"text": ["a", "z", "b", "a"], "colour": "mauve", "size": None}
    for record in [strange, *(record for record, _, _ in rows[:3])]:
        expected = np.exp(list(slow_scores(rows, record, smoothing, rows).values()))
        assert model.predict_proba([record])[0] == pytest.approx(expected / expected.sum())


def test_the_smoothing_is_the_first_with_the_best_leave_one_out_accuracy():
    def weight_right(rows, smoothing):
        for number, (record, label, weight) in enumerate(rows):
            copies = [(record, label, weight - 1)] if weight > 1 else []
            others = rows[:number] + copies + rows[number + 1 :]
            scores = slow_scores(others, record, smoothing, rows)
            own = scores.pop(label, -math.inf)
            yield weight * (own > max(scores.values()) + 1e-9)

    amounts = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
    tables = [random_rows(seed, 20) for seed in range(6)]
    expected = [max(amounts, key=lambda s: sum(weight_right(rows, s))) for rows in tables]
    assert [fitted(rows).smoothing for rows in tables] == expected
    assert len(set(expected)) > 1


def test_with_a_thousand_classes_the_default_smoothing_beats_adding_one():
    data = spoken(3000, 3000)
    train, test = data.take(range(2500)), data.take(range(2500, 3000))
    assert len(train.classes) > 750
    chosen, one = (cl.BayesClassifier(smoothing=s).fit(train).score(test) for s in ("auto", 1))
    assert chosen > one + 0.1


def test_numbers_are_cut_into_intervals_of_equal_weight():
    x = np.random.default_rng(0).exponential(size=1000)
    learner = cl.BayesClassifier().fit({"x": x}, x > np.median(x))
    cuts = learner.model_._inputs[0].cuts
    assert np.bincount(cuts.searchsorted(x)).tolist() == [50] * 20
    assert learner.predict({"x": [-1e308, 1e308]}).tolist() == [False, True]


@pytest.mark.parametrize("x", [[1.0, np.nextafter(1, 2)], [1.6e308, 1.7e308], [0, 5e-324]])
def test_any_two_numbers_are_told_apart(x):
    assert cl.BayesClassifier().fit({"x": x}, [0, 1]).predict({"x": x}).tolist() == [0, 1]


def test_common_terms_are_scored_densely_and_rare_ones_sparsely_with_one_result():
    rng = np.random.default_rng(0)
    X, y = rng.random((300, 6)) < [0.02, 0.1, 0.3, 0.5, 0.02, 0.02], rng.integers(60, size=300)
    ours = cl.BayesClassifier(smoothing=0.1).fit(X.astype(str), y)
    assert 6 <= len(ours.model_._support.dense) < 12
    expected = CategoricalNB(alpha=0.1).fit(X, y).predict_proba(X)
    assert np.allclose(ours.predict_proba(X.astype(str)), expected)


def test_a_long_text_does_not_underflow():
    model = cl.BayesClassifier().fit(spoken(100, 3)).model_
    assert model.rank({"text": ["a2", "b2", "w1"] * 5000})[0] == (2, 1.0)
