"""The memory-based learner against TiMBL."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import cuelearn as cl
from benchmarks import workloads
from benchmarks.measuring import Work, race
from benchmarks.report import Table, duration, ratio

_SETTINGS: list[tuple[dict[str, Any], list[str]]] = [
    ({}, []),
    ({"k": 3, "metric": "mvdm"}, ["-k", "3", "-mM"]),
]


def tables(shared: Path) -> Iterator[Table]:
    columns, labels = workloads.many_classes()
    tenth = {name: cells[::10] for name, cells in columns.items()}
    rows = [["Learner", "Time", "TiMBL"]]
    with tempfile.TemporaryDirectory() as folder:
        table = np.column_stack([*columns.values(), labels])
        for name, cells in [("train", table), ("test", table[::10])]:
            np.savetxt(Path(folder, name), cells, fmt="%s", delimiter=",")
        for settings, flags in _SETTINGS:
            learner = cl.MemoryClassifier(**settings)
            runners: list[Work] = [partial(_fit_and_predict, learner, columns, labels, tenth)]
            if shutil.which("timbl"):
                command = ["timbl", "-f", "train", "-t", "test", "-N", str(len(columns)), *flags]
                runners.append(
                    partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
                )
            ours, theirs = [*race(*runners), None][:2]
            rows.append([f"`{learner}`".replace("'", '"'), duration(ours), ratio(theirs, ours)])
    yield rows


def _fit_and_predict(learner: Any, columns: Any, labels: Any, test: Any) -> None:
    learner.fit(columns, labels).predict(test)
