"""Say which values a setting allows, and check it in one wording."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from attrs import frozen

from cuelearn._errors import SettingError, quoted


@frozen
class Allowed:
    """A set of values, and the words for it. ``a | b`` allows either."""

    description: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: Allowed) -> Allowed:
        return Allowed(
            f"{self.description} or {other.description}",
            lambda value: self.accepts(value) or other.accepts(value),
        )

    def check(self, value: object, name: str, owner: str) -> None:
        if not self.accepts(value):
            raise SettingError(f"{owner}: {name} must be {self.description}, not {quoted(value)}.")


BOOLEAN = Allowed("True or False", lambda value: isinstance(value, bool | np.bool_))
STRING = Allowed("a string", lambda value: isinstance(value, str))
NONE = Allowed("None", lambda value: value is None)


def one_of(*choices: str) -> Allowed:
    description = " or ".join(map(repr, choices))
    return Allowed(description, lambda value: isinstance(value, str) and value in choices)


def integer(*, at_least: int) -> Allowed:
    return Allowed(
        f"a whole number of at least {at_least}",
        lambda value: _is_a(value, Integral) and value >= at_least,
    )


def number(*, above: float, at_most: float = math.inf) -> Allowed:
    ceiling = f" and at most {at_most:g}" if at_most < math.inf else ""
    return Allowed(
        f"a number above {above:g}{ceiling}",
        lambda value: _is_a(value, Real) and above < value <= at_most and value < math.inf,
    )


def _is_a(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
