"""The time to read a large CSV file, and to make windows."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import cuelearn as cl
from benchmarks import language_suite, peers, workloads
from benchmarks.measuring import Work, race
from benchmarks.report import Table, duration, megabytes, ratio


def tables(shared: Path) -> Iterator[Table]:
    rows = [["Table", "Rows", "File", "Time", "Against `pandas.read_csv`"]]
    files: dict[str, tuple[Callable[[int], tuple[workloads.Columns, Any]], int]] = {
        "`cues`": (workloads.cues, 1_000_000),
        "`cues`, with commas, quotes and line breaks in cells": (_awkward_cues, 1_000_000),
        "`numeric`": (workloads.numeric, 250_000),
    }
    for name, (workload, n_rows) in files.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            _write(path, *workload(n_rows))
            runners: list[Work] = [partial(cl.read_dataset, path)]
            if peers.is_installed("pandas"):
                import pandas as pd

                runners.append(partial(pd.read_csv, path))
            ours, *theirs = race(*runners, rounds=2)
            cost = f"{ratio(ours, theirs[0])} the time" if theirs else ratio(None, 1)
            size = megabytes(path.stat().st_size)
        rows.append([name, f"{n_rows:,}", size, duration(ours), cost])
    yield rows


def windows(shared: Path) -> Iterator[Table]:
    suite = language_suite.tables(shared / "data" / "language")
    table = next(table for table in suite if table.name == "letter-to-sound")
    runs = groupby(zip(table.groups, table.columns["letter"], strict=True), lambda pair: pair[0])
    words = ["".join(letter for _, letter in run) for _, run in runs]
    make = partial(cl.windows, words, width=3)
    letters = make()
    learners = (cl.C45Classifier(), cl.TreeClassifier())
    ours, *fits = race(
        make, *(partial(one.fit, letters, table.labels) for one in learners), rounds=1
    )
    yield [
        ["Letters", "`windows`", *(f"Against fitting `{type(one).__name__}`" for one in learners)],
        [f"{len(table.labels):,}", duration(ours), *(f"{ratio(ours, t)} the time" for t in fits)],
    ]


def _awkward_cues(n_rows: int) -> tuple[workloads.Columns, Any]:
    """Return ``cues`` with an ending that needs quotes on every fiftieth token."""
    columns, labels = workloads.cues(n_rows)
    tokens = columns["token"].astype(object)
    tokens[::100] += '", so'
    tokens[50::100] += "\nso"
    return {**columns, "token": tokens}, labels


def _write(path: Path, columns: workloads.Columns, labels: Any) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*columns, "class"])
        writer.writerows(zip(*(cells.tolist() for cells in columns.values()), labels, strict=True))
