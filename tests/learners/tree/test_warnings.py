"""C4.5 says when a table does not suit it, and is silent otherwise."""

import warnings

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import suite, workloads

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("make", [cl.C45Classifier, cl.C45RulesClassifier])


def words(n, n_words):
    codes = np.random.default_rng(0).integers(n_words, size=n)
    return {"word": [f"w{code}" for code in codes]}, codes % 2


@both
def test_a_word_column_that_shatters_the_model_is_named(make):
    with pytest.warns(cl.CuelearnWarning, match="'word'.*small parts.*TreeClassifier") as caught:
        make().fit(*words(2000, 300))
    assert [(w.filename, w.message.column) for w in caught] == [(__file__, "word")]


@both
def test_a_word_column_that_leaves_no_test_is_named(make):
    columns, labels = words(1000, 500)
    with pytest.warns(cl.CuelearnWarning, match="'word'.*without a single test.*TreeClassifier"):
        make().fit({**columns, "length": np.arange(1000)}, labels)


@both
def test_ordinary_tables_give_no_warning(make):
    rng = np.random.default_rng(0)
    columns, labels = workloads.cues(400)
    flags = {f"flag{n}": (rng.random(400) < 0.03).astype(int) for n in range(4)}
    ids = {"id": [f"row{n}" for n in range(400)]}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        make().fit(columns | flags | ids, labels)
        make().fit(flags | ids, rng.permutation(labels))
        make().fit(*words(6000, 120))
        make(grouping=True).fit(*words(2000, 300))
    assert not caught


@both
def test_folds_give_no_warning(make):
    assert len(cl.cross_validate(make(), *words(1000, 150), folds=2).models) == 2


@pytest.mark.slow
@pytest.mark.parametrize("name", suite.SUITE)
def test_the_suite_gives_no_warning(shared, name):
    assert cl.C45Classifier().fit(suite.load(shared, name)).model_.size > 1
