"""Find the command that the arguments name, and run it."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence

from cuelearn._errors import CuelearnWarning
from cuelearn._version import __version__
from cuelearn.cli import (
    _analysis,
    _dialogue,
    _discourse,
    _experiments,
    _fitting,
    _models,
    _patching,
    _predicting,
    _reports,
    _tables,
    _windows,
)
from cuelearn.cli._messages import FAILED, WarningPrinter, report
from cuelearn.cli._outputs import check_outputs
from cuelearn.cli._parsing import CheckFailed, Parser


def run(argv: Sequence[str] | None) -> int:
    parser = _parser()
    try:
        arguments = parser.parse_args(argv)
    except SystemExit:  # --help and --version
        return 0
    if "run" not in arguments:
        parser.print_help(sys.stderr)
        return FAILED
    check_outputs(arguments)
    with warnings.catch_warnings():
        warnings.simplefilter("always", CuelearnWarning)
        warnings.showwarning = WarningPrinter()
        try:
            arguments.run(arguments)
        except CheckFailed as failure:
            report("failed", failure)
            return 1
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="cuelearn",
        description="Learn classifiers that a person can read, check, edit and ship.",
        epilog="Start with 'cuelearn demo'. 'cuelearn COMMAND --help' lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"cuelearn {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (
        _fitting,
        _analysis,
        _experiments,
        _reports,
        _predicting,
        _models,
        _patching,
        _tables,
        _windows,
        _discourse,
        _dialogue,
    ):
        module.add_commands(commands)
    return parser
