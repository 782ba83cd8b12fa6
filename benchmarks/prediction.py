"""The time that a fitted model takes to answer, and that the package takes to import."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import cuelearn as cl
from benchmarks import peers, workloads
from benchmarks.measuring import race
from benchmarks.report import Table, duration, ratio


def batches(shared: Path) -> Iterator[Table]:
    rows = [["100,000 new rows", "Time", "scikit-learn", "With a tenth of the cells missing"]]
    for workload in (workloads.cues, workloads.numeric, workloads.mixed_missing):
        train, (columns, labels) = cl.Dataset.from_table(*workload(100_000)), workload(100_000, 1)
        if workload is workloads.mixed_missing:
            holed, columns = columns, {name: _filled(cells) for name, cells in columns.items()}
        else:
            rng = np.random.default_rng(0)
            holed = {name: _holed(cells, rng) for name, cells in columns.items()}
        tests = [cl.Dataset.from_table(table, labels) for table in (columns, holed)]
        runners = [partial(cl.C45Classifier().fit(train).predict, test) for test in tests]
        if peers.is_installed("sklearn"):
            peer = peers.entropy_tree().fit(*peers.ordinal_codes(train))
            runners.append(partial(peer.predict, peers.ordinal_codes(tests[0])[0]))
        whole, missing, theirs = [*race(*runners), None][:3]
        figures = duration(whole), ratio(theirs, whole), f"{ratio(missing, whole)} the time"
        rows.append([f"`{workload.__name__}`", *figures])
    yield rows


def records(shared: Path) -> Iterator[Table]:
    data = cl.Dataset.from_table(*workloads.cues(878))
    learners = {"tree": cl.C45Classifier(), "rule set": cl.RuleClassifier()}
    runners = [
        partial(_each, one.fit(data).predict_one, data.records()) for one in learners.values()
    ]
    if peers.is_installed("sklearn"):
        matrix, labels = peers.ordinal_codes(data)
        peer = peers.entropy_tree().fit(matrix, labels)
        runners.append(partial(_each, peer.predict, list(matrix[:, np.newaxis])))
    *ours, theirs = [*race(*runners), None][:3]
    yield [
        ["`predict_one`", "Time", "scikit-learn"],
        *(
            [name, duration(seconds / len(data)), ratio(theirs, seconds)]
            for name, seconds in zip(learners, ours, strict=True)
        ),
    ]


def importing(shared: Path) -> Iterator[Table]:
    statements = ["import cuelearn", "from cuelearn import load_model", "from cuelearn import *"]
    with TemporaryDirectory() as cache:
        # Both packages start from compiled bytecode, as they do once installed.
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        runners = [
            partial(subprocess.run, [sys.executable, "-c", code], check=True, env=environment)
            for code in (*statements, "import numpy", "")
        ]
        for runner in runners:
            runner()
        *ours, numpy, start = race(*runners)
    yield [
        ["Statement", "Time", "Against `import numpy`"],
        *(
            [f"`{code}`", duration(seconds - start), ratio(seconds - start, numpy - start)]
            for code, seconds in zip(statements, ours, strict=True)
        ),
    ]


def _each(predict: Callable[[Any], object], inputs: Sequence[Any]) -> None:
    for one in inputs:
        predict(one)


def _holed(cells: Any, rng: np.random.Generator) -> Any:
    return np.where(
        rng.random(len(cells)) < 0.1, None if cells.dtype.kind == "U" else np.nan, cells
    )


def _filled(cells: Any) -> Any:
    """Return the column with each missing cell replaced by a known one."""
    is_missing = np.equal(cells, None) if cells.dtype == object else np.isnan(cells)
    filled = cells.copy()
    filled[is_missing] = cells[~is_missing][: is_missing.sum()]
    return filled
