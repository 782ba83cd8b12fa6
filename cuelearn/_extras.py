"""Import optional dependencies."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from cuelearn._errors import MissingExtraError


def require(module: str, *, extra: str) -> ModuleType:
    """Return an optional module, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise MissingExtraError(
            f"This needs {package}: install cuelearn with its [{extra}] extra, "
            f"or run 'pip install {package}'."
        ) from error
