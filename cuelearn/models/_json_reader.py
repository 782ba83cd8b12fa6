"""Read parsed JSON that nobody vouches for, within limits, and say where it is wrong."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, get_args

import numpy as np
from attrs import define, field, frozen

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import ModelError, quoted, suggestion
from cuelearn.data import Feature, Kind, Schema, Value

MAX_NESTING = 64
MAX_POINTS = 1e6
MAX_CELLS = 50_000_000
MAX_TEXT = 20_000_000
MAX_GROUPING = 1000
MAX_TUPLE_NESTING = 16
MAX_COUNT = 1e200  # so that sums and entropies of counts stay finite
FLAGS = ("declared", "open", "ordered", "dated")

T = TypeVar("T")


@frozen
class Flaw:
    """Stands for an element that the parser refused, until a reader can say where it is."""

    problem: str


@define(eq=False)
class JsonReader:
    """One element of a document. Each method returns it as a checked type, or raises ModelError.

    ``reader["key"]`` and iteration give the readers of an object's and a list's members.
    """

    content: Any
    _path: tuple[str | int, ...] = ()
    _unread: dict[tuple[str | int, ...], set[str]] = field(factory=dict)

    def error(self, problem: str) -> ModelError:
        """Return an error that starts with the path to this element."""
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self._path)
        return ModelError(f"at {''.join(steps).lstrip('.') or 'the top level'}: {problem}")

    def __getitem__(self, key: str) -> JsonReader:
        if (member := self.get(key)) is None:
            raise self.error(f"{quoted(key)} is missing.")
        return member

    def get(self, key: str) -> JsonReader | None:
        """Return an object's member, or None if it is absent or null."""
        members = self._as(dict, "an object")
        self._unread.setdefault(self._path, set(members)).discard(key)
        return None if members.get(key) is None else self._member(key)

    def __iter__(self) -> Iterator[JsonReader]:
        return map(self._member, range(len(self._as(list, "a list"))))

    def items(self, length: int) -> list[JsonReader]:
        """Return the members of a list of exactly this length."""
        if len(self._as(list, "a list")) != length:
            raise self.error(f"expected a list of {length:,} items, not {len(self.content):,}.")
        return list(self)

    def string(self) -> str:
        return self._as(str, "a string")

    def boolean(self) -> bool:
        return self._as(bool, "true or false")

    def integer(self, at_least: int = 0, at_most: int = sys.maxsize) -> int:
        self._check_range(self._as(int, "a whole number"), at_least, at_most)
        return int(self.content)

    def number(self, at_least: float = -math.inf, at_most: float = math.inf) -> float:
        if type(self.content) not in (int, float) or not abs(self.content) <= sys.float_info.max:
            raise self._not("a finite number")
        self._check_range(self.content, at_least, at_most)
        return float(self.content)

    def value(self) -> Value:
        """Return a nominal value or a label. A list stands for a tuple."""
        if isinstance(self.content, list):
            return tuple(member.value() for member in self)
        if isinstance(self.content, str | int):
            return self.content
        if isinstance(self.content, float):
            return self.number()
        raise self._not("a string, a number, true, false or a list of them")

    def choice(self, choices: Iterable[T], what: str = "choice") -> T:
        """Return this value, which must be one of the choices."""
        value: Any = self.value()
        if value not in choices:
            raise self.error(f"there is no {what} {quoted(value)}. {suggestion(value, choices)}")
        return value  # type: ignore[no-any-return]

    def floats(
        self, *shape: int | None, missing: bool = False, at_least: float = -math.inf
    ) -> Floats:
        """Return nested lists as an array. None is any length; with ``missing``, null is NaN."""
        types = {int, float, type(None)} if missing else {int, float}
        array: Floats = self._array(shape, types, np.float64, "a number")
        self._refuse_any(np.isinf(array), "a finite number")
        self._refuse_any(array < at_least, f"a number of at least {at_least:g}")
        return array

    def integers(self, *shape: int | None, at_least: int = 0, at_most: int = sys.maxsize) -> Ints:
        """Return nested lists as an array. None is any length."""
        array: Ints = self._array(shape, {int}, np.intp, "a whole number")
        outside = (array < at_least) | (array > at_most)
        self._refuse_any(outside, f"a whole number from {at_least:,} to {at_most:,}")
        return array

    def feature(self) -> Feature:
        kind: Kind = self["kind"].choice(get_args(Kind), "kind of feature")
        values = tuple(member.value() for member in self["values"]) if kind == "nominal" else ()
        self.check_distinct(values)
        flags = {key: flag.boolean() for key in FLAGS if (flag := self.get(key))}
        return Feature(self["name"].string(), kind, values, **flags)

    def schema(self) -> Schema:
        features = tuple(member.feature() for member in self["features"])
        self["features"].check_distinct(feature.name for feature in features)
        target = self["target"].feature()
        if not target.values:
            raise self["target"].error("a target must be nominal, with at least one class.")
        flag = self.get("hand_written")
        return Schema(features, target, hand_written=flag is not None and flag.boolean())

    def check_distinct(self, values: Iterable[object]) -> None:
        seen = set()
        for value in values:
            if value in seen:
                raise self.error(f"{quoted(value)} is listed twice.")
            seen.add(value)

    def check_all_read(self) -> None:
        """Refuse a key that nothing asked for, since it may be a misspelt optional one."""
        for path, keys in self._unread.items():
            if keys:
                raise JsonReader(None, path).error(f"{quoted(min(keys))} does not belong here.")

    def _member(self, key: str | int) -> JsonReader:
        if len(self._path) >= MAX_NESTING:
            raise self.error(f"this is nested more than {MAX_NESTING} deep.")
        return JsonReader(self.content[key], (*self._path, key), self._unread)

    def _as(self, kind: type[T], description: str) -> T:
        if type(self.content) is not kind:
            raise self._not(description)
        return self.content

    def _not(self, description: str) -> ModelError:
        if isinstance(self.content, Flaw):
            return self.error(self.content.problem)
        names = {dict: "an object", list: "a list", type(None): "null"}
        found = names.get(type(self.content)) or quoted(self.content)
        return self.error(f"expected {description}, not {found}.")

    def _check_range(self, number: float, at_least: float, at_most: float) -> None:
        if number < at_least:
            raise self._not(f"at least {at_least:,}")
        if number > at_most:
            raise self._not(f"at most {at_most:,}")

    def _array(
        self, shape: tuple[int | None, ...], types: set[type], dtype: type, what: str
    ) -> Any:
        level, lengths = [self], []
        for axis, length in enumerate(shape):
            if axis:
                level = [member for reader in level for member in reader]
            for reader in level:
                found = len(reader._as(list, "a list"))
                length = found if length is None else length
                if found != length:
                    raise reader.error(f"expected a list of {length:,} items, not {found:,}.")
            lengths.append(length or 0)
        for row in level:
            if not types.issuperset(map(type, row.content)):
                raise next(cell for cell in row if type(cell.content) not in types)._not(what)
        try:
            return np.array(self.content, dtype=dtype).reshape(lengths)
        except OverflowError:
            raise self.error("a number is too large.") from None

    def _refuse_any(self, wrong: Any, description: str) -> None:
        if wrong.any():
            reader = self
            for index in np.unravel_index(wrong.argmax(), wrong.shape):
                reader = reader._member(int(index))
            raise reader._not(description)


def check_cells(cells: int, product: str) -> None:
    """Refuse a model whose tables would be far larger than the text that describes it."""
    if cells > MAX_CELLS:
        raise ModelError(f"The model is too large: {product} is {cells:,}, above {MAX_CELLS:,}.")
