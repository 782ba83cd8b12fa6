"""A keyed learner works in every experiment, and has its key whatever the feature set."""

import pytest

import cuelearn as cl
from tests.evaluation.tables import cues

KEYED = cl.PerKeyClassifier(key="accent", fallback=cl.MajorityClassifier())
DATA = cues().select(["position", "accent", "pause"])


def predictions(learner, *features):
    return cl.cross_validate(learner, DATA.select(features), folds=3).predictions.tolist()


@pytest.mark.parametrize("learner", [KEYED, cl.PipelineClassifier(final=KEYED)])
def test_the_key_joins_every_feature_set(learner):
    sets = {"place": ["position"]}
    options = {"feature_sets": sets, "folds": 3}
    comparison = cl.compare({"keyed": learner, "plain": cl.TreeClassifier()}, DATA, **options)
    curve = cl.learning_curve({"keyed": learner}, DATA, sizes=[5, 80], **options)
    for estimate in (comparison["keyed"], curve["keyed"][-1]):
        assert estimate.predictions.tolist() == predictions(learner, "position", "accent")
    assert comparison["plain"].predictions.tolist() == predictions(cl.TreeClassifier(), "position")
    tested = cl.compare({"keyed": learner}, DATA, feature_sets=sets, test=DATA)["keyed"]
    assert tested.models[0].features_used == ("position", "accent")


def test_the_searches_choose_among_the_other_features():
    search = cl.search_subsets(KEYED, DATA, max_features=1, folds=3)
    assert list(search.estimates) == [("accent",), ("position", "accent"), ("accent", "pause")]
    forward = cl.forward_search(KEYED, DATA, folds=3)
    assert forward.kept[:2] == ("accent", "position") and search.best == ("position", "accent")
    assert forward.steps["accent"].predictions.tolist() == predictions(KEYED, "accent")
    nested = cl.SubsetSearchClassifier(learner=KEYED, folds=3, max_features=1)
    assert nested.fit(DATA).features_ == search.best


def test_a_size_limits_each_keys_tree():
    curve = cl.size_curve(KEYED, DATA, [1, 2], folds=3)
    stumps = cl.PerKeyClassifier(key="accent", learner=cl.TreeClassifier(max_leaves=2))
    assert curve[2].predictions.tolist() == predictions(stumps, *DATA.feature_names)
    assert curve.smallest == 2


def test_a_key_that_a_fold_never_trained_on_names_the_fallback():
    with pytest.raises(cl.DataError, match="no model for 'accent'") as caught:
        cl.learning_curve(cl.PerKeyClassifier(key="accent"), DATA, sizes=[2], folds=2)
    assert "fallback" in caught.value.options
