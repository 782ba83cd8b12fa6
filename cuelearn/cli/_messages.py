"""Print errors and warnings on one line, with flags in place of Python's keyword arguments."""

from __future__ import annotations

import re
import sys
from contextlib import suppress

from cuelearn._errors import Message, Option, Wording, one_line, quoted

FAILED = 2
"""The exit status after an error."""

_RENAMED = {"random_state": "seed", "n_jobs": "jobs", "feature_names": "rename"}
_NEEDS_QUOTES = re.compile(r'[,"]|\A-(?![0-9]*\Z)')


def report(kind: str, message: object) -> None:
    parts = message.parts if isinstance(message, Message) else [str(message)]
    message = "".join(map(_worded, parts))
    with suppress(OSError):  # there is nowhere left to say so
        print(f"cuelearn: {kind}: {one_line(message)}", file=sys.stderr)


def _worded(part: str | Option | Wording) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, Wording):
        return part.elsewhere
    if part.value is ... or part.value is True:
        return flag(part.name)
    if part.value is False:
        return flag(f"no_{part.name}")
    values = list(map(_as_item, part.value)) if isinstance(part.value, list) else [part.value]
    return " ".join(f"{flag(part.name)} {quoted(value)}" for value in values)


def _as_item(text: str) -> str:
    """Put in double quotes what a list of names would cut in two, or argparse take for a flag."""
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def flag(name: str) -> str:
    return "--" + _RENAMED.get(name, name).replace("_", "-")


class WarningPrinter:
    """Stands in for ``warnings.showwarning``. Ten folds give a warning ten times; it shows one."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def __call__(self, message: Warning | str, *where: object, **more: object) -> None:
        if str(message) not in self._shown:
            self._shown.add(str(message))
            report("warning", message)
