"""Refuse, before any work is done, an output file that would be a mistake."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path

from cuelearn._errors import SettingError
from cuelearn._files import STANDARD_INPUT, PathLike, suffix_of
from cuelearn.cli._parsing import Arguments, given
from cuelearn.data import NOT_TEXT, files_of, name_list

_MODELS = ("model", "baseline", "grammar")
_INPUTS = ("file", "files", "corpus", "test", "feature_sets", "lexicon", *_MODELS)
_OUTPUTS = ("output", "save", "destination", "report", "plot")
_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pptx")
_PICTURES = (".pdf", ".png", ".svg", ".jpg", ".jpeg")
_SAFE_IN_A_CORPUS = {"report": (".html", ".htm"), "save": (".json",)}


def check_outputs(arguments: Arguments) -> None:
    taken = [path for paths in given(arguments, *_INPUTS).values() for path in name_list(paths)]
    taken += [file for path in taken for file in files_of(path)]
    for path in filter(_is_standard_output, taken):  # predict would read its own rows for ever
        raise SettingError("standard output goes to this file, which is also read.", file=path)
    for name, path in given(arguments, *_OUTPUTS).items():
        if path == "-":
            if name != "output":
                raise SettingError("Only -o takes '-' for standard output. Name a file.")
            continue
        suffix, pictures = suffix_of(path), () if "draws" in arguments else _PICTURES
        if name != "plot" and suffix in (*NOT_TEXT, *_DOCUMENTS, *pictures):
            raise SettingError(f"{path}: the output is text, so it cannot be a {suffix} file.")
        if any(_is_same_file(path, other) for other in taken):
            raise SettingError(f"{path}: this would replace a file that the command also uses.")
        corpus = getattr(arguments, "corpus", [])
        if (safe := _SAFE_IN_A_CORPUS.get(name)) and suffix not in safe and _is_in(path, corpus):
            raise SettingError(
                f"{path}: this could replace or become a file of the corpus. Write it outside the "
                f"corpus's folder, or end its name in {safe[0]}."
            )
        taken.append(path)


def _is_in(output: str, folders: list[str]) -> bool:
    """Say whether an output, or the file that it links to, lies under one of these folders."""
    homes = (os.path.realpath(Path(output).parent), Path(os.path.realpath(output)).parent)
    roots = [os.path.realpath(folder) for folder in folders]
    return any(Path(home).is_relative_to(root) for home in homes for root in roots)


def _is_standard_output(path: PathLike) -> bool:
    with suppress(OSError, ValueError):
        status = os.fstat(0) if path is STANDARD_INPUT else Path(path).stat()
        return stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.fstat(1))
    return False


def _is_same_file(output: str, other: PathLike) -> bool:
    with suppress(OSError, ValueError, RuntimeError):  # reported when the file is opened
        if other is STANDARD_INPUT:  # which the shell may have opened from a file
            return Path(output).is_file() and os.path.samestat(Path(output).stat(), os.fstat(0))
        if Path(output).exists():
            return Path(output).is_file() and Path(output).samefile(other)
        return Path(output).resolve() == Path(other).resolve()
    return False
