import numpy as np
import pytest

import cuelearn as cl
from benchmarks import workloads
from cuelearn.learners._network import _gradients
from cuelearn.models import Layers, SparseRows
from tests.learners.texts import spoken


def forward(layers, inputs, kept=1):
    hidden = np.tanh(inputs @ layers.hidden_weights + layers.hidden_biases) * kept
    scores = np.exp(hidden @ layers.output_weights + layers.output_biases)
    return scores / scores.sum(axis=1, keepdims=True)


def circle(n_rows=300, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (n_rows, 2))
    return X, np.square(X).sum(axis=1) < 0.6


def test_backpropagation_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(6, 5)) * (rng.random((6, 5)) < 0.5) * [1, 1, 0, 1, 1]
    classes, weights, kept = rng.integers(3, size=6), rng.random(6), rng.integers(3, size=(6, 4))
    layers = Layers(*(rng.normal(size=shape) for shape in [(5, 4), 4, (4, 3), 3]))
    sparse = SparseRows.of((*inputs.nonzero(), inputs[inputs != 0]), 6)
    used, found = _gradients(layers, sparse, classes, weights, kept)

    def loss():
        return -weights @ np.log(forward(layers, inputs, kept)[np.arange(6), classes])

    expected = Layers(*map(np.zeros_like, layers))
    for array, slopes in zip(layers, expected, strict=True):
        for place in np.ndindex(array.shape):
            before = loss()
            array[place] += 1e-7
            slopes[place] = (loss() - before) / 1e-7
    assert used.tolist() == [0, 1, 3, 4]
    expected = expected._replace(hidden_weights=expected.hidden_weights[used])
    for ours, theirs in zip(found, expected, strict=True):
        assert np.allclose(ours, theirs, atol=1e-4)


def test_the_inputs_are_values_standard_scores_and_the_presence_of_ngrams():
    columns = {"colour": ["red", "blue"], "size": [1, 5], "text": [["a", "b"], ["a", "b", "c"]]}
    model = cl.NetworkClassifier(hidden=3, max_epochs=2).fit(columns, [0, 1]).model_
    asked = {"colour": ["red", "mauve"], "size": [7, None], "text": [list("ababz"), ["b", "c"]]}
    # blue, red | size, no size | a, a b, b, c: "b c" occurs only once
    inputs = np.array([[0, 1, 2, 0, 1, 1, 1, 0], [0, 0, 0, 1, 0, 0, 1, 1]])
    assert np.allclose(model.predict_proba(asked), forward(model._layers, inputs))


def test_it_learns_what_no_linear_model_can():
    assert cl.NetworkClassifier().fit(*circle()).score(*circle(seed=1)) > 0.9
    parity = {"a": list("xxyy"), "b": list("xyxy")}, [0, 1, 1, 0]
    assert cl.NetworkClassifier().fit(*parity).score(*parity) == 1


def test_it_learns_from_words_when_many_classes_have_one_row():
    data = spoken(900, 200)
    train, test = data.take(range(700)), data.take(range(700, 900))
    assert (np.bincount(train.labels) == 1).sum() > 30
    ours, bayes = (each().fit(train) for each in (cl.NetworkClassifier, cl.BayesClassifier))
    assert ours.score(test) > bayes.score(test) - 0.03 > 0.5


def test_it_learns_from_hundreds_of_features_that_nearly_always_say_no():
    data = cl.Dataset.from_table(*workloads.many_classes(1200))
    train, test = data.take(range(1000)), data.take(range(1000, 1200))
    ours, memory = (each().fit(train) for each in (cl.NetworkClassifier, cl.MemoryClassifier))
    assert ours.score(test) > memory.score(test) - 0.05 > 0.4


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_a_number_does_not_matter(unit):
    (X, y), learner = circle(60), cl.NetworkClassifier(max_epochs=3)
    plain = learner.fit(X, y).predict_proba(X)
    assert np.allclose(learner.fit(X * unit, y).predict_proba(X * unit), plain, atol=1e-4)


def test_a_feature_that_was_constant_stays_silent():
    (X, y), learner = circle(60), cl.NetworkClassifier(max_epochs=3)
    learner.fit({"x": X[:, 0], "flat": np.ones(60)}, y)
    shares = learner.predict_proba({"x": [0.1] * 3, "flat": [1, 1e6, None]})
    assert np.allclose(shares, shares[0])


def test_an_unseen_value_acts_as_the_average_of_those_seen():
    colours = ["red"] * 6 + ["blue"] * 3 + ["green"]
    model = cl.NetworkClassifier().fit({"colour": colours}, colours).model_
    assert model.predict({"colour": colours}).tolist() == colours
    expected = forward(model._layers, np.array([[0.3, 0.1, 0.6]]))
    assert np.allclose(model.predict_proba({"colour": ["mauve", None]}), expected, atol=1e-4)


def test_training_stops_early_on_noise_and_late_on_a_signal():
    data = spoken(400, 2)
    shuffled = np.random.default_rng(0).permutation(data.labels)
    on_noise = cl.NetworkClassifier().fit(data, shuffled).model_.epochs
    assert on_noise <= 3 and cl.NetworkClassifier().fit(*circle()).model_.epochs > 10
    assert cl.NetworkClassifier(max_epochs=4).fit(*circle()).model_.epochs <= 4


def test_whole_groups_are_held_out():
    """A speaker's class says nothing of other speakers', so learning it by heart never pays."""
    speakers = np.arange(400) // 10
    columns = {"speaker": [f"s{n}" for n in speakers]}
    by_rows, by_groups = (
        cl.NetworkClassifier().fit(cl.Dataset.from_table(columns, speakers % 2, group=group)).model_
        for group in (None, speakers)
    )
    assert by_groups.epochs <= 2 < by_rows.epochs


def test_the_seed_decides_the_model():
    X, y = circle(60)
    first, again, other = (
        cl.NetworkClassifier(max_epochs=2, random_state=seed).fit(X, y).predict_proba(X).tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_network_too_large_to_hold_is_refused():
    with pytest.raises(cl.CuelearnError, match="too large"):
        cl.NetworkClassifier(hidden=10**9).fit(*circle(10))
