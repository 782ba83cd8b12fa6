"""Write a data set as ARFF or CSV."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from cuelearn._errors import DataError, quoted, warn
from cuelearn._files import PathLike, suffix_of, writing
from cuelearn.data._columns import Column, NominalColumn, NumericColumn, TextColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._encoding import encode_nominal
from cuelearn.data._inference import may_be_thousands
from cuelearn.data._spelling import booleans_or_words, composed, spell
from cuelearn.data._values import as_tokens
from cuelearn.data.files._arff import NOTE
from cuelearn.data.files._source import GUARDED, LITERALS, Cell, in_quotes, rows_per_batch

_NEEDS_QUOTES = re.compile(r"""[\s\x00-\x1f\ufeff,'"%\\{}]|\A\??\Z""")
_ESCAPES = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\"", "%": r"\%"}
)

_DATE_PATTERN = "yyyy-MM-dd HH:mm:ss.SSS"
_DAY = 86_400_000  # milliseconds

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
    lost = [f"the value '' of {quoted(c.feature.name)}" for c in columns if "" in c.feature.values]
    if lost := lost if data.weights is None else ["the rows' weights", *lost]:
        warn(f"CSV has no place for {', or '.join(lost)}. ARFF keeps everything.", file=path)
    for at, column in enumerate(columns):
        if isinstance(column, TextColumn) and column.written is not None:
            columns[at] = encode_nominal(column.feature.name, column.written.tolist())
    with writing(path) as file:
        names = [[column.feature.name] for column in columns]
        for batch in chain([names], _batches(columns, list(map(_csv_speller, columns)), "")):
            write_columns(file, batch, delimiter_for(path), exact, reads_back=True)


def _csv_speller(column: Column) -> _Speller:
    if not isinstance(column, NumericColumn):
        return " ".join if isinstance(column, TextColumn) else spell
    if column.feature.dated:
        return _date_speller(column)
    # 1.234 beside 250.0 cannot be taken for thousands, as it can beside 250.
    levels = column.ranking.levels
    is_small = np.abs(levels).max(initial=0) < 1000 and (levels.round(3) == levels).all()
    return repr if is_small and may_be_thousands(list(map(spell, levels.tolist()))) else spell


def _date_speller(column: NumericColumn) -> _Speller:
    """Return what spells all of a column's dates alike, as ISO 8601 does."""
    known = column.numbers[~column.missing]
    if not (known % _DAY).any():
        return lambda moment: str(moment.date())
    unit = "milliseconds" if (known % 1000).any() else "seconds"
    return lambda moment: str(moment.isoformat(" ", unit))


def delimiter_for(path: PathLike | None) -> str:
    return "\t" if suffix_of(path or "") == ".tsv" else ","


def write_header(
    file: TextIO, names: Iterable[str], delimiter: str = ",", exact: bool = False
) -> None:
    write_columns(file, [[name] for name in names], delimiter, exact)


def write_columns(
    file: TextIO,
    columns: Iterable[Sequence[Cell]],
    delimiter: str = ",",
    exact: bool = False,
    reads_back: bool = False,
) -> None:
    """Write some rows of CSV, with an apostrophe before any formula unless ``exact``.

    With ``reads_back``, quotes tell our reader that such an apostrophe is no part of the value,
    and that a ``?`` is a value. The ``csv`` module cannot give quotes to chosen cells.
    """
    needs_quotes = re.compile(f'[{re.escape(delimiter)}"\r\n]').search

    def written(cell: Cell) -> str:
        plain = "" if cell is None else str(cell)
        text = plain if exact else as_text_cell(plain).replace("\r", "\n")
        if not needs_quotes(text) and not (reads_back and (text != plain or text in LITERALS)):
            return text
        looks_guarded = reads_back and plain.startswith("'") and GUARDED.match(plain)
        return in_quotes(f"'{text}" if looks_guarded and not exact else text)

    texts = [map({cell: written(cell) for cell in set(cells)}.get, cells) for cells in columns]
    file.writelines((delimiter.join(row) or '""') + "\n" for row in zip(*texts, strict=True))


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
    if isinstance(column, NumericColumn) and column.feature.dated:
        notes["iso"], speller = True, _quoting(spell_date := _date_speller(column))
        kind = f"date {_quote(_DATE_PATTERN[: len(spell_date(datetime.min))])}"
    elif isinstance(column, NumericColumn):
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


# A number is no formula, and neither are signs with nothing that they could call or refer to.
_HARMLESS = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?%?|=|[-+@][-+@:;,.~^*/\\`_?]*")


def as_text_cell(cell: object) -> str:
    """Return a cell for CSV, with an apostrophe before what a spreadsheet would run.

    None is an empty cell. A number such as ``-1.5`` and a sign such as ``@`` are kept.
    """
    text = "" if cell is None else str(cell)
    is_formula = GUARDED.match(text) and text[0] != "'" and not _HARMLESS.fullmatch(text)
    return f"'{text}" if is_formula else text
