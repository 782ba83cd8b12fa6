"""Time and memory of one call."""

from __future__ import annotations

import ctypes
import gc
import multiprocessing
import resource
import time
from collections.abc import Callable
from typing import TypeAlias

Work: TypeAlias = Callable[[], object]

_LEAST_ROUNDS = 3
_LEAST_SECONDS = 2.0


def cpu_seconds(work: Work) -> float:
    """Return the CPU time of one call, with that of the programs that it runs."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = clock()
    work()
    return clock() - start


def race(*runners: Work, rounds: int = _LEAST_ROUNDS) -> list[float]:
    """Return each runner's best time. They take turns, so that a busy spell hits them all."""
    gc.collect()
    laps: list[list[float]] = []
    while len(laps) < rounds or sum(map(sum, laps)) < _LEAST_SECONDS:
        laps.append([cpu_seconds(runner) for runner in runners])
    return [min(times) for times in zip(*laps, strict=True)]


def peak_bytes(work: Work) -> int:
    """Return by how much a call raises the resident memory of a forked copy of this process."""

    def measure() -> None:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        work()
        results.put(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before))

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed memory unseen
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    process = context.Process(target=measure)
    process.start()
    process.join()
    if process.exitcode:
        raise RuntimeError("The measured call failed.")
    return results.get()
