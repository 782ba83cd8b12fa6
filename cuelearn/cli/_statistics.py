"""The commands that describe a table without learning from it: crosstab and agreement."""

from __future__ import annotations

from cuelearn._errors import SettingError
from cuelearn.cli._messages import flag
from cuelearn.cli._parsing import Arguments, Commands, add_command, add_names, given
from cuelearn.cli._reports import Report, add_report, chosen_format, print_report
from cuelearn.cli._tables import add_table, read_table
from cuelearn.data import spell
from cuelearn.evaluation import coder_agreement, crosstab, merge_judgments


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "crosstab", _crosstab)
    add_table(parser)
    parser.add_argument("rows", metavar="ROWS", help="the column whose values head the rows")
    parser.add_argument("columns", metavar="COLUMNS", help="the one whose values head the columns")
    add_report(parser)

    parser = add_command(commands, "agreement", _agreement)
    add_table(parser)
    add_names(parser, "--coders", "the columns of labels (default: all)")
    parser.add_argument(
        "--merge", action="store_true", help="write each item's merged label as CSV instead"
    )
    parser.add_argument(
        "--min-judges", metavar="N", type=int, help="the labels that an item needs (default: all)"
    )
    parser.add_argument(
        "--unknown", metavar="LABEL", help="for items that the coders differ on (default: unknown)"
    )
    add_names(parser, "--ambiguous", "labels that make an item unknown (default: ambiguous)")
    add_report(parser)


def _crosstab(arguments: Arguments) -> None:
    """Count the rows for each pair of values of two columns, with a chi-squared test."""
    names = arguments.rows, arguments.columns
    data = read_table(arguments, arguments.file, has_labels=False, only=names)
    print_report(arguments, crosstab(data, *names))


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
