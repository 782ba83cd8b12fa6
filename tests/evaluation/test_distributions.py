import pytest
from scipy import stats

from cuelearn.evaluation._distributions import (
    NORMAL_95,
    chi_squared_tail,
    sign_test,
    t_95,
    t_two_tailed,
)

DEGREES = [1, 2, 3, 9, 19, 99, 877, 100_000]


def test_the_normal_quantile():
    assert pytest.approx(stats.norm.ppf(0.975), rel=1e-15) == NORMAL_95


@pytest.mark.parametrize("degrees", DEGREES)
def test_students_t(degrees):
    assert t_95(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-8)
    for t in [0, 0.01, -0.7, 1, 2.26, 8, -30, float("inf")]:
        assert t_two_tailed(t, degrees) == pytest.approx(2 * stats.t.sf(abs(t), degrees), rel=1e-7)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 7, 53, 400])
def test_chi_squared(degrees):
    for value in [0, 0.01, 1, 3.84, 50, 420, 3000]:
        expected = stats.chi2.sf(value, degrees)
        assert chi_squared_tail(value, degrees) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("wins", "losses"), [(0, 1), (1, 2), (9, 0), (4, 4), (12, 30), (50_000, 50_700)]
)
def test_the_sign_test(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert sign_test(wins, losses) == pytest.approx(expected, rel=1e-8)
