"""Find and check what a user passes in: a corpus's files, objects built in code, or a model."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from cuelearn._errors import DataError, ModelError, Option, SettingError, listed, quoted, suggestion
from cuelearn._files import PathLike, is_gzip, suffix_of
from cuelearn.data import name_list
from cuelearn.learners import Learner
from cuelearn.models import Model

Paths: TypeAlias = "PathLike | Iterable[PathLike]"
T = TypeVar("T")


def corpus_files(source: Paths, wanted: Callable[[Path], bool], description: str) -> list[Path]:
    """Return the files named, and the wanted ones anywhere under the folders named, once each."""
    files: dict[Path, Path] = {}
    for path in _paths(source):
        found = [path]
        if path.is_dir():
            visible = (file for file in path.rglob("[!.]*") if file.is_file())
            found = sorted(filter(wanted, visible))
        if not found:
            raise DataError(f"this folder holds no {description}.", file=path)
        files.update((file.resolve(), file) for file in found)
    return list(files.values())


def with_suffix(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: suffix_of(path) in suffixes


def stem(path: Path) -> str:
    """Return a file's name without its suffix, and without any ``.gz`` after that."""
    return Path(path.stem).stem if is_gzip(path) else path.stem


def given_or_read(source: Any, kind: type[T], read: Callable[[Paths], list[T]]) -> list[T]:
    """Return the objects of this kind that were built in code, or else read them from files."""
    items = as_list(source)
    if all(isinstance(item, kind) for item in items):
        return items
    if not all(isinstance(item, str | os.PathLike) for item in items):
        odd = next(item for item in items if not isinstance(item, kind))
        raise DataError(f"Expected files or else {kind.__name__} objects, not {quoted(odd)}.")
    return read(items)


def _paths(source: Paths) -> list[Path]:
    if hasattr(source, "columns"):
        raise DataError("This corpus is read from files, not from a dataframe.")
    items = as_list(source)
    for item in items:
        if not isinstance(item, str | os.PathLike):
            raise DataError(f"Expected a corpus's file or folder, not {quoted(item)}.")
        if not os.path.exists(item):  # noqa: PTH110 - Path takes "" for ".", and raises on a long text
            raise DataError(f"{_named(os.fspath(item))}: there is no such file or folder.")
    return [Path(item) for item in items]


def _named(path: str) -> str:
    """Return a path whole, unless it is more likely a text that was given in its place."""
    return path if os.sep in path and path.isprintable() else quoted(path)


def as_list(source: Any) -> list[Any]:
    if not (items := [None] if source is None else name_list(source)):
        raise DataError("The corpus is an empty list.")
    return items


Classifier: TypeAlias = "Model | Learner[Model]"
"""A model, or a learner that has been fitted."""


def checked_model(given: Classifier, argument: str, classes: Collection[str]) -> Model:
    """Return the model, whose classes must be among these."""
    model = given.model_ if isinstance(given, Learner) else given
    if not isinstance(model, Model):
        raise SettingError(
            Option(argument), f" must be a model or a fitted learner, not {quoted(given)}."
        )
    if not set(model.classes) <= set(classes):
        raise ModelError(
            Option(argument),
            f" must predict {listed(classes)}, but it predicts {listed(model.classes)}.",
        )
    return model


def known_words(model: Model, name: str, usual: Collection[str]) -> list[str]:
    """Return a feature's values if they show that the model's lexicon is not the usual one."""
    for feature in model.schema.features:
        if feature.name == name and not set(usual).issuperset(feature.values):
            return list(map(str, feature.values))
    return []


def known_names(given: Any, known: Collection[Any], argument: str, lack: str) -> list[str]:
    """Return one name or several as a list, and refuse a typo. ``lack`` starts its message."""
    for name in (names := name_list(given)):
        if name not in list(known):
            raise SettingError(
                Option(argument), f": {lack} {quoted(name)}. {suggestion(name, known)}"
            )
    return list(dict.fromkeys(names))
