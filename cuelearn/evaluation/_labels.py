"""Check the labels: how far coders agree, and how well those seen so far cover new data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import TOLERANCE, Floats, Ints
from cuelearn._errors import DataError, Option, SettingError, caller, listed, quoted
from cuelearn._settings import NONE, SEED, RandomState, integer, number, seed_of
from cuelearn.data import (
    UNKNOWN,
    Dataset,
    Value,
    as_cells,
    as_table,
    factorize,
    labelled_dataset,
    name_list,
    sorted_nominal,
    value_array,
)
from cuelearn.evaluation._curves import row_counts
from cuelearn.evaluation._markup import Block, Grid
from cuelearn.evaluation._measures import METRICS, Outcomes
from cuelearn.evaluation._tables import Table, amount, counted, defined, percent
from cuelearn.learners import look_alikes


def coder_agreement(*coders: Any, missing: Iterable[Value] | None = None) -> Table:
    """Measure the percent agreement and Cohen's kappa of each pair of coders.

    A pair is measured on the items that both coded.

    Args:
        *coders: Each coder's labels for the same items; or one dict or dataframe with a column for
            each coder.
        missing: The labels that, like None and NaN, mark an item which a coder left out. By
            default that is a blank string, with or without spaces.

    Returns:
        Each ``first`` and ``second`` coder with their ``items``, ``agreement`` and ``kappa``. The
        table has the mean ``agreement`` and ``kappa``, and ``n_single``: the items that only one
        coder labelled, which count in no figure.

    Example:
        >>> import cuelearn as cl
        >>> result = cl.coder_agreement(["a", "a", "b", "b", "a"], ["a", "b", "b", "b", ""])
        >>> result.agreement, result.kappa, result.n_single
        (0.75, 0.5, 1)
    """
    codes, labels = _encode(coders, missing, "coder_agreement")
    records: list[dict[str, Any]] = []
    for first, second in combinations(codes, 2):
        if not (both := (codes[first] != UNKNOWN) & (codes[second] != UNKNOWN)).any():
            continue
        ours, theirs, ones = codes[first][both], codes[second][both], np.ones(both.sum())
        if len(np.union1d(ours, theirs)) > 2 and not np.isin(codes[first], theirs).any():
            raise DataError(
                caller("coder_agreement"),
                f"{quoted(first)} and {quoted(second)} have no label in common. Spell their labels "
                "alike, or give only the columns of ",
                Option("coders"),
                ".",
            )
        kappa = METRICS["kappa"].compute(Outcomes(ours, theirs, len(labels)), ones, ones).value
        figures = {"agreement": float((ours == theirs).mean()), "kappa": defined(float(kappa))}
        records.append({"first": first, "second": second, "items": len(ours)} | figures)
    if not records:
        raise DataError(caller("coder_agreement"), "no item was labelled by two coders.")
    kappas = [record["kappa"] for record in records if record["kappa"] is not None]
    facts: dict[str, Any] = {
        "agreement": float(np.mean([record["agreement"] for record in records])),
        "kappa": float(np.mean(kappas)) if kappas else math.nan,
        "n_single": int(((np.array(list(codes.values())) != UNKNOWN).sum(axis=0) == 1).sum()),
    }
    rows = [[r["first"], r["second"], amount(r["items"]), *_figures(r)] for r in records]
    if len(rows) > 1:
        rows.append(["mean", "", "", *_figures(facts)])
    blocks: list[Block] = [Grid(list(records[0]), rows, n_labels=2)]
    if n_single := facts["n_single"]:
        blocks.append(f"Left out, as only one coder gave a label: {counted(n_single, 'item')}.")
    return Table(records, blocks, facts)


def _figures(measured: Mapping[str, Any]) -> tuple[str, str]:
    kappa = math.nan if measured["kappa"] is None else measured["kappa"]
    return percent(measured["agreement"]), METRICS["kappa"].text(kappa)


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
            only one judge saw. It must be given if the choice changes any item.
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
        raise DataError(
            caller("merge_judgments"),
            f"not every judge labelled {counted(lost, 'item')} on which the others agree. Pass ",
            Option("min_judges", 1),
            " to keep their label, or ",
            Option("min_judges", len(table)),
            f" to make it {quoted(unknown)}.",
        )
    return merged.take(np.where(too_few, UNKNOWN, agreed))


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
        for label, twin in look_alikes(kept, places.keys() - kept):
            raise DataError(
                caller(owner),
                f"{name}'s {quoted(label)} and another's {quoted(twin)} would count as different. "
                "Give them one spelling and type.",
            )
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


def label_coverage(
    labels: Any,
    *,
    sizes: Iterable[int] | None = None,
    repeats: int = 10,
    random_state: RandomState = 0,
) -> Table:
    """Draw rows at random; count their classes, and the share of the other rows that has those.

    Args:
        labels: A labelled :class:`Dataset`, or a sequence of labels.
        sizes: The numbers of rows to draw; by default ten even steps up to nine tenths of them.
        repeats: How many draws to average over.
        random_state: The seed: a whole number, None, or a numpy generator.

    Returns:
        For each of the ``sizes``, the mean ``n_classes`` among so many ``rows``, and the
        ``coverage``: the share of the other rows that has one of them, or 1 less the no-tag rate of
        Levin et al. (2003, §4). The table has these as tuples, and ``classes_needed(share)``.
    """
    integer(at_least=1).check(repeats, "repeats", "label_coverage")
    SEED.check(random_state, "random_state", "label_coverage")
    if isinstance(labels, Dataset):
        codes = labelled_dataset(labels).class_codes
    else:
        cells = as_cells(labels, "labels")
        codes = labelled_dataset(Dataset((), len(cells)), cells).class_codes
    if len(codes) < 2:
        raise DataError(caller("label_coverage"), "there is one row, so none is left to cover.")
    most = len(codes) * 9 // 10 if sizes is None else len(codes) - 1
    drawn = np.array(row_counts(sizes, most, "label_coverage"))

    rng = np.random.default_rng(seed_of(random_state))
    n_classes, n_missed = np.zeros((2, len(drawn)))
    for _ in range(repeats):
        _, first, counts = np.unique(rng.permutation(codes), return_index=True, return_counts=True)
        arrival = first.argsort()
        seen = first[arrival].searchsorted(drawn)
        n_classes += seen
        n_missed += len(codes) - counts[arrival].cumsum()[seen - 1]
    coverage = 1 - n_missed / repeats / (len(codes) - drawn)
    points = drawn.tolist(), (n_classes / repeats).tolist(), coverage.tolist()
    records = [{"rows": a, "n_classes": b, "coverage": c} for a, b, c in zip(*points, strict=True)]
    facts = dict(zip(("sizes", "n_classes", "coverage"), map(tuple, points), strict=True))
    covered = np.sort(counts)[::-1].cumsum() / len(codes)
    rows = [[amount(a), amount(b), percent(c)] for a, b, c in zip(*points, strict=True)]
    summary = (
        f"It takes {_classes_needed(covered, 0.8):,} of {counted(len(counts), 'class')} "
        f"to cover 80% of the {len(codes):,} rows."
    )
    table = Grid(["rows seen", "classes seen", "other rows covered"], rows, n_labels=0)
    needed = partial(_classes_needed, covered)
    return Table(records, [table, summary], facts | {"classes_needed": needed})


def _classes_needed(covered: Floats, share: float) -> int:
    """Return how many of the commonest classes it takes to cover this share of all rows."""
    number(above=0, at_most=1).check(share, "share", "classes_needed")
    return int(covered.searchsorted(share - TOLERANCE)) + 1
