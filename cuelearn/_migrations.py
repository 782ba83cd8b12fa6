"""All that reads what earlier releases saved: JSON documents, model texts and pickles."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from attrs import evolve

_LAYERS = ("data", "models", "learners", "evaluation", "export", "discourse")


def upgrade_document(document: dict[str, Any], version: int) -> None:
    """Bring a parsed model file up to today's format, in place. Format 2 only added members."""
    if version < 3:
        for schema in _schemas(document):
            _say_hand_written(schema)


def _say_hand_written(schema: dict[str, Any]) -> None:
    """Formats 1 and 2 marked a model that was read from text by an open target."""
    if isinstance(target := schema.get("target"), dict) and target.get("open") is True:
        schema["hand_written"] = target.pop("open")


def _schemas(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    pending = [document]
    while pending:
        for key, member in pending.pop().items():
            if key == "schema" and isinstance(member, dict):
                yield member
            elif isinstance(member, dict):
                pending.append(member)
            elif key in ("models", "transforms") and isinstance(member, list):
                pending += [item for item in member if isinstance(item, dict)]


def counts_unseen_as_missing(keywords: Collection[str], has_counts: bool) -> bool:
    """Say whether a rule set's text is of format 1, in which an unseen value met no condition.

    Format 1 printed counts and a ``conflicts`` line. Wherever the answer matters, format 2 added a
    ``smoothing`` line, and later formats state it in an ``unseen values`` line.
    """
    return has_counts and "conflicts" in keywords and not {"smoothing", "unseen"} & {*keywords}


def upgraded_state(kind: str, state: dict[str, Any]) -> dict[str, Any]:
    """Return a pickled object's state in today's terms. New fields need only their defaults."""
    if kind == "Schema" and "hand_written" not in state and state["target"].open:
        return state | {"target": evolve(state["target"], open=False), "hand_written": True}
    return state


@cache
def find_class(package: str, name: str) -> type:
    """Return the class of this name in a package or, if it has moved, in one before it."""
    for layer in _LAYERS[_LAYERS.index(package) :: -1]:
        prefix = f"{import_module(f'cuelearn.{layer}').__name__}."
        for path, module in list(sys.modules.items()):
            found = vars(module).get(name) if path.startswith(prefix) else None
            if isinstance(found, type) and found.__module__ == path:
                return found
    raise AttributeError(f"cuelearn.{package} has no class {name}.")


_FORMER_MODULES = {
    "models": "_node _rules _transforms",
    "learners": "_bayes _chained _majority _memory _stacked _steps _subclass_model",
    "learners.rules": "c45rules",
    "learners.rules.c45rules": "_classifier",
    "learners.tree": "_classifier",
    "evaluation": "_rivals _search_learners",
    "discourse": "_conjunctions",
    "discourse.dialogue": "_stages _utterances",
    "discourse._conjunctions": "_frequencies",
}


def former_modules(package: str) -> list[str]:
    """Return an entry for a package's ``__path__``, which finds the modules that old pickles name.

    pickle imports a class's module by name, and has no other hook. Real modules come first.
    """
    entry = os.path.join(__file__, package)  # noqa: PTH118
    sys.path_importer_cache[entry] = _FormerModules()
    return [entry]


class _FormerModules:
    """Finds and loads a module that is gone. It offers each class from where that is now."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, name = fullname.removeprefix("cuelearn.").rpartition(".")
        is_former = name in _FORMER_MODULES[package].split()
        return ModuleSpec(fullname, self) if is_former else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _, *path = module.__name__.split(".")
        vars(module)["__getattr__"] = partial(_former_class, path)
        if ".".join(path) in _FORMER_MODULES:
            module.__path__ = former_modules(module.__name__)


def _former_class(path: Sequence[str], name: str) -> type:
    if not name[:1].isupper():  # tools ask every loaded module for __file__ and the like
        raise AttributeError(name)
    return find_class(path[0], name)
