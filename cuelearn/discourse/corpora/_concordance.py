"""Read a concordance: a table with a keyword in its context in each row."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

from attrs import evolve

from cuelearn._errors import DataError, Option, Part, SettingError, listed, quoted, suggestion, warn
from cuelearn._files import STANDARD_INPUT
from cuelearn._settings import BOOLEAN, NONE, STRING
from cuelearn.data import (
    as_table,
    decimal_mark,
    is_missing,
    name_list,
    read_cells,
    spell,
    two_spellings,
)
from cuelearn.discourse._passages import Passage, Token
from cuelearn.discourse._sources import corpus_files, with_suffix
from cuelearn.discourse._tokenizer import ENCLOSING, folded, is_word, mark_kind, tokenize

_is_table = with_suffix(".csv", ".tsv", ".xlsx")
_LAYOUT = ("encoding", "skip_rows", "decimal", "delimiter", "quoting", "header", "sheet")
_MISSING = ("?", "NA", "N/A", "n/a", "#N/A")
_LOST_TO_FORMULA = ("#NAME?", "#VALUE!", "#ERROR!")
_MARKUP = re.compile(r"(</?([A-Za-z]+)(?:\s[^<>=]+=[^<>]*)?\s?/?>)")
_ENDS = {"s": "sentence", **dict.fromkeys(["p", "u", "doc", "text"], "paragraph")}
_CLITIC = r"(?i:['’](?:d|ll|m|re|s|ve)|n['’]t)(?!\S)"
_KEPT_WHOLE = re.compile(rf"{_CLITIC}|(?:``|'')$")
_MARK_APART = re.compile(rf"(?<=\w) +(?:[,.](?!\S)|{_CLITIC})")
_MARK_ATTACHED = re.compile(r"(?:\w[,?!;:)”]|[^\W\d]{4}\.)(?!\S)")
_FEWEST_WITH_SMALL_TAGS = 10  # fewer words such as "and/or" do not show that a column is tagged
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")


class _Sheet(NamedTuple):
    """A table's cells as text. A file has a path, and a line for each row."""

    names: list[str]
    columns: list[list[str]]
    lines: list[int] | None = None
    path: Path | None = None

    def fault(self, row: int, *problem: Part, column: str | None = None) -> DataError:
        if self.lines is None:
            return DataError(f"row {row}: ", *problem, column=column)
        return DataError(*problem, file=self.path, line=self.lines[row], column=column)

    def place(self, role: str, name: str) -> int:
        alike = [n for n, other in enumerate(self.names) if folded(other) == folded(name.strip())]
        if name not in self.names and len(alike) != 1:
            problem = f": there is no column {quoted(name)}. {suggestion(name, self.names)}"
            raise DataError(Option(role), problem, file=self.path, column=name)
        return self.names.index(name) if name in self.names else alike[0]


def read_concordance(
    source: Any,
    *,
    left: str,
    node: str,
    right: str,
    label: str | None = None,
    document: str | None = None,
    tokenized: bool | None = None,
    missing: str | Iterable[str] | None = None,
    nominal: str | Iterable[str] = (),
    **layout: Any,
) -> list[Passage]:
    """Read a keyword-in-context table, as a concordancer or a spreadsheet saves it.

    A row's label belongs to its node, which may have several words. All else is context, other cue
    phrases too. Markup for a sentence, ``<s>``, counts as a full stop. At that for a paragraph,
    turn or text (``<p>``, ``<u>``, ``<doc>``, ``<text>``) the context ends.

    Args:
        source: A CSV, TSV or Excel file, a folder of them, a list of them, or a dataframe.
        left: The column of the text before the node. The case of a name does not matter.
        node: The column of the word or phrase that the row is about.
        right: The column of the text after it.
        label: The column of labels. Rows without one are counted in a warning, and a data set has
            no row for them.
        document: The column that names the text or recording, which folds keep together.
        tokenized: Whether spaces already part the tokens, as in ``they 'd go .`` By default, if
            most marks stand apart. Unless it is False, ``sat_VVN`` and ``sat/VVN/sit`` give the tag
            and lemma in a column where most words have them.
        missing: The marks for an unknown label or metadata, besides an empty cell. By default
            ``?``, ``NA`` and ``n/a``. In the node and its context they are always text.
        nominal: Columns to take just as they are written: metadata that look like numbers, or
            labels that differ only in spelling, which are otherwise refused.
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
    (BOOLEAN | NONE).check(tokenized, "tokenized", "read_concordance")
    for name in layout.keys() - _LAYOUT:
        hint = suggestion(name, [*roles, "tokenized", "missing", "nominal", *_LAYOUT])
        raise SettingError(f"read_concordance has no argument {quoted(name)}. {hint}")
    named = {role: name for role, name in roles.items() if name is not None}
    marks = {"", *(_MISSING if missing is None else map(str, name_list(missing)))}
    passages: list[Passage] = []
    for sheet in _sheets(source, layout):
        places = {role: sheet.place(role, name) for role, name in named.items()}
        if len(set(places.values())) < len(places):
            raise SettingError(f"Each of {listed(named)} needs a column of its own.")
        exact = {sheet.place("nominal", str(name)) for name in name_list(nominal)}
        metadata = {
            name: _values(cells, marks, layout.get("decimal"), is_exact=place in exact)
            for place, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True))
            if place not in places.values() and any(cells)
        }
        if "label" in places and places["label"] not in exact:
            _check_spellings(sheet, places["label"], marks)
        passages += _passages(sheet, places, _labels(sheet, places, marks), metadata, tokenized)
    return passages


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


def _check_spellings(sheet: _Sheet, place: int, marks: Collection[str]) -> None:
    """Refuse two spellings of one label, as :func:`cuelearn.read_dataset` does."""
    cells = sheet.columns[place]
    if pair := two_spellings(cell for cell in dict.fromkeys(cells) if cell not in marks):
        problem = f"the labels {quoted(pair[0])} and {quoted(pair[1])} differ only in spelling."
        advice = " Spell them alike, or pass ", Option("nominal", [sheet.names[place]]), "."
        raise sheet.fault(cells.index(pair[1]), problem, *advice)


def _labels(sheet: _Sheet, places: dict[str, int], marks: Collection[str]) -> list[str | None]:
    """Return each row's label. One whose text is lost has none, if that was asked for."""
    texts = zip(*(sheet.columns[places[role]] for role in ("left", "node", "right")), strict=True)
    lost = {row: c for row, cells in enumerate(texts) for c in cells if c in _LOST_TO_FORMULA}
    for row, cell in lost.items():
        if cell not in marks:
            problem = f"{quoted(cell)} stands where a spreadsheet took the text for a formula."
            advice = " Type that text again or, to leave such rows out, pass "
            raise sheet.fault(row, problem, advice, Option("missing", [cell]), ".")
    if "label" not in places:
        return [None] * len(sheet.columns[0])
    cells = enumerate(sheet.columns[places["label"]])
    labels = [None if cell in marks or row in lost else cell for row, cell in cells]
    if (n_lacking := labels.count(None)) == len(labels):
        raise sheet.fault(0, "the column of labels is empty.")
    if n_lacking:
        problem = (
            f"this row has no label. Such rows are left out: {n_lacking:,} of {len(labels):,}."
        )
        warn(sheet.fault(labels.index(None), problem))
    return labels


def _passages(
    sheet: _Sheet,
    places: dict[str, int],
    labels: list[str | None],
    metadata: dict[str, list[Any]],
    tokenized: bool | None,
) -> Iterator[Passage]:
    cells = {role: sheet.columns[place] for role, place in places.items()}
    context, node = _notations(cells["left"] + cells["right"], cells["node"], tokenized)
    for row, label in enumerate(labels):
        middle = [token for token in node.tokens(cells["node"][row]) if isinstance(token, Token)]
        document = cells["document"][row] if "document" in cells else None
        if not middle or document == "":
            role = "document" if middle else "node"
            name = sheet.names[places[role]]
            raise sheet.fault(row, f"the {role}, {quoted(name)}, is empty.", column=name)
        # Marks that were copied with the node, as in "Well,", are context.
        words = [n for n, token in enumerate(middle) if is_word(token.text)] or [0, len(middle) - 1]
        first, stop = words[0], words[-1] + 1
        left = _context([*context.tokens(cells["left"][row]), *middle[:first]], is_left=True)
        right = _context([*middle[stop:], *context.tokens(cells["right"][row])], is_left=False)
        yield Passage(
            [*left, *(evolve(token, label=label) for token in middle[first:stop]), *right],
            document,
            metadata={name: values[row] for name, values in metadata.items()},
            node=(len(left), len(left) + stop - first),
        )


def _context(items: list[Token | str], *, is_left: bool) -> list[Token]:
    """Return the tokens within the node's paragraph, with a full stop wherever a sentence ends."""
    tokens: list[Token] = []
    is_open = not is_left  # whether words wait for their full stop
    for item in items:
        if isinstance(item, Token):
            tokens.append(item)
            if (kind := mark_kind(item.text)) != ENCLOSING:
                is_open = kind != "period"
        elif is_open:
            tokens.append(Token("."))
            is_open = False
        if item == "paragraph":
            if not is_left:
                break
            tokens.clear()
    return tokens


class _Notation(NamedTuple):
    """How a concordancer wrote a column. ``sat/VVN/sit`` has a separator, a tag and a lemma."""

    is_tokenized: bool
    separator: str | None = None
    attributes: tuple[str, ...] = ()

    def tokens(self, cell: str) -> Iterator[Token | str]:
        """Yield the tokens, and "sentence" or "paragraph" where markup ends one."""
        pieces = _MARKUP.split(cell)  # text, then markup with its name, then text
        yield from self._plain(pieces[0])
        for markup, name, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            if name.lower() in _ENDS:
                yield _ENDS[name.lower()]
            elif name != "g":  # Sketch Engine's sign for "no space here"
                yield Token(markup)
            yield from self._plain(text)

    def _plain(self, text: str) -> Iterator[Token]:
        for chunk in text.split():
            word, *values = chunk.rsplit(self.separator, len(self.attributes))
            if word and len(values) == len(self.attributes) > 0:
                known: dict[str, Any] = dict(zip(self.attributes, values, strict=True))
                yield Token(word, **known)
            elif _KEPT_WHOLE.match(chunk) or (self.is_tokenized and chunk[-1] not in ",?!"):
                yield Token(chunk)
            else:
                yield from map(Token, tokenize(chunk))


def _notations(contexts: list[str], nodes: list[str], tokenized: bool | None) -> list[_Notation]:
    """Return the notation of the contexts, and that of the nodes, which alone may be tagged."""
    texts = ["\n".join(_MARKUP.sub(" ", cell) for cell in cells) for cells in (contexts, nodes)]
    if tokenized is False:
        return [_Notation(False)] * 2
    is_apart = len(_MARK_APART.findall(texts[0])) > len(_MARK_ATTACHED.findall(texts[0]))
    plain = _Notation(tokenized or is_apart)
    context = _tagged(texts[0].split())
    return [context or plain, context or _tagged(texts[1].split()) or plain]


def _tagged(chunks: list[str]) -> _Notation | None:
    for separator in "_/|":
        counts = [count for chunk in chunks if (count := chunk[1:].count(separator))]
        if len(counts) > len(chunks) / 2:
            n_parts = min(mode(counts), 2)
            rows = [
                c.rsplit(separator, n_parts)[1:]
                for c in chunks
                if c[1:].count(separator) >= n_parts
            ]
            capitals = [sum(map(str.isupper, column)) for column in zip(*rows, strict=True)]
            if any(capitals) or len(set(chunks)) >= _FEWEST_WITH_SMALL_TAGS:
                order = ("pos", "lemma") if capitals[0] >= capitals[-1] else ("lemma", "pos")
                return _Notation(True, separator, order[:n_parts])
    return None


def _values(
    cells: list[str], marks: Collection[str], decimal: str | None, *, is_exact: bool
) -> list[Any]:
    """Return a column as numbers if all its cells are plain ones, so that 007 stays an id."""
    as_dot = str.maketrans(",.", ".,") if (decimal or decimal_mark([cells])) == "," else {}
    known = set(cells).difference(marks)
    numbers = {cell: _PLAIN_NUMBER.fullmatch(cell.translate(as_dot)) for cell in known}
    values = {cell: (float if n[1] else int)(n[0]) for cell, n in numbers.items() if n}
    if (
        numbers and not is_exact and len(set(values.values())) == len(numbers)
    ):  # sections 1.1 and 1.10 differ
        return list(map(values.get, cells))
    return [None if cell in marks else cell for cell in cells]
