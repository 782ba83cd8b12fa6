"""Run one command, and end it without a traceback whatever goes wrong outside the program."""

from __future__ import annotations

import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from cuelearn._errors import CuelearnError
from cuelearn._files import DRAFTS
from cuelearn.cli._messages import FAILED, report

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line with these arguments, or the process's, and return its exit status."""
    # Python has None for a stream that was closed before it started.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        from cuelearn.cli._commands import run  # here, as Ctrl-C may come while numpy loads

        with _leaving_no_drafts():
            status = run(argv)
        sys.stdout.flush()
        return status
    except CuelearnError as error:
        report("error", error)
        status = FAILED
    except MemoryError:
        report("error", "There is not enough memory. Use fewer rows, columns or classes.")
        status = FAILED
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _PIPE_CLOSED
    except OSError as error:  # files have messages of their own, so this is mostly standard output
        report("error", f"{error.filename or 'Input or output failed'}: {error.strerror}.")
        status = FAILED
    _flush_or_drop_output()
    return status


@contextmanager
def _leaving_no_drafts() -> Iterator[None]:
    """Remove half-written files before a signal ends the process, which it then still does."""
    owner = os.getpid()

    def end(number: int, frame: object) -> None:
        for draft in list(DRAFTS) if os.getpid() == owner else ():  # not in a forked worker
            with suppress(OSError):
                draft.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [n for n in numbers if is_main and signal.getsignal(n) is signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _flush_or_drop_output() -> None:
    """Python flushes again as it exits, and would complain if the output is still unwritable."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
