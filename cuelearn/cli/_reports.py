"""Print results as text, CSV, Markdown or LaTeX; and the commands that only describe a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from cuelearn._errors import SettingError
from cuelearn._files import suffix_of
from cuelearn.cli._messages import flag
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    Parser,
    add_command,
    add_names,
    add_output,
    given,
    print_output,
)
from cuelearn.cli._tables import add_table, read_table
from cuelearn.data import spell
from cuelearn.evaluation import (
    Block,
    Table,
    Tabular,
    as_text,
    blocks_of,
    coder_agreement,
    crosstab,
    describe,
    merge_judgments,
    on_screen,
)

_FORMATS = ("text", "csv", "markdown", "latex")
_SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex"}
_MISLEADING = (".html", ".htm", ".tsv", ".json")


class Report(Table):
    """Several results and paragraphs, one after another, and the records that stand for them."""

    def __init__(self, parts: Iterable[Block | Tabular], records: Sequence[Any] = ()) -> None:
        blocks = (blocks_of(part) if isinstance(part, Tabular) else [part] for part in parts)
        super().__init__(records, [block for own in blocks for block in own])


def add_report(parser: Parser) -> None:
    add_output(parser)
    parser.add_argument(
        "--format", choices=_FORMATS, help="default: by the output's extension, or else text"
    )
    parser.add_argument("--caption", metavar="TEXT", help="for a Markdown or LaTeX table")
    parser.add_argument("--label", metavar="NAME", help="the label of a LaTeX table with a caption")


def chosen_format(arguments: Arguments, usual: str = "text") -> str:
    """Return the format that was asked for, if it can take the other flags."""
    suffix = suffix_of(arguments.output or "")
    if arguments.format is None and suffix in _MISLEADING:
        advice = "pass --report" if "report" in arguments and "htm" in suffix else "pass --format"
        problem = f"a table goes to {', '.join(_SUFFIXES)} or plain text. For this name, {advice}."
        raise SettingError(problem, file=arguments.output)
    name = arguments.format or _SUFFIXES.get(suffix, usual)
    if arguments.caption is not None and name not in ("markdown", "latex"):
        raise SettingError("--caption needs --format markdown or latex.")
    if arguments.label is not None and (name != "latex" or arguments.caption is None):
        raise SettingError("--label needs --format latex and a --caption.")
    return name


def print_report(arguments: Arguments, result: Tabular) -> None:
    if (name := chosen_format(arguments)) == "text":
        text = as_text(on_screen(blocks_of(result), "--format markdown shows"))
    else:
        text = getattr(result, f"to_{name}")(**given(arguments, "caption", "label"))
    print_output(arguments, text)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "describe", _describe)
    add_table(parser)
    add_report(parser)

    parser = add_command(commands, "crosstab", _crosstab)
    add_table(parser)
    parser.add_argument("rows", metavar="ROWS", help="the column whose values head the rows")
    parser.add_argument("columns", metavar="COLUMNS", help="the one whose values head the columns")
    parser.add_argument("--bins", metavar="N", type=int, help="cut numbers into N ranges")
    add_report(parser)

    parser = add_command(commands, "agreement", _agreement)
    add_table(parser)
    add_names(parser, "--coders", "the columns of labels (default: all)")
    parser.add_argument(
        "--merge", action="store_true", help="write each item's merged label as CSV instead"
    )
    parser.add_argument("--min-judges", metavar="N", type=int, help="the labels that an item needs")
    parser.add_argument(
        "--unknown", metavar="LABEL", help="for items that the coders differ on (default: unknown)"
    )
    add_names(parser, "--ambiguous", "labels that make an item unknown (default: ambiguous)")
    add_report(parser)


def _describe(arguments: Arguments) -> None:
    """Describe every column of a table: its kind, missing values, and usual values."""
    has_labels = arguments.target is not None
    print_report(arguments, describe(read_table(arguments, arguments.file, has_labels=has_labels)))


def _crosstab(arguments: Arguments) -> None:
    """Count the rows for each pair of values of two columns, with a chi-squared test."""
    names = arguments.rows, arguments.columns
    data = read_table(arguments, arguments.file, has_labels=False, only=names)
    print_report(arguments, crosstab(data, *names, bins=arguments.bins))


def _agreement(arguments: Arguments) -> None:
    """Measure how far coders agree, or merge their labels.

    Each coder has a column. A blank cell is an item that the coder left out.
    """
    merging = given(arguments, "min_judges", "unknown", "ambiguous")
    if merging and not arguments.merge:
        raise SettingError(f"{flag(next(iter(merging)))} needs --merge.")
    if arguments.merge and chosen_format(arguments, "csv") != "csv":
        raise SettingError("--merge writes CSV only.")
    data = read_table(arguments, arguments.file, has_labels=False, only=arguments.coders)
    # As text, since one stray word would make a coder's 1 another label than the others' 1.
    coders = {
        name: [None if cell is None else spell(cell) for cell in data.column(name).cells()]
        for name in arguments.coders or data.feature_names
    }
    if len(coders) < 2:
        raise SettingError("There must be at least two coders, each with a column.")
    if not arguments.merge:
        print_report(arguments, coder_agreement(coders))
        return
    labels = merge_judgments(coders, **merging).tolist()
    records = [{"row": row, "label": label} for row, label in enumerate(labels, start=1)]
    arguments.format = "csv"
    print_report(arguments, Report([], records))
