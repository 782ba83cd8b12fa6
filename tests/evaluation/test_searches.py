import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import cuelearn as cl
from benchmarks import workloads
from cuelearn.evaluation import _subsets
from tests.evaluation.tables import HAND_WRITTEN, cues, noise
from tests.learners.tree.tables import random_data, random_settings

TREE = cl.C45Classifier()


def planted(seed):
    """Return 155 rows of 11 features. Two decide the class, and a tenth of the labels are wrong."""
    rng = np.random.default_rng(seed)
    codes = [rng.integers(width, size=155) for width in (4, 3, 5, 2, 3, 6, 2, 4, 8, 8, 5)]
    labels = ((codes[1] > 0) & (codes[3] == 1)) ^ (rng.random(155) < 0.1)
    columns = {f"f{j}": cells if j > 7 else cells.astype(str) for j, cells in enumerate(codes)}
    return cl.Dataset.from_table(columns, labels)


@pytest.mark.parametrize("seed", range(16))
def test_every_subset_is_what_cross_validate_gives_alone(seed):
    """The tables have missing values and weights, and half of the learners group values."""
    data, learner = random_data(seed, most_rows=70), cl.C45Classifier(**random_settings(seed))
    data = data.select(data.feature_names[:4])
    search = cl.search_subsets(learner, data, folds=3)
    subsets = [names for size in range(1, 5) for names in combinations(data.feature_names, size)]
    assert list(search.estimates) == subsets
    for subset, record in zip(subsets, search.to_records(), strict=True):
        cell, alone = (
            search.estimates[subset],
            cl.cross_validate(learner, data.select(subset), folds=3),
        )
        assert cell.predictions.tolist() == alone.predictions.tolist()
        assert (cell.error, cell.margin, cell.size) == (alone.error, alone.margin, alone.size)
        assert record["features"] == subset
        assert (record["error"], record["margin"]) == pytest.approx((alone.error, alone.margin))


@pytest.mark.slow
def test_the_papers_whole_search_is_exact_in_bounded_memory():
    """With grouping and missing values, in 300 MB less 100 for the interpreter and its modules."""
    (columns, labels), rng = workloads.cues(155), np.random.default_rng(0)
    gappy = {n: np.where(rng.random(155) < 0.05, None, columns[n]) for n in list(columns)[:11]}
    data, learner = cl.Dataset.from_table(gappy, labels), cl.C45Classifier(grouping=True)
    tracemalloc.start()
    search = cl.search_subsets(learner, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    for subset in list(search.estimates)[::186]:
        cell, alone = search.estimates[subset], cl.cross_validate(learner, data.select(subset))
        assert (cell.predictions.tolist(), cell.size) == (alone.predictions.tolist(), alone.size)


@pytest.mark.parametrize("measure", ["held_out", "held_out_overlap", "estimated"])
@pytest.mark.parametrize(
    ("seed", "root"), [(1, None), (2, "accent"), (3, "position"), (4, "pause")]
)
def test_the_choice_is_the_simplest_of_those_equivalent_to_the_leader(measure, seed, root):
    data = cues(70, seed)
    search = cl.search_subsets(TREE, data, measure=measure, prefer_root=root, folds=4)
    figures = {}
    for subset, estimate in search.estimates.items():
        errors = estimate.fold_errors
        if measure == "estimated":
            errors = [model.estimated_error for model in estimate.models]
        figures[subset] = np.mean(errors), stats.t.ppf(0.975, 3) * stats.sem(errors)
    bound = min(map(sum, figures.values())) + 1e-9
    equivalent = [
        subset
        for subset, (error, margin) in figures.items()
        if error - margin * (measure != "held_out") <= bound
    ]

    def complexity(subset):
        tree = cl.C45Classifier().fit(data.select(subset)).model_
        lacks_root = root is not None and tree.root.feature != root
        return lacks_root, len(subset), tree.size, round(figures[subset][0], 9)

    assert search.equivalent == sorted(equivalent, key=complexity)
    assert search.best == search.equivalent[0]
    assert str(search.model) == str(cl.C45Classifier().fit(data.select(search.best)).model_)


def test_a_preferred_root_outweighs_simplicity():
    columns = {"plain": list("aabb") * 20, "preferred": list("wxyz") * 20}
    labels = [0, 0, 1, 1] * 20
    assert cl.search_subsets(TREE, columns, labels).best == ("plain",)
    search = cl.search_subsets(TREE, columns, labels, prefer_root="preferred")
    assert search.best == ("preferred",)
    assert "preferring preferred at the root" in str(search)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_signal_planted_in_155_rows_is_selected_and_noise_is_not(seed):
    search = cl.search_subsets(TREE, planted(seed))
    assert len(search.estimates) == 2047
    assert search.best == ("f1", "f3")


def test_estimates_that_were_not_kept_are_made_again(monkeypatch):
    kept = cl.search_subsets(TREE, cues(), max_features=2)
    monkeypatch.setattr(_subsets, "_MOST_ANSWERS_KEPT", 0)
    remade = cl.search_subsets(TREE, cues(), max_features=2)
    assert len(remade.estimates) == 10
    assert remade.to_records() == kept.to_records()
    first, second = (search.estimates[kept.best].predictions for search in (remade, kept))
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize(
    "learner",
    [
        cl.RuleClassifier(),
        cl.MemoryClassifier(k=3),
        cl.BayesClassifier(),
        cl.C45RulesClassifier(),
        cl.NetworkClassifier(hidden=8),
    ],
    ids=repr,
)
@pytest.mark.slow
def test_any_learner_can_be_searched(learner):
    data = cues().select(["token", "position"])
    search = cl.search_subsets(learner, data, folds=2)
    alone = cl.cross_validate(learner, data.select(search.best), folds=2)
    assert str(search.estimates[search.best]).startswith(f"{alone} (optimistic")


def test_features_are_reported_at_the_level_where_they_first_appear():
    rows = [(a, b, c) for a in range(4) for b in "xy" for c in "xy"] * 5
    labels = [["p", b, c.upper(), "q"][a] for a, b, c in rows]
    table = dict(zip("abc", zip(*rows, strict=True), strict=True))
    tree = cl.C45Classifier().fit(cl.Dataset.from_table(table, labels, nominal="a"))
    assert cl.features_by_level(tree) == {0: ("a",), 1: ("b", "c")}
    assert cl.features_by_level(cl.MajorityClassifier().fit(cues())) == {}


@pytest.mark.parametrize("rank_by", ["gain", "gain_ratio"])
@pytest.mark.parametrize("seed", range(3))
def test_forward_search_keeps_a_feature_if_the_error_falls(seed, rank_by):
    data = cues(seed=seed, missing=0.1)
    search = cl.forward_search(TREE, data, rank_by=rank_by)
    kept, lowest = [], 1
    for name in cl.rank_features(data, by=rank_by).features:
        subset = [each for each in data.feature_names if each in (*kept, name)]
        error = cl.cross_validate(TREE, data.select(subset)).error
        assert search.steps[name].error == error
        if error < lowest - 1e-9:
            kept, lowest = [*kept, name], error
    assert list(search.kept) == kept
    assert [record["feature"] for record in search.to_records() if record["kept"]] == kept


@pytest.mark.parametrize(
    ("search", "n_features"), [(cl.search_subsets, 6), (cl.forward_search, 10)]
)
@pytest.mark.slow
def test_on_pure_noise_a_search_estimates_chance_though_its_own_figures_flatter(search, n_features):
    own, honest = [], []
    for seed in range(10):
        result = search(TREE, noise(60, n_features, seed), folds=4)
        assert "optimistic" in str(result) and "optimistic" not in str(result.estimate)
        own.append(min(record["error"] for record in result.to_records()))
        honest.append(result.estimate.error)
    assert np.mean(own) < 0.42
    assert np.mean(honest) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("search", "kind"),
    [
        (cl.search_subsets, cl.SubsetSearchClassifier),
        (cl.forward_search, cl.ForwardSearchClassifier),
    ],
)
def test_a_search_as_a_learner(search, kind, tmp_path):
    result = search(TREE, cues(), folds=4, random_state=2)
    fitted = kind(learner=TREE, folds=4, random_state=2).fit(cues())
    assert fitted.features_ == result.best
    nested = cl.cross_validate(fitted, cues(), folds=4, random_state=2)
    assert result.estimate.predictions.tolist() == nested.predictions.tolist()
    assert cl.features_by_level(fitted) == cl.features_by_level(result.model)
    cl.save_model(fitted.model_, tmp_path / "model.json")
    new = cues(seed=1).select(result.best)
    loaded = cl.load_model(tmp_path / "model.json")
    assert loaded.predict_proba(new).tolist() == result.model.predict_proba(new).tolist()
    two_documents = cues(group=np.arange(120) % 2)
    assert cl.cross_validate(fitted, two_documents).error < 0.35


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": noise(10, 17, 0)}, "100,000 subsets. Use forward_search, or set max_features=9"),
        ({"data": noise(10, 3000, 0)}, "max_features=1"),
        ({"data": cues().select([])}, "no features"),
        ({"learner": cl.parse_model(HAND_WRITTEN)}, "finished model"),
        ({"learner": cl.RuleClassifier(), "prefer_root": "token"}, "needs a learner of trees"),
        ({"learner": cl.MajorityClassifier(), "measure": "estimated"}, "no estimated error"),
        ({"prefer_root": "acent"}, "Did you mean 'accent'"),
        ({"measure": "best"}, "'held_out'"),
        ({"max_features": 0}, "max_features must be"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(cl.CuelearnError, match=message):
        cl.search_subsets(**{"learner": TREE, "data": cues()} | options)


def test_a_subset_is_looked_up_in_column_order():
    estimates = cl.search_subsets(TREE, cues(), folds=2).estimates
    assert estimates.get(("accent", "token")) is None
    with pytest.raises(cl.CuelearnError, match="column order"):
        estimates["accent", "token"]


def test_a_forward_search_shows_the_measure_that_ranked_the_features():
    search = cl.forward_search(TREE, cues(), rank_by="gain_ratio")
    header, first = str(search).splitlines()[2:4]
    assert "gain ratio" in header
    assert f"{max(search.ranking.gain_ratio.values()):.4f}" in first


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: cl.ForwardSearchClassifier(learner=inner, folds=2),
        lambda inner: cl.StackedClassifier(first=inner, folds=2),
    ],
)
def test_an_inner_learner_may_name_a_class_that_a_fold_lacks(wrap):
    data = cl.Dataset.from_table({"x": range(21)}, ["a"] * 10 + ["b"] * 10 + ["rare"])
    learner = wrap(cl.RuleClassifier(default_class="rare"))
    assert "rare" in learner.fit(data).classes_
    assert len(cl.cross_validate(learner, data, folds=2).fold_errors) == 2
    with pytest.raises(cl.SettingError, match="no such class"):
        cl.cross_validate(wrap(cl.RuleClassifier(default_class="typo")), data)
