"""Seeded simulations: where there is no difference, each test finds one in about 5% of the runs."""

import numpy as np
import pytest

import cuelearn as cl
from benchmarks.false_alarms import MODELS, TRUE_ERROR, equally_good, two_learners
from cuelearn.evaluation._significance import friedman

pytestmark = pytest.mark.slow

RUNS = 200
MOST_ALARMS = 0.085  # a true 5% passes this in 99 of 100 sets of runs
FIRST, SECOND = MODELS


def rates(trial, runs=RUNS):
    """Return, by name, how often each of a trial's events happens."""
    rng = np.random.default_rng(0)
    events = [trial(rng) for _ in range(runs)]
    return {name: np.mean([event[name] for event in events]) for name in events[0]}


def differs(first, second, method, metric="error"):
    return (
        cl.significance(first, second, method=method, metric=metric).verdict != "indistinguishable"
    )


def misses(estimate):
    return not estimate.interval[0] <= TRUE_ERROR <= estimate.interval[1]


@pytest.mark.parametrize("n_speakers", [0, 15])
def test_on_a_test_set(n_speakers):
    def trial(rng):
        data = equally_good(rng, n_speakers)
        pair = [cl.evaluate(model, data) for model in (FIRST, SECOND)]
        alarms = {method: differs(*pair, method) for method in ("intervals", "mcnemar")}
        return alarms | {"margin": misses(pair[0])}

    found = rates(trial)
    assert max(found.values()) <= MOST_ALARMS, found
    assert found["mcnemar"] >= 0.015


def test_ignoring_the_speakers_would_raise_false_alarms():
    def trial(rng):
        data = equally_good(rng, 15)
        pair = [cl.evaluate(model, data, interval="normal") for model in (FIRST, SECOND)]
        return {"mcnemar": differs(*pair, "mcnemar"), "margin": misses(pair[0])}

    assert min(rates(trial, 80).values()) > 0.2


def test_a_real_difference_is_still_found_among_speakers():
    def trial(rng):
        data = equally_good(rng, 30, advantage=0.7)
        return {"found": differs(*(cl.evaluate(m, data) for m in (FIRST, SECOND)), "mcnemar")}

    assert rates(trial, 40)["found"] > 0.8


def test_over_folds_of_whole_speakers():
    def trial(rng):
        data = equally_good(rng, 15)
        folds = np.unique(data.groups, return_inverse=True)[1] % 5
        pair = [cl.cross_validate(model, data, folds=folds) for model in (FIRST, SECOND)]
        methods = ("intervals", "paired_t", "corrected_t", "mcnemar")
        alarms = {method: differs(*pair, method) for method in methods}
        alarms |= {name: differs(*pair, "paired_t", name) for name in ("macro_f1", "auc")}
        return alarms | {"margin": misses(pair[0])}

    found = rates(trial)
    assert max(found.values()) <= MOST_ALARMS, found


def test_five_times_two_folds():
    def trial(rng):
        data = equally_good(rng, n_rows=120)
        pair = [cl.cross_validate(m, data, folds=2, repeats=5) for m in (FIRST, SECOND)]
        events = {"corrected_t": differs(*pair, "corrected_t"), "margin": misses(pair[0])}
        return events | {"width": pair[0].margin}

    found = rates(trial)
    assert max(found["corrected_t"], found["margin"]) <= MOST_ALARMS, found
    assert found["width"] < 0.12  # a binomial margin on 120 rows is 0.08


def test_chi_squared_among_speakers():
    def trial(rng):
        speakers = rng.integers(20, size=400)
        a, b = rng.random((2, 400)) < rng.beta(1.5, 1.5, (2, 20))[:, speakers]
        grouped = cl.crosstab(cl.Dataset.from_table({"a": a, "b": b}, group=speakers), "a", "b")
        shuffled = cl.crosstab({"a": a, "b": rng.permutation(b)}, "a", "b")
        p_values = grouped.grouped_p_value, shuffled.p_value, grouped.p_value
        return dict(zip(("grouped", "plain", "naive"), np.less(p_values, 0.05), strict=True))

    found = rates(trial)
    assert max(found["grouped"], found["plain"]) <= MOST_ALARMS < found["naive"], found


@pytest.mark.parametrize("options", [{"n_speakers": 20}, {"folds": 2, "repeats": 5}])
def test_between_learners(options):
    def trial(rng):
        pair = two_learners(rng, **options)
        return {method: differs(*pair, method) for method in ("intervals", "corrected_t")}

    found = rates(trial)
    assert max(found.values()) <= MOST_ALARMS, found


@pytest.mark.parametrize("shape", [(12, 2), (8, 3), (5, 6)])
def test_ranks_over_data_sets(shape):
    found = rates(lambda rng: {"p": friedman(rng.random(shape).round(1))[2] < 0.05}, 1000)
    assert 0.01 < found["p"] <= 0.065
