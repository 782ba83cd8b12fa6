"""Open files so that a failure has a clear message and loses nothing."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TextIO, TypeAlias, cast

from cuelearn._errors import DataError, Option, SettingError, WriteError, quoted

PathLike: TypeAlias = "str | os.PathLike[str]"


class _StandardInput(str):
    """A path that no file can have, as it is told by identity. Its text names it in messages."""


STANDARD_INPUT = _StandardInput("standard input")

DRAFTS: set[Path] = set()
"""The files now being written, for a program to remove if it is told to end."""

_PIECE = 2**20  # characters


def is_gzip(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"


def suffix_of(path: PathLike) -> str:
    """Return the extension that gives a file's format, in lower case: ``.csv`` for ``a.CSV.gz``."""
    return Path(Path(path).stem if is_gzip(path) else path).suffix.lower()


def exists(path: PathLike) -> bool:
    """As ``Path.exists``, which raises for some paths that no file can have."""
    return os.path.exists(path)  # noqa: PTH110


@contextmanager
def reading_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file, which is uncompressed as it is read if its name ends in ``.gz``."""
    _check_path(path)
    if "\0" in str(path):
        raise DataError(f"{path!r}: cannot be read: no path holds a NUL character.")
    is_file = path is not STANDARD_INPUT
    try:
        file = open(Path(path) if is_file else 0, "rb", closefd=is_file)  # noqa: SIM115
    except OSError as error:
        raise DataError(f"cannot be read: {error.strerror}.", file=path) from error
    with file:
        if not is_gzip(path):
            yield file
            return
        import gzip  # a program that only loads a model should not wait for these
        import zlib

        try:
            with gzip.open(file) as unpacked:
                yield cast("IO[bytes]", unpacked)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataError("this is not a whole gzip file.", file=path) from error


@contextmanager
def reading(
    path: PathLike, encoding: str = "utf-8-sig", newline: str | None = None
) -> Iterator[TextIO]:
    """Open a text file, by default with every kind of line end read as a newline."""
    with reading_bytes(path) as stream:
        try:
            file = io.TextIOWrapper(stream, encoding, newline=newline)
        except (LookupError, TypeError, ValueError) as error:
            problem = " is not the name of a text encoding."
            raise SettingError(Option("encoding", encoding), problem) from error
        with file:
            try:
                yield file
            except UnicodeError as error:
                raise DataError(
                    f"this is not {file.encoding.removesuffix('-sig')} text. Save it as UTF-8 or, "
                    "for a table, name its encoding, such as ",
                    Option("encoding", "cp1252"),
                    " or 'utf-16'.",
                    file=path,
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
        with _opened(Path(path)) as stream:
            if is_gzip(path):
                import gzip

                stream = cast("IO[bytes]", gzip.GzipFile("", "wb", fileobj=stream, mtime=0))
            with io.TextIOWrapper(stream, "utf-8", newline="") as file:
                yield file
    except (BrokenPipeError, WriteError):
        raise
    except OSError as error:
        raise WriteError(f"cannot be written: {error.strerror}.", file=path) from error
    except UnicodeEncodeError as error:
        raise WriteError(f"cannot be written as UTF-8: {error.reason}.", file=path) from error


def write_text(path: PathLike, text: str) -> None:
    """Replace a file with this text, atomically."""
    with writing(path) as file:
        file.write(text)


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike) or path == "":
        raise SettingError(f"Expected a file's path, not {quoted(path)}.")


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        with path.open("wb") as file:  # a pipe or a device is not a file to replace
            yield file
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    DRAFTS.add(draft)
    try:
        with draft.open("xb") as owner:
            if mode is not None:
                draft.chmod(mode)
            with open(owner.fileno(), "wb", closefd=False) as file:
                yield file
            os.fsync(owner.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        DRAFTS.discard(draft)
