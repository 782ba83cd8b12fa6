"""Seeded simulations: where there is no difference, each test finds one in about 5% of the runs."""

from functools import partial

import numpy as np
import pytest

import cuelearn as cl
from benchmarks import false_alarms
from cuelearn.evaluation._significance import friedman

pytestmark = pytest.mark.slow

RUNS = 200
MOST_ALARMS = 0.085  # a true 5% passes this in 99 of 100 sets of runs


def rates(trial, runs=RUNS):
    """Return, by name, how often each of a trial's events happens."""
    rng = np.random.default_rng(0)
    events = [trial(rng) for _ in range(runs)]
    return {name: np.mean([event[name] for event in events]) for name in events[0]}


C45 = partial(false_alarms.learners, learner=cl.C45Classifier())


@pytest.mark.parametrize(
    "case",
    [
        false_alarms.models,
        partial(false_alarms.models, is_weighted=True),
        partial(false_alarms.models, n_speakers=6),
        partial(false_alarms.models, n_speakers=15, folds=5),
        C45,
        partial(C45, n_speakers=20, folds=5, repeats=2),
    ],
)
def test_the_defaults_hold_their_levels_and_find_real_differences(case):
    rng = np.random.default_rng(0)
    n_runs = 120 if getattr(case, "func", None) is false_alarms.learners else 500
    covers, alarms, found, _ = false_alarms.rates([case(rng) for _ in range(n_runs)])
    assert covers >= 1 - MOST_ALARMS and alarms <= MOST_ALARMS and found > 0.2


@pytest.mark.parametrize(("share", "distance"), [(0.5, 4.65), (0.03, 2.5)])
def test_every_measure_is_covered_near_perfection_and_with_a_rare_class(share, distance):
    found = false_alarms.coverage(partial(false_alarms.measures, share=share, distance=distance))
    assert min(found.values()) >= 0.92, found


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


def test_chi_squared_with_heavy_rows_of_a_rare_value():
    def trial(rng):
        a, b = rng.random((2, 400)) < [[0.1], [0.4]]
        data = cl.Dataset.from_table({"a": a, "b": b}, sample_weight=np.where(a, 10.5, 1))
        return {"alarm": cl.crosstab(data, "a", "b").p_value < 0.05}

    assert 0.01 < rates(trial, 500)["alarm"] <= MOST_ALARMS


@pytest.mark.parametrize("shape", [(12, 2), (8, 3), (5, 6)])
def test_ranks_over_data_sets(shape):
    found = rates(lambda rng: {"p": friedman(rng.random(shape).round(1))[2] < 0.05}, 1000)
    assert 0.01 < found["p"] <= 0.065
