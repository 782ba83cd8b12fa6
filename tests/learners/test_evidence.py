"""The tree, the rules and the scorecard find what is there, and nothing else."""

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.learners._evidence import Clusters

every_learner = pytest.mark.parametrize(
    "kind", [cl.TreeClassifier, cl.RuleClassifier, cl.ScorecardClassifier]
)
pytestmark = pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")


def test_design_effects_follow_their_formula():
    rng = np.random.default_rng(0)
    groups = rng.integers(30, size=3000)
    rates = rng.beta(2, 2, 30)  # so the correlation within a group is about 1 / (1 + 2 + 2)
    classes = (rng.random(3000) < rates[groups]).astype(int)
    clusters = Clusters.of(groups, classes, None)
    assert clusters.correlation[0] == pytest.approx(rates.var() / 0.25, abs=0.03)
    masks = np.array(
        [groups < 12, rng.random(3000) < 0.3, (groups < 12) | (rng.random(3000) < 0.3)]
    )
    for mask, effect in zip(
        masks, clusters.design_effects(*masks.nonzero(), np.zeros(3, int)), strict=True
    ):
        centred = mask - mask.mean()
        size = (np.bincount(groups, centred) ** 2).sum() / (centred**2).sum()
        assert effect == pytest.approx(1 + clusters.correlation[0] * max(size - 1, 0))


@every_learner
def test_a_shift_in_rate_is_kept_though_the_commonest_class_is_the_same(kind):
    region = ["north"] * 900 + ["south"] * 900
    said = ["aye"] * 45 + ["yes"] * 855 + ["aye"] * 270 + ["yes"] * 630
    shares = kind().fit({"region": region}, said).predict_proba({"region": ["north", "south"]})
    assert shares[:, 0] == pytest.approx([0.05, 0.3], abs=0.02)


@every_learner
@pytest.mark.parametrize(("n_words", "rows", "n_classes"), [(400, 4, 2), (150, 6, 5), (90, 2, 90)])
def test_a_long_list_of_rare_words_is_learned(kind, n_words, rows, n_classes):
    rng = np.random.default_rng(0)
    word, classes = np.arange(n_words * rows) % n_words, rng.permutation(n_words) % n_classes
    table = {"word": [f"w{n}" for n in word], "noise": rng.normal(size=len(word))}
    learner = kind().fit(table, classes[word])
    assert learner.score({**table, "noise": rng.normal(size=len(word))}, classes[word]) > 0.97


@every_learner
def test_two_columns_of_words_that_agree(kind):
    rng = np.random.default_rng(0)
    nouns, verbs, plural = *rng.integers(16, size=(2, 3000)), rng.permutation(16) % 2
    table = np.char.add("w", np.array([nouns, verbs]).T.astype(str))
    agree = plural[nouns] == plural[verbs]
    learner = kind().fit(table[:1500], agree[:1500] ^ (rng.random(1500) < 0.05))
    assert learner.score(table[1500:], agree[1500:]) > 0.93


@every_learner
def test_a_checkerboard_beside_noise(kind):
    X = np.random.default_rng(0).random((3000, 4))
    colour = (X[:, 2:] * 4).astype(int).sum(axis=1) % 2
    assert kind().fit(X[:1500], colour[:1500]).score(X[1500:], colour[1500:]) > 0.9


def found_in_noise(fit):
    return sum(bool(fit(np.random.default_rng(seed)).model_.features_used) for seed in range(10))


@every_learner
def test_neither_class_weights_nor_uneven_weights_are_evidence(kind):
    def by_class(rng):
        return kind(class_weight="balanced").fit(rng.random((500, 3)), rng.random(500) < 0.06)

    def by_row(rng):
        weights = 50 * rng.lognormal(sigma=1.5, size=500)
        return kind().fit(rng.random((500, 3)), rng.random(500) < 0.5, sample_weight=weights)

    assert found_in_noise(by_class) <= 1 and found_in_noise(by_row) <= 1


@every_learner
def test_class_weights_move_the_boundary_but_counts_stay_rows(kind):
    x, y = [0] * 300 + [1] * 100, ["a"] * 297 + ["b"] * 3 + ["a"] * 70 + ["b"] * 30
    assert kind().fit({"x": x}, y).predict({"x": [0, 1]}).tolist() == ["a", "a"]
    model = kind(class_weight={"b": 5}).fit({"x": x}, y).model_
    assert model.predict({"x": [0, 1]}).tolist() == ["a", "b"]
    assert isinstance(model, cl.Scorecard) or "b  [a: 70, b: 30]" in str(model)


def interviews(seed, effect_of_sex):
    """Speakers differ, and style matters within each. Age never does."""
    rng, speaker = np.random.default_rng(seed), np.arange(2400) // 80
    sex, style = rng.permutation(30)[speaker] % 2, rng.integers(2, size=2400)
    log_odds = rng.normal(size=30)[speaker] + 1.5 * (style - 0.5) + effect_of_sex * (sex - 0.5)
    table = {"age": rng.integers(15, 90, 30)[speaker], "sex": sex == 1, "casual": style == 1}
    return cl.Dataset.from_table(table, rng.logistic(size=2400) < log_odds, group=speaker)


@every_learner
def test_traits_of_speakers_are_judged_by_the_speakers(kind):
    for effect, expected in ((0, ("casual",)), (3, ("sex", "casual"))):
        used = [kind().fit(interviews(seed, effect)).model_.features_used for seed in range(10)]
        assert used.count(expected) >= 8
