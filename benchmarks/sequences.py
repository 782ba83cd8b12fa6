"""From a lexicon that is not aligned to a C program that pronounces new words."""

from __future__ import annotations

import gzip
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cuelearn as cl
from benchmarks.measuring import cpu_seconds
from benchmarks.report import Table, duration, ratio
from cuelearn import export
from cuelearn.learners._sequence import _aligned

_PROGRAM = Path(__file__).parents[1] / "docs" / "examples" / "say.c"


def tables(shared: Path) -> Iterator[Table]:
    train, test = (
        _read(shared / "data" / "lexicon" / f"cmu-{n}.txt.gz") for n in ("train", "test")
    )
    learners = {
        "Default": cl.SequenceClassifier(align=True),
        "`history=0`": cl.SequenceClassifier(align=True, history=0),
    }
    seconds = {name: cpu_seconds(partial(each.fit, *train)) for name, each in learners.items()}
    plain = _plain_fit(learners["Default"].model_, *train)
    rows = [["Settings", "Words right", "Phone errors", "Size", "Fit", "Plain fits", "C program"]]
    for name, learner in learners.items():
        model, estimate = learner.model_, cl.evaluate(learner, *test)
        errors = f"{1 - estimate.error:.1%}", f"{estimate.edit_error:.1%}"
        times = duration(seconds[name]), ratio(seconds[name], plain)
        rows.append([name, *errors, f"{model.size:,}", *times, _program_size(model, test[0])])
    yield rows


def _read(path: Path) -> tuple[list[str], list[list[str]]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        entries = list(map(str.split, file))
    return [word for word, *_ in entries], [phones for _, *phones in entries]


def _plain_fit(model: Any, words: list[str], phones: list[list[str]]) -> float:
    """Return the time of one tree for all letters, with the classes that the alignment gave."""
    aligned = _aligned([(*entry, 1) for entry in zip(words, phones, strict=True)], model.window)
    labels = [str(label) for _, classes, _ in aligned for label in classes]
    letters = cl.windows([word for word, classes, _ in aligned if classes], width=4)
    return cpu_seconds(partial(cl.TreeClassifier().fit, cl.Dataset.from_table(letters, labels)))


def _program_size(model: Any, words: list[str]) -> str:
    if not shutil.which("gcc"):
        return "absent"
    with TemporaryDirectory() as folder:
        Path(folder, "phones.h").write_text(export.to_c(model, "phones"), "utf-8")
        subprocess.run(["gcc", "-O2", "-I.", _PROGRAM, "-o", "say"], cwd=folder, check=True)
        printed = subprocess.check_output(["./say", *words], cwd=folder, text=True)
        if [line.split()[1:] for line in printed.splitlines()] != model.predict(words):
            raise RuntimeError("The C program does not agree with the model.")
        return f"{Path(folder, 'say').stat().st_size / 1000:,.0f} kB"
