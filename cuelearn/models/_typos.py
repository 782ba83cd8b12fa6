"""Catch a hand-written model's typos and wrong types when it meets data.

A value that the model mentions and the data lack may be a typo or merely rare, so that is a
warning. What cannot be right is an error.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from cuelearn._errors import DataError, Wording, listed, quoted, suggestion, warn
from cuelearn.data import Feature, Value, likeness, type_name

_ENOUGH_ROWS = 30  # with fewer, a value's absence says little
_SHORTEST_WORD = 5  # shorter values are often tags, which differ by a letter
MANY_VALUES = 50  # as with words, any sample lacks some of those that were learned
_MOST_COMPARISONS = 100_000
_ADVICE = " If the model is right, give parse_model the schema of data that have the value."


def check_values(
    mentioned: Sequence[Value], found: Feature, n_rows: int, is_learned: bool = False
) -> None:
    """Compare the values that a model mentions with those of a nominal column."""
    if mentioned and found.values:
        if set(map(type_name, mentioned)).isdisjoint(map(type_name, found.values)):
            raise DataError(
                f"The model compares {quoted(found.name)} with {listed(mentioned)}, but the data "
                f"hold another type: {listed(found.values)}. In a model's text, 1 and true are "
                'not "1" and "true".'
            )
        absent = [value for value in mentioned if value not in found.codes]
        if absent and found.declared:
            hint = suggestion(absent[0], found.values)
            raise DataError(f"{quoted(found.name)} has no value {quoted(absent[0])}. {hint}")
        warn_of_typos(found.name, mentioned, found.values, n_rows, is_learned)


@lru_cache(maxsize=256)
def other_value_check(feature: Feature) -> Callable[[Value], None]:
    """Return a check for a record's value that an open feature does not list. It runs once."""

    @lru_cache(maxsize=4096, typed=True)
    def check(value: Value) -> None:
        check_values(feature.values, Feature(feature.name, "nominal", (value,)), n_rows=1)

    return check


def warn_of_typos(
    name: str,
    mentioned: Sequence[Value],
    found: Collection[Value],
    n_rows: int,
    is_learned: bool = False,
) -> None:
    """Warn if a mentioned value is absent and resembles another, or if all are absent."""
    from difflib import get_close_matches  # slow to import

    if is_learned and len(found) >= MANY_VALUES:
        return
    present, own = set(found), set(mentioned)
    absent = [value for value in mentioned if value not in present]
    others = {_folded(value): value for value in found if value not in own} if absent else {}
    if not others:
        return
    cutoff = 0.6 if n_rows >= _ENOUGH_ROWS else 0.8
    for value in absent[: 1 + _MOST_COMPARISONS // len(others)]:
        for near in get_close_matches(_folded(value), others, n=1, cutoff=cutoff):
            if _may_be_typo(_folded(value), near, n_rows):
                _warn(name, value, f"Did you mean {quoted(others[near])}?")
                return
    if n_rows >= _ENOUGH_ROWS and len(absent) == len(mentioned):
        _warn(name, absent[0], f"The data have: {listed(found)}.")


def _folded(value: Value) -> str:
    return likeness(value)[:60]


def _may_be_typo(one: str, other: str, n_rows: int) -> bool:
    """Say whether two like values are more probably one value than two, as vb and vbd are not."""
    if one == other:
        return True
    if re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other):  # two of a series
        return False
    if min(len(one), len(other)) < _SHORTEST_WORD:
        return n_rows >= _ENOUGH_ROWS and sorted(one) == sorted(other)
    return n_rows >= _ENOUGH_ROWS or not (one.startswith(other) or other.startswith(one))


def _warn(name: str, value: Value, hint: str) -> None:
    problem = f"The model mentions {quoted(value)}, which {quoted(name)} never is here. {hint}"
    warn(problem, Wording(_ADVICE), column=name)
