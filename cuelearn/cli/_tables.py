"""The flags that say how to read a table, and the command that converts one."""

from __future__ import annotations

from argparse import BooleanOptionalAction
from typing import Any

from cuelearn._errors import SettingError
from cuelearn._files import PathLike, suffix_of
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    Group,
    Parser,
    add_choice,
    add_command,
    add_exact,
    add_names,
    given,
    input_path,
)
from cuelearn.data import (
    Dataset,
    Schema,
    open_source,
    read_source,
    read_test_set,
    write_arff,
    write_csv,
)

TABLE = "a CSV, TSV, Excel, ARFF or C4.5 file, or - for CSV on standard input"
_LAYOUT = ("encoding", "skip_rows", "delimiter", "quoting", "header", "sheet")
_NOTATION = ("decimal", "date_order", "missing")
_ROLES = ("target", "group", "nominal", "ignore", "metadata", "unlabelled")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "convert", _convert)
    add_table(parser)
    parser.add_argument("destination", metavar="OUTPUT", help="an .arff, .csv or .tsv file")
    add_exact(parser)


def _convert(arguments: Arguments) -> None:
    """Convert a table to ARFF, CSV or TSV."""
    suffix = suffix_of(arguments.destination)
    if suffix not in (".arff", ".csv", ".tsv"):
        raise SettingError("the name must end in .arff, .csv or .tsv.", file=arguments.destination)
    data = read_table(arguments, arguments.file)
    if suffix == ".arff":
        write_arff(data, arguments.destination)
    else:
        write_csv(data, arguments.destination, arguments.exact)


def add_table(parser: Parser, nargs: str | None = None) -> None:
    """Add a labelled table as an argument, with the flags for its columns and its layout."""
    parser.add_argument("file", metavar="FILE", type=input_path, nargs=nargs, help=TABLE)
    group = parser.add_argument_group("columns")
    group.add_argument("--target", metavar="NAME", help="the labels (default: the last column)")
    group.add_argument("--group", metavar="NAME", help="ids of groups that folds must not split")
    add_names(group, "--nominal", "columns to read as categories, just as they are written")
    add_names(group, "--text", "columns of running text")
    add_names(group, "--ignore", "columns to leave out")
    add_names(group, "--metadata", "columns to keep for error analysis, but not as features")
    add_unlabelled(group)
    add_layout(parser)


def add_unlabelled(parser: Group) -> None:
    purpose = "for rows without a label (default: error)"
    add_choice(parser, "--unlabelled", ["error", "skip"], purpose)


def add_layout(parser: Parser) -> None:
    group = parser.add_argument_group("file layout")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1252 (default: UTF-8)")
    group.add_argument(
        "--skip-rows", metavar="N", type=int, help="lines above the header (default: detected)"
    )
    group.add_argument(
        "--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark (default: detected)"
    )
    group.add_argument(
        "--delimiter",
        metavar="CHAR",
        type=_delimiter,
        help="a character, 'tab' or 'space' (default: detected)",
    )
    purpose = "for dates such as 01/02/2022 that do not show it"
    add_choice(group, "--date-order", ["dmy", "mdy", "ymd"], purpose)
    purpose = "marks for unknown, besides an empty cell (default: ?, NA and the like; '' for none)"
    add_names(group, "--missing", purpose)
    for flag, purpose in (
        ("--quoting", "whether quotation marks enclose values, or are ordinary characters"),
        ("--header", "whether the first row has names; if not, the columns are x0, x1 and so on"),
    ):
        group.add_argument(flag, action=BooleanOptionalAction, help=purpose)
    group.add_argument("--sheet", metavar="NAME", help="an Excel worksheet (default: the first)")


def _delimiter(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)


def layout(arguments: Arguments) -> dict[str, Any]:
    return given(arguments, *_LAYOUT, *_NOTATION)


def read_table(arguments: Arguments, path: PathLike, **roles: Any) -> Dataset:
    """Read a table as the flags say, and with any further roles of ``read_source``."""
    with open_source(path, **layout(arguments)) as source:
        return read_source(source, **roles, **given(arguments, *_ROLES, "text"))


def read_test_table(arguments: Arguments, path: PathLike, schema: Schema) -> Dataset:
    """Read labelled rows in a model's terms, with their groups, and other columns as metadata."""
    with open_source(path, **layout(arguments)) as source:
        return read_test_set(source, schema, **given(arguments, *_ROLES))
