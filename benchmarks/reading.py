"""The time to read a large CSV file."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cuelearn as cl
from benchmarks import peers, workloads
from benchmarks.measuring import Work, race
from benchmarks.report import Table, duration, megabytes, ratio


def tables(shared: Path) -> Iterator[Table]:
    rows = [["A million rows", "File", "Time", "Against `pandas.read_csv`"]]
    files: dict[str, Callable[[int], tuple[workloads.Columns, Any]]] = {
        "`cues`": workloads.cues,
        "`cues`, with commas and quotes in cells": partial(_cues_with, '", so'),
        "`cues`, with line breaks in cells": partial(_cues_with, "\nso"),
        "`numeric`": workloads.numeric,
    }
    for name, workload in files.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            _write(path, *workload(1_000_000))
            runners: list[Work] = [partial(cl.read_dataset, path)]
            if peers.is_installed("pandas"):
                import pandas as pd

                runners.append(partial(pd.read_csv, path))
            ours, *theirs = race(*runners, rounds=2)
            cost = f"{ratio(ours, theirs[0])} the time" if theirs else ratio(None, 1)
            size = megabytes(path.stat().st_size)
        rows.append([name, size, duration(ours), cost])
    yield rows


def _cues_with(ending: str, n_rows: int) -> tuple[workloads.Columns, Any]:
    """Return ``cues`` with this ending on every hundredth token."""
    columns, labels = workloads.cues(n_rows)
    tokens = columns["token"].astype(object)
    tokens[::100] += ending
    return {**columns, "token": tokens}, labels


def _write(path: Path, columns: workloads.Columns, labels: Any) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*columns, "class"])
        writer.writerows(zip(*(cells.tolist() for cells in columns.values()), labels, strict=True))
