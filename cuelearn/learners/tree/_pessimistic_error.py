"""C4.5's pessimistic estimate of a leaf's errors."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from cuelearn._arrays import Floats

# Release 8 interpolates in this table. True normal quantiles would give other trees.
_CONFIDENCES = (0.0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1.0)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0.0)


@frozen
class Pessimism:
    """An upper confidence limit on the errors made where ``errors`` of ``count`` were seen."""

    confidence: float

    def charge(self, count: ArrayLike, errors: ArrayLike) -> Floats:
        """Return e + X(n, e) elementwise, and 0 for n = 0.

        From one error up this is the continuity-corrected Wilson bound, with h = e + 0.5,
        n·(h + z²/2 + z·√(h·(1 − h/n) + z²/4)) / (n + z²), or e + 0.67·(n − e) if h ≥ n. With no
        error it is the exact n·(1 − CF^(1/n)), and between the two it is linear in e.
        """
        n, e, z = np.maximum(count, 1e-300), np.asarray(errors), self._deviate
        is_fraction = e < 0.9999
        whole = np.where(is_fraction, 1.0, e)
        h = np.minimum(whole + 0.5, n)
        wilson = n * (h + z * z / 2 + z * np.sqrt(h - h * (h / n) + z * z / 4)) / (n + z * z)
        with_errors = np.where(h < n - 1e-9, wilson, whole + 0.67 * (n - whole))
        without = np.multiply(count, 1 - np.exp(math.log(self.confidence) / n))
        between = without + np.where(e < 1e-6, e, e * (with_errors - without))
        return np.where(is_fraction, between, with_errors)

    @cached_property
    def _deviate(self) -> float:
        return float(np.interp(self.confidence, _CONFIDENCES, _DEVIATES))
