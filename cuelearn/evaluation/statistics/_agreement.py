"""Agreement between coders, and merging their judgments into one label."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from attrs import asdict, frozen
from numpy.typing import NDArray

from cuelearn._arrays import Ints
from cuelearn._errors import DataError, SettingError, listed, quoted, warn
from cuelearn.data import (
    UNKNOWN,
    Value,
    as_cells,
    as_table,
    factorize,
    name_list,
    sorted_nominal,
    value_array,
)
from cuelearn.evaluation._tables import Block, Table, Tabular, amount, percent
from cuelearn.learners import look_alikes


def coder_agreement(*coders: Any) -> Agreement:
    """Return the percent agreement and Cohen's kappa of each pair of coders, and their means.

    Give each coder's labels for the same items, or one dict or dataframe with a column for each
    coder. None marks an item that a coder left out; a pair is measured on the items both coded.
    """
    codes, labels = _encode(coders, "coder_agreement")
    pairs = []
    for first, second in combinations(codes, 2):
        both = (codes[first] != UNKNOWN) & (codes[second] != UNKNOWN)
        if both.any():
            measures = _measure(codes[first][both], codes[second][both], len(labels))
            pairs.append(_Pair(first, second, int(both.sum()), *measures))
    if not pairs:
        raise DataError("coder_agreement: no item was labelled by two coders.")
    return Agreement(tuple(pairs))


def merge_judgments(
    *judges: Any, unknown: Value = "unknown", ambiguous: Iterable[Value] = ("ambiguous",)
) -> NDArray[Any]:
    """Return each item's label if all the judges give the same one, and otherwise ``unknown``.

    As in Litman (1996), an item is also unknown if they agree that it is ``ambiguous``, and so is
    one that a judge left out. Judges are given as to :func:`coder_agreement`.
    """
    codes, labels = _encode(judges, "merge_judgments")
    unclear = name_list(ambiguous)
    merged = value_array([*(unknown if label in unclear else label for label in labels), unknown])
    table = np.array(list(codes.values()))
    return merged.take(np.where((table == table[0]).all(axis=0), table[0], UNKNOWN))


@frozen
class _Pair:
    first: str
    second: str
    items: int
    agreement: float
    kappa: float


@frozen(eq=False, repr=False)
class Agreement(Tabular):
    """How far coders agree. ``to_records`` has the figures for each pair."""

    _pairs: tuple[_Pair, ...]

    @property
    def agreement(self) -> float:
        """The share of items on which two coders agree, averaged over the pairs."""
        return float(np.mean([pair.agreement for pair in self._pairs]))

    @property
    def kappa(self) -> float:
        """Cohen's kappa, averaged over the pairs; NaN if only one label was ever used."""
        defined = [pair.kappa for pair in self._pairs if not math.isnan(pair.kappa)]
        return float(np.mean(defined)) if defined else math.nan

    def to_records(self) -> list[dict[str, Any]]:
        """Return a record for each pair of coders who have items in common."""
        return list(map(asdict, self._pairs))

    def _blocks(self) -> list[Block]:
        rows = [
            [pair.first, pair.second, amount(pair.items), *_figures(pair)] for pair in self._pairs
        ]
        if len(rows) > 1:
            rows.append(["mean", "", "", *_figures(self)])
        return [Table(["first", "second", "items", "agreement", "kappa"], rows, n_labels=2)]


def _figures(measured: _Pair | Agreement) -> tuple[str, str]:
    kappa = "-" if math.isnan(measured.kappa) else f"{measured.kappa:.3f}"
    return percent(measured.agreement), kappa


def _measure(first: Ints, second: Ints, n_labels: int) -> tuple[float, float]:
    """Return the agreement p and κ = (p − c) / (1 − c), where c is the agreement by chance."""
    observed = float((first == second).mean())
    ours, theirs = (
        np.bincount(codes, minlength=n_labels) / len(codes) for codes in (first, second)
    )
    chance = float(ours @ theirs)
    return observed, (observed - chance) / (1 - chance) if chance < 1 else math.nan


def _encode(coders: tuple[Any, ...], owner: str) -> tuple[dict[str, Ints], list[Value]]:
    """Return each coder's labels as places in one list of all the labels."""
    places: dict[Value, int] = {}
    codes = {}
    for name, cells in _by_name(coders, owner).items():
        column = sorted_nominal(name, *factorize(name, as_cells(cells, name)))
        for label, twin in look_alikes(column.feature.values, places):
            warn(f"{name}'s {quoted(label)} and another's {quoted(twin)} count as different.")
        lookup = [places.setdefault(label, len(places)) for label in column.feature.values]
        codes[name] = np.array([*lookup, UNKNOWN]).take(column.codes)
    if len(set(lengths := list(map(len, codes.values())))) > 1:
        raise DataError(
            f"{owner}: the coders have {listed(lengths)} labels, but they must label the same "
            "items. Write None for an item that one of them left out."
        )
    return codes, list(places)


def _by_name(coders: tuple[Any, ...], owner: str) -> dict[str, Any]:
    named = {f"coder {number}": labels for number, labels in enumerate(coders, start=1)}
    if len(coders) == 1 and (isinstance(coders[0], Mapping) or hasattr(coders[0], "columns")):
        table = as_table(coders[0])
        named = {name: table.fetch(position) for position, name in enumerate(table.names)}
    if len(named) < 2:
        raise SettingError(
            f"{owner}: give the labels of at least two coders, as separate arguments or as the "
            "columns of one dict or dataframe."
        )
    return named
