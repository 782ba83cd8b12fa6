"""The size and speed of exported models, on the letter-to-sound table."""

from __future__ import annotations

import json
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cuelearn as cl
from benchmarks import language_suite
from benchmarks.measuring import peak_bytes, race
from benchmarks.report import Table, duration, megabytes, ratio
from cuelearn import export

# Each program reads one record from each line, then predicts them all as often as it is told.
_C = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "model.h"

int main(int argc, char **argv) {
  model_value *values = malloc(sizeof *values * model_n_features * 100000);
  char word[64];
  long count = 0, sum = 0, rounds = argc > 1 ? atol(argv[1]) : 0;
  while (scanf("%63s", word) == 1) values[count++].text = strdup(word);
  while (rounds--)
    for (long at = 0; at < count; at += model_n_features) sum += model_predict(values + at);
  printf("%ld\n", sum);
}
"""
_JAVASCRIPT = """
import { readFileSync } from "node:fs";
import { classes, features, predict } from "./model.mjs";
const lines = readFileSync(0, "utf8").split("\\n").map((line) => line.split(" "));
const records = lines.map((cells) => Object.fromEntries(features.map((f, n) => [f, cells[n]])));
const places = new Map(classes.map((label, place) => [label, place]));
let sum = 0;
for (let rounds = Number(process.argv[2]); rounds--; )
  for (const record of records) sum += places.get(predict(record));
console.log(sum);
"""
_ROUNDS = 20


def tables(shared: Path) -> Iterator[Table]:
    suite = language_suite.tables(shared / "data" / "language")
    table = next(table for table in suite if table.name == "letter-to-sound")
    train, test = map(table.dataset, next(table.splits()))
    with TemporaryDirectory() as folder:
        yield _running(cl.TreeClassifier().fit(train).model_, test.records(), Path(folder))
        yield _loading(train, Path(folder))


def _running(tree: cl.Tree, records: list[dict[str, Any]], folder: Path) -> Table:
    lines = "\n".join(
        " ".join(record[name] for name in tree.schema.feature_names) for record in records
    )
    checksum = sum(map(tree.classes.index, tree.predict(records).tolist()))

    def run(command: list[Any], rounds: int) -> None:
        printed = subprocess.check_output([*command, str(rounds)], input=lines, text=True)
        if json.loads(printed) != rounds * checksum:
            raise RuntimeError(f"{command[0]} does not agree with the model.")

    def each(predict: Any) -> None:
        for record in records:
            predict(record)

    sources = {
        "model.h": export.to_c(tree),
        "main.c": _C,
        "model.mjs": export.to_javascript(tree),
        "main.mjs": _JAVASCRIPT,
        "model.py": export.to_python(tree),
    }
    for name, source in sources.items():
        (folder / name).write_text(source, "utf-8")
    programs: dict[str, tuple[list[Any], Path]] = {}
    for level in ("-O2", "-O0") if shutil.which("gcc") else ():
        binary = folder / f"main{level}"
        subprocess.run(["gcc", level, "main.c", "-o", binary], cwd=folder, check=True)
        programs[f"A C program, `gcc {level}`"] = [binary], binary
    if shutil.which("node"):
        programs["The JavaScript module"] = ["node", folder / "main.mjs"], folder / "model.mjs"

    def row(name: str, file: Path, seconds: float, own: float) -> list[str]:
        size = f"{file.stat().st_size / 1000:,.0f} kB"
        return [name, size, duration(seconds / len(records)), ratio(own, seconds)]

    rows = [[f"A tree of {tree.n_leaves:,} leaves", "Size", "One record", "`predict_one`"]]
    for name, (command, file) in programs.items():
        runners = (partial(run, command, rounds) for rounds in (_ROUNDS, 0))
        own, busy, idle = race(partial(each, tree.predict_one), *runners)
        rows.append(row(name, file, (busy - idle) / _ROUNDS, own))
    exec(sources["model.py"], module := {})
    own, exported = race(partial(each, tree.predict_one), partial(each, module["predict"]))
    return [*rows, row("The Python module", folder / "model.py", exported, own)]


def _loading(train: cl.Dataset, folder: Path) -> Table:
    learner = cl.C45Classifier(min_cases=1, confidence=0.5)
    tree, record = learner.fit(train).model_, train.take([0]).records()[0]
    cl.save_model(tree, folder / "large.json")
    source = export.to_python(tree)

    def import_module() -> None:
        exec(source, module := {})  # compiled afresh, as at a first import
        module["predict"](record)

    loaders = {
        "`load_model`": lambda: cl.load_model(folder / "large.json").predict_one(record),
        "Importing the Python module": import_module,
    }
    fit, *times = race(partial(learner.fit, train), *loaders.values())
    rows = [[f"A C4.5 tree of {tree.n_nodes:,} nodes", "Time", "Time, fit = 1", "Memory"]]
    for (name, load), seconds in zip(loaders.items(), times, strict=True):
        rows.append([name, duration(seconds), ratio(seconds, fit), megabytes(peak_bytes(load))])
    return rows
