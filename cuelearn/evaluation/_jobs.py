"""Run independent jobs here, in worker processes or on an executor, with a progress bar."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from numbers import Integral
from typing import Any, Protocol, TypeAlias, TypeVar

from attrs import frozen

from cuelearn._errors import (
    CuelearnError,
    CuelearnWarning,
    MissingExtraError,
    Option,
    SettingError,
    Wording,
    require,
    warn,
)
from cuelearn._settings import BOOLEAN, NONE, Allowed, integer

ResultT = TypeVar("ResultT", covariant=True)

_N_JOBS = (
    integer(at_least=1)
    | Allowed("-1 for all cores", lambda value: isinstance(value, Integral) and int(value) < 0)
    | NONE
)
_EXECUTOR = Allowed("a concurrent.futures executor", lambda value: hasattr(value, "submit"))
_QUIET_SECONDS = 1.0


class Job(Protocol[ResultT]):
    """Picklable work whose result does not depend on where or when it runs."""

    @property
    def n_fits(self) -> int: ...

    def run(self) -> ResultT: ...


Run: TypeAlias = Callable[[Sequence[Job[Any]]], list[Any]]
_Advance: TypeAlias = Callable[[int], object]


@frozen
class Runner:
    """Where jobs run, and whether to show progress; None means on a terminal, if tqdm is there."""

    owner: str
    n_jobs: int | None = 1
    executor: Any = None
    progress: bool | None = False

    def __attrs_post_init__(self) -> None:
        _N_JOBS.check(self.n_jobs, "n_jobs", self.owner)
        (_EXECUTOR | NONE).check(self.executor, "executor", self.owner)
        (BOOLEAN | NONE).check(self.progress, "progress", self.owner)
        if self.executor is not None and self.n_jobs not in (1, None):
            raise SettingError(
                f"{self.owner}: give ", Option("n_jobs"), " or an executor, not both."
            )

    @property
    def n_workers(self) -> int:
        """How many jobs may run at once. An executor does not say, so this is a guess."""
        n_jobs = (self.n_jobs or 1) if self.executor is None else -1
        return n_jobs if n_jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + n_jobs)

    def run(self, jobs: Sequence[Job[ResultT]]) -> list[ResultT]:
        """Return each job's result. An error or Ctrl-C cancels the jobs that are left."""
        with self.started(sum(job.n_fits for job in jobs), len(jobs)) as run:
            return run(jobs)

    @contextmanager
    def started(self, n_fits: int, most_jobs: int) -> Iterator[Run]:
        """Yield a function like :meth:`run`, whose calls share one pool and one progress bar."""
        with self._progress_bar(n_fits) as advance:
            if self.executor is not None:
                executor = self.executor
                if hasattr(executor, "get_executor"):  # a Dask client is not one, but it has one
                    executor = executor.get_executor(pure=False)
                yield partial(_run_on, executor, advance, _run_job, cancels=True)
            elif (n_workers := min(self.n_workers, most_jobs)) > 1:
                with _worker_processes(n_workers) as pool:
                    yield partial(_run_on_workers, pool, advance)
            else:
                yield partial(_run_here, advance)

    @contextmanager
    def _progress_bar(self, total: int) -> Iterator[_Advance]:
        tqdm = None
        if self.progress:
            tqdm = require("tqdm", extra="progress")
        elif self.progress is None and sys.stderr is not None and sys.stderr.isatty():
            with suppress(MissingExtraError):
                tqdm = require("tqdm", extra="progress")
        if tqdm is None:
            yield lambda fits: None
            return
        delay = 0 if self.progress else _QUIET_SECONDS
        options = {"desc": self.owner, "unit": "fit", "delay": delay, "miniters": 0, "leave": False}
        with tqdm.tqdm(total=total, **options) as bar:
            # A delayed bar is drawn at an update, and the first job may take long.
            reminder = threading.Timer(_QUIET_SECONDS + 0.1, bar.update, [0])
            reminder.start()
            try:
                yield bar.update
            finally:
                reminder.cancel()
                reminder.join()


def _run_here(advance: _Advance, jobs: Sequence[Job[ResultT]]) -> list[ResultT]:
    results = []
    for job in jobs:
        results.append(job.run())
        advance(job.n_fits)
    return results


def _run_on_workers(pool: Any, advance: _Advance, jobs: Sequence[Job[ResultT]]) -> list[ResultT]:
    # This pool is broken off, not cancelled. Before Python 3.12, a pool that breaks prints a
    # traceback if it holds a cancelled future.
    outcomes = _run_on(pool, advance, _run_holding_warnings, jobs, cancels=False)
    for warning in {str(each): each for _, held in outcomes for each in held}.values():
        warn(warning, kind=type(warning))
    return [result for result, _ in outcomes]


def _run_on(
    executor: Any,
    advance: _Advance,
    run: Callable[[Job[Any]], ResultT],
    jobs: Sequence[Job[Any]],
    *,
    cancels: bool,
) -> list[ResultT]:
    from concurrent.futures import as_completed

    futures = {}
    try:
        for job in jobs:
            futures[executor.submit(run, job)] = job
        for future in as_completed(futures):
            future.result()
            advance(futures[future].n_fits)
        return [future.result() for future in futures]
    except BaseException:
        for future in futures if cancels else ():
            future.cancel()
        raise


def _run_job(job: Job[ResultT]) -> ResultT:
    return job.run()


def _run_holding_warnings(job: Job[ResultT]) -> tuple[ResultT, list[CuelearnWarning]]:
    """Return a worker's result with cuelearn's warnings, for the caller's process to issue."""
    held: list[CuelearnWarning] = []
    show = warnings.showwarning

    def hold(message: Any, *place: Any) -> None:
        if isinstance(message, CuelearnWarning):
            held.append(message)
        else:
            show(message, *place)

    with warnings.catch_warnings():
        warnings.simplefilter("always", CuelearnWarning)
        warnings.showwarning = hold  # type: ignore[assignment]
        return job.run(), held


@contextmanager
def _worker_processes(count: int) -> Iterator[Any]:
    """Yield a pool whose workers stop at once, and silently, if the caller fails or is stopped."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import Pipe

    listener, alarm = Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, initializer=_exit_on_alarm, initargs=(listener,))
    with listener, alarm, pool:
        try:
            yield pool
        except BaseException as error:
            alarm.send(None)
            if isinstance(error, BrokenExecutor):
                raise CuelearnError(
                    "A worker process stopped before its work was done. The system may have "
                    "killed it for lack of memory: try fewer workers, or ",
                    Option("n_jobs", 1),
                    ".",
                    Wording(" A script also needs the guard if __name__ == '__main__'."),
                ) from error
            raise


def _exit_on_alarm(listener: Any) -> None:
    import signal
    from multiprocessing import connection, parent_process

    def wait() -> None:
        parent: Any = parent_process()
        connection.wait([listener, parent.sentinel])  # a killed parent raises no alarm
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=wait, daemon=True).start()
