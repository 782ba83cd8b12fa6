"""What the learners for dialogue acts must all cope with."""

import tracemalloc

import numpy as np
import pytest

import cuelearn as cl
from tests.every_learner import each
from tests.learners.texts import spoken, utterances

NETWORK = cl.NetworkClassifier(hidden=16, max_epochs=2)
LEARNERS = [
    cl.BayesClassifier(),
    NETWORK,
    cl.PipelineClassifier(steps=[cl.BestWords(k=20)], final=cl.MemoryClassifier()),
    cl.StackedClassifier(folds=2),
    cl.ChainedClassifier(),
]


def paired(data):
    texts = [record["text"] for record in data.records()]
    return cl.Dataset.from_table({"text": texts}, [divmod(c, 400) for c in data.labels.tolist()])


@each(LEARNERS)
def test_every_row_may_have_a_class_of_its_own(learner):
    pairs = [divmod(row, 4) for row in range(12)]
    estimate = cl.cross_validate(learner, {"text": utterances(12, 3)[0]}, pairs, folds=3)
    assert estimate.error == 1 and len(estimate.classes) == 12


@pytest.mark.parametrize("texts", [[["hi"]], [[], []], [None, [], None]], ids=repr)
@each(LEARNERS)
def test_one_row_and_empty_texts(learner, texts):
    learner.fit({"text": texts}, [("greet", row) for row in range(len(texts))])
    shares = learner.predict_proba({"text": [["hi"], ["new"], [], None]})
    assert shares.sum(axis=1) == pytest.approx(1)


@each(LEARNERS)
def test_a_batch_is_classified_as_its_rows_are_alone(learner, monkeypatch):
    for module in ("_bayes", "_memory"):
        monkeypatch.setattr(f"cuelearn.models.{module}.BLOCK_CELLS", 200)
    monkeypatch.setattr("cuelearn.models._chained._BLOCK_CELLS", 200)
    model, new = learner.fit(paired(spoken(60, 900))).model_, spoken(70, 900, seed=1)
    rankings = list(map(model.rank, new.records()))
    assert model.predict(new).tolist() == [ranking[0][0] for ranking in rankings]
    alone = [[share for _, share in sorted(ranking)] for ranking in rankings]
    assert np.allclose(model.predict_proba(new), alone)
    assert model.predict_proba(new.take([])).shape == (0, len(model.classes))


@each([cl.BayesClassifier(smoothing=1), NETWORK, cl.MemoryClassifier()])
def test_predicting_needs_no_table_of_rows_times_classes(learner):
    learner.fit({"x": np.arange(1000)}, [f"c{n}" for n in range(1000)])
    tracemalloc.start()
    learner.predict({"x": np.arange(8000)})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 8000 * 1000 / 3
