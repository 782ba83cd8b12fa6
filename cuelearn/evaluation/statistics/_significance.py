"""Say whether two error rates differ by more than chance."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import TOLERANCE, Floats
from cuelearn._errors import Option, SettingError, caller, quoted, warn
from cuelearn._settings import one_of
from cuelearn.evaluation._tables import p_phrase
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._exam import Exam
from cuelearn.evaluation.estimates._measures import ERROR, METRICS, Metric, metric_named
from cuelearn.evaluation.statistics._distributions import (
    chi_squared_tail,
    sign_flip_test,
    sign_test,
    t_two_tailed,
)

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
    """Whether the first of two estimates is better or worse than the second, at the 5% level.

    Attributes:
        verdict: ``"better"``, ``"worse"`` or ``"indistinguishable"``.
        difference: The first's error, or other measure, less the second's.
        statistic: t; for McNemar's test, the rows that only the first misses less those that only
            the second does. The rule of intervals has none.
        p_value: Two-tailed. The rule of intervals has none.
        metric: The name of the measure that was judged.
    """

    verdict: Verdict
    difference: float
    statistic: float | None = None
    p_value: float | None = None
    metric: str = "error"

    def __str__(self) -> str:
        metric = METRICS[self.metric]
        p = "" if self.p_value is None else f", {p_phrase(self.p_value)}"
        return f"{self.verdict} ({metric.figure(self.difference, '+')} {metric.unit}{p})"


def significance(
    first: Estimate, second: Estimate, *, method: Method = "intervals", metric: str = "error"
) -> Significance:
    """Test whether two estimates differ.

    - ``"intervals"``: their 95% intervals do not overlap (Litman 1996, §3.3).
    - ``"paired_t"``: the matched-pair t-test over the same folds (Levin et al. 2003, §7.1).
    - ``"corrected_t"``: the same with the variance of the mean raised from s²/n to
      s²·(1/n + test rows / training rows), since training sets overlap.
    - ``"mcnemar"``: the exact test on the rows that only one of the two gets right. If the data
      have groups, chance acts on whole groups, and it takes six to show a difference.

    ``"paired_t"`` and ``"mcnemar"`` take the models as given. Between learners over folds they
    find too many differences, as another sample would give other models; use ``"corrected_t"``.

    Args:
        first: The estimate that the verdict is about.
        second: The one to judge it against. All but ``"intervals"`` need the same rows and folds.
        method: One of the four tests.
        metric: ``"error"``, or the name of another measure of :class:`Estimate`.

    Returns:
        The verdict, with the difference and the p-value.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"pause": [0.1, 0.9] * 10}, ["no", "yes"] * 10
        >>> rule = cl.evaluate(cl.parse_model("if pause > 0.5 then yes\\nelse no"), table, labels)
        >>> guess = cl.evaluate(cl.parse_model("always no"), table, labels)
        >>> print(cl.significance(rule, guess, method="mcnemar"))
        better (-50.0 points of error, p = 0.002)
    """
    for estimate in (first, second):
        if not isinstance(estimate, Estimate):
            raise SettingError(f"significance: expected two Estimates, not {quoted(estimate)}.")
    measure = metric_named(metric, "significance")
    check_method(method, first._exam, measure, "significance", "method")
    if method != "intervals" and not first._exam.tests_same_rows(second._exam):
        raise SettingError(
            f"significance: {METHODS[method]} needs estimates on the same rows and folds, "
            "weighted alike. Use the same data, folds and seed, or ",
            Option("method", "intervals"),
            ".",
        )
    return _judge(first, second, method, measure)


def holm_correction(p_values: Iterable[float]) -> list[float]:
    """Return p-values, in the order given, raised to allow for how many tests were made.

    The i-th smallest of m is multiplied by m − i + 1, and none falls below a smaller one's result.

    Args:
        p_values: One from each test.
    """
    values = list(p_values) if isinstance(p_values, Iterable) else None
    if values is None or not all(isinstance(p, Real) and 0 <= float(p) <= 1 for p in values):
        raise SettingError("holm_correction: give a list of p-values, each a number from 0 to 1.")
    given = np.array(values, dtype=np.float64)
    order = given.argsort(kind="stable")
    given[order] = np.maximum.accumulate(given[order] * np.arange(len(given), 0, -1)).clip(max=1)
    return list(given.tolist())


def check_method(
    method: str, exam: Exam, metric: Metric, owner: str, argument: str = "significance"
) -> None:
    """Refuse a test that cannot be made on this exam, so that no time is spent on fitting."""
    one_of(*METHODS).check(method, argument, owner)
    test = partial(Option, argument)
    if method in ("paired_t", "corrected_t") and len(exam.folds) == 1 and metric is ERROR:
        raise SettingError(
            caller(owner),
            "a t-test needs several folds. For a test set, use ",
            test("mcnemar"),
            ".",
        )
    if method == "mcnemar" and metric is not ERROR:
        raise SettingError(
            caller(owner),
            "McNemar's test counts errors. For ",
            Option("metric", metric.name),
            ", use ",
            test("corrected_t"),
            ".",
        )
    if method == "mcnemar" and exam.weights is not None:
        raise SettingError(
            caller(owner), "McNemar's test counts rows, so it cannot use their weights."
        )
    if method == "paired_t" and exam.folds.repeats > 1:
        warn(
            "The paired t-test ignores overlapping training sets. With repeats, use ",
            test("corrected_t"),
            ".",
        )


def judge_all(
    pairs: Iterable[tuple[Estimate, Estimate]], method: Method, metric: Metric
) -> list[Significance]:
    """Judge a family of pairs, with Holm's correction if the method has p-values."""
    results = [_judge(first, second, method, metric) for first, second in pairs]
    if method == "intervals":
        return results
    corrected = holm_correction(result.p_value or 0.0 for result in results)
    return [
        evolve(result, p_value=p, verdict=result.verdict if p < LEVEL else "indistinguishable")
        for result, p in zip(results, corrected, strict=True)
    ]


def method_phrase(method: Method, is_grouped: bool) -> str:
    if method == "intervals":
        return METHODS[method]
    over = " over whole groups" * (method == "mcnemar" and is_grouped)
    return f"{METHODS[method]}{over} with Holm's correction"


def friedman(losses: Sequence[Sequence[float]]) -> tuple[Floats, float, float]:
    """Return the mean ranks, χ² and p of Friedman's test on (data sets, entrants) losses.

    Tied entrants share their ranks. With R the ranks less their mean (k + 1) / 2,
    χ² = (k − 1)·Σ_entrant (Σ_set R)² / Σ R², which includes the correction for ties. For two
    entrants its tail is too rough, and the exact sign test gives p.
    """
    table = np.array(losses).clip(max=np.finfo(np.float64).max / 4)  # inf − inf has no sign
    gaps = table[:, :, np.newaxis] - table[:, np.newaxis, :]
    centred = np.where(abs(gaps) > TOLERANCE, np.sign(gaps), 0).sum(axis=2) / 2
    k, spread = table.shape[1], (centred**2).sum()
    statistic = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / spread) if spread else 0.0
    if k == 2:
        p_value = sign_test(*(centred > 0).sum(axis=0).tolist())
    else:
        p_value = chi_squared_tail(statistic, k - 1)
    return centred.mean(axis=0) + (k + 1) / 2, statistic, p_value


def _judge(first: Estimate, second: Estimate, method: Method, metric: Metric) -> Significance:
    ours, theirs = first._score(metric.name), second._score(metric.name)
    difference = ours.value - theirs.value
    statistic = p_value = None
    if method == "intervals":
        differs = ours.low > theirs.high + TOLERANCE or theirs.low > ours.high + TOLERANCE
    else:
        # Estimates on the same rows may not both know the groups.
        exam = first._exam if first._exam.groups is not None else second._exam
        if method == "mcnemar":
            statistic, p_value = _mcnemar(first, second, exam)
        else:
            overlap = exam.test_to_training_ratio if method == "corrected_t" else 0.0
            statistic, p_value = _t_test(first, second, exam, metric.name, overlap)
        differs = p_value < LEVEL
    is_better = metric.loss(statistic or difference) < 0
    verdict: Verdict = "indistinguishable" if not differs else "better" if is_better else "worse"
    return Significance(verdict, difference, statistic, p_value, metric.name)


def _t_test(
    first: Estimate, second: Estimate, exam: Exam, metric: str, overlap: float
) -> tuple[float, float]:
    """Return t and p over the folds; or over blocks of rows, if no fold differs from the rest."""
    difference = first._score(metric).value - second._score(metric).value
    for over_folds in (True, False)[len(exam.folds) == 1 :]:
        parts = None if over_folds else exam.blocks
        differences = first._by_part(metric, parts) - second._by_part(metric, parts)
        count = len(differences)
        if count < 2 or np.isnan(differences).any() or abs(difference) < TOLERANCE:
            return 0.0, 1.0
        if (deviation := float(differences.std(ddof=1))) > TOLERANCE:
            spread, degrees = deviation * math.sqrt(1 / count + overlap * over_folds), count - 1
            if over_folds and not overlap:  # repeats are no new evidence
                by_repeat, degrees = exam.student(differences)
                spread = float(by_repeat)
            return difference / spread, t_two_tailed(difference / spread, degrees)
    return math.copysign(math.inf, difference), sign_test(count, 0)


def _mcnemar(first: Estimate, second: Estimate, exam: Exam) -> tuple[float, float]:
    once = exam.first_tests  # a repeat brings no new rows
    differences = first._wrong[once].astype(np.intp) - second._wrong[once]
    if exam.groups is not None:
        differences = np.bincount(exam.groups[once], differences).astype(np.intp)
    return float(differences.sum()), sign_flip_test(differences)
