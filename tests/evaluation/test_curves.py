from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

import cuelearn as cl
from tests.evaluation.tables import cues


def test_a_learning_curve_falls_and_ends_at_the_cross_validated_error():
    data, sets = cues(200), {"two": ["position", "accent"], "token": ["token"]}
    curve = cl.learning_curve({"tree": cl.C45Classifier()}, data, feature_sets=sets)
    assert curve.sizes == tuple(range(18, 181, 18))
    first, *_, last = curve["tree", "two"]
    alone = cl.cross_validate(cl.C45Classifier(), data.select(sets["two"]))
    assert last.predictions.tolist() == alone.predictions.tolist()
    assert first.error > last.error + 0.05
    assert curve.to_records()[9]["error"] == last.error
    assert str(curve).splitlines()[2].split() == ["training", "rows", "two", "token"]


def test_samples_are_stratified_nested_and_apart_from_the_test_rows():
    seen = []

    class Watched(cl.MajorityClassifier):
        def learn(self, data):
            seen.append({row["x"] for row in data.records()})
            return super().learn(data)

    data = cl.Dataset.from_table({"x": range(100)}, [0] * 75 + [1] * 25)
    cl.learning_curve(Watched(), data, sizes=[40, 8, 20], folds=np.arange(100) % 5)
    assert list(map(len, seen)) == [8] * 5 + [20] * 5 + [40] * 5
    for fold in range(5):
        assert all(few < many for few, many in pairwise(seen[fold::5]))
        for rows in seen[fold::5]:
            assert all(row % 5 != fold for row in rows)
            assert abs(sum(row >= 75 for row in rows) - len(rows) / 4) <= 2


@pytest.mark.parametrize(
    ("sizes", "message"),
    [([0.5], "whole numbers"), ([], "must list"), (5, "must list"), ([109], "only 108 rows")],
)
def test_impossible_sizes(sizes, message):
    with pytest.raises(cl.SettingError, match=message):
        cl.learning_curve(cl.C45Classifier(), cues(), sizes=sizes)


def test_label_coverage_approaches_its_expected_value():
    counts = np.array([50, 20, 10, 5, 5, 3, 2, 2, 1, 1, 1])
    result = cl.label_coverage(np.arange(11).repeat(counts), sizes=[1, 10, 60], repeats=2000)
    for record in result.to_records():
        unseen = stats.hypergeom.pmf(0, 100, counts, record["rows"])
        assert record["n_classes"] == pytest.approx((1 - unseen).sum(), rel=0.02)
        missed = unseen @ counts / (100 - record["rows"])
        assert record["coverage"] == pytest.approx(1 - missed, abs=0.015)
    assert [result.classes_needed(share) for share in (0.5, 0.51, 0.8, 1)] == [1, 2, 3, 11]
    assert str(result).endswith("It takes 3 of 11 classes to cover 80% of the 100 rows.")


def test_label_coverage_at_its_extremes():
    assert set(cl.label_coverage(list("abcdefgh")).coverage) == {0}
    assert cl.label_coverage(cues()).coverage[-1] == 1
    with pytest.raises(cl.DataError, match="one row"):
        cl.label_coverage(["a"])


@pytest.mark.parametrize(
    ("learner", "setting"),
    [
        (cl.TreeClassifier(), "max_leaves"),
        (cl.RuleClassifier(), "max_rules"),
        (cl.C45Classifier(), "max_depth"),
        (cl.PipelineClassifier(final=cl.TreeClassifier()), "final__max_leaves"),
        (DecisionTreeClassifier(), "max_leaf_nodes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_size_is_what_cross_validate_gives_with_that_limit(learner, setting):
    data = cues(missing=0.05, sample_weight=np.arange(120) % 4 / 180)
    curve = cl.size_curve(learner, data, [5, 2], folds=3, metric="log_loss")
    assert curve.sizes == (2, 5)
    for size in curve.sizes:
        alone = cl.cross_validate(clone(learner).set_params(**{setting: size}), data, folds=3)
        assert (curve[size].error, curve[size].size) == (alone.error, alone.size)
        assert curve[size].probabilities.tolist() == alone.probabilities.tolist()


def test_a_tree_is_searched_once_for_each_fold(monkeypatch):
    searches, search = [], cl.TreeClassifier._models_of_sizes
    monkeypatch.setattr(
        cl.TreeClassifier, "_models_of_sizes", lambda *given: searches.append(1) or search(*given)
    )
    str(cl.size_curve(cl.TreeClassifier(), cues(), range(1, 9), folds=4))
    assert len(searches) == 4


def test_a_limit_on_terms_is_found_by_its_name():
    class Terms(cl.Learner):
        def __init__(self, max_terms=None):
            self.max_terms = max_terms

        def learn(self, data):
            terms = ["if position <= 1 then discourse +3", "if accent = L then discourse +3"]
            text = "\n".join(["start with discourse -1", *terms[: self.max_terms]])
            return cl.parse_model(text, data.schema)

    curve = cl.size_curve(Terms(), cues(), folds=3)
    assert (curve.unit, curve.smallest) == ("terms", 2)


def test_the_smallest_size_within_a_standard_error_of_the_best_is_marked():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 1500))
    labels = ((a > 0.5) | (b > 0.5) | (b < 0.01)) ^ (rng.random(1500) < 0.05)
    curve = cl.size_curve(cl.TreeClassifier(), {"a": a, "b": b}, y=labels, folds=5)
    assert curve.sizes == (1, 2, 3, 4, 6, 8, 12, 16)
    best = min(curve.estimates.values(), key=lambda estimate: estimate.error)
    bound = best.error + stats.sem(best.fold_errors)
    assert curve[curve.best] is best
    assert curve.smallest == next(size for size in curve.sizes if curve[size].error <= bound) == 3
    assert [record["allowed"] for record in curve.to_records() if record["smallest"]] == [3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.size_curve(cl.BayesClassifier(), cues()), "no limit on leaves"),
        (lambda: cl.size_curve(cl.TreeClassifier(), cues(), setting="max_leafs"), "max_leaves"),
        (lambda: cl.size_curve(cl.TreeClassifier(), cues(), [0.5]), "whole numbers"),
        (lambda: cl.size_curve(cl.TreeClassifier(), {"x": [1, 2]}, [1, 2]), "labels as y="),
        (lambda: cl.size_curve(cl.parse_model("always discourse"), cues()), "finished model"),
        (lambda: cl.size_curve(cl.TreeClassifier(), cues(), [2], folds=2)[3], "not tried"),
    ],
)
def test_bad_input_to_a_size_curve(call, message):
    with pytest.raises(cl.SettingError, match=message):
        call()


def test_the_smallest_model_is_found_when_a_larger_setting_makes_it_smaller():
    curve = cl.size_curve(cl.C45Classifier(prune=False), cues(), [2, 8], setting="min_cases")
    assert curve[8].size < curve[2].size and curve[8].error <= curve[2].error
    assert curve.smallest == 8
