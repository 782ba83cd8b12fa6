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
    delimiter_for,
    find_name,
    name_list,
    read_cells,
    to_number,
    warn_of_guarded,
    windows,
    write_columns,
    write_header,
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
    is_plain = suffix_of(arguments.file) == ".txt" and "header" in options
    if is_plain and arguments.words and not arguments.letters:
        options = {"delimiter": "\t", "quoting": False, **options}
    names, cells, lines = read_cells(arguments.file, **options)
    table = dict(zip(names, cells, strict=True))
    letters, words, chosen, group = (
        [_column(name, names, arguments.file) for name in name_list(getattr(arguments, flag))]
        for flag in ("letters", "words", "columns", "group")
    )
    chosen = chosen or [*letters, *words][:1]
    if not chosen or (group and (letters or words)):
        raise SettingError("Pass --letters or --words, or else --columns and maybe --group.")
    if letters or words:
        if arguments.missing is None:  # only a ? that is cut out of a cell is a value
            for name in set(names) - {*letters, *words}:
                table[name] = ["" if cell == "?" else cell for cell in table[name]]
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
        is_numeric = name not in (*letters, *words) and _holds_numbers(table[name])
        pad = "" if is_numeric else arguments.pad
        columns += windows(sequences[name], pad=pad, name=name, **width).items()
    if len(dict(columns)) < len(columns):
        raise DataError("a column already has the name of a neighbour.", file=arguments.file)
    delimiter = delimiter_for(arguments.output)
    literals = ["?"] if letters or words or arguments.missing is not None else []
    with output(arguments) as file:
        changed = write_header(file, dict(columns), delimiter, arguments.exact)
        changed |= write_columns(file, dict(columns).values(), delimiter, arguments.exact, literals)
    warn_of_guarded(changed, arguments.output)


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


def _holds_numbers(cells: list[str]) -> bool:
    texts = set(cells) - {"", "?"}
    return bool(texts) and all(to_number(text.replace(",", ".")) is not None for text in texts)
