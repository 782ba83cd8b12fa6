"""The commands that apply a model to unlabelled rows: predict and explain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from cuelearn._arrays import Floats
from cuelearn._errors import DataError, SettingError, quoted
from cuelearn._files import exists, suffix_of
from cuelearn.cli._models import add_model, read_model, readable
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    add_command,
    add_exact,
    add_names,
    add_output,
    input_path,
    output,
    pair,
)
from cuelearn.cli._sequences import read_sequences
from cuelearn.cli._tables import add_layout, layout
from cuelearn.data import (
    delimiter_for,
    open_source,
    read_chunks,
    read_record,
    spell,
    value_array,
    write_columns,
    write_header,
)
from cuelearn.models import (
    Model,
    SequenceModel,
    decisions_from,
)

_MOST_PROBABILITIES = 2**19  # held at once, however many classes there are


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "predict", _predict)
    add_model(parser)
    parser.add_argument(
        "file", metavar="FILE", type=input_path, help="a table, or - for CSV on standard input"
    )
    add_output(parser)
    add_exact(parser)
    add_names(parser, "--keep", "columns to copy to the output, such as an id")
    parser.set_defaults(keep=[])
    parser.add_argument("--no-probabilities", action="store_true", help="write only the class")
    add_layout(parser)

    parser = add_command(commands, "explain", _explain)
    add_model(parser)
    parser.add_argument(
        "record",
        metavar="FILE | NAME=VALUE",
        nargs="+",
        help="a table, or one record, in which ? is unknown; for a model of sequences, words",
    )
    parser.add_argument("--row", metavar="N", type=int, help="only this row, counting from 1")
    add_layout(parser)


def _predict(arguments: Arguments) -> None:
    """Write each row's class and probabilities as CSV.

    The file is read a block at a time, so it may be of any length.
    """
    model = read_model(arguments.model)
    if isinstance(model, SequenceModel):
        return _label(model, arguments)
    shown = () if arguments.no_probabilities else model.classes
    header = [*arguments.keep, "prediction", *(f"P({spell(label)})" for label in shown)]
    if repeated := [name for name in arguments.keep if header.count(name) > 1]:
        raise SettingError(f"--keep: the output would have two columns {quoted(repeated[0])}.")
    delimiter = delimiter_for(arguments.output)
    with output(arguments) as file:
        blocks = _predictions(model, arguments)
        first = list(islice(blocks, 1))  # a file that cannot be used gets no header
        write_header(file, header, delimiter, arguments.exact)
        for columns in chain(first, blocks):
            write_columns(file, columns, delimiter, arguments.exact)
    return None


def _label(model: SequenceModel, arguments: Arguments) -> None:
    """Write each sequence and its labels as a lexicon's line."""
    sequences, _ = read_sequences(arguments, arguments.file, model, needs_labels=False)
    words = [own if isinstance(own, str) else " ".join(own) for own in sequences]
    labels = [" ".join(map(spell, own)) for own in model.predict(sequences)]
    with output(arguments) as file:
        if suffix_of(arguments.output or "") in (".csv", ".tsv"):
            write_columns(file, [words, labels], delimiter_for(arguments.output), arguments.exact)
        else:
            file.writelines(f"{word}\t{own}\n" for word, own in zip(words, labels, strict=True))


def _predictions(model: Model, arguments: Arguments) -> Iterator[list[Sequence[Any]]]:
    """Yield, for each block of rows, the kept columns, the classes and their probabilities."""
    labels = value_array(map(spell, model.schema.classes))
    classes = () if arguments.no_probabilities else model.classes
    shown = [model.schema.target.codes[label] for label in classes]
    step = max(1, _MOST_PROBABILITIES // len(labels))
    with open_source(arguments.file, **layout(arguments)) as source:
        for data, kept in read_chunks(
            source, model.schema, model.features_used, arguments.keep, step
        ):
            probabilities, winners = decisions_from(model, data)
            yield [*kept, labels.take(winners).tolist(), *map(_rounded, probabilities.T[shown])]


def _rounded(probabilities: Floats) -> list[str]:
    return [f"{probability:.6g}" for probability in probabilities.tolist()]


def _explain(arguments: Arguments) -> None:
    """Say why a model gives a record, or each row of a table, its class."""
    model = readable(read_model(arguments.model), "explain")
    first, *others = arguments.record
    if isinstance(model, SequenceModel):
        is_word = model.window.items == "letters"
        for sequence in arguments.record if is_word else [arguments.record]:
            print(*model.explain(sequence), sep="\n")
        return
    if others or ("=" in first and not exists(first)):
        if arguments.row is not None:
            raise SettingError("--row is for a table, not for a typed record.")
        pairs = map(pair, arguments.record)
        print(model.explain(read_record(pairs, model.schema, **layout(arguments))))
        return
    number = 0
    with open_source(input_path(first), **layout(arguments)) as source:
        chunks = read_chunks(source, model.schema, model.features_used)
        for number, record in enumerate((r for data, _ in chunks for r in data.records()), 1):
            if arguments.row in (None, number):
                print(f"row {number}: {model.explain(record)}")
            if arguments.row == number:
                return
    if arguments.row is not None:
        raise DataError(f"there is no row {arguments.row}, only 1 to {number}.", file=source.path)
