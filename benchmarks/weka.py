"""J48 and JRip, from Debian's ``weka``, in one warm JVM."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import cuelearn as cl
from benchmarks.peers import Outcome

J48 = "weka.classifiers.trees.J48"
JRIP = "weka.classifiers.rules.JRip"

_JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))


def is_present() -> bool:
    return _JAR.exists() and shutil.which("javac") is not None


def run(learner: str, train: cl.Dataset, test: cl.Dataset) -> Outcome:
    """Fit and test once. Both data sets must declare the same values."""
    server = _server()
    assert server.stdin and server.stdout
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "train.arff"), Path(folder, "test.arff")]
        for data, path in zip((train, test), paths, strict=True):
            cl.write_arff(data, path)
        print(learner, *paths, sep="\t", file=server.stdin, flush=True)
        seconds, right, printed = server.stdout.readline().split("\t", 2)
    if learner == J48:
        size = int(re.findall(r"Number of Leaves\s*:\s*(\d+)", printed)[0])
    else:
        size = len(re.findall(r"\) (?:and|=>) ", printed))  # the default rule has two spaces
    return Outcome(float(seconds), int(right), size)


def fit_seconds(learner: str, data: cl.Dataset, rounds: int = 2) -> float | None:
    """Return the best time of a few fits, or None without Weka."""
    if not is_present():
        return None
    warm_up(learner, data.take(range(min(len(data), 1000))))
    return min(run(learner, data, data).seconds for _ in range(rounds))


def warm_up(learner: str, data: cl.Dataset) -> None:
    """Give the JVM a second's practice, in which it compiles the learner."""
    spent = 0.0
    while spent < 1:
        spent += max(run(learner, data, data).seconds, 0.02)


@cache
def _server() -> subprocess.Popen[str]:
    source = Path(__file__).with_name("WekaServer.java")
    command = ["java", "-Xmx4g", "-Xss64m", "-cp", str(_JAR), str(source)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
