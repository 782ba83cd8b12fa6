"""Write a data set as ARFF or CSV."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from cuelearn._errors import DataError, Option, listed, quoted, warn
from cuelearn._files import PathLike, suffix_of, writing
from cuelearn.data._columns import Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._values import as_tokens
from cuelearn.data.formats._arff import NOTE
from cuelearn.data.formats._source import Cell, composed, rows_per_batch
from cuelearn.data.formats._spelling import booleans_or_words, spell
from cuelearn.data.formats._spreadsheet import as_text_cell

_NEEDS_QUOTES = re.compile(r"""[\s\x00-\x1f\ufeff,'"%\\{}]|\A\??\Z""")
_ESCAPES = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\"", "%": r"\%"}
)

_Speller = Callable[[Any], str]


def write_arff(data: Dataset, path: PathLike) -> None:
    """Write a data set as ARFF, which Weka opens and :func:`read_dataset` reads back the same.

    The features come first, then the metadata and the groups, and the labels last. What ARFF
    cannot say, such as that values are numbers or that a column holds the groups, goes in comments.

    Args:
        data: The data set to write.
        path: The file to make or replace. It is compressed if its name ends in ``.gz``.
    """
    columns = _columns_of(data)
    with writing(path) as file:
        file.write(f"@relation {_quote(Path(path).stem)}\n\n")
        spellers = [_declare(file, column, data) for column in columns]
        file.write("\n@data\n")
        weights = np.ones(len(data)) if data.weights is None else data.weights
        rows = (
            row for batch in _batches(columns, spellers, "?") for row in zip(*batch, strict=True)
        )
        for row, weight in zip(rows, map(float, weights), strict=True):
            file.write(",".join(row) + ("\n" if weight == 1 else f",{{{spell(weight)}}}\n"))


def write_csv(data: Dataset, path: PathLike, exact: bool = False) -> None:
    """Write a data set for a spreadsheet, with tabs if the name ends in .tsv."""
    columns = _columns_of(data)
    if data.weights is not None:
        warn("CSV has no place for the rows' weights, so they are left out.", file=path)
    for column in columns:
        if "" in column.feature.values:
            problem = f"the value '' of {quoted(column.feature.name)} will read as unknown."
            warn(f"{problem} ARFF keeps every value as it is.", file=path)
    spellers: list[_Speller] = [" ".join if isinstance(c, TextColumn) else spell for c in columns]
    with writing(path) as file:
        delimiter = delimiter_for(path)
        changed = write_header(file, [column.feature.name for column in columns], delimiter, exact)
        for batch in _batches(columns, spellers, ""):
            changed |= write_columns(file, batch, delimiter, exact, literals=("?", "NA"))
    warn_of_guarded(changed, path)


def warn_of_guarded(changed: Collection[str], path: PathLike | None) -> None:
    """Warn that a table which will be read again does not hold these cells as they were."""
    if changed:
        warn(
            "some cells are changed so that a spreadsheet shows them as text: "
            f"{listed(sorted(changed))}. To keep them as they are, pass ",
            Option("exact", True),
            ".",
            file=path,
        )


def delimiter_for(path: PathLike | None) -> str:
    return "\t" if suffix_of(path or "") == ".tsv" else ","


def write_header(
    file: TextIO, names: Iterable[str], delimiter: str = ",", exact: bool = False
) -> set[str]:
    return write_columns(file, [[name] for name in names], delimiter, exact)


def write_columns(
    file: TextIO,
    columns: Iterable[Sequence[Cell]],
    delimiter: str = ",",
    exact: bool = False,
    literals: Collection[str] = (),
) -> set[str]:
    """Write some rows of CSV, and return the cells that were changed so as not to be formulas.

    ``literals`` get quotes, which the ``csv`` module cannot give to chosen cells.
    """
    changed: set[str] = set()
    needs_quotes = re.compile(f'[{re.escape(delimiter)}"\r\n]').search

    def written(cell: Cell) -> str:
        text = plain = "" if cell is None else str(cell)
        if not exact and (text := as_text_cell(cell).replace("\r", "\n")) != plain:
            changed.add(plain)
        return (
            '"' + text.replace('"', '""') + '"' if text in literals or needs_quotes(text) else text
        )

    texts = [map({cell: written(cell) for cell in set(cells)}.get, cells) for cells in columns]
    file.writelines((delimiter.join(row) or '""') + "\n" for row in zip(*texts, strict=True))
    return changed


def _columns_of(data: Dataset) -> list[Column]:
    if not isinstance(data, Dataset):
        raise DataError(f"Expected a Dataset, not {quoted(data)}. Dataset.from_table makes one.")
    last = [column for column in (data.grouping, data._target) if column is not None]
    taken = {column.feature.name for column in (*data.encoded, *last)}
    columns = [*data.encoded, *(c for c in data._metadata if c.feature.name not in taken), *last]
    if not columns:
        raise DataError("The data have no columns to write.")
    name, count = Counter(composed(column.feature.name) for column in columns).most_common(1)[0]
    if count > 1:
        raise DataError(f"Two columns, counting the labels and groups, are named {quoted(name)}.")
    return columns


def _declare(file: TextIO, column: Column, data: Dataset) -> _Speller:
    """Write a column's attribute, and return the function that spells its cells."""
    is_kept = column.feature.name not in data.schema.positions and any(
        kept.feature.name == column.feature.name for kept in data._metadata
    )
    notes = {"group": column is data.grouping, "metadata": is_kept and column is not data._target}
    speller: _Speller
    if isinstance(column, NumericColumn):
        kind, speller = "numeric", spell
    elif isinstance(column, NominalColumn):
        values = column.feature.values
        texts = [composed(spell(value)) for value in values]
        is_plain = repr(booleans_or_words(texts)) == repr(list(values))
        notes |= {"inferred": not column.feature.declared, "json": not is_plain}
        notes["ordered"] = column.feature.ordered
        texts = list(map(_quote, texts if is_plain else map(json.dumps, values)))
        kind, speller = f"{{{','.join(texts)}}}", dict(zip(values, texts, strict=True)).__getitem__
    else:
        is_plain = all(as_tokens(composed(word), "") == [word] for word in column.words)
        notes |= {"text": True, "json": not is_plain}
        kind, speller = "string", _quoting(" ".join if is_plain else json.dumps)
    if any(notes.values()):
        file.write(" ".join([NOTE, *filter(notes.__getitem__, notes)]) + "\n")
    file.write(f"@attribute {_quote(column.feature.name)} {kind}\n")
    return speller


def _quoting(speller: _Speller) -> _Speller:
    return lambda cell: _quote(speller(cell))


def _quote(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'" if _NEEDS_QUOTES.search(text) else text


def _batches(
    columns: Sequence[Column], spellers: Sequence[_Speller], missing: str
) -> Iterator[list[list[str]]]:
    """Yield the columns as text, a batch of rows at a time."""
    n_rows, step = len(columns[0]), rows_per_batch(len(columns))
    for start in range(0, n_rows, step):
        rows = np.arange(start, min(start + step, n_rows))
        yield [
            [missing if cell is None else speller(cell) for cell in column.take(rows).cells()]
            for column, speller in zip(columns, spellers, strict=True)
        ]
