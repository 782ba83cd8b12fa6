import numpy as np
import pytest

import cuelearn as cl
from tests.learners.texts import utterances

TREE = cl.C45Classifier(min_cases=1, prune=False)
GRID = {"verb": ["ask", "ask", "tell"] * 4, "noun": ["cost", "hour", "cost"] * 4}
PAIRS = [("request", "price"), ("request", "time"), ("inform", "price")] * 4
NEVER_SEEN = ("inform", "time")
TELL_HOUR = {"verb": "tell", "noun": "hour"}


@pytest.mark.parametrize(
    "part", [cl.BayesClassifier(), cl.NetworkClassifier(hidden=4, max_epochs=1)], ids=repr
)
def test_agrees_with_multiplying_the_two_rankings(part):
    texts, codes = utterances(80, 10)
    acts, concepts = codes % 3, codes // 2
    pairs = list(zip(acts.tolist(), concepts.tolist(), strict=True))
    chained = cl.ChainedClassifier(first=part, second=part).fit({"text": texts}, pairs).model_
    first = part.fit({"text": texts}, acts).model_
    second = part.fit({"text": texts, "act": acts.astype(str)}, concepts).model_
    assert chained.classes == tuple(sorted(set(pairs)))
    new = utterances(8, 10, seed=1)[0]
    for text, found in zip(new, chained.predict_proba({"text": new}), strict=True):
        products = [
            dict(first.rank({"text": text}))[act]
            * dict(second.rank({"text": text, "act": str(act)}))[concept]
            for act, concept in chained.classes
        ]
        assert found == pytest.approx(np.divide(products, sum(products)), abs=1e-4)


def test_by_default_only_pairs_that_were_seen_are_predicted():
    model = cl.ChainedClassifier().fit(GRID, PAIRS).model_
    assert set(model.classes) == set(PAIRS) and model.predict_one(TELL_HOUR) in PAIRS


def test_a_specification_adds_and_removes_pairs():
    allowed = {NEVER_SEEN, ("request", "time"), ("inform", "weather")}
    learner = cl.ChainedClassifier(first=TREE, second=TREE, allowed=allowed).fit(GRID, PAIRS)
    assert learner.predict_one(TELL_HOUR) == NEVER_SEEN
    # Both trees are sure of a forbidden pair here, so the speech act decides.
    ranking = learner.model_.rank({"verb": "ask", "noun": "cost"})
    assert ranking[0] == (("request", "time"), pytest.approx(1))
    assert {pair for pair, share in ranking if share} == allowed - {("inform", "weather")}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda learner: learner,
        lambda learner: cl.PipelineClassifier(final=learner),
        lambda learner: cl.StackedClassifier(final=learner, folds=2),
        lambda learner: cl.ForwardSearchClassifier(learner=learner, folds=2),
    ],
    ids=["alone", "pipeline", "stacked", "search"],
)
def test_a_pair_that_no_row_has_is_counted_as_an_error_in_cross_validation(wrap):
    learner = wrap(cl.ChainedClassifier(allowed=[NEVER_SEEN]))
    estimate = cl.cross_validate(learner, GRID, PAIRS, folds=2)
    assert estimate.error == 1 and set(estimate.predictions) == {NEVER_SEEN}
    assert estimate.confusion[:, estimate.classes.index(NEVER_SEEN)].sum() == 12


def test_the_second_learner_sees_the_first_part():
    pairs = [("request", "price"), ("inform", "time")] * 4
    model = cl.ChainedClassifier(first=TREE, second=TREE).fit({"x": [0] * 8}, pairs).model_
    assert model.second.features_used == ("class[0]",) and model.size == 1 + 2


def test_a_specification_survives_saving(tmp_path):
    learner = cl.ChainedClassifier(allowed=[*PAIRS, NEVER_SEEN]).fit(GRID, PAIRS)
    cl.save_model(learner.model_, tmp_path / "model.json")
    assert cl.load_model(tmp_path / "model.json").rank(TELL_HOUR) == learner.model_.rank(TELL_HOUR)


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({}, ["request"] * 12, "labels that are pairs, such as .* not 'request'"),
        ({}, [("a", "b", "c")] * 12, "labels that are pairs"),
        ({"allowed": ["request"]}, PAIRS, "allowed must be a list or set of .* tuples"),
        ({"allowed": [("price", "request")]}, PAIRS, "no allowed pair"),
        ({"allowed": []}, PAIRS, "no allowed pair"),
        ({"second": cl.BayesClassifier(ngrams=0)}, PAIRS, "ngrams must be"),
    ],
)
def test_bad_input(settings, labels, message):
    with pytest.raises(cl.CuelearnError, match=message):
        cl.ChainedClassifier(**settings).fit(GRID, labels)
