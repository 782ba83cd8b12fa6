"""Say whether two error rates differ by more than chance."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import TOLERANCE, Floats
from cuelearn._errors import SettingError, quoted, warn
from cuelearn._settings import one_of
from cuelearn.evaluation._tables import probability
from cuelearn.evaluation.estimates._estimate import Estimate, Exam
from cuelearn.evaluation.statistics._distributions import chi_squared_tail, sign_test, t_two_tailed

Method: TypeAlias = Literal["intervals", "paired_t", "corrected_t", "mcnemar"]
Verdict: TypeAlias = Literal["better", "worse", "indistinguishable"]

METHODS = {
    "intervals": "non-overlapping 95% intervals",
    "paired_t": "the paired t-test",
    "corrected_t": "the corrected resampled t-test",
    "mcnemar": "McNemar's test",
}
LEVEL = 0.05


@frozen
class Significance:
    """Whether the first of two estimates is better or worse than the second, at the 5% level."""

    verdict: Verdict
    difference: float
    """The first error less the second."""
    statistic: float | None = None
    """t; for McNemar, the rows that only the first misses less those that only the second does."""
    p_value: float | None = None
    """Two-tailed. The rule of intervals has none."""

    def __str__(self) -> str:
        p = "" if self.p_value is None else f", {p_phrase(self.p_value)}"
        return f"{self.verdict} ({100 * self.difference:+.1f} points of error{p})"


def significance(
    first: Estimate, second: Estimate, *, method: Method = "intervals"
) -> Significance:
    """Test whether two estimates differ.

    - ``"intervals"``: their 95% intervals do not overlap (Litman 1996, §3.3).
    - ``"paired_t"``: the matched-pair t-test over the same folds (Levin et al. 2003, §7.1).
    - ``"corrected_t"``: the same with the variance of the mean raised from s²/n to
      s²·(1/n + test rows / training rows), since training sets overlap. Use it for repeated folds.
    - ``"mcnemar"``: the exact test on the rows that only one of the two gets right.
    """
    for estimate in (first, second):
        if not isinstance(estimate, Estimate):
            raise SettingError(f"significance: expected two Estimates, not {quoted(estimate)}.")
    check_method(method, first._exam, "significance")
    if method != "intervals" and not first._exam.tests_same_rows(second._exam):
        raise SettingError(
            f"significance: {METHODS[method]} needs estimates on the same rows and folds, "
            "weighted alike. Use the same data, folds and random_state, or method='intervals'."
        )
    return judge(first, second, method)


def holm_correction(p_values: Iterable[float]) -> list[float]:
    """Return p-values, in the order given, raised to allow for how many tests were made.

    The i-th smallest of m is multiplied by m − i + 1, and none falls below a smaller one's result.
    """
    values = list(p_values) if isinstance(p_values, Iterable) else None
    if values is None or not all(isinstance(p, Real) and 0 <= float(p) <= 1 for p in values):
        raise SettingError("holm_correction: give a list of p-values, each a number from 0 to 1.")
    given = np.array(values, dtype=np.float64)
    order = given.argsort(kind="stable")
    given[order] = np.maximum.accumulate(given[order] * np.arange(len(given), 0, -1)).clip(max=1)
    return list(given.tolist())


def check_method(method: str, exam: Exam, owner: str) -> None:
    """Refuse a test that cannot be made on this exam, so that no time is spent on fitting."""
    one_of(*METHODS).check(method, "the significance test", owner)
    if method in ("paired_t", "corrected_t") and len(exam.folds) == 1:
        raise SettingError(f"{owner}: a t-test needs several folds. For a test set, use 'mcnemar'.")
    if method == "mcnemar" and exam.weights is not None:
        raise SettingError(f"{owner}: McNemar's test counts rows, so it cannot use their weights.")
    if method == "paired_t" and exam.folds.repeats > 1:
        warn("On repeated folds the paired t-test finds false differences; use 'corrected_t'.")


def judge(first: Estimate, second: Estimate, method: Method) -> Significance:
    difference = first.error - second.error
    if method == "intervals":
        apart = abs(difference) > first.margin + second.margin + TOLERANCE
        return Significance(_verdict(apart, difference), difference)
    if method == "mcnemar":
        statistic, p_value = _mcnemar(first, second)
    else:
        overlap = first._exam.test_to_training_ratio if method == "corrected_t" else 0.0
        statistic, p_value = _t_test(first.fold_errors - second.fold_errors, overlap)
    return Significance(_verdict(p_value < LEVEL, statistic), difference, statistic, p_value)


def judge_all(pairs: Iterable[tuple[Estimate, Estimate]], method: Method) -> list[Significance]:
    """Judge a family of pairs, with Holm's correction if the method has p-values."""
    results = [judge(first, second, method) for first, second in pairs]
    if method == "intervals":
        return results
    corrected = holm_correction(result.p_value or 0.0 for result in results)
    return [
        evolve(result, p_value=p, verdict=_verdict(p < LEVEL, result.statistic or 0.0))
        for result, p in zip(results, corrected, strict=True)
    ]


def method_phrase(method: Method) -> str:
    return METHODS[method] + ("" if method == "intervals" else " with Holm's correction")


def p_phrase(p_value: float) -> str:
    shown = probability(p_value)
    return f"p {shown}" if shown.startswith("<") else f"p = {shown}"


def friedman(errors: Sequence[Sequence[float]]) -> tuple[Floats, float, float]:
    """Return the mean ranks, χ² and p of Friedman's test on (data sets, entrants) errors.

    Tied entrants share their ranks. With R the ranks less their mean (k + 1) / 2,
    χ² = (k − 1)·Σ_entrant (Σ_set R)² / Σ R², which includes the correction for ties.
    """
    table = np.array(errors)
    gaps = table[:, :, np.newaxis] - table[:, np.newaxis, :]
    centred = np.where(abs(gaps) > TOLERANCE, np.sign(gaps), 0).sum(axis=2) / 2
    k, spread = table.shape[1], (centred**2).sum()
    statistic = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / spread) if spread else 0.0
    return centred.mean(axis=0) + (k + 1) / 2, statistic, chi_squared_tail(statistic, k - 1)


def _verdict(differs: bool, direction: float) -> Verdict:
    return "indistinguishable" if not differs else "better" if direction < 0 else "worse"


def _t_test(differences: Floats, overlap: float) -> tuple[float, float]:
    mean, deviation = float(differences.mean()), float(differences.std(ddof=1))
    if deviation < TOLERANCE:
        return (0.0, 1.0) if abs(mean) < TOLERANCE else (math.copysign(math.inf, mean), 0.0)
    t = mean / (deviation * math.sqrt(1 / len(differences) + overlap))
    return t, t_two_tailed(t, len(differences) - 1)


def _mcnemar(first: Estimate, second: Estimate) -> tuple[float, float]:
    once = np.unique(first._exam.rows, return_index=True)[1]  # a repeat brings no new rows
    only_first = int((first._wrong & ~second._wrong)[once].sum())
    only_second = int((second._wrong & ~first._wrong)[once].sum())
    return float(only_first - only_second), sign_test(only_first, only_second)
