"""Read a concordance: a table with a keyword in its context in each row."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from cuelearn._errors import DataError, Option, SettingError, listed, quoted, suggestion, warn
from cuelearn._files import STANDARD_INPUT
from cuelearn._settings import NONE, STRING
from cuelearn.data import decimal_mark, name_list, read_cells
from cuelearn.discourse._passages import Passage, Token
from cuelearn.discourse._tokenizer import folded, is_word, tokenize
from cuelearn.discourse.corpora._sources import Paths, corpus_files, with_suffix

_is_table = with_suffix(".csv", ".tsv", ".xlsx")
_LAYOUT = ("encoding", "skip_rows", "decimal", "delimiter", "quoting", "header", "sheet")
_MISSING = ("?", "NA", "N/A", "n/a", "#N/A")
_LOST_TO_FORMULA = ("#NAME?", "#VALUE!", "#ERROR!")
_STRUCTURE_TAG = re.compile(r"</?[sp]>")  # as corpus tools mark sentences and paragraphs
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def read_concordance(
    source: Paths,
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
        source: A CSV, TSV or Excel file, a folder of them or a list.
        left: The column of the text before the node. The case of a name does not matter.
        node: The column of the word or phrase that the row is about.
        right: The column of the text after it.
        label: The column of labels. Rows without one are counted in a warning, and a data set has
            no row for them.
        document: The column that names the text or recording, which folds keep together.
        missing: The marks for an unknown label or metadata, besides an empty cell. By default
            ``?``, ``NA`` and ``n/a``. In the node and its context they are always text.
        **layout: ``encoding``, ``skip_rows``, ``decimal``, ``delimiter``, ``quoting``, ``header``
            and ``sheet``, as for :func:`cuelearn.read_dataset`.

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
    is_piped = source is STANDARD_INPUT
    files: list[Any] = [source] if is_piped else corpus_files(source, _is_table, "table")
    return [passage for path in files for passage in _passages(path, named, marks, layout)]


def _passages(
    path: Path, roles: dict[str, str], marks: Collection[str], layout: Mapping[str, Any]
) -> Iterator[Passage]:
    names, columns, lines = read_cells(path, **layout)
    if not lines:
        raise DataError("there are no rows below the header.", file=path, line=1)
    places = {role: _place(role, name, names, path) for role, name in roles.items()}
    if len(set(places.values())) < len(places):
        raise SettingError(f"Each of {listed(roles)} needs a column of its own.")
    cells = {role: columns[place] for role, place in places.items()}
    metadata = {
        name: _values(column, marks, layout.get("decimal"))
        for place, (name, column) in enumerate(zip(names, columns, strict=True))
        if place not in places.values() and any(column)
    }
    _warn_of_lost_text([cells[role] for role in ("left", "node", "right")], lines, path)
    labels = (
        _labels(cells["label"], marks, lines, path) if "label" in cells else [None] * len(lines)
    )
    for row, line in enumerate(lines):
        for role in ("node", "document"):
            if role in cells and not tokenize(cells[role][row]):
                problem = f"the {role}, {quoted(roles[role])}, is empty."
                raise DataError(problem, file=path, line=line, column=roles[role])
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


def _place(role: str, name: str, names: list[str], path: Path) -> int:
    alike = [place for place, other in enumerate(names) if folded(other) == folded(name.strip())]
    if name not in names and len(alike) != 1:
        problem = f": there is no column {quoted(name)}. {suggestion(name, names)}"
        raise DataError(Option(role), problem, file=path, column=name)
    return names.index(name) if name in names else alike[0]


def _warn_of_lost_text(columns: list[list[str]], lines: list[int], path: Path) -> None:
    rows = zip(lines, *columns, strict=True)
    lost = [(line, cell) for line, *cells in rows for cell in cells if cell in _LOST_TO_FORMULA]
    for line, cell in lost[:1]:
        warn(
            f"{quoted(cell)} stands where a spreadsheet took the text for a formula, as it does "
            f"after - or =. Type that text again. Such cells: {len(lost):,}.",
            file=path,
            line=line,
        )


def _labels(
    cells: list[str], marks: Collection[str], lines: list[int], path: Path
) -> list[str | None]:
    lacking = [line for cell, line in zip(cells, lines, strict=True) if cell in marks]
    if len(lacking) == len(lines):
        raise DataError("the column of labels is empty.", file=path, line=lines[0])
    if lacking:
        problem = (
            f"this row has no label. Such rows are left out: {len(lacking):,} of {len(lines):,}."
        )
        warn(problem, file=path, line=lacking[0])
    spellings: dict[str, str] = {}
    for cell, line in zip(cells, lines, strict=True):
        if (first := spellings.setdefault(re.sub(r"\b[-_ ]\b", "", folded(cell)), cell)) != cell:
            problem = f"the labels {quoted(first)} and {quoted(cell)} are read as two classes."
            warn(problem, file=path, line=line)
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
