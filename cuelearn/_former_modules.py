"""The private modules that the first release's pickles name, and that have since moved."""

from __future__ import annotations

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# Each class is now found in the package, whose __init__.py must keep offering it.
FORMER_MODULES = {
    "models": (
        "_bayes _chained _inputs _memory _network _node _pipeline _rule _rules _transforms _tree"
    ),
    "learners": (
        "_bayes _chained _memory _network _pipeline _stacked _steps rules._c45_rules "
        "tree._classifier"
    ),
    "evaluation": "_rivals _search_learners",
    "discourse": "_conjunctions._frequencies",
}


class _FormerModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if not name[:1].isupper():  # tools ask every loaded module for __file__ and the like
            raise AttributeError(name)
        return getattr(import_module(".".join(self.__name__.split(".")[:2])), name)


def register() -> None:
    """Let pickle import the former modules. Nothing else is imported until it does."""
    for package, modules in FORMER_MODULES.items():
        for module in modules.split():
            parts = ["cuelearn", package, *module.split(".")]
            for end, part in enumerate(parts, start=1):
                if part.startswith("_"):
                    sys.modules.setdefault(name := ".".join(parts[:end]), _FormerModule(name))
