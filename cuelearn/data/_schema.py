"""What the columns of a data set are."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, TypeAlias

from attrs import field, frozen

from cuelearn._errors import DataError, quoted, suggestion
from cuelearn.data._values import Value

Kind: TypeAlias = Literal["nominal", "numeric", "text"]


@frozen
class Feature:
    """A column's name, its kind and, if it is nominal, its values.

    *Declared* values keep their order and count even when no row has them; others are the sorted
    values that occur. Any value not listed is unknown, unless the feature is *open*: a hand-written
    model lists only the values it mentions, and ``x != a`` must hold for all the rest.
    """

    name: str
    kind: Kind
    values: tuple[Value, ...] = ()
    declared: bool = field(default=False, kw_only=True)
    open: bool = field(default=False, kw_only=True)

    @cached_property
    def _codes(self) -> dict[Value, int]:
        return {value: code for code, value in enumerate(self.values)}


@frozen
class Schema:
    """The features of a data set, in column order, and its target, whose values are the classes."""

    features: tuple[Feature, ...]
    target: Feature

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(self._positions)

    @property
    def classes(self) -> tuple[Value, ...]:
        return self.target.values

    def feature(self, name: str) -> Feature:
        """Return the feature of this name."""
        return self.features[self.position(name)]

    def position(self, name: str) -> int:
        """Return the column number of the feature of this name."""
        if not isinstance(name, str) or name not in self._positions:
            hint = suggestion(name, self._positions)
            raise DataError(f"There is no feature {quoted(name)}. {hint}")
        return self._positions[name]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {feature.name: position for position, feature in enumerate(self.features)}


def positional_names(count: int) -> tuple[str, ...]:
    """Return the names given to the columns of a table that has none."""
    return tuple(f"x{position}" for position in range(count))
