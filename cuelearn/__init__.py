"""Classifiers that a person can read, check, edit and ship.

Each public name is listed once, in its package's ``__all__``. A package is imported when one of its
names is first used, so a program that only loads a model never pays for the learners.
"""

import importlib as _importlib
import typing as _typing

from cuelearn._errors import *  # noqa: F403
from cuelearn._version import __version__ as __version__

if _typing.TYPE_CHECKING:
    from cuelearn import discourse as discourse, export as export, view as view
    from cuelearn.data import *  # noqa: F403
    from cuelearn.evaluation import *  # noqa: F403
    from cuelearn.learners import *  # noqa: F403
    from cuelearn.models import *  # noqa: F403
else:
    # In the order of their layers, so that the search imports little that the name does not need.
    _HOMES = ("_errors", "data", "models", "learners", "evaluation")
    _NAMESPACES = ("discourse", "export", "view")

    def _package(name: str) -> _typing.Any:
        return _importlib.import_module(f"{__name__}.{name}")

    def _public_names() -> list[str]:
        return sorted(name for home in _HOMES for name in _package(home).__all__)

    def __getattr__(name: str) -> _typing.Any:
        if name == "__all__":
            return _public_names()
        if name in _NAMESPACES:
            return _package(name)
        if not name.startswith("_"):
            for package in map(_package, _HOMES):
                if name in package.__all__:
                    return globals().setdefault(name, getattr(package, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*_public_names(), *_NAMESPACES, "__version__"]
