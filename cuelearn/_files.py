"""Open files so that a failure has a clear message and loses nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO, TypeAlias

from cuelearn._errors import DataError, SettingError, WriteError, quoted

PathLike: TypeAlias = "str | os.PathLike[str]"


class _StandardInput(str):
    """A path that no file can have, as it is told by identity. Its text names it in messages."""


STANDARD_INPUT = _StandardInput("standard input")

_PIECE = 2**20  # characters


@contextmanager
def reading(
    path: PathLike, encoding: str = "utf-8-sig", newline: str | None = None
) -> Iterator[TextIO]:
    """Open a text file, by default with every kind of line end read as a newline."""
    _check_path(path)
    if "\0" in str(path):
        raise DataError(f"{path!r}: cannot be read: no path holds a NUL character.")
    is_file = path is not STANDARD_INPUT
    try:
        opened = Path(path) if is_file else 0
        file = open(opened, encoding=encoding, newline=newline, closefd=is_file)  # noqa: SIM115
    except OSError as error:
        raise DataError(f"{path}: cannot be read: {error.strerror}.") from error
    except (LookupError, TypeError) as error:
        raise SettingError(f"encoding={encoding!r} is not the name of a text encoding.") from error
    with file:
        try:
            yield file
        except UnicodeError as error:
            raise DataError(
                f"{path}: this is not {encoding.removesuffix('-sig')} text. Save it as UTF-8 or, "
                "for a table, name its encoding, such as encoding='cp1252' or 'utf-16'."
            ) from error


def read_text(path: PathLike, encoding: str = "utf-8-sig", most: int | None = None) -> str:
    """Return the whole text of a file or, if that is over ``most`` characters, a little more."""
    with reading(path, encoding) as file:
        if most is None:
            return file.read()
        # In pieces, because one read would reserve memory for the largest allowed file.
        return "".join(islice(iter(lambda: file.read(_PIECE), ""), most // _PIECE + 1))


@contextmanager
def writing(path: PathLike) -> Iterator[TextIO]:
    """Open a UTF-8 file that replaces ``path`` only once it is complete."""
    _check_path(path)
    if "\0" in str(path):
        raise WriteError(f"{path!r}: cannot be written: no path holds a NUL character.")
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device is a place to write to, not a file to replace.
            with Path(path).open("w", encoding="utf-8", newline="") as file:
                yield file
        else:
            with _replacing(Path(path).resolve()) as file:
                yield file
    except (BrokenPipeError, WriteError):
        raise
    except OSError as error:
        raise WriteError(f"{path}: cannot be written: {error.strerror}.") from error
    except UnicodeEncodeError as error:
        raise WriteError(f"{path}: cannot be written as UTF-8: {error.reason}.") from error


def write_text(path: PathLike, text: str) -> None:
    """Replace a file with this text, atomically."""
    with writing(path) as file:
        file.write(text)


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike) or path == "":
        raise SettingError(f"Expected a file's path, not {quoted(path)}.")


@contextmanager
def _replacing(target: Path) -> Iterator[TextIO]:
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
