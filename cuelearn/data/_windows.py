"""Turn sequences into a table of items and their neighbours."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from cuelearn._arrays import owners_of
from cuelearn._errors import DataError, Option, SettingError, quoted, suggestion
from cuelearn._settings import STRING, integer
from cuelearn.data._frames import absent_key

WIDEST = 1000


def windows(
    sequences: Iterable[Iterable[Any]], *, width: int = 2, pad: Any = "", name: str = "item"
) -> dict[str, list[Any]]:
    """Make a table with a row for each item of some sequences, beside its neighbours.

    Make the same call for training and for prediction.

    Args:
        sequences: Words, whose items are letters; or lists of values, or of dicts.
        width: How many neighbours to take on each side.
        pad: What stands beyond the ends of a sequence. A string pads only columns that hold
            strings or booleans; others get None. A dict gives each key its own pad.
        name: The column's name, if the items are not dicts.

    Returns:
        A dict of columns. For ``name``, or for each key of the dicts, there is the column itself,
        then ``_m1``, ``_m2``, ... for the items before, and ``_p1``, ``_p2``, ... for those after.

    Example:
        >>> import cuelearn as cl
        >>> cl.windows(["at", "a"], width=1, name="letter")
        {'letter': ['a', 't', 'a'], 'letter_m1': ['', 'a', ''], 'letter_p1': ['t', '', '']}
    """
    integer(at_least=0).check(width, "width", "windows")
    STRING.check(name, "name", "windows")
    if width > WIDEST:
        raise SettingError(Option("width"), f" must be at most {WIDEST:,}, not {quoted(width)}.")
    lists = as_sequences(sequences)
    columns = _columns(list(chain.from_iterable(lists)), name)
    if isinstance(pad, Mapping) and any(lists):
        for key in pad.keys() - columns.keys():
            hint = suggestion(key, columns, "Their keys are")
            raise SettingError(Option("pad"), f" has {quoted(key)}, which the items lack. {hint}")

    owners = owners_of(np.array(list(map(len, lists)), dtype=np.intp))
    places = np.arange(len(owners))
    steps = {"": 0} | {f"_m{n}": -n for n in range(1, width + 1)}
    steps |= {f"_p{n}": n for n in range(1, width + 1)}
    names = Counter(f"{key}{suffix}" for key in columns for suffix in steps)
    if len(names) < len(columns) * len(steps):
        raise DataError(f"Two columns would be named {quoted(names.most_common(1)[0][0])}.")
    sources = {}  # for each suffix, the item that each row takes, or -1 for the pad
    for suffix, step in steps.items():
        others = places + step
        is_inside = (others >= 0) & (others < len(owners))
        is_inside &= owners.take(others, mode="clip") == owners
        sources[suffix] = np.where(is_inside, others, -1)
    table: dict[str, list[Any]] = {}
    for key, cells in columns.items():
        padded = np.fromiter([*cells, _pad_for(key, cells, pad)], object, len(cells) + 1)
        table |= {f"{key}{suffix}": padded[rows].tolist() for suffix, rows in sources.items()}
    return table


def as_sequences(given: Any) -> list[Sequence[Any]]:
    """Return each of some sequences as a string or a list."""
    if isinstance(given, str | bytes | Mapping | PathLike) or not isinstance(given, Iterable):
        raise DataError(
            f"Expected a list of sequences, not {quoted(given)}. Put a single one in a list."
        )
    if hasattr(type(given), "columns"):
        raise DataError("Expected a list of sequences, not a table. Pass one of its columns.")
    return [_items(sequence, number) for number, sequence in enumerate(given)]


def split_entry(line: str, is_sentence: bool = False) -> tuple[str, list[str]]:
    """Return the word and the labels of a lexicon's line. A tab ends a word that has spaces.

    As in CMUdict, `` # `` starts a comment, and ``word(2)`` is a word's second entry. In a
    sentence, both are text.
    """
    if not is_sentence:
        line = re.sub(r"^(\S+)\(\d+\)(?=\s+\S)", r"\1", re.split(r"\s#\s", line)[0])
    word, *others = line.strip().split("\t" if "\t" in line else None) or [""]
    if len(others := list(filter(None, others))) > 1 and " " in "".join(others):
        raise DataError(f"Expected a word and its labels, but {quoted(line)} has more columns.")
    return word.strip(), " ".join(others).split()


def _items(sequence: Any, number: int) -> Sequence[Any]:
    if isinstance(sequence, str):
        return str(sequence)
    is_table = hasattr(type(sequence), "columns")
    if is_table or isinstance(sequence, bytes | Mapping | set | frozenset):
        sequence = type(sequence)
    if not isinstance(sequence, Iterable) or getattr(sequence, "shape", None) == ():
        raise DataError(
            f"Sequence {number} is {quoted(sequence)}, not a string or a list of values or dicts."
        )
    return list(sequence.tolist() if isinstance(sequence, np.ndarray) else sequence)


def _columns(items: list[Any], name: str) -> dict[Any, list[Any]]:
    are_dicts = {issubclass(kind, Mapping) for kind in set(map(type, items))}
    if True not in are_dicts:
        return {name: items}
    if False in are_dicts:
        other = next(item for item in items if not isinstance(item, Mapping))
        raise DataError(f"Some items are dicts, but {quoted(other)} is not.")
    keys = dict.fromkeys(chain.from_iterable(items))
    for number, item in enumerate(items):
        if len(item) < len(keys):
            raise absent_key(next(key for key in keys if key not in item), item, f"Item {number}")
    return {key: [item[key] for item in items] for key in keys}


def _pad_for(key: Any, cells: list[Any], pad: Any) -> Any:
    if isinstance(pad, Mapping):
        if key in pad:
            return pad[key]
        pad = ""
    if not isinstance(pad, str):
        return pad
    has_words = any(issubclass(kind, str | bool | np.bool_) for kind in set(map(type, cells)))
    return pad if has_words else None
