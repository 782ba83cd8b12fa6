"""The flags that say how to read a table, and the command that converts one."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from cuelearn._errors import SettingError
from cuelearn._files import PathLike
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    Parser,
    add_command,
    add_names,
    given,
    input_path,
)
from cuelearn.data import Dataset, read_dataset, write_arff, write_csv

_WRITERS = {".arff": write_arff, ".csv": write_csv, ".tsv": write_csv}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "convert", _convert)
    add_table(parser)
    parser.add_argument("destination", metavar="OUTPUT", help="an .arff, .csv or .tsv file")


def _convert(arguments: Arguments) -> None:
    """Convert a table to ARFF, CSV or TSV."""
    write = _WRITERS.get(Path(arguments.destination).suffix.lower())
    if write is None:
        raise SettingError(f"{arguments.destination}: the name must end in .arff, .csv or .tsv.")
    write(read_table(arguments, arguments.file), arguments.destination)


def add_table(parser: Parser, nargs: str | None = None) -> None:
    """Add a labelled table as an argument, with the flags for its columns and its layout."""
    parser.add_argument(
        "file",
        metavar="FILE",
        type=input_path,
        nargs=nargs,
        help="a CSV, TSV, ARFF or C4.5 file, or - for CSV on standard input",
    )
    group = parser.add_argument_group("columns")
    group.add_argument("--target", metavar="NAME", help="the labels (default: the last column)")
    group.add_argument("--group", metavar="NAME", help="ids of groups that folds must not split")
    add_names(group, "--nominal", "columns to read as categories, just as they are written")
    add_names(group, "--text", "columns of running text")
    add_names(group, "--ignore", "columns to leave out")
    add_names(group, "--metadata", "columns to keep for error analysis, but not as features")
    add_layout(parser)


def add_layout(parser: Parser) -> None:
    group = parser.add_argument_group("file layout")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1252 (default: UTF-8)")
    group.add_argument("--skip-rows", metavar="N", type=int, help="lines above the header")
    group.add_argument(
        "--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark (default: .)"
    )
    group.add_argument(
        "--delimiter",
        metavar="CHAR",
        type=_delimiter,
        help="a character, or 'tab' (default: detected)",
    )


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def layout(arguments: Arguments) -> dict[str, Any]:
    return given(arguments, "encoding", "skip_rows", "decimal", "delimiter")


def read_table(arguments: Arguments, path: PathLike) -> Dataset:
    columns = given(arguments, "target", "group", "nominal", "text", "ignore", "metadata")
    return read_dataset(path, **columns, **layout(arguments))
