"""What the columns of a data set are."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Literal, TypeAlias

from attrs import field, frozen

from cuelearn._errors import DataError, quoted, suggestion
from cuelearn._pickling import Pickled
from cuelearn.data._spelling import MARKS, Matcher
from cuelearn.data._values import Value

Kind: TypeAlias = Literal["nominal", "numeric", "text"]

DEFAULT_TARGET = "class"


@frozen
class Feature(Pickled):
    """A column's name, its kind and, if it is nominal, its values.

    Args:
        name: The column's name.
        kind: ``"nominal"``, ``"numeric"`` or ``"text"``.
        values: The values of a nominal feature. They are sorted, unless declared or ordered.
        declared: The values keep their order, and count even when no row has them. Otherwise
            they are the values that occur.
        open: A value that is not listed is known to be another value, so ``x != a`` holds for it,
            as in a hand-written model. Otherwise such a value is unknown.
        ordered: The values run from lowest to highest, as those of an ordered categorical do.
        dated: The feature is numeric, and its numbers are dates: milliseconds since 1970, in UTC.
    """

    name: str
    kind: Kind
    values: tuple[Value, ...] = ()
    declared: bool = field(default=False, kw_only=True)
    open: bool = field(default=False, kw_only=True)
    ordered: bool = field(default=False, kw_only=True)
    dated: bool = field(default=False, kw_only=True)

    @cached_property
    def codes(self) -> dict[Value, int]:
        """The place of each value in ``values``."""
        return {value: code for code, value in enumerate(self.values)}

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.values, is_whole_list=not self.open)


@frozen
class Schema(Pickled):
    """The columns of a data set, or those that a model was fitted on.

    Args:
        features: The features, in column order.
        target: The column of labels, whose values are the classes.
        hand_written: It was read off a model's text, so it has only the features, values and
            classes that the text names. They are checked when the model meets data.
    """

    features: tuple[Feature, ...]
    target: Feature
    hand_written: bool = field(default=False, kw_only=True)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the features, in column order."""
        return tuple(self.positions)

    @property
    def classes(self) -> tuple[Value, ...]:
        """The values of the target."""
        return self.target.values

    def feature(self, name: str) -> Feature:
        """Look up a feature.

        Args:
            name: The feature's name.

        Returns:
            The feature of this name.
        """
        return self.features[self.position(name)]

    def position(self, name: str) -> int:
        """Find a feature's column.

        Args:
            name: The feature's name.

        Returns:
            Its place in ``features``, counted from 0.
        """
        if not isinstance(name, str) or name not in self.positions:
            hint = suggestion(name, self.positions)
            raise DataError(f"There is no feature {quoted(name)}. {hint}")
        return self.positions[name]

    @cached_property
    def positions(self) -> dict[str, int]:
        """The place of each feature in ``features``, by its name."""
        return {feature.name: position for position, feature in enumerate(self.features)}


def positional_names(count: int) -> tuple[str, ...]:
    """Return the names given to the columns of a table that has none."""
    return tuple(f"x{position}" for position in range(count))


def with_fewer_values(feature: Feature, needed: Collection[Value]) -> Feature:
    """Return an open feature that lists these values, and those that could be misread unlisted."""
    kept = set(needed)
    if kept.issuperset(feature.values):
        return feature
    if kept:
        match = Matcher([value for value in feature.values if value in kept], is_whole_list=False)
        kept |= {value for value in feature.values if value in MARKS or match(value) in kept}
    values = tuple(value for value in feature.values if value in kept)
    return Feature(feature.name, "nominal", values, open=True)
