"""The command that turns words or sentences into a table of items and their neighbours."""

from __future__ import annotations

from itertools import groupby

from cuelearn._errors import DataError, SettingError, quoted, suggestion
from cuelearn._files import PathLike, suffix_of
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    add_command,
    add_exact,
    add_names,
    add_output,
    given,
    input_path,
    output,
)
from cuelearn.cli._tables import TABLE, add_layout, layout
from cuelearn.data import (
    decimal_mark,
    delimiter_for,
    find_name,
    holds_amounts,
    name_list,
    read_cells,
    to_number,
    windows,
    write_columns,
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "windows", _windows)
    parser.add_argument("file", metavar="FILE", type=input_path, help=TABLE)
    add_names(parser, "--letters", "each row is a sequence: columns to cut into letters")
    add_names(parser, "--words", "each row is a sequence: columns to cut at spaces")
    parser.add_argument("--group", metavar="NAME", help="each row is an item: its sequence's id")
    add_names(parser, "--columns", "columns that get neighbours (default: the first that is cut)")
    parser.add_argument("--width", metavar="N", type=int, help="on each side (default: 2)")
    parser.add_argument("--pad", metavar="TEXT", default="_", help="beyond the ends (default: _)")
    add_output(parser)
    add_exact(parser)
    add_layout(parser)


def _windows(arguments: Arguments) -> None:
    """Write a row for each letter or word, beside its neighbours.

    With --no-header and --words x0, a .txt file is plain text with a sentence on each line.
    """
    options = layout(arguments)
    is_plain = suffix_of(arguments.file) == ".txt" and options.get("header") is False
    if is_plain and arguments.words and not arguments.letters:
        options = {"delimiter": "\t", "quoting": False, **options}
    verbatim = [*name_list(arguments.letters), *name_list(arguments.words)]
    names, cells, lines = read_cells(arguments.file, verbatim, **options)
    table = dict(zip(names, cells, strict=True))
    letters, words, chosen, group = (
        [_column(name, names, arguments.file) for name in name_list(getattr(arguments, flag))]
        for flag in ("letters", "words", "columns", "group")
    )
    chosen = chosen or [*letters, *words][:1]
    if not chosen or (group and (letters or words)):
        raise SettingError("Pass --letters or --words, or else --columns and maybe --group.")
    amounts = [name for name in names if name not in letters + words and holds_amounts(table[name])]
    for name in amounts:  # as the output may have commas between its cells
        if (arguments.decimal or decimal_mark([table[name]])) == ",":
            table[name] = list(map(_with_point, table[name]))
    if letters or words:
        cut = {name: list(map(list, table[name])) for name in letters}
        cut |= {name: list(map(str.split, table[name])) for name in words}
        lengths = _lengths(cut, arguments.file, lines)
        sequences = {
            n: [[c] * k for c, k in zip(table[n], lengths, strict=True)] for n in names
        } | cut
    else:
        ids = table[group[0]] if group else [""] * len(lines)
        runs = [list(run) for _, run in groupby(range(len(ids)), ids.__getitem__)]
        sequences = {name: [[table[name][row] for row in run] for run in runs] for name in names}
    columns: list[tuple[str, list[str]]] = []
    for name in names:
        width = given(arguments, "width") if name in chosen else {"width": 0}
        pad = "" if name in amounts else arguments.pad
        columns += windows(sequences[name], pad=pad, name=name, **width).items()
    if len(dict(columns)) < len(columns):
        raise DataError("a column already has the name of a neighbour.", file=arguments.file)
    header, body = [[name] for name, _ in columns], [cells for _, cells in columns]
    with output(arguments) as file:
        for part in (header, body):
            write_columns(
                file, part, delimiter_for(arguments.output), arguments.exact, reads_back=True
            )


def _column(name: str, names: list[str], path: PathLike) -> str:
    if (at := find_name(name, names)) is None:
        problem = f"there is no column {quoted(name)}. {suggestion(name, names)}"
        raise DataError(problem, file=path, column=name)
    return names[at]


def _lengths(cut: dict[str, list[list[str]]], path: PathLike, lines: list[int]) -> list[int]:
    """Return the length of each row's sequence, on which the columns that are cut must agree."""
    (first, lengths), *others = [(name, list(map(len, rows))) for name, rows in cut.items()]
    for name, counts in others:
        for line, length, count in zip(lines, lengths, counts, strict=True):
            if count != length:
                problem = f"{quoted(first)} has {length} items, but {quoted(name)} has {count}."
                raise DataError(problem, file=path, line=line, column=name)
    return lengths


def _with_point(cell: str) -> str:
    return cell if (number := to_number(cell, ",")) is None else repr(number)
