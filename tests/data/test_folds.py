import numpy as np
import pytest
from hypothesis import given, strategies as st

import cuelearn as cl
from cuelearn.data import make_folds


def labelled(labels, groups=None):
    return cl.Dataset.from_table({"x": np.arange(len(labels))}, labels, group=groups)


def held_out(folds):
    return [test.tolist() for _, test in folds]


@given(st.lists(st.integers(0, 4), min_size=2, max_size=60), st.integers(2, 12), st.integers(0, 9))
def test_a_count_spreads_rows_and_classes_evenly(labels, count, seed):
    count = min(count, len(labels))
    folds = make_folds(labelled(labels), count, random_state=seed)
    held = np.array([np.bincount(np.take(labels, test), minlength=5) for _, test in folds])
    assert len(held) == count
    assert np.ptp(held, axis=0).max() <= 1
    assert np.ptp(held.sum(axis=1)) <= 1
    assert sorted(np.concatenate(folds.tests)) == list(range(len(labels)))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(len(labels)))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 14)), max_size=60), st.integers(0, 9))
def test_groups_stay_whole_and_no_fold_is_empty(rows, seed):
    labels, groups = np.array([(0, 0), (0, 1), *rows]).T
    folds = make_folds(labelled(labels, groups), random_state=seed)
    assert len(folds) == min(10, len(set(groups)))
    assert sorted(np.concatenate(folds.tests)) == list(range(len(labels)))
    for train, test in folds:
        assert set(groups[train]).isdisjoint(groups[test])


def test_groups_are_stratified_too():
    groups = np.arange(100).repeat(3)
    labels = groups % 10 == 0
    assert [labels[test].sum() for _, test in make_folds(labelled(labels, groups))] == [3] * 10


@pytest.mark.parametrize("groups", [None, np.arange(60) // 2])
def test_the_seed_decides_the_folds_and_repeats_differ(groups):
    data = labelled([0, 1, 1] * 20, groups)
    twice = held_out(make_folds(data, 5, repeats=2))
    assert twice[:5] == held_out(make_folds(data, 5))
    assert sorted(twice[:5]) != sorted(twice[5:])
    assert sorted(twice[:5]) != sorted(held_out(make_folds(data, 5, random_state=1)))


def test_leave_one_out_holds_out_a_row_or_a_group():
    assert held_out(make_folds(labelled([0, 1, 0]), "leave_one_out")) == [[0], [1], [2]]
    grouped = labelled([0, 1, 0], ["b", "a", "b"])
    assert held_out(make_folds(grouped, "leave_one_out")) == [[1], [0, 2]]


def test_fold_numbers_and_pairs_are_used_as_given():
    data = labelled([0, 1, 0, 1])
    assert held_out(make_folds(data, [7, 2, 7, 2.0])) == [[1, 3], [0, 2]]
    ((train, test),) = make_folds(data, iter([([0, 1], [3])]))
    assert (train.tolist(), test.tolist()) == ([0, 1], [3])
    assert make_folds(data, [([0, 1], [2, 3]), ([2, 3], [0, 1])] * 3).repeats == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "at least 2, not 1"),
        ({"folds": True}, "not True"),
        ({"folds": 5}, "5 folds need as many rows, but the data have 4"),
        ({"folds": 2.0}, "must be a count"),
        ({"folds": "loo"}, "'leave_one_out'"),
        ({"folds": [0, 1]}, "4 rows but 2 fold numbers"),
        ({"folds": [0, 1, -1, 1]}, "row 2 is -1"),
        ({"folds": [0, 1, float("nan"), 1]}, "row 2 is nan"),
        ({"folds": [3, 3, 3, 3]}, "same fold"),
        ({"folds": [([0, 1], [1, 2])]}, "row 1 among its training and its test"),
        ({"folds": [([0, 1], [])]}, "no test rows"),
        ({"folds": [([0, 1], [4])]}, "no row 4"),
        ({"folds": [([0], [1], [2])]}, "not a .train, test. pair"),
        ({"folds": [0, 1, 0, 1], "repeats": 2}, "repeats needs a count"),
        ({"repeats": 0}, "repeats must be"),
        ({"random_state": -1}, "random_state must be"),
    ],
)
def test_impossible_folds(options, message):
    with pytest.raises(cl.SettingError, match=message):
        make_folds(labelled([0, 1, 0, 1]), **options)


def test_nothing_can_be_held_out_of_one_row_or_one_group():
    with pytest.raises(cl.DataError, match="one row"):
        make_folds(labelled([0]))
    with pytest.raises(cl.DataError, match="one group"):
        make_folds(labelled([0, 1], [5, 5]))


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_gives_other_folds_each_time(make):
    data, rng = labelled([0, 1] * 20), make(1)
    first, second = (held_out(make_folds(data, 4, random_state=rng)) for _ in range(2))
    assert first != second
    assert first == held_out(make_folds(data, 4, random_state=make(1)))
    assert len(make_folds(data, 4, random_state=None)) == 4
