"""What all commands share: the parser, and the flags for output."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TextIO, TypeAlias

from cuelearn._errors import SettingError, quoted
from cuelearn._files import STANDARD_INPUT, PathLike, writing
from cuelearn.data import split_names

Group: TypeAlias = argparse._ActionsContainer
Arguments: TypeAlias = argparse.Namespace
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"


class CheckFailed(Exception):
    """A command did its work, and found what it was told to fail on."""


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one line, as all others are."""

    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**options, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise SettingError(f"{message}. See '{self.prog} --help'.")

    def _get_values(self, action: argparse.Action, arg_strings: list[str]) -> Any:
        # Older versions of argparse drop the value of --missing=--, and hand over an empty list.
        if action.option_strings and action.nargs is None and arg_strings == ["--"]:
            self._check_value(action, value := self._get_value(action, "--"))
            return value
        return super()._get_values(action, arg_strings)


def add_command(commands: Commands, name: str, run: Callable[[Arguments], None]) -> Parser:
    """Add a command whose help is its function's docstring."""
    parser = commands.add_parser(name, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def given(arguments: Arguments, *names: str) -> dict[str, Any]:
    """Return those of these flags that were given, so that the others keep Python's defaults."""
    values = {name: getattr(arguments, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def add_choice(parser: Group, flag: str, choices: Iterable[str], purpose: str) -> None:
    """Add a flag whose values are Python's, and may be typed with hyphens."""
    parser.add_argument(
        flag, choices=list(choices), type=lambda text: text.replace("-", "_"), help=purpose
    )


def add_names(parser: Group, flag: str, purpose: str) -> None:
    """Add a flag that takes names separated by commas, and may be repeated."""
    parser.add_argument(flag, metavar="A,B", type=split_names, action="extend", help=purpose)


def add_seed(parser: Group) -> None:
    purpose = "for all that is random (default: 0)"
    parser.add_argument("--seed", dest="random_state", metavar="N", type=int, help=purpose)


def pair(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign:
        raise SettingError(f"Expected NAME=VALUE, not {quoted(text)}.")
    return name, value


def input_path(text: str) -> PathLike:
    return STANDARD_INPUT if text == "-" else text


def add_output(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="write to this file")


def add_exact(parser: Parser) -> None:
    purpose = "write cells as they are, even those that a spreadsheet would run as formulas"
    parser.add_argument("--exact", action="store_true", help=purpose)


@contextmanager
def output(arguments: Arguments) -> Iterator[TextIO]:
    """Open the ``--output`` file, which is replaced only if all goes well, or standard output."""
    if arguments.output in (None, "-"):
        yield sys.stdout
    else:
        with writing(arguments.output) as file:
            yield file


def print_output(arguments: Arguments, text: str) -> None:
    with output(arguments) as file:
        print(text.removesuffix("\n"), file=file)
