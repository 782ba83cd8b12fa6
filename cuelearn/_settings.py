"""Say which values a setting allows, and check it in one wording."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._errors import Option, SettingError, Wording, caller, quoted

_SEEDS = 2**31 - 1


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
            # Only Python has None and generators.
            plain = self.description.partition(" or None")[0]
            raise SettingError(
                caller(owner),
                Option(name),
                " must be ",
                Wording(self.description, plain),
                f", not {quoted(value)}.",
            )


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


RandomState: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"

SEED = (
    integer(at_least=0)
    | NONE
    | Allowed(
        "a numpy RandomState or Generator",
        lambda value: isinstance(value, np.random.RandomState | np.random.Generator),
    )
)


def seed_of(random_state: RandomState) -> int:
    """Return a whole number as it is, or else draw one: for None from numpy's global state.

    This is scikit-learn's meaning of ``random_state``. Call it once for each fit or experiment.
    """
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_SEEDS))
    if random_state is None:
        return int(np.random.randint(_SEEDS))  # noqa: NPY002, as np.random.seed must govern it
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(_SEEDS))
    return int(random_state)
