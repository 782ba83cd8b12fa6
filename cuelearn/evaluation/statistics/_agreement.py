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
from cuelearn._errors import DataError, Option, SettingError, caller, listed, quoted, warn
from cuelearn._settings import NONE, integer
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
from cuelearn.evaluation._tables import Block, Grid, Tabular, amount, counted, percent
from cuelearn.evaluation.estimates._measures import Outcomes, cohens_kappa
from cuelearn.learners import look_alikes


def coder_agreement(*coders: Any, missing: Iterable[Value] | None = None) -> Agreement:
    """Measure the percent agreement and Cohen's kappa of each pair of coders.

    A pair is measured on the items that both coded.

    Args:
        *coders: Each coder's labels for the same items; or one dict or dataframe with a column for
            each coder.
        missing: The labels that, like None and NaN, mark an item which a coder left out. By
            default that is a blank string, with or without spaces.

    Returns:
        The figures for each pair, and their means.

    Example:
        >>> import cuelearn as cl
        >>> result = cl.coder_agreement(["a", "a", "b", "b", "a"], ["a", "b", "b", "b", ""])
        >>> result.agreement, result.kappa, result.n_single
        (0.75, 0.5, 1)
    """
    codes, labels = _encode(coders, missing, "coder_agreement")
    pairs = []
    for first, second in combinations(codes, 2):
        both = (codes[first] != UNKNOWN) & (codes[second] != UNKNOWN)
        if both.any():
            ours, theirs = codes[first][both], codes[second][both]
            if len(np.union1d(ours, theirs)) > 2 and not np.isin(ours, theirs).any():
                warn(
                    caller("coder_agreement"),
                    f"{quoted(first)} and {quoted(second)} have no label in "
                    "common. Is one of them not a coder, or are the labels spelled differently?",
                )
            kappa = cohens_kappa(Outcomes(ours, theirs, len(labels)), None)
            pairs.append(_Pair(first, second, len(ours), float((ours == theirs).mean()), kappa))
    if not pairs:
        raise DataError(caller("coder_agreement"), "no item was labelled by two coders.")
    n_coders = (np.array(list(codes.values())) != UNKNOWN).sum(axis=0)
    return Agreement(tuple(pairs), int((n_coders == 1).sum()))


def merge_judgments(
    *judges: Any,
    unknown: Value = "unknown",
    ambiguous: Iterable[Value] = ("ambiguous",),
    min_judges: int | None = None,
    missing: Iterable[Value] | None = None,
) -> NDArray[Any]:
    """Give each item the label that its judges agree on, as Litman (1996) does.

    Args:
        *judges: Each judge's labels, as for :func:`coder_agreement`.
        unknown: The label of an item on which the judges differ.
        ambiguous: The labels that also make an item unknown.
        min_judges: How many judges an item needs, or else it is unknown; 1 keeps the items that
            only one judge saw. By default it needs all, and a warning counts those lost.
        missing: The labels that, like None and NaN, mark an item which a judge left out.

    Returns:
        A label for each item.

    Example:
        >>> import cuelearn as cl
        >>> cl.merge_judgments(["a", "a", "b"], ["a", "b", ""], min_judges=1).tolist()
        ['a', 'unknown', 'b']
    """
    (integer(at_least=1) | NONE).check(min_judges, "min_judges", "merge_judgments")
    codes, labels = _encode(judges, missing, "merge_judgments")
    unclear = name_list(ambiguous)
    merged = value_array([*(unknown if label in unclear else label for label in labels), unknown])
    table = np.array(list(codes.values()))
    given, seen = table.max(axis=0), table != UNKNOWN
    agreed = np.where(((table == given) | ~seen).all(axis=0), given, UNKNOWN)
    too_few = seen.sum(axis=0) < (min_judges or len(table))
    is_clear = np.array([*(label not in unclear for label in labels), False])
    if min_judges is None and (lost := int((too_few & is_clear[agreed]).sum())):
        warn(
            caller("merge_judgments"),
            f"{counted(lost, 'item')} became {quoted(unknown)} only for want of "
            "a judge's label. To keep the other judges' label, pass ",
            Option("min_judges", 1),
            ".",
        )
    return merged.take(np.where(too_few, UNKNOWN, agreed))


@frozen
class _Pair:
    first: str
    second: str
    items: int
    agreement: float
    kappa: float


@frozen(eq=False, repr=False)
class Agreement(Tabular):
    """How far coders agree. ``to_records`` has the figures for each pair.

    Attributes:
        n_single: How many items only one coder labelled. They count in no figure.
    """

    _pairs: tuple[_Pair, ...]
    n_single: int = 0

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
        table = Grid(["first", "second", "items", "agreement", "kappa"], rows, n_labels=2)
        note = f"Left out, as only one coder gave a label: {counted(self.n_single, 'item')}."
        return [table, note] if self.n_single else [table]


def _figures(measured: _Pair | Agreement) -> tuple[str, str]:
    kappa = "-" if math.isnan(measured.kappa) else f"{measured.kappa:.3f}"
    return percent(measured.agreement), kappa


def _encode(
    coders: tuple[Any, ...], missing: Any, owner: str
) -> tuple[dict[str, Ints], list[Value]]:
    """Return each coder's labels as places in one list of all the labels."""
    places: dict[Value, int] = {}
    codes, marks = {}, name_list([""] if missing is None else missing)
    for name, cells in _by_name(coders, owner).items():
        column = sorted_nominal(name, *factorize(name, as_cells(cells, name)))
        values = column.feature.values
        is_mark = [v in marks or (isinstance(v, str) and v.strip() in marks) for v in values]
        kept = [label for label, mark in zip(values, is_mark, strict=True) if not mark]
        for label, twin in look_alikes(kept, places):
            warn(f"{name}'s {quoted(label)} and another's {quoted(twin)} count as different.")
        own = {label: places.setdefault(label, len(places)) for label in kept}
        lookup = [own.get(label, UNKNOWN) for label in values]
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
