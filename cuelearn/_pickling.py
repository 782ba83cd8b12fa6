"""Keep pickles readable when the code moves or gains fields."""

from __future__ import annotations

from collections.abc import Mapping
from types import MemberDescriptorType
from typing import Any, SupportsIndex

from attrs import NOTHING, Factory, fields

from cuelearn._migrations import find_class, upgraded_state


class Pickled:
    """The base of an attrs class whose pickles name no module that could move."""

    __slots__ = ()

    @classmethod
    def __attrs_init_subclass__(cls) -> None:
        for name in ("__getstate__", "__setstate__"):  # attrs gives a slotted class its own
            if name in vars(cls) and vars(cls)[name].__module__.partition(".")[0] == "attr":
                delattr(cls, name)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        root, *path = type(self).__module__.split(".")
        if root != "cuelearn":  # a user's subclass
            return super().__reduce_ex__(protocol)
        return blank, (path[0], type(self).__name__), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        restore(self, upgraded_state(type(self).__name__, state))


def blank(package: str, name: str) -> Any:
    """Return an instance without state. Pickles name this function, so it must never move."""
    return object.__new__(find_class(package, name))


def state_of(instance: Any) -> dict[str, Any]:
    """Return an attrs instance's fields and other attributes, in slots or not."""
    names = [field.name for field in fields(type(instance))]
    for cls in type(instance).__mro__:
        if "__attrs_attrs__" not in vars(cls):  # attrs' other slots are only caches
            names += [n for n, slot in vars(cls).items() if isinstance(slot, MemberDescriptorType)]
    state = {name: getattr(instance, name) for name in names if hasattr(instance, name)}
    return {**state, **getattr(instance, "__dict__", {})}


def restore(instance: Any, state: Mapping[str, Any]) -> None:
    """Set an attrs instance's attributes. A field that an older release lacked gets its default."""
    for name, value in state.items():
        object.__setattr__(instance, name, value)
    for field in fields(type(instance)):
        default: Any = field.default
        if field.name not in state and default is not NOTHING:
            if isinstance(default, Factory):  # type: ignore[arg-type]
                default = default.factory(*[instance] * default.takes_self)
            object.__setattr__(instance, field.name, default)
