"""Find the command that the arguments name, and run it."""

from __future__ import annotations

import sys
import warnings
from argparse import SUPPRESS, RawDescriptionHelpFormatter
from collections.abc import Sequence
from textwrap import wrap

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

_TASKS = {
    "Learn and evaluate": (_fitting, _analysis, _experiments),
    "Use, change and ship a model": (_predicting, _models, _patching),
    "Look at a table, or prepare one": (_reports, _tables, _windows),
    "Discourse and dialogue": (_discourse, _dialogue),
}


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
    parser = Parser(prog="cuelearn", formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("--version", action="version", version=f"cuelearn {__version__}")
    commands = parser.add_subparsers(prog="cuelearn", metavar="COMMAND", help=SUPPRESS)
    lines = ["Learn classifiers that a person can read, check, edit and ship."]
    for task, modules in _TASKS.items():
        lines += ["", f"{task}:"]
        earlier = len(commands.choices)
        for module in modules:
            module.add_commands(commands)
        for name, command in list(commands.choices.items())[earlier:]:
            summary = (command.description or "").partition("\n")[0]
            lines += wrap(summary, 79, initial_indent=f"  {name:<16}", subsequent_indent=" " * 18)
    parser.usage = "cuelearn [-h] [--version] COMMAND ..."
    parser.description = "\n".join(lines)
    parser.epilog = "Start with 'cuelearn demo'. 'cuelearn COMMAND --help' lists its options."
    return parser
