"""Say whether two estimates differ by more than chance."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from cuelearn._arrays import TOLERANCE, Floats, Ints, totals
from cuelearn._errors import Option, SettingError, caller, quoted
from cuelearn._settings import NONE, one_of
from cuelearn.evaluation._distributions import (
    chi_squared_tail,
    sign_flip_test,
    sign_test,
    t_two_tailed,
)
from cuelearn.evaluation._estimate import Estimate
from cuelearn.evaluation._held_out import HeldOut
from cuelearn.evaluation._measures import ERROR, METRICS, Metric, metric_named
from cuelearn.evaluation._tables import p_phrase

Method: TypeAlias = Literal["intervals", "paired_t", "corrected_t", "mcnemar"]
Verdict: TypeAlias = Literal["better", "worse", "indistinguishable"]

METHODS = {
    "intervals": "non-overlapping 95% intervals",
    "paired_t": "the paired t-test",
    "corrected_t": "the corrected resampled t-test",
    "mcnemar": "McNemar's test",
}
_LEVEL = 0.05
_FEWEST_GROUPS_FLIPPED = 10
"""McNemar's test of g groups gives no p below 2¹⁻ᵍ, so fewer get a t-test by default."""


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
        method: The name of the test.
    """

    verdict: Verdict
    difference: float
    statistic: float | None = None
    p_value: float | None = None
    metric: str = "error"
    method: Method = "intervals"

    def __str__(self) -> str:
        metric = METRICS[self.metric]
        p = "" if self.p_value is None else f", {p_phrase(self.p_value)}"
        return f"{self.verdict} ({metric.figure(self.difference, '+')} {metric.unit}{p})"


def significance(
    first: Estimate, second: Estimate, *, method: Method | None = None, metric: str = "error"
) -> Significance:
    """Test whether two estimates differ.

    By default the test suits what is compared. Learners over folds get the corrected t-test.
    Finished models and test sets get McNemar's; or the paired t-test over blocks of rows, for
    another measure or with fewer than ten groups. Estimates on different rows or folds get the rule
    of intervals. A name gives a formula as it was published:

    - ``"intervals"``: their 95% intervals do not overlap (Litman 1996, §3.3).
    - ``"paired_t"``: the matched-pair t-test over the same folds (Levin et al. 2003, §7.1).
    - ``"corrected_t"``: the same with the variance of the mean raised from s²/n to
      s²·(1/n + test rows / training rows), since training sets overlap. Unlike the default, it
      weighs unequal folds alike and takes repeats for new evidence.
    - ``"mcnemar"``: the exact test on the rows that only one of the two gets right. If the data
      have groups, chance acts on whole groups.

    Args:
        first: The estimate that the verdict is about.
        second: The one to judge it against. A named test but ``"intervals"`` needs the same folds.
        method: None, or one of the four names.
        metric: ``"error"``, or the name of another measure of :class:`Estimate`.

    Returns:
        The ``verdict``, with the ``difference``, the ``p_value`` and the ``method``.

    Example:
        >>> import cuelearn as cl
        >>> table, labels = {"pause": [0.1, 0.9] * 10}, ["no", "yes"] * 10
        >>> rule = cl.evaluate(cl.parse_model("if pause > 0.5 then yes\\nelse no"), table, labels)
        >>> guess = cl.evaluate(cl.parse_model("always no"), table, labels)
        >>> print(cl.significance(rule, guess))
        better (-50.0 points of error, p = 0.002)
    """
    for estimate in (first, second):
        if not isinstance(estimate, Estimate):
            raise SettingError(f"significance: expected two Estimates, not {quoted(estimate)}.")
    measure = metric_named(metric, "significance")
    check_method(method, first._held_out, measure, "significance", "method")
    if first._held_out.tests_same_rows(second._held_out):
        return _judge(first, second, method, measure)
    if method is None or method == "intervals":
        return _judge(first, second, "intervals", measure)
    raise SettingError(
        f"significance: {METHODS[method]} needs estimates on the same rows and folds, "
        "weighted alike. Use the same data, folds and seed, or ",
        Option("method", "intervals"),
        ".",
    )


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
    method: str | None,
    held_out: HeldOut,
    metric: Metric,
    owner: str,
    argument: str = "significance",
) -> None:
    """Refuse a test that cannot be made on these rows, so that no time is spent on fitting."""
    (one_of(*METHODS) | NONE).check(method, argument, owner)
    test = partial(Option, argument)
    if method in ("paired_t", "corrected_t") and len(held_out.folds) == 1 and metric is ERROR:
        problem = "a t-test needs several folds. For a test set, use "
        raise SettingError(caller(owner), problem, test("mcnemar"), ".")
    if method == "mcnemar" and metric is not ERROR:
        advice = "For ", Option("metric", metric.name), ", leave ", test(), " out."
        raise SettingError(caller(owner), "McNemar's test counts errors. ", *advice)


def judge_all(
    pairs: Iterable[tuple[Estimate, Estimate]], method: Method | None, metric: Metric
) -> list[Significance]:
    """Judge a family of pairs, with Holm's correction if the method has p-values."""
    results = [_judge(first, second, method, metric) for first, second in pairs]
    if method == "intervals":
        return results
    corrected = holm_correction(result.p_value or 0.0 for result in results)
    return [
        evolve(result, p_value=p, verdict=result.verdict if p < _LEVEL else "indistinguishable")
        for result, p in zip(results, corrected, strict=True)
    ]


def methods_phrase(results: Sequence[Significance]) -> str:
    """Return the words for the tests behind a family of verdicts."""
    methods = [name for name in METHODS if any(result.method == name for result in results)]
    if methods == ["intervals"]:
        return METHODS["intervals"]
    tests = " or, between finished models, ".join(
        METHODS[name] for name in sorted(methods, key=lambda name: name != "corrected_t")
    )
    return f"{tests} with Holm's correction"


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


def _judge(
    first: Estimate, second: Estimate, method: Method | None, metric: Metric
) -> Significance:
    statistic = p_value = None
    if method == "intervals":
        ours, theirs = first.measure(metric.name), second.measure(metric.name)
        difference = ours.value - theirs.value
        differs = ours.low > theirs.high + TOLERANCE or theirs.low > ours.high + TOLERANCE
    else:
        # Of two estimates on the same rows, only one may be a learner's, or know the groups.
        held_out = min(
            (first._held_out, second._held_out), key=lambda h: (h.has_one_model, h.groups is None)
        )
        pair = _Pair(first, second, metric, held_out)
        if method == "mcnemar" or (method is None and pair.suits_mcnemar):
            method, (difference, statistic, p_value) = "mcnemar", pair.mcnemar()
        else:
            difference, statistic, p_value = pair.t_test(method)
            method = method or ("paired_t" if held_out.has_one_model else "corrected_t")
        differs = p_value < _LEVEL
    is_better = metric.loss(statistic or difference) < 0
    verdict: Verdict = "indistinguishable" if not differs else "better" if is_better else "worse"
    return Significance(verdict, difference, statistic, p_value, metric.name, method)


@frozen(eq=False)
class _Pair:
    """Two estimates on the same rows. Each test returns the difference, its statistic and p."""

    first: Estimate
    second: Estimate
    metric: Metric
    held_out: HeldOut

    @property
    def suits_mcnemar(self) -> bool:
        groups = self.held_out.groups
        has_few = groups is not None and len(np.unique(groups)) < _FEWEST_GROUPS_FLIPPED
        return self.held_out.has_one_model and self.metric is ERROR and not has_few

    def mcnemar(self) -> tuple[float, float, float]:
        held_out, once = self.held_out, self.held_out.first_tests  # a repeat brings no new rows
        extra = (self._extra_mistakes * held_out.counts)[once]
        if held_out.groups is not None:
            p_value = sign_flip_test(totals(held_out.groups[once], extra))
        elif held_out.is_relative:
            p_value = sign_flip_test(extra)
        else:
            p_value = sign_test(int(extra.clip(min=0).sum()), -int(extra.clip(max=0).sum()))
        return self.first.error - self.second.error, float(extra.sum()), p_value

    def t_test(self, method: Method | None) -> tuple[float, float, float]:
        """Test over the parts; or over blocks of rows, if no fold differs from the rest."""
        held_out = self.held_out
        difference = self.first._value(self.metric) - self.second._value(self.metric)
        if method is None or len(held_out.folds) == 1:
            by_part = self._by_part(held_out.parts)
            spread, degrees = held_out.spread(by_part)
        else:
            if self.metric is ERROR:
                by_part = self.first.fold_errors - self.second.fold_errors
                difference = float(by_part.mean())
            else:
                by_part = self._by_part(held_out.fold_of)
            spread, degrees = held_out.plain_spread(by_part)
            if method == "corrected_t":
                factor = 1 / len(by_part) + held_out.test_to_training_ratio
                spread, degrees = by_part.std(ddof=1) * math.sqrt(factor), len(by_part) - 1
        if spread < TOLERANCE:
            spread, degrees = held_out.finished.spread(by_part := self._by_part(held_out.blocks))
        if len(by_part) < 2 or not (math.isfinite(spread) and abs(difference) > TOLERANCE):
            return difference, 0.0, 1.0
        if spread < TOLERANCE:
            return difference, math.copysign(math.inf, difference), sign_test(len(by_part), 0)
        t = float(difference / spread)
        return difference, t, t_two_tailed(t, degrees)

    @property
    def _extra_mistakes(self) -> Floats:
        """1 for a test that only the first fails, and −1 for one that only the second does."""
        return self.first._wrong.astype(np.float64) - self.second._wrong

    def _by_part(self, parts: Ints) -> Floats:
        if self.metric is ERROR:
            return self.held_out.jackknife_of_mean(self._extra_mistakes, parts)
        return self.first._by_part(self.metric, parts) - self.second._by_part(self.metric, parts)
