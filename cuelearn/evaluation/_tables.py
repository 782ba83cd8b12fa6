"""Show a result as text, HTML, Markdown, LaTeX or CSV. Users' text stays text in each."""

from __future__ import annotations

import io
import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import Factory, evolve, frozen

from cuelearn._errors import Option, SettingError, one_line
from cuelearn._files import PathLike, write_text
from cuelearn._settings import NONE, STRING, Allowed
from cuelearn.data import as_text_cell

_WIDEST_LABEL = 60
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_MARKDOWN_LIST = re.compile(r"^(\d*)((?<!\d)[-+]|(?<=\d)[.)](?= ))")
_CAPTION = STRING | NONE
_LABEL = (
    Allowed(
        "letters, digits and :._-",
        lambda value: isinstance(value, str) and bool(re.fullmatch(r"[\w:.-]+", value)),
    )
    | NONE
)
_LATEX_SIGNS = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # at the start of a row, these would belong to \\
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
    }
)


@frozen
class Grid:
    """Cells that are ready to show. The first ``n_labels`` columns are words, the rest figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1
    most_on_screen: int | None = None
    """A terminal or a notebook shows only this many rows; a document gets them all."""
    n_notes: int = 0
    """So many last columns are words again. They may wrap, and the very last is never cut."""

    def is_words(self, column: int) -> bool:
        return not self.n_labels <= column < len(self.header) - self.n_notes

    @classmethod
    def of_columns(cls, columns: Iterable[tuple[str, Iterable[str]]], n_labels: int = 1) -> Grid:
        """Return the table with these (heading, cells) columns."""
        header, cells = zip(*columns, strict=True)
        return cls(header, list(zip(*cells, strict=True)), n_labels)


Block: TypeAlias = Grid | str
"""A table, or a paragraph."""


class UnknownName(SettingError, KeyError):
    """A result has nothing under this name."""

    __str__ = SettingError.__str__  # KeyError would put the message in quotes


class Tabular(ABC):
    """A result that prints as a table, shows in Jupyter, and converts to other forms."""

    __iter__ = None  # or Python would loop over a result's named items by number

    @abstractmethod
    def to_records(self) -> list[dict[str, Any]]:
        """Return one plain dict for each row, with rates as unrounded fractions."""

    @abstractmethod
    def _blocks(self) -> list[Block]:
        """Return the paragraphs and tables that a reader sees."""

    def to_csv(self, path: PathLike | None = None) -> str:
        """Return the records as CSV.

        Args:
            path: A file to write it to as well.
        """
        import csv

        records = self.to_records()
        text = io.StringIO()
        rows = [*records[:1], *(record.values() for record in records)]
        csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
        return _saved(text.getvalue(), path)

    def to_markdown(self, path: PathLike | None = None, *, caption: str | None = None) -> str:
        """Return what is printed, as Markdown.

        Args:
            path: A file to write it to as well.
            caption: Plain text to put above the first table, as ``Table: ...``, which Pandoc reads.
        """
        _CAPTION.check(caption, "caption", "to_markdown")
        blocks = self._blocks()
        if caption is not None:
            first = next((n for n, block in enumerate(blocks) if isinstance(block, Grid)), 0)
            blocks.insert(first, f"Table: {caption}")
        return _saved(_render(blocks, _markdown_table, _markdown_paragraph) + "\n", path)

    def to_latex(
        self, path: PathLike | None = None, *, caption: str | None = None, label: str | None = None
    ) -> str:
        r"""Return what is printed, as LaTeX that needs no package.

        Args:
            path: A file to write it to as well.
            caption: Plain text. With it, the whole is a floating ``table`` with this caption.
            label: The name by which ``\ref`` finds that table.
        """
        _CAPTION.check(caption, "caption", "to_latex")
        _LABEL.check(label, "label", "to_latex")
        text = _render(self._blocks(), _latex_table, _latex)
        if caption is not None:
            title = rf"\caption{{{_latex(caption)}}}" + (rf"\label{{{label}}}" if label else "")
            body = text.replace("\n\n", "\n\n\\smallskip\n")
            text = "\n".join([r"\begin{table}", r"\centering", title, body, r"\end{table}"])
        elif label is not None:
            raise SettingError(Option("label"), " needs a ", Option("caption"), " to refer to.")
        return _saved(text + "\n", path)

    def __str__(self) -> str:
        return _render(self._screen_blocks(), _text_table, one_line)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        body = as_html(self._screen_blocks())
        # Without these classes, a notebook would typeset what lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'

    def _screen_blocks(self) -> Iterable[Block]:
        """Return what a terminal or a notebook shows: long tables are cut short."""
        for block in self._blocks():
            if isinstance(block, str) or len(block.rows) <= (block.most_on_screen or math.inf):
                yield block
            else:
                shown = block.rows[: block.most_on_screen]
                yield evolve(block, rows=shown)
                yield self._and_more(len(block.rows) - len(shown))

    def _and_more(self, hidden: int) -> str:
        return f"... and {hidden:,} more; to_records() has them all."


@frozen(eq=False, repr=False)
class Table(Tabular):
    """A plain result. It prints as a table, shows in Jupyter, and converts to other forms.

    The function that returns one names its further attributes, and the keys of its records.
    """

    _records: Sequence[Mapping[str, Any]]
    _shown: Sequence[Block]
    _facts: Mapping[str, Any] = Factory(dict)

    def to_records(self) -> list[dict[str, Any]]:
        return [dict(record) for record in self._records]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._facts:
            raise AttributeError(f"This table has no attribute {name!r}.")
        return self._facts[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._facts]

    def _blocks(self) -> list[Block]:
        return list(self._shown)


def blocks_of(result: Tabular) -> list[Block]:
    """Return the paragraphs and grids that a reader sees of a result."""
    return result._blocks()


def as_html(blocks: Iterable[Block]) -> str:
    return _render(blocks, _html_table, lambda paragraph: f"<p>{_html(paragraph)}</p>")


def percent(rate: float) -> str:
    return "-" if math.isnan(rate) else f"{100 * rate:.1f}%"


def defined(number: float) -> float | None:
    """Return a number for a record, where None stands for NaN."""
    return None if math.isnan(number) else number


def cell_text(value: object) -> str:
    """Return a user's value for a table: ``?`` if it is missing."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "?" if value is None else str(value)


def probability(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_phrase(p_value: float) -> str:
    shown = probability(p_value)
    return f"p {shown}" if shown.startswith("<") else f"p = {shown}"


def amount(number: float | None) -> str:
    """Return a count, a weight or a mean size, with a decimal only if it has one."""
    return "-" if number is None else f"{number:,.1f}".removesuffix(".0")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def shortened(text: str, longest: int = _WIDEST_LABEL) -> str:
    """Return text without its middle if it is long, as similar names differ at either end."""
    if len(text) <= longest:
        return text
    kept = (longest - 3) // 2
    return f"{text[:kept]}...{text[-kept:]}"


def _saved(text: str, path: PathLike | None) -> str:
    if path is not None:
        write_text(path, text)
    return text


def _render(
    blocks: Iterable[Block], table: Callable[[Grid], str], paragraph: Callable[[str], str]
) -> str:
    return "\n\n".join(paragraph(b) if isinstance(b, str) else table(b) for b in blocks)


def _csv_cell(value: object) -> object:
    if isinstance(value, tuple):
        value = ", ".join(map(str, value))
    # csv may quote only the line ending in use, so a lone CR would split a row.
    return as_text_cell(value).replace("\r", "\n") if isinstance(value, str) else value


def _width(text: str) -> int:
    """Return the number of terminal cells that text takes."""
    if text.isascii():
        return len(text)
    visible = [c for c in text if unicodedata.category(c) not in ("Mn", "Me")]
    return len(visible) + sum(unicodedata.east_asian_width(c) in "WF" for c in visible)


def _aligned(table: Grid, escape: Callable[[str], str]) -> list[list[str]]:
    """Return the header and the rows, escaped, with each column's cells padded to one width."""
    rows = [list(map(escape, row)) for row in (table.header, *table.rows)]
    for column in range(len(table.header)):
        width = max(_width(row[column]) for row in rows)
        for row in rows:
            gap = " " * (width - _width(row[column]))
            row[column] = row[column] + gap if table.is_words(column) else gap + row[column]
    return rows


def _text_table(table: Grid) -> str:
    cut = len(table.header) - (table.n_notes > 0)
    header, *rows = (
        [shortened(one_line(cell)) for cell in row[:cut]] + list(row[cut:])
        for row in (table.header, *table.rows)
    )
    rows = _aligned(evolve(table, header=header, rows=rows), one_line)
    return "\n".join("  ".join(row).rstrip() for row in rows)


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", one_line(text))


def _markdown_paragraph(text: str) -> str:
    return _MARKDOWN_LIST.sub(r"\1\\\2", _markdown(text).lstrip())


def _markdown_table(table: Grid) -> str:
    header, *rows = _aligned(table, _markdown)
    dashes = ["-" * max(_width(cell) - 1, 2) for cell in header]
    rule = [":" + d if table.is_words(column) else d + ":" for column, d in enumerate(dashes)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _latex(text: str) -> str:
    return one_line(text).translate(_LATEX_SIGNS)


def _latex_table(table: Grid) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in _aligned(table, _latex))
    columns = "".join("rl"[table.is_words(column)] for column in range(len(table.header)))
    lines = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}"])


def _html(text: str) -> str:
    from html import escape

    return escape(one_line(text))


def _html_table(table: Grid) -> str:
    styles = [
        f"text-align: {'left' if table.is_words(column) else 'right'}; white-space: "
        + ("pre" if column < len(table.header) - table.n_notes else "pre-wrap")
        for column in range(len(table.header))
    ]

    def line(row: Sequence[str], tag: str) -> str:
        cells = (
            f'<{tag} style="{style}">{_html(cell)}</{tag}>'
            for cell, style in zip(row, styles, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "\n".join(line(row, "td") for row in table.rows)
    return (
        f"<table>\n<thead>{line(table.header, 'th')}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
    )
