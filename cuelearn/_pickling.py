"""Keep pickles readable when the code moves or gains fields."""

from __future__ import annotations

from collections.abc import Mapping
from types import MemberDescriptorType
from typing import Any

from attrs import NOTHING, Factory, fields


def publish(namespace: Mapping[str, Any], home: str = "cuelearn") -> None:
    """Have a package's public classes named, in pickles and tracebacks, as users import them."""
    for name in namespace["__all__"]:
        if isinstance(namespace[name], type):
            namespace[name].__module__ = home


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


def inherit_pickling(cls: type) -> None:
    """Drop the state methods that attrs gives a slotted class, so that its base's apply."""
    for name in ("__getstate__", "__setstate__"):
        if name in vars(cls) and vars(cls)[name].__module__.partition(".")[0] == "attr":
            delattr(cls, name)
