"""Read named sets of features from a small file."""

from __future__ import annotations

from cuelearn._errors import DataError, quoted
from cuelearn._files import PathLike, reading
from cuelearn.data.formats._csv import split_cells
from cuelearn.data.formats._source import Lines, composed, fault

_EXAMPLE = "as in 'prosody: accent, pause'"


def read_feature_sets(path: PathLike) -> dict[str, tuple[str, ...]]:
    """Read lines such as ``prosody: accent, pause``. A line that starts with ``#`` is a comment."""
    sets: dict[str, tuple[str, ...]] = {}
    with reading(path) as file:
        for number, line in enumerate(map(str.strip, Lines(file, path)), 1):
            if not line or line.startswith("#"):
                continue
            name, _, features = map(str.strip, line.partition(":"))
            if not name or not (names := split_names(features)):
                problem = f"expected a set's name and features, {_EXAMPLE}, not {quoted(line)}."
                raise fault(path, number, problem)
            if name in sets:
                raise fault(path, number, f"two sets are named {quoted(name)}.")
            sets[name] = tuple(names)
    if not sets:
        raise DataError(
            f"there are no feature sets. Write one on each line, {_EXAMPLE}.", file=path
        )
    return sets


def split_names(text: str) -> list[str]:
    """Return the names in ``a, b``. A name that holds a comma is in double quotes."""
    return [name for cell in split_cells(text) if (name := composed(cell.strip()))]
