"""Run one command, and end it without a traceback whatever goes wrong outside the program."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from cuelearn._errors import CuelearnError, CuelearnWarning
from cuelearn._version import __version__
from cuelearn.cli import (
    _discourse,
    _experiments,
    _fitting,
    _models,
    _predicting,
    _selecting,
    _tables,
)
from cuelearn.cli._messages import WarningPrinter, report
from cuelearn.cli._parsing import Parser

_FAILED = 2
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line with these arguments, or the process's, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(argv)
        sys.stdout.flush()
        return status
    except CuelearnError as error:
        report("error", str(error))
        status = _FAILED
    except MemoryError:
        report("error", "There is not enough memory. Use fewer rows, columns or classes.")
        status = _FAILED
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _PIPE_CLOSED
    except OSError as error:  # files have messages of their own, so this is mostly standard output
        report("error", f"{error.filename or 'Input or output failed'}: {error.strerror}.")
        status = _FAILED
    _flush_or_drop_output()
    return status


def build_parser() -> Parser:
    parser = Parser(
        prog="cuelearn",
        description="Learn classifiers that a person can read, check, edit and ship.",
        epilog="Start with 'cuelearn demo'. 'cuelearn COMMAND --help' lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"cuelearn {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (_fitting, _experiments, _selecting, _predicting, _models, _tables, _discourse):
        module.add_commands(commands)
    return parser


def _run(argv: Sequence[str] | None) -> int:
    parser = build_parser()
    try:
        arguments = parser.parse_args(argv)
    except SystemExit:  # --help and --version
        return 0
    if "run" not in arguments:
        parser.print_help(sys.stderr)
        return _FAILED
    with warnings.catch_warnings():
        warnings.simplefilter("always", CuelearnWarning)
        warnings.showwarning = WarningPrinter()
        arguments.run(arguments)
    return 0


def _flush_or_drop_output() -> None:
    """Python flushes again as it exits, and would complain if the output is still unwritable."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
