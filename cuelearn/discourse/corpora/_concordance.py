"""Read a concordance: a table with a keyword in its context in each row."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cuelearn._errors import DataError, Option, SettingError, listed, quoted, suggestion, warn
from cuelearn._files import STANDARD_INPUT
from cuelearn._settings import NONE, STRING
from cuelearn.data import as_table, decimal_mark, is_missing, name_list, read_cells, spell
from cuelearn.discourse._passages import Passage, Token
from cuelearn.discourse._sources import corpus_files, with_suffix
from cuelearn.discourse._tokenizer import folded, is_word, tokenize

_is_table = with_suffix(".csv", ".tsv", ".xlsx")
_LAYOUT = ("encoding", "skip_rows", "decimal", "delimiter", "quoting", "header", "sheet")
_MISSING = ("?", "NA", "N/A", "n/a", "#N/A")
_LOST_TO_FORMULA = ("#NAME?", "#VALUE!", "#ERROR!")
_STRUCTURE_TAG = re.compile(r"</?[sp]>")  # as corpus tools mark sentences and paragraphs
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")


class _Sheet(NamedTuple):
    """A table's cells as text. A file has a path, and a line for each row."""

    names: list[str]
    columns: list[list[str]]
    lines: list[int] | None = None
    path: Path | None = None

    def fault(self, row: int, problem: str, column: str | None = None) -> DataError:
        if self.lines is None:
            return DataError(f"row {row}: {problem}", column=column)
        return DataError(problem, file=self.path, line=self.lines[row], column=column)


def read_concordance(
    source: Any,
    *,
    left: str,
    node: str,
    right: str,
    label: str | None = None,
    document: str | None = None,
    missing: str | Iterable[str] | None = None,
    **layout: Any,
) -> list[Passage]:
    """Read a keyword-in-context table, as a concordancer or a spreadsheet saves it.

    A row's label belongs to its node, which may have several words. All else is context, other cue
    phrases too. The tags ``<s>`` and ``<p>`` in a context are not tokens.

    Args:
        source: A CSV, TSV or Excel file, a folder of them, a list of them, or a dataframe.
        left: The column of the text before the node. The case of a name does not matter.
        node: The column of the word or phrase that the row is about.
        right: The column of the text after it.
        label: The column of labels. Rows without one are counted in a warning, and a data set has
            no row for them.
        document: The column that names the text or recording, which folds keep together.
        missing: The marks for an unknown label or metadata, besides an empty cell. By default
            ``?``, ``NA`` and ``n/a``. In the node and its context they are always text.
        **layout: ``encoding``, ``skip_rows``, ``decimal``, ``delimiter``, ``quoting``, ``header``
            and ``sheet``, as for :func:`cuelearn.read_dataset`. A dataframe takes none.

    Returns:
        A passage for each row, with the other columns as its metadata.

    Example:
        >>> from cuelearn.discourse import read_concordance
        >>> columns = {"left": "Left", "node": "Node", "right": "Right", "label": "Function"}
        >>> first = read_concordance("concordance.csv", **columns)[0]
        >>> node = first.tokens[first.node[0]]
        >>> node.text, node.label, sorted(first.metadata)
        ('Now', 'DM', ['Speaker', 'Text'])
    """
    required = {"left": left, "node": node, "right": right}
    roles = {**required, "label": label, "document": document}
    for role, name in roles.items():
        (STRING if role in required else STRING | NONE).check(name, role, "read_concordance")
    for name in layout.keys() - _LAYOUT:
        hint = suggestion(name, [*roles, "missing", *_LAYOUT])
        raise SettingError(f"read_concordance has no argument {quoted(name)}. {hint}")
    named = {role: name for role, name in roles.items() if name is not None}
    marks = {"", *(_MISSING if missing is None else map(str, name_list(missing)))}
    return [
        passage
        for sheet in _sheets(source, layout)
        for passage in _passages(sheet, named, marks, layout.get("decimal"))
    ]


def _sheets(source: Any, layout: Mapping[str, Any]) -> Iterator[_Sheet]:
    if hasattr(source, "columns"):
        if layout:
            raise SettingError(Option(next(iter(layout))), " is for a file, not a dataframe.")
        table = as_table(source)
        if not table.n_rows:
            raise DataError("The dataframe has no rows.")
        places = range(len(table.names))
        yield _Sheet(list(table.names), [list(map(_text, table.cells(at))) for at in places])
        return
    is_piped = source is STANDARD_INPUT
    for path in [source] if is_piped else corpus_files(source, _is_table, "table"):
        sheet = _Sheet(*read_cells(path, **layout), path)
        if not sheet.lines:
            raise DataError("there are no rows below the header.", file=path, line=1)
        yield sheet


def _text(cell: Any) -> str:
    """Return a dataframe's cell as a file would give it."""
    if is_missing(cell):
        return ""
    text = spell(float(cell)) if isinstance(cell, float) else str(cell)
    return unicodedata.normalize("NFC", text.strip())


def _passages(
    sheet: _Sheet, roles: dict[str, str], marks: Collection[str], decimal: str | None
) -> Iterator[Passage]:
    names, columns, _, path = sheet
    places = {role: _place(role, name, names, path) for role, name in roles.items()}
    if len(set(places.values())) < len(places):
        raise SettingError(f"Each of {listed(roles)} needs a column of its own.")
    cells = {role: columns[place] for role, place in places.items()}
    metadata = {
        name: _values(column, marks, decimal)
        for place, (name, column) in enumerate(zip(names, columns, strict=True))
        if place not in places.values() and any(column)
    }
    _warn_of_lost_text([cells[role] for role in ("left", "node", "right")], sheet)
    n_rows = len(cells["node"])
    labels = _labels(cells["label"], marks, sheet) if "label" in cells else [None] * n_rows
    for row in range(n_rows):
        for role in ("node", "document"):
            if role in cells and not tokenize(cells[role][row]):
                problem = f"the {role}, {quoted(roles[role])}, is empty."
                raise sheet.fault(row, problem, roles[role])
        before, after = (_STRUCTURE_TAG.sub(" ", cells[side][row]) for side in ("left", "right"))
        left, middle = tokenize(before), tokenize(cells["node"][row])
        # Marks that were copied with the node, as in "Well,", are context.
        words = [n for n, text in enumerate(middle) if is_word(text)] or [0, len(middle) - 1]
        node = range(len(left) + words[0], len(left) + words[-1] + 1)
        texts = enumerate([*left, *middle, *tokenize(after)])
        yield Passage(
            [Token(text, label=labels[row] if n in node else None) for n, text in texts],
            cells["document"][row] if "document" in cells else None,
            metadata={name: values[row] for name, values in metadata.items()},
            node=(node.start, node.stop),
        )


def _place(role: str, name: str, names: list[str], path: Path | None) -> int:
    alike = [place for place, other in enumerate(names) if folded(other) == folded(name.strip())]
    if name not in names and len(alike) != 1:
        problem = f": there is no column {quoted(name)}. {suggestion(name, names)}"
        raise DataError(Option(role), problem, file=path, column=name)
    return names.index(name) if name in names else alike[0]


def _warn_of_lost_text(columns: list[list[str]], sheet: _Sheet) -> None:
    rows = enumerate(zip(*columns, strict=True))
    lost = [(row, cell) for row, cells in rows for cell in cells if cell in _LOST_TO_FORMULA]
    for row, cell in lost[:1]:
        problem = (
            f"{quoted(cell)} stands where a spreadsheet took the text for a formula, as it does "
            f"after - or =. Type that text again. Such cells: {len(lost):,}."
        )
        warn(sheet.fault(row, problem))


def _labels(cells: list[str], marks: Collection[str], sheet: _Sheet) -> list[str | None]:
    lacking = [row for row, cell in enumerate(cells) if cell in marks]
    if len(lacking) == len(cells):
        raise sheet.fault(0, "the column of labels is empty.")
    if lacking:
        problem = (
            f"this row has no label. Such rows are left out: {len(lacking):,} of {len(cells):,}."
        )
        warn(sheet.fault(lacking[0], problem))
    spellings: dict[str, str] = {}
    for row, cell in enumerate(cells):
        if (first := spellings.setdefault(re.sub(r"\b[-_ ]\b", "", folded(cell)), cell)) != cell:
            problem = f"the labels {quoted(first)} and {quoted(cell)} are read as two classes."
            warn(sheet.fault(row, problem))
            break
    return [None if cell in marks else cell for cell in cells]


def _values(cells: list[str], marks: Collection[str], decimal: str | None) -> list[Any]:
    """Return a column as numbers if all its cells are plain ones, so that 007 stays an id."""
    as_dot = str.maketrans(",.", ".,") if (decimal or decimal_mark([cells])) == "," else {}
    known = set(cells).difference(marks)
    numbers = {cell: _PLAIN_NUMBER.fullmatch(cell.translate(as_dot)) for cell in known}
    values = {cell: (float if n[1] else int)(n[0]) for cell, n in numbers.items() if n}
    if numbers and len(set(values.values())) == len(numbers):  # sections 1.1 and 1.10 differ
        return list(map(values.get, cells))
    return [None if cell in marks else cell for cell in cells]
